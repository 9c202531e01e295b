"""The directory that holds a site's database, files and secret key."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

DEFAULT_PATH = Path("nerboard-data")
DEMO_PATH = Path("nerboard-demo")
DATABASE_NAME = "nerboard.sqlite3"


def prepare_directory(directory: Path) -> Path:
    """Create `directory`, accessible only to its owner, and return its absolute path."""
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    return directory.resolve()


def get_or_create_secret_key(directory: Path) -> str:
    path = directory / "secret-key"
    if not path.exists():
        # link() is atomic and fails if the path exists, so concurrent processes agree on one key.
        with NamedTemporaryFile("w", dir=directory) as file, suppress(FileExistsError):
            file.write(secrets.token_urlsafe(50))
            file.flush()
            os.fsync(file.fileno())
            os.link(file.name, path)
    return path.read_text()


def replace_secret_key(directory: Path, key: str) -> None:
    with NamedTemporaryFile("w", dir=directory, delete=False) as file:
        file.write(key)
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(directory / "secret-key")


def contains_site(directory: Path) -> bool:
    return bool(os.environ.get("DATABASE_URL")) or (directory / DATABASE_NAME).exists()
