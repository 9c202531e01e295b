"""`nerboard login` and `logout`."""

import re
import sys
from urllib.parse import urlsplit

import click

from leaderboard.cli.student import credentials
from leaderboard.cli.student.client import ApiError, Client
from leaderboard.cli.student.output import Json, print_note, print_result
from ner_core.errors import InputError

_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")


def log_in(address: str, token: str | None) -> Json:
    url, slug = _parse_site_url(address)
    if url.startswith("http:") and urlsplit(url).hostname not in _LOOPBACK_HOSTS:
        print_note(
            "warning: this site has no HTTPS, so others on the network could read your token."
        )
    if token is None and sys.stdin.isatty():
        print_note(f"Create a token at {url}/accounts/ and paste it here. It will not show.")
        token = click.prompt("Token", hide_input=True, err=True)
    login = credentials.Credentials(url, (token or sys.stdin.readline()).strip(), slug)
    client = Client(login)
    me, assignments = client.get("me"), client.get_items("assignments")
    if slug:
        client.get_assignment(slug)
    credentials.save(login)
    print_result(f"Logged in to {url} as {me['username']}.")
    for assignment in assignments:
        if slug in ("", assignment["slug"]):
            print_result(f"  {assignment['slug']}: {assignment['title']}")
    return me | {"url": url, "assignments": assignments}


def log_out() -> Json:
    client = Client(credentials.load())
    try:
        for token in client.get_items("me/tokens"):
            if client.login.token.endswith(token["ending"]):
                client.request("DELETE", f"me/tokens/{token['id']}")
    except ApiError as error:
        if error.status != 401:
            raise
    finally:
        credentials.get_path().unlink()
    print_result(f"Logged out of {client.login.url}. The token no longer works.")
    return {"url": client.login.url}


def _parse_site_url(address: str) -> tuple[str, str]:
    """Return the site URL and the assignment slug (or "") in the `address` of any page."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        scheme = parts.scheme or ("http" if parts.hostname in _LOOPBACK_HOSTS else "https")
        if scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc:
            raise ValueError
    except ValueError:
        raise InputError(f"{address} is not a site's URL, such as https://ner.uni.edu") from None
    assignment = re.match(r"/a/([\w-]+)", parts.path)
    return f"{scheme}://{parts.netloc}", assignment[1] if assignment else ""
