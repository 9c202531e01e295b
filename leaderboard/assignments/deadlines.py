"""Deadlines, late penalties, and the checks that an assignment is open."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Self

from django.db.models import F, Q

from leaderboard.assignments.models import Assignment, Member
from ner_core.errors import InputError

# A deadline of 23:59 includes that minute.
_LAST_MINUTE = timedelta(minutes=1)


@dataclass(frozen=True)
class Deadline:
    """The later of the assignment's deadline and one member's extension."""

    assignment: Assignment
    extended_deadline: datetime | None = None

    @classmethod
    def for_member(cls, member: Member) -> Self:
        return cls(member.assignment, member.extended_deadline)

    @cached_property
    def due_at(self) -> datetime:
        deadline = self.assignment.deadline.astimezone(UTC)
        return max(deadline, (self.extended_deadline or deadline).astimezone(UTC))

    @property
    def is_extended(self) -> bool:
        return self.due_at > self.assignment.deadline

    @property
    def late_from(self) -> datetime:
        return self.due_at + _LAST_MINUTE

    @property
    def closes_at(self) -> datetime:
        return self._get_day_end(len(self.assignment.late_penalties))

    def get_days_late(self, received_at: datetime) -> int:
        """Count the started days in local time, where daylight saving makes one 23 or 25 hours."""
        days = max(0, (received_at - self.late_from).days - 1)
        while received_at >= self._get_day_end(days):
            days += 1
        return days

    def get_penalty_percent(self, received_at: datetime) -> int:
        schedule: list[int] = [0, *self.assignment.late_penalties, 100]
        return schedule[min(self.get_days_late(received_at), len(schedule) - 1)]

    def _get_day_end(self, days_late: int) -> datetime:
        if not days_late:
            return self.late_from
        # Adding a timedelta to a local datetime is wall-clock arithmetic.
        last_minute = self.due_at.astimezone(self.assignment.zone) + timedelta(days=days_late)
        return last_minute.astimezone(UTC) + _LAST_MINUTE


def make_on_time_filter(assignment: Assignment) -> Q:
    """Return `Deadline.late_from` as a filter for rows with an `owner` and a `received_at`."""
    within_extension = Q(received_at__lt=F("owner__extended_deadline") + _LAST_MINUTE)
    return Q(received_at__lt=Deadline(assignment).late_from) | within_extension


def get_not_open_reason(assignment: Assignment) -> str | None:
    if not assignment.labels:
        return "This assignment is not open yet: its data is still being set up."
    return None


def get_closed_reason(assignment: Assignment) -> str | None:
    if assignment.labels and assignment.released_at:
        return "This assignment is over: its results have been released."
    return get_not_open_reason(assignment)


def get_member_closed_reason(member: Member) -> str | None:
    """Return why `member` cannot submit regardless of their deadline, or None."""
    return (get_not_open_reason if member.is_withheld else get_closed_reason)(member.assignment)


def get_submissions_closed_reason(member: Member, now: datetime) -> str | None:
    if reason := get_member_closed_reason(member):
        return reason
    if now >= Deadline.for_member(member).closes_at:
        return "Submissions have closed. Speak to your lecturer if you need more time."
    return None


def raise_if_rejected(reason: str | None) -> None:
    if reason:
        raise InputError(reason)


def raise_if_not_open(assignment: Assignment) -> None:
    raise_if_rejected(get_not_open_reason(assignment))


def raise_if_released(assignment: Assignment) -> None:
    """Reload `released_at`, and raise `InputError` if it is set.

    A write calls this in its transaction, so that it cannot follow the release.
    """
    assignment.refresh_from_db(fields=["released_at"])
    if assignment.released_at:
        raise_if_rejected(get_closed_reason(assignment))
