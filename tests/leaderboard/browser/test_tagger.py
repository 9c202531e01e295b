import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from leaderboard.datasets.models import Dataset
from leaderboard.tagger.models import Draft
from tests.support import factories
from tests.support.tagging import format_starred

pytestmark = [pytest.mark.browser, pytest.mark.xdist_group("tagger")]

# Each has a title of two tokens first, one of a single token in the second paragraph, and one last.
TEXTS = {
    "English": (
        "Three paragraphs",
        'Lt. Col. Ames met us. He said "no".\n\nThe coach didn\'t.\n\nAsk the Mayor',
        [
            "Lt.* Col.* Ames met us .",
            "He said `` no '' .",
            "The coach* did n't .",
            "Ask the Mayor*",
        ],
    ),
    "Bengali, emoji and markup": (
        "খবর 🙂 <script>alert(1)</script>",
        "প্রধান মন্ত্রী ঢাকায় এলেন। 👩‍👩‍👧 হাসল।\n\n<script>alert(1)</script> 🇧🇩\n\nবললেন ড. রাষ্ট্রপতি",
        [
            "প্রধান* মন্ত্রী* ঢাকায় এলেন ।",
            "👩‍👩‍👧 হাসল ।",
            "< script* > alert ( 1 ) < / script > 🇧🇩",
            "বললেন ড. রাষ্ট্রপতি*",
        ],
    ),
}


def label_by_mouse(tagger, titles, name):
    tagger.drag(*titles[:2])
    tagger.reload()
    tagger.click(*titles[2:])
    tagger.publish(name)


def label_by_keyboard(tagger, titles, name):
    tagger.press("Shift+ArrowRight 1")
    tagger.reload()
    tagger.press("ArrowDown ArrowDown ArrowRight Enter Control+End 1")
    publish = tagger.page.get_by_role("button", name="Publish", exact=True)
    for _ in range(30):
        if not publish.evaluate("button => button.matches(':focus')"):
            tagger.press("Shift+Tab")
    tagger.press("Enter Control+a")
    tagger.page.keyboard.type(name)
    tagger.press("Tab n e w s Enter")
    tagger.expect_published()


@pytest.mark.parametrize("label_and_publish", [label_by_mouse, label_by_keyboard])
@pytest.mark.parametrize(("name", "text", "expected"), TEXTS.values(), ids=TEXTS)
def test_the_download_has_the_labels_as_entered(
    tagger, run_pending_jobs, label_and_publish, name, text, expected
):
    tagger.page.on("dialog", lambda dialog: pytest.fail(f"a script ran: {dialog.message}"))
    tagger.paste(text)
    label_and_publish(tagger, re.findall(r"(\S+)\*", " ".join(expected)), name)
    expect(tagger.page.get_by_role("heading", level=1)).to_have_text(name)
    expect(tagger.page.locator("#score")).to_contain_text("Scoring")
    run_pending_jobs()
    f1 = Dataset.objects.get().reference_scores.token.f1
    expect(tagger.page.locator("#score .key")).to_have_text(f"{f1:.3f}")
    sentences = tagger.download()
    assert format_starred(sentences) == expected
    assert {pos for sentence in sentences for _, pos, _ in sentence} <= {"NN", "NNP"}


def test_tokens_and_sentences_are_edited_and_each_edit_can_be_undone(tagger):
    tagger.paste("The headcoach met a vice chair. A coach left. Junk here. The coach won")
    states = [tagger.lines]

    def assert_new_lines(*expected):
        states.append(tagger.lines)
        assert [line for line in states[-1] if line not in states[-2]] == list(expected)

    tagger.press("ArrowRight e Home" + " ArrowRight" * 4 + " Space Enter")
    assert_new_lines("The head coach met a vice chair .")
    tagger.click("coach")
    assert_new_lines("The head coach* met a vice chair .")
    tagger.click_button("Label every occurrence")
    assert_new_lines("A coach* left .", "The coach* won")
    tagger.click("chair")
    assert_new_lines("The head coach* met a vice chair* .")
    tagger.press("ArrowLeft m")
    assert_new_lines("The head coach* met a vicechair* .")
    tagger.click("met", modifiers=["Control"])
    tagger.click_button("Split sentence")
    assert_new_lines("The head coach*", "met a vicechair* .")
    tagger.press("j")
    assert_new_lines("met a vicechair* . A coach* left .")
    tagger.press("ArrowDown d")
    assert tagger.lines == states[-1][:2] + states[-1][3:]
    assert_new_lines()
    tagger.click_button("Erase")
    tagger.click("vicechair")
    assert_new_lines("met a vicechair . A coach* left .")
    tagger.click_button("Add more text")
    tagger.page.get_by_role("textbox", name="Add text").fill("More came.")
    tagger.click_button("Add text")
    expect(tagger.get_token("More")).to_be_visible()
    assert_new_lines("More came .")

    for earlier in reversed(states[:-1]):
        tagger.press("Control+z")
        assert tagger.lines == earlier
    for later in states[1:]:
        tagger.press("Control+Shift+z")
        assert tagger.lines == later

    tagger.press("Control+Home p")
    tagger.page.get_by_label("Tag of “The”").select_option("NN")
    tagger.click_button("Set tag")
    expect(tagger.get_token("More")).to_have_attribute("data-pos", "NNP")
    displayed_tags = tagger.page.locator(".token").evaluate_all(
        "all => all.map(t => t.dataset.pos)"
    )
    tagger.publish("Edited")
    sentences = tagger.download()
    assert format_starred(sentences) == states[-1]
    assert [pos for sentence in sentences for _, pos, _ in sentence] == displayed_tags
    assert displayed_tags[0] == "NN"


