"""Stream the XML inside an XLSX workbook, within size limits.

openpyxl is not used: it loads every string and style before the first row, however far they
expand, and reads a workbook at the token limit too slowly for the time allowed for a rejection.
"""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import NoReturn
from xml.parsers import expat

from ner_core.errors import InputError
from ner_core.formats.limits import FileLimits

Element = tuple[str, dict[str, str], str]
"""An XML element's local name, attributes and text."""

CORRUPTION_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    expat.ExpatError,
    EOFError,
    LookupError,
    OverflowError,
    RuntimeError,
    ValueError,
)
_MAX_EXPANSION_RATIO = 5
_ELEMENTS_PER_TOKEN = 15
_MAX_PARTS = 2_000
_MAX_NAMES = 2_000
_MAX_DEPTH = 40
_CHUNK_BYTES = 2**17


class Workbook:
    """An XLSX archive. Any method may raise one of `CORRUPTION_ERRORS`."""

    def __init__(self, data: bytes, limits: FileLimits) -> None:
        self._limits = limits
        self._bytes_left = _MAX_EXPANSION_RATIO * limits.max_bytes
        self._elements_left = limits.get_budget(_ELEMENTS_PER_TOKEN)
        if data.count(b"PK\x01\x02") > _MAX_PARTS:
            raise limits.make_budget_error("parts")
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        if "xl/workbook.xml" not in self._archive.namelist():
            raise InputError(
                "the file is a zip archive or a document, but not an XLSX workbook; unpack it, or "
                "save it as XLSX, CSV or plain text"
            )
        self._paths: dict[str, str] = {}
        for relation in self._find_all("xl/_rels/workbook.xml.rels", "Relationship"):
            path = posixpath.normpath(posixpath.join("/xl", relation["Target"]))[1:]
            self._paths[relation["Id"]] = self._paths[relation["Type"].rpartition("/")[2]] = path

    def iter_sheets(self) -> Iterator[tuple[str, Iterator[Element]]]:
        """Yield the name and the elements of each visible sheet."""
        for sheet in self._find_all("xl/workbook.xml", "sheet"):
            if sheet.get("state", "visible") == "visible":
                relation = next((value for key, value in sheet.items() if key.endswith(":id")), "")
                yield sheet["name"], self._iter_elements(self._paths[relation])

    def iter_part(self, part_type: str) -> Iterator[Element]:
        """Yield the elements of an optional part, such as "styles" or "sharedStrings"."""
        return self._iter_elements(self._paths[part_type]) if part_type in self._paths else iter(())

    def _find_all(self, path: str, tag: str) -> list[dict[str, str]]:
        elements = (attributes for name, attributes, _ in self._iter_elements(path) if name == tag)
        if len(matches := list(islice(elements, _MAX_PARTS + 1))) > _MAX_PARTS:
            raise self._limits.make_budget_error("parts")
        return matches

    def _iter_elements(self, path: str) -> Iterator[Element]:
        """Yield each element of the part at `path` when it closes, so a cell follows its value."""
        stack: list[dict[str, str]] = []
        fragments: list[str] = []
        closed: list[Element] = []

        def handle_start(name: str, attributes: dict[str, str]) -> None:
            stack.append(attributes)
            fragments.clear()

        def handle_end(name: str) -> None:
            local = name.rpartition(":")[2] if ":" in name else name
            closed.append((local, stack.pop(), "".join(fragments)))
            fragments.clear()

        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = _reject_doctype
        parser.StartElementHandler, parser.EndElementHandler = handle_start, handle_end
        parser.CharacterDataHandler = fragments.append
        for chunk in self._iter_chunks(path):
            parser.Parse(chunk, not chunk)
            is_oversized = len(chunk) == _CHUNK_BYTES and not closed
            if is_oversized or len(stack) > _MAX_DEPTH or len(parser.intern) > _MAX_NAMES:
                raise ValueError("the XML exceeds the limit on element size, depth or names")
            self._elements_left -= len(closed)
            if self._elements_left < 0:
                raise self._limits.make_budget_error("cells")
            yield from closed
            closed.clear()

    def _iter_chunks(self, path: str) -> Iterator[bytes]:
        """Yield the bytes of the part at `path`, and then an empty chunk to mark the end."""
        info = self._archive.getinfo(path)
        # zipfile stops at the declared size for these methods, but decompresses others in full.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("unsupported compression method")
        self._bytes_left -= info.file_size
        if self._bytes_left < 0:
            raise self._limits.make_budget_error("compressed data")
        with self._archive.open(info) as part:
            while chunk := part.read(_CHUNK_BYTES):
                yield chunk
        yield b""


def _reject_doctype(*_: object) -> NoReturn:
    raise ValueError("a DOCTYPE can define entities that expand without limit")
