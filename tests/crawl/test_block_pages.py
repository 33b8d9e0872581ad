import socket
import sqlite3
from contextlib import closing
from functools import partial
from ipaddress import ip_address
from types import SimpleNamespace

import pytest

from tests.blocking_site import BLOCKS, LATER, LOGIN_FORM, NOINDEX, BlockingSite, html
from tests.crawling import PLAIN, article, crawl, prose, star, stored
from tests.sites import Reply, page
from truffler import TrufflerError
from truffler.crawl.outcomes import OutcomeRecorder
from truffler.ingest import add_job
from truffler.store.migrations.urls import undo_block_pages
from truffler.web import guard, resolver
from truffler.web.polite import PoliteFetcher


def sql(collection, query, *values):
    with closing(sqlite3.connect(collection.folder / "collection.db")) as connection, connection:
        return connection.execute(query, values).fetchall()


def learned(collection):
    """All that a block page must leave alone."""
    queries = [
        "select id, exact, score, kept, gone_at, duplicate_of, checked_at from documents",
        "select url, state, etag, last_modified from addresses where document not null",
        "select document, number from versions",
        "select position from journal where kind in ('page', 'miss')",
        "select * from patterns",
    ]
    return [sql(collection, query) for query in queries]


def test_no_block_page_changes_what_is_stored_and_each_is_named(collection, serve, cli):
    site = BlockingSite(serve, star(3))
    crawl(collection, site)
    before = learned(collection)
    for name, (reason, site.block) in BLOCKS.items():
        result = collection.refresh(workers=1)
        assert result.causes == {site.url(path): reason for path in site.pages}, name
        assert learned(collection) == before, name
        assert collection.status().failed[reason] >= 4
        assert reason in collection.why(site.url("/a1")).reason
    assert f"{site.url('/a1')} (whole site missing)" in cli("refresh", "--due", "--workers", 1, status=1).out
    site.block = None
    assert collection.refresh(workers=1).unchanged == 4


@pytest.mark.parametrize("name", ["captcha", "login by redirect", "unmarked", "unmarked by redirect", "404"])
def test_the_next_crawl_reads_what_a_block_page_withheld(collection, serve, name):
    site = BlockingSite(serve, star(14))
    (reason, site.block), site.open = BLOCKS[name], ["/"]
    status = crawl(collection, site, sitemaps=False).status
    assert stored(collection, site) == ["/"]
    assert status.failed["HTTP 404" if name == "404" else reason] >= 14
    site.block = None
    crawl(collection, site)
    assert stored(collection, site) == sorted(site.pages)


def test_a_block_page_at_the_seed(collection, serve):
    site = BlockingSite(serve, star(2))
    site.block = BLOCKS["challenge header"][1]
    with pytest.raises(TrufflerError, match="bot check"):
        crawl(collection, site)
    site.block = BLOCKS["unmarked"][1]
    crawl(collection, site)
    site.block = None
    crawl(collection, site)
    assert sorted(document.title for document in collection.documents()) == ["Article 0", "Article 1", "Article front"]


def test_short_pages_and_real_duplicates_stay_what_they_are(collection, serve):
    kiwi = page("Kiwi", "It cannot fly.")
    pages = {"/kiwi": kiwi, "/birds/kiwi": kiwi, "/k/1": kiwi, "/x": article(1), "/y": article(1), "/z": article(1)}
    pages |= {f"/r/{name}": page("Reading", f"{n}.5 degrees") for n, name in enumerate("uvw")}
    site = serve({"/": article("front", *pages), **pages})
    status = crawl(collection, site).status
    assert (status.documents, status.skipped, status.failed) == (6, {"duplicate": 4}, {})


def test_what_lasts_is_believed(collection, serve):
    site = BlockingSite(serve, star(3))
    crawl(collection, site)
    site.pages["/a0"] = page("Withdrawn", "The author has taken this back.")
    assert collection.refresh(workers=1).causes == {site.url("/a0"): "placeholder page"}
    assert collection.refresh(workers=1).changed == [site.url("/a0")]
    site.pages |= {path: article(f"redesigned {path}") for path in site.pages}
    assert len(collection.refresh(workers=1).changed) == 4
    site.block = BLOCKS["410"][1]
    assert len(collection.refresh(workers=1).failed) == 4
    sql(collection, "update block_pages set first_seen = '2020-01-01T00:00:00.000Z'")
    assert len(collection.refresh(workers=1).gone) == 4


