"""The plots that `train` and `evaluate` save, in the format of the file's extension."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ner_core.classifiers.genetic import MemberSelection
from ner_core.scoring import Scores


def draw_search(selection: MemberSelection, path: Path) -> None:
    figure = Figure(figsize=(9, 4), layout="constrained")
    best, last = figure.subplots(1, 2, width_ratios=(3, 1))
    best.plot([100 * f1 for f1 in selection.best_by_generation], drawstyle="steps-post")
    best.set(title="Best fitness so far", xlabel="Generation", ylabel="Token F1 (%)")
    best.xaxis.set_major_locator(MaxNLocator(integer=True))
    last.boxplot([100 * f1 for f1 in selection.last_population], widths=0.5)
    last.set(title="Last population", xticks=[])
    for axes in (best, last):
        axes.grid(axis="y", alpha=0.3)
    figure.savefig(path)


def draw_curve(curve: Mapping[int, Scores], title: str, path: Path) -> None:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot(list(curve), [100 * s.token.f1 for s in curve.values()], "o-", label="By token")
    axes.plot(list(curve), [100 * s.span.f1 for s in curve.values()], "s--", label="By span")
    axes.set(title=title, xlabel="Tokens trained on", ylabel="F1 (%)", xscale="log")
    axes.set_xticks(list(curve), [f"{tokens:,}" for tokens in curve])
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path)
