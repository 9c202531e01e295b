"""Output of the students' commands. Results go to stdout, and everything else to stderr."""

import json
from collections.abc import Callable
from functools import wraps
from typing import Any
lazy from datetime import datetime
lazy from zoneinfo import ZoneInfo

import click
lazy from rich.console import Console
lazy from rich.progress import Progress, ProgressColumn, TextColumn

from ner_core.errors import InputError, escape_unprintable

Json = dict[str, Any]
_AS_JSON, _FAILED = "nerboard.as_json", "nerboard.failed"


def with_json_output(command: Callable[..., object]) -> Callable[..., None]:
    """Add --json, which prints the result of `command`, and exit with 1 on an InputError."""

    @click.option("--json", "as_json", is_flag=True, help="Print JSON, and ask nothing.")
    @wraps(command)
    def run(as_json: bool, **kwargs: Any) -> None:
        state = click.get_current_context().meta
        state[_AS_JSON] = as_json
        try:
            result = command(**kwargs)
        except (InputError, OSError) as error:
            detail = str(error)
            if isinstance(error, OSError) and error.filename:
                detail = f"{error.filename}: {error.strerror}"
            result, state[_FAILED] = {"detail": detail}, True
            print_note(*f"Error: {detail}".splitlines())
        if as_json:
            click.echo(json.dumps(result))
        raise SystemExit(int(_FAILED in state))

    return run


def is_json_requested() -> bool:
    return bool(click.get_current_context().meta[_AS_JSON])


def mark_failed() -> None:
    """Make the command exit with 1 after it has printed its result."""
    click.get_current_context().meta[_FAILED] = True


def print_result(*lines: str) -> None:
    """Print `lines` unless --json is set, escaping control codes in untrusted text and logs."""
    for line in () if is_json_requested() else lines:
        click.echo(escape_unprintable(line))


def print_note(*lines: str) -> None:
    for line in lines:
        click.echo(escape_unprintable(line), err=True)


def format_time(timestamp: str, zone: str, pattern: str = "%a %d %b %Y, %H:%M:%S %Z") -> str:
    return datetime.fromisoformat(timestamp).astimezone(ZoneInfo(zone)).strftime(pattern)


def create_progress(*columns: ProgressColumn) -> Progress:
    """Return a transient progress display with `columns`, shown only on a terminal."""
    console = Console(stderr=True)
    title = TextColumn("{task.description}", markup=False)
    return Progress(
        title, *columns, console=console, transient=True, disable=not console.is_terminal
    )
