"""Queries for submissions: their visibility and progress, and whether a member may submit."""

from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from leaderboard.assignments import deadlines, permissions
from leaderboard.assignments.models import Assignment, DataSplit, Member
from leaderboard.jobs.claims import Claim
from leaderboard.jobs.models import Job, JobName, JobState
from leaderboard.jobs.queries import get_worker_health
from leaderboard.submissions.models import Evaluation, Run, Submission
from ner_core.runner.environment_specs import CURRENT_SPEC
from ner_core.runner.verdicts import Verdict


def get_visible_submissions(member: Member) -> QuerySet[Submission]:
    visible = Submission.objects.filter(permissions.make_visible_submissions_filter(member))
    return visible.select_related("owner__assignment", "owner__user")


def get_submission_or_404(member: Member, submission_id: int) -> Submission:
    return get_object_or_404(get_visible_submissions(member), pk=submission_id)


def get_practice_run(submission: Submission) -> Run | None:
    return submission.runs.filter(test__data_split=DataSplit.TRAINING).first()


def get_progress_message(submission: Submission) -> str:
    """Describe the practice job of `submission` until it has a verdict, and never a hidden job."""
    if submission.verdict:
        return ""
    jobs = Job.objects.filter(name=JobName.PRACTICE_RUN)
    job = jobs.filter(submission=submission).first()
    if job is None or job.state == JobState.RUNNING:
        return (job.stage or "Starting") if job else "Finishing"
    workers = get_worker_health()
    if not workers.sandbox_slots:
        if workers.preparing:
            return "Waiting while the sandbox is prepared"
        return "Waiting for a sandbox. Staff can see why, and your time of submission stands"
    if workers.sandbox_problems and submission.owner.assignment.environment_spec != CURRENT_SPEC:
        return "Waiting for its environment. Staff can see why, and your time of submission stands"
    ahead_count = jobs.filter(state=JobState.WAITING, not_before__lt=job.not_before).count()
    return f"Waiting, {ahead_count} ahead in the queue" if ahead_count else "Next in the queue"


def is_being_rerun(submission: Submission) -> bool:
    return Job.objects.filter(name=JobName.RERUN, submission=submission).filter_pending().exists()


def get_rejection_reason(member: Member, now: datetime) -> str | None:
    """Return why `member` cannot submit an archive at `now`, or None if they can."""
    if closed_reason := deadlines.get_submissions_closed_reason(member, now):
        return closed_reason
    limit = member.assignment.daily_submission_limit
    recent = member.submissions.filter(received_at__gt=now - timedelta(days=1), is_from_staff=False)
    if recent.exclude(verdict=Verdict.SYSTEM_ERROR).count() >= limit:
        return (
            f"You have made {limit} submissions in the last 24 hours, which is the limit. "
            "You can submit again when the first of them is a day old."
        )
    return None


def get_penalty_to_confirm(member: Member, now: datetime) -> int:
    """Return the penalty of a submission at `now` if it could replace work with a lower, else 0."""
    penalty = deadlines.Deadline.for_member(member).get_penalty_percent(now)
    if not penalty:
        return 0
    # The report in an archive replaces one that was uploaded alone.
    oldest = (rows.order_by("received_at").first() for rows in (member.submissions, member.reports))
    return penalty if any(row and row.penalty_percent < penalty for row in oldest) else 0


def get_job_evaluation(claim: Claim) -> Evaluation:
    return Evaluation.objects.get(active_for=claim.job.submission_id)


def get_trial_submissions(assignment: Assignment) -> QuerySet[Submission]:
    return Submission.objects.filter(owner__assignment=assignment).exclude(trial=None)
