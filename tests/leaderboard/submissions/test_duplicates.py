"""A submission or report form that is posted twice stores its file once."""

import io
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.conf import settings
from django.db import connection
from django.test import Client
from django.urls import reverse

from leaderboard.submissions.models import Report, Submission
from ner_core.runner.verdicts import Verdict
from tests.support import factories


class UploadForm:
    def __init__(self, person, route, prefix, model, contents):
        self.person, self.prefix, self.model = person, prefix, model
        self.url = reverse(route, args=["titles"])
        self.content, self.other_content = contents

    def load(self):
        name = f"{self.prefix}rendered_at"
        html = self.person.get_page("submissions/")
        return {name: re.search(f'name="{name}" value="([^"]+)"', html)[1]}

    def post(self, hidden_fields, content=None):
        client = Client()
        client.cookies.update(self.person.browser.cookies)
        file = {f"{self.prefix}file": io.BytesIO(content or self.content)}
        response = client.post(self.url, hidden_fields | file)
        assert response.status_code == 302
        return response.url


@pytest.fixture(params=["submission", "report"])
def form(request, student):
    if request.param == "report":
        return UploadForm(student, "upload-report", "report-", Report, [b"%PDF-1", b"%PDF-2"])
    archives = [factories.make_word_archive("Mayor"), factories.make_word_archive("Judge")]
    return UploadForm(student, "submissions", "", Submission, archives)


def test_a_repeated_post_gets_the_same_response_even_at_the_daily_limit(form, update_assignment):
    update_assignment(daily_submission_limit=1)
    hidden_fields = form.load()
    assert form.post(hidden_fields) == form.post(hidden_fields) == form.post({})
    assert form.model.objects.count() == 1


def test_a_reloaded_form_sends_the_same_file_again(form):
    form.post(form.load())
    form.post(form.load())
    assert form.model.objects.count() == 2


def test_an_old_form_can_go_back_to_an_earlier_file(form):
    hidden_fields = form.load()
    for content in (form.content, form.other_content, form.content):
        form.post(hidden_fields, content)
    assert form.model.objects.count() == 3


@pytest.mark.parametrize("form", ["submission"], indirect=True)
def test_a_submission_that_the_site_failed_to_run_can_be_posted_again(form):
    hidden_fields = form.load()
    form.post(hidden_fields)
    Submission.objects.update(verdict=Verdict.SYSTEM_ERROR)
    form.post(hidden_fields)
    assert Submission.objects.count() == 2


@pytest.mark.django_db(transaction=True)
def test_concurrent_posts_store_one_row_and_one_file(form):
    def list_files():
        return {path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()}

    hidden_fields, files_before, barrier = form.load(), list_files(), threading.Barrier(4)

    def post(_):
        barrier.wait()
        with closing(connection):
            return form.post(hidden_fields)

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(post, range(4)))) == 1
    assert (form.model.objects.count(), len(list_files() - files_before)) == (1, 1)
