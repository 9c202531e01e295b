"""Pickled sentences, in any protocol."""

import pickle
import re

from ner_core.corpus import Corpus
from ner_core.formats import unpickler
from ner_core.formats.gc_control import pause_gc
from ner_core.formats.limits import FileLimits

# Protocols 0 and 1 have no signature, so match the start of a value and its memo entry.
_START = re.compile(
    rb"""
      \x80[\x02-\x05]
    | \({0,3} (?: \([ld]p[01]\r?\n | [\]}]q[\x00\x01] | \(l\(l\( | \]\(?\]\(?[(\]][(XU] )
    | \({0,3} c[\w.]{1,99}\r?\n[\w.]{1,99}\r?\n (?: p[01]\r?\n | q[\x00\x01] | \([SVIXc] )
    | \({2,4} (?: [VS][^\n]{0,3000}+\np[01]\r?\n | X[\x00-\xff]\x00\x00\x00 )
    | (?: \] | \(l | \(t | \) | N ) \. \Z
    """,
    re.VERBOSE,
)
_WINDOWS_LINE_ENDS = re.compile(rb"\(+[ld]p[01]\r\n")


def is_pickle(data: bytes) -> bool:
    return bool(_START.match(data))


def load(data: bytes, limits: FileLimits) -> object:
    # Protocol 0 is text, and Python 2 on Windows changed its line ends unless opened with "wb".
    if _WINDOWS_LINE_ENDS.match(data):
        data = data.replace(b"\r\n", b"\n")
    return unpickler.load(data, limits)


@pause_gc()
def write(corpus: Corpus) -> bytes:
    return pickle.dumps(list(corpus.iter_sentences()), protocol=3)
