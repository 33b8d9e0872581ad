import io
import sys

import pytest

from tests.crawling import crawl
from tests.dask_cluster import DaskCluster
from tests.plugins import aviary
from truffler import Collection, TrufflerError, UsageError

PACKAGE = """
import os
def judge(page):
    return 1 / (page.title != "Owl") * ("cannot fly" in page.text), f"in process {os.getpid()}"
"""
POINTS = {"truffler.judges": {"mine": "my_judge:judge", "broken": "my_judge:absent"}}


def test_functions_judge_and_filter_and_fail_one_page_at_a_time(collection, serve, caplog):
    site = serve(aviary.routes())
    answers = {"Birds": None, "Kiwi": (0.8, "small\n\x1bbird"), "Emu": False, "Eagle": "yes"}
    crawl(collection, site, threshold=0.5, judge=lambda page: answers[page.title], url_filter=lambda u: "shop" not in u)

    kiwi = collection.why(site.url("/kiwi"))
    assert (kiwi.state, kiwi.score, kiwi.verdict.reason) == ("kept", 0.8, "small bird")
    assert [(s.reason, round(s.value, 2)) for s in kiwi.page_signals] == [("the verdict of <lambda>: small bird", 1.39)]
    assert collection.why(site.url("/emu")).state == "dropped"
    assert collection.document(site.url()).verdict is None
    assert collection.why(site.url("/owl")).reason == "plug-in failed: the judge <lambda> raised KeyError"
    assert "gave 'yes'" in collection.why(site.url("/eagle")).reason
    assert collection.status().failed == {"plug-in failed": 2} and caplog.text.count("the judge <lambda>") == 1
    assert collection.why(site.url("/shop/seed")).reason == "the URL filter <lambda> refused it"

    for again in (collection.crawl, collection.refresh):
        with pytest.raises(TrufflerError, match="shaped by the judge <lambda>"):
            again(url_filter="none")

    async def large(page):
        return page.title in ("Emu", "Eagle", "Owl")

    collection.topic.mark(site.url("/kiwi"), keep=True)
    collection.crawl(judge=large, url_filter=lambda url: 1 / ("shop" not in url), workers=1)
    assert aviary.names(collection.documents()) == ["eagle", "emu", "kiwi", "owl"]
    assert collection.why(site.url("/shop/seed")).reason == "the URL filter <lambda> raised an exception on it"

    status = collection.crawl(judge="none", url_filter="none", workers=1).status
    assert (status.plugins, status.verdicts) == ({}, 0) and "/shop/seed" in site.paths


def test_a_judge_sees_the_pairs_of_a_page_that_is_far_from_the_topic(collection, serve):
    text = "<p>The return must be filed with the tax office by the end of the quarter.</p>" * 5
    site = serve({"/": f"<title>Income tax</title>{text}<dl><dt>Form<dd>A 17<dt>Due<dd>April</dl>"})
    collection.crawl(
        "birds", seeds=[site.url()], delay=0, judge=lambda page: ["Form", "A 17"] in page.metadata.get("pairs", [])
    )
    assert collection.document(site.url()).verdict.score == 1


def test_an_installed_judge_runs_in_the_workers_and_is_never_loaded_unasked(collection, serve, install, cli):
    install("my_judge", PACKAGE, POINTS)
    site = serve(aviary.routes())
    crawl(collection, site, threshold=0.5, judge="mine")
    assert aviary.names(collection.documents()) == ["emu", "kiwi"]
    assert collection.document(site.url("/emu")).verdict.reason != f"in process {sys.modules['os'].getpid()}"
    assert "the judge mine raised ZeroDivisionError" in collection.why(site.url("/owl")).reason

    del sys.modules["my_judge"]
    assert "the verdict of mine" in cli("why", site.url("/emu")).out
    assert "<td>mine</td>" in collection.report()
    assert "--judge none" in cli("crawl", status=1).err and "my_judge" not in sys.modules
    assert "name one of broken, mine" in cli("crawl", "--judge", "my_judge:judge", status=2).err
    assert "cannot be loaded" in cli("topic", "--judge", "broken", status=1).err


