"""gunicorn's configuration. Its threads only do socket I/O, and `wsgi.py` queues the rest."""

import os
import resource
import socket
import struct
import time
from contextlib import suppress
from typing import Any

from django.db import connections
from gunicorn.workers.gthread import ThreadWorker

from leaderboard.common.request_buffering import MAX_STAFF_BODY_BYTES

_SOCKET_TIMEOUT = struct.pack("ll", 60, 0)  # a struct timeval of 60 seconds
# The total matches lingering_time in deploy/nginx.conf.
_LINGER_TOTAL_SECONDS = 10 * 60
_LINGER_IDLE_SECONDS = 5
_LINGER_CHUNK_BYTES = 256 * 1024


def close_after_draining(client: socket.socket, max_bytes: int = MAX_STAFF_BODY_BYTES) -> None:
    """Close `client` once it stops sending, discarding at most `max_bytes` (RFC 9112, 9.6).

    Closing with input unread resets the connection, and a client that is still sending a rejected
    upload then loses the response. nginx reports that as 502. gunicorn discards only 64 KB.
    """
    deadline = time.monotonic() + _LINGER_TOTAL_SECONDS
    with client, suppress(OSError):
        client.shutdown(socket.SHUT_WR)
        client.settimeout(_LINGER_IDLE_SECONDS)
        while max_bytes > 0 and time.monotonic() < deadline:
            if not (chunk := client.recv(_LINGER_CHUNK_BYTES)):
                break
            max_bytes -= len(chunk)


class SocketTimeoutWorker(ThreadWorker):  # type: ignore[misc]
    def handle(self, conn: Any) -> Any:
        # gunicorn sets no timeout, so it would block for ever on an idle client.
        for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
            conn.sock.setsockopt(socket.SOL_SOCKET, option, _SOCKET_TIMEOUT)
        if not (keep_open := super().handle(conn)):
            # gunicorn would wait for the client to close, in the thread that accepts connections.
            # Wait in this thread instead, and give gunicorn a dummy socket to close.
            client, conn.sock = conn.sock, socket.socket()
            close_after_draining(client)
        return keep_open


def on_starting(_: object) -> None:
    # The usual limit of 1,024 open files is below the number of connections.
    hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    required = 4 * worker_connections
    soft_limit = required if hard_limit == resource.RLIM_INFINITY else min(required, hard_limit)
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft_limit, hard_limit))


def post_request(worker: object, request: object, environ: object, response: object) -> None:
    # A streamed download may query from this thread, and there are too many to keep connections.
    connections.close_all()


wsgi_app = "leaderboard.wsgi"
worker_class = f"{__name__}.SocketTimeoutWorker"
workers = min(4, max(2, os.cpu_count() or 1))
threads = 1000
worker_connections = 2000
preload_app = True
# Longer than clients such as httpx keep an idle connection, or one may send just as it is closed.
keepalive = 15
graceful_timeout = 5
loglevel = "warning"
control_socket_disable = True
