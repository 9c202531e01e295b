"""Process file descriptors. Some builds of Python, such as conda-forge's, lack `os.pidfd_open`."""

import ctypes
import os
import signal

# Linux gives these system calls the same numbers on x86 and Arm.
_SYS_PIDFD_SEND_SIGNAL, _SYS_PIDFD_OPEN = 424, 434


def open_process(pid: int) -> int:
    """Return a pidfd, which becomes readable when `pid` exits and, unlike a pid, is not reused."""
    return _run_syscall(_SYS_PIDFD_OPEN, pid, 0)


def kill_process(descriptor: int) -> None:
    _run_syscall(_SYS_PIDFD_SEND_SIGNAL, descriptor, signal.SIGKILL, 0, 0)


def _run_syscall(*arguments: int) -> int:
    result: int = ctypes.CDLL(None, use_errno=True).syscall(*map(ctypes.c_long, arguments))
    if result < 0:
        raise OSError(error_number := ctypes.get_errno(), os.strerror(error_number))
    return result
