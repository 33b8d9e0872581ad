import gzip
import json
from contextlib import suppress

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.services.descriptions import as_json, geocoder, names, openapi, wsdl, wsdl2
from tests.sites import page
from truffler.reading.reader import read
from truffler.types.errors import UnreadableError
from truffler.types.reading import Original, ReadOptions
from truffler.types.service import ServiceDescription, from_json

GEOCODER = geocoder()


def reading(body, **claims):
    return read(Original(body.encode() if isinstance(body, str) else body, **claims), ReadOptions(), careful=True)


def services(body, **claims):
    return [from_json(ServiceDescription, stated) for stated in reading(body, **claims).metadata.get("services", [])]


@pytest.mark.parametrize("text", [as_json(GEOCODER), yaml.safe_dump(GEOCODER), wsdl("Geocoder")], ids=range(3))
@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: ("\n\n" + text).replace("\n", "\r\n").encode(),
        lambda text: gzip.compress(text.encode()),
    ],
)
@pytest.mark.parametrize("claims", [{}, {"name": "notes.txt"}, {"content_type": "text/html", "url": "http://a.org/x"}])
def test_a_description_is_told_by_content_however_it_is_saved_or_labelled(text, save, claims):
    found = reading(save(text), **claims)
    (operation,) = from_json(ServiceDescription, found.metadata["services"][0]).operations
    assert (found.type, found.links, names(operation.inputs)) == ("service", [], ["postcode"])
    assert "latitude" in found.text


@pytest.mark.parametrize(
    "body",
    [
        '{"name": "app", "dependencies": {"swagger": "2.0.1", "openapi": "3.0.0"}}',
        '{"openapi": "3.0.0", "info": {"title": "Shared"}, "components": {"schemas": {}}}',
        '{"apis": ["maps", "mail"], "paths": {"src": "lib"}}',
        '{"@context": "https://schema.org", "@type": "Pub", "name": "B", "offers": {"@type": "Service", "name": "S"}}',
        "swagger:\n  enabled: true\npaths:\n  docs: /docs",
        "<definitions><definition term='service'>An act of help</definition></definitions>",
        '<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"><import name="x"/></definitions>',
        page("OpenAPI", "openapi: 3.0.0 starts a description of an API, and WSDL is older. Swagger UI shows one."),
        page("HTTP", "A browser sends GET /index.html and the response returns a page. An API uses JSON requests."),
        page("History", "Many parameters shaped the API. " * 300 + "GET /users returns JSON to a request."),
    ],
    ids=range(10),
)
def test_ordinary_files_and_pages_are_no_services(body):
    assert reading(body).type != "service"
    assert services(body) == []


def test_wsdl_2_gives_its_annotations_and_endpoint():
    (service,) = services(wsdl2("Streets"))
    (operation,) = service.operations
    assert (service.format, service.provider, service.endpoints) == ("WSDL 2.0", "b.org", ("http://b.org/locate",))
    assert (names(operation.inputs), operation.references) == (["street", "town"], ("urn:geo#Geocoding",))
    assert operation.outputs[0].references == ("urn:g#Point", "urn:g#Place")


def test_an_operation_repeated_for_another_protocol_counts_once():
    again = """<message name="Get"><part name="postcode" type="xs:string"/></message>
        <portType name="HttpGet"><operation name="Geocode"><input message="t:Get"/></operation>
        <operation name="Ping"/></portType><service"""
    (service,) = services(wsdl("Geocoder").replace("<service", again))
    assert names(service.operations) == ["Geocode", "Ping"]


