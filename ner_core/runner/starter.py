"""The starter kit: a minimal valid submission for students to extend."""

from pathlib import Path


def read_starter_files() -> dict[str, bytes]:
    directory = Path(__file__).with_name("starter_kit")
    return {path.name: path.read_bytes() for path in sorted(directory.glob("*.py"))}
