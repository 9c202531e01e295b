"""Cleanup deletes only the stored files that are provably unused."""

import os
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import OperationalError
from django.utils import timezone

from leaderboard.common import storage
from leaderboard.jobs.broker import prepare_broker
from leaderboard.operations.services.cleanup import find_orphaned_files, run_cleanup
from tests.support.factories import WORKING_ARCHIVE


@pytest.fixture
def empty_store(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path


def set_age(name, days_ago):
    timestamp = (timezone.now() - timedelta(days=days_ago)).timestamp()
    os.utime(default_storage.path(name), (timestamp, timestamp))
    return name


def create_orphan(days_ago, directory="trained"):
    with storage.save_with_rollback(directory, b"left by a crash") as name:
        return set_age(name, days_ago)


def test_only_a_file_that_is_provably_unused_is_deleted(empty_store, student):
    first, last = (student.submit_archive(WORKING_ARCHIVE).archive_file for _ in range(2))
    set_age(first, days_ago=9)
    orphan, *kept = (
        create_orphan(days_ago=5),
        create_orphan(days_ago=0.5),
        create_orphan(days_ago=20),
    )
    kept.append(set_age(default_storage.save("trained/notes", ContentFile(b"")), days_ago=5))
    prepare_broker()
    run_cleanup()
    assert all(map(default_storage.exists, [first, last, *kept]))
    assert not default_storage.exists(orphan)


def test_a_site_on_an_old_copy_of_the_database_keeps_the_uploads_that_came_after_it(
    empty_store, student
):
    set_age(student.submit_archive(WORKING_ARCHIVE).archive_file, days_ago=9)
    for directory in ("archives", "reports", "datasets", "staff-data"):
        create_orphan(days_ago=5, directory=directory)
    student.submit_archive(WORKING_ARCHIVE)
    assert find_orphaned_files() == []


def test_a_site_on_the_wrong_database_deletes_nothing(empty_store, db):
    create_orphan(days_ago=5)
    assert find_orphaned_files() == []


def test_a_file_outlives_a_commit_whose_outcome_is_unknown(empty_store):
    with pytest.raises(OperationalError), storage.save_with_rollback("archives", b"x") as name:
        raise OperationalError("the connection was lost")
    assert storage.load_file(name) == b"x"
