"""Secrets are redacted from the log."""

import pytest

from leaderboard.common.logging import redact_secrets


@pytest.mark.parametrize(
    ("text", "secret"),
    [("postgresql://{}@host/db", "me:p@ss"), ("Bearer {}", "nb_" + "a" * 43), ("/a/{}/", "0" * 64)],
)
def test_secrets_are_hidden(text, secret):
    assert redact_secrets(text.format(secret)) == text.format("[hidden]")
