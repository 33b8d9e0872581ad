import asyncio
import json
import shutil
import time

import pytest

from tests.crawling import crawl, prose
from tests.plugins import aviary
from tests.plugins.aviary import completion, shown
from tests.sites import Reply, page
from truffler import TrufflerError, UsageError
from truffler.plugins.chat import ChatClient
from truffler.plugins.endpoint import Endpoint
from truffler.plugins.language_model import LanguageModelJudge, answers
from truffler.types.plugins import Page

PAGE = Page("https://a.org/?api_key=0123456789abcdef0123", "Kiwi", "It lays  one egg.\nIt’s shy.", "en", "content", {})
YES = {"reason": "A bird.", "relevant": True}


def judged(endpoint, calls=8):
    """The answers of a judge that is asked until it has no calls left."""

    async def ask():
        async with ChatClient(Endpoint.named(endpoint.root, "m", calls), timeout=1) as chat:
            return [await LanguageModelJudge(chat, "birds")(PAGE) for _ in iter(lambda: chat.calls_left, 0)]

    return asyncio.run(ask())


@pytest.mark.parametrize(
    ("reply", "calls", "cause"),
    [
        (Reply("The key sk-1 is wrong", 401), 1, "TRUFFLER_JUDGE_KEY"),
        (Reply("No model m for sk-1", 404), 1, "HTTP 404 No model m for …"),
        (Reply("", 307, {"Location": "/elsewhere"}), 1, "HTTP 307"),
        (Reply("", 429, {"Retry-After": 3600}), 1, "HTTP 429"),
        (Reply("", 503, {"Retry-After": 0}), 3, "HTTP 503"),
        (lambda _: time.sleep(1.5), 1, "takes over 1 seconds"),
        (Reply("<html>" * 200_000), 3, "no end"),
        (Reply('{"choices": [{"message": {"content": null}}]}'), 3, "not the JSON"),
        (completion("Yes, keep it! {"), 3, "not the JSON"),
        (completion({"reason": "", "relevant": "false"}), 3, "not the JSON"),
    ],
)
def test_a_bad_endpoint_costs_one_notice(serve, caplog, monkeypatch, reply, calls, cause):
    monkeypatch.setenv("TRUFFLER_JUDGE_KEY", "sk-1")
    endpoint = serve({"*": reply})
    assert judged(endpoint) == [None] * calls and endpoint.paths == ["/v1/chat/completions"] * calls
    where, failure = caplog.messages
    assert endpoint.root in where and cause in failure and "sk-1" not in failure
    assert endpoint.log[0].headers["Authorization"] == "Bearer sk-1"


def test_refused_options_are_dropped_and_single_failures_are_passed_over(serve, caplog):
    thinking = completion(f"<think>{{maybe}}</think>```json\n{json.dumps(YES)}\n```")
    replies = iter([Reply("", 400), thinking, *[completion("la la")] * 3, Reply("", 429, {"Retry-After": 0}), thinking])
    endpoint = serve({"*": lambda _: next(replies)})
    assert judged(endpoint, 7) == [(0.9, "A bird."), None, None, None, None, (0.9, "A bird.")]
    assert ["response_format" in json.loads(request.body) for request in endpoint.log] == [True] + [False] * 6
    assert len(caplog.messages) == 2 and "no answer to 4 of its calls" in caplog.messages[1]
    assert b"0123456789abcdef" not in endpoint.log[0].body and "Authorization" not in endpoint.log[0].headers


def test_an_answer_needs_a_quotation_from_the_page(serve):
    said = {"eggs": ("it lays one egg. It's shy", "1"), "word": ("shy", "Shy"), "made up": ("It lays two eggs.", "2")}
    said |= {"trivial": ("It", "3"), "bare": ("", "4"), "unanswered": ("", "")}
    endpoint = serve({"*": completion({name: {"quotation": q, "value": v} for name, (q, v) in said.items()})})

    async def ask():
        async with ChatClient(Endpoint.named(endpoint.root, "m", 1), timeout=5) as chat:
            return await answers(chat, PAGE, dict.fromkeys(said, "What?"))

    assert {name: found.values for name, found in asyncio.run(ask()).items() if found.values} == {
        "eggs": ["1"],
        "word": ["Shy"],
    }


