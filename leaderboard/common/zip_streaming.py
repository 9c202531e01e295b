"""Zip downloads that are streamed while they are generated."""

from collections.abc import Iterable, Iterator

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from zipstream import ZIP_DEFLATED, ZipStream

ZipEntry = tuple[str, bytes]


def make_zip_attachment(entries: Iterable[ZipEntry], name: str) -> StreamingHttpResponse:
    """Return an attachment called `name` that streams a zip of (path, content) `entries`."""
    disposition = content_disposition_header(as_attachment=True, filename=name)
    headers = {"Content-Disposition": disposition}
    return StreamingHttpResponse(_iter_zip_chunks(entries), "application/zip", headers=headers)


def _iter_zip_chunks(entries: Iterable[ZipEntry]) -> Iterator[bytes]:
    """Emit each entry before requesting the next, so that only one is in memory."""
    stream = ZipStream(compress_type=ZIP_DEFLATED, compress_level=1)
    for path, content in entries:
        stream.add(content, path)
        yield b"".join(stream.all_files())
    yield b"".join(stream.footer())
