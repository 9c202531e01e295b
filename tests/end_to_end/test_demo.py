"""The main workflow, on a site started by `scripts/run --demo` alone."""

import pickle
import re
import stat
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.support import factories
from tests.support.accessibility import crawl_pages, find_violations
from tests.support.browser import make_file_payload
from tests.support.server import run_server
from tests.support.tagging import TaggerPage, format_starred
from tests.support.waiting import wait_until

# One process runs them all, in this order, on one site.
pytestmark = pytest.mark.xdist_group("demo")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with run_server(tmp_path_factory.mktemp("demo") / "data", "--demo") as server:
        yield server
    assert "ERROR" not in server.output


def log_in(page, demo, number):
    page.goto(demo.url)
    page.get_by_label("Student number").fill(number.upper())
    page.get_by_label("Password").fill(demo.logins[number]["password"])
    page.get_by_role("button", name="Log in", exact=True).click()
    page.wait_for_url(f"{demo.url}/")


def wait_for_ranking(api, path):
    body = wait_until(lambda: not (body := api.get(path).json())["updating"] and body, 1200)
    return body["items"]


def test_the_logins_are_printed_and_kept_private(demo):
    assert stat.S_IMODE((demo.directory / "demo-logins.csv").stat().st_mode) == 0o600
    assert stat.S_IMODE(demo.directory.stat().st_mode) == 0o700
    assert sorted(row["role"] for row in demo.logins.values()) == ["staff"] + ["student"] * 8
    assert len({row["password"] for row in demo.logins.values()}) == 9
    assert all(row["password"] in demo.output for row in demo.logins.values())


