"""Gives the readers input just past, or far past, each limit that the manual states, with capped memory and time.

    python bench/limits.py

Each case runs in a process of its own, with 2 GB of address space and 20 CPU seconds, and must end as the manual says.
It needs a system that can fork.
"""

import gzip
import io
import json
import os
import resource
import sys
import tempfile
import zipfile
from pathlib import Path

from truffler import TrufflerError
from truffler.crawl.options import read_policy_file
from truffler.discovery.bookmarks.files import read_file
from truffler.ontology.loading import load_ontology
from truffler.reading.reader import read
from truffler.reading.records import records
from truffler.types.outcome import Fetched
from truffler.types.reading import Original, ReadOptions
from truffler.web import content_encoding
from truffler.web.credentials import Credentials

MB = 1 << 20
ODS = "application/vnd.oasis.opendocument.spreadsheet"


def bomb(megabytes, fill=b"a"):
    return gzip.compress(fill * (MB // len(fill)), 1) * megabytes


def zipped(parts):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return packed.getvalue()


def spreadsheet(rows, **more):
    content = f'<o:document-content xmlns:o="o" xmlns:t="t" xmlns:x="x"><o:body><o:spreadsheet><t:table>{rows}'
    return zipped(
        {"mimetype": ODS, "content.xml": f"{content}</t:table></o:spreadsheet></o:body></o:document-content>"} | more
    )


def document(body, name="a"):
    return read(Original(body, "http://a.test/", name), ReadOptions(), careful=True)


def saved(body, name="file"):
    Path(name).write_bytes(body)
    return Path(name)


def layered(layers):
    body = b"text"
    for _ in range(layers):
        body = gzip.compress(body)
    return reply(body, ", ".join(["gzip"] * layers))


def reply(body, coding):
    return content_encoding.decode(Fetched("http://a.test/", 200, (("Content-Encoding", coding),), body), 50_000_000)


def laughs():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    return f'<?xml version="1.0"?><!DOCTYPE x [<!ENTITY e0 "lol">{entities}]><x>&e9;</x>'.encode()


def aliases():
    lists = "".join(f"x{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]\n" for n in range(9))
    return f"openapi: 3.0.0\ninfo: {{title: A}}\nx0: &a0 [a]\n{lists}paths: {{}}\n".encode()


FILLED = '<t:table-cell o:value-type="string" t:number-columns-repeated="16000"><x:p>a</x:p></t:table-cell>'
REFUSED = {
    "a gzipped document of 4 GB": lambda: document(bomb(4000)),
    "a reply of 4 GB": lambda: reply(bomb(4000), "gzip"),
    "6 layers of compression": lambda: layered(6),
    "a page of 33 MB": lambda: document(b"<html><p>" + b"a " * (17 * MB)),
    "a page of 1,100,000 tags": lambda: document(b"<html>" + b"<p>a" * 1_100_000),
    "a sitemap of 65 MB": lambda: document(b"<urlset>" + b" " * (65 * MB) + b"</urlset>"),
    "a text of 51 million characters": lambda: document(b"word " * 10_200_000, "a.txt"),
    "XML nested 300 deep": lambda: document(b'<?xml version="1.0"?>' + b"<x>a" * 300 + b"</x>" * 300),
    "XML with a run of 11 MB": lambda: document(b'<?xml version="1.0"?><x>' + b"a" * (11 * MB) + b"</x>"),
    "XML entities for 3 GB": lambda: document(laughs()),
    "RTF nested 100,000 deep": lambda: document(b"{\\rtf1 " + b"{a" * 100_000),
    "21,000 parts in a document": lambda: document(spreadsheet("", **{f"p{n}": "" for n in range(21_000)})),
    "4,100,000 tags in a part": lambda: document(spreadsheet("<a/>" * 4_100_000)),
    "a sheet of 16,000 million cells": lambda: document(
        spreadsheet(f'<t:table-row t:number-rows-repeated="1000000">{FILLED}</t:table-row>')
    ),
    "YAML aliases for 1,000 million values": lambda: document(aliases(), "a.yaml"),
    "a table's line of 1 GB": lambda: list(records(saved(gzip.compress(b"text\n") + bomb(1000), "a.csv.gz"))),
    "a JSON array of 1 GB": lambda: list(
        records(saved(gzip.compress(b"[\n") + bomb(1000, json.dumps({"text": "a" * 4082}).encode() + b",\n"), "a.json"))
    ),
    "an ontology of 1 GB": lambda: load_ontology(saved(bomb(1000))),
    "an outline 101 deep": lambda: load_ontology(saved("".join(f"{' ' * n}Step {n}\n" for n in range(101)).encode())),
    "bookmarks of 1 GB": lambda: read_file(saved(bomb(1000))),
    "a cookie file of 21 MB": lambda: Credentials.load(cookie_file=saved(b"#" * (21 * MB))),
    "a policy of 2 MB": lambda: read_policy_file(saved(b"#" * (2 * MB))),
}
CUT = {
    "a page nested 100,000 deep": lambda: "deep" in document(b"<html>" + b"<div>" * 100_000 + b"deep").text,
    "100,000 attributes": lambda: (
        "text" in document(b"<html><p %b>text" % b" ".join(b"a%d=1" % n for n in range(100_000))).text
    ),
    "60,000 links on a page": lambda: (
        len(document(b"<html>" + b"".join(b"<a href=/%d>a</a>" % n for n in range(60_000))).links) == 50_000
    ),
    "12,000 links in a text": lambda: (
        len(document(b"".join(b"See http://a.test/%d\n" % n for n in range(12_000))).links) == 10_000
    ),
}


def outcome(case, is_refused):
    try:
        return ("as stated", "") if case() is True and not is_refused else ("NOT AS STATED", "it was read")
    except TrufflerError as error:
        return "as stated" if is_refused and "memory" not in str(error) else "NOT AS STATED", str(error)[:70]
    except BaseException as error:
        return "CRASHED", repr(error)[:70]


def main():
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for name, case in (REFUSED | CUT).items():
            if not (child := os.fork()):
                os.chdir(folder)
                resource.setrlimit(resource.RLIMIT_AS, (2048 * MB,) * 2)
                resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
                verdict, detail = outcome(case, name in REFUSED)
                print(f"{name:40}{verdict:15}{detail:72}", end="", flush=True)
                os._exit(verdict != "as stated")
            _, status, used = os.wait4(child, 0)
            killed = f"{name:40}{'KILLED':87}" * os.WIFSIGNALED(status)
            print(f"{killed}{used.ru_utime + used.ru_stime:5.1f} s {used.ru_maxrss // 1024:5} MB", flush=True)
            failures += status != 0
    print(f"{len(REFUSED | CUT) - failures} of {len(REFUSED | CUT)} as stated")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
