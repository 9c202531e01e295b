"""Compute the effects of a data change, in a worker, for the lecturer to confirm."""

from operator import itemgetter
from typing import Any

import numpy as np
from django.db.models import QuerySet
from django.utils import timezone
lazy import pandas as pd

from leaderboard.assignments.models import Assignment, DataChangeStage, DataSplit
from leaderboard.assignments.queries import get_overlap_warnings
from leaderboard.common.scores import COUNT_NAMES
from leaderboard.jobs.claims import Claim
from leaderboard.marking.services.mark_changes import preview_mark_changes
from leaderboard.staff.services.data_changes.activation import DataChangeEffect, DataChangePlan
from leaderboard.submissions.models import ROUND_COUNT, Run, Submission
from leaderboard.submissions.queries import active
from leaderboard.submissions.services.rescoring import Rescorer
from ner_core.error_analysis import make_excerpt
from ner_core.runner.archive import TESTER_FILE

_MAX_EXAMPLES = 100


def preview_change(claim: Claim) -> None:
    """Store the preview. It refers to people by id, so that it needs no erasure."""
    assignment, change = claim.assignment, claim.job.get_data_change()
    plan = DataChangePlan(change)
    preview: dict[str, Any] = {
        "effect": plan.effect,
        "overlaps": list(get_overlap_warnings(*(plan.old | plan.new).values())),
    }
    if plan.effect == DataChangeEffect.RESCORE:
        preview["tests"] = [_preview_correction(assignment, r) for r in plan.rescorings]
        preview["marks"] = _compute_mark_deltas(assignment, plan)
    else:
        preview |= _preview_reruns(assignment, plan)
    change.stage, change.preview = DataChangeStage.PREVIEWED, preview
    change.previewed_at = timezone.now()
    with claim.finish_atomically():
        change.save()


def _preview_correction(assignment: Assignment, rescoring: Rescorer) -> dict[str, Any]:
    corpus = rescoring.new.corpus
    before, after = rescoring.old.corpus.require_labels(), corpus.require_labels()
    indices = np.flatnonzero(before.mask_differences(after)).tolist()
    examples = [
        make_excerpt(corpus, index, index + 1)._asdict()
        | {"place": corpus.locate_token(index), "was": before[index], "becomes": after[index]}
        for index in indices[:_MAX_EXAMPLES]
    ]
    deltas = _compute_submission_deltas(assignment, rescoring)
    changed = [delta for delta in deltas if delta["change"]]
    return {
        "title": str(rescoring.new),
        "labels_changed": len(indices),
        "examples": examples,
        "reference": _compute_reference_delta(assignment, rescoring),
        "scored": len(deltas),
        "moves": sorted(changed, key=itemgetter("change", "submission")),
    }


def _compute_submission_deltas(assignment: Assignment, rescoring: Rescorer) -> list[dict[Any, Any]]:
    """Return each active submission's best F1 before and after. The best round can change."""
    submissions = active.get_graded_or_contest_submissions(assignment)
    submission_ids = dict(submissions.values_list("evaluation", "id"))
    get_score = assignment.metric.get_score
    records = [
        (submission_ids[run.evaluation_id], get_score(run.scores).f1, get_score(scores).f1)
        for run in Run.objects.filter(test=rescoring.old).only("evaluation", *COUNT_NAMES)
        if run.evaluation_id in submission_ids and (scores := rescoring.run_scores.get(run.pk))
    ]
    rounds = pd.DataFrame(records, columns=["submission", "before", "after"])
    best = rounds.groupby("submission", as_index=False).max()
    return best.assign(change=best["after"] - best["before"]).to_dict("records")


def _compute_reference_delta(
    assignment: Assignment, rescoring: Rescorer
) -> dict[str, float] | None:
    reference = assignment.get_active_reference()
    stored = reference.hidden_scores.filter(test=rescoring.old).first() if reference else None
    if stored is None or stored.pk not in rescoring.reference_scores:
        return None
    score_pair = stored.scores, rescoring.reference_scores[stored.pk]
    return _make_delta(*(assignment.metric.get_score(scores).f1 for scores in score_pair))


def _make_delta(before: float, after: float) -> dict[str, float]:
    return {"before": before, "after": after, "change": after - before}


def _compute_mark_deltas(assignment: Assignment, plan: DataChangePlan) -> list[dict[str, Any]]:
    return [
        {
            "student": change.student.pk,
            "ranks": [change.before.rank, change.after.rank],
            **_make_delta(float(change.before.total), float(change.after.total)),
        }
        for change in preview_mark_changes(assignment, plan.apply)
        if change.before
    ]


def _preview_reruns(assignment: Assignment, plan: DataChangePlan) -> dict[str, Any]:
    submissions = active.get_graded_or_contest_submissions(assignment)
    is_retrained = plan.effect == DataChangeEffect.RETRAIN
    targets = active.get_potentially_active_submissions(assignment) if is_retrained else submissions
    before, after = set(assignment.labels), set(plan.change.labels)
    return {
        "submissions": targets.count(),
        "rounds": ROUND_COUNT * submissions.count(),
        "cpu_minutes": _estimate_cpu_seconds(submissions, is_retrained) / 60,
        "datasets": assignment.datasets.filter_active().count(),
        "misfits": len(plan.find_incompatible_datasets()),
        "labels_added": sorted(after - before),
        "labels_dropped": sorted(before - after),
    }


def _estimate_cpu_seconds(submissions: QuerySet[Submission], is_retrained: bool) -> float:
    """Sum the previous runs' CPU time. Count training once, though both tests' runs record it."""
    runs = Run.objects.filter(evaluation__active_for__in=submissions)
    if not is_retrained:
        runs = runs.exclude(test__data_split=DataSplit.TRAINING)
    seconds = 0.0
    for data_split, programs in runs.values_list("test__data_split", "programs").iterator():
        for program in programs:
            if program["name"] == TESTER_FILE or data_split != DataSplit.OUT_OF_DOMAIN:
                seconds += program["cpu_seconds"]
    return seconds
