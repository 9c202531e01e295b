"""Validate a submitted archive and read its files into memory, never extracting them to disk."""

import gzip
import io
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from ner_core.errors import InputError, format_list, quote
from ner_core.formats.limits import MEGABYTE

MAX_ARCHIVE_BYTES = 5 * MEGABYTE
MAX_UNPACKED_BYTES = 50 * MEGABYTE
MAX_ENTRIES = 500
MAX_NAME_BYTES = 255

TRAINER_FILE = "trainer.py"
TESTER_FILE = "tester.py"
REPORT_FILE = "report.pdf"
CLASSIFIER_FILE = "classifier.dat"

# Packs every module, and the report if there is one.
PACK_COMMAND = f"tar -czf proj1.tar.gz *.py $(ls {REPORT_FILE} 2>/dev/null)"
# PDF readers accept the signature anywhere in this many leading bytes.
_PDF_HEADER_BYTES = 1024
_MAX_HEADER_BYTES = 2048
_MAX_TOTAL_HEADER_BYTES = 2 * tarfile.BLOCKSIZE * MAX_ENTRIES
_EXTENDED_HEADER_TYPES = (b"x", b"X", b"g", b"L", b"K")
_IGNORED_NAMES = {"__MACOSX", ".DS_Store", "__pycache__"}
_UNPACKED_SIZE_MESSAGE = (
    f"the archive unpacks to more than {MAX_UNPACKED_BYTES // MEGABYTE} MB; leave out large files"
)
_CORRUPT_ARCHIVE_ERRORS = (
    EOFError,
    LookupError,
    OverflowError,
    OSError,
    NotImplementedError,
    RuntimeError,
    ValueError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)

# An entry's name and its content, which is None for a directory or a duplicate.
_Entry = tuple[str, bytes | None]


@dataclass(frozen=True)
class Archive:
    files: Mapping[str, bytes]
    warnings: tuple[str, ...]


def read_archive(data: bytes) -> Archive:
    """Return the files of `data`, a .tar.gz, .tar or .zip. Raise InputError if it is invalid."""
    if len(data) > MAX_ARCHIVE_BYTES:
        raise InputError(
            f"the archive is larger than {MAX_ARCHIVE_BYTES // MEGABYTE} MB; "
            f"leave out {CLASSIFIER_FILE} and any large data"
        )
    warnings: list[str] = []
    extension = detect_archive_extension(data)
    if extension != ".tar.gz":
        warnings.append(f"This is a {extension} file, not a .tar.gz; it was read anyway.")
    try:
        all_files = _collect_files(_iter_zip(data) if extension == ".zip" else _iter_tar(data))
    except _CORRUPT_ARCHIVE_ERRORS:
        raise InputError(
            f"this is not a readable .tar.gz archive; make one with: {PACK_COMMAND}"
        ) from None

    kept_files = {path: content for path, content in all_files.items() if not _is_ignored(path)}
    if len(kept_files) < len(all_files):
        warnings.append("Files that macOS or Python leave behind were ignored.")
    files = _flatten_paths(kept_files, warnings)
    _require_programs(files)
    if files.pop(CLASSIFIER_FILE, None) is not None:
        warnings.append(f"{CLASSIFIER_FILE} was removed, since your trainer creates it again.")
    if REPORT_FILE not in files:
        warnings.append(f"There is no {REPORT_FILE}. Add it, unless you submit it separately.")
    elif not is_pdf(files[REPORT_FILE]):
        del files[REPORT_FILE]
        warnings.append(f"{REPORT_FILE} is not a PDF, so it was left out. Export it as a PDF.")
    return Archive(files, tuple(warnings))


def is_pdf(content: bytes) -> bool:
    return b"%PDF-" in content[:_PDF_HEADER_BYTES]


def detect_archive_extension(data: bytes) -> str:
    """Return the extension that the magic number of `data` implies, whatever its file name."""
    return {b"PK": ".zip", b"\x1f\x8b": ".tar.gz"}.get(data[:2], ".tar")


def write_archive(files: Mapping[str, bytes]) -> bytes:
    # Level 6 is tar's default. Level 9 takes many times as long, and saves little.
    return gzip.compress(to_tar(files), compresslevel=6, mtime=0)


