import csv
import io
import zipfile
from datetime import timedelta

import openpyxl
import pytest
from django.apps import apps
from django.core.files.storage import default_storage
from django.db import connection
from django.test.utils import CaptureQueriesContext

from leaderboard.assignments.models import Member, Role
from leaderboard.assignments.services.members import add_members
from leaderboard.submissions.services.reports import submit_report
from tests.support import factories
from tests.support.marking import AVERAGE_ARCHIVE, ON_TIME, PDF

pytestmark = pytest.mark.usefixtures("fixed_reference_and_deadline")

NAME = "=1+1 <b>Zoë</b>"


@pytest.fixture
def zoe(enrol_member, lecturer, run_pending_jobs):
    """A marked student whose name, dataset name and comment look like formulas."""
    person = enrol_member("0012345", name=NAME)
    person.share_dataset(name="=2+2")
    person.submit_archive(AVERAGE_ARCHIVE, at=ON_TIME)
    lecturer.mark_report(person, 15, "@SUM(A1)")
    run_pending_jobs()
    return person


def get_export(person, layout):
    response = person.browser.get(f"/a/titles/staff/marks/export/?as={layout}")
    assert response.status_code == 200
    return response


def parse_csv(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))


def test_the_mark_and_the_bonus_are_exported_apart_and_text_stays_text(zoe, lecturer):
    assert "-draft.csv" in get_export(lecturer, "full.csv")["Content-Disposition"]
    lecturer.release_marks()
    header, row = parse_csv(get_export(lecturer, "full.csv").content)
    cells = dict(zip(header, row, strict=True))
    assert (cells["mark"], cells["bonus"], cells["total"]) == ("66.67", "20.00", "86.67")
    assert (cells["name"], cells["comment"]) == (f"'{NAME}", "'@SUM(A1)")

    content = get_export(lecturer, "full.xlsx").content
    header, row = openpyxl.load_workbook(io.BytesIO(content)).active
    cells = {title.value: (c.value, c.data_type) for title, c in zip(header, row, strict=True)}
    assert (cells["student"], cells["name"]) == (("0012345", "s"), (NAME, "s"))
    assert (cells["mark"], cells["bonus"]) == ((66.67, "n"), (20, "n"))


def test_the_layouts_of_canvas_and_moodle(zoe, lecturer):
    ids = {"canvas_name": "Ng, Zoë", "canvas_id": "77", "sis_user_id": "0012345", "section": "T1"}
    Member.objects.filter(pk=zoe.member.pk).update(roster_ids=ids | {"email": "Z@example.edu"})
    assert parse_csv(get_export(lecturer, "canvas.csv").content) == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Titles", "Titles bonus"],
        ["Points Possible", "", "", "", "", "100", "0"],
        ["Ng, Zoë", "77", "0012345", "", "T1", "66.67", "20.00"],
    ]
    assert parse_csv(get_export(lecturer, "moodle.csv").content) == [
        ["ID number", "Username", "Email address", "Titles", "Titles bonus", "Feedback"],
        ["0012345", "0012345", "Z@example.edu", "66.67", "20.00", "&#64;SUM(A1)"],
    ]


def test_a_name_stays_text_on_every_page_of_marks(zoe, lecturer):
    lecturer.post_action("extend", zoe, until="2026-05-20T12:00", reason="<b>Zoë</b>")
    pk = zoe.member.pk
    for page in ("", f"students/{pk}/", "reports/", f"reports/{pk}/", "extensions/", "log/"):
        text = lecturer.get_page(f"staff/marks/{page}")
        assert "&lt;b&gt;Zoë" in text
        assert "<b>" not in text


def test_queries_do_not_grow_with_the_class(assignment, zoe, lecturer, get_marks):
    def add_students(first, count):
        people = {f"z3{number:06}": "" for number in range(first, first + count)}
        for member in add_members(assignment=assignment, people=people, role=Role.STUDENT):
            submission = member.submissions.create(number=1, received_at=ON_TIME, verdict="ok")
            member.reports.create(submission=submission, received_at=ON_TIME)
            member.overrides.create(part="mark", value=1, reason="Why")

    def count_queries():
        pages = ("", "export/?as=full.xlsx", "export/?as=canvas.csv", "reports/", "release/")
        with CaptureQueriesContext(connection) as queries:
            for page in pages:
                assert lecturer.browser.get(f"/a/titles/staff/marks/{page}").status_code == 200
            get_marks()
        return len(queries)

    add_students(0, 3)
    small_class_count = count_queries()
    add_students(3, 597)
    assert count_queries() == small_class_count


def test_the_archive_holds_the_whole_assignment(zoe, lecturer):
    submit_report(member=zoe.get_member(), content=PDF, received_at=ON_TIME - timedelta(days=1))
    lecturer.release_marks()
    response = lecturer.browser.get("/a/titles/staff/marks/archive/")
    zip_file = zipfile.ZipFile(io.BytesIO(response.getvalue()))
    assert zip_file.read("submissions/0012345/1.tar.gz") == AVERAGE_ARCHIVE
    assert [zip_file.read(name) for name in zip_file.namelist() if name.endswith(".pdf")] == [PDF]
    assert zip_file.read("marks.csv") == get_export(lecturer, "full.csv").content
    assert b"Hiddenoutofdomain" in zip_file.read("data/out_of_domain.jsonl")
    assert b"Lindo" in zip_file.read(f"datasets/{zoe.member.datasets.get().pk}.jsonl")
    assert b"Made release 1" in zip_file.read("log.csv")
    assert parse_csv(zip_file.read("datasets.csv"))[1][3] == "'=2+2"


def test_erasing_leaves_nothing_that_names_the_student(
    zoe, student, lecturer, run_pending_jobs, django_capture_on_commit_callbacks
):
    student.submit_archive(factories.make_word_archive("nothing"), at=ON_TIME)
    lecturer.mark_report(student, 1)
    lecturer.post_action("override", zoe, part="mark", value="70", reason="Zoë was ill")
    run_pending_jobs()
    assert "still owed a mark" in lecturer.post_action("erase", zoe, number="0012345").text
    lecturer.release_marks()
    archive = zoe.member.submissions.get().archive_file
    assert "nothing was erased" in lecturer.post_action("erase", zoe, number="12345").text
    with django_capture_on_commit_callbacks(execute=True):
        assert lecturer.post_action("erase", zoe, number="0012345").status_code == 302
    run_pending_jobs()

    stored = repr([list(model.objects.values()) for model in apps.get_models()])
    assert not [text for text in ("0012345", "Zoë", "@SUM") if text in stored]
    assert not default_storage.exists(archive)
    assert zoe.browser.get("/a/titles/").status_code == 302
    ranked = [(row["rank"], row["bonus"]) for row in student.get_ranking("contest") if row["rank"]]
    assert ranked == [(1, 20), (2, 19)]
    assert "Erased student" in lecturer.get_page(f"staff/marks/students/{zoe.member.pk}/")
