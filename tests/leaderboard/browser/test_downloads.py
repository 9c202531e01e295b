import pytest

pytestmark = [pytest.mark.browser, pytest.mark.xdist_group("tagger")]


def test_merged_download_lists_its_omissions_and_starts(tagger, live_server, classmate):
    classmate.share_dataset("A judge* sat", "Mayor* @CNN(official)", name="Tweets")
    page = tagger.page
    page.goto(f"{live_server.url}/a/titles/datasets/")
    page.get_by_label("Format").select_option("csv")
    with page.expect_download() as download:
        page.get_by_role("button", name="Merged into one file").click()
    assert download.value.suggested_filename == "titles-datasets-incomplete.csv"
    assert "judge" in download.value.path().read_text()
    row = page.get_by_role("row", name="Tweets").inner_text()
    assert "sentence 2, token 2\t@CNN(official)" in row
