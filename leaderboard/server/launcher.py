"""Starts a site: locks its directory, binds its port, migrates, and supervises its processes."""

import ipaddress
import os
import socket
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

import click
from django.conf import settings
from django.core.management import call_command
from django.db import connections

from leaderboard.server import startup
from leaderboard.server.supervisor import ChildProcess, create_stop_event, supervise
lazy from leaderboard.accounts.services.links import get_first_staff_path
lazy from leaderboard.demo.seed import LOGINS_FILE, get_or_create_demo_logins
lazy from leaderboard.jobs.broker import prepare_broker
lazy from leaderboard.jobs.models import QueueName
lazy from leaderboard.jobs.worker import log_and_suppress_errors
lazy from leaderboard.operations.services.file_store import create_store_marker, has_store_marker
lazy from leaderboard.operations.services.maintenance import start_maintenance_threads
lazy from leaderboard.operations.services.upgrades import is_migrated

_GIGABYTE = 1024**3


def run_site(
    *, directory: Path, demo: bool, host: str, port: int, slots: int | None, with_workers: bool
) -> None:
    with _open_listener(host, port) as listener, startup.lock_data_directory(directory) as path:
        _set_environment(path, listener)
        with startup.open_site(path):
            _prepare_site()
            greeting = _make_demo_greeting(path) if demo else _make_greeting()
        connections.close_all()
        stop = create_stop_event()
        click.echo(f"nerboard is running at {click.style(settings.SITE_ADDRESS + '/', bold=True)}")
        click.echo(f"Its data is in {path}. Stop it with Ctrl-C.{greeting}")
        if os.geteuid() == 0:
            click.echo("\nThis is running as root. For a real class, use an ordinary user.")
        start_maintenance_threads(stop)
        workers = _make_workers(slots) if with_workers else ()
        supervise([_make_web_server(listener), *workers], stop)
    click.echo("nerboard has stopped.")


def run_workers(*, directory: Path, slots: int | None, sandbox_only: bool) -> None:
    """Run only the workers, for a site whose web server is elsewhere."""
    stop = create_stop_event()
    with startup.open_site(directory):
        _wait_for_site(stop)
    connections.close_all()
    click.echo("nerboard's workers are running. Stop them with Ctrl-C.")
    supervise(list(_make_workers(slots, sandbox_only=sandbox_only)), stop)
    click.echo("nerboard's workers have stopped.")


def _prepare_site() -> None:
    if not is_migrated():
        call_command("migrate", verbosity=0)
    call_command("collectstatic", interactive=False, verbosity=0)
    prepare_broker()
    create_store_marker()


def _wait_for_site(stop: threading.Event) -> None:
    """Wait for the database and the file store, since without them every job would fail."""
    last_reason = ""
    while True:
        if not is_migrated():
            reason = "Waiting for a web server of this version to migrate the database."
        elif not has_store_marker():
            reason = (
                "Waiting for the site's files. A worker needs the web server's own data "
                "directory, or else its NERBOARD_S3 and NERBOARD_SECRET_KEY."
            )
        else:
            break
        if reason != last_reason:
            click.echo(last_reason := reason, err=True)
        if stop.wait(1):
            raise SystemExit
    with log_and_suppress_errors():
        prepare_broker()


def _open_listener(host: str, port: int) -> socket.socket:
    """Bind here, so that a busy port fails at once and clients queue while gunicorn restarts."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise click.ClickException(
            f"Cannot listen on {host} port {port}: {error.strerror}. "
            "Choose another with --host or --port."
        ) from None


def _set_environment(directory: Path, listener: socket.socket) -> None:
    """Set the environment variables that the settings read, here and in each child process."""
    address, port = listener.getsockname()[:2]
    host = f"[{address}]" if ":" in address else address
    if ipaddress.ip_address(address).is_unspecified:
        host = socket.getfqdn()
    # On a public interface with no NERBOARD_URL, the host names that clients will use are unknown.
    is_host_known = ipaddress.ip_address(address).is_loopback or os.environ.get("NERBOARD_URL")
    os.environ.setdefault("NERBOARD_HOSTS", host if is_host_known else "*")
    os.environ["NERBOARD_ADDRESS"] = f"http://{host}:{port}"
    os.environ["NERBOARD_STATIC_ROOT"] = str(directory / "static")


def _make_greeting() -> str:
    if path := get_first_staff_path():
        link = settings.SITE_ADDRESS + path
        return f"\n\nCreate the first staff account with this link, which works once:\n{link}"
    return ""


def _make_demo_greeting(directory: Path) -> str:
    logins = get_or_create_demo_logins(directory)
    rows = (f"  {row['id']:<10} {row['role']:<8} {row['password']}" for row in logins)
    heading = f"\n\nLog in as any of these. {LOGINS_FILE} in that directory has their API tokens."
    return "\n".join([heading, *rows])


def _make_web_server(listener: socket.socket) -> ChildProcess:
    command = [
        *(sys.executable, "-m", "gunicorn", "--config", "python:leaderboard.server.gunicorn"),
        *("--bind", f"fd://{listener.fileno()}"),
    ]
    return ChildProcess("web server", command, pass_fds=[listener.fileno()])


def _make_workers(slots: int | None, *, sandbox_only: bool = False) -> Iterator[ChildProcess]:
    # The learning worker also runs the training queue.
    others = [] if sandbox_only else [QueueName.REFERENCE, QueueName.STANDINGS, QueueName.LEARNING]
    queues = [*others, *[QueueName.SANDBOX] * (slots or _compute_slot_count())]
    for index, queue in enumerate(queues):
        command = [
            *(sys.executable, "-m", "celery", "--quiet", "--app", "leaderboard.celery"),
            *("worker", "--pool", "solo", "--queues", queue, "--hostname", f"{queue}-{index}@%h"),
            *("--without-gossip", "--without-mingle", "--without-heartbeat"),
        ]
        # One BLAS thread, so that the reference does not depend on the number of cores.
        variables = {"NERBOARD_QUEUE": queue, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        yield ChildProcess(f"{queue} worker", command, variables)


def _compute_slot_count() -> int:
    """Return one slot per core, up to 8, leaving 2 GB for each slot and 1 GB for the site."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return max(1, min(os.cpu_count() or 1, 8, (memory - _GIGABYTE) // (2 * _GIGABYTE)))
