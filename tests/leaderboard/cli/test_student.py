"""The students' commands, over HTTP to a real server."""

import json
import os
import pickle
import pty
import stat
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from django.utils import timezone

from benchmarks.services import find_free_port
from leaderboard.accounts.services import api_rate_limits
from leaderboard.accounts.services.api_rate_limits import WRITE_LIMIT
from leaderboard.accounts.services.tokens import create_token
from leaderboard.assignments.models import Assignment, Role
from leaderboard.assignments.services.members import add_members
from leaderboard.cli import main
from leaderboard.cli.student import client, credentials
from leaderboard.datasets.services.datasets import withdraw_dataset
from ner_core.runner.archive import read_archive
from tests.support import factories


def run_cli(*arguments, stdin=None, exit_code=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.output


def patch_sleep(monkeypatch, sleep):
    monkeypatch.setattr(client, "time", SimpleNamespace(sleep=sleep, monotonic=lambda: 0))


@pytest.fixture(autouse=True)
def isolated_directories(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ".config"))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def site(live_server, student, run_pending_jobs, monkeypatch):
    """The URL of a site where the student is logged in, and jobs run whenever a command polls."""
    run_cli("login", live_server.url, stdin=f"{create_token(student.user)}\n")
    patch_sleep(monkeypatch, lambda _: run_pending_jobs())
    return live_server.url


def write_project(tester):
    Path("trainer.py").write_text(factories.IDLE_TRAINER)
    Path("tester.py").write_text(tester)


def test_login_saves_a_private_token_for_one_site_until_logout(site, student, monkeypatch):
    saved = credentials.load()
    assert stat.S_IMODE(credentials.get_path().stat().st_mode) == 0o600
    assert "wrong or has been revoked" in run_cli("login", site, "--token", "nb_wrong", exit_code=1)
    assert "not a token" in run_cli("login", site, "--token", "…abcd", exit_code=1)
    unused_address = f"127.0.0.1:{find_free_port()}"
    assert "is not answering" in run_cli("login", unused_address, "--token", "nb_x", exit_code=1)
    monkeypatch.setenv("NERBOARD_URL", f"http://{unused_address}")
    assert credentials.get_current() == saved

    other = Assignment.objects.create(slug="other", title="Other", due_date="2030-01-01")
    add_members(assignment=other, people={"z1111111": ""}, role=Role.STUDENT)
    assert "Choose with --assignment: other, titles" in run_cli("status", exit_code=1)
    assert "no assignment called typo" in run_cli("status", "-a", "typo", exit_code=1)
    run_cli("login", f"{site}/a/titles/leaderboard/?page=2", "--token", saved.token)
    assert run_cli("status", "--json")["slug"] == "titles"

    run_cli("logout")
    assert "not logged in" in run_cli("status", "--json", exit_code=1)["detail"]
    monkeypatch.setenv("NERBOARD_URL", site)
    monkeypatch.setenv("NERBOARD_TOKEN", saved.token)
    assert "revoked" in run_cli("status", exit_code=1)


def test_a_dataset_is_uploaded_scored_and_corrected(site):
    Path("Match reports.tsv").write_bytes(factories.make_tsv(*factories.SPORT))
    Path("bad.tsv").write_bytes(factories.make_tsv(*factories.SPORT).replace(b"TITLE", b"TITEL", 1))
    assert 'did you mean "TITLE"' in run_cli("upload", "bad.tsv", "--domain", "sport", exit_code=1)
    first = run_cli("upload", "Match reports.tsv", "--domain", "sport", "--json")
    assert (first["name"], first["tokens"], first["reference"]) == ("Match reports", 10, None)
    correction = ("upload", "Match reports.tsv", "--domain", "sport", "--corrects", first["id"])
    assert "The reference scores token P" in run_cli(*correction, "--wait")
    assert "Datasets: 1 of 10" in run_cli("status")


