"""The gradebook's filters, the log and the archive, in the Marks tab."""

import io
import zipfile

import pytest

ARCHIVE_HEADERS = {
    "people.csv": "student,name,pseudonym,role,is_active,extended_to,is_disqualified",
    "log.csv": "at,by,about,action,reason",
    "contest.csv": "rank,student,f1",
    "leaderboard.csv": "rank,student,f1",
    "datasets.csv": "id,student,domain,name,description,created_at,withdrawn_at",
    "submissions.csv": "student,number,received_at,sha256,verdict,counts,in_contest",
    "marks-draft-explained.csv": "student,part,why,marks",
}


@pytest.mark.parametrize("query", ["?", "?only=not-working"])
def test_the_gradebook_highlights_the_selected_filter(student, tutor, query):
    assert f'<a href="{query}" aria-current="true">' in tutor.get_page(f"staff/marks/{query}")


def test_the_log_links_to_the_student(student, lecturer):
    lecturer.post_action("disqualify", student, is_disqualified="on")
    assert f"/staff/marks/students/{student.member.pk}/" in lecturer.get_page("staff/marks/log/")


def test_the_archive_has_stable_csv_columns(student, lecturer):
    response = lecturer.browser.get("/a/titles/staff/marks/archive/")
    with zipfile.ZipFile(io.BytesIO(response.getvalue())) as archive:
        for name, expected in ARCHIVE_HEADERS.items():
            assert archive.read(name).decode("utf-8-sig").splitlines()[0] == expected
