"""What a crawl fetches and keeps of a wiki whose namespaces have German names."""

import json

import pytest

from tests.crawling import article, crawl, prose
from tests.sites import page
from truffler import UsageError
from truffler.web.url_patterns import section_of

NAMES = [f"Eule_{letter}" for letter in "ABCDEFGH"]
ARTICLES = {f"/wiki/{name}" for name in [*NAMES, "Krieg:Eulen"]}
CATEGORY = "/wiki/Kategorie:Eulen"


def wiki_page(name, namespace, *links):
    return article(name, *links).replace("<body>", f'<body class="mediawiki {namespace} action-view">')


@pytest.fixture
def wiki(serve):
    routes = {CATEGORY: wiki_page("Kategorie", "ns-14", *sorted(ARTICLES))}
    routes["/wiki/Krieg:Eulen"] = wiki_page("Krieg", "ns-0")
    for name in NAMES:
        views = f"/w/index.php?title={name}&action=history", f"/w/index.php?title=Neu_{name}&action=edit&redlink=1"
        routes[f"/wiki/{name}"] = wiki_page(name, "ns-0", f"/wiki/Diskussion:{name}", *views)
        routes[f"/wiki/Diskussion:{name}"] = wiki_page(f"Diskussion {name}", "ns-1 ns-talk")
    return serve(routes)


def kept(collection, site):
    return {entry.url.removeprefix(site.root) for entry in collection.entries()}


def talk(site):
    return [path for path in site.paths if "Diskussion" in path]


def test_only_content_is_kept_and_one_talk_page_spares_the_rest(collection, wiki, cli):
    result = crawl(collection, wiki, CATEGORY, concurrency=1)
    assert kept(collection, wiki) == ARTICLES
    assert len(talk(wiki)) == 1
    assert len(wiki.paths) == len(ARTICLES) + 2
    assert (result.kept, result.status.left_out) == (len(ARTICLES), {"listing": 1, "talk": 1})
    assert result.status.skipped == {"machinery": 16, "talk": 7}
    site = wiki.root.removeprefix("http://")
    assert result.patterns == {f"{site}/wiki/*": 8, f"{site}/wiki/Krieg:*": 1}
    assert len(result.sample) == 6

    trace = collection.why(wiki.url(CATEGORY))
    assert (trace.state, trace.kind) == ("dropped", "listing")
    assert "listing of other pages" in trace.reason
    spared = next(path for name in NAMES if (path := f"/wiki/Diskussion:{name}") not in wiki.paths)
    assert "/wiki/Diskussion:* were talk" in collection.why(wiki.url(spared)).reason

    wiki.log.clear()
    wiki.routes[CATEGORY] = wiki_page("Andere Kategorie", "ns-14", "/wiki/Neu")
    wiki.routes["/wiki/Neu"] = wiki_page("Neu", "ns-0", "/wiki/Diskussion:Neu", "/w/?title=Diskussion:Neu&von=Neu")
    news = collection.refresh(workers=1)
    assert (news.new, news.changed, talk(wiki)) == ([wiki.url("/wiki/Neu")], [], [])

    listed = cli("list", "--all", "--kinds", "listing", "--json", "-c", collection.folder).out
    assert [(row["url"], row["kept"]) for row in map(json.loads, listed.splitlines())] == [(wiki.url(CATEGORY), False)]


def test_the_keep_rules_change_without_fetching(collection, wiki, tmp_path):
    crawl(collection, wiki, CATEGORY, concurrency=1)
    (first_talk,), requests = talk(wiki), len(wiki.log)
    collection.topic.change(kinds="content, listings", never_keep=["Eule_[A-F]$"], always_keep=first_talk[:12])
    rest = {CATEGORY, "/wiki/Krieg:Eulen", "/wiki/Eule_G", "/wiki/Eule_H"}
    assert kept(collection, wiki) - {first_talk} == rest
    assert [hit.url for hit in collection.search("kind:listing")] == [wiki.url(CATEGORY)]
    assert collection.why(wiki.url("/wiki/Eule_A")).reason == "its address matches --never-keep"

    collection.topic.change(kinds="content", never_keep="none", always_keep=[], keep_only="Krieg")
    collection.topic.mark(wiki.url(first_talk), keep=True)
    collection.export(tmp_path / "out.jsonl")
    rows = map(json.loads, (tmp_path / "out.jsonl").read_text(encoding="utf-8").splitlines())
    assert sorted(row["kind"] for row in rows) == ["content", "talk"]
    assert len(wiki.log) == requests
    with pytest.raises(UsageError, match="content, listing, talk, machinery"):
        collection.topic.change(kinds="tags")

    crawl(collection, wiki, CATEGORY, kinds=["talk"], keep_only=[])
    assert kept(collection, wiki) == {f"/wiki/Diskussion:{name}" for name in NAMES}


def test_sign_in_forms_are_learned_and_a_real_page_reopens_a_pattern(collection, serve):
    routes = {"/": article("front", *(f"/a{n}" for n in range(30)))}
    routes |= {f"/a{n}": article(n, f"/signin?returnTo=%2Fa{n}") for n in range(30)}
    routes["/signin"] = page("Anmelden").replace("<ul>", '<form method="post"><input type="password"></form><ul>')
    site = serve(routes)
    crawl(collection, site, concurrency=1)
    assert len(kept(collection, site)) == 31
    assert sum("signin" in path for path in site.paths) < 10

    views = iter(["history"] * 3 + ["view"] * 20)
    routes = {"/": article("other front", *(f"/page?n={n}" for n in range(12)))}
    routes["/page"] = lambda request: wiki_page(prose(request.path, 3), "ns-0").replace("-view", f"-{next(views)}")
    other = serve(routes)
    crawl(collection, other, concurrency=1)
    assert sum(entry.url.startswith(other.root) for entry in collection.entries()) == 1 + 9


@pytest.mark.parametrize(
    ("path", "section"),
    [
        ("/wiki/Diskussion:Eule/Archiv", "/wiki/Diskussion:*"),
        ("/index.php?title=Vorlage%3AEule", "/index.php?title=Vorlage:*"),
        ("/index.php?title=Vorlage:Eule&action=history", "/index.php?action&title"),
        ("/wiki/Vorlage:Eule?action=history", "/wiki/Vorlage:Eule?action"),
        ("/wiki/Eulen:_Der_Film", "/wiki/*"),
        ("/2021/05/eulen/", "/#/#/*"),
    ],
)
def test_the_section_of_a_url(path, section):
    assert section_of(f"http://site.test:81{path}") == f"http://site.test:81{section}"
