"""The class ensemble: the vote of students' stored predictions that a genetic search finds best.

It is selected on the datasets of half the contributors and scored on the other half's, since one
person's datasets are often alike.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leaderboard.assignments.models import ENSEMBLE_NAME, Assignment
from leaderboard.common.plots import compute_box_statistics
from leaderboard.common.scores import Metric
from leaderboard.datasets.models import Dataset
from leaderboard.jobs.claims import Claim
from leaderboard.jobs.models import JobName
from leaderboard.jobs.services import enqueue
from leaderboard.standings.aggregation import DatasetPool, nan_to_none
from leaderboard.standings.cells import Cells, make_cell
from leaderboard.standings.models import Ensemble, Ids, LeaderboardRow
from leaderboard.standings.queries import results
from leaderboard.standings.queries.leaderboard import get_ranked_rows
from ner_core.classifiers.genetic import select_members
from ner_core.classifiers.voting import ABSTAIN, vote
from ner_core.corpus import OUTSIDE, Column, compute_offsets, join_corpora
from ner_core.scoring import score

MIN_CANDIDATES = 3
# These bound the time and the memory, however large the class.
_MAX_CANDIDATES = 30
_MAX_SELECTION_TOKENS, _MAX_SCORING_TOKENS = 150_000, 300_000


class _Voter(NamedTuple):
    evaluation: int
    owner: int


def select_ensemble(claim: Claim) -> None:
    assignment = claim.assignment
    ensemble = _build_ensemble(assignment, claim)
    with claim.finish_atomically():
        Ensemble.objects.filter(assignment=assignment).delete()
        if ensemble:
            ensemble.save()
        get_ranked_rows(LeaderboardRow, assignment).filter(title=ENSEMBLE_NAME).update(key="")
        enqueue(JobName.RANK_LEADERBOARD, assignment.pk)


def _build_ensemble(assignment: Assignment, claim: Claim) -> Ensemble | None:
    pool = results.load_ranked_pool(assignment)
    rows = get_ranked_rows(LeaderboardRow, assignment).exclude(rank=None).order_by("owner")
    complete_rows = rows.filter(unevaluated_dataset_count=0)
    voters = [_Voter(*row) for row in complete_rows.values_list("evaluation", "owner")]
    dataset_ids, owner_ids = pool.datasets["id"], pool.datasets["owner"]
    is_held_out = np.isin(owner_ids, np.unique(owner_ids)[1::2])
    selection_set = _load_sample(assignment, dataset_ids[~is_held_out], _MAX_SELECTION_TOKENS)
    scoring_set = _load_sample(assignment, dataset_ids[is_held_out], _MAX_SCORING_TOKENS)
    if len(voters) < MIN_CANDIDATES or not (selection_set and scoring_set):
        return None

    # Not by rank, which depends on the held-out datasets.
    voters.sort(key=lambda voter: -(_compute_f1(pool, voter, dataset_ids[~is_held_out]) or 0))
    candidates = voters[:_MAX_CANDIDATES]
    domains = np.concatenate([np.full(d.token_count, d.domain_id) for d in selection_set])
    gold = join_corpora([dataset.corpus for dataset in selection_set])
    selection = select_members(
        [_load_votes(voter, selection_set, claim) for voter in candidates],
        gold.require_labels(),
        None if assignment.leaderboard.is_pooled else domains,
        span_offsets=gold.offsets if assignment.metric == Metric.SPAN else None,
        progress=lambda _: claim.checkpoint(),
    )

    members = [candidates[index] for index in selection.members]
    scoring_set = [d for d in scoring_set if any(m.owner != d.owner_id for m in members)]
    if not scoring_set:
        return None
    votes = [_load_votes(member, scoring_set, claim) for member in members]
    cells = _score_labels(vote(votes, selection.weights), scoring_set)
    return Ensemble(
        assignment=assignment,
        cells=cells.tobytes(),
        members=[
            (member.owner, weight, _compute_f1(pool, member, cells["dataset"]))
            for member, weight in zip(members, selection.weights, strict=True)
        ],
        candidate_count=len(candidates),
        selection_dataset_count=len(selection_set),
        scoring_dataset_count=len(scoring_set),
        best_by_generation=selection.best_by_generation,
        population_statistics=compute_box_statistics(selection.last_population),
    )


def _load_sample(assignment: Assignment, dataset_ids: Ids, max_tokens: int) -> list[Dataset]:
    id_set = set(dataset_ids.tolist())
    fields = ("assignment", "corpus_file", "owner", "domain", "token_count")
    datasets = [d for d in assignment.datasets.only(*fields).order_by("id") if d.pk in id_set]
    return list(results.sample_datasets(datasets, max_tokens=max_tokens))


def _compute_f1(pool: DatasetPool, voter: _Voter, dataset_ids: Ids) -> float | None:
    """Return the leaderboard F1 that `voter` would have on `dataset_ids` alone."""
    counts = pool.align_cells(results.load_cells(voter.evaluation)).counts
    mask = np.isin(pool.datasets["id"], dataset_ids) & (pool.datasets["owner"] != voter.owner)
    return nan_to_none(pool.compute_f1(counts, mask))


def _load_votes(voter: _Voter, datasets: Sequence[Dataset], claim: Claim) -> Column:
    """Return the labels of `voter`: ABSTAIN on its owner's datasets, OUTSIDE where it failed."""
    claim.checkpoint()
    other_ids = {dataset.pk for dataset in datasets if dataset.owner_id != voter.owner}
    predictions = dict(results.load_predictions(voter.evaluation, other_ids))

    def make_default(dataset: Dataset) -> Column:
        label = OUTSIDE if dataset.pk in other_ids else ABSTAIN
        return Column((label,), np.zeros(dataset.token_count, np.int32))

    return Column.from_columns([predictions.get(d.pk) or make_default(d) for d in datasets])


def _score_labels(labels: Column, datasets: Sequence[Dataset]) -> Cells:
    """Return a cell for each of `datasets`, whose predictions are concatenated in `labels`."""
    parts = np.split(labels.codes, compute_offsets(d.token_count for d in datasets)[1:-1])
    cells = []
    for dataset, codes in zip(datasets, parts, strict=True):
        scores = score(dataset.corpus, dataset.corpus.with_labels(Column(labels.values, codes)))
        cells.append(make_cell(dataset.pk, scores, failed=False, joined=False))
    return np.concatenate(cells)
