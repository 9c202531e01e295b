"""Throttling, password reset, a change of address, and single sign-on."""

import re
from dataclasses import replace
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import click
import httpx
import oidc_provider_mock
import pytest
from django.db.models import F
from django.test import Client

from benchmarks.services import find_free_port
from leaderboard.accounts.models import ThrottledAttempt, User
from leaderboard.accounts.services import throttling
from leaderboard.accounts.services.links import ResetTokenGenerator, get_reset_password_path
from leaderboard.accounts.services.throttling import _NETWORK_LIMIT, count_login_attempt
from leaderboard.assignments.models import Assignment, Member, Role
from leaderboard.assignments.services.members import add_members
from leaderboard.jobs.models import QueueName
from leaderboard.server.startup import _check_environment

PASSWORD = "correct-horse-9"
NEW_PASSWORDS = {"new_password1": "another-one-7", "new_password2": "another-one-7"}


def log_in(number, password=PASSWORD, browser=None, address="198.51.100.7"):
    """Return None on success, and otherwise the HTML of the error page."""
    fields = {"login": number, "password": password}
    response = (browser or Client()).post("/accounts/login/", fields, REMOTE_ADDR=address)
    return None if response.status_code == 302 else response.text


def create_known_browser(number):
    browser = Client()
    assert log_in(number, browser=browser) is None
    browser.post("/accounts/logout/")
    return browser


def request_reset_link(identifier, **options):
    return Client().post("/accounts/forgotten/", {"who": identifier}, follow=True, **options).text


@pytest.fixture
def user(db):
    return User.objects.create_user("z1234567", "Ada@uni.example", PASSWORD)


def test_failed_logins_lock_the_account_except_in_a_known_browser(user):
    User.objects.create_user("z7654321", password=PASSWORD)
    laptop = create_known_browser("z1234567")
    for number, spelling in enumerate(["z1234567", "Z1234567"] * 5):
        assert "do not match" in log_in(spelling, "guess", address=f"203.0.113.{number}")
    assert "Too many wrong passwords. Try again in 5 minutes." in log_in("z1234567")
    assert "Too many wrong passwords" in log_in(
        "z1234567", browser=create_known_browser("z7654321")
    )
    assert log_in("z1234567", browser=laptop) is None


def test_an_account_allows_100_failed_logins_a_day(user, rf):
    for _ in range(10):
        for _ in range(10):
            count_login_attempt(rf.post("/"), "z1234567")
        ThrottledAttempt.objects.update(created_at=F("created_at") - timedelta(minutes=6))
    assert "for this account today" in log_in("z1234567")
    ThrottledAttempt.objects.update(created_at=F("created_at") - timedelta(days=1))
    assert log_in("z1234567") is None


@pytest.fixture
def low_network_limit(monkeypatch):
    monkeypatch.setattr(throttling, "_NETWORK_LIMIT", replace(_NETWORK_LIMIT, max_attempts=12))


def test_successful_logins_reset_the_failures_of_a_shared_ip_address(user, low_network_limit):
    lab = User.objects.bulk_create(
        User(username=f"z{n}", password=user.password) for n in range(10)
    )
    for student in lab:
        assert all("do not match" in log_in(student.username, "oops") for _ in range(3))
        assert log_in(student.username) is None


def test_network_limit_exempts_known_browsers_and_resets(user, client, low_network_limit):
    laptop = create_known_browser("z1234567")
    for number in range(12):
        assert "do not match" in log_in(f"z{number}", address=f"2001:db8::{number}")
    assert "from your network" in log_in("z1234567", address="2001:db8::ffff")
    assert log_in("z1234567", address="2001:db8:1::1") is None
    assert log_in("z1234567", browser=laptop, address="2001:db8::1") is None
    user.refresh_from_db()
    form_page = client.get(get_reset_password_path(user)).url
    assert client.post(form_page, NEW_PASSWORDS, REMOTE_ADDR="2001:db8::1").url == "/"


