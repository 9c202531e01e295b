"""Forms for the settings of a new or an existing assignment."""

import hashlib
import json
import re
from datetime import datetime
from itertools import chain
from typing import Any, cast
from zoneinfo import ZoneInfo

from django import forms
from django.core.exceptions import ValidationError

from leaderboard.assignments.models import Assignment
from leaderboard.staff.forms.fields import TimeZoneField, validate_local_time
from ner_core.runner.environment_specs import load_specs

_CURRENT_ENVIRONMENT = "(in use)"
_DEADLINE_FIELDS = ("due_date", "due_time", "time_zone")
_SETTING_GROUPS = {
    "Task": ["title", "metric_name", "task", "guideline"],
    "Deadline": ["due_date", "due_time", "time_zone", "late_penalties"],
    "Marks": ["test_marks", "report_marks", "floor_f1"],
    "Contest": ["bonus_ranks", "total_cap", "live_scores"],
    "Datasets": ["dataset_limit", "upload_limit"],
    "Leaderboard": [
        *("min_domain_contributors", "min_domain_entities"),
        *("update_min_datasets", "update_max_hours", "daily_cpu_seconds"),
    ],
    "Submissions": [
        *("daily_submission_limit", "train_seconds", "test_seconds", "memory_mb"),
        *("environment", "expects_logistic_regression"),
    ],
}


class NewAssignmentForm(forms.ModelForm[Assignment]):
    time_zone = TimeZoneField()

    class Meta:
        model = Assignment
        fields = ["title", "slug", "task", "due_date", "due_time", "time_zone"]
        help_texts = {
            "slug": "Part of the assignment's URL, such as comp9318-2027.",
            "task": "What students are asked to do, in Markdown.",
            "guideline": "What to label and what not, in Markdown. The tagger shows it too.",
            "floor_f1": "Marks rise linearly from this F1 to the reference's.",
            "total_cap": "Leave it empty for no cap.",
        }
        widgets = {
            "task": forms.Textarea({"rows": 5}),
            "guideline": forms.Textarea({"rows": 5}),
            "due_date": forms.DateInput({"type": "date"}, format="%Y-%m-%d"),
            "due_time": forms.TimeInput({"type": "time"}, format="%H:%M"),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if kwargs.get("instance") is None:
            # Require an explicit choice, since a wrong default would move the deadline by hours.
            self.initial["time_zone"] = ""

    def clean(self) -> None:
        super().clean()
        if not all(name in self.cleaned_data for name in _DEADLINE_FIELDS):
            return
        day, time, zone = values = [self.cleaned_data[name] for name in _DEADLINE_FIELDS]
        # A deadline that is already stored must not block a change to another setting.
        if self.instance.pk and values == [getattr(self.instance, n) for n in _DEADLINE_FIELDS]:
            return
        try:
            validate_local_time(datetime.combine(day, time), ZoneInfo(zone))
        except ValidationError as error:
            self.add_error("due_time", error)


class PenaltiesField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(map(str, value)) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        words = re.findall(r"[^\s,;%]+", super().to_python(value) or "")
        if not all(re.fullmatch(r"100|\d{1,2}", word) for word in words):
            raise ValidationError("Give whole percentages up to 100, such as 10, 20, 40.")
        return [int(word) for word in words]


class SettingsForm(NewAssignmentForm):
    late_penalties = PenaltiesField(
        help_text="In per cent, for 1, 2, 3… days late. After those days, submissions close.",
        required=False,
    )
    environment = forms.ChoiceField(help_text="Changing this runs the submissions again.")

    class Meta(NewAssignmentForm.Meta):
        fields = list(chain.from_iterable(_SETTING_GROUPS.values()))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._stored_values = {name: getattr(self.instance, name) for name in self.fields}
        # Sent back with the form, so that a stale page cannot undo a colleague's change.
        self.expected_state = hashlib.sha256(
            json.dumps(self._stored_values, default=str, sort_keys=True).encode()
        ).hexdigest()
        current = self.instance.environment_spec
        # The current spec stays selectable even if this version defines its name differently.
        self._specs = {spec.name: spec for spec in load_specs().values() if spec != current}
        self._specs[_CURRENT_ENVIRONMENT] = current
        choices = [(key, f"{spec.name}: {spec.summary}") for key, spec in self._specs.items()]
        cast(forms.ChoiceField, self.fields["environment"]).choices = sorted(choices)
        self.initial["environment"] = _CURRENT_ENVIRONMENT

    def clean_environment(self) -> dict[str, Any]:
        return self._specs[self.cleaned_data["environment"]].as_dict()

    def clean(self) -> None:
        super().clean()
        if "expected_state" in self.data and self.data["expected_state"] != self.expected_state:
            raise ValidationError(
                "Someone has changed the settings since you opened this page. "
                "Reload it, and make your change again.",
            )

    @property
    def edited_fields(self) -> list[str]:
        """The names of the changed fields, ignoring the line endings that a browser changes."""
        return [
            name
            for name, value in self.cleaned_data.items()
            if _normalize_value(value) != _normalize_value(self._stored_values[name])
        ]

    @property
    def groups(self) -> dict[str, list[forms.BoundField]]:
        return {title: [self[name] for name in names] for title, names in _SETTING_GROUPS.items()}


def _normalize_value(value: object) -> object:
    if isinstance(value, str):
        return value.strip().splitlines()
    # An environment spec is stored as JSON, which turns tuples into lists.
    return json.dumps(value, sort_keys=True) if isinstance(value, dict) else value
