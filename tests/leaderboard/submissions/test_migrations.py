"""Data migrations of flags and marks."""

from importlib import import_module

import pytest
from django.apps import apps

from leaderboard.marking.models import Mark
from leaderboard.submissions.models import Evaluation, FlagKind
from tests.support.marking import ON_TIME, PERFECT_ARCHIVE
from tests.support.paths import FIRST_BACKUP
from tests.support.site import Site

pytestmark = pytest.mark.usefixtures("fixed_reference_and_deadline")


def test_the_flags_of_a_released_site_get_their_kinds(tmp_path):
    site = Site(tmp_path / "data")
    site.run("restore", FIRST_BACKUP).check_returncode()
    rows = site.fetch_rows("SELECT kind, match_key, resembles_id FROM submissions_flag")
    assert {kind for kind, _, _ in rows} == {"shared_code", "no_logistic_regression"}
    for kind, match_key, resembles_id in rows:
        assert match_key == (str(resembles_id) if kind == "shared_code" else "")


def test_a_stored_copy_of_a_built_in_gets_its_kind_and_classifier(student):
    submission = student.submit_archive(PERFECT_ARCHIVE, at=ON_TIME)
    evaluation = Evaluation.objects.create(submission=submission, environment={})
    reason = 'Shares 95% of its mistakes with the built-in classifier "Plain"'
    flag = evaluation.flags.create(kind=FlagKind.NO_LOGISTIC_REGRESSION, reason=reason)
    import_module("leaderboard.submissions.migrations.0005_fill_flag_kinds").fill_flag_kinds(
        apps, None
    )
    flag.refresh_from_db()
    assert (flag.kind, flag.match_key) == (FlagKind.BUILT_IN_COPY, "Plain")


def test_a_stored_capped_mark_gets_its_uncapped_bonus(
    student, classmate, lecturer, update_assignment
):
    update_assignment(total_cap=105)
    lecturer.post_action("override", student, part="mark", value="100")
    for person in (student, classmate):
        lecturer.post_action("override", person, part="bonus", value="7.5")
    lecturer.release_marks()
    Mark.objects.update(uncapped_bonus=None)
    import_module("leaderboard.marking.migrations.0005_uncapped_bonus").fill_uncapped_bonuses(
        apps, None
    )
    bonuses = Mark.objects.order_by("student").values_list("bonus", "uncapped_bonus")
    assert list(bonuses) == [(5, 7.5), (7.5, None)]
