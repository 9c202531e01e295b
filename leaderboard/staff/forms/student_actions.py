"""Forms of a student's page in the Marks tab, one for each action of a lecturer."""

from typing import Any

from django import forms
from django.utils import timezone

from leaderboard.assignments.models import Member
from leaderboard.common.templatetags import format_datetime
from leaderboard.marking.models import MarkComponent
from leaderboard.marking.services.overrides import set_disqualified, set_override, set_withheld
from leaderboard.staff.forms.fields import MinuteField, ReasonField
from leaderboard.staff.services.erasure import erase_student
from leaderboard.submissions.models import Report, Submission
from leaderboard.submissions.queries.reports import get_active_report
from leaderboard.submissions.services import staff_actions


class StudentActionForm(forms.Form):
    title: str
    description: str
    button = "Save"

    reason = ReasonField(help_text="For the log.")

    def __init__(self, student: Member, **kwargs: Any) -> None:
        self.student = student
        super().__init__(**kwargs)
        self.order_fields([name for name in self.fields if name != "reason"])
        self.prepare_fields()

    @classmethod
    def is_available(cls, student: Member) -> bool:
        return True

    def prepare_fields(self) -> None:
        """Set the choices and initial values that depend on the student."""

    def save(self, actor: Member) -> str:
        """Call the service, and return a remark on its side effects, or an empty string."""
        raise NotImplementedError


class ExtendDeadlineForm(StudentActionForm):
    prefix, title = "extend", "Extend the deadline"
    description = "Late days count from the end of the extension. Leave it empty to withdraw one."

    until = MinuteField(required=False)
    reason = ReasonField(required=False, help_text="For the log.")

    def prepare_fields(self) -> None:
        self.initial["until"] = self.student.extended_deadline

    def save(self, actor: Member) -> str:
        staff_actions.set_extension(actor=actor, student=self.student, **self.cleaned_data)
        return ""


class SubmitOnBehalfForm(StudentActionForm):
    prefix, title, button = "hand-in", "Submit on their behalf", "Submit"
    description = (
        "An archive, or a report alone. It becomes their latest work, even when submissions have "
        "closed. The time that you give decides only how late it is."
    )

    file = forms.FileField(label="Archive or PDF")
    received_at = MinuteField(label="Count it as received at")

    def save(self, actor: Member) -> str:
        values = self.cleaned_data
        values["content"] = values.pop("file").read()
        work = staff_actions.submit_on_behalf(actor=actor, student=self.student, **values)
        remark = "It is on time."
        if work.is_late:
            remark = f"It is late, which costs {work.penalty_percent}%."
        if isinstance(work, Submission):
            replaced = "submissions and reports" if hasattr(work, "report") else "submissions"
            remark += f" If it passes its practice run, it replaces their other {replaced}."
        return remark


class PinSubmissionForm(StudentActionForm):
    prefix, title = "choose", "Set the active submission"
    description = "It stays active whatever they submit next. A late one stays out of the contest."

    def prepare_fields(self) -> None:
        submissions = self.student.submissions.order_by("-number")
        field = forms.ModelChoiceField(submissions, required=False, empty_label="Default rule")
        self.fields = {"submission": field} | self.fields
        self.initial["submission"] = submissions.filter(is_pinned=True).first()

    def save(self, actor: Member) -> str:
        staff_actions.pin_submission(actor=actor, student=self.student, **self.cleaned_data)
        pinned = self.cleaned_data["submission"]
        return "It is late, so it stays out of the contest." if pinned and pinned.is_late else ""


class ReportField(forms.ModelChoiceField[Report]):
    def label_from_instance(self, obj: Report) -> str:
        return f"{obj}, received {format_datetime(timezone.localtime(obj.received_at))}"


class PinReportForm(StudentActionForm):
    prefix, title = "choose-report", "Set the active report"
    description = "It keeps its own lateness. A report that they submit afterwards replaces it."

    @classmethod
    def is_available(cls, student: Member) -> bool:
        return bool(student.assignment.report_marks) and student.reports.count() > 1

    def prepare_fields(self) -> None:
        reports = self.student.reports.select_related("submission").order_by("-received_at", "-id")
        self.fields = {"report": ReportField(reports, empty_label=None)} | self.fields
        self.initial["report"] = get_active_report(self.student)

    def save(self, actor: Member) -> str:
        staff_actions.pin_report(actor=actor, student=self.student, **self.cleaned_data)
        return ""


class OverrideForm(StudentActionForm):
    prefix, title = "override", "Override part of the mark"
    description = (
        "A penalty applies only to work that is late. Leave the value empty to remove an override."
    )

    part = forms.TypedChoiceField(choices=MarkComponent.choices, coerce=MarkComponent)
    value = forms.DecimalField(required=False, max_digits=7, decimal_places=2)
    reason = ReasonField(help_text="The student sees this beside the value.")

    def save(self, actor: Member) -> str:
        set_override(actor=actor, student=self.student, **self.cleaned_data)
        return ""


class WithholdForm(StudentActionForm):
    prefix, title = "hold-back", "Withhold from the release"
    description = (
        "They can keep submitting until their own deadline, and learn nothing of the hidden tests."
    )

    is_withheld = forms.BooleanField(label="Withheld", required=False)

    def prepare_fields(self) -> None:
        self.initial["is_withheld"] = self.student.is_withheld

    def save(self, actor: Member) -> str:
        set_withheld(actor=actor, student=self.student, **self.cleaned_data)
        if actor.assignment.released_at and not self.cleaned_data["is_withheld"]:
            return "They can no longer submit, and get their mark in the next release."
        return ""


class DisqualifyForm(StudentActionForm):
    prefix, title = "disqualify", "Disqualify from the contest"
    description = (
        "They take no rank and earn no bonus, so an override of the bonus is removed. "
        "To change their mark as well, override it."
    )

    is_disqualified = forms.BooleanField(label="Disqualified", required=False)

    def prepare_fields(self) -> None:
        self.initial["is_disqualified"] = self.student.is_disqualified

    def save(self, actor: Member) -> str:
        set_disqualified(actor=actor, student=self.student, **self.cleaned_data)
        return ""


class EraseForm(StudentActionForm):
    prefix, title, button = "erase", "Erase their personal data", "Erase permanently"
    description = (
        "Deletes their name, number, email address, code, reports, drafts and comments. Their "
        "datasets and the values of their mark stay, with no name. This cannot be undone."
    )

    number = forms.CharField(label="Type their student number to confirm")
    reason = None  # type: ignore[assignment]

    def save(self, actor: Member) -> str:
        erase_student(actor=actor, student=self.student, confirmation=self.cleaned_data["number"])
        return ""


STUDENT_ACTION_FORMS = (
    ExtendDeadlineForm,
    SubmitOnBehalfForm,
    PinSubmissionForm,
    PinReportForm,
    OverrideForm,
    WithholdForm,
    DisqualifyForm,
    EraseForm,
)
