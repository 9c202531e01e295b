"""`nerboard worker`, `backup` and `restore`: commands for a site's administrator."""

import socket
from datetime import UTC, datetime
from pathlib import Path

import click

from leaderboard.common import data_directory
lazy from leaderboard.jobs.queries import get_live_workers
lazy from leaderboard.operations.queries.health import HealthLevel, run_health_checks
lazy from leaderboard.operations.services.backups import Manifest, create_backup, restore_backup
lazy from leaderboard.server import launcher, startup

data_option = click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    default=data_directory.DEFAULT_PATH,
    envvar="NERBOARD_DATA",
    show_default=True,
    show_envvar=True,
    help="The data directory.",
)
slots_option = click.option(
    "--slots",
    type=click.IntRange(1, 256),
    envvar="NERBOARD_SLOTS",
    show_envvar=True,
    help="How many submissions run at once.  [default: as cores and memory allow]",
)


@click.command()
@data_option
@slots_option
@click.option("--sandbox-only", is_flag=True, help="Run submissions, and no other jobs.")
@click.option("--check", is_flag=True, help="Exit with 0 if a worker of this host is answering.")
def worker(data: Path, slots: int | None, sandbox_only: bool, check: bool) -> None:
    """Run workers for a site whose web server is elsewhere."""
    _require_site(data)
    if not check:
        launcher.run_workers(directory=data, slots=slots, sandbox_only=sandbox_only)
        return
    with startup.open_site(data):
        if not get_live_workers().filter(name__startswith=f"{socket.gethostname()}:").exists():
            raise click.ClickException("No worker of this host is answering.")


@click.command()
@click.argument("target", type=click.Path(path_type=Path), default=Path())
@data_option
def backup(target: Path, data: Path) -> None:
    """Write the whole site to one file, while it runs.

    TARGET is that file, or a directory in which to create one with a timestamped name.
    """
    _require_site(data)
    if target.is_dir():
        target /= f"nerboard-{datetime.now(UTC):%Y%m%d-%H%M%S}.zip"
    elif not target.parent.is_dir():
        raise click.ClickException(f"There is no directory {target.parent} for the backup.")
    with startup.open_site(data):
        manifest = create_backup(path=target)
    click.echo(f"Backed up {_summarise(manifest)} to {target}")
    _raise_if_files_missing(manifest)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@data_option
def restore(file: Path, data: Path) -> None:
    """Restore a backup into an empty directory or database."""
    with startup.lock_data_directory(data) as directory, startup.open_site(directory):
        manifest = restore_backup(path=file)
    created_at = datetime.fromisoformat(manifest.made_at)
    click.echo(f"Restored {_summarise(manifest)} from {created_at:%Y-%m-%d at %H:%M} UTC.")
    if not manifest.secret_key:
        click.echo("Links in mail already sent work only with the same NERBOARD_SECRET_KEY.")
    _raise_if_files_missing(manifest)


def report_health(directory: Path) -> bool:
    """Print the health checks of the site in `directory`, and return whether none is failing."""
    if not data_directory.contains_site(directory):
        click.echo(f"There is no site in {directory}, so only the sandbox is checked.", err=True)
        return True
    with startup.open_site(directory):
        checks = run_health_checks()
    for check in checks:
        click.echo(f"{check.level}  {check.name}: {check.detail}")
    return all(check.level != HealthLevel.FAILING for check in checks)


def _require_site(directory: Path) -> None:
    if not data_directory.contains_site(directory):
        raise click.ClickException(
            f"There is no site in {directory}. Name its directory with --data, or set DATABASE_URL."
        )


def _summarise(manifest: Manifest) -> str:
    return f"{sum(manifest.rows.values()):,} rows and {len(manifest.files):,} files"


def _raise_if_files_missing(manifest: Manifest) -> None:
    if missing := manifest.missing_files:
        raise click.ClickException(
            f"The backup lacks {len(missing):,} of the site's files, such as {missing[0]}, which "
            "were not in its store. Check that --data or NERBOARD_S3 named the site's own."
        )
