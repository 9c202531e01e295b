"""`nerboard backup` and `nerboard restore`, on real sites."""

import json
import sqlite3
import sys
from contextlib import closing
from itertools import product
from zipfile import ZipFile

import pytest
from django.db.migrations import RenameField, RenameModel
from django.db.migrations.loader import MigrationLoader

from benchmarks.services import create_database
from tests.support.paths import BACKUP_DIRECTORY, CHECKOUT_ROOT
from tests.support.site import Site

pytestmark = pytest.mark.xdist_group("backups")

KEPT_BACKUPS = sorted(BACKUP_DIRECTORY.glob("*.zip"))
MANAGE_SCRIPT = CHECKOUT_ROOT / "manage.py"
# Columns that a migration removes or recomputes. Each must follow from data that is kept.
DERIVED_COLUMNS = {
    "auth.permission": ["name", "codename"],
    "datasets.dataset": ["packed_hashes"],
    "jobs.job": ["subject"],
    "marking.contestrow": ["html"],
    "standings.leaderboardrow": ["html", "key"],
    "standings.ensemble": ["history_svg", "population_svg"],
}


def assert_success(result):
    assert result.returncode == 0, result.stderr
    return result.stdout


def assert_failure(result):
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    return result.stderr


def read_backup(backup):
    """Return the rows of each table and the bytes of each file in `backup`."""
    with ZipFile(backup) as archive:
        manifest, tables = json.loads(archive.read("nerboard-backup.json")), {}
        for label in manifest["rows"]:
            columns, *rows = map(json.loads, archive.read(f"tables/{label}.jsonl").splitlines())
            tables[label] = [dict(zip(columns, row, strict=True)) for row in rows]
        return tables, {name: archive.read(f"files/{name}") for name in manifest["files"]}


def apply_schema_changes(tables, backup):
    """Rename and remove, in the `tables` of `backup`, what the later migrations have."""
    with ZipFile(backup) as archive:
        applied = set(map(tuple, json.loads(archive.read("nerboard-backup.json"))["migrations"]))
    graph = MigrationLoader(None).graph
    plan = dict.fromkeys(key for leaf in graph.leaf_nodes() for key in graph.forwards_plan(leaf))
    for app, name in (key for key in plan if key not in applied):
        for operation in graph.nodes[app, name].operations:
            if isinstance(operation, RenameModel):
                old, new = operation.old_name_lower, operation.new_name_lower
                tables[f"{app}.{new}"] = tables.pop(f"{app}.{old}", [])
                for row in tables["contenttypes.contenttype"]:
                    if (row["app_label"], row["model"]) == (app, old):
                        row["model"] = new
            elif isinstance(operation, RenameField):
                for row in tables.get(f"{app}.{operation.model_name_lower}", ()):
                    for suffix in ("", "_id"):
                        if operation.old_name + suffix in row:
                            row[operation.new_name + suffix] = row.pop(operation.old_name + suffix)
    for label, columns in DERIVED_COLUMNS.items():
        for row, column in product(tables[label], columns):
            row.pop(column, None)


def create_backup(site):
    assert_success(site.run("backup", backup := site.directory.with_suffix(".zip")))
    return backup


