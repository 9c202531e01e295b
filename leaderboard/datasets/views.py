"""The pages and downloads of the datasets and of the training set."""

import json
from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from leaderboard.assignments import permissions
from leaderboard.assignments.models import Member
from leaderboard.assignments.views.pages import member_page, render_page
from leaderboard.common.http import add_errors_to_form, get_post_data, make_attachment, paginate
from leaderboard.common.zip_streaming import make_zip_attachment
from leaderboard.datasets import downloads, rendering
from leaderboard.datasets.downloads import DownloadOptions, Omission
from leaderboard.datasets.forms import DatasetForm
from leaderboard.datasets.models import Dataset
from leaderboard.datasets.queries import corpora
from leaderboard.datasets.queries import datasets as queries
from leaderboard.datasets.queries.sorting import NEWEST_FIRST, SortedDatasetIds
from leaderboard.datasets.services.datasets import DatasetQuota, share_dataset, withdraw_dataset
from leaderboard.datasets.services.moderation import create_complaint
from ner_core.corpus import Corpus
from ner_core.formats import WRITERS

_MAX_COMMON_ENTITIES = 10
# By default nginx rejects a response whose headers exceed 4 KB.
_MAX_HEADER_LENGTH = 2000


@member_page
def list_datasets(request: HttpRequest, member: Member) -> HttpResponse:
    form = DatasetForm(**get_post_data(request))
    if dataset := _save_form(member, form):
        return redirect(dataset)
    filters, sort = _parse_filters(request), request.GET.get("sort", NEWEST_FIRST)
    ids = SortedDatasetIds(member.assignment, queries.search_datasets(member, **filters), sort)
    page = paginate(request, ids)
    datasets = queries.get_datasets_by_ids(page)
    context = {
        "form": form,
        "quota": DatasetQuota.for_member(member),
        "domain_names": queries.get_domain_names(member),
        "page": page,
        "rows": [rendering.render_dataset_row(member, d, list_url=request.path) for d in datasets],
        "is_scoring": any(dataset.reference_scores is None for dataset in datasets),
        "is_computing_statistics": queries.is_computing_statistics(member),
        "sort": sort,
    }
    return render_page(request, member, "datasets/list.html", writers=WRITERS, **context, **filters)


@member_page
def show_dataset(request: HttpRequest, member: Member, dataset_id: int) -> HttpResponse:
    dataset = queries.get_dataset_or_404(member, dataset_id)
    if dataset.pk != dataset_id:
        messages.warning(request, "That dataset has been corrected. This is its current version.")
        return redirect(f"{dataset.get_absolute_url()}?{request.GET.urlencode()}".rstrip("?"))
    context = _get_viewer_context(request, member, corpora.CorpusIndex(dataset.corpus)) | {
        "correction": dataset.withdrawn_at and queries.get_corrections(dataset).first(),
        "is_scoring": dataset.reference_scores is None,
        "is_computing_statistics": queries.is_computing_statistics(member),
        "can_view_private": permissions.can_view_private_work(member, dataset.owner_id),
        "can_change": permissions.can_change_dataset(member, dataset.owner_id),
    }
    return render_page(request, member, "datasets/detail.html", dataset=dataset, **context)


@member_page
def show_training_set(request: HttpRequest, member: Member) -> HttpResponse:
    training = corpora.get_training_set_or_404(member.assignment)
    context = _get_viewer_context(request, member, corpora.get_corpus_index(training))
    return render_page(request, member, "datasets/training.html", training=training, **context)


@member_page
def correct_dataset(request: HttpRequest, member: Member, dataset_id: int) -> HttpResponse:
    old = queries.get_own_dataset_or_404(member, dataset_id)
    initial = {"name": old.name, "domain": old.domain.name, "description": old.description}
    form = DatasetForm(initial=initial, **get_post_data(request))
    if dataset := _save_form(member, form, corrects=old):
        return redirect(dataset)
    quota, domain_names = DatasetQuota.for_member(member), queries.get_domain_names(member)
    context = {"form": form, "dataset": old, "quota": quota, "domain_names": domain_names}
    return render_page(request, member, "datasets/correct.html", **context)


@require_POST
@member_page
def withdraw_own_dataset(request: HttpRequest, member: Member, dataset_id: int) -> HttpResponse:
    dataset = queries.get_own_dataset_or_404(member, dataset_id)
    withdraw_dataset(dataset=dataset)
    messages.success(request, f'"{dataset.name}" has been withdrawn, and its slot is free.')
    return redirect("datasets", member.assignment.slug)


@require_POST
@member_page
def report_dataset(request: HttpRequest, member: Member, dataset_id: int) -> HttpResponse:
    dataset = queries.get_dataset_or_404(member, dataset_id)
    create_complaint(member=member, dataset=dataset, reason=request.POST.get("reason", ""))
    messages.success(request, "Staff have your report. The owner is not told who sent it.")
    return redirect(dataset)


