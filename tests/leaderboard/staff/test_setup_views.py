"""Creating and cloning an assignment, and its checklist."""

import io
import os
import pickle
import re
from datetime import date, timedelta

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from leaderboard.assignments.models import Assignment, DataSplit, ReferenceRole, Role
from leaderboard.assignments.services.baselines import add_baseline
from leaderboard.assignments.services.members import add_members
from leaderboard.assignments.services.reference_selection import select_built_in_reference
from leaderboard.common import storage
from leaderboard.jobs.broker import prepare_broker
from leaderboard.jobs.models import QueueName, Worker
from leaderboard.operations.services.cleanup import run_cleanup
from leaderboard.operations.services.file_store import iter_stored_names
from tests.support import factories
from tests.support.staff_data import replace_staff_data

DETAILS = {
    "title": "New",
    "slug": "new",
    "due_date": "2030-05-01",
    "due_time": "23:59",
    "time_zone": "UTC",
}


def post_three_files(person, **contents):
    defaults = dict.fromkeys(
        ["training", "in_domain", "out_of_domain"], factories.make_tsv(*factories.TRAINING)
    )
    files = {name: io.BytesIO(content) for name, content in (defaults | contents).items()}
    return person.browser.post("/new/", DETAILS | files, follow=True)


def test_an_assignment_is_created_from_three_files(outsider, run_pending_jobs):
    assert "Reading" in post_three_files(outsider).text
    assert "not open yet" in outsider.browser.get("/a/new/datasets/").text
    run_pending_jobs()
    assignment = Assignment.objects.get()
    assert sorted(assignment.labels) == ["O", "TITLE"]
    assert assignment.get_active_reference().classifier == "reference"
    training = outsider.browser.get("/a/new/training/").content
    assert pickle.loads(training) == factories.make_sentences(*factories.TRAINING)


def test_students_train_on_the_scheme_that_they_are_marked_in(outsider, run_pending_jobs):
    iob1 = b"Ana\tI-PER\nRuiz\tI-PER\nTom\tB-PER\nmet\tO\n\nLee\tI-PER\nleft\tO\n"
    post_three_files(outsider, training=iob1, in_domain=iob1, out_of_domain=iob1)
    run_pending_jobs()
    training, *tests = (
        Assignment.objects.get().get_data(data_split).corpus for data_split in DataSplit
    )
    assert training.labels.to_list() == ["B-PER", "I-PER", "B-PER", "O", "B-PER", "O"]
    assert tests == [training, training]


def test_a_refused_hidden_test_is_explained_and_can_be_replaced(outsider, run_pending_jobs):
    post_three_files(outsider, in_domain=b"Dr\tNNP\tTITEL\n")
    run_pending_jobs()
    assert "Refused: the in-domain hidden test" in outsider.browser.get("/a/new/staff/").text
    assert "line 1: unknown label" in outsider.browser.get("/a/new/staff/data/").text
    assert Assignment.objects.get().labels == []
    outsider.browser.post(
        "/a/new/staff/data/", {"in_domain": io.BytesIO(factories.make_pickle("Dr* Who"))}
    )
    run_pending_jobs()
    assert "Open to its members" in outsider.browser.get("/a/new/staff/").text


def test_a_short_name_is_used_once(outsider):
    post_three_files(outsider)
    assert "already exists" in post_three_files(outsider).text


def post_new_assignment(person, previous_response=None, slug="new", **contents):
    """Submit the form with the files in `contents` and the tokens in `previous_response`."""
    html = previous_response.text if previous_response else ""
    tokens = dict(re.findall(r'name="(\w+_token)" value="([^"]+)"', html))
    files = {name: SimpleUploadedFile(f"<{name}>.tsv", data) for name, data in contents.items()}
    return person.browser.post("/new/", DETAILS | {"slug": slug} | tokens | files)


def list_retained_files():
    return [name for name in iter_stored_names() if name.startswith("retained-uploads/")]


