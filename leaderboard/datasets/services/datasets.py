"""Share and withdraw datasets, within each member's quota."""

from dataclasses import dataclass
from hashlib import sha256

import numpy as np
from django.db import transaction
from django.utils import timezone
from numpy.typing import NDArray

from leaderboard.assignments import deadlines
from leaderboard.assignments.identifiers import contains_student_number
from leaderboard.assignments.models import Assignment, DataSplit, Member, Role
from leaderboard.common import storage
from leaderboard.common.confusables import find_confusable
from leaderboard.common.text import clean_display_name, clean_line, normalize_text
from leaderboard.datasets import models
from leaderboard.datasets.models import Dataset, Domain, Screening, SentenceHash
from leaderboard.datasets.queries.datasets import get_domains_in_use
from leaderboard.datasets.queries.overlap import get_overlap_notes, to_signed_hashes
from leaderboard.datasets.services.pos_tagging import fill_missing_pos_tags
from leaderboard.jobs.models import JobName
from leaderboard.jobs.services import enqueue
from ner_core.errors import InputError
from ner_core.formats import UPLOAD_LIMITS
from ner_core.formats.compatibility import describe_incompatibilities
from ner_core.overlap import hash_sentences
from ner_core.packing import pack_corpus
from ner_core.schemes import find_spans
from ner_core.screening import is_mostly_copied
from ner_core.search_keys import make_search_key, remove_invisible_characters
from ner_core.task_data import read_test_set


@dataclass(frozen=True)
class DatasetQuota:
    """The slots and uploads that a member has used."""

    member: Member
    used_slots: frozenset[int]
    upload_count: int

    @classmethod
    def for_member(cls, member: Member) -> DatasetQuota:
        rows = list(member.datasets.values_list("slot", "withdrawn_at"))
        return cls(member, frozenset(slot for slot, withdrawn in rows if not withdrawn), len(rows))

    @property
    def uploads_left(self) -> int:
        return max(0, self.member.assignment.upload_limit - self.upload_count)

    @property
    def free_slot(self) -> int:
        return min(set(range(1, len(self.used_slots) + 2)) - self.used_slots)

    def get_rejection_reason(self, *, is_correction: bool = False) -> str | None:
        assignment = self.member.assignment
        if reason := deadlines.get_closed_reason(assignment):
            return reason
        if not self.uploads_left:
            return (
                f"You have used all {assignment.upload_limit} of your uploads, withdrawn datasets "
                "included. Ask your lecturer if you need more."
            )
        if len(self.used_slots) >= assignment.dataset_limit and not is_correction:
            return (
                f"You hold {len(self.used_slots)} of {assignment.dataset_limit} datasets. "
                "Withdraw one of them, then upload this one."
            )
        return None


