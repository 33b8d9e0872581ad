from truffler.model.reading import Original
from truffler.sources.forms.doors import judged_forms
from truffler.sources.forms.markup import Page


def page_of(html, url="https://example.org/catalogue", charset="utf-8"):
    return Page.of(Original(html.encode(charset), url, "", f"text/html; charset={charset}"))


def judged(html, **where):
    [(filling, verdict)] = judged_forms(page_of(html, **where))
    return filling, verdict
