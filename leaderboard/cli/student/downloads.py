"""`nerboard download`. Datasets are immutable, so an existing file is not downloaded again."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import regex
from rich.progress import BarColumn, MofNCompleteColumn, TimeRemainingColumn

from leaderboard.cli.student.client import ApiError, Client
from leaderboard.cli.student.output import (
    Json,
    create_progress,
    mark_failed,
    print_note,
    print_result,
)
from leaderboard.common.text import make_file_stem
from ner_core.errors import InputError, format_count, format_list, quote
from ner_core.formats import WRITERS

_MAX_CONCURRENT_DOWNLOADS = 4
_DATASET_FILE = regex.compile(r"dataset-(\d+)(?:-[\w-]*)?(\.\w+)")


def download_files(
    items: tuple[str, ...],
    *,
    assignment: str | None,
    directory: Path | None,
    format: str,
    domain: str,
) -> Json:
    extension, client = _get_extension(format), Client()
    ids = [item for item in items if item.isdecimal()]
    slug = client.get_assignment(assignment)["slug"] if len(ids) < len(items) else ""
    datasets = [client.get(f"datasets/{int(key)}") for key in ids]
    if "all" in items:
        datasets += _list_datasets(client, slug, domain)
    directory = directory or Path(f"{make_file_stem(slug)}-datasets" if "all" in items else "")
    directory.mkdir(parents=True, exist_ok=True)

    existing = _find_dataset_files(directory, extension)
    names = {int(dataset["id"]): dataset["name"] for dataset in datasets}
    sources = {
        directory / (make_file_stem(f"dataset {key} {name}") + extension): f"datasets/{key}"
        for key, name in names.items()
        if key not in existing
    }
    for item, name in (("training", f"training{extension}"), ("starter-kit", "starter-kit.tar.gz")):
        if item in items:
            sources[directory / name] = f"assignments/{slug}/{item}"
    failures = _fetch_all(client, sources, format)

    fetched = [str(path) for path in sources if str(path) not in failures]
    kept = sum(key in existing for key in names)
    stale_ids = sorted(existing.keys() - names) if "all" in items and not domain else []
    stale = [str(existing[key]) for key in stale_ids]
    summary = (
        fetched[0] if len(fetched) == 1 else f"{format_count(len(fetched), 'file')} to {directory}/"
    )
    suffix = f"; {kept:,} already there" if kept else ""
    print_result((f"Downloaded {summary}" if fetched else "Nothing new") + suffix)
    if stale:
        print_result(f"No longer shared, so you may want to delete: {format_list(stale)}")
    if failures:
        print_note(*(f"Error: {path}: {problem}" for path, problem in failures.items()))
        mark_failed()
    return {"downloaded": fetched, "kept": kept, "no_longer_shared": stale, "failed": failures}


def download_merged_file(
    *, assignment: str | None, directory: Path | None, format: str, domain: str
) -> Json:
    """Save the datasets as one file in `directory`, and print each sentence that it omits."""
    extension, client = _get_extension(format), Client()
    slug = client.get_assignment(assignment)["slug"]
    endpoint, query = f"assignments/{slug}/datasets", {"format": format, "domain": domain}
    response = client.request("GET", f"{endpoint}/download", params=query | {"merged": "true"})
    has_omissions = "Nerboard-Omitted" in response.headers
    omissions = client.get_items(f"{endpoint}/omissions", **query) if has_omissions else []
    path = (directory or Path()) / (make_file_stem(f"{slug} datasets {domain}") + extension)
    path.parent.mkdir(parents=True, exist_ok=True)
    if problem := _save_file(path, response.content):
        raise InputError(f"{path}: {problem}")
    suffix = f", without {format_count(len(omissions), 'sentence')}" if omissions else ""
    print_result(f"Downloaded {path}{suffix}", *(omission["message"] for omission in omissions))
    return {"downloaded": [str(path)], "omitted": omissions}


def _get_extension(format: str) -> str:
    if format not in WRITERS:
        raise InputError(f"There is no such format; choose one of {', '.join(WRITERS)}.")
    return WRITERS[format].extension


def _save_file(path: Path, content: bytes) -> str:
    """Write `content` to `path` and return "", or return why an existing file prevents that."""
    if path.exists() and path.read_bytes() != content:
        return "a different file has this name; move it away first"
    # Rename only when complete, so that the next run repeats an interrupted download.
    partial_path = path.with_name(f".{path.name}.part")
    partial_path.write_bytes(content)
    partial_path.replace(path)
    return ""


def _list_datasets(client: Client, slug: str, domain: str) -> list[Json]:
    datasets = client.get_items(f"assignments/{slug}/datasets", domain=domain)
    if domain and not datasets:
        names = (
            format_list(client.get(f"assignments/{slug}/domains")["items"], limit=20) or "none yet"
        )
        raise InputError(f"No dataset has the domain {quote(domain)}. The domains are: {names}.")
    return datasets


def _fetch_all(client: Client, sources: dict[Path, str], format: str) -> dict[str, str]:
    """Download `sources`, continuing past rejected ones, and return the error for each of those."""

    def fetch(path: Path) -> str:
        try:
            response = client.request("GET", f"{sources[path]}/download", params={"format": format})
        except ApiError as error:
            if error.status == 401:
                raise
            return " ".join(error.problems)
        return _save_file(path, response.content)

    bar = create_progress(BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with ThreadPoolExecutor(_MAX_CONCURRENT_DOWNLOADS) as pool, bar:
        try:
            results = pool.map(fetch, sources)
            problems = list(bar.track(results, len(sources), description="Downloading"))
        finally:
            pool.shutdown(cancel_futures=True)
    return {str(path): problem for path, problem in zip(sources, problems, strict=True) if problem}


def _find_dataset_files(directory: Path, extension: str) -> dict[int, Path]:
    matches = ((_DATASET_FILE.fullmatch(path.name), path) for path in directory.iterdir())
    return {int(match[1]): path for match, path in matches if match and match[2] == extension}