def test_iob_labels_keep_adjacent_entities_separate(tagger, update_assignment):
    update_assignment(labels=["B-LOC", "I-LOC", "B-PER", "I-PER", "O"])
    tagger.paste("Ann Lee Bo saw New York")
    tagger.page.get_by_role("button", name="PER").click()
    tagger.drag("Lee", "Ann")
    tagger.click("Bo", "saw", "saw")
    tagger.press("End Shift+ArrowLeft 2 l Enter")
    tagger.publish("People")
    labels = [label for _, _, label in tagger.download()[0]]
    assert labels == ["B-PER", "I-PER", "B-PER", "O", "B-LOC", "I-LOC"]


def test_a_tap_or_a_horizontal_swipe_labels_tokens(tagger):
    tagger.paste("Deputy Prime Minister Vale met the Mayor")
    tagger.touch("Deputy", "Prime", "Minister")
    tagger.touch("Mayor")
    expect(tagger.page.locator("#counts")).to_contain_text("2 labelled")
    assert tagger.lines == ["Deputy* Prime* Minister* Vale met the Mayor*"]


def test_only_accepted_suggestions_are_published_and_examples_are_shown(tagger, update_assignment):
    update_assignment(guideline="Label **offices**.")
    tagger.paste("A general met the prime minister. Senator Quill and the mayor left")
    expect(tagger.page.locator(".prose strong")).to_have_text("offices")
    assert "?" not in "".join(tagger.lines)
    tagger.page.get_by_label("Suggestions").check()
    expect(tagger.page.get_by_role("button", name="Accept 3 suggestions")).to_be_visible()
    tagger.click("minister")
    tagger.press("n n Enter")
    assert tagger.lines == [
        "A general met the prime* minister* .",
        "Senator? Quill and the mayor* left",
    ]
    examples = tagger.page.get_by_role("region", name="Examples")
    expect(examples).to_contain_text("“mayor” is TITLE 2 times")
    tagger.press("f g e n e r a l")
    expect(examples).to_contain_text("A general rule applies here")
    tagger.publish("Suggested")
    assert format_starred(tagger.download())[1] == "Senator Quill and the mayor* left"


def get_saved_entities():
    return [draft.sentences[0]["entities"] for draft in Draft.objects.order_by("id")]


def test_changes_survive_a_lost_connection_or_response(tagger):
    tagger.paste("One two three four five")
    page = tagger.page
    page.on("dialog", lambda dialog: dialog.accept())

    def drop_response(route):
        route.fetch()
        route.abort()

    page.route("**/content/", drop_response)
    tagger.click("One")
    expect(page.get_by_text("The site cannot be reached.", exact=True)).to_be_visible()
    tagger.click("three")
    tagger.reload()
    assert tagger.lines == ["One* two three* four five"]
    tagger.expect_status("Not saved")
    assert get_saved_entities() == [[[0, 1, "TITLE"]]]
    page.unroute_all(behavior="wait")
    tagger.expect_status("Saved")
    assert get_saved_entities() == [[[0, 1, "TITLE"], [2, 3, "TITLE"]]]
    assert page.evaluate("Object.keys(localStorage)") == []


def test_changes_survive_an_expired_session(tagger, student):
    tagger.paste("One two three")
    student.browser.logout()
    tagger.click("two")
    with tagger.page.expect_popup() as popup:
        tagger.page.get_by_role("link", name="Log in again").click()
    popup.value.locator("[name=login]").fill(student.user.username)
    popup.value.locator("[name=password]").fill("password")
    popup.value.keyboard.press("Enter")
    tagger.expect_status("Saved")
    assert get_saved_entities() == [[[1, 2, "TITLE"]]]


