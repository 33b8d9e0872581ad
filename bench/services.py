"""Reading and matching of service descriptions, on the sets in ../shared/data.

python bench/services.py read     operation counts, against zeep (pip install zeep) and a plain walk of `paths`
python bench/services.py crawl    the same descriptions, hidden among ordinary pages and files on a local site
python bench/services.py match    mean average precision on SAWSDL-TC3 [--model none]
"""

import argparse
import csv
import gzip
import json
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

import yaml

from truffler import Collection
from truffler.services.resolving import describe_file

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT.parent / "shared" / "data"
SPECS, WSDLS = sorted(DATA.glob("openapi/specs/*")), sorted(DATA.glob("wsdl-real/*.wsdl"))
METHODS = {"get", "put", "post", "delete", "options", "head", "patch", "trace"}


def walked(path):
    paths = yaml.load(path.read_bytes(), yaml.CBaseLoader)["paths"]
    return sum(method in METHODS for item in paths.values() for method in item)


def by_zeep(path):
    """Distinct names, since one operation may stand in a port type for each protocol."""
    import zeep

    class Offline(zeep.Transport):
        def _load_remote_data(self, url):
            """Stands in for the schema of SOAP encoding, the only one that these files import."""
            kinds = "".join(f'<complexType name="{name}"/>' for name in ("Array", "Struct", "string", "int", "double"))
            return (
                f'<schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="{url}">'
                f'<attribute name="arrayType" type="string"/>{kinds}</schema>'
            ).encode()

    # zeep refuses a port whose address is in the wrong namespace, and the count needs no ports.
    zeep.wsdl.wsdl.Definition.parse_service = lambda *_: {}

    document = zeep.Client(str(path), transport=Offline(), settings=zeep.Settings(strict=False)).wsdl
    return len({name for port_type in document.port_types.values() for name in port_type.operations})


def read(_):
    for paths, peer in ((SPECS, walked), (WSDLS, by_zeep)):
        tally = Counter()
        for path in paths:
            (service,) = describe_file(path)
            tally.update(read=1, operations=len(service.operations))
            try:
                tally["agree"] += len(service.operations) == peer(path)
            except Exception as error:
                tally["the peer fails"] += 1
                print(f"{path.name}: {peer.__name__} fails ({error!r:.150})")
        print(peer.__name__, dict(tally))


def crawl(_):
    sys.path.insert(0, str(ROOT))
    from tests.sites import Reply, Site, page

    routes, links, catalogued, listed = {}, {}, [], []
    for number, path in enumerate([*SPECS, *WSDLS]):
        spec, holder = f"/files/{number}", f"/pages/{number}"
        routes[spec] = Reply(path.read_bytes(), headers={"Content-Type": "text/plain"})
        marked_up = json.dumps({"@type": "WebAPI", "name": f"Service {number}", "endpointDescription": spec})
        way = number % 6 if path in SPECS else number % 3
        if way == 0:
            catalogued.append({"anchor": f"/call/{number}", "service-desc": [{"href": spec}]})
        elif way == 1:
            listed.append({"name": f"Service {number}", "properties": [{"type": "Swagger", "url": spec}]})
        else:
            head = {
                3: f"<script>SwaggerUIBundle({{url: '{spec}'}})</script>",
                4: f'</head><redoc spec-url="{spec}"></redoc>',
                5: f'<script type="application/ld+json">{marked_up}</script>',
            }.get(way, "")
            routes[holder] = page(f"Page {number}", "For developers.", {} if head else {spec: "Download"}, head)
            links[holder] = f"Page {number}"
    for name in ("index.jsonl", "descriptions.jsonl"):
        for number, line in enumerate((DATA / "openapi" / name).read_text().splitlines()[:15]):
            routes[f"/data/{name[0]}{number}.json"] = Reply(line, headers={"Content-Type": "application/json"})
    for number, path in enumerate(sorted(DATA.glob("oaei-conference/**/*.owl"))[:7]):
        routes[f"/data/{number}.xml"] = Reply(path.read_bytes(), headers={"Content-Type": "text/xml"})
    links |= {path: "Data" for path in routes if path.startswith("/data")}
    routes["/"] = page("Web services", "A directory of web services and APIs.", links)
    routes["/apis.json"] = json.dumps({"apis": listed})
    routes["/.well-known/api-catalog"] = json.dumps({"linkset": catalogued})
    for topic in ("web services", "geocoding"):
        site = Site(routes)
        with tempfile.TemporaryDirectory() as scratch, Collection(Path(scratch) / "c") as collection:
            collection.crawl(topic, seeds=site.url(), services=True, delay=0, render="never", workers=1)
            services = collection.services.catalogue(all=True)
            passing = {d.url for d in collection.documents() if d.score >= 0.5}
        site.close()
        found = [service for service in services if "/files/" in service.url]
        print(f"{topic}: {len(found)} of {len(SPECS) + len(WSDLS)} found, {len(services) - len(found)} others listed")
        print(" by the focus alone:", sum(service.url in passing for service in found))
        print(" kept:", dict(Counter(service.format.split()[0] for service in found if service.kept)))


def match(options):
    folder, relevant = DATA / "sawsdl-tc3", defaultdict(set)
    for query, name, grade in list(csv.reader((folder / "qrels_binary.tsv").read_text().splitlines(), delimiter="\t"))[
        1:
    ]:
        if int(grade):
            relevant[query].add(name)
    with tempfile.TemporaryDirectory() as name, Collection(Path(name) / "c") as collection:
        (files := Path(name) / "files").mkdir()
        for service in map(json.loads, gzip.decompress((folder / "services.jsonl.gz").read_bytes()).splitlines()):
            (files / service["_id"]).write_text(service["wsdl"])
        collection.add(files, model=options.model)
        services, precisions = collection.services, []
        count, began = services.count(), time.process_time()
        for query in map(json.loads, (folder / "queries.jsonl").read_text().splitlines()):
            (request := Path(name) / "request.wsdl").write_text(query["wsdl"])
            hits, wanted = services(like=request, limit=count), relevant[query["_id"]]
            ranks = [rank for rank, hit in enumerate(hits, 1) if hit.service.source_id in wanted]
            precisions.append(sum(found / rank for found, rank in enumerate(ranks, 1)) / len(wanted))
    print(f"MAP {mean(precisions):.3f}, {(time.process_time() - began) / len(precisions):.2f} s of CPU a query")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", choices=["read", "crawl", "match"])
    parser.add_argument("--model")
    options = parser.parse_args()
    {"read": read, "crawl": crawl, "match": match}[options.task](options)