@pytest.mark.parametrize("identifier", ["Z1234567", "ada@UNI.example"])
def test_a_reset_link_works_once_and_revokes_sessions_and_tokens(
    user, smtp, run_pending_jobs, identifier
):
    old_session = Client()
    old_session.force_login(user)
    old_session.post("/accounts/")
    assert "Look in your mail" in request_reset_link(identifier)
    run_pending_jobs(QueueName.STANDINGS)
    browser, link = Client(), smtp.get_link(user.email)
    browser.post(browser.get(link).url, NEW_PASSWORDS)
    assert browser.get("/accounts/").status_code == 200
    assert (old_session.get("/accounts/").status_code, user.tokens.count()) == (302, 0)
    assert "no longer works" in Client().get(link, follow=True).text
    assert log_in("z1234567", "another-one-7") is None


def test_a_reset_link_lasts_a_day_by_either_route(user, client, monkeypatch):
    link, now = get_reset_password_path(user), ResetTokenGenerator()._now()
    assert "no longer works" in client.get(link.replace("reset", "welcome"), follow=True).text
    monkeypatch.setattr(ResetTokenGenerator, "_now", lambda _: now + timedelta(hours=25))
    assert "no longer works" in client.get(link, follow=True).text


def test_link_requests_do_not_reveal_accounts_and_are_throttled(user, smtp, run_pending_jobs):
    assert request_reset_link("z7654321") == request_reset_link("z1234567")
    pages = [request_reset_link("z1234567") for _ in range(3)]
    assert ["Try again in 60 minutes" in page for page in pages] == [False, False, True]
    run_pending_jobs(QueueName.STANDINGS)
    assert len(smtp.messages) == 3


def test_a_link_ignores_the_host_header(user, smtp, run_pending_jobs, settings):
    settings.ALLOWED_HOSTS, settings.SITE_ADDRESS = ["*"], "https://ner.uni.example"
    request_reset_link("z1234567", headers={"Host": "else.example"})
    run_pending_jobs(QueueName.STANDINGS)
    assert smtp.get_link(user.email).startswith("https://ner.uni.example/accounts/reset/")


def test_without_mail_the_page_says_whom_to_ask(user):
    assert "Ask your lecturer" in request_reset_link("z1234567")


def test_an_address_changes_with_the_password_and_a_link_sent_to_it(
    user, smtp, run_pending_jobs, client
):
    client.force_login(user)
    fields = {"address": "new@uni.example", "password": "wrong"}
    assert "not your password" in client.post("/accounts/address/", fields).text
    client.post("/accounts/address/", fields | {"password": PASSWORD})
    run_pending_jobs(QueueName.STANDINGS)
    link, other_client = smtp.get_link("new@uni.example"), Client()
    other_client.force_login(User.objects.create_user("z7654321"))
    assert other_client.get(link).status_code == 400
    assert User.objects.get(pk=user.pk).email == "Ada@uni.example"
    assert "new@uni.example" in client.get(link, follow=True).text
    assert client.get(link).status_code == 400


@pytest.fixture(scope="module")
def provider_url():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        patch.setenv("no_proxy", "127.0.0.1")
        with oidc_provider_mock.run_server_in_thread() as server:
            yield f"http://127.0.0.1:{server.server_port}"


@pytest.fixture
def sign_on(db, settings, provider_url):
    """A function that signs on at a mock provider with given claims, and returns the last page."""
    app = {"provider_id": "sso", "client_id": "nerboard", "secret": "secret"}
    app["settings"] = {"server_url": provider_url, "oauth_pkce_enabled": True}
    settings.OIDC_URL = provider_url
    settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APP": app}}
    assignment = Assignment.objects.create(slug="course", title="Course", due_date="2030-01-01")
    add_members(assignment=assignment, people={"z1111111": "", "z2222222": ""}, role=Role.STUDENT)
    User.objects.filter(username="z1111111").update(email="ada@uni.example")

    def sign_on_as(subject, start="/accounts/sso/?next=/accounts/", answer=None, **claims):
        browser = Client()
        httpx.put(f"{provider_url}/users/{subject}", json=claims).raise_for_status()
        redirect = httpx.post(browser.get(start).url, data=answer or {"sub": subject})
        callback = urlsplit(redirect.headers["Location"])
        assert callback.path == "/accounts/sso/callback/"
        return browser.get(callback.path, parse_qs(callback.query), follow=True)

    return sign_on_as


