"""A submission that ships a built-in classifier's source, run in the real sandbox."""

import re
from pathlib import Path

import pytest

import ner_core
from leaderboard.assignments.models import DataSplit
from leaderboard.demo import content as demo_content
from leaderboard.submissions.built_in_code import compute_built_in_code_share
from leaderboard.submissions.models import Run
from leaderboard.submissions.queries.flags import get_unreviewed_flags
from ner_core.runner.archive import read_archive
from ner_core.runner.inspection import compute_code_sketch
from tests.support import factories
from tests.support.staff_data import replace_staff_data

TRAINER = """
import pickle, sys
from ner_core.classifiers.learners import learner
from ner_core.corpus import Corpus
model = learner({name!r}).fit(Corpus.from_sentences(pickle.load(open(sys.argv[1], "rb"))))
open(sys.argv[2], "wb").write(model.to_bytes())
"""
TESTER = """
import pickle, sys
from ner_core.classifiers.models import load
from ner_core.corpus import Corpus
sentences = pickle.load(open(sys.argv[1], "rb"))
test = Corpus.from_sentences([[(*row, "O") for row in s] for s in sentences])
tagged = load(open(sys.argv[2], "rb").read()).predict(test)
result = [[(token, label) for token, _, label in s] for s in tagged.iter_sentences()]
pickle.dump(result, open(sys.argv[3], "wb"))
"""


def create_vendored_archive(name):
    """Copy the modules that the programs import, renamed to suit an archive with no directories."""
    root = Path(ner_core.__file__).parents[1]
    files = {"titles.txt": (root / "ner_core/classifiers/titles.txt").read_bytes()}
    # In place of `formats.text`, which needs a package that the sandbox does not offer.
    files["text.py"] = b"def decode(data, notes):\n    return data.decode()\n"

    def flatten_imports(source):
        source = re.sub(
            r"from (ner_core\S*) import (titles|catalogue)$", r"import \1.\2", source, flags=re.M
        )
        return re.sub(r"(?<=from )ner_core[\w.]+|(?<=import )ner_core[\w.]+", copy_module, source)

    def copy_module(match):
        module_name = match[0].rpartition(".")[2]
        if (file_name := f"{module_name}.py") not in files:
            files[file_name] = b""
            source = (root / f"{match[0].replace('.', '/')}.py").read_text()
            source = source.replace("files(__package__)", "files(__name__)")
            files[file_name] = flatten_imports(source).encode()
        return module_name

    tester, trainer = flatten_imports(TESTER), flatten_imports(TRAINER.format(name=name))
    return factories.make_archive(tester, trainer, **files)


@pytest.mark.parametrize(
    ("name", "expected_match_keys"),
    [("reference", {"source code", "Default reference"}), ("m7", {"source code"})],
)
def test_a_vendored_classifier_is_flagged_for_review(
    assignment, student, lecturer, run_pending_jobs, name, expected_match_keys
):
    if name == "reference":
        # Enough text for the comparison of predictions, which needs five mistakes.
        replace_staff_data(
            lecturer,
            run_pending_jobs,
            out_of_domain=demo_content.get_staff_files()[DataSplit.OUT_OF_DOMAIN],
        )
    submission = student.submit_archive(create_vendored_archive(name))
    run_pending_jobs()
    submission.refresh_from_db()
    assert submission.verdict == "ok", list(Run.objects.values_list("programs", flat=True))
    assert {flag.match_key for flag in get_unreviewed_flags(assignment)} >= expected_match_keys


@pytest.mark.parametrize("features", [None, "neighbours", "word_list", "spelling", "grammar"])
def test_original_code_shares_little_with_the_built_in_classifiers(features):
    files = read_archive(demo_content.build_archive(features)).files
    assert compute_built_in_code_share(compute_code_sketch(files)) < 0.2
