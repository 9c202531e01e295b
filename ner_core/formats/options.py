"""The options of `formats.read`, which every stage of reading receives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ner_core.corpus import OUTSIDE
from ner_core.formats.limits import STAFF_LIMITS, FileLimits
from ner_core.schemes import Scheme, split_label


@dataclass(frozen=True)
class ReadOptions:
    labels: tuple[str, ...] | None = None
    limits: FileLimits = STAFF_LIMITS
    mapping: Mapping[str, str] = field(default_factory=dict)
    scheme: Scheme | None = None
    columns: Mapping[str, int] | None = None
    skip_broken: bool = False
    repair: bool = True
    needs_labels: bool = True

    def is_expected_label(self, cell: str) -> bool:
        """Return whether `cell` is in `labels` or `mapping`, ignoring letter case and prefix."""
        return _get_type(cell) in self._expected_types

    def looks_like_label(self, cell: str) -> bool:
        return cell == OUTSIDE or bool(split_label(cell).prefix) or self.is_expected_label(cell)

    @cached_property
    def _expected_types(self) -> set[str]:
        return {_get_type(label) for label in (OUTSIDE, *(self.labels or ()), *self.mapping)}


def _get_type(label: str) -> str:
    return split_label(label.strip().upper()).type
