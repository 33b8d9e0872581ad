"""Reads public bookmark exports, and checks that each gives exactly its links, in order.

    python bench/conformance_bookmarks.py [FOLDER]

The folder holds the files and an expected.json. They come from the test suites of Shaarli's bookmark parser, wallabag,
buku and linkding. Each file is read under a name that tells nothing, and then imported into a collection.
"""

import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from truffler import Collection
from truffler.sources.bookmarks.files import read_file


def fault(path, expected):
    with TemporaryDirectory() as scratch:
        copy = Path(shutil.copy(path, Path(scratch, "export")))
        links = [entry.url for entry in read_file(copy)]
        if links != expected["urls"]:
            return f"{len(links)} links for {expected['links']}, differing in {set(links) ^ set(expected['urls'])}"
        with Collection(Path(scratch, "collection")) as collection:
            result = collection.bookmarks.add(copy)
    counts = (result.new, result.new + result.known, result.skipped)
    wanted = (expected["unique_http_links"], expected["http_links"], expected["links"] - expected["http_links"])
    return None if counts == wanted else f"imported as {result}"


def main(folder="../shared/formats/bookmarks"):
    cases = json.loads(Path(folder, "expected.json").read_text(encoding="utf-8"))
    faults = {name: found for name, expected in cases.items() if (found := fault(Path(folder, name), expected))}
    for name, found in faults.items():
        print(f"{name}: {found}")
    print(f"{len(cases) - len(faults)} of {len(cases)} as expected")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
