import json

import pytest
import yaml

from tests.services.descriptions import as_json, elements, geocoder, imports, names, openapi, schema, wsdl, wsdl2
from tests.sites import Reply, Site, page
from truffler import Collection
from truffler.types import clock

HIDDEN = {
    "Linked", "Imported", "Second", "Plain YAML", "Split", "Swagger UI spec", "Initializer", "Configured", "Redoc",
    "Held in page", "Held in script", "Well known", "Nested", "Listed", "Listed only", "Included", "Link element",
    "Link header", "Marked up", "Microdata", "Geocoding API in words",
}  # fmt: skip
ORDINARY = {
    "/package.json": '{"name": "geocoding", "dependencies": {"swagger": "2.0.0"}}',
    "/places.json": '[{"postcode": "AB1", "latitude": 57.1}]',
    "/places.xml": "<?xml version='1.0'?><definitions><service name='geocoding'>Postcodes</service></definitions>",
    "/config.yaml": "openapi:\n  enabled: true\npaths:\n  geocoding: /geo",
    "/lone.xsd": schema(elements("Geocoding", ["postcode"])),
}


def served(body, kind="application/json"):
    return Reply(body if isinstance(body, str) else as_json(body), headers={"Content-Type": kind})


def shell(script="", body=""):
    return f'<!doctype html><title>Swagger UI</title><div id="swagger-ui"></div>{body}<script>{script}</script>'


def about(title, links=(), head=""):
    return page(title, f"{title}: geocoding turns postcodes and addresses into coordinates. " * 5, links, head)


def hiding_places():
    marked_up = {"@context": "https://schema.org", "@type": "WebAPI", "name": "Marked up", "description": "Geocoding"}
    listed = [
        {"name": "Entry", "baseURL": "/call", "properties": [{"type": "Swagger", "url": "/d/listed"}]},
        {"name": "Listed only", "description": "Geocoding of addresses", "baseUrl": "https://far.example/v1"},
    ]
    linkset = [
        {"anchor": "/call/known", "service-desc": [{"href": "/d/known"}]},
        {"anchor": "/.well-known/api-catalog", "item": [{"href": "/call/known"}], "api-catalog": [{"href": "/more"}]},
    ]
    words = """Our geocoding API finds places. Send a GET request to /call/find with the address parameter and your
        API key. It returns the latitude and longitude as JSON."""
    linked = {
        "/Geo.svc?wsdl": served(wsdl("Linked", at="/Geo.svc"), "text/xml"),
        "/d/imported": served(wsdl("Imported", types=imports("types/one")), "text/plain"),
        "/d/second": served(wsdl2("Second"), "application/octet-stream"),
        "/d/yaml": served(yaml.safe_dump(geocoder("Plain YAML")), "text/html"),
        "/d/split": served(geocoder("Split", outputs={"$ref": "parts/point.yaml#/Point"})),
        "/d/recipes": served(openapi("Recipes", {"/cakes": ("List cakes to bake", ["flavour"], ["calories"])})),
        "/ui": shell('SwaggerUIBundle({url: "/d/ui"})'),
        "/ui2/": shell(body='<script src="/static/swagger-initializer.js"></script>'),
        "/ui3": shell("SwaggerUIBundle({configUrl: '/d/settings'})"),
        "/ui4": shell(f"SwaggerUIBundle({{spec: {json.dumps(geocoder('Held in page'))}}})"),
        "/ui5/": shell(body='<script src="./swagger-ui-init.js"></script>'),
        "/reference": '<!doctype html><title>Reference</title><redoc spec-url="/d/redoc"></redoc>',
        "/element": about("One", head='<link rel="service-desc" href="/d/element">'),
        "/header": Reply(about("Two"), headers={"Link": '</x>; rel="up", </d/header>; rel="service-desc"'}),
        "/product": about("Three", head=f'<script type="application/ld+json">{json.dumps(marked_up)}</script>'),
        "/offer": '<html><div itemscope itemtype="https://schema.org/Service"><h1 itemprop="name">Microdata</h1>'
        '<p itemprop="description">Batch geocoding of addresses</p></div>',
        "/words": page("Geocoding API in words", words, {"/call/find?address=Leeds": "Geocoding example"}),
        "/guide": about("A guide"),
        **{path: served(body, "text/plain") for path, body in ORDINARY.items()},
    }
    script = "text/javascript"
    point = {"Point": {"properties": {"height": {"$ref": "../unit.json"}}}}
    behind = {
        "/robots.txt": served("User-agent: *\nDisallow: /private", "text/plain"),
        "/d/types/one": Reply(status=302, headers={"Location": "/d/types/moved"}),
        "/d/types/moved": served(schema(imports("two") + elements("Geocode", ["street"])), "text/xml"),
        "/d/types/two": served(
            schema(imports("one") + imports("/private/x") + elements("GeocodeResponse", ["easting"])), "text/xml"
        ),
        "/d/parts/point.yaml": served(yaml.safe_dump(point), "application/yaml"),
        "/d/unit.json": served({"properties": {"metres": {"type": "number"}}}),
        "/static/swagger-initializer.js": served('window.ui = SwaggerUIBundle({url: "spec"})', script),
        "/ui2/spec": served(geocoder("Initializer")),
        "/d/settings": served({"urls": [{"url": "/d/configured", "name": "a"}]}),
        "/ui5/swagger-ui-init.js": served(
            f'var o = {{"swaggerDoc": {json.dumps(geocoder("Held in script"))}}}; SwaggerUIBundle(o)', script
        ),
        "/.well-known/api-catalog": served({"linkset": linkset}, "application/linkset+json"),
        "/more": served({"linkset": [{"anchor": "/call/nested", "service-desc": [{"href": "/d/nested"}]}]}),
        "/apis.json": served({"name": "Maps", "apis": listed, "include": [{"url": "/d/more.json"}]}),
        "/d/more.json": served({"apis": [{"properties": [{"type": "X-openapi", "url": "included"}]}]}),
    }
    specs = {
        "ui": "Swagger UI spec", "configured": "Configured", "redoc": "Redoc", "known": "Well known",
        "nested": "Nested", "listed": "Listed", "included": "Included", "element": "Link element",
        "header": "Link header",
    }  # fmt: skip
    behind |= {f"/d/{path}": served(geocoder(name, server="/call")) for path, name in specs.items()}
    return {"/": about("Geocoding", dict.fromkeys(linked, "More")), **linked, **behind}


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    site = Site(hiding_places())
    with Collection(tmp_path_factory.mktemp("services") / "collection") as collection:
        collection.crawl("geocoding", seeds=site.url(), services=True, delay=0, render="never", workers=1)
        yield site, collection, collection.services
    site.close()


