"""Flags for copied code, copied predictions and a missing logistic regression."""

import pytest

from leaderboard.assignments.models import DataSplit
from leaderboard.assignments.services.baselines import add_baseline
from leaderboard.jobs.models import QueueName
from leaderboard.submissions.models import Flag, FlagKind
from ner_core.classifiers.learners import learner
from ner_core.runner.archive import write_archive
from ner_core.runner.starter import read_starter_files
from tests.support import factories
from tests.support.staff_data import replace_staff_data


def test_a_classifier_that_is_not_a_logistic_regression_is_flagged(
    student, classmate, tutor, run_pending_jobs
):
    student.submit_archive(write_archive(read_starter_files()))
    flagged = classmate.submit_archive(factories.make_word_archive("Mayor"))
    run_pending_jobs(QueueName.SANDBOX)
    assert Flag.objects.get().evaluation.submission == flagged
    assert "holds a LogisticRegression" in tutor.get_page("staff/flags/")


def test_copied_code_is_flagged_but_not_ones_own_earlier_work(
    student, classmate, tutor, update_assignment, run_pending_jobs
):
    update_assignment(expects_logistic_regression=False)
    original = factories.make_word_tester("Mayor")
    student.submit_archive(factories.make_archive(original))
    active = student.submit_archive(factories.make_archive(original))
    run_pending_jobs(QueueName.SANDBOX)
    assert not Flag.objects.exists()
    classmate.submit_archive(
        factories.make_archive("# my own work" + original.replace("token", "piece"))
    )
    run_pending_jobs(QueueName.SANDBOX)
    assert Flag.objects.get().resembles == active
    assert "Shares 100% of its code with" in tutor.get_page("staff/flags/")


@pytest.mark.parametrize(("name", "is_added_later"), [("reference", False), ("sequence", True)])
def test_a_copy_of_a_built_in_classifier_is_flagged(
    assignment,
    student,
    classmate,
    lecturer,
    update_assignment,
    run_pending_jobs,
    name,
    is_added_later,
):
    update_assignment(expects_logistic_regression=False)
    hard_text = "a zorp* a blick* a wug* a dax* a fep* Bishop* Ito and Senate Minis Mayo Primer"
    replace_staff_data(lecturer, run_pending_jobs, out_of_domain=factories.make_pickle(hard_text))
    model = learner(name).fit(assignment.get_data(DataSplit.TRAINING).corpus)
    (tagged,) = model.predict(assignment.get_data(DataSplit.OUT_OF_DOMAIN).corpus).iter_sentences()
    copy = student.submit_archive(
        factories.make_word_archive(*(word for word, _, label in tagged if label != "O"))
    )
    classmate.submit_archive(factories.make_word_archive("Mayor", "zorp", "blick"))
    run_pending_jobs()
    flags = Flag.objects.filter(kind=FlagKind.BUILT_IN_COPY)
    if is_added_later:
        assert not flags.exists()
        add_baseline(actor=lecturer.get_member(), classifier=name)
        run_pending_jobs()
    assert [flag.evaluation.submission for flag in flags] == [copy]
