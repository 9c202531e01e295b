"""Build and test the sandbox of each assignment's environment. Jobs without one wait."""

import logging
import time
from collections.abc import Iterable
from typing import Any

from django.db.models import Max, Q

from leaderboard.assignments.models import Assignment, Reference, ReferenceRole
from leaderboard.jobs.models import JobName, QueueName
from ner_core.runner.confinement import require_tools
from ner_core.runner.environment import ensure_environment
from ner_core.runner.environment_specs import CURRENT_SPEC, EnvironmentSpec
from ner_core.runner.sandbox import run_self_test
from ner_core.runner.verdicts import SandboxUnavailable

_RETRY_SECONDS = 15
_ALL_JOBS = Q(pk__isnull=False)
_SCORING_JOBS = Q(name__in=[JobName.SCORE_DATASETS, JobName.RESCORE_DATASETS])

logger = logging.getLogger(__name__)


class SandboxCapabilities:
    """The `WorkerCapabilities` of a worker on `queue`: which jobs it has a sandbox for."""

    def __init__(self, queue: QueueName) -> None:
        self._queue = queue
        self._ready_specs: set[EnvironmentSpec] = set()
        self._failures: dict[EnvironmentSpec, tuple[str, float]] = {}
        self._update_status({})

    def refresh(self, *, force: bool = False) -> None:
        if force:
            self._ready_specs, self._failures = set(), {}
        requirements = self._get_requirements()
        # Until an environment has been built and tested, its jobs are excluded.
        for spec in requirements:
            self._update_status(requirements)
            self._test_environment(spec)
        self._update_status(requirements)

    def _get_requirements(self) -> dict[EnvironmentSpec, list[int]]:
        """Return the ids of the assignments that need each spec. `current` is built in advance."""
        if self._queue in (QueueName.STANDINGS, QueueName.LEARNING, QueueName.TRAINING):
            return {}
        pairs: Iterable[tuple[int, dict[str, Any]]]
        if self._queue == QueueName.SANDBOX:
            requirements: dict[EnvironmentSpec, list[int]] = {CURRENT_SPEC: []}
            unfinished = Assignment.objects.filter(Q(released_at=None) | Q(jobs__isnull=False))
            pairs = unfinished.distinct().values_list("id", "environment")
        else:
            # The reference queue uses a sandbox only for a reference that is a staff archive.
            requirements = {}
            references = Reference.objects.filter(role=ReferenceRole.REFERENCE, is_proposed=False)
            trained = references.exclude(model_file="").values("assignment")
            active_ids = trained.annotate(latest=Max("id")).values("latest")
            archives = Reference.objects.filter(pk__in=active_ids).exclude(archive_file="")
            pairs = archives.values_list("assignment", "environment")
        for pk, environment in pairs:
            requirements.setdefault(EnvironmentSpec.from_dict(environment), []).append(pk)
        return requirements

    def _test_environment(self, spec: EnvironmentSpec) -> None:
        last_problem, retry_at = self._failures.get(spec, ("", 0))
        if spec in self._ready_specs or time.monotonic() < retry_at:
            return
        try:
            require_tools()
            run_self_test(ensure_environment(spec))
        except (SandboxUnavailable, OSError) as error:
            if str(error) != last_problem:
                logger.error("Submissions will wait. %s", error)
            self._failures[spec] = str(error), time.monotonic() + _RETRY_SECONDS
        else:
            self._ready_specs.add(spec)
            self._failures.pop(spec, None)

    def _update_status(self, requirements: dict[EnvironmentSpec, list[int]]) -> None:
        missing = [spec for spec in requirements if spec not in self._ready_specs]
        waiting = Q(assignment__in=[pk for spec in missing for pk in requirements[spec]])
        if self._queue == QueueName.SANDBOX:
            self.excluded_jobs = waiting if self._ready_specs else _ALL_JOBS
        else:
            self.excluded_jobs = waiting & _SCORING_JOBS
        self.ready = self._queue != QueueName.SANDBOX or bool(self._ready_specs)
        failures = filter(None, map(self._failures.get, missing))
        self.problem = " ".join(dict.fromkeys(problem for problem, _ in failures))
