"""Load the hidden test results of the active submissions, the reference and the baselines."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from operator import attrgetter

from django.db.models import Q

from leaderboard.assignments.deadlines import make_on_time_filter
from leaderboard.assignments.models import HIDDEN_TESTS, Assignment, ReferenceHiddenScore
from leaderboard.assignments.queries import get_visible_baselines
from leaderboard.common.scores import COUNT_NAMES
from leaderboard.marking.calculation import BestRun, HiddenOutcome
from leaderboard.submissions.models import ROUND_COUNT, Run, Submission
from leaderboard.submissions.queries.active import get_active_submissions
from ner_core.runner.verdicts import Verdict
from ner_core.scoring import Score, Scores


class HiddenResults:
    """The results of `member_ids`, or if that is None, of every member and the baselines.

    `for_marks` and `for_contest` map a member's id to their active submission for that purpose.
    """

    def __init__(self, assignment: Assignment, member_ids: Collection[int] | None = None) -> None:
        self.assignment, self.member_ids = assignment, member_ids
        members = assignment.filter_members(member_ids).select_related("user")
        self.members = {member.pk: member for member in members}
        self.for_marks = self._load_active(member_ids)
        # An active submission that is on time is also the active one among those on time.
        self.for_contest = {pk: entry for pk, entry in self.for_marks.items() if not entry.is_late}
        if late_ids := self.for_marks.keys() - self.for_contest.keys():
            self.for_contest |= self._load_active(late_ids, make_on_time_filter(assignment))
        self.active_submissions = {*self.for_marks.values(), *self.for_contest.values()}
        self._outcomes = self._load_outcomes()
        self.reference = get_reference_outcome(assignment)
        # Keyed by the row's title, which is blank for the reference.
        self.unranked = {"": self.reference} if self.reference else {}
        for baseline in get_visible_baselines(assignment) if member_ids is None else ():
            self.unranked[baseline.title] = _make_outcome(baseline.hidden_scores.all())

    def get_outcome(self, submission: Submission) -> HiddenOutcome:
        return self._outcomes[submission.evaluation_id]

    def is_running(self, submission: Submission) -> bool:
        if submission.evaluation_id is None:
            return not submission.verdict
        return not self.get_outcome(submission).is_complete

    def _load_active(self, owner_ids: Collection[int] | None, *filters: Q) -> dict[int, Submission]:
        by_owner = {}
        owners = self.assignment.filter_members(owner_ids)
        for submission in get_active_submissions(owners, *filters):
            # A member may have joined and submitted since `members` was loaded.
            if owner := self.members.get(submission.owner_id):
                submission.owner = owner
                by_owner[owner.pk] = submission
        return by_owner

    def _load_outcomes(self) -> dict[int | None, HiddenOutcome]:
        evaluation_ids = [submission.evaluation_id for submission in self.active_submissions]
        runs = Run.objects.filter(evaluation__in=evaluation_ids, test__data_split__in=HIDDEN_TESTS)
        fields = ("pk", "evaluation", "round", "verdict", "test__data_split", *COUNT_NAMES)
        metric = self.assignment.metric
        outcomes: dict[int | None, HiddenOutcome] = defaultdict(HiddenOutcome)
        rows = runs.order_by("pk").values_list(*fields)
        for pk, evaluation_id, round_number, verdict, test, *counts in rows:
            outcome = outcomes[evaluation_id]
            outcome.round_count = max(outcome.round_count, round_number)
            outcome.has_system_error |= verdict == Verdict.SYSTEM_ERROR
            if verdict == Verdict.OK:
                scores = Scores(Score(*counts[:3]), Score(*counts[3:]))
                best = outcome.best.get(test)
                if best is None or metric.get_score(scores).f1 > metric.get_score(best.scores).f1:
                    outcome.best[test] = BestRun(scores, pk)
        return outcomes


def get_reference_outcome(assignment: Assignment) -> HiddenOutcome | None:
    if (reference := assignment.get_active_reference()) is None:
        return None
    return _make_outcome(reference.hidden_scores.select_related("test").defer("predictions"))


def _make_outcome(hidden_scores: Iterable[ReferenceHiddenScore]) -> HiddenOutcome:
    rows = sorted(hidden_scores, key=attrgetter("pk"))
    latest = {row.test.data_split: BestRun(row.scores, row.pk) for row in rows}
    return HiddenOutcome(latest, ROUND_COUNT)
