"""`nerboard inspect` and `convert`: describe a corpus file, or write it in another format."""

import json
from pathlib import Path
from typing import Any

import click

from leaderboard.cli import files
from ner_core.errors import InputError, format_count
lazy from ner_core import schemes
lazy from ner_core.formats import UPLOAD_LIMITS, ParsedCorpus
lazy from ner_core.schemes import Scheme
lazy from ner_core.task_data import require_entities


def _parse_labels(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*files.split_commas(text), "O"]))


_labels_option = click.option(
    "--labels",
    type=_parse_labels,
    metavar="TITLE,O",
    help="Read the file as an upload to an assignment with these labels.",
)


@click.command()
@click.argument("file", type=files.FILE)
@_labels_option
@files.reading_options
@files.json_option
def inspect(file: Path, as_json: bool, **options: Any) -> None:
    """Describe a corpus file, or report its errors."""
    reading = _read_as_upload(file, **options)
    corpus = reading.corpus
    labels = {} if corpus.labels is None else corpus.labels.count_values()
    if as_json:
        counts = {"sentences": corpus.sentence_count, "tokens": corpus.token_count}
        click.echo(json.dumps(counts | {"labels": labels}))
        return
    click.echo(f"{reading.format}: {', '.join(corpus.columns)}")
    sentences = format_count(corpus.sentence_count, "sentence")
    click.echo(f"{sentences}, {format_count(corpus.token_count, 'token')}")
    if labels:
        spans = format_count(len(schemes.find_spans(corpus)), "span")
        click.echo(f"{spans}, {schemes.detect_scheme(corpus)} labels\n")
        files.print_rows([[label, f"{count:,}"] for label, count in labels.items()])


@click.command()
@click.argument("source", metavar="IN", type=files.FILE)
@click.argument("target", metavar="OUT", type=files.OUTPUT)
@_labels_option
@click.option(
    "--scheme",
    type=click.Choice(("bare", *files.PREFIXED_SCHEMES), case_sensitive=False),
    help="Convert the labels.",
)
@files.reading_options
@click.option("--no-repair", is_flag=True, help="Keep ill-formed label sequences as they are.")
@click.option("--unlabelled", is_flag=True, help="Drop the labels, to make a tester's input.")
def convert(
    source: Path,
    target: Path,
    scheme: str | None,
    no_repair: bool,
    unlabelled: bool,
    **options: Any,
) -> None:
    """Write a corpus file in the format of OUT's extension."""
    if sum(map(bool, (options["labels"], scheme, no_repair))) > 1:
        raise click.UsageError("give only one of --labels, --scheme and --no-repair")
    format = files.get_output_format(target)
    target_scheme = Scheme(scheme) if scheme else None
    corpus = _read_as_upload(source, scheme=target_scheme, repair=not no_repair, **options).corpus
    files.write_file(target, corpus.with_labels(None) if unlabelled else corpus, format)


def _read_as_upload(path: Path, **options: Any) -> ParsedCorpus:
    """Read `path`. With `labels`, also require entities, and note an exceeded student limit."""
    reading = files.read_file(path, **options)
    if options["labels"]:
        with files.report_input_errors(path):
            require_entities(reading.corpus)
        try:
            UPLOAD_LIMITS.check_bytes(path.stat().st_size)
            UPLOAD_LIMITS.check_tokens(reading.corpus.token_count)
        except InputError as error:
            files.print_notes(
                path, [f"staff can upload this, but it cannot be shared as a dataset: {error}"]
            )
    return reading
