"""The roles that may read each route, and the roles that may write through it."""

from typing import NamedTuple

from django.urls import URLResolver, get_resolver

NOBODY = set()
OWNER = {"student"}
LECTURER = {"lecturer"}
STAFF = {"tutor", "lecturer"}
MEMBERS = {"student", "classmate"} | STAFF
# The outsider is a lecturer of another assignment, the neighbour a student there, and the leaver
# was a student here.
LOGGED_IN = MEMBERS | {"outsider", "neighbour", "leaver"}
EVERYONE = LOGGED_IN | {"anonymous"}


class AccessRule(NamedTuple):
    readers: set = NOBODY
    writers: set = NOBODY
    readers_after_release: set = NOBODY


def add_prefix(prefix, rules):
    return {prefix + route: rule for route, rule in rules.items()}


API = "api/v1/"
DATASET, DRAFT = "datasets/<int:dataset_id>", "<int:draft_id>"
SUBMISSION, REPORT = "submissions/<int:submission_id>", "reports/<int:report_id>"

ACCOUNTS = {
    "": AccessRule(LOGGED_IN, LOGGED_IN),
    "tokens/<int:token_id>/revoke/": AccessRule(writers=LOGGED_IN),
    "address/": AccessRule(LOGGED_IN, LOGGED_IN),
    "address/<str:signed>/": AccessRule(LOGGED_IN, LOGGED_IN),
    "login/": AccessRule(EVERYONE, EVERYONE),
    "logout/": AccessRule(EVERYONE, EVERYONE),
    "password/": AccessRule(LOGGED_IN, LOGGED_IN),
    "forgotten/": AccessRule(EVERYONE, EVERYONE),
    "first/<str:secret>/": AccessRule(),
    "welcome/<uidb64>/<token>/": AccessRule(EVERYONE),
    "reset/<uidb64>/<token>/": AccessRule(EVERYONE),
    "sso/": AccessRule(),
    "sso/callback/": AccessRule(),
}
PAGES = {
    "": AccessRule(MEMBERS, MEMBERS),
    "training/": AccessRule(MEMBERS),
    "starter-kit/": AccessRule(MEMBERS),
    "student-view/": AccessRule(writers=STAFF),
    "datasets/": AccessRule(MEMBERS, MEMBERS),
    "datasets/download/": AccessRule(MEMBERS),
    "datasets/training/": AccessRule(MEMBERS),
    f"{DATASET}/": AccessRule(MEMBERS),
    f"{DATASET}/download/": AccessRule(MEMBERS),
    f"{DATASET}/correct/": AccessRule(OWNER, OWNER),
    f"{DATASET}/withdraw/": AccessRule(writers=OWNER),
    f"{DATASET}/report/": AccessRule(writers=MEMBERS),
    "tagger/": AccessRule(MEMBERS, MEMBERS),
    "tagger/examples/": AccessRule(MEMBERS),
    "tagger/copy/": AccessRule(writers=MEMBERS),
    "tagger/split/": AccessRule(writers=MEMBERS),
    "tagger/hints/": AccessRule(writers=MEMBERS),
    "tagger/open/<int:dataset_id>/": AccessRule(writers=OWNER),
    f"tagger/{DRAFT}/": AccessRule(OWNER),
    f"tagger/{DRAFT}/content/": AccessRule(OWNER, OWNER),
    f"tagger/{DRAFT}/publish/": AccessRule(writers=OWNER),
    f"tagger/{DRAFT}/delete/": AccessRule(writers=OWNER),
    "submissions/": AccessRule(MEMBERS, MEMBERS),
    f"{SUBMISSION}/": AccessRule(OWNER | STAFF),
    f"{SUBMISSION}/download/": AccessRule(OWNER | STAFF),
    "reports/": AccessRule(writers=MEMBERS),
    f"{REPORT}/": AccessRule(OWNER | STAFF),
    "leaderboard/": AccessRule(MEMBERS),
    "leaderboard/export/": AccessRule(MEMBERS),
    "errors/": AccessRule(MEMBERS),
    "contest/": AccessRule(MEMBERS),
    "mark/": AccessRule(MEMBERS),
}
STAFF_PAGES = {
    "": AccessRule(STAFF),
    "data/": AccessRule(STAFF, LECTURER),
    "data/<int:version_id>/": AccessRule(STAFF),
    "data/changes/<int:change_id>/": AccessRule(writers=LECTURER),
    "settings/": AccessRule(LECTURER, LECTURER),
    "reference/": AccessRule(LECTURER, LECTURER),
    "people/": AccessRule(LECTURER, LECTURER),
    "people/import/": AccessRule(writers=LECTURER),
    "people/invite/": AccessRule(writers=LECTURER),
    "people/links/": AccessRule(LECTURER),
    "people/<int:member_id>/": AccessRule(LECTURER, LECTURER),
    "marks/": AccessRule(STAFF),
    "marks/export/": AccessRule(LECTURER),
    "marks/students/<int:student_id>/": AccessRule(STAFF, LECTURER),
    "marks/reports/": AccessRule(STAFF, STAFF),
    "marks/reports/sheet/": AccessRule(STAFF),
    "marks/reports/<int:student_id>/": AccessRule(STAFF, STAFF),
    "marks/extensions/": AccessRule(LECTURER, LECTURER),
    "marks/rerun/": AccessRule(LECTURER, LECTURER),
    "marks/rerun/<int:submission_id>/": AccessRule(LECTURER, LECTURER),
    "marks/release/": AccessRule(LECTURER, LECTURER),
    "marks/log/": AccessRule(STAFF),
    "marks/archive/": AccessRule(LECTURER),
    "flags/": AccessRule(STAFF, LECTURER),
    "datasets/": AccessRule(STAFF, STAFF),
    f"{DATASET}/": AccessRule(writers=STAFF),
    "domains/<int:domain_id>/": AccessRule(writers=STAFF),
    "queue/": AccessRule(STAFF),
    "queue/retry/": AccessRule(writers=STAFF),
    "queue/cancel/": AccessRule(writers=LECTURER),
}
API_ROUTES = {
    "": AccessRule(),
    "openapi.json": AccessRule(LOGGED_IN),
    "me": AccessRule(LOGGED_IN),
    "me/tokens": AccessRule(LOGGED_IN),
    "me/tokens/<int:token_id>": AccessRule(writers=OWNER),
    "assignments": AccessRule(LOGGED_IN),
    DATASET: AccessRule(MEMBERS, OWNER),
    f"{DATASET}/download": AccessRule(MEMBERS),
    f"{DATASET}/sentences": AccessRule(MEMBERS),
    f"{DATASET}/report": AccessRule(writers=MEMBERS),
    f"drafts/{DRAFT}": AccessRule(OWNER, OWNER),
    f"drafts/{DRAFT}/hints": AccessRule(OWNER),
    f"drafts/{DRAFT}/publish": AccessRule(writers=OWNER),
    SUBMISSION: AccessRule(OWNER | STAFF),
    f"{SUBMISSION}/download": AccessRule(OWNER | STAFF),
    f"{REPORT}/download": AccessRule(OWNER | STAFF),
}
ASSIGNMENT_API_ROUTES = {
    "": AccessRule(MEMBERS),
    "/pseudonym": AccessRule(writers=MEMBERS),
    "/starter-kit/download": AccessRule(MEMBERS),
    "/training/download": AccessRule(MEMBERS),
    "/training/sentences": AccessRule(MEMBERS),
    "/datasets": AccessRule(MEMBERS, MEMBERS),
    "/datasets/download": AccessRule(MEMBERS),
    "/datasets/omissions": AccessRule(MEMBERS),
    "/domains": AccessRule(MEMBERS),
    "/drafts": AccessRule(MEMBERS, MEMBERS),
    "/submissions": AccessRule(MEMBERS, MEMBERS),
    "/report": AccessRule({"student", "classmate"}, MEMBERS),
    "/leaderboard": AccessRule(MEMBERS),
    "/contest": AccessRule(MEMBERS),
    "/errors": AccessRule(MEMBERS),
    "/marks": AccessRule(STAFF),
    "/mark": AccessRule(readers_after_release={"student", "classmate"}),
}
RULES = {
    "": AccessRule(LOGGED_IN),
    "healthz": AccessRule(EVERYONE),
    "join/<str:signed>/": AccessRule(LOGGED_IN, LOGGED_IN),
    "new/": AccessRule({"outsider", "lecturer"}, {"outsider", "lecturer"}),
    **add_prefix("accounts/", ACCOUNTS),
    **add_prefix("a/<slug:slug>/", PAGES),
    **add_prefix("a/<slug:slug>/staff/", STAFF_PAGES),
    **add_prefix(API, API_ROUTES),
    **add_prefix(API + "assignments/<slug>", ASSIGNMENT_API_ROUTES),
}


def iter_routes(patterns=None, prefix=""):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(entry.pattern)
        if isinstance(entry, URLResolver):
            yield from iter_routes(entry.url_patterns, route)
        else:
            yield route
