"""Form fields of the staff pages."""

from datetime import UTC, datetime, tzinfo
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.forms.utils import flatatt
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString


def validate_local_time(naive_time: datetime, zone: tzinfo) -> None:
    """Raise ValidationError unless `naive_time` occurs exactly once in `zone`."""
    # PEP 495: fold 0 gives the offset from before a transition, and fold 1 the one from after it.
    before, after = (naive_time.replace(tzinfo=zone, fold=fold).timestamp() for fold in (0, 1))
    if before == after:
        return
    cause = (
        f"does not exist in {zone}: the clocks go forward past it"
        if before > after
        else f"occurs twice in {zone}: the clocks go back over it"
    )
    raise forms.ValidationError(
        f"{naive_time:%H:%M} on {naive_time.day} {naive_time:%b %Y} {cause} for daylight saving. "
        "Choose a time before or after the change."
    )


class ReasonField(forms.CharField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(max_length=300, **kwargs)


class MinuteField(forms.DateTimeField):
    """A time to the minute, in the assignment's time zone, which `member_page` activates."""

    def __init__(self, **kwargs: Any) -> None:
        widget = forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M")
        super().__init__(widget=widget, **kwargs)

    def to_python(self, value: Any) -> datetime | None:
        try:
            time = super().to_python(value)
        except forms.ValidationError as error:
            # Django's message does not say which of the two causes applies.
            if error.code == "ambiguous_timezone" and error.params:
                validate_local_time(error.params["datetime"], timezone.get_current_timezone())
            raise
        if time and not 2000 <= time.year < 3000:
            raise forms.ValidationError("Give the year in full, such as 2027.")
        return time and time.replace(second=0, microsecond=0).astimezone(UTC)


class TimeZoneField(forms.ChoiceField):
    def __init__(self) -> None:
        super().__init__(choices=_get_time_zone_choices, widget=_TimeZoneSelect)


@cache
def _get_time_zone_choices() -> list[tuple[str, str]]:
    names = sorted(name for name in available_timezones() if "/" in name or name == "UTC")
    return [("", "Choose one"), *((name, name.replace("_", " ")) for name in names)]


class _TimeZoneSelect(forms.Select):
    """A Select without Django's two templates per option, which dominate a page at 500 options."""

    class Media:
        js = ["time-zone.js"]

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        rows = ((key, " selected" * (key == value), label) for key, label in self.choices)
        options = format_html_join("", '<option value="{}"{}>{}</option>', rows)
        attributes = flatatt(self.build_attrs(self.attrs, attrs))
        template = '<select name="{}"{}>{}</select>{}'
        return format_html(template, name, attributes, options, self.media)
