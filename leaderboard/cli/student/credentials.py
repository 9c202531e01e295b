"""The site URL and API token, saved in a file that only its owner can read."""

import json
import os
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

import click

from ner_core.errors import InputError


@dataclass(frozen=True)
class Credentials:
    url: str
    token: str
    assignment: str = ""


def get_path() -> Path:
    return Path(click.get_app_dir("nerboard")) / "credentials.json"


def get_current() -> Credentials:
    """Use the environment only if it has both URL and token, so no token goes to another site."""
    url, token = os.environ.get("NERBOARD_URL"), os.environ.get("NERBOARD_TOKEN")
    return Credentials(url.rstrip("/"), token) if url and token else load()


def load() -> Credentials:
    try:
        return Credentials(**json.loads(get_path().read_bytes()))
    except FileNotFoundError, TypeError, ValueError:
        raise InputError("You are not logged in. Run: nerboard login URL") from None


def save(credentials: Credentials) -> None:
    get_path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A temporary file is created with mode 0600, whatever the umask.
    with tempfile.NamedTemporaryFile("w", dir=get_path().parent, delete=False) as file:
        json.dump(asdict(credentials), file)
    Path(file.name).replace(get_path())
