import io
from datetime import timedelta

import openpyxl
import pytest
from django.utils import timezone

from leaderboard.marking.models import ReportMark
from leaderboard.submissions.services.reports import submit_report
from tests.support.marking import ON_TIME, PDF

pytestmark = pytest.mark.usefixtures("fixed_reference_and_deadline")


@pytest.fixture(autouse=True)
def submit_two_reports(fixed_reference_and_deadline, student, classmate):
    for person in (student, classmate):
        submit_report(member=person.get_member(), content=PDF, received_at=ON_TIME)


def import_sheet(person, content, **fields):
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    return person.browser.post("/a/titles/staff/marks/reports/", {"file": file, **fields})


def get_report_marks():
    rows = ReportMark.objects.order_by("student__user__username")
    return [(mark.student.user.username, float(mark.value), mark.comment) for mark in rows]


def test_the_pdf_is_shown_beside_the_form_and_saving_leads_to_the_next(student, classmate, tutor):
    report = student.member.reports.get()
    page = tutor.get_page(f"staff/marks/reports/{student.member.pk}/")
    assert f'<iframe class="pdf" src="{report.get_absolute_url()}#' in page
    pdf = tutor.browser.get(report.get_absolute_url())
    assert (pdf.content, pdf["Content-Type"]) == (PDF, "application/pdf")
    assert "script-src 'none'" in pdf["Content-Security-Policy"]
    assert tutor.mark_report(student, 21).status_code == 400
    assert tutor.mark_report(student, 20).url.endswith(f"/{classmate.member.pk}/")


def test_two_tutors_do_not_overwrite_each_others_marks(student, tutor, lecturer):
    page = f"/a/titles/staff/marks/reports/{student.member.pk}/"
    expected_state = tutor.browser.get(page).context["expected_state"]
    lecturer.mark_report(student, 18)
    response = tutor.browser.post(
        page, {"value": 5, "comment": "Typed at length", "expected_state": expected_state}
    )
    assert "z9000001 gave 18 of 20" in response.text
    assert "Typed at length" in response.text
    assert get_report_marks() == [("z1111111", 18, "")]


def test_a_student_uploads_a_report_alone(student, update_assignment):
    update_assignment(due_date=timezone.now().date() + timedelta(days=3))

    def upload(content):
        return student.browser.post("/a/titles/reports/", {"report-file": io.BytesIO(content)})

    assert "not a PDF" in upload(b"PK a Word file").text
    assert "larger than 5 MB" in upload(PDF + bytes(6_000_000)).text
    upload(PDF + b" again")
    report = student.api.get("/api/v1/assignments/titles/report").json()
    assert student.api.get(f"/api/v1/reports/{report['id']}/download").content == PDF + b" again"


@pytest.mark.parametrize(
    "content",
    [
        "Student number,Report mark,Comment\nz1111111,17.5,Good\nz2222222,9,\n",
        "\ufeffReports\r\n\r\nzID;Grade;Feedback\r\n Z1111111 ;17,5;Good\r\n;\r\nz2222222;9,0;",
        "comment\tMARK\tusername\nGood\t17.50 / 20\tz1111111\n\t9/20\tz2222222\n\t-\tz3333333",
    ],
)
def test_marks_are_imported_as_people_save_them(tutor, content):
    assert import_sheet(tutor, content).status_code == 302
    assert get_report_marks() == [("z1111111", 17.5, "Good"), ("z2222222", 9, "")]


def test_the_exported_marking_sheet_can_be_imported(student, classmate, tutor):
    sheet = tutor.browser.get("/a/titles/staff/marks/reports/sheet/").content
    workbook, saved = openpyxl.load_workbook(io.BytesIO(sheet)), io.BytesIO()
    workbook.active["D2"], workbook.active["E2"], workbook.active["D3"] = 12.25, "Two\nlines", 0
    workbook.save(saved)
    import_sheet(tutor, saved.getvalue())
    assert get_report_marks() == [("z1111111", 12.25, "Two\nlines"), ("z2222222", 0, "")]
    submit_report(member=student.get_member(), content=PDF + b"2", received_at=ON_TIME)
    assert (
        "Row 2: z1111111 has submitted another report" in import_sheet(tutor, saved.getvalue()).text
    )


def test_one_invalid_row_stops_the_import_and_each_is_named(tutor):
    rows = ["z1111111,10", "z2222222,21", "z404,3", "z2222222,75%", "z1111111,11", ",4"]
    response = import_sheet(tutor, "\n".join(["student,mark", *rows]))
    assert list(response.context["form"].non_field_errors()) == [
        "Row 3: a mark must be from 0 to 20, not 21.",
        'Row 4: no student here has the number "z404".',
        'Row 5: "75%" is not a mark out of 20; write it as in 17.5.',
        "Row 6: z1111111 has another mark or comment in row 2.",
        'Row 7: no student here has the number "".',
    ]
    assert not get_report_marks()
    assert "needs a header row" in import_sheet(tutor, "z1111111,10").text


