"""A gradebook of some students must agree with that of the whole class, which a release uses."""

import pytest

from leaderboard.assignments.models import DataSplit, Member
from leaderboard.marking.queries.gradebook import Gradebook
from leaderboard.marking.queries.releases import get_official_marks
from leaderboard.marking.queries.student_statuses import StudentIndex, StudentStatus
from leaderboard.submissions.models import Evaluation, Run
from tests.support.marking import AVERAGE_ARCHIVE, ON_TIME, PERFECT_ARCHIVE, parse_sydney_time

pytestmark = pytest.mark.usefixtures("fixed_reference_and_deadline")


def summarise_entry(entry):
    return entry.student.pk, entry.statuses, entry.mark.rank, entry.mark.lines


def test_each_student_alone_gets_the_rank_mark_and_statuses_of_the_whole_class(
    assignment, enrol_member, tutor, lecturer, run_pending_jobs
):
    students = [enrol_member(f"z500000{number}") for number in range(9)]
    best, tied, also_tied, late, left, disqualified, withheld, waiting, _ = students
    for person in (best, left, disqualified, withheld, tutor):
        person.submit_archive(PERFECT_ARCHIVE, at=ON_TIME)
    for person in (tied, also_tied):
        person.submit_archive(AVERAGE_ARCHIVE, at=ON_TIME)
    late.submit_archive(PERFECT_ARCHIVE, at=parse_sydney_time("2026-05-11 12:00"))
    run_pending_jobs()
    waiting.submit_archive(AVERAGE_ARCHIVE, at=ON_TIME)
    lecturer.mark_report(best, 15)
    Member.objects.filter(pk=left.member.pk).update(is_active=False)
    Member.objects.filter(pk=disqualified.member.pk).update(is_disqualified=True)
    Member.objects.filter(pk=withheld.member.pk).update(is_withheld=True)
    runs = Run.objects.filter(test__data_split=DataSplit.OUT_OF_DOMAIN, round=3)
    runs.filter(evaluation__submission__owner=best.member).update(token_fp=100)
    runs.filter(evaluation__submission__owner=tied.member).update(verdict="system_error")
    Run.objects.filter(evaluation__submission__owner=late.member, round=3).delete()
    Evaluation.objects.filter(submission__owner=also_tied.member).update(is_retired=True)

    entries = Gradebook(assignment).entries
    assert [entry.mark.rank for entry in entries] == [1, 2, 2, *[None] * 5]
    for entry in entries:
        (single_entry,) = Gradebook(assignment, [entry.student.pk]).entries
        assert summarise_entry(single_entry) == summarise_entry(entry)
    statuses = StudentIndex(assignment).get_statuses()
    assert statuses == {
        status: {entry.student.pk for entry in entries if status in entry.statuses}
        for status in StudentStatus
    }
    running_ids = {person.member.pk for person in (also_tied, late, waiting)}
    assert statuses[StudentStatus.RUNNING] == running_ids
    assert statuses[StudentStatus.SYSTEM_ERROR] == {tied.member.pk}

    page, count, _ = get_official_marks(assignment, slice(1, 6))
    all_marks = get_official_marks(assignment).marks
    assert ([m.lines for m in page], count) == ([m.lines for m in all_marks[1:6]], 7)
