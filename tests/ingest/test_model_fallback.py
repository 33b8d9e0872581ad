"""A collection that was begun without its model gets it later, unless the user chose to do without."""

import os
import time
import zipfile
from types import SimpleNamespace

import pytest

from tests.release.stored import HERE, TEXTS
from tests.sites import page
from truffler import Collection
from truffler.ingest import model_choice
from truffler.language import encoder as encoder_module
from truffler.language import models, reranker
from truffler.language.files import ModelUnavailableError
from truffler.language.models import DEFAULT_MODEL
from truffler.server.collection_internals import add_upload
from truffler.store.runs import crawl_lock

QUICK = {"delay": 0, "workers": 1}


@pytest.fixture
def hub(monkeypatch, encoder):
    """The default model is out of reach until `is_up` is set. Each try takes `seconds` on the clock of the choice."""
    hub = SimpleNamespace(is_up=False, is_cached=False, seconds=0, tries=0, clock=0)

    def ready(name, download=True):
        hub.tries += download
        hub.clock += download * hub.seconds
        if not (hub.is_cached or (hub.is_up and download)):
            raise ModelUnavailableError(name, "the model hub cannot be reached")
        return encoder

    monkeypatch.delenv("TRUFFLER_MODEL", raising=False)
    monkeypatch.setattr(models, "_ready", ready)
    clock = SimpleNamespace(monotonic=lambda: hub.clock, time=lambda: time.time() + hub.clock)
    monkeypatch.setattr(model_choice, "time", clock)
    return hub


@pytest.fixture
def note(tmp_path):
    (tmp_path / "notes").mkdir()
    (path := tmp_path / "notes/puffin.txt").write_text("Saw a puffin on the cliff, with a striped bill.")
    return path


def lacking_vectors(collection):
    query = "select count(*) from documents where kept and id not in (select document from vectors)"
    return collection._open().database.value(query)


@pytest.mark.parametrize("job", ["add", "refresh"])
def test_the_next_job_gives_what_a_start_with_the_model_gives(hub, serve, tmp_path, note, job):
    routes = {f"/{name}": page(name.title(), text) for name, text in TEXTS.items()}
    site = serve({"/": page("Birds", "A guide to birds.", dict.fromkeys(routes, "bird")), **routes})
    (tmp_path / "birds.txt").write_text("Birds\n  Kiwi\n  Owls\nPlaces\n")
    results = []
    for name in ("late", "early"):
        with Collection(tmp_path / name) as collection:
            collection.crawl("birds", seeds=site.url(), ontology=tmp_path / "birds.txt", strategy="breadth", **QUICK)
            assert collection.status().model == ("none" if name == "late" else DEFAULT_MODEL)
            hub.is_up = True
            collection.add(note, workers=1) if job == "add" else collection.refresh(workers=1)
            assert (collection.status().model, lacking_vectors(collection)) == (DEFAULT_MODEL, 0)
            documents = sorted(collection.documents(), key=lambda document: document.url)
            filed = {d.url: [concept.label for concept in d.concepts] for d in documents}
            hits = [hit.url for hit in collection.search("nocturnal predator")]
            results.append((filed, hits, [d.score for d in documents]))
    late, early = results
    assert late[1]
    assert late[:2] == early[:2]
    assert late[2] == pytest.approx(early[2], abs=0.05)


def test_a_hub_that_kept_a_job_waiting_is_left_alone_for_a_while(hub, collection, note):
    hub.seconds = 4
    collection.add(note, workers=1)
    collection._replace_fallback_model(lambda *_: None, 1)
    assert hub.tries == 1
    hub.clock += 3600
    collection._replace_fallback_model(lambda *_: None, 1)
    assert (hub.tries, collection.status().model) == (2, "none")
    hub.is_cached = True
    with crawl_lock(collection._open()):
        collection._replace_fallback_model(lambda *_: None, 1)
    assert collection.status().model == "none"
    add_upload(collection, note.parent)
    assert (hub.tries, collection.status().model, lacking_vectors(collection)) == (2, DEFAULT_MODEL, 0)


def test_an_interrupted_change_is_completed(hub, collection, note):
    collection.add(note, workers=1)
    hub.is_up = True
    model_choice.change_model(collection._open(), DEFAULT_MODEL)
    assert [hit.id for hit in collection.search("puffin")] == [1]
    collection._replace_fallback_model(lambda *_: None, 1)
    assert (lacking_vectors(collection), model_choice.has_fallback(collection._open())) == (0, False)


@pytest.mark.parametrize("first", ["none", None])
def test_none_is_kept_once_it_is_chosen(hub, collection, note, first):
    collection.add(note, model=first, workers=1)
    collection.add(note, model="none", workers=1)
    hub.is_up = True
    collection.add(note, workers=1)
    assert collection.status().model == "none"


@pytest.mark.parametrize(("downloaded_at", "model"), [(0, "none"), (2**32, DEFAULT_MODEL)])
def test_none_in_format_1_was_chosen_if_the_model_was_there(hub, tmp_path, note, monkeypatch, downloaded_at, model):
    with zipfile.ZipFile(HERE / "stored-0.1.0.zip") as archive:
        archive.extractall(tmp_path)
    os.utime(note, (downloaded_at, downloaded_at))
    monkeypatch.setattr(model_choice, "downloaded", lambda _: SimpleNamespace(tokenizer=note))
    hub.is_cached = True
    with Collection(tmp_path / "birds") as collection:
        assert collection.status().model == "none"
        collection.add(note, workers=1)
        assert collection.status().model == model
        assert not model_choice.has_fallback(collection._open())
        assert [hit.title for hit in collection.search("tag:rare")] == ["Kiwi"]


def test_where_its_model_cannot_be_had_a_collection_is_still_added_to(monkeypatch, encoder, tmp_path, note, caplog):
    def unreachable(name):
        raise ModelUnavailableError(name, "the model hub cannot be reached")

    (tmp_path / "birds.txt").write_text("Birds\nTransport\n")
    (tram := tmp_path / "tram.txt").write_text("The tram runs along the cliff.")
    with Collection(tmp_path / "c") as collection:
        collection.add(tram, model=DEFAULT_MODEL, workers=1)
        collection.ontology.add(tmp_path / "birds.txt")
    with monkeypatch.context() as offline, Collection(tmp_path / "c") as collection:
        for module, loader in ((encoder_module, "load_encoder"), (reranker, "load_reranker")):
            offline.setattr(module, "locate", unreachable)
            getattr(module, loader).cache_clear()
        tram.write_text("The trolleybus runs along the cliff.")
        note.write_text("Birds of the cliff. The puffin and the gull are birds that nest there and lay eggs.")
        [id] = collection.add(note, tram, workers=1).new
        assert [hit.id for hit in collection.search("puffin")] == [id]
        assert len(collection.search("trolleybus")) == 1
        assert len(collection.search("cliff", rerank=True)) == 2
        assert "not reranked" in caplog.text
        assert "--model" not in caplog.text
        assert collection.status().model == DEFAULT_MODEL
    with Collection(tmp_path / "c") as collection:
        collection.add(tram, workers=1)
        assert lacking_vectors(collection) == 0
        assert [concept.label for concept in collection.document(id).concepts] == ["Birds"]
