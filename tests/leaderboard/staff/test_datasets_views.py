"""The Datasets tab."""

from leaderboard.jobs.models import QueueName


def test_partly_labelled_datasets_are_listed_by_unlabelled_share(student, tutor, run_pending_jobs):
    # The order by share differs from the order by id, and from that by unlabelled count.
    for labelled_count, unlabelled_count in ((20, 20), (1, 9), (4, 12), (30, 2)):
        texts = ["Senator* Lee spoke ."] * labelled_count
        texts += ["Senator Lee spoke ."] * unlabelled_count
        share = unlabelled_count / len(texts)
        student.share_dataset(*texts, name=f"Unlabelled {share:.0%}")
    run_pending_jobs(QueueName.REFERENCE, QueueName.STANDINGS)
    datasets = tutor.browser.get("/a/titles/staff/datasets/").context["partly_labelled"]
    names = [dataset.name for dataset in datasets]
    assert names == ["Unlabelled 90%", "Unlabelled 75%", "Unlabelled 50%"]
