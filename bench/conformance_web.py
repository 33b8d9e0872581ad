"""Runs the public robots.txt and URL test suites, and gives the reason for each miss.

python bench/conformance_web.py [FOLDER]      FOLDER holds robots/ and urls/; the default is ../shared/formats
"""

import base64
import json
import sys
from pathlib import Path
from urllib.parse import urlsplit

from truffler.web.robots import Robots
from truffler.web.urls import resolve


def conflict_with_rfc(case):
    """Why a case labelled standard contradicts RFC 9309, if it does. The suite is older than the RFC."""
    if urlsplit(case["url"]).path == "/robots.txt" and not case["allowed"]:
        return "disallows /robots.txt, which section 2.2.2 always allows"
    if case["id"] in [f"correctness/non-ascii-paths#{number}" for number in ("1.1", "2.1", "3.0")]:
        return "compares paths without normalising percent-encoding, which section 2.2.2 requires"
    return None


def robots_suite(folder):
    groups = {}
    for line in (folder / "cases.jsonl").read_text("utf-8").splitlines():
        case = json.loads(line)
        conflict = conflict_with_rfc(case) if case["type"] == "standard" else None
        group = "standard, against RFC 9309" if conflict else case["type"].replace("_", " ")
        allowed = Robots.parse(base64.b64decode(case["robots_txt"]), case["agent"]).allows(case["url"])
        reason = conflict or f"{case['url']} should be {'allowed' if case['allowed'] else 'refused'}. {case['note']}"
        groups.setdefault(group, []).append(None if allowed == case["allowed"] else f"{case['id']}: {reason}")
    return {f"robots.txt, {group}": results for group, results in groups.items()}


def url_suite(folder):
    groups = {}
    for case in json.loads((folder / "urltestdata.json").read_text("utf-8")):
        if isinstance(case, str):
            continue
        if case.get("protocol") in ("http:", "https:"):
            # What is requested has no user name, password or fragment.
            query = case["search"] or "?" * case["href"].partition("#")[0].endswith("?")
            group, expected = "http and https", f"{case['protocol']}//{case['host']}{case['pathname']}{query}"
        else:
            group, expected = "invalid or another scheme", None
        got = resolve(case["input"], case["base"])
        miss = f"{case['input']!a} against {case['base']}: gave {got!a}, not {expected!a}"
        groups.setdefault(group, []).append(None if got == expected else miss)
    return {f"URLs, {group}": results for group, results in groups.items()}


def main():
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/formats")
    for name, results in (robots_suite(folder / "robots") | url_suite(folder / "urls")).items():
        print(f"{name}: {results.count(None)} of {len(results)}")
        for miss in filter(None, results):
            print(f"    {miss}")


if __name__ == "__main__":
    main()
