"""The bubblewrap command line, which defines everything that a confined program can access."""

import errno
import os
import platform
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

from ner_core.runner.environment import Environment
from ner_core.runner.verdicts import SandboxUnavailable

WORK_DIRECTORY = "/work"
TEMP_DIRECTORY = "/tmp"
WRITABLE_DIRECTORIES = (WORK_DIRECTORY, TEMP_DIRECTORY, "/dev/shm")
MAX_PROCESSES = 64
MAX_OPEN_FILES = 256
NICENESS = "10"

READY_LINE = b"ready\n"
STARTED_LINE = b"started\n"

_DOCKER_MARKER = Path("/.dockerenv")
_APPARMOR_SYSCTL = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_NOBODY_ID = "65534"
# Covered by a tmpfs in a private mount namespace, so nothing is created on the host.
_STAGING_DIRECTORY = "/run"
_SYSTEM_PATHS = (
    *("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64"),
    *("/usr/share/zoneinfo", "/etc/ld.so.cache"),
)
_DENIED_SYSCALLS = (
    # These allocate memory that is not counted in any process's resident size.
    *("memfd_create", "memfd_secret", "shmget", "msgget", "semget", "mq_open", "io_uring_setup"),
    # A classifier needs none of these, and each exposes more of the kernel or the launcher.
    *("bpf", "perf_event_open", "userfaultfd", "keyctl", "add_key", "request_key"),
    *("ptrace", "process_vm_writev", "pidfd_getfd"),
)
# It blocks on the tar from standard input, so the caller can open the sandbox's mounts first.
_LAUNCH_SCRIPT = (
    "echo ready && tar --extract --touch --no-same-owner --file - && "
    'echo started && exec "$@" </dev/null'
)


def get_environment_variables(environment: Environment) -> dict[str, str]:
    return {
        "NLTK_DATA": str(environment.nltk_data),
        "PYTHONHASHSEED": "0",
        "PYTHONUNBUFFERED": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }


def require_tools() -> None:
    if (system := platform.system()) != "Linux":
        linux_host = "WSL 2 (wsl --install)" if system == "Windows" else "a Linux virtual machine"
        raise SandboxUnavailable(f"The sandbox needs Linux. Run nerboard inside {linux_host}.")
    if shutil.which("bwrap") is None:
        raise SandboxUnavailable(
            "bubblewrap is not installed. Install it with: sudo apt-get install bubblewrap"
        )


def write_syscall_filter(file: IO[bytes]) -> None:
    try:
        import pyseccomp  # Loads libseccomp, which the rest of the site can do without.
    except (OSError, RuntimeError) as error:
        raise SandboxUnavailable(
            "libseccomp is not installed. Install it with: sudo apt-get install libseccomp2"
        ) from error
    rules = pyseccomp.SyscallFilter(defaction=pyseccomp.ALLOW)
    for syscall in _DENIED_SYSCALLS:
        rules.add_rule(pyseccomp.ERRNO(errno.EPERM), syscall)
    # A new session would have a full share of the CPU. The call succeeds, and does nothing.
    rules.add_rule(pyseccomp.ERRNO(0), "setsid")
    rules.export_bpf(file)


def build_confined_command(
    arguments: Sequence[str],
    *,
    environment: Environment,
    disk_bytes: int,
    input_fds: Mapping[str, int],
    filter_fd: int,
    info_fd: int,
) -> list[str]:
    """Return the command that runs `python ARGUMENTS` confined, in the working directory."""
    is_root = os.geteuid() == 0
    sources = {
        directory: f"{_STAGING_DIRECTORY}/{index}" if is_root else str(directory)
        for index, directory in enumerate(environment.directories)
    }
    command = [
        *("bwrap", "--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"),
        *("--uid", _NOBODY_ID, "--gid", _NOBODY_ID, "--hostname", "sandbox"),
        *("--die-with-parent", "--new-session", "--clearenv", "--proc", "/proc", "--dev", "/dev"),
        *("--seccomp", str(filter_fd), "--info-fd", str(info_fd)),
    ]
    for path in WRITABLE_DIRECTORIES:
        command += ["--size", str(disk_bytes), "--tmpfs", path]
    for path in _SYSTEM_PATHS:
        command += ["--ro-bind-try", path, path]
    for directory, source in sources.items():
        command += ["--ro-bind", source, str(directory)]
    for directory in environment.hidden_directories:
        command += ["--tmpfs", str(directory), "--remount-ro", str(directory)]
    for path, descriptor in input_fds.items():
        command += ["--ro-bind-data", str(descriptor), path]
    search_path = f"{environment.python.parent}:/usr/bin:/bin"
    variables = {"PATH": search_path, "HOME": TEMP_DIRECTORY, "USER": "student", "LANG": "C.UTF-8"}
    for name, value in (variables | get_environment_variables(environment)).items():
        command += ["--setenv", name, value]
    command += [
        # With a writable /proc, the program could reset its CPU and OOM priorities.
        *("--remount-ro", "/proc", "--remount-ro", "/dev", "--remount-ro", "/"),
        *("--chdir", WORK_DIRECTORY, "/bin/sh", "-c", _LAUNCH_SCRIPT, "sh", "nice", "-n", NICENESS),
        # Set inside the sandbox, the process limit counts this run alone.
        *("prlimit", f"--nproc={MAX_PROCESSES}", f"--nofile={MAX_OPEN_FILES}", "--core=0"),
        *(str(environment.python), *arguments),
    ]
    # If the machine runs out of memory, the program is killed first.
    return ["choom", "-n", "1000", "--", *(_drop_root(command, sources) if is_root else command)]


def _drop_root(command: list[str], mount_points: Mapping[Path, str]) -> list[str]:
    """Wrap `command` to run as an unprivileged user, since root is exempt from the process limit.

    That user may be unable to reach an interpreter under root's home, so each directory in
    `mount_points` is first bind-mounted where it can.
    """
    steps = [f"mount -n -t tmpfs -o mode=755 staging {_STAGING_DIRECTORY}"]
    steps += [
        shlex.join(["mount", "-n", "-o", "bind,X-mount.mkdir", str(directory), mount_point])
        for directory, mount_point in mount_points.items()
    ]
    return [
        *("unshare", "--mount", "/bin/sh", "-c", " && ".join([*steps, 'exec "$@"']), "sh"),
        *("setpriv", "--reuid", _NOBODY_ID, "--regid", _NOBODY_ID, "--clear-groups", *command),
    ]


def explain_launch_failure(error_output: str) -> str:
    """Return advice for staff, given the `error_output` of a sandbox that failed to start."""
    if "Unknown option" in error_output:
        advice = "Upgrade bubblewrap to version 0.8 or later."
    elif _DOCKER_MARKER.exists():
        advice = (
            "Docker's default profiles block it. Run the container as an ordinary user, with "
            "--security-opt seccomp=unconfined --security-opt apparmor=unconfined "
            "--security-opt systempaths=unconfined."
        )
    elif _APPARMOR_SYSCTL.exists() and _APPARMOR_SYSCTL.read_text().strip() == "1":
        advice = (
            "AppArmor keeps bubblewrap from making user namespaces, as on Ubuntu 24.04. "
            "Enable Ubuntu's profile bwrap-userns-restrict, from the package apparmor-profiles: "
            "scripts/run does so, and docs/deployment.md gives the commands."
        )
    else:
        advice = (
            "It needs unprivileged user namespaces: check that user.max_user_namespaces is above "
            "0 and kernel.unprivileged_userns_clone is 1, with sysctl."
        )
    return f"The sandbox would not start. {advice} Its output: {error_output.strip()[-300:]}"
