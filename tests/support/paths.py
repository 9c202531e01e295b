"""Paths that tests in any directory share."""

import sys
from pathlib import Path

CHECKOUT_ROOT = Path(__file__).parents[2]
NERBOARD = Path(sys.executable).with_name("nerboard")
# Made by version 0.1.0, after the release of marks. Every later version must restore it.
FIRST_BACKUP = CHECKOUT_ROOT / "tests/support/backups/0.1.0.zip"
BACKUP_DIRECTORY = FIRST_BACKUP.parent
