import time

import pytest

from leaderboard.accounts.services.tokens import create_token
from leaderboard.accounts.views import account

pytestmark = [pytest.mark.browser, pytest.mark.xdist_group("tagger")]


def test_a_double_click_sends_a_form_once(tagger, live_server, student, monkeypatch):
    def slowly(user, issue=create_token):
        token = issue(user)
        time.sleep(0.5)
        return token

    monkeypatch.setattr(account, "create_token", slowly)
    page, before = tagger.page, student.user.tokens.count()
    page.goto(f"{live_server.url}/accounts/")
    page.get_by_role("button", name="Create a token").dblclick(delay=100)
    page.get_by_text("nb_").first.wait_for()
    assert student.user.tokens.count() == before + 1
