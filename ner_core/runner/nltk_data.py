"""Install NLTK data in an environment, since programs in the sandbox cannot download it."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ner_core.errors import InputError, format_list, quote
from ner_core.runner.environment import Environment, create_conda_environment, run_installer
from ner_core.runner.environment_specs import get_cache_directory

# A script, because NLTK's command line exits with status 0 when a download fails.
_DOWNLOAD_SCRIPT = """
import nltk, sys
directory, *packages = sys.argv[1:]
nltk.download(packages, directory, quiet=True, raise_on_error=True) or sys.exit("no such package")
"""


def add_from_downloader(environment: Environment, packages: Sequence[str]) -> None:
    with tempfile.TemporaryDirectory() as temp_directory:
        run_installer(environment.python, "-I", "-c", _DOWNLOAD_SCRIPT, temp_directory, *packages)
        add_from_directory(environment, Path(temp_directory), ())


def add_from_conda(environment: Environment, packages: Sequence[str]) -> None:
    with tempfile.TemporaryDirectory(dir=get_cache_directory()) as temp_directory:
        create_conda_environment(prefix := Path(temp_directory, "conda"), "nltk_data")
        corpora = next(prefix.rglob("nltk_data/corpora"))
        add_from_directory(environment, corpora.parent, packages)


def add_from_directory(environment: Environment, source: Path, packages: Sequence[str]) -> None:
    """Copy `packages`, or all if empty, from `source`, laid out as in corpora/wordnet.zip."""
    paths = [path for path in source.glob("*/*") if not packages or path.stem in packages]
    missing = set(packages) - {path.stem for path in paths}
    if missing or not paths:
        names = format_list([quote(name) for name in sorted(missing)]) or "NLTK data"
        raise InputError(f"there is no {names} there; expected paths such as corpora/stopwords")
    for path in paths:
        target = environment.nltk_data / path.relative_to(source)
        target.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            shutil.copytree(path, target, dirs_exist_ok=True)
        else:
            shutil.copyfile(path, target)
    for path in (environment.nltk_data, *environment.nltk_data.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
