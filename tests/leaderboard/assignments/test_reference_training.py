"""No public command reproduces a built-in reference."""

import io
import zipfile
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from leaderboard.assignments.models import Assignment, DataSplit, ReferenceRole
from leaderboard.assignments.queries import get_visible_baselines
from leaderboard.assignments.services.baselines import add_baseline
from leaderboard.assignments.services.reference_selection import select_built_in_reference
from leaderboard.assignments.services.staff_data import create_assignment
from leaderboard.common import storage
from leaderboard.demo.content import DATASET_NAMES, get_dataset_file, get_staff_files
from leaderboard.staff.services.cloning import clone_assignment, copy_settings
from ner_core import formats
from ner_core.classifiers.learners import learner
from ner_core.classifiers.models import load
from ner_core.scoring import score


@pytest.fixture
def demo_assignment(lecturer, run_pending_jobs):
    assignment = Assignment(
        slug="demo", title="Demo", due_date="2999-01-01", reference_secret="0123456789abcdef" * 2
    )
    create_assignment(assignment=assignment, lecturer=lecturer.user, uploads=get_staff_files())
    run_pending_jobs()
    return Assignment.objects.get(slug="demo")


def predict_datasets(model):
    corpora = (formats.read(get_dataset_file(domain, 0)).corpus for domain in DATASET_NAMES)
    return [model.predict(corpus) for corpus in corpora]


@pytest.mark.parametrize("name", ["reference", "svm-iob2-forward"])
def test_the_reference_differs_from_the_public_model_of_its_copy_check(
    demo_assignment, run_pending_jobs, name
):
    assignment = demo_assignment
    if name != "reference":
        select_built_in_reference(actor=assignment.members.get(), classifier=name)
        run_pending_jobs()
    public_model = learner(name).fit(assignment.get_data(DataSplit.TRAINING).corpus)
    public_predictions = predict_datasets(public_model)
    reference = assignment.get_active_reference()
    copy_check = assignment.references.get(role=ReferenceRole.COPY_CHECK, classifier=name)
    reference_model, copy_check_model = (
        load(storage.load_file(row.model_file)) for row in (reference, copy_check)
    )
    assert predict_datasets(reference_model) != public_predictions
    assert predict_datasets(copy_check_model) == public_predictions
    assert copy_check.hidden_scores.count() == reference.hidden_scores.count() == 2
    for stored in reference.hidden_scores.all():
        public_f1 = score(stored.test.corpus, public_model.predict(stored.test.corpus)).token.f1
        assert stored.scores.token.f1 == pytest.approx(public_f1, abs=0.01)


def test_a_baseline_that_differs_only_by_the_noise_is_hidden(demo_assignment, run_pending_jobs):
    lecturer = demo_assignment.members.get()
    for name in ("plain", "window"):
        add_baseline(actor=lecturer, classifier=name)
    select_built_in_reference(actor=lecturer, classifier="plain", word_lists=b"unheardof")
    run_pending_jobs()
    assert [row.classifier for row in get_visible_baselines(demo_assignment)] == ["window"]


def test_a_clone_has_another_secret(assignment, lecturer):
    clone = copy_settings(assignment)
    clone.slug = "clone"
    clone_assignment(assignment=clone, source=assignment, lecturer=lecturer.user)
    assert len(set(Assignment.objects.values_list("reference_secret", flat=True))) == 2


def test_the_secret_is_in_no_page_api_response_or_archive(assignment, lecturer):
    download = lecturer.browser.get("/a/titles/staff/marks/archive/")
    with zipfile.ZipFile(io.BytesIO(b"".join(download.streaming_content))) as archive:
        texts = [archive.read(name).decode() for name in archive.namelist()]
    texts += map(lecturer.get_page, ["", "staff/", "staff/settings/", "staff/reference/"])
    texts.append(lecturer.api.get("/api/v1/assignments/titles").text)
    assert '"titles"' in texts[-1]
    assert not [text for text in texts if assignment.reference_secret in text]


def test_the_migration_gives_each_assignment_its_own_secret(assignment):
    Assignment.objects.create(slug="second", due_date="2999-01-01")
    Assignment.objects.update(reference_secret="shared")
    migration = import_module("leaderboard.assignments.migrations.0006_reference_secret")
    migration.generate_secrets(apps, SimpleNamespace(connection=connection))
    secrets = set(Assignment.objects.values_list("reference_secret", flat=True))
    assert [len(bytes.fromhex(secret)) for secret in secrets] == [16, 16]
