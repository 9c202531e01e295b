"""The packing command on the pages, run as typed on the unpacked starter kit."""

import html
import re
import subprocess

import pytest
from django.urls import reverse

from ner_core.runner.archive import read_archive
from tests.support.marking import PDF


@pytest.mark.parametrize("has_report", [False, True])
def test_the_command_packs_the_whole_starter_kit(student, tmp_path, has_report):
    (command,) = {
        html.unescape(re.search(r"tar -czf[^<]+", student.get_page(path))[0])
        for path in ("", "submissions/")
    }
    starter_kit = student.browser.get(reverse("download-starter-kit", args=["titles"])).content
    expected = dict(read_archive(starter_kit).files)
    archive_path = tmp_path / "proj1.tar.gz"
    archive_path.write_bytes(starter_kit)
    (tmp_path / "training.pickle").write_bytes(b"not for the archive")
    if has_report:
        (tmp_path / "report.pdf").write_bytes(PDF)
        expected["report.pdf"] = PDF
    script = f"tar -xzf proj1.tar.gz && {command}"
    result = subprocess.run(["sh", "-c", script], cwd=tmp_path, capture_output=True, check=True)
    assert result.stderr == b""
    assert "features.py" in expected
    assert read_archive(archive_path.read_bytes()).files == expected
    assert archive_path.read_bytes() != starter_kit
