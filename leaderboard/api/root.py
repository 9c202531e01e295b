"""The API's root: authentication, error responses and URLs."""

import json
from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, cast

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.urls import re_path
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, ValidationError
from ninja.security import HttpBearer

from leaderboard.accounts.models import User
from leaderboard.accounts.services.api_rate_limits import RateLimitExceeded, count_api_request
from leaderboard.accounts.services.tokens import authenticate_token
from leaderboard.api import datasets, drafts, marks, me, rankings, submissions
from leaderboard.tagger.services.drafts import StaleRevisionError
from ner_core.errors import InputError

_NO_TOKEN_DETAIL = 'Send "Authorization: Bearer TOKEN", with a token from your account page.'
_NOT_FOUND_DETAIL = "There is no such thing, or it is not yours to see."


class Token(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if user := authenticate_token(token):
            count_api_request(user, str(request.method))
        return user


def _make_error_response(status: int, detail: str) -> HttpResponse:
    return JsonResponse({"detail": detail}, status=status)


def _handle_rate_limit(request: HttpRequest, error: Any) -> HttpResponse:
    response = _make_error_response(429, str(error))
    response["Retry-After"] = error.seconds
    return response


def _require_any_login(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def wrapper(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        try:
            if request.user.is_authenticated or Token()(request):
                return view(request, **kwargs)
        except RateLimitExceeded as error:
            return _handle_rate_limit(request, error)
        return _make_error_response(401, _NO_TOKEN_DETAIL)

    return wrapper


def _describe_validation_error(error: ValidationError) -> str:
    return "; ".join(f"{problem['loc'][-1]}: {problem['msg']}" for problem in error.errors)


class _CachedSchemaApi(NinjaAPI):
    """Builds its OpenAPI schema once, since that takes as long as twenty requests."""

    @cached_property
    def _schema(self) -> Any:
        return super().get_openapi_schema()

    def get_openapi_schema(self, **_: Any) -> Any:
        return self._schema


api = _CachedSchemaApi(
    title="nerboard", version="1", auth=Token(), docs_url=None, docs_decorator=_require_any_login
)
for module in (me, datasets, drafts, submissions, rankings, marks):
    api.add_router("", module.router)

# The status and the detail for each exception class.
_ERRORS: dict[type[Exception], tuple[int, Callable[[Any], str]]] = {
    StaleRevisionError: (409, str),
    InputError: (400, str),
    AuthenticationError: (401, lambda _: _NO_TOKEN_DETAIL),
    PermissionDenied: (403, str),
    Http404: (404, lambda _: _NOT_FOUND_DETAIL),
    ValidationError: (422, _describe_validation_error),
}


def _handle_error(request: HttpRequest, error: Any) -> HttpResponse:
    status, describe = next(entry for cls, entry in _ERRORS.items() if isinstance(error, cls))
    return _make_error_response(status, describe(error))


for error_class in _ERRORS:
    api.add_exception_handler(error_class, _handle_error)
api.add_exception_handler(RateLimitExceeded, _handle_rate_limit)


@csrf_exempt
def _handle_unknown_path(request: HttpRequest) -> HttpResponse:
    return _make_error_response(404, "There is no such call; /api/v1/openapi.json lists them.")


def _wrap_api_view(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Exempt `view` from the login redirect, since it checks a token, and make its 405 JSON."""

    @login_not_required
    @wraps(view)
    def wrapper(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        response = view(request, **kwargs)
        if response.status_code == 405:
            response["Content-Type"] = "application/json"
            response.content = json.dumps({"detail": f"This call takes {response['Allow']}."})
        return response

    return wrapper


def get_api_urls() -> tuple[list[Any], str]:
    endpoints, app_name, _ = cast(tuple[list[Any], str, str], api.urls)
    # ninja finds the API's prefix by this name, and its own view there responds in HTML.
    patterns = [pattern for pattern in endpoints if pattern.name != "api-root"]
    patterns.append(re_path("", _handle_unknown_path, name="api-root"))
    for pattern in patterns:
        pattern.callback = _wrap_api_view(pattern.callback)
    return patterns, app_name
