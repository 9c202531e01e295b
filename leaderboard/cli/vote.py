"""`nerboard vote`: combine several taggings of one text by majority vote."""

from collections.abc import Sequence
from dataclasses import replace
from math import isfinite
from pathlib import Path
from typing import Any

import click

from leaderboard.cli import files
from ner_core.errors import InputError, format_count
lazy from ner_core import formats, schemes
lazy from ner_core.classifiers import voting
lazy from ner_core.corpus import Corpus
lazy from ner_core.formats.comparison import make_comparable
lazy from ner_core.formats.results import describe_changed_tokens
lazy from ner_core.scoring import check_aligned


def _parse_weights(text: str) -> list[float]:
    weights = [float(item) for item in text.split(",")]
    if not all(isfinite(weight) and weight >= 0 for weight in weights) or not any(weights):
        raise click.BadParameter("give numbers of 0 or more, and not all 0")
    return weights


@click.command()
@click.argument("paths", metavar="FILE...", type=files.FILE, nargs=-1, required=True)
@click.option("-o", "--output", type=files.OUTPUT, help="Default: print tab-separated columns.")
@click.option("--weights", type=_parse_weights, metavar="W,W,...", help="One for each file.")
@click.option(
    "--scheme",
    type=click.Choice(files.PREFIXED_SCHEMES, case_sensitive=False),
    help="Vote in this scheme. Default: the first file's.",
)
@click.option("--pos", "on_pos", is_flag=True, help="Vote on the POS tags instead of the labels.")
@files.reading_options
def vote(
    paths: tuple[Path, ...],
    output: Path | None,
    weights: list[float] | None,
    scheme: str | None,
    on_pos: bool,
    **options: Any,
) -> None:
    """Give each token the label that most of the tagged files give it.

    A tie goes to the earliest file. Files with POS tags and no labels are voted on by their tags.
    """
    if weights and len(weights) != len(paths):
        raise click.UsageError(
            f"--weights needs {format_count(len(paths), 'number')}, one for each file"
        )
    if output:
        files.get_output_format(output)
        files.check_output(output, inputs=paths)
    corpora = [files.read_file(path, repair=False, **options).corpus for path in paths]
    first = corpora[0]
    on_pos = on_pos or (first.labels is None and first.pos is not None)
    taggings = _prepare_taggings(paths, corpora, on_pos)

    used_schemes = [
        item for item in map(schemes.detect_scheme, taggings) if item != schemes.Scheme.BARE
    ]
    if not on_pos and (scheme or len(set(used_schemes)) > 1):
        voted = voting.vote_in_scheme(taggings, schemes.Scheme(scheme or used_schemes[0]), weights)
    else:
        labels = voting.vote([item.require_labels() for item in taggings], weights)
        voted = replace(first, pos=labels) if on_pos else first.with_labels(labels)
    if output:
        files.write_file(output, voted)
    else:
        with files.report_input_errors(paths[0]):
            click.echo(formats.write(voted, "tsv"), nl=False)


def _prepare_taggings(paths: Sequence[Path], corpora: list[Corpus], on_pos: bool) -> list[Corpus]:
    """Return `corpora` with the voted column as their labels, in the first one's spelling."""
    taggings: list[Corpus] = []
    for path, corpus in zip(paths, corpora, strict=True):
        taggings.append(files.select_label_column(path, corpus, by_pos=on_pos))
        with files.report_input_errors(path):
            check_aligned(taggings[0].offsets, corpus.offsets)
            differing = corpus.tokens.mask_differences(taggings[0].tokens)
            if differing.mean() > 0.5:
                raise InputError(
                    f"the text is not that of {paths[0].name}, from "
                    f"{corpus.locate_token(int(differing.argmax()))}; vote on taggings of one text"
                )
            files.print_notes(path, describe_changed_tokens(corpus.tokens.to_list(), taggings[0]))
            if not on_pos:
                _, taggings[-1], _ = make_comparable(taggings[0], taggings[-1])
    return taggings
