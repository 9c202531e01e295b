"""The requests that the sweep makes, besides a plain GET of every route."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NamedTuple

from benchmarks.sweep.cases import Growth

FLAT, LINEAR = Growth.FLAT, Growth.LINEAR
PAGE, STAFF = "a/<slug:slug>/", "a/<slug:slug>/staff/"
API, ASSIGNMENT = "api/v1/", "api/v1/assignments/<slug>"
JOIN = "join/<str:signed>/"
DATASET, DRAFT = "datasets/<int:dataset_id>", "<int:draft_id>"
STUDENT, REPORT = (
    f"{STAFF}marks/students/<int:student_id>/",
    f"{STAFF}marks/reports/<int:student_id>/",
)


class Stage(IntEnum):
    TERM = 0
    MARKED = 1
    RELEASED = 2


class Ref(NamedTuple):
    """A placeholder for the attribute `name` of `site.RequestData`."""

    name: str


class Call(NamedTuple):
    route: str
    growth: Growth = FLAT
    data: Mapping[str, Any] | Ref | None = None
    method: str = "POST"
    # Distinguishes it from the route's other calls.
    note: str = ""
    stage: Stage = Stage.TERM
    as_json: bool = False
    as_staff: bool = False

    @property
    def name(self) -> str:
        return f"{self.method} /{self.route} {self.note}".strip()


def make_get(route: str, growth: Growth = FLAT, query: str = "", **options: Any) -> Call:
    data = dict(pair.split("=") for pair in query.split("&") if pair)
    note = query and f"?{query}"
    return Call(route, growth, data, "GET", note)._replace(**options)


def _make_student_action(action: str, **fields: object) -> Call:
    data = {f"{action}-{name}": value for name, value in (fields | {"reason": "Why"}).items()}
    return Call(STUDENT, FLAT, data | {"action": action}, note=action)


_DETAILS = {"name": "A set", "domain": "domain 1"}
_UPLOAD = _DETAILS | {"file": Ref("dataset")}
_SENTENCES = {"sentences": Ref("sentences")}
_SAVE, _PUBLISH = _SENTENCES | {"revision": 1}, _DETAILS | {"revision": 1}
_NEW_PASSWORD = dict.fromkeys(("password1", "password2"), "another made-up password")
_STAFF_DATA = dict.fromkeys(("training", "in_domain", "out_of_domain"), Ref("growing_dataset"))
_NEW = {"title": "New", "slug": "new", "due_date": "2999-01-01", "due_time": "23:59"}
_LATER = "2999-01-05T12:00"
_RELEASED: dict[str, Any] = {"stage": Stage.RELEASED, "note": "released"}

# A draft grows with the class, from 100 tokens to 10,000. A search has to look at every row.
CALLS = [
    Call("accounts/"),
    Call("accounts/tokens/<int:token_id>/revoke/"),
    Call("accounts/address/", data={"address": "new@example.edu", "password": Ref("password")}),
    Call("accounts/login/", data={"login": Ref("number"), "password": Ref("password")}),
    Call("accounts/logout/"),
    Call("accounts/password/", data=_NEW_PASSWORD | {"oldpassword": Ref("password")}),
    Call("accounts/forgotten/", data={"who": Ref("number")}),
    Call(JOIN),
    make_get("new/", as_staff=True),
    Call("new/", LINEAR, _NEW | _STAFF_DATA | {"time_zone": "UTC"}, as_staff=True),
    Call(PAGE, data={"pseudonym": "Someone Else"}),
    Call(f"{PAGE}student-view/", as_staff=True),
    make_get(f"{PAGE}datasets/", query="sort=-f1&page=2"),
    make_get(f"{PAGE}datasets/", query="sort=name"),
    make_get(f"{PAGE}datasets/", LINEAR, "q=set 7"),
    Call(f"{PAGE}datasets/", data=_UPLOAD),
    Call(
        f"{PAGE}datasets/",
        LINEAR,
        _DETAILS | {"file": Ref("growing_dataset")},
        note="a growing file",
    ),
    make_get(f"{PAGE}datasets/download/", LINEAR, "domain=domain 7", note=""),
    make_get(f"{PAGE}datasets/training/", query="q=w1"),
    Call(f"{PAGE}{DATASET}/correct/", data=_UPLOAD),
    Call(f"{PAGE}{DATASET}/withdraw/"),
    Call(f"{PAGE}{DATASET}/report/", data={"reason": "Wrong labels"}),
    Call(f"{PAGE}tagger/", LINEAR, {"text": Ref("text")}),
    make_get(f"{PAGE}tagger/examples/", query="q=w1", note=""),
    Call(f"{PAGE}tagger/copy/", LINEAR, _SENTENCES | {"name": "Copy"}, as_json=True),
    Call(f"{PAGE}tagger/split/", LINEAR, {"text": Ref("text")}, as_json=True),
    Call(f"{PAGE}tagger/hints/", LINEAR, _SENTENCES, as_json=True),
    Call(f"{PAGE}tagger/open/<int:dataset_id>/"),
    make_get(f"{PAGE}tagger/{DRAFT}/", LINEAR),
    make_get(f"{PAGE}tagger/{DRAFT}/content/", LINEAR),
    Call(f"{PAGE}tagger/{DRAFT}/content/", LINEAR, _SAVE, as_json=True),
    Call(f"{PAGE}tagger/{DRAFT}/publish/", LINEAR, _PUBLISH, as_json=True),
    Call(f"{PAGE}tagger/{DRAFT}/delete/", LINEAR),
    make_get(f"{PAGE}submissions/", as_staff=True, note="for staff"),
    make_get(f"{PAGE}submissions/<int:submission_id>/", as_staff=True, note="for staff"),
    Call(f"{PAGE}submissions/", data={"file": Ref("archive")}),
    Call(f"{PAGE}reports/", data={"report-file": Ref("pdf")}),
    make_get(f"{PAGE}leaderboard/", query="sort=-worst_f1"),
    make_get(f"{PAGE}leaderboard/export/", LINEAR),
    # Its plot has a point for each student.
    make_get(f"{PAGE}contest/", LINEAR, **_RELEASED),
    make_get(f"{PAGE}mark/", **_RELEASED),
    make_get(PAGE, **_RELEASED),
    Call(f"{STAFF}data/", LINEAR, {"in_domain": Ref("growing_dataset")}),
    Call(f"{STAFF}data/changes/<int:change_id>/", data={"discard": ""}),
    Call(f"{STAFF}settings/", LINEAR, Ref("settings"), note="preview"),
    Call(f"{STAFF}settings/", FLAT, Ref("confirmed_settings"), note="save"),
    Call(f"{STAFF}reference/", data={"form": "built_in", "classifier": "window"}),
    make_get(f"{STAFF}people/", LINEAR, "q=z0000001"),
    Call(f"{STAFF}people/", LINEAR, {"file": Ref("roster"), "role": "student"}, note="preview"),
    Call(f"{STAFF}people/import/", LINEAR, Ref("previewed_roster")),
    Call(f"{STAFF}people/invite/", LINEAR),
    make_get(f"{STAFF}people/links/", LINEAR),
    Call(f"{STAFF}people/<int:member_id>/", data={"action": "remove"}),
    make_get(f"{STAFF}marks/", LINEAR, "only=unmarked&q=student"),
    make_get(f"{STAFF}marks/export/", LINEAR),
    make_get(f"{STAFF}marks/export/", LINEAR, "as=full.xlsx"),
    make_get(f"{STAFF}marks/export/", LINEAR, **_RELEASED),
    _make_student_action("extend", until=_LATER),
    _make_student_action("hand-in", file=Ref("archive"), received_at="2020-01-01T12:00"),
    _make_student_action("override", part="bonus", value=1),
    _make_student_action("disqualify", is_disqualified="on"),
    Call(
        STUDENT,
        data={"action": "erase", "erase-number": Ref("number")},
        note="erase",
        stage=Stage.RELEASED,
    ),
    Call(f"{STAFF}marks/reports/", LINEAR, {"file": Ref("marks"), "replace": "on"}),
    make_get(f"{STAFF}marks/reports/sheet/", LINEAR),
    Call(REPORT, data={"value": 12, "expected_state": Ref("report_state")}),
    Call(f"{STAFF}marks/extensions/", LINEAR, {"everyone": "on", "until": _LATER}),
    Call(f"{STAFF}marks/rerun/", LINEAR, {"action": "rerun"}),
    Call(f"{STAFF}marks/rerun/", LINEAR, {"action": "try"}, note="on trial"),
    Call(f"{STAFF}marks/rerun/<int:submission_id>/", data={"action": "rerun"}),
    make_get(f"{STAFF}marks/release/", LINEAR, stage=Stage.MARKED),
    Call(f"{STAFF}marks/release/", LINEAR, Ref("previewed_release"), stage=Stage.MARKED),
    make_get(f"{STAFF}marks/archive/", LINEAR),
    Call(f"{STAFF}flags/", data={"flag": Ref("copy_flag_id")}),
    Call(f"{STAFF}datasets/", LINEAR, Ref("domains"), note="merge two domains"),
    Call(f"{STAFF}{DATASET}/", data={"exclude": ""}),
    Call(f"{STAFF}domains/<int:domain_id>/", data={"exclude": ""}),
    Call(f"{STAFF}queue/retry/"),
    Call(f"{STAFF}queue/cancel/", data={"job": Ref("job_id")}),
    Call(f"{API}me/tokens/<int:token_id>", method="DELETE"),
    Call(f"{API}{DATASET}", method="DELETE"),
    Call(f"{API}{DATASET}/report", data={"reason": "Wrong labels"}),
    make_get(f"{API}drafts/{DRAFT}", LINEAR),
    make_get(f"{API}drafts/{DRAFT}/hints", LINEAR),
    Call(f"{API}drafts/{DRAFT}", LINEAR, _SAVE, "PUT", as_json=True),
    Call(f"{API}drafts/{DRAFT}", LINEAR, method="DELETE"),
    Call(f"{API}drafts/{DRAFT}/publish", LINEAR, _PUBLISH, as_json=True),
    Call(f"{ASSIGNMENT}/pseudonym", data={"pseudonym": "Someone Else"}),
    make_get(f"{ASSIGNMENT}/datasets", query="sort=-f1"),
    Call(f"{ASSIGNMENT}/datasets", data=_UPLOAD),
    make_get(f"{ASSIGNMENT}/datasets/download", LINEAR, "domain=domain 7", note=""),
    Call(f"{ASSIGNMENT}/drafts", LINEAR, {"text": Ref("text")}),
    Call(f"{ASSIGNMENT}/submissions", data={"file": Ref("archive")}),
    Call(f"{ASSIGNMENT}/report", data={"file": Ref("pdf")}),
    make_get(f"{ASSIGNMENT}/marks", as_staff=True),
    make_get(f"{ASSIGNMENT}/marks", as_staff=True, **_RELEASED),
    make_get(f"{ASSIGNMENT}/mark", stage=Stage.RELEASED),
]

EXCLUDED = {
    "accounts/first/<str:secret>/": "it exists only while a site has no staff",
    "accounts/sso/": "it needs an identity provider",
    "accounts/sso/callback/": "it needs an identity provider",
    API: "it only answers that there is no such call",
}
# It would write 60,000 datasets, which takes minutes.
SKIPPED_AT_LARGE = f"GET /{STAFF}marks/archive/"
