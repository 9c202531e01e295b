"""`nerboard env` and `doctor`: build the submissions' environments, and check the sandbox."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from leaderboard.cli.files import FILE
from leaderboard.cli.operations import data_option, report_health
from ner_core.errors import InputError
from ner_core.runner.verdicts import SandboxUnavailable
lazy from ner_core.runner import nltk_data
lazy from ner_core.runner.confinement import require_tools
lazy from ner_core.runner.environment import Environment, resolve_spec
lazy from ner_core.runner.environment_specs import (
    BUILT_IN_SPECS,
    CURRENT_SPEC,
    find_spec,
    load_specs,
    save_spec,
)
lazy from ner_core.runner.sandbox import run_self_test


@click.group()
def env() -> None:
    """Manage the Python environments that submissions run in."""


@env.command("list")
def list_environments() -> None:
    """Show each environment, and whether this machine has built it."""
    for environment in _get_environments():
        state = environment.fingerprint if environment.is_built else "not built yet"
        click.echo(f"{environment.spec.name}  ({state})\n  {environment.spec.summary}")
        if packages := environment.nltk_packages:
            click.echo(f"  NLTK data: {', '.join(packages)}")


@env.command()
@click.argument("name")
@click.option("--requirements", type=FILE, help="Define NAME, from a file with a package a line.")
@click.option("--python", default="", metavar="VERSION", help="Fetch this Python from conda-forge.")
def build(name: str, requirements: Path | None, python: str) -> None:
    """Build an environment: current, 2016, or one of your own."""
    if python and not requirements:
        raise click.UsageError("--python goes with --requirements")
    with _convert_errors():
        if requirements:
            if name in BUILT_IN_SPECS or not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,29}", name):
                raise click.UsageError("choose a new name, of lower-case letters, digits, - and _")
            lines = requirements.read_text("utf-8-sig", errors="replace").splitlines()
            packages = [text for line in lines if (text := line.partition("#")[0].strip())]
            click.echo("Resolving the version of each package…", err=True)
            save_spec(resolve_spec(name, packages, python))
        environment = build_with_progress(name)
    click.echo(f"{environment.fingerprint} is ready: {environment.spec.summary}")


@env.command("add-nltk")
@click.argument("name")
@click.argument("packages", nargs=-1)
@click.option(
    "--from-folder",
    "directory",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Copy from an nltk_data directory: these packages, or all.",
)
@click.option("--from-conda", is_flag=True, help="Take them from conda-forge's nltk_data.")
def add_nltk(
    name: str, packages: tuple[str, ...], directory: Path | None, from_conda: bool
) -> None:
    """Add NLTK data, such as wordnet or stopwords, to an environment."""
    if (directory and from_conda) or not (directory or packages):
        raise click.UsageError("name the packages, and at most one --from option")
    with _convert_errors():
        environment = build_with_progress(name)
        if directory:
            nltk_data.add_from_directory(environment, directory, packages)
        elif from_conda:
            nltk_data.add_from_conda(environment, packages)
        else:
            nltk_data.add_from_downloader(environment, packages)
    click.echo(f"{name} now has this NLTK data: {', '.join(environment.nltk_packages)}")


@click.command()
@data_option
def doctor(data: Path) -> None:
    """Check the site and this machine's sandbox, and say how to fix any problem."""
    is_healthy = report_health(data)
    _check_sandbox()
    if not is_healthy:
        raise SystemExit(1)


def _check_sandbox() -> None:
    with _convert_errors():
        require_tools()
        click.echo("ok  bubblewrap is installed")
        build_with_progress(CURRENT_SPEC.name)
        for environment in _get_environments():
            if environment.is_built:
                run_self_test(environment)
                click.echo(f"ok  {environment.fingerprint} runs in the sandbox")


def build_with_progress(name: str) -> Environment:
    """Return the environment `name`, first building it with a message if necessary."""
    environment = Environment(find_spec(name))
    if not environment.is_built:
        click.echo(f"Building the environment {name}, which is needed only once…", err=True)
        environment.build()
    return environment


def _get_environments() -> list[Environment]:
    return [Environment(spec) for spec in load_specs().values()]


@contextmanager
def _convert_errors() -> Iterator[None]:
    try:
        yield
    except (InputError, SandboxUnavailable, OSError) as error:
        raise click.ClickException(str(error)) from None
