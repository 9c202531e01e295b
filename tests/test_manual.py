"""The manual's links, commands and examples, read from its pages so that they cannot drift.

Commands that start a site, and those of `env`, have tests of their own.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from itertools import takewhile
from pathlib import Path
from types import SimpleNamespace
from zipfile import is_zipfile

import click
import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

from leaderboard.accounts.services.tokens import create_token
from leaderboard.cli import main
from leaderboard.cli.student import client
from ner_core import formats
from ner_core.classifiers.word_lists import read_word_lists
from ner_core.runner.starter import read_starter_files
from ner_core.scoring import Score
from tests.leaderboard.conftest import (
    assignment,  # noqa: F401
    enrol_member,  # noqa: F401
    lecturer,  # noqa: F401
    run_pending_jobs,  # noqa: F401
    student,  # noqa: F401
    workers,  # noqa: F401
)
from tests.support import factories
from tests.support.course import LECTURER, PASSWORD
from tests.support.paths import BACKUP_DIRECTORY, CHECKOUT_ROOT

# ruff: noqa: F811 (the site's fixtures are imported)

DOCS = CHECKOUT_ROOT / "docs"
PAGES = [CHECKOUT_ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
EXAMPLE_SITE = "https://ner.example.edu"
BENCHMARKS_OPTIONS = {
    option
    for source in (CHECKOUT_ROOT / "benchmarks").rglob("*.py")
    for option in re.findall(r'"(--[a-z-]+)"', source.read_text())
}


def parse_tokens(page, *token_types):
    blocks = MarkdownIt().enable("table").parse(page.read_text())
    parts = (part for block in blocks for part in (block, *(block.children or ())))
    return [part for part in parts if part.type in token_types]


def get_code_lines(page):
    """Return every line of code in `page`, whether fenced or inline."""
    tokens = parse_tokens(page, "fence", "code_inline")
    return [line for code in tokens for line in code.content.replace("\\\n", "").splitlines()]


def get_example(name, substring):
    (block,) = [
        fence.content for fence in parse_tokens(DOCS / name, "fence") if substring in fence.content
    ]
    return block


def get_anchors(page):
    headings = re.findall(r"^#+ (.*)", re.sub(r"(?s)```.*?```", "", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def get_options(command):
    return {"--help"} | {name for param in command.params for name in param.opts}


def get_all_options(command):
    return get_options(command).union(
        *map(get_all_options, getattr(command, "commands", {}).values())
    )


def find_unknown_arguments(arguments):
    """Return the subcommand or the options in `arguments` that `nerboard` does not have."""
    command = main
    for word in takewhile(re.compile("[a-z]").match, arguments.split()):
        if isinstance(command, click.Group):
            if word not in command.commands:
                return {word}
            command = command.commands[word]
    return set(OPTION.findall(arguments)) - get_options(command)


def run_shell(script, exit_code=0, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        ["bash", "-e", "-c", script],
        env=os.environ | {"PATH": path} | variables,
        capture_output=True,
        text=True,
        # With no terminal, a password is read from standard input.
        start_new_session=True,
    )
    assert result.returncode == exit_code, result.stdout + result.stderr
    return result


def run_in_process(script, stdin=None):
    """Run `script` in this process, so that Django and scikit-learn are imported only once."""
    for line in script.replace("\\\n", "").splitlines():
        result = CliRunner().invoke(main, shlex.split(line)[1:], stdin, catch_exceptions=False)
        assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture(autouse=True)
def isolate_working_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ".config"))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.chdir(tmp_path)


@every_page
def test_links_lead_to_a_file_and_a_heading(page):
    def is_valid_link(link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        return target.exists() and (not anchor or anchor in get_anchors(target))

    links = [
        token.attrGet("href") or token.attrGet("src")
        for token in parse_tokens(page, "link_open", "image")
    ]
    assert [link for link in links if "://" not in link and not is_valid_link(link)] == []


@every_page
def test_the_commands_and_options_shown_exist(page):
    unknown, valid_options = set(), get_all_options(main) | BENCHMARKS_OPTIONS
    for line in get_code_lines(page):
        line = line.replace("scripts/run", "nerboard serve")
        if page.name == "students.md" and line.partition(" ")[0] in main.commands:
            line = f"nerboard {line}"
        for arguments in re.findall(r"(?:^|\$ |bin/|'|&& |worker )nerboard ([^#&|;>]*)", line):
            unknown |= find_unknown_arguments(arguments)
        if line.startswith("--"):
            unknown |= set(OPTION.findall(line)) - valid_options
    assert unknown == set()


def test_a_wrong_command_or_option_would_be_noticed():
    assert (
        find_unknown_arguments("env build mine --requirements packages.txt [--python 3.12]")
        == set()
    )
    assert find_unknown_arguments("env make mine") == {"make"}
    assert find_unknown_arguments("upload sport.tsv --all") == {"--all"}


def test_every_command_is_in_the_manual():
    documented = {
        word for page in PAGES for line in get_code_lines(page) for word in line.split()[:2]
    }
    assert set(main.commands) - documented == set()


def test_the_students_session_works_through_to_a_released_mark(
    live_server, student, lecturer, run_pending_jobs, monkeypatch
):
    monkeypatch.setattr(
        client, "time", SimpleNamespace(sleep=lambda _: run_pending_jobs(), monotonic=lambda: 0)
    )
    Path("sport.tsv").write_bytes(factories.make_tsv(*factories.SPORT))
    session = get_example("students.md", "nerboard login").replace(EXAMPLE_SITE, live_server.url)
    fetching, unpacking, submitting = re.split(r"(mkdir .*\n)", session)
    run_in_process(fetching, stdin=create_token(student.user))
    run_shell(unpacking)
    # Unlike the kit's, these programs start at once.
    Path("my-project/trainer.py").write_text(factories.IDLE_TRAINER)
    Path("my-project/tester.py").write_text(factories.make_word_tester("Mayor", "Senator"))
    assert "ok, with no penalty, active" in run_in_process(submitting)
    run_pending_jobs()
    lecturer.release_marks()
    mark = float(student.member.marks.get().mark)
    assert mark > 0
    assert json.loads(run_in_process("nerboard status --json"))["mark"]["total"] == pytest.approx(
        mark + 20
    )
    assert f"{mark:g}, or {mark + 20:g} with a bonus of 20" in run_in_process("nerboard status")


def test_the_curl_examples_describe_the_api_and_share_a_dataset(live_server, student):
    Path("sport.tsv").write_bytes(factories.make_tsv(*factories.SPORT))
    script = get_example("students.md", "curl").replace(EXAMPLE_SITE, live_server.url)
    description, dataset = (
        json.loads(run_shell(call, TOKEN=create_token(student.user)).stdout)
        for call in script.replace("\\\n", "").splitlines()
    )
    assert "post" in description["paths"]["/api/v1/assignments/{slug}/datasets"]
    assert (dataset["name"], dataset["domain"], dataset["tokens"]) == ("Match reports", "sport", 10)


def test_inspect_refuses_a_file_in_the_words_shown():
    command, *documented = get_example("formats.md", "$ nerboard inspect").splitlines()
    Path("sport.tsv").write_text("Mayor\tNNP\tTITLE\n" * 16 + "Osei\tNNP\nCoach\tNNP\tTITEL\n")
    assert run_shell(command.removeprefix("$ "), exit_code=1).stderr.splitlines() == documented


def test_a_published_corpus_is_fixed_and_scored_against():
    Path("found.tsv").write_bytes(clean := factories.make_tsv(*factories.TRAINING))
    Path("published.txt").write_bytes(clean.replace(b"TITLE", b"HONORIFIC") + b"broken\n")
    assert "100.00" in run_in_process(get_example("formats.md", "nerboard convert"))
    assert formats.read(Path("gold.tsv").read_bytes()).corpus == factories.make_corpus(
        *factories.TRAINING
    )


def test_the_python_examples_give_the_values_in_their_comments():
    Path("gold.tsv").write_bytes(factories.make_tsv(*factories.TRAINING))
    Path("found.tsv").write_bytes(
        factories.make_tsv(*factories.TRAINING).replace(b"TITLE", b"O", 1)
    )
    script, names = get_example("formats.md", "from ner_core"), {"Score": Score}
    exec(script, names)
    claims = re.findall(r"^(.*)  # ((?:\[|Score\().*)", script, re.M)
    assert len(claims) >= 2
    for expression, value in claims:
        assert eval(expression, names) == eval(value, names)
    written = formats.read(Path("gold.jsonl").read_bytes()).corpus
    assert written.require_labels().to_list()[:3] == ["O", "B-TITLE", "E-TITLE"]


def test_the_classifiers_examples_train_tag_and_vote(capsys):
    Path("train.tsv").write_bytes(factories.make_tsv(*factories.TRAINING * 4))
    for name in ("test.tsv", "second.tsv", "third.tsv"):
        Path(name).write_bytes(factories.make_tsv(*factories.SPORT))
    run_in_process(get_example("classifiers.md", "nerboard vote"))
    assert formats.read(Path("voted.tsv").read_bytes()).corpus == factories.make_corpus(
        *factories.SPORT
    )
    exec(get_example("classifiers.md", "learner("), {})
    assert 0 < float(capsys.readouterr().out) <= 1


def test_the_classifiers_examples_draw_their_plots():
    Path("train.tsv").write_bytes(training := factories.make_tsv(*factories.TRAINING * 4))
    for name in ("tags.txt", "test.txt"):
        Path(name).write_bytes(re.sub(rb"\t\w+\n", b"\n", training))
    run_in_process(get_example("classifiers.md", "--plot search.png"))
    assert {Path(name).read_bytes()[1:4] for name in ("search.png", "curve.png")} == {b"PNG"}


def test_the_word_list_is_read_as_described():
    lists = read_word_lists(get_example("classifiers.md", "[cities]").encode(), "places")
    assert lists == {"cities": ["dhaka", "khulna", "new york"]}


@pytest.fixture
def project():
    for name, content in (read_starter_files() | {"report.pdf": b"%PDF-1.4"}).items():
        Path(name).write_bytes(content)
    Path("training.dat").write_bytes(factories.make_pickle(*factories.TRAINING * 20))
    Path("my-labelled-set.tsv").write_bytes(factories.make_tsv(*factories.SPORT))


def test_the_starter_kit_is_packed_and_checked(project):
    script = get_example("students.md", "tar -czf") + get_example("students.md", "nerboard check")
    assert run_shell(script).stdout.startswith("ok\ntoken P 1.0000  R 0.3333  F1 0.5000")


def test_check_takes_a_directory_and_does_not_blame_the_site_for_a_data_file(project):
    result = run_shell(
        "nerboard check . --exclude '*.tsv' --train report.pdf --test report.pdf", exit_code=1
    )
    assert "Packed 5 files" in result.stderr
    assert result.stdout.startswith("not checked: report.pdf: ")


def test_the_mail_settings_are_understood():
    names = '*MAILERS["default"]["OPTIONS"].values(), DEFAULT_FROM_EMAIL'
    reading = f"python -c 'from leaderboard.settings import *; print({names})'"
    printed = run_shell(
        get_example("deployment.md", "EMAIL_URL") + reading, NERBOARD_DATA="."
    ).stdout
    assert printed == "smtp.uni.edu 587 nerboard secret True None 10 COMP9318 <comp9318@uni.edu>\n"


def test_composes_passwords_are_random_and_private():
    run_shell(get_example("deployment.md", "openssl").splitlines()[0])
    passwords = dict(line.split("=") for line in Path(".env").read_text().splitlines())
    assert list(passwords) == ["POSTGRES_PASSWORD", "REDIS_PASSWORD"]
    assert len(set(passwords.values())) == 2
    assert Path(".env").stat().st_mode & 0o777 == 0o600


def test_a_site_is_backed_up_and_restored_in_each_way_and_its_lecturer_let_back_in():
    """Of the commands for Compose, this runs the part that is inside the container."""
    piped = [line for line in get_code_lines(DOCS / "deployment.md") if " -T web " in line]
    pipe_out, pipe_in = (line.split(" -T web ")[1].replace("/tmp/", "") for line in piped)
    direct = get_example("deployment.md", "nerboard restore /srv")
    direct = re.sub(r"-\d{8}-\d{6}", "-*", direct).replace(" /", " ./")
    reset = get_example("deployment.md", "changepassword").replace("z1234567", LECTURER)
    shutil.copy(max(BACKUP_DIRECTORY.glob("*.zip")), "backup.zip")
    steps = [
        pipe_in,
        "rm b.zip",
        "mkdir -p srv/backups",
        direct,
        pipe_out,
        f"yes {PASSWORD} | {reset}",
    ]
    result = run_shell("\n".join(steps), NERBOARD_DATA="site")
    _, *counts = re.findall(r"[\d,]+ rows and \d+ files", result.stdout + result.stderr)
    assert counts == [counts[0]] * 3
    assert Path("var/lib/nerboard/secret-key").read_text() == Path("site/secret-key").read_text()
    assert is_zipfile("backup.zip")
    assert "Password changed successfully" in result.stdout
