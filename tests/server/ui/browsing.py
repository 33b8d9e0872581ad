"""A real Chromium, and tabs that note all that a page must never do."""

from contextlib import contextmanager

from tests.server.serving import PASSWORD
from truffler.web import chromium


@contextmanager
def launched():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=90_000)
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
        self.context.set_default_timeout(90_000)
        self.context.add_init_script(
            "addEventListener('securitypolicyviolation', event => console.error('CSP', event.violatedDirective))"
        )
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
        self.page.locator("body:not(.loading) h1").wait_for(state="attached")
        self.page.locator("main:not(:has(.waiting))").wait_for()

    def _requested(self, request):
        if not request.url.startswith(f"{self.url}/"):
            self.faults.append(f"a request to {request.url}")

    def _logged(self, message):
        if message.type == "error" and not any(f"status of {status} " in message.text for status in self.refusals):
            self.faults.append(f"{message.text} ({message.location['url']})")
