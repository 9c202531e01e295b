"""The queue page's form."""

from django import forms


class JobForm(forms.Form):
    job = forms.IntegerField(required=False)
