"""Find datasets and domains."""

from collections.abc import Iterable

from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.shortcuts import get_object_or_404

from leaderboard.assignments import permissions
from leaderboard.assignments.models import Assignment, Member
from leaderboard.common.search import find_matching_ids
from leaderboard.common.text import normalize_text
from leaderboard.datasets.models import Dataset, Domain
from leaderboard.jobs.models import JobName
from ner_core.search_keys import make_search_key

_MAX_SEARCH_WORDS = 10


def get_domains_in_use(assignment: Assignment) -> QuerySet[Domain]:
    """Return the domains of `assignment` that have a dataset which is not withdrawn."""
    has_dataset = Exists(Dataset.objects.filter_active().filter(domain=OuterRef("pk")))
    return assignment.domains.filter(has_dataset).order_by("folded_name")


def get_domain_names(member: Member) -> list[str]:
    return list(get_domains_in_use(member.assignment).values_list("name", flat=True))


def get_available_domains(member: Member) -> QuerySet[Domain]:
    return member.assignment.domains.filter(merged_into=None).order_by("folded_name")


def search_datasets(
    member: Member, *, search: str = "", domain: str = "", mine: bool = False
) -> QuerySet[Dataset]:
    # Only one condition: with both, SQLite may scan all of the assignment's datasets.
    scope = Q(owner=member) if mine else Q(assignment=member.assignment_id)
    datasets = Dataset.objects.filter_active().filter(scope)
    if domain:
        datasets = datasets.filter(domain__folded_name=normalize_text(domain.replace("\0", " ")))
    domains, owners = member.assignment.domains.all(), member.assignment.members.all()
    for word in make_search_key(search.replace("\0", " ")).split()[:_MAX_SEARCH_WORDS]:
        datasets = datasets.filter(
            Q(folded_text__contains=word)
            | Q(domain__in=find_matching_ids(domains, word, "name"))
            | Q(owner__in=find_matching_ids(owners, word, "pseudonym"))
        )
    return datasets


def get_datasets_by_ids(ids: Iterable[int]) -> list[Dataset]:
    """Return the datasets in the order of `ids`."""
    ids = list(ids)
    datasets = Dataset.objects.with_display_relations().in_bulk(ids)
    return [datasets[dataset_id] for dataset_id in ids]


def is_computing_statistics(member: Member) -> bool:
    """Return whether a job to recompute difficulty, separation and disputed labels exists."""
    return member.assignment.jobs.filter(name=JobName.COMPUTE_STATISTICS).exists()


def get_dataset_or_404(member: Member, dataset_id: int) -> Dataset:
    """Return the dataset with `dataset_id` or, if `member` cannot see it, its correction."""
    is_visible = permissions.make_visible_datasets_filter(member)
    visible = Dataset.objects.filter(is_visible).with_display_relations()
    if dataset := visible.filter(pk=dataset_id).first():
        return dataset
    withdrawn = get_object_or_404(member.assignment.datasets, pk=dataset_id)
    return get_object_or_404(visible & get_corrections(withdrawn))


def get_corrections(dataset: Dataset) -> QuerySet[Dataset]:
    """Return the later version of `dataset` that is not withdrawn: one row, or none."""
    first_version_id = dataset.first_version_id or dataset.pk
    return Dataset.objects.filter_active().filter(first_version=first_version_id, pk__gt=dataset.pk)


def get_own_dataset_or_404(member: Member, dataset_id: int) -> Dataset:
    dataset = get_dataset_or_404(member, dataset_id)
    if not permissions.can_change_dataset(member, dataset.owner_id):
        raise PermissionDenied("Only its owner can change a dataset.")
    return dataset