def test_a_correction_keeps_the_details_that_are_not_given_again(site):
    Path("fixed.tsv").write_bytes(factories.make_tsv(*factories.SPORT))
    assert "--domain" in run_cli("upload", "fixed.tsv", exit_code=2)
    details = ("--domain", "sport", "--name", "Match reports", "--description", "From radio")
    old = run_cli("upload", "fixed.tsv", *details, "--json")
    new = run_cli("upload", "fixed.tsv", "--corrects", old["id"], "--domain", "news", "--json")
    assert [new[key] for key in ("name", "description", "domain")] == [
        "Match reports",
        "From radio",
        "news",
    ]


def test_a_file_name_with_the_student_number_is_rejected(site, student):
    Path("Z1111111_sport.tsv").write_bytes(factories.make_tsv(*factories.SPORT))
    arguments = ("upload", "Z1111111_sport.tsv", "--domain", "sport")
    assert "your student number" in run_cli(*arguments, exit_code=1)
    run_cli(*arguments, "--name", "Sport")
    assert student.member.datasets.get().name == "Sport"


def test_an_unknown_domain_lists_the_valid_ones(site, classmate):
    classmate.share_dataset(domain="sport")
    assert "The domains are: sport" in run_cli(
        "download", "--all", "--domain", "sports", exit_code=1
    )


def test_downloading_all_fetches_only_what_is_new(site, classmate, monkeypatch):
    monkeypatch.setattr(client, "_PAGE_SIZE", 2)
    first, second, _ = [
        classmate.share_dataset(name=name) for name in ("../../up", "খেলার খবর", "c")
    ]
    assert len(run_cli("download", "--all", "--json")["downloaded"]) == 3
    assert Path(f"titles-datasets/dataset-{second.pk}-খেলার-খবর.dat").exists()
    existing_path = Path(f"titles-datasets/dataset-{first.pk}-up.dat")
    assert pickle.loads(existing_path.read_bytes()) == factories.make_sentences(*factories.SPORT)

    latest = classmate.share_dataset(name="d")
    withdraw_dataset(dataset=first)
    assert run_cli("download", "all", "--json") == {
        "downloaded": [f"titles-datasets/dataset-{latest.pk}-d.dat"],
        "kept": 2,
        "no_longer_shared": [str(existing_path)],
        "failed": {},
    }
    assert "Downloaded 3 files" in run_cli("download", "--all", "--format", "tsv")
    assert "no such thing" in run_cli("download", first.pk, exit_code=1)
    run_cli("download", exit_code=2)

    Path("training.tsv").write_text("my own work")
    assert "move it away" in run_cli(
        "download", latest.pk, "training", "--format", "tsv", exit_code=1
    )
    assert Path("training.tsv").read_text() == "my own work"
    assert Path(f"dataset-{latest.pk}-d.tsv").read_text().startswith("The\tNNP\tO\n")
    run_cli("download", "starter-kit")
    assert "tester.py" in read_archive(Path("starter-kit.tar.gz").read_bytes()).files


def test_a_directory_is_packed_checked_and_given_a_receipt_and_a_verdict(site, student):
    assert "There is no trainer.py" in run_cli("submit", exit_code=1)
    write_project(factories.make_word_tester("Mayor"))
    for name in ("words.txt", ".env", "classifier.dat", "proj1.tar.gz"):
        Path(name).write_text("x")
    assert "not a readable .tar.gz" in run_cli("submit", "proj1.tar.gz", exit_code=1)
    Path("notes").mkdir()
    Path("big.bin").write_bytes(os.urandom(6 * 2**20))
    assert "big.bin (6.0 MB)" in run_cli("submit", exit_code=1)
    assert not student.member.submissions.exists()

    output = run_cli("submit", "--exclude", "*.bin", "--wait")
    submission = student.member.submissions.get()
    assert "Left out: big.bin, classifier.dat, notes/, proj1.tar.gz" in output
    assert all(part in output for part in (submission.sha256, "no report.pdf", "\nok\n"))
    sent = student.api.get(f"/api/v1/submissions/{submission.pk}/download").content
    assert read_archive(sent).files.keys() == {"tester.py", "trainer.py", "words.txt"}

    write_project("print('\\x1b[2Jwiped'); raise RuntimeError('it broke')")
    assert run_cli("submit", "--exclude", "*.bin", "--json")["verdict"] is None
    output = run_cli("status", "--wait", exit_code=1)
    assert all(part in output for part in ("crashed", "it broke", "wiped", "Another one is active"))
    assert "\x1b" not in output
    assert run_cli("status", "--json")["counting_submission"] == submission.pk


