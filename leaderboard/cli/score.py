"""`nerboard score`: compare predicted labels with gold labels."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from leaderboard.cli import files
from ner_core.errors import format_count
lazy from ner_core.corpus import Corpus
lazy from ner_core.formats.comparison import make_comparable, read_side_by_side
lazy from ner_core.formats.labels import normalize_scheme
lazy from ner_core.formats.options import ReadOptions
lazy from ner_core.scoring import ScoreBreakdown, macro, score_by_label


@click.command()
@click.argument("gold", type=files.FILE)
@click.argument("predicted", type=files.FILE, required=False)
@files.reading_options
@click.option("--pos", "by_pos", is_flag=True, help="Score the POS tags instead of the labels.")
@files.json_option
def score(gold: Path, predicted: Path | None, by_pos: bool, as_json: bool, **options: Any) -> None:
    """Score predicted labels by token and by span.

    Given one file, score its last column against the one before, as conlleval does.
    """
    if predicted is None:
        if options.pop("columns") or by_pos:
            raise click.UsageError("--columns and --pos need two files")
        expected, actual = _read_last_two_columns(gold, options)
    else:
        expected, actual = (
            files.select_label_column(
                path, files.read_file(path, repair=False, **options).corpus, by_pos=by_pos
            )
            for path in (gold, predicted)
        )
        files.print_notes(gold, _iter_repair_notes(expected))
    with files.report_input_errors(predicted or gold):
        expected, actual, notes = make_comparable(expected, actual)
    files.print_notes(predicted or gold, notes)
    breakdown = score_by_label(expected, actual)
    if as_json:
        click.echo(json.dumps(breakdown.micro.as_dict()))
    else:
        _print_breakdown(breakdown)


def _iter_repair_notes(gold: Corpus) -> Iterator[str]:
    """Yield a note if `gold` has ill-formed labels, which the site repairs before it scores."""
    repaired = normalize_scheme(gold, ReadOptions(), []).require_labels()
    if count := int(repaired.mask_differences(gold.require_labels()).sum()):
        yield (
            f"scored {format_count(count, 'ill-formed label')} unrepaired; for the token score "
            "that the site would give, put this file through nerboard convert first"
        )


def _read_last_two_columns(path: Path, options: dict[str, Any]) -> tuple[Corpus, Corpus]:
    with files.report_input_errors(path):
        expected, actual = read_side_by_side(files.read_bytes(path), **options)
    files.print_notes(path, expected.notes + actual.notes)
    return expected.corpus, actual.corpus


def _print_breakdown(breakdown: ScoreBreakdown) -> None:
    def format_rates(rates: dict[str, float]) -> list[str]:
        return [f"{100 * rates[key]:.2f}" for key in ("precision", "recall", "f1")]

    rows: list[list[str]] = []
    for metric, scores, total in (
        ("by token", breakdown.token, breakdown.micro.token),
        ("by span", breakdown.span, breakdown.micro.span),
    ):
        rows.append([metric, "gold", "found", "correct", "precision", "recall", "F1"])
        for name, row in [*scores.items(), ("all (micro)", total)]:
            counts = (row.tp + row.fn, row.tp + row.fp, row.tp)
            rows.append([name, *(f"{count:,}" for count in counts), *format_rates(row.as_dict())])
        mean_rates = format_rates(asdict(macro(scores.values())))
        rows += [["mean (macro)", "", "", "", *mean_rates], [""] * 7]
    files.print_rows(rows[:-1])
