"""Run a program with no sandbox, for students to check their own code. The site never does."""

import io
import os
import subprocess
import tarfile
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from ner_core.runner.confinement import TEMP_DIRECTORY, WORK_DIRECTORY, get_environment_variables
from ner_core.runner.environment import Environment
from ner_core.runner.sandbox import Limits, LimitType, ProcessResult


@contextmanager
def run_unconfined(
    arguments: Sequence[str],
    *,
    environment: Environment,
    limits: Limits,
    work_tar: bytes,
    inputs: Mapping[str, bytes],
    checkpoint: Callable[[], None],
) -> Iterator[ProcessResult]:
    """Run as `run_confined` does, but in a temporary directory and with a timeout alone."""
    with tempfile.TemporaryDirectory() as root, tempfile.TemporaryFile() as log_file:

        def map_path(sandbox_path: str) -> Path:
            (host_path := Path(root + sandbox_path)).parent.mkdir(exist_ok=True)
            return host_path

        work_directory, temp_directory = map_path(WORK_DIRECTORY), map_path(TEMP_DIRECTORY)
        temp_directory.mkdir()
        with tarfile.open(fileobj=io.BytesIO(work_tar), mode="r:") as tar:
            # `to_tar` built it, from regular files whose names have been validated.
            tar.extraction_filter = lambda member, _: member
            tar.extractall(work_directory)
        for path, content in inputs.items():
            map_path(path).write_bytes(content)
        host_arguments = [map_path(arg) if arg.startswith("/") else arg for arg in arguments]
        exceeded_limit = None
        try:
            exit_code = subprocess.run(
                [environment.python, *host_arguments],
                cwd=work_directory,
                env=os.environ | get_environment_variables(environment),
                stdin=subprocess.DEVNULL,
                stdout=log_file,
                stderr=log_file,
                timeout=limits.wall_seconds,
            ).returncode
        except subprocess.TimeoutExpired:
            exit_code, exceeded_limit = 1, LimitType.WALL_TIME
        log_file.seek(0)
        log = log_file.read().decode(errors="replace")
        yield ProcessResult(exit_code, exceeded_limit, log, 0, 0, work_directory, temp_directory)
