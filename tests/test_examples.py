"""Runs the manual's shell examples as they are written, one after another, on one small collection."""

import json
import re
import shlex
from pathlib import Path

from tests.crawling import prose
from tests.files import pdf, printed, workbook
from tests.offline import looked_up  # noqa: F401
from tests.services.descriptions import as_json, geocoder, wsdl
from tests.sites import page

ROOT = Path(__file__).parents[1]
# A page may use what an earlier one has made. Steering and upkeep drop documents, so they come last.
PAGES = """reference/crawling reference/documents reference/annotation reference/ontologies reference/classification
    reference/clustering reference/search reference/export reference/services guides/starting-points
    reference/evaluation guides/recovery guides/corpus guides/upkeep"""
# These need a cluster, a search engine or Tesseract, or would each start workers once more. Their features have tests.
NOT_RUN = re.compile(r"--cluster |--ocr|--rows|^truffler (crawl|sites)|old-crawl|notes\.docx|topic (--|\")")
SUBJECTS = {"Birds": "flightless birds of New Zealand", "Seabirds": "sea birds", "Owls": "night birds"}
PDFS = ("reports/report.pdf", "reports/kiwi.pdf", "papers/drafts/thesis.pdf")
HOST = re.compile(r"https?://[^/\s]+")


def examples(name):
    blocks = "".join(re.findall(r"```.*?```", (ROOT / name).read_text(encoding="utf-8"), re.S))
    return re.findall(r"^(?:\$ )?(truffler .*)", blocks.replace("\\\n", " "), re.M)


def article(number, links=()):
    subject, about = list(SUBJECTS.items())[number % len(SUBJECTS)]
    text = f"The {about} are birds such as the kiwi. In the nesting season, {about} lay eggs. {prose(number)}"
    return page(f"{subject} {number}: birds", text, links).replace("<ul>", "<p>Landfall: Texas</p><ul>")


def write_files(folder, urls):
    """The files that the examples name."""
    labels = list(SUBJECTS)
    concept = "<urn:{0}> a skos:Concept; skos:prefLabel '{0}'."
    files = {
        **{name: pdf(printed(f"Birds in {name}")) for name in PDFS},
        "subjects.ttl": "@prefix skos: <http://www.w3.org/2004/02/skos/core#>." + "".join(map(concept.format, labels)),
        "examples.csv": [
            "label,text",
            *(f"{s},{about} {prose(n, 5)}" for s, about in SUBJECTS.items() for n in range(3)),
        ],
        "labels.csv": ["url,label", *(f"{url},{labels[n % len(labels)]}" for n, url in enumerate(urls))],
        "relevant.txt": urls[:5],
        "queries.jsonl": json.dumps({"id": "1", "text": "flightless birds"}),
        "qrels.txt": f"1 0 {urls[0]} 1",
        "checked.xlsx": workbook(Checked=[["Link"], [urls[0]]]),
        "bookmarks.html": f'<!DOCTYPE NETSCAPE-Bookmark-file-1><DL><DT><A HREF="{urls[0]}">Birds</A></DL>',
        **dict.fromkeys(("specs/geocoder.wsdl", "geocoder.wsdl"), wsdl("Geocoder")),
    }
    for name, content in files.items():
        content = "\n".join(content) if isinstance(content, list) else content
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def test_the_manuals_examples_run(cli, serve, tmp_path, monkeypatch):
    first = "truffler crawl birds --seed https://example.org/Bird -c birds"
    manual = [line for name in PAGES.split() for line in examples(f"docs/{name}.md") if not NOT_RUN.search(line)]
    named = dict.fromkeys(re.findall(rf"{HOST.pattern}(/\S+)", "\n".join([first, *manual])))
    paths = [*(path for path in named if not path.endswith(".json")), *(f"/more/{name}" for name in "abcdefg")]
    routes = {path: article(number) for number, path in enumerate(paths)}
    site = serve(routes | {paths[0]: article(0, dict.fromkeys(paths, "birds")), "/openapi.json": as_json(geocoder())})
    write_files(tmp_path, list(map(site.url, paths)))
    monkeypatch.setenv("TRUFFLER_MODEL", "none")

    def run(line):
        command, _, target = HOST.sub(site.root, line).replace(" /", " ./").partition(" > ")
        words = shlex.split(command, comments=True)[1:]
        said = cli(*words, *(["--delay=0", "--workers=1"] if words[0] == "crawl" else []))
        assert said.out or said.err, line
        if target:
            (tmp_path / target).write_text(said.out, encoding="utf-8")
        return said.out

    run(first)
    run("truffler add reports papers -c birds")
    for name in ("collection", "focused", "breadth"):
        (tmp_path / name).symlink_to("birds", target_is_directory=True)
    assert len(manual) > 30
    for line in manual:
        run(line)
    assert len((tmp_path / "birds.jsonl").read_text(encoding="utf-8").splitlines()) > len(paths) / 2