def rewrite_backup(backup, path, *, without="", **changes):
    with ZipFile(backup) as old, ZipFile(path, "w") as new:
        manifest = json.loads(old.read("nerboard-backup.json")) | changes
        new.writestr("nerboard-backup.json", json.dumps(manifest))
        for name in set(old.namelist()) - {"nerboard-backup.json", without}:
            new.writestr(name, old.read(name))
    return path


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A site that was backed up while students were uploading and its workers were busy."""
    with Site(tmp_path_factory.mktemp("backups") / "original") as site:
        site.add_course()
        site.serve("--slots", "1")
        site.wait_until_healthy()
        site.submit()
        site.wait_until_idle()
        with site.upload_concurrently():
            site.acknowledged = list(site.submissions), list(site.datasets)
            site.backup = create_backup(site)
    return site


def test_a_backup_of_a_busy_site_moves_it_to_postgresql(original, tmp_path, postgresql):
    with Site(tmp_path / "moved", DATABASE_URL=create_database(postgresql)) as site:
        assert "Restored" in assert_success(site.run("restore", original.backup))
        assert read_backup(create_backup(site)) == read_backup(original.backup)
        assert (
            len({(instance.directory / "secret-key").read_text() for instance in (site, original)})
            == 1
        )

        (site.directory / "demo-logins.csv").symlink_to(original.directory / "demo-logins.csv")
        site.submissions, site.datasets = original.acknowledged
        site.unused_students = original.unused_students
        site.serve("--slots", "1")
        assert site.submit().status_code == site.share_dataset().status_code == 201
        site.assert_all_scored_once()
        assert site.create_staff_client().get("/a/titles/leaderboard/").status_code == 200


def test_a_backup_is_private_and_logs_nobody_in(original):
    assert original.backup.stat().st_mode & 0o077 == 0
    assert "sessions.session" not in read_backup(original.backup)[0]


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
@pytest.mark.parametrize("backup", KEPT_BACKUPS, ids=lambda path: path.stem)
def test_the_backups_of_earlier_versions_restore_completely(backup, database, tmp_path, postgresql):
    url = create_database(postgresql) if database == "postgresql" else ""
    site = Site(tmp_path / "data", DATABASE_URL=url)
    assert_success(site.run("restore", backup))
    (tables, files), (new_tables, new_files) = read_backup(backup), read_backup(create_backup(site))
    assert new_files == files
    apply_schema_changes(tables, backup)
    for label, rows in tables.items():
        assert [
            {column: new[column] for column in old}
            for old, new in zip(rows, new_tables[label][: len(rows)], strict=True)
        ] == rows, label


def test_a_backup_of_an_earlier_version_is_kept():
    assert KEPT_BACKUPS


def test_an_older_site_is_copied_before_it_migrates_and_its_backup_restores(tmp_path):
    old, new = Site(tmp_path / "old"), Site(tmp_path / "new")
    assert old.launch(sys.executable, MANAGE_SCRIPT, "migrate", "assignments", "0001").wait() == 0
    old.fetch_rows(
        "INSERT INTO accounts_user (username, name, password, email, date_joined, is_superuser, "
        "is_staff, is_active) VALUES ('z1', 'Early', '', '', '2027-01-01 00:00:00', 0, 0, 1)"
    )
    assert_success(new.run("restore", create_backup(old)))
    assert old.launch(sys.executable, MANAGE_SCRIPT, "migrate").wait() == 0

    query = "SELECT app, name FROM django_migrations ORDER BY 1, 2"
    assert new.fetch_rows(query) == old.fetch_rows(query)
    assert new.fetch_rows("SELECT name FROM accounts_user") == [("Early",)]
    (copy,) = (old.directory / "before-migration").iterdir()
    with closing(sqlite3.connect(copy)) as database:
        assert database.execute("SELECT name FROM accounts_user").fetchall() == [("Early",)]
        assert len(database.execute(query).fetchall()) < len(old.fetch_rows(query))


def test_a_site_is_never_restored_over_nor_a_backup_overwritten(original):
    key = (original.directory / "secret-key").read_text()
    assert "a site here already" in assert_failure(original.run("restore", KEPT_BACKUPS[0]))
    assert (original.directory / "secret-key").read_text() == key
    assert "already exists" in assert_failure(original.run("backup", original.backup))


def test_a_damaged_or_newer_backup_restores_nothing(original, tmp_path):
    content, name = original.backup.read_bytes(), next(iter(read_backup(original.backup)[1]))
    (tmp_path / "cut").write_bytes(content[: len(content) // 2])
    (tmp_path / "flipped").write_bytes(content[:200] + bytes([content[200] ^ 1]) + content[201:])
    cases = {
        tmp_path / "cut": "is damaged",
        tmp_path / "flipped": "is damaged",
        rewrite_backup(
            original.backup, tmp_path / "lacking", without=f"files/{name}"
        ): "is damaged",
        rewrite_backup(original.backup, tmp_path / "newer", migrations=[["jobs", "9999"]]): "newer",
    }
    site = Site(tmp_path / "data")
    for backup, message in cases.items():
        assert message in assert_failure(site.run("restore", backup))
    assert not (site.directory / "files").exists()


def test_a_backup_of_the_wrong_directory_fails(original, tmp_path):
    site = Site(tmp_path / "data")
    assert "There is no site in" in assert_failure(site.run("backup", tmp_path))
    site.directory.mkdir()
    with closing(original.connect()) as database, closing(site.connect()) as copy:
        database.backup(copy)
    assert "The backup lacks" in assert_failure(site.run("backup", tmp_path))
