"""The child process of `training_process`: it answers requests until its connection closes."""

import sys
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from ner_core.classifiers.interface import Progress, scale_progress
from ner_core.classifiers.learners import learner
from ner_core.classifiers.perturbation import perturb_model
from ner_core.classifiers.training_process import TrainingRequest, TrainingResult
from ner_core.errors import InputError


def serve_requests(connection: Connection) -> None:
    def send_progress(fraction: float) -> None:
        connection.send(float(fraction))

    while True:
        connection.send(_handle_request(connection.recv(), send_progress))


def _handle_request(request: TrainingRequest, progress: Progress) -> TrainingResult | Exception:
    try:
        classifier = learner(request.classifier, word_lists=request.word_lists)
        model = classifier.fit(request.training, scale_progress(progress, 0, 0.95))
        if not request.secret:
            return TrainingResult(model.to_bytes(), None)
        perturbed_model = perturb_model(
            model, request.secret, request.test_corpora, scale_progress(progress, 0.95, 1)
        )
        return TrainingResult(model.to_bytes(), perturbed_model.to_bytes())
    except InputError as error:
        return error
    except MemoryError:
        return MemoryError()
    except Exception:
        # As text, since pickling an exception drops its traceback.
        return RuntimeError(f"the training process failed:\n{traceback.format_exc()}")


if __name__ == "__main__":
    # If the machine runs out of memory, Linux then kills this process and not a worker.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    with suppress(EOFError, ConnectionError):
        serve_requests(Connection(int(sys.argv[1])))
