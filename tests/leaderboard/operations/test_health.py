"""The public health check."""

from leaderboard.operations.queries import health
from leaderboard.operations.queries.health import run_health_check
from leaderboard.operations.views import health as health_views
from leaderboard.operations.views.health import _CachedHealth


def test_the_public_endpoint_shows_only_the_level_of_each_check(student, client, monkeypatch):
    def raise_error():
        raise OSError("redis://:hunter2hunter2@broker.internal is down")

    monkeypatch.setattr(health, "ping_broker", raise_error)
    monkeypatch.setattr(health_views, "_cached_health", _CachedHealth())
    response = client.get("/healthz")
    checks = response.json()["checks"]
    assert set(checks) == {"database", "broker", "workers", "sandbox", "disk", "mail", "queue"}
    assert set(checks.values()) <= {"ok", "warning", "failing"}
    assert (response.status_code, checks["broker"]) == (200, "failing")
    assert client.get("/healthz?strict").status_code == 503
    detail = run_health_check("broker").detail
    assert detail == "Check failed: redis://[hidden]@broker.internal is down"
