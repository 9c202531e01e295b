"""nerboard installed as a package, outside the checkout."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from zipfile import ZipFile

from tests.support import factories
from tests.support.paths import CHECKOUT_ROOT
from tests.support.server import run_server
from tests.support.waiting import wait_until

PIP = [sys.executable, "-m", "pip", "--quiet"]


def test_the_demo_runs_from_a_wheel_which_is_the_same_as_an_install_from_git(tmp_path):
    # Only the files that a container is built from.
    source = tmp_path / "source"
    source.mkdir()
    for line in (CHECKOUT_ROOT / ".dockerignore").read_text().splitlines():
        if line.startswith("!"):
            copy = shutil.copytree if (CHECKOUT_ROOT / line[1:]).is_dir() else shutil.copy
            copy(CHECKOUT_ROOT / line[1:], source / line[1:])
    shutil.copy(CHECKOUT_ROOT / ".gitignore", source)
    git = ["git", "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.edu"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "All"]):
        subprocess.run([*git, *step], check=True, capture_output=True)
    for directory, origin in {"wheel": source, "git": f"git+{source.as_uri()}"}.items():
        build = [
            "wheel",
            "--no-deps",
            "--no-cache-dir",
            "--wheel-dir",
            tmp_path / directory,
            origin,
        ]
        subprocess.run([*PIP, *build], check=True)
    wheel, git_wheel = (next(tmp_path.glob(f"{directory}/*.whl")) for directory in ("wheel", "git"))
    with ZipFile(wheel) as first, ZipFile(git_wheel) as second:
        assert {entry.filename: entry.CRC for entry in first.filelist} == {
            entry.filename: entry.CRC for entry in second.filelist
        }

    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    subprocess.run([*PIP, "--python", venv, "install", "--no-deps", wheel], check=True)
    # Reuse the installed dependencies. Their .pth link to the checkout is not followed.
    (next(venv.glob("lib/*/site-packages")) / "others.pth").write_text(
        sysconfig.get_path("purelib")
    )
    shutil.rmtree(source)

    command = (venv / "bin/nerboard", "serve")
    with run_server(tmp_path / "data", "--demo", "--slots", "1", command=command) as site:
        assert str(venv) in Path(f"/proc/{site.find_children('gunicorn')[0]}/cmdline").read_text()
        assert site.get("/accounts/login/").status_code == 200
        with site.create_api_client("z5000008") as api:
            file, fields = (
                factories.make_pickle(*factories.SPORT),
                {"name": "A set", "domain": "sport"},
            )
            response = api.post("/assignments/demo/datasets", files={"file": file}, data=fields)
            assert wait_until(
                lambda: api.get(f"/datasets/{response.json()['id']}").json()["reference"]
            )
        with site.create_api_client("z1000000") as api:
            submissions = "/assignments/demo/submissions"
            assert wait_until(lambda: api.get(submissions).json()["items"][0]["verdict"]) == "ok"