def test_how_an_endpoint_is_named():
    for given in ("http://h:1", "http://h:1/v1/", " http://h:1/v1/chat/completions"):
        assert Endpoint.named(given, "m", None) == Endpoint("http://h:1/v1/chat/completions", "m", 30)
    assert Endpoint.named("https://u:p@h/openai?key=k", "m", 0).origin == "https://h"
    for wrong in (
        ("h:1", "m", 1),
        ("http://h:x", "m", 1),
        ("http://h", None, 1),
        (None, None, 5),
        ("http://h", "m", -1),
    ):
        with pytest.raises(UsageError):
            Endpoint.named(*wrong)


@pytest.mark.slow
def test_verdicts_teach_and_are_stored_and_outranked(collection, serve):
    subjects = {"shop": "Buy birds here. Price, basket, order, discount.", "study": "We counted birds. Sample, method."}
    pages = {
        f"/{k}/{n}": page(f"Birds {k} {n}", f"{text * 5} {prose((k, n), 9)}")
        for k, text in subjects.items()
        for n in range(9)
    }
    site = serve(pages | {"/": page("Birds", "", dict.fromkeys(pages, "birds"))})
    endpoint = serve({"*": lambda r: completion({"reason": "<b>So.", "relevant": "/study/" in shown(r)["url"]})})
    model = {"judge_url": endpoint.root, "judge_model": "m"}

    def kept():
        return sorted(document.url.split("/")[3] for document in collection.documents())

    crawl(collection, site, threshold=0.5)
    assert kept() == ["shop"] * 9 + ["study"] * 9
    first = collection.topic.review(**model, judge_calls=8)
    assert kept() == ["study"] * 9 and len(endpoint.log) == 8
    assert "the verdict of m: <b>So." in collection.why(first[0].url).reason
    assert "&lt;b&gt;So." in collection.report()
    assert "m's verdicts on other pages" in repr(collection.why(collection.topic.review(1)[0].url).page_signals)
    assert collection.evaluate().rows[0].precision is None

    shop = next(document for document in first if not document.kept)
    collection.topic.mark(shop.id, keep=True)
    assert collection.why(shop.url).state == "kept"
    collection.crawl(**model, workers=1)
    assert sorted(shown(request)["url"] for request in endpoint.log) == sorted(map(site.url, pages))

    collection.topic.change("shops for birds")
    assert collection.status().verdicts == 0
    collection.topic.change("birds")
    assert collection.status().verdicts == 18 and len(endpoint.log) == 18
    assert not any(endpoint.root.encode() in path.read_bytes() for path in collection.folder.glob("*.db*"))


def test_a_crawl_asks_while_it_fetches_and_shares_its_calls_with_questions(collection, serve, caplog, cli):
    site, endpoint = serve(aviary.routes()), serve({"*": aviary.model})
    options = {"judge_url": endpoint.root, "judge_model": "m", "judge_calls": 9, "fields": {"food": "What food?"}}
    crawl(collection, site, max_pages=6, delay=0.15, **options)
    assert endpoint.log[0].time < site.log[-1].time and len(endpoint.log) == 9
    status = collection.status()
    assert (status.verdicts, status.fields[0].pages, status.fields[0].waiting) == (4, 5, 1)
    (hit,) = collection.search('food:"kiwi food"')
    assert collection.document(hit.id).quotations == {"food": "It eats kiwi food."}
    assert caplog.text.count("is sent the address") == 1

    refusing = serve({"*": Reply("", 401)})
    assert "answered none" in cli("review", "--judge-url", refusing.root, "--judge-model", "m", status=1).err


def test_a_model_with_no_topic_and_no_question_is_refused(collection, serve):
    site = serve({})
    with pytest.raises(UsageError, match="--judge-url"):
        collection.crawl(seeds=site.url(), judge_url=site.root, judge_model="m")
    assert not site.log


