"""What a request to crawl adds to a collection, and that a refused one changes nothing."""

import inspect
import json
import re
import sqlite3
from contextlib import closing
from functools import cached_property, partial

import pytest

from tests.devices.shares import BIRDS, about
from tests.sites import Reply, page
from truffler import Collection, TrufflerError, UsageError
from truffler.store.migrations.settings import drop_python_objects, forget_enqueued_links

QUICK = {"delay": 0, "workers": 1, "sitemaps": False}


def connect(collection):
    return closing(sqlite3.connect(collection.folder / "collection.db", isolation_level=None))


def dump(collection):
    with connect(collection) as database:
        return list(database.iterdump())


@pytest.fixture
def site(serve):
    routes = {f"/{name}": page(name.title(), about(BIRDS, n)) for n, name in enumerate(["owl", "kiwi", "tern"])}
    return serve(routes | {"/": page("Birds", BIRDS, dict.fromkeys(routes, "birds"))})


def test_examples_and_unwanted_phrases_add_up_and_can_be_taken_back(collection, site):
    def told():
        view = collection.topic.view()
        return view.examples, view.unwanted

    collection.crawl("birds", examples=site.url("/owl"), unwanted="aircraft", model="none", **QUICK)
    collection.crawl(examples=[site.url("/kiwi"), site.url("/tern")], unwanted="bird flu", **QUICK)
    assert told() == (["Owl", "Kiwi", "Tern"], ["aircraft", "bird flu"])
    collection.topic.change(allow=["owl", site.url("/tern"), "Aircraft"])
    assert told() == (["Kiwi"], ["bird flu"])
    collection.crawl(examples=[site.url("/kiwi"), site.url("/owl")], **QUICK)
    assert told() == (["Kiwi", "Owl"], ["bird flu"])


def test_a_refused_request_changes_nothing(collection, site):
    collection.crawl("birds", seeds=site.url(), model="none", **QUICK)
    before = dump(collection)
    asked = {"unwanted": "cars", "threshold": 0.9, "max_pages": 3, "learn_from": collection.folder}
    for refused in ({"examples": site.url("/none")}, {"sense": "no such sense"}, {"bookmarks": True}):
        with pytest.raises(TrufflerError):
            collection.crawl(**asked | refused | QUICK)
        assert dump(collection) == before, refused
    with pytest.raises(TrufflerError):
        collection.topic.change("owls", sense="no such sense", veto="nest", threshold=0.9)
    assert dump(collection) == before


def calls(collection):
    parts = [getattr(collection, n) for n, part in vars(Collection).items() if isinstance(part, cached_property)]
    for part in (collection, *parts):
        for name, member in vars(type(part)).items():
            if inspect.isfunction(member) and (name == "__call__" or name[0] != "_"):
                yield getattr(part, name)


def test_every_argument_of_every_call_refuses_a_wrong_type(collection):
    collection._open(create=True)
    before, tried = dump(collection), 0
    for call in calls(collection):
        parameters = [p for p in inspect.signature(call).parameters.values() if p.kind is not p.VAR_KEYWORD]
        required = {p.name: "x" for p in parameters if p.default is p.empty and p.kind is not p.VAR_POSITIONAL}
        keep = {"keep": True} if required.pop("keep", None) else {}
        for parameter in parameters:
            tried += 1
            with pytest.raises(UsageError, match=f"^{parameter.name} cannot be of type object"):
                if parameter.kind is parameter.VAR_POSITIONAL:
                    call(*required.values(), object(), **keep)
                else:
                    call(**required | keep | {parameter.name: object()})
    assert tried > 200 and dump(collection) == before
    with pytest.raises(UsageError):
        collection.queries.enabled = "no"
    with pytest.raises(UsageError):
        Collection(7)


@pytest.mark.parametrize(
    "wrong",
    [
        {"include": lambda url: True},
        {"exclude": [re.compile("x")]},
        {"queries": {"a": 1}},
        {"contact": b"me"},
        {"select": ["main"]},
        {"between": (len, len)},
        {"max_pages": [3]},
        {"delay": None},
        {"deep": len},
        {"seeds": [7]},
        {"headers": {"Authorization": "s3cret"}},
        {"threshold": "0.5"},
        {"workers": 1.5},
        {"devices": "no"},
    ],
)
def test_a_wrong_type_is_refused_before_the_folder_is_made(tmp_path, site, wrong):
    with pytest.raises(UsageError, match=next(iter(wrong)).replace("_", "-")) as refusal:
        Collection(tmp_path / "new").crawl("birds", **{"seeds": site.url()} | wrong)
    assert not (tmp_path / "new").exists() and "s3cret" not in str(refusal.value)


def test_the_upgrade_drops_a_function_that_was_stored_as_a_pattern(collection, site):
    collection.crawl("birds", seeds=iter([site.url()]), include="nowhere", exclude={"tern"}, model="none", **QUICK)
    with connect(collection) as database:
        reprs = json.dumps([repr(thing) for thing in (lambda url: True, len, re.compile("x"), partial(len), "".join)])
        database.execute(
            "update settings set value = json_set(value, '$.include', json(?)) where name = 'policy'", [reprs]
        )
        drop_python_objects(database)
    collection.crawl(**QUICK)
    assert set(site.paths) == {"/", "/kiwi", "/owl"}


def test_nofollow_links_of_added_pages_are_not_followed(collection, serve):
    links = '<a rel=nofollow href="/rel">birds</a><a href="/plain">birds</a><a rel=nofollow href="/plain">birds</a>'
    routes = {
        "/a": page("Owls", about(BIRDS, 1)).replace("<ul>", links + "<ul>"),
        "/b": page("Kiwis", about(BIRDS, 2), {"/meta": "birds"}, "<meta name=robots content=nofollow>"),
        "/c": Reply(page("Terns", about(BIRDS, 3), {"/header": "birds"}), headers={"X-Robots-Tag": "nofollow"}),
    }
    site = serve(routes | {"*": page("Birds", BIRDS)})
    collection.add(*map(site.url, routes), model="none", workers=1)
    collection.crawl("birds", seeds=site.url("/seed"), **QUICK)
    assert set(site.paths[3:]) == {"/seed", "/plain"}
    assert collection.why(site.url("/meta")).reason == "nofollow"

    with connect(collection) as database:
        as_format_1 = "state = 'queued', reason = null, via = 'added document'"
        assert database.execute(f"update addresses set {as_format_1} where reason = 'nofollow'").rowcount == 3
        forget_enqueued_links(database)
    collection.crawl(**QUICK)
    assert set(site.paths[3:]) == {"/seed", "/plain"}
