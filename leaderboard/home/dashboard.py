"""A member's deadline, active submission, rank, mark and next step in one assignment."""

from dataclasses import dataclass
from functools import cached_property

from django.urls import reverse
from django.utils import timezone

from leaderboard.assignments import deadlines
from leaderboard.assignments.models import Member
from leaderboard.marking.models import Mark
from leaderboard.marking.queries.releases import get_released_mark
from leaderboard.standings.models import LeaderboardRow
from leaderboard.standings.queries.leaderboard import get_ranked_rows
from leaderboard.submissions.models import Report, Submission
from leaderboard.submissions.queries.active import get_active_submission
from leaderboard.submissions.queries.reports import get_active_report


@dataclass(frozen=True)
class NextStep:
    reason: str
    action: str = ""
    url: str = ""


class Dashboard:
    def __init__(self, member: Member) -> None:
        self.member, self.assignment = member, member.assignment
        self.deadline, self.now = deadlines.Deadline.for_member(member), timezone.now()
        self.closed_reason = deadlines.get_submissions_closed_reason(member, self.now)
        self.penalty_percent = self.deadline.get_penalty_percent(self.now)
        self.is_past_due = self.now >= self.deadline.late_from

    @cached_property
    def active_submission(self) -> Submission | None:
        return get_active_submission(self.member)

    @cached_property
    def report(self) -> Report | None:
        return get_active_report(self.member)

    @cached_property
    def leaderboard_row(self) -> LeaderboardRow | None:
        return get_ranked_rows(LeaderboardRow, self.assignment).filter(owner=self.member).first()

    @cached_property
    def dataset_count(self) -> int:
        return self.member.datasets.filter_active().count()

    @cached_property
    def mark(self) -> Mark | None:
        return get_released_mark(self.member) if self.assignment.released_at else None

    @cached_property
    def next_step(self) -> NextStep:
        if self.member.is_staff:
            reason = "You are on this assignment's staff."
            return self._make_step(reason, "Open the staff pages", "staff")
        if self.mark:
            return self._make_step("Your mark has been released.", "See your mark", "my-mark")
        if self.closed_reason:
            return NextStep(self.closed_reason)
        return self._get_required_step() or self._get_optional_step()

    def _get_required_step(self) -> NextStep | None:
        latest = self.member.submissions.order_by("received_at", "id").last()
        if latest is None:
            reason = "You have no submission yet. Begin with the starter kit: it passes as it is."
            return self._make_step(reason, "Submit a classifier", "submissions")
        url = latest.get_absolute_url()
        if not latest.verdict:
            return NextStep(f"{latest} is waiting for its verdict.", "See its progress", url)
        if not latest.passed:
            return NextStep(f"{latest} did not pass its practice run.", "See what went wrong", url)
        if (marks := self.assignment.report_marks) and not self.report:
            reason = f"You have no report yet, and it is worth {marks} marks."
            return self._make_step(reason, "Upload your report", "submissions")
        return None

    def _get_optional_step(self) -> NextStep:
        if (active := self.active_submission) and active.dataset_failures.exists():
            reason = f"{active} passed its practice run, but failed on a shared dataset."
            return NextStep(reason, "See the logs", f"{active.get_absolute_url()}#dataset-failures")
        if self.is_past_due:
            return NextStep("You have submitted. Your mark will appear here when staff release it.")
        if draft := self.member.drafts.filter_unpublished().order_by("saved_at").last():
            url = draft.get_absolute_url()
            return NextStep("You have a draft dataset.", "Continue labelling", url)
        if not self.dataset_count and not self.assignment.released_at:
            reason = "Your classifier works. Your own test set shows the class what generalises."
            return self._make_step(reason, "Make a dataset", "tagger")
        reason = "Your classifier works. Its errors on the class's datasets show what to fix next."
        return self._make_step(reason, "See my errors", "my-errors")

    def _make_step(self, reason: str, action: str, url_name: str) -> NextStep:
        return NextStep(reason, action, reverse(url_name, args=[self.assignment.slug]))
