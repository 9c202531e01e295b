"""`nerboard train`, `tag` and `evaluate`: run the built-in classifiers on files, with no site."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import click
lazy from rich.console import Console
lazy from rich.progress import Progress as ProgressBar

from leaderboard.cli import files
from ner_core.errors import InputError, format_count
lazy from leaderboard.cli.plots import draw_curve, draw_search
lazy from ner_core.classifiers.catalogue import (
    BAGGED_PREFIX,
    CATALOGUE,
    MAXENT_MEMBERS,
    POS_CLASSIFIER,
    get_catalogue_entry,
)
lazy from ner_core.classifiers.interface import Learner, Progress, require_training_labels
lazy from ner_core.classifiers.learners import learner
lazy from ner_core.classifiers.models import VotingModel, load
lazy from ner_core.classifiers.pos import PosLearner, move_pos_to_labels
lazy from ner_core.classifiers.validation import (
    CURVE_FRACTIONS,
    Folds,
    cross_validate,
    learning_curve,
)
lazy from ner_core.classifiers.word_lists import (
    MAX_WORD_LIST_BYTES,
    merge_word_lists,
    read_word_lists,
)
lazy from ner_core.corpus import Corpus
lazy from ner_core.formats import convert_to_label_set, infer_label_set
lazy from ner_core.scoring import Scores
lazy from ner_core.task_data import require_entities

_PLOT_SUFFIXES = (".png", ".svg", ".pdf")
_NO_POS_NOTE = (
    "the model was trained with POS tags and found none here, so it will do worse; add them with "
    "a pos model, or name their column with --columns"
)


def _parse_classifier(name: str) -> str:
    try:
        return get_catalogue_entry(name.lower()).name
    except InputError as error:
        raise click.BadParameter(f"{error} nerboard train --list shows them all") from None


def _list_classifiers(context: click.Context, _: click.Parameter, is_requested: bool) -> None:
    if not is_requested:
        return
    for entry in (*CATALOGUE.values(), get_catalogue_entry(POS_CLASSIFIER)):
        click.echo(f"{entry.name:<23}{entry.title}: {entry.description}")
    click.echo(f"{BAGGED_PREFIX + 'NAME':<23}Any of these, bagged")
    context.exit()


def _check_plot_path(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    if path is not None:
        if path.suffix.lower() not in _PLOT_SUFFIXES:
            raise click.BadParameter(f"end its name in one of {', '.join(_PLOT_SUFFIXES)}")
        files.check_output(path, inputs=[])
    return path


_learning_options = files.combine_options(
    click.option(
        "--classifier",
        type=_parse_classifier,
        default="reference",
        metavar="NAME",
        help="Default: reference.",
    ),
    click.option(
        "--list",
        is_flag=True,
        is_eager=True,
        expose_value=False,
        callback=_list_classifiers,
        help="List the classifiers and exit.",
    ),
    click.option(
        "--word-list",
        "word_lists",
        type=files.FILE,
        multiple=True,
        help="Add a file of word lists.",
    ),
    click.option("--no-built-in-lists", is_flag=True, help="Drop the English title lists."),
    click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="N"),
    files.reading_options,
)


@click.command()
@click.argument("training", type=files.FILE)
@click.argument("model", type=files.OUTPUT)
@_learning_options
@click.option(
    "--plot",
    type=files.OUTPUT,
    callback=_check_plot_path,
    help="With --classifier genetic, draw the search here.",
)
def train(training: Path, model: Path, classifier: str, plot: Path | None, **options: Any) -> None:
    """Train a built-in classifier, and save it as MODEL."""
    if plot and classifier != "genetic":
        raise click.UsageError("--plot draws the search of --classifier genetic; see also evaluate")
    files.check_output(model, inputs=[training, *options["word_lists"]])
    learner = _create_learner(classifier, options)
    corpus = files.read_file(training, **options).corpus
    with files.report_input_errors(training), _show_progress("Training") as progress:
        trained = learner.fit(corpus, progress)
    with files.report_input_errors(model):
        model.write_bytes(trained.to_bytes())
    title = get_catalogue_entry(classifier).title
    click.echo(f"{title}: trained on {format_count(corpus.token_count, 'token')}")

    if isinstance(trained, VotingModel) and (selection := trained.selection):
        names = ", ".join(list(MAXENT_MEMBERS)[index] for index in selection.members)
        click.echo(f"Chose {names}, with token F1 {100 * selection.fitness:.2f} in the search")
        if plot:
            with files.report_input_errors(plot):
                draw_search(selection, plot)


@click.command()
@click.argument("model", type=files.FILE)
@click.argument("source", metavar="IN", type=files.FILE)
@click.argument("target", metavar="OUT", type=files.OUTPUT)
@files.reading_options
def tag(model: Path, source: Path, target: Path, **options: Any) -> None:
    """Label IN with a trained model, and write it in the format of OUT's extension."""
    format = files.get_output_format(target)
    files.check_output(target, inputs=[model, source])
    with files.report_input_errors(model):
        trained = load(model.read_bytes())
    corpus = files.read_file(source, **options).corpus
    if trained.uses_pos and corpus.pos is None:
        files.print_notes(source, [_NO_POS_NOTE])
    files.write_file(target, trained.predict(corpus), format)


