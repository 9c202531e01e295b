"""The tagger's pages: the list of drafts, and the editor."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from leaderboard.assignments import deadlines
from leaderboard.assignments.models import Member
from leaderboard.assignments.views.pages import member_page, render_page
from leaderboard.common.http import add_errors_to_form, get_post_data
from leaderboard.datasets.forms import DatasetDetailsForm
from leaderboard.datasets.queries.corpora import get_corpus_index, get_training_set_or_404
from leaderboard.datasets.queries.datasets import get_domain_names, get_own_dataset_or_404
from leaderboard.datasets.rendering import get_colour_classes
from leaderboard.datasets.services.datasets import DatasetQuota
from leaderboard.tagger.forms import NewDraftForm
from leaderboard.tagger.models import Draft
from leaderboard.tagger.queries import get_draft_or_404
from leaderboard.tagger.services import drafts
from ner_core.schemes import get_bare_types, split_labels


# Without `no-store`, Back and Forward show these two pages as they were first rendered.
@never_cache
@member_page
def list_drafts(request: HttpRequest, member: Member) -> HttpResponse:
    form = NewDraftForm(**get_post_data(request))
    if form.is_valid():
        text, file = form.cleaned_data["text"], form.cleaned_data["file"]
        with add_errors_to_form(form):
            draft, notes = drafts.open_text(member=member, text=text, file=file and file.read())
            for note in notes:
                messages.warning(request, f"Note from reading the file: {note}")
            return redirect(draft)
    return render_page(
        request,
        member,
        "tagger/drafts.html",
        form=form,
        closed_reason=deadlines.get_closed_reason(member.assignment),
        drafts=member.drafts.filter_unpublished(),
        datasets=member.datasets.filter_active().only("name", "owner").order_by("slot"),
    )


@require_POST
@member_page
def open_dataset(request: HttpRequest, member: Member, dataset_id: int) -> HttpResponse:
    dataset = get_own_dataset_or_404(member, dataset_id)
    return redirect(drafts.open_dataset(member=member, dataset=dataset))


@never_cache
@member_page
def edit_draft(request: HttpRequest, member: Member, draft_id: int) -> HttpResponse:
    draft = get_draft_or_404(member, draft_id, include_published=True)
    if draft.published_as:
        messages.success(request, "This draft has been published as the dataset below.")
        return redirect(draft.published_as)
    training, initial = get_training_set_or_404(member.assignment), {"name": draft.name}
    if source := draft.opened_from:
        initial |= {"domain": source.domain.name, "description": source.description}
    tags = get_corpus_index(training).corpus.pos if training.has_pos else None
    return render_page(
        request,
        member,
        "tagger/editor.html",
        draft=draft,
        form=DatasetDetailsForm(initial=initial),
        domain_names=get_domain_names(member),
        quota=DatasetQuota.for_member(member),
        pos_tags=sorted(tags.values) if tags else [],
        config=_make_editor_config(member, draft) | {"hasPos": training.has_pos},
    )


@require_POST
@member_page
def delete_draft(request: HttpRequest, member: Member, draft_id: int) -> HttpResponse:
    draft = get_draft_or_404(member, draft_id)
    draft.delete()
    messages.success(request, f'The draft "{draft.name}" has been deleted.')
    return redirect("tagger", member.assignment.slug)


def _make_editor_config(member: Member, draft: Draft) -> dict[str, Any]:
    labels = member.assignment.labels
    bare_types = get_bare_types(split_labels(labels))
    return {
        # With the creation time, so that a browser's local copy never matches another site's draft.
        "key": f"{draft.pk}@{draft.created_at.timestamp()}",
        "name": draft.name,
        "revision": draft.revision,
        "sentences": draft.sentences,
        "types": [
            {"name": name, "colour": colour, "merges": name in bare_types}
            for name, colour in get_colour_classes(labels).items()
        ],
        "taggerUrl": reverse("tagger", args=[member.assignment.slug]),
        "draftUrl": draft.get_absolute_url(),
    }
