"""Helpers for the People pages and the invitation links that they create."""

import csv
import io

from django.test import Client

from leaderboard.accounts.models import User
from leaderboard.assignments.models import Assignment, Role
from leaderboard.assignments.services.members import add_members

PEOPLE_PATH = "/a/course/staff/people/"
HEADER = "Student number,Name,Email\n"
ADA = "z1,Ada Okafor,ada@uni.example\n"
BO = "z2,Bo Lee,bo@uni.example\n"
PASSWORD_FIELDS = {"new_password1": "correct-horse-9", "new_password2": "correct-horse-9"}


class Lecturer:
    """A logged-in lecturer with a new assignment, who uses its People pages."""

    def __init__(self, number, slug, title="Course"):
        self.assignment = Assignment.objects.create(slug=slug, title=title, due_date="2030-01-01")
        [self.member] = add_members(
            assignment=self.assignment, people={number: ""}, role="lecturer"
        )
        self.page, self.browser = f"/a/{slug}/staff/people/", Client()
        self.browser.force_login(User.objects.get(username=number))

    def preview_roster(self, content, role="student"):
        file = io.BytesIO(content.encode() if isinstance(content, str) else content)
        return self.browser.post(self.page, {"file": file, "role": role})

    def confirm_import(self, preview, button="previewed", **fields):
        values = {field.name: field.value() or "" for field in preview.context["form"]}
        values |= {"roster": preview.context["roster"], "invite": "on"}
        values |= {"column": preview.context["plan"].number_column}
        values[button] = preview.context["plan"].fingerprint
        return self.browser.post(f"{self.page}import/", values | fields, follow=True)

    def import_roster(self, content, role="student", **fields):
        return self.confirm_import(self.preview_roster(content, role), **fields)

    def request_member_page(self, number, /, **fields):
        page = f"{self.page}{self[number].pk}/"
        return self.browser.post(page, fields, follow=True) if fields else self.browser.get(page)

    def get_links(self):
        text = self.browser.get(f"{self.page}links/").content.decode("utf-8-sig")
        return {row["student"]: row["link"] for row in csv.DictReader(io.StringIO(text))}

    def get_students(self):
        members = self.assignment.members.filter(role=Role.STUDENT, is_active=True)
        return sorted(members.values_list("user__username", "user__name", "user__email"))

    def __getitem__(self, number):
        return self.assignment.members.get(user__username=number)


def accept_invitation(link):
    browser = Client()
    assert browser.post(browser.get(link).url, PASSWORD_FIELDS).url == "/"
    return browser


def is_link_valid(link):
    return "Choose a password</h1>" in Client().get(link, follow=True).text
