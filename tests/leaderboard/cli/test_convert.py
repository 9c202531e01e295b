import json
import pickle
from pathlib import Path

import pytest
from click.testing import CliRunner

from leaderboard.cli import main
from tests.ner_core.formats.samples import SENTENCES, format_columns


@pytest.fixture(autouse=True)
def gold_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_file("gold.tsv", format_columns())


def write_file(name, text):
    Path(name).write_text(text, encoding="utf-8")


def run_command(command):
    return CliRunner().invoke(main, command.split(), catch_exceptions=False)


def get_score_counts(command):
    scores = json.loads(run_command(command + " --json").stdout)
    return {name: (score["tp"], score["fp"], score["fn"]) for name, score in scores.items()}


def test_inspect_prints_counts_as_json_and_notes_to_stderr():
    write_file("in.tsv", format_columns().replace("TITLE", "title"))
    result = run_command("inspect in.tsv --labels TITLE,O --json")
    assert json.loads(result.stdout) == {
        "sentences": 2,
        "tokens": 16,
        "labels": {"O": 13, "TITLE": 3},
    }
    assert "in.tsv: note: fixed the letter case" in result.stderr


def test_inspect_prints_a_summary():
    assert "2 sentences, 16 tokens\n2 spans, bare labels" in run_command("inspect gold.tsv").stdout


def test_a_rejected_file_exits_with_1_and_writes_nothing():
    result = run_command("convert gold.tsv out.dat --labels PER,O")
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.startswith('gold.tsv: line 1: unknown label "TITLE"')
    assert not Path("out.dat").exists()


def test_with_labels_a_set_with_no_entity_is_rejected_as_an_upload_is():
    write_file("in.tsv", format_columns().replace("TITLE", "O"))
    assert run_command("inspect in.tsv").exit_code == 0
    for command in ("inspect in.tsv", "convert in.tsv out.dat"):
        result = run_command(f"{command} --labels TITLE,O")
        assert result.exit_code == 1
        assert "F1 is undefined" in result.stderr


def test_with_labels_a_file_that_only_staff_could_upload_is_read_with_a_note():
    write_file("in.tsv", "Dr\tTITLE\n\n" * 50_001)
    assert run_command("inspect in.tsv").stderr.count("limit") == 0
    result = run_command("inspect in.tsv --labels TITLE,O")
    assert result.exit_code == 0
    assert "shared as a dataset: the file has more than the limit of 50,000" in result.stderr


def test_a_missing_output_directory_is_reported():
    result = run_command("convert gold.tsv missing/out.dat")
    assert (result.exit_code, result.stderr) == (1, "missing/out.dat: No such file or directory\n")


@pytest.mark.parametrize(
    "command",
    [
        "inspect missing.tsv",
        "inspect gold.tsv --map PER",
        "inspect gold.tsv --columns pos,label",
        "inspect gold.tsv --labels TITLE,,O",
        "convert gold.tsv out.doc",
        "convert gold.tsv out.tsv --labels TITLE,O --scheme IOB2",
        "score gold.tsv --pos",
    ],
)
def test_wrong_usage_exits_with_2(command):
    assert run_command(command).exit_code == 2


def test_convert_writes_the_format_of_the_extension():
    run_command("convert gold.tsv out.PKL")
    run_command("convert out.PKL back.tsv")
    assert pickle.loads(Path("out.PKL").read_bytes()) == SENTENCES
    assert Path("back.tsv").read_bytes() == Path("gold.tsv").read_bytes()


def test_convert_changes_the_scheme_and_the_names():
    run_command("convert gold.tsv out.conll --scheme iobes --map TITLE=JOB")
    assert Path("out.conll").read_bytes().startswith(b"Vice NNP B-JOB\nAdmiral NNP E-JOB\n")


def test_convert_makes_a_testers_input():
    run_command("convert gold.tsv out.dat --unlabelled")
    assert pickle.loads(Path("out.dat").read_bytes())[0][0] == ("Vice", "NNP")


def test_score_gives_both_metrics():
    write_file("found.tsv", format_columns().replace("TITLE", "O", 1))
    assert get_score_counts("score gold.tsv found.tsv") == {"token": (2, 0, 1), "span": (1, 1, 1)}
    assert "100.00   66.67  80.00" in run_command("score gold.tsv found.tsv").stdout


def test_score_says_when_the_site_would_have_repaired_the_gold_file():
    write_file("raw.tsv", "a\tB-PER\nb\tO\nc\tB-PER\nd\tO\ne\tI-PER\n")
    assert "raw.tsv: note: scored 1 ill-formed label" in run_command("score raw.tsv raw.tsv").stderr
    run_command("convert raw.tsv repaired.tsv")
    assert run_command("score repaired.tsv raw.tsv").stderr == ""


def test_an_empty_cell_error_names_the_option_that_skips_it():
    write_file("in.tsv", "a\tPER\n\tO\nb\tO\n")
    assert "add --skip-broken" in run_command("inspect in.tsv").stderr
    assert run_command("inspect in.tsv --skip-broken").exit_code == 0


def test_one_file_is_scored_by_its_last_two_columns_unrepaired():
    write_file("both.txt", "a DT B-NP I-NP\nb NN I-NP I-NP\nc NN B-NP B-NP\n\nd VB B-VP O\n")
    assert get_score_counts("score both.txt") == {"token": (2, 1, 2), "span": (2, 0, 1)}


def test_one_file_is_split_by_its_sentence_numbers():
    write_file("both.csv", "sentence,token,gold,predicted\n1,a,X,X\n2,b,X,O\n")
    assert get_score_counts("score both.csv")["span"] == (1, 0, 1)


@pytest.mark.parametrize(
    "content", [format_columns(), "a\tO\nb\tO\n", "token,gold,predicted\na,O,\n"]
)
def test_one_file_with_no_predictions_is_not_scored(content):
    write_file("both.txt", content)
    result = run_command("score both.txt")
    assert result.exit_code == 1
    assert "end each line with the gold and the predicted label" in result.stderr


def test_misaligned_files_are_not_scored():
    write_file("found.tsv", format_columns([SENTENCES[0], SENTENCES[1][1:]]))
    result = run_command("score gold.tsv found.tsv --json")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "sentence 2 has 9 tokens" in result.stderr


def test_predictions_are_converted_to_the_gold_spelling():
    write_file("found.tsv", format_columns().replace("TITLE", "I-Title"))
    assert get_score_counts("score gold.tsv found.tsv")["token"] == (3, 0, 0)
    assert "converted the labels" in run_command("score gold.tsv found.tsv").stderr


def test_pos_tags_are_scored_only_on_request():
    run_command("convert gold.tsv tags.tsv --unlabelled")
    assert "add --pos" in run_command("score tags.tsv tags.tsv").stderr
    assert get_score_counts("score gold.tsv tags.tsv --pos")["token"] == (16, 0, 0)
