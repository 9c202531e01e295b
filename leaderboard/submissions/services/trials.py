"""Trial reruns, which run in full but change nothing until a lecturer applies them."""

from django.db import transaction
from django.db.models import QuerySet

from leaderboard.assignments import deadlines
from leaderboard.assignments.models import Assignment, DataSplit, Member
from leaderboard.assignments.services.audit import log_actions
from leaderboard.jobs.claims import Claim
from leaderboard.jobs.models import JobName
from leaderboard.jobs.services import enqueue, sync_jobs
from leaderboard.submissions.models import ROUND_COUNT, Evaluation, Run, Submission
from leaderboard.submissions.queries.submissions import get_trial_submissions
from leaderboard.submissions.services import evaluation
from leaderboard.submissions.services.reruns import delete_failed_jobs
from ner_core.errors import InputError


@transaction.atomic
def start_trial(*, assignment: Assignment, submissions: QuerySet[Submission]) -> None:
    deadlines.raise_if_not_open(assignment)
    discard_trial(assignment=assignment)
    # A submission that has not run yet will use the current settings anyway.
    submission_ids = submissions.exclude(verdict="").values_list("pk", flat=True)
    sync_jobs(JobName.TRIAL_RERUN, assignment.pk, submission_ids)


def run_trial(claim: Claim) -> None:
    """Run the trial's practice run or its next round, and enqueue a job for the following step."""
    submission = claim.job.get_submission()
    if submission.trial is None:
        with evaluation.execute_practice_run(claim, submission) as (submission.trial, _):
            submission.save(update_fields=["trial"])
            enqueue(JobName.TRIAL_RERUN, claim.assignment.pk, submission.pk)
    elif submission.trial.next_round <= ROUND_COUNT:
        with evaluation.execute_next_round(claim, submission.trial):
            enqueue(JobName.TRIAL_RERUN, claim.assignment.pk, submission.pk)


@transaction.atomic
def apply_trial(*, actor: Member) -> int:
    assignment = actor.assignment
    if assignment.jobs.filter(name=JobName.TRIAL_RERUN).exists():
        raise InputError("The trial has not finished. Wait for it, or discard it.")
    pending = get_trial_submissions(assignment)
    submissions = list(pending.select_related("owner__assignment", "trial"))
    runs = Run.objects.filter(evaluation__trial_for__in=submissions)
    trials = {submission: submission.trial for submission in submissions if submission.trial}
    is_stale = runs.exclude(test__in=map(assignment.get_data, DataSplit)).exists()
    if is_stale or any(trial.environment != assignment.environment for trial in trials.values()):
        raise InputError("The data or the environment has changed since this trial. Start another.")
    practice_runs = runs.filter(test__data_split=DataSplit.TRAINING)
    verdicts = dict(practice_runs.values_list("evaluation", "verdict"))
    for submission, trial in trials.items():
        submission.evaluation, submission.verdict = trial, verdicts[trial.pk]
    pending.update(trial=None)
    delete_failed_jobs(assignment, [submission.pk for submission in submissions])
    evaluation.activate_evaluations(assignment, submissions)
    actions = {row.owner: f"Applied a rerun of {str(row).lower()}" for row in submissions}
    log_actions(actor, actions)
    return len(submissions)


@transaction.atomic
def discard_trial(*, assignment: Assignment) -> None:
    assignment.jobs.filter(name=JobName.TRIAL_RERUN).delete()
    trials = Evaluation.objects.filter(trial_for__owner__assignment=assignment)
    trials.retire()
    trials.delete()
