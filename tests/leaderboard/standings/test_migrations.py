"""The migration from the ensemble's stored SVG to the numbers that it plots."""

from datetime import date
from pathlib import Path

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from leaderboard.assignments.models import Assignment
from leaderboard.common.plots import render_box_plot, render_fitness_plot
from leaderboard.standings.models import Ensemble

STORED_PLOTS = Path(__file__).with_name("stored_plots")


def test_migration_preserves_the_ensemble_plots(transactional_db):
    assignment = Assignment.objects.create(slug="old", title="Old", due_date=date(2020, 1, 1))
    history = (STORED_PLOTS / "history.svg").read_text()
    population = (STORED_PLOTS / "population.svg").read_text()
    executor = MigrationExecutor(connection)
    state = executor.migrate([("standings", "0003_recompute_open_leaderboards")])
    try:
        state.apps.get_model("standings", "Ensemble").objects.create(
            assignment_id=assignment.pk,
            members=[],
            history_svg=history,
            population_svg=population,
            **dict.fromkeys(("candidates", "chosen_on", "scored_on"), 3),
        )
    finally:
        call_command("migrate", verbosity=0)

    ensemble = Ensemble.objects.get()
    assert ensemble.best_by_generation == pytest.approx([0.7012, 0.7345, 0.7345, 0.7811], abs=1e-4)
    assert render_fitness_plot(ensemble.best_by_generation) == history
    assert render_box_plot(ensemble.population_statistics) == population
