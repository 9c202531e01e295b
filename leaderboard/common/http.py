"""HTTP helpers for the views of every app."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header

from ner_core.errors import InputError

PAGE_SIZE = 50


def get_post_data(request: HttpRequest) -> dict[str, Any]:
    """Return the keyword arguments that bind a form to a POST, or none for another method."""
    return {"data": request.POST, "files": request.FILES} if request.method == "POST" else {}


@contextmanager
def add_errors_to_form(form: forms.BaseForm) -> Iterator[None]:
    """Catch an InputError from the block, and add its problems to `form` as non-field errors."""
    try:
        yield
    except InputError as error:
        for problem in error.problems:
            form.add_error(None, problem)


def paginate(request: HttpRequest, rows: Any) -> Page[Any]:
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))


def make_attachment(content: bytes, name: str, media_type: str) -> HttpResponse:
    disposition = content_disposition_header(as_attachment=True, filename=name)
    return HttpResponse(content, media_type, headers={"Content-Disposition": disposition})
