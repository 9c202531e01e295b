"""A real PostgreSQL and Redis on loopback, in temporary directories. Tests use them too."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import redis

_NOBODY = 65534
_START_TIMEOUT_SECONDS = 120


def clear_site_environment() -> None:
    """Unset the variables that may name a real site, which no test or benchmark may reach."""
    prefixes = ("NERBOARD_", "AWS_", "DATABASE_URL", "REDIS_URL", "EMAIL_URL")
    for name in [name for name in os.environ if name.startswith(prefixes)]:
        if name != "NERBOARD_CACHE":
            del os.environ[name]
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


def find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Service:
    """A server that can be stopped, killed and started again. It ends when this process does."""

    def __init__(
        self,
        command: Sequence[str | Path],
        directory: Path,
        url: str,
        probe: Callable[[], object],
        kill_signal: signal.Signals = signal.SIGKILL,
    ) -> None:
        self.url, self._kill_signal = url, kill_signal
        self._command, self._directory, self._probe = command, directory, probe

    def start(self) -> None:
        log = self._directory / "log"
        setpriv = ["setpriv", "--pdeathsig", self._kill_signal.name, *_get_user_options()]
        with log.open("a") as output:
            self._process = subprocess.Popen(
                [*setpriv, *self._command], stdout=output, stderr=output, cwd=self._directory
            )
        deadline = time.monotonic() + _START_TIMEOUT_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError, psycopg.OperationalError, redis.RedisError):
                self._probe()
                return
            time.sleep(0.05)
        raise RuntimeError(f"{self._command[0]} did not start:\n{log.read_text()}")

    def crash(self) -> None:
        """Kill the server before it can save anything, so that PostgreSQL has to recover."""
        self._process.send_signal(self._kill_signal)
        self._process.wait()


@contextmanager
def run_service(service: Service) -> Iterator[Service]:
    service.start()
    try:
        yield service
    finally:
        service.crash()


@contextmanager
def make_service_directory() -> Iterator[Path]:
    # Root's own TMPDIR may be inaccessible to the user that the server runs as.
    parent = "/tmp" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="nerboard-service-", dir=parent) as directory:
        if os.geteuid() == 0:
            os.chown(directory, _NOBODY, _NOBODY)
        yield Path(directory)


@contextmanager
def postgresql(*, durable: bool = True) -> Iterator[Service]:
    port, password = find_free_port(), secrets.token_hex(16)
    url = f"postgresql://nerboard:{password}@127.0.0.1:{port}/postgres"
    with make_service_directory() as directory:
        (directory / "password").write_text(password)
        (directory / "password").chmod(0o644)
        initdb_command = [
            *(_find_program("initdb"), "--pgdata=data", "--username=nerboard", "--pwfile=password"),
            *("--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync"),
            # Text then sorts as on most real servers, and unlike SQLite.
            *("--locale-provider=icu", "--icu-locale=en"),
        ]
        subprocess.run(
            ["setpriv", *_get_user_options(), *initdb_command],
            cwd=directory,
            check=True,
            stdout=subprocess.DEVNULL,
        )
        command = [
            *(_find_program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(port)),
            *("-k", "", f"--fsync={durable}"),
        ]
        # SIGQUIT also ends its children at once, where SIGKILL would orphan them.
        service = Service(
            command, directory, url, lambda: psycopg.connect(url).close(), signal.SIGQUIT
        )
        with run_service(service) as server:
            yield server


def create_database(server: Service) -> str:
    name = f"site_{secrets.token_hex(4)}"
    with psycopg.connect(server.url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server.url.rpartition('/')[0]}/{name}"


@contextmanager
def redis_server() -> Iterator[Service]:
    port, password = find_free_port(), secrets.token_hex(16)
    url = f"redis://:{password}@127.0.0.1:{port}/0"
    command = [
        *(_find_program("redis-server"), "--bind", "127.0.0.1", "--port", str(port)),
        *("--requirepass", password, "--save", ""),
    ]
    with (
        make_service_directory() as directory,
        run_service(Service(command, directory, url, redis.Redis.from_url(url).ping)) as server,
    ):
        yield server


def _get_user_options() -> list[str]:
    """Return setpriv's options to drop root, since PostgreSQL refuses to run as root."""
    as_nobody = [f"--reuid={_NOBODY}", f"--regid={_NOBODY}", "--clear-groups"]
    return as_nobody if os.geteuid() == 0 else []


def _find_program(name: str) -> str:
    # Debian keeps PostgreSQL's own programs off the PATH.
    directories = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    if path := shutil.which(name, path=os.pathsep.join([*directories, os.environ["PATH"]])):
        return path
    raise RuntimeError(f"{name} is not installed; scripts/test installs it.")
