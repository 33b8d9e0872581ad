"""Stores a small collection and a server's accounts, as this release does, for all later releases to open.

`python -m tests.release.stored` writes stored-VERSION.zip. Run it once for each release that changes a format, and
never replace the file of a version that has been released.
"""

import gzip
import tomllib
import zipfile
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from tests.services.descriptions import as_json, geocoder
from tests.sites import Site, page
from truffler import Collection
from truffler.server.accounts import Accounts
from truffler.server.collection_internals import add_upload

HERE = Path(__file__).parent
PORT = 28417
"""It is part of every stored address. Systems hand out only higher ones by themselves."""
PASSWORD = "a password for the stored accounts"
TEXTS = {
    "kiwi": "The kiwi is a flightless bird that probes the forest floor at night and lays a very large egg.",
    "owl": "Owls are birds of prey with soft feathers, which hunt mice in the dark by hearing alone.",
    "tern": "Terns are sea birds that dive for small fish, nest on shingle and migrate from pole to pole.",
    "wren": "The wren is a tiny brown bird with a loud song; the male builds several nests of moss.",
    "swift": "Swifts are birds that eat, drink and sleep on the wing, and land only to raise their chicks.",
    "heron": "A heron is a tall wading bird that stands still in shallow water until a frog comes near.",
}


def site():
    routes = {f"/{name}": page(name.title(), text) for name, text in TEXTS.items()}
    home = page("Birds", "A guide to birds, their feathers and eggs.", {path: f"{path[1:]} bird" for path in routes})
    return Site({"/": home, **routes}, port=PORT)


def store(folder, scratch):
    (scratch / "files").mkdir()
    (scratch / "files/diary.txt").write_text("Saw a puffin on the cliff, a bird with a striped bill.", encoding="utf-8")
    (scratch / "files/geocoder.json").write_text(as_json(geocoder()), encoding="utf-8")
    (scratch / "birds.txt").write_text("Birds\n  Kiwi\n  Owls\nPlaces\n", encoding="utf-8")
    with closing(site()) as birds, Collection(folder / "birds") as collection:
        limits = {"max_pages": 4, "delay": 0, "strategy": "breadth", "render": "never"}
        collection.crawl("birds", seeds=birds.url(), threshold=0, model="none", workers=1, **limits)
        add_upload(collection, scratch / "files")
        collection.ontology.add(scratch / "birds.txt")
        collection.topic.mark(birds.url("/tern"), keep=False)
        collection.annotate.edit(birds.url("/kiwi"), set={"range": "New Zealand"}, tag="rare", note="Seen once.")
        collection.clusters.make(2)
        collection.search("flightless")
    (folder / "birds.server").mkdir()
    Accounts(folder / "birds.server").add("ada", PASSWORD, "editor")


def main():
    version = tomllib.loads((HERE.parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    with TemporaryDirectory() as folder, TemporaryDirectory() as scratch:
        store(Path(folder), Path(scratch))
        paths = sorted(path for path in Path(folder).rglob("*") if path.is_file() and path.parent.name != "locks")
        files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
    for name, content in files.items():
        plain = gzip.decompress(content) if name.endswith(".gz") else content
        for place in (gettempdir(), HERE.parents[1], Path.home(), Path(scratch).name):
            assert str(place).encode() not in plain, f"{name} holds the path {place}."
    with zipfile.ZipFile(HERE / f"stored-{version}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)


if __name__ == "__main__":
    main()
