"""Root starts the sandbox differently, so root reruns the confinement tests as another user."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.paths import CHECKOUT_ROOT

# Any other user already runs those tests unprivileged.
__test__ = os.geteuid() == 0

CONFINEMENT_TESTS = [
    "tests/ner_core/runner/test_sandbox.py",
    "tests/ner_core/runner/test_verdicts.py",
    "tests/leaderboard/marking/test_contest.py::"
    "test_each_round_retrains_and_each_test_starts_from_the_trained_model",
]
# These test the installed packages, not confinement, and their imports take most of the time.
SKIPPED_TESTS = ("dense_matrix", "array_of_numbers", "numpy_strings", "solver")
USER_ID = "12345"


def build_mount_script(directories):
    """Return a script whose private mounts let any user reach `directories`, with no chmod."""
    links = {directory: directory.resolve() for directory in directories if directory.is_symlink()}
    parents = {parent for directory in directories for parent in directory.parents}
    private = {path for path in parents if not path.stat().st_mode & 0o001}
    directories = [links.get(directory, directory) for directory in directories]
    commands = [["mount", "-n", "-t", "tmpfs", "none", "/run"]]
    bind = ["mount", "-n", "-o", "bind,X-mount.mkdir"]
    commands += [
        [*bind, str(directory), f"/run/{index}"] for index, directory in enumerate(directories)
    ]
    outermost = [path for path in private if private.isdisjoint(path.parents)]
    commands += [["mount", "-n", "-t", "tmpfs", "none", str(path)] for path in outermost]
    commands += [
        [*bind, f"/run/{index}", str(directory)] for index, directory in enumerate(directories)
    ]
    # An environment is keyed by its Python's resolved path, so a symlink must stay a symlink.
    for link, target in links.items():
        if not private.isdisjoint(link.parents):
            commands += [["mkdir", "-p", str(link.parent)], ["ln", "-s", str(target), str(link)]]
    return " && ".join(map(shlex.join, commands))


def test_confinement_holds_for_an_ordinary_user(environment, tmp_path):
    cache = environment.directory.parents[1]
    # A copy, since the checkout's directory may be unreadable by other users.
    source = shutil.copytree(
        CHECKOUT_ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "nerboard-*")
    )
    source.chmod(0o755)
    directories = [source, Path(sys.prefix), Path(sys.base_prefix), environment.directory]
    script = f'{build_mount_script(directories)} && cd "$0" && exec "$@"'
    result = subprocess.run(
        [
            *("unshare", "--mount", "sh", "-c", script),
            *(source, "setpriv", "--reuid", USER_ID, "--regid", USER_ID, "--clear-groups"),
            *(sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"),
            *(
                "--basetemp=/run/tests",
                "-k",
                f"not ({' or '.join(SKIPPED_TESTS)})",
                *CONFINEMENT_TESTS,
            ),
        ],
        env={
            "PATH": "/usr/bin:/bin",
            "HOME": "/run",
            "NERBOARD_CACHE": str(cache),
            "USER": "tester",
        },
        capture_output=True,
        text=True,
        umask=0o022,
    )
    assert result.returncode == 0, result.stdout + result.stderr
