import os
import signal

import pytest

from ner_core.classifiers import training_process
from ner_core.classifiers.learners import learner
from ner_core.classifiers.models import load
from ner_core.classifiers.training_process import (
    TrainingMemoryError,
    TrainingRequest,
    train_in_subprocess,
)
from ner_core.corpus import join_corpora
from ner_core.errors import InputError
from tests.support import factories
from tests.support.waiting import wait_until


@pytest.fixture
def idle_process(small_corpus):
    """The child process that the next training reuses."""
    train_in_subprocess(TrainingRequest("plain", small_corpus), memory_limit_mb=2048)
    return training_process._idle_processes[-1]._process


def test_the_child_trains_the_same_model(small_corpus, in_domain):
    result = train_in_subprocess(TrainingRequest("window", small_corpus), memory_limit_mb=2048)
    expected = learner("window").fit(small_corpus).predict(in_domain)
    assert load(result.model).predict(in_domain) == expected
    assert result.perturbed_model is None


def test_the_memory_limit_stops_only_a_large_training(training, small_corpus, idle_process):
    large_request = TrainingRequest("svm-iob2-forward", join_corpora([training] * 50))
    with pytest.raises(TrainingMemoryError) as raised:
        train_in_subprocess(large_request, memory_limit_mb=250)
    assert raised.value.exceeded_limit
    assert idle_process.returncode == -signal.SIGKILL
    small_request = TrainingRequest("svm-iob2-forward", small_corpus)
    assert train_in_subprocess(small_request, memory_limit_mb=250)


def test_an_input_error_reaches_the_caller():
    with pytest.raises(InputError, match="two different labels"):
        train_in_subprocess(
            TrainingRequest("plain", factories.make_corpus("a b")), memory_limit_mb=2048
        )


def test_cancelling_kills_the_child(training, idle_process):
    def cancel(fraction):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        train_in_subprocess(
            TrainingRequest("genetic", training), memory_limit_mb=2048, progress=cancel
        )
    assert idle_process.returncode == -signal.SIGKILL


@pytest.mark.parametrize(
    ("signal_number", "expected_error"),
    [(signal.SIGKILL, TrainingMemoryError), (signal.SIGTERM, RuntimeError)],
)
def test_only_sigkill_counts_as_out_of_memory(
    training, idle_process, signal_number, expected_error
):
    with pytest.raises(expected_error):
        train_in_subprocess(
            TrainingRequest("genetic", training),
            memory_limit_mb=2048,
            progress=lambda _: os.kill(idle_process.pid, signal_number),
        )


def test_an_idle_child_is_stopped(small_corpus, idle_process, monkeypatch):
    monkeypatch.setattr(training_process, "_IDLE_TIMEOUT_SECONDS", 0)
    train_in_subprocess(TrainingRequest("plain", small_corpus), memory_limit_mb=2048)
    assert wait_until(lambda: idle_process.returncode) == -signal.SIGKILL
