"""The AppArmor step of scripts/setup.sh, on temporary directories and with no real parser."""

import subprocess

import pytest

from tests.support.paths import CHECKOUT_ROOT

SETUP_SCRIPT = CHECKOUT_ROOT / "scripts" / "setup.sh"
PACKAGED_PROFILE = "profile bwrap /usr/bin/bwrap flags=(attach_disconnected) {\n}\n"
OBSOLETE_PROFILE = "profile nerboard-bwrap /usr/bin/bwrap flags=(unconfined) {\n  userns,\n}\n"
DRIVER = """
set -euo pipefail
source "$0"
as_root() { "$@"; }
apparmor_parser() { echo "$*"; return $PARSER_STATUS; }
install_packages() { echo "install $*"; printf %s "$PROFILE" > extra/bwrap-userns-restrict; }
enable_bwrap_profile etc extra
"""
INSTALL_AND_LOAD = [
    "install apparmor-profiles",
    "--replace --skip-cache extra/bwrap-userns-restrict",
]


@pytest.fixture
def profile_directory(tmp_path):
    for name in ("etc", "extra"):
        (tmp_path / name).mkdir()
    return tmp_path / "etc"


def run_setup(profile_directory, parser_status=0):
    """Return the calls to the parser and the package manager."""
    result = subprocess.run(
        ["bash", "-c", DRIVER, SETUP_SCRIPT],
        cwd=profile_directory.parent,
        env={"PATH": "/usr/bin:/bin", "PROFILE": PACKAGED_PROFILE}
        | {"PARSER_STATUS": str(parser_status)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == parser_status, result.stderr
    return result.stdout.splitlines()


def read_profiles(profile_directory):
    return {path.name: path.read_text() for path in profile_directory.iterdir()}


def test_the_distributions_profile_is_enabled_once(profile_directory):
    assert run_setup(profile_directory) == INSTALL_AND_LOAD
    assert read_profiles(profile_directory) == {"bwrap-userns-restrict": PACKAGED_PROFILE}
    assert run_setup(profile_directory) == []


@pytest.mark.parametrize("name", ["nerboard-bwrap", "bwrap.apparmor"])
def test_the_obsolete_profile_is_replaced(profile_directory, name):
    (profile_directory / name).write_text(OBSOLETE_PROFILE)
    assert run_setup(profile_directory) == [*INSTALL_AND_LOAD, f"--remove etc/{name}"]
    assert read_profiles(profile_directory) == {"bwrap-userns-restrict": PACKAGED_PROFILE}


def test_nothing_changes_if_the_new_profile_does_not_load(profile_directory):
    (profile_directory / "nerboard-bwrap").write_text(OBSOLETE_PROFILE)
    run_setup(profile_directory, parser_status=1)
    assert read_profiles(profile_directory) == {"nerboard-bwrap": OBSOLETE_PROFILE}


def test_an_administrators_own_profile_is_left_alone(profile_directory):
    (profile_directory / "usr.bin.bwrap").write_text("/usr/bin/bwrap {\n}\n")
    assert run_setup(profile_directory) == []
