"""A submission that imports nothing, so that running it costs little beside the site's own work."""

from ner_core.runner.archive import REPORT_FILE, TESTER_FILE, TRAINER_FILE, write_archive

PDF = b"%PDF-1.4 a report"

_TRAINER = b"import sys\nopen(sys.argv[2], 'w').write('nothing learnt')\n"
_TESTER = """\
import pickle, sys
def label(word):
    return "TITLE" if word.istitle() and word[-1] > "{threshold}" else "O"
sentences = pickle.load(open(sys.argv[1], "rb"))
result = [[(row[0], label(row[0])) for row in rows] for rows in sentences]
pickle.dump(result, open(sys.argv[3], "wb"))
"""


def make_files(threshold: int = 0) -> dict[str, bytes]:
    return {
        TRAINER_FILE: _TRAINER,
        TESTER_FILE: _TESTER.format(threshold=threshold).encode(),
        REPORT_FILE: PDF,
    }


def make_archive(threshold: int = 0) -> bytes:
    return write_archive(make_files(threshold))