def test_a_conflict_with_another_tab_is_resolved_only_by_the_user(tagger):
    tagger.paste("a b c d e")
    other = tagger.open_in_new_tab()

    def cause_conflict(remote_token, local_token):
        other.reload()
        other.click(remote_token)
        other.expect_status("Saved")
        before = get_saved_entities()
        tagger.click(local_token)
        expect(tagger.page.get_by_text("Nothing has been overwritten")).to_be_visible()
        assert get_saved_entities() == before

    cause_conflict("a", "c")
    tagger.click_button("Use the other version")
    tagger.expect_status("Saved")
    assert tagger.lines == ["a* b c d e"]
    cause_conflict("c", "e")
    tagger.click_button("Use this version")
    tagger.expect_status("Saved")
    assert get_saved_entities() == [[[0, 1, "TITLE"], [4, 5, "TITLE"]]]
    other.page.evaluate("dispatchEvent(new Event('focus'))")
    expect(other.get_token("e")).to_have_class(re.compile("labelled"))
    cause_conflict("a", "e")
    with tagger.page.expect_navigation():
        tagger.click_button("Keep both")
    assert get_saved_entities() == [[[4, 5, "TITLE"]], [[0, 1, "TITLE"]]]

    tagger.wait_until_ready()
    tagger.open_in_new_tab().publish("Done")
    tagger.click("c")
    with tagger.page.expect_navigation():
        tagger.click_button("Save this as a new draft")
    assert Draft.objects.latest("id").entity_count == 2


def test_random_edits_keep_each_label_on_its_characters(tagger):
    tagger.paste("x")
    assert tagger.page.evaluate(Path(__file__).with_name("random_edits.js").read_text()) == []


DROP_FILE_JS = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    for (const type of ["dragover", "drop"]) document.querySelector("h1").dispatchEvent(
        new DragEvent(type, {dataTransfer, bubbles: true, cancelable: true}));
}"""


def test_a_dropped_file_is_uploaded_once_with_progress_and_errors_are_shown(tagger):
    page, pending_routes = tagger.page, []
    page.goto(f"{tagger.assignment_url}datasets/")
    page.get_by_label("Name", exact=True).fill("Dropped")
    page.get_by_label("Domain", exact=True).fill("sport")
    page.evaluate(DROP_FILE_JS, ["a.tsv", "Dr\tNNP\tTITEL\n"])
    tagger.click_button("Upload dataset")
    expect(page.get_by_role("alert")).to_contain_text('did you mean "TITLE"')

    page.route("**/datasets/", lambda route: pending_routes.append(route))
    page.evaluate(DROP_FILE_JS, ["a.tsv", factories.make_tsv(*factories.SPORT).decode()])
    page.get_by_role("button", name="Upload dataset").dblclick()
    expect(page.get_by_role("progressbar", name="Uploading")).to_be_visible()
    while not pending_routes:
        page.wait_for_timeout(20)
    pending_routes[0].continue_()
    expect(page.get_by_role("heading", name="Dropped")).to_be_visible()
    assert len(pending_routes) == Dataset.objects.count() == 1

    page.goto(f"{tagger.assignment_url}tagger/")
    page.evaluate(DROP_FILE_JS, ["a.tsv", "Dr\ttitle\nWho\tO\n"])
    tagger.click_button("Start labelling")
    expect(page.get_by_text("fixed the letter case")).to_be_visible()
    tagger.wait_until_ready()
    assert tagger.lines == ["Dr* Who"]


def select_token(tagger, device, text):
    if device == "mouse":
        tagger.click(text)
    elif device == "touch":
        tagger.touch(text)
    else:
        tagger.press("Home" + " ArrowRight" * tagger.lines[0].replace("*", "").split().index(text))


@pytest.mark.parametrize("device", ["mouse", "touch", "keyboard"])
def test_splitting_a_sentence_changes_no_label(tagger, device):
    tagger.paste("They left Mayor Vale came we stayed")
    tagger.press("ArrowRight ArrowRight 1")
    for text in ("we", "Mayor"):
        select_token(tagger, device, text)
        if device == "keyboard":
            tagger.press("s Control+Home")
        else:
            tagger.click_button("Split sentence")
    assert tagger.lines == ["They left", "Mayor* Vale came", "we stayed"]
    tagger.press("Control+z Control+z")
    assert tagger.lines == ["They left Mayor* Vale came we stayed"]


def test_a_click_before_any_token_or_sentence_command_only_selects(tagger):
    tagger.paste("The headcoach met a vice chair. He left. Junk here.")
    tagger.click("headcoach")
    tagger.click_button("Split token")
    tagger.page.get_by_label("Token", exact=True).fill("head coach")
    tagger.click_button("Change token")
    tagger.drag("vice", "chair")
    tagger.click_button("Merge tokens")
    expect(tagger.page.locator("#command-message")).to_contain_text("only selected “vice chair”")
    tagger.click("met")
    tagger.click_button("Correct POS tag")
    tagger.click_button("Set tag")
    tagger.click("Junk")
    tagger.press("d Control+z")
    tagger.click("The")
    tagger.press("j")
    assert tagger.lines == ["The head coach met a vicechair . He left .", "Junk here ."]

    # A label from the keyboard, or from before the selection moved, is deliberate.
    tagger.click("coach")
    tagger.press("End ArrowLeft ArrowLeft 1 s")
    assert tagger.lines == ["The head coach* met a vicechair .", "He* left .", "Junk here ."]
