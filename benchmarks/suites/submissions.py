"""What the site adds to a submission's own running time: sandbox, checks, scoring and storing."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from functools import partial
from pathlib import Path

from django.utils import timezone

from benchmarks.bare_runner import BareRunner, get_window_submission
from benchmarks.corpora import generate_corpus, with_two_labels
from benchmarks.harness import Result, suite, time_best
from benchmarks.site import temporary_site
from ner_core import formats
from ner_core.corpus import Corpus
from ner_core.runner.archive import TESTER_FILE, write_archive
from ner_core.runner.starter import read_starter_files
from ner_core.runner.unseen_text import generate_unseen_text
lazy from leaderboard.accounts.models import User
lazy from leaderboard.assignments.models import Assignment, DataSplit
lazy from leaderboard.assignments.services.staff_data import create_assignment
lazy from leaderboard.submissions.services.submissions import create_submission

_TRAINING_TOKENS = 50_000
_HIDDEN_TOKENS = 10_000


@suite
def main(quick: bool) -> Iterator[Result]:
    """A whole evaluation, from upload to contest row, against the same 11 commands run bare."""
    sizes = _TRAINING_TOKENS, _HIDDEN_TOKENS, _HIDDEN_TOKENS
    corpora = [with_two_labels(generate_corpus(size, seed)) for seed, size in enumerate(sizes)]
    submissions = {
        "the word alone": read_starter_files(),
        "window features": get_window_submission(),
    }
    # Most students write the labels as `predict` gives them: numpy strings, which pickle larger.
    tester = read_starter_files()[TESTER_FILE].replace(b".tolist()", b"")
    submissions["numpy labels"] = submissions["window features"] | {TESTER_FILE: tester}
    with temporary_site() as run_jobs, tempfile.TemporaryDirectory() as temp_dir:
        evaluate = _prepare_site_evaluation(corpora, run_jobs)
        for name, files in submissions.items():
            bare = _prepare_bare_rounds(corpora, BareRunner(Path(temp_dir), files, corpora[0]))
            ours, baseline = time_best(partial(evaluate, files), bare, repeats=1 if quick else 3)
            yield Result(f"evaluation in seconds, {name}", ours, baseline, target=1.1)


def _prepare_site_evaluation(
    corpora: Sequence[Corpus], run_jobs: Callable[[], None]
) -> Callable[[Mapping[str, bytes]], None]:
    assignment = Assignment(slug="benchmark", due_date=date(2999, 1, 1))
    uploads = {p: formats.write(c, "tsv") for p, c in zip(DataSplit, corpora, strict=True)}
    create_assignment(
        assignment=assignment, lecturer=User.objects.create_user("a"), uploads=uploads
    )
    run_jobs()
    assignment.refresh_from_db()

    def evaluate(files: Mapping[str, bytes]) -> None:
        member, now = assignment.members.get(), timezone.now()
        submission = create_submission(member=member, content=write_archive(files), received_at=now)
        run_jobs()
        if [run.passed for run in submission.runs] != [True] * 7:
            raise SystemExit("the submission did not pass its practice run and all three rounds")

    return evaluate


def _prepare_bare_rounds(corpora: Sequence[Corpus], bare: BareRunner) -> Callable[[], None]:
    for number, corpus in enumerate([*corpora, generate_unseen_text(corpora[0])]):
        bare.add_test(f"{number}.dat", corpus)

    def run_rounds() -> None:
        for tests in ((0, 3, 1, 2), (1, 2), (1, 2)):
            bare.train()
            for number in tests:
                bare.test(f"{number}.dat")

    return run_rounds