def test_swagger_2_gives_types_authentication_and_the_version_as_written():
    (service,) = services(
        """
swagger: "2.0"
info: {title: Pets, version: 1.10, contact: {name: Pet shop}}
host: pets.example
basePath: /v2
securityDefinitions: {key: {type: apiKey, in: header, name: X-Key}}
x-shared: &id {name: id, in: path, required: true, type: integer}
paths:
  x-note: {get: {}}
  /pets/{id}:
    parameters: [{<<: *id}]
    put:
      parameters: [{in: body, name: body, schema: {$ref: "#/definitions/Pet"}}]
      responses: {200: {schema: {type: array, items: {$ref: "#/definitions/Pet"}}}}
definitions:
  Pet: {allOf: [{properties: {mother: {$ref: "#/definitions/Pet"}}}, {properties: {age: {type: integer}}}]}
"""
    )
    (put,) = service.operations
    assert (service.version, service.provider, service.endpoints) == ("1.10", "Pet shop", ("https://pets.example/v2",))
    assert service.authentication == ("API key (header X-Key)",)
    assert [(p.name, p.type, p.required) for p in put.inputs] == [("id", "integer", True), ("Pet", "Pet", False)]
    assert (put.label, put.outputs[0].type, names(put.outputs[0].fields)) == (
        "PUT /pets/{id}",
        "Pet[]",
        ["mother", "age"],
    )


TWO = openapi("Two", {"/a": ("First", ["x"], []), "/b": ("Second", ["y"], [])})


@pytest.mark.parametrize(
    "broken",
    [
        as_json(TWO).partition('"/b"')[0],
        yaml.safe_dump(TWO, sort_keys=False).replace("  /b:", "  @/b: ["),
        wsdl("Cut").partition("<service")[0],
        wsdl("Fish & chips"),
        as_json(geocoder(outputs={"$ref": "#/nowhere"})),
        as_json(geocoder(outputs={"$ref": "#/loop"}) | {"loop": {"$ref": "#/loop"}}),
    ],
    ids=range(6),
)
def test_a_broken_description_gives_what_can_be_read_and_a_warning(broken):
    (service,) = services(broken)
    assert len(service.operations) == 1
    assert service.operations[0].inputs
    assert service.warnings


def test_yaml_that_grows_or_nests_without_bound_is_refused():
    start = "openapi: 3.0.0\npaths: {}\n"
    aliases = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}x]\n" for n in range(12))
    for rest in (aliases, "a: " + "[" * 500 + "]" * 500):
        with pytest.raises(UnreadableError, match="too large"):
            reading(start + rest)


@pytest.mark.parametrize("markup", ['{"@type": "WebAPI", "name": "Cut', '{"@type": "WebAPI", @', "[{", "null"])
def test_a_page_survives_its_broken_markup(markup):
    head = f'<script type="application/ld+json">{markup}</script><!-- WebAPI -->'
    assert reading(page("Kea", "A parrot", head=head)).title == "Kea"


def test_yaml_tags_make_no_objects():
    (service,) = services("openapi: 3.0.0\npaths: {}\ninfo: {title: !!python/name:os.getcwd Plain}")
    assert service.name == "Plain"


def test_types_that_all_hold_each_other_unfold_only_so_far():
    types = {f"T{n}": {"properties": {f"f{m}": {"$ref": f"#/t/T{m}"} for m in range(40)}} for n in range(40)}
    (service,) = services(as_json(geocoder(outputs={"$ref": "#/t/T0"}) | {"t": types}))
    (output,) = service.operations[0].outputs
    assert len(output.fields) == 40
    assert len(list(output.walk())) < 500


@pytest.mark.parametrize(
    "head",
    [
        '<script>SwaggerUIBundle({dom_id: "#ui", url: "spec"})</script>',
        "<script>SwaggerUIBundle({urls: [{url: window.location.origin + '/docs/spec', name: 'a'}]})</script>",
        '</head><redoc spec-url="spec"></redoc>',
        '<script>Redoc.init("/docs/spec", {}, root)</script>',
        '</head><rapi-doc spec-url="spec"></rapi-doc>',
    ],
)
def test_a_viewer_points_to_its_description(head):
    (viewer,) = services(page("Reference", head=head), url="http://a.org/docs/")
    assert viewer.described_at == "http://a.org/docs/spec"


def test_a_description_in_a_script_is_read_even_with_bare_keys():
    script = "SwaggerUIBundle({spec: {openapi: '3.0.0', info: {title: 'Held'}, paths: {'/a': {get: {}}}}, x: 1});"
    found = reading(page("Swagger UI", head=f"<script>{script}</script>"))
    assert (found.type, found.title) == ("service", "Held")