@pytest.mark.parametrize("name", ["script only", "unmarked, at an address for each page", "long, by redirect"])
def test_a_second_refresh_does_not_believe_it_though_another_site_has_that_text(collection, serve, name):
    site = BlockingSite(serve, star(3))
    crawl(collection, serve({"/": page("Tiedote", prose(1.5, 300))}))
    crawl(collection, site, render="never")
    site.block = BLOCKS[name][1]
    for _ in range(2):
        result = collection.refresh(workers=1)
        assert (len(result.failed), result.unchanged, result.not_kept) == (4, 1, 0)


@pytest.mark.parametrize("notice", ["… Jetzt weiterlesen mit einem Abo.", ""])
def test_a_paywall_that_leaves_each_page_its_opening(collection, serve, notice):
    texts = {f"/a{n}": prose(n, 200) for n in range(3)}
    site = serve({"/": article("front", *texts)} | {path: page(path, text) for path, text in texts.items()})
    crawl(collection, site)
    site.routes |= {path: page(path, text[:150] + notice) for path, text in texts.items()}
    assert collection.refresh(workers=1).causes == {site.url(path): "placeholder page" for path in texts}
    site.routes |= {path: page(path, texts[path]) for path in ("/a1", "/a2")}
    site.routes["/a0"] = page("/a0", texts["/a0"][:150] + ". The rest is withdrawn.")
    assert collection.refresh(workers=1).changed == [site.url("/a0")]


def test_a_temporary_redirect_is_followed_unless_many_lead_to_one_page(collection, serve):
    site = serve(star(3))
    crawl(collection, site)
    site.routes |= {f"/a{n}": Reply("", 302, {"Location": "/"}) for n in range(3)}
    assert len(collection.refresh(workers=1).failed) == 3
    for n in range(3):
        site.routes |= {f"/a{n}": Reply("", 302, {"Location": f"/v2?id={n}"}), f"/v2?id={n}": article(f"new {n}")}
    result = collection.refresh(workers=1)
    assert (len(result.new), len(result.gone), result.failed) == (3, 3, [])


def test_what_was_served_empty_is_asked_for_again(collection, serve):
    well, empty = serve(star(2) | {"/a0": Reply("")}), serve({"/": Reply("")})
    collection.crawl("birds", seeds=[well.url(), empty.url()], **PLAIN)
    well.routes |= star(2)
    empty.routes |= {"/": article("other", "/b"), "/b": article("b")}
    assert len(collection.refresh(workers=1).new) == 3


def test_a_site_that_goes_missing_during_a_refresh_is_asked_once_more(collection, serve):
    site = BlockingSite(serve, star(5))
    crawl(collection, site, sitemaps=False)
    answers = iter([True])
    site.block = lambda request: site.pages[request.path] if next(answers, False) else Reply("", 404)
    result = collection.refresh(workers=1, concurrency=1)
    assert (result.gone, len(result.failed), result.unchanged) == ([], 5, 1)


def test_added_pages(collection, serve, monkeypatch):
    monkeypatch.setattr(add_job, "PoliteFetcher", partial(PoliteFetcher, delay=0))
    site = BlockingSite(serve, star(3))
    addresses = [site.url(f"/a{n}") for n in range(3)]

    def add():
        return collection.add(*addresses, model="none", workers=1)

    for name in ("login", "challenge header", "unmarked"):
        reason, site.block = BLOCKS[name]
        assert [problem.reason for problem in add().problems] == [reason] * 3
    site.block = None
    assert len(add().new) == 3
    before = learned(collection)
    for name in ("maintenance", "unmarked", "404"):
        reason, site.block = BLOCKS[name]
        assert collection.refresh(workers=1, delay=0).causes == dict.fromkeys(addresses, reason)
        assert not add().changed
        assert learned(collection) == before


def test_login_forms_are_a_useless_pattern_and_no_failure(collection, serve):
    pages = {f"/a{n}": article(n, f"/kirjaudu?takaisin=%2Fa{n}") for n in range(30)}
    site = serve({"/": article("front", *pages), **pages, "/kirjaudu": html("Kirjaudu", LOGIN_FORM)})
    status = crawl(collection, site, concurrency=1).status
    assert (status.documents, status.failed) == (31, {})
    assert sum(path.startswith("/kirjaudu") for path in site.paths) <= 12


