"""Redacts secrets from the logs, and from errors that staff are shown."""

import logging
import os
import re
from functools import cache

_SECRET_NAME = re.compile("SECRET|PASSWORD|TOKEN")
_SECRET_TEXT = re.compile(
    r"""
      (?<=://) [^/\s]+ (?=@)      # credentials in a URL
    | \b nb_ [\w-]{20,}           # an API token
    | (?<=/) [^/\s]{32,} (?=/)    # the secret of a one-time link
    """,
    re.VERBOSE,
)
# A shorter value, such as "1" or "true", would redact ordinary words.
_MIN_SECRET_LENGTH = 8


def redact_secrets(text: str) -> str:
    for secret in _get_secret_values():
        text = text.replace(secret, "[hidden]")
    return _SECRET_TEXT.sub("[hidden]", text)


class RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact_secrets(super().format(record))


@cache
def _get_secret_values() -> list[str]:
    values = (value for name, value in os.environ.items() if _SECRET_NAME.search(name))
    return [value for value in values if len(value) >= _MIN_SECRET_LENGTH]
