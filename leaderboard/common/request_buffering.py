"""WSGI middleware that buffers each request body before Django runs.

Hundreds of gunicorn's threads wait for slow clients. A small pool runs Django, with a database
connection per thread, and never waits for a client. The time of receipt is that of the last byte.
"""

import logging
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from tempfile import SpooledTemporaryFile
from typing import IO
from urllib.parse import quote
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone

from ner_core.formats import STAFF_LIMITS, UPLOAD_LIMITS
from ner_core.formats.limits import MEGABYTE

# Django rejects a larger body from its Content-Length, unless it is a lecturer's data.
MAX_BODY_BYTES = 4 * UPLOAD_LIMITS.max_bytes
# A training set, two hidden tests, and the form's other fields.
MAX_STAFF_BODY_BYTES = 3 * STAFF_LIMITS.max_bytes + MEGABYTE
_BODY_TIMEOUT_SECONDS = 30 * 60
_CHUNK_BYTES = 64 * 1024
_MAX_BYTES_IN_MEMORY = 256 * 1024
_PASSWORD_PATHS = tuple(f"/accounts/{page}/" for page in ("login", "password", "reset", "welcome"))
_RECEIVED_AT_KEY = "nerboard.received_at"

logger = logging.getLogger(__name__)


def get_received_at(request: HttpRequest) -> datetime:
    """Return when the last byte of `request` arrived, however long it was then queued."""
    timestamp: datetime = request.META.get(_RECEIVED_AT_KEY) or timezone.now()
    return timestamp


class RequestBufferingMiddleware:
    def __init__(self, application: WSGIApplication) -> None:
        self._application = application
        self._page_pool = ThreadPoolExecutor(6)
        # Hashing a password costs as much as 100 pages, so logins have a separate queue.
        self._password_pool = ThreadPoolExecutor(1)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        environ["REMOTE_ADDR"] = _get_client_address(environ)
        # Django would treat a chunked body as empty.
        if "HTTP_TRANSFER_ENCODING" in environ and environ["REQUEST_METHOD"] != "GET":
            start_response("411 Length Required", [("Content-Type", "text/plain")])
            return [b"Nothing was stored. Send the request again, with a Content-Length.\n"]
        length = int(environ.get("CONTENT_LENGTH") or 0)
        with SpooledTemporaryFile(_MAX_BYTES_IN_MEMORY) as body:
            if length <= MAX_BODY_BYTES:
                if status := _buffer_body(environ["wsgi.input"], body, length):
                    start_response(status, [("Content-Type", "text/plain")])
                    return [b"The upload was incomplete, so nothing was stored. Try again.\n"]
                environ |= {"wsgi.input": body, _RECEIVED_AT_KEY: timezone.now()}
            return self._dispatch(environ, start_response)

    def _dispatch(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        method, path, start = environ["REQUEST_METHOD"], environ["PATH_INFO"], time.monotonic()
        hashes_password = method == "POST" and path.startswith(_PASSWORD_PATHS)
        pool = self._password_pool if hashes_password else self._page_pool
        response = pool.submit(self._application, environ, start_response).result()
        logger.log(
            logging.DEBUG if method in ("GET", "HEAD") else logging.INFO,
            "%s %s %s: %s in %.0f ms",
            *(quote(environ["REMOTE_ADDR"], safe=":"), method, quote(path)),
            *(getattr(response, "status_code", 200), 1000 * (time.monotonic() - start)),
        )
        return response


def _buffer_body(source: IO[bytes], body: IO[bytes], length: int) -> str | None:
    """Copy `length` bytes from `source` to `body`. Return an HTTP error status on failure."""
    deadline = time.monotonic() + _BODY_TIMEOUT_SECONDS
    while remaining := length - body.tell():
        try:
            chunk = source.read(min(remaining, _CHUNK_BYTES))
        except OSError:
            chunk = b""
        if not chunk or time.monotonic() > deadline:
            return "408 Request Timeout"
        try:
            body.write(chunk)
            body.flush()
        except OSError as error:
            logger.error("An upload could not be buffered: %s", error)
            return "503 Service Unavailable"
    body.seek(0)
    return None


def _get_client_address(environ: WSGIEnvironment) -> str:
    """Return the address that the outermost proxy saw. A client can forge those before it."""
    forwarded = environ.get("HTTP_X_FORWARDED_FOR", "").replace(",", " ").split()
    chain: list[str] = [*forwarded, environ["REMOTE_ADDR"]]
    return chain[-1 - settings.PROXIES] if len(chain) > settings.PROXIES else chain[-1]
