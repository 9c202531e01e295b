"""The `nerboard` command. Its modules lazily import whatever `--help` does not need."""

import click

from leaderboard.cli import (
    check,
    classifiers,
    convert,
    environments,
    operations,
    score,
    serve,
    student,
    vote,
)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="nerboard")
def main() -> None:
    """Shared test sets, sandboxed submissions and leaderboards for NER courses."""


for command in (
    *(serve.serve, operations.worker, operations.backup, operations.restore),
    *(environments.env, environments.doctor, check.check),
    *(convert.inspect, convert.convert, score.score),
    *(classifiers.train, classifiers.tag, vote.vote, classifiers.evaluate),
    *(student.login, student.logout, student.upload, student.download),
    *(student.submit, student.status),
):
    main.add_command(command)
