import pytest

from leaderboard.assignments.models import DataSplit
from leaderboard.jobs.models import Job, JobName, JobState, QueueName
from leaderboard.jobs.services import enqueue
from leaderboard.marking.models import ContestRow
from ner_core.errors import InputError
from tests.support import factories, staff_data


@pytest.fixture(autouse=True)
def disable_report_marks(update_assignment):
    update_assignment(report_marks=0)


def get_contest_results(person):
    rows = person.get_ranking("contest")
    return [(row["rank"], row["f1"], row["bonus"]) for row in rows if row["name"] != "Reference"]


def test_equal_f1_shares_the_better_rank_and_its_bonus(
    enrol_member, lecturer, update_assignment, run_pending_jobs
):
    update_assignment(bonus_ranks=3)
    title_sets = [("Judge", "clerk", "Mayor"), ("Judge", "clerk"), ("clerk", "Mayor"), ("Judge",)]
    people = [enrol_member(f"z300000{n}") for n in range(5)]
    for person, titles in zip(people, title_sets, strict=False):
        person.submit_archive(factories.make_word_archive(*titles))
    people[4].submit_archive(factories.BROKEN_ARCHIVE)
    run_pending_jobs()
    lecturer.release_marks()
    assert get_contest_results(people[0]) == [
        (1, 1, 3),
        (2, 0.8, 2),
        (2, 0.8, 2),
        (4, 0.5, 0),
        (None, None, 0),
    ]
    assert "earn <strong>2</strong> bonus points" in people[2].get_page("contest/")


def test_by_default_the_first_rank_earns_twenty_and_staff_earn_nothing(
    student, tutor, lecturer, run_pending_jobs
):
    tutor.submit_archive(factories.make_word_archive("Judge", "clerk", "Mayor"))
    student.submit_archive(factories.make_word_archive("Judge"))
    run_pending_jobs()
    lecturer.release_marks()
    assert get_contest_results(student) == [(None, 1, 0), (1, 0.5, 20)]


def test_the_best_successful_round_is_scored(assignment, student, lecturer, run_pending_jobs):
    submission = student.submit_archive(factories.make_word_archive("Judge"))
    run_pending_jobs()
    rounds = submission.runs.filter(test__data_split=DataSplit.OUT_OF_DOMAIN)
    rounds.filter(round=1).update(token_tp=3, token_fn=0, verdict="crashed")
    rounds.filter(round=2).update(token_tp=2, token_fn=1)
    enqueue(JobName.RANK_CONTEST, assignment.pk)
    run_pending_jobs()
    lecturer.release_marks()
    assert get_contest_results(student) == [(1, 0.8, 20)]


def test_each_round_retrains_and_each_test_starts_from_the_trained_model(student, run_pending_jobs):
    trainer = "import os, sys; open(sys.argv[2], 'a').write(os.urandom(8).hex())"
    prelude = "print(open(sys.argv[2]).read()); open(sys.argv[2], 'a').write('tested')"
    submission = student.submit_archive(
        factories.make_archive(factories.make_word_tester(prelude=prelude), trainer)
    )
    run_pending_jobs()
    models = {(run.round, run.programs[-1]["log"].strip()) for run in submission.runs.all()}
    assert sorted(number for number, _ in models) == [1, 2, 3]
    assert len({model for _, model in models}) == 3
    assert {len(model) for _, model in models} == {16}


def test_a_failed_training_is_a_failed_round(student, run_pending_jobs):
    submission = student.submit_archive(
        factories.make_archive(factories.make_word_tester(), trainer="exit(3)")
    )
    run_pending_jobs()
    assert [run.verdict for run in submission.runs.all()] == ["crashed"] * 7


def test_failing_one_hidden_test_leaves_the_other_and_the_verdict(
    assignment, student, lecturer, run_pending_jobs
):
    prelude = "assert 'Hiddenindomain' not in words"
    submission = student.submit_archive(factories.make_word_archive("Judge", prelude=prelude))
    run_pending_jobs()
    lecturer.release_marks()
    assert get_contest_results(student) == [(1, 0.5, 20)]
    assert student.api.get(f"/api/v1/submissions/{submission.pk}").json()["verdict"] == "ok"


