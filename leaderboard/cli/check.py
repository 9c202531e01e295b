"""`nerboard check`: evaluate a submission locally, as the site would."""

import json
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

import click

from leaderboard.cli.files import FILE
from leaderboard.cli.student import exclude_option
from ner_core.errors import InputError, escape_unprintable
from ner_core.runner.verdicts import RunReport, SandboxUnavailable, Verdict
lazy from leaderboard.cli.environments import build_with_progress
lazy from leaderboard.cli.student.archive import read_or_pack
lazy from ner_core.corpus import Corpus
lazy from ner_core.runner import protocol, sandbox
lazy from ner_core.runner.archive import Archive, read_archive
lazy from ner_core.runner.confinement import require_tools
lazy from ner_core.runner.unconfined import run_unconfined
lazy from ner_core.scoring import Scores, score
lazy from ner_core.task_data import read_test_set, read_training_set


@click.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--train", required=True, type=FILE, help="A labelled training set.")
@click.option("--test", required=True, type=FILE, help="A labelled test set.")
@exclude_option
@click.option("--env", default="current", show_default=True, help="The environment to run in.")
@click.option(
    "--runs", default=1, type=click.IntRange(1), help="Number of runs; the best is reported."
)
@click.option(
    "--time-limit",
    type=click.FloatRange(0, min_open=True),
    metavar="S",
    help="CPU seconds for each program.  [default: 600 to train, 120 to test]",
)
@click.option("--memory-limit", type=click.IntRange(1), metavar="MB", help="[default: 2048]")
@click.option("--unconfined", is_flag=True, help="Use no sandbox. Only for code of your own.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def check(
    path: Path,
    train: Path,
    test: Path,
    exclude: tuple[str, ...],
    env: str,
    runs: int,
    time_limit: float | None,
    memory_limit: int | None,
    unconfined: bool,
    as_json: bool,
) -> None:
    """Train and test a directory or an archive as the site does."""
    try:
        archive = read_archive(read_or_pack(path, exclude))
    except InputError as error:
        _print_and_exit(RunReport(Verdict.BAD_ARCHIVE, str(error)), None, as_json)
    try:
        training, gold, labels = _read_data(train, test)
        runner = _create_runner(training, labels, env, time_limit, memory_limit, unconfined)
        outcomes = (_evaluate_archive(runner, archive, gold) for _ in range(runs))
        report, scores = max(outcomes, key=lambda pair: pair[1].token.f1 if pair[1] else -1)
    except (InputError, SandboxUnavailable) as error:
        report, scores = RunReport(Verdict.SYSTEM_ERROR, str(error)), None
    _print_and_exit(replace(report, warnings=archive.warnings + report.warnings), scores, as_json)


def _read_data(training_path: Path, test_path: Path) -> tuple[Corpus, Corpus, tuple[str, ...]]:
    """Return the training set, the test set and the label set. An error names its file."""
    path = training_path
    try:
        training, labels = read_training_set(path.read_bytes())
        path, needs_pos = test_path, training.corpus.pos is not None
        gold = read_test_set(path.read_bytes(), labels=labels, needs_pos=needs_pos)
    except InputError as error:
        raise InputError(*(f"{path}: {problem}" for problem in error.problems)) from None
    return training.corpus, gold.corpus, labels


def _create_runner(
    training: Corpus,
    labels: tuple[str, ...],
    environment_name: str,
    cpu_seconds: float | None,
    memory_mb: int | None,
    unconfined: bool,
) -> protocol.Runner:
    try:
        if not unconfined:
            require_tools()
        environment = build_with_progress(environment_name)
        if not unconfined:
            sandbox.run_self_test(environment)
    except SandboxUnavailable as error:
        advice = "" if unconfined else " To run your own code with no sandbox, add --unconfined."
        raise SandboxUnavailable(f"{error}{advice}") from None
    memory_mb = memory_mb or protocol.DEFAULT_MEMORY_MB
    return protocol.Runner(
        environment,
        training,
        labels,
        train_limits=sandbox.Limits(cpu_seconds or protocol.DEFAULT_TRAIN_SECONDS, memory_mb),
        test_limits=sandbox.Limits(cpu_seconds or protocol.DEFAULT_TEST_SECONDS, memory_mb),
        launch=run_unconfined if unconfined else sandbox.run_confined,
    )


def _evaluate_archive(
    runner: protocol.Runner, archive: Archive, gold: Corpus
) -> tuple[RunReport, Scores | None]:
    report, trained_tar = runner.train(archive)
    if not trained_tar:
        return report, None
    report, predicted = runner.test_with_unseen_text(trained_tar, gold)
    return report, score(gold, predicted) if predicted else None


def _print_and_exit(report: RunReport, scores: Scores | None, as_json: bool) -> NoReturn:
    click.echo(_format_json(report, scores) if as_json else _format_text(report, scores))
    raise SystemExit(0 if report.ok else 1)


def _format_json(report: RunReport, scores: Scores | None) -> str:
    fields = {"verdict": report.verdict, "message": report.message, "warnings": report.warnings}
    metrics = scores.as_dict() if scores else {"token": None, "span": None}
    return json.dumps({**fields, **metrics})


def _format_text(report: RunReport, scores: Scores | None) -> str:
    lines = [] if report.ok else report.log.expandtabs().splitlines()[-40:]
    lines += [f"warning: {warning}" for warning in report.warnings]
    # Locally, a system error comes from a data file or this machine, and not from the site.
    heading = "not checked" if report.verdict == Verdict.SYSTEM_ERROR else report.verdict
    lines += f"{heading}{report.message and ': '}{report.message}".splitlines()
    for metric, row in (("token", scores.token), ("span", scores.span)) if scores else ():
        lines.append(f"{metric:<5} P {row.precision:.4f}  R {row.recall:.4f}  F1 {row.f1:.4f}")
    # An untrusted log must not send control codes to the terminal.
    return "\n".join(map(escape_unprintable, lines))