@click.command()
@click.argument("training", type=files.FILE)
@_learning_options
@click.option("--folds", type=click.IntRange(min=2), default=5, metavar="K", help="Default: 5.")
@click.option("--test", type=files.FILE, help="Score on this file instead of cross-validating.")
@click.option("--curve", is_flag=True, help="Train on growing samples: a learning curve.")
@click.option(
    "--plot",
    type=files.OUTPUT,
    callback=_check_plot_path,
    help="Draw the learning curve here; implies --curve.",
)
@files.json_option
def evaluate(
    training: Path,
    classifier: str,
    folds: int,
    test: Path | None,
    curve: bool,
    plot: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Cross-validate a built-in classifier, or measure its learning curve.

    Without --test, the curve is scored on the first fold and trained on the others.
    """
    seed, learner = options["seed"], _create_learner(classifier, options)
    by_pos = isinstance(learner, PosLearner)
    learner = learner.learner if isinstance(learner, PosLearner) else learner
    corpus, held_out = _read_labelled(training, by_pos, options), None
    if test:
        if not by_pos:
            # Convert both to the training set's scheme and label spelling, as the site does.
            options["labels"] = infer_label_set(corpus)
            corpus = convert_to_label_set(corpus, options["labels"])
        held_out = _read_labelled(test, by_pos, options)
        with files.report_input_errors(test):
            require_entities(held_out)
        if corpus.pos is not None and held_out.pos is None:
            files.print_notes(test, [_NO_POS_NOTE])

    curve = curve or plot is not None
    axis = "tokens" if curve or held_out else "fold"
    with files.report_input_errors(training), _show_progress("Evaluating") as progress:
        require_training_labels(corpus)
        if axis == "fold":
            scores = cross_validate(learner, corpus, folds=folds, seed=seed, progress=progress)
            results = dict(enumerate(scores, 1))
        else:
            if not held_out:
                corpus, held_out = Folds(corpus, folds, seed).split(0)
            sizes = CURVE_FRACTIONS if curve else [1]
            results = learning_curve(learner, corpus, held_out, sizes, seed=seed, progress=progress)

    if as_json:
        click.echo(json.dumps([{axis: key, **row.as_dict()} for key, row in results.items()]))
    else:
        _print_results(axis, results)
    if plot:
        with files.report_input_errors(plot):
            draw_curve(results, get_catalogue_entry(classifier).title, plot)


def _read_labelled(path: Path, by_pos: bool, options: dict[str, Any]) -> Corpus:
    corpus = files.read_file(path, **options).corpus
    if by_pos and (tagged := move_pos_to_labels(corpus)).labels is not None:
        return tagged
    return files.select_label_column(path, corpus, by_pos=by_pos, pos_option="--classifier pos")


def _print_results(axis: str, results: dict[int, Scores]) -> None:
    table = {
        f"{key:,}": [s.token.precision, s.token.recall, s.token.f1, s.span.f1]
        for key, s in results.items()
    }
    if axis == "fold":
        columns = list(zip(*table.values(), strict=True))
        table |= {"mean": list(map(fmean, columns)), "deviation": list(map(stdev, columns))}
    rows = [[name, *(f"{100 * rate:.2f}" for rate in rates)] for name, rates in table.items()]
    files.print_rows([[axis, "token precision", "token recall", "token F1", "span F1"], *rows])


def _create_learner(name: str, options: dict[str, Any]) -> Learner:
    """Create the learner `name`, popping its options so that `options` keeps those for reading."""
    lists = []
    for path in options.pop("word_lists"):
        with files.report_input_errors(path), path.open("rb") as file:
            lists.append(read_word_lists(file.read(MAX_WORD_LIST_BYTES + 1), path.stem))
    built_in = not options.pop("no_built_in_lists")
    return learner(
        name, word_lists=merge_word_lists(*lists), built_in_lists=built_in, seed=options.pop("seed")
    )


@contextmanager
def _show_progress(description: str) -> Iterator[Progress]:
    """Yield a callback that updates a transient progress bar, shown only on a terminal."""
    console = Console(stderr=True)
    with ProgressBar(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(description, total=1)
        yield lambda fraction: bar.update(task, completed=fraction)
