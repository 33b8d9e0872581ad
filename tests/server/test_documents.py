"""Uploading, searching, annotating and organising, on one collection that was filled through REST."""

import io
import json
import zipfile
from itertools import product

import pytest

from tests.crawling import prose
from tests.server.serving import Served, finished, ok, refusal, without_model
from tests.services import descriptions
from truffler import Collection
from truffler.server.collection_internals import add_upload
from truffler.server.uploads import relative_path

PAGE = b"<title>Kiwi <b>birds</b></title><script>alert(1)</script><p>The kiwi is a flightless bird of New Zealand."
SUBJECTS = {"owl": "Owls hunt mice at night with silent feathers.", "tax": "Taxes on income fund the budget."}
FILES = {
    "field notes/kiwi é.html": PAGE,
    "a/readme.txt": b"Read me\n\nThe first folder.",
    "b/readme.txt": b"Read me\n\nThe second folder.",
    "../../escape.txt": b"This stays inside.",
    "empty.txt": b"",
    "rows.jsonl": b'{"title": "A record with no id", "text": "Penguins swim."}\n',
    "soap/geo.wsdl": descriptions.wsdl("Geocoder", types=descriptions.imports("types.xsd")).encode(),
    "soap/types.xsd": descriptions.schema(descriptions.elements("Geocode", ["postcode"])).encode(),
} | {
    f"{name}{n}.txt": f"{name} {n}\n\n{text * 4} {prose((name, n), 9)}".encode()
    for name, text in SUBJECTS.items()
    for n in range(4)
}


def upload(client, files, to="/uploads", **options):
    return finished(client.post(to, params={"wait": 150, **options}, files=[("files", pair) for pair in files.items()]))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Served(without_model(tmp_path_factory.mktemp("documents") / "birds"), max_upload=2_000_000) as server:
        yield server


@pytest.fixture(scope="module")
def editor(server):
    return server.client("editor", "/collections/birds")


@pytest.fixture(scope="module")
def uploaded(editor):
    return upload(editor, FILES)


@pytest.fixture
def kiwi(editor, uploaded):
    return f"/documents/{ok(editor.get('/search', params={'query': 'flightless'}))['hits'][0]['id']}"


def test_uploads_keep_their_own_paths_and_are_not_doubled(server, editor, uploaded):
    assert [problem["item"] for problem in uploaded["problems"]] == ["empty.txt"]
    again = upload(editor, FILES | {"a/readme.txt": b"Read me\n\nRewritten."}, replace=True)
    assert not again["new"] and len(again["unchanged"]) == len(uploaded["new"]) - 1
    assert "+Rewritten." in ok(editor.get(f"/documents/{again['changed'][0]}/diff"))["diff"]
    urls = {json.loads(line)["url"] for line in editor.get("/export").text.splitlines()}
    assert {f"file://upload/{path}" for path in ("a/readme.txt", "b/readme.txt", "escape.txt")} <= urls
    for path in "/jobs", "/export?format=json", "/report":
        assert server.folder.parent.name not in editor.get(path).text


def test_any_name_gives_a_path_that_stays_inside():
    pieces = ["", "..", "/", "\\", ".", " ", "\0", "\u3000", "C:", "é" * 200, "a"]
    for name in map("".join, product(pieces, repeat=3)):
        path = relative_path(name)
        assert path.parts and not path.is_absolute(), name
        assert all(part != ".." and ":" not in part and len(part.encode()) < 250 for part in path.parts), name


def test_a_bad_upload_is_refused_and_leaves_nothing(server, editor):
    before = set((server.collections.state / "jobs").glob("*/"))
    assert "2 MB" in refusal(editor.post("/uploads", files={"files": ("big.txt", b"x" * 2_100_000)}), 413)
    assert "multipart" in refusal(editor.post("/uploads", json={"path": "notes.txt"}), 400)
    cut = b'--b\r\nContent-Disposition: form-data; name="files"; filename="a.txt"\r\n\r\nhalf a fi'
    refusal(editor.post("/uploads", content=cut, headers={"Content-Type": "multipart/form-data; boundary=b"}), 400)
    assert "too many" in refusal(editor.post("/ontology", files=[("files", ("a", b"A")), ("files", ("b", b"B"))]), 400)
    assert set((server.collections.state / "jobs").glob("*/")) <= before


def test_an_upload_reads_no_file_of_the_server_even_beside_one_that_was_added_there(tmp_path, collection):
    (tmp_path / "own").mkdir()
    (own := tmp_path / "own" / "own.wsdl").write_text(descriptions.wsdl("Own"))
    secret = tmp_path / "own" / "secret.xsd"
    secret.write_text(descriptions.schema(descriptions.elements("Geocode", ["hushhush"])))
    collection.add(own, model="none", workers=1)
    prying = descriptions.wsdl("Prying", types=descriptions.imports(secret.as_uri()))
    (sent := tmp_path / "sent").mkdir()
    (sent / "prying.wsdl").write_text(prying)
    head = f"WARC-Type: resource\r\nWARC-Target-URI: {own.as_uri()}\r\nContent-Type: text/xml\r\nWARC-Date: 2999-01-01"
    own_name = "WARC-Record-ID: <urn:x:1>\r\nTruffler-File-Name: own.wsdl"
    (sent / "forged.warc").write_text(
        f"WARC/1.1\r\n{head}\r\n{own_name}\r\nContent-Length: {len(prying)}\r\n\r\n{prying}\r\n\r\n", newline=""
    )
    with Collection(sent / "nested") as nested:
        nested.ontology.add_concept("Not followed")
    assert len(add_upload(collection, sent).new) == 2
    assert "hushhush" not in repr(collection.services.catalogue())


