"""Every page and API call, through Django's test client. Each change is rolled back."""

import copy
import io
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any

from django.db import connection, transaction
from django.test import Client, override_settings
from django.urls import URLResolver, get_resolver

from benchmarks.corpora import to_prose
from benchmarks.sweep import programs
from benchmarks.sweep.calls import (
    CALLS,
    EXCLUDED,
    JOIN,
    SKIPPED_AT_LARGE,
    STAFF,
    Call,
    Ref,
    Stage,
    make_get,
)
from benchmarks.sweep.cases import Case, CaseFailedError, Size, Usage, measure_usage, trace_usage
from benchmarks.sweep.classroom import DATASET_TOKENS, PASSWORD, Classroom, make_corpus, make_tsv
from leaderboard.accounts.models import User
from leaderboard.accounts.services.links import get_reset_password_path, get_set_password_path
from leaderboard.accounts.services.recovery import _get_signer
from leaderboard.assignments.models import Assignment, DataSplit, Role
from leaderboard.jobs.models import JobName
from leaderboard.jobs.services import enqueue
from leaderboard.marking.queries.gradebook import Gradebook
from leaderboard.marking.services.release import ReleasePreview, release_marks
from leaderboard.marking.services.report_sheet import import_report_marks
from leaderboard.staff.forms.people import encode_roster
from leaderboard.staff.forms.settings import SettingsForm
from leaderboard.staff.services.data_changes.workflow import propose_data
from leaderboard.staff.services.roster.columns import read_roster
from leaderboard.staff.services.roster.joining import get_join_path
from leaderboard.staff.services.roster.planning import Roster, plan_import
from leaderboard.submissions.queries.flags import get_copy_check_jobs, get_unreviewed_flags
from leaderboard.submissions.services.flag_reviews import review_all_flags
from leaderboard.tagger.services.drafts import create_draft
from leaderboard.tagger.services.sources import from_file

# A roster may list 5,000 people.
_ROSTER_SIZE = 500
_ANONYMOUS = re.compile(r"accounts/(login|forgotten|welcome|reset)/")


def iter_routes(patterns: list[Any] | None = None, prefix: str = "") -> Iterator[str]:
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(entry, URLResolver):
            yield from iter_routes(entry.url_patterns, prefix + str(entry.pattern))
        else:
            yield prefix + str(entry.pattern)


def iter_cases(classroom: Classroom) -> Iterator[Case]:
    """Yield the cases. Measure each before taking the next, since the stage advances."""
    plain = (make_get(route) for route in iter_routes() if route not in EXCLUDED)
    calls = {call.name: call for call in (*plain, *CALLS)}
    if classroom.size is Size.LARGE:
        del calls[SKIPPED_AT_LARGE]
    # Mail is only queued, since no worker runs.
    with override_settings(SENDS_MAIL=True), _roll_back():
        runner = _RequestRunner(classroom)
        for call in sorted(calls.values(), key=lambda call: call.stage):
            measure = partial(runner.measure, call)
            yield Case(
                call.name,
                call.growth,
                partial(measure, measure_usage),
                partial(measure, trace_usage),
            )


def get_untimed() -> dict[str, str]:
    return {f"/{route}": reason for route, reason in EXCLUDED.items()} | {
        f"{SKIPPED_AT_LARGE} at the large size": "writing 60,000 datasets takes minutes"
    }


@contextmanager
def _roll_back() -> Iterator[None]:
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