def test_a_verdict_and_an_answer_outlast_an_edit_but_not_a_rewrite(collection, serve):
    pages = aviary.routes()
    site, endpoint = serve({"*": lambda request: pages.get(request.path, Reply("", 404))}), serve({"*": aviary.model})
    crawl(collection, site, judge_url=endpoint.root, judge_model="m", fields={"food": "What food?"}, threshold=0.5)
    pages["/kiwi"] = pages["/kiwi"].replace("It eats", "A survey counted 412 pairs. It eats")
    pages["/emu"] = page("Tax", f"Income tax returns are due in April. {prose('tax')}")
    digest = collection.watch(workers=1)
    kiwi, emu = (collection.document(site.url(path)) for path in ("/kiwi", "/emu"))
    assert (kiwi.verdict.score, kiwi.attributes) == (0.9, {"food": ["kiwi food"]})
    assert (emu.verdict, emu.attributes, emu.kept) == (None, {}, False)
    assert (aviary.names(digest.changed), aviary.names(digest.off_topic)) == (["kiwi"], ["emu"])


def test_a_resumed_crawl_has_only_the_calls_that_were_left(collection, serve):
    site, endpoint = serve(aviary.routes()), serve({"*": aviary.model})
    model = {"judge_url": endpoint.root, "judge_model": "m", "judge_calls": 3}

    def interrupt(step, *_):
        if step == "Asking the model" and len(endpoint.log) == 2:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        crawl(collection, site, **model, progress=interrupt)
    collection.crawl(**model, workers=1)
    assert len(endpoint.log) == 3
    collection.crawl(**model, workers=1)
    assert len(endpoint.log) > 3


def test_a_turn_asks_about_its_new_and_changed_pages_alone(collection, serve, cli):
    pages = aviary.routes()
    site, endpoint = serve({"*": lambda request: pages.get(request.path, Reply("", 404))}), serve({"*": aviary.model})
    crawl(collection, site, judge_url=endpoint.root, judge_model="m", judge_calls=1, threshold=0.5)

    def publish(name):
        pages[f"/{name}"] = aviary.bird(name, 50).replace("soar", "cannot fly" if name == "weka" else "soar")
        pages["/"] = pages["/"].replace("</body>", f'<a href="/{name}">birds</a></body>')

    publish("weka")
    publish("hawk")
    (digest,) = cli("watch", "--judge-url", endpoint.root, "--judge-model=m", "--workers=1", "--json").json
    assert [news["title"] for news in digest["new"]] == ["Weka"]
    assert {shown(request)["title"] for request in endpoint.log[1:]} - {"Birds"} == {"Weka", "Hawk"}
    pages["/moa"] = aviary.bird("moa", 0).replace("soar", "cannot fly")
    pages["/weka"] = pages["/weka"].replace("</body>", '<a href="/moa">birds that cannot fly</a></body>')
    assert "m has not seen the new pages" in cli("refresh", "--workers=1").err


def test_a_command_whose_every_item_fails_has_failed(collection, serve, cli):
    pages = aviary.routes()
    site = serve({"*": lambda request: pages.get(request.path, Reply("", 404))})
    crawl(collection, site, max_pages=3)
    model = ("--judge-url", serve({"*": Reply("", 401)}).root, "--judge-model=m")
    assert "answered none" in cli("fields", "--field=food=What food?", "--field=span=.wingspan", *model, status=1).err
    assert {count.name: count.found for count in collection.status().fields}["span"]
    with pytest.raises(TrufflerError, match="No page got a verdict"):
        collection.topic.change(judge=lambda page: 1 / 0)
    collection.topic.change(judge="none")
    pages.clear()
    assert "site unreadable" in cli("watch", "--workers=1", status=1).out
    shutil.rmtree(collection.folder / "archive")
    assert "3 not read" in cli("reread", "--workers=1", status=1).out
    assert "Not exported" in cli("export", "-o", "all.warc", status=1).err
