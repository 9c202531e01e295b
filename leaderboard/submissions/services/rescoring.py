"""Update the stored runs when the staff data that they depend on is replaced."""

from collections import defaultdict
from functools import cache
from typing import Any

from django.db.models import QuerySet

from leaderboard.assignments.models import HIDDEN_TESTS, Assignment, ReferenceHiddenScore, StaffData
from leaderboard.common.scores import to_count_fields
from leaderboard.submissions.models import Evaluation, Run
from leaderboard.submissions.queries.flags import get_prediction_flags
from ner_core.packing import unpack_predictions
from ner_core.runner.verdicts import Verdict
from ner_core.scoring import Scores, score


class Rescorer:
    """Scores the stored predictions for the hidden test `old` against the labels of `new`.

    The constructor does the scoring, so that the transaction that saves the scores is short.
    """

    def __init__(self, old: StaffData, new: StaffData) -> None:
        self.old, self.new = old, new
        self._runs = Run.objects.filter(test=old, evaluation__active_for__isnull=False)
        self._references = ReferenceHiddenScore.objects.filter(test=old)
        self.run_scores: dict[int, Scores] = {}
        self.reference_scores: dict[int, Scores] = {}
        self._tables: list[tuple[QuerySet[Any], dict[int, Scores]]] = [
            (self._runs.filter(verdict=Verdict.OK), self.run_scores),
            (self._references, self.reference_scores),
        ]
        self._score_new_rows()

    def save_scores(self) -> None:
        self._score_new_rows()
        for rows, scores_by_id in self._tables:
            ids_by_scores = defaultdict(list)
            for pk, scores in scores_by_id.items():
                ids_by_scores[scores].append(pk)
            for scores, ids in ids_by_scores.items():
                rows.model.objects.filter(pk__in=ids).update(**to_count_fields(scores))
        self._runs.update(test=self.new)
        self._references.update(test=self.new)

    def _score_new_rows(self) -> None:
        gold = self.new.corpus

        @cache  # A submission's three rounds often have the same predictions.
        def score_predictions(packed: bytes) -> Scores:
            return score(gold, gold.with_labels(unpack_predictions(packed)[0]))

        for rows, scores_by_id in self._tables:
            new_ids = set(rows.values_list("pk", flat=True)) - scores_by_id.keys()
            for pk, packed in rows.filter(pk__in=new_ids).values_list("pk", "predictions"):
                scores_by_id[pk] = score_predictions(bytes(packed))


def archive_hidden_runs(assignment: Assignment) -> None:
    """Move the hidden runs to new, retired evaluations. Ranking the contest enqueues new runs."""
    runs = Run.objects.filter(test__assignment=assignment, test__data_split__in=HIDDEN_TESTS)
    active = Evaluation.objects.filter(active_for__owner__assignment=assignment)
    tested = list(active.filter(pk__in=runs.values("evaluation")))
    copies = Evaluation.objects.bulk_create(
        Evaluation(submission_id=row.submission_id, environment=row.environment, is_retired=True)
        for row in tested
    )
    for evaluation, copy in zip(tested, copies, strict=True):
        runs.filter(evaluation=evaluation).update(evaluation=copy)
    get_prediction_flags().filter(evaluation__active_for__owner__assignment=assignment).delete()


def retire_evaluations(assignment: Assignment) -> None:
    """Retire what was trained on the old training set, so that it is rerun if it is active."""
    Evaluation.objects.filter(submission__owner__assignment=assignment).retire()
