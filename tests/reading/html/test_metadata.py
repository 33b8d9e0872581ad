import json

import pytest

from tests.reading.html.pages import PARAGRAPHS, read
from truffler.reading.dates import iso_date


def with_json(text):
    return read(f'<script type="application/ld+json">{text}</script>').metadata


def test_a_scholarly_record_is_read():
    page = """<meta name=citation_author content="Ash, A."><meta name=citation_author content="Birch, B.">
        <meta name=citation_publication_date content=2019/5/4><meta name=DC.Identifier content="doi:10.1234/Owl.5">
        <meta name=keywords content="owls, Voles,owls"><meta property=og:title content=Owls>
        <meta name=csrf-token content=secret><a rel=license href="https://licence.test/by">Terms</a>"""
    found = read(page).metadata
    assert (found["author"], found["date"], found["doi"]) == ("Ash, A.; Birch, B.", "2019-05-04", "10.1234/Owl.5")
    assert (found["keywords"], found["licence"]) == (["owls", "Voles"], "https://licence.test/by")
    assert found["open_graph"] == {"title": "Owls"}
    assert found["meta"]["citation_author"] == ["Ash, A.", "Birch, B."]
    assert "secret" not in json.dumps(found)


def test_json_ld_gives_author_and_date_through_its_graph():
    graph = [
        {"@type": "Person", "@id": "#ash", "name": "A. Ash"},
        {"@type": ["NewsArticle"], "author": {"@id": "#ash"}, "datePublished": "2020-02-03T10:00:00Z"},
    ]
    found = with_json(f"//<![CDATA[\n{json.dumps({'@graph': graph})}\n//]]>")
    assert found == {"author": "A. Ash", "date": "2020-02-03", "json_ld": [{"@graph": graph}]}


@pytest.mark.parametrize(
    "text",
    [
        "{",
        "7",
        '{"a": NaN, "b": 1e999, "c": "\\ud800"}',
        '{"a":' * 5000,
        '{"@type":"Article","author":[[],{"name":3}]}',
    ],
    ids=range(5),
)
def test_broken_json_ld_leaves_only_plain_json(text):
    found = with_json(text)
    assert set(found) <= {"json_ld"}
    assert json.loads(json.dumps(found, allow_nan=False, ensure_ascii=False).encode()) == found


def test_nothing_is_guessed():
    page = f"{PARAGRAPHS}<p>On 4 May 2019, Ash cited doi:10.1234/other.<footer>© 2021</footer>"
    assert read(page, url="https://example.org/2018/01/02/owls").metadata == {}


def test_pairs_come_from_two_column_tables_and_definition_lists():
    page = """<table><tr><th>Name<th>Value<tr><th>Family:<td>Tytonidae<tr><td>a<td>b<td>c</table>
        <dl><dt>Range<dd>Europe<dd>Africa</dl><footer><dl><dt>Phone<dd>1</dl></footer>"""
    assert read(page).metadata["pairs"] == [["Family", "Tytonidae"], ["Range", "Europe"], ["Range", "Africa"]]


@pytest.mark.parametrize(
    ("text", "date"),
    [
        ("2020-02-03T23:00:00-05:00", "2020-02-03"),
        ("20200203", "2020-02-03"),
        ("2020/2", "2020-02"),
        ("2020", "2020"),
        ("2020年2月3日", "2020-02-03"),
        ("Mon, 03 Feb 2020 10:00:00 +0000", "2020-02-03"),
        ("February 3rd, 2020", "2020-02-03"),
        ("3. März 2020", "2020-03-03"),
        ("03.02.2020", "2020-02-03"),
        ("02/13/2020", "2020-02-13"),
        ("03/02/2020", ""),
        ("2020-02-30", ""),
        ("0001-01-01T00:00:00", ""),
        ("1970-01-01", ""),
        ("1580000000", ""),
        ("yesterday", ""),
    ],
)
def test_a_date_is_iso_or_blank(text, date):
    assert iso_date(text) == date
