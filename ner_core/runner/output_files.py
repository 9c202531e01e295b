"""Read a program's output: regular files and directories only, and no link is followed."""

import math
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from ner_core.runner.archive import to_tar

MAX_FILES = 10_000
_MAX_DEPTH = 10
_BLOCK_BYTES = 4096


class OutputLimitExceeded(Exception):
    pass


def read_output_file(path: Path, max_bytes: int) -> bytes | None:
    """Return the content of `path`, or None unless it is a readable regular file.

    Safe only after every process of the sandbox has exited, so that none can replace the file.
    """
    try:
        status = path.lstat()
        if not stat.S_ISREG(status.st_mode):
            return None
        # A sparse file takes no disk space, whatever its size.
        if status.st_size > max_bytes:
            raise OutputLimitExceeded
        return path.read_bytes()
    except FileNotFoundError, PermissionError:
        return None


def pack_directory(directory: Path, max_bytes: int) -> bytes:
    """Return `directory` as a tar that will unpack within `max_bytes`."""
    entries: dict[str, bytes | None] = {}
    for path, is_directory in _iter_tree(directory, _MAX_DEPTH):
        name = str(path.relative_to(directory))
        if is_directory:
            entries[name] = None
        elif (content := read_output_file(path, max_bytes)) is not None:
            entries[name] = content
            max_bytes -= math.ceil(len(content) / _BLOCK_BYTES) * _BLOCK_BYTES
        if len(entries) > MAX_FILES:
            raise OutputLimitExceeded
    return to_tar(entries)


def _iter_tree(directory: Path, max_depth: int) -> Iterator[tuple[Path, bool]]:
    if max_depth == 0:
        raise OutputLimitExceeded
    if not os.access(directory, os.R_OK | os.X_OK):
        return
    for path in directory.iterdir():
        is_directory = stat.S_ISDIR(path.lstat().st_mode)
        yield path, is_directory
        if is_directory:
            yield from _iter_tree(path, max_depth - 1)
