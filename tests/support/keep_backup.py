"""Run a small course on real workers and back it up. scripts/keep-backup calls this."""

import os
import secrets
import tempfile
from datetime import timedelta
from decimal import Decimal
from importlib.metadata import version
from pathlib import Path

import django

from benchmarks.services import clear_site_environment
from tests.support.paths import BACKUP_DIRECTORY
from tests.support.site import Site


def mark_and_release():
    """Give the backup marks, a release and an audit log, as a real one has."""
    from leaderboard.assignments.models import Member, Role
    from leaderboard.marking.models import MarkComponent
    from leaderboard.marking.services.overrides import set_override
    from leaderboard.marking.services.release import release_marks
    from leaderboard.marking.services.report_sheet import import_report_marks
    from leaderboard.submissions.services.flag_reviews import review_all_flags
    from leaderboard.submissions.services.staff_actions import extend_deadline

    lecturer = Member.objects.get(role=Role.LECTURER)
    students = list(Member.objects.filter(submissions__isnull=False))
    rows = "".join(f"{student.user.username},17.5,Très bien\n" for student in students)
    sheet = f"Student number,Report mark,Comment\n{rows}".encode()
    import_report_marks(actor=lecturer, content=sheet, replace=False)
    extended_deadline = lecturer.assignment.deadline + timedelta(days=2)
    extend_deadline(
        actor=lecturer, students=students[:1], until=extended_deadline, reason="Illness"
    )
    set_override(
        actor=lecturer,
        student=students[1],
        part=MarkComponent.BONUS,
        value=Decimal(3),
        reason="Agreed",
    )
    review_all_flags(actor=lecturer)
    release_marks(actor=lecturer, close_early=True)


if __name__ == "__main__":
    clear_site_environment()
    backup = BACKUP_DIRECTORY / f"{version('nerboard')}.zip"
    # A key from the environment stays out of the backup.
    with (
        tempfile.TemporaryDirectory() as directory,
        Site(Path(directory, "data"), NERBOARD_SECRET_KEY=secrets.token_hex(32)) as site,
    ):
        site.add_course(students=8)
        site.serve("--slots", "1")
        site.wait_until_healthy()
        for upload in [site.share_dataset, site.submit] * 3:
            upload().raise_for_status()
        site.assert_all_scored_once()
        os.environ |= site.environ
        django.setup()
        mark_and_release()
        site.wait_until_idle()
        site.stop()
        backup.unlink(missing_ok=True)
        site.run("backup", backup).check_returncode()
    backup.chmod(0o644)
    print(f"Wrote {backup}, of {backup.stat().st_size:,} bytes.")
