import json
import zipfile
from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from truffler.discovery.bookmarks import netscape
from truffler.discovery.bookmarks.entry import BookmarkEntry, moment, tags_of
from truffler.discovery.bookmarks.files import read_file
from truffler.types.errors import UnreadableError

WHEN = "2020-09-13T12:26:40.000Z"
OWLS = BookmarkEntry("https://a.test/?x=1&copy=2", "Owls & larks", "", ("owls", "night"), ("Nature",), WHEN)

CHROME_LEAF = {
    "type": "url",
    "url": OWLS.url,
    "name": OWLS.title,
    "date_added": "13244473600000000",
    "tags": "owls,night",
}
FIREFOX_LEAF = {"uri": OWLS.url, "title": OWLS.title, "dateAdded": 1600000000000000, "tags": "owls,night"}
FILES = {
    "netscape": '<!DOCTYPE NETSCAPE-Bookmark-file-1><DL><p><DT><H3 PERSONAL_TOOLBAR_FOLDER="true">Bar</H3><DL><p>'
    f'<dt><h3>Nature</h3><DD>Outdoors<dl><dt><a href="{OWLS.url}" ADD_DATE=1600000000 TAGS="owls, night ,Owls">'
    "Owls &amp; larks</a></dl></DL></DL>",
    "chrome": json.dumps(
        {"roots": {"bar": {"name": "Bar", "children": [{"name": "Nature", "children": [CHROME_LEAF]}]}}}
    ),
    "firefox": json.dumps({"title": "", "children": [{"title": "Nature", "children": [FIREFOX_LEAF]}]}),
    "pinboard": json.dumps(
        [{"href": OWLS.url, "description": OWLS.title, "tags": "owls night", "time": WHEN, "folder": "Nature"}]
    ),
    "pocket": f"title,url,time_added,tags,folder\nOwls & larks,{OWLS.url},1600000000,owls|night,Nature\n",
    "instapaper": f'URL,Title,Folder,Timestamp,Tags\n{OWLS.url},Owls & larks,Nature,1600000000,"[""owls"",""night""]"',
    "spreadsheet": f"My links\n\n Link ;NAME;Tags;Folder;Created\r\n{OWLS.url};Owls & larks;owls, night;Nature;{WHEN}",
}


def read(tmp_path, content, encoding="utf-8"):
    (tmp_path / "export").write_bytes(content.encode(encoding) if isinstance(content, str) else content)
    return read_file(tmp_path / "export")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("kind", FILES)
def test_every_export_gives_the_same_bookmark(tmp_path, kind, encoding):
    assert read(tmp_path, FILES[kind], encoding) == [OWLS]


def test_a_tag_is_the_same_however_its_accents_are_stored(tmp_path):
    assert read(tmp_path, "url,tags\nhttp://a.test/,cafe\u0301|caf\u00e9")[0].tags == ("caf\u00e9",)


def test_a_link_in_a_note_or_a_comment_is_no_bookmark():
    markup = '<DL><DT><A HREF="/1">One</A><DD>See\n<a href="/2">two</a> too<!-- <DT><A HREF="/3"> --><DT><A HREF="/4">'
    assert [(entry.url, entry.note) for entry in netscape.entries(markup)] == [("/1", "See two too"), ("/4", "")]


def test_a_feed_gives_its_people_and_tags_despite_a_bare_ampersand(tmp_path):
    feed = (
        f'<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom"><entry><title>Owls & larks</title>'
        f'<link rel="via" href="http://b.test/"/><link href="{OWLS.url}"/><category term="owls"/>'
        f"<author><name>ann</name></author><published>{WHEN}</published></entry></feed>"
    )
    assert read(tmp_path, feed) == [BookmarkEntry(OWLS.url, OWLS.title, "", ("owls",), (), WHEN, "ann")]


@pytest.mark.parametrize("parts", [{"part_0.csv": "pocket"}, {"Bookmarks.html": "netscape", "Passwords.csv": "pocket"}])
def test_a_zipped_export_is_opened(tmp_path, parts):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        for name, kind in parts.items():
            archive.writestr(name, FILES[kind])
    assert read_file(tmp_path / "export.zip") == [OWLS]


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "empty"), (b"<html>Hello", "no bookmarks"), (b"mozLz40\0..", "as HTML"), (b"PK\x03\x04..", "damaged")],
)
def test_another_file_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(UnreadableError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize("written", [1600000000, "1600000000000", "Sun, 13 Sep 2020 14:26:40 +0200", WHEN[:19]])
def test_dates_are_read_in_any_unit(written):
    assert moment(written) == WHEN


@given(st.text() | st.integers(0, 10**20).map(str))
def test_no_date_raises(written):
    assert (found := moment(written)) is None or found.endswith("Z")


@given(st.text("ab<>&\"'=; /é", max_size=20))
def test_escaped_text_comes_back_as_it_was(text):
    (entry,) = netscape.entries(f'<DT><A HREF="http://a/{escape(text)}x">{escape(text)}</A>')
    assert (entry.url, entry.title) == (f"http://a/{text}x", " ".join(text.split()))


def test_dates_as_a_spreadsheet_has_rewritten_them(tmp_path):
    dates = ["15/03/2024", "15.03.2024", "15 Mar 2024", "45366", "03/04/2024"]
    table = "url,date\n" + "".join(f"https://a.test/{n},{date}\n" for n, date in enumerate(dates))
    assert [(entry.saved_at or "")[:10] for entry in read(tmp_path, table)] == ["2024-03-15"] * 4 + [""]


@pytest.mark.parametrize(
    ("cell", "tags"), [(20240315, ("20240315",)), (2024.0, ("2024",)), (["owls", 2024, None, True], ("owls", "2024"))]
)
def test_a_tag_that_is_a_number_keeps_its_digits(cell, tags):
    assert tags_of(cell) == tags
