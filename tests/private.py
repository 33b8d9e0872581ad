"""A collection with something private in each place where that can be."""

from contextlib import contextmanager

from tests.crawling import PLAIN, article, prose
from tests.sites import Reply, Site
from truffler import Collection
from truffler.store.database import Database

PRIVATE = ("SEEDKEY", "LINKTOKEN", "SHARE", "ENGINEKEY", "Embargoed", "acme-lawsuit", "jane-doe")
TALKS = ("3f2b8c1e-5a47-4d09-9b6e-0c1d2e3f4a5b", "7a9d4e20-1b3c-4f58-8e7d-6c5b4a392817")


@contextmanager
def private_collection(folder):
    """`folder` should have acme-lawsuit in its name."""
    talks = {f"/talk?session_id={talk}": article(talk) for talk in TALKS}
    shares = {f"/file?token=SHARE{n}0a1b2c3d4e5f": article(n) for n in range(2)}
    links = ["/owl?access_token=LINKTOKEN", "/missing?sig=LINKTOKEN123", "/jane-doe"]
    front = article("front").replace("</main>", "".join(f'<a href="{link}">bird</a> ' for link in links) + "</main>")
    site = Site(
        {
            "/?api_key=SEEDKEY": Reply(front, headers={"Link": '</?api_key=SEEDKEY>; rel="self"'}),
            "/owl?access_token=LINKTOKEN": article("owl"),
            "/jane-doe": article("complaint", "/orphan"),
            "/orphan": article("orphan"),
        }
        | talks
        | shares
    )
    (folder / "papers" / "old").mkdir(parents=True)
    for name in ("kiwi.txt", "old/kiwi.txt"):
        (folder / "papers" / name).write_text(f"Kiwi\n\n{prose(name)}")
    (folder / "draft.txt").write_text("Embargoed birds\n\nEmbargoed: where the last ospreys nest.")
    (folder / "r.csv").write_text("id,title,url\n1,Robin,https://example.org/list\n2,Wren,https://example.org/list\n")
    with Collection(folder / "birds") as collection:
        seeds = [site.url("/?api_key=SEEDKEY"), site.url("/jane-doe")]
        collection.crawl("birds", seeds=seeds, examples=[folder / "draft.txt"], **PLAIN)
        collection.add(folder / "papers", *map(site.url, [*talks, *shares]), workers=1)
        collection.add(folder / "r.csv", rows=True, workers=1)
        site.close()
        collection.remove(site.url("/jane-doe"))
        database = Database(collection.folder)
        engine = {"search_engine": site.url("/search?q={searchTerms}&k=ENGINEKEY"), "exclude": ["*/jane-doe"]}
        database.settings.policy = database.settings.policy | engine
        database.execute("update runs set policy = (select value from settings where name = 'policy')")
        database.close()
        yield collection
