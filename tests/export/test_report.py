import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree, html

from tests.export.corpus import NASTY
from truffler.crawl.inspect.activity import harvest_curve
from truffler.export import charts, crawl_statistics
from truffler.export.report import Reporter
from truffler.store.store import Store

SVG = "{http://www.w3.org/2000/svg}"


def test_the_report_tells_how_the_corpus_was_made(corpus, copy, cli, tmp_path):
    cli("report")
    page = html.parse(tmp_path / "report.html").getroot()
    text = " ".join(page.text_content().split())
    assert page.findtext(".//h1") == "birds"
    for part in ("keeps 5 of the 6 documents", corpus.kiwi.removesuffix("kiwi"), "max-pages 20", "no links left"):
        assert part in text
    rows = [[cell.text for cell in row] for row in page.findall(".//tbody/tr")]
    assert [(stage, count, url.rpartition("/")[2]) for stage, _, count, url in rows] == [
        ("Read", "1", "tax"),
        ("Skipped", "1", "private"),
        ("Failed", "1", "lost"),
    ]
    assert {"Sites", "Languages", "Types", "Reservations"} <= {title.text for title in page.iter("figcaption")}


def test_the_harvest_curve_ends_at_what_the_crawl_kept(copy):
    curve = harvest_curve(copy)
    assert (curve[0], curve[-1]) == ((0, 0), (4, 2))
    assert curve == sorted(curve)


def test_marks_are_not_counted_as_the_crawls_own_judgement(copy, collection, corpus):
    curve, scored = harvest_curve(copy), crawl_statistics.scores(copy.database)
    collection.topic.mark(corpus.tax, keep=True)
    assert harvest_curve(copy) == curve
    assert (
        sum(sum(band[1:]) for band in crawl_statistics.scores(copy.database))
        == sum(sum(band[1:]) for band in scored) - 1
    )


def test_the_page_runs_and_loads_nothing_whatever_the_collection_holds(copy):
    topic = copy.database.settings.topic | {"words": NASTY, "unwanted": [NASTY], "examples": [NASTY]}
    copy.database.settings.topic = topic
    copy.database.execute("update runs set seeds = json_array(?1), policy = json_object('select', ?1)", NASTY)
    copy.database.execute("update documents set language = '<script>', other_url = ?", NASTY)
    copy.database.execute("update addresses set reason = ?", NASTY)
    page = html.fromstring(Reporter(copy)())
    assert not page.xpath("//script | //*[@src or @href]")
    assert "<script>alert(1)" in page.findtext(".//h1")


def test_an_empty_collection_has_a_report(tmp_path):
    store = Store(tmp_path / "new", create=True)
    assert "no documents yet" in Reporter(store)()
    store.database.close()


@given(st.floats(1e-6, 1e12), st.booleans())
def test_ticks_are_few_and_cover_the_data(highest, whole):
    ticks = charts.ticks(highest, whole=whole)
    assert ticks[0] == 0
    assert ticks[-2] < highest <= ticks[-1] * (1 + 1e-8)
    assert len(ticks) <= 7


def test_bars_are_as_long_as_their_values_and_series_have_a_legend():
    svg = etree.fromstring(charts.bar_chart([NASTY, "b"], {"one": [1, 4], "two": [2, 0]}, title=NASTY))
    widths = [float(bar.get("width")) for bar in svg.findall(f"{SVG}g/{SVG}rect")]
    assert [width / widths[0] for width in widths] == pytest.approx([1, 2, 4, 0], rel=0.01)
    assert [text.text for text in svg.findall(f"{SVG}text")] == ["one", "two"]


def test_stacked_bars_follow_each_other_and_show_their_sum():
    svg = etree.fromstring(charts.bar_chart(["a"], {"one": [1], "two": [2]}, title="t", stacked=True))
    first, second = svg.findall(f"{SVG}g/{SVG}rect")
    assert float(second.get("x")) == pytest.approx(float(first.get("x")) + float(first.get("width")), abs=0.2)
    assert [text.text for text in svg.findall(f"{SVG}g/{SVG}text")] == ["a", "3"]


@pytest.mark.parametrize("points", [[], [(0, 0)], [(1, 0.2), (300, 0.9)]])
def test_a_line_stays_inside_its_chart(points):
    svg = etree.fromstring(charts.line_chart({"a": points, "<b>": []}, title="t", x_label="x & y"))
    drawn = [tuple(map(float, point.split(","))) for point in svg.find(f"{SVG}polyline").get("points").split()]
    assert len(drawn) == len(points)
    assert all(0 < x < 720 and 0 < y < 300 for x, y in drawn)
