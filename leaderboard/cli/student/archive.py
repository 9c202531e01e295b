"""Packs a student's directory into a submission archive."""

from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path

from leaderboard.cli.student.output import print_note
from ner_core.errors import InputError, format_count, format_list
from ner_core.formats.limits import MEGABYTE
from ner_core.runner import archive

_IGNORED_GLOBS = (".*", "__pycache__", "*.pyc", "*~", "Thumbs.db")
_EXCLUDED_GLOBS = ("*.tar.gz", "*.tgz", "*.tar", archive.CLASSIFIER_FILE)


def read_or_pack(path: Path, exclude: Sequence[str]) -> bytes:
    """Pack `path` if it is a directory. Otherwise read it, to at most one byte over the limit."""
    if path.is_dir():
        return _pack_directory(path, exclude)
    with path.open("rb") as file:
        return file.read(archive.MAX_ARCHIVE_BYTES + 1)


def _pack_directory(directory: Path, exclude: Sequence[str]) -> bytes:
    entries = [path for path in sorted(directory.iterdir()) if not _matches(path, _IGNORED_GLOBS)]
    patterns = (*_EXCLUDED_GLOBS, *exclude)
    files = [path for path in entries if path.is_file() and not _matches(path, patterns)]
    names = [path.name for path in files]
    for program in (archive.TRAINER_FILE, archive.TESTER_FILE):
        if program not in names:
            raise InputError(
                f"There is no {program} in {directory.resolve()}; name your project's directory."
            )
    sizes = {path.name: path.stat().st_size for path in files}
    if sum(sizes.values()) > archive.MAX_UNPACKED_BYTES:
        raise _make_size_error(sizes)
    content = archive.write_archive({path.name: path.read_bytes() for path in files})
    if len(content) > archive.MAX_ARCHIVE_BYTES:
        raise _make_size_error(sizes)
    print_note(f"Packed {format_count(len(names), 'file')}: {format_list(names, limit=20)}")
    if omitted := [path.name + "/" * path.is_dir() for path in entries if path not in files]:
        print_note(f"Left out: {format_list(omitted, limit=20)}")
    return content


def _matches(path: Path, patterns: Sequence[str]) -> bool:
    return any(fnmatch(path.name, pattern) for pattern in patterns)


def _make_size_error(sizes: dict[str, int]) -> InputError:
    largest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:3]
    listing = ", ".join(f"{name} ({sizes[name] / MEGABYTE:.1f} MB)" for name in largest)
    return InputError(
        f"An archive may have {archive.MAX_ARCHIVE_BYTES // MEGABYTE} MB, or "
        f"{archive.MAX_UNPACKED_BYTES // MEGABYTE} MB unpacked. The largest files are {listing}; "
        "leave some out with --exclude."
    )
