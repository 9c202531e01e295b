"""Score each new dataset with the reference."""

import time

from django.db.models import F

from leaderboard.assignments.services.reference_training import compute_score_fields, load_predictor
from leaderboard.datasets.models import Dataset, ReferenceScore
from leaderboard.jobs.claims import Claim
from leaderboard.jobs.models import JobName
from leaderboard.jobs.services import enqueue
from ner_core.screening import is_partly_labelled

# After this time a job stores its scores, so that the first upload of a burst does not wait.
_MAX_BATCH_SECONDS = 0.3


def score_datasets(claim: Claim) -> None:
    assignment = claim.assignment
    reference = assignment.get_active_reference()
    if reference is None:
        return  # Training enqueues this job again when it ends.
    stored_scores = ReferenceScore.objects.filter(reference__assignment=assignment)
    stored_scores.filter(reference__lt=reference, is_stale=False).update(is_stale=True)
    predict = load_predictor(reference, claim)
    pending = (
        Dataset.objects.filter(assignment=assignment)
        .exclude(reference_score__reference=reference)
        # A new upload is scored before datasets that only await a new reference's score.
        .order_by(F("reference_score").asc(nulls_first=True), "id")
    )
    scores: list[ReferenceScore] = []
    deadline = time.monotonic() + _MAX_BATCH_SECONDS
    for dataset in pending[:100]:
        predicted = predict(dataset.corpus)
        fields = compute_score_fields(dataset.corpus, predicted)
        fields["is_partly_labelled"] = is_partly_labelled(dataset.corpus, predicted)
        scores.append(ReferenceScore(dataset=dataset, reference=reference, **fields))
        if time.monotonic() > deadline:
            break
    with claim.finish_atomically():
        ReferenceScore.objects.filter(dataset__in=[score.dataset for score in scores]).delete()
        ReferenceScore.objects.bulk_create(scores)
        if pending.filter(reference_score=None).exists():
            enqueue(JobName.SCORE_DATASETS, assignment.pk)
        elif pending.exists():
            enqueue(JobName.RESCORE_DATASETS, assignment.pk)
        else:
            enqueue(JobName.RANK_LEADERBOARD, assignment.pk)
