"""The upload forms for archives and reports."""

from datetime import timedelta
from typing import Any

from django import forms
from django.http import HttpRequest

from leaderboard.common import request_buffering

# The age that is assumed of a form which is posted without `rendered_at`.
_DEFAULT_FORM_AGE = timedelta(seconds=10)


class SubmissionForm(forms.Form):
    file = forms.FileField(
        label="Archive",
        allow_empty_file=True,
        help_text="At most 5 MB, with trainer.py, tester.py and every file that they need.",
    )
    accept_penalty = forms.BooleanField(required=False)
    rendered_at = forms.DateTimeField(
        required=False,
        error_messages={"invalid": "The form's timestamp is invalid; send the file again."},
    )

    def get_service_arguments(self, request: HttpRequest) -> dict[str, Any]:
        received_at = request_buffering.get_received_at(request)
        return {
            "content": self.cleaned_data["file"].read(),
            "received_at": received_at,
            "rendered_at": self.cleaned_data["rendered_at"] or received_at - _DEFAULT_FORM_AGE,
            "accept_penalty": self.cleaned_data["accept_penalty"],
        }


class ReportForm(SubmissionForm):
    prefix = "report"

    file = forms.FileField(label="PDF", help_text="At most 5 MB.")
