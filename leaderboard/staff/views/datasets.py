"""The Datasets tab, on which staff review reported and suspect datasets, and merge domains."""

from django.db.models import Count, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from leaderboard.assignments import permissions
from leaderboard.assignments.models import Member
from leaderboard.assignments.views.pages import member_page, render_page
from leaderboard.common.http import add_errors_to_form, get_post_data
from leaderboard.datasets.models import Complaint, Dataset, Screening
from leaderboard.datasets.queries.datasets import get_available_domains, get_dataset_or_404
from leaderboard.datasets.services import moderation
from leaderboard.staff.forms.datasets import MergeDomainsForm
from leaderboard.staff.queries.datasets import (
    find_contaminated_datasets,
    find_partly_labelled_datasets,
)


@member_page
def show_datasets(request: HttpRequest, member: Member) -> HttpResponse:
    permissions.require_staff(member)
    domains = get_available_domains(member)
    form = MergeDomainsForm(domains, **get_post_data(request))
    if form.is_valid():
        with add_errors_to_form(form):
            moderation.merge_domains(actor=member, **form.cleaned_data)
            return redirect("staff-datasets", member.assignment.slug)
    active = Dataset.objects.filter_active().filter(assignment=member.assignment_id)
    active = active.select_related("owner__user")
    excluded = Dataset.objects.filter(assignment=member.assignment_id, is_excluded=True)
    moderated_ids = excluded.values("pk").union(Complaint.objects.values("dataset"))
    moderated = active.filter(pk__in=moderated_ids).order_by("is_excluded", "id")
    included = active.filter(is_excluded=False).order_by("id")
    in_domain = Dataset.objects.filter_active().filter(domain=OuterRef("pk")).values("domain")
    context = {
        "form": form,
        "contaminations": find_contaminated_datasets(member.assignment),
        "partly_labelled": find_partly_labelled_datasets(included),
        "copied": included.filter(screening=Screening.COPIED),
        "incompatible": included.filter(screening=Screening.INCOMPATIBLE),
        "moderated": moderated.prefetch_related("complaints__member__user"),
        "domains": domains.annotate(
            dataset_count=in_domain.annotate(count=Count("*")).values("count"),
            owner_count=in_domain.annotate(count=Count("owner", distinct=True)).values("count"),
        ),
    }
    return render_page(request, member, "staff/datasets.html", **context)


@require_POST
@member_page
def exclude_dataset(request: HttpRequest, member: Member, dataset_id: int) -> HttpResponse:
    permissions.require_staff(member)
    dataset = get_dataset_or_404(member, dataset_id)
    excluded = "exclude" in request.POST
    moderation.set_dataset_excluded(actor=member, dataset=dataset, excluded=excluded)
    return redirect("staff-datasets", member.assignment.slug)


@require_POST
@member_page
def exclude_domain(request: HttpRequest, member: Member, domain_id: int) -> HttpResponse:
    permissions.require_staff(member)
    domain = get_object_or_404(member.assignment.domains, pk=domain_id)
    moderation.set_domain_excluded(actor=member, domain=domain, excluded="exclude" in request.POST)
    return redirect("staff-datasets", member.assignment.slug)
