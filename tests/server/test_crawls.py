import errno
import json
import subprocess
import sys
import threading
import time
from ipaddress import ip_address

import psutil
import pytest

from tests import crawling
from tests.crawling import article, prose, star
from tests.offline import looked_up  # noqa: F401
from tests.server import thrift
from tests.server.serving import HELD, PASSWORD, connect, finished, ok, refusal, without_model
from tests.sites import page
from tests.stand_ins import bird, hit, searxng
from truffler import Collection
from truffler.crawl.budget import Budget
from truffler.plugins.endpoint import Endpoint, offer_to_jobs
from truffler.server import collection_internals
from truffler.server.accounts import Accounts
from truffler.server.collection_folders import CollectionFolders
from truffler.server.job_log import JobLog
from truffler.server.jobs import Jobs
from truffler.store.database import Database
from truffler.store.runs import crawl_lock
from truffler.store.store import Store
from truffler.types import clock
from truffler.types.policy import Policy
from truffler.web import guard

pytestmark = pytest.mark.timeout(HELD)

CRAWL = {"topic": "birds", "delay": 0, "threshold": 0, "sitemaps": False, "timeout": HELD}


@pytest.fixture
def folder(tmp_path):
    return without_model(tmp_path / "birds")


@pytest.fixture
def held(serve):
    """A chain of pages. From the third on, they are sent only once `held.gate` is set."""
    gate, is_waiting = threading.Event(), threading.Event()

    def link(request):
        number = int(request.path[2:])
        if number >= 2:
            is_waiting.set()
            gate.wait(HELD)
        return article(number, f"/p{number + 1}")

    site = serve({f"/p{n}": link for n in range(30)})
    site.gate, site.is_waiting = gate, is_waiting
    yield site
    gate.set()


def watch(client, condition):
    deadline = time.monotonic() + 150
    while not condition(crawl := ok(client.get("/crawl"))):
        assert time.monotonic() < deadline and crawl["phase"] != "failed", crawl
        time.sleep(0.25)
    return crawl


def test_a_crawl_is_watched_steered_paused_resumed_and_stopped(start_server, folder, held):
    editor = start_server(folder, allow_private=True).client("editor", "/collections/birds")
    assert "No crawl" in refusal(editor.post("/crawl/pause"), 409)
    ok(editor.post("/crawl", json=CRAWL | {"seeds": [held.url("/p0")], "max_pages": 20}))
    assert "is running" in refusal(editor.post("/crawl", json=CRAWL), 409)
    assert held.is_waiting.wait(150)
    activity = watch(editor, lambda crawl: len(crawl["activity"]["latest"]) == 2)["activity"]
    assert activity["curve"][-1][1] == activity["sites"][0]["kept"] == 2 and activity["budget"] == 20
    newest = activity["latest"][0]
    marked = ok(editor.put(f"/documents/{newest['id']}/mark", json={"keep": False}))
    assert not marked["kept"] and not marked["others_dropped"]
    assert len(ok(editor.get(f"/documents/{newest['id']}/why"))["path"]) == 2

    paused = ok(editor.post("/crawl/pause"))
    assert (paused["phase"], paused["status"]["state"]) == ("paused", "interrupted")
    assert paused["activity"]["latest"][0]["mark"] is False
    held.is_waiting.clear()
    assert ok(editor.post("/crawl/resume"))["job"]["id"] == paused["job"]["id"]
    assert held.is_waiting.wait(150)
    stopped = ok(editor.post("/crawl/stop"))
    assert (stopped["phase"], stopped["status"]["state"]) == ("ended", "stopped")
    finished(editor.get(f"/jobs/{ok(editor.get('/jobs'))[0]['id']}", params={"wait": 150}))
    with crawl_lock(Store(folder)):  # As while a mark is applied.
        assert ok(editor.get("/crawl"))["status"]["state"] == "stopped"
    assert ok(editor.get("/evaluation"))["rows"][0]["collection"] == "birds"


