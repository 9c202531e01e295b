"""A database that cannot be used ends each command with one line, which has the remedy."""

import subprocess
from urllib.parse import urlsplit

import environ
import psycopg
import pytest
from django.db.utils import ConnectionHandler

from benchmarks.services import create_database, find_free_port
from leaderboard.common.databases.errors import DatabaseConnectionError
from leaderboard.common.outages import is_outage
from tests.support.paths import NERBOARD
from tests.support.site import Site


@pytest.fixture
def create_connection(django_db_blocker):
    def create(url):
        config = environ.Env.db_url_config(url, engine="leaderboard.common.databases.postgresql")
        return ConnectionHandler({"default": {}, "tested": config})["tested"]

    with django_db_blocker.unblock():
        yield create


def create_guest_url(postgresql):
    """Return the URL of a new database, with a user that does not own it."""
    url = urlsplit(create_database(postgresql))
    user = f"guest_{url.path[1:]}"
    with psycopg.connect(postgresql.url, autocommit=True) as connection:
        connection.execute(f"CREATE USER {user} PASSWORD 'guest-password'")
    return f"postgresql://{user}:guest-password@127.0.0.1:{url.port}{url.path}"


@pytest.mark.parametrize(
    ("template", "remedy"),
    [
        ("nerboard:wrong-password@127.0.0.1:{port}/postgres", "Check the user and password"),
        ("nerboard:{password}@127.0.0.1:{port}/absent", "createdb --owner"),
        ("nerboard:{password}@127.0.0.1:{unused_port}/postgres", "PostgreSQL is running"),
        ("nerboard:{password}@127.0.0.1:{port}/postgres?sslmode=require", "Check sslmode"),
        ("nerboard:{password}@127.0.0.1:{port}/postgres?colour=red", "that DATABASE_URL is"),
        ("nerboard:{password}@127.0.0.1:{port}", "that DATABASE_URL is"),
    ],
)
def test_a_wrong_url_gives_one_line_with_its_remedy(
    postgresql, create_connection, template, remedy
):
    server = urlsplit(postgresql.url)
    url = template.format(password=server.password, port=server.port, unused_port=find_free_port())
    with pytest.raises(DatabaseConnectionError, match=remedy) as failure:
        create_connection(f"postgresql://{url}").cursor()
    assert "\n" not in str(failure.value)
    assert server.password not in str(failure.value)
    assert is_outage(failure.value)


def test_a_server_that_is_too_old_is_refused_each_time(postgresql, create_connection, monkeypatch):
    monkeypatch.setattr("django.db.backends.base.base.RAN_DB_VERSION_CHECK", set())
    connection = create_connection(postgresql.url)
    connection.pg_version = 14_00_11
    for _ in range(2):
        with pytest.raises(DatabaseConnectionError, match=r"15 or later .* 14\.11.* pg_upgrade"):
            connection.cursor()


def test_a_user_needs_the_create_privilege_only_until_the_tables_exist(
    postgresql, create_connection
):
    url = create_guest_url(postgresql)
    guest, connection = urlsplit(url), create_connection(url)
    with psycopg.connect(postgresql.url, dbname=guest.path[1:], autocommit=True) as owner:
        owner.execute("CREATE TABLE django_migrations ()")
        with pytest.raises(DatabaseConnectionError, match="permission denied"):
            connection.cursor()
        owner.execute(f"GRANT SELECT ON django_migrations TO {guest.username}")
    connection.ensure_connection()
    assert connection.is_usable()
    connection.close()


@pytest.mark.parametrize(
    "command",
    [
        "nerboard serve --port 0",
        "nerboard worker",
        "nerboard backup",
        "django-admin changepassword z1234567",
    ],
)
def test_a_missing_schema_privilege_ends_each_command_with_one_line(postgresql, tmp_path, command):
    site = Site(tmp_path / "data", DATABASE_URL=create_guest_url(postgresql))
    program, *arguments = command.split()
    result = subprocess.run(
        [NERBOARD.with_name(program), *arguments],
        env=site.environ,
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=120,
    )
    [line] = result.stderr.splitlines()
    assert (result.returncode, "CREATE ON SCHEMA public" in line) == (1, True)


def test_a_damaged_sqlite_file_gives_one_line(tmp_path):
    (tmp_path / "nerboard.sqlite3").write_text("This is text. " * 100)
    [line] = Site(tmp_path).run("backup", tmp_path).stderr.splitlines()
    assert "file is not a database. Restore a backup" in line


def test_a_malformed_url_is_refused_without_showing_its_password(tmp_path):
    site = Site(tmp_path, DATABASE_URL="postgresql://nerboard:hunter/two@127.0.0.1/nerboard")
    [line] = site.run("backup", tmp_path).stderr.splitlines()
    assert ("Percent-encode" in line, "hunter" in line) == (True, False)


def test_iterating_leaves_no_cursor_in_the_session_for_pgbouncer_to_lose(postgresql, tmp_path):
    site = Site(tmp_path, DATABASE_URL=create_database(postgresql))
    script = """
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
recorder = MigrationRecorder(connection)
recorder.record_applied("app", "0001")
for _ in recorder.migration_qs.iterator():
    print(connection.cursor().execute("SELECT count(*) FROM pg_cursors").fetchone())
"""
    command = [NERBOARD.with_name("django-admin"), "shell", "--no-imports", "-c", script]
    assert subprocess.check_output(command, env=site.environ, text=True) == "(0,)\n"
