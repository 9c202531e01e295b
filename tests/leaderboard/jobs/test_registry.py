import subprocess
import sys
from dataclasses import replace

import pytest
from django.core.exceptions import ImproperlyConfigured

from leaderboard.jobs.models import JobName, QueueName
from leaderboard.jobs.registry import find_job_names, get_job_types, preload_handlers

# The stored names, in the order in which each queue's workers claim them.
EXPECTED_ORDER = {
    "reference": "score_datasets rescore_datasets",
    "standings": "apply_data_change rank_contest rank_leaderboard rank_later preview_data_change "
    "send_mail list_errors judge_datasets release_demo",
    "sandbox": "train_staff_archive practice_run rerun hidden_round try_starter_kit trial_rerun "
    "fill_leaderboard",
    "learning": "read_staff_data read_data_change fill_baseline flag_copies pick_ensemble",
    "training": "train_reference train_pos_tagger train_new_reference train_built_in",
}
LIST_MODULES_AFTER_DISCOVERY = """
import sys, django
django.setup()
from leaderboard.jobs import claims, registry
before = set(sys.modules)
registry.get_job_types()
print(*set(sys.modules) - before)
"""


def test_every_job_name_is_declared_with_its_own_priority():
    job_types = get_job_types()
    assert set(job_types) == set(JobName)
    assert len({job_type.priority for job_type in job_types.values()}) == len(JobName)


@pytest.mark.parametrize("name", JobName)
def test_a_second_declaration_is_rejected(name):
    with pytest.raises(ImproperlyConfigured, match=f"{name} is declared twice"):
        replace(get_job_types()[name])(print)


@pytest.mark.parametrize("queue", QueueName)
def test_a_queues_jobs_are_ordered_by_priority(queue):
    names = find_job_names(lambda job_type: job_type.queue == queue)
    assert names == EXPECTED_ORDER[queue].split()


def test_discovery_imports_no_handler():
    command = [sys.executable, "-c", LIST_MODULES_AFTER_DISCOVERY]
    modules = subprocess.check_output(command, text=True).split()
    assert "leaderboard.standings.tasks" in modules
    assert not [name for name in modules if name.startswith(("ner_core", "numpy", "sklearn"))]


def test_preloading_resolves_every_lazy_import():
    preload_handlers()
    for job_type in get_job_types().values():
        types = {type(value).__name__ for value in job_type.handler.__globals__.values()}
        assert "lazy_import" not in types
