"""Poll for a condition, and inspect processes."""

import time
from contextlib import suppress
from pathlib import Path


def wait_until(condition, timeout=240):
    """Return the first true value of `condition()`. The timeout is long: it is no speed test."""
    start = time.monotonic()
    while not (value := condition()):
        elapsed = time.monotonic() - start
        assert elapsed < timeout, f"still waiting after {timeout} s"
        # Back off, since each poll takes CPU from the lower-priority workers.
        time.sleep(min(0.1 + elapsed / 20, 1))
    return value


def find_processes(text, *, in_file="cmdline"):
    """Return the ids of the live processes whose file `in_file` in /proc contains `text`."""
    pids = []
    for path in Path("/proc").glob(f"[0-9]*/{in_file}"):
        with suppress(OSError):
            if text.encode() in path.read_bytes():
                pids.append(int(path.parent.name))
    return pids


def is_runnable(pid):
    """Return whether any thread of `pid` is running or in an interruptible sleep."""
    states = set()
    with suppress(OSError):
        for path in Path(f"/proc/{pid}/task").glob("*/stat"):
            with suppress(OSError):
                states.add(path.read_text().rpartition(")")[2].split()[0])
    return bool(states & {"R", "S"})
