"""Reading submitted archives: what is accepted, warned about and rejected."""

import gzip
import io
import stat
import subprocess
import tarfile
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ner_core.errors import InputError
from ner_core.formats.limits import MEGABYTE
from ner_core.runner.archive import read_archive, to_tar, write_archive

FILES = {"trainer.py": b"train", "tester.py": b"test", "report.pdf": b"%PDF-", "words.txt": b"Dr"}


def make_zip(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as zip_file:
        for name, content in files.items():
            zip_file.writestr(name, content)
    return buffer.getvalue()


def make_tar_with_entry(entry_type):
    buffer = io.BytesIO(to_tar(FILES))
    with tarfile.open(fileobj=buffer, mode="a") as tar:
        entry = tarfile.TarInfo("odd")
        entry.type, entry.linkname = entry_type, "trainer.py"
        tar.addfile(entry)
    return gzip.compress(buffer.getvalue())


def make_zip_with_link():
    link = zipfile.ZipInfo("odd")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    return make_zip({**FILES, link: b"trainer.py"})


def nest_files(directory):
    return {f"{directory}/{name}": content for name, content in FILES.items()}


@pytest.mark.parametrize("files", [FILES, nest_files(".")])
def test_a_valid_archive_returns_its_files_and_no_warning(files):
    archive = read_archive(write_archive(files))
    assert (archive.files, archive.warnings) == (FILES, ())


SYSTEM_FILES = dict.fromkeys(
    ["__MACOSX/p/a", "p/._tester.py", ".DS_Store", "p/__pycache__/a.pyc"], b""
)
ACCEPTED_ARCHIVES = {
    "zip": (make_zip(FILES), ".zip file"),
    "plain tar": (to_tar(FILES), ".tar file"),
    "enclosing directory": (write_archive(nest_files("proj1")), 'directory "proj1"'),
    "system files": (make_zip(nest_files("p") | SYSTEM_FILES), "were ignored"),
    "old classifier": (write_archive(FILES | {"classifier.dat": b"old"}), "was removed"),
}


@pytest.mark.parametrize(("data", "warning"), ACCEPTED_ARCHIVES.values(), ids=ACCEPTED_ARCHIVES)
def test_a_common_packing_mistake_is_accepted_with_a_warning(data, warning):
    archive = read_archive(data)
    assert archive.files == FILES
    assert warning in " ".join(archive.warnings)


def test_an_archive_without_a_report_is_accepted_with_a_warning():
    archive = read_archive(write_archive({"trainer.py": b"", "tester.py": b""}))
    assert archive.warnings == ("There is no report.pdf. Add it, unless you submit it separately.",)


@pytest.mark.parametrize("content", [b"PK\x03\x04 a renamed Word file", b"TODO", b""])
def test_a_report_that_is_not_a_pdf_is_dropped_with_a_warning(content):
    archive = read_archive(write_archive(FILES | {"report.pdf": content}))
    assert archive.files.keys() == FILES.keys() - {"report.pdf"}
    assert "report.pdf is not a PDF" in archive.warnings[0]


def test_a_file_may_be_passed_to_tar_twice(tmp_path):
    for name, content in FILES.items():
        (tmp_path / name).write_bytes(content)
    command = ["tar", "-czf", "-", *FILES, "tester.py", "./trainer.py"]
    assert read_archive(subprocess.check_output(command, cwd=tmp_path)).files == FILES


def make_tar_with_header(entry_type, content, size=None, repeat_count=1):
    header = tarfile.TarInfo("header")
    header.type, header.size = entry_type, len(content) if size is None else size
    block = header.tobuf(tarfile.GNU_FORMAT) + content + bytes(-len(content) % 512)
    return gzip.compress(block * repeat_count + to_tar(FILES))


def test_the_extended_headers_that_macos_writes_are_read():
    assert (
        read_archive(make_tar_with_header(b"x", b"30 mtime=1700000000.123456789\n")).files == FILES
    )


OVERSIZED_FILES = {"big": bytes(51 * MEGABYTE)}
REJECTED_ARCHIVES = {
    "wrong names": (
        write_archive({"Trainer.py": b"", "tester.py": b""}),
        'no trainer.py.*"Trainer',
    ),
    "subdirectory": (
        write_archive(FILES | {"data/a.txt": b""}),
        '"data/a.txt" is in a subdirectory',
    ),
    "parent path": (write_archive(FILES | {"../up": b""}), r'"\.\./up" points outside'),
    "absolute path": (write_archive(FILES | {"/abs": b""}), '"/abs" points outside'),
    "symbolic link": (make_tar_with_entry(tarfile.SYMTYPE), '"odd" is a link'),
    "hard link": (make_tar_with_entry(tarfile.LNKTYPE), '"odd" is a link'),
    "device": (make_tar_with_entry(tarfile.CHRTYPE), '"odd" is a link or a device'),
    "link in a zip": (make_zip_with_link(), '"odd" is a link'),
    "duplicate name": (write_archive(FILES | {"./tester.py": b"other"}), "twice"),
    "unprintable name": (write_archive(FILES | {"a\nb": b""}), "rename"),
    "over 5 MB": (to_tar({"big": bytes(5 * MEGABYTE)}), "larger than 5 MB"),
    "tar that expands": (write_archive(FILES | OVERSIZED_FILES), "unpacks to more than 50 MB"),
    "zip that expands": (make_zip(FILES | OVERSIZED_FILES), "unpacks to more than 50 MB"),
    "unbounded method": (make_zip(FILES, zipfile.ZIP_BZIP2), "compressed unusually"),
    "many files": (write_archive({str(n): b"" for n in range(501)}), "more than 500 entries"),
    "long header": (make_tar_with_header(b"x", b"1" * 1_000_000), "not a readable"),
    "many headers": (make_tar_with_header(b"g", b"1" * 2000, repeat_count=300), "not a readable"),
    "impossible header size": (make_tar_with_header(b"L", b"", size=2**70), "not a readable"),
    "sparse file": (make_tar_with_header(b"x", b"22 GNU.sparse.major=1\n"), "not a readable"),
    "truncated": (write_archive(FILES)[:60], "not a readable"),
    "not an archive": (b"print('hello')", "not a readable"),
    "empty": (b"", "not a readable"),
}


@pytest.mark.parametrize(("data", "message"), REJECTED_ARCHIVES.values(), ids=REJECTED_ARCHIVES)
def test_an_invalid_archive_is_rejected_with_its_cause(data, message):
    with pytest.raises(InputError, match=message):
        read_archive(data)


@settings(derandomize=True, database=None, max_examples=300, deadline=None)
@given(
    original=st.sampled_from([make_zip(FILES), to_tar(FILES), write_archive(FILES)]),
    changes=st.lists(st.tuples(st.integers(0, 4000), st.integers(0, 255)), min_size=1, max_size=4),
)
def test_a_corrupt_archive_is_read_or_raises_input_error(original, changes):
    data = bytearray(original)
    for index, byte in changes:
        data[index % len(data)] = byte
    try:
        files = read_archive(bytes(data)).files
    except InputError:
        return
    assert {"trainer.py", "tester.py"} <= files.keys()
