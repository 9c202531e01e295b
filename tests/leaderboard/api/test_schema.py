"""Property-based tests that schemathesis generates from the OpenAPI schema."""

from dataclasses import replace
from functools import partial

import schemathesis
from django.core import signals
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from leaderboard.accounts.services import api_rate_limits
from leaderboard.accounts.services.api_rate_limits import WRITE_LIMIT
from leaderboard.accounts.services.tokens import create_token
from tests.support import factories

FAST_SETTINGS = settings(
    max_examples=8,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)


def test_no_endpoint_responds_with_a_server_error(
    student, classmate, tutor, run_pending_jobs, monkeypatch, request
):
    classmate.share_dataset()
    existing = {
        "slug": "titles",
        "dataset_id": student.share_dataset().pk,
        "submission_id": student.submit_archive(factories.make_word_archive("Mayor")).pk,
        "report_id": student.member.reports.get().pk,
        "token_id": student.user.tokens.get().pk,
    }
    run_pending_jobs()
    draft = student.api.post("/api/v1/assignments/titles/drafts", {"text": "Mayor Osei spoke."})
    existing["draft_id"] = draft.json()["id"]
    monkeypatch.setattr(api_rate_limits, "WRITE_LIMIT", replace(WRITE_LIMIT, calls=10**9))
    # As Django's own test client does, or a request would close the test's transaction.
    for signal in (signals.request_started, signals.request_finished):
        signal.disconnect(close_old_connections)
        request.addfinalizer(partial(signal.connect, close_old_connections))

    tokens = [
        {"Authorization": f"Bearer {create_token(person.user)}"} for person in (student, tutor)
    ]
    schema = schemathesis.openapi.from_wsgi(
        "/api/v1/openapi.json", get_wsgi_application(), headers=tokens[0]
    )
    failures, succeeded = [], set()
    for result in schema.get_all_operations():
        operation = result.ok()
        cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in GenerationMode)

        @FAST_SETTINGS
        @given(case=cases, headers=st.sampled_from(tokens), path_choice=st.integers(0, 4))
        def send_request(case, headers, path_choice):
            # Mostly use existing ids, or nearly every response would be a 404.
            if path_choice < 4:
                case.path_parameters = {name: existing[name] for name in case.path_parameters}
            with transaction.atomic():
                response = case.call(headers=headers)
                transaction.set_rollback(True)
            if response.status_code >= 500:
                failures.append(case.as_curl_command())
            elif response.status_code < 300:
                succeeded.add(case.operation.label)

        send_request()
    assert failures == []
    assert len(succeeded) >= 25
