"""Render the rows of the dataset list, and sentences with their entities and search hits marked."""

from collections.abc import Iterable
from html import escape
from itertools import groupby

from django.utils.safestring import SafeString

from leaderboard.assignments import permissions
from leaderboard.assignments.models import Member
from leaderboard.assignments.templatetags import render_member
from leaderboard.common.templatetags import format_score
from leaderboard.datasets.models import Dataset
from ner_core.concordance import Concordance, Matches
from ner_core.corpus import OUTSIDE
from ner_core.schemes import split_labels

_COLOUR_COUNT = 8


def render_dataset_row(viewer: Member, dataset: Dataset, *, list_url: str) -> SafeString:
    """Return the table row of `dataset`. A template loop would take half of the page's time."""
    url, name = f"{list_url}{dataset.pk}/", escape(dataset.name)
    cells = [f"{dataset.token_count:,}", f"{dataset.entity_count:,}"]
    if scores := dataset.reference_scores:
        score = viewer.assignment.metric.get_score(scores)
        cells += (
            format_score(score.precision),
            format_score(score.recall),
            f"<strong>{format_score(score.f1)}</strong>",
        )
    else:
        cells += "", "", '<span class="loading">Scoring</span>'
    for field in ("difficulty", "separation"):
        value = getattr(getattr(dataset, "statistics", None), field, None)
        cells.append(format_score(None) if value is None else f"{value:z.2f}")
    cells.append(f'<a href="{url}download/" aria-label="Download {name}">Download</a>')
    tags = ' <span class="tag">not ranked</span>' if dataset.exclusion_reason else ""
    if permissions.can_view_private_work(viewer, dataset.owner_id) and dataset.labelling_warning:
        tags += ' <span class="tag">check labels</span>'
    return SafeString(
        f'<tr class="{"mine" if dataset.owner_id == viewer.pk else ""}">'
        f'<th scope="row" class="wide"><a href="{url}"><bdi>{name}</bdi></a>{tags}</th>'
        f"<td><bdi>{escape(dataset.domain.name)}</bdi></td>"
        f"<td>{render_member(viewer, dataset.owner)}</td>"
        + "".join(f'<td class="numeric">{cell}</td>' for cell in cells)
        + "</tr>"
    )


def get_entity_types(labels: list[str]) -> list[str]:
    """Return the entity types in `labels`, in the order that assigns colours and shortcut keys."""
    return list(dict.fromkeys(tag.type for tag in split_labels(labels) if tag.type != OUTSIDE))


def get_colour_classes(labels: list[str]) -> dict[str, str]:
    return {name: f"hue-{n % _COLOUR_COUNT}" for n, name in enumerate(get_entity_types(labels))}


def render_sentences(
    index: Concordance, numbers: Iterable[int], matches: Matches, colours: dict[str, str]
) -> list[tuple[int, SafeString]]:
    """Return (1-based number, HTML) for each sentence of `index` in the 0-based `numbers`."""
    return [(number + 1, _render_sentence(index, number, matches, colours)) for number in numbers]


def _render_sentence(
    index: Concordance, number: int, matches: Matches, colours: dict[str, str]
) -> SafeString:
    first, stop = index.corpus.offsets[number : number + 2].tolist()

    def render_tokens(start: int, end: int) -> str:
        runs = []
        for is_hit, run in groupby(range(first + start, first + end), matches.tokens.__contains__):
            text = escape(" ".join(map(index.corpus.tokens.__getitem__, run)))
            runs.append(f'<b class="hit">{text}</b>' if is_hit else text)
        return " ".join(runs)

    parts: list[str] = []
    position = 0
    for start, end, name in index.iter_entities(number):
        entity = f"{render_tokens(start, end)}<small>{escape(name)}</small>"
        parts += render_tokens(position, start), f'<mark class="{colours[name]}">{entity}</mark>'
        position = end
    parts.append(render_tokens(position, stop - first))
    return SafeString(" ".join(filter(None, parts)))
