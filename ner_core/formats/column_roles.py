"""Assign roles (token, POS, label) to columns, from the header or else from their content."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from ner_core.corpus import OUTSIDE, Column
from ner_core.errors import InputError, format_count, format_list, quote
from ner_core.formats.options import ReadOptions
from ner_core.formats.table import Table

_HEADINGS = {
    "token": "token word form wordform text term",
    "pos": "pos postag xpos upos partofspeech",
    "label": "label ner nertag nerlabel ne netag entity entitytag entitylabel namedentity class "
    "gold goldlabel goldtag bio biotag iob iobtag annotation",
    "sentence": "sentence sentenceid sentenceno sentencenumber sentenceindex sentenceidx sent "
    "sentid sentno sid",
    "prediction": "prediction predicted predictedlabel pred guess",
    # This heading is used for both POS tags and labels.
    "tag": "tag",
}
_ROLE_BY_HEADING = {name: role for role, names in _HEADINGS.items() for name in names.split()}
_PENN = (
    "CC CD DT EX FW IN JJ JJR JJS LS MD NN NNS NNP NNPS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH "
    "VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB HYPH NFP ADD AFX GW XX "
    "-LRB- -RRB- . , : ( ) `` '' $ #"
)
_UNIVERSAL = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ VERB X"
POS_TAGS = frozenset(f"{_PENN} {_UNIVERSAL}".split())
# The placeholder for a missing POS tag.
MISSING_POS_TAG = "_"
_HEADER_HINT = "add a header row that names the columns token, pos and label"


def get_role(name: str) -> str | None:
    return _look_up_role(name[:40])  # Truncated to bound the size of the cache.


@lru_cache(maxsize=256)
def _look_up_role(name: str) -> str | None:
    letters = re.sub("[^a-z]", "", name.lower())
    return _ROLE_BY_HEADING.get(letters) or _ROLE_BY_HEADING.get(letters.removesuffix("s"))


def assign_roles(table: Table, options: ReadOptions) -> dict[str, Column]:
    """Return the columns of `table` by role: token, pos, label and sentence.

    A numeric column with no header is a group (1, 1, 2, 2) or a position (1, 2, 1, 2).
    """
    columns = table.to_columns()
    if options.columns is not None:
        min_width = max(index + 1 if index >= 0 else -index for index in options.columns.values())
        if min_width > len(columns):
            raise InputError(
                f"the file has {format_count(len(columns), 'column')} where {min_width} are needed"
            )
        indices = dict(options.columns)
        if "sentence" in (roles := list(map(get_role, table.header))):
            indices["sentence"] = roles.index("sentence")
        return {role: columns[index] for role, index in indices.items()}

    assigner = _RoleAssigner(columns, table.breaks, options)
    if table.header:
        assigner.assign_from_header(table.header)
        if not any(0 < row < len(table.locations) for row in table.breaks):
            assigner.assign_unnamed_numbering()
    else:
        assigner.assign_leading_numbering()
        assigner.assign_from_content()
        order = [role for role in ("token", "pos", "label") if role in assigner.roles]
        if [assigner.roles[role] for role in order] != list(range(len(order))):
            sources = [f"{role} from column {assigner.roles[role] + 1}" for role in order]
            table.notes.append(f"there is no header, so took the {', '.join(sources)}")
    for index in assigner.unused:
        name = table.header[index] if table.header else ""
        table.unused.append(quote(name) if name else f"column {index + 1}")
    return {role: columns[index] for role, index in assigner.roles.items()}


def _is_number(cell: str) -> bool:
    return len(cell) < 10 and cell.isdecimal()


class _RoleAssigner:
    """Assigns roles to columns. `unused` lists the indices that have no role yet."""

    def __init__(self, columns: list[Column], breaks: Sequence[int], options: ReadOptions) -> None:
        self.columns = columns
        self.breaks = breaks
        self.options = options
        self.roles: dict[str, int] = {}
        self.unused = list(range(len(columns)))

    def assign_from_header(self, header: Sequence[str]) -> None:
        for role in ("token", "pos", "label", "sentence", "tag"):
            matches = [index for index, name in enumerate(header) if get_role(name) == role]
            if len(matches) > 1 and role != "pos":
                names = format_list([quote(header[index]) for index in matches])
                raise InputError(f"the columns {names} could each be the {role}; keep only one")
            if matches:
                self._assign(role, matches[-1])
        if (tag := self.roles.pop("tag", None)) is not None:
            self.unused = sorted([*self.unused, tag])
            role = "pos" if "label" in self.roles or self._is_pos(tag) else "label"
            if role not in self.roles:
                self._assign(role, tag)
        if "token" not in self.roles:
            unnamed = [i for i in self.unused if not (get_role(header[i]) or self._is_numeric(i))]
            if len(unnamed) != 1:
                raise InputError(
                    'the header does not say which column has the words; name it "token"'
                )
            self._assign("token", unnamed[0])
        if "label" not in self.roles:
            self._assign_label()
        if "pos" not in self.roles:
            self._assign_pos()

    def assign_unnamed_numbering(self) -> None:
        if "sentence" not in self.roles:
            leading = [index for index in self.unused if index < self.roles["token"]]
            for index in filter(self._is_numeric, leading):
                self._assign_numbering(index)

    def assign_leading_numbering(self) -> None:
        """Assign the leading columns of sentence or token numbers, but not numeric tokens."""
        while len(self.unused) > 2 and self._is_numeric(self.unused[0]):
            if self._is_pos(self.unused[1]):
                return
            self._assign_numbering(self.unused[0])

    def assign_from_content(self) -> None:
        if len(self.unused) > 1:
            self._assign_label()
        first, *others = self.unused
        is_reversed = self.roles.get("label", first) < first
        if is_reversed and others and self._is_pos(first) and not self._is_pos(others[0]):
            first = others[0]
        self._assign("token", first)
        self._assign_pos()
        if "label" not in self.roles and self.unused:
            if len(self.unused) > 2 and "pos" not in self.roles:
                raise InputError(
                    f"none of the {len(self.columns)} columns looks like labels; {_HEADER_HINT}, "
                    "or, if this is plain text, give each token a line with its label"
                )
            self._assign("label", self.unused[-1])
        if "pos" not in self.roles and len(self.unused) == 1 and first < self.unused[0]:
            # An unknown tag set, in the usual position of POS tags.
            label_ratio = self._get_match_ratio(self.unused[0], self.options.looks_like_label)
            if self.unused[0] < self.roles["label"] and label_ratio <= 0.9:
                self._assign("pos", self.unused[0])

    def _assign_label(self) -> None:
        options = self.options
        is_label = options.looks_like_label if options.labels is None else options.is_expected_label
        # The first column holds tokens, even "O" or "U-turn", unless it clearly holds labels.
        candidates = [i for i in self.unused if self._get_match_ratio(i, is_label) > 0.5]
        if "token" not in self.roles and candidates[:1] == self.unused[:1]:
            first = self.columns[self.unused[0]]
            if len(candidates) > 1 or len(first) < 3 or OUTSIDE not in first.values:
                candidates = candidates[1:]
        if options.labels is not None and len(candidates) > 1:
            # Prefer the column that holds only expected labels.
            exact = [i for i in candidates if self._get_match_ratio(i, is_label) == 1]
            if any(self.columns[index] != self.columns[exact[0]] for index in exact[1:]):
                numbers = format_list([str(index + 1) for index in exact])
                raise InputError(f"columns {numbers} each hold labels; keep one, or {_HEADER_HINT}")
            candidates = exact or candidates
        if candidates:
            self._assign("label", candidates[-1])

    def _assign_pos(self) -> None:
        if candidates := [index for index in self.unused if self._is_pos(index)]:
            self._assign("pos", candidates[0])

    def _assign_numbering(self, index: int) -> None:
        column = self.columns[index]
        numbers = np.array([int(n) if _is_number(n) else -2 for n in column.values])[column.codes]
        steps = np.diff(numbers)
        # After an empty row, a second 1 is the first token of the next sentence.
        repeats = np.setdiff1d(np.flatnonzero(steps == 0) + 1, self.breaks)
        if len(repeats) and (np.all(steps >= 0) or np.mean(steps == 0) > 0.5):
            self._assign("group", index)
        elif np.all((steps == 1) | (numbers[1:] == numbers[0])):
            self._assign("position", index)
        else:
            self._assign("number", index)

    def _is_numeric(self, index: int) -> bool:
        return len(self.columns[index]) > 1 and self._get_match_ratio(index, _is_number) > 0.9

    def _assign(self, role: str, index: int) -> None:
        self.roles[role] = index
        self.unused.remove(index)

    def _is_pos(self, index: int) -> bool:
        return self._get_match_ratio(index, POS_TAGS.__contains__) > 0.6

    def _get_match_ratio(self, index: int, predicate: Callable[[str], bool]) -> float:
        column = self.columns[index]
        # An evenly spaced sample of 1,000 rows is enough, and its cost is constant.
        sample = column.take(slice(None, None, len(column) // 1_000 + 1))
        return float(sample.where(predicate).mean())