def test_a_crawl_goes_on_after_the_server_is_killed_and_keeps_its_budget(start_server, folder, held):
    accounts = Accounts(CollectionFolders(folder).state)
    token = accounts.add_token(accounts.add("ada", PASSWORD, "admin"), "test").token
    command = [sys.executable, "-m", "truffler", "serve", "--port=0", "--allow-private", "--json", "-c", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            with connect(json.loads(server.stdout.readline())["url"], token, "/collections/birds") as client:
                ok(client.post("/crawl", json=CRAWL | {"seeds": [held.url("/p0")], "max_pages": 8}))
            assert held.is_waiting.wait(150)
            family = psutil.Process(server.pid).children(recursive=True)
        finally:
            server.kill()
    held.is_waiting.clear()
    client = start_server(folder, allow_private=True).client("reader", "/collections/birds")
    assert held.is_waiting.wait(150) and family
    watch(client, lambda _: all(map(has_ended, family)))
    held.gate.set()
    crawl = watch(client, lambda crawl: crawl["phase"] == "ended")
    assert (crawl["job"]["result"]["stopped"], len(held.paths), crawl["status"]["kept"]) == ("max pages", 8, 7)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_crawl_from_a_terminal_is_seen_and_what_it_stored_opens_no_guard_here(start_server, folder, held):
    editor = start_server(folder).client("editor", "/collections/birds")
    with crawling.start(folder, held.url("/p0"), "--delay=0", f"--timeout={HELD}", "--allow-private") as process:
        try:
            assert held.is_waiting.wait(150)
            assert ok(editor.get("/crawl"))["phase"] == "running elsewhere"
            assert "terminal" in refusal(editor.post("/crawl/stop"), 409)
        finally:
            process.kill()
    assert ok(editor.get("/crawl"))["phase"] == "paused"
    held.log.clear()
    held.gate.set()
    ok(editor.post("/crawl/resume"))
    status = watch(editor, lambda crawl: crawl["phase"] != "running")["status"]
    assert held.log == [] and "private" in json.dumps([status["skipped"], status["unreachable"]])


def test_a_crawl_changes_the_topic_only_if_it_is_accepted(start_server, folder, serve, monkeypatch):
    monkeypatch.setattr(thrift, "IN_PROCESSES", set())
    site, editor = serve(star(1)), start_server(folder, allow_private=True).client("editor", "/collections/birds")

    def crawl(**body):
        ok(editor.post("/crawl", json=CRAWL | body))
        phase = watch(editor, lambda crawl: crawl["phase"] != "running")["phase"]
        topic = ok(editor.get("/topic"))
        return phase, topic["words"], topic["unwanted"]

    _, words, _ = crawl(seeds=[site.url()], unwanted=["cars", "jets"])
    change = {"topic": "the tundra", "change_topic": True, "unwanted": ["ice"], "allow": ["cars"]}
    assert crawl(**change, examples=[site.url("/robots.txt")]) == ("failed", words, ["cars", "jets"])
    form = ok(editor.get("/crawl/form"))
    assert (form["stored"]["topic"], form["seeds"], form["asked"]["topic"]) == (words, [site.url()], "the tundra")
    assert crawl(**change) == ("ended", "the tundra", ["jets", "ice"])
    assert ok(editor.get("/crawl/form"))["asked"] == {}
    assert finished(editor.post("/reread?wait=150"))["unchanged"] == 2


def test_a_mark_counts_the_pages_that_it_moves_and_can_be_undone(start_server, folder, serve, held, monkeypatch):
    monkeypatch.setattr(thrift, "IN_PROCESSES", set())
    alike = {f"/a{n}": page(f"Birds {n}", f"Birds sing. {prose(0, 40)} {prose(n + 1, 30)}") for n in range(4)}
    site = serve(star(4) | alike)
    with Collection(folder) as collection:
        collection.crawl(**CRAWL, seeds=[site.url()], workers=1)
        before = {entry.id: entry.score for entry in collection.entries()}
        collection.topic.mark(marked := max(before), keep=False)
        after = {entry.id: entry.score for entry in collection.entries()}
        collection.topic.mark(marked, keep=None)
        # Whatever the judge's scores are, a threshold between these two makes the mark drop that page.
        moved = max(after, key=lambda id: before[id] - after[id])
        collection.topic.change(threshold=(threshold := (before[moved] + after[moved]) / 2))
    dropped = sum(before[id] >= threshold > after[id] for id in after)
    editor = start_server(folder, allow_private=True).client("editor", "/collections/birds")

    def mark(keep):
        reply = ok(editor.put(f"/documents/{marked}/mark", json={"keep": keep}))
        return reply["others_kept"], reply["others_dropped"]

    assert dropped and [mark(False), mark(None)] == [(0, dropped), (dropped, 0)]
    ok(editor.post("/crawl", json={"seeds": [held.url("/p2")]}))
    assert held.is_waiting.wait(150)
    monkeypatch.setattr(collection_internals, "_SECONDS_FOR_A_MARK", 150)
    assert [mark(False), mark(None)] == [(0, dropped), (dropped, 0)]


def test_a_crawl_with_a_seed_needs_no_topic_even_if_the_server_has_a_model(start_server, folder, serve, monkeypatch):
    monkeypatch.setattr(thrift, "IN_PROCESSES", set())
    monkeypatch.setenv("TRUFFLER_SERVER_JUDGE", "null")
    offer_to_jobs(Endpoint.named(serve({}).root, "m", 2))
    site, editor = serve(star(1)), start_server(folder, allow_private=True).client("editor", "/collections/birds")
    assert "give an address" in editor.post("/crawl", json={}).text
    ok(editor.post("/crawl", json={"seeds": [site.url()], "delay": 0}))
    crawl = watch(editor, lambda crawl: crawl["phase"] != "running")
    assert (crawl["phase"], crawl["status"]["kept"]) == ("ended", 2)
    assert [find["score"] for find in crawl["activity"]["latest"]] == [None, None]


def test_paths_and_private_addresses_are_refused_before_anything_starts(start_server, folder, serve, monkeypatch):
    site, editor = serve(star(1)), start_server(folder).client("editor", "/collections/birds")
    (seeds := folder.parent / "seeds.txt").write_text("https://example.org/")
    monkeypatch.setattr(guard, "addresses_of", lambda _: [ip_address("127.0.0.1")])
    for text in site.url(), site.url().replace("127.0.0.1", "inner.example"), str(seeds), seeds.as_uri():
        for path, body in (
            ("/crawl", CRAWL | {"seeds": [text]}),
            ("/crawl", CRAWL | {"examples": [text]}),
            ("/crawl", CRAWL | {"search_engine": text}),
            ("/sites", {"topic": "birds", "search_engine": text}),
            ("/documents", {"urls": [text]}),
        ):
            assert ("--allow-private" in refusal(editor.post(path, json=body), 400)) == text.startswith("http")
    for name in "allow_private", "ontology", "policy_file", "cookies", "learn_from", "model", "cluster", "devices":
        assert name in refusal(editor.post("/crawl", json=CRAWL | {name: str(seeds)}), 400)
    assert "max-time" in refusal(editor.post("/crawl", json=CRAWL | {"max_time": "soon"}), 400)
    assert ok(editor.get("/jobs")) == site.log == []


def test_pages_are_added_checked_for_changes_and_judged_by_a_new_topic_and_by_labels(start_server, folder, serve):
    pages = {"/owl": bird("owl"), "/tax": page("Taxes", "Taxes on income fund the budget. " * 20)}
    site = serve(pages)
    editor = start_server(folder, allow_private=True).client("editor", "/collections/birds")
    owl, _ = finished(editor.post("/documents?wait=150", json={"urls": [site.url(path) for path in pages]}))["new"]

    pages["/owl"] = bird("owl", "It has moved to the barn.")
    ok(editor.post("/refresh", json={"delay": 0}))
    result = watch(editor, lambda crawl: crawl["phase"] != "running")["job"]["result"]
    assert (result["changed"], result["unchanged"]) == ([site.url("/owl")], 1)
    assert "moved to the barn" in ok(editor.get(f"/documents/{owl}/diff"))["diff"]

    finished(editor.patch("/topic?wait=150", json={"words": "taxes", "literal": True, "kinds": ["content", "talk"]}))
    assert ok(editor.get("/topic"))["literal"]
    status = ok(editor.get("/status"))
    assert (status["topic"], status["policy"]["kinds"]) == ("taxes", ["content", "talk"])
    labels = f"url,label\n{site.url('/owl')},Birds\n{site.url('/tax')},Money\n"
    route = "/evaluation?wait=150&label=Money&methods=crawl"
    measured = finished(editor.post(route, files={"files": ("labels.csv", labels)}))
    assert [measured["rows"][-1][name] for name in ("collection", "judged", "auc")] == ["birds", 2, 1]


def test_a_job_is_stopped_whether_it_runs_or_waits_its_turn(start_server, folder, held):
    editor = start_server(folder, allow_private=True).client("editor", "/collections/birds")
    running, waiting = (ok(editor.post("/documents", json={"urls": [held.url(path)]})) for path in ("/p2", "/p3"))
    assert held.is_waiting.wait(150) and waiting["state"] == "queued"
    assert [ok(editor.post(f"/jobs/{job['id']}/stop"))["state"] for job in (waiting, running)] == ["stopped"] * 2
    assert "/p3" not in held.paths and ok(editor.get("/status"))["documents"] == 0


def test_no_edit_is_confirmed_that_a_waiting_vocabulary_would_undo(start_server, folder, held):
    editor = start_server(folder, allow_private=True).client("editor", "/collections/birds")
    ok(editor.post("/documents", json={"urls": [held.url("/p2")]}))
    ok(editor.post("/ontology/default?merge=true"))
    ok(editor.post("/concepts", json={"label": "Owls"}))
    ok(editor.post("/ontology/default"))
    refused = editor.post("/concepts", json={"label": "Emus"})
    assert refused.status_code == 409 and "replacing" in refused.text


def test_sites_are_ranked_for_a_topic(start_server, folder, serve):
    site = serve({"*": bird("owl")}, "127.0.0.2")
    engine = serve(searxng(lambda _: [hit(site.url("/owl"))]))
    editor = start_server(folder, allow_private=True).client("editor", "/collections/birds")
    [found] = finished(editor.post("/sites?wait=150", json={"topic": "birds", "search_engine": engine.url()}))
    assert found["url"] == site.url() and found["evidence"][0]["url"] == site.url("/owl")


def test_a_job_that_failed_after_its_run_had_ended_shows_as_failed(start_server, folder):
    server = start_server(folder)
    job_log, now = JobLog(server.collections.state), clock.now()
    terms = {"kind": "crawl", "topic": "birds", "policy": "{}", "seeds": "[]", "first_address": 0}
    Database(folder).insert("runs", **terms, started_at=now, ended_at=now, stopped="no links left")
    editor = server.client("editor", "/collections/birds")
    assert ok(editor.get("/crawl"))["phase"] == "ended"
    job_log.end(job_log.add("1", "birds", "crawl", "ada", {"ended_runs": 0}), error="No seed could be read.")
    assert ok(editor.get("/crawl"))["phase"] == "failed"


def test_a_job_that_cannot_start_fails_and_leaves_no_upload(start_server, folder, monkeypatch):
    def spawn(*_):
        raise OSError(errno.ENOMEM, "Cannot allocate memory")

    monkeypatch.setattr(Jobs, "_spawn", spawn)
    server = start_server(folder)
    job = ok(server.client("editor", "/collections/birds").post("/uploads", files={"files": ("kiwi.txt", "A bird.")}))
    assert job["state"] == "failed" and "Cannot allocate memory" in job["error"]
    assert list(JobLog(server.collections.state).folder.iterdir()) == []


def test_resuming_a_refresh_from_a_terminal_begins_no_crawl(start_server, folder, serve):
    site = serve({f"/p{n}": article(n, f"/p{n + 1}") for n in range(4)})
    with Collection(folder) as collection:
        collection.crawl(**CRAWL, seeds=[site.url("/p0")], max_pages=2, workers=1)
        Budget(collection._open(), "refresh", "birds", Policy(), ()).save()
    editor = start_server(folder, allow_private=True).client("editor", "/collections/birds")
    assert ok(editor.get("/crawl"))["phase"] == "paused"
    assert ok(editor.post("/crawl/resume"))["job"]["kind"] == "refresh"
    watch(editor, lambda crawl: crawl["phase"] == "ended")
    assert set(site.paths) == {"/p0", "/p1"}