def test_prose_gives_operations_and_the_page_stays_a_page():
    body = """<title>Tide API</title><main><p>Requests need an API key. The base URL is https://tides.example/v2.</p>
        <h2>GET /tides/{harbour}</h2><p>Gives the times of high and low water.</p>
        <table><tr><th>Parameter<th>Meaning<tr><td>date<td>The day in question</table>
        <h3>Response</h3><pre>{"high_water": "06:10"}</pre></main>"""
    (service,) = services(body)
    (operation,) = service.operations
    assert reading(body).type == "html"
    assert (service.endpoints, service.authentication) == (("https://tides.example/v2",), ("API key",))
    assert (names(operation.inputs), names(operation.outputs)) == (["harbour", "date"], ["high_water"])


_KEYS = (
    "paths get parameters name in schema $ref items properties allOf responses 200 content servers url info required"
)
_KEYS += " components securitySchemes type apis linkset anchor item href service-desc baseURL @context @type provider"
_WORDS = st.sampled_from([*_KEYS.split(), "#/paths", "#", "http://[", "WebAPI", "\ud800", "/a"])
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | _WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_WORDS, inner, max_size=4),
    max_leaves=15,
)


@given(st.data(), _VALUES)
def test_any_value_anywhere_in_a_description_is_survived(data, value):
    catalogue = {"apis": [{"name": "A", "baseURL": "/", "properties": [{"type": "OpenAPI", "url": "a"}]}]}
    linkset = {"linkset": [{"anchor": "/a", "service-desc": [{"href": "b"}]}]}
    root = holder = json.loads(json.dumps(data.draw(st.sampled_from([GEOCODER, catalogue, linkset]))))
    while True:
        key = data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
        if not (isinstance(holder[key], dict | list) and holder[key] and data.draw(st.integers(0, 5))):
            break
        holder = holder[key]
    holder[key] = value
    found = reading(json.dumps(root), url="http://a.org/")
    assert json.dumps(found.metadata, ensure_ascii=False).encode()


@given(st.integers(0, 1100), st.integers(1, 200))
def test_wsdl_with_any_piece_missing_is_read_or_refused(start, length):
    whole = wsdl("Geocoder")
    with suppress(UnreadableError):
        assert reading(whole[:start] + whole[start + length :]).type in ("service", "xml", "text", "html")


TALK = "Authenticate with an API key. Each request takes an address parameter, and the endpoint returns JSON."


@pytest.mark.parametrize(
    ("title", "text", "labels"),
    [
        ("Tide API", "GET /v1/tides/{harbour} returns the times of high water.", [["GET /v1/tides/{harbour}"]]),
        ("Look-ups", "GET /a returns JSON, and so does POST /b with an access token.", [["GET /a", "POST /b"]]),
        ("Weather API", "Call https://api.example.org/now?city=Leeds with your API key for JSON.", [["GET /now"]]),
        ("Geocoding API", TALK, [[]]),
        ("What is an API?", TALK, []),
        ("Strings in the C API", "A request for a slice takes two parameters and returns a copy.", []),
    ],
)
def test_documentation_is_told_from_talk_about_apis(title, text, labels):
    assert [[operation.label for operation in service.operations] for service in services(page(title, text))] == labels


def test_json_under_a_comment_is_read_and_its_html_becomes_text():
    (service,) = services("// Generated\n" + as_json(geocoder(about="<p>Fish&nbsp;&amp; chips</p>")))
    assert (service.description, service.warnings) == ("Fish & chips", ())


@pytest.mark.parametrize(
    ("schemes", "scheme"), [(["http", "https", "ws", "wss"], "https"), (["ws", "http"], "http"), (["wss"], "wss")]
)
def test_the_endpoint_of_a_swagger_description_is_on_the_web_if_it_can_be(schemes, scheme):
    (service,) = services(json.dumps({"swagger": "2.0", "host": "127.0.0.1", "schemes": schemes, "paths": {}}))
    assert service.endpoints == (f"{scheme}://127.0.0.1",)
