"""`nerboard upload`."""

from pathlib import Path

from leaderboard.cli.student.client import Client
from leaderboard.cli.student.output import Json, print_result
from ner_core.errors import format_count
from ner_core.formats.limits import UPLOAD_LIMITS


def upload_dataset(
    file: Path, *, assignment: str | None, corrects: int | None, wait: bool, **fields: str | None
) -> Json:
    with file.open("rb") as source:
        content = source.read(UPLOAD_LIMITS.max_bytes + 1)
    UPLOAD_LIMITS.check_bytes(len(content))
    client = Client()
    target = client.get_assignment(assignment)
    path = f"assignments/{target['slug']}/datasets"
    defaults = {"name": file.stem} if corrects is None else client.get(f"datasets/{corrects}")
    details = {key: defaults.get(key) if text is None else text for key, text in fields.items()}
    dataset = client.upload(path, content, corrects=corrects, **details)
    print_result(
        f"Shared with {target['title']} as dataset {dataset['id']}: {describe_dataset(dataset)}"
    )
    print_result(*(f"note: {note}" for note in dataset["notes"]))
    if reason := dataset.get("exclusion_reason"):
        print_result(f"warning: {reason}")
    if wait:
        dataset = client.poll(f"datasets/{dataset['id']}", "reference", lambda _: "Scoring")
        score = dataset["reference"]
        print_result(
            f"The reference scores {dataset['metric']} P {score['precision']:.3f}  "
            f"R {score['recall']:.3f}  F1 {score['f1']:.3f}"
        )
        if warning := dataset.get("labelling_warning"):
            print_result(f"warning: {warning}")
    return dataset


def describe_dataset(dataset: Json) -> str:
    return f"{dataset['name']} ({dataset['domain']}, {format_count(dataset['tokens'], 'token')})"
