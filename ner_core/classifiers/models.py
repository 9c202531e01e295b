"""Composite models and the loader of stored models, which need only numpy."""

from dataclasses import asdict, dataclass, replace
from zipfile import BadZipFile
from zlib import error as ZlibError  # noqa: N812

import numpy as np

from ner_core.classifiers.genetic import MemberSelection
from ner_core.classifiers.interface import Model
from ner_core.classifiers.linear import LinearModel
from ner_core.classifiers.voting import vote, vote_in_scheme
from ner_core.corpus import Corpus
from ner_core.errors import InputError
from ner_core.packing import pack, unpack
from ner_core.schemes import Scheme, convert


@dataclass(frozen=True)
class LabelFormat:
    """A training set's tagging scheme and unprefixed types, which predictions are converted to."""

    scheme: str
    bare: tuple[str, ...]

    def apply(self, corpus: Corpus) -> Corpus:
        return convert(corpus, Scheme(self.scheme), bare=self.bare)


@dataclass(frozen=True, eq=False)
class VotingModel:
    """A voting ensemble. If `members` use different tagging schemes, they vote in `scheme`."""

    members: tuple[Model, ...]
    weights: tuple[float, ...] | None = None
    spelling: LabelFormat | None = None
    scheme: str | None = None
    selection: MemberSelection | None = None

    @property
    def uses_pos(self) -> bool:
        return any(member.uses_pos for member in self.members)

    def predict(self, corpus: Corpus) -> Corpus:
        tagged = [member.predict(corpus) for member in self.members]
        if self.scheme:
            voted = vote_in_scheme(tagged, Scheme(self.scheme), self.weights)
        else:
            voted = corpus.with_labels(vote([t.require_labels() for t in tagged], self.weights))
        return self.spelling.apply(voted) if self.spelling else voted

    def to_bytes(self) -> bytes:
        header = asdict(replace(self, members=())) | {"kind": "committee"}
        members = [np.frombuffer(member.to_bytes(), np.uint8) for member in self.members]
        return pack(header, {str(index): member for index, member in enumerate(members)})


@dataclass(frozen=True, eq=False)
class PosTagger:
    """A model whose labels are POS tags, which it puts in the POS column."""

    model: Model
    uses_pos = False

    def predict(self, corpus: Corpus) -> Corpus:
        return replace(corpus, pos=self.model.predict(corpus).labels)

    def to_bytes(self) -> bytes:
        return pack({"kind": "pos"}, {"0": np.frombuffer(self.model.to_bytes(), np.uint8)})


def load(data: bytes) -> Model:
    """Deserialise the output of any model's `to_bytes`. No code in `data` is executed."""
    try:
        return _load_model(data)
    except (BadZipFile, ZlibError, EOFError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            "the file is not a model of this nerboard, or is damaged; "
            'make one with "nerboard train"'
        ) from error


def _load_model(data: bytes) -> Model:
    header, arrays = unpack(data)
    if header["kind"] == "linear":
        return LinearModel.from_stored(header, arrays)
    members = tuple(_load_model(arrays[str(index)].tobytes()) for index in range(len(arrays)))
    if header["kind"] == "pos":
        return PosTagger(*members)
    spelling, selection = header["spelling"], header["selection"]
    return VotingModel(
        members,
        header["weights"] and tuple(header["weights"]),
        spelling and LabelFormat(spelling["scheme"], tuple(spelling["bare"])),
        header["scheme"],
        selection
        and MemberSelection(**{name: tuple(values) for name, values in selection.items()}),
    )
