import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from leaderboard.assignments.models import DataSplit
from leaderboard.demo.content import get_staff_files
from ner_core import formats
from ner_core.classifiers.validation import select


def _read_staff_corpus(data_split):
    return formats.read(get_staff_files()[data_split]).corpus


@pytest.fixture(scope="session")
def training():
    return _read_staff_corpus(DataSplit.TRAINING)


@pytest.fixture(scope="session")
def small_corpus(training):
    return select(training, np.arange(40))


@pytest.fixture(scope="session")
def in_domain():
    return _read_staff_corpus(DataSplit.IN_DOMAIN)


@pytest.fixture(scope="session")
def out_of_domain():
    return _read_staff_corpus(DataSplit.OUT_OF_DOMAIN)


@pytest.fixture(autouse=True, scope="module")
def single_thread():
    """On data this small, thread contention costs more time than parallelism saves."""
    with threadpool_limits(1):
        yield