@pytest.fixture
def empty_store(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path


def test_files_survive_form_errors_and_can_be_replaced(outsider, settings, empty_store):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 0
    response = post_new_assignment(outsider, training=b"old", in_domain=b"second")
    assert "&lt;training&gt;.tsv" in response.text
    response = post_new_assignment(outsider, response, "bad slug", training=b"first", in_domain=b"")
    assert "file is empty" in response.text
    assert len(list_retained_files()) == 2
    assert post_new_assignment(outsider, response, out_of_domain=b"third").status_code == 302
    versions = [Assignment.objects.get().get_data(data_split) for data_split in DataSplit]
    contents = [storage.load_file(version.upload_file) for version in versions]
    assert contents == [b"first", b"second", b"third"]
    assert versions[0].upload_name == "<training>.tsv"
    assert list_retained_files() == []


def test_files_survive_a_slug_that_is_taken_after_validation(lecturer, settings, monkeypatch):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 0
    monkeypatch.setattr(Assignment, "validate_unique", lambda *_, **__: None)
    contents = dict.fromkeys(DataSplit.values, b"data")
    response = post_new_assignment(lecturer, slug="titles", **contents)
    assert "has been taken" in response.text
    post_new_assignment(lecturer, response)
    version = Assignment.objects.get(slug="new").get_data(DataSplit.TRAINING)
    assert storage.load_file(version.upload_file) == b"data"


def test_retained_files_are_private_and_expire(lecturer, outsider, empty_store):
    response = post_new_assignment(lecturer, slug="", **dict.fromkeys(DataSplit.values, b"data"))
    refusal = post_new_assignment(outsider, response)
    assert refusal.text.count("Choose it again") == 3
    assert ".tsv" not in refusal.text

    expired, *recent = list_retained_files()
    modified_at = (timezone.now() - timedelta(hours=25)).timestamp()
    os.utime(default_storage.path(expired), (modified_at, modified_at))
    prepare_broker()
    run_cleanup()
    assert sorted(list_retained_files()) == sorted(recent)
    assert post_new_assignment(lecturer, response).text.count("Choose it again") == 1
    assert not Assignment.objects.filter(slug="new").exists()


def test_a_clone_has_the_source_settings_and_none_of_its_members(
    assignment, student, lecturer, update_assignment, run_pending_jobs
):
    student.share_dataset()
    corrected = factories.make_tsv("Judge* Ito and the zorp*")
    replace_staff_data(lecturer, run_pending_jobs, out_of_domain=corrected)
    select_built_in_reference(actor=lecturer.get_member(), classifier="window", word_lists=b"zorp")
    add_baseline(actor=lecturer.get_member(), classifier="plain")
    run_pending_jobs()
    update_assignment(bonus_ranks=3, guideline="Label *titles*.", released_at=timezone.now())
    assert 'value="titles"' in lecturer.browser.get("/new/").text
    form = lecturer.browser.get("/new/?from=titles").context["form"]
    assert (form["title"].value(), form["due_date"].value()) == ("Titles", None)
    lecturer.browser.post("/new/?from=titles", DETAILS)
    run_pending_jobs()

    clone = Assignment.objects.get(slug="new")
    assert (clone.bonus_ranks, clone.guideline, clone.released_at) == (3, "Label *titles*.", None)
    assert [member.user for member in clone.members.all()] == [lecturer.user]
    assert not clone.datasets.exists()
    assert all(
        clone.get_data(split).corpus == assignment.get_data(split).corpus for split in DataSplit
    )
    assert clone.get_active_reference().description == "Window, with your word lists"
    baselines = clone.references.filter(role=ReferenceRole.BASELINE)
    assert [baseline.classifier for baseline in baselines] == ["plain"]
    assert not baselines.filter(model_file="").exists()
    assert Assignment.objects.get(slug="titles").released_at


def test_only_its_lecturer_can_clone_an_assignment(assignment, outsider):
    add_members(assignment=assignment, people={outsider.user.username: ""}, role=Role.TUTOR)
    assert 'value="titles"' not in outsider.browser.get("/new/").text
    assert outsider.browser.post("/new/?from=titles", DETAILS).status_code == 404


def test_the_checklist_says_what_is_missing(
    lecturer, enrol_member, update_assignment, run_pending_jobs, settings
):
    def get_statuses():
        checks = lecturer.browser.get("/a/titles/staff/").context["checks"]
        return {check.title: check.status for check in checks if check.status != "done"}

    settings.SENDS_MAIL = False
    update_assignment(due_date=date(2001, 1, 1))
    replace_staff_data(
        lecturer,
        run_pending_jobs,
        in_domain=factories.make_tsv(factories.TRAINING[1].upper(), "Dr* No"),
    )
    missing = dict.fromkeys(["Task", "Guideline", "Students", "Sandbox"], "missing")
    assert get_statuses() == missing | dict.fromkeys(["Overlap", "Deadline", "Mail"], "warning")
    assert "1 of the 2 sentences of the in-domain hidden test" in lecturer.get_page("staff/")

    settings.SENDS_MAIL = True
    update_assignment(due_date=date(2999, 1, 1), task="Find titles.", guideline="Label titles.")
    replace_staff_data(lecturer, run_pending_jobs, in_domain=factories.make_tsv("Dr* No"))
    enrol_member("z1")
    Worker.objects.create(name="one", queue=QueueName.SANDBOX, seen_at=timezone.now(), ready=True)
    assert get_statuses() == {}
