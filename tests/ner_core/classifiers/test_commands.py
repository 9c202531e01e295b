import json
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from leaderboard.cli import main
from ner_core import formats, schemes
from ner_core.classifiers.learners import learner
from ner_core.scoring import score


@pytest.fixture(autouse=True)
def working_directory(tmp_path, small_corpus, in_domain):
    with chdir(tmp_path):
        Path("train.tsv").write_bytes(formats.write(small_corpus, "tsv"))
        Path("test.tsv").write_bytes(formats.write(in_domain, "tsv"))
        yield


def run_command(command, exit_code=0):
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def read_corpus(name):
    return formats.read(Path(name).read_bytes(), repair=False).corpus


def write_tagged(**labels):
    for name, text in labels.items():
        rows = zip(("Ana", "Lima", "met", "Bo"), text.split(), strict=False)
        Path(name).write_text("".join(f"{word}\t{label}\n" for word, label in rows))


def run_vote(arguments):
    return run_command(f"vote {arguments}").stdout.split()[1::2]


def test_train_and_tag_match_the_python_api(small_corpus, in_domain):
    Path("test.dat").write_bytes(formats.write(in_domain.with_labels(None), "pickle"))
    run_command("train train.tsv model")
    assert run_command("tag model test.dat out.tsv").stderr == ""
    assert read_corpus("out.tsv") == learner().fit(small_corpus).predict(in_domain)


def test_word_lists_and_the_seed_reach_the_learner(small_corpus):
    Path("jobs.txt").write_text("Minister\nmayor\n")
    run_command(
        "train train.tsv model --classifier bagged-reference --word-list jobs.txt "
        "--seed 4 --no-built-in-lists"
    )
    expected = learner(
        "bagged-reference", word_lists={"jobs": ["minister", "mayor"]}, built_in_lists=False, seed=4
    )
    assert Path("model").read_bytes() == expected.fit(read_corpus("train.tsv")).to_bytes()


def test_tag_warns_when_the_input_lacks_pos_tags(in_domain):
    Path("words.tsv").write_bytes(formats.write(replace(in_domain, pos=None), "tsv"))
    run_command("train train.tsv model --classifier plain")
    assert "trained with POS tags" in run_command("tag model words.tsv out.tsv").stderr


def test_a_pos_tagger_is_trained_used_and_voted_on_in_word_tag_files(small_corpus):
    Path("tags.txt").write_bytes(formats.write(small_corpus.with_labels(None), "slashes"))
    run_command("train tags.txt model --classifier pos")
    run_command("tag model tags.txt one.txt")
    run_command("vote one.txt tags.txt tags.txt -o voted.txt")
    assert read_corpus("one.txt").pos.mask_differences(small_corpus.pos).mean() < 0.1
    assert read_corpus("voted.txt") == read_corpus("tags.txt")
    [scores] = json.loads(
        run_command("evaluate tags.txt --classifier pos --test one.txt --json").stdout
    )
    assert scores["token"]["f1"] == 1


def test_the_genetic_search_is_reported_and_plotted():
    output = run_command("train train.tsv model --classifier genetic --plot search.svg").stdout
    assert "Chose m" in output
    assert "Last population" in Path("search.svg").read_text()


def test_vote_takes_the_majority_or_the_weights():
    write_tagged(a="B-PER I-PER O O", b="B-PER O O B-PER", c="O O O B-PER")
    assert run_vote("a b c") == ["B-PER", "O", "O", "B-PER"]
    assert run_vote("a b c --weights 3,1,1") == run_vote("a b") == ["B-PER", "I-PER", "O", "O"]


def test_vote_converts_files_to_one_scheme():
    write_tagged(a="B-PER O O B-PER", b="I-PER E-PER O E-PER", c="I-PER I-PER O I-PER")
    assert run_vote("a b c") == ["B-PER", "I-PER", "O", "B-PER"]
    assert run_vote("a b c --scheme iobes") == ["B-PER", "E-PER", "O", "S-PER"]


def test_vote_rejects_files_of_different_text():
    write_tagged(a="B-PER O O O", short="B-PER O O")
    Path("other").write_text("It\tO\nrained\tO\non\tO\nBo\tB-PER\n")
    assert "short: sentence 1 has 3 tokens" in run_command("vote a short", 1).stderr
    assert "other: the text is not that of a" in run_command("vote a other", 1).stderr


def test_evaluate_cross_validates(small_corpus):
    folds = json.loads(run_command("evaluate train.tsv --classifier plain --folds 3 --json").stdout)
    assert [fold["fold"] for fold in folds] == [1, 2, 3]
    title_count = sum(fold["token"]["tp"] + fold["token"]["fn"] for fold in folds)
    assert title_count == small_corpus.labels.count_values()["TITLE"]
    assert "mean" in run_command("evaluate train.tsv --classifier plain").stdout


def test_evaluate_plots_a_learning_curve(small_corpus, in_domain):
    command = "evaluate train.tsv --classifier window --test test.tsv --plot curve.png --json"
    curve = json.loads(run_command(command).stdout)
    expected = score(in_domain, learner("window").fit(small_corpus).predict(in_domain))
    assert (len(curve), curve[-1]) == (
        5,
        {"tokens": small_corpus.token_count, **expected.as_dict()},
    )
    assert Path("curve.png").read_bytes().startswith(b"\x89PNG")


def test_the_classifiers_are_listed():
    assert "svm-vote-ioe2-vc" in run_command("train --list").stdout


@pytest.mark.parametrize(
    ("command", "exit_code", "message"),
    [
        ("train train.tsv model --classifier refrence", 2, 'did you mean "reference"'),
        ("train train.tsv train.tsv", 2, "also an input"),
        ("train train.tsv nowhere/model", 2, "no directory"),
        ("train train.tsv model --plot search.png", 2, "--classifier genetic"),
        ("train none model", 1, "none: a training set needs at least two different labels"),
        ("train train.tsv model --word-list empty", 1, "empty: the file has no entries"),
        ("tag train.tsv test.tsv out.tsv", 1, "train.tsv: the file is not a model"),
        ("tag train.tsv test.tsv out.doc", 2, "cannot tell a format"),
        ("vote none none --weights 1", 2, "needs 2 numbers"),
        ("vote none none --weights 1,nan", 2, "0 or more"),
        ("vote none --pos", 1, "no POS tags"),
        ("evaluate train.tsv --folds 41", 1, "needs 41 sentences"),
        ("evaluate train.tsv --plot curve.doc", 2, ".png"),
        ("evaluate train.tsv --test none", 1, "none: no token is labelled as an entity"),
        ("evaluate none", 1, "two different labels"),
    ],
)
def test_errors_are_reported_and_nothing_is_written(command, exit_code, message):
    write_tagged(none="O O O O", empty="")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in run_command(command, exit_code).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_training_set_in_iob1_is_evaluated_in_the_scheme_of_its_test(small_corpus):
    Path("iob1.tsv").write_bytes(
        formats.write(schemes.convert(small_corpus, schemes.Scheme.IOB1), "tsv")
    )
    [scores] = json.loads(
        run_command("evaluate iob1.tsv --test iob1.tsv --classifier window --json").stdout
    )
    assert scores["token"]["f1"] > 0.9
