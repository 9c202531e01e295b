"""Student numbers and email addresses, as rosters, Canvas and Moodle have them."""

import re
from collections.abc import Iterable

from leaderboard.accounts.models import User
from leaderboard.assignments.models import Member
from leaderboard.common.text import normalize_text
from ner_core.search_keys import remove_invisible_characters

# Keys of `Member.roster_ids`. The first holds the username in the roster's letter case.
NUMBER_KEY = "number"
CORRECTED_EMAIL_KEY = "corrected_email"
# No roster can name such an account, since a student number has no parenthesis.
ERASED_USERNAME_PREFIX = "(erased "
_NUMBER_KEYS = (NUMBER_KEY, "id_number", "sis_user_id", "sis_login_id")


def get_student_number(member: Member) -> str:
    """Return the member's number in the roster's letter case, if that is stored."""
    username = member.user.username
    spellings = (member.roster_ids.get(key, "") for key in _NUMBER_KEYS)
    return next((text for text in spellings if User.normalize_username(text) == username), username)


def get_export_email(member: Member) -> str:
    """Return the email address that a lecturer corrected, or the roster's, or the account's.

    A member's own change does not replace the roster's email address, which Moodle has.
    """
    ids, own_email = member.roster_ids, member.user.email if member.has_joined else ""
    return str(ids.get(CORRECTED_EMAIL_KEY, ids.get("email", own_email)))


def is_erased(member: Member) -> bool:
    return member.user.username.startswith(ERASED_USERNAME_PREFIX)


def contains_student_number(member: Member, text: str) -> bool:
    """Return whether `text` has the member's number as a whole word, as in z1234567_sport."""
    number = re.escape(normalize_text(member.user.username))
    visible = remove_invisible_characters(normalize_text(text))
    return bool(re.search(rf"(?<![^\W_]){number}(?![^\W_])", visible))


def get_leading_zeros_hint(unknown_number: str, numbers: Iterable[str]) -> str:
    """Return the end of an error about `unknown_number`. Spreadsheets drop leading zeros."""
    padded = next((number for number in numbers if number.lstrip("0") == unknown_number), None)
    return f"; has {padded} lost its leading zeros?" if padded else "."
