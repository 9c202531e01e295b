"""One site for each database, which undergoes every fault in turn."""

import os
import signal
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from benchmarks.services import postgresql, redis_server
from tests.support.paths import NERBOARD
from tests.support.site import Site
from tests.support.smtp import run_mail_server
from tests.support.waiting import find_processes, wait_until

MODES = [
    pytest.param(mode, marks=pytest.mark.xdist_group(f"faults-{mode}"))
    for mode in ("sqlite", "postgresql")
]


class FaultySite(Site):
    def __init__(self, directory, mode, stack):
        self.mode = mode
        self.mail = stack.enter_context(run_mail_server())
        environ = {"NERBOARD_LEASE_SECONDS": "3", "NERBOARD_STALL_SECONDS": "4"}
        if mode == "postgresql":
            self.database = stack.enter_context(postgresql())
            self.redis = stack.enter_context(redis_server())
            environ |= {"DATABASE_URL": self.database.url, "REDIS_URL": self.redis.url}
        super().__init__(directory, EMAIL_URL=self.mail.url, NERBOARD_LOG_LEVEL="info", **environ)

    def start(self):
        if self.mode == "sqlite":
            self.serve("--slots", "2")
        else:
            self.serve("--no-workers")
            self.launch(NERBOARD, "worker", "--slots", "2")

    def send_signal(self, pids, signal_number=signal.SIGKILL):
        for pid in pids:
            with suppress(ProcessLookupError):
                os.kill(pid, signal_number)

    def wait_for_busy_worker(self):
        """Wait until a sandbox runs a tester, and return the process id of its worker."""

        def find_workers():
            # A tester's first process is its worker's child.
            parent_pids = {get_parent_pid(pid) for pid in find_processes("tester.py")}
            return parent_pids.intersection(self.server.find_children("sandbox-"))

        wait_until(lambda: self.fetch_rows("SELECT 1 FROM jobs_job WHERE stage = 'Testing'"))
        return wait_until(find_workers).pop()


def get_parent_pid(pid):
    with suppress(OSError):
        return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


@pytest.fixture(scope="module", params=MODES)
def unstarted_site(request, tmp_path_factory):
    with ExitStack() as stack:
        directory = tmp_path_factory.mktemp("faults") / "data"
        site = stack.enter_context(FaultySite(directory, request.param, stack))
        site.add_course()
        yield site
        site.stop()
        wait_until(lambda: not site.server.find_children())


@pytest.fixture
def site(unstarted_site):
    if not unstarted_site.processes:
        unstarted_site.start()
    unstarted_site.wait_until_healthy()
    yield unstarted_site
    unstarted_site.assert_all_scored_once()
