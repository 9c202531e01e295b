"""Static checks that flag a submission for staff review, without loading or running any of it."""

import bz2
import io
import keyword
import lzma
import re
import tarfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ner_core.corpus import Column
from ner_core.formats.limits import MEGABYTE
from ner_core.runner.archive import CLASSIFIER_FILE, TESTER_FILE, TRAINER_FILE
from ner_core.runner.starter import read_starter_files

CodeSketch = NDArray[np.uint32]

_MAX_DECOMPRESSED_BYTES = 64 * MEGABYTE
# Charged to the budget for each file: decompression can fail at the very end, with no output.
_ATTEMPT_COST_BYTES = _MAX_DECOMPRESSED_BYTES // 8
_CLASS_NAMES = b"sklearn.linear_model", b"LogisticRegression"
_MAX_CODE_BYTES = MEGABYTE // 2
_NGRAM_LENGTH = 12
_MIN_NGRAM_COUNT = 30
_MIN_ERROR_COUNT = 5

# A closing quote is optional, so that an unclosed string cannot make the search quadratic.
_CODE_TOKEN = re.compile(
    r"""(?P<comment>\#.*)
    | (?P<text>(?P<fence>\"\"\"|''')[\s\S]*?(?:(?P=fence)|\Z)|"[^"\n]*"?|'[^'\n]*'?|\d[\w.]*)
    | (?P<name>\w+) | \.\w+ | \S""",
    re.VERBOSE,
)


def contains_logistic_regression(trained_tar: bytes, submitted: Mapping[str, bytes]) -> bool:
    """Return whether a file that training wrote, even compressed, names the class as pickles do."""
    byte_budget = _MAX_DECOMPRESSED_BYTES
    with tarfile.open(fileobj=io.BytesIO(trained_tar), mode="r:") as tar:
        # The classifier file comes first, before the decompression budget is spent.
        for member in sorted(tar, key=lambda member: member.name != CLASSIFIER_FILE):
            content = stream.read() if (stream := tar.extractfile(member)) else b""
            if content != submitted.get(member.name):
                unpacked = _try_decompress(content, byte_budget) if byte_budget > 0 else b""
                byte_budget -= len(unpacked) + _ATTEMPT_COST_BYTES
                if any(all(name in data for name in _CLASS_NAMES) for data in (content, unpacked)):
                    return True
    return False


def compute_code_sketch(files: Mapping[str, bytes]) -> CodeSketch:
    """Hash the token n-grams of `files`, ignoring names, literals, comments and the starter kit."""
    return np.setdiff1d(_hash_ngrams(files), _get_starter_sketch())


def compute_code_overlap(first: CodeSketch, second: CodeSketch) -> float:
    """Return the fraction of the smaller sketch that is in the larger, or 0 if it is too small."""
    min_size = min(len(first), len(second))
    shared_count = len(np.intersect1d(first, second, assume_unique=True))
    return shared_count / min_size if min_size >= _MIN_NGRAM_COUNT else 0.0


def compute_error_overlap(gold: Column, first: Column, second: Column) -> float:
    """Return the fraction of the tokens that either prediction mislabels on which they agree.

    Two good classifiers agree nearly everywhere, but only a copy makes the same mistakes.
    """
    is_error = gold.mask_differences(first) | gold.mask_differences(second)
    is_equal = ~first.mask_differences(second)
    return float(is_equal[is_error].mean()) if is_error.sum() >= _MIN_ERROR_COUNT else 0.0


def _try_decompress(content: bytes, max_bytes: int) -> bytes:
    gzip_or_zlib = zlib.decompressobj(zlib.MAX_WBITS | 32)
    xz = lzma.LZMADecompressor(memlimit=2 * _MAX_DECOMPRESSED_BYTES)
    for decompressor in (gzip_or_zlib, bz2.BZ2Decompressor(), xz):
        with suppress(OSError, zlib.error, lzma.LZMAError):
            return decompressor.decompress(content, max_bytes)
    return b""


def _hash_ngrams(files: Mapping[str, bytes]) -> CodeSketch:
    hashes = set()
    byte_budget = _MAX_CODE_BYTES
    for name in sorted(files, key=lambda name: name not in (TRAINER_FILE, TESTER_FILE)):
        if name.endswith(".py"):
            source = files[name][:byte_budget]
            byte_budget -= len(source)
            tokens = list(_iter_normalized_tokens(source.decode(errors="replace")))
            ngrams = zip(*(tokens[start:] for start in range(_NGRAM_LENGTH)), strict=False)
            hashes |= {zlib.crc32(" ".join(ngram).encode()) for ngram in ngrams}
    return np.array(sorted(hashes), np.uint32)


def _iter_normalized_tokens(source: str) -> Iterator[str]:
    for token in _CODE_TOKEN.finditer(source):
        if token["text"]:
            yield "text"
        elif token["name"] and not keyword.iskeyword(token[0]):
            yield "name"
        elif not token["comment"]:
            yield token[0]


@cache
def _get_starter_sketch() -> CodeSketch:
    return _hash_ngrams(read_starter_files())
