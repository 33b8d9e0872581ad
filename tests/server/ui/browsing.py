"""A real Chromium, and tabs that note all that a page must never do."""

import os
import re
from contextlib import contextmanager

from tests.server.serving import PASSWORD
from truffler.web import chromium

# Long enough for a job's process to start on a loaded machine.
PATIENCE = int(os.environ.get("TRUFFLER_TEST_PATIENCE", 90)) * 1000
# A toast lasts four seconds, in which a test on a loaded machine may not get to look.
_NOTE_TOASTS = """addEventListener('DOMContentLoaded', () => {
    const place = document.getElementById('toasts');
    const note = () => place.textContent && (place.dataset.last = place.textContent);
    place && new MutationObserver(note).observe(place, {childList: true});
})"""


def expect(subject):
    """Playwright is an extra, so it is imported only once a browser is known to be there."""
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE)
    return expect(subject)


@contextmanager
def launched():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium._program(), args=chromium._FLAGS)


class Tab:
    """A tab with cookies of its own. `faults` are console errors, CSP violations and requests to other origins."""

    def __init__(self, browser, url, **options):
        self.url = url
        self.faults = []
        self.refusals = set()
        """The statuses that the test means to provoke. Chromium logs each as an error."""
        self.context = browser.new_context(base_url=url, reduced_motion="reduce", **options)
        self.context.set_default_timeout(PATIENCE)
        self.context.add_init_script(
            "addEventListener('securitypolicyviolation', event => console.error('CSP', event.violatedDirective))"
        )
        self.context.add_init_script(_NOTE_TOASTS)
        self.context.on("request", self._requested)
        self.context.on("console", self._logged)
        self.context.on("weberror", lambda error: self.faults.append(str(error.error)))
        self.page = self.context.new_page()

    def log_in(self, name):
        reply = self.context.request.post("/api/v1/session", data={"name": name, "password": PASSWORD})
        assert reply.ok, reply.text()

    def open(self, path):
        """Goes to a page, and waits until all its parts have come."""
        self.page.goto(path)
        self._settle()

    def move(self, path):
        """The same as by the history's buttons, which spares loading the scripts again."""
        if not self.page.url.startswith(self.url):
            return self.open(path)
        self.page.evaluate("path => { history.pushState(null, '', path); dispatchEvent(new Event('popstate')) }", path)
        return self._settle()

    def _settle(self):
        self.page.locator("body:not(.loading) h1").wait_for(state="attached")
        self.page.locator("main:not(:has(.waiting))").wait_for()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.page.get_by_role("link", name=name, exact=True)

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def fill(self, values):
        for label, value in values.items():
            self.field(label).fill(value)

    def choose(self, button, files):
        with self.page.expect_file_chooser() as chooser:
            self.button(button).click()
        chooser.value.set_files(files)

    def download(self, link):
        """The name and the bytes of the file that a click on `link` saves."""
        with self.page.expect_download() as download:
            link.click()
        return download.value.suggested_filename, download.value.path().read_bytes()

    def shows(self, text, within="main"):
        expect(self.page.locator(within)).to_contain_text(text, use_inner_text=True)

    def announces(self, text):
        expect(self.page.locator("#toasts")).to_have_attribute("data-last", re.compile(re.escape(text)))

    def _requested(self, request):
        if not request.url.startswith(f"{self.url}/"):
            self.faults.append(f"a request to {request.url}")

    def _logged(self, message):
        if message.type == "error" and not any(f"status of {status} " in message.text for status in self.refusals):
            self.faults.append(f"{message.text} ({message.location['url']})")
