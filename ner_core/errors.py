"""The exception for invalid input, and helpers that format its messages."""

from collections.abc import Sequence

MAX_PROBLEMS = 50
_MAX_QUOTE_LENGTH = 40
_ESCAPED_RANGES = (
    (0x00, 0x1F),  # C0 control characters
    (0x7F, 0xA0),  # DEL, C1 control characters and the non-breaking space
    (0x200B, 0x200B),  # Zero-width space
    (0x2028, 0x202E),  # Line and paragraph separators, and bidirectional controls
    (0x2066, 0x2069),  # Bidirectional isolates
    (0xD800, 0xDFFF),  # Surrogates
    (0xFEFF, 0xFEFF),  # Byte-order mark
)
_ESCAPES = {
    code: ascii(chr(code))[1:-1] for low, high in _ESCAPED_RANGES for code in range(low, high + 1)
}


class InputError(Exception):
    """Invalid input. Each of `problems` says where it is, what is wrong, and how to fix it."""

    def __init__(self, *problems: str) -> None:
        if len(problems) > MAX_PROBLEMS + 1:
            problems = (*problems[:MAX_PROBLEMS], f"and {len(problems) - MAX_PROBLEMS:,} more")
        self.problems = tuple(map(escape_unprintable, problems))
        super().__init__(*self.problems)

    def __str__(self) -> str:
        return "\n".join(self.problems)


def escape_unprintable(text: str) -> str:
    """Escape the characters of `text` that a page, terminal or database would hide or reject."""
    return text.translate(_ESCAPES)


def truncate_text(text: str) -> str:
    return escape_unprintable(
        text if len(text) <= _MAX_QUOTE_LENGTH else text[:_MAX_QUOTE_LENGTH] + "…"
    )


def quote(text: str) -> str:
    return f'"{truncate_text(text)}"'


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_list(items: Sequence[str], *, total: int | None = None, limit: int = 5) -> str:
    """Join up to `limit` of `items` and count the others. Pass `total` if `items` is a sample."""
    listed = items[:limit]
    omitted_count = (len(items) if total is None else total) - len(listed)
    return ", ".join(listed) + (f" and {omitted_count:,} more" if omitted_count else "")