def named(services, name):
    (service,) = (service for service in services.catalogue() if service.name == name)
    return service


def test_every_hidden_service_is_found_and_kept_and_nothing_else(crawled):
    site, _, services = crawled
    assert set(ORDINARY) <= set(site.paths)
    assert sorted(service.name for service in services.catalogue()) == sorted(HIDDEN)


def test_a_service_off_the_topic_is_listed_only_on_request(crawled):
    assert {service.name for service in crawled[2].catalogue(all=True)} - HIDDEN == {"Recipes"}


def test_no_operation_is_called(crawled):
    site, collection, _ = crawled
    assert [path for path in site.paths if path.startswith("/call") or path == "/Geo.svc"] == []
    assert "operation of a service" in str(collection.why(site.url("/call/find?address=Leeds")))


def test_imports_are_followed_through_redirects_and_cycles_within_robots_txt(crawled):
    site, collection, services = crawled
    imported = named(services, "Imported")
    assert (names(imported.operations[0].inputs), names(imported.operations[0].outputs)) == (["street"], ["easting"])
    assert "/private/x" in imported.warnings[0]
    assert "/private/x" not in site.paths
    assert "metres" in [field.name for field, _ in named(services, "Split").operations[0].outputs[0].walk()]
    assert not [document.url for document in collection.documents(all=True) if "/types/" in document.url]


@pytest.mark.parametrize("way", ["crawl", "add"])
def test_a_redirected_import_refers_to_files_beside_its_new_address(serve, collection, way):
    point = {"Point": {"$ref": "#/Inner"}, "Inner": {"$ref": "units.json#/Place"}}
    routes = {
        "/rest": served(geocoder("Split", outputs={"$ref": "old/point.json#/Point"})),
        "/soap": served(wsdl("Imported", types=imports("old/one")), "text/xml"),
        "/new/point.json": served(point),
        "/new/units.json": served({"Place": {"properties": {"metres": {"type": "number"}}}}),
        "/new/one": served(schema('<xs:include schemaLocation="two"/>'), "text/xml"),
        "/new/two": served(schema(elements("Geocode", ["street"])), "text/xml"),
    }
    site = serve(
        routes | {f"/old/{name}": Reply("", 301, {"Location": f"/new/{name}"}) for name in ("one", "point.json")}
    )
    given = site.url("/rest"), site.url("/soap")
    if way == "add":
        collection.add(*given, model="none", workers=1)
    else:
        collection.crawl("geocoding", seeds=given, services=True, delay=0, model="none", workers=1)
    services = collection.services
    assert names(named(services, "Imported").operations[0].inputs) == ["street"]
    assert "metres" in [field.name for field, _ in named(services, "Split").operations[0].outputs[0].walk()]
    assert not {"/old/two", "/old/units.json"} & set(site.paths)


