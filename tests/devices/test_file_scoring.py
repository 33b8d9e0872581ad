"""Home's judgement of files that a device has already sifted."""

from contextlib import closing

from tests.devices.shares import TAXES, fill
from truffler.store.store import Store

FILES = {
    "garden birds.txt": "Garden birds\nBirds sing, birds nest, and small birds such as the robin visit bird tables.",
    "bird sightings.txt": "Bird sightings\nRecent observations of birds and bird species near the lake.",
    "bird list.txt": "Bird list\nA checklist of birds: songbirds, seabirds, waterfowl and birds of prey.",
    "heron.txt": "Heron\nHerons stand in shallow rivers and marshes, and spear fish and frogs with their long bills.",
    "tax.txt": TAXES,
}


def test_files_from_a_device_are_judged_as_added_ones_are(collection, tmp_path):
    def scores():
        return {document.source_id: document.score for document in collection.documents(all=True)}

    collection.add(fill(tmp_path / "card", FILES), workers=1)
    collection.topic.change("birds")
    added = scores()
    with closing(Store(collection.folder).database) as database:
        database.execute("update documents set via = 'device', added = 0, score = null")
    collection.add(tmp_path / "card/tax.txt", workers=1)
    assert scores() == added
    assert {name for name, score in added.items() if score < 0.5} == {"tax.txt"}
