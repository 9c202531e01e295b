import pytest

from leaderboard.assignments.models import AuditLogEntry
from leaderboard.datasets.models import Complaint, Domain
from tests.support import factories


@pytest.fixture
def datasets(student, classmate, run_pending_jobs):
    pair = (
        classmate.share_dataset("Mayor* one", domain="sport"),
        classmate.share_dataset("zork* two", domain="sports"),
    )
    student.submit_archive(factories.make_word_archive("Mayor"))
    run_pending_jobs()
    return pair


def get_own_domain_scores(person):
    return next(row["domains"] for row in person.get_ranking("leaderboard") if row["mine"])


def test_a_report_reaches_staff_alone_and_can_be_dismissed(datasets, student, classmate, tutor):
    for reason in ("first thoughts", "<b>It is nonsense"):
        student.browser.post(f"/a/titles/datasets/{datasets[1].pk}/report/", {"reason": reason})
    assert Complaint.objects.count() == 1
    assert "&lt;b&gt;It is nonsense" in tutor.get_page("staff/datasets/")
    assert "nonsense" not in classmate.get_page(f"datasets/{datasets[1].pk}/")
    tutor.browser.post(f"/a/titles/staff/datasets/{datasets[1].pk}/")
    assert "No dataset is reported" in tutor.get_page("staff/datasets/")


@pytest.mark.parametrize("kind", ["dataset", "domain"])
def test_an_exclusion_applies_to_the_leaderboard_until_it_is_undone(
    datasets, student, tutor, run_pending_jobs, kind
):
    page = (
        f"/a/titles/staff/{kind}s/{datasets[1].pk if kind == 'dataset' else datasets[1].domain_id}/"
    )
    tutor.browser.post(page, {"exclude": ""})
    run_pending_jobs()
    assert get_own_domain_scores(student) == {"sport": 1}
    assert f"excluded this {kind} from" in student.get_page(f"datasets/{datasets[1].pk}/")
    tutor.browser.post(page)
    run_pending_jobs()
    assert get_own_domain_scores(student) == {"sport": 1, "sports": 0}


def test_merged_domains_are_one_column_and_one_name(datasets, student, tutor, run_pending_jobs):
    target, source = (dataset.domain_id for dataset in datasets)
    tutor.browser.post("/a/titles/staff/datasets/", {"source": source, "target": target})
    run_pending_jobs()
    assert get_own_domain_scores(student) == {"sport": pytest.approx(2 / 3)}
    assert student.share_dataset(domain="Sports").domain_id == target
    assert '<option value="sports">' not in student.get_page("datasets/")


def test_a_domain_is_not_merged_into_itself(datasets, tutor):
    fields = dict.fromkeys(["source", "target"], datasets[0].domain_id)
    assert "two different domains" in tutor.browser.post("/a/titles/staff/datasets/", fields).text
    assert not Domain.objects.exclude(merged_into=None).exists()


def test_a_correction_does_not_lift_an_exclusion(
    datasets, student, classmate, tutor, run_pending_jobs
):
    tutor.browser.post(f"/a/titles/staff/datasets/{datasets[1].pk}/", {"exclude": ""})
    datasets[1].refresh_from_db()
    classmate.share_dataset("zork* three", domain="sports", corrects=datasets[1])
    run_pending_jobs()
    assert get_own_domain_scores(student) == {"sport": 1}


def test_each_decision_is_logged_once(datasets, student, classmate, tutor):
    target, source = (dataset.domain_id for dataset in datasets)
    dataset_id = datasets[1].pk
    student.browser.post(f"/a/titles/datasets/{dataset_id}/report/", {"reason": "Nonsense"})
    for path in (f"datasets/{dataset_id}", f"domains/{source}"):
        for fields in ({}, {"exclude": ""}, {"exclude": ""}, {}):
            tutor.browser.post(f"/a/titles/staff/{path}/", fields)
    tutor.browser.post("/a/titles/staff/datasets/", {"source": source, "target": target})
    log = AuditLogEntry.objects.filter(actor=tutor.member).order_by("id")
    assert list(log.values_list("action", "target")) == [
        (f"Dismissed 1 report of dataset {dataset_id}", classmate.member.pk),
        (f"Excluded dataset {dataset_id} from the leaderboard", classmate.member.pk),
        (f"Put dataset {dataset_id} back on the leaderboard", classmate.member.pk),
        ('Excluded the domain "sports" from the leaderboard', None),
        ('Put the domain "sports" back on the leaderboard', None),
        ('Merged the domain "sports" into "sport"', None),
    ]


def test_excluding_a_replaced_version_excludes_its_correction(classmate, tutor):
    first = classmate.share_dataset("zork* two")
    second = classmate.share_dataset("zork* three", corrects=first)
    tutor.browser.post(f"/a/titles/staff/datasets/{first.pk}/", {"exclude": ""})
    second.refresh_from_db()
    assert second.is_excluded


def test_a_correction_does_not_dismiss_a_report(datasets, student, classmate, tutor):
    student.browser.post(f"/a/titles/datasets/{datasets[1].pk}/report/", {"reason": "Nonsense"})
    classmate.share_dataset("zork* two", domain="sports", corrects=datasets[1])
    assert "Nonsense" in tutor.get_page("staff/datasets/")
