"""A restricted unpickler, which neither imports nor calls anything that the file names.

Python's own unpickler is unsafe here even with imports disabled: it allocates whatever a memo
index asks for, and hashes keys that can take unbounded time to hash.
"""

import codecs
import re
import struct
from collections.abc import Callable
from functools import partial
from typing import Any

from ner_core.errors import InputError
from ner_core.formats.limits import FileLimits
from ner_core.formats.nested_lists import to_text
from ner_core.formats.numpy_stubs import NumpyStubs, Stub, find_global, reject_global

# numpy strings are the most verbose valid form, and an upload full of them fits these budgets.
_STEPS_PER_TOKEN = 60
_HANDLER_CALLS_PER_TOKEN = 24
_OBJECTS_PER_TOKEN = 14
_MAX_FAST_PATH_BYTES = 255
_MAX_NUMBER_LENGTH = 100
_CONSTANTS = {0x4E: None, 0x88: True, 0x89: False}
_PYTHON_2_STRING = re.compile(rb"""(['"])((?:[^\\]|\\[\\'"tnr]|\\x[0-9a-f]{2})*+)""", re.DOTALL)
_NUMPY_STRING = re.compile(
    rb"h.h(?P<dtype>.)\x8c.U\d{1,2}\x94\x89\x88\x87\x94R\x94\(K\x03h(?P<order>.)NNNK.K\x04K\x08t\x94b"
    rb"C(?P<size>.)(?P<text>(?:....){1,63}?)\x94\x86\x94R\x94",
    re.DOTALL,
)
_read_uint32 = struct.Struct("<I").unpack_from


class _TruncatedPickleError(Exception):
    pass


def load(data: bytes, limits: FileLimits) -> object:
    unpickler = _Unpickler(data, limits)
    try:
        value = unpickler.run()
    except _TruncatedPickleError, struct.error:
        raise InputError(
            "the pickle ends early; was the file closed before it was uploaded? Write it inside "
            '`with open(path, "wb") as file:`'
        ) from None
    except LookupError, TypeError, ValueError:
        raise InputError(
            'the pickle is damaged; write it again with pickle.dump to a file opened with "wb", '
            "and do not save it from an editor"
        ) from None
    if data[unpickler.position :].strip():
        raise InputError(
            "the file goes on after its first pickle; put all the sentences in one list, and "
            "call pickle.dump once"
        )
    return value


