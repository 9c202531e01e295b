"""Flag a submission that looks copied, or that trains no logistic regression."""

from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter

import numpy as np
from django.db.models import Q

from leaderboard.assignments.models import HIDDEN_TESTS, Assignment, ReferenceHiddenScore
from leaderboard.jobs.claims import Claim
from leaderboard.submissions.built_in_code import compute_built_in_code_share
from leaderboard.submissions.models import CodeSketch, Evaluation, Flag, FlagKind, Run, Submission
from leaderboard.submissions.queries.active import get_graded_or_contest_submissions
from leaderboard.submissions.queries.flags import SOURCE_CODE_KEY, get_prediction_flags
from ner_core.packing import unpack_predictions
from ner_core.runner import inspection
from ner_core.runner.verdicts import Verdict

_MIN_CODE_OVERLAP = 0.8
_MIN_ERROR_OVERLAP = 0.9


def find_code_flags(
    assignment: Assignment,
    submission: Submission,
    files: Mapping[str, bytes],
    trained: bytes | None,
) -> Iterator[Flag]:
    is_expected = assignment.expects_logistic_regression
    if is_expected and trained and not inspection.contains_logistic_regression(trained, files):
        yield Flag(
            kind=FlagKind.NO_LOGISTIC_REGRESSION,
            reason="Nothing that its trainer saved holds a LogisticRegression",
        )

    # Submissions with no verdict yet are included, or two copies submitted together would pass.
    other_sketches = CodeSketch.objects.filter(
        Q(submission__in=get_graded_or_contest_submissions(assignment)) | Q(submission__verdict=""),
        submission__owner__assignment=assignment,
    ).exclude(submission__owner=submission.owner_id)
    sketch = np.frombuffer(submission.sketch.hashes, np.uint32)
    if (built_in_share := compute_built_in_code_share(sketch)) >= _MIN_CODE_OVERLAP:
        yield Flag(
            kind=FlagKind.BUILT_IN_COPY,
            match_key=SOURCE_CODE_KEY,
            reason=f"Contains {built_in_share:.0%} of a module of the built-in classifiers",
        )
    overlaps = [
        (inspection.compute_code_overlap(sketch, np.frombuffer(hashes, np.uint32)), other_id)
        for other_id, hashes in other_sketches.values_list("submission", "hashes")
    ]
    overlap, closest_id = max(overlaps, default=(0, None))
    if overlap >= _MIN_CODE_OVERLAP:
        yield Flag(
            kind=FlagKind.SHARED_CODE,
            match_key=str(closest_id),
            reason=f"Shares {overlap:.0%} of its code with",
            resembles_id=closest_id,
        )


def flag_copies(claim: Claim) -> None:
    """Flag copies among the runs that ended before a built-in classifier was trained."""
    assignment = claim.assignment
    flagged = get_prediction_flags().values("evaluation")
    # An evaluation that is not retired, such as a trial, can become active without a rerun.
    evaluations = Evaluation.objects.filter(
        Q(is_retired=False) | Q(active_for__in=get_graded_or_contest_submissions(assignment)),
        submission__owner__assignment=assignment,
    )
    first_rounds = Run.objects.filter(evaluation__in=evaluations, round=1, verdict=Verdict.OK)
    runs = first_rounds.filter(test__data_split__in=HIDDEN_TESTS).exclude(evaluation__in=flagged)
    detector, flags = BuiltInCopyDetector(assignment), {}
    for run in runs.only("evaluation", "test", "predictions").order_by("id"):
        for flag in detector.find_flags([run]):
            flag.evaluation_id = run.evaluation_id
            flags[run.evaluation_id] = flag
    with claim.finish_atomically():
        Flag.objects.bulk_create(flags.values())


class BuiltInCopyDetector:
    """Compares runs with each trained built-in classifier's predictions on the hidden tests."""

    def __init__(self, assignment: Assignment) -> None:
        tests = map(assignment.get_data, HIDDEN_TESTS)
        self._gold = {test.pk: test.corpus.labels for test in tests}
        rows = ReferenceHiddenScore.objects.filter(test__in=self._gold, reference__archive_file="")
        self._predictions = [
            (row.test_id, row.reference.title, unpack_predictions(bytes(row.predictions))[0])
            for row in rows.select_related("reference").order_by("id")
        ]

    def find_flags(self, runs: Sequence[Run]) -> Iterator[Flag]:
        overlaps = []
        for run in runs:
            gold = self._gold.get(run.test_id)
            (predicted,) = unpack_predictions(bytes(run.predictions))
            overlaps += [
                (inspection.compute_error_overlap(gold, predicted, built_in_labels), title)
                for test_id, title, built_in_labels in self._predictions
                if test_id == run.test_id and gold and predicted and built_in_labels
            ]
        overlap, title = max(overlaps, key=itemgetter(0), default=(0, ""))
        if overlap >= _MIN_ERROR_OVERLAP:
            reason = f'Shares {overlap:.0%} of its mistakes with the built-in classifier "{title}"'
            yield Flag(kind=FlagKind.BUILT_IN_COPY, match_key=title, reason=reason)
