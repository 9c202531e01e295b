"""`nerboard check`, `env` and `doctor`."""

import json
import platform

import pytest
from click.testing import CliRunner

from leaderboard.cli import main
from ner_core.runner import confinement
from ner_core.runner.archive import write_archive
from ner_core.runner.environment import Environment
from ner_core.runner.environment_specs import (
    EnvironmentSpec,
    find_spec,
    get_cache_directory,
    save_spec,
)
from ner_core.runner.starter import read_starter_files
from tests.support import factories


def run_nerboard(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def run_check(tmp_path, environment):
    (tmp_path / "train").write_bytes(factories.make_tsv(*factories.TRAINING * 20))
    (tmp_path / "test").write_bytes(factories.make_pickle(*factories.SPORT))

    def check_archive(archive, *options):
        (path := tmp_path / "proj1.tar.gz").write_bytes(archive)
        data_options = ("--train", tmp_path / "train", "--test", tmp_path / "test")
        result = run_nerboard("check", path, *data_options, *options)
        if "--json" not in options:
            return result
        report = json.loads(result.stdout)
        assert result.exit_code == (report["verdict"] != "ok")
        return report

    return check_archive


@pytest.fixture
def temp_cache(tmp_path, environment, monkeypatch):
    """Use a temporary cache directory, with a symlink to the built `current` environment."""
    built_directory = environment.directory
    monkeypatch.setenv("NERBOARD_CACHE", str(tmp_path / "cache"))
    environment.directory.parent.mkdir(parents=True)
    environment.directory.symlink_to(built_directory)


@pytest.mark.parametrize("options", [(), ("--unconfined",), ("--runs", 2)])
def test_check_reports_the_verdict_and_both_scores(run_check, options):
    report = run_check(factories.make_word_archive("Mayor", "Osei"), "--json", *options)
    assert report["verdict"] == "ok"
    assert report["token"] == {
        "tp": 1,
        "fp": 1,
        "fn": 2,
        "precision": 0.5,
        "recall": 1 / 3,
        "f1": 0.4,
    }
    assert report["span"]["tp"] == 0


def test_check_prints_warnings_and_scores_as_text(run_check):
    output = run_check(write_archive(read_starter_files())).stdout
    assert "warning: There is no report.pdf" in output
    assert "ok\ntoken P 1.0000  R 0.3333  F1 0.5000" in output


def test_check_runs_unseen_text_even_if_the_test_set_has_no_edge_case(run_check):
    report = run_check(
        factories.make_word_archive(prelude="[sentence[1] for sentence in test]"), "--json"
    )
    assert (report["verdict"], report["token"]) == ("crashed", None)
    assert "a one-token sentence" in report["message"]


def test_check_shows_a_failures_log_without_its_control_codes(run_check):
    result = run_check(factories.make_archive("print('\\x1b]0;title\\x07 so far'); 1 / 0"))
    assert result.exit_code == 1
    assert "so far" in result.stdout
    assert "\x07" not in result.stdout
    assert "crashed: tester.py stopped with exit code 1: ZeroDivisionError" in result.stdout


@pytest.mark.parametrize(
    ("archive", "options", "verdict"),
    [
        (b"junk", (), "bad_archive"),
        (factories.make_archive("while True: pass"), ("--time-limit", 0.3), "time_limit"),
        (
            factories.make_archive("while True: pass"),
            ("--time-limit", 0.3, "--unconfined"),
            "time_limit",
        ),
        (
            factories.make_archive("a = []\nwhile True: a += [b'x' * 9999]* 99999"),
            ("--memory-limit", 50),
            "memory_limit",
        ),
        (factories.make_archive("pass"), ("--unconfined",), "bad_result"),
        (factories.make_word_archive(), ("--env", "unheard-of"), "system_error"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_check_reports_a_failure_as_json_too(run_check, archive, options, verdict):
    report = run_check(archive, "--json", *options)
    assert (report["verdict"], report["token"]) == (verdict, None)
    assert report["message"]


def test_without_a_sandbox_check_runs_only_if_unconfined(run_check, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    archive = factories.make_word_archive(prelude=f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert "add --unconfined" in run_check(archive, "--json")["message"]
    assert not (tmp_path / "ran").exists()
    assert run_check(archive, "--json", "--unconfined")["verdict"] == "ok"
    assert (tmp_path / "ran").exists()


def test_nltk_data_works_offline_once_staff_have_added_it(
    run_check, temp_cache, environment, tmp_path
):
    prelude = """
import nltk
nltk.download("stopwords")
titles = nltk.corpus.stopwords.words("english")
"""
    archive, fingerprint = factories.make_word_archive(prelude=prelude), environment.fingerprint
    report = run_check(archive, "--json")
    assert report["verdict"] == "crashed"
    assert 'needs the NLTK data "stopwords"' in report["message"]

    (directory := tmp_path / "nltk_data/corpora/stopwords").mkdir(0o700, parents=True)
    (directory / "english").write_text("coach\n")
    add_command = ("env", "add-nltk", "current", "--from-folder", tmp_path / "nltk_data")
    assert 'there is no "wordnet"' in run_nerboard(*add_command, "wordnet").stderr
    assert run_nerboard(*add_command).exit_code == 0
    assert run_check(archive, "--json")["token"]["tp"] == 1
    assert environment.fingerprint != fingerprint
    assert "NLTK data: stopwords" in run_nerboard("env", "list").stdout


def test_staff_define_an_environment_that_is_then_pinned(run_check, temp_cache, tmp_path):
    requirements = tmp_path / "requirements.txt"
    requirements.write_text("# dates\nPython_DateUtil==2.9.0.post0  # needs six\n\n")
    assert run_nerboard("env", "build", "dates", "--requirements", requirements).exit_code == 0
    spec = find_spec("dates")
    assert spec.offered == ("python-dateutil==2.9.0.post0",)
    assert any(pin.startswith("six==") for pin in spec.dependencies)
    report = run_check(
        factories.make_archive("import dateutil.parser, numpy"), "--json", "--env", "dates"
    )
    assert "No module named 'numpy'" in report["message"]


def test_a_built_in_environment_cannot_be_redefined(temp_cache):
    assert run_nerboard("env", "build", "current", "--requirements", __file__).exit_code == 2


def test_a_failed_build_reports_its_cause_and_leaves_the_environment_unbuilt(
    temp_cache, monkeypatch, tmp_path
):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = run_nerboard("env", "build", "2016")
    assert (result.exit_code, Environment(find_spec("2016")).is_built) == (1, False)
    assert "needs micromamba" in result.stderr


def test_changing_a_pin_changes_the_environment_directory(temp_cache):
    save_spec(spec := EnvironmentSpec("mine", ("six==1.16.0",)))
    assert find_spec("mine") == spec
    assert (
        Environment(spec).directory
        != Environment(EnvironmentSpec("mine", ("six==1.17.0",))).directory
    )


def test_the_cache_directory_follows_nerboard_cache_then_xdg_then_home(monkeypatch, tmp_path):
    monkeypatch.delenv("NERBOARD_CACHE", raising=False)
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert get_cache_directory() == tmp_path / ".cache/nerboard"
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "xdg"))
    assert get_cache_directory() == tmp_path / "xdg/nerboard"
    monkeypatch.setenv("NERBOARD_CACHE", str(tmp_path / "custom"))
    assert get_cache_directory() == tmp_path / "custom"


def test_doctor_succeeds_on_a_working_machine(environment):
    result = run_nerboard("doctor")
    assert result.exit_code == 0
    assert f"{environment.fingerprint} runs in the sandbox" in result.stdout


@pytest.mark.parametrize(
    ("system", "remedy"), [("Darwin", "virtual machine"), ("Windows", "WSL 2")]
)
def test_doctor_recommends_linux_on_other_systems(monkeypatch, system, remedy):
    monkeypatch.setattr(platform, "system", lambda: system)
    assert remedy in run_nerboard("doctor").stderr


@pytest.mark.parametrize(
    ("path_constant", "remedy"),
    [("_DOCKER_MARKER", "seccomp=unconfined"), ("_APPARMOR_SYSCTL", "AppArmor")],
)
def test_doctor_names_what_blocks_user_namespaces(
    environment, monkeypatch, tmp_path, path_constant, remedy
):
    for tool in ("choom", "bwrap"):
        (tmp_path / tool).write_text("#!/bin/sh\necho 'Operation not permitted'; exit 1\n")
        (tmp_path / tool).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(confinement, "_DOCKER_MARKER", tmp_path / "absent")
    (present := tmp_path / "present").write_text("1\n")
    monkeypatch.setattr(confinement, path_constant, present)
    result = run_nerboard("doctor")
    assert result.exit_code == 1
    assert remedy in result.stderr
    assert "Operation not permitted" in result.stderr


@pytest.mark.needs_conda
def test_the_libraries_of_2016_work_in_their_environment(run_check):
    prelude = """
import nltk, pandas, sklearn.cross_validation
from sklearn.linear_model import LogisticRegression
LogisticRegression(penalty="l1").fit([[0], [1]], [0, 1])
"""
    assert run_check(factories.make_word_archive(prelude=prelude), "--json")["verdict"] == "crashed"
    for archive in (
        factories.make_word_archive(prelude=prelude),
        write_archive(read_starter_files()),
    ):
        assert run_check(archive, "--json", "--env", "2016")["verdict"] == "ok"
