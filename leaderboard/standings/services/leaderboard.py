"""Recompute the leaderboard, and enqueue the evaluations that it still needs."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import numpy as np
from django.db.models import Count
from django.utils import timezone

from leaderboard.assignments.models import ENSEMBLE_NAME, Assignment, Reference
from leaderboard.assignments.queries import get_visible_baselines
from leaderboard.datasets.services.screening import screen_datasets
from leaderboard.jobs.claims import Claim
from leaderboard.jobs.models import JobName
from leaderboard.jobs.services import enqueue_at, sync_jobs
from leaderboard.standings.aggregation import AggregateScores, DatasetPool, nan_to_none
from leaderboard.standings.cells import Cells, unpack_cells
from leaderboard.standings.models import (
    BaselineCells,
    Ensemble,
    EvaluationProgress,
    Leaderboard,
    LeaderboardRow,
    ResultBatch,
    ScoreSnapshot,
    unpack_ids,
)
from leaderboard.standings.queries.results import load_cells, load_rankable_datasets
from leaderboard.standings.services import updates
from leaderboard.standings.services.ensemble import MIN_CANDIDATES
from leaderboard.standings.services.ranking import assign_ranks, can_rank, prepare_row_update
from leaderboard.standings.services.updates import SMALL_CLASS_SIZE, RowState
from leaderboard.submissions.models import Evaluation

# Dataset statistics and the ensemble read every row, so a large class batches its changes.
_ANALYSIS_DELAY = timedelta(minutes=15)


def rank_leaderboard(claim: Claim) -> None:
    screen_datasets(claim)
    assignment = claim.assignment
    board = getattr(assignment, "leaderboard", None) or Leaderboard(assignment=assignment)
    datasets, states = load_rankable_datasets(assignment), updates.load_row_states(assignment)
    old_ranked_ids = bytes(board.ranked_ids)
    next_update_at = updates.advance_updates(board, datasets, states)
    is_ranked = np.isin(datasets["id"], unpack_ids(board.ranked_ids))
    builder = _RowBuilder(board, DatasetPool(assignment, datasets[is_ranked]))
    rows = list(map(builder.build_member_row, states))
    ranked_owners = {row.owner_id for row in rows if can_rank(row)}
    baselines = _load_baseline_cells(assignment)
    ensemble = Ensemble.objects.filter(assignment=assignment).first()
    is_ensemble_stale = ensemble is not None and not ensemble.member_ids <= ranked_owners
    rows[:0] = builder.build_unranked_rows(baselines, None if is_ensemble_stale else ensemble)
    assign_ranks(rows)

    target_ids = unpack_ids(board.target_ids)
    # A failed job is kept, for staff to see and retry.
    runnable = (state for state in states if state.can_run or state.has_failed)
    submission_ids = [s.latest.submission_id for s in runnable if s.count_missing(target_ids)]
    baseline_ids = [
        b.pk for b, cells in baselines.items() if np.setdiff1d(target_ids, cells["dataset"]).size
    ]
    write_rows = prepare_row_update(LeaderboardRow, assignment, rows)
    with claim.finish_atomically():
        board.save()
        write_rows()
        _save_snapshots(builder.recomputed_rows, assignment.metric)
        sync_jobs(JobName.LEADERBOARD_RUN, assignment.pk, submission_ids)
        sync_jobs(JobName.EVALUATE_BASELINE, assignment.pk, baseline_ids)
        if next_update_at:
            enqueue_at(next_update_at, JobName.SCHEDULED_RANKING, assignment.pk)
        if builder.switched_ids:
            _delete_old_batches(builder.switched_ids)
        analysis_at = timezone.now() + _ANALYSIS_DELAY * (len(states) > SMALL_CLASS_SIZE)
        has_changed = builder.recomputed_rows or board.ranked_ids != old_ranked_ids
        if has_changed:
            enqueue_at(analysis_at, JobName.COMPUTE_STATISTICS, assignment.pk)
        needs_ensemble = ensemble or len(ranked_owners) >= MIN_CANDIDATES
        if is_ensemble_stale or (has_changed and needs_ensemble):
            enqueue_at(analysis_at, JobName.SELECT_ENSEMBLE, assignment.pk)


class _RowBuilder:
    """Builds the rows. A row whose pool and cells have not changed keeps its scores."""

    def __init__(self, board: Leaderboard, pool: DatasetPool) -> None:
        self.recomputed_rows: list[LeaderboardRow] = []
        # The old and the new evaluation's id, for each row that has switched evaluation.
        self.switched_ids: list[int] = []
        assignment = self._assignment = board.assignment
        self._board, self._pool = board, pool
        board.domains = _build_columns(assignment, pool)
        self._domain_order = np.searchsorted(pool.domain_ids, [d["id"] for d in board.domains])
        rows = LeaderboardRow.objects.filter(assignment=assignment)
        self._old_rows = {row.owner_id: row for row in rows if row.owner_id}
        # After the release, the reference, baselines and ensemble keep their scores too.
        frozen = rows.filter(owner=None, key=pool.key, unevaluated_dataset_count=0)
        self._frozen_rows = {row.title: row for row in frozen} if assignment.released_at else {}
        batches = ResultBatch.objects.filter(evaluation__submission__owner__assignment=assignment)
        self._batches = dict(batches.values_list("evaluation").annotate(Count("id")))

    def build_unranked_rows(
        self, baselines: Mapping[Reference, Cells], ensemble: Ensemble | None
    ) -> list[LeaderboardRow]:
        """Return the rows of the reference, the `baselines` and the `ensemble`."""
        if not self._board.dataset_count:
            return []
        pool, all_datasets = self._pool, np.ones(len(self._pool.datasets), np.bool_)
        rows = [LeaderboardRow(assignment=self._assignment, key=pool.key)]
        self._set_scores(rows[0], pool.compute_scores(pool.reference_counts, all_datasets))
        cells_by_title = {baseline.title: cells for baseline, cells in baselines.items()}
        if ensemble:
            cells_by_title[ENSEMBLE_NAME] = unpack_cells(ensemble.cells)
        for title, cells in cells_by_title.items():
            row = LeaderboardRow(assignment=self._assignment, title=title, key=pool.key)
            counts, has_run, _ = pool.align_cells(cells)
            if title != ENSEMBLE_NAME:
                row.unevaluated_dataset_count = int((~has_run).sum())
            self._set_scores(row, pool.compute_scores(counts, has_run))
            rows.append(row)
        return [self._frozen_rows.get(row.title, row) for row in rows if row.f1 is not None]

    def build_member_row(self, state: RowState) -> LeaderboardRow:
        displayed, pool = state.displayed, self._pool
        key = f"{pool.key}:{displayed.pk}:{self._batches.get(displayed.pk)}" if displayed else ""
        row = self._old_rows.get(state.latest.submission.owner_id)
        if row and row.evaluation_id and displayed and row.evaluation_id != displayed.pk:
            self.switched_ids += row.evaluation_id, displayed.pk
        if row is None or row.key != key:
            row = LeaderboardRow(assignment=self._assignment, evaluation=displayed, key=key)
        submission = row.submission = (displayed or state.latest).submission
        row.owner = submission.owner
        if displayed and row.pk is None and self._board.dataset_count:
            counts, has_run, failed = pool.align_cells(load_cells(displayed.pk))
            not_own = pool.datasets["owner"] != row.owner.pk
            row.failed_datasets = int((failed & not_own).sum())
            row.unevaluated_dataset_count = int((~has_run & not_own).sum())
            since = submission.received_at.timestamp()
            self._set_scores(row, pool.compute_scores(counts, has_run & not_own, since=since))
            self.recomputed_rows.append(row)
        missing = state.count_missing(unpack_ids(self._board.ranked_ids))
        row.evaluated_dataset_count = self._board.dataset_count - missing if missing else None
        row.is_paused = state.is_over_cpu_quota and bool(missing)
        return row

    def _set_scores(self, row: LeaderboardRow, scores: AggregateScores) -> None:
        comparison_fields = ("gap", "p_value", "later_f1") if row.owner or row.title else ()
        for name in ("f1", "other_f1", "low", "high", *comparison_fields):
            setattr(row, name, nan_to_none(getattr(scores, name)))
        row.domain_f1 = list(map(nan_to_none, scores.by_domain[self._domain_order].tolist()))
        candidates = [
            (f1, domain["name"])
            for f1, domain in zip(row.domain_f1, self._board.domains, strict=True)
            if f1 is not None and (domain["counts"] or self._board.is_pooled)
        ]
        row.worst_f1, row.worst_domain = min(candidates, default=(None, ""))


def _load_baseline_cells(assignment: Assignment) -> dict[Reference, Cells]:
    baselines = get_visible_baselines(assignment)
    stored = BaselineCells.objects.filter(baseline__in=baselines)
    packed = dict(stored.values_list("baseline", "cells"))
    return {baseline: unpack_cells(packed.get(baseline.pk, b"")) for baseline in baselines}


def _build_columns(assignment: Assignment, pool: DatasetPool) -> list[dict[str, Any]]:
    """Return the value of `Leaderboard.domains`, with the ranked domains first."""
    names = dict(assignment.domains.values_list("id", "name"))
    pairs = zip(pool.domain_ids.tolist(), pool.is_domain_ranked.tolist(), strict=True)
    columns = [{"id": pk, "name": names[pk], "counts": is_ranked} for pk, is_ranked in pairs]
    return sorted(columns, key=lambda column: (not column["counts"], column["name"].casefold()))


def _delete_old_batches(switched_ids: list[int]) -> None:
    """Delete the owners' retired results, except `switched_ids`, which error analysis compares."""
    owners = Evaluation.objects.filter(pk__in=switched_ids).values("submission__owner")
    # An evaluation that is not retired can become active again without a rerun.
    retired = Evaluation.objects.filter(submission__owner__in=owners, is_retired=True)
    for model in (ResultBatch, EvaluationProgress):
        model.objects.filter(evaluation__in=retired.exclude(pk__in=switched_ids)).delete()


def _save_snapshots(rows: list[LeaderboardRow], metric: str) -> None:
    snapshots = (
        ScoreSnapshot(submission=row.submission, metric=metric, f1=row.f1, gap=row.gap)
        for row in rows
        if row.submission and row.f1 is not None and row.gap is not None
    )
    ScoreSnapshot.objects.bulk_create(
        snapshots,
        update_conflicts=True,
        unique_fields=["submission"],
        update_fields=["metric", "f1", "gap"],
    )
