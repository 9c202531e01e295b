"""Serialise corpora, predictions and models as plain arrays in an npz file, never a pickle."""

import io
import json
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ner_core.corpus import Column, Corpus, compute_offsets

FORMAT_VERSION = 1
_COLUMNS = ("tokens", "pos", "labels")


def pack(header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> bytes:
    """Return an npz file. Put strings in the JSON `header`: numpy pads them to equal length."""
    encoded = json.dumps({"version": FORMAT_VERSION, **header}).encode()
    buffer = io.BytesIO()
    np.savez_compressed(
        buffer, allow_pickle=False, header=np.frombuffer(encoded, np.uint8), **arrays
    )
    return buffer.getvalue()


def unpack(data: bytes) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        arrays = dict(archive)
    header = json.loads(arrays.pop("header").tobytes())
    if header.pop("version") > FORMAT_VERSION:
        raise ValueError("this file was stored by a newer nerboard; upgrade to open it")
    return header, arrays


def pack_corpus(corpus: Corpus) -> bytes:
    columns = {name: column for name in _COLUMNS if (column := getattr(corpus, name)) is not None}
    return _pack_columns(columns, offsets=corpus.offsets)


def unpack_corpus(data: bytes) -> Corpus:
    columns, arrays = _unpack_columns(data)
    return Corpus(arrays["offsets"], **columns)


def pack_predictions(predicted: Sequence[Corpus | None]) -> bytes:
    """Pack only the labels of the `predicted` corpora. None represents a run with no result."""
    labels = [
        corpus.require_labels() if corpus else Column.from_strings([]) for corpus in predicted
    ]
    return _pack_columns(
        {"labels": Column.from_columns(labels)}, offsets=compute_offsets(map(len, labels))
    )


def unpack_predictions(data: bytes) -> list[Column | None]:
    columns, arrays = _unpack_columns(data)
    labels = columns["labels"]
    return [
        Column(labels.values, labels.codes[start:end]) if start < end else None
        for start, end in pairwise(arrays["offsets"])
    ]


def _pack_columns(columns: Mapping[str, Column], **arrays: NDArray[Any]) -> bytes:
    codes = {name: c.codes.astype(np.min_scalar_type(len(c.values))) for name, c in columns.items()}
    return pack({name: column.values for name, column in columns.items()}, codes | arrays)


def _unpack_columns(data: bytes) -> tuple[dict[str, Column], dict[str, NDArray[Any]]]:
    header, arrays = unpack(data)
    columns = {
        name: Column(tuple(values), arrays.pop(name).astype(np.int32))
        for name, values in header.items()
    }
    return columns, arrays
