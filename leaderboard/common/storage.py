"""File storage. A file is complete before a row refers to it, and is immutable afterwards."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import PurePath

from django.core.files.base import ContentFile, File
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import InterfaceError, OperationalError, transaction


class DurableStorage(FileSystemStorage):
    """Calls fsync on each saved file, so that an acknowledged upload survives a power failure."""

    def _save(self, name: str, content: File[bytes]) -> str:
        try:
            saved_name: str = super()._save(name, content)  # type: ignore[misc]
            # Its directories may be new too.
            for path in (saved_name, *PurePath(saved_name).parents):
                descriptor = os.open(self.path(str(path)), os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)
        except OSError:
            # Free the space of the partial file, since the disk may be full.
            self.delete(name)
            raise
        return saved_name


@contextmanager
def save_with_rollback(directory: str, content: bytes | File[bytes]) -> Iterator[str]:
    """Save `content` in `directory` and yield its name. Delete the file if the block raises."""
    file = ContentFile(content) if isinstance(content, bytes) else content
    name = default_storage.save(f"{directory}/{uuid.uuid4().hex}", file)
    try:
        yield name
    except InterfaceError, OperationalError:
        # The commit may have succeeded before the connection broke. If not, cleanup deletes it.
        raise
    except Exception:
        default_storage.delete(name)
        raise


def delete_on_commit(name: str) -> None:
    transaction.on_commit(partial(default_storage.delete, name), robust=True)


def load_file(name: str) -> bytes:
    with default_storage.open(name) as file:
        content: bytes = file.read()
    return content
