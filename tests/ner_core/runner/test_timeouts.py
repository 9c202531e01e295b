"""A blocked program is stopped early, and only a program that was starved of CPU is retried."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

from ner_core.runner.archive import Archive
from ner_core.runner.protocol import Runner
from ner_core.runner.sandbox import IdleTimer, Limits, run_confined
from ner_core.runner.unconfined import run_unconfined
from tests.support import factories


@pytest.fixture
def run_trainer(environment):
    """Return a function that runs a trainer, and returns its report and its number of starts."""

    def run_source(source, launcher=run_confined, **limit_values):
        starts = []

        def launch(*arguments, **options):
            starts.append(arguments)
            return launcher(*arguments, **options)

        limits = Limits(**{"cpu_seconds": 20, "memory_mb": 200} | limit_values)
        training = factories.make_corpus(*factories.TRAINING)
        runner = Runner(environment, training, ("TITLE", "O"), limits, limits, launch=launch)
        return runner.train(Archive({"trainer.py": source.encode()}, ()))[0], len(starts)

    return run_source


@contextmanager
def occupy_cpu(cpu):
    command = [sys.executable, "-c", "import signal\nsignal.alarm(60)\nwhile True: pass"]
    with ExitStack() as stack:
        for _ in range(2):
            # The kernel may share a CPU among sessions first.
            process = stack.enter_context(subprocess.Popen(command, start_new_session=True))
            stack.callback(process.send_signal, signal.SIGKILL)
            os.sched_setaffinity(process.pid, {cpu})
        yield


@pytest.mark.parametrize(
    "source",
    [
        "import queue; queue.Queue().get()",
        "import os, signal; os.fork(); signal.pause()",
        "import time\nwhile True: time.sleep(0.7); print('polling')",
    ],
    ids=["queue", "process tree", "polling"],
)
def test_an_idle_program_is_stopped_and_not_retried(run_trainer, source):
    report, start_count = run_trainer(source, idle_seconds=1)
    assert (report.verdict, start_count) == ("time_limit", 1)
    assert "idle for 1 seconds. Is it waiting for something?" in report.message


@pytest.mark.parametrize("worker", ["threading.Thread", "multiprocessing.Process"])
def test_a_program_that_waits_for_its_own_worker_is_not_idle(run_trainer, worker):
    source = f"""
import multiprocessing, threading, time
def compute():
    end = time.monotonic() + 1.5
    while time.monotonic() < end: pass
if __name__ == "__main__":
    worker = {worker}(target=compute)
    worker.start()
    worker.join()
"""
    assert run_trainer(source, idle_seconds=0.5)[0].ok


def test_a_starved_busy_loop_is_retried_and_not_asked_whether_it_is_waiting(run_trainer):
    cpu = max(os.sched_getaffinity(0))
    source = f"import os\nos.sched_setaffinity(0, {{{cpu}}})\nwhile True: pass"
    with occupy_cpu(cpu):
        report, start_count = run_trainer(source, cpu_seconds=1, idle_seconds=0.5)
    assert (report.verdict, report.is_starved, start_count) == ("time_limit", True, 2)
    assert "overloaded" in report.message
    assert "waiting" not in report.message


def test_a_program_that_sleeps_past_the_wall_clock_limit_is_not_retried(run_trainer):
    report, start_count = run_trainer("import time; time.sleep(60)", cpu_seconds=2)
    assert (report.verdict, report.is_starved, start_count) == ("time_limit", False, 1)
    assert "still running after 4 seconds. Is it waiting" in report.message


def test_an_unconfined_busy_loop_is_not_asked_whether_it_is_waiting(run_trainer):
    report, start_count = run_trainer("while True: pass", launcher=run_unconfined, cpu_seconds=0.2)
    assert (report.message, start_count) == ("trainer.py was still running after 0.4 seconds.", 1)


def test_the_idle_timer_is_reset_by_work_and_not_by_polling():
    timer = IdleTimer(timeout=Limits(600, 2048).idle_seconds, now=0)
    assert not timer.has_expired(now=59, active_seconds=10)
    assert not timer.has_expired(now=118, active_seconds=10.5)
    assert timer.has_expired(now=120, active_seconds=10.6)