def test_an_import_replaces_a_mark_only_when_told_to(student, tutor):
    tutor.mark_report(student, 18, "Kept")
    assert "marked already (18)" in import_sheet(tutor, "student,mark\nz1111111,10").text
    import_sheet(tutor, "student,mark\nz1111111,10", replace="on")
    assert get_report_marks() == [("z1111111", 10, "Kept")]
    assert "Gave the report 10 of 20 (it was 18)" in tutor.get_page("staff/marks/log/")


def test_students_are_found_by_whichever_column_they_log_in_with(tutor):
    canvas = "Student,ID,SIS User ID,SIS Login ID,Report\nSefa,77,z1111111,sefa@uni.edu,12"
    assert import_sheet(tutor, canvas).status_code == 302
    assert get_report_marks() == [("z1111111", 12, "")]


@pytest.mark.parametrize(
    ("content", "error"),
    [
        ("student,report,mark\nz1111111,5,19", 'columns "report" and "mark"'),
        ("student,mark\nz1111111,17,5", 'Row 2: "5" is under no heading'),
        ("student,mark,comment\nz1111111,17,Good, but short", '"but short" is under no heading'),
        ("student,mark,comment\nz1111111,17,5", 'Row 2: the comment is only "5"'),
        ("student,mark\nz1111111,17\nz2222222;12", 'Row 3: "z2222222;12" is all in one cell'),
        ("student,mark\nz1111111,17\nz2222222 12", 'Row 3: "z2222222 12" is all in one cell'),
    ],
)
def test_an_ambiguous_sheet_is_rejected(tutor, content, error):
    assert error in import_sheet(tutor, content).context["form"].non_field_errors()[0]
    assert not get_report_marks()


def test_a_column_that_may_hold_comments_is_named_and_not_shown_to_students(tutor):
    import_sheet(tutor, "Student number,Name,Mark,Notes\nz1111111,Sefa,17,Copied?")
    assert "Left out &quot;Notes&quot;; comments need" in tutor.get_page("staff/marks/reports/")
    assert get_report_marks() == [("z1111111", 17, "")]


def test_mark_is_removed_unless_it_changed_since_the_page_was_shown(student, tutor, lecturer):
    page = f"/a/titles/staff/marks/reports/{student.member.pk}/"

    def remove_mark(response):
        fields = {"action": "remove", "expected_state": response.context["expected_state"]}
        return tutor.browser.post(page, fields, follow=True).text

    unmarked = tutor.browser.get(page)
    assert "Remove the mark" not in unmarked.text
    assert "no mark to remove" in remove_mark(unmarked)
    lecturer.mark_report(student, 18, "Wrong student")
    assert "has changed since you opened" in remove_mark(unmarked)
    assert get_report_marks() == [("z1111111", 18, "Wrong student")]
    assert "is removed" in remove_mark(tutor.browser.get(page))
    assert not get_report_marks()
    assert "mark of 18 of 20" in tutor.get_page("staff/marks/log/")
    assert "2 to go" in tutor.get_page("staff/marks/reports/")


def test_imported_comment_without_a_mark_joins_the_stored_mark(student, tutor, update_assignment):
    tutor.mark_report(student, 17)
    update_assignment(report_marks=30)
    import_sheet(tutor, "student,mark,comment\nz1111111,,Clear")
    assert "Changed only the comment for 1 report." in tutor.get_page("staff/marks/reports/")
    assert get_report_marks() == [("z1111111", 17, "Clear")]
    assert ReportMark.objects.get().out_of == 20
    assert "marked already" in import_sheet(tutor, "student,mark,comment\nz1111111,-,Other").text
    import_sheet(tutor, "student,mark,comment\nz1111111,-,Other", replace="on")
    assert get_report_marks() == [("z1111111", 17, "Other")]


def test_imported_comment_for_an_unmarked_report_is_rejected(tutor):
    response = import_sheet(tutor, "student,mark,comment\nz1111111,17,\nz2222222,,See me")
    assert "Row 3: z2222222 has a comment but no mark" in response.text
    assert not get_report_marks()


def test_changed_line_breaks_in_a_comment_are_saved(student, tutor):
    tutor.mark_report(student, 17, "Clear Short")
    tutor.mark_report(student, 17, "Clear\nShort")
    assert get_report_marks() == [("z1111111", 17, "Clear\nShort")]
