import gzip
import json
import shutil

import pytest

from tests.export.corpus import BIRDS, HEAD, NASTY, TAXES
from tests.sites import Reply, Site, page
from truffler import Collection
from truffler.annotate.annotations import Annotations
from truffler.store.store import Store


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """A small crawl, a file in two versions, and awkward records. Tests that change it use `copy`."""
    folder = tmp_path_factory.mktemp("corpus")
    links = {"/kiwi": "Kiwi birds", "/tax": "Tax", "/private": "Secret birds", "/lost": "Lost birds"}
    kiwi = page("Kiwi birds", BIRDS, head=HEAD).replace("</p>", f"</p><p>{TAXES}</p>")
    site = Site(
        {
            "/robots.txt": Reply("User-agent: *\nDisallow: /private", headers={"Content-Type": "text/plain"}),
            "/": page("Birds", "A guide to birds: songbirds, seabirds and birds of prey, and where birds nest.", links),
            "/kiwi": Reply(gzip.compress(kiwi.encode()), headers={"Content-Encoding": "gzip"}),
            "/tax": page("Income tax", TAXES),
        }
    )
    records = [{"id": "nasty", "title": NASTY, "text": NASTY}, {"id": "long", "title": "Long", "text": "𝒶b " * 9000}]
    (folder / "records.jsonl").write_text("\n".join(map(json.dumps, records)))
    with Collection(folder / "birds") as collection:
        collection.crawl("birds", seeds=site.url(), delay=0, max_pages=20, workers=1, strategy="breadth")
        site.close()
        for text in ("Moa\nFirst draft.", "Moa\nSecond draft, café."):
            (folder / "moa.txt").write_bytes(text.encode())
            collection.add(folder / "moa.txt", folder / "records.jsonl", workers=1)
        store = Store(collection.folder)
        collection.kiwi, collection.tax, collection.kiwi_bytes = site.url("/kiwi"), site.url("/tax"), kiwi.encode()
        Annotations(store).edit(collection.kiwi, set={"Wing span": "5 cm"}, tag="ratite", note=NASTY, reject="Colour")
        with store.database.transaction():
            store.database.execute("delete from assignments")
            store.database.execute(
                "insert into assignments values (?1, 0, 'http://example.org/Bird', 'Bird', 0.9, '[]'), "
                "(?1, 1, 'New Zealand', 'New Zealand', 0.5, '[]')",
                collection.document(collection.kiwi).id,
            )
        store.database.close()
        yield collection


@pytest.fixture
def copy(corpus, tmp_path):
    """A store on a copy of the corpus, in the folder of the `collection` and `cli` fixtures."""
    corpus.close()
    store = Store(shutil.copytree(corpus.folder, tmp_path / "collection"))
    yield store
    store.database.close()
