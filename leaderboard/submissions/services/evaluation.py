"""The jobs that run a submission: its practice run, and a round on the hidden tests."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext

from leaderboard.assignments.models import HIDDEN_TESTS, Assignment, DataSplit, StaffData
from leaderboard.assignments.services.reranking import enqueue_reranking
from leaderboard.assignments.services.runner import (
    create_runner,
    load_trained_directory,
    save_trained_directory,
)
from leaderboard.common import storage
from leaderboard.common.scores import to_count_fields
from leaderboard.jobs.claims import Claim
from leaderboard.jobs.models import Job, JobName
from leaderboard.jobs.services import enqueue
from leaderboard.submissions.models import ROUND_COUNT, Evaluation, Flag, Run, Submission
from leaderboard.submissions.queries.active import get_graded_or_contest_submissions
from leaderboard.submissions.queries.submissions import get_job_evaluation
from leaderboard.submissions.services import failure_mail
from leaderboard.submissions.services.flags import BuiltInCopyDetector, find_code_flags
from ner_core.corpus import Corpus
from ner_core.packing import pack_predictions
from ner_core.runner.archive import TESTER_FILE, TRAINER_FILE, Archive, read_archive
from ner_core.runner.protocol import Runner
from ner_core.runner.verdicts import RunReport, Verdict
from ner_core.scoring import score


def run_practice(claim: Claim) -> None:
    submission = claim.job.get_submission()
    with execute_practice_run(claim, submission) as (evaluation, run):
        submission.evaluation, submission.verdict = evaluation, run.verdict
        activate_evaluations(claim.assignment, [submission])
        if claim.job.name == JobName.PRACTICE_RUN and not run.passed:
            failure_mail.send_failure_mail(submission)


def mark_system_error(job: Job) -> None:
    submission = job.get_submission()
    submission.verdict = Verdict.SYSTEM_ERROR
    submission.save(update_fields=["verdict"])
    enqueue_reranking(submission.owner.assignment_id)


def run_hidden_round(claim: Claim) -> None:
    """Run the next round only, so that a waiting practice run soon gets a worker."""
    evaluation = get_job_evaluation(claim)
    if evaluation.next_round <= ROUND_COUNT and not evaluation.is_retired:
        with execute_next_round(claim, evaluation):
            enqueue(JobName.RANK_CONTEST, claim.assignment.pk)


@contextmanager
def execute_practice_run(claim: Claim, submission: Submission) -> Iterator[tuple[Evaluation, Run]]:
    """Train the first round, and test on the training set and on generated, unseen text.

    The training set is large enough to reveal problems early, and only it is scored. The block
    runs in the transaction that stores the results.
    """
    assignment = claim.assignment
    evaluation = Evaluation(submission=submission, environment=assignment.environment)
    runner, archive = create_runner(claim, evaluation.environment), _load_archive(submission)
    claim.report_stage("Training")
    training, trained = runner.train(archive)
    claim.report_stage("Testing")
    run = _run_test(runner, trained, assignment.get_data(DataSplit.TRAINING), training)
    flags = list(find_code_flags(assignment, submission, archive.files, trained))
    trained_file = save_trained_directory(trained) if trained else nullcontext("")
    with trained_file as evaluation.trained_file, claim.finish_atomically():
        evaluation.save()
        _save_round(evaluation, 1, [run], flags)
        yield evaluation, run


@contextmanager
def execute_next_round(claim: Claim, evaluation: Evaluation) -> Iterator[None]:
    """Run a round on the hidden tests. The block runs in the transaction that stores it."""
    assignment, round_number = claim.assignment, evaluation.next_round
    runner = create_runner(claim, evaluation.environment)
    training: RunReport | None
    if timeout := _find_training_timeout(evaluation):
        training, trained = timeout, None
    elif round_number > 1:
        training, trained = runner.train(_load_archive(evaluation.submission))
    elif evaluation.trained_file:
        training, trained = None, load_trained_directory(evaluation.trained_file)
    else:
        practice = evaluation.runs.get()
        training, trained = RunReport(Verdict(practice.verdict), practice.message), None
    tests = map(assignment.get_data, HIDDEN_TESTS)
    runs = [_run_test(runner, trained, test, training) for test in tests]
    flags = list(BuiltInCopyDetector(assignment).find_flags(runs)) if round_number == 1 else []
    with claim.finish_atomically():
        _save_round(evaluation, round_number, runs, flags)
        yield


def activate_evaluations(assignment: Assignment, submissions: Collection[Submission]) -> None:
    """Save the `evaluation` and the `verdict` that have been set on each of `submissions`."""
    newly_failing = failure_mail.find_newly_failing_submissions(submissions)
    Submission.objects.bulk_update(submissions, ["verdict", "evaluation"])
    for submission in newly_failing:
        failure_mail.send_failure_mail(submission, was_rerun=True)
    # Retiring is safe, since a submission that becomes active again is rerun.
    owner_ids = {submission.owner_id for submission in submissions}
    active = get_graded_or_contest_submissions(assignment, owner_ids)
    evaluations = Evaluation.objects.filter(submission__owner__in=owner_ids, trial_for=None)
    evaluations.exclude(active_for__in=active).retire()
    enqueue_reranking(assignment.pk)


def _load_archive(submission: Submission) -> Archive:
    return read_archive(storage.load_file(submission.archive_file))


def _find_training_timeout(evaluation: Evaluation) -> RunReport | None:
    """Return the failure of a trainer that timed out by its own fault, and never succeeded.

    Training it again would hold a slot for the whole time limit in every round. A crash or an
    overloaded machine may not recur, so those keep their remaining rounds.
    """
    if evaluation.trained_file:
        return None
    # The first round's hidden runs only repeat the verdict of the practice run's training.
    training_runs = evaluation.runs.exclude(round=1, test__data_split__in=HIDDEN_TESTS)
    for run in training_runs.filter(verdict=Verdict.TIME_LIMIT).order_by("id"):
        if TRAINER_FILE in (report["name"] for report in run.programs if report.get("timed_out")):
            return RunReport(Verdict.TIME_LIMIT, f"It was not trained again, because {run.message}")
    return None


def _run_test(
    runner: Runner, trained: bytes | None, test: StaffData, training: RunReport | None
) -> Run:
    """Test `trained` on `test`, and return an unsaved run. If training failed, so does the run."""
    reports = {TRAINER_FILE: training} if training else {}
    predicted: Corpus | None = None
    if trained is not None:
        is_practice = test.data_split == DataSplit.TRAINING
        run_tester = runner.test_with_unseen_text if is_practice else runner.test
        reports[TESTER_FILE], predicted = run_tester(trained, test.corpus)
    *_, outcome = reports.values()
    return Run(
        test=test,
        fingerprint=runner.environment.fingerprint,
        verdict=outcome.verdict,
        message=outcome.message,
        warnings=outcome.warnings,
        programs=[_serialize_report(name, report) for name, report in reports.items()],
        predictions=pack_predictions([predicted]),
        **(to_count_fields(score(test.corpus, predicted)) if predicted else {}),
    )


def _serialize_report(program: str, report: RunReport) -> dict[str, object]:
    return {
        "name": program,
        "log": report.log,
        "cpu_seconds": report.cpu_seconds,
        "memory_mb": report.memory_mb,
        "timed_out": report.verdict == Verdict.TIME_LIMIT and not report.is_starved,
    }


def _save_round(evaluation: Evaluation, number: int, runs: list[Run], flags: list[Flag]) -> None:
    for run in runs:
        run.round = number
    evaluation.runs.add(*runs, bulk=False)
    evaluation.flags.add(*flags, bulk=False)
