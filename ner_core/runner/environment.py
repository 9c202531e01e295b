"""Build the Python environment of student code from its specification, apart from the site's."""

import hashlib
import os
import platform
import re
import shutil
import site
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from ner_core.errors import InputError, quote
from ner_core.runner.environment_specs import EnvironmentSpec, get_cache_directory
from ner_core.runner.verdicts import SandboxUnavailable

_PACKAGE_NAME = re.compile(r"[A-Za-z0-9][\w.-]*")
_HOST_PYTHON = Path(sys.executable).resolve()
_HOST_PREFIX = Path(sys.base_prefix).resolve()


@dataclass(frozen=True)
class Environment:
    spec: EnvironmentSpec

    @property
    def directory(self) -> Path:
        """The path, named by a digest of every input, so that a built environment never changes."""
        interpreter = self.spec.python or f"{_HOST_PYTHON} {sys.version}"
        key = _compute_digest(interpreter, platform.machine(), *self.spec.pins)
        return get_cache_directory() / "environments" / f"{self.spec.name}-{key}"

    @property
    def python(self) -> Path:
        return _get_python_path(self.directory)

    @property
    def nltk_data(self) -> Path:
        return get_cache_directory() / "nltk_data" / self.spec.name

    @property
    def nltk_packages(self) -> list[str]:
        return sorted({path.stem for path in self.nltk_data.glob("*/*")})

    @property
    def fingerprint(self) -> str:
        packages = self.nltk_packages
        return self.directory.name + (f"+nltk-{_compute_digest(*packages)}" if packages else "")

    @property
    def directories(self) -> list[Path]:
        """The directories that a program must be able to read."""
        host_names = () if self.spec.python else ("bin", "lib", "lib64")
        host_paths = [_HOST_PREFIX / name for name in host_names]
        return list(filter(Path.is_dir, [self.directory, self.nltk_data, *host_paths]))

    @property
    def hidden_directories(self) -> list[Path]:
        """The host Python's site-packages, which could contain nerboard itself."""
        return list(filter(Path.is_dir, map(Path, site.getsitepackages([str(_HOST_PREFIX)]))))

    @property
    def is_built(self) -> bool:
        return (self.directory / "finished").exists()

    def build(self) -> None:
        """Build it unless it is built. A lock file makes concurrent callers wait for the first."""
        if self.is_built:
            return
        self.directory.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{self.directory}.lock"):
            if not self.is_built:
                _create_env(self.directory, self.spec.python, ["--no-deps", *self.spec.pins])
                (self.directory / "finished").touch()


def ensure_environment(spec: EnvironmentSpec) -> Environment:
    environment = Environment(spec)
    environment.build()
    return environment


def resolve_spec(name: str, requirements: Sequence[str], python: str) -> EnvironmentSpec:
    """Pin `requirements` and their dependencies, by installing them in a temporary directory."""
    requested = set()
    for requirement in requirements:
        if not (package := _PACKAGE_NAME.match(requirement)):
            raise InputError(f"{quote(requirement)} is not a package; write it as in numpy==2.6.0")
        requested.add(_normalize_name(package[0]))
    with tempfile.TemporaryDirectory() as temp_directory:
        _create_env(directory := Path(temp_directory, name), python, requirements)
        pins = _run_pip(directory, "list", "--format", "freeze").split()
    names = {pin: _normalize_name(pin.partition("==")[0]) for pin in pins}
    offered = tuple(pin for pin in pins if names[pin] in requested)
    dependencies = tuple(pin for pin in pins if names[pin] not in {*requested, "pip"})
    return EnvironmentSpec(name, offered, dependencies, python)


def create_conda_environment(directory: Path, *packages: str) -> None:
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if conda is None:
        raise SandboxUnavailable(
            f"Fetching {packages[0]} from conda-forge needs micromamba, mamba or conda on the PATH."
        )
    channel = ("--override-channels", "--channel", "conda-forge")
    run_installer(conda, "create", "--yes", "--quiet", "--prefix", directory, *channel, *packages)


def run_installer(*command: str | Path) -> str:
    """Run `command` and return its output. Raise SandboxUnavailable if it fails."""
    # The umask keeps the installed files readable by the sandbox's unprivileged user.
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", umask=0o022)
    if result.returncode:
        raise SandboxUnavailable(
            "The students' Python environment could not be set up. Check that python3-venv is "
            "installed, that this machine can reach its package index, and that the disk has room. "
            f"Output of the failed command: {(result.stderr or result.stdout).strip()[-500:]}"
        )
    return result.stdout


def _create_env(directory: Path, python_version: str, pip_arguments: Sequence[str]) -> None:
    shutil.rmtree(directory, ignore_errors=True)
    if python_version:
        create_conda_environment(directory, f"python={python_version}", "pip")
    else:
        run_installer(_HOST_PYTHON, "-m", "venv", directory)
    _run_pip(directory, "install", "--quiet", *pip_arguments)


def _run_pip(directory: Path, *arguments: str) -> str:
    return run_installer(_get_python_path(directory), "-I", "-m", "pip", *arguments)


def _get_python_path(directory: Path) -> Path:
    return directory / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def _normalize_name(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package).lower()


def _compute_digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:12]
