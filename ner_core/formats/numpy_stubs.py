"""Stubs for the globals that a pickle may name. numpy's values become lists and strings."""

import math
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NoReturn

from ner_core.errors import InputError, truncate_text
from ner_core.formats.nested_lists import to_text


class Stub(Enum):
    ARRAY_TYPE = auto()
    EMPTY_ARRAY = auto()
    ARRAY_FROM_BYTES = auto()
    DTYPE = auto()
    SCALAR = auto()
    # Protocols 0 to 2 have no bytes type, and encode bytes as calls of these two.
    ENCODE = auto()
    EMPTY_BYTES = auto()


_ALLOWED_GLOBALS = {
    "numpy.ndarray": Stub.ARRAY_TYPE,
    "numpy.dtype": Stub.DTYPE,
    "numpy.core.multiarray._reconstruct": Stub.EMPTY_ARRAY,
    "numpy.core.multiarray.scalar": Stub.SCALAR,
    "numpy.core.numeric._frombuffer": Stub.ARRAY_FROM_BYTES,
    "_codecs.encode": Stub.ENCODE,
    "__builtin__.bytes": Stub.EMPTY_BYTES,
    "builtins.bytes": Stub.EMPTY_BYTES,
}
_NUMBER_CODES = "b1 f2 f4 f8 i1 i2 i4 i8 u1 u2 u4 u8"
_NUMBER_FORMATS = dict(zip(_NUMBER_CODES.split(), "?efdbhiqBHIQ", strict=True))
_DTYPE_CODE = re.compile(r"[OUS][0-9]{1,8}")
_MAX_DIMENSIONS = 3
_MAX_UNINTERNED_LENGTH = 255


def find_global(module: object, name: object) -> Stub:
    dotted = _join_name(module, name).replace("._core.", ".core.")
    return _ALLOWED_GLOBALS.get(dotted) or reject_global(module, name)


def reject_global(module: object, name: object) -> NoReturn:
    dotted = re.sub(r"^(builtins|__builtin__)\.", "", _join_name(module, name))
    if dotted in ("zip", "map", "filter"):
        remedy = f"wrap it in list(), as in list({dotted}(...))"
    else:
        remedy = "save only lists, tuples and strings"
    raise InputError(
        f"the pickle holds a {truncate_text(dotted)}, where a list of sentences belongs; {remedy}"
    )


def _join_name(module: object, name: object) -> str:
    return f"{_decode_name(module)}.{_decode_name(name)}"


def _decode_name(value: object) -> str:
    name = to_text(value[:100]) if isinstance(value, str | bytes) else None
    if name is None:
        raise TypeError("not a name")
    return name


@dataclass
class _Dtype:
    code: str
    order: str = "<"

    @property
    def size(self) -> int:
        return int(self.code[1:]) * (4 if self.code[0] == "U" else 1)

    def decode(self, raw: bytes) -> object:
        if self.code[0] == "U":
            encoding = "utf-32-be" if self.order == ">" else "utf-32-le"
            return raw.decode(encoding, "surrogatepass").rstrip("\0")
        if self.code[0] == "S":
            return raw.rstrip(b"\0")
        if len(raw) != self.size:
            raise ValueError("wrong size for a number")
        return struct.unpack(self.order + _NUMBER_FORMATS[self.code], raw)[0]


class NumpyStubs:
    """Emulates the calls in numpy's pickles. A malformed call raises ValueError."""

    def __init__(self, file_size: int, count_objects: Callable[[int], None]) -> None:
        self._count_objects = count_objects
        # Bound the total, since a pickle can have the same bytes decoded repeatedly.
        self._bytes_left = 8 * file_size + 2**20
        self._interned: dict[str | bytes, str | bytes] = {}

    def intern(self, value: Any) -> Any:
        """Deduplicate long strings: equal copies would be compared in full at every reference."""
        if isinstance(value, str | bytes) and len(value) > _MAX_UNINTERNED_LENGTH:
            return self._interned.setdefault(value, value)
        return value

    def call_global(self, name: object, arguments: object) -> object:
        match name, arguments:
            case Stub.SCALAR, (_Dtype() as dtype, bytes(raw)):
                self._count_bytes(len(raw))
                return dtype.decode(raw)
            case Stub.DTYPE, (code, _, _):
                return _parse_dtype(_decode_name(code))
            case Stub.ENCODE, (str(text), "latin1"):
                self._count_bytes(len(text))
                return text.encode("latin-1")
            case Stub.EMPTY_BYTES, ():
                return b""
            case Stub.EMPTY_ARRAY, (Stub.ARRAY_TYPE, _, _):
                return []
            case Stub.ARRAY_FROM_BYTES, (bytes(raw), _Dtype() as dtype, shape, "C" | "F" as order):
                return self._make_array(shape, dtype, raw, fortran=order == "F")
        raise ValueError("not a call that numpy writes")

    def set_state(self, target: object, state: object) -> None:
        match target, state:
            case _Dtype() as dtype, (_, order, *_):
                dtype.order = ">" if _decode_name(order) == ">" else "<"
            case list(array), (_, shape, _Dtype() as dtype, fortran, content):
                array[:] = self._make_array(shape, dtype, content, fortran=bool(fortran))
            case _:
                raise ValueError("not a state that numpy writes")

    def _make_array(
        self, shape: Any, dtype: _Dtype, content: object, *, fortran: bool
    ) -> list[Any]:
        if not isinstance(shape, tuple) or not 1 <= len(shape) <= _MAX_DIMENSIONS:
            raise InputError(
                "the pickle holds a numpy array that is not shaped as sentences; save plain lists"
            )
        if not all(type(length) is int and 0 <= length < 2**40 for length in shape):
            raise ValueError("not a shape")
        count = math.prod(shape)
        self._count_objects(math.prod(length or 1 for length in shape) * 2)
        if dtype.code[0] == "O" and isinstance(content, list) and len(content) == count:
            # numpy lists objects row by row, whatever their order in memory.
            return _reshape(content, shape, fortran=False)
        if not isinstance(content, bytes) or len(content) != count * dtype.size:
            raise ValueError("the content does not fit the shape")
        self._count_bytes(len(content))
        size = dtype.size
        items = [dtype.decode(content[i * size : (i + 1) * size]) for i in range(count)]
        return _reshape(list(map(self.intern, items)), shape, fortran=fortran)

    def _count_bytes(self, size: int) -> None:
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise InputError("the pickle expands far past its own size; save plain lists")


def _parse_dtype(code: str) -> _Dtype:
    if code not in _NUMBER_FORMATS and not _DTYPE_CODE.fullmatch(code):
        raise InputError(
            f"the pickle holds a numpy array of type {truncate_text(code)}, where text belongs; "
            "save array.tolist() instead"
        )
    return _Dtype(code)


def _reshape(items: list[Any], shape: tuple[int, ...], *, fortran: bool) -> list[Any]:
    if len(shape) == 1:
        return items[:]
    length, stride = shape[0], math.prod(shape[1:])
    parts = (
        items[i::length] if fortran else items[i * stride : (i + 1) * stride] for i in range(length)
    )
    return [_reshape(part, shape[1:], fortran=fortran) for part in parts]
