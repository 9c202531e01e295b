"""Jobs that were stored with an untyped `subject` id survive the upgrade."""

import json
from pathlib import Path
from uuid import uuid4
from zipfile import ZipFile

import pytest

from benchmarks.services import create_database
from leaderboard.jobs.registry import get_job_types
from ner_core.runner.environment_specs import CURRENT_SPEC
from tests.support.paths import FIRST_BACKUP
from tests.support.site import Site

PAST = "2027-01-02 16:00:00+00:00"
SUBJECT_IDS = {"submission": 3, "member": 7, "reference": 2, "data_change": 50}
DELETED_ID = 99
DATA_CHANGE = {"id": 50, "stage": "refused", "labels": [], "preview": {}, "reason": ""}
SELECT_JOBS = """
    SELECT id, name, state, concurrency_key, attempts, error,
        submission_id, member_id, reference_id, data_change_id
    FROM jobs_job WHERE id > 100 ORDER BY id
"""


def make_old_job(name, state, subject_id=None):
    subject_id = subject_id or SUBJECT_IDS.get(get_job_types()[name].subject, 0)
    lease = {"claim": str(uuid4()), "lease_until": PAST} if state == "running" else {}
    job = {"kind": name, "subject": subject_id, "turn": f"{name}:1:{subject_id}", "priority": 0}
    status = {"state": state, "not_before": PAST, "attempts": 1, "stage": "", "error": "Earlier"}
    return job | status | lease


def write_backup(path, rows_by_table):
    with ZipFile(FIRST_BACKUP) as source, ZipFile(path, "w") as target:
        for name in source.namelist():
            content = source.read(name)
            for row in rows_by_table.get(Path(name).stem, ()):
                columns = json.loads(content.partition(b"\n")[0])
                values = map((row | {"assignment_id": 1}).get, columns)
                content += f"{json.dumps(list(values))}\n".encode()
            target.writestr(name, content)
    return path


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_old_jobs_get_typed_subjects_and_then_run(database, tmp_path, postgresql):
    pending = [
        make_old_job("rank_contest", "waiting"),
        make_old_job("train_built_in", "waiting"),
        make_old_job("list_errors", "running"),
        make_old_job("rerun", "running"),
    ]
    kept = pending + [make_old_job(name, "failed") for name in get_job_types()]
    orphans = [
        make_old_job(name, state, DELETED_ID)
        for name, job_type in get_job_types().items()
        for state in ("waiting", "running", "failed")
        if job_type.subject
    ]
    jobs = [job | {"id": pk} for pk, job in enumerate(kept + orphans, 101)]
    tables = {"jobs.job": jobs, "assignments.datachange": [DATA_CHANGE]}
    url = create_database(postgresql) if database == "postgresql" else ""
    with Site(tmp_path / "data", DATABASE_URL=url) as site:
        result = site.run("restore", write_backup(tmp_path / "old.zip", tables))
        assert result.returncode == 0, result.stderr
        for row, job in zip(site.fetch_rows(SELECT_JOBS), jobs[: len(kept)], strict=True):
            subject = get_job_types()[job["kind"]].subject
            assert row[:6] == (job["id"], job["kind"], job["state"], job["turn"], 1, "Earlier")
            assert list(row[6:]) == [
                job["subject"] if field == subject else None for field in SUBJECT_IDS
            ]

        # The backup pins older packages, which the worker would have to download first.
        environment = json.dumps(CURRENT_SPEC.as_dict())
        site.fetch_rows(
            f"UPDATE assignments_assignment SET environment = '{environment}' RETURNING id"
        )
        site.serve("--slots", "1")
        site.wait_until_idle()
        assert not site.fetch_rows(
            f"SELECT 1 FROM jobs_job WHERE id - 100 BETWEEN 1 AND {len(pending)}"
        )
        assert (
            site.fetch_rows("SELECT 1 FROM submissions_evaluation WHERE submission_id = 3")
            == [(1,)] * 2
        )
