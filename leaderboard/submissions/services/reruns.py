"""Rerun submissions. Each keeps its results until its new practice run has ended."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import QuerySet

from leaderboard.assignments import deadlines
from leaderboard.assignments.models import HIDDEN_TESTS, Assignment, Member
from leaderboard.assignments.services.audit import log_action
from leaderboard.assignments.services.reranking import enqueue_reranking
from leaderboard.jobs.models import Job, JobName, JobState
from leaderboard.jobs.services import enqueue_many
from leaderboard.submissions.models import ROUND_COUNT, Evaluation, Submission
from leaderboard.submissions.queries import active
from leaderboard.submissions.queries.active import get_rerun_targets
from leaderboard.submissions.services.evaluation import mark_system_error
from ner_core.errors import format_count
from ner_core.runner.verdicts import Verdict


@transaction.atomic
def request_rerun(*, actor: Member, only: Submission | None) -> int:
    """Enqueue and log a rerun of a submission or, given None, of all. Return their count."""
    count = enqueue_reruns(actor.assignment, get_rerun_targets(actor.assignment, only))
    description = str(only).lower() if only else format_count(count, "submission")
    log_action(actor, f"Reran {description}", target=only.owner if only else None)
    return count


@transaction.atomic
def enqueue_reruns(assignment: Assignment, submissions: QuerySet[Submission]) -> int:
    assignment.refresh_from_db()
    deadlines.raise_if_not_open(assignment)
    ids = list(submissions.values_list("id", flat=True))
    delete_failed_jobs(assignment, ids)
    # A job that has not started will use the current settings anyway.
    waiting_jobs = assignment.jobs.filter(
        name__in=[JobName.PRACTICE_RUN, JobName.RERUN], submission__in=ids, state=JobState.WAITING
    )
    waiting_ids = set(waiting_jobs.values_list("submission", flat=True))
    enqueue_many(JobName.RERUN, assignment.pk, [pk for pk in ids if pk not in waiting_ids])
    return len(ids)


def delete_failed_jobs(assignment: Assignment, submission_ids: Collection[int]) -> None:
    """Delete the failed jobs of `submission_ids`, which a new run replaces."""
    assignment.jobs.filter(submission__in=submission_ids, state=JobState.FAILED).delete()


def rerun_all_submissions(*, assignment: Assignment) -> int:
    return enqueue_reruns(assignment, get_rerun_targets(assignment, None))


def rerun_reactivated_submissions(assignment: Assignment) -> None:
    """Rerun retired submissions that a failed rerun or a moved deadline has made active again."""
    enqueued_ids = assignment.jobs.filter(name=JobName.RERUN).values("submission")
    submissions = active.get_graded_or_contest_submissions(assignment)
    retired = submissions.filter(evaluation__is_retired=True).exclude(pk__in=enqueued_ids)
    enqueue_many(JobName.RERUN, assignment.pk, list(retired.values_list("pk", flat=True)))


@transaction.atomic
def discard_failed_jobs(*, actor: Member, jobs: Collection[Job]) -> None:
    """Delete `jobs` of submissions, and record each result that is missing as a system error.

    The record keeps the job from being enqueued again, and the marks from being released unseen.
    """
    submissions = Submission.objects.select_related("owner", "evaluation")
    submissions_by_id = submissions.in_bulk([job.submission_id for job in jobs])
    for job in jobs:
        submission = submissions_by_id[job.submission_id]
        evaluation = submission.evaluation
        if evaluation is None or (job.name == JobName.RERUN and evaluation.is_retired):
            mark_system_error(job)
            submissions.filter(pk=submission.pk).update(evaluation=None)
        elif job.name == JobName.HIDDEN_ROUND:
            _fail_remaining_rounds(evaluation, job)
        action = f"Left as failed: {job.job_type.label.lower()} ({str(submission).lower()})"
        log_action(actor, action, target=submission.owner)
    Job.objects.filter(pk__in=[job.pk for job in jobs]).delete()
    enqueue_reranking(actor.assignment_id)


def _fail_remaining_rounds(evaluation: Evaluation, job: Job) -> None:
    tests = list(map(evaluation.submission.owner.assignment.get_data, HIDDEN_TESTS))
    failure = {"verdict": Verdict.SYSTEM_ERROR, "message": job.error or "Staff cancelled it."}
    for number in range(evaluation.next_round, ROUND_COUNT + 1):
        for test in tests:
            evaluation.runs.create(test=test, round=number, warnings=[], programs=[], **failure)
