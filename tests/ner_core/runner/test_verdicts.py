"""Each file in programs/ is a trainer or tester whose docstring gives its expected verdict."""

import ast
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from ner_core.runner.archive import Archive
from ner_core.runner.protocol import Runner
from ner_core.runner.sandbox import Limits
from ner_core.runner.starter import read_starter_files
from ner_core.scoring import score
from tests.support import factories

PROGRAM_PATHS = sorted(Path(__file__).with_name("programs").glob("*.py"))
TEST_SET = factories.make_corpus(*factories.SPORT)


def run_programs(
    environment, files, *, training=None, test=TEST_SET, cpu_seconds=60, memory_mb=500
):
    limits = Limits(cpu_seconds, memory_mb)
    training = training or factories.make_corpus(*factories.TRAINING)
    runner = Runner(environment, training, ("TITLE", "O"), limits, limits)
    report, trained_tar = runner.train(Archive(files, ()))
    return runner.test(trained_tar, test) if report.ok else (report, None)


def make_programs(**overrides):
    defaults = {"trainer": factories.IDLE_TRAINER, "tester": factories.make_word_tester("Mayor")}
    return {f"{role}.py": source.encode() for role, source in (defaults | overrides).items()}


@pytest.mark.parametrize("path", PROGRAM_PATHS, ids=lambda path: path.stem)
def test_a_program_gets_its_expected_verdict(environment, path):
    source = path.read_text()
    expected = tomllib.loads(ast.get_docstring(ast.parse(source)))
    files = make_programs(**dict.fromkeys(expected["roles"], source)) | {"titles.txt": b"Mayor"}
    report, predicted = run_programs(environment, files, **expected.get("limits", {}))
    assert report.verdict == expected["verdict"], report
    assert expected.get("message", "") in report.message
    assert bool(report.warnings) == ("warning" in expected)
    assert expected.get("warning", "") in " ".join(report.warnings)
    if report.ok:
        assert (
            score(TEST_SET, predicted).token.as_dict().items()
            >= {"tp": 1, "fp": 0, "fn": 2}.items()
        )


@pytest.mark.parametrize("solver", [b"", b"solver='liblinear', ", b"solver='saga', "])
def test_the_starter_kit_passes_unchanged_and_with_each_solver(environment, solver):
    training, files = factories.make_corpus(*factories.TRAINING * 20), read_starter_files()
    before, _, after = files["trainer.py"].partition(b"max_iter")
    files = files | {"trainer.py": before + solver + b"max_iter" + after}
    report, predicted = run_programs(environment, files, training=training)
    assert report.ok, report
    assert score(TEST_SET, predicted).token.tp == 1


def test_a_tester_is_given_no_labels(environment):
    report, _ = run_programs(
        environment, make_programs(tester=factories.make_word_tester(prelude="print(test)"))
    )
    assert ast.literal_eval(report.log) == list(TEST_SET.with_labels(None).iter_sentences())


def test_programs_get_three_fields_even_where_the_data_has_no_pos(environment):
    trainer = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb'))[0][0]); exit(1)"
    report, _ = run_programs(
        environment, make_programs(trainer=trainer), training=replace(TEST_SET, pos=None)
    )
    assert report.log == "('The', '_', 'O')\n"


@pytest.mark.parametrize(
    ("statement", "has_hint"),
    [
        ("[token[2] for token in test[0]]", True),
        ("LABEL = 2; test[0][0][LABEL]", True),
        ("test[0][len(test[0])]", False),
        ("test[2]", False),
        ("tuple(test[0])[99]", False),
        ("''[0]", False),
        ("first, second = 'word'.split('-')", False),
    ],
)
def test_only_reading_a_third_field_gets_the_label_hint(environment, statement, has_hint):
    report, _ = run_programs(
        environment, make_programs(tester=factories.make_word_tester(prelude=statement))
    )
    assert report.verdict == "crashed"
    assert ("no label to read" in report.message) == has_hint


@pytest.mark.parametrize(
    "statement",
    [
        "threading.Thread(target=time.sleep, args=[30], daemon=True).start()",
        "os.fork() or time.sleep(30)",
        "subprocess.Popen(['sleep', '30'])",
    ],
)
def test_the_process_limit_gets_a_hint(environment, statement):
    trainer = f"import os, subprocess, threading, time\nfor _ in range(100): {statement}"
    report, _ = run_programs(environment, make_programs(trainer=trainer))
    assert report.verdict == "crashed"
    assert "64 processes and threads" in report.message
