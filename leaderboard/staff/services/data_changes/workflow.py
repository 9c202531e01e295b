"""The stages of a data change: proposed, read, previewed, and then confirmed or discarded."""

from collections.abc import Collection

from django.db import transaction

from leaderboard.assignments.models import (
    HIDDEN_TESTS,
    Assignment,
    DataChange,
    DataChangeStage,
    DataSplit,
    Member,
    StaffData,
)
from leaderboard.assignments.services import staff_data
from leaderboard.assignments.services.audit import log_action
from leaderboard.jobs.claims import Claim
from leaderboard.jobs.models import JobName
from leaderboard.jobs.services import enqueue
from ner_core.errors import InputError

JOB_NAMES = (JobName.READ_DATA_CHANGE, JobName.PREVIEW_DATA_CHANGE, JobName.APPLY_DATA_CHANGE)
_NOT_PENDING = "That change is no longer waiting: someone has replaced, discarded or confirmed it."


def get_open_change(assignment: Assignment) -> DataChange | None:
    final_stages = [DataChangeStage.APPLIED, DataChangeStage.DISCARDED]
    return assignment.data_changes.exclude(stage__in=final_stages).first()


def propose_data(*, actor: Member, uploads: staff_data.Uploads) -> None:
    with staff_data.store_uploads(uploads) as versions:
        _propose_versions(actor, versions)


@transaction.atomic
def skip_broken_rows(*, actor: Member, version_id: int) -> None:
    """Read the refused version `version_id` again without its broken rows, which its notes list."""
    assignment, change = actor.assignment, get_open_change(actor.assignment)
    versions = change.versions.all() if change else map(assignment.get_data, DataSplit)
    refused = next((v for v in versions if v.pk == version_id and v.can_skip_broken), None)
    if refused is None:
        raise InputError("That file is no longer waiting: it has been replaced, or read again.")
    version = staff_data.copy_data_version(refused)
    version.skips_broken = True
    _propose_versions(actor, [version])


@transaction.atomic
def _propose_versions(actor: Member, versions: Collection[StaffData]) -> None:
    """Add `versions` to the open change, if there is one, and enqueue a new preview."""
    assignment = actor.assignment
    assignment.refresh_from_db(fields=["labels"])
    if not assignment.labels:
        staff_data.add_initial_data(assignment, versions)
        for version in versions:
            log_action(actor, f"Replaced the {str(version).lower()} before the opening")
        return
    previous = get_open_change(assignment)
    if previous and previous.stage == DataChangeStage.CONFIRMED:
        raise InputError("The last change is being applied. Upload again when that has finished.")
    # Create a new row, so that a preview of the previous files cannot confirm these.
    change = assignment.data_changes.create()
    if previous:
        replaced = [version.data_split for version in versions]
        previous.versions.exclude(data_split__in=replaced).update(change=change)
        _mark_discarded(previous)
    for version in versions:
        version.assignment, version.change = assignment, change
        version.save()
    enqueue(JobName.READ_DATA_CHANGE, assignment.pk, change.pk)


def read_change(claim: Claim) -> None:
    assignment, change = claim.assignment, claim.job.get_data_change()
    versions = {DataSplit(version.data_split): version for version in change.versions.all()}
    if DataSplit.TRAINING in versions:
        # Its labels or scheme may differ, so the hidden tests must be read again to match.
        tests = {t: staff_data.copy_data_version(assignment.get_data(t)) for t in HIDDEN_TESTS}
        versions = tests | versions
    labels, readings = staff_data.parse_versions(assignment, versions.values())
    unchanged = [
        data_split
        for data_split, (_, reading) in readings.items()
        if reading.corpus == assignment.get_data(data_split).corpus
    ]
    for data_split in unchanged:
        del readings[data_split], versions[data_split]
    with staff_data.store_parsed_versions(readings), claim.finish_atomically():
        change.versions.filter(data_split__in=unchanged).delete()
        for version in versions.values():
            if version.pk or version.corpus_file or version.problems:
                version.assignment, version.change = assignment, change
                version.save()
        if readings and len(readings) == len(versions):
            change.labels = list(labels)
            enqueue(JobName.PREVIEW_DATA_CHANGE, assignment.pk, change.pk)
        else:
            change.stage = DataChangeStage.REFUSED
        change.save()


@transaction.atomic
def confirm_change(*, actor: Member, change_id: int, reason: str = "") -> None:
    previewed = actor.assignment.data_changes.filter(pk=change_id, stage=DataChangeStage.PREVIEWED)
    if not previewed.update(stage=DataChangeStage.CONFIRMED, confirmed_by=actor, reason=reason):
        raise InputError(_NOT_PENDING)
    enqueue(JobName.APPLY_DATA_CHANGE, actor.assignment_id, change_id)


@transaction.atomic
def discard_change(*, actor: Member, change_id: int) -> None:
    change = get_open_change(actor.assignment)
    if change is None or change.pk != change_id:
        raise InputError(_NOT_PENDING)
    _mark_discarded(change)


def _mark_discarded(change: DataChange) -> None:
    change.assignment.jobs.filter(data_change=change).delete()
    change.stage, change.preview = DataChangeStage.DISCARDED, {}
    change.save()
