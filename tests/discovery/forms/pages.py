from truffler.discovery.forms.markup import FormPage
from truffler.discovery.forms.page_endpoints import classified_forms
from truffler.types.reading import Original


def page_of(html, url="https://example.org/catalogue", charset="utf-8"):
    return FormPage.of(Original(html.encode(charset), url, "", f"text/html; charset={charset}"))


def judged(html, **where):
    [(filling, verdict)] = classified_forms(page_of(html, **where))
    return filling, verdict
