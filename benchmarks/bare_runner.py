"""Run a submission's commands without the site or a sandbox: the baseline for their overhead."""

import pickle
import subprocess
from collections.abc import Mapping
from importlib.resources import files as package_files
from pathlib import Path

from ner_core import formats
from ner_core.corpus import Column, Corpus
from ner_core.runner.archive import CLASSIFIER_FILE, TESTER_FILE, TRAINER_FILE
from ner_core.runner.confinement import get_environment_variables
from ner_core.runner.environment import ensure_environment
from ner_core.runner.environment_specs import CURRENT_SPEC
from ner_core.runner.starter import read_starter_files


def get_window_submission() -> dict[str, bytes]:
    """Return the files of a logistic regression on a token and its neighbours."""
    features = package_files("leaderboard.demo") / "programs/neighbours.py"
    return read_starter_files() | {"features.py": features.read_bytes()}


class BareRunner:
    """Writes input and reads output in separate methods, so that only the commands are timed."""

    def __init__(self, directory: Path, files: Mapping[str, bytes], training: Corpus) -> None:
        self._directory, self._environment = directory, ensure_environment(CURRENT_SPEC)
        for name, content in {**files, "training.dat": formats.write(training, "pickle")}.items():
            (directory / name).write_bytes(content)

    def add_test(self, name: str, test: Corpus) -> None:
        (self._directory / name).write_bytes(formats.write(test.with_labels(None), "pickle"))

    def train(self) -> None:
        self._run(TRAINER_FILE, "training.dat", CLASSIFIER_FILE)

    def test(self, name: str) -> None:
        self._run(TESTER_FILE, name, CLASSIFIER_FILE, "result.dat")

    def read_labels(self) -> Column:
        sentences = pickle.loads((self._directory / "result.dat").read_bytes())
        return Column.from_strings(label for sentence in sentences for _, label in sentence)

    def _run(self, *arguments: str) -> None:
        # Inherit no variable: one that selects a BLAS kernel changes the time and the model.
        environ = get_environment_variables(self._environment)
        command = [str(self._environment.python), *arguments]
        subprocess.run(command, cwd=self._directory, env=environ, check=True)
