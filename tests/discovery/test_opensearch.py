import pytest

from truffler.discovery.opensearch import read_description, total_results
from truffler.types.errors import UnreadableError


def described(inner):
    body = f'<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">{inner}</OpenSearchDescription>'
    return read_description(body.encode(), "https://example.org/about/osd.xml")


def test_a_feed_is_preferred_and_its_template_filled():
    template = described(
        '<Url type="text/html" template="/s?q={searchTerms}"/>'
        '<Url type="application/atom+xml" rel="suggestions" template="/hint?q={searchTerms}"/>'
        '<Url type="application/rss+xml" indexOffset="0" '
        'template="/rss?q={searchTerms}&amp;from={startIndex?}&amp;n={count}&amp;box={geo:box?}"/>'
    ).template()
    assert template.is_paged
    assert template.fill("R&D é", page=2, seen=40, count=20) == (
        "https://example.org/rss?q=R%26D%20%C3%A9&from=40&n=20&box="
    )


def test_fields_listed_apart_and_another_encoding_are_used():
    template = described(
        '<InputEncoding>ISO-8859-1</InputEncoding><Url type="text/html" template="find">'
        '<Param name="q" value="{searchTerms}"/><Param name="p" value="{startPage?}"/></Url>'
    ).template()
    assert template.fill("é", page=1) == "https://example.org/about/find?q=%E9&p=2"


@pytest.mark.parametrize(
    "attributes",
    [
        'template="/s?q={searchTerms}&amp;key={x:key}"',
        'template="/s?q={searchTerms}" method="post"',
        'template="/all"',
        'template="file:///s?q={searchTerms}"',
    ],
)
def test_a_template_that_cannot_be_filled_is_left_out(attributes):
    assert described(f'<Url type="text/html" {attributes}/>').template() is None


def test_another_document_is_refused():
    with pytest.raises(UnreadableError, match="no OpenSearch description"):
        read_description(b"<html><body>Not found</body></html>")


def test_the_total_is_read_under_any_prefix():
    assert total_results(b"<feed><os:totalResults> 42 </os:totalResults></feed>") == 42
    assert total_results(b"<feed/>") is None
