import socket

import pytest

from tests.crawling import crawl, star
from tests.sites import Reply, page
from truffler import Collection, UsageError

QUICK = ("--delay", 0, "--model", "none", "--workers", 1)


def the_line(printed):
    (line,) = [line for line in printed.err.splitlines() if not line.startswith("Fetched ")]
    assert printed.out == ""
    return line


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["birds", "--seed", "ftp://example.org"], "not a web address"),
        (["birds", "--seed", "seeds.txt"], "no file seeds.txt"),
        (["  ", "--seed", "http://127.0.0.1/"], "topic is empty"),
        (["caf\udce9", "--seed", "http://127.0.0.1/"], "'caf?' has bytes that are not UTF-8"),
        (["birds", "--seed", "http://127.0.0.1/", "--max-time", "soon"], "such as 90s"),
        (["birds", "--seed", "http://127.0.0.1/", "--threshold", "7"], "from 0"),
        (["birds", "--seed", "http://127.0.0.1/", "--select", "a[["], "selector"),
        (["birds", "--seed", "http://127.0.0.1/", "--header", "bad"], "header"),
    ],
)
def test_wrong_usage_gets_one_line_and_makes_no_folder(cli, collection, words, message):
    assert message in the_line(cli("crawl", *words, status=2))
    assert not collection.folder.exists()


def test_words_and_folders_that_are_not_utf_8_are_named(cli, collection, serve, tmp_path):
    crawl(collection, serve(star(1)))
    assert "'http://a/caf?' has bytes" in the_line(cli("why", "http://a/caf\udce9", status=2))
    with pytest.raises(UsageError, match="not UTF-8"):
        crawl(Collection(tmp_path / "caf\udce9"), serve(star(1)))
    assert not (tmp_path / "caf\udce9").exists()


def test_an_unreachable_seed_fails_and_a_good_one_then_works(cli, serve):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        dead = f"http://127.0.0.1:{closed.getsockname()[1]}/"
    assert "connection refused" in the_line(cli("crawl", "birds", "--seed", dead, *QUICK, status=1))
    site = serve(star(1) | {"/gone": Reply("", 404)})
    assert "HTTP 404" in the_line(cli("crawl", "birds", "--seed", site.url("/gone"), *QUICK, status=1))
    assert cli("crawl", "birds", "--seed", site.url(), *QUICK, "--json").json[0]["requests"] == 3
    assert site.paths.count("/gone") == 2  # A seed that gave nothing is asked for again.


@pytest.mark.parametrize(
    "command", [["status"], ["search", "x"], ["export"], ["why", "http://a/"], ["refresh"], ["crawl"]]
)
def test_a_missing_collection_is_named_and_not_made(cli, collection, command):
    assert "no collection in" in the_line(cli(*command, status=1))
    assert not collection.folder.exists()


def test_a_folder_of_other_files_is_not_written_into(cli, tmp_path):
    (tmp_path / "thesis.txt").write_text("Mine")
    assert "holds other files" in the_line(cli("crawl", "birds", "--seed", "http://127.0.0.1/", "-c", ".", status=1))
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_another_topic_is_refused_with_the_ways_forward(cli, collection, serve):
    site = serve(star(1))
    crawl(collection, site)
    line = the_line(cli("crawl", "trains", "--seed", site.url(), status=1))
    assert "another folder with -c" in line and 'truffler topic "trains"' in line
    cli("crawl", " Birds ")


def test_a_page_cannot_send_control_codes_to_the_terminal(cli, collection, serve):
    site = serve(star(1) | {"/": page("Front", "Hello", {"/a0": "\x1b[2Jwiped\x9b"})})
    crawl(collection, site)
    for flags in ([], ["--json"]):
        printed = cli("why", site.url("/a0"), *flags).out
        assert "wiped" in printed and not {"\x1b", "\x9b"} & set(printed)
