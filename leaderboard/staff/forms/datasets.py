"""The form of the Datasets tab."""

from typing import Any

from django import forms
from django.db.models import QuerySet

from leaderboard.datasets.models import Domain


class MergeDomainsForm(forms.Form):
    def __init__(self, domains: QuerySet[Domain], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        for name, label in (("source", "Merge"), ("target", "Into")):
            self.fields[name] = forms.ModelChoiceField(domains, label=label)
