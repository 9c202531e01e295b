"""A tester that fails on text it was not trained on shows its log to its owner."""

import click
import pytest
from django.utils import timezone

from leaderboard.cli.student.submissions import show_verdict
from leaderboard.datasets.models import Dataset
from leaderboard.standings.services import batch_evaluation
from leaderboard.submissions.queries.active import get_active_submission
from tests.support import factories

LOOKUP_ARCHIVE = factories.make_archive(
    trainer="""
import pickle, sys
sentences = pickle.load(open(sys.argv[1], "rb"))
model = {token: label for sentence in sentences for token, _, label in sentence}
pickle.dump(model, open(sys.argv[2], "wb"))
""",
    tester="""
import pickle, sys
test, model = (pickle.load(open(path, "rb")) for path in sys.argv[1:3])
pickle.dump([[(token, model[token]) for token, _ in s] for s in test], open(sys.argv[3], "wb"))
""",
)
FRAGILE_ARCHIVE = factories.make_word_archive(
    "Mayor", prelude="print('x' * 20_000); assert 'awkward' not in words, '<b>my own log'"
)


def get_submission(person, submission):
    return person.api.get(f"/api/v1/submissions/{submission.pk}")


def test_a_lookup_of_unseen_words_fails_and_the_working_submission_stays_active(
    student, run_pending_jobs
):
    working = student.submit_archive(factories.make_word_archive("Mayor"))
    broken = student.submit_archive(LOOKUP_ARCHIVE)
    run_pending_jobs()
    assert get_active_submission(student.member) == working
    result = get_submission(student, broken).json()
    assert (result["verdict"], result["scores"]) == ("crashed", None)
    assert "text that the trainer has not seen" in result["message"]
    assert "model[token]" in result["logs"]["tester.py"]
    assert "Traceback" in student.get_page(f"submissions/{broken.pk}/")
    assert "Your classifier works" not in student.get_page("")


def test_the_practice_scores_are_those_of_the_training_set_alone(student, run_pending_jobs):
    submission = student.submit_archive(factories.make_word_archive(prelude="titles = set(words)"))
    run_pending_jobs()
    counts = get_submission(student, submission).json()["scores"]["token"]
    assert counts["tp"] + counts["fp"] == factories.make_corpus(*factories.TRAINING).token_count


@pytest.mark.parametrize("index", [0, 2, 4])
def test_a_failure_on_a_dataset_shows_its_log_to_the_owner_and_staff_alone(
    student, classmate, tutor, run_pending_jobs, index
):
    texts = ["Mayor* and judge*"] * 4
    texts.insert(index, "Mayor* and awkward*")
    datasets = [
        classmate.share_dataset(text, name=f"Set {index}") for index, text in enumerate(texts)
    ]
    submission = student.submit_archive(FRAGILE_ARCHIVE)
    run_pending_jobs()
    path = f"submissions/{submission.pk}/"
    for viewer in (student, tutor):
        assert "AssertionError: &lt;b&gt;my own log" in viewer.get_page(path)
        (failure,) = get_submission(viewer, submission).json()["dataset_failures"]
        assert (failure["dataset_id"], failure["verdict"]) == (datasets[index].pk, "crashed")
        assert "Traceback" in failure["log"]
        assert len(failure["log"]) < 8_100
    for page in ("", "leaderboard/"):
        assert f"{path}#dataset-failures" in student.get_page(page)
        assert "dataset-failures" not in classmate.get_page(page)
    assert classmate.browser.get(f"/a/titles/{path}").status_code == 404
    assert get_submission(classmate, submission).status_code == 404

    Dataset.objects.filter(pk=datasets[index].pk).update(withdrawn_at=timezone.now())
    assert "my own log" not in student.get_page(path)


def test_the_status_command_prints_a_dataset_failure(student, classmate, run_pending_jobs, capsys):
    dataset = classmate.share_dataset("Mayor* and awkward*")
    submission = student.submit_archive(FRAGILE_ARCHIVE)
    run_pending_jobs()
    with click.Context(click.Command("status")) as context:
        context.meta["nerboard.as_json"] = False
        show_verdict(None, get_submission(student, submission).json(), wait=False)
    output = capsys.readouterr().out
    assert f"On dataset {dataset.pk}: tester.py stopped" in output
    assert "Traceback" in output


def test_only_the_latest_failures_are_stored(student, classmate, run_pending_jobs, monkeypatch):
    monkeypatch.setattr(batch_evaluation, "MAX_STORED_FAILURES", 2)
    datasets = [classmate.share_dataset("Mayor* and awkward*") for _ in range(3)]
    submission = student.submit_archive(FRAGILE_ARCHIVE)
    run_pending_jobs()
    assert [failure.dataset for failure in submission.dataset_failures] == datasets[1:]


def test_a_failure_on_a_hidden_test_is_not_listed(student, classmate, run_pending_jobs):
    classmate.share_dataset()
    prelude = "assert 'Hiddenindomain' not in words"
    submission = student.submit_archive(factories.make_word_archive("Mayor", prelude=prelude))
    run_pending_jobs()
    assert get_submission(student, submission).json()["dataset_failures"] == []
    assert "AssertionError" not in student.get_page(f"submissions/{submission.pk}/")