@pytest.mark.slow
def test_judges_and_fields_work_on_a_dask_cluster(collection, serve, install, tmp_path):
    site = serve(aviary.routes())
    with DaskCluster(tmp_path / "dask") as dask:
        dask.add_workers("w0", PYTHONPATH=str(install("my_judge", PACKAGE, POINTS)))
        crawl(collection, site, threshold=0.5, judge="mine", fields={"span": ".wingspan"}, cluster=dask.address)
        assert sorted(document.attributes["span"] for document in collection.documents()) == [["20 cm"], ["5 cm"]]
        collection.crawl(judge=lambda page: page.title == "Owl", cluster=dask.address)
        assert aviary.names(collection.documents()) == ["owl"]


class Themes:
    def __init__(self, *themes):
        self.themes, self.embedded = themes, 0

    def embed_documents(self, texts):
        if any("Owl" in text for text in texts):
            raise ValueError("too dark")
        self.embedded += len(texts)
        return map(self.embed_query, texts)

    def embed_query(self, text):
        return [len(text) / 1e4, *(any(word in text for word in theme) for theme in self.themes)]


def test_an_embedder_ranks_and_a_writer_writes(collection, serve, caplog, tmp_path):
    crawl(collection, serve(aviary.routes()))

    def found(embedder):
        with Collection(collection.folder, embedder=embedder) as opened:
            return opened.search("ratite", explain=True)

    first, same, other = (Themes(("ratite", word), ("All about",)) for word in ("cannot fly", "cannot fly", "soar"))
    assert aviary.names(hits := found(first)) == ["emu", "kiwi"]
    assert "meaning (by the embedder Themes)" in repr(hits[0].explanation)
    assert "/owl is found by its words alone: the embedder Themes raised ValueError: too dark" in caplog.text
    assert aviary.names(found(same)) == ["emu", "kiwi"] and (first.embedded, same.embedded) == (5, 0)
    assert aviary.names(found(Themes(("ratite", "soar"), ("All about",), ("same",)))) == ["eagle"]
    assert collection.export(io.BytesIO()) and "--embedder" not in caplog.text
    assert not found(None) and "--embedder none" in caplog.text
    assert not found("none") and collection.status().plugins == {}
    with pytest.raises(UsageError, match="embedder cannot be of type function"):
        found(lambda text: other)

    stream = io.BytesIO()
    assert collection.export(stream, format=lambda rows, out: out.write(b"%d" % len([*rows])), fields="url") == 6
    assert stream.getvalue() == b"6"
    with pytest.raises(TrufflerError, match="the export writer <lambda> raised KeyError"):
        collection.export(tmp_path / "out.txt", format=lambda rows, out: next(iter(rows))["absent"])
    assert not (tmp_path / "out.txt").exists()


def test_a_judge_needs_no_topic(collection, serve, cli):
    site = serve(aviary.routes())
    answers = {"Kiwi": True, "Emu": (0.6, "large"), "Eagle": None}
    options = {"seeds": site.url(), "delay": 0, "model": "none", "workers": 1}
    assert collection.crawl(judge=lambda page: answers.get(page.title, 0.4), **options).kept == 3
    assert aviary.names(collection.documents()) == ["eagle", "emu", "kiwi"]
    assert "that is the verdict of <lambda>" in cli("why", site.url("/owl")).out

    collection.topic.change(judge=lambda page: {"Owl": True, "Kiwi": False}[page.title])
    assert aviary.names(collection.documents()) == ["", "eagle", "emu", "owl", "seed"]
    assert collection.why(site.url("/emu")).reason.endswith("; the judge <lambda> raised KeyError")
    collection.topic.change(judge="none")
    assert [document.score for document in collection.documents()] == [None] * 6
