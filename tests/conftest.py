from dataclasses import replace

import pytest

from benchmarks import services
from leaderboard.accounts.services import api_rate_limits
from leaderboard.accounts.services.api_rate_limits import READ_LIMIT, WRITE_LIMIT
from tests.support.smtp import smtp  # noqa: F401


@pytest.fixture(autouse=True)
def reset_api_rate_limits(monkeypatch):
    """A process counts requests by user id, and every test reuses the same ids."""
    monkeypatch.setattr(api_rate_limits, "READ_LIMIT", replace(READ_LIMIT))
    monkeypatch.setattr(api_rate_limits, "WRITE_LIMIT", replace(WRITE_LIMIT))


@pytest.fixture(scope="session")
def postgresql():
    with services.postgresql(durable=False) as server:
        yield server


@pytest.fixture(scope="session")
def redis_server():
    with services.redis_server() as server:
        yield server
