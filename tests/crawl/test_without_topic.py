"""`crawl --seed URL` with no topic: all under the address, and no score."""

import pytest

from tests.crawling import article, stored
from tests.files import pdf, printed
from tests.sites import Reply, page
from truffler import TrufflerError, UsageError
from truffler.frontier.url_filter import folder_of

PLAIN = {"delay": 0, "model": "none", "workers": 1}
OWLS = "Owls are birds of prey that hunt at night. An owl has soft feathers, and owls swallow their prey whole. " * 4


def manual(serve):
    other = serve({"*": article("other")}, "127.0.0.2")
    links = ["/docs/a", "/docs/owls", "/docs/all", "/blog/post", "/docs-old/a", other.url("/cited.pdf")]
    listed = "".join(f"<url><loc>{{root}}/files/{name}.pdf</loc></url>" for name in ("guide", "unlinked"))
    sitemap = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{listed}</urlset>'
    routes = {
        "/start": Reply(status=302, headers={"Location": "/docs/"}),
        "/sitemap.xml": lambda _: Reply(sitemap.format(root=site.root), headers={"Content-Type": "text/xml"}),
        "/docs/": article("front", *links),
        "/docs/a": article("a", "/docs/deep/b"),
        "/docs/deep/b": article("b", "/files/guide.pdf", "/files/secret.pdf"),
        "/docs/owls": page("Owls", OWLS),
        "/files/guide.pdf": Reply(
            pdf(printed("A guide to the manual, in print.")), headers={"Content-Type": "application/pdf"}
        ),
        "/docs/all": page("Index", "", {f"/blog/{n}": f"The entry with the number {n}" for n in range(30)}),
        "*": article("elsewhere"),
    }
    site = serve(routes)
    return site, other


def kept(collection, site):
    return sorted(document.url.removeprefix(site.root) for document in collection.documents())


CONTENT = ["/docs/", "/docs/a", "/docs/deep/b", "/docs/owls", "/files/guide.pdf"]


@pytest.mark.parametrize(
    ("seed", "folder"),
    [
        *((seed, "/docs/") for seed in ("/docs/", "/docs", "/docs/index.html", "/docs/intro.PHP?a=b/c", "/docs?x=1")),
        ("/", "/"),
        ("/docs/3.11", "/docs/3.11/"),
        ("/wiki/Node.js", "/wiki/Node.js/"),
        ("/wiki/Amazon.com", "/wiki/Amazon.com/"),
    ],
)
def test_what_a_seed_stands_for(seed, folder):
    assert folder_of(f"https://example.org{seed}") == f"https://example.org{folder}"


def test_all_under_the_seed_is_kept_unscored_and_a_topic_narrows_it_later(serve, collection, cli):
    site, other = manual(serve)
    assert collection.crawl(seeds=site.url("/start"), max_pages=3, exclude=["secret"], **PLAIN).stopped == "max pages"
    said = cli("crawl", "--max-pages=none", "--workers=1").out
    assert kept(collection, site) == CONTENT
    assert sorted(site.paths) == sorted(["/start", "/docs/all", *CONTENT]) and not other.log
    assert "no links left" in said and not any(word in said for word in ("best", "On the topic", "review", "0.00"))

    assert {row["score"] for row in cli("export").json} == {entry.score for entry in collection.entries()} == {None}
    trace = collection.why(site.url("/docs/a"))
    assert (trace.state, trace.score, trace.threshold, trace.link_signals) == ("kept", None, None, [])
    assert "no topic" in trace.reason and collection.status().left_to_find is None
    assert "off topic" not in (report := collection.report()) and "<h2>Scores" not in report

    assert "exclude secret," in cli("status").out
    assert "--threshold 0" in cli("topic", "none", status=2).err

    site.routes["/docs/a"] = article("a, rewritten", "/docs/new")
    result = collection.refresh(workers=1)
    assert (result.new, result.changed) == ([site.url("/docs/new")], [site.url("/docs/a")])

    requests = len(site.log)
    cli("topic", "--kinds=all", "--never-keep=/new")
    assert kept(collection, site) == sorted([*CONTENT, "/docs/all"])
    with pytest.raises(TrufflerError, match='truffler topic "owls"'):
        collection.crawl("owls")
    collection.topic.change("owls")
    assert kept(collection, site) == ["/docs/owls"] and len(site.log) == requests
    assert collection.check().problems == []


@pytest.mark.parametrize(
    ("given", "said"),
    [({"deep": True}, "--deep needs a topic"), ({"threshold": 0}, "--threshold needs"), ({"scope": "web"}, "a limit")],
)
def test_what_needs_a_topic_is_refused_before_any_request(serve, collection, given, said):
    site = serve({})
    with pytest.raises(UsageError, match=said):
        collection.crawl(seeds=site.url(), **PLAIN | given)
    assert not site.log and not collection.status().policy


def test_a_false_start_leaves_no_scope_behind(serve, collection):
    site = serve({"/a/": article("a", "/b"), "/b": article("b")})
    with pytest.raises(TrufflerError, match="404"):
        collection.crawl(seeds=site.url("/typo/"), **PLAIN)
    collection.crawl("birds", seeds=site.url("/a/"), **PLAIN)
    assert stored(collection, site) == ["/a/", "/b"]
