"""The encyclopedia as saved files: each article once, as PDF, Word, Excel or text, on one of three devices."""

import gzip
import json
import random
import re
import shutil
import sys
import tempfile
import textwrap
import zlib
from pathlib import Path
from xml.sax.saxutils import escape

sys.path.insert(0, str(Path(__file__).parents[2]))

from tests import files
from truffler import Collection

SHARED = Path(__file__).parents[3] / "shared"
CACHE = Path(tempfile.gettempdir()) / "truffler-devices-bench"
TYPES = {"pdf": "pdf", "docx": "docx", "xlsx": "xlsx", "txt": "text"}
"""By suffix."""
DEVICES = ("phone", "tablet", "box")


def library(shared):
    """Writes the folders, once. Returns the subjects of each file, by its name."""
    index = CACHE / "subjects.json"
    if not index.exists():
        chance, subjects = random.Random(0), {}
        for line in gzip.decompress((shared / "data/encyclopedia/articles.jsonl.gz").read_bytes()).splitlines():
            article, suffix = json.loads(line), chance.choice(list(TYPES))
            name = re.sub(r'[\\/:*?"<>|]|^\.', "_", article["title"]) + f".{suffix}"
            path = folder_of(chance.choice(DEVICES)) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(_WRITERS[suffix]([article["title"], *(text for _, text in article["blocks"])]))
            subjects[name] = article["subjects"]
        index.write_text(json.dumps(subjects))
    return json.loads(index.read_text())


def reference():
    """The collection to which all the folders were added. It is made once, after `library`."""
    if not (done := CACHE / "added").exists():
        shutil.rmtree(CACHE / "reference", ignore_errors=True)
        with Collection(CACHE / "reference") as collection:
            assert not collection.add(*map(folder_of, DEVICES)).problems
        done.touch()
    return Collection(CACHE / "reference")


def folder_of(device):
    return CACHE / "files" / device / "Documents"


def _pdf(paragraphs):
    lines = [line for text in paragraphs for line in [*textwrap.wrap(text, 105), ""]]
    lines = [re.sub(r"([()\\])", r"\\\1", line).encode("cp1252", "replace").decode("latin-1") for line in lines]
    pages = [files.printed(*lines[at : at + 58], top=800).encode("latin-1") for at in range(0, len(lines), 58)]
    packed = [zlib.compress(page).decode("latin-1") for page in pages]
    return files.pdf(*packed, stream_extra="/Filter/FlateDecode", size="595 842")


def _docx(paragraphs):
    body = "".join(f"<w:p><w:r><w:t>{escape(text)}</w:t></w:r></w:p>" for text in paragraphs)
    parts = {"word/document.xml": f"<w:document {files.OFFICE}><w:body>{body}</w:body></w:document>"}
    return files.office("word/document.xml", parts | {"docProps/core.xml": "<core/>"})


def _xlsx(paragraphs):
    return files.workbook(Sheet1=[[text.lstrip("={")] for text in paragraphs])


_WRITERS = {"pdf": _pdf, "docx": _docx, "xlsx": _xlsx, "txt": lambda paragraphs: "\n\n".join(paragraphs).encode()}
