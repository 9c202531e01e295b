import numpy as np

from leaderboard.datasets.models import Dataset
from leaderboard.datasets.queries import overlap
from leaderboard.datasets.queries.overlap import count_shared_sentences
from ner_core.overlap import hash_sentences
from ner_core.packing import unpack_corpus
from tests.support import factories
from tests.support.paths import FIRST_BACKUP
from tests.support.site import Site


def test_sentences_are_counted_once_over_several_queries(student, monkeypatch):
    monkeypatch.setattr(overlap, "_MAX_HASHES_PER_QUERY", 2)
    texts = [f"Mayor* {number}" for number in range(5)]
    full, partial, excluded = (
        student.share_dataset(*group) for group in (texts, texts[:2] * 2, texts)
    )
    groups = [hash_sentences(factories.make_corpus(*group)) for group in (texts, ["Nothing new"])]
    counts = count_shared_sentences(Dataset.objects.exclude(pk=excluded.pk), groups)
    assert counts == [{full.pk: 5, partial.pk: 2}, {}]


def test_an_upgrade_indexes_the_existing_datasets(tmp_path):
    site = Site(tmp_path / "data")
    site.run("restore", FIRST_BACKUP).check_returncode()
    expected = [
        (pk, value)
        for pk, name in site.fetch_rows("SELECT id, corpus_file FROM datasets_dataset")
        for value in hash_sentences(unpack_corpus(site.read_file(name))).view(np.int64).tolist()
    ]
    stored = site.fetch_rows("SELECT dataset_id, value FROM datasets_sentencehash")
    assert (len(stored), sorted(stored)) == (6, sorted(expected))
