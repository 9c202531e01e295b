"""Apply a confirmed data change, and invalidate what depends on it, in one transaction."""

from enum import StrEnum

import numpy as np

from leaderboard.assignments.models import (
    Assignment,
    DataChange,
    DataChangeStage,
    DataSplit,
    StaffData,
)
from leaderboard.assignments.queries import TRAINING_JOBS
from leaderboard.assignments.services import reference_scheduling
from leaderboard.assignments.services.audit import log_action
from leaderboard.assignments.services.reference_selection import discard_proposal
from leaderboard.assignments.services.reranking import enqueue_reranking
from leaderboard.datasets.models import Screening
from leaderboard.datasets.services.screening import is_compatible
from leaderboard.jobs.claims import Claim
from leaderboard.jobs.models import JobName, JobState
from leaderboard.jobs.services import enqueue
from leaderboard.submissions.services.reruns import rerun_all_submissions
from leaderboard.submissions.services.rescoring import (
    Rescorer,
    archive_hidden_runs,
    retire_evaluations,
)
from leaderboard.submissions.services.trials import discard_trial

_HIDDEN_TEST_JOBS = (
    *(JobName.HIDDEN_ROUND, JobName.EVALUATE_STARTER_KIT, JobName.FLAG_COPIES),
    *(JobName.RANK_CONTEST, *TRAINING_JOBS),
)
_TRAINING_SET_JOBS = (JobName.PRACTICE_RUN, JobName.RERUN, JobName.LEADERBOARD_RUN)


class DataChangeEffect(StrEnum):
    RESCORE = "rescore"
    RETEST = "retest"
    RETRAIN = "retrain"


class DataChangePlan:
    """The constructor does the slow work and writes nothing. Call `apply` in a transaction."""

    def __init__(self, change: DataChange) -> None:
        self.change, self.assignment = change, change.assignment
        self.old = {data_split: self.assignment.get_data(data_split) for data_split in DataSplit}
        self.new = {DataSplit(new.data_split): new for new in change.versions.order_by("id")}
        if DataSplit.TRAINING in self.new:
            self.effect = DataChangeEffect.RETRAIN
        elif all(_has_same_text(self.old[test], new) for test, new in self.new.items()):
            self.effect = DataChangeEffect.RESCORE
        else:
            self.effect = DataChangeEffect.RETEST
        corrected = self.new.items() if self.effect == DataChangeEffect.RESCORE else ()
        self.rescorings = [Rescorer(self.old[test], new) for test, new in corrected]
        self._is_usable: dict[int, bool] = {}
        self.find_incompatible_datasets()

    def find_incompatible_datasets(self) -> list[int]:
        """Return the ids of ranked datasets that are incompatible with the new training set."""
        training = self.new.get(DataSplit.TRAINING)
        if training is None:
            return []
        datasets = self.assignment.datasets.filter_active().filter(is_excluded=False)
        for dataset in datasets.only("corpus_file", "has_pos", "assignment").iterator():
            if dataset.pk not in self._is_usable:
                self._is_usable[dataset.pk] = is_compatible(dataset, training, self.change.labels)
        return [pk for pk, is_usable in self._is_usable.items() if not is_usable]

    def apply(self) -> None:
        assignment = self.assignment
        change_row = DataChange.objects.filter(pk=self.change.pk)
        change_row.update(stage=DataChangeStage.APPLIED, preview={})
        discard_trial(assignment=assignment)
        self._restart_jobs()
        for rescoring in self.rescorings:
            rescoring.save_scores()
        if self.effect != DataChangeEffect.RESCORE:
            archive_hidden_runs(assignment)
            discard_proposal(assignment)
            reference_scheduling.delete_replaced_scores(assignment)
        if self.effect == DataChangeEffect.RETEST:
            reference_scheduling.rescore_references(assignment)
        if self.effect == DataChangeEffect.RETRAIN:
            self._retrain_models()
        enqueue_reranking(assignment.pk)

    def _restart_jobs(self) -> None:
        """Revoke the claims of running jobs that have read the old data, so they store nothing."""
        is_retrained = self.effect == DataChangeEffect.RETRAIN
        names = _HIDDEN_TEST_JOBS + (_TRAINING_SET_JOBS if is_retrained else ())
        running = self.assignment.jobs.filter(name__in=names, state=JobState.RUNNING)
        running.update(state=JobState.WAITING, claim=None, attempts=0, stage="")

    def _retrain_models(self) -> None:
        assignment = self.assignment
        # The leaderboard's ranking job screens pending datasets first.
        assignment.datasets.update(screening=Screening.PENDING)
        Assignment.objects.filter(pk=assignment.pk).update(labels=self.change.labels)
        retire_evaluations(assignment)
        rerun_all_submissions(assignment=assignment)
        reference_scheduling.retrain_references(assignment)
        enqueue(JobName.TRAIN_POS_TAGGER, assignment.pk)


def apply_change(claim: Claim) -> None:
    change = claim.job.get_data_change()
    plan = DataChangePlan(change)
    with claim.finish_atomically():
        plan.apply()
        if actor := change.confirmed_by:
            is_correction = plan.effect == DataChangeEffect.RESCORE
            verb = "Corrected the labels of" if is_correction else "Replaced"
            for version in plan.new.values():
                action = f"{verb} the {str(version).lower()}, making version {version.number}"
                log_action(actor, action, reason=change.reason)


def _has_same_text(old: StaffData, new: StaffData) -> bool:
    """Compare the tester's input, which has POS tags only if the training set has them."""
    before, after = old.corpus, new.corpus
    return (
        np.array_equal(before.offsets, after.offsets)
        and before.tokens == after.tokens
        and (before.pos == after.pos or not old.assignment.get_data(DataSplit.TRAINING).has_pos)
    )
