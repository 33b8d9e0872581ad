import zipfile

from tests.services.descriptions import as_json, elements, geocoder, imports, names, schema, wsdl
from tests.sites import Reply, page

TYPES = schema(elements("Geocode", ["street"]))


def inputs_by_name(collection):
    return {s.name: names(s.operations[0].inputs) for s in collection.services.catalogue()}


def test_an_added_file_imports_from_its_own_folder_alone(tmp_path, collection, serve, caplog):
    site = serve({"*": TYPES})
    folder, other = tmp_path / "added", tmp_path / "added too"
    for made in (folder / "deep", other):
        made.mkdir(parents=True)
    for place in (folder / "the types.xsd", other / "types.xsd", tmp_path / "outside.xsd"):
        place.write_text(TYPES)
    (folder / "deep/link.xsd").symlink_to(tmp_path / "outside.xsd")
    locations = {
        "Within": "../the types.xsd",
        "Above": "../../outside.xsd",
        "Encoded": "%2e%2e/%2e%2e/outside.xsd",
        "Absolute": (tmp_path / "outside.xsd").as_uri(),
        "Linked": "link.xsd",
        "Beside": "../../added too/types.xsd",
        "Remote": site.url("/types.xsd"),
    }
    for name, location in locations.items():
        (folder / f"deep/{name}.wsdl").write_text(wsdl(name, types=imports(location)))
    with zipfile.ZipFile(folder / "packed.zip", "w") as archive:
        archive.writestr("a/main.wsdl", wsdl("Packed", types=imports("../types.xsd")))
        archive.writestr("types.xsd", TYPES)
    collection.add(folder, other, model="none", workers=1)
    assert {name for name, inputs in inputs_by_name(collection).items() if inputs == ["street"]} == {"Within", "Packed"}
    assert "Above.wsdl is only partly read" in caplog.text
    assert site.log == []

    (folder / "the types.xsd").write_text(TYPES.replace("street", "road"))
    collection.add(folder, workers=1)
    assert inputs_by_name(collection)["Within"] == ["road"]

    collection.remove("Within.wsdl")
    assert "Within" not in inputs_by_name(collection)
    assert not collection._open().database.value("select count(*) from service_files")


def test_an_added_page_of_prose_is_a_service_and_an_ordinary_one_is_not(collection, serve):
    words = "Send a GET request to /v1/tides with the harbour parameter and your API key. It returns the times as JSON."
    site = serve({"/api": page("Tide API", words * 2), "/news": page("News", "The tide is high. " * 20)})
    collection.add(site.url("/api"), site.url("/news"), model="none", workers=1)
    assert inputs_by_name(collection) == {"Tide API": ["harbour"]}


def test_an_added_address_is_followed_on_the_web_but_never_to_a_local_file(tmp_path, collection, serve):
    (tmp_path / "point.json").write_text('{"properties": {"secret": {}}}')
    parts = [{"$ref": name} for name in ("point.json", "/private", (tmp_path / "point.json").as_uri())]
    site = serve(
        {
            "/robots.txt": Reply("User-agent: *\nDisallow: /private"),
            "/docs": '<html><redoc spec-url="/spec"></redoc>',
            "/spec": as_json(geocoder(outputs={"allOf": parts})),
            "/point.json": '{"properties": {"latitude": {}}}',
        }
    )
    collection.add(tmp_path / "point.json", site.url("/docs"), model="none", workers=1)
    (service,) = collection.services.catalogue()
    assert (service.name, names(service.operations[0].outputs)) == ("Geocoder", ["latitude"])
    assert len(service.warnings) == 2
    assert site.paths == ["/docs", "/spec", "/point.json"]
