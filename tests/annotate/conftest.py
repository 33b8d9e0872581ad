import json
import shutil

import pytest

from tests.sites import page
from truffler import Collection
from truffler.annotate.annotations import Annotations
from truffler.store.store import Store

TEXTS = {
    "ike": "The hurricane made landfall in Texas as a category 2 storm, with winds of 110 mph.\nDamage: $38 billion",
    "andrew": "In 1992 this Category 5 hurricane made landfall in South Florida. Winds reached 165 mph.\n"
    "Damage: $27 billion\nPosted by: the desk",
    "rita": "A hurricane that flooded the coast of Texas.\nPosted by: the desk",
    "hugo": "A hurricane that flooded the coast, and whose storm surge is still remembered.\nPosted by: the desk",
    "camera": "This compact camera has a 4x lens and takes sharp pictures.",
    "other camera": "A heavier camera with a 10x lens, whose pictures are sharp too.",
    "chinese": "台风在广东登陆，风力达到 14 级。\n风速：45 米",
}
PRODUCT = {
    "@context": "https://schema.org",
    "@graph": [
        {"@type": "BreadcrumbList", "numberOfItems": 3},
        {
            "@type": "Product",
            "name": "G3",
            "image": "https://example.org/g3.jpg",
            "brand": {"@type": "Brand", "name": "Acme &amp; Co"},
            "weight": {"@type": "QuantitativeValue", "value": 410, "unitText": "g"},
            "additionalProperty": [{"@type": "PropertyValue", "name": "Sensor", "value": "CCD"}],
            "offers": {"@type": "Offer", "price": 499.5, "availability": "https://schema.org/InStock"},
        },
    ],
}
HEAD = (
    '<meta name="author" content="Test Desk"><meta name="description" content="Cameras, tested and compared">'
    f'<meta name="keywords" content="camera, optics"><script type="application/ld+json">{json.dumps(PRODUCT)}</script>'
)
BODY = (
    "<table><tr><th>Zoom</th><td>4x</td></tr><tr><th>Colour:</th><td>Black[1]</td></tr></table>"
    "<p>Battery life: 450 shots; Screen: 1.8 in</p><p>She said: it is good</p><p>We met at 10:30 today</p>"
    "<p>Warning: this is a whole sentence about what may go wrong with it.</p><p>Source: https://example.org/a</p>"
)


@pytest.fixture(scope="session")
def unannotated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("annotate")
    lines = (json.dumps({"id": id, "title": "Report", "text": text}) for id, text in TEXTS.items())
    (folder / "records.jsonl").write_text("\n".join(lines))
    html = page("The G3", "Testing the cameras took a week of tests.", head=HEAD).replace("</main>", f"{BODY}</main>")
    (folder / "g3.html").write_text(html)
    with Collection(folder / "collection") as collection:
        collection.add(folder / "records.jsonl", folder / "g3.html", model="none", workers=1)
    return collection.folder


@pytest.fixture
def store(unannotated, tmp_path):
    """A fresh copy, in the folder of the `collection` and `cli` fixtures."""
    store = Store(shutil.copytree(unannotated, tmp_path / "collection"))
    yield store
    store.database.close()


@pytest.fixture
def annotations(store):
    return Annotations(store)
