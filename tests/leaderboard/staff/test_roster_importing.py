import io
import re

import openpyxl
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from leaderboard.accounts.models import User
from leaderboard.jobs.models import Job, QueueName
from tests.support.roster import ADA, BO, HEADER, PEOPLE_PATH, Lecturer, accept_invitation

CANVAS = """\ufeffStudent,ID,SIS User ID,SIS Login ID,Section,Project (201),Current Score
,,,,,Manual Posting,
    Points Possible,,,,,100.00,(read only)
"Okafor, Ada",4801,0012345,ada@uni.example,Lab 1 and Lab 2,88.00,88.00
"Müller, Jörg",4802,5123456,jm@uni.example,Lab 1,EX,
"Student, Test",9999,,5f3a9c1be2,Lab 1,,
"""
CANVAS_SPLIT_NAMES = """LastName;FirstName;ID;SIS User ID;SIS Login ID;Integration ID;Section
    Points Possible;;;;;;
Okafor;Ada;4801;0012345;ada@uni.example;;Lab 1
Müller;Jörg;4802;5123456;jm@uni.example;;Lab 1
Student;Test;9999;;5f3a9c1be2;;Lab 1
"""
MOODLE_GRADES = """"First name",Surname,"ID number",Institution,Department,"Email address","Total"
Ada,Okafor,0012345,,,ada@uni.example,-
Jörg,Müller,5123456,,,jm@uni.example,56.00
"""
MOODLE_WORKSHEET = """\ufeffIdentifier,"Full name","ID number","Email address",Status,Grade
"Participant 71","Ada Okafor",0012345,ada@uni.example,"No submission",
"Participant 72","Jörg Müller",5123456,jm@uni.example,"No submission",
"""
CUSTOM_SHEET = """COMP9318 class list;;\r\n;;\r\nName;Student No.;E-mail\r
Ada  Okafor;="0012345";Ada <ada@uni.example>\r\n;;\r\nJörg Müller ;5123456;jm@uni.example\r
Jörg Müller ;5123456;jm@uni.example\r\n"""
NO_HEADER = "0012345\tAda\tOkafor\tada@uni.example\n5123456\tJörg\tMüller\tjm@uni.example"


def make_workbook():
    workbook = openpyxl.Workbook()
    workbook.active.append(["Student ID", "Given name", "Family name", "Contact"])
    workbook.active.append([12345, "Ada", "Okafor", "ada@uni.example"])
    workbook.active.append([5123456, "Jörg", "Müller", "jm@uni.example"])
    workbook.active["A2"].number_format = "0000000"
    workbook.save(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        *(CANVAS, CANVAS_SPLIT_NAMES, MOODLE_GRADES, MOODLE_WORKSHEET),
        *(CUSTOM_SHEET.encode("cp1252"), NO_HEADER.encode("utf-16"), make_workbook()),
    ],
    ids=["Canvas", "Canvas split", "grades", "worksheet", "custom", "no header", "Excel"],
)
def test_every_layout_imports_the_same_students(roster_owner, content):
    preview = roster_owner.preview_roster(content)
    assert (preview.context["plan"].problems, User.objects.count()) == ([], 1)
    assert "Added 2, updated 0, removed 0." in roster_owner.confirm_import(preview).text
    assert roster_owner.get_students() == [
        ("0012345", "Ada Okafor", "ada@uni.example"),
        ("5123456", "Jörg Müller", "jm@uni.example"),
    ]
    assert "Added 0, updated 0, removed 0." in roster_owner.import_roster(content).text


def test_canvas_and_moodle_identifiers_are_stored(roster_owner):
    roster_owner.import_roster(CANVAS)
    roster_owner.import_roster(MOODLE_WORKSHEET)
    assert roster_owner["0012345"].roster_ids == {
        "canvas_name": "Okafor, Ada",
        "canvas_id": "4801",
        "sis_user_id": "0012345",
        "sis_login_id": "ada@uni.example",
        "section": "Lab 1 and Lab 2",
        "id_number": "0012345",
        "moodle_participant": "Participant 71",
        "email": "ada@uni.example",
    }


def test_a_list_with_no_numbers_uses_emails_as_usernames(roster_owner):
    roster_owner.import_roster(
        '"First name","Last name","ID number","Email address"\nAda,O,,ada@uni.example'
    )
    assert roster_owner.get_students() == [("ada@uni.example", "Ada O", "ada@uni.example")]