def test_a_report_counts_every_page_once(collection, serve, cli):
    bird = "Birds have feathers and birds lay eggs. {} The birds sing."
    pages = {f"/b{n}": page(f"Birds {n}", bird.format(prose(n, 9))) for n in range(4)} | {"/other": article("other")}
    site = serve({"/": page("Birds", bird.format("Welcome."), dict.fromkeys(pages, "more")), **pages})
    crawl(collection, site, threshold=0.5, sitemaps=False)
    site.routes |= {"/b0": article("tax law"), "/other": Reply("", 503)}
    limited = collection.refresh(workers=1, max_pages=2)
    assert (limited.unchanged + len(limited.off_topic), limited.not_compared) == (2, 4), limited
    site.routes["/b1"] = article("more tax law")
    site.log.clear()
    printed = cli("refresh", "--workers", 1, "--max-pages", 5 - len(limited.off_topic)).out
    assert f"left the topic  {site.url('/b1')}" in printed
    assert "3 unchanged, " in printed
    assert "not compared" in printed
    assert "/other" not in site.paths


def test_an_interrupted_refresh_reports_what_it_found(collection, serve):
    site = serve(star(8))
    crawl(collection, site, sitemaps=False)

    def interrupt(progress):
        if progress.requests >= 3:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        collection.refresh(workers=1, delay=0.2, watch=interrupt)
    report = collection.last_refresh()
    assert (report.stopped, report.unchanged + report.not_compared) == ("interrupted", 9)
    assert 0 < report.not_compared < 9
    assert collection.refresh(workers=1).unchanged == 9


def test_a_page_comes_back_when_it_loses_noindex(collection, serve):
    text = "Birds have feathers, and birds lay eggs in nests."
    site = serve({"/": page("Birds", text)})
    crawl(collection, site, threshold=None)
    site.routes["/"] = page("Birds", text, head=NOINDEX)
    assert collection.refresh(workers=1).gone == [site.url()]
    site.routes["/"] = page("Birds", text)
    assert collection.refresh(workers=1).changed == [site.url()]


def test_a_failed_look_up_of_a_known_host_passes(collection, serve, monkeypatch):
    site, is_online = serve(star(3)), True

    def addresses_of(name):
        if not is_online:
            raise socket.gaierror(socket.EAI_NONAME, "nodename nor servname provided")
        return [ip_address("127.0.0.1")]

    for module in (guard, resolver):
        monkeypatch.setattr(module, "addresses_of", addresses_of)
    seed = site.url().replace("127.0.0.1", "birds.test")
    collection.crawl("birds", seeds=[seed], **PLAIN, max_pages=1, allow_private=True)
    is_online = False
    status = collection.crawl(max_pages=9, workers=1).status
    assert status.failed == {}
    assert "was found before" in "".join(status.unreachable.values())
    is_online = True
    assert collection.crawl(workers=1).status.documents == 4


@pytest.mark.parametrize("name", ["unmarked", "captcha"])
def test_what_format_1_took_for_pages_is_undone_by_one_refresh(collection, serve, monkeypatch, name):
    """With detection off, the crawl and the refresh store what the first release stored."""
    birds = {f"/b/{n}": page(f"Birds {n}", f"Birds lay eggs. {prose(n, 60)} Birds sing.") for n in range(40)}
    site = BlockingSite(serve, {"/": page("Birds", "All about birds.", dict.fromkeys(birds, "birds")), **birds})
    block = BLOCKS[name][1](SimpleNamespace(path="/"))
    site.block, site.open = lambda _: Reply(block.body, headers=LATER), ["/", "/b/0", "/b/1"]
    with monkeypatch.context() as old:
        old.setattr(OutcomeRecorder, "_block_in", lambda *_: None)
        old.setattr(OutcomeRecorder, "_hold", lambda *_: False)
        status = crawl(collection, site, strategy="breadth", concurrency=1, kinds="all").status
        assert status.skipped["pattern gives only copies"]
        site.open = []
        collection.refresh(workers=1)
    assert not [document for document in collection.documents() if "Birds" in document.title]
    with closing(sqlite3.connect(collection.folder / "collection.db")) as connection, connection:
        connection.executescript("delete from block_pages; delete from refresh_pages")
        undo_block_pages(connection)
    site.block = None
    collection.refresh(workers=1)
    assert sorted(document.title for document in collection.documents()) == sorted(
        ["Birds", *(f"Birds {n}" for n in range(40))]
    )
