"""Options, file access and output for the commands that work on corpus files."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any

import click

from ner_core.errors import InputError, escape_unprintable
lazy from ner_core import formats
lazy from ner_core.corpus import Corpus
lazy from ner_core.formats import STAFF_LIMITS, ParsedCorpus

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)
_COLUMN_ROLES = ("token", "pos", "label")
# Importing `Scheme` would bring numpy into `nerboard --help`.
PREFIXED_SCHEMES = ("IOB1", "IOB2", "IOE1", "IOE2", "IOBES")


@contextmanager
def report_input_errors(path: Path) -> Iterator[None]:
    """Print an InputError or OSError from the block, prefixed with `path`, and exit with 1."""
    try:
        yield
    except (InputError, OSError) as error:
        problems = error.problems if isinstance(error, InputError) else [str(error.strerror)]
        for problem in problems:
            _print_message(path, problem)
        if any(problem.endswith("or remove the row") for problem in problems):
            _print_message(path, "to leave such rows out, add --skip-broken")
        raise SystemExit(1) from None


def read_file(path: Path, **options: Any) -> ParsedCorpus:
    """Read the corpus at `path` and print its notes. `options` go to `formats.read`."""
    with report_input_errors(path):
        reading = formats.read(read_bytes(path), **options)
    print_notes(path, reading.notes)
    return reading


def select_label_column(
    path: Path, corpus: Corpus, *, by_pos: bool, pos_option: str = "--pos"
) -> Corpus:
    """Return `corpus` with its POS tags as the labels if `by_pos`. Exit if it lacks the column."""
    tags = corpus.pos if by_pos else corpus.labels
    with report_input_errors(path):
        if tags is None:
            hint = f"; for its POS tags, add {pos_option}" if corpus.pos else ""
            raise InputError(f"the file has no {'POS tags' if by_pos else 'labels'}{hint}")
    return corpus.with_labels(tags)


def write_file(path: Path, corpus: Corpus, format: str | None = None) -> None:
    with report_input_errors(path):
        path.write_bytes(formats.write(corpus, format or get_output_format(path)))


def check_output(path: Path, *, inputs: Iterable[Path]) -> None:
    """Reject an output `path` that has no directory or is one of `inputs`, before long work."""
    if not path.parent.is_dir():
        raise click.UsageError(f"there is no directory {path.parent} to write {path.name} in")
    if path.exists() and any(map(path.samefile, inputs)):
        raise click.UsageError(f"{path} is also an input, and would be lost; name another file")


def get_output_format(path: Path) -> str:
    if format := formats.get_format_by_extension(path.suffix):
        return format
    extensions = ", ".join(writer.extension for writer in formats.WRITERS.values())
    raise click.UsageError(f"cannot tell a format from {path.name}; end it in one of {extensions}")


def read_bytes(path: Path) -> bytes:
    STAFF_LIMITS.check_bytes(path.stat().st_size)
    with path.open("rb") as file:
        # A pipe has no size to check beforehand.
        return file.read() if path.is_file() else file.read(STAFF_LIMITS.max_bytes + 1)


def print_notes(path: Path, notes: Iterable[str]) -> None:
    for note in dict.fromkeys(notes):
        _print_message(path, f"note: {note}")


def _print_message(path: Path, message: str) -> None:
    click.echo(f"{click.format_filename(path)}: {message}", err=True)


def split_commas(text: str) -> list[str]:
    items = [item.strip() for item in text.split(",")]
    if not all(items):
        raise click.BadParameter("separate the items with single commas")
    return items


def _parse_map(text: str) -> dict[str, str]:
    pairs = [item.partition("=") for item in split_commas(text)]
    if not all(old and new for old, _, new in pairs):
        raise click.BadParameter("write each as OLD=NEW, as in PERSON=PER,MISC=O")
    return {old.strip(): new.strip() for old, _, new in pairs}


def _parse_columns(text: str) -> dict[str, int]:
    names = split_commas(text.lower())
    roles = {name: index for index, name in enumerate(names) if name in _COLUMN_ROLES}
    if "token" not in roles or len(roles) + names.count("_") != len(names):
        raise click.BadParameter("name token, pos and label at most once, and _ for any other")
    return roles


def combine_options(*options: Decorator) -> Decorator:
    return lambda command: reduce(lambda result, option: option(result), options[::-1], command)


reading_options = combine_options(
    click.option(
        "--map", "mapping", type=_parse_map, metavar="OLD=NEW,...", help="Rename labels or types."
    ),
    click.option(
        "--columns",
        type=_parse_columns,
        metavar="token,_,label",
        help="Say which column is which; _ skips one.",
    ),
    click.option("--skip-broken", is_flag=True, help="Leave out rows with an invalid cell."),
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def print_rows(rows: list[list[str]]) -> None:
    """Print `rows` as a table, with the first column left-aligned and the others right-aligned."""
    rows = [[escape_unprintable(cell) for cell in row] for row in rows]
    name_width, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *values in rows:
        cells = [name.ljust(name_width), *map(str.rjust, values, widths, strict=True)]
        click.echo("  ".join(cells).rstrip())
