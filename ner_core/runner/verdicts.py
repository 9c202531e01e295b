"""The verdict and report of a run, in terms that the program's author can act on."""

from dataclasses import dataclass
from enum import StrEnum


class Verdict(StrEnum):
    OK = "ok"
    BAD_ARCHIVE = "bad_archive"
    CRASHED = "crashed"
    TIME_LIMIT = "time_limit"
    MEMORY_LIMIT = "memory_limit"
    OUTPUT_LIMIT = "output_limit"
    BAD_RESULT = "bad_result"
    SYSTEM_ERROR = "system_error"


@dataclass(frozen=True)
class RunReport:
    verdict: Verdict
    message: str = ""
    warnings: tuple[str, ...] = ()
    log: str = ""
    cpu_seconds: float = 0.0
    memory_mb: int = 0
    # The time limit was exceeded because the machine was overloaded.
    is_starved: bool = False

    @property
    def ok(self) -> bool:
        return self.verdict is Verdict.OK


class SandboxUnavailable(Exception):
    """A system error, never the student's. The message tells staff how to fix it."""