def test_a_late_penalty_requires_confirmation(site, student, update_assignment):
    write_project(factories.make_word_tester("Mayor"))
    Path("report.pdf").write_bytes(b"%PDF-1.4")
    due = timezone.localtime(timezone.now() - timedelta(hours=2), student.member.assignment.zone)
    student.submit_archive(factories.make_word_archive("Mayor"), at=due - timedelta(hours=1))
    update_assignment(due_date=due.date(), due_time=due.time().replace(second=0, microsecond=0))

    assert "costs 10% of the marks. It can replace" in run_cli("submit", stdin="n\n", exit_code=1)
    assert "--accept-penalty" in run_cli("submit", "--json", stdin="y\n", exit_code=1)["detail"]
    assert student.member.submissions.count() == 1
    output = run_cli("submit", "report.pdf", stdin="y\n")
    assert "10% of the report's marks" in output
    assert student.member.reports.filter(submission=None).get().sha256 in output
    assert run_cli("submit", "--accept-penalty", "--json")["penalty_percent"] == 10
    update_assignment(late_penalties=[])
    assert "Submissions have closed" in run_cli("submit", exit_code=1)


def test_a_rate_limited_upload_is_retried_with_the_whole_file(site, monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(api_rate_limits, "time", SimpleNamespace(time=lambda: clock.now))
    monkeypatch.setattr(api_rate_limits, "WRITE_LIMIT", replace(WRITE_LIMIT, calls=1, step=1))
    patch_sleep(monkeypatch, lambda seconds: setattr(clock, "now", clock.now + seconds))
    Path("a.tsv").write_bytes(factories.make_tsv(*factories.SPORT))
    run_cli("upload", "a.tsv", "--domain", "sport")
    output = run_cli("upload", "a.tsv", "--domain", "sport")
    assert "retrying in 60 s" in output
    assert "10 tokens" in output


def test_a_terminal_shows_progress_while_stdout_stays_json(site, classmate):
    classmate.share_dataset()
    screen, terminal = pty.openpty()
    command = [Path(sys.executable).with_name("nerboard"), "download", "--all", "--json"]
    variables = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env=variables) as child:
        os.close(terminal)
        terminal_output = b""
        with suppress(OSError), open(screen, "rb", buffering=0) as reader:  # noqa: PTH123
            while chunk := reader.read(4096):
                terminal_output += chunk
        assert len(json.load(child.stdout)["downloaded"]) == 1
    assert b"Downloading" in terminal_output
    assert b"1/1" in terminal_output


def test_help_imports_no_slow_modules():
    code = "import sys, leaderboard.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"django", "httpx", "numpy", "rich"} & set(loaded)


def test_merged_download_prints_each_omitted_sentence(site, classmate):
    dataset = classmate.share_dataset("A judge* sat", "Mayor* =1+1", name="Sums")
    output = run_cli("download", "--all", "--merged", "--format", "tsv")
    assert "Downloaded titles-datasets.tsv, without 1 sentence" in output
    assert f'Dataset {dataset.pk} "Sums", sentence 2, token 2, "=1+1"' in output
    assert Path("titles-datasets.tsv").read_bytes() == factories.make_tsv("A judge* sat") + b"\n"
    assert "use --merged with --all" in run_cli("download", "training", "--merged", exit_code=2)
