"""Static checks for a logistic regression, copied code and shared errors."""

import bz2
import io
import itertools
import pickle
from pathlib import Path

import joblib
import pytest
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.pipeline import make_pipeline

from leaderboard import demo
from ner_core.corpus import Column
from ner_core.runner.archive import to_tar
from ner_core.runner.inspection import (
    compute_code_overlap,
    compute_code_sketch,
    compute_error_overlap,
    contains_logistic_regression,
)
from ner_core.runner.starter import read_starter_files

FEATURE_SOURCES = {
    path.stem: path.read_bytes() for path in Path(*demo.__path__, "programs").glob("*.py")
}


def dump_with_joblib(model, method):
    joblib.dump(model, buffer := io.BytesIO(), compress=method)
    return buffer.getvalue()


def iter_dumps(model):
    yield from (pickle.dumps([model, "more"], protocol) for protocol in range(6))
    yield from (
        dump_with_joblib(model, method) for method in (0, "zlib", "gzip", "bz2", "xz", "lzma")
    )


def compute_sketch(source):
    return compute_code_sketch(read_starter_files() | {"features.py": source})


@pytest.mark.parametrize("learner", [LogisticRegression, Perceptron])
def test_a_logistic_regression_is_found_however_it_was_dumped(learner):
    for dump in iter_dumps(make_pipeline(learner())):
        found = contains_logistic_regression(to_tar({"model": None, "model/side.bin": dump}), {})
        assert found == (learner is LogisticRegression)


def test_a_file_name_is_not_mistaken_for_a_gzip_header():
    name = b"\x1f\x8b\x08\x04aaaaaa\xff\xff".decode(errors="surrogateescape")
    assert contains_logistic_regression(to_tar({name: pickle.dumps(LogisticRegression())}), {})


def test_decompression_has_one_budget_for_the_whole_directory():
    filler = dict.fromkeys(map(str, range(5000)), bz2.compress(bytes(20_000_000)))
    model = dump_with_joblib(LogisticRegression(), "gzip")
    assert not contains_logistic_regression(to_tar(filler | {"last": model}), {})
    assert contains_logistic_regression(to_tar(filler | {"classifier.dat": model}), {})


def test_naming_the_class_in_the_source_is_not_enough():
    assert not contains_logistic_regression(to_tar(read_starter_files()), read_starter_files())


def test_changed_names_literals_comments_and_layout_do_not_hide_a_copy():
    original = FEATURE_SOURCES["neighbours"]
    disguised = (
        original.replace(b"stem", b"root").replace(b"    ", b"\t").replace(b"\n", b"  # hm\n")
    )
    assert compute_code_overlap(compute_sketch(original), compute_sketch(disguised)) == 1


def test_independent_extensions_of_the_starter_kit_are_not_similar():
    for first, second in itertools.combinations(map(compute_sketch, FEATURE_SOURCES.values()), 2):
        assert compute_code_overlap(first, second) < 0.6


def test_the_starter_kit_is_excluded_from_similarity():
    assert (
        compute_code_overlap(
            compute_code_sketch(read_starter_files()), compute_code_sketch(read_starter_files())
        )
        == 0
    )


def test_only_identical_errors_count_as_overlap():
    gold = Column.from_strings("T" * 12 + "O" * 500)
    first, second = (
        Column.from_strings(prefix + "O" * 500) for prefix in ("OOOOOOTTTTTT", "TTTTTTOOOOOO")
    )
    assert compute_error_overlap(gold, first, first) == 1
    assert (
        compute_error_overlap(gold, first, second) == compute_error_overlap(gold, gold, gold) == 0
    )