class _Unpickler:
    """The pickle stack machine, for the opcodes that build plain data."""

    def __init__(self, data: bytes, limits: FileLimits) -> None:
        self.data = data
        self.limits = limits
        self.position = 0
        self.stack: list[Any] = []
        self.marks: list[int] = []
        self.memo: list[Any] = []
        self.objects_left = limits.get_budget(_OBJECTS_PER_TOKEN)
        self.stubs = NumpyStubs(len(data), self.count_objects)

    def run(self) -> object:
        data, stack, memo = self.data, self.stack, self.memo
        handlers, push, fast_path_end = (
            self._make_handlers(),
            stack.append,
            len(data) - _MAX_FAST_PATH_BYTES,
        )
        calls_left = self.limits.get_budget(_HANDLER_CALLS_PER_TOKEN)
        offset, scalar = 0, Stub.SCALAR
        # Fast path: 90% of opcodes are one of these, so they bypass `handlers`.
        for _ in range(self.limits.get_budget(_STEPS_PER_TOKEN)):
            opcode = data[offset] if offset < fast_path_end else -1
            if opcode == 0x68:  # BINGET
                value = memo[data[offset + 1]]
                if value is scalar and (end := self.push_numpy_string(offset)):
                    offset = end
                else:
                    push(value)
                    offset += 2
            elif opcode == 0x94:  # MEMOIZE
                memo.append(stack[-1])
                offset += 1
            elif opcode == 0x72 and _read_uint32(data, offset + 1)[0] == len(memo):  # LONG_BINPUT
                memo.append(stack[-1])
                offset += 5
            elif opcode == 0x6A:  # LONG_BINGET
                push(memo[_read_uint32(data, offset + 1)[0]])
                offset += 5
            elif opcode == 0x86 and self.objects_left:  # TUPLE2
                stack[-1] = (stack[-2], stack.pop())
                self.objects_left -= 1
                offset += 1
            elif opcode == 0x87 and self.objects_left:  # TUPLE3
                stack[-1] = (stack[-3], stack.pop(-2), stack.pop())
                self.objects_left -= 1
                offset += 1
            elif opcode == 0x58 and (size := _read_uint32(data, offset + 1)[0]) < 250:  # BINUNICODE
                push(data[offset + 5 : offset + 5 + size].decode("utf-8", "surrogatepass"))
                offset += 5 + size
            elif opcode == 0x4B:  # BININT1
                push(data[offset + 1])
                offset += 2
            elif opcode in _CONSTANTS:
                push(_CONSTANTS[opcode])
                offset += 1
            elif offset >= len(data):
                raise _TruncatedPickleError
            elif data[offset] == 0x2E:  # STOP
                self.position = offset + 1
                [value] = stack
                return value
            elif calls_left:
                self.position = offset + 1
                handlers[data[offset]]()
                offset = self.position
                calls_left -= 1
            else:
                break
        raise self.limits.make_budget_error("items")

    def _make_handlers(self) -> dict[int, Callable[[], object]]:
        """Return the handler of each opcode. The comments use the names from `pickletools`."""
        push, read_bytes, read_line = self.stack.append, self.read_bytes, self.read_line
        read_uint, intern, call_global = self.read_uint, self.stubs.intern, self.stubs.call_global
        handlers: dict[bytes, Callable[[], object]] = {
            b"\x80": partial(read_bytes, 1),  # PROTO
            b"\x95": partial(read_bytes, 8),  # FRAME
            b"(": self.push_mark,
            b"0": self.stack.pop,  # POP
            b"1": self.pop_to_mark,  # POP_MARK
            b"2": lambda: push(self.stack[-1]),  # DUP
            b"p": lambda: self.memoize(self.read_decimal()),
            b"q": lambda: self.memoize(read_uint(1)),
            b"r": lambda: self.memoize(read_uint(4)),
            b"\x94": lambda: self.memoize(len(self.memo)),
            b"g": lambda: push(self.memo[abs(self.read_decimal())]),
            b"h": lambda: push(self.memo[read_uint(1)]),
            b"j": lambda: push(self.memo[read_uint(4)]),
            b"I": lambda: push(self.read_decimal()),
            b"L": lambda: push(self.read_decimal()),
            b"K": lambda: push(read_uint(1)),
            b"M": lambda: push(read_uint(2)),
            b"J": lambda: push(int.from_bytes(read_bytes(4), "little", signed=True)),
            b"\x8a": lambda: push(int.from_bytes(read_bytes(read_uint(1)), "little", signed=True)),
            b"\x8b": lambda: push(int.from_bytes(read_bytes(read_uint(4)), "little", signed=True)),
            b"F": lambda: push(float(read_line())),
            b"G": lambda: push(*struct.unpack(">d", read_bytes(8))),
            b"V": lambda: push(intern(read_line().decode("raw-unicode-escape"))),
            b"S": lambda: push(intern(_decode_python_2_string(read_line()))),
            b"]": lambda: self.push_object([]),
            b"l": lambda: self.push_object(self.pop_to_mark()),
            b")": lambda: push(()),
            b"t": lambda: self.push_object(tuple(self.pop_to_mark())),
            b"}": lambda: self.push_object({}),
            b"d": lambda: self.push_object(_make_record(self.pop_to_mark())),
            b"a": lambda: self.extend_list([self.stack.pop()]),
            b"e": lambda: self.extend_list(self.pop_to_mark()),
            b"s": lambda: self.update_dict(self.pop_items(2)),
            b"u": lambda: self.update_dict(self.pop_to_mark()),
            b"c": lambda: self.push_object(find_global(read_line(), read_line())),  # GLOBAL
            b"\x93": lambda: self.push_object(find_global(*self.pop_items(2))),  # STACK_GLOBAL
            b"i": lambda: reject_global(read_line(), read_line()),  # INST
            b"\x8f": lambda: reject_global("builtins", "set"),
            b"\x91": lambda: reject_global("builtins", "frozenset"),
            b"R": lambda: self.push_object(intern(call_global(*self.pop_items(2)))),  # REDUCE
            b"b": lambda: self.stubs.set_state(self.stack[-2], self.stack.pop()),
            b"\x98": lambda: None,  # READONLY_BUFFER
        }
        for opcode, size in {b"\x8c": 1, b"X": 4, b"\x8d": 8}.items():
            handlers[opcode] = partial(self.push_text, size)
        for opcode, size in {b"C": 1, b"U": 1, b"B": 4, b"T": 4, b"\x8e": 8, b"\x96": 8}.items():
            handlers[opcode] = partial(self.push_bytes, size)
        for opcode, size in {b"\x85": 1, b"\x86": 2, b"\x87": 3}.items():
            handlers[opcode] = partial(self.push_tuple, size)
        for code, constant in _CONSTANTS.items():
            handlers[bytes([code])] = partial(push, constant)
        return {opcode[0]: handler for opcode, handler in handlers.items()}

    def push_numpy_string(self, offset: int) -> int:
        """Push the numpy string at `offset` and return its end offset, or 0 if there is none.

        Labels from scikit-learn's `predict` are numpy strings, of about 24 opcodes each.
        """
        match = _NUMPY_STRING.match(self.data, offset)
        if match is None or len(match["text"]) != match["size"][0]:
            return 0
        if self.memo[match["dtype"][0]] is not Stub.DTYPE:
            return 0
        if self.memo[match["order"][0]] != "<":
            return 0
        text = match["text"].decode("utf-32-le", "surrogatepass").rstrip("\0")
        self.stack.append(text)
        # Its six parts occupy memo entries, but no pickler ever references those.
        self.memo += (None, None, None, None, None, None, text)
        return match.end()

    def read_bytes(self, size: int) -> bytes:
        start, self.position = self.position, self.position + size
        if self.position > len(self.data):
            raise _TruncatedPickleError
        return self.data[start : self.position]

    def read_line(self) -> bytes:
        end = self.data.find(b"\n", self.position)
        if end < 0:
            raise _TruncatedPickleError
        return self.read_bytes(end + 1 - self.position)[:-1]

    def read_uint(self, size: int) -> int:
        return int.from_bytes(self.read_bytes(size), "little")

    def read_decimal(self) -> int:
        return int(self.read_line()[:_MAX_NUMBER_LENGTH].removesuffix(b"L"))

    def push_text(self, size: int) -> None:
        text = self.read_bytes(self.read_uint(size)).decode("utf-8", "surrogatepass")
        self.stack.append(self.stubs.intern(text))

    def push_bytes(self, size: int) -> None:
        self.stack.append(self.stubs.intern(self.read_bytes(self.read_uint(size))))

    def memoize(self, index: int) -> None:
        # Each memo entry takes at least one byte, so a valid index cannot exceed the position.
        if not 0 <= index <= self.position:
            raise InputError(
                f"the pickle names a memo index ({index:,}) that is too large for a file of its "
                "size; write it again with pickle.dump"
            )
        if index >= len(self.memo):
            self.memo += [None] * (index + 1 - len(self.memo))
        self.memo[index] = self.stack[-1]

    def count_objects(self, objects: int) -> None:
        self.objects_left -= objects
        if self.objects_left < 0:
            raise self.limits.make_budget_error("lists and tuples")

    def push_object(self, value: object) -> None:
        self.count_objects(1)
        self.stack.append(value)

    def push_mark(self) -> None:
        self.count_objects(1)
        self.marks.append(len(self.stack))

    def push_tuple(self, size: int) -> None:
        self.push_object(tuple(self.pop_items(size)))

    def pop_items(self, count: int) -> list[Any]:
        start = len(self.stack) - count
        if not 0 <= start <= len(self.stack):
            raise IndexError("the stack is too short")
        items = self.stack[start:]
        del self.stack[start:]
        return items

    def pop_to_mark(self) -> list[Any]:
        return self.pop_items(len(self.stack) - self.marks.pop())

    def extend_list(self, items: list[Any]) -> None:
        list.extend(self.stack[-1], items)

    def update_dict(self, items: list[Any]) -> None:
        self.count_objects(len(items))
        dict.update(self.stack[-1], _make_record(items))


def _decode_python_2_string(literal: bytes) -> bytes:
    match = _PYTHON_2_STRING.fullmatch(literal[:-1])
    if match is None or not literal.endswith(match[1]):
        raise ValueError("not a string literal")
    return codecs.decode(match[2], "unicode_escape").encode("latin-1")


def _make_record(items: list[Any]) -> dict[str, Any]:
    """Return a dict of alternating keys and values. Keys must be text, which hashes quickly."""
    record = {}
    for key, value in zip(items[::2], items[1::2], strict=True):
        name = to_text(key[:100]) if isinstance(key, str | bytes) else None
        if name is None:
            raise InputError(
                "the pickle holds a dict whose keys are not text, where a list of sentences "
                "belongs; save a list of its values"
            )
        record[name] = value
    return record
