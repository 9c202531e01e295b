"""The form of the Flags tab."""

from django import forms

from leaderboard.staff.forms.fields import ReasonField


class FlagReviewForm(forms.Form):
    reason = ReasonField(label="What you found", required=False, help_text="For the log.")
