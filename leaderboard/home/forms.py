"""The overview page's form."""

from django import forms


class PseudonymForm(forms.Form):
    pseudonym = forms.CharField(max_length=30, label="Classmates see you as")
