"""Forms of the Marks tab. Those of a student's page are in `student_actions`."""

import re
from typing import Any

from django import forms
from django.db.models import QuerySet

from leaderboard.accounts.models import User
from leaderboard.assignments.identifiers import get_leading_zeros_hint
from leaderboard.assignments.models import Member
from leaderboard.marking.services.report_marks import MAX_COMMENT_LENGTH
from leaderboard.staff.forms.fields import MinuteField, ReasonField
from ner_core.errors import format_list, quote


class ExtensionForm(forms.Form):
    numbers = forms.CharField(
        label="Student numbers",
        widget=forms.Textarea({"rows": 3}),
        required=False,
        max_length=100_000,
        help_text="One per line, or separated by commas or spaces.",
    )
    everyone = forms.BooleanField(label="Everyone who has less time than this", required=False)
    until = MinuteField()
    reason = ReasonField(required=False, help_text="For the log.")

    def __init__(self, students: QuerySet[Member], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._students = students

    def clean_numbers(self) -> list[Member]:
        words = re.findall(r"[^\s,;]+", self.cleaned_data["numbers"])
        numbers = dict.fromkeys(map(User.normalize_username, words))
        by_number = {student.user.username: student for student in self._students}
        if unknown := [number for number in numbers if number not in by_number]:
            quoted = format_list(list(map(quote, unknown)))
            hint = get_leading_zeros_hint(unknown[0], by_number)
            raise forms.ValidationError(f"No student here has the number {quoted}{hint}")
        return [by_number[number] for number in numbers]

    def clean(self) -> None:
        if not self.errors and bool(self.cleaned_data["numbers"]) == self.cleaned_data["everyone"]:
            raise forms.ValidationError("Either list student numbers, or tick everyone.")

    @property
    def students(self) -> list[Member]:
        return self.cleaned_data["numbers"] or list(self._students)


class ReportMarkForm(forms.Form):
    value = forms.DecimalField(label="Mark", min_value=0, max_digits=7, decimal_places=2)
    comment = forms.CharField(
        widget=forms.Textarea({"rows": 10}),
        required=False,
        max_length=MAX_COMMENT_LENGTH,
        help_text="The student sees this after the release.",
    )
    expected_state = forms.CharField()


class MarkImportForm(forms.Form):
    file = forms.FileField(help_text="CSV or XLSX, with a student number and a mark on each row.")
    replace = forms.BooleanField(label="Replace existing marks", required=False)


class ReleaseForm(forms.Form):
    preview_digest = forms.CharField()
    close_early = forms.BooleanField(required=False)
    note = ReasonField(
        label="What this corrects",
        required=False,
        help_text="Every student can read this, so name nobody.",
    )