def test_before_release_students_get_the_leaderboard_and_staff_the_hidden_scores(
    student, classmate, tutor, run_pending_jobs
):
    classmate.share_dataset("Judge* sat")
    student.submit_archive(factories.make_word_archive("Judge"))
    run_pending_jobs()
    contest = student.api.get("/api/v1/assignments/titles/contest").json()
    assert contest["provisional"]
    assert [(row["rank"], row["f1"]) for row in contest["items"] if row["mine"]] == [(1, 1)]
    assert "This ranking is provisional" in student.get_page("contest/")
    assert [row["f1"] for row in tutor.get_ranking("contest") if row["rank"]] == [0.5]


def test_staff_can_show_live_scores_without_the_bonus(student, update_assignment, run_pending_jobs):
    update_assignment(live_scores=True)
    student.submit_archive(factories.make_word_archive("Judge"))
    run_pending_jobs()
    (own_row,) = (row for row in student.get_ranking("contest") if row["mine"])
    assert own_row["f1"] == 0.5
    assert "bonus" not in own_row


def test_the_released_contest_shows_which_ranks_are_statistically_tied(
    assignment, enrol_member, lecturer, run_pending_jobs
):
    texts = [f"the {word}* rose" for word in ["judge"] * 20 + ["clerk"] * 20 + ["usher"]]
    staff_data.replace_staff_data(
        lecturer, run_pending_jobs, out_of_domain=factories.make_pickle(*texts)
    )
    people = [enrol_member(f"z300000{n}") for n in range(3)]
    for count, person in enumerate(people):
        person.submit_archive(
            factories.make_word_archive(*["judge", "clerk", "usher"][: 3 - count])
        )
    run_pending_jobs()
    assert "<svg" not in lecturer.get_page("contest/")
    lecturer.release_marks()
    run_pending_jobs()
    rows = ContestRow.objects.exclude(rank=None).order_by("rank")
    assert [(row.tied_from, row.tied_to) for row in rows] == [(1, 2), (1, 2), (3, 3)]
    assert rows[2].low < rows[2].f1 < rows[2].high < rows[1].low
    page = people[2].get_page("contest/")
    assert page.count("<circle") == 4
    assert ">You</text>" in page


def test_release_waits_for_the_runs(assignment, student, lecturer, run_pending_jobs):
    student.submit_archive(factories.make_word_archive("Judge"))
    for queue in (QueueName.SANDBOX, QueueName.STANDINGS, QueueName.SANDBOX):
        run_pending_jobs(queue)
        with pytest.raises(InputError, match="still running"):
            lecturer.release_marks()


def test_a_system_error_blocks_the_release_until_a_lecturer_overrides_the_mark(
    student, classmate, lecturer, run_pending_jobs
):
    classmate.submit_archive(factories.make_word_archive("Judge"))
    run_pending_jobs()
    student.submit_archive(factories.make_word_archive("Judge", "clerk"))
    run_pending_jobs(QueueName.SANDBOX)
    run_pending_jobs(QueueName.STANDINGS)
    assert Job.objects.filter(name=JobName.HIDDEN_ROUND).update(state=JobState.FAILED)
    for _ in range(2):
        with pytest.raises(InputError, match="1 student ended in a system error"):
            lecturer.release_marks()
        lecturer.browser.post("/a/titles/staff/queue/retry/", {"dismiss": ""})
        run_pending_jobs()
    lecturer.post_action("override", student, part="mark", value="70")
    lecturer.release_marks()
    run_pending_jobs()
    assert get_contest_results(classmate) == [(1, 0.5, 20), (None, None, 0)]
    assert "Running" not in classmate.get_page("contest/")


def test_a_later_upload_with_a_system_error_blocks_the_release(student, lecturer, run_pending_jobs):
    student.submit_archive(factories.make_word_archive("Judge"))
    run_pending_jobs()
    later = student.submit_archive(factories.make_word_archive("Judge", "clerk"))
    Job.objects.filter(name=JobName.PRACTICE_RUN).update(state=JobState.FAILED)
    lecturer.browser.post("/a/titles/staff/queue/retry/", {"dismiss": ""})
    with pytest.raises(InputError, match="a system error"):
        lecturer.release_marks()
    lecturer.request_rerun(later)
    run_pending_jobs()
    lecturer.release_marks()
    assert get_contest_results(student) == [(1, 0.8, 20)]