def test_the_login_column_and_email_domain_can_be_chosen_and_the_column_persists(roster_owner):
    canvas = 'Student,ID,SIS User ID,SIS Login ID,Section\n"Lee, Bo",7,5123456,z5123456,A'
    preview = roster_owner.confirm_import(
        roster_owner.preview_roster(canvas), "update", column=3, domain="@uni.example"
    )
    assert not roster_owner.get_students()
    roster_owner.confirm_import(preview)
    roster_owner.import_roster(canvas, remove_leavers="on")
    assert roster_owner.get_students() == [("z5123456", "Bo Lee", "z5123456@uni.example")]


def test_each_invalid_row_is_reported_and_prevents_removals(roster_owner):
    roster_owner.import_roster(HEADER + BO)
    rows = ["=1+1,A,", ",B,", "1.23457E+11,C,", "z5,D,d@", "z1,Other,", "z6,F,ADA@uni.example"]
    preview = roster_owner.preview_roster(HEADER + ADA + "\n" + "\n".join(rows))
    messages = [
        "not a student number",
        "is missing",
        "spreadsheet has turned",
        "not an email address",
    ]
    messages += ["Row 2 has the same student number", "Row 2 has the same email address"]
    for row, message in enumerate(messages, 4):
        assert re.search(f"Row {row}: [^<]*{message}", preview.text)
    page = roster_owner.confirm_import(preview, remove_leavers="on")
    assert "Added 1, updated 0, removed 0." in page.text


def test_typed_people_are_added_but_an_unknown_header_is_rejected(roster_owner):
    roster_owner.import_roster(HEADER + ADA)
    preview = roster_owner.browser.post(
        PEOPLE_PATH, {"people": "who,what\nZ2, Bo Lee", "role": "student"}
    )
    assert "Row 1: &quot;who&quot; has no digit" in preview.text
    roster_owner.confirm_import(preview, remove_leavers="on")
    assert [number for number, _, _ in roster_owner.get_students()] == ["z1", "z2"]


def test_a_role_in_a_list_with_no_header_is_neither_a_heading_nor_a_name(roster_owner):
    roster_owner.import_roster("z100,Ada,student\nz200,Ta,tutor\nz300,Bo,student")
    assert roster_owner.get_students() == [("z100", "Ada", ""), ("z300", "Bo", "")]
    assert (roster_owner["z200"].role, roster_owner["z200"].user.name) == ("tutor", "Ta")


def test_leading_zeros_that_excel_dropped_are_detected(roster_owner):
    unpadded = CANVAS.replace("0012345", "12345")
    assert "such as 12345, are shorter than the rest" in roster_owner.preview_roster(unpadded).text
    roster_owner.import_roster(CANVAS)
    page = roster_owner.import_roster(unpadded, remove_leavers="on")
    assert "Added 0, updated 0, removed 0." in page.text
    assert roster_owner["0012345"].roster_ids["sis_user_id"] == "0012345"


def test_leading_zeros_correct_the_numbers_imported_without_them(roster_owner):
    roster_owner.import_roster(CANVAS.replace("0012345", "12345"))
    member, browser = roster_owner["12345"], accept_invitation(roster_owner.get_links()["12345"])
    preview = roster_owner.preview_roster(CANVAS)
    assert "12345</span> → 0012345" in preview.text
    page = roster_owner.confirm_import(preview, remove_leavers="on")
    assert "Added 0, updated 1, removed 0." in page.text
    assert (roster_owner["0012345"], browser.get("/a/course/").status_code) == (member, 200)


def test_a_number_is_corrected_unless_it_is_taken_or_another_lecturer_has_it(
    roster_owner, other_owner
):
    def renumber(old, new):
        return roster_owner.request_member_page(old, action="details", number=new).text

    roster_owner.import_roster(CANVAS.replace("0012345", "12345"))
    other_owner.import_roster(HEADER + "5123456,,")
    assert "has an account already" in renumber("12345", "PROF2")
    assert "Use letters and digits" in renumber("12345", "=1")
    assert "so it has to stay" in renumber("5123456", "05123456")
    assert "Saved." in renumber("12345", "0012345")
    assert roster_owner["0012345"].roster_ids["sis_user_id"] == "0012345"
    assert roster_owner.assignment.log.get().action == "Corrected the student number"


