"""Uploads that outlive a form error, since a browser cannot refill a file input.

The form carries a signed token for each file. No row refers to these files, so backups omit them.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from django.core import signing
from django.core.files.base import File
from django.core.files.storage import default_storage
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.common import storage

RETENTION_PERIOD = timedelta(days=1)
_DIRECTORY = "retained-uploads"


@dataclass(frozen=True)
class RetainedUpload:
    file_name: str
    storage_name: str
    token: str

    def open(self) -> File[bytes]:
        return File(default_storage.open(self.storage_name), name=self.file_name)

    def delete(self) -> None:
        default_storage.delete(self.storage_name)


def retain_upload(user: User, upload: File[bytes]) -> RetainedUpload:
    """Store `upload` for `RETENTION_PERIOD`, with a token that is valid only for `user`."""
    with storage.save_with_rollback(_DIRECTORY, upload) as storage_name:
        file_name = upload.name or ""
        token = signing.dumps([file_name, storage_name], salt=_make_salt(user))
        return RetainedUpload(file_name, storage_name, token)


def find_retained_upload(user: User, token: str) -> RetainedUpload | None:
    """Return None if `token` is invalid, expired or another user's, or if its file is deleted."""
    salt = _make_salt(user)
    try:
        file_name, storage_name = signing.loads(token, salt=salt, max_age=RETENTION_PERIOD)
    except signing.BadSignature:
        return None
    upload = RetainedUpload(file_name, storage_name, token)
    return upload if default_storage.exists(storage_name) else None


def delete_expired_uploads(storage_names: Iterable[str]) -> None:
    """Delete the retained uploads among `storage_names` that are older than `RETENTION_PERIOD`."""
    prefix, cutoff = f"{_DIRECTORY}/", timezone.now() - RETENTION_PERIOD
    for name in storage_names:
        # A request may delete the file after it was listed.
        with suppress(FileNotFoundError):
            if name.startswith(prefix) and default_storage.get_modified_time(name) < cutoff:
                default_storage.delete(name)


def _make_salt(user: User) -> str:
    return f"{_DIRECTORY}:{user.pk}"
