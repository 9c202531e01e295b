"""The protocols of learners and models, which let any of them join an ensemble."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from ner_core.corpus import Column, Corpus
from ner_core.errors import InputError

# A callback that receives the completed fraction of the work, 0 to 1. It may raise to cancel.
Progress = Callable[[float], None]


def ignore_progress(fraction: float) -> None:
    """Do nothing: the default progress callback."""


class Model(Protocol):
    @property
    def uses_pos(self) -> bool:
        """Whether the model uses POS tags. On a corpus without them it uses only the words."""

    def predict(self, corpus: Corpus) -> Corpus:
        """Return `corpus` with predicted labels, ignoring any labels that it has."""

    def to_bytes(self) -> bytes:
        """Serialise the model as plain arrays, for `models.load`."""


class Learner(Protocol):
    def fit(self, training: Corpus, progress: Progress = ignore_progress) -> Model: ...


def scale_progress(progress: Progress, start: float, end: float) -> Progress:
    """Return a callback that maps 0 to 1 onto `start` to `end` of `progress`."""
    return lambda fraction: progress(start + fraction * (end - start))


def iter_steps[Step](steps: Sequence[Step], progress: Progress) -> Iterator[tuple[Step, Progress]]:
    """Yield each of `steps` with a callback for its equal part of `progress`."""
    for index, step in enumerate(steps):
        progress(index / len(steps))
        yield step, scale_progress(progress, index / len(steps), (index + 1) / len(steps))
    progress(1)


def require_training_labels(training: Corpus) -> Column:
    if training.labels is None:
        raise InputError("the training set has no labels; give each token one in the last column")
    if len(training.labels.count_values()) < 2:
        raise InputError("a training set needs at least two different labels")
    return training.labels
