import re

import pytest
from django.test import Client

from leaderboard.accounts.models import ApiToken, User
from leaderboard.accounts.services.links import get_first_staff_path, get_set_password_path
from leaderboard.accounts.services.tokens import create_token
from leaderboard.assignments.models import Role
from leaderboard.assignments.services.members import add_members

PASSWORD = "correct-horse-9"


def log_in(number, password=PASSWORD):
    return Client().post("/accounts/login/", {"login": number, "password": password}, follow=True)


@pytest.fixture
def user(db):
    return User.objects.create_user("Z1234567", password=PASSWORD)


@pytest.mark.parametrize("typed", ["z1234567", "Z1234567", " z1234567 "])
def test_a_student_number_logs_in_in_any_letter_case(user, typed):
    assert log_in(typed).context["user"] == user


def test_a_wrong_password_and_an_unknown_number_get_the_same_answer(user):
    for response in (log_in("z1234567", "wrong"), log_in("z7654321")):
        assert "That student number and password do not match." in response.text


def test_the_first_staff_link_works_once(db, client):
    link = get_first_staff_path()
    details = {"username": "Prof1", "password1": PASSWORD, "password2": PASSWORD}
    assert client.post("/accounts/first/guess/", details).status_code == 404
    assert "New assignment" in client.post(link, details, follow=True).text
    assert User.objects.get().username == "prof1"
    assert get_first_staff_path() is None
    assert Client().post(link, details | {"username": "second"}).status_code == 404


def test_a_weak_first_password_is_refused(db, client):
    details = {"username": "prof", "password1": "password", "password2": "password"}
    assert "too common" in client.post(get_first_staff_path(), details).text
    assert not User.objects.exists()


def test_a_new_members_link_sets_their_password_once(assignment, client):
    (member,) = add_members(assignment=assignment, people={"z1111111": ""}, role=Role.STUDENT)
    link = get_set_password_path(member.user)
    form_page = client.get(link).url
    passwords = {"new_password1": PASSWORD, "new_password2": PASSWORD}
    assert "Titles" in client.post(form_page, passwords, follow=True).text
    assert log_in("z1111111").context["user"] == member.user
    assert "no longer works" in Client().get(link, follow=True).text
    assert get_set_password_path(User.objects.get(pk=member.user.pk)) is None


def test_a_change_of_password_also_revokes_the_tokens(user, client):
    create_token(user)
    client.force_login(user)
    fields = {"oldpassword": PASSWORD, "password1": "another-one-7", "password2": "another-one-7"}
    assert (
        "Password successfully changed"
        in client.post("/accounts/password/", fields, follow=True).text
    )
    assert log_in("z1234567", "another-one-7").context["user"] == user
    assert not user.tokens.exists()


def test_a_token_is_shown_once_stored_hashed_and_can_be_revoked(student):
    page = student.browser.post("/accounts/", follow=True)
    token = re.search(r"nb_[\w-]+", page.text)[0]
    assert page.request["REQUEST_METHOD"] == "GET", "a reload would make a second token"
    assert token not in student.browser.get("/accounts/").text + str(ApiToken.objects.values())
    api = Client(headers={"Authorization": f"Bearer {token}"})
    assert api.get("/api/v1/assignments/titles/datasets").status_code == 200
    student.browser.post(f"/accounts/tokens/{ApiToken.objects.latest('id').pk}/revoke/")
    assert api.get("/api/v1/assignments/titles/datasets").status_code == 401


def test_nobody_can_revoke_anothers_token(student, classmate):
    classmate.browser.post(f"/accounts/tokens/{student.user.tokens.get().pk}/revoke/")
    assert student.user.tokens.exists()