def test_an_enrolled_user_signs_on_and_is_then_identified_by_subject(sign_on, client):
    assert 'href="/accounts/sso/?next=%2Fx"' in client.get("/accounts/login/?next=/x").text
    page = sign_on("ada", email="Ada@uni.example", email_verified=True)
    assert (page.context["user"].username, page.request["PATH_INFO"]) == ("z1111111", "/accounts/")
    assert page.client.get("/accounts/password/").url == "/accounts/forgotten/"
    second_login = sign_on(
        "ada", start="/accounts/sso/?process=connect", email="married@uni.example"
    )
    assert second_login.context["user"].username == "z1111111"
    successor = sign_on("heir", email="ada@uni.example", email_verified=True)
    assert "more than one person" in successor.text
    Member.objects.update(is_active=False)
    assert "no longer on any roster" in sign_on("ada").text


@pytest.mark.parametrize(
    ("claims", "cause"),
    [
        ({"email": "eve@uni.example", "email_verified": True}, "is on no roster"),
        ({"email": "ada@uni.example"}, "has not verified"),
        ({"preferred_username": "z1111111"}, "did not give your"),
        ({"answer": {"action": "deny"}}, "was cancelled"),
    ],
)
def test_an_unmatched_identity_gets_no_session_or_account(sign_on, claims, cause):
    page = sign_on("eve", **claims)
    assert cause in page.text
    assert (page.context["user"].is_authenticated, User.objects.count()) == (False, 2)


def test_a_site_can_match_on_the_student_number_instead(sign_on, settings):
    settings.OIDC_CLAIM = "preferred_username"
    assert sign_on("bo", preferred_username="Z2222222").context["user"].username == "z2222222"


def test_a_provider_outage_or_invalid_callback_redirects_to_login(sign_on, settings, client):
    assert "did not go through" in client.get("/accounts/sso/callback/?code=1", follow=True).text
    app = settings.SOCIALACCOUNT_PROVIDERS["openid_connect"]["APP"]
    app["settings"]["server_url"] = f"http://127.0.0.1:{find_free_port()}"
    assert "not answering" in client.get("/accounts/sso/", follow=True).text


def test_there_is_no_single_sign_on_unless_it_is_set_up(db, client):
    assert "/accounts/sso/" not in client.get("/accounts/login/").text
    assert client.get("/accounts/sso/").status_code == 404


def test_single_sign_on_returns_to_the_page_of_an_unsent_form(sign_on, client):
    referer = {"Referer": "http://testserver/accounts/"}
    login_page = client.post("/accounts/tokens/1/revoke/", headers=referer, follow=True)
    start = re.search(r'href="(/accounts/sso/.*?)"', login_page.text)[1]
    page = sign_on("ada", start=start, email="ada@uni.example", email_verified=True)
    assert page.redirect_chain[-1][0] == "/accounts/"
    assert "Nothing was sent" in page.text


TENANT_ID = "11111111-2222-3333-4444-555555555555"
OTHER_TENANT_ID = "99999999-2222-3333-4444-555555555555"
VERIFIED_ADDRESS = {"email": "Ada@uni.example", "xms_edov": True}
TENANT_LOGIN = {"preferred_username": "Z1111111@AD.uni.example"}


