"""Measure a command and its child processes. This module imports little, to stay small."""

import os
import resource
import subprocess
from collections.abc import Sequence

from benchmarks.sweep.cases import CaseFailedError, Usage


def measure_command(command: Sequence[str], directory: str) -> Usage:
    """Run `command`, stopping a server once it is up. Call this once, in a new process."""
    # Credentials are saved in `directory`, and so never replace the user's own.
    environ = os.environ | {"XDG_CONFIG_HOME": directory, "PYTHONUNBUFFERED": "1"}
    output_lines = []
    with subprocess.Popen(
        command,
        cwd=directory,
        env=environ,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        for line in process.stdout or ():
            output_lines.append(line)
            if "with Ctrl-C" in line:
                process.terminate()
    if process.returncode:
        raise CaseFailedError(f"it ended with {process.returncode}: {''.join(output_lines[-8:])}")
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
