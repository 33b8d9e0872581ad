import json
from collections import Counter

import feedparser
import pytest
import standardwebhooks

from tests.crawling import PLAIN, prose
from tests.sites import Reply, page
from tests.watching.blog import Blog
from truffler import UsageError
from truffler.watching import delivery, digests
from truffler.watching.webhook import new_secret

SURVEY = "A new survey <b>counted</b> 412 breeding pairs of kiwi."


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(delivery, "_RETRY_SECONDS", (0, 0))


def test_a_digest_names_the_news_and_nothing_else_and_is_sent_once(collection, serve, cli, tmp_path, monkeypatch):
    blog, secret = Blog(serve, 4), new_secret()
    blog.posts["/p3"].append("The kiwi was here before.")
    blog.crawl(collection)
    replies = [Reply("", 202), Reply("Busy", 503)]
    receiver = serve({"/hook": lambda _: replies.pop(), "/chat": "ok"})
    chat = receiver.url("/chat?-token=hunter2").replace("http:", "json:")
    monkeypatch.setenv("TRUFFLER_WEBHOOK_SECRET", secret)
    turn = [
        "watch",
        "--workers=1",
        "--feed=news.atom",
        "--webhook",
        receiver.url("/hook?key=hunter2"),
        "--notify",
        chat,
    ]
    cli("alert", "add", "kiwi")
    blog.day += 1
    blog.posts["/p0"].append(SURVEY)
    blog.posts["/new"] = ["Owls hunt at night, and sleep by day.", prose("new")]
    del blog.posts["/p1"]

    printed = cli(*turn).out
    [digest] = collection.watch.digests()
    lists = digest.new, digest.changed, digest.gone, digest.off_topic, digest.matches["kiwi"]
    assert [*map(blog.paths, lists)] == [["/new"], ["/p0"], ["/p1"], [], ["/p0"]]
    assert digest.new[0].sentence == "Owls hunt at night, and sleep by day."
    assert (digest.changed[0].added, digest.changed[0].removed) == ([SURVEY], [])
    assert digest.matches["kiwi"][0].sentence == SURVEY
    assert f"truffler diff '#{digest.changed[0].id}' --version 1" in printed
    assert cli("digests", digest.id).out == printed

    blog.day += 1
    assert cli(*turn).out == ""
    assert [one["is_quiet"] for one in cli("digests", "--all", "--json").json] == [True, False]
    message, refused, accepted = receiver.log
    assert SURVEY in json.loads(message.body)["message"]
    assert refused.headers["webhook-id"] == accepted.headers["webhook-id"] == digest.uuid
    assert accepted.headers["Content-Type"] == "application/json"
    sent = standardwebhooks.Webhook(secret).verify(accepted.body, dict(accepted.headers))["data"]
    assert sent["headline"] == "1 new, 1 changed, 1 gone, 1 new match"
    feed = feedparser.parse(tmp_path / "news.atom")
    assert (feed.bozo, feed.version, [entry.id for entry in feed.entries]) == (0, "atom10", [f"urn:uuid:{digest.uuid}"])
    assert "&lt;b&gt;counted" in feed.entries[0].content[0].value

    collection.remove(blog.site.url("/p0"))
    assert (collection.watch.digest(digest.id).changed, collection.watch.digest(digest.id).matches) == ([], {})
    stored = b"".join(path.read_bytes() for path in collection.folder.rglob("*.db*"))
    for text in "hunter2", secret, receiver.root.removeprefix("http://"), "breeding pairs":
        assert text.encode() not in stored


def test_news_outlasts_an_interruption_and_a_receiver_that_is_down(collection, serve, monkeypatch):
    blog = Blog(serve).crawl(collection)
    receiver = serve({"/": Reply("", 307, {"Location": "/elsewhere"})})
    options = {"workers": 1, "webhook": receiver.url(), "webhook_secret": new_secret()}
    blog.posts["/p0"].append(SURVEY)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(digests, "uuid4", lambda: 1 / 0)
        collection.watch(**options)
    digest = collection.watch(**options)
    assert blog.paths(digest.changed) == ["/p0"]
    assert (digest.deliveries[0].sent_at, digest.deliveries[0].problem[:8]) == (None, "HTTP 307")

    receiver.routes["/"] = Reply("", 204)
    blog.site.routes.update(dict.fromkeys(blog.site.routes, Reply("Forbidden", 403)))
    outage, still = collection.watch(**options), collection.watch(**options)
    assert outage.unreadable == still.unreadable == {blog.site.root.removeprefix("http://"): "HTTP 403"}
    assert (outage.is_quiet, outage.gone, still.is_quiet) == (False, [], True)
    assert [request.headers["webhook-id"] for request in receiver.log] == [digest.uuid, digest.uuid, outage.uuid]


@pytest.mark.slow
def test_a_small_budget_finds_every_new_page_in_the_end_also_with_no_topic(collection, serve):
    blog = Blog(serve, 20)
    collection.crawl(seeds=[blog.site.url()], delay=0, model="none", workers=1)
    blog.posts |= {f"/n{n}": [prose(f"n{n}")] for n in range(9)}
    found, asked = [], Counter()
    for _ in range(2):
        blog.site.log.clear()
        found += blog.paths(collection.watch(max_pages=12, workers=1).new)
        assert len(blog.site.paths) == 12 and len(found) >= 3
        asked.update(path for path in blog.site.paths if path.startswith("/p"))
    assert sorted(found) == [f"/n{n}" for n in range(9)]
    assert len(asked) >= 8 and max(asked.values()) == 1


@pytest.mark.slow
def test_a_turn_asks_the_engine_again_and_tells_what_has_left_the_topic(collection, serve):
    def on_birds(name):
        return page(f"Birds of {name}", f"Birds are many, and these birds nest here. {prose(name, 30)}")

    site, results = serve({f"/{name}": on_birds(name) for name in ("a", "b", "c")}), ["/a", "/b"]

    def answer(_):
        hits = [{"url": site.url(path), "title": "Birds", "content": "On birds"} for path in results]
        return Reply(json.dumps({"results": hits}), headers={"Content-Type": "application/json"})

    engine = serve({"/search": answer})
    collection.crawl("birds", search_engine=engine.url(), max_searches=1, **PLAIN | {"threshold": None})
    results.append("/c")
    site.routes["/a"] = page("Tax returns", f"The form is due in spring. {prose('tax')}")
    engine.log.clear()
    digest = collection.watch(workers=1)
    assert [[news.url for news in found] for found in (digest.new, digest.off_topic, digest.changed)] == [
        [site.url("/c")],
        [site.url("/a")],
        [],
    ]
    assert len(engine.paths) == 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--every soon", "from a minute to a year"),
        ("--every 5", "from a minute to a year"),
        ("--every 1d --max-pages many", "max-pages cannot be"),
        ("--webhook http://127.0.0.1/", "TRUFFLER_WEBHOOK_SECRET"),
        ("--webhook http://ann:hunter2@127.0.0.1/", "name and password"),
        ("--notify nonsense://hunter2", "Apprise cannot use"),
    ],
)
def test_a_mistake_is_refused_before_any_turn(collection, cli, words, cause):
    collection.ontology.add_concept("Owls")
    error = cli("watch", *words.split(), status=2).err
    assert cause in error and "hunter2" not in error
    with pytest.raises(UsageError):
        collection.alerts.add(" ")
    with pytest.raises(UsageError, match="no word"):
        collection.alerts.add("(?)")