def to_tar(entries: Mapping[str, bytes | None]) -> bytes:
    """Return an uncompressed tar of `entries`, in which a content of None is a directory."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.GNU_FORMAT) as tar:
        for name, content in entries.items():
            member = tarfile.TarInfo(name)
            if content is None:
                member.type, member.mode = tarfile.DIRTYPE, 0o755
                tar.addfile(member)
            else:
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def _iter_tar(data: bytes) -> Iterator[_Entry]:
    if detect_archive_extension(data) == ".tar.gz":
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_UNPACKED_BYTES + 1)
    if len(data) > MAX_UNPACKED_BYTES:
        raise InputError(_UNPACKED_SIZE_MESSAGE)
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:", tarinfo=_make_tarinfo(data)) as tar:
        for member in tar:
            # Given a file twice, as in `tar -c tester.py *.py`, GNU tar links it to itself.
            path = PurePosixPath(member.name)
            if member.isdir() or (member.islnk() and PurePosixPath(member.linkname) == path):
                yield member.name, None
            elif member.isfile() and (stream := tar.extractfile(member)):
                yield member.name, stream.read(MAX_UNPACKED_BYTES + 1)
            else:
                raise _make_file_type_error(member.name)


def _make_tarinfo(data: bytes) -> type[tarfile.TarInfo]:
    """Return a TarInfo subclass that rejects oversized headers and sparse files in `data`.

    tarfile can take hours to parse a long extended header, and gigabytes for a sparse file's map.
    """
    remaining_bytes = _MAX_TOTAL_HEADER_BYTES

    class BoundedTarInfo(tarfile.TarInfo):
        # tarfile's source names this method as the one for subclasses to override.
        def _proc_member(self, tar: tarfile.TarFile) -> tarfile.TarInfo:
            nonlocal remaining_bytes
            if self.size < 0 or self.type == tarfile.GNUTYPE_SPARSE:
                raise ValueError("a negative size or a sparse file")
            if self.type in _EXTENDED_HEADER_TYPES:
                remaining_bytes -= max(self.size, tarfile.BLOCKSIZE)
                if remaining_bytes < 0 or self.size > _MAX_HEADER_BYTES:
                    raise ValueError("an oversized header")
                if b"GNU.sparse" in data[self.offset : self.offset + tarfile.BLOCKSIZE + self.size]:
                    raise ValueError("a sparse file")
            return super()._proc_member(tar)  # type: ignore[misc, no-any-return]

    return BoundedTarInfo


def _iter_zip(data: bytes) -> Iterator[_Entry]:
    with zipfile.ZipFile(io.BytesIO(data)) as zip_file:
        for member in zip_file.infolist():
            name = member.filename.replace("\\", "/")
            if name.endswith("/"):
                yield name, None
            elif stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG):
                raise _make_file_type_error(name)
            # zipfile limits the decompressed size for these two methods only.
            elif member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError(f"{quote(name)} is compressed unusually; use: {PACK_COMMAND}")
            else:
                with zip_file.open(member) as stream:
                    yield name, stream.read(MAX_UNPACKED_BYTES + 1)


def _collect_files(entries: Iterator[_Entry]) -> dict[PurePosixPath, bytes]:
    files: dict[PurePosixPath, bytes] = {}
    total_bytes = 0
    for entry_count, (name, content) in enumerate(entries, start=1):
        if entry_count > MAX_ENTRIES:
            raise InputError(f"the archive has more than {MAX_ENTRIES} entries; pack fewer files")
        if not name.isprintable() or len(name.encode()) > MAX_NAME_BYTES:
            raise InputError(f"{quote(name)} is too long or not plain text; rename the file")
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts:
            raise InputError(
                f"{quote(name)} points outside the archive; pack from inside your directory"
            )
        if content is None:
            continue
        if not path.parts:
            raise _make_file_type_error(name)
        if files.setdefault(path, content) != content:
            raise InputError(f"{quote(name)} is in the archive twice; create the archive again")
        total_bytes += len(content)
        if total_bytes > MAX_UNPACKED_BYTES:
            raise InputError(_UNPACKED_SIZE_MESSAGE)
    return files


def _is_ignored(path: PurePosixPath) -> bool:
    return path.name.startswith("._") or not _IGNORED_NAMES.isdisjoint(path.parts)


def _flatten_paths(files: Mapping[PurePosixPath, bytes], warnings: list[str]) -> dict[str, bytes]:
    """Return `files` keyed by base name, without the one directory that may enclose them all."""
    roots = {path.parts[0] for path in files}
    is_enclosed = len(roots) == 1 and all(len(path.parts) > 1 for path in files)
    if is_enclosed:
        warnings.append(f"The files were taken out of the directory {quote(roots.pop())}.")
    for path in files:
        if len(path.parts) > 1 + is_enclosed:
            raise InputError(
                f"{quote(str(path))} is in a subdirectory; put every file beside {TRAINER_FILE}"
            )
    return {path.name: content for path, content in files.items()}


def _require_programs(files: Mapping[str, bytes]) -> None:
    if missing := [name for name in (TRAINER_FILE, TESTER_FILE) if name not in files]:
        contents = format_list([quote(name) for name in sorted(files)]) or "nothing"
        raise InputError(
            f"the archive has no {' and no '.join(missing)} (it contains {contents}); "
            "the names must match exactly"
        )


def _make_file_type_error(name: str) -> InputError:
    return InputError(f"{quote(name)} is a link or a device; pack the file itself")
