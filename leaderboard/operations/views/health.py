"""The public health endpoint."""

import threading
import time

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from leaderboard.operations.queries.health import HealthLevel, run_health_checks


class _CachedHealth:
    """Caches the checks for a second and runs them in one thread, since the endpoint is public."""

    def __init__(self) -> None:
        self._levels: dict[str, HealthLevel] = {}
        self._expires_at = 0.0
        self._lock = threading.Lock()

    def get_levels(self) -> dict[str, HealthLevel]:
        if self._lock.acquire(blocking=not self._levels):
            try:
                if time.monotonic() > self._expires_at:
                    self._levels = {check.name: check.level for check in run_health_checks()}
                    self._expires_at = time.monotonic() + 1
            finally:
                self._lock.release()
        return self._levels


_cached_health = _CachedHealth()


@login_not_required
@require_safe
@never_cache
def show_health(request: HttpRequest) -> HttpResponse:
    """Return each check's level. The endpoint is public, so it omits values, names and errors."""
    levels = _cached_health.get_levels()
    # Restarting the web server does not fix a worker, so only a monitor should pass `strict`.
    required_levels = levels.values() if "strict" in request.GET else [levels["database"]]
    status = HealthLevel.FAILING if HealthLevel.FAILING in required_levels else HealthLevel.OK
    status_code = 200 if status == HealthLevel.OK else 503
    return JsonResponse({"status": status, "checks": levels}, status=status_code)