@pytest.mark.browser
def test_a_student_shares_downloads_submits_and_is_ranked(demo, page):
    log_in(page, demo, "z5000007")
    page.get_by_role("link", name="Titles in text", exact=True).click()
    tabs = page.get_by_role("navigation", name="Assignment")

    tabs.get_by_role("link", name="Datasets").click()
    expect(page.get_by_text("2 of 10")).to_be_visible()
    page.get_by_label("File").set_input_files(
        make_file_payload("mine.dat", factories.make_pickle(*factories.SPORT))
    )
    page.get_by_label("Name", exact=True).fill("Saturday sport")
    page.get_by_label("Domain", exact=True).fill("Sport")
    page.get_by_role("button", name="Upload dataset").click()
    displayed_f1 = page.locator("#score .key").inner_text(timeout=240_000)
    (dataset,) = (
        demo.create_api_client("z5000007")
        .get("/assignments/demo/datasets?q=saturday")
        .json()["items"]
    )
    assert displayed_f1 == f"{dataset['reference']['f1']:.3f}"

    tabs.get_by_role("link", name="Datasets").click()
    expect(page.get_by_text("3 of 10")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download Match reports").click()
    sentences = pickle.loads(download.value.path().read_bytes())
    assert len(sentences) == 30
    assert {label for sentence in sentences for _, _, label in sentence} == {"TITLE", "O"}

    tabs.get_by_role("link", name="Submissions").click()
    archive = factories.make_word_archive("coach", "captain", "King", "Dr.", "manager")
    page.get_by_label("Archive").set_input_files(make_file_payload("proj1.tar.gz", archive))
    page.get_by_role("button", name="Submit archive").click()
    expect(page.get_by_text("✓ Passed")).to_be_visible()

    for name in ("Leaderboard", "Contest"):
        tabs.get_by_role("link", name=name).click()
        expect(page.locator("tr.mine .rank")).to_have_text(re.compile(r"^[1-6]$"))


def test_workers_rank_the_demos_class(demo):
    student, staff = demo.create_api_client("z5000001"), demo.create_api_client("z1000000")
    rows = wait_for_ranking(student, "/assignments/demo/leaderboard")
    assert len({row["f1"] for row in rows if row["rank"]}) >= 5
    datasets = student.get("/assignments/demo/datasets").json()["items"]
    assert len(datasets) >= 15
    assert all(dataset["reference"] for dataset in datasets)
    verdicts = [
        row["verdict"] for row in staff.get("/assignments/demo/submissions").json()["items"]
    ]
    assert verdicts[:6] == ["ok"] * 5 + ["crashed"]
    released = wait_for_ranking(student, "/assignments/demo-finished/contest")
    assert [(row["rank"], row["bonus"]) for row in released if row["rank"]] == [
        (1, 20),
        (2, 19),
        (3, 18),
    ]


# Links lead to the other pages. Each URL pattern is checked once, so released pages are listed.
START_PATHS = {
    "nobody": ["/accounts/login/"],
    "z5000001": [
        *("/", "/a/demo/", "/a/demo-finished/", "/a/demo-finished/contest/"),
        *("/no/such/page/", "/a/demo/staff/", "/a/demo/training/?format=none"),
    ],
    "z1000000": ["/", "/a/demo/staff/", "/a/demo-finished/staff/marks/"],
}


@pytest.mark.browser
@pytest.mark.parametrize("username", START_PATHS)
def test_every_page_passes_axe_and_fits_a_phone(demo, page, username):
    if username in demo.logins:
        log_in(page, demo, username)
    if username == "z5000001":
        wait_until(lambda: "Released on" in page.goto(f"{demo.url}/a/demo-finished/mark/").text())
        page.goto(f"{demo.url}/a/demo/errors/")
        expect(page.get_by_text("By domain and kind")).to_be_visible()
    paths = crawl_pages(page, *(demo.url + path for path in START_PATHS[username]))
    violations = {path: find_violations(page) for path in paths}
    assert {
        path: page_violations for path, page_violations in violations.items() if page_violations
    } == {}
    assert len(violations) > (15 if username in demo.logins else 0)


@pytest.mark.browser
def test_the_tagger_and_its_dialogs_pass_axe_and_its_dataset_is_scored(demo, page):
    log_in(page, demo, "z5000006")
    tagger = TaggerPage(page, f"{demo.url}/a/demo/")
    tagger.paste("The Prime Minister met Dr. Lee. A wicketkeeper left.")
    tagger.click("wicketkeeper", "Minister")
    for switch in ("Suggestions", "POS tags"):
        page.get_by_label(switch).check()
    expect(tagger.get_token("Lee")).to_have_attribute("data-pos", "NNP")
    expect(page.locator("#examples mark").first).to_be_visible()
    assert find_violations(page) == []
    for button in ("Keys", "Correct POS tag", "Publish"):
        tagger.click_button(button)
        assert find_violations(page) == []
        tagger.press("Escape")
    tagger.publish("From the tagger")
    expect(page.locator("#score .key")).to_have_text(re.compile(r"0\.\d{3}"))
    assert format_starred(tagger.download())[1] == "A wicketkeeper* left ."

    page.goto(f"{demo.url}/a/demo/tagger/")
    page.get_by_label("open a file").set_input_files(
        make_file_payload("huge.txt", b"word " * 5_000_000)
    )
    tagger.click_button("Start labelling")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was sent")
    assert find_violations(page) == []
    # Without the browser's check, the server rejects the file.
    page.get_by_label("open a file").evaluate("field => delete field.dataset.maxBytes")
    tagger.click_button("Start labelling")
    expect(page.get_by_role("heading", name="That file is too large")).to_be_visible()
    assert find_violations(page) == []


def test_a_looping_program_does_not_delay_a_reference_score(demo):
    def get_submission(api, submission):
        return api.get(f"/submissions/{submission['id']}").json()

    looping_archive = factories.make_archive("", trainer="while True: pass")
    submissions = [
        (
            api := demo.create_api_client(number),
            api.post("/assignments/demo/submissions", files={"file": looping_archive}).json(),
        )
        for number in list(demo.logins)[1:]
    ]
    wait_until(lambda: get_submission(*submissions[0])["message"] == "Training")
    api = demo.create_api_client("z5000001")
    files = {"file": factories.make_pickle(*factories.SPORT)}
    dataset = api.post(
        "/assignments/demo/datasets", files=files, data={"name": "n", "domain": "d"}
    ).json()
    assert wait_until(lambda: api.get(f"/datasets/{dataset['id']}").json()["reference"])
    assert [get_submission(*pair)["verdict"] for pair in submissions] == [None] * 8


def test_one_of_twenty_concurrent_uploads_gets_the_last_slot(demo):
    def post_dataset(api):
        files = {"file": factories.make_pickle(*factories.SPORT)}
        return api.post(
            "/assignments/demo/datasets", files=files, data={"name": "n", "domain": "d"}
        )

    def count_own_datasets():
        return api.get("/assignments/demo/datasets?mine=true").json()["count"]

    def post_concurrently(client):
        barrier.wait()
        return post_dataset(client)

    api, barrier = demo.create_api_client("z5000008"), threading.Barrier(20)
    for _ in range(9 - count_own_datasets()):
        assert post_dataset(api).status_code == 201
    with ThreadPoolExecutor(20) as pool:
        responses = list(
            pool.map(post_concurrently, [demo.create_api_client("z5000008") for _ in range(20)])
        )
    assert sorted(response.status_code for response in responses) == [201] + [400] * 19
    assert sum("Withdraw one" in response.text for response in responses) == 19
    assert count_own_datasets() == 10
    dataset_count = sum(
        api.get(f"/assignments/{slug}/datasets").json()["count"]
        for slug in ("demo", "demo-finished")
    )
    assert len(list((demo.directory / "files" / "datasets").iterdir())) == dataset_count
