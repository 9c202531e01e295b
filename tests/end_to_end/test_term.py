"""A small term in a real browser, from an empty site to exported marks, with real mail."""

import csv
import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support import factories
from tests.support.browser import make_file_payload
from tests.support.marking import AVERAGE_ARCHIVE, PERFECT_ARCHIVE
from tests.support.server import run_server
from tests.support.smtp import run_mail_server
from tests.support.waiting import wait_until

pytestmark = pytest.mark.browser

PASSWORD = "correct-horse-9"
ROSTER = """Student number,Name,Email
0012345,=1+1,ada@example.edu
z2222222,<b>Bo</b>,bo@example.edu
z3333333,Cy,cy@example.edu
"""
# F1 1 in domain and 0.8 out of it.
REFERENCE_ARCHIVE = factories.make_word_archive("Mayor", "Senator", "Judge")


def attach_file(page, label, content):
    page.get_by_label(label).first.set_input_files(make_file_payload("file", content))


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow_links(page, *names):
    for name in names:
        page.get_by_role("link", name=name, exact=True).first.click()


def log_in(page, site, number):
    page.context.clear_cookies()
    page.goto(f"{site.url}/a/titles/")
    page.get_by_label("Student number").fill(number)
    page.get_by_label("Password").fill(PASSWORD)
    click_button(page, "Log in")


def create_assignment(page, site):
    page.goto(wait_until(lambda: re.search(r"http\S+/first/\S+", site.output))[0])
    page.get_by_label("Staff number").fill("z9000001")
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password confirmation").fill(PASSWORD)
    click_button(page, "Create the account")
    follow_links(page, "New assignment")
    page.get_by_label("Title").fill("Titles")
    page.get_by_label("Short name").fill("titles")
    page.get_by_label("Due date").fill("2099-01-31")
    texts = factories.TRAINING, factories.IN_DOMAIN, factories.OUT_OF_DOMAIN
    for label, text in zip(("Training set", "In-domain", "Out-of-domain"), texts, strict=True):
        attach_file(page, label, factories.make_tsv(*text))
    click_button(page, "Create assignment")
    expect(page.get_by_text("Open to its members")).to_be_visible()

    follow_links(page, "Reference")
    attach_file(page, "Archive", REFERENCE_ARCHIVE)
    with page.expect_navigation():
        page.locator("form:has([name=archive]) button").click()

    follow_links(page, "People")
    attach_file(page, "Roster", ROSTER.encode())
    click_button(page, "Preview")
    click_button(page, "Import")
    expect(page.get_by_text("<b>Bo</b>")).to_be_visible()


def join_and_submit(page, mail, address, archive):
    mail.wait_for_message(address)
    page.context.clear_cookies()
    page.goto(mail.get_link(address))
    page.get_by_label("New password", exact=True).fill(PASSWORD)
    page.get_by_label("New password confirmation").fill(PASSWORD)
    click_button(page, "Set password and log in")
    follow_links(page, "Submit a classifier")
    attach_file(page, "Archive", archive)
    click_button(page, "Submit archive")
    expect(page.get_by_role("heading", name=re.compile("Practice run [✓✕]"))).to_be_visible()


def move_deadline(page, deadline):
    follow_links(page, "Staff", "Settings")
    page.get_by_label("Due date").fill(f"{deadline:%Y-%m-%d}")
    page.get_by_label("Due time").fill(f"{deadline:%H:%M}")
    click_button(page, "Save settings")
    expect(page.get_by_role("row", name="0012345")).to_contain_text("lower")
    click_button(page, "Save these changes")


def extend_deadline(page, number, deadline):
    follow_links(page, "Marks", number)
    page.get_by_text("Extend the deadline").click()
    page.get_by_label("Until").fill(f"{deadline:%Y-%m-%dT%H:%M}")
    page.locator("details[open] button").click()
    expect(page.get_by_text("by extension")).to_be_visible()


def test_a_term_from_an_empty_site_to_exported_marks(tmp_path, page):
    page.set_default_timeout(120_000)
    with run_mail_server() as mail, run_server(tmp_path / "data", EMAIL_URL=mail.url) as site:
        create_assignment(page, site)
        join_and_submit(page, mail, "ada@example.edu", PERFECT_ARCHIVE)
        join_and_submit(page, mail, "bo@example.edu", AVERAGE_ARCHIVE)
        join_and_submit(page, mail, "cy@example.edu", factories.BROKEN_ARCHIVE)
        assert "no working submission" in mail.wait_for_message("cy@example.edu", 2).text

        log_in(page, site, "z9000001")
        move_deadline(page, datetime.now(UTC) - timedelta(hours=30))
        extend_deadline(page, "z2222222", datetime.now(UTC) + timedelta(hours=1))
        follow_links(page, "Release")
        expect(page.get_by_text("still to be marked for 3 students")).to_be_visible()
        follow_links(page, "Reports", "Mark the next report")
        for value in ("20", "15", "5"):
            expect(page.locator("iframe")).to_be_visible()
            page.get_by_label("Mark out of 20").fill(value)
            page.get_by_label("Comment").fill(f"Worth {value}.")
            page.get_by_role("button", name="Save").click()
        follow_links(page, "Release")
        wait_until(lambda: "still running" not in page.reload().text())
        expect(page.get_by_text("A lecturer has yet to review")).to_be_visible()
        follow_links(page, "See the flags")
        click_button(page, "Mark all on this page as reviewed")
        follow_links(page, "Marks", "Release")
        wait_until(lambda: page.reload() and page.get_by_role("button", name="Release").count())
        page.get_by_label("Close their submissions now").check()
        page.get_by_label("I have looked over the gradebook").check()
        click_button(page, "Release")

        with page.expect_download() as download:
            click_button(page, "Export")
        with download.value.path().open(encoding="utf-8-sig", newline="") as file:
            columns = "student", "name", "days_late", "mark", "bonus"
            exported = [[row[name] for name in columns] for row in csv.DictReader(file)]
        assert exported == [
            ["0012345", "'=1+1", "2", "80.00", "0.00"],
            ["z2222222", "<b>Bo</b>", "0", "66.67", "20.00"],
            ["z3333333", "Cy", "2", "4.00", "0.00"],
        ]

        mail.wait_for_message("bo@example.edu", 2)
        log_in(page, site, "z2222222")
        page.goto(mail.get_link("bo@example.edu"))
        expect(page.get_by_role("row", name="Total")).to_contain_text("86.67")
        expect(page.get_by_text("Worth 15.")).to_be_visible()
