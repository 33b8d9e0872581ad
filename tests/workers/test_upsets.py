"""Workers that are unfit, come late or die, and a scheduler and a coordinator that restart. All of it is over TLS."""

import asyncio
import threading
from itertools import pairwise

import dask
import pytest
from distributed import Security

from tests.crawl.test_interruptions import archived
from tests.crawling import article, crawl, star, start, stored, wait_until
from tests.dask_cluster import DaskCluster
from truffler import TrufflerError
from truffler.workers.dask import connection


def trust(folder, monkeypatch):
    """Gives this process and its children a new certificate, through Dask's own settings."""
    security = Security.temporary()
    (pem := folder / "dask.pem").write_text(security.tls_client_key + security.tls_client_cert)
    for name in ("CA_FILE", "SCHEDULER__CERT", "WORKER__CERT", "CLIENT__CERT"):
        monkeypatch.setenv(f"DASK_DISTRIBUTED__COMM__TLS__{name}", str(pem))
    dask.config.refresh()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    with pytest.MonkeyPatch.context() as monkeypatch:
        trust(folder, monkeypatch)
        with DaskCluster(folder, protocol="tls") as cluster:
            yield cluster
    dask.config.refresh()


@pytest.fixture(autouse=True)
def no_workers_are_left(cluster):
    yield
    for name in list(cluster.workers):
        cluster.kill(name)


class Gate:
    """A site's articles, of which one is held back the first time that it is asked for."""

    def __init__(self, name, count):
        self.name, self.count, self.held = name, count, None
        self.reached, self.opened = threading.Event(), threading.Event()

    def hold(self, path):
        self.held, self.reached, self.opened = path, threading.Event(), threading.Event()

    def __call__(self, request):
        number = request.path.removeprefix("/")
        if request.path == self.held and not self.reached.is_set():
            self.reached.set()
            self.opened.wait(120)
        return article(self.name + number, *[f"/{int(number) + 1}"] * (int(number) + 1 < self.count))

    @property
    def routes(self):
        return {f"/{n}": self for n in range(self.count)}


def said(process, words):
    """Reads what the process says, up to `words`. None of it may be Dask's own log."""
    for line in process.stderr:
        assert "distributed." not in line
        if words in line:
            return
    pytest.fail(f"it never said: {words}")


def test_nothing_is_lost_or_stored_twice_whatever_dies(cluster, collection, serve):
    gates = [Gate(name, 8) for name in "ab"]
    sites = [serve(gate.routes) for gate in gates]
    seeds = (sites[0].url("/0"), "--seed", sites[1].url("/0"))
    command = (collection.folder, *seeds, "--delay=0.1", "--max-pages=99", "--json", "--cluster", cluster.address)

    def hold(path):
        """Lets both sites go on, until each has a request for `path` under way."""
        before = [gate.opened for gate in gates]
        for gate, opened in zip(gates, before, strict=True):
            gate.hold(path)
            opened.set()

    def reached():
        wait_until(lambda: all(gate.reached.is_set() for gate in gates), pause=0.05)

    hold("/2")
    with start(*command) as process:
        try:
            said(process, "has no workers to use. Waiting")
            cluster.add_workers("first")
            reached()
            cluster.add_workers("second")
            said(process, "The worker second has joined")
            cluster.kill("first")
            said(process, "The worker first is gone")
            hold("/4")
            reached()
            cluster.scheduler.kill()
            cluster.scheduler.wait()
            cluster.kill("second")
            said(process, "is gone. Waiting for it to come back")
            hold("/6")
            cluster.start_scheduler()
            cluster.add_workers("third")
            said(process, "The worker third has joined")
            reached()
        finally:
            process.kill()
    hold(None)
    result = crawl(collection, sites[0], "/0", delay=0.1, cluster=cluster.address)

    everything = sorted(site.url(path) for site in sites for path in site.routes)
    assert sorted(document.url for document in collection.documents()) == archived(collection) == everything
    for site in sites:
        assert site.paths == [f"/{n}" for n in (0, 1, 2, 2, 3, 4, 4, 5, 6, 6, 7)]
        assert min(later.time - earlier.time for earlier, later in pairwise(site.log)) >= 0.1
    assert result.requests == 22, "a request that was lost stays charged"


def test_a_worker_with_another_version_or_without_the_model_is_refused(cluster, collection, serve, tmp_path, encoder):
    (about := tmp_path / "old/truffler-0.0.1.dist-info").mkdir(parents=True)
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: truffler\nVersion: 0.0.1\n")
    cluster.add_workers("old", PYTHONPATH=str(about.parent))
    site = serve(star(2))
    with pytest.raises(TrufflerError, match=r"worker old is refused. It has truffler 0.0.1, and this is truffler \d"):
        crawl(collection, site, cluster=cluster.address)
    cluster.kill("old")
    cluster.add_workers("bare", HF_HUB_CACHE=str(tmp_path / "empty"), HF_HUB_OFFLINE="1")
    with pytest.raises(TrufflerError, match=f"worker bare is refused. It lacks the model {encoder.name}"):
        crawl(collection, site, model=encoder.name, cluster=cluster.address)
    assert (site.log, stored(collection, site)) == ([], [])


def test_a_coordinator_without_the_right_certificate_is_told_so(cluster, tmp_path, monkeypatch):
    def reach(address):
        with pytest.raises(TrufflerError, match="cannot be reached") as refusal:
            asyncio.run(connection.connect(address))
        return str(refusal.value)

    monkeypatch.setattr(connection, "CONNECT_SECONDS", 1.0)
    assert "write tls://" in reach(cluster.address.replace("tls:", "tcp:"))
    with monkeypatch.context() as inner:
        trust(tmp_path, inner)
        complaint = reach(cluster.address)
    dask.config.refresh()
    assert "distributed.comm.tls" in complaint
