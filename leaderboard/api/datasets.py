"""API endpoints for datasets, domains and the training set."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile

from leaderboard.api import common
from leaderboard.api.common import ERROR_RESPONSES, ScoreOut, ScoresOut, Slice, get_request_member
from leaderboard.assignments import permissions
from leaderboard.assignments.models import Member
from leaderboard.datasets import views
from leaderboard.datasets.downloads import DEFAULT_FORMAT, DownloadOptions, merge_datasets
from leaderboard.datasets.models import Dataset, PosSource
from leaderboard.datasets.queries import corpora
from leaderboard.datasets.queries import datasets as queries
from leaderboard.datasets.queries.sorting import OLDEST_FIRST, SORT_KEYS, SortedDatasetIds
from leaderboard.datasets.services.datasets import share_dataset, withdraw_dataset
from leaderboard.datasets.services.moderation import create_complaint
from ner_core.formats import WRITERS

router = Router(tags=["datasets"])


class DatasetOut(Schema):
    id: int
    name: str
    description: str
    domain: str
    owner: str = Field(description="The owner's pseudonym.")
    mine: bool
    sentences: int
    tokens: int
    entities: int
    pos: PosSource = Field(description="`automatic` if the site's tagger gave any POS tag.")
    version: int
    uploaded_at: datetime
    withdrawn: bool
    excluded: bool = Field(description="Whether it is excluded from the leaderboard.")
    exclusion_reason: str | None = Field(description="Why, if `excluded`.")
    labelling_warning: str | None = Field(
        description="Set if it looks partly labelled, once it is scored; for the owner and staff."
    )
    notes: list[str] = Field(description="Notes from reading the file; for the owner only.")
    difficulty: float | None = Field(description="1 minus the class's mean F1.")
    separation: float | None = Field(description="How well it separates strong and weak models.")
    metric: str = Field(description="What `reference` counts: `token` or `span`.")
    reference: ScoreOut | None = Field(description="Null until the dataset has been scored.")


class Dispute(Schema):
    before: str
    text: str
    after: str
    label: str


class DatasetInFull(DatasetOut):
    scores: ScoresOut | None = Field(description="The reference's scores, by both metrics.")
    disputes: list[Dispute] = Field(
        description="Labels that nearly every classifier disputes; for the owner only."
    )


class DatasetList(Schema):
    items: list[DatasetOut]
    count: int


class DomainList(Schema):
    items: list[str]
    count: int


class OmissionOut(Schema):
    dataset_id: int
    dataset_name: str
    location: str = Field(description="The sentence and the token within the dataset, from 1.")
    token: str
    reason: str
    message: str = Field(description="The other fields as one line of text.")


class OmissionList(Schema):
    items: list[OmissionOut]
    count: int


class Filter(Schema):
    q: str = Field("", description="Words of the name, description, domain or owner.")
    domain: str = ""
    mine: bool = False

    def find_datasets(self, member: Member) -> QuerySet[Dataset]:
        return queries.search_datasets(member, search=self.q, domain=self.domain, mine=self.mine)


class SortedSlice(Slice):
    # Oldest first, so that an upload does not shift the pages of someone who is reading them.
    sort: str = Field(
        OLDEST_FIRST, pattern=f"^-?({'|'.join(SORT_KEYS)})$", description="Prefix - for descending."
    )


class FileOptions(Schema):
    format: str = Field(DEFAULT_FORMAT, description=f"One of {', '.join(WRITERS)}.")
    labels: bool = Field(True, description="False gives a tester's input.")

    def to_download_options(self) -> DownloadOptions:
        return DownloadOptions(self.format, self.labels)


class SentenceOut(Schema):
    number: int = Field(description="Counted from 1.")
    tokens: list[str]
    entities: list[tuple[int, int, str]] = Field(description="Start, end and type, as in a draft.")


class SentenceList(Schema):
    items: list[SentenceOut]
    count: int
    entities: dict[str, int] = Field(description="How many of each type the whole corpus has.")
    labelled: dict[str, int] = Field(description="How often `q` has each type, or O.")


class SentenceSearch(Slice):
    q: str = Field("", description="A word or phrase, in any letter case.")
    label: str = Field("", description="A type of entity, or O.")

    def search_corpus(self, index: corpora.CorpusIndex) -> dict[str, Any]:
        matches, corpus = index.search_text(self.q, self.label), index.corpus
        items = [
            {
                "number": number + 1,
                "tokens": [corpus.tokens[i] for i in range(*corpus.offsets[number : number + 2])],
                "entities": list(index.iter_entities(number)),
            }
            for number in matches.sentences[self.range]
        ]
        counts = {"entities": index.spans.types.count_values(), "labelled": dict(matches.tally)}
        return {"items": items, "count": len(matches.sentences), **counts}


@router.post("/assignments/{slug}/datasets", response={201: DatasetOut, **ERROR_RESPONSES})
def upload_dataset(
    request: HttpRequest,
    slug: str,
    file: File[UploadedFile],
    name: Form[str],
    domain: Form[str],
    description: Form[str] = "",
    corrects: Form[int | None] = None,
) -> Status[dict[str, Any]]:
    """`corrects` is the id of a dataset of yours, whose slot the new version takes."""
    member = get_request_member(request, slug=slug)
    dataset = share_dataset(
        member=member,
        content=file.read(),
        name=name,
        domain=domain,
        description=description,
        corrects=None if corrects is None else queries.get_own_dataset_or_404(member, corrects),
    )
    return Status(201, describe_dataset(member, dataset))


@router.get("/assignments/{slug}/datasets", response={200: DatasetList, **ERROR_RESPONSES})
def get_datasets(
    request: HttpRequest, slug: str, page: Query[SortedSlice], filters: Query[Filter]
) -> HttpResponse:
    member = get_request_member(request, slug=slug)
    ids = SortedDatasetIds(member.assignment, filters.find_datasets(member), page.sort)
    datasets = queries.get_datasets_by_ids(ids[page.range])
    items = [describe_dataset(member, dataset) for dataset in datasets]
    return common.make_json_response({"items": items, "count": len(ids)})


@router.get("/assignments/{slug}/datasets/download", response={200: None, **ERROR_RESPONSES})
def download_datasets(
    request: HttpRequest,
    slug: str,
    filters: Query[Filter],
    options: Query[FileOptions],
    merged: bool = False,
) -> HttpResponseBase:
    """All that match, as a zip with `index.csv`, or `merged` into one file.

    A merged file omits each sentence that its format cannot hold, and then has `-incomplete` in
    its name. The header `Nerboard-Omitted-Count` counts them, `Nerboard-Omitted` is a JSON array
    that describes the first few, and `datasets/omissions` lists them all.
    """
    member = get_request_member(request, slug=slug)
    datasets, download_options = filters.find_datasets(member), options.to_download_options()
    if not merged:
        return views.make_zip_response(member, datasets, download_options)
    content, omissions = merge_datasets(datasets, download_options)
    return views.make_merged_response(member, content, omissions, download_options)


@router.get(
    "/assignments/{slug}/datasets/omissions", response={200: OmissionList, **ERROR_RESPONSES}
)
def get_omissions(
    request: HttpRequest,
    slug: str,
    page: Query[Slice],
    filters: Query[Filter],
    options: Query[FileOptions],
) -> dict[str, Any]:
    """The sentences that the merged download with the same parameters omits."""
    member = get_request_member(request, slug=slug)
    _, omissions = merge_datasets(filters.find_datasets(member), options.to_download_options())
    return {"items": omissions[page.range], "count": len(omissions)}


@router.get("/assignments/{slug}/domains", response={200: DomainList, **ERROR_RESPONSES})
def get_domains(request: HttpRequest, slug: str, page: Query[Slice]) -> dict[str, Any]:
    assignment = get_request_member(request, slug=slug).assignment
    return page.paginate(queries.get_domains_in_use(assignment), str)


@router.get("/assignments/{slug}/training/download", response={200: None, **ERROR_RESPONSES})
def download_training(request: HttpRequest, slug: str, options: Query[FileOptions]) -> HttpResponse:
    training = corpora.get_training_set_or_404(get_request_member(request, slug=slug).assignment)
    return views.make_corpus_response(training.corpus, "training", options.to_download_options())


@router.get(
    "/assignments/{slug}/training/sentences", response={200: SentenceList, **ERROR_RESPONSES}
)
def search_training(request: HttpRequest, slug: str, page: Query[SentenceSearch]) -> dict[str, Any]:
    training = corpora.get_training_set_or_404(get_request_member(request, slug=slug).assignment)
    return page.search_corpus(corpora.get_corpus_index(training))


@router.get("/datasets/{int:dataset_id}", response={200: DatasetInFull, **ERROR_RESPONSES})
def get_dataset(request: HttpRequest, dataset_id: int) -> dict[str, Any]:
    """To classmates, the id of a corrected dataset gives its current version."""
    member, dataset = _get_member_and_dataset(request, dataset_id)
    statistics = getattr(dataset, "statistics", None)
    can_view_private = permissions.can_view_private_work(member, dataset.owner_id)
    return describe_dataset(member, dataset) | {
        "scores": dataset.reference_scores,
        "disputes": statistics.disputes if statistics and can_view_private else [],
    }


@router.delete("/datasets/{int:dataset_id}", response={204: None, **ERROR_RESPONSES})
def withdraw(request: HttpRequest, dataset_id: int) -> Status[None]:
    member = get_request_member(request, datasets__id=dataset_id)
    withdraw_dataset(dataset=queries.get_own_dataset_or_404(member, dataset_id))
    return Status(204, None)


@router.get("/datasets/{int:dataset_id}/download", response={200: None, **ERROR_RESPONSES})
def download(request: HttpRequest, dataset_id: int, options: Query[FileOptions]) -> HttpResponse:
    _, dataset = _get_member_and_dataset(request, dataset_id)
    download_options = options.to_download_options()
    return views.make_corpus_response(dataset.corpus, dataset.download_name, download_options)


@router.get("/datasets/{int:dataset_id}/sentences", response={200: SentenceList, **ERROR_RESPONSES})
def search_dataset(
    request: HttpRequest, dataset_id: int, page: Query[SentenceSearch]
) -> dict[str, Any]:
    _, dataset = _get_member_and_dataset(request, dataset_id)
    return page.search_corpus(corpora.CorpusIndex(dataset.corpus))


@router.post("/datasets/{int:dataset_id}/report", response={204: None, **ERROR_RESPONSES})
def report_dataset(request: HttpRequest, dataset_id: int, reason: Form[str]) -> Status[None]:
    member, dataset = _get_member_and_dataset(request, dataset_id)
    create_complaint(member=member, dataset=dataset, reason=reason)
    return Status(204, None)


def _get_member_and_dataset(request: HttpRequest, dataset_id: int) -> tuple[Member, Dataset]:
    member = get_request_member(request, datasets__id=dataset_id)
    return member, queries.get_dataset_or_404(member, dataset_id)


def describe_dataset(viewer: Member, dataset: Dataset) -> dict[str, Any]:
    metric, scores = viewer.assignment.metric, dataset.reference_scores
    statistics = getattr(dataset, "statistics", None)
    can_view_private = permissions.can_view_private_work(viewer, dataset.owner_id)
    return {
        "id": dataset.pk,
        "name": dataset.name,
        "description": dataset.description,
        "domain": dataset.domain.name,
        "owner": dataset.owner.pseudonym,
        "mine": dataset.owner_id == viewer.pk,
        "sentences": dataset.sentence_count,
        "tokens": dataset.token_count,
        "entities": dataset.entity_count,
        "pos": dataset.pos_source,
        "version": dataset.version,
        "uploaded_at": dataset.created_at,
        "withdrawn": dataset.withdrawn_at is not None,
        "excluded": dataset.exclusion_reason is not None,
        "exclusion_reason": dataset.exclusion_reason,
        "labelling_warning": dataset.labelling_warning if can_view_private else None,
        "notes": dataset.notes if can_view_private else [],
        "difficulty": statistics and statistics.difficulty,
        "separation": statistics and statistics.separation,
        "metric": metric.value,
        "reference": scores and metric.get_score(scores).as_dict(),
    }
