"""Back up a running site into one zip file, and restore that into either kind of database."""

import json
import os
import shutil
import tempfile
import zlib
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.common import data_directory, storage
from leaderboard.operations.services import table_dumps
from leaderboard.operations.services.cleanup import GRACE_PERIOD
from leaderboard.operations.services.file_store import FILE_NAME_PATTERN, get_referenced_names
from leaderboard.operations.services.upgrades import get_applied_migrations
from ner_core.errors import InputError

_FORMAT_VERSION = 1
_MANIFEST_FILE = "nerboard-backup.json"
_TEMP_PREFIX = ".unfinished-nerboard-backup-"


@dataclass(frozen=True)
class Manifest:
    format: int
    version: str
    made_at: str
    migrations: list[tuple[str, str]]
    rows: dict[str, int]
    files: list[str]
    # Referenced by a row, but not in the file store.
    missing_files: list[str]
    # Blank if NERBOARD_SECRET_KEY holds it.
    secret_key: str


def create_backup(*, path: Path) -> Manifest:
    """Write a backup to `path` atomically. Only the file's owner can read it."""
    if path.exists():
        raise InputError(f"{path} already exists. Choose another name, or delete it first.")
    if not get_applied_migrations():
        raise InputError("The database is empty. Check --data, or DATABASE_URL.")
    # Delete the temporary directories of backups that were killed.
    for stale_path in path.parent.glob(f"{_TEMP_PREFIX}*/draft"):
        if stale_path.stat().st_mtime < (timezone.now() - GRACE_PERIOD).timestamp():
            shutil.rmtree(stale_path.parent)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=_TEMP_PREFIX) as temp_directory:
        (temp_path := Path(temp_directory, "draft")).touch(mode=0o600)
        with temp_path.open("wb") as file:
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                manifest = _write_backup(archive)
            file.flush()
            os.fsync(file.fileno())
        temp_path.rename(path)
    return manifest


def restore_backup(*, path: Path) -> Manifest:
    """Recreate the tables of the backup at `path`, load its rows, and migrate to this version."""
    manifest = _read_verified_manifest(path)
    migrations = {(app, name) for app, name in manifest.migrations}
    if not migrations <= set(MigrationLoader(None).graph.nodes):
        raise _make_too_new_error(path)
    _require_empty_database(migrations)
    with ZipFile(path) as archive:
        # Files go first and rows in one transaction, so a restore that fails can be run again.
        for name in manifest.files:
            _restore_file(name, archive.read(f"files/{name}"))
        if manifest.secret_key:
            data_directory.replace_secret_key(settings.DATA_DIRECTORY, manifest.secret_key)
        _migrate_to(migrations)
        tables = table_dumps.get_tables(table_dumps.get_historical_apps(migrations))
        with transaction.atomic():
            for label in manifest.rows:
                with archive.open(f"tables/{label}.jsonl") as lines:
                    table_dumps.load_table(tables[label], iter(lines))
    call_command("migrate", verbosity=0)
    return manifest


def _write_backup(archive: ZipFile) -> Manifest:
    copied: set[str] = set()
    missing: set[str] = set()
    while True:
        with table_dumps.open_read_snapshot():
            migrations = get_applied_migrations()
            apps = table_dumps.get_historical_apps(migrations)
            names = get_referenced_names(apps)
            # The site may have replaced a file since this snapshot began. If so, the next one
            # does not reference it, and only the newest files remain to be copied.
            pending = sorted(names - copied - missing)
            if not_found := {name for name in pending if not _copy_file(name, archive)}:
                copied |= names - not_found - missing
                missing |= not_found
                continue
            rows = {}
            for label, table in table_dumps.get_tables(apps).items():
                with archive.open(f"tables/{label}.jsonl", "w", force_zip64=True) as file:
                    rows[label] = table_dumps.dump_table(table, file)
            break
    manifest = Manifest(
        format=_FORMAT_VERSION,
        version=version("nerboard"),
        made_at=timezone.now().isoformat(),
        migrations=sorted(migrations),
        rows=rows,
        files=sorted(names - missing),
        missing_files=sorted(names & missing),
        secret_key="" if os.environ.get("NERBOARD_SECRET_KEY") else settings.SECRET_KEY,
    )
    archive.writestr(_MANIFEST_FILE, json.dumps(asdict(manifest), indent=1))
    return manifest


def _copy_file(name: str, archive: ZipFile) -> bool:
    """Copy the stored file `name` into `archive`. Return False if it does not exist."""
    try:
        source = default_storage.open(name)
    except FileNotFoundError:
        return False
    with source, archive.open(f"files/{name}", "w", force_zip64=True) as target:
        shutil.copyfileobj(source, target)
    return True


def _read_verified_manifest(path: Path) -> Manifest:
    """Return the manifest of the backup at `path`, after verifying every checksum."""
    try:
        with ZipFile(path) as archive:
            fields = json.loads(archive.read(_MANIFEST_FILE))
            if fields["format"] != _FORMAT_VERSION:
                raise _make_too_new_error(path)
            manifest = Manifest(**fields)
            expected_names = {f"files/{name}" for name in manifest.files}
            expected_names |= {f"tables/{label}.jsonl" for label in manifest.rows}
            is_intact = expected_names <= set(archive.namelist()) and archive.testzip() is None
    except InputError:
        raise
    except BadZipFile, EOFError, KeyError, RuntimeError, TypeError, ValueError, zlib.error:
        is_intact = False
    if not is_intact or not all(map(FILE_NAME_PATTERN.fullmatch, manifest.files)):
        raise InputError(
            f"{path} is damaged, or was not made by `nerboard backup`. Nothing was restored."
        )
    return manifest


def _make_too_new_error(path: Path) -> InputError:
    return InputError(f"{path} was made by a newer nerboard. Upgrade this one, then restore it.")


def _require_empty_database(migrations: set[tuple[str, str]]) -> None:
    if User._meta.db_table in connection.introspection.table_names() and User.objects.exists():
        raise InputError(
            "There is a site here already, and nothing was restored. Set --data to an empty "
            "directory, or DATABASE_URL to an empty database."
        )
    if not get_applied_migrations() <= migrations:
        raise InputError(
            "The site has been started here, so its tables are newer than the backup's. Restore "
            "into a new directory or database before you start the site on it."
        )


def _migrate_to(migrations: set[tuple[str, str]]) -> None:
    executor = MigrationExecutor(connection)
    full_plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    plan = [step for step in full_plan if (step[0].app_label, step[0].name) in migrations]
    executor.migrate([], plan=plan)


def _restore_file(name: str, content: bytes) -> None:
    """Save `content` as `name`, which may remain from the old site or an interrupted restore."""
    if default_storage.exists(name):
        if storage.load_file(name) == content:
            return
        default_storage.delete(name)
    default_storage.save(name, ContentFile(content))
