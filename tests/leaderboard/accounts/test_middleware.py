"""Forms sent after the session has expired, and requests with a method that a page refuses."""

import re

import pytest
from django.contrib.sessions.models import Session
from django.test import Client

from tests.support.routes import API, iter_routes

UNSENT_MESSAGE = "Nothing was sent or saved, because your login had expired."


def log_in(client, login_url, person):
    credentials = {"login": person.user.username, "password": "password"}
    return client.post(login_url, credentials, follow=True)


def test_login_returns_to_the_page_of_the_form_and_says_that_nothing_was_sent(student):
    dataset = student.share_dataset()
    Session.objects.all().delete()
    page_url = "/a/titles/datasets/?q=caf%C3%A9"
    login_url = student.browser.post(
        f"/a/titles/datasets/{dataset.pk}/withdraw/",
        headers={"Referer": f"http://testserver{page_url}"},
    ).url
    assert "the form was not sent" in student.browser.get(login_url).text
    response = log_in(student.browser, login_url, student)
    assert (response.status_code, response.redirect_chain[-1][0]) == (200, page_url)
    assert response.text.count(UNSENT_MESSAGE) == 1
    assert UNSENT_MESSAGE not in student.browser.get(page_url).text
    assert student.member.datasets.filter_active().exists()


@pytest.mark.parametrize(
    "referer",
    ["", "https://elsewhere.example/a/", "http://[", "http://testserver/a/titles/reports/"],
)
def test_without_a_usable_referer_login_returns_to_the_nearest_page(student, client, referer):
    login_url = client.post("/a/titles/reports/", headers={"Referer": referer}).url
    response = log_in(client, login_url, student)
    assert response.redirect_chain[-1][0] == "/a/titles/"
    assert response.text.count(UNSENT_MESSAGE) == 1


def test_the_return_never_leaves_the_site(student):
    response = student.browser.get("/", {"form-unsent": 1}, PATH_INFO="//elsewhere.example/x/")
    assert response.url == "/%2Felsewhere.example/?form-unsent=1"


def test_a_form_whose_csrf_cookie_is_gone_too_leads_to_login(assignment):
    response = Client(enforce_csrf_checks=True).post("/a/titles/submissions/")
    assert response.url.startswith("/accounts/login/?next=/a/titles/submissions/")


def test_a_page_opened_after_expiry_reports_no_unsent_form(student, client):
    login_url = client.get("/a/titles/submissions/").url
    assert "not sent" not in client.get(login_url).text
    assert UNSENT_MESSAGE not in log_in(client, login_url, student).text


def test_logging_out_after_expiry_reports_no_unsent_form(db, client):
    assert "not sent" not in client.post("/accounts/logout/", follow=True).text


@pytest.mark.parametrize(("method", "is_reported"), [("get", False), ("post", True)])
def test_htmx_is_told_to_load_the_login_page(student, client, method, is_reported):
    headers = {"HX-Request": "true", "Referer": "http://testserver/a/titles/submissions/"}
    response = getattr(client, method)("/a/titles/submissions/", headers=headers)
    response = log_in(client, response["HX-Redirect"], student)
    assert response.request["PATH_INFO"] == "/a/titles/submissions/"
    assert (UNSENT_MESSAGE in response.text) == is_reported


def test_a_lecturers_large_upload_after_expiry_leads_to_login(db, client):
    assert client.post("/new/", CONTENT_LENGTH=str(10**8)).url.startswith("/accounts/login/")
    assert "at most 500 MB" in client.post("/new/", CONTENT_LENGTH=str(10**10)).text


def test_no_route_gives_a_bare_405(lecturer):
    refused_methods = set()
    for route in iter_routes():
        if route.startswith(API) or "logout" in route:
            continue
        path = "/" + re.sub(r"<.*?>", "0", route.replace("<slug:slug>", "titles"))
        for method in ("GET", "PUT"):
            response = lecturer.browser.generic(method, path)
            if response.status_code == 405:
                refused_methods.add(method)
                assert "Go to your assignments" in response.text, route
                assert method not in response["Allow"]
                assert int(response["Content-Length"]) == len(response.content)
    assert refused_methods == {"GET", "PUT"}
