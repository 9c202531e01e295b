"""Store an assignment's training set and hidden tests as uploaded, and parse them in a worker."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial

from django.core.files.base import File
from django.db import transaction

from leaderboard.accounts.models import User
from leaderboard.assignments.models import Assignment, DataSplit, Role, StaffData
from leaderboard.assignments.services.members import add_members
from leaderboard.assignments.services.reference_scheduling import enqueue_initial_references
from leaderboard.common.storage import load_file, save_with_rollback
from leaderboard.jobs.models import JobName
from leaderboard.jobs.services import enqueue
from ner_core.errors import InputError, escape_unprintable
from ner_core.formats import ParsedCorpus
from ner_core.overlap import hash_sentences
from ner_core.packing import pack_corpus
from ner_core.task_data import read_test_set, read_training_set

Uploads = Mapping[DataSplit, "bytes | File[bytes]"]


def create_assignment(*, assignment: Assignment, lecturer: User, uploads: Uploads) -> None:
    with store_uploads(uploads) as versions:
        save_new_assignment(assignment, lecturer, versions)


@transaction.atomic
def save_new_assignment(
    assignment: Assignment, lecturer: User, versions: Iterable[StaffData]
) -> None:
    if Assignment.objects.filter(slug=assignment.slug).exists():
        raise InputError(f'The short name "{assignment.slug}" has been taken; choose another.')
    assignment.save()
    add_members(assignment=assignment, people={lecturer.username: ""}, role=Role.LECTURER)
    add_initial_data(assignment, versions)


def add_initial_data(assignment: Assignment, versions: Iterable[StaffData]) -> None:
    """Save `versions` and queue their parsing. No result depends on them, so skip the preview."""
    assignment.staff_data.add(*versions, bulk=False)
    enqueue(JobName.READ_STAFF_DATA, assignment.pk)


@contextmanager
def store_uploads(uploads: Uploads) -> Iterator[list[StaffData]]:
    """Store `uploads` and yield their unsaved versions. Delete the files if the block raises."""
    with ExitStack() as stack:
        yield [
            StaffData(
                data_split=split,
                upload_name=escape_unprintable(getattr(upload, "name", "")),
                upload_file=stack.enter_context(save_with_rollback("staff-uploads", upload)),
            )
            for split, upload in uploads.items()
        ]


def copy_data_version(version: StaffData) -> StaffData:
    """Return an unsaved version with the same upload as `version`."""
    fields = "data_split", "upload_name", "upload_file", "skips_broken"
    return StaffData(**{field: getattr(version, field) for field in fields})


def open_assignment(
    assignment: Assignment, *, atomic: Callable[[], AbstractContextManager[None]]
) -> None:
    """Parse the three files and open `assignment`, or save their problems for the staff page."""
    if assignment.labels:
        return
    versions = list(map(assignment.get_data, DataSplit))
    labels, parsed_versions = parse_versions(assignment, versions)
    with store_parsed_versions(parsed_versions), atomic():
        for version in versions:
            version.save()
        was_replaced = versions != list(map(assignment.get_data, DataSplit))
        if not was_replaced and not any(version.problems for version in versions):
            assignment.labels = list(labels)
            assignment.save(update_fields=["labels"])
            enqueue_initial_references(assignment)
            enqueue(JobName.TRAIN_POS_TAGGER, assignment.pk)


def parse_versions(
    assignment: Assignment, versions: Iterable[StaffData]
) -> tuple[Sequence[str], dict[DataSplit, tuple[StaffData, ParsedCorpus]]]:
    """Return the labels and the valid `versions` with their corpora. Set `problems` on the others.

    The tests are checked against the training set in `versions`, or else the active one.
    """
    tests = {DataSplit(version.data_split): version for version in versions}
    results = {}
    labels: Sequence[str] = assignment.labels
    has_pos = assignment.get_data(DataSplit.TRAINING).has_pos
    if training := tests.pop(DataSplit.TRAINING, None):
        parsed, labels = _parse_upload(training, read_training_set) or (None, ())
        if parsed:
            results[DataSplit.TRAINING], has_pos = (training, parsed), bool(parsed.corpus.pos)
    read_test = partial(read_test_set, labels=labels, needs_pos=has_pos)
    for split, test in tests.items():
        test.problems, test.can_skip_broken = [], False
        if labels and (parsed := _parse_upload(test, read_test)):
            results[split] = test, parsed
    return labels, results


@contextmanager
def store_parsed_versions(
    results: Mapping[DataSplit, tuple[StaffData, ParsedCorpus]],
) -> Iterator[None]:
    """Store each parsed corpus and set its version's fields. The block must save the versions."""
    with ExitStack() as stack:
        for version, parsed in results.values():
            corpus, version.notes = parsed.corpus, parsed.notes
            version.set_corpus_statistics(corpus)
            contents = pack_corpus(corpus), hash_sentences(corpus).tobytes()
            version.corpus_file, version.hashes_file = (
                stack.enter_context(save_with_rollback("staff-data", data)) for data in contents
            )
        yield


def _parse_upload[T](version: StaffData, reader: Callable[..., T]) -> T | None:
    data = load_file(version.upload_file)
    version.problems, version.can_skip_broken = [], False
    try:
        return reader(data, skip_broken=version.skips_broken)
    except InputError as error:
        version.problems = error.problems
    with suppress(InputError):
        reader(data, skip_broken=True)
        version.can_skip_broken = True
    return None
