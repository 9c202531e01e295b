"""JSON endpoints for the tagger's scripts. They use the session, not an API token."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import pydantic_core
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST
from pydantic import BaseModel, ValidationError

from leaderboard.assignments.models import Member
from leaderboard.assignments.views.pages import View, member_page
from leaderboard.datasets.queries.corpora import get_corpus_index, get_training_set_or_404
from leaderboard.datasets.rendering import get_colour_classes, render_sentences
from leaderboard.tagger.document import Sentence
from leaderboard.tagger.queries import get_draft_or_404
from leaderboard.tagger.services import drafts, hints, sources
from ner_core.errors import InputError

_MAX_EXAMPLES = 12


class TextBody(BaseModel):
    text: str


class SentencesBody(BaseModel):
    sentences: list[Sentence]


class Save(SentencesBody):
    revision: int


class CopyBody(SentencesBody):
    name: str


class Publication(BaseModel):
    revision: int
    name: str
    domain: str
    description: str = ""
    replace: bool = False


def _json_view(view: Callable[..., object]) -> View:
    """Make `view` a member page that returns its result, or its InputError, as JSON."""

    @member_page
    @wraps(view)
    def wrapper(request: HttpRequest, member: Member, **kwargs: Any) -> HttpResponse:
        try:
            result = view(request, member, **kwargs)
        except InputError as error:
            status = 409 if isinstance(error, drafts.StaleRevisionError) else 400
            return JsonResponse({"detail": str(error)}, status=status)
        return HttpResponse(pydantic_core.to_json(result), "application/json")

    return wrapper


def _parse_body[Body: BaseModel](request: HttpRequest, schema: type[Body]) -> Body:
    try:
        return schema.model_validate_json(request.body)
    except ValidationError as error:
        raise InputError(f"The request was not understood: {error.errors()[0]['msg']}.") from None


@_json_view
def sync_draft(request: HttpRequest, member: Member, draft_id: int) -> object:
    """Return the draft's content or, on a POST, save it."""
    draft = get_draft_or_404(member, draft_id, include_published=request.method != "POST")
    if request.method == "POST":
        return {"revision": drafts.save_draft(draft=draft, **dict(_parse_body(request, Save)))}
    if draft.published_as_id:
        return {"isPublished": True}
    return {"revision": draft.revision, "sentences": draft.sentences}


@require_POST
@_json_view
def publish_draft(request: HttpRequest, member: Member, draft_id: int) -> object:
    draft = get_draft_or_404(member, draft_id, include_published=True)
    dataset = drafts.publish_draft(draft=draft, **dict(_parse_body(request, Publication)))
    return {"url": dataset.get_absolute_url()}


@require_POST
@_json_view
def copy_draft(request: HttpRequest, member: Member) -> object:
    draft = drafts.create_draft(member=member, **dict(_parse_body(request, CopyBody)))
    return {"url": draft.get_absolute_url()}


@require_POST
@_json_view
def split_text(request: HttpRequest, member: Member) -> object:
    return sources.from_text(member.assignment, _parse_body(request, TextBody).text)


@require_POST
@_json_view
def get_hints(request: HttpRequest, member: Member) -> object:
    return hints.compute_hints(member.assignment, _parse_body(request, SentencesBody).sentences)


@_json_view
def get_examples(request: HttpRequest, member: Member) -> object:
    assignment, query = member.assignment, request.GET.get("q", "").strip()
    index = get_corpus_index(get_training_set_or_404(assignment))
    matches = index.search_text(query)
    # Take examples of every label, or a rare label would never be shown.
    per_label = max(1, _MAX_EXAMPLES // max(1, len(matches.tally)))
    numbers = dict.fromkeys(
        number
        for label, _ in matches.tally
        for number in index.search_text(query, label).sentences[:per_label]
    )
    colours = get_colour_classes(assignment.labels)
    context = {
        "assignment": assignment,
        "query": query,
        "label_counts": matches.tally,
        "sentence_count": len(matches.sentences),
        "sentences": render_sentences(index, numbers, matches, colours),
    }
    return {"html": render_to_string("tagger/examples.html", context)}