def test_a_refresh_tells_which_operations_were_added_removed_and_changed(serve, collection):
    kept = {"/same": ("Geocode a town", ["town"], ["latitude"])}
    before = kept | {"/old": ("Old", [], []), "/geocode": ("Geocode", ["postcode"], ["latitude"])}
    after = kept | {"/new": ("New", [], []), "/geocode": ("Geocode", ["postcode", "country"], ["latitude"])}
    response = elements("GeocodeResponse", ["latitude"])
    routes = {
        "/": about("Geocoding", {"/rest": "OpenAPI", "/soap": "WSDL", "/gone": "WSDL"}),
        "/rest": served(openapi("Rest", before)),
        "/soap": served(wsdl("Soap", types=imports("/types"))),
        "/gone": served(wsdl("Gone")),
        "/types": served(schema(elements("Geocode", ["postcode"]) + response), "text/xml"),
    }
    site, services = serve(routes), collection.services
    collection.crawl("geocoding", seeds=site.url(), services=True, delay=0, model="none", workers=1)
    assert services.count() == 3
    moment = clock.now()
    routes["/rest"] = served(openapi("Rest", after))
    routes["/types"] = served(schema(elements("Geocode", ["zip"]) + response), "text/xml")
    del routes["/gone"]
    collection.refresh(workers=1)
    assert sorted(map(str, services.changes(moment))) == [
        "Gone: removed Geocode",
        "Rest: added GET /new",
        "Rest: changed GET /geocode (input country added)",
        "Rest: removed GET /old",
        "Soap: changed Geocode (input zip added; input postcode removed)",
    ]
    assert services.changes(clock.now()) == []


def test_a_call_that_was_queued_before_its_service_was_known_is_not_made(serve, collection):
    site = serve(
        {
            "/": about("Geocoding", {"/v1/geocode?postcode=AB1": "Example", "/spec": "OpenAPI"}),
            "/spec": served(geocoder(server="/v1")),
        }
    )
    collection.crawl("geocoding", seeds=site.url(), services=True, delay=0, concurrency=1, model="none", workers=1)
    assert "/spec" in site.paths
    assert not [path for path in site.paths if path.startswith("/v1")]


def test_a_call_is_known_whatever_its_words_and_the_manual_is_still_read(serve, collection):
    get = {"get": {"summary": "Geocode"}}
    paths = {"/geocode": get, "/docs/{id}": get, "/map.html": get, "/places/{id}": get}
    spec = geocoder(server="/v1") | {"paths": paths | {"/batch": get | {"servers": [{"url": "/bulk"}]}}}
    calls = ["/v1/geocode?q=swagger+street", "/v1/geocode?next=/docs", "/v1/geocode.json", "/v1/docs/7"]
    calls += ["/v1/map.html", "/bulk/batch"]
    manual = ["/v1/places/index.html", "/v1/docs?page=2", "/v1/geocode?wsdl"]
    links = {"/spec": "OpenAPI"} | dict.fromkeys(calls + manual, "Geocoding")
    site = serve({"/": about("Geocoding", links), "/spec": served(spec)})
    collection.crawl("geocoding", seeds=site.url(), services=True, delay=0, concurrency=1, model="none", workers=1)
    assert set(site.paths) & {*calls, *manual} == set(manual)


def test_copies_of_a_description_are_one_family_and_copies_of_a_page_are_listed_with_it(serve, collection):
    shown = about("Maps", head=f"<script>SwaggerUIBundle({{spec: {json.dumps(geocoder('Held'))}}})</script>")
    copies = {"/a": served(geocoder("Copied")), "/b": served(geocoder("Copied")), "/c": shown, "/d": shown}
    site = serve({"/": about("Geocoding", dict.fromkeys(copies, "OpenAPI")), **copies})
    collection.crawl("geocoding", seeds=site.url(), services=True, delay=0, model="none", workers=1)
    families = {}
    for service in collection.services.catalogue():
        families.setdefault(service.family, []).extend([service.url, *service.also_at])
    assert sorted(map(sorted, families.values())) == [
        [site.url(path) for path in pair] for pair in (("/a", "/b"), ("/c", "/d"))
    ]
