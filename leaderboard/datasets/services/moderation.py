"""Members report datasets; staff exclude them, and exclude or merge domains."""

from django.db import transaction
from django.db.models import Q

from leaderboard.assignments.models import Member
from leaderboard.assignments.services.audit import log_action
from leaderboard.common.text import clean_line
from leaderboard.datasets.models import MAX_DESCRIPTION_LENGTH, Complaint, Dataset, Domain
from leaderboard.jobs.models import JobName
from leaderboard.jobs.services import enqueue
from ner_core.errors import InputError, format_count


def create_complaint(*, member: Member, dataset: Dataset, reason: str) -> None:
    reason = clean_line(reason, field_name="reason", max_length=MAX_DESCRIPTION_LENGTH)
    dataset.complaints.update_or_create(member=member, defaults={"reason": reason})


@transaction.atomic
def set_dataset_excluded(*, actor: Member, dataset: Dataset, excluded: bool) -> None:
    """Exclude or include every version of `dataset`. Either decision deletes its reports."""
    first_id = dataset.first_version_id or dataset.pk
    versions = Dataset.objects.filter(Q(pk=first_id) | Q(first_version=first_id))
    was_excluded = versions.latest("id").is_excluded
    versions.update(is_excluded=excluded)
    report_count, _ = Complaint.objects.filter(dataset__in=versions).delete()
    # Logged by id: the name is the owner's text, which must not remain after their erasure.
    subject = f"dataset {dataset.pk}"
    if excluded != was_excluded:
        log_action(actor, _describe_exclusion(subject, excluded), target=dataset.owner)
    elif report_count:
        action = f"Dismissed {format_count(report_count, 'report')} of {subject}"
        log_action(actor, action, target=dataset.owner)
    enqueue(JobName.RANK_LEADERBOARD, dataset.assignment_id)


@transaction.atomic
def set_domain_excluded(*, actor: Member, domain: Domain, excluded: bool) -> None:
    domain.refresh_from_db()
    if domain.merged_into:
        raise InputError(f'The domain "{domain}" has been merged into "{domain.merged_into}".')
    if domain.is_excluded != excluded:
        Domain.objects.filter(pk=domain.pk).update(is_excluded=excluded)
        log_action(actor, _describe_exclusion(f'the domain "{domain}"', excluded))
        enqueue(JobName.RANK_LEADERBOARD, domain.assignment_id)


def _describe_exclusion(subject: str, excluded: bool) -> str:
    if excluded:
        return f"Excluded {subject} from the leaderboard"
    return f"Put {subject} back on the leaderboard"


@transaction.atomic
def merge_domains(*, actor: Member, source: Domain, target: Domain) -> None:
    target.refresh_from_db()
    if source == target or target.merged_into_id:
        raise InputError("Choose two different domains, neither of which has been merged away.")
    source.datasets.update(domain=target)
    source.aliases.update(merged_into=target)
    Domain.objects.filter(pk=source.pk).update(merged_into=target)
    log_action(actor, f'Merged the domain "{source}" into "{target}"')
    enqueue(JobName.RANK_LEADERBOARD, source.assignment_id)
