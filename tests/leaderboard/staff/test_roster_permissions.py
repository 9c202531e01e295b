"""One lecturer must not reach another's assignment through an account that they share."""

import re
from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client

from leaderboard.accounts.models import User
from leaderboard.accounts.services.links import get_reset_password_path
from leaderboard.accounts.services.tokens import create_token
from leaderboard.assignments.models import Role
from leaderboard.jobs.models import QueueName
from tests.support.roster import ADA, BO, HEADER, accept_invitation, is_link_valid


@pytest.mark.parametrize("logged_in", [True, False])
def test_another_lecturer_cannot_take_an_account_over(
    roster_owner, other_owner, smtp, run_pending_jobs, logged_in
):
    roster_owner.import_roster(HEADER + ADA + "z2,Bo Lee,")
    if logged_in:
        for link in roster_owner.get_links().values():
            accept_invitation(link)
    takeover = (
        HEADER + "z1,Eve,eve@else.example\nz2,Eve,eve2@else.example\nprof1,,eve3@else.example"
    )
    preview = other_owner.preview_roster(takeover)
    assert "with another email address, which you cannot change" in preview.text
    responses = other_owner.import_roster(takeover).text + other_owner.import_roster(takeover).text
    for number in ("z1", "z2", "prof1"):
        details = {"action": "details", "number": number, "address": "eve@else.example"}
        responses += other_owner.request_member_page(number, **details).text
        responses += other_owner.request_member_page(number, action="reset").text
        responses += other_owner.request_member_page(number, action="invite").text
    run_pending_jobs(QueueName.STANDINGS)
    responses += other_owner.browser.get(f"{other_owner.page}links/").text
    assert not re.search("/accounts/(welcome|reset)/|ada@uni.example", responses)
    mail_to_eve = [message.text for message in smtp.messages if "eve" in message["To"]]
    assert mail_to_eve
    assert not re.search("/accounts/(welcome|reset)/", "".join(mail_to_eve))
    assert roster_owner.get_students() == [
        ("z1", "Ada Okafor", "ada@uni.example"),
        ("z2", "Bo Lee", ""),
    ]


def test_lecturers_and_accounts_with_work_elsewhere_cannot_be_reset(roster_owner, other_owner):
    roster_owner.import_roster(HEADER + ADA)
    roster_owner.import_roster(HEADER + "prof3,,", "lecturer")
    for link in roster_owner.get_links().values():
        accept_invitation(link)
    roster_owner.request_member_page("z1", action="remove")
    other_owner.import_roster(HEADER + ADA)
    assert "only for someone" in other_owner.request_member_page("z1", action="reset").text
    assert "only for someone" in roster_owner.request_member_page("prof3", action="reset").text


@pytest.mark.parametrize("role", Role.values)
@pytest.mark.parametrize("when", ["before", "after", "after removing it"])
def test_adding_a_number_first_gives_no_access_to_its_later_assignments(
    roster_owner, other_owner, smtp, run_pending_jobs, role, when
):
    other_owner.import_roster(HEADER + "z1,,eve@else.example")
    password_link = other_owner.get_links()["z1"]
    eve = accept_invitation(password_link) if when == "before" else None
    if when == "after removing it":
        other_owner.request_member_page("z1", action="remove")
    roster_owner.import_roster(HEADER + "z1,,", role)
    eve = eve or accept_invitation(password_link)
    run_pending_jobs(QueueName.STANDINGS)
    assert not any("/join/" in message.text for message in smtp.messages)
    assert eve.get("/a/course/").status_code == 404
    assert eve.get("/new/?from=course").status_code in (403, 404)
    api = Client(headers={"Authorization": f"Bearer {create_token(roster_owner['z1'].user)}"})
    assert "/a/course/" not in eve.get("/").text
    assert "course" not in [item["slug"] for item in api.get("/api/v1/assignments").json()["items"]]


def test_a_student_of_two_lecturers_joins_the_second_with_their_login_and_its_link(
    roster_owner, other_owner, smtp, run_pending_jobs
):
    other_owner.import_roster(HEADER + ADA + BO)
    preview = roster_owner.preview_roster(HEADER + "z1,,ada.o@uni.example\n" + BO)
    assert "Another lecturer has added 2 accounts" in preview.text
    roster_owner.confirm_import(preview)
    run_pending_jobs(QueueName.STANDINGS)
    ada, bo = (accept_invitation(other_owner.get_links()[number]) for number in ("z1", "z2"))
    assert "open the link in your invitation" in ada.get("/").text
    User.objects.update(last_login=F("last_login") - timedelta(minutes=1))
    reset = get_reset_password_path(roster_owner["z1"].user)

    link = smtp.get_link("ada.o@uni.example")
    assert Client().post(link).url.startswith("/accounts/login/")
    assert "for another account than z2" in bo.post(link).text
    assert "ada@uni.example is not your email address" in ada.get(link).text
    assert ada.post(link, follow=True).context["member"] == roster_owner["z1"]
    assert not is_link_valid(reset)
    assert list(roster_owner.get_links()) == ["z2"]
    assert (
        bo.post(roster_owner.get_links()["z2"], follow=True).context["member"] == roster_owner["z2"]
    )


def test_restoring_a_member_gives_no_access_to_a_later_holder_of_the_account(
    roster_owner, other_owner
):
    roster_owner.import_roster(HEADER + ADA)
    roster_owner.request_member_page("z1", action="remove")
    other_owner.import_roster(HEADER + ADA)
    eve = accept_invitation(other_owner.get_links()["z1"])
    roster_owner.request_member_page("z1", action="restore")
    assert eve.get("/a/course/").status_code == 404


def test_another_lecturer_cannot_reset_an_account_that_has_yet_to_rejoin(roster_owner, other_owner):
    roster_owner.import_roster(HEADER + ADA)
    accept_invitation(roster_owner.get_links()["z1"])
    other_owner.import_roster(HEADER + ADA)
    assert roster_owner.request_member_page("z1").context["can_reset_password"]
    for action in ("remove", "restore"):
        roster_owner.request_member_page("z1", action=action)
    assert "only for someone" in other_owner.request_member_page("z1", action="reset").text