@pytest.fixture
def sign_on_with_entra(sign_on, settings, provider_url):
    """The mock provider, with an issuer and claims in the form that Entra ID gives them."""

    def sign_on_as(tenant=TENANT_ID, issuing_tenant=TENANT_ID, domains=(), **claims):
        issuer = f"{provider_url}/{issuing_tenant}/v2.0"
        settings.OIDC_URL, settings.OIDC_DOMAINS = f"{provider_url}/{tenant}/v2.0", domains
        app = settings.SOCIALACCOUNT_PROVIDERS["openid_connect"]["APP"]
        app["settings"]["openid_configuration_overrides"] = {"issuer": issuer}
        return sign_on("ada", **{"iss": issuer, "tid": issuing_tenant} | claims)

    return sign_on_as


@pytest.mark.parametrize(
    "options",
    [
        VERIFIED_ADDRESS,
        VERIFIED_ADDRESS | {"tenant": "uni.example", "xms_edov": "1", "acct": 0},
        VERIFIED_ADDRESS | {"idp": f"https://sts.windows.net/{TENANT_ID}/"},
        VERIFIED_ADDRESS | {"domains": ["ad.uni.example"], "upn": "ada@ad.uni.example"},
        TENANT_LOGIN | {"domains": ["ad.uni.example"]},
        {"domains": ["uni.example"], "upn": "ada@uni.example"},
    ],
)
def test_a_member_of_the_entra_tenant_signs_on(sign_on_with_entra, options):
    assert sign_on_with_entra(**options).context["user"].username == "z1111111"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"xms_edov": False}, "has not verified"),
        ({"xms_edov": "0"}, "has not verified"),
        ({"xms_edov": None, "email_verified": True}, "NERBOARD_OIDC_DOMAINS"),
        ({"acct": 1}, "Guest accounts"),
        ({"idp": "live.com"}, "Guest accounts"),
        ({"idp": f"https://sts.windows.net/{OTHER_TENANT_ID}/"}, "Guest accounts"),
        ({"upn": "z1111111_else.example#EXT#@ad.uni.example"}, "Guest accounts"),
        ({"domains": ["uni.example"]}, "not in a domain"),
        ({"domains": ["ad.uni.example"], "upn": "z1111111@bad.uni.example"}, "not in a domain"),
        ({"domains": ["ad.uni.example"], "upn": "z1111111@x@ad.uni.example"}, "not in a domain"),
        ({"tid": OTHER_TENANT_ID}, "not from this site"),
        ({"iss": f"http://127.0.0.1/{OTHER_TENANT_ID}/v2.0"}, "did not go through"),
        ({"tenant": "common"}, "not from this site"),
        ({"tenant": "organizations"}, "not from this site"),
        ({"issuing_tenant": "9188040d-6c67-4c5b-b112-36a304b66dad"}, "not from this site"),
    ],
)
def test_entra_guests_other_domains_and_other_tenants_are_rejected(
    sign_on_with_entra, options, cause
):
    page = sign_on_with_entra(**VERIFIED_ADDRESS | TENANT_LOGIN | options)
    assert (cause in page.text, page.context["user"].is_authenticated) == (True, False)


def test_entra_claims_from_another_provider_are_ignored(sign_on):
    assert "has not verified" in sign_on("eve", tid=TENANT_ID, **VERIFIED_ADDRESS).text


def test_an_entra_site_can_match_on_a_claim_of_its_own(sign_on_with_entra, settings):
    settings.OIDC_CLAIM = "employeeid"
    assert "Guest accounts" in sign_on_with_entra(employeeid="z2222222", acct=1).text
    page = sign_on_with_entra(employeeid="z2222222", **VERIFIED_ADDRESS)
    assert page.context["user"].username == "z2222222"


@pytest.mark.parametrize("path", ["common/v2.0", "Organizations/v2.0/", "realms/students"])
def test_the_site_does_not_start_with_domains_but_no_single_tenant(monkeypatch, path):
    monkeypatch.setenv("NERBOARD_OIDC_URL", f"http://127.0.0.1/{path}")
    monkeypatch.setenv("NERBOARD_OIDC_DOMAINS", "ad.uni.example")
    with pytest.raises(click.ClickException, match="tenant's issuer"):
        _check_environment()
