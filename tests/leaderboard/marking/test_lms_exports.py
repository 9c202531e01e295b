"""The Canvas and Moodle files, from a roster import to the download."""

import csv
import html
import io
import random
import re
from importlib import import_module

import pytest
from django.apps import apps

from leaderboard.accounts.models import User
from leaderboard.assignments.models import Member
from leaderboard.common.spreadsheets import write_sheet
from leaderboard.marking.exports.moodle import encode_feedback
from leaderboard.marking.models import Mark, Release
from tests.support.roster import HEADER, Lecturer

pytestmark = pytest.mark.usefixtures("fixed_reference_and_deadline")

MOODLE_HEADER = "ID number,Username,Email address\n"


@pytest.fixture
def course(assignment):
    return Lecturer("prof1", "course")


def get_export(person, layout, slug="course"):
    return person.browser.get(f"/a/{slug}/staff/marks/export/?as={layout}")


def get_column(person, layout, heading, slug="course"):
    text = get_export(person, f"{layout}.csv", slug).content.decode("utf-8-sig")
    return [row[heading] for row in csv.DictReader(io.StringIO(text))]


def render_feedback(cell):
    """Return the text that a browser displays for `cell` after Moodle has trimmed it."""
    lines = re.sub(r"<[^>]*>", "", cell.strip()).split("\n")
    collapsed = "\n".join(re.sub(" +", " ", line).lstrip(" ") for line in lines)
    return html.unescape(collapsed).replace("\xa0", " ")


@pytest.mark.parametrize(
    "comment",
    ["- good", "P|R", "=1+1", "<TITLE> & O", "a<=5;-2+3", "- a\n  - b", 'C:\\"x" \\', "&amp;"],
)
def test_comment_reaches_moodle_as_typed(student, lecturer, comment):
    lecturer.mark_report(student, 15, comment)
    [cell] = get_column(lecturer, "moodle", "Feedback", "titles")
    assert render_feedback(cell) == comment
    assert cell[0] not in "=+-@'"


def test_feedback_has_no_cell_that_starts_a_formula():
    rng = random.Random(0)
    for _ in range(2000):
        comment = "".join(rng.choices('=+-@;"\\<>& \na1', k=rng.randint(1, 8))).strip()
        cell = encode_feedback(comment)
        assert render_feedback(cell) == comment
        assert not re.search(r'(^|[;\n])[\s"]*[-+=@]|\\', cell)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("P|R", "P|R"),
        ("%5", "%5"),
        ("Good:\n- clear (mostly)", "Good:\n- clear (mostly)"),
        (" =1+1", "' =1+1"),
        ("a;=cmd|'/c'!A0", "a;'=cmd|'/c'!A0"),
    ],
)
def test_staff_csv_escapes_only_formulas(text, expected):
    content = write_sheet([[text]], "csv", bom=False).decode()
    assert list(csv.reader(io.StringIO(content))) == [[expected]]


def test_number_keeps_its_letter_case(course):
    course.import_roster(HEADER + "A0123456X,Ada,")
    assert User.objects.get_by_natural_key("A0123456x") == course["a0123456x"].user
    assert get_column(course, "moodle", "ID number") == ["A0123456X"]
    assert get_column(course, "moodle", "Username") == ["a0123456x"]
    assert get_column(course, "canvas", "SIS User ID") == ["", "A0123456X"]
    assert get_column(course, "full", "student") == ["A0123456X"]
    assert 'value="A0123456X"' in course.request_member_page("a0123456x").text


def test_import_restores_the_letter_case_of_an_existing_member(course):
    course.import_roster(HEADER + "A0123456X,Ada,")
    Member.objects.update(roster_ids={})
    assert get_column(course, "moodle", "ID number") == ["a0123456x"]
    assert "updated 1" in course.import_roster(HEADER + "A0123456X,Ada,").text
    assert get_column(course, "moodle", "ID number") == ["A0123456X"]