def share_dataset(
    *,
    member: Member,
    content: bytes,
    name: str,
    domain: str,
    description: str = "",
    corrects: Dataset | None = None,
    nonce: str = "",
) -> Dataset:
    """Store `content` as a dataset of `member`, or as the next version of `corrects`.

    `nonce` identifies a form or a draft: repeated with the same details, it creates one dataset.
    """
    details = repr((nonce, name, domain, description)).encode()
    digest = sha256(details + content).hexdigest() if nonce else ""
    if duplicate := _check_upload(member, digest, corrects):
        return duplicate
    assignment = member.assignment
    name = clean_line(name, field_name="name", max_length=models.MAX_NAME_LENGTH)
    domain = clean_line(domain, field_name="domain", max_length=models.MAX_DOMAIN_LENGTH)
    description = clean_line(
        description,
        field_name="description",
        max_length=models.MAX_DESCRIPTION_LENGTH,
        required=False,
    )
    public_text = f"{name} {domain} {description}"
    if member.role == Role.STUDENT and contains_student_number(member, public_text):
        raise InputError(
            "Classmates would see your student number in the dataset's name, domain or "
            "description. Leave it out."
        )

    training = assignment.get_data(DataSplit.TRAINING)
    parsed = read_test_set(content, labels=assignment.labels, needs_pos=False, limits=UPLOAD_LIMITS)
    corpus, has_automatic_pos = fill_missing_pos_tags(parsed.corpus, training)
    hashes = hash_sentences(corpus)
    dataset = Dataset(
        assignment=assignment,
        owner=member,
        name=name,
        description=description,
        folded_text=make_search_key(f"{name} {description}")[: models.MAX_FOLDED_LENGTH],
        entity_count=len(find_spans(corpus)),
        has_automatic_pos=has_automatic_pos,
        request_digest=digest,
        notes=[
            *parsed.notes,
            *get_overlap_notes(hashes, training, exclude=corrects),
            *describe_incompatibilities(corpus),
        ],
    )
    dataset.set_corpus_statistics(corpus)
    if is_mostly_copied(corpus, training.load_sentence_hashes()):
        dataset.screening = Screening.COPIED

    packed = pack_corpus(corpus)
    with (
        storage.save_with_rollback("datasets", packed) as dataset.corpus_file,
        transaction.atomic(),
    ):
        assignment.refresh_from_db(fields=["released_at"])
        if duplicate := _check_upload(member, digest, corrects):
            storage.delete_on_commit(dataset.corpus_file)
            return duplicate
        if assignment.get_data(DataSplit.TRAINING) != training:
            dataset.screening = Screening.PENDING
        quota = DatasetQuota.for_member(member)
        dataset.slot, dataset.upload_number = quota.free_slot, quota.upload_count + 1
        if corrects:
            withdraw_dataset(dataset=corrects)
            corrects.refresh_from_db(fields=["is_excluded"])
            dataset.slot, dataset.version = corrects.slot, corrects.version + 1
            dataset.first_version_id = corrects.first_version_id or corrects.pk
            dataset.is_excluded = corrects.is_excluded
        dataset.domain = _get_or_create_domain(assignment, domain)
        dataset.save()
        if corrects:
            corrects.complaints.update(dataset=dataset)
        index_sentences(dataset, hashes)
        enqueue(JobName.SCORE_DATASETS, assignment.pk)
    return dataset


def _check_upload(member: Member, digest: str, corrects: Dataset | None) -> Dataset | None:
    """Return the dataset already created with `digest`, if any; otherwise enforce the quota."""
    # Read the quota first, or a duplicate stored between the reads would only appear to exhaust it.
    reason = DatasetQuota.for_member(member).get_rejection_reason(is_correction=bool(corrects))
    duplicates = member.datasets.filter_active().filter(request_digest=digest)
    if digest and (duplicate := duplicates.first()):
        return duplicate
    deadlines.raise_if_rejected(reason)
    return None


def _get_or_create_domain(assignment: Assignment, name: str) -> Domain:
    """Return the domain that `name` refers to, ignoring case and invisible characters.

    A new name that looks like that of a domain in use raises `InputError`. It is not merged, since
    it may be a different word, as "F1" and "FI" are. Call this inside a transaction.
    """
    name = clean_display_name(name, field_name="domain", max_length=models.MAX_DOMAIN_LENGTH)
    key = normalize_text(name)
    equivalents = [
        domain
        for domain in assignment.domains.order_by("pk")
        if remove_invisible_characters(domain.folded_name) == remove_invisible_characters(key)
    ]
    if equivalents:
        domain = next((d for d in equivalents if d.folded_name == key), equivalents[0])
        return domain.merged_into or domain
    names_in_use = get_domains_in_use(assignment).values_list("name", flat=True)
    if existing := find_confusable(name, names_in_use):
        raise InputError(
            f'The domain "{name}" looks like the existing domain "{existing}". Pick that one from '
            "the list, or type a name that is easier to tell apart."
        )
    return assignment.domains.create(name=name, folded_name=key)


@transaction.atomic
def withdraw_dataset(*, dataset: Dataset) -> None:
    deadlines.raise_if_released(dataset.assignment)
    active_row = Dataset.objects.filter_active().filter(pk=dataset.pk)
    if not active_row.update(withdrawn_at=timezone.now()):
        raise InputError(f'"{dataset.name}" has already been withdrawn.')
    enqueue(JobName.RANK_LEADERBOARD, dataset.assignment_id)


def index_sentences(dataset: Dataset, hashes: NDArray[np.uint64]) -> None:
    SentenceHash.objects.bulk_create(
        SentenceHash(dataset=dataset, value=value) for value in to_signed_hashes(hashes)
    )
