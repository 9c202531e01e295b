"""`nerboard submit`, and a submission's receipt and verdict."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import click

from leaderboard.cli.student.archive import read_or_pack
from leaderboard.cli.student.client import Client
from leaderboard.cli.student.output import (
    Json,
    format_time,
    is_json_requested,
    mark_failed,
    print_result,
)
from ner_core.errors import InputError
from ner_core.runner.archive import read_archive

_MAX_LOG_LINES = 20


def submit_path(
    path: Path, *, assignment: str | None, exclude: Sequence[str], wait: bool, accept_penalty: bool
) -> Json:
    content = read_or_pack(path, exclude)
    is_report = path.is_file() and path.suffix.lower() == ".pdf"
    if not is_report:
        read_archive(content)
    client = Client()
    target = client.get_assignment(assignment)
    if target["why_closed"]:
        raise InputError(target["why_closed"])
    if target["penalty_percent"] and not accept_penalty:
        _confirm_penalty(target, is_report)
        accept_penalty = True
    endpoint = f"assignments/{target['slug']}/{'report' if is_report else 'submissions'}"
    receipt = client.upload(endpoint, content, accept_penalty=accept_penalty)
    if receipt["sha256"] != hashlib.sha256(content).hexdigest():
        raise InputError("What the site received is not what was sent. Submit it again.")
    show_receipt(receipt, target)
    return receipt if is_report else show_verdict(client, receipt, wait=wait)


def show_receipt(receipt: Json, assignment: Json) -> None:
    title = "Report"
    if "number" in receipt:
        title = f"Submission {receipt['number']} (id {receipt['id']})"
    received = format_time(receipt["received_at"], assignment["time_zone"])
    print_result(
        f"{title} for {assignment['title']}",
        f"  Received  {received}, {describe_lateness(receipt)}",
        f"  SHA-256   {receipt['sha256']}",
    )


def show_verdict(client: Client, submission: Json, *, wait: bool) -> Json:
    if wait and not submission["verdict"]:
        path = f"submissions/{submission['id']}"
        submission = client.poll(path, "verdict", lambda latest: latest["message"])
    print_result(*(f"warning: {warning}" for warning in submission["warnings"]))
    if not (verdict := submission["verdict"]):
        print_result(
            submission["message"],
            f"For its verdict, run: nerboard status {submission['id']} --wait",
        )
        return submission
    if verdict != "ok":
        mark_failed()
        for program, log in submission["logs"].items():
            _show_log(program, log)
    print_result(*f"{verdict}{submission['message'] and ': '}{submission['message']}".splitlines())
    print_result(
        "This is your active submission." if submission["counts"] else "Another one is active."
    )
    # A server of an earlier version does not send this field.
    for failure in submission.get("dataset_failures", []):
        print_result(*f"On dataset {failure['dataset_id']}: {failure['message']}".splitlines())
        _show_log("tester.py", failure["log"])
    return submission


def _show_log(program: str, log: str) -> None:
    if lines := log.expandtabs().splitlines()[-_MAX_LOG_LINES:]:
        print_result(f"{program} printed:", *(f"  {line}" for line in lines))


def describe_lateness(receipt: Json) -> str:
    penalty = receipt["penalty_percent"]
    return f"late, at a cost of {penalty}%" if penalty else "with no penalty"


def _confirm_penalty(assignment: Json, is_report: bool) -> None:
    marks = "the report's marks" if is_report else "the marks"
    cost = f"This is late, and costs {assignment['penalty_percent']}% of {marks}."
    if assignment["has_report" if is_report else "counting_submission"]:
        cost += f" It {'replaces' if is_report else 'can replace'} your earlier one."
    if is_json_requested() or not click.confirm(f"{cost} Submit it?", err=True):
        raise InputError(f"Nothing was submitted. {cost} To go ahead, add --accept-penalty.")
