"""The students' commands, which call a site's API."""

from pathlib import Path
from typing import Any

import click

from leaderboard.cli.files import FILE
from leaderboard.cli.student.output import with_json_output
lazy from leaderboard.cli.student.account import log_in, log_out
lazy from leaderboard.cli.student.datasets import upload_dataset
lazy from leaderboard.cli.student.downloads import download_files, download_merged_file
lazy from leaderboard.cli.student.status_report import show_status
lazy from leaderboard.cli.student.submissions import submit_path

exclude_option = click.option(
    "--exclude", multiple=True, metavar="PATTERN", help="Leave out files, as in '*.dat'."
)
_assignment_option = click.option(
    "--assignment",
    "-a",
    metavar="SLUG",
    envvar="NERBOARD_ASSIGNMENT",
    help="Its short name, as in /a/SLUG/.  [default: as at login, or the only open one]",
)


@click.command()
@click.argument("url")
@click.option("--token", envvar="NERBOARD_TOKEN", help="[default: ask for it]")
@with_json_output
def login(url: str, token: str | None) -> object:
    """Log in to the site or assignment at URL, with a token from your account page."""
    return log_in(url, token)


@click.command()
@with_json_output
def logout() -> object:
    """Revoke this machine's token, and delete its saved copy."""
    return log_out()


@click.command()
@click.argument("file", type=FILE)
@click.option("--domain", help="The kind of text, such as sport.  [required for a new dataset]")
@click.option("--name", help="[default: the file's name]")
@click.option("--description")
@click.option(
    "--corrects",
    type=int,
    metavar="ID",
    help="Replace this dataset of yours, keeping its details unless you give others.",
)
@click.option("--wait", is_flag=True, help="Wait for the reference's score.")
@_assignment_option
@with_json_output
def upload(file: Path, **options: Any) -> object:
    """Share a labelled test set with the class."""
    if options["domain"] is None and options["corrects"] is None:
        raise click.UsageError("Give the kind of text with --domain, such as --domain sport.")
    return upload_dataset(file, **options)


@click.command()
@click.argument("items", nargs=-1, metavar="[ID | all | training | starter-kit]...")
@click.option("--all", "include_all", is_flag=True, help="Every dataset not yet downloaded.")
@click.option("--domain", default="", help="With --all, only this domain's.")
@click.option("--merged", is_flag=True, help="With --all, one file that holds every dataset.")
@click.option("--format", default="pickle", show_default=True, help="Or tsv, conll, csv, json, …")
@click.option(
    "--to",
    "directory",
    type=click.Path(file_okay=False, path_type=Path),
    help="The directory.  [default: this one, or SLUG-datasets with --all]",
)
@_assignment_option
@with_json_output
def download(items: tuple[str, ...], include_all: bool, merged: bool, **options: Any) -> object:
    """Download datasets, the training set or the starter kit."""
    items += ("all",) * include_all
    keywords = ("all", "training", "starter-kit")
    if not items or not all(item.isdecimal() or item in keywords for item in items):
        raise click.UsageError("give a dataset's id, training, starter-kit, or --all")
    if merged:
        if set(items) != {"all"}:
            raise click.UsageError("use --merged with --all, and with no other item")
        return download_merged_file(**options)
    return download_files(items, **options)


@click.command()
@click.argument("path", default=".", type=click.Path(exists=True, path_type=Path))
@exclude_option
@click.option("--wait", is_flag=True, help="Wait for the verdict, and exit with 1 unless it is ok.")
@click.option("--accept-penalty", is_flag=True, help="If it is late, go ahead without asking.")
@_assignment_option
@with_json_output
def submit(path: Path, **options: Any) -> object:
    """Submit a directory, an archive, or a PDF report alone."""
    return submit_path(path, **options)


@click.command()
@click.argument("submission", required=False, type=int)
@click.option("--wait", is_flag=True, help="Wait for the verdict of SUBMISSION, or of your latest.")
@_assignment_option
@with_json_output
def status(**options: Any) -> object:
    """Show your deadline, datasets, submissions and rank, or one SUBMISSION in full."""
    return show_status(**options)
