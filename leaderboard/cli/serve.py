"""`nerboard serve`: run the web server and the workers."""

from pathlib import Path

import click

from leaderboard.cli.operations import slots_option
lazy from leaderboard.common import data_directory
lazy from leaderboard.server import launcher


@click.command()
@click.option("--demo", is_flag=True, help="Fill the data directory with a small class to try.")
@click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="NERBOARD_DATA",
    show_envvar=True,
    help="The data directory.  [default: nerboard-data, or nerboard-demo with --demo]",
)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
@slots_option
@click.option("--no-workers", is_flag=True, help="Leave the jobs to `nerboard worker`.")
def serve(
    demo: bool, data: Path | None, host: str, port: int, slots: int | None, no_workers: bool
) -> None:
    """Run the site and its workers until Ctrl-C."""
    directory = data or (data_directory.DEMO_PATH if demo else data_directory.DEFAULT_PATH)
    launcher.run_site(
        directory=directory,
        demo=demo,
        host=host,
        port=port,
        slots=slots,
        with_workers=not no_workers,
    )
