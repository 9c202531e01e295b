"""Compute one student's mark, line by line, in exact fractions that are rounded once."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from leaderboard.assignments.deadlines import Deadline
from leaderboard.assignments.models import HIDDEN_TESTS, Assignment, DataSplit, Member
from leaderboard.marking.models import ContestRow, Mark, MarkComponent, Override, ReportMark
from leaderboard.submissions.models import ROUND_COUNT, Report, Submission
from ner_core.errors import format_count
from ner_core.scoring import Scores

_ZERO = Fraction(0)


class BestRun(NamedTuple):
    scores: Scores
    pk: int  # Of a `Run` or a `ReferenceHiddenScore`.


@dataclass
class HiddenOutcome:
    """One program's hidden results. `best` maps each test to its best successful round."""

    best: dict[str, BestRun] = field(default_factory=dict)
    round_count: int = 0
    has_system_error: bool = False

    @property
    def is_complete(self) -> bool:
        return self.round_count >= ROUND_COUNT


@dataclass(frozen=True)
class MarkInputs:
    """Everything that a mark depends on, except the assignment's rules and the reference."""

    student: Member
    submission: Submission | None = None
    outcome: HiddenOutcome = field(default_factory=HiddenOutcome)
    report: Report | None = None
    report_mark: ReportMark | None = None
    contest_row: ContestRow | None = None
    overrides: Mapping[str, Override] = field(default_factory=dict)

    @property
    def is_report_marked(self) -> bool:
        return is_marked(self.report, self.report_mark)

    @property
    def report_value(self) -> Fraction | None:
        """The report's mark, scaled to the current `report_marks`, before any penalty."""
        mark, out_of = self.report_mark, self.student.assignment.report_marks
        if mark is None or not (out_of and self.is_report_marked):
            return None
        return Fraction(mark.value) * out_of / mark.out_of

    @property
    def rounded_report_value(self) -> Decimal | None:
        return None if (value := self.report_value) is None else round_mark(value)


def is_marked(report: Report | None, mark: ReportMark | None) -> bool:
    """Return whether `mark` is for this version of `report`. Marks do not carry over."""
    return mark is not None and mark.report_sha256 == (report.sha256 if report else "")


def compute_exact_f1(assignment: Assignment, scores: Scores) -> Fraction:
    score = assignment.metric.get_score(scores)
    return Fraction(2 * score.tp, 2 * score.tp + score.fp + score.fn) if score.tp else _ZERO


def compute_test_marks(assignment: Assignment, f1: Fraction, reference_f1: Fraction) -> Fraction:
    """Interpolate linearly from 0 at the F1 floor to `test_marks` at `reference_f1`."""
    floor = Fraction(assignment.floor_f1 or 0)
    if floor and f1 <= floor:
        return _ZERO
    if f1 >= reference_f1:
        return Fraction(assignment.test_marks)
    return assignment.test_marks * (f1 - floor) / (reference_f1 - floor)


def compute_bonus(assignment: Assignment, rank: int | None) -> int:
    return max(0, assignment.bonus_ranks + 1 - rank) if rank else 0


def round_mark(value: Fraction) -> Decimal:
    """Round `value` half up to two decimal places."""
    hundredths = (200 * value.numerator + value.denominator) // (2 * value.denominator)
    return Decimal(hundredths).scaleb(-2)


def format_decimal(value: Decimal) -> str:
    return f"{value.normalize():f}"