@member_page
def download_training(request: HttpRequest, member: Member) -> HttpResponse:
    training = corpora.get_training_set_or_404(member.assignment)
    return download_corpus(request, training.corpus, "training")


@member_page
def download_dataset(request: HttpRequest, member: Member, dataset_id: int) -> HttpResponse:
    dataset = queries.get_dataset_or_404(member, dataset_id)
    return download_corpus(request, dataset.corpus, dataset.download_name)


@member_page
def download_datasets(request: HttpRequest, member: Member) -> HttpResponseBase:
    """Return the datasets that match the filters, as a zip or a merged file.

    A browser does not show a download's headers. So if sentences are omitted, it first gets a page
    that lists them and then starts the download.
    """
    datasets = queries.search_datasets(member, **_parse_filters(request))
    options = _parse_download_options(request)
    if request.GET.get("merged") != "true":
        return make_zip_response(member, datasets, options)
    content, omissions = downloads.merge_datasets(datasets, options)
    is_browser = "text/html" in request.headers.get("Accept", "")
    if not omissions or not is_browser or "attachment" in request.GET:
        return make_merged_response(member, content, omissions, options)
    context = {"page": paginate(request, omissions), "format_title": WRITERS[options.format].title}
    response = render_page(request, member, "datasets/omissions.html", **context)
    if "page" not in request.GET:
        response["Refresh"] = f"1; url={request.get_full_path()}&attachment=true"
    return response


def download_corpus(request: HttpRequest, corpus: Corpus, name: str) -> HttpResponse:
    """Return `corpus` as an attachment, in the format that the query string specifies."""
    return make_corpus_response(corpus, name, _parse_download_options(request))


def make_corpus_response(corpus: Corpus, name: str, options: DownloadOptions) -> HttpResponse:
    media_type = WRITERS[options.format].media_type
    return make_attachment(options.write_corpus(corpus), options.make_file_name(name), media_type)


def make_zip_response(
    member: Member, queryset: QuerySet[Dataset], options: DownloadOptions
) -> HttpResponseBase:
    # Loaded here, since an InputError cannot be reported once streaming has started.
    datasets = downloads.load_datasets(queryset, options, merged=False)
    entries = downloads.iter_zip_entries(datasets, options, member.assignment.metric)
    return make_zip_attachment(entries, f"{member.assignment.slug}-datasets.zip")


def make_merged_response(
    member: Member, content: bytes, omissions: list[Omission], options: DownloadOptions
) -> HttpResponse:
    """Return `content` as an attachment, with `omissions` in the headers and the file name."""
    stem = f"{member.assignment.slug}-datasets{'-incomplete' if omissions else ''}"
    media_type = WRITERS[options.format].media_type
    response = make_attachment(content, options.make_file_name(stem), media_type)
    response["Nerboard-Omitted-Count"] = len(omissions)
    if omissions:
        descriptions = [omission.message for omission in omissions[:20]]
        while len(header := json.dumps(descriptions)) > _MAX_HEADER_LENGTH:
            descriptions.pop()
        response["Nerboard-Omitted"] = header
    return response


def _parse_download_options(request: HttpRequest) -> DownloadOptions:
    format_name = request.GET.get("format", downloads.DEFAULT_FORMAT)
    return DownloadOptions(format_name, with_labels=request.GET.get("labels") != "false")


def _parse_filters(request: HttpRequest) -> dict[str, Any]:
    query = request.GET
    return {
        "search": query.get("q", ""),
        "domain": query.get("domain", ""),
        "mine": "mine" in query,
    }


def _get_viewer_context(
    request: HttpRequest, member: Member, index: corpora.CorpusIndex
) -> dict[str, Any]:
    """Return the template context for one page of the sentences in `index`, and its counts."""
    query, label = request.GET.get("q", "").strip(), request.GET.get("label", "")
    matches = index.search_text(query, label)
    colours = rendering.get_colour_classes(member.assignment.labels)
    page = paginate(request, matches.sentences)
    entities, tokens = index.spans.types.count_values(), index.types.count_values()
    return {
        "query": query,
        "label": label,
        "label_counts": matches.tally,
        "page": page,
        "sentences": rendering.render_sentences(index, page, matches, colours),
        "types": [
            (name, colour, entities.get(name, 0), tokens.get(name, 0))
            for name, colour in colours.items()
        ],
        "common_entities": [
            (" ".join(phrase), name, count)
            for (phrase, name), count in index.phrases.most_common(_MAX_COMMON_ENTITIES)
        ],
        "writers": WRITERS,
    }


def _save_form(
    member: Member, form: DatasetForm, corrects: Dataset | None = None
) -> Dataset | None:
    """Share the dataset in `form`. Return None if the form is unbound or now has errors."""
    if form.is_valid():
        details = dict(form.cleaned_data)
        content = details.pop("file").read()
        with add_errors_to_form(form):
            return share_dataset(member=member, content=content, corrects=corrects, **details)
    return None
