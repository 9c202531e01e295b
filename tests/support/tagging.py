"""A page object that drives the tagger in a browser, as a student would."""

import pickle
from dataclasses import dataclass

from playwright.sync_api import Page, expect

# As in `material`, a token that ends in * is labelled. One that ends in ? is only suggested.
_READ_LINES_JS = """lines => lines.map(line => [...line.children].map(token =>
    token.textContent + (token.matches(".labelled") ? "*" : token.matches(".suggested") ? "?" : "")
).join(" "))"""


@dataclass
class TaggerPage:
    page: Page
    assignment_url: str

    def paste(self, text):
        self.page.goto(f"{self.assignment_url}tagger/")
        self.page.get_by_label("Paste some text").fill(text)
        self.page.get_by_role("button", name="Start labelling").click()
        self.wait_until_ready()

    def wait_until_ready(self):
        expect(self.page.get_by_role("application")).to_be_focused()

    def reload(self):
        self.page.reload()
        self.wait_until_ready()

    def open_in_new_tab(self):
        other = TaggerPage(self.page.context.new_page(), self.assignment_url)
        other.page.goto(self.page.url)
        other.wait_until_ready()
        return other

    def get_token(self, text):
        return self.page.locator("#text").get_by_text(text, exact=True).first

    def click(self, *texts, **options):
        for text in texts:
            self.get_token(text).click(**options)

    def drag(self, first, last):
        self.get_token(first).hover()
        self.page.mouse.down()
        self.get_token(last).hover()
        self.page.mouse.up()

    def touch(self, *texts):
        """Tap one token, or slide a finger across several."""
        session = self.page.context.new_cdp_session(self.page)
        for index, text in enumerate(texts):
            box = self.get_token(text).bounding_box()
            point = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
            event = {"type": "touchMove" if index else "touchStart", "touchPoints": [point]}
            session.send("Input.dispatchTouchEvent", event)
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def press(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)

    def click_button(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    @property
    def lines(self):
        return self.page.locator("#text p").evaluate_all(_READ_LINES_JS)

    def expect_status(self, status):
        expect(self.page.locator("#save-status")).to_have_text(status)

    def publish(self, name, domain="news"):
        self.click_button("Publish")
        self.page.get_by_label("Name", exact=True).fill(name)
        self.page.get_by_label("Domain").fill(domain)
        self.click_button("Publish dataset")
        self.expect_published()

    def expect_published(self):
        outcome = self.page.locator("#score, dialog [role=alert]:visible")
        text = outcome.inner_text(timeout=120_000)
        assert "score" in text, text

    def download(self):
        with self.page.expect_download() as download:
            self.click_button("Download")
        return pickle.loads(download.value.path().read_bytes())


def format_starred(sentences):
    return [" ".join(row[0] + "*" * (row[-1] != "O") for row in rows) for rows in sentences]