class MarkCalculator:
    """Each `_add_` method adds a line to the mark, if it applies, and returns its exact value."""

    def __init__(self, inputs: MarkInputs, reference: HiddenOutcome | None) -> None:
        self.inputs, self.reference = inputs, reference or HiddenOutcome()
        self.assignment = inputs.student.assignment
        self.deadline = Deadline.for_member(inputs.student)
        rank = inputs.contest_row.rank if inputs.contest_row else None
        self.mark = Mark(student=inputs.student, rank=rank)

    def compute_mark(self) -> Mark:
        inputs, mark = self.inputs, self.mark
        earned = sum(map(self._add_test, HIDDEN_TESTS), _ZERO)
        if received_at := inputs.submission.received_at if inputs.submission else None:
            mark.days_late = self.deadline.get_days_late(received_at)
            earned += self._add_penalty("Late submission", earned, received_at)
        if self.assignment.report_marks:
            report_value = self._add_report()
            earned += report_value
            # A report that reached staff outside the site is as late as the submission.
            if received_at := inputs.report.received_at if inputs.report else received_at:
                mark.report_days_late = self.deadline.get_days_late(received_at)
                earned += self._add_penalty("Late report", report_value, received_at)
        out_of = f"Out of {self.assignment.full_marks}"
        earned = self._add_line("Mark", out_of, earned, MarkComponent.MARK, is_sum=True)
        mark.mark = round_mark(earned)
        mark.bonus = round_mark(self._add_bonus())
        if mark.bonus:
            self._add_line("Total", "", Fraction(mark.total), is_sum=True)
        return mark

    def _add_test(self, test: DataSplit) -> Fraction:
        submission, outcome = self.inputs.submission, self.inputs.outcome
        f1, reference_f1 = self._get_f1(outcome, test), self._get_f1(self.reference, test)
        if reference_f1 is not None:
            setattr(self.mark, f"reference_{test}_f1", float(reference_f1))
        if submission and (f1 is not None or outcome.is_complete):
            setattr(self.mark, f"{test}_f1", float(f1 or 0))
        value = _ZERO
        if submission is None:
            reason = "Nothing was submitted"
        elif f1 is None:
            state = "failed in every round" if outcome.is_complete else "has yet to run"
            reason = f"{submission} {state}"
        elif reference_f1 is None:
            reason = "The reference has yet to run"
        else:
            value = compute_test_marks(self.assignment, f1, reference_f1)
            reason = f"{submission} scored {self.assignment.metric.label} {float(f1):.4f}, "
            reason += self._format_formula(f1, reference_f1)
        component = MarkComponent(test.value)
        return self._add_line(component.label, reason, value, component)

    def _get_f1(self, outcome: HiddenOutcome, test: DataSplit) -> Fraction | None:
        run = outcome.best.get(test)
        return compute_exact_f1(self.assignment, run.scores) if run else None

    def _format_formula(self, f1: Fraction, reference_f1: Fraction) -> str:
        floor, out_of = self.assignment.floor_f1, self.assignment.test_marks
        score, target = f"{float(f1):.4f}", f"{float(reference_f1):.4f}"
        if floor and f1 <= floor:
            return f"which is not above the floor of {floor}"
        if f1 >= reference_f1:
            return f"which reaches the reference's {target}: full marks"
        if floor:
            formula = f"{out_of} × ({score} − {floor}) ÷ ({target} − {floor})"
            return f"the reference {target}, the floor {floor}: {formula}"
        return f"the reference {target}: {out_of} × {score} ÷ {target}"

    def _add_report(self) -> Fraction:
        report_mark, out_of = self.inputs.report_mark, self.assignment.report_marks
        if report_mark is None or (value := self.inputs.report_value) is None:
            reason = "Not marked yet" if self.inputs.report else "No report was handed in"
            return self._add_line("Report", reason, _ZERO)
        self.mark.report, self.mark.comment = round_mark(value), report_mark.comment
        scaling = f", scaled to {out_of}" if report_mark.out_of != out_of else ""
        reason = f"{format_decimal(report_mark.value)} out of {report_mark.out_of}{scaling}"
        return self._add_line("Report", reason, value)

    def _add_penalty(self, title: str, earned: Fraction, received_at: datetime) -> Fraction:
        if not (days_late := self.deadline.get_days_late(received_at)):
            return _ZERO
        percent = Decimal(self.deadline.get_penalty_percent(received_at))
        reason = f"{format_count(days_late, 'day')} late: {percent}% of {round_mark(earned)}"
        if override := self.inputs.overrides.get(MarkComponent.PENALTY):
            reason += f". Staff made that {format_decimal(override.value)}%: {override.reason}"
            percent = override.value
        return self._add_line(title, reason, -earned * Fraction(percent) / 100)

    def _add_bonus(self) -> Fraction:
        row, student, cap = self.inputs.contest_row, self.inputs.student, self.assignment.total_cap
        bonus = Fraction(row.bonus if row else 0)
        is_overridden = MarkComponent.BONUS in self.inputs.overrides
        if not (bonus or self.assignment.bonus_ranks or is_overridden):
            return _ZERO
        if student.is_disqualified:
            reason = "Disqualified from the contest"
        elif student.is_withheld:
            reason = "Not ranked while withheld"
        elif row is None:
            reason = "No submission was on time"
        elif row.rank is None:
            reason = f"{row.submission} has no score in the contest"
        else:
            reason = f"{row.submission} is ranked {row.rank} in the contest"
        if row and row.bonus > compute_bonus(self.assignment, row.rank):
            reason += ", and keeps the bonus of an earlier release"
        reason, bonus = self._apply_override(MarkComponent.BONUS, reason, bonus)
        if cap is not None and bonus > (max_bonus := max(_ZERO, cap - Fraction(self.mark.mark))):
            self.mark.uncapped_bonus = uncapped = round_mark(bonus)
            reason += f" ({format_decimal(uncapped)} earned, but the total stops at {cap})"
            bonus = max_bonus
        return self._add_line("Bonus", reason, bonus)

    def _apply_override(self, component: str, reason: str, value: Fraction) -> tuple[str, Fraction]:
        if override := self.inputs.overrides.get(component):
            reason += f". Staff changed {round_mark(value)} to {override.value}: {override.reason}"
            value = Fraction(override.value)
        return reason, value

    def _add_line(
        self, title: str, reason: str, value: Fraction, component: str = "", is_sum: bool = False
    ) -> Fraction:
        reason, value = self._apply_override(component, reason, value)
        text = f"{'−' * (value < 0)}{round_mark(abs(value))}"
        self.mark.lines.append({"title": title, "why": reason, "value": text, "is_sum": is_sum})
        return value
