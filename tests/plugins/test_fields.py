import io
import json

import pytest

from tests.crawling import crawl
from tests.plugins import aviary
from tests.sites import page
from truffler import UsageError
from truffler.crawl.options import read_policy_file
from truffler.reading.html.fields import read_fields
from truffler.types.policy import Policy
from truffler.types.reading import Original

HTML = """<title>A  title</title><base href="/files/"><meta name="doi" content="10.1/x">
<nav><span class=price>$<b>5</b>.99<script>track()</script></span></nav>
<div id=where><p>Main St<br>Dunedin</p><p>12 m<sup>2</sup></p></div>
<table><tr><th>Size<td class=n>40<tr><th>Sites<td class=n>3<td class=n>3</table>
<a href="a b.pdf" data-Id="7">PDF</a><a href="mailto:x@y.org">Write</a><i hidden>secret</i><em> </em>"""


@pytest.mark.parametrize(
    ("rule", "values"),
    [
        (".price", ["$5.99"]),
        (".price::text", ["$5.99"]),
        ("#where", ["Main St Dunedin 12 m²"]),
        ("td.n", ["40", "3"]),
        ("tr:first-child", ["Size 40"]),
        ("title", ["A title"]),
        ("meta[name=doi]", ["10.1/x"]),
        ("a@href", ["https://a.org/files/a%20b.pdf", "mailto:x@y.org"]),
        ("a::attr(data-Id)", ["7"]),
        ('a[href*="@"]', ["Write"]),
        ("i", ["secret"]),
        ("em, .absent", []),
    ],
)
def test_what_a_selector_finds(rule, values):
    assert read_fields(Original(HTML.encode(), "https://a.org/p"), {"x": rule})["x"].values == values


def test_a_value_loses_its_secrets_but_not_what_chooses_a_page():
    html = b'<a href="/a.mp3?token=s3cr3t&sid=9f8e7d6c5b4a39281706">Song</a>'
    found = read_fields(Original(html, "https://a.org/"), {"x": "a@href"})
    assert found["x"].values == ["https://a.org/a.mp3?sid=9f8e7d6c5b4a39281706"]


def test_rules_add_up_and_are_read_from_a_policy_file(tmp_path):
    (tmp_path / "policy.toml").write_text('scope = "domain"\n[fields]\nPrice = ".price"\nscope = "a[rel=x]@href"\n')
    policy = Policy().changed(read_policy_file(tmp_path / "policy.toml"))
    assert (policy.scope, policy.fields) == ("domain", {"Price": ".price", "scope": "a[rel=x]@href"})
    assert policy.changed({"fields": ["price = b", "scope=", "n=How many?"]}).fields == {"price": "b", "n": "How many?"}
    for wrong in ("price", "=b", "a.b=c", {"a": ["b"]}):
        with pytest.raises(UsageError, match="fields cannot be"):
            policy.changed({"fields": wrong})


@pytest.mark.slow
def test_fields_follow_their_rules_their_pages_and_their_users(collection, serve):
    site = serve(aviary.routes())
    crawl(collection, site, fields={"span": ".wingspan"})
    requests = len(site.log)

    def exported(**options):
        collection.export(stream := io.BytesIO(), query="title:kiwi", **options)
        return json.loads(stream.getvalue())

    with pytest.raises(UsageError, match="not a CSS selector"):
        collection.fields({"title": "h1", "wrong": "p[["})
    counts = collection.fields({"title": "h1", "lost": ".nothing"})
    assert [(count.name, count.found, count.pages) for count in counts] == [
        ("span", 4, 6),
        ("title", 6, 6),
        ("lost", 0, 6),
    ]
    assert len(site.log) == requests
    assert {"span": ["5 cm"], "title": "Kiwi", "attributes.title": ["Kiwi"], "lost": None}.items() <= exported().items()
    assert exported(fields="Span,attributes.lost") == {"span": ["5 cm"], "attributes.lost": None}
    for unknown in ("spam", "attributes.spam", "metadata.spam"):
        with pytest.raises(UsageError, match="spam"):
            exported(fields=["url", unknown])

    site.routes["/kiwi"] = aviary.bird("kiwi", 6)
    assert collection.refresh(workers=1).changed == [site.url("/kiwi")]
    assert aviary.names(collection.search("span:<10")) == ["kiwi"] and not collection.search("span:<6")

    collection.annotate.edit(site.url("/emu"), set={"Span": "1 cm"})
    collection.fields("title=")
    assert collection.document(site.url("/emu")).attributes == {"Span": ["1 cm"]}
    assert collection.annotate.edit(site.url("/kiwi"), remove={"span": "6 cm"}).attributes == {}


def test_exports_leave_out_the_stated_facts_that_a_user_turned_down(collection, tmp_path):
    head = '<meta name="author" content="A. Writer"><meta property="article:published_time" content="2021-03-04">'
    (file := tmp_path / "kiwi.html").write_text(page("Kiwi", "The kiwi is a bird.", head=head))
    (id,) = collection.add(file, model="none", workers=1).new

    def exported():
        collection.export(tmp_path / "out.ris")
        return {line[:2] for line in (tmp_path / "out.ris").read_text().splitlines()} & {"AU", "PY"}

    collection.annotate.edit(id, reject=[("Author", "Somebody Else")])
    assert exported() == {"AU", "PY"}
    collection.annotate.edit(id, reject=[("Author", "a. writer"), "date"])
    assert not exported()


def test_a_field_that_is_found_again_is_no_change(collection, serve):
    crawl(collection, serve(aviary.routes()), fields={"span": ".wingspan"})
    position = collection._open().documents.position()
    assert collection.refresh(workers=1).unchanged and collection._open().documents.position() == position
