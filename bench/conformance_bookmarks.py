"""Reads public bookmark exports, and checks that each gives exactly its links, in order.

    python bench/conformance_bookmarks.py [FOLDER]

The folder holds the files and an expected.json. They come from the test suites of Shaarli's bookmark parser, wallabag,
buku and linkding. Each file is read under a name that tells nothing, and then imported into a collection.
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from conformance import check_folder

from truffler import Collection
from truffler.discovery.bookmarks.files import read_file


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


if __name__ == "__main__":
    sys.exit(check_folder(sys.argv[1] if sys.argv[1:] else "../shared/formats/bookmarks", fault))
