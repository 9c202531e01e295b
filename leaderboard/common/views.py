"""The error pages."""

import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string

from leaderboard.common.outages import is_outage

_OUTAGE_TEXT = "The site cannot reach its database or its disk just now. Try again in a minute."


def server_error(request: HttpRequest) -> HttpResponse:
    """Return a 500, or a 503 in an outage. The session may be unavailable, so it is not used."""
    outage = is_outage(sys.exception())
    status, headers = (503, {"Retry-After": "30"}) if outage else (500, {})
    if request.path.startswith("/api/"):
        detail = _OUTAGE_TEXT if outage else "A system error occurred, and has been logged."
        return JsonResponse({"detail": detail}, status=status, headers=headers)
    template = "operations/503.html" if outage else "500.html"
    page = render_to_string(template, {"detail": _OUTAGE_TEXT})
    return HttpResponse(page, status=status, headers=headers)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    detail = "The form had expired, so nothing was changed. Go back, reload the page and try again."
    return render(request, "403.html", {"exception": detail}, status=403)
