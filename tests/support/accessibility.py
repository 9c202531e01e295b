"""Find a site's pages by following its links, and check each with axe and on a phone's screen."""

import re
from collections import deque
from urllib.parse import urlsplit

from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import Error

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 800}
_RUN_AXE = """async (rules) => {
  const {violations} = await axe.run({resultTypes: ["violations"], ...(rules && {runOnly: rules})});
  return violations.filter(({impact}) => impact === "serious" || impact === "critical")
    .map(({id, nodes}) => `${id} in ${nodes.length}, such as ${nodes[0].html.slice(0, 150)}`);
}"""


def crawl_pages(page, *start_urls):
    """Open `start_urls`, and one linked page for each URL pattern. Yield each page's path."""
    origin = urlsplit(start_urls[0]).netloc
    queue, seen = deque(start_urls), set(map(_get_url_pattern, start_urls))
    while queue:
        url = queue.popleft()
        try:
            response = page.goto(url)
        except Error as error:
            if "Download is starting" in error.message:
                continue
            raise
        assert response.status < 500, url
        if "text/html" not in response.headers["content-type"]:
            continue
        for link in page.locator("a[href]").evaluate_all("links => links.map(link => link.href)"):
            if urlsplit(link).netloc == origin and _get_url_pattern(link) not in seen:
                seen.add(_get_url_pattern(link))
                queue.append(link)
        yield urlsplit(url).path


def _get_url_pattern(url):
    return re.sub(r"^/a/[^/]+|\d+", "*", urlsplit(url).path)


def find_violations(page):
    """Return axe's serious and critical violations in both themes, and horizontal overflow."""
    page.evaluate(f"() => {{ {AXE_SCRIPT}\n}}")
    page.locator("details").evaluate_all("all => all.forEach(node => { node.open = true; })")
    violations = []
    for name, viewport, scheme, rules in (
        ("on a phone", PHONE, "light", ["scrollable-region-focusable"]),
        ("dark", DESKTOP, "dark", ["color-contrast", "link-in-text-block"]),
        ("light", DESKTOP, "light", None),
    ):
        page.set_viewport_size(viewport)
        page.emulate_media(color_scheme=scheme)
        if page.evaluate("document.documentElement.scrollWidth") > viewport["width"]:
            violations.append(f"{name}: wider than the screen")
        violations += (f"{name}: {violation}" for violation in page.evaluate(_RUN_AXE, rules))
    return violations