@pytest.mark.parametrize("number", ["A0123457X", "A0123456x"])
def test_corrections_reach_the_files_of_each_of_the_lecturers_assignments(course, number):
    roster = "ID number,Email address\nA0123456X,typo@uni.example"
    for lecturer in (course, Lecturer("prof1", "second")):
        lecturer.import_roster(roster)
    course.request_member_page(
        "a0123456x", action="details", number=number, address="ada@uni.example"
    )
    for slug in ("course", "second"):
        assert get_column(course, "moodle", "ID number", slug) == [number]
        assert get_column(course, "moodle", "Email address", slug) == ["ada@uni.example"]
        assert get_column(course, "canvas", "SIS User ID", slug) == ["", number]


def test_corrected_email_address_survives_the_same_roster_but_not_a_new_address(course):
    course.import_roster(HEADER + "z1,Ada,typo@uni.example")
    course.request_member_page("z1", action="details", number="z1", address="ada@uni.example")
    course.import_roster(HEADER + "z1,Ada,typo@uni.example")
    assert get_column(course, "moodle", "Email address") == ["ada@uni.example"]
    course.import_roster(HEADER + "z1,Ada,new@uni.example")
    assert get_column(course, "moodle", "Email address") == ["new@uni.example"]


def test_students_own_email_address_is_exported_only_at_the_lecturers_request(course):
    course.import_roster(HEADER + "z1,Ada,ada@uni.example")
    User.objects.filter(username="z1").update(email="ada@home.example")
    assert get_column(course, "moodle", "Email address") == ["ada@uni.example"]
    assert "Export ada@home.example instead" in course.request_member_page("z1").text
    course.request_member_page("z1", action="export-address")
    assert get_column(course, "moodle", "Email address") == ["ada@home.example"]


def test_students_without_an_identifier_are_named_before_the_download(course):
    course.import_roster(MOODLE_HEADER + "1,ada,ada@uni.example")
    assert "Content-Disposition" in get_export(course, "moodle.csv&review=true")
    course.import_roster(MOODLE_HEADER + "1,ada,ada@uni.example\n2,bo,")
    course.import_roster("Username,Email address\ncy,cy@uni.example")
    page = get_export(course, "moodle.csv&review=true")
    missing = {
        column: [student.user.username for student in students]
        for column, students in page.context["identifiers"]
    }
    assert missing == {"ID number": ["cy"], "Username": [], "Email address": ["2"]}
    assert ">cy</a>" in page.text
    assert get_column(course, "moodle", "Username") == ["bo", "ada", "cy"]


def test_erased_student_leaves_the_lms_files(student, classmate, lecturer, run_pending_jobs):
    run_pending_jobs()
    lecturer.release_marks()
    lecturer.post_action("erase", classmate, number="z2222222")
    assert get_column(lecturer, "moodle", "ID number", "titles") == ["z1111111"]
    assert get_column(lecturer, "canvas", "SIS User ID", "titles") == ["", "z1111111"]
    assert "erased" not in get_export(lecturer, "moodle.csv&review=true", "titles").text


def test_points_possible_is_the_released_total(
    student, lecturer, run_pending_jobs, update_assignment
):
    run_pending_jobs()
    lecturer.release_marks()
    update_assignment(report_marks=50)
    assert get_column(lecturer, "canvas", "Titles", "titles")[0] == "100"
    lecturer.release_marks("The report is worth more")
    assert get_column(lecturer, "canvas", "Titles", "titles")[0] == "130"


def test_migration_derives_the_total_of_existing_releases(
    student, lecturer, run_pending_jobs, update_assignment
):
    run_pending_jobs()
    lecturer.release_marks()
    update_assignment(report_marks=50)
    correction = lecturer.release_marks("The report is worth more")
    Mark.objects.filter(release=correction).update(lines=[])
    Release.objects.update(full_marks=0)
    migration = import_module("leaderboard.marking.migrations.0004_release_full_marks")
    migration.derive_full_marks(apps, None)
    assert [release.full_marks for release in Release.objects.order_by("number")] == [100, 130]


@pytest.mark.parametrize("layout", ["canvas", "moodle"])
def test_lms_files_are_offered_only_as_csv(student, lecturer, layout):
    options = re.findall(r'<option value="([\w.]+)"', lecturer.get_page("staff/marks/"))
    assert [option for option in options if option.startswith(layout)] == [f"{layout}.csv"]
    assert get_export(lecturer, f"{layout}.xlsx", "titles").status_code == 400
