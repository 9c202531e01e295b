"""API endpoints for the tagger's drafts."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile

from leaderboard.api import common
from leaderboard.api.common import ERROR_RESPONSES, Refusal, Slice, get_request_member
from leaderboard.api.datasets import DatasetOut, describe_dataset
from leaderboard.datasets.queries.datasets import get_own_dataset_or_404
from leaderboard.tagger.document import SENTENCES_ADAPTER, Sentence
from leaderboard.tagger.models import Draft
from leaderboard.tagger.queries import get_draft_or_404
from leaderboard.tagger.services.drafts import open_dataset, open_text, publish_draft, save_draft
from leaderboard.tagger.services.hints import Hint, compute_hints
from leaderboard.tagger.views.ajax import Publication, Save
from ner_core.errors import InputError

router = Router(tags=["drafts"])
_REVISION_ERRORS: dict[Any, Any] = {409: Refusal, **ERROR_RESPONSES}


class DraftSummary(Schema):
    id: int
    name: str
    tokens: int
    entities: int
    revision: int = Field(description="Send it back to save or publish.")
    saved_at: datetime


class DraftOut(DraftSummary):
    sentences: list[Sentence]


class NewDraft(DraftOut):
    notes: list[str] = Field(description="Notes from reading the file.")


class DraftList(Schema):
    items: list[DraftSummary]
    count: int


class Saved(Schema):
    revision: int


class HintList(Schema):
    items: list[Hint]
    count: int


@router.post("/assignments/{slug}/drafts", response={201: NewDraft, **ERROR_RESPONSES})
def create_draft(
    request: HttpRequest,
    slug: str,
    text: Form[str] = "",
    file: File[UploadedFile | None] = None,
    dataset: Form[int | None] = None,
    name: Form[str] = "",
) -> Status[dict[str, Any]]:
    """Give one of `text`, a `file` of text or tokens, and the id of a `dataset` of yours."""
    member = get_request_member(request, slug=slug)
    if bool(text) + (file is not None) + (dataset is not None) != 1:
        raise InputError("Give one of text, file and dataset.")
    if dataset is None:
        content = file.read() if file else None
        draft, notes = open_text(member=member, text=text, file=content, name=name)
    else:
        source = get_own_dataset_or_404(member, dataset)
        draft, notes = open_dataset(member=member, dataset=source), ()
    return Status(201, _describe_draft(draft) | {"notes": notes})


@router.get("/assignments/{slug}/drafts", response={200: DraftList, **ERROR_RESPONSES})
def get_drafts(request: HttpRequest, slug: str, page: Query[Slice]) -> dict[str, Any]:
    drafts = get_request_member(request, slug=slug).drafts.filter_unpublished()
    return page.paginate(drafts, _summarise_draft)


@router.get("/drafts/{int:draft_id}", response={200: DraftOut, **ERROR_RESPONSES})
def get_draft(request: HttpRequest, draft_id: int) -> HttpResponse:
    return common.make_json_response(_describe_draft(_get_own_draft(request, draft_id)))


@router.put("/drafts/{int:draft_id}", response={200: Saved, **_REVISION_ERRORS})
def put_draft(request: HttpRequest, draft_id: int, save: Save) -> dict[str, int]:
    """Rejected with 409 if the draft has been saved since `revision`."""
    return {"revision": save_draft(draft=_get_own_draft(request, draft_id), **dict(save))}


@router.delete("/drafts/{int:draft_id}", response={204: None, **ERROR_RESPONSES})
def delete_draft(request: HttpRequest, draft_id: int) -> Status[None]:
    _get_own_draft(request, draft_id).delete()
    return Status(204, None)


@router.get("/drafts/{int:draft_id}/hints", response={200: HintList, **ERROR_RESPONSES})
def get_hints(request: HttpRequest, draft_id: int) -> HttpResponse:
    """For each sentence, its automatic POS tags and the labels that the training set suggests."""
    draft = _get_own_draft(request, draft_id)
    sentences = SENTENCES_ADAPTER.validate_python(draft.sentences)
    hints = compute_hints(draft.owner.assignment, sentences)
    return common.make_json_response({"items": hints, "count": len(hints)})


@router.post("/drafts/{int:draft_id}/publish", response={201: DatasetOut, **_REVISION_ERRORS})
def publish(request: HttpRequest, draft_id: int, details: Publication) -> Status[dict[str, Any]]:
    """`replace` makes it the next version of the dataset that it was opened from."""
    member = get_request_member(request, members__drafts__id=draft_id)
    draft = get_draft_or_404(member, draft_id, include_published=True)
    dataset = publish_draft(draft=draft, **dict(details))
    return Status(201, describe_dataset(member, dataset))


def _get_own_draft(request: HttpRequest, draft_id: int) -> Draft:
    return get_draft_or_404(get_request_member(request, members__drafts__id=draft_id), draft_id)


def _summarise_draft(draft: Draft) -> dict[str, Any]:
    return {
        "id": draft.pk,
        "name": draft.name,
        "tokens": draft.token_count,
        "entities": draft.entity_count,
        "revision": draft.revision,
        "saved_at": draft.saved_at,
    }


def _describe_draft(draft: Draft) -> dict[str, Any]:
    return _summarise_draft(draft) | {"sentences": draft.sentences}
