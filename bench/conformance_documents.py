"""Reads public test documents, and checks that each gives its expected phrase or the right refusal.

    python bench/conformance_documents.py [FOLDER]

The folder holds the files and an expected.json. They come from the test suites of Apache Tika and MarkItDown, and from
py-pdf's sample files. The reader is told neither name nor content type, except for CSV, which only a name tells from
text.
"""

import sys

from conformance import check_folder

from truffler.reading.reader import read
from truffler.types.errors import UnreadableError
from truffler.types.reading import Original, ReadOptions


def fault(path, expected):
    original = Original(path.read_bytes(), name=path.name if expected["format"] == "csv" else "")
    try:
        reading = read(original, ReadOptions(), careful=True)
    except UnreadableError as error:
        return None if error.reason.replace(" ", "_") == expected["refusal"] else f"refused ({error})"
    if expected["refusal"]:
        return f"read, though it should be refused as {expected['refusal']}"
    if reading.type != expected["format"]:
        return f"read as {reading.type}"
    return None if " ".join(expected["phrase"].split()) in " ".join(reading.text.split()) else "the phrase is missing"


if __name__ == "__main__":
    sys.exit(check_folder(sys.argv[1] if sys.argv[1:] else "../shared/formats/documents", fault))
