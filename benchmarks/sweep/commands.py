"""Every `nerboard` command, as a separate process. Student commands call a real server."""

import multiprocessing
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks.harness import Result
from benchmarks.sweep import processes, programs
from benchmarks.sweep.cases import Case, Growth, Usage
from leaderboard.cli import main
lazy from benchmarks.sweep.classroom import DATASET_TOKENS, Classroom, make_tsv
lazy from leaderboard.accounts.services.tokens import create_token

FLAT, LINEAR = Growth.FLAT, Growth.LINEAR
_CORPUS_TOKENS = 10_000
_NERBOARD = str(Path(sys.executable).with_name("nerboard"))


class CommandLine(NamedTuple):
    """A command to time. `setup` runs first, and is not timed."""

    words: str
    growth: Growth = FLAT
    setup: str = ""


_SERVE = "serve --port 0 --no-workers"
_LOGIN = "login {url} --token {token}"
COMMAND_LINES = [
    CommandLine("inspect corpus.tsv", LINEAR),
    CommandLine("convert corpus.tsv corpus.pkl", LINEAR),
    CommandLine("score corpus.tsv corpus.tsv", LINEAR),
    CommandLine("check proj1.tar.gz --train corpus.tsv --test corpus.tsv", LINEAR),
    CommandLine("train corpus.tsv model.npz", LINEAR),
    CommandLine("tag model.npz corpus.tsv tagged.tsv", LINEAR, setup="train dataset.tsv model.npz"),
    CommandLine("vote corpus.tsv corpus.tsv corpus.tsv -o voted.tsv", LINEAR),
    CommandLine("evaluate corpus.tsv --classifier plain", LINEAR),
    CommandLine("env list"),
    CommandLine("env build current"),
    # With no site, since one without workers would fail. The queue page makes the same checks.
    CommandLine("doctor --data ."),
    CommandLine("backup site.zip", LINEAR),
    CommandLine("restore site.zip --data restored", LINEAR, setup="backup site.zip"),
    CommandLine(_SERVE),
    CommandLine("worker --slots 1", setup=_SERVE),
    CommandLine(_LOGIN),
    CommandLine("logout", setup=_LOGIN),
    CommandLine("status", setup=_LOGIN),
    CommandLine("upload dataset.tsv --domain news", setup=_LOGIN),
    CommandLine("download training", setup=_LOGIN),
    CommandLine("download --all --domain {domain}", LINEAR, setup=_LOGIN),
    CommandLine("submit proj1.tar.gz", setup=_LOGIN),
]
EXCLUDED = {"env add-nltk": "it would change an environment that every site on the machine shares"}


def iter_cases(classroom: Classroom) -> Iterator[Case]:
    files = {
        "corpus.tsv": make_tsv(classroom.size.of(_CORPUS_TOKENS)),
        "dataset.tsv": make_tsv(DATASET_TOKENS),
        "proj1.tar.gz": programs.make_archive(),
    }
    with ExitStack() as stack:
        stack.callback(classroom.delete_uploads)
        user, values = classroom.student.user, {"domain": "domain 7"}
        original_token = user.tokens.earliest("pk")

        def measure(line: CommandLine) -> Usage:
            if "{url}" in line.words + line.setup and "url" not in values:
                values["url"] = stack.enter_context(_run_server())
            # A new token each time, since logging out revokes it.
            user.tokens.exclude(pk=original_token.pk).delete()
            values["token"] = create_token(user)
            with tempfile.TemporaryDirectory() as directory:
                for name, content in files.items():
                    Path(directory, name).write_bytes(content)
                for words in (line.setup, line.words):
                    if arguments := [word.format(**values) for word in words.split()]:
                        usage = _measure_process([_NERBOARD, *arguments], directory)
            return usage

        for line in COMMAND_LINES:
            yield Case(f"nerboard {line.words}", line.growth, partial(measure, line))


def get_untimed() -> dict[str, str]:
    timed = [f"{line.words} " for line in COMMAND_LINES]
    missing = (
        name for name in _iter_names(main) if not any(t.startswith(f"{name} ") for t in timed)
    )
    return {f"nerboard {name}": EXCLUDED.get(name, "") for name in missing}


def measure_startup(repeats: int) -> Result:
    commands = [_NERBOARD, "--help"], [sys.executable, "-c", "import click"]
    rounds = [
        [_measure_process(command, ".").seconds for command in commands] for _ in range(repeats)
    ]
    ours, baseline = (1000 * min(times) for times in zip(*rounds, strict=True))
    return Result('nerboard --help against python -c "import click", ms', ours, baseline, 3)


def _iter_names(group: click.Group) -> Iterator[str]:
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from (f"{name} {inner}" for inner in _iter_names(command))
        else:
            yield name


def _measure_process(command: Sequence[str], directory: str) -> Usage:
    # A child's peak memory starts at its parent's, so a small process has to start it.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(processes.measure_command, command, directory).result()


@contextmanager
def _run_server() -> Iterator[str]:
    command = [_NERBOARD, *_SERVE.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield re.findall(r"running at (\S+)", server.stdout.readline())[0]
        finally:
            server.terminate()
