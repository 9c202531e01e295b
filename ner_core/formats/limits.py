"""Size limits for corpus files."""

from dataclasses import dataclass

from ner_core.errors import InputError

MEGABYTE = 2**20
MAX_COLUMNS = 64


@dataclass(frozen=True)
class FileLimits:
    max_bytes: int = 5 * MEGABYTE
    max_tokens: int = 50_000
    max_sentence_tokens: int = 2_000
    max_token_chars: int = 500

    def check_bytes(self, size: int) -> None:
        if size > self.max_bytes:
            limit = f"{self.max_bytes / MEGABYTE:,.4g} MB"
            raise InputError(f"the file is larger than the limit of {limit}; {_SPLIT_HINT}")

    def check_tokens(self, count: int) -> None:
        if count > self.max_tokens:
            raise InputError(
                f"the file has more than the limit of {self.max_tokens:,} tokens; {_SPLIT_HINT}"
            )

    def get_budget(self, per_token: int) -> int:
        """Return the maximum number of items (lines, lists, cells) that a reader may process.

        A file with no tokens can still be expensive to read, so the token limit is not enough.
        """
        return per_token * max(self.max_tokens, 1_000)

    def make_budget_error(self, item_name: str) -> InputError:
        return InputError(
            f"the file has more {item_name} than the limit of {self.max_tokens:,} tokens allows "
            f"for; remove whatever is not a sentence, or {_SPLIT_HINT}"
        )


_SPLIT_HINT = "split it into smaller files"

UPLOAD_LIMITS = FileLimits()
STAFF_LIMITS = FileLimits(100 * UPLOAD_LIMITS.max_bytes, 100 * UPLOAD_LIMITS.max_tokens)
