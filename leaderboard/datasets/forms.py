"""Forms for sharing a dataset."""

from secrets import token_urlsafe

from django import forms

from leaderboard.datasets.models import MAX_DESCRIPTION_LENGTH, MAX_DOMAIN_LENGTH, MAX_NAME_LENGTH


class DatasetDetailsForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME_LENGTH)
    domain = forms.CharField(
        max_length=MAX_DOMAIN_LENGTH,
        help_text="The kind of text. Pick one, or type a new one.",
        widget=forms.TextInput({"list": "domains", "autocomplete": "off"}),
    )
    description = forms.CharField(max_length=MAX_DESCRIPTION_LENGTH, required=False)


class DatasetForm(DatasetDetailsForm):
    field_order = ["file"]

    file = forms.FileField(
        allow_empty_file=True,
        help_text="Choose or drop a pickle, columns, a spreadsheet or JSON. POS tags are optional.",
    )
    # Detects a form that a double click has sent twice.
    nonce = forms.CharField(initial=token_urlsafe, required=False, widget=forms.HiddenInput)
