"""Filters and tags that every template has."""

from datetime import datetime
from html import escape
from urllib.parse import urlencode

from django.template import Context, Library
from django.template.defaultfilters import date
from django.urls import reverse
from django.utils.html import conditional_escape, format_html
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt

from leaderboard.common.http import PAGE_SIZE
from leaderboard.common.scores import Metric
from ner_core.scoring import Score, Scores

register = Library()

_NO_VALUE = "\N{EN DASH}"
# No raw HTML, and no images, which would be requests to other sites.
_MARKDOWN = MarkdownIt("js-default").disable("image")


@register.filter("markdown")
def render_markdown(text: str) -> SafeString:
    return SafeString(_MARKDOWN.render(text))


@register.filter
def format_score(value: float | None, digits: int = 3) -> str:
    return f"{value:.{digits}f}" if isinstance(value, float | int) else _NO_VALUE


@register.filter
def format_interval(low: float | None, high: float | None) -> str:
    return _NO_VALUE if low is None else f"{low:.3f}\N{EN DASH}{high:.3f}"


@register.filter
def format_signed(value: float) -> str:
    return f"{value:+.3f}".replace("-", "\N{MINUS SIGN}")


@register.simple_tag(name="value_change")
def render_change(before: object, after: object) -> SafeString:
    old, new = (_NO_VALUE if value is None else value for value in (before, after))
    if before == after:
        return format_html('<span class="muted">{}</span>', new)
    return format_html('<span class="muted">{} →</span> <strong>{}</strong>', old, new)


@register.filter
def get_page_number(position: int) -> int:
    return (position - 1) // PAGE_SIZE + 1


@register.filter
def get_score(scores: Scores, metric: Metric) -> Score:
    return metric.get_score(scores)


@register.filter(expects_localtime=True)
def format_datetime(value: datetime) -> str:
    return date(value, "D j M Y, H:i T")


@register.simple_tag(name="polling_attributes")
def render_polling_attributes(
    element_id: str, is_updating: object, seconds: float = 1
) -> SafeString:
    """Render the attributes of an element that reloads every `seconds` while it `is_updating`."""
    attributes = 'id="{0}"'
    if is_updating:
        attributes += ' hx-get="" hx-select="#{0}" hx-swap="outerHTML" hx-trigger="every {1}ms"'
    return format_html(attributes, element_id, round(seconds * 1000))


@register.simple_tag(takes_context=True, name="sort_header")
def render_sort_header(
    context: Context, key: object, title: str, numeric: bool = False
) -> SafeString:
    """Render a heading that sorts by `key`: at first descending for numbers, else ascending."""
    current = context["sort"]
    first, second = (f"-{key}", str(key)) if numeric else (str(key), f"-{key}")
    parameters = context["request"].GET
    filters = {name: parameters[name] for name in ("q", "mine", "domain") if parameters.get(name)}
    query = urlencode(filters | {"sort": second if current == first else first})
    direction = {str(key): "ascending", f"-{key}": "descending"}.get(current, "none")
    attributes = f'scope="col" class="{"numeric" * numeric}" aria-sort="{direction}"'
    return SafeString(
        f'<th {attributes}><a href="?{escape(query)}">{conditional_escape(title)}</a></th>'
    )


@register.simple_tag(takes_context=True, name="domain_header")
def render_domain_header(context: Context, key: int, name: str, is_ranked: bool) -> SafeString:
    """Render a domain's sortable column heading, with an asterisk unless it `is_ranked`."""
    title = format_html('<bdi title="{0}">{0}</bdi>{1}', name, "" if is_ranked else "*")
    return render_sort_header(context, key, title, numeric=True)


@register.simple_tag(takes_context=True, name="tab")
def render_tab(context: Context, page: str, title: str, exact: bool = False) -> SafeString:
    """Render a link to `page`, marked as current there and, unless `exact`, on pages below it."""
    path, current_path = reverse(page, args=[context["assignment"].slug]), context["request"].path
    is_current = current_path == path if exact else current_path.startswith(path)
    aria_current = "page" if is_current else "false"
    return format_html('<a href="{}" aria-current="{}">{}</a>', path, aria_current, title)
