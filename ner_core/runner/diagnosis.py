"""Derive a verdict from how a program ended, with a hint where the usual cause is known."""

import re
import signal

from ner_core.errors import format_list, quote
from ner_core.runner.archive import TESTER_FILE
from ner_core.runner.confinement import MAX_PROCESSES
from ner_core.runner.environment import Environment
from ner_core.runner.output_files import MAX_FILES
from ner_core.runner.sandbox import Limits, LimitType, ProcessResult
from ner_core.runner.verdicts import Verdict

_SIGNAL_NAMES = {128 + number: number.name for number in signal.Signals}
# Depending on its version, NLTK colours the name, or quotes it with its directory.
_MISSING_NLTK_DATA = re.compile(
    r"LookupError:[\s*]{1,200}Resource\s+(?:\x1b\[93m|u?')(?:\w+/)?([\w.-]+)"
)
# As reported by Python, OpenBLAS, OpenMP, C++ and a failed fork.
_PROCESS_LIMIT_ERROR = re.compile(
    r"can't start new thread|pthread_create failed|Thread creation failed"
    r"|(?:fork|std::system_error).{0,300}Resource temporarily unavailable",
    re.DOTALL,
)
_LABEL_SUBSCRIPT = re.compile(r"\[\s*(?:2|\w{0,30}label\w{0,30})\s*\]", re.IGNORECASE)
_WAITING_HINT = "Is it waiting for something? There is no network and no keyboard."
_SPARSE_HINT = "Keep feature matrices sparse: avoid .toarray() and DictVectorizer(sparse=False)."


def diagnose(
    program: str, result: ProcessResult, limits: Limits, environment: Environment
) -> tuple[Verdict, str]:
    """Return the verdict on `result`, and the message for the author of `program`."""
    verdict, message = _classify_exit(program, result, limits, environment)
    # Without the guard, a pool keeps starting workers that fail, until it exceeds a limit.
    if verdict != Verdict.OK and "finished its bootstrapping phase" in result.log:
        message += ' With multiprocessing, put your main code under `if __name__ == "__main__":`.'
    elif verdict != Verdict.OK and _PROCESS_LIMIT_ERROR.search(result.log):
        message += (
            f" A program may have {MAX_PROCESSES} processes and threads in total. Use a small "
            "pool, such as max_workers=4 or n_jobs=4."
        )
    return verdict, message


def _classify_exit(
    program: str, result: ProcessResult, limits: Limits, environment: Environment
) -> tuple[Verdict, str]:
    if result.exceeded_limit is LimitType.WALL_TIME:
        verdict, message = explain_limit(program, result.exceeded_limit, limits)
        return verdict, message + _explain_wall_time(result, limits)
    if result.exceeded_limit:
        return explain_limit(program, result.exceeded_limit, limits)
    if result.exit_code == 0:
        return Verdict.OK, ""
    if result.exit_code in _SIGNAL_NAMES:
        return Verdict.CRASHED, f"{program} was ended by {_SIGNAL_NAMES[result.exit_code]}."

    error = result.log.strip().rpartition("\n")[2][:300]
    if "MemoryError" in error:
        return explain_limit(program, LimitType.MEMORY, limits)
    if "No space left on device" in error:
        return explain_limit(program, LimitType.DISK, limits)
    if resources := _MISSING_NLTK_DATA.findall(result.log):
        available = format_list(environment.nltk_packages, limit=20) or "none"
        return Verdict.CRASHED, (
            f"{program} needs the NLTK data {quote(resources[-1])}, and cannot download it here. "
            f"Ask your lecturer to add it; the data on offer is: {available}."
        )
    message = f"{program} stopped with exit code {result.exit_code}"
    message += f": {error.rstrip('.')}." if error else "."
    if re.match(r"ModuleNotFoundError|ImportError", error):
        message += f" The packages on offer are {environment.spec.summary}."
        message += " If the module is your own, pack it in the archive."
    elif "32-bit integer indices" in error:
        message = (
            f"{program} gave scikit-learn a sparse matrix with 64-bit indices, which this learner "
            "refuses. Pass the matrix through scipy.sparse.coo_matrix, as the starter kit does."
        )
    elif program == TESTER_FILE and _is_label_access(error, result.log):
        message += " A test token has two fields, (token, pos): there is no label to read."
    elif program == TESTER_FILE and error.startswith("KeyError"):
        message += " If that key comes from the text, look it up with a default, as dict.get does."
    return Verdict.CRASHED, message


def _is_label_access(error: str, log: str) -> bool:
    """Return whether `error`, the last line of `log`, comes from reading a pair's third field."""
    if error.startswith("IndexError: tuple index out of range"):
        last_frame = log.rpartition('  File "')[2]
        return bool(_LABEL_SUBSCRIPT.search(last_frame))
    return error.startswith("ValueError: not enough values to unpack (expected 3, got 2)")


def _explain_wall_time(result: ProcessResult, limits: Limits) -> str:
    """Return why the wall-clock limit came before the CPU limit, if that was measured."""
    if result.is_starved:
        return (
            f" The machine was overloaded, so it got only {result.cpu_seconds:.1f} of its "
            f"{limits.cpu_seconds:g} CPU seconds. Unless it has an infinite loop, try again later."
        )
    return f" {_WAITING_HINT}" if result.blocked_seconds else ""


def explain_limit(program: str, limit: LimitType, limits: Limits) -> tuple[Verdict, str]:
    verdict = Verdict.TIME_LIMIT
    match limit:
        case LimitType.CPU_TIME:
            cause = f"used more than {limits.cpu_seconds:g} seconds of CPU time."
        case LimitType.WALL_TIME:
            cause = f"was still running after {limits.wall_seconds:g} seconds."
        case LimitType.IDLE_TIME:
            cause = f"was stopped after it had been idle for {limits.idle_seconds:g} seconds."
            cause += f" {_WAITING_HINT} Look for a sleep, or a queue, lock or join that blocks."
        case LimitType.MEMORY:
            verdict = Verdict.MEMORY_LIMIT
            cause = f"needed more than {limits.memory_mb} MB of memory. {_SPARSE_HINT}"
        case LimitType.DISK:
            verdict = Verdict.OUTPUT_LIMIT
            cause = f"wrote more than {limits.disk_mb} MB or {MAX_FILES:,} files, "
            cause += "or nested its directories too deeply."
        case LimitType.LOG_SIZE:
            verdict, cause = Verdict.OUTPUT_LIMIT, f"printed more than {limits.log_mb} MB."
    return verdict, f"{program} {cause}"
