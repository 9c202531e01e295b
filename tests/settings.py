"""The site's own settings, in a data directory that lasts for one test run.

With TEST_ON=postgresql, the run has a PostgreSQL and a Redis of its own.
"""

import atexit
import os
import tempfile
from contextlib import ExitStack

from benchmarks.services import clear_site_environment, postgresql, redis_server

clear_site_environment()
atexit.register((_cleanup := ExitStack()).close)
os.environ["NERBOARD_DATA"] = _cleanup.enter_context(
    tempfile.TemporaryDirectory(prefix="nerboard-")
)
if os.environ.get("TEST_ON") == "postgresql":
    os.environ["DATABASE_URL"] = _cleanup.enter_context(postgresql(durable=False)).url
    os.environ["REDIS_URL"] = _cleanup.enter_context(redis_server()).url

from leaderboard.settings import *  # noqa: E402, F403
from leaderboard.settings import DATA_DIRECTORY, DATABASES  # noqa: E402

# Each site that a test starts chooses its own database and broker.
os.environ.pop("REDIS_URL", None)
if not os.environ.pop("DATABASE_URL", None):
    # A file, so that threads lock one another out as they do on a real site.
    DATABASES["default"]["TEST"] = {"NAME": DATA_DIRECTORY / "test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
