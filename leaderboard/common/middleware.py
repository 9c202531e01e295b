"""Middleware for request size limits, input errors and scripted uploads; and file inputs."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from leaderboard.common.request_buffering import MAX_BODY_BYTES, MAX_STAFF_BODY_BYTES
from ner_core.errors import InputError
from ner_core.formats import STAFF_LIMITS, UPLOAD_LIMITS
from ner_core.formats.limits import MEGABYTE


def allow_large_uploads(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """Raise the body size limit of `view` for staff, to fit a training set and two test sets."""
    view.allows_large_uploads = True  # type: ignore[attr-defined]
    return view


class RequestSizeMiddleware(MiddlewareMixin):
    """Reject an oversized request from its Content-Length, before anything reads the body."""

    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], *_: object
    ) -> HttpResponse | None:
        length = request.META.get("CONTENT_LENGTH", "")
        # A file slightly over its limit reaches the view, which has a more specific message.
        if not length.isdecimal() or int(length) <= MAX_BODY_BYTES:
            return None
        limit = UPLOAD_LIMITS.max_bytes
        # A lecturer whose session has expired is sent to log in, and the body is never read.
        may_be_staff = request.user.is_staff or request.user.is_anonymous
        if getattr(view, "allows_large_uploads", False) and may_be_staff:
            limit = STAFF_LIMITS.max_bytes
            if int(length) <= MAX_STAFF_BODY_BYTES:
                return None
        detail = (
            f"The upload is {int(length) / MEGABYTE:,.0f} MB, and a file may have at most "
            f"{limit / MEGABYTE:,.0f} MB. Choose a smaller file."
        )
        if request.path.startswith("/api/"):
            return JsonResponse({"detail": detail}, status=413)
        return render(request, "413.html", {"detail": detail}, status=413)


class InputErrorMiddleware(MiddlewareMixin):
    """Render an InputError that no form has shown, such as a download's, as a 400 page."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, InputError):
            return None
        return render(request, "400.html", {"problems": error.problems}, status=400)

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        """Give a page to Django's 405 response, which has no body. The API's has its own."""
        if response.status_code == 405 and not response.content:
            response.content = render_to_string("405.html", request=request)
        return response


_MAX_BYTES_ATTRIBUTE = "data-max-bytes"


def make_file_input(max_bytes: int) -> forms.FileInput:
    """Return a widget whose file the browser sends only if it has at most `max_bytes`."""
    return forms.FileInput({_MAX_BYTES_ATTRIBUTE: max_bytes})


class FormRenderer(TemplatesSetting):
    """Gives the default size limit to each file input that `make_file_input` did not make."""

    def render(
        self, template_name: str, context: dict[str, Any], request: HttpRequest | None = None
    ) -> str:
        if (widget := context.get("widget")) and widget.get("type") == "file":
            widget["attrs"].setdefault(_MAX_BYTES_ATTRIBUTE, UPLOAD_LIMITS.max_bytes)
        return super().render(template_name, context, request)


class ScriptedUploadMiddleware(MiddlewareMixin):
    """Turn a scripted upload's redirect into a 204 with a Location, for the script to open.

    XMLHttpRequest would follow a redirect itself, and so consume the flash messages.
    """

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if "X-Scripted-Upload" in request.headers and response.status_code in (302, 303):
            response.status_code = 204
        return response
