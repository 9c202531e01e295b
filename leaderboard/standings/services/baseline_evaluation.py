"""Run a baseline on the datasets that it has no result for."""

import time

import numpy as np

from leaderboard.assignments.services.reference_training import load_predictor
from leaderboard.datasets.models import Dataset
from leaderboard.jobs.claims import Claim
from leaderboard.jobs.models import JobName
from leaderboard.jobs.services import enqueue
from leaderboard.standings.cells import make_cell, unpack_cells
from leaderboard.standings.models import BaselineCells, unpack_ids
from ner_core.scoring import score

# After this long a job stores its results and ends, so that a new reference can be trained.
_TIME_SLICE_SECONDS = 10
_MAX_PER_JOB = 900


def evaluate_baseline(claim: Claim) -> None:
    assignment, baseline = claim.assignment, claim.job.get_reference()
    stored = getattr(baseline, "results", None) or BaselineCells(baseline=baseline)
    cells, predict = [unpack_cells(stored.cells)], load_predictor(baseline, claim)
    missing_ids = np.setdiff1d(unpack_ids(assignment.leaderboard.target_ids), cells[0]["dataset"])
    deadline = time.monotonic() + _TIME_SLICE_SECONDS
    datasets = Dataset.objects.only("corpus_file").in_bulk(missing_ids[:_MAX_PER_JOB].tolist())
    for dataset_id, dataset in sorted(datasets.items()):
        scores = score(dataset.corpus, predict(dataset.corpus))
        cells.append(make_cell(dataset_id, scores, failed=False, joined=False))
        if time.monotonic() > deadline:
            break
    stored.cells = np.concatenate(cells).tobytes()
    with claim.finish_atomically():
        stored.save()
        enqueue(JobName.RANK_LEADERBOARD, assignment.pk)
