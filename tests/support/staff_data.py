"""Change the data of the assignment `titles` through its staff pages."""

import io

from leaderboard.assignments.models import DataChange

STAFF_DATA_PATH = "/a/titles/staff/data/"


def upload_staff_data(lecturer, **contents):
    files = {data_split: io.BytesIO(content) for data_split, content in contents.items()}
    assert lecturer.browser.post(STAFF_DATA_PATH, files).status_code == 302


def confirm_data_change(lecturer, data_change=None, **fields):
    data_change = data_change or DataChange.objects.latest("id")
    return lecturer.browser.post(f"{STAFF_DATA_PATH}changes/{data_change.pk}/", fields)


def replace_staff_data(lecturer, run_pending_jobs, **contents):
    upload_staff_data(lecturer, **contents)
    run_pending_jobs()
    assert confirm_data_change(lecturer).status_code == 302
    run_pending_jobs()
