"""Forms for importing a roster and editing a member."""

from typing import Any

from django import forms
from django.core import signing
from django.core.validators import validate_domain_name

from leaderboard.accounts.models import validate_student_number
from leaderboard.assignments.models import Role
from leaderboard.common import spreadsheets
from leaderboard.common.spreadsheets import Row, Sheet
from leaderboard.staff.services.roster.columns import get_column_titles, read_roster
from leaderboard.staff.services.roster.planning import Roster
from ner_core.errors import InputError

_SALT = "roster"
# Django rejects a form of more than 2.5 MB.
_MAX_ENCODED_LENGTH = 2_000_000


class RosterForm(forms.Form):
    file = forms.FileField(
        label="Roster",
        required=False,
        allow_empty_file=True,
        widget=forms.FileInput({"accept": ".csv,.xlsx,.tsv,.txt"}),
        help_text="CSV or XLSX: a Canvas gradebook, a Moodle list, or a sheet of your own.",
    )
    people = forms.CharField(
        label="Or type a few",
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 3, "placeholder": "z1234567, Ada Okafor, ada@uni.edu"}),
    )
    role = forms.TypedChoiceField(label="Add them as", choices=Role.choices, coerce=Role)

    def get_roster(self) -> Roster:
        file, text, role = (self.cleaned_data[name] for name in ("file", "people", "role"))
        if bool(file) == bool(text.strip()):
            raise InputError("Choose a file or type some people, but not both.")
        sheet = read_roster(file.read(spreadsheets.MAX_BYTES + 1) if file else text.encode())
        return Roster(sheet, role, is_whole_class=bool(file) and role == Role.STUDENT)


class RosterPreviewForm(forms.Form):
    """The import options. The page also posts the encoded roster, so a preview stores nothing."""

    column = forms.TypedChoiceField(
        label="People log in with", coerce=int, help_text="The column that holds student numbers."
    )
    domain = forms.CharField(
        label="Email domain",
        required=False,
        max_length=100,
        help_text="For rows without an email: with uni.edu, z1234567 gets z1234567@uni.edu.",
    )

    def __init__(self, roster: Roster, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.fields["column"].choices = get_column_titles(roster.sheet).items()  # type: ignore[attr-defined]

    def clean_domain(self) -> str:
        if domain := self.cleaned_data["domain"].removeprefix("@"):
            validate_domain_name(domain)
        return str(domain)


def encode_roster(roster: Roster) -> str:
    sheet = roster.sheet
    rows = [row and (row.number, list(row.cells.items())) for row in (sheet.header, *sheet.rows)]
    payload = rows, sheet.notes, roster.role, roster.is_whole_class
    text = signing.dumps(payload, salt=_SALT, compress=True)
    if len(text) > _MAX_ENCODED_LENGTH:
        raise InputError("The list has too much text; keep only numbers, names and emails.")
    return text


def decode_roster(text: str) -> Roster:
    try:
        rows, notes, role, is_whole_class = signing.loads(text, salt=_SALT)
    except signing.BadSignature:
        raise InputError("That preview is damaged. Go back and choose the file again.") from None
    header, *body = (row and Row(row[0], dict(row[1])) for row in rows)
    return Roster(Sheet(header, body, notes), Role(role), is_whole_class)


class MemberDetailsForm(forms.Form):
    number = forms.CharField(
        label="Student number",
        validators=[validate_student_number],
        help_text="They log in with it.",
    )
    name = forms.CharField(max_length=150, required=False)
    address = forms.EmailField(label="Email address", max_length=254, required=False)


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(choices=Role.choices, coerce=Role)
