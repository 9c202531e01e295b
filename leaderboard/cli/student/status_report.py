"""`nerboard status`."""

from leaderboard.cli.student.client import ApiError, Client
from leaderboard.cli.student.datasets import describe_dataset
from leaderboard.cli.student.output import Json, format_time, print_result
from leaderboard.cli.student.submissions import describe_lateness, show_receipt, show_verdict
from ner_core.errors import InputError

_RECENT_SUBMISSION_COUNT = 5


def show_status(*, submission: int | None, assignment: str | None, wait: bool) -> Json:
    client = Client()
    if submission is not None:
        details = client.get(f"submissions/{submission}")
        show_receipt(details, client.get_assignment(details["assignment"]))
        return show_verdict(client, details, wait=wait)
    target = client.get_assignment(assignment)
    base_path = f"assignments/{target['slug']}"
    submissions = client.get_items(f"{base_path}/submissions", mine=True)
    if wait:
        if not submissions:
            raise InputError("You have no submission to wait for.")
        return show_status(submission=submissions[-1]["id"], assignment=None, wait=True)
    datasets = client.get_items(f"{base_path}/datasets", mine=True)
    mark = _get_mark(client, base_path) if target["released"] else None
    _show_assignment(target, mark)
    _show_datasets(target, datasets)
    _show_submissions(target, submissions)
    print_result("", target["next_step"])
    return target | {"datasets": datasets, "submissions": submissions, "mark": mark}


def _get_mark(client: Client, base_path: str) -> Json | None:
    try:
        return client.get(f"{base_path}/mark")
    except ApiError as error:
        if error.status != 404:
            raise
        return None


def _show_assignment(assignment: Json, mark: Json | None) -> None:
    due = format_time(assignment["due_at"], assignment["time_zone"], "%a %d %b %Y, %H:%M %Z")
    if assignment["penalty_percent"] and not assignment["why_closed"]:
        due += f"; submitting now costs {assignment['penalty_percent']}%"
    print_result(f"{assignment['title']}, as {assignment['pseudonym']}", f"  Due          {due}")
    print_result(f"  Report       {'submitted' if assignment['has_report'] else 'none yet'}")
    if assignment["f1"] is not None:
        rank = f"rank {assignment['rank']}, " if assignment["rank"] else ""
        print_result(f"  Leaderboard  {rank}{assignment['metric']} F1 {assignment['f1']:.3f}")
    if mark:
        bonus = f", or {mark['total']:g} with a bonus of {mark['bonus']:g}" if mark["bonus"] else ""
        print_result(f"  Mark         {mark['mark']:g}{bonus}")


def _show_datasets(assignment: Json, datasets: list[Json]) -> None:
    print_result("", f"Datasets: {len(datasets)} of {assignment['dataset_limit']}")
    for dataset in datasets:
        score = dataset["reference"]
        f1 = f"reference's {dataset['metric']} F1 {score['f1']:.3f}" if score else "not scored yet"
        print_result(f"  id {dataset['id']:<5} {describe_dataset(dataset)}, {f1}")


def _show_submissions(assignment: Json, submissions: list[Json]) -> None:
    print_result("", f"Submissions: {len(submissions)}")
    for submission in submissions:
        is_active = submission["id"] == assignment["counting_submission"]
        if is_active or submission in submissions[-_RECENT_SUBMISSION_COUNT:]:
            received = format_time(submission["received_at"], assignment["time_zone"])
            verdict = submission["verdict"] or "waiting"
            parts = [verdict, describe_lateness(submission), *["active"] * is_active]
            print_result(f"  id {submission['id']:<5} {received}  {', '.join(parts)}")
