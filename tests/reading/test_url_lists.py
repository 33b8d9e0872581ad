import json

import pytest

from tests.files import workbook
from truffler.reading.url_lists import read_urls
from truffler.types.errors import TrufflerError, UsageError

CRANE, QUERY = "https://a.org/wiki/Crane_(bird)", "https://b.org/?q=1,2;3"
SAVED = {
    "plain.txt": f"# birds, https://not.example/\n{CRANE}\n\n {QUERY} # too\n{CRANE}#top\n",
    "wide.txt": f"URL\r\n{CRANE}\r\n{QUERY}".encode("utf-16"),
    "bare.txt": "a.org/wiki/Crane_(bird)\nb.org/?q=1,2;3",
    "notes.md": f"- [Crane]({CRANE})\n2. See <{QUERY}>.",
    "one line.txt": f"{CRANE}, {QUERY}",
    "one column.csv": f'{CRANE}\n"{QUERY}"\n',
    "named.csv": f'Seeds,\nsource,Link\nhttps://not.example/,{CRANE}\nhttps://not.example/,"{QUERY}"\n',
    "unnamed.csv": f'Bird,File,Where\nCrane,c.png,{CRANE}\nOwl,o.png,"{QUERY}"\n',
    "strings.json": json.dumps([CRANE, QUERY]),
    "wrapped.json": json.dumps({"seeds": [CRANE, QUERY]}),
    "export.jsonl": "\n".join(json.dumps({"text": "see https://not.example/", "url": url}) for url in (CRANE, QUERY)),
    "links.xlsx": workbook(
        Sheet1=[["Bird", "Page"], ["Crane", (CRANE, "here")], ["Owl", f'=HYPERLINK("{QUERY}","x")']]
    ),
}


@pytest.fixture
def save(tmp_path):
    def save(content, name="list.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", SAVED)
def test_addresses_are_found_whole_however_they_were_saved(save, caplog, name):
    assert read_urls(save(SAVED[name], name)) == [CRANE, QUERY]
    assert not caplog.records


def test_a_column_can_be_named(save):
    path = save(SAVED["named.csv"], "a.csv")
    assert read_urls(path, "Source") == ["https://not.example/"]
    with pytest.raises(UsageError, match="no column named 'site'"):
        read_urls(path, "site")


def test_a_bad_entry_gets_a_notice_and_the_rest_go_on(save, caplog):
    assert read_urls(save(f"{CRANE}\nask Zoë\nhttp://[broken\n{QUERY}")) == [CRANE, QUERY]
    assert [message.partition(":")[0] for message in caplog.messages] == ["list.txt, line 2", "list.txt, line 3"]


def test_a_file_with_no_address_is_an_error(save, tmp_path):
    with pytest.raises(TrufflerError, match="has no web address"):
        read_urls(save("# none\nbirds\n"))
    with pytest.raises(TrufflerError, match="No such file"):
        read_urls(tmp_path / "missing.txt")
