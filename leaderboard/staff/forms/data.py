"""Forms of the Data tab, and the file fields of a new assignment."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.core.files.base import File
from django.utils.html import format_html

from leaderboard.accounts.models import User
from leaderboard.assignments.models import DataSplit
from leaderboard.assignments.services.retained_uploads import (
    RetainedUpload,
    find_retained_upload,
    retain_upload,
)
from leaderboard.assignments.services.staff_data import Uploads
from leaderboard.common.middleware import make_file_input
from ner_core.formats import STAFF_LIMITS

STAFF_DATA_INPUT = make_file_input(STAFF_LIMITS.max_bytes)


def _make_data_field(data_split: DataSplit) -> forms.FileField:
    return forms.FileField(label=data_split.label, required=False, widget=STAFF_DATA_INPUT)


class DataForm(forms.Form):
    training = _make_data_field(DataSplit.TRAINING)
    in_domain = _make_data_field(DataSplit.IN_DOMAIN)
    out_of_domain = _make_data_field(DataSplit.OUT_OF_DOMAIN)

    def clean(self) -> None:
        if not self.errors and not self.uploads:
            raise ValidationError("Choose at least one file.")

    @property
    def uploads(self) -> Uploads:
        return {DataSplit(name): file for name, file in self.cleaned_data.items() if file}


class InitialDataForm(DataForm):
    """The three files of a new assignment. A retained upload need not be chosen again."""

    def __init__(self, user: User, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._user = user
        self.retained_uploads: dict[str, RetainedUpload] = {}
        for name, field in self.fields.items():
            field.required = True
            if token := self.data.get(f"{name}_token"):
                if retained := find_retained_upload(user, token):
                    self._set_retained_upload(name, retained)
                else:
                    field.error_messages["required"] = "The upload has expired. Choose it again."

    @contextmanager
    def open_uploads(self) -> Iterator[Uploads]:
        """Yield the new and the retained files. The latter are deleted unless the block raises."""
        with ExitStack() as stack:
            yield {
                # The storage would move a temporary file, which `retain_uploads` may still need.
                DataSplit(name): stack.enter_context(upload.open())
                if isinstance(upload, RetainedUpload)
                else File(upload.file, name=upload.name)
                for name, upload in self.cleaned_data.items()
            }
        for retained in self.retained_uploads.values():
            retained.delete()

    def retain_uploads(self) -> None:
        """Store each valid new file, in place of the one that was retained for its field."""
        for name in self.fields:
            if name in self.files and name not in self.errors:
                replaced = self.retained_uploads.get(name)
                self._set_retained_upload(name, retain_upload(self._user, self.cleaned_data[name]))
                if replaced:
                    replaced.delete()

    def _set_retained_upload(self, name: str, upload: RetainedUpload) -> None:
        # A FileField with an initial value falls back on it, and drops its `required` attribute.
        self.retained_uploads[name] = self[name].initial = upload
        self[name].help_text = format_html(
            "<strong><bdi>{}</bdi></strong> is uploaded. Choose a file only to replace it.",
            upload.file_name,
        )


class SkipBrokenRowsForm(forms.Form):
    version_id = forms.IntegerField()


class ConfirmationForm(forms.Form):
    reason = forms.CharField(max_length=500, required=False, help_text="For the log.")
