"""Forms of the Reference tab."""

from django import forms

from leaderboard.common.middleware import make_file_input
from leaderboard.staff.forms.data import STAFF_DATA_INPUT
from ner_core.classifiers import catalogue
from ner_core.classifiers.word_lists import MAX_WORD_LIST_BYTES


class ClassifierForm(forms.Form):
    classifier = forms.ChoiceField(
        choices=[
            (group, [(entry.name, entry.title) for entry in entries])
            for group, entries in catalogue.CLASSIFIER_GROUPS.items()
        ]
    )
    bagged = forms.BooleanField(
        label=f"Bagged: a vote of {catalogue.BAG_COUNT}, each trained on a resample", required=False
    )

    @property
    def classifier_name(self) -> str:
        name: str = self.cleaned_data["classifier"]
        return catalogue.BAGGED_PREFIX + name if self.cleaned_data["bagged"] else name


class BuiltInForm(ClassifierForm):
    word_lists = forms.FileField(
        required=False,
        widget=make_file_input(MAX_WORD_LIST_BYTES),
        help_text="Text, with one entry per line. A line such as [ranks] starts a list.",
    )
    private_data = forms.FileField(
        label="Private training data",
        required=False,
        widget=STAFF_DATA_INPUT,
        help_text="Labelled like the training set, and added to it for the reference alone.",
    )
    keep_additions = forms.BooleanField(
        label="Keep my earlier files, unless I replace them", required=False, initial=True
    )


class ArchiveForm(forms.Form):
    archive = forms.FileField(help_text="Packed like a student's submission.")


class ProposalForm(forms.Form):
    reference_id = forms.IntegerField()
    adopt = forms.BooleanField(required=False)
