"""The demo's files: slices of its corpus, and its students' archives."""

from pathlib import Path

from leaderboard.assignments.models import DataSplit
from ner_core.runner.archive import REPORT_FILE, write_archive
from ner_core.runner.starter import read_starter_files

_DIRECTORY = Path(__file__).parent
# In sentences.
_TRAINING_SIZE = 430
_DATASET_SIZE = 30

GUIDELINE = """\
- Label the whole title: **Deputy Prime Minister**, not just *Minister*.
- Label it wherever it stands: "the **mayor** said" as well as "**Mayor** Osei".
- Leave out the person's name, and any "the" or "former" before the title."""

TASK = """\
Mark each token TITLE or O. A title is what a person is called by occupation, office, birth or \
courtesy: "Prime Minister", "Dr.", "striker", "Duchess". The same words are O when they name no \
person's role, as in "a general rule" or "Queen Street".

The training set is about politics. Your classifier is tested on more politics, and on a domain \
that it has never seen. This demo's text is model-written and model-labelled, and its people are \
invented."""

DATASET_NAMES = {
    "sport": ("Match reports", "From the touchline", "Club notices"),
    "military": ("Ranks and regiments", "Dispatches", "Service records"),
    "business": ("Boardroom moves", "Market day", "Shop floor to head office"),
    "medicine": ("Ward rounds", "Clinic letters", "Health desk"),
    "royalty": ("Court circular", "Heirs and consorts", "Palace diary"),
    "arts": ("Opening night",),
}


def get_staff_files() -> dict[DataSplit, bytes]:
    return {
        DataSplit.TRAINING: _read_sentences("politics", 0, _TRAINING_SIZE),
        DataSplit.IN_DOMAIN: _read_sentences("politics", _TRAINING_SIZE, None),
        DataSplit.OUT_OF_DOMAIN: _read_sentences("law", 0, None),
    }


def get_dataset_file(domain: str, index: int) -> bytes:
    return _read_sentences(domain, index * _DATASET_SIZE, (index + 1) * _DATASET_SIZE)


def build_archive(features: str | None) -> bytes:
    """Return the starter kit, with the program named `features`, if any, as its features.py."""
    programs = _DIRECTORY / "programs"
    files = read_starter_files() | {
        name: (programs / name).read_bytes() for name in (REPORT_FILE, "people.txt")
    }
    if features:
        files["features.py"] = (programs / f"{features}.py").read_bytes()
    return write_archive(files)


def _read_sentences(domain: str, start: int, stop: int | None) -> bytes:
    sentences = (_DIRECTORY / "corpus" / f"{domain}.tsv").read_bytes().strip().split(b"\n\n")
    return b"\n\n".join(sentences[start:stop])
