"""Crawl, refresh and add on a sound cluster."""

import asyncio
import shutil
from itertools import pairwise

import psutil
import pytest

from tests.crawl.test_commit import APP
from tests.crawling import PLAIN, article, crawl, prose, stored, wait_until
from tests.dask_cluster import dask_cluster  # noqa: F401
from tests.discovery.forms.archives import TITLES
from tests.discovery.forms.test_deep import session_site, titles
from tests.workers.rogue import Rogue
from truffler.workers.dask.pool import DaskPool, ParsingService


@pytest.fixture
def cluster(dask_cluster):  # noqa: F811
    """Whatever a test does, the workers outlive it, and are left with no reader."""
    yield dask_cluster
    workers = [psutil.Process(process.pid) for process in dask_cluster.workers.values()]
    wait_until(lambda: not any(worker.children() for worker in workers), seconds=20, pause=0.1)
    assert [process.poll() for process in dask_cluster.workers.values()] == [None, None]


def sender(cluster, request):
    """The name of the worker that holds the other end of a request's connection."""
    for name, process in cluster.workers.items():
        if any(
            tuple(c.laddr) == request.connection.client_address for c in psutil.Process(process.pid).net_connections()
        ):
            return name
    return "the coordinator"


def test_each_host_sticks_to_a_worker_and_gets_its_delay_and_is_refreshed(cluster, cli, collection, serve):
    senders, edition = {}, ["first"]

    def answer(request):
        host = request.headers["Host"]
        senders.setdefault(host, set()).add(sender(cluster, request))
        return article(host + request.path + edition[0] * (request.path == "/a0"), "/a0", "/a1", "/a2")

    sites = [serve(dict.fromkeys(["/", "/a0", "/a1", "/a2"], answer)) for _ in range(4)]
    seeds = [f"--seed={site.url()}" for site in sites]
    cli("crawl", "birds", *seeds, "--delay=0.15", "--threshold=0", "--model=none", "--cluster", cluster.address)
    assert len(collection.search.matching("article")) == 16
    assert sorted(map(sorted, senders.values())) == [["w0"], ["w0"], ["w1"], ["w1"]]
    assert min(b.time - a.time for site in sites for a, b in pairwise(site.log)) >= 0.15

    senders.clear()
    edition[0] = "second"
    (result,) = cli("refresh", "--delay=0", "--json", "--cluster", cluster.address).json
    assert (sorted(result["changed"]), result["unchanged"]) == (sorted(site.url("/a0") for site in sites), 12)
    assert set().union(*senders.values()) == {"w0", "w1"}


def test_workers_keep_to_the_address_guard(cluster, collection, serve, tmp_path):
    site = serve({"/": article("private")})
    (note := tmp_path / "note.html").write_text(article("note", site.url()))
    collection.add(note, model="none", workers=1)
    result = collection.crawl("birds", **PLAIN, cluster=cluster.address)
    assert (result.status.skipped, site.log) == ({"private address": 1}, [])


def test_a_form_gets_its_session_logins_go_to_their_own_site_and_an_example_is_fetched_once(
    cluster, collection, serve, tmp_path
):
    other = serve({"/": article("other")}, host="127.0.0.3")
    members = serve({"/": article("front", "/inner", other.url()), "/inner": article("inner")}, host="127.0.0.2")
    (cookies := tmp_path / "cookies.txt").write_text("127.0.0.2\tFALSE\t/\tFALSE\t0\tlogin\tkiwi\n")
    logins = {"headers": "X-Key: secret", "cookies": cookies, "examples": members.url()}
    forms = {"deep": True, "queries": ["birds", "falcon", "tax", "engine", "loan"], "max_pages": 40}
    crawl(collection, session_site(serve), **logins, **forms, cluster=cluster.address)
    assert titles(collection) >= set(TITLES)
    assert (members.paths, other.paths) == (["/", "/inner"], ["/"])
    assert {(sent.headers["X-Key"], sent.headers["Cookie"]) for sent in members.log} == {("secret", "login=kiwi")}
    assert {(sent.headers["X-Key"], sent.headers["Cookie"]) for sent in other.log} == {(None, None)}


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_workers_render_though_the_coordinator_cannot(cluster, collection, serve, monkeypatch):
    monkeypatch.setenv("TRUFFLER_CHROMIUM", "/no/such/browser")
    site = serve(APP)
    crawl(collection, site, cluster=cluster.address)
    assert prose("made") in collection.document(site.url()).text
    assert stored(collection, site) == ["/", "/a0"]


def test_added_files_are_read_and_embedded_by_the_workers(cluster, cli, collection, tmp_path, monkeypatch, encoder):
    monkeypatch.setattr("truffler.crawl.backend.ProcessPool", None)
    (tmp_path / "kiwi.txt").write_text("The kiwi has feathers and lays eggs, but cannot fly.")
    (tmp_path / "tram.txt").write_text("The tram runs on rails through the streets.")
    (tmp_path / "torn.pdf").write_bytes(b"%PDF-1.4 and no more")
    (result,) = cli("add", "kiwi.txt", "tram.txt", "torn.pdf", "--json", "--cluster", cluster.address, status=1).json
    assert (result["new"], len(result["problems"])) == (2, 1)
    assert collection._open().database.value("select count(*) from vectors") == 2
    assert collection.search("flightless bird")[0].url.endswith("kiwi.txt")


def test_a_reader_that_crashes_fails_alone(cluster):
    async def main():
        rogue = Rogue("none")
        async with DaskPool(cluster.address, ParsingService(rogue, 1)) as pool:
            return await asyncio.gather(*(pool.run(rogue.divide, n) for n in (1, None, 0, 4)), return_exceptions=True)

    outcomes = [getattr(outcome, "reason", outcome) for outcome in asyncio.run(main())]
    assert outcomes == [1, "reader crashed", "reader failed", 0.25]
