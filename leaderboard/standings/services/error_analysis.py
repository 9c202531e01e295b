"""List a member's errors on classmates' datasets, and the changes since their last submission."""

from collections import Counter
from typing import Any

lazy import pandas as pd

from leaderboard.assignments.models import DataSplit
from leaderboard.datasets.models import Dataset
from leaderboard.jobs.claims import Claim
from leaderboard.standings.models import ErrorAnalysis, LeaderboardRow, unpack_ids
from leaderboard.standings.queries.results import load_predictions, sample_datasets
from leaderboard.submissions.models import Evaluation
from ner_core.error_analysis import (
    Mistake,
    MistakeKind,
    build_vocabulary,
    find_mistakes,
    make_excerpt,
)

MAX_TOKENS = 300_000
_MAX_EXAMPLES = 900
_MIN_EXAMPLES_PER_GROUP = 3
_MAX_COMMON_WORDS = 12
_MAX_CHANGE_EXAMPLES = 10

_MistakesByDataset = dict[Dataset, list[Mistake]]


def analyse_errors(claim: Claim) -> None:
    assignment, member = claim.assignment, claim.job.get_member()
    row = LeaderboardRow.objects.filter(owner=member).first()
    if row is None or row.evaluation is None:
        return
    ranked_ids = set(unpack_ids(assignment.leaderboard.ranked_ids).tolist())
    datasets = Dataset.objects.filter_active().filter(assignment=assignment).exclude(owner=member)
    candidates = [d for d in datasets.select_related("domain").order_by("id") if d.pk in ranked_ids]
    domain_order = [domain["id"] for domain in row.get_domains_worst_first(assignment.leaderboard)]
    sample = list(sample_datasets(candidates, max_tokens=MAX_TOKENS, domain_order=domain_order))
    vocabulary = build_vocabulary(assignment.get_data(DataSplit.TRAINING).corpus)

    def load_mistakes(evaluation: Evaluation) -> _MistakesByDataset:
        labels = dict(load_predictions(evaluation.pk, {dataset.pk for dataset in sample}))
        return {
            d: list(find_mistakes(d.corpus, d.corpus.with_labels(labels[d.pk]), vocabulary))
            for d in sample
            if d.pk in labels
        }

    mistakes = load_mistakes(row.evaluation)
    content = {"datasets": len(mistakes), "of_datasets": len(candidates), **_summarise(mistakes)}
    earlier = Evaluation.objects.filter(
        submission__owner=member,
        submission__number__lt=row.evaluation.submission.number,
        batches__isnull=False,
    )
    if previous := earlier.order_by("submission__number", "id").last():
        changes = _compare_mistakes(load_mistakes(previous), mistakes)
        content["changes"] = {"since": previous.submission.number, **changes}
    with claim.finish_atomically():
        ErrorAnalysis.objects.update_or_create({"key": row.key, "content": content}, member=member)


def _summarise(mistakes: _MistakesByDataset) -> dict[str, Any]:
    """Count `mistakes` by domain and kind, and take examples from those groups round-robin."""
    pairs = [(dataset, mistake) for dataset in mistakes for mistake in mistakes[dataset]]
    words: dict[str, Counter[str]] = {"missed": Counter(), "false": Counter()}
    for dataset, mistake in pairs:
        if (category := mistake.kind.partition(",")[0]) in words:
            excerpt = make_excerpt(dataset.corpus, mistake.start, mistake.end)
            words[category][excerpt.text.lower()] += 1
    records = [(dataset.domain.name, mistake.kind.value) for dataset, mistake in pairs]
    frame = pd.DataFrame(records, columns=["domain", "kind"])
    groups = frame.groupby(["domain", "kind"], sort=False)
    counts = groups.size().unstack(fill_value=0)
    domains = sorted({dataset.domain.name for dataset in mistakes}, key=str.casefold)
    kinds = [kind.value for kind in MistakeKind if kind.value in counts.columns]
    counts = counts.reindex(index=domains, columns=kinds, fill_value=0)
    order = pd.DataFrame({"index_in_group": groups.cumcount(), "group": groups.ngroup()})
    interleaved = order.sort_values(["index_in_group", "group"]).index
    example_count = max(_MAX_EXAMPLES, _MIN_EXAMPLES_PER_GROUP * groups.ngroups)
    return {
        "kinds": kinds,
        "table": dict(zip(domains, counts.to_numpy().tolist(), strict=True)),
        "commonest": {key: words[key].most_common(_MAX_COMMON_WORDS) for key in words},
        "examples": [_make_example(*pairs[index]) for index in interleaved[:example_count]],
    }


def _compare_mistakes(old: _MistakesByDataset, new: _MistakesByDataset) -> dict[str, Any]:
    """Return the mistakes that were fixed and introduced, on the datasets in `old` and `new`."""
    common = [dataset for dataset in new if dataset in old]

    def subtract(left: _MistakesByDataset, right: _MistakesByDataset) -> dict[str, Any]:
        pairs = []
        for dataset in common:
            spans = {(mistake.start, mistake.end) for mistake in right[dataset]}
            pairs += [(dataset, m) for m in left[dataset] if (m.start, m.end) not in spans]
        examples = [_make_example(*pair) for pair in pairs[:_MAX_CHANGE_EXAMPLES]]
        return {"count": len(pairs), "examples": examples}

    return {"datasets": len(common), "mended": subtract(old, new), "new": subtract(new, old)}


def _make_example(dataset: Dataset, mistake: Mistake) -> dict[str, Any]:
    return {
        **make_excerpt(dataset.corpus, mistake.start, mistake.end)._asdict(),
        "kind": mistake.kind,
        "type": mistake.type,
        "found": mistake.found,
        "dataset": dataset.pk,
        "domain": dataset.domain.name,
    }
