import json

import pytest

from tests.sites import Reply, page
from tests.stand_ins import QUICK, bird
from truffler.discovery.bookmarks.files import read_file
from truffler.types.errors import TrufflerError


@pytest.fixture
def site(serve, cli, tmp_path):
    routes = {"/owls": bird("owls"), "/old": Reply("", 301, {"Location": "/new"}), "/new": bird("new")}
    site = serve(routes | {"/tax": page("Tax")})
    rows = ["/owls,Birds of the night,birds|hoot", "/old,Untitled,birds|moved", "/tax,Tax,money"]
    lines = ["url,title,tags", *(site.root + row for row in rows), "javascript:go(),Bookmarklet,birds"]
    (tmp_path / "saved.csv").write_text("\n".join(lines))
    assert "3 new bookmarks, 0 known, 1 skipped" in cli("bookmarks", "import", "saved.csv").out
    return site


def test_the_best_become_seeds_and_examples_and_their_tags_are_searchable(cli, collection, site):
    result = collection.crawl("birds", bookmarks=True, allow_private=True, **QUICK)
    assert sorted(site.paths) == ["/new", "/old", "/owls"] and result.requests == 3
    assert collection.topic.view().examples == ["owls birds"]
    assert collection.why(site.url("/owls")).path[0].via == "bookmark"
    assert [hit["url"] for hit in cli("search", "moved", "--json").json] == [site.url("/new")]
    cli("annotate", site.url("/owls"), "--untag", "hoot")
    assert "0 new bookmarks, 3 known" in cli("bookmarks", "import", "saved.csv").out
    assert collection.crawl(workers=1).requests == 0 and collection.topic.view().examples == ["owls birds"]
    assert collection.document(site.url("/owls")).tags == ["birds"]


def test_bookmarks_open_no_private_network(collection, site):
    with pytest.raises(TrufflerError, match="--allow-private"):
        collection.crawl("birds", bookmarks=True, **QUICK)
    collection.crawl(allow_private=True, scope="domain", max_pages=5, workers=1)
    site.log.clear()
    collection.crawl(allow_private=False, workers=1)
    collection.refresh(workers=1)
    assert not site.log


def test_a_crawl_with_no_fitting_bookmark_says_so(collection, site):
    with pytest.raises(TrufflerError, match='No bookmark fits "trains"'):
        collection.crawl("trains", bookmarks=True, **QUICK)


def test_one_bad_file_does_not_stop_the_others_and_each_file_is_a_person(cli, site, tmp_path):
    (tmp_path / "friend.txt").write_text(site.url("/owls?utm_source=x") + "\nexample.org/typed")
    assert "missing.html" in cli("bookmarks", "import", "missing.html", "friend.txt", status=1).err
    assert "https://example.org/typed" in cli("bookmarks", "list").out
    best = cli("bookmarks", "list", "birds", "--model", "none").out.splitlines()
    assert "/owls" in best[1] and "2 people saved it" in best[2]


def test_documents_get_tags_imported_later_and_export_in_folders_by_concept(cli, collection, tmp_path):
    records = [{"id": n, "url": f"http://a.test/{n}?a&b", "title": f'<b>"{n}"', "text": f"Text {n}"} for n in (1, 2)]
    (tmp_path / "records.jsonl").write_text("\n".join(map(json.dumps, records)))
    (tmp_path / "tree.txt").write_text("Animals\n  Birds & <bats>\n")
    (tmp_path / "saved.csv").write_text("url,tags\nhttp://a.test/1?a&b,hoot\n")
    collection.add(tmp_path / "records.jsonl", model="none", workers=1)
    (concept,) = collection.ontology.add(tmp_path / "tree.txt").find("Birds & <bats>")
    cli("bookmarks", "import", "saved.csv")
    database = collection._open().database
    database.execute("delete from assignments")
    database.insert("assignments", document=1, rank=0, concept=concept.iri, label="Birds", confidence=1, words="[]")
    cli("export", "--format", "bookmarks", "-o", "out.html")
    assert [(e.url, e.title, e.tags, e.folders) for e in read_file(tmp_path / "out.html")] == [
        ("http://a.test/1?a&b", '<b>"1"', ("hoot",), ("collection", "Animals", "Birds & <bats>")),
        ("http://a.test/2?a&b", '<b>"2"', (), ("collection",)),
    ]
