"""Handles a form posted after its session expired: log in, return to its page, and report it."""

from collections.abc import Callable
from urllib.parse import parse_qs, urlsplit

from django.contrib import messages
from django.contrib.auth import middleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect, QueryDict
from django.utils.encoding import escape_uri_path
from django.utils.http import escape_leading_slashes, url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRedirect

# In the query of the login's `next`, which single sign-on keeps, and which belongs to one tab.
_UNSENT_PARAMETER = "form-unsent"
_UNSENT_MESSAGE = (
    "Nothing was sent or saved, because your login had expired. Please send the form again."
)


def is_after_unsent_form(next_url: str) -> bool:
    """Return whether a login that leads to `next_url` was caused by sending a form."""
    return _UNSENT_PARAMETER in parse_qs(next_url.partition("?")[2])


class LoginRequiredMiddleware(middleware.LoginRequiredMiddleware):
    """Returns to the form's page after login. Django's would GET its action, often a 405."""

    def handle_no_permission(  # type: ignore[override]
        self, request: HttpRequest, view_func: Callable[..., HttpResponseBase]
    ) -> HttpResponseBase:
        next_url = request.get_full_path()
        if request.method not in ("GET", "HEAD"):
            path, query = _get_form_location(request)
            query[_UNSENT_PARAMETER] = "1"
            next_url = _build_url(path, query)
        response = redirect_to_login(next_url)
        if "HX-Request" in request.headers:
            # htmx would follow a redirect, and swap the login page into a region.
            return HttpResponseClientRedirect(response.url)
        return response

    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        """After the login, replace the query parameter with a message."""
        is_return = request.method == "GET" and _UNSENT_PARAMETER in request.GET
        if not is_return or response.streaming or not request.user.is_authenticated:
            return response
        path = escape_uri_path(request.path)
        if response.status_code in (404, 405) and path != "/":
            # The form's page is unknown or gone, so try the parent of its path.
            parent_path = path.rstrip("/").rpartition("/")[0] + "/"
            return HttpResponseRedirect(_build_url(parent_path, request.GET))
        query = request.GET.copy()
        del query[_UNSENT_PARAMETER]
        messages.error(request, _UNSENT_MESSAGE)
        return HttpResponseRedirect(_build_url(path, query))


def _get_form_location(request: HttpRequest) -> tuple[str, QueryDict]:
    """Return the path and query of the Referer if it is on this site, or else of the request."""
    referer = request.headers.get("Referer", "")
    if url_has_allowed_host_and_scheme(referer, request.get_host()):
        url = urlsplit(referer)
        if url.path.startswith("/"):
            return url.path, QueryDict(url.query, mutable=True)
    return escape_uri_path(request.path), request.GET.copy()


def _build_url(path: str, query: QueryDict) -> str:
    return escape_leading_slashes(path) + (f"?{query.urlencode()}" if query else "")
