import shutil

import pytest

from tests.crawling import article, crawl, prose
from tests.sites import Reply, Site, page
from truffler import Collection

PAGES = 24


def with_validator(body):
    """Sends no body to one who has seen it, as most servers do."""
    return lambda request: Reply("", 304) if request.headers["If-None-Match"] else Reply(body, headers={"ETag": '"1"'})


@pytest.fixture(scope="package")
def site():
    routes = {f"/a{n}": with_validator(page(f"Article {n}", f"word{n} {prose(n, 400)}")) for n in range(PAGES)}
    site = Site({"/": article("front", *routes)} | routes)
    yield site
    site.close()


@pytest.fixture(scope="package")
def original(site, tmp_path_factory):
    """A crawl, then a file in two versions, with a tag and a mark."""
    folder = tmp_path_factory.mktemp("original")
    with Collection(folder / "collection") as collection:
        crawl(collection, site)
        for text in ("Kiwis lay eggs.", "Kiwis lay very large eggs."):
            (folder / "kiwi.txt").write_text(text)
            collection.add(folder / "kiwi.txt", workers=1)
        collection.annotate.edit(site.url("/a5"), tag=["favourite"])
        collection.search("eggs")
    return collection


@pytest.fixture
def birds(original, collection):
    shutil.copytree(original.folder, collection.folder)
    return collection
