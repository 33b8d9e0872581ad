"""Checks the decoding of text and the reading of sitemaps and feeds against other projects' test files.

python bench/conformance_reading.py [FOLDER]

FOLDER (default ../shared/formats) holds `encodings` (from chardet) and `sitemaps-feeds` (from crawler-commons), each
with an expected.json. Exits 1 if a file is misread that is not in KNOWN_MISSES.
"""

import json
import sys
from pathlib import Path

from truffler.reading.reader import read
from truffler.types.reading import Original, ReadOptions
from truffler.web.charset import decode_markup

# One has a label that browsers do not know. The other declares nothing, and has only two pound signs to detect by.
KNOWN_MISSES = {"MacCyrillic--aif.ru.health.xml", "windows-1252--mozilla_bug421271_text.html"}


def cases(folder: Path) -> list[tuple[str, bytes, dict]]:
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    return [(name, (folder / name).read_bytes(), case) for name, case in expected.items()]


def decodes(body: bytes, case: dict) -> bool:
    return case["phrase"] in " ".join(decode_markup(body).split())


def lists(body: bytes, case: dict) -> bool:
    reading = read(Original(body, "https://example.org/listing"), ReadOptions(), careful=False)
    kind = "feed" if case["kind"] in ("rss", "atom") else "sitemap"
    return reading.type == kind and [link.url for link in reading.links] == case["urls"]


def report(label: str, results: dict[str, bool]) -> bool:
    print(f"{label}: {sum(results.values())} of {len(results)}")
    for name in (name for name, passed in results.items() if not passed):
        print(f"  missed {name}")
    return all(passed or name in KNOWN_MISSES for name, passed in results.items())


def main() -> int:
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/formats")
    texts, listings = cases(folder / "encodings"), cases(folder / "sitemaps-feeds")
    decoded = report("encodings", {name: decodes(body, case) for name, body, case in texts})
    listed = report("sitemaps and feeds", {name: lists(body, case) for name, body, case in listings})
    return 0 if decoded and listed else 1


if __name__ == "__main__":
    sys.exit(main())
