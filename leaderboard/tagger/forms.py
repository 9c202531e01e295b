"""The form that creates a draft."""

from django import forms


class NewDraftForm(forms.Form):
    text = forms.CharField(
        required=False,
        # Well above the token limit, whose error is clearer, and below Django's request limit.
        max_length=600_000,
        widget=forms.Textarea({"rows": 9, "dir": "auto", "aria-describedby": "text-help"}),
    )
    file = forms.FileField(required=False, allow_empty_file=True)
