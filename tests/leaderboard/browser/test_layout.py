"""Scores stay in view whatever names users choose, as measured by bounding boxes."""

import pytest

from leaderboard.assignments.services.members import set_pseudonym
from tests.support import factories

pytestmark = [pytest.mark.browser, pytest.mark.xdist_group("tagger")]

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 800}
# As many as the demo has, each at the maximum length.
DOMAINS = [f"{'W' * 29}{number}" for number in range(6)]
# The text of each matching cell that is clipped by its container or covered by another cell.
FIND_OBSCURED_CELLS = """cells => cells.filter(cell => {
  scrollTo(0, scrollY + cell.getBoundingClientRect().top - 100);
  const { left, right, top } = cell.getBoundingClientRect();
  return [left + 2, right - 2].some(x => !cell.contains(document.elementFromPoint(x, top + 12)));
}).map(cell => cell.textContent)"""


@pytest.fixture
def long_names(student, classmate, enrol_member, run_pending_jobs):
    set_pseudonym(member=student.member, pseudonym="W" * 30)
    set_pseudonym(
        member=classmate.member, pseudonym="\N{ARABIC LIGATURE BISMILLAH AR-RAHMAN AR-RAHEEM}" * 30
    )
    contributor = enrol_member("z3333333")
    set_pseudonym(member=contributor.member, pseudonym="M" * 30)
    for domain in DOMAINS:
        contributor.share_dataset(
            f"Mayor* Osei met Captain* {domain}", name="W" * 80, domain=domain
        )
    student.submit_archive(factories.make_word_archive("Mayor"))
    classmate.submit_archive(factories.make_word_archive("Captain"))
    run_pending_jobs()
    student.get_page("errors/")
    run_pending_jobs()


def assert_in_view(page, selector):
    cells = page.locator(selector)
    assert cells.count(), (page.url, selector)
    assert cells.evaluate_all(FIND_OBSCURED_CELLS) == [], page.url
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url


@pytest.mark.usefixtures("long_names")
def test_long_names_keep_scores_in_view(page, live_server, log_in, student, lecturer):
    def open_page(path, viewport):
        page.set_viewport_size(viewport)
        assert page.goto(f"{live_server.url}/a/titles/{path}").ok

    for viewer, paths in (
        (lecturer, ["leaderboard/", "contest/", "datasets/", "submissions/", "staff/datasets/"]),
        (student, ["leaderboard/", "contest/", "datasets/", "errors/"]),
    ):
        log_in(page, viewer)
        for path in paths:
            open_page(path, DESKTOP)
            assert_in_view(page, "tbody tr > *")

    for path, scores in (
        ("leaderboard/", "tbody .key"),
        ("contest/", "tbody .key"),
        ("datasets/", "tbody td:has(strong)"),
        (f"errors/?domain={DOMAINS[0]}", "tbody td:first-of-type"),
    ):
        open_page(path, PHONE)
        assert_in_view(page, scores)

    open_page("leaderboard/", PHONE)
    for viewport in (PHONE, {"width": 900, "height": 800}):
        page.set_viewport_size(viewport)
        sheet = page.get_by_role("region", name="Leaderboard")
        assert sheet.evaluate("sheet => (sheet.scrollLeft = sheet.scrollWidth, sheet.scrollLeft)")
        assert_in_view(page, ".matrix tr > :is(:nth-child(-n + 2), :last-child)")
    for color_scheme in ("light", "dark"):
        page.emulate_media(color_scheme=color_scheme)
        backgrounds = page.locator(".matrix tr > :nth-child(-n + 2)").evaluate_all(
            "cells => cells.map(cell => getComputedStyle(cell).backgroundColor)"
        )
        # Opaque, so that the columns scrolling underneath do not show through.
        assert {color.partition("(")[0] for color in backgrounds} == {"rgb"}
