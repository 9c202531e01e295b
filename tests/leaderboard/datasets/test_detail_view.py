"""A dataset's URL still works after the dataset is corrected."""

import pytest

from leaderboard.datasets.services.datasets import withdraw_dataset


@pytest.fixture
def versions(student):
    first = student.share_dataset("Mayor* Withdrawn", name="Withdrawn name")
    second = student.share_dataset("Senator* Withdrawn", name="Withdrawn name", corrects=first)
    return first, second, student.share_dataset("Mayor* Current", name="Fixed", corrects=second)


def fetch_all_routes(person, dataset):
    page, api = dataset.get_absolute_url(), f"/api/v1/datasets/{dataset.pk}"
    return [
        person.browser.get(page, follow=True),
        person.browser.get(f"{page}download/?format=tsv"),
        person.api.get(f"{api}/download?format=tsv"),
        person.api.get(f"{api}/sentences"),
        person.api.get(api),
    ]


def test_an_old_link_gives_classmates_the_current_version(classmate, versions):
    *old_versions, current = versions
    for old in old_versions:
        page, *contents, details = fetch_all_routes(classmate, old)
        assert page.redirect_chain == [(current.get_absolute_url(), 302)]
        assert "has been corrected" in page.text
        assert (details.json()["id"], details.json()["version"]) == (current.pk, 3)
        for response in (page, *contents):
            assert ("Current" in response.text, "Withdrawn" in response.text) == (True, False)


def test_an_old_link_keeps_its_query(classmate, versions):
    response = classmate.browser.get(f"{versions[0].get_absolute_url()}?q=mayor")
    assert response.url == f"{versions[-1].get_absolute_url()}?q=mayor"


def test_the_owner_and_staff_still_see_an_old_version(student, tutor, versions):
    for person in (student, tutor):
        html = person.get_page(f"datasets/{versions[0].pk}/")
        assert "Withdrawn name" in html
        assert f'href="{versions[-1].get_absolute_url()}"' in html


def test_no_version_of_a_withdrawn_dataset_is_shown(student, classmate, versions):
    withdraw_dataset(dataset=versions[-1])
    student.share_dataset(name="In the same slot")
    for version in versions:
        assert {response.status_code for response in fetch_all_routes(classmate, version)} == {404}


def test_an_old_link_gives_no_other_access(classmate, outsider, versions):
    assert {response.status_code for response in fetch_all_routes(outsider, versions[0])} == {404}
    assert classmate.api.delete(f"/api/v1/datasets/{versions[0].pk}").status_code == 403
