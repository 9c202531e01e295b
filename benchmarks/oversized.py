"""Files within the upload size limit whose content exceeds, or expands past, another limit.

The `scoring` suite times their refusal, and the tests check its wording.
"""

import io
import pickle
import struct
import zipfile
from collections.abc import Callable

import numpy as np

from ner_core.corpus import Corpus
from ner_core.formats import UPLOAD_LIMITS, write

_ROW = ("Dr.", "NNP", "TITLE")
_PAYLOAD_BYTES = UPLOAD_LIMITS.max_bytes - 200
_SHEET = "xl/worksheets/sheet1.xml"
_CELL = b'<c t="inlineStr"><is><t>%s</t></is></c>'


def make_workbook_with_part(part: str, content: bytes) -> bytes:
    """Return a valid workbook whose ZIP member `part` is replaced by `content`."""
    original = zipfile.ZipFile(io.BytesIO(write(Corpus.from_sentences([[_ROW]]), "xlsx")))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in original.namelist():
            archive.writestr(name, content if name == part else original.read(name))
    return buffer.getvalue()


def _make_sheet(rows: bytes) -> bytes:
    return make_workbook_with_part(
        _SHEET, b"<worksheet><sheetData>%s</sheetData></worksheet>" % rows
    )


def _fill(unit: bytes, start: bytes = b"", end: bytes = b"") -> bytes:
    return start + unit * (_PAYLOAD_BYTES // len(unit)) + end


def _make_recursive_list() -> bytes:
    sentences: list[object] = []
    sentences += [sentences] * 1_000
    return pickle.dumps(sentences)


def _make_equal_long_strings() -> bytes:
    first, second = "x" * 2_000_000, "".join(["x"] * 2_000_000)
    return pickle.dumps([[(first, "NN", "O")], *[[(second, second, second)] * 1_000] * 49])


def _make_numpy_strings() -> bytes:
    return pickle.dumps([[(np.str_("a"), np.str_("O")) for _ in range(50_001)]], protocol=4)


def _make_shared_scalar() -> bytes:
    dtype = b"cnumpy\ndtype\nX\x02\0\0\0U9\x89\x88\x87R"
    text = b"B" + struct.pack("<I", 2_000_000) + b"x\0\0\0" * 500_000
    call = b"\x80\x03cnumpy.core.multiarray\nscalar\nq\x00" + dtype + text + b"\x86q\x01"
    return call + b"h\x00h\x01R" * 500_000 + b"."


def _make_huge_empty_array() -> bytes:
    dtype = b"cnumpy\ndtype\nX\x02\0\0\0U0\x89\x88\x87R"
    shape = b"J\xff\xff\xff\x7f\x85"
    call = b"\x80\x03cnumpy.core.numeric\n_frombuffer\n"
    return call + b"(C\x00" + dtype + shape + b"X\x01\0\0\0CtR."


def _make_entity_bomb() -> bytes:
    entities = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(9))
    return make_workbook_with_part(
        _SHEET, f'<!DOCTYPE a [<!ENTITY e0 "x">{entities}]><a>&e9;</a>'.encode()
    )


def _make_too_many_tokens(format: str) -> bytes:
    return write(Corpus.from_sentences([[_ROW] * 21] * 2_381), format)


OVERSIZED_FILES: dict[str, Callable[[], bytes]] = {
    "pickle: a list shared a million times": lambda: pickle.dumps([[_ROW] * 20] * 1_000_000),
    "pickle: shared at every level": lambda: pickle.dumps([[[_ROW] * 1_000] * 1_000] * 1_000),
    "pickle: a million empty sentences": lambda: pickle.dumps([[]] * 1_000_000),
    "pickle: a huge memo index": lambda: b"\x80\x03]r\xff\xff\xff\x7f.",
    "pickle: deep nesting": lambda: b"\x80\x03" + b"]" * 700_000 + b"a" * 699_999 + b".",
    "pickle: deep tuples": lambda: _fill(b"\x85", b"\x80\x03)", b"."),
    "pickle: contains itself": _make_recursive_list,
    "pickle: only empty lists": lambda: _fill(b"]", b"\x80\x03", b"."),
    "pickle: only small records": lambda: _fill(b"}h\0Ns", b"\x80\x04\x8c\x01a\x94", b"."),
    "pickle: only memo entries": lambda: _fill(b"q\x00", b"\x80\x03]", b"."),
    "pickle: only short strings": lambda: _fill(b"\x8c\x02\xc4\x80", b"\x80\x04", b"."),
    "pickle: only numpy strings": _make_numpy_strings,
    "pickle: equal long strings": _make_equal_long_strings,
    "pickle: one numpy string again and again": _make_shared_scalar,
    "pickle: a huge array of nothing": _make_huge_empty_array,
    "workbook: 100 MB of one cell": lambda: _make_sheet(
        b"<row>%s</row>" % (_CELL % (b"x" * 10**8))
    ),
    "workbook: 20 MB of one cell": lambda: _make_sheet(_CELL % (b"x" * 2 * 10**7)),
    "workbook: millions of empty cells": lambda: _make_sheet(b"<row><c/><c/><c/></row>" * 10**6),
    "workbook: millions of strings": lambda: make_workbook_with_part(
        "xl/sharedStrings.xml", b"<sst>%s</sst>" % (b"<si><t>ab</t></si>" * 1_400_000)
    ),
    "workbook: millions of styles": lambda: make_workbook_with_part(
        "xl/styles.xml", b"<a>%s</a>" % (b'<xf numFmtId="14"/>' * 1_300_000)
    ),
    "workbook: deep nesting": lambda: _make_sheet(b"<c/>" + b"<a>" * 5_000_000),
    "workbook: entities": _make_entity_bomb,
    "workbook: one token too many": lambda: _make_too_many_tokens("xlsx"),
    "columns: one token too many": lambda: _make_too_many_tokens("tsv"),
    "columns: a million tokens": lambda: _fill(b"a\tO\n"),
    "columns: no two cells alike": lambda: b"".join(
        b"%x%c" % (cell, b"\t\n"[cell % 20 == 19]) for cell in range(800_000)
    ),
    "columns: only line ends": lambda: _fill(b"\n", b"a\tO"),
    "columns: one endless row": lambda: _fill(b"a,"),
    "columns: one endless token": lambda: _fill(b"a", end=b"\tO\n"),
    "word/tag: one endless line": lambda: _fill(b"a/O "),
    "JSON: deep nesting": lambda: b"[" * 100_000,
    "JSON: only empty lists": lambda: _fill(b"[],", b"[[[", b"[]]]]"),
    "JSON: a million strings": lambda: _fill('"Ā",'.encode(), b"[[[", b'""]]]'),
    "printed list: a million strings": lambda: _fill(b"'a',", b"[[(", b")]]"),
}
