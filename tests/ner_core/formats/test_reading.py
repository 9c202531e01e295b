import pickle
import random
import zipfile
from io import BytesIO

import numpy as np
import pytest

from benchmarks.oversized import make_workbook_with_part
from ner_core.corpus import Corpus
from ner_core.errors import InputError
from ner_core.formats import WRITERS, read_result, write
from tests.ner_core.formats.samples import LABELS, SENTENCES, read_upload

CORPUS = Corpus.from_sentences(SENTENCES)
FILES = {
    **{format: write(CORPUS, format) for format in WRITERS},
    "printed": ascii(SENTENCES).encode(),
    **{f"numpy {n}": pickle.dumps([np.array(rows) for rows in SENTENCES], n) for n in (0, 2, 5)},
}


def generate_mutations(data, count):
    rng = random.Random(0)
    for _ in range(count):
        damaged = bytearray(data)
        for _ in range(rng.randint(1, 3)):
            offset, source = rng.randrange(len(damaged)), rng.randrange(len(data))
            patch = rng.choice([b"", rng.randbytes(1), data[source : source + 6]])
            damaged[offset : offset + rng.choice([0, len(patch), 4])] = patch
        yield bytes(damaged)


def assert_valid_or_rejected(reader, data, **options):
    try:
        reading = reader(data, **options)
    except InputError as error:
        texts = list(error.problems)
    else:
        corpus = reading.corpus
        assert np.diff(corpus.offsets).min() > 0
        assert {len(column) for column in corpus.columns.values()} == {corpus.offsets[-1]}
        texts = [*reading.notes, *(v for column in corpus.columns.values() for v in column.values)]
    assert texts
    assert all(text and b"\0" not in text.encode() for text in texts)


@pytest.mark.parametrize("name", FILES)
def test_damaged_bytes_give_a_valid_corpus_or_an_input_error(name):
    for index, data in enumerate(generate_mutations(FILES[name], 300)):
        labels = LABELS if index % 2 else None
        assert_valid_or_rejected(read_upload, data, labels=labels, skip_broken=index % 3 == 0)


@pytest.mark.parametrize(
    "part", ["worksheets/sheet1.xml", "sharedStrings.xml", "styles.xml", "_rels/workbook.xml.rels"]
)
def test_a_damaged_workbook_part_gives_a_valid_corpus_or_an_input_error(part):
    content = zipfile.ZipFile(
        BytesIO(write(Corpus.from_sentences([[("a", "NN", "O")]]), "xlsx"))
    ).read(f"xl/{part}")
    for damaged in generate_mutations(content, 60):
        assert_valid_or_rejected(read_upload, make_workbook_with_part(f"xl/{part}", damaged))


def test_a_damaged_result_gives_a_valid_corpus_or_an_input_error():
    result = pickle.dumps([[(row[0], np.str_(row[2])) for row in rows] for rows in SENTENCES])
    for data in generate_mutations(result, 600):
        assert_valid_or_rejected(read_result, data, test=CORPUS, labels=LABELS)
