"""A crawl of an HTTPS site, and its exports in the programs that they are for."""

import os
import re

import httpx2
import pytest
from lxml import etree

from tests.crawling import article, stored
from tests.integration.conftest import AWKWARD_TITLES
from tests.integration.programs import free_port, listening, program, run

PAGES = sorted(["/", "/long", "/new", "/news", "/packed", *AWKWARD_TITLES])
TABLE, OFFICE = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office"))


def test_an_https_site_is_crawled_and_refreshed(crawled):
    assert stored(crawled, crawled.site) == PAGES
    assert "/private" not in crawled.site.paths and not crawled.status().failed
    assert crawled.document(crawled.site.url("/news")).title == "Article second"


def cells_of(row):
    for cell in row.iter(f"{TABLE}table-cell"):
        yield from [cell] * min(50, int(cell.get(f"{TABLE}number-columns-repeated", 1)))


def text_of(cell):
    return "\n".join("".join(paragraph.itertext()) for paragraph in cell)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["pages.xlsx", "pages.csv"])
def test_libreoffice_opens_a_table_with_a_row_for_each_page_and_no_formula(crawled, tmp_path, name):
    soffice = program("soffice")
    crawled.export(tmp_path / name)
    # As its import dialog proposes: split at commas, semicolons and tabs, and read UTF-8.
    importing = ["--infilter=CSV:44/59/9,34,76"] if name.endswith("csv") else []
    profile = f"-env:UserInstallation={(tmp_path.parent / 'libreoffice').as_uri()}"
    run(soffice, profile, "--headless", *importing, "--convert-to", "fods", name, cwd=tmp_path)

    sheet = etree.parse(tmp_path / "pages.fods")
    # LibreOffice writes a boolean as a formula.
    assert {cell.get(f"{TABLE}formula") for cell in sheet.iter(f"{TABLE}table-cell")} <= {None, "of:=TRUE()"}
    head, *body = (list(cells_of(row)) for row in sheet.iter(f"{TABLE}table-row") if "".join(row.itertext()).strip())
    records = [dict(zip(map(text_of, head), row, strict=False)) for row in body]
    assert len(records) == len(PAGES)
    for record, document in zip(records, crawled.documents(), strict=True):
        assert (text_of(record["id"]), text_of(record["url"])) == (str(document.id), document.url)
        assert text_of(record["title"]).removeprefix("'" if importing else "") == document.title
        assert record["word_count"].get(f"{OFFICE}value") == str(document.word_count)
        assert float(record["score"].get(f"{OFFICE}value")) == document.score
        # LibreOffice breaks a very long paragraph into several.
        text, whole = (text.replace("\n", "") for text in (text_of(record["text"]), document.text))
        assert whole.startswith(text.removeprefix("'" if importing else "").removesuffix("[…]"))
        assert len(text) >= min(len(whole), 32_000)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["pages.warc.gz", "pages.warc"])
def test_pywb_replays_every_page_and_version_at_its_present_address(crawled, tmp_path, name):
    manager, wayback = (program(tool, os.environ.get("TRUFFLER_TEST_PYWB")) for tool in ("wb-manager", "wayback"))
    crawled.export(tmp_path / name)
    run(manager, "init", "site", cwd=tmp_path)
    run(manager, "add", "site", name, cwd=tmp_path)
    port, site = free_port(), crawled.site
    with (
        listening(port, wayback, "-b", "127.0.0.1", "-p", port, cwd=tmp_path),
        httpx2.Client(base_url=f"http://127.0.0.1:{port}/site", trust_env=False, timeout=120) as replay,
    ):
        for path in PAGES:
            reply = replay.get(f"/2999id_/{site.url(path)}")
            assert reply.text == (article("packed") if path == "/packed" else site.routes[path]), path
        assert replay.get(f"/1999id_/{site.url('/news')}").text == article("first")
        assert len(replay.get("/cdx", params={"url": site.url("/news")}).text.splitlines()) == 2
        # A reader who follows the links of the front page stays in the archive.
        front = replay.get(f"/2999mp_/{site.url()}").text
        links = re.findall(r'<a href="([^"]+)"', front)
        replies = {
            link.rpartition("/")[2]: replay.get(replay.base_url.join(link), follow_redirects=True) for link in links
        }
        assert [name for name, reply in replies.items() if reply.status_code != 200] == ["private"]
        assert "Article moving" in replies["old"].text
