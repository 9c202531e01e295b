from leaderboard.jobs.models import Job, JobName, QueueName
from tests.support import factories
from tests.support.roster import ADA, BO, HEADER, PEOPLE_PATH, accept_invitation, is_link_valid


def test_removal_revokes_access_and_rank_but_keeps_the_work(
    student, classmate, lecturer, run_pending_jobs
):
    classmate.share_dataset()
    student.submit_archive(factories.make_word_archive("Minister"))
    run_pending_jobs()
    page = f"/a/titles/staff/people/{student.member.pk}/"

    def get_ranks():
        run_pending_jobs()
        rows = lecturer.get_ranking("contest")
        return [
            row["rank"] for row in rows if row["name"] == student.member.pseudonym and row["rank"]
        ]

    lecturer.browser.post(page, {"action": "remove"})
    assert student.browser.get("/a/titles/").status_code == 404
    assert student.api.get("/api/v1/assignments/titles/datasets").status_code == 404
    assert (get_ranks(), student.member.submissions.count()) == ([], 1)
    lecturer.browser.post(page, {"action": "restore"})
    assert get_ranks() == [1]


def test_the_last_lecturer_stays_until_another_has_logged_in(roster_owner):
    roster_owner.import_roster(HEADER + "prof3,,", "lecturer")
    for fields in ({"action": "remove"}, {"action": "role", "role": "tutor"}):
        assert "needs a lecturer" in roster_owner.request_member_page("prof1", **fields).text
    assert (roster_owner["prof1"].role, roster_owner["prof1"].is_active) == ("lecturer", True)
    accept_invitation(roster_owner.get_links()["prof3"])
    roster_owner.request_member_page("prof1", action="role", role="tutor")
    assert roster_owner.browser.get(PEOPLE_PATH).status_code == 403


def test_a_role_change_is_logged_reranks_and_updates_is_staff(roster_owner):
    roster_owner.import_roster(HEADER + ADA)
    roster_owner.request_member_page("z1", action="role", role="lecturer")
    assert roster_owner["z1"].user.is_staff
    roster_owner.request_member_page("z1", action="role", role="tutor")
    assert not roster_owner["z1"].user.is_staff
    assert (
        roster_owner.assignment.log.latest("pk").action == "Changed the role from lecturer to tutor"
    )
    assert {JobName.RANK_CONTEST, JobName.RANK_LEADERBOARD} <= {
        job.name for job in Job.objects.all()
    }


def test_an_invitation_is_mailed_by_a_worker_and_can_be_sent_again(
    roster_owner, smtp, run_pending_jobs
):
    assert "Sending 2 invitations" in roster_owner.import_roster(HEADER + ADA + BO + "z3,Cy,").text
    assert not smtp.messages
    run_pending_jobs(QueueName.STANDINGS)
    accept_invitation(smtp.get_link("ada@uni.example"))
    assert not is_link_valid(smtp.get_link("ada@uni.example"))
    absent = roster_owner.browser.get(f"{PEOPLE_PATH}?show=absent").context["rows"]
    assert [row.member.user.username for row in absent] == ["z2", "z3"]
    for _ in range(2):
        page = roster_owner.browser.post(f"{PEOPLE_PATH}invite/", follow=True)
    assert "Sending 1 invitation. 1 could not be mailed." in page.text
    run_pending_jobs(QueueName.STANDINGS)
    assert [message.recipients for message in smtp.messages[2:]] == [["bo@uni.example"]]


def test_a_rejected_email_is_shown_and_its_correction_persists(
    roster_owner, smtp, run_pending_jobs
):
    smtp.recipient_errors["ada@uni.example"] = "550 No such user"
    roster_owner.import_roster(HEADER + ADA)
    old_link = roster_owner.get_links()["z1"]
    run_pending_jobs(QueueName.STANDINGS)
    assert "mail failed" in roster_owner.browser.get(PEOPLE_PATH).text
    assert "550 No such user" in roster_owner.request_member_page("z1").text
    roster_owner.request_member_page(
        "z1", action="details", number="z1", name="Ada", address="a.o@uni.example"
    )
    roster_owner.request_member_page("z1", action="invite")
    roster_owner.import_roster(HEADER + ADA)
    run_pending_jobs(QueueName.STANDINGS)
    assert is_link_valid(smtp.get_link("a.o@uni.example"))
    assert not is_link_valid(old_link)


def test_without_mail_the_lecturer_gets_invitation_and_reset_links(roster_owner):
    roster_owner.import_roster(HEADER + ADA + BO)
    accept_invitation(roster_owner.get_links()["z1"])
    assert list(roster_owner.get_links()) == ["z2"]
    assert roster_owner.request_member_page("z1").context["link"] is None
    accept_invitation(roster_owner.request_member_page("z1", action="reset").context["link"])
    assert "resets the password" in roster_owner.assignment.log.get().action
