"""The guarantees that services rely on, on both SQLite and PostgreSQL."""

import io
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import DatabaseError, connection, transaction

from leaderboard.accounts.models import User
from leaderboard.assignments.models import Assignment
from leaderboard.common.outages import is_outage
from leaderboard.jobs.claims import claim_next_job
from leaderboard.jobs.models import Job, JobName, QueueName
from leaderboard.jobs.services import enqueue
from leaderboard.operations.services.table_dumps import dump_table, open_read_snapshot
from ner_core.errors import InputError
from tests.support import factories

with_transactions = pytest.mark.django_db(transaction=True)


def run_concurrently(action, thread_count=8):
    """Call `action` in `thread_count` threads at once, and return the results of those accepted."""
    barrier = threading.Barrier(thread_count)

    def run(number):
        try:
            barrier.wait()
            return action(number)
        except InputError:
            return None
        finally:
            connection.close()

    with ThreadPoolExecutor(thread_count) as threads:
        return [result for result in threads.map(run, range(thread_count)) if result is not None]


@with_transactions
def test_transactions_run_serially_at_any_default_isolation_level(monkeypatch):
    monkeypatch.setenv("PGOPTIONS", r"-c default_transaction_isolation=repeatable\ read")

    @transaction.atomic
    def create_next_user(_):
        return User.objects.create(username=f"z{User.objects.count()}").username

    assert sorted(run_concurrently(create_next_user)) == [f"z{number}" for number in range(8)]


@with_transactions
def test_a_job_enqueued_concurrently_is_stored_once_and_claimed_once(assignment):
    run_concurrently(transaction.atomic(lambda _: enqueue(JobName.RANK_CONTEST, assignment.pk)))
    assert Job.objects.filter(name=JobName.RANK_CONTEST).count() == 1
    assert len(run_concurrently(lambda _: claim_next_job(QueueName.STANDINGS))) == 1


@with_transactions
def test_concurrent_submissions_are_numbered_and_kept_within_the_limit(student, update_assignment):
    update_assignment(daily_submission_limit=5)
    accepted = run_concurrently(
        lambda _: student.submit_archive(factories.make_word_archive("Mayor"))
    )
    assert sorted(submission.number for submission in accepted) == [1, 2, 3, 4, 5]


@with_transactions
def test_a_snapshot_is_consistent_and_does_not_block_writers():
    with open_read_snapshot():
        before = User.objects.count()
        assert run_concurrently(lambda _: User.objects.create_user("z1"), thread_count=1)
        assert User.objects.count() == before
    assert User.objects.count() == before + 1


def test_a_table_is_dumped_completely_in_bounded_batches(db, django_assert_num_queries):
    users = User.objects.bulk_create(User(username=f"z{number}") for number in range(450))
    file = io.BytesIO()
    with django_assert_num_queries(4):
        assert dump_table(User, file) == 450
    columns, *rows = map(json.loads, file.getvalue().splitlines())
    assert [row[columns.index("id")] for row in rows] == [user.pk for user in users]


def test_an_invalid_query_is_not_an_outage(db):
    with pytest.raises(DatabaseError) as raised, transaction.atomic():
        connection.cursor().execute(f"SELECT {', '.join(['1'] * 3000)}")
    assert not is_outage(raised.value)


def test_nul_surrogates_and_overlong_text_can_be_stored(assignment):
    unusual_text = "a\0b \\u0000 \N{GRINNING FACE}"
    Assignment.objects.update(title=unusual_text * 20, labels=[unusual_text, "\ud800"])
    assignment.refresh_from_db()
    for text in (assignment.title[: len(unusual_text)], assignment.labels[0]):
        assert text.replace("\N{REPLACEMENT CHARACTER}", "\0") == unusual_text
    assert Assignment.objects.filter(title=unusual_text * 20).exists()


@pytest.mark.parametrize("page", ["datasets/?q=%00", f"submissions/{10**30}/", "datasets/?page=-1"])
def test_an_unusual_url_does_not_cause_a_server_error(student, page):
    assert student.browser.get(f"/a/titles/{page}").status_code in (200, 404)
