"""Run a submission's tester on the datasets that it has no result for, many in each run."""

import time
from collections.abc import Iterator

import numpy as np
from django.db.models import F

from leaderboard.assignments.services import runner
from leaderboard.datasets.models import Dataset
from leaderboard.jobs.claims import Claim
from leaderboard.jobs.models import JobName
from leaderboard.jobs.services import enqueue
from leaderboard.standings.cells import Cells, make_cell
from leaderboard.standings.models import CpuUsage, EvaluationProgress, pack_ids, unpack_ids
from leaderboard.standings.queries.results import load_cells
from leaderboard.submissions.models import DatasetFailure, Evaluation
from leaderboard.submissions.queries.submissions import get_job_evaluation
from ner_core.corpus import Corpus
from ner_core.packing import pack_predictions
from ner_core.runner.batching import BatchTagger
from ner_core.runner.verdicts import RunReport
from ner_core.scoring import score

# After this long a job ends, so that a practice run does not wait for a whole row.
_TIME_SLICE_SECONDS = 5
# For each evaluation. A tester can fail on thousands of datasets, with a log of 64 KB on each.
MAX_STORED_FAILURES = 20
_MAX_LOG_CHARACTERS = 8_000


def evaluate_on_datasets(claim: Claim) -> None:
    evaluation = get_job_evaluation(claim)
    if evaluation.is_retired or not evaluation.trained_file:
        return  # It has been replaced, or a rerun has failed, since this job was enqueued.
    evaluator = _BatchEvaluator(claim, evaluation)
    evaluator.run_time_slice()
    packed = pack_predictions(evaluator.predictions) if evaluator.cells else b""
    with claim.finish_atomically():
        if evaluator.cells:
            cells = np.concatenate(evaluator.cells).tobytes()
            evaluation.batches.create(cells=cells, predictions=packed)
        evaluator.save_progress()
        _store_failures(evaluation, evaluator.failures)
        usage = {"member": evaluation.submission.owner, "day": claim.assignment.today}
        if not CpuUsage.objects.filter(**usage).update(
            seconds=F("seconds") + evaluator.cpu_seconds
        ):
            CpuUsage.objects.create(**usage, seconds=evaluator.cpu_seconds)
        enqueue(JobName.RANK_LEADERBOARD, claim.assignment.pk)


class _BatchEvaluator:
    """Runs a tester for one time slice, and collects its results."""

    def __init__(self, claim: Claim, evaluation: Evaluation) -> None:
        self.cells: list[Cells] = []
        self.predictions: list[Corpus | None] = []
        self.failures: dict[int, RunReport] = {}
        self.cpu_seconds = 0.0
        self._failed_runs: list[tuple[Corpus, RunReport]] = []
        self._assignment = claim.assignment
        self._runner = runner.create_runner(claim, evaluation.environment)
        self._trained_directory = runner.load_trained_directory(evaluation.trained_file)
        progress = getattr(evaluation, "progress", None)
        self._progress = progress = progress or EvaluationProgress(evaluation=evaluation)
        self._tagger = BatchTagger(self._run_tester, progress.can_batch, progress.checked_tokens)

    def run_time_slice(self) -> None:
        progress, deadline = self._progress, time.monotonic() + _TIME_SLICE_SECONDS
        target_ids = unpack_ids(self._assignment.leaderboard.target_ids)
        missing_ids = set(np.setdiff1d(target_ids, unpack_ids(progress.evaluated_ids)).tolist())
        groups = (sorted(missing_ids.intersection(group)) for group in progress.pending_groups)
        pending = list(filter(None, groups))
        new_groups = self._iter_groups(missing_ids.difference(*pending))
        while group := pending.pop(0) if pending else next(new_groups, None):
            pending[:0] = filter(None, self._run_group(group))
            if time.monotonic() > deadline:
                break
        progress.pending_groups = pending

    def save_progress(self) -> None:
        progress, tagger = self._progress, self._tagger
        progress.can_batch, progress.checked_tokens = tagger.can_batch, tagger.checked_tokens
        cells = load_cells(progress.evaluation_id)
        # Once batching has proved unsound, the datasets that were batched must run again.
        progress.evaluated_ids = pack_ids(cells["dataset"][progress.can_batch | ~cells["joined"]])
        progress.save()

    def _iter_groups(self, dataset_ids: set[int]) -> Iterator[list[int]]:
        """Yield groups no larger than the training set, a size that the tester has handled."""
        sizes = self._assignment.datasets.order_by("id").values_list("id", "token_count")
        group: list[int] = []
        size = 0
        for dataset_id, tokens in sizes:
            if dataset_id in dataset_ids:
                if group and size + tokens > self._runner.training.token_count:
                    yield group
                    group, size = [], 0
                group.append(dataset_id)
                size += tokens
        yield group

    def _run_group(self, group: list[int]) -> list[list[int]]:
        """Tag the datasets in `group`, and return those left: in two halves if the run failed."""
        datasets = Dataset.objects.filter(pk__in=group if self._tagger.can_batch else group[:1])
        corpora = [dataset.corpus for dataset in datasets.only("corpus_file").order_by("id")]
        self._failed_runs.clear()
        results = self._tagger.tag(corpora)
        for index, (predicted, joined) in results.items():
            gold = corpora[index]
            scores = score(gold, predicted or runner.make_empty_prediction(gold))
            self.cells.append(make_cell(group[index], scores, failed=not predicted, joined=joined))
            self.predictions.append(predicted)
            if predicted is None:
                reports = (report for corpus, report in self._failed_runs if corpus is gold)
                self.failures[group[index]] = next(reports)
        remaining = [dataset_id for index, dataset_id in enumerate(group) if index not in results]
        middle = len(remaining) // 2
        return [remaining] if results else [remaining[:middle], remaining[middle:]]

    def _run_tester(self, corpus: Corpus) -> Corpus | None:
        start_time = time.monotonic()
        report, predicted = self._runner.test(self._trained_directory, corpus)
        # A sleeping tester occupies a worker too. As in the limits, wall time counts as half.
        self.cpu_seconds += max(report.cpu_seconds, (time.monotonic() - start_time) / 2)
        if predicted is None:
            self._failed_runs.append((corpus, report))
        return predicted


def _store_failures(evaluation: Evaluation, reports: dict[int, RunReport]) -> None:
    """Store `reports`, which are keyed by dataset id, and keep the latest MAX_STORED_FAILURES."""
    if not reports:
        return
    DatasetFailure.objects.bulk_create(
        DatasetFailure(
            evaluation=evaluation,
            dataset_id=dataset_id,
            verdict=report.verdict,
            message=report.message,
            log=_truncate_log(report.log),
        )
        for dataset_id, report in reports.items()
    )
    stored = evaluation.dataset_failures
    stored.exclude(pk__in=stored.order_by("-id").values("pk")[:MAX_STORED_FAILURES]).delete()


def _truncate_log(log: str) -> str:
    """Return the end of `log`, which is where a traceback is."""
    omitted_count = len(log) - _MAX_LOG_CHARACTERS
    if omitted_count <= 0:
        return log
    return f"[… {omitted_count:,} characters left out …]\n{log[omitted_count:]}"