def test_importing_again_adds_updates_and_removes_only_when_asked(roster_owner):
    roster_owner.import_roster(HEADER + ADA + BO)
    roster_owner.import_roster(HEADER + "t1,Tess,", "tutor")
    updated = HEADER + "z1,Ada Nwosu,ada.n@uni.example\nz3,Cy,\n"
    assert "Added 1, updated 1, removed 0." in roster_owner.import_roster(updated).text
    page = roster_owner.import_roster(updated, remove_leavers="on")
    assert "Added 0, updated 0, removed 1." in page.text
    assert roster_owner.get_students() == [
        ("z1", "Ada Nwosu", "ada.n@uni.example"),
        ("z3", "Cy", ""),
    ]
    assert roster_owner["t1"].is_active
    assert "updated 1" in roster_owner.import_roster(updated + BO).text
    log = roster_owner.assignment.log.filter(target=roster_owner["z2"])
    actions = log.values_list("action", flat=True)
    assert list(actions) == ["Removed from the assignment", "Restored to the assignment"]


def test_an_import_does_only_what_its_preview_showed(roster_owner):
    roster_owner.import_roster(HEADER + ADA)
    preview = roster_owner.preview_roster(HEADER + BO)
    roster_owner.import_roster(HEADER + "z3,Cy,")
    assert "Nothing was imported" in roster_owner.confirm_import(preview, remove_leavers="on").text
    assert [number for number, _, _ in roster_owner.get_students()] == ["z1", "z3"]


def test_staff_keep_their_role_unless_the_file_gives_one(roster_owner):
    roster_owner.import_roster(HEADER + "t1,,\nt2,,", "tutor")
    roster_owner.request_member_page("t2", action="remove")
    roster_owner.import_roster(HEADER + "t1,,\nt2,,\nprof1,,")
    assert (roster_owner["t1"].role, roster_owner["prof1"].role) == ("tutor", "lecturer")
    assert not roster_owner["t2"].is_active
    roster_owner.import_roster("ID,Role\nt1,Student\nprof1,Student\nt3,Non-editing teacher")
    roles = [roster_owner[number].role for number in ("t1", "prof1", "t3")]
    assert roles == ["student", "lecturer", "tutor"]


def test_names_are_escaped_in_pages_exports_and_mail(db, smtp, run_pending_jobs):
    lecturer = Lecturer("prof1", "course", title="<i>A & B</i>\nBcc: spy@else.example")
    roster = HEADER + 'z1,=1+1,a@uni.example\nz2,"<b>Bo\r\nBcc: x@else.example",b@uni.example'
    pages = [
        lecturer.preview_roster(roster),
        lecturer.import_roster(roster),
        lecturer.request_member_page("z2"),
    ]
    assert all("&lt;b&gt;Bo Bcc" in page.text and "<b>" not in page.text for page in pages)
    assert "z1,'=1+1," in lecturer.browser.get(f"{PEOPLE_PATH}links/").text
    workbook = openpyxl.load_workbook(
        io.BytesIO(lecturer.browser.get(f"{PEOPLE_PATH}links/?format=xlsx").content)
    )
    assert (workbook.active["B2"].value, workbook.active["B2"].data_type) == ("=1+1", "s")
    run_pending_jobs(QueueName.STANDINGS)
    [message] = smtp.get_messages("b@uni.example")
    assert message["Subject"] == "You have been added to <i>A & B</i> Bcc: spy@else.example"
    assert (message.recipients, message["Bcc"]) == (["b@uni.example"], None)
    assert message.text.startswith("Hello <b>Bo Bcc: x@else.example,\n")


def test_queries_do_not_grow_with_the_class_and_no_password_is_hashed(db, smtp, settings):
    settings.PASSWORD_HASHERS = []

    def count_queries(size):
        lecturer = Lecturer(f"prof{size}", f"class-{size}")
        first = [f"{size}s{n},Name {n},{size}s{n}@uni.example" for n in range(size)]
        second = [row.replace("Name", "New").replace("@uni", "@new") for row in first[size // 2 :]]
        Job.objects.all().delete()
        with CaptureQueriesContext(connection) as queries:
            assert f"Added {size}," in lecturer.import_roster(HEADER + "\n".join(first)).text
            page = lecturer.import_roster(HEADER + "\n".join(second), remove_leavers="on")
            assert f"updated {size // 2}, removed {size // 2}." in page.text
            lecturer.browser.post(f"{lecturer.page}invite/")
            assert len(lecturer.get_links()) == size // 2
        return len(queries)

    assert count_queries(600) == count_queries(6)
    assert not smtp.messages
