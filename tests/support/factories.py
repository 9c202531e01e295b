"""Tiny corpora, and submissions that start in milliseconds because they import nothing."""

import pickle

from ner_core.corpus import Corpus
from ner_core.runner.archive import write_archive


def make_sentences(*texts):
    """Parse `texts` into sentences of (token, POS, label). A word that ends in * is a title."""
    return [
        [
            (
                word.rstrip("*"),
                "NNP" if word[0].isupper() else "NN",
                "TITLE" if word[-1] == "*" else "O",
            )
            for word in text.split()
        ]
        for text in texts
    ]


def make_corpus(*texts):
    return Corpus.from_sentences(make_sentences(*texts))


def make_pickle(*texts):
    return pickle.dumps(make_sentences(*texts))


def make_tsv(*texts):
    return "\n".join(
        "".join("\t".join(row) + "\n" for row in rows) for rows in make_sentences(*texts)
    ).encode()


TRAINING = (
    "The Prime* Minister* spoke today",
    "Mayor* Osei opened the bridge",
    "The mayor* thanked Senator* Vale",
    "A general rule applies here",
    "Senator* Quill met the minister* today",
)
IN_DOMAIN = ("Mayor* Hiddenindomain met Senator* Vale",)
OUT_OF_DOMAIN = ("Judge* Hiddenoutofdomain told the clerk* and the Mayor* to rise",)
SPORT = ("The coach* praised Captain* Lindo", "Mayor* Osei watched the match")

IDLE_TRAINER = "import sys\nopen(sys.argv[2], 'w').close()\n"


def make_word_tester(*titles, prelude=""):
    """Return the source of a tester that runs `prelude` and then labels only `titles`."""
    return f"""
import pickle, sys
test = pickle.load(open(sys.argv[1], "rb"))
words = [token for sentence in test for token, _ in sentence]
titles = {set(titles)!r}
{prelude}
result = [[(token, "TITLE" if token in titles else "O") for token, _ in s] for s in test]
pickle.dump(result, open(sys.argv[3], "wb"))
"""


def make_archive(tester, trainer=IDLE_TRAINER, **files):
    programs = {"trainer.py": trainer.encode(), "tester.py": tester.encode()}
    return write_archive({**programs, "report.pdf": b"%PDF-1.4", **files})


def make_word_archive(*titles, prelude=""):
    return make_archive(make_word_tester(*titles, prelude=prelude))


WORKING_ARCHIVE = make_word_archive("Mayor")
BROKEN_ARCHIVE = make_archive("raise RuntimeError('it broke')")
