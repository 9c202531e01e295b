"""The Reference tab, on which a lecturer selects the reference and the baselines."""

from functools import partial
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from leaderboard.assignments import permissions, queries
from leaderboard.assignments.models import Member, Reference, ReferenceRole
from leaderboard.assignments.queries import get_auxiliary_problems
from leaderboard.assignments.services import reference_selection
from leaderboard.assignments.services.baselines import add_baseline, remove_baseline
from leaderboard.assignments.views.pages import member_page, render_page
from leaderboard.common.http import add_errors_to_form, get_post_data
from leaderboard.common.middleware import allow_large_uploads
from leaderboard.marking.services.mark_changes import preview_mark_changes
from leaderboard.staff.forms.reference import ArchiveForm, BuiltInForm, ClassifierForm, ProposalForm
from ner_core.classifiers import catalogue


@allow_large_uploads
@member_page
def show_reference(request: HttpRequest, member: Member) -> HttpResponse:
    permissions.require_lecturer(member)
    assignment = member.assignment
    if name := request.POST.get("remove"):
        remove_baseline(actor=member, classifier=name)
        return redirect("staff-reference", assignment.slug)
    if "retry" in request.POST:
        reference_selection.retry_refused_training(actor=member)
        return redirect("staff-reference", assignment.slug)
    if (proposal_form := ProposalForm(request.POST)).is_valid():
        reference_selection.resolve_proposal(actor=member, **proposal_form.cleaned_data)
        return redirect("staff-reference", assignment.slug)

    selected = queries.get_selected_reference(assignment)
    page_forms = _make_forms(request, selected)
    for form in page_forms.values():
        if form.is_valid():
            with add_errors_to_form(form):
                _save_form(form, member)
                return redirect("staff-reference", assignment.slug)

    jobs = queries.get_training_jobs(assignment).filter_pending()
    stages = dict(jobs.values_list("reference", "stage"))
    active = assignment.get_active_reference()
    visible = {baseline.pk: baseline for baseline in queries.get_visible_baselines(assignment)}
    baselines = assignment.references.filter(role=ReferenceRole.BASELINE).order_by("id")
    failed = queries.get_failed_reference(assignment)
    auxiliary_problems = get_auxiliary_problems(assignment)
    context: dict[str, Any] = {
        "active": active,
        "scores": active and _get_hidden_scores(active),
        "unavailable_reason": queries.get_reference_unavailable_reason(assignment),
        "selected": selected,
        "selected_stage": stages.get(selected.pk) if selected else None,
        "failed": failed,
        "auxiliary_problems": auxiliary_problems,
        "can_retry": failed or auxiliary_problems or any(b.problem for b in baselines),
        "baselines": [(visible.get(b.pk, b), b.pk in visible, stages.get(b.pk)) for b in baselines],
        "is_busy": bool(stages),
        "catalogue": catalogue.CLASSIFIER_GROUPS,
    }
    if proposed := queries.get_proposed_reference(assignment):
        resolve = reference_selection.resolve_proposal
        adopt = partial(resolve, actor=member, reference_id=proposed.pk, adopt=True)
        context |= {"proposed": proposed, "proposed_scores": _get_hidden_scores(proposed)}
        context["changes"] = preview_mark_changes(assignment, adopt)
    return render_page(request, member, "staff/reference.html", **page_forms, **context)


def _get_hidden_scores(reference: Reference) -> QuerySet[Any]:
    return reference.hidden_scores.select_related("test").order_by("test__data_split")


def _make_forms(request: HttpRequest, selected: Reference | None) -> dict[str, forms.Form]:
    """Return the page's forms by name. Only the one that the POST names is bound."""
    classifier = selected.classifier if selected else ""
    base_name = classifier.removeprefix(catalogue.BAGGED_PREFIX)
    specs: dict[str, tuple[type[forms.Form], dict[str, object]]] = {
        "built_in": (BuiltInForm, {"classifier": base_name, "bagged": base_name != classifier}),
        "own": (ArchiveForm, {}),
        "baseline": (ClassifierForm, {"classifier": catalogue.PLAIN_CLASSIFIER}),
    }
    page_forms = {}
    for name, (form_class, initial) in specs.items():
        data = get_post_data(request) if request.POST.get("form") == name else {}
        page_forms[name] = form_class(initial=initial, auto_id=f"{name}_%s", **data)
    if not (selected and (selected.word_lists_file or selected.private_data_file)):
        del page_forms["built_in"].fields["keep_additions"]
    return page_forms


def _save_form(form: forms.Form, member: Member) -> None:
    values = form.cleaned_data
    if isinstance(form, BuiltInForm):
        reference_selection.select_built_in_reference(
            actor=member,
            classifier=form.classifier_name,
            word_lists=values["word_lists"] and values["word_lists"].read(),
            private_data=values["private_data"],
            keep_additions=values.get("keep_additions", False),
        )
    elif isinstance(form, ClassifierForm):
        add_baseline(actor=member, classifier=form.classifier_name)
    else:
        reference_selection.select_archive_reference(actor=member, archive=values["archive"].read())
