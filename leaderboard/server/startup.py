"""Sets Django up for a command, and reports configuration errors without a traceback."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import django
import environ
from django import db
lazy from botocore.exceptions import BotoCoreError, ClientError

from leaderboard.accounts.services.entra import TENANT_ISSUER, is_multi_tenant, parse_tenant
from leaderboard.common import data_directory
from leaderboard.common.databases.errors import describe_error, find_remedy
from leaderboard.common.logging import redact_secrets
from ner_core.errors import InputError
from ner_core.runner.environment_specs import get_cache_directory

_URL_SCHEMES = {
    "DATABASE_URL": ("postgresql://", "postgres://"),
    "REDIS_URL": ("redis://", "rediss://"),
    "NERBOARD_URL": ("https://", "http://"),
    "NERBOARD_S3": ("s3://",),
    "EMAIL_URL": ("smtp+tls://", "smtp+ssl://", "smtp://"),
}
_MIN_SECRET_KEY_LENGTH = 32


@contextmanager
def open_site(directory: Path) -> Iterator[None]:
    """Set Django up on `directory`, here and for child processes. Import models lazily."""
    os.umask(0o077)
    _check_environment()
    os.environ["NERBOARD_DATA"] = str(directory.resolve())
    os.environ["NERBOARD_CACHE"] = str(get_cache_directory())
    os.environ["DJANGO_SETTINGS_MODULE"] = "leaderboard.settings"
    try:
        django.setup()
        yield
    except (InputError, OSError) as error:
        raise click.ClickException(str(error)) from None
    except db.Error as error:
        # Any other error is a bug, whose traceback is needed.
        if not isinstance(error, db.OperationalError) and not find_remedy(error):
            raise
        raise click.ClickException(f"The database failed: {describe_error(error)}") from None
    except (BotoCoreError, ClientError) as error:
        raise click.ClickException(redact_secrets(f"The S3 bucket failed: {error}")) from None


@contextmanager
def lock_data_directory(directory: Path) -> Iterator[Path]:
    """Create `directory`, lock it against other processes, and yield its absolute path."""
    os.umask(0o077)
    try:
        directory = data_directory.prepare_directory(directory)
        lock = (directory / "serve.lock").open("w")
    except OSError as error:
        raise click.ClickException(
            f"Cannot write in {directory}: {error.strerror}. Choose another one with --data."
        ) from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise click.ClickException(f"nerboard is already serving {directory}.") from None
        yield directory


def _check_environment() -> None:
    for name, schemes in _URL_SCHEMES.items():
        if (value := os.environ.get(name)) and not value.startswith(schemes):
            raise click.ClickException(f"{name} must start with {' or '.join(schemes)}")
    if 0 < len(os.environ.get("NERBOARD_SECRET_KEY", "")) < _MIN_SECRET_KEY_LENGTH:
        raise click.ClickException(
            "NERBOARD_SECRET_KEY is too short to be safe. Make one with: openssl rand -hex 32"
        )
    _check_database_url()
    _check_single_sign_on()


def _check_database_url() -> None:
    if url := os.environ.get("DATABASE_URL"):
        try:
            environ.Env.db_url_config(url)
        except ValueError:
            # The error's own text can hold part of the password.
            raise click.ClickException(
                "DATABASE_URL is not of the form postgresql://USER:PASSWORD@HOST:PORT/NAME. "
                "Percent-encode any @ : / ? # or % in the user and password."
            ) from None


def _check_single_sign_on() -> None:
    issuer = os.environ.get("NERBOARD_OIDC_URL", "")
    if is_multi_tenant(issuer):
        raise click.ClickException(
            f"NERBOARD_OIDC_URL names the tenant {parse_tenant(issuer)}, in which anyone "
            f"can have an account. Set it to your own tenant's issuer: {TENANT_ISSUER}"
        )
    if os.environ.get("NERBOARD_OIDC_DOMAINS") and not parse_tenant(issuer):
        raise click.ClickException(
            "NERBOARD_OIDC_DOMAINS applies only to Microsoft Entra ID. Unset it, or set "
            f"NERBOARD_OIDC_URL to your tenant's issuer: {TENANT_ISSUER}"
        )
