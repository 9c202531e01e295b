"""Run a confined program that forks and sleeps, with $MARKER on its command line."""

import os

from ner_core.runner.archive import to_tar
from ner_core.runner.environment import ensure_environment
from ner_core.runner.environment_specs import CURRENT_SPEC
from ner_core.runner.sandbox import Limits, run_confined

if __name__ == "__main__":
    with run_confined(
        ["-c", "import os, time; os.fork(); time.sleep(60)", os.environ["MARKER"]],
        environment=ensure_environment(CURRENT_SPEC),
        limits=Limits(60, 200),
        work_tar=to_tar({}),
        inputs={},
    ):
        pass
