import gzip
import io
import json
import shutil
import sqlite3
import zipfile

import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from tests.crawling import article, crawl, prose, star
from tests.sites import Reply, page
from truffler import Collection


@pytest.fixture
def add(collection):
    return lambda *sources, **options: collection.add(*sources, model="none", workers=1, **options)


def write_records(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def titles(collection):
    return sorted(document.title for document in collection.documents())


def test_a_folder_is_walked_and_a_bad_file_does_not_stop_it(add, collection, tmp_path):
    (folder := tmp_path / "files" / "deep").mkdir(parents=True)
    (folder / "page.html").write_text(page("Owls", prose(1), head='<meta name="robots" content="noindex">'))
    (folder / "broken.pdf").write_bytes(b"%PDF-1.7 nothing more")
    (folder / ".hidden.txt").write_text("Not for the collection")
    (folder.parent / "notes.txt").write_bytes("Café notes\nKiwi cannot fly.".encode("cp1252"))
    result = add(folder.parent, tmp_path / "absent.txt")
    assert titles(collection) == ["Café notes", "Owls"]
    assert [problem.reason for problem in result.problems] == ["damaged", "no such file"]
    assert collection.document("page.html").url == (folder / "page.html").as_uri()


def test_adding_again_updates_and_keeps_the_old_version(add, collection, tmp_path):
    (file := tmp_path / "notes.txt").write_text("Notes\nKiwi can fly.")
    (id,) = add(file).new
    assert add(file).unchanged == [id]
    file.write_text("Notes\nKiwi cannot fly.")
    assert add(file).changed == [id]
    assert collection.diff(id).splitlines()[-2:] == ["-Kiwi can fly.", "+Kiwi cannot fly."]


def test_records_update_by_id_but_two_tables_that_count_from_one_do_not_clash(add, collection, tmp_path):
    add(write_records(tmp_path / "a.jsonl", {"_id": 1, "title": "Editorial", "text": "old"}))
    add(write_records(tmp_path / "a.jsonl", {"id": "1", "title": "Editorial", "text": "on owls"}))
    (table := tmp_path / "b.csv").write_text("My list\n\nID;Title;Text\n1;Editorial;on herons\n")
    add(table, rows=True)
    assert len(add(table).unchanged) == 1
    assert [(d.source_id, d.text) for d in collection.documents()] == [("1", "on owls"), ("1", "on herons")]


def test_a_folder_that_has_moved_is_not_doubled_and_rows_leave_its_texts_whole(add, collection, tmp_path):
    (folder := tmp_path / "before").mkdir()
    (folder / "notes.txt").write_text("Camera\n\nBad, and heavy.\nZoom: 10x, or so\n")
    write_records(folder / "rows.jsonl", {"id": 1, "title": "Row", "text": "words"})
    add(folder, rows=True)
    assert len(add(folder.rename(tmp_path / "after")).unchanged) == 2
    assert collection.document(tmp_path.joinpath("after/notes.txt").as_uri()).type == "text"


def test_records_keep_their_ids_through_a_warc_file(add, collection, tmp_path):
    records = ({"id": name, "url": "https://example.org/", "text": name} for name in ("007", "b"))
    add(write_records(tmp_path / "a.jsonl", *records))
    collection.export(tmp_path / "all.warc")
    with Collection(tmp_path / "other") as other:
        other.add(tmp_path / "all.warc", model="none", workers=1)
        assert [document.source_id for document in other.documents()] == ["007", "b"]


def test_copies_are_grouped_and_never_dropped(add, collection, tmp_path):
    records = [{"id": n, "title": "Same", "text": prose("same")} for n in range(3)]
    add(write_records(tmp_path / "copies.jsonl", *records, {"id": 3, "title": "", "text": ""}))
    assert [document.duplicate_of for document in collection.documents()] == [None, 1, 1, None]


def test_zip_archives_are_opened_without_writing_outside_the_collection(add, collection, tmp_path):
    inner = io.BytesIO()
    with zipfile.ZipFile(inner, "w") as archive:
        archive.writestr("rows.jsonl", '{"title": "Row", "text": "with no id"}')
    with zipfile.ZipFile(path := tmp_path / "all.zip", "w") as archive:
        archive.writestr("a/../../up.txt", "Up\nand out")
        archive.writestr("inner.zip", inner.getvalue())
        archive.writestr("__MACOSX/._up.txt", "clutter")
    add(path)
    assert len(add(path).unchanged) == 2
    assert titles(collection) == ["Row", "Up"]
    assert not list(tmp_path.parent.rglob("up.txt"))


def test_a_zip_bomb_is_refused_unopened(add, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "bomb.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("0.txt", bytes(1000))
        for member in archive.infolist() * 2:
            member.file_size = 190_000_000
        archive.filelist *= 2
    assert [problem.reason for problem in add(path).problems] == ["too large"]


def test_a_single_address_is_fetched_politely(add, collection, serve):
    rules = Reply("User-agent: *\nDisallow: /a1")
    site = serve(star(2) | {"/robots.txt": rules, "/old": Reply("", 301, {"Location": "/a0"})})
    result = add(site.url("/old"), site.url("/a1"))
    assert site.paths == ["/old", "/a0"]
    assert [document.url for document in collection.documents()] == [site.url("/a0")]
    assert [problem.reason for problem in result.problems] == ["forbidden by robots.txt"]


def test_a_crawl_follows_the_links_in_added_documents(add, collection, serve, tmp_path):
    site = serve({"/": article("front"), "/cited": article("cited")})
    (notes := tmp_path / "notes.md").write_text(f"# Notes\nSee [this]({site.url('/cited')}).")
    add(notes)
    crawl(collection, site)
    assert collection.document(site.url("/cited")).via == "added document"


def test_anothers_warc_is_read_and_then_judged_by_a_topic(add, collection, tmp_path):
    pages = {
        "birds": "Birds have feathers. Most birds fly, and all birds lay eggs.",
        "tax": "Income tax is due in April.",
    }
    with (path := tmp_path / "crawl.warc.gz").open("wb") as file:
        writer = WARCWriter(file)
        for name, text in pages.items():
            body = page(name.title(), text).encode()
            chunked = io.BytesIO(b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body))
            http = StatusAndHeaders("200 OK", [("Transfer-Encoding", "chunked")], protocol="HTTP/1.1")
            dated = {"WARC-Date": "2019-05-01T10:00:00Z"}
            url = f"https://example.org/{name}"
            writer.write_record(
                writer.create_warc_record(url, "response", chunked, http_headers=http, warc_headers_dict=dated)
            )
    add(path)
    assert titles(collection) == ["Birds", "Tax"]
    assert collection.document("https://example.org/tax").found_at.startswith("2019-05-01")
    collection.topic.change("birds")
    assert titles(collection) == ["Birds"]


def test_another_collection_is_added_with_its_marks(add, collection, serve, tmp_path):
    site = serve(star(2))
    with Collection(tmp_path / "other") as other:
        crawl(other, site)
        other.topic.mark(site.url("/a0"), keep=False)
    add(other.folder)
    assert titles(collection) == ["Article 1", "Article front"]
    collection.topic.change("birds", threshold=0)
    collection.topic.mark(site.url("/a0"), keep=None)
    assert len(add(other.folder).unchanged) == 3
    assert len(titles(collection)) == 3


def test_namesakes_and_marks_cost_the_database_no_more_each_as_they_multiply(tmp_path, monkeypatch):
    steps, connect = [], sqlite3.connect

    def counting(*arguments, **keywords):
        connection = connect(*arguments, **keywords)
        connection.set_trace_callback(statement.append)
        connection.set_progress_handler(lambda: steps.append(statement[-1][:40] if statement else ""), 1)
        return connection

    def costs(size):
        for n in range(size):
            (folder := tmp_path / f"files{size}" / str(n)).mkdir(parents=True)
            (folder / "index.txt").write_text(f"Part {n}")
        steps.clear()
        with Collection(tmp_path / str(size)) as collection:
            ids = collection.add(folder.parent, model="none", workers=1).new
            adding = sum(step.startswith("select id, identity") for step in steps)
            steps.clear()
            collection.topic.mark(*ids, keep=True)
        return adding / size, len(steps) / size

    statement = []
    monkeypatch.setattr(sqlite3, "connect", counting)
    assert all(0 < large < 1.5 * small for small, large in zip(costs(8), costs(64), strict=True))


def test_copies_stay_grouped_when_their_original_changes(add, collection, tmp_path):
    paths = [tmp_path / f"{name}.txt" for name in "abcd"]
    for path in paths[:3]:
        path.write_text("Owls\n\nOwls hunt at night.")
    add(*paths[:3])
    paths[3].write_text(paths[0].read_text())
    paths[0].write_text("Herons\n\nHerons wade by day.")
    add(*paths)
    assert [document.duplicate_of for document in collection.documents()] == [None, None, 2, 2]


def test_another_collections_documents_are_read_as_they_were_there(add, collection, tmp_path):
    (path := tmp_path / "owls.html").write_text("<title>Owls</title><p id=a>Owls hunt at night.<p>Buy our calendar.")
    with Collection(tmp_path / "other") as other:
        other.add(path, select="#a", model="none", workers=1)
    add(other.folder)
    assert collection.document(1).text == "Owls hunt at night."
    collection.backup(tmp_path / "backup")
    assert add(tmp_path / "backup").unchanged == [1]
    assert add(other.folder, select="p:not(#a)").changed == [1]
    assert collection.document(1).text == "Buy our calendar."


def test_a_page_that_is_gone_does_not_return_with_an_older_copy(add, collection, serve, tmp_path):
    site = serve(star(1))
    crawl(collection, site)
    collection.backup(tmp_path / "backup")
    del site.routes["/a0"]
    collection.refresh(workers=1)
    gone = collection.document(site.url("/a0"))
    add(tmp_path / "backup")
    with Collection(tmp_path / "other") as other:
        other.add(collection.folder, model="none", workers=1)
        for each in (collection, other):
            assert each.document(gone.url).gone_at == gone.gone_at is not None
            assert [hit.url for hit in each.search("article")] == [site.url()]


def write_namesakes(folder, names):
    for name in names:
        (folder / name).mkdir(parents=True)
        (folder / name / "notes.md").write_text(f"# Notes\n\n{prose(name)}")
    return folder


def test_namesakes_from_another_machine_stay_apart(add, tmp_path):
    with Collection(tmp_path / "other") as other:
        other.add(write_namesakes(tmp_path / "files", "abc"), model="none", workers=1)
    shutil.rmtree(tmp_path / "files")
    assert add(other.folder).new == [1, 2, 3]


def test_namesakes_that_have_moved_are_known_by_their_text(add, collection, tmp_path):
    add(old := write_namesakes(tmp_path / "old", "ab"))
    (old / "a").rename(old / "c")
    assert add(old.rename(tmp_path / "new")).unchanged == [2, 1]
    assert collection.document(1).url == (tmp_path / "new" / "c" / "notes.md").as_uri()


def test_a_sessions_id_is_left_out_of_an_added_address(add, collection, serve):
    site = serve({"/": Reply("", 302, {"Location": "/owls;jsessionid=A1B2"}), "/owls;jsessionid=A1B2": article(1)})
    add(site.url())
    assert collection.document(1).url == site.url("/owls")


@pytest.mark.parametrize(("reply", "requests"), [(Reply("", 429, {"Retry-After": "60"}), 1), (Reply("", 503), 3)])
def test_a_host_whose_robots_file_fails_is_not_asked_for_it_over_and_over(add, serve, reply, requests):
    site = serve(star(5) | {"/robots.txt": reply})
    result = add(*(site.url(f"/a{n}") for n in range(5)))
    assert [problem.reason for problem in result.problems] == ["robots.txt unreachable"] * 5
    assert len(site.log) == requests
    assert site.log[-1].time - site.log[0].time >= 0.9 * (requests - 1)


def test_a_host_that_asks_for_a_long_pause_does_not_hold_up_the_batch(add, serve):
    resting, other = serve({"/robots.txt": "", "*": Reply("", 429, {"Retry-After": "3000"})}), serve(star(1))
    result = add(resting.url("/a"), resting.url("/b"), other.url("/a0"))
    assert sorted(problem.reason for problem in result.problems) == ["HTTP 429", "host is resting"]
    assert len(result.new) == 1 and len(resting.log) == 2


def test_of_a_wacz_file_only_the_archive_is_added(add, collection, serve, tmp_path):
    site = serve(star(0))
    with Collection(tmp_path / "other") as other:
        crawl(other, site)
    with zipfile.ZipFile(path := tmp_path / "crawl.wacz", "w") as wacz:
        wacz.write(other.folder / "archive" / "00001.warc.gz", "archive/data.warc.gz")
        wacz.writestr("pages/pages.jsonl", json.dumps({"id": "1", "url": site.url(), "title": "Article front"}))
        wacz.writestr("datapackage.json", json.dumps({"profile": "data-package"}))
    assert add(path).new == [1]
    assert collection.document(1).type == "html"


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_garbled_member_of_a_zip_archive_costs_only_itself(add, collection, tmp_path, method):
    with zipfile.ZipFile(path := tmp_path / "files.zip", "w", method) as archive:
        archive.writestr("bad.txt", prose(1, 400))
        archive.writestr("good.txt", "Owls")
    path.write_bytes(path.read_bytes()[:60] + b"\xff" * 200 + path.read_bytes()[260:])
    assert [problem.reason for problem in add(path).problems] == ["damaged"]
    assert titles(collection) == ["Owls"]


def test_a_zip_archive_with_a_garbled_name_is_named(add, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "files.zip", "w") as archive:
        archive.writestr("café.txt", "Owls")
    path.write_bytes(path.read_bytes().replace("é".encode(), b"\xe9s"))
    assert [problem.reason for problem in add(path).problems] == ["damaged"]


def test_a_name_that_the_system_refuses_is_named(add):
    assert [problem.reason for problem in add("x" * 300).problems] in (["cannot be opened"], ["no such file"])


def test_every_column_of_a_record_is_kept_whole_and_searched(add, collection, tmp_path):
    transcript = "We walked along the shore. " * 25 + "\nThen we saw a hoopoe."
    columns = {"author": "Wallace", "transcript": transcript, "2023": "flooded"} | {f"q{n}": "no" for n in range(300)}
    add(write_records(tmp_path / "a.jsonl", {"title": "One", "text": "A talk"} | columns, {"text": "A transcript"}))
    assert dict(collection.document(1).metadata["pairs"]) == columns
    for query in ("Wallace", '"saw a hoopoe"', "flooded"):
        assert [hit.id for hit in collection.search(query)] == [1]
    assert "hoopoe" in collection.search("hoopoe")[0].snippet.text
    assert [hit.id for hit in collection.search("transcript")] == [2]


def test_a_password_in_an_address_is_neither_shown_nor_stored(add, collection, serve, caplog):
    site = serve(star(1) | {"/locked": Reply("", 401), "/empty": ""})
    host = site.url().removeprefix("http://")
    typed = [f"http://ann:hunter2@{host}{path}" for path in ("a0", "locked", "empty")]
    typed += [f"{start}ann:hunter2{end}@{host}" for start, end in [("ftp://", ""), ("", ""), ("http://", "/#x")]]
    result = add(*typed)
    assert (len(result.new), len(result.problems)) == (1, 5)
    assert "hunter2" not in repr(result) + caplog.text + repr(collection.document(1))
    assert b"hunter2" not in gzip.decompress((collection.folder / "archive" / "00001.warc.gz").read_bytes())
    assert not any(b"hunter2" in path.read_bytes() for path in collection.folder.rglob("*") if path.is_file())


def test_the_exit_status_is_1_if_something_that_was_named_is_left_out(cli, tmp_path):
    (folder := tmp_path / "files").mkdir()
    (folder / "kiwi.txt").write_text("Kiwi")
    (folder / "torn.pdf").write_bytes(b"%PDF-1.4 and no more")
    cli("add", folder, "--model=none", "--workers=1")
    assert "1 unchanged" in cli("add", *folder.iterdir(), "--workers=1", status=1).out
