import gc
import pickle

import pytest

from benchmarks.oversized import OVERSIZED_FILES
from ner_core.corpus import Corpus
from ner_core.errors import InputError
from ner_core.formats import STAFF_LIMITS, UPLOAD_LIMITS, WRITERS, FileLimits, write
from tests.ner_core.formats.samples import get_read_error, read_upload

ROW = ("a", "NN", "O")
SMALL = FileLimits(max_tokens=1_000, max_sentence_tokens=20, max_token_chars=10)


@pytest.mark.parametrize("format", WRITERS)
@pytest.mark.parametrize(
    ("within", "exceeding", "cause"),
    [
        ([[ROW] * 20] * 50, [[ROW] * 20] * 50 + [[ROW]], "limit of 1,000 tokens"),
        ([[ROW] * 20], [[ROW] * 21], "has 21 tokens, and the limit is 20"),
        ([[("é" * 10, "NN", "O")]], [[("é" * 11, "NN", "O")]], "limit of 10 characters"),
    ],
    ids=["tokens", "sentence", "token"],
)
def test_a_file_at_a_limit_is_read_and_one_past_it_is_rejected(format, within, exceeding, cause):
    assert read_upload(
        write(Corpus.from_sentences(within), format), limits=SMALL
    ).corpus == Corpus.from_sentences(within)
    assert cause in get_read_error(write(Corpus.from_sentences(exceeding), format), limits=SMALL)


def test_the_size_limit_is_stated():
    assert "limit of 5 MB" in get_read_error(b"x" * (UPLOAD_LIMITS.max_bytes + 1))


def test_staff_files_may_be_a_hundred_times_larger():
    assert FileLimits(500 * 2**20, 5_000_000, 2_000, 500) == STAFF_LIMITS


@pytest.mark.parametrize("name", OVERSIZED_FILES)
def test_a_small_file_that_expands_is_rejected_with_a_short_message(name):
    data = OVERSIZED_FILES[name]()
    assert len(data) <= UPLOAD_LIMITS.max_bytes
    assert 0 < len(get_read_error(data)) < 10_000


def test_a_long_list_of_problems_is_truncated_and_counted():
    problems = get_read_error("a\tO\n" + "\tO\n" * 362).split("\n")
    assert (len(problems), problems[-1]) == (51, "and 312 more")


def test_a_long_cell_is_truncated_in_a_message():
    assert f'"{"X" * 40}…"' in get_read_error(f"a\tO\nb\t{'X' * 400}\n")


def test_an_error_can_be_stored_and_sent_between_processes():
    error = InputError(*["\0\ud800"] * 60)
    assert error.problems[0] == "\\x00\\ud800"
    assert pickle.loads(pickle.dumps(error)).problems == error.problems


def test_an_error_leaves_the_garbage_collector_enabled():
    assert "nest too deeply" in get_read_error("[" * 100_000)
    assert gc.isenabled()