def test_an_original_is_only_ever_a_download(editor, kiwi):
    reply = editor.get(f"{kiwi}/original")
    assert reply.content == PAGE and reply.headers["Content-Type"] == "application/octet-stream"
    assert reply.headers["Content-Disposition"] == "attachment; filename*=UTF-8''kiwi%20%C3%A9.html"
    assert reply.headers["Content-Security-Policy"].startswith("sandbox;")
    assert "no document" in refusal(editor.get("/documents/999/original"), 404)


def test_search_with_its_facets_completions_and_export(editor, uploaded):
    hits = ok(editor.get("/search", params={"query": "owls hunt", "facets": True, "limit": 2}))
    assert (hits["total"], len(hits["hits"]), hits["facets"]["type"]) == (4, 2, {"text": 4})
    assert hits["hits"][0]["snippet"]["highlights"]
    assert ok(editor.get("/completions", params={"query": "ow"})) == ["owls hunt"]
    assert ok(editor.get(f"/documents/{hits['hits'][0]['id']}/like"))["hits"][0]["title"].startswith("owl")
    packed = editor.get("/export", params={"query": "owls", "format": "markdown"}).content
    assert len(zipfile.ZipFile(io.BytesIO(packed)).namelist()) == 4
    assert refusal(editor.get("/search", params={"limit": -1}), 400).startswith("limit: ")


def test_annotations_are_written_and_found(editor, kiwi):
    sheet = ok(editor.patch(f"{kiwi}/annotation", json={"set": {"Island": "North"}, "tag": ["<i>rare"]}))
    assert sheet["document"]["tags"] == ["<i>rare"] and sheet["terms"]["kiwi"]
    assert ok(editor.get("/search", params={"query": "island:North"}))["total"] == 1


def test_a_service_finds_the_schema_that_was_uploaded_with_it(editor, uploaded):
    [hit] = ok(editor.get("/services/search", params={"inputs": "postcode"}))
    assert "postcode" in json.dumps(hit["operation"]["inputs"]) and not hit["service"]["warnings"]


def test_an_ontology_is_uploaded_and_edited_and_the_counts_follow(server, editor, uploaded):
    turtle = b"@prefix skos: <http://www.w3.org/2004/02/skos/core#> . <#owls> a skos:Concept; skos:prefLabel 'Owls' ."
    upload(editor, {"mine.ttl": turtle}, "/ontology")
    assert ok(editor.get("/concepts"))[0]["concept"] == "file://upload/mine.ttl#owls"
    Collection(server.folder).ontology.add_concept("Animals")
    edited = ok(editor.patch("/concepts", params={"concept": "owls"}, json={"broader": ["Animals"], "label": "Owl"}))
    finished(editor.get(f"/jobs/{edited['job']['id']}", params={"wait": 150}))
    tree = [(branch["label"], branch["depth"], branch["documents"]) for branch in ok(editor.get("/concepts"))]
    assert tree == [("Animals", 0, 4), ("Owl", 1, 4)]
    assert "under itself" in refusal(editor.patch("/concepts?concept=Animals", json={"broader": ["Owl"]}), 400)


def test_the_map_has_a_place_for_every_clustered_document(editor, uploaded):
    assert ok(editor.get("/clusters/map")) == []
    assert len(finished(editor.post("/clusters?wait=150", json={"k": 3}))) == 3
    points = ok(editor.get("/clusters/map"))
    assert sorted(point["id"] for point in points) == sorted(uploaded["new"])
    assert len({point["cluster"] for point in points if point["title"].startswith("owl")}) == 1
    near = ok(editor.get("/search", params={"query": "owls OR taxes", "clusters": 1}))["total"]
    assert 0 < near < ok(editor.get("/search", params={"query": "owls OR taxes"}))["total"]
    assert "pcp2p" in ok(editor.post("/clusters?wait=150", json={"probability": 0.9}))["error"]
    assert finished(editor.post("/clusters?wait=150", json={"k": 3, "method": "pcp2p", "probability": 0.9}))


def test_the_general_tree_is_taken(start_server, tmp_path):
    editor = start_server(without_model(tmp_path / "birds")).client("editor", "/collections/birds")
    finished(editor.post("/ontology/default?wait=150"))
    assert "Birds" in [branch["label"] for branch in ok(editor.get("/concepts"))]
    for given, held in (0.9, 0.9), ("none", None):
        assert finished(editor.post("/classify?wait=150", json={"threshold": given}))["threshold"] == held


def test_bookmarks_sent_twice_are_one_persons(editor):
    marks = b'<!DOCTYPE NETSCAPE-Bookmark-file-1><DL><DT><A HREF="https://example.org/owls">Owls</A></DL>'
    result = upload(editor, {"one.html": marks, "two.html": marks, "bad.bin": b"\0\1"}, "/bookmarks")
    assert (result["new"], result["known"]) == (1, 1) and "from bad.bin" in result["problems"][0]
    assert [mark["people"] for mark in ok(editor.get("/bookmarks"))] == [1]
