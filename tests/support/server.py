"""A real site, started as the README says, for tests to call over HTTP."""

import csv
import os
import re
import subprocess
from contextlib import contextmanager

import httpx

from tests.support.paths import CHECKOUT_ROOT
from tests.support.waiting import find_processes, wait_until

RUN_SCRIPT = CHECKOUT_ROOT / "scripts" / "run"
# This is plain HTTP, and loading certificates would take longer than a request.
_CLIENT_OPTIONS = {"timeout": 60, "trust_env": False, "verify": False}


class Server:
    def __init__(self, directory, process, log):
        self.directory, self.process, self._log = directory, process, log
        wait_until(lambda: "Stop it with" in self.output or process.poll() is not None)
        self.url = re.search(r"running at (\S+)/", self.output)[1]

    @property
    def output(self):
        return self._log.read_text()

    @property
    def logins(self):
        with (self.directory / "demo-logins.csv").open() as file:
            return {row["id"]: row for row in csv.DictReader(file)}

    def create_api_client(self, number):
        headers = {"Authorization": f"Bearer {self.logins[number]['token']}"}
        return httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, **_CLIENT_OPTIONS)

    def get(self, path, **options):
        return httpx.get(self.url + path, **_CLIENT_OPTIONS, **options)

    def find_children(self, pattern=""):
        """Return the ids of the site's processes whose command line contains `pattern`."""
        site_pids = find_processes(f"NERBOARD_DATA={self.directory}\0", in_file="environ")
        return sorted(set(site_pids) & set(find_processes(pattern)))


@contextmanager
def run_server(directory, *arguments, command=(RUN_SCRIPT,), cwd=None, **variables):
    log = directory.with_suffix(".log")
    with log.open("w") as output:
        process = subprocess.Popen(
            [*command, "--data", directory, "--port", "0", *arguments],
            stdout=output,
            stderr=output,
            cwd=cwd,
            env=os.environ | variables,
        )
    try:
        yield Server(directory, process, log)
    finally:
        process.terminate()
        process.wait(60)
        print(log.read_text())
