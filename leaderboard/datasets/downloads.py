"""Generate download files: one corpus, a zip of datasets with an index, or a merged file.

An uploaded file is never served. Its corpus is serialised again, since classmates will unpickle it.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from django.db.models import QuerySet, Sum

from leaderboard.common import storage
from leaderboard.common.scores import Metric
from leaderboard.common.spreadsheets.writing import Cell, write_sheet
from leaderboard.common.text import make_file_stem
from leaderboard.common.zip_streaming import ZipEntry
from leaderboard.datasets.models import Dataset
from leaderboard.datasets.queries.datasets import get_datasets_by_ids
from ner_core import formats
from ner_core.corpus import Corpus, join_corpora
from ner_core.errors import InputError, escape_unprintable, quote
from ner_core.formats.compatibility import find_formulas, get_alternatives, write_compatible
from ner_core.packing import unpack_corpus

DEFAULT_FORMAT = "pickle"
# A merged file is built in memory, and a workbook takes ten times as long as any other format.
MAX_MERGED_TOKENS = 1_000_000
MAX_WORKBOOK_TOKENS = 200_000


@dataclass(frozen=True)
class DownloadOptions:
    """A file format, and whether to include the labels. A tester's input has none."""

    format: str
    with_labels: bool

    def __post_init__(self) -> None:
        if self.format not in formats.WRITERS:
            choices = ", ".join(formats.WRITERS)
            raise InputError(f"There is no such format; choose one of {choices}.")

    def make_file_name(self, name: str) -> str:
        stem = make_file_stem(name) + ("" if self.with_labels else "-unlabelled")
        return stem + formats.WRITERS[self.format].extension

    def select_columns(self, corpus: Corpus) -> Corpus:
        return corpus if self.with_labels else corpus.with_labels(None)

    def write_corpus(self, corpus: Corpus) -> bytes:
        """Serialise `corpus`. Raise InputError if the format cannot hold it safely."""
        corpus = self.select_columns(corpus)
        if formula := next(find_formulas(corpus, self.format), None):
            location = corpus.locate_token(formula.position)
            raise InputError(
                f"A spreadsheet would run {quote(formula.value)}, at {location}, as a formula. "
                "Choose the Excel workbook, in which it stays text, or JSON or a pickle."
            )
        return formats.write(corpus, self.format)


@dataclass(frozen=True)
class Omission:
    """A sentence that is missing from a merged file. `location` is within its own dataset."""

    dataset_id: int
    dataset_name: str
    location: str
    token: str
    reason: str

    @property
    def message(self) -> str:
        return escape_unprintable(
            f'Dataset {self.dataset_id} "{self.dataset_name}", {self.location}, '
            f"{quote(self.token)}: {self.reason}. {get_alternatives(self.reason)}"
        )


def merge_datasets(
    queryset: QuerySet[Dataset], options: DownloadOptions
) -> tuple[bytes, list[Omission]]:
    """Return one file of the datasets in `queryset`, and the sentences that it cannot hold.

    Raise InputError if the format can hold no sentence at all.
    """
    datasets = load_datasets(queryset, options, merged=True)
    corpus = join_corpora([dataset.corpus for dataset in datasets])
    content, problems = write_compatible(options.select_columns(corpus), options.format)
    offsets = [0, *accumulate(dataset.corpus.token_count for dataset in datasets)]
    omissions = []
    for problem in problems:
        index = bisect_right(offsets, problem.position) - 1
        source = datasets[index]
        location = source.corpus.locate_token(problem.position - offsets[index])
        omissions.append(Omission(source.pk, source.name, location, problem.value, problem.reason))
    if content is None:
        raise InputError(
            f"The format {options.format} cannot hold any sentence of these datasets.",
            *(omission.message for omission in omissions),
        )
    return content, omissions


def load_datasets(
    queryset: QuerySet[Dataset], options: DownloadOptions, *, merged: bool
) -> list[Dataset]:
    """Return `queryset` in upload order. Raise InputError if it is empty or over a size limit."""
    token_count = queryset.aggregate(total=Sum("token_count"))["total"]
    if not token_count:
        raise InputError("No dataset matches, so there is nothing to download.")
    if options.format == "xlsx":
        _check_size(token_count, MAX_WORKBOOK_TOKENS, "Workbooks", "another format")
    if merged:
        _check_size(token_count, MAX_MERGED_TOKENS, "A merged file", "the zip")
    return get_datasets_by_ids(queryset.order_by("id").values_list("id", flat=True))


def _check_size(token_count: int, max_tokens: int, subject: str, alternative: str) -> None:
    if token_count > max_tokens:
        raise InputError(
            f"{subject} may hold {max_tokens:,} tokens, and these datasets have {token_count:,}. "
            f"Narrow the search, or choose {alternative}."
        )


def iter_zip_entries(
    datasets: Sequence[Dataset], options: DownloadOptions, metric: Metric
) -> Iterator[ZipEntry]:
    """Yield a file for each of `datasets`, and then `index.csv`, which describes them."""
    rows = []
    for dataset in datasets:
        # Not `dataset.corpus`, whose cache would keep every corpus in memory until the end.
        corpus = unpack_corpus(storage.load_file(dataset.corpus_file))
        file_options, remark = options, ""
        try:
            content = options.write_corpus(corpus)
        except InputError as error:
            # One unsupported token must not fail the whole zip, and JSON can hold any token.
            file_options = replace(options, format="json")
            content = file_options.write_corpus(corpus)
            remark = f"In JSON, since {options.format} cannot hold it: {error}"
        name = file_options.make_file_name(dataset.download_name)
        rows.append({"file": name, **_make_index_row(dataset, metric), "remark": remark})
        yield name, content
    yield "index.csv", write_sheet([list(rows[0]), *(list(row.values()) for row in rows)], "csv")


def _make_index_row(dataset: Dataset, metric: Metric) -> dict[str, Cell]:
    scores = dataset.reference_scores
    return {
        "id": dataset.pk,
        "name": dataset.name,
        "domain": dataset.domain.name,
        "owner": dataset.owner.pseudonym,
        "description": dataset.description,
        "sentences": dataset.sentence_count,
        "tokens": dataset.token_count,
        "entities": dataset.entity_count,
        "pos": dataset.pos_source,
        f"reference_{metric.value}_f1": round(metric.get_score(scores).f1, 6) if scores else None,
    }
