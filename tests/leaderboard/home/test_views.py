from leaderboard.accounts.models import User
from tests.support import factories
from tests.support.marking import AVERAGE_ARCHIVE, NO_REPORT_ARCHIVE
from tests.support.staff_data import replace_staff_data


def test_the_home_page_says_what_to_do_next_at_each_stage(
    student, classmate, lecturer, run_pending_jobs
):
    def is_on_both_pages(text):
        return text in student.browser.get("/").text and text in student.get_page("")

    assert is_on_both_pages("You have no submission yet")
    assert is_on_both_pages("23:59 AE")
    student.submit_archive(factories.BROKEN_ARCHIVE)
    assert is_on_both_pages("Submission 1 is waiting for its verdict")
    run_pending_jobs()
    assert is_on_both_pages("Submission 1 did not pass")
    student.submit_archive(AVERAGE_ARCHIVE)
    classmate.share_dataset("Mayor* Osei")
    run_pending_jobs()
    assert is_on_both_pages("Make a dataset")
    assert is_on_both_pages("Submission 2")
    assert is_on_both_pages("1st")
    lecturer.mark_report(student, 10)
    lecturer.release_marks()
    assert is_on_both_pages("See your mark")


def test_a_student_with_no_report_is_told_so(student, run_pending_jobs):
    student.submit_archive(NO_REPORT_ARCHIVE)
    run_pending_jobs()
    assert "You have no report yet" in student.get_page("")


def test_the_overview_says_when_there_are_no_pos_tags(student, assignment):
    assert "no POS tags" not in student.get_page("")
    assignment.staff_data.update(has_pos=False)
    assert "This task has no POS tags" in student.get_page("")


def test_the_task_is_markdown_that_cannot_carry_a_script(student, update_assignment):
    update_assignment(
        task="Label **titles**. <script>x</script> [a](javascript:x) ![b](https://example.edu/b)"
    )
    page = student.get_page("")
    assert "<strong>titles</strong>" in page
    assert not [text for text in ("<script>x", 'href="javascript', "<img") if text in page]


def test_a_failure_is_mailed_once_and_names_the_active_submission(
    student, lecturer, smtp, run_pending_jobs
):
    User.objects.filter(pk=student.user.pk).update(email="sefa@example.edu")
    student.submit_archive(AVERAGE_ARCHIVE)
    broken = student.submit_archive(factories.BROKEN_ARCHIVE)
    run_pending_jobs()
    lecturer.request_rerun()
    run_pending_jobs()
    (mail,) = smtp.messages
    assert mail["Subject"] == "Titles: submission 2 did not pass"
    assert "Submission 1 is still active" in mail.text
    assert broken.get_absolute_url() in mail.text


def test_a_student_is_mailed_once_when_a_rerun_fails_their_submission(
    student, lecturer, smtp, run_pending_jobs
):
    User.objects.filter(pk=student.user.pk).update(email="sefa@example.edu")
    for _ in range(2):
        student.submit_archive(
            factories.make_word_archive("Mayor", prelude="assert 'Zoe' not in words")
        )
        run_pending_jobs()
    replace_staff_data(
        lecturer,
        run_pending_jobs,
        training=factories.make_tsv(*factories.TRAINING, "Mayor* Zoe spoke"),
    )
    assert [row.verdict for row in student.member.submissions.all()] == ["crashed"] * 2
    (mail,) = smtp.messages
    assert mail["Subject"] == "Titles: submission 2 did not pass"
    assert "staff have run it again" in mail.text