class RequestData:
    """Values for URLs and forms. A method creates a row, which lasts for one request."""

    def __init__(self, classroom: Classroom) -> None:
        self._classroom, student = classroom, classroom.student
        self._tokens = classroom.size.of(DATASET_TOKENS)
        dataset, submission = student.datasets.earliest("pk"), student.submissions.latest("pk")
        self.slug = classroom.assignment.slug
        self.number, self.password = student.user.username, PASSWORD
        self.dataset_id, self.domain_id = dataset.pk, dataset.domain_id
        self.domains = {"source": dataset.domain_id, "target": dataset.domain_id + 1}
        self.submission_id, self.report_id = submission.pk, submission.report.pk
        self.report_state = f"pdf-{submission.report.sha256[:8]}"
        self.student_id = self.member_id = student.pk
        self.token_id = student.user.tokens.earliest("pk").pk
        self.version_id = classroom.assignment.get_data(DataSplit.IN_DOMAIN).pk
        self.signed = _get_signer(student.user).sign_object("new@example.edu")
        self.dataset, self.growing_dataset = make_tsv(DATASET_TOKENS), make_tsv(self._tokens)
        self.archive, self.pdf = programs.make_archive(), programs.PDF
        self.text = to_prose(make_corpus(self._tokens, 99))
        self._draft, _ = from_file(classroom.assignment, self.growing_dataset)
        self.sentences = [sentence.model_dump() for sentence in self._draft]
        students = classroom.assignment.members.filter(role=Role.STUDENT)
        numbers = students.values_list("user__username")
        self.marks = "".join(
            ["student,mark", *(f"\n{number},17" for (number,) in numbers)]
        ).encode()
        rows = (
            f"\ny{n:07},Newcomer {n},y{n}@example.edu"
            for n in range(classroom.size.of(_ROSTER_SIZE))
        )
        self.roster = "".join(["student number,name,email", *rows]).encode()

    def build_path(self, route: str) -> str:
        if route == JOIN:
            student = self._classroom.assignment.members.filter(pk=self.student_id)
            student.update(has_joined=False)
            return str(get_join_path(student.get()))
        if "<token>" not in route:
            return "/" + re.sub(r"<(?:\w+:)?(\w+)>", lambda name: str(self[name[1]]), route)
        link = get_reset_password_path if "reset" in route else get_set_password_path
        return str(link(User.objects.create_user("newcomer")))

    def __getitem__(self, name: str) -> Any:
        value = getattr(self, name)
        value = value() if callable(value) else value
        return io.BytesIO(value) if isinstance(value, bytes) else value

    def draft_id(self) -> int:
        return create_draft(member=self._classroom.student, sentences=self._draft).pk

    def change_id(self) -> int:
        propose_data(actor=self._classroom.lecturer, uploads={DataSplit.IN_DOMAIN: self.dataset})
        return self._classroom.assignment.data_changes.latest("pk").pk

    def job_id(self) -> int:
        enqueue(JobName.RERUN, self._classroom.assignment.pk, self.submission_id)
        return self._classroom.assignment.jobs.get(name=JobName.RERUN).pk

    @cached_property
    def settings(self) -> dict[str, Any]:
        form = SettingsForm(instance=Assignment.objects.get(slug=self.slug))
        values = {field.name: field.value() for field in form if field.value() is not None}
        return values | {"test_marks": 35}

    @cached_property
    def confirmed_settings(self) -> dict[str, Any]:
        return self.settings | {"confirmed": ""}

    @cached_property
    def previewed_roster(self) -> dict[str, Any]:
        roster = Roster(read_roster(self.roster), Role.STUDENT, is_whole_class=True)
        plan = plan_import(actor=self._classroom.lecturer, roster=roster)
        options = {"column": plan.number_column, "invite": "on"}
        return {"roster": encode_roster(roster), "previewed": plan.fingerprint, **options}

    @cached_property
    def copy_flag_id(self) -> int:
        return get_unreviewed_flags(self._classroom.assignment).earliest("pk").pk

    @cached_property
    def previewed_release(self) -> dict[str, Any]:
        preview = ReleasePreview(Gradebook(self._classroom.assignment))
        return {"preview_digest": preview.digest, "close_early": "on"}


class _RequestRunner:
    def __init__(self, classroom: Classroom) -> None:
        self._classroom, self._data, self._stage = classroom, RequestData(classroom), Stage.TERM
        self._clients = {}
        for member, token in classroom.tokens.items():
            headers = {"Host": "localhost", "Authorization": f"Bearer {token}"}
            self._clients[member] = Client(headers=headers)
            self._clients[member].force_login(member.user)

    def measure(self, call: Call, profiler: Callable[[Callable[[], None]], Usage]) -> Usage | None:
        self._advance_to(call.stage)
        is_staff = call.as_staff or call.route.startswith(STAFF)
        client = self._clients[self._classroom.lecturer if is_staff else self._classroom.student]
        cookies, responses, queries = copy.deepcopy(client.cookies), [], []
        if _ANONYMOUS.match(call.route):
            client.cookies.clear()

        def count_query(execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
            queries.append("SAVEPOINT" not in sql)
            return execute(sql, *arguments)

        def visit() -> None:
            responses.append(response := send())
            for _ in response:
                pass

        with _roll_back():
            send = partial(getattr(client, call.method.lower()), **self._build_request(call))
            with connection.execute_wrapper(count_query):
                usage = profiler(visit)
        client.cookies = cookies
        [response] = responses
        if response.status_code == 405 and call not in CALLS:
            return None
        if response.status_code >= 400 or "accounts/login/?next" in response.get("Location", ""):
            errors = re.findall(
                r'(?:errorlist|notice bad|detail").{0,200}', response.text, re.DOTALL
            )
            raise CaseFailedError(f"it answered {response.status_code} {errors}")
        return usage._replace(queries=sum(queries))

    def _build_request(self, call: Call) -> dict[str, Any]:
        def resolve(value: Any) -> Any:
            if isinstance(value, Mapping):
                return {name: resolve(item) for name, item in value.items()}
            return self._data[value.name] if isinstance(value, Ref) else value

        request = {"path": self._data.build_path(call.route), "data": resolve(call.data) or {}}
        return request | ({"content_type": "application/json"} if call.as_json else {})

    def _advance_to(self, stage: Stage) -> None:
        lecturer = self._classroom.lecturer
        if self._stage < Stage.MARKED <= stage:
            import_report_marks(actor=lecturer, content=self._data.marks, replace=True)
            # The sweep never trains the copy-check classifiers, which a release would wait for.
            get_copy_check_jobs(self._classroom.assignment).delete()
            review_all_flags(actor=lecturer)
        if self._stage < Stage.RELEASED <= stage:
            release_marks(actor=lecturer, close_early=True)
        self._stage = stage
