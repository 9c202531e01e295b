"""Create, save and publish drafts. A draft uses no dataset quota until it is published."""

from collections.abc import Sequence
from textwrap import shorten
from typing import Any

from django.db import transaction
from django.db.models import F
from django.shortcuts import get_object_or_404
from django.utils import timezone

from leaderboard.assignments import deadlines
from leaderboard.assignments.models import Member
from leaderboard.common.text import clean_line
from leaderboard.datasets.models import MAX_NAME_LENGTH, Dataset
from leaderboard.datasets.services.datasets import share_dataset
from leaderboard.tagger import document
from leaderboard.tagger.document import SENTENCES_ADAPTER, Sentence
from leaderboard.tagger.models import Draft
from leaderboard.tagger.services import sources
from ner_core import formats
from ner_core.errors import InputError, escape_unprintable

MAX_DRAFTS = 20
_MAX_DEFAULT_NAME_LENGTH = 40


class StaleRevisionError(InputError):
    """The draft has been saved from somewhere else since the caller loaded it."""

    def __init__(self) -> None:
        super().__init__("This draft has been changed elsewhere. Reload it to see the changes.")


def create_draft(
    *,
    member: Member,
    sentences: Sequence[Sentence],
    name: str = "",
    opened_from: Dataset | None = None,
) -> Draft:
    deadlines.raise_if_rejected(deadlines.get_closed_reason(member.assignment))
    fields = _make_content_fields(sentences)
    name = clean_line(name, field_name="name", max_length=MAX_NAME_LENGTH, required=False)
    first_sentence = escape_unprintable(" ".join(sentences[0].tokens)) if sentences else ""
    name = name or shorten(first_sentence, _MAX_DEFAULT_NAME_LENGTH, placeholder="") or "Untitled"
    with transaction.atomic():
        deadlines.raise_if_released(member.assignment)
        if member.drafts.filter_unpublished().count() >= MAX_DRAFTS:
            raise InputError(f"You have {MAX_DRAFTS} drafts. Publish or delete one of them first.")
        return member.drafts.create(name=name, opened_from=opened_from, **fields)


def open_text(
    *, member: Member, text: str, file: bytes | None, name: str = ""
) -> tuple[Draft, tuple[str, ...]]:
    """Create a draft from `text` or `file`. Return it and the file reader's notes."""
    assignment = member.assignment
    deadlines.raise_if_rejected(deadlines.get_closed_reason(assignment))
    if file is None:
        sentences, notes = sources.from_text(assignment, text), tuple[str, ...]()
    elif text:
        raise InputError("Give either text or a file. You can add more text to the draft later.")
    else:
        sentences, notes = sources.from_file(assignment, file)
    return create_draft(member=member, sentences=sentences, name=name), notes


def open_dataset(*, member: Member, dataset: Dataset) -> Draft:
    """Return the unpublished draft of `dataset`, which `member` owns, creating it if necessary."""
    if draft := member.drafts.filter_unpublished().filter(opened_from=dataset).first():
        return draft
    sentences = sources.from_dataset(dataset)
    return create_draft(member=member, sentences=sentences, name=dataset.name, opened_from=dataset)


def save_draft(*, draft: Draft, revision: int, sentences: Sequence[Sentence]) -> int:
    """Return the new revision. A repeated save succeeds, so a lost response can be retried."""
    fields = _make_content_fields(sentences)
    row = Draft.objects.filter(pk=draft.pk, published_as=None)
    unchanged_row = row.filter(revision=revision)
    if unchanged_row.update(revision=F("revision") + 1, saved_at=timezone.now(), **fields):
        return revision + 1
    latest = get_object_or_404(row)
    if latest.sentences != fields["sentences"]:
        raise StaleRevisionError
    return latest.revision


def publish_draft(
    *,
    draft: Draft,
    revision: int,
    name: str,
    domain: str,
    description: str = "",
    replace: bool = False,
) -> Dataset:
    """Share `draft` like any upload. `replace` corrects the dataset that it was opened from."""
    member = draft.owner
    if revision != draft.revision:
        raise StaleRevisionError
    if draft.published_as:
        return draft.published_as
    if replace and not draft.opened_from:
        raise InputError("This draft was not opened from a dataset, so it cannot replace one.")
    sentences = SENTENCES_ADAPTER.validate_python(draft.sentences)
    dataset = share_dataset(
        member=member,
        content=formats.write(document.to_corpus(sentences, member.assignment.labels), "jsonl"),
        name=name,
        domain=domain,
        description=description,
        corrects=draft.opened_from if replace else None,
        nonce=f"draft {draft.pk}",
    )
    # If another tab has saved meanwhile, its work stays a draft.
    member.drafts.filter(pk=draft.pk, revision=revision).update(published_as=dataset, sentences=[])
    return dataset


def _make_content_fields(sentences: Sequence[Sentence]) -> dict[str, Any]:
    document.validate_sentences(sentences)
    return {
        "sentences": SENTENCES_ADAPTER.dump_python(list(sentences), mode="json"),
        "token_count": sum(len(sentence.tokens) for sentence in sentences),
        "entity_count": sum(len(sentence.entities) for sentence in sentences),
    }
