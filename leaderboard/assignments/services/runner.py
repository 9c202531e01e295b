"""Run a student's or the staff's archive with an assignment's data and limits."""

import zlib
from contextlib import AbstractContextManager
from typing import Any

from leaderboard.assignments.models import DataSplit
from leaderboard.common import storage
from leaderboard.jobs.claims import Claim
from ner_core.corpus import OUTSIDE, Column, Corpus
from ner_core.runner.environment import ensure_environment
from ner_core.runner.environment_specs import EnvironmentSpec
from ner_core.runner.protocol import Runner
from ner_core.runner.sandbox import Limits


def create_runner(claim: Claim, environment: dict[str, Any]) -> Runner:
    assignment = claim.assignment
    return Runner(
        environment=ensure_environment(EnvironmentSpec.from_dict(environment)),
        training=assignment.get_data(DataSplit.TRAINING).corpus,
        labels=assignment.labels,
        train_limits=Limits(assignment.train_seconds, assignment.memory_mb),
        test_limits=Limits(assignment.test_seconds, assignment.memory_mb),
        checkpoint=claim.checkpoint,
    )


def save_trained_directory(directory: bytes) -> AbstractContextManager[str]:
    return storage.save_with_rollback("trained", zlib.compress(directory, level=1))


def load_trained_directory(name: str) -> bytes:
    return zlib.decompress(storage.load_file(name))


def make_empty_prediction(test: Corpus) -> Corpus:
    """Return `test` with no entities: the prediction of a tester that fails on a dataset."""
    return test.with_labels(Column.from_strings([OUTSIDE] * test.token_count))
