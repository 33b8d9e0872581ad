import pytest

from truffler.reading.reader import read
from truffler.reading.services.imports import Imports
from truffler.reading.services.recognising import read_within
from truffler.types.reading import Original, ReadOptions


def services_in(html):
    original = Original(f"<!doctype html><title>Maps</title>{html}".encode(), "https://a.org/ui/", "", "text/html")
    return read_within(original, read(original, ReadOptions(), careful=False), Imports(original.url)).services


@pytest.mark.parametrize(
    "html",
    [
        '<div id="swagger-ui"></div><script>const at = "/v2/spec.yaml"; SwaggerUIBundle({url: at})</script>',
        '<div id="swagger-ui"></div><script>c = {url: "/v2/spec.yaml"}; ping({url: "/v2/login"})</script>'
        "<script>SwaggerUIBundle(c)</script>",
        '<div id="swagger-ui" data-url="/v2/spec.yaml"></div><script src="/app.js"></script>',
    ],
)
def test_a_description_is_found_where_the_viewer_is_handed_a_variable(html):
    assert [service.described_at for service in services_in(html)] == ["https://a.org/v2/spec.yaml"]
