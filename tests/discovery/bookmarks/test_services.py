import pytest

from tests.sites import Reply
from tests.stand_ins import as_json, fields, holds
from truffler.discovery.bookmarks import services


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(services, "PAUSE", 0)
    monkeypatch.setattr(services, "PINBOARD_PAUSE", 0.05)


def listed(cli):
    return {bookmark["url"]: bookmark for bookmark in cli("bookmarks", "list", "--json").json}


def linkding(count, name):
    items = [{"url": f"http://a.test/{name}{n}", "title": "T", "tag_names": ["sea birds"]} for n in range(count)]

    def answer(request):
        if request.headers["Authorization"] != "Token SECRET":
            return Reply("", 401)
        end = int(fields(request)["offset"]) + 100
        return as_json(
            {"count": count, "next": "http://wrong/" if end < count else None, "results": items[end - 100 : end]}
        )

    return answer


def test_linkding_is_read_to_its_end_with_the_archive(cli, collection, serve, monkeypatch):
    site = serve({"/ld/api/bookmarks/": linkding(130, "a"), "/ld/api/bookmarks/archived/": linkding(1, "old")})
    monkeypatch.setenv("LINKDING_TOKEN", "WRONG")
    assert "Check LINKDING_TOKEN" in cli("bookmarks", "import", site.url("/ld"), "--service", "linkding", status=1).err
    monkeypatch.setenv("LINKDING_TOKEN", "SECRET")
    assert "131 new" in cli("bookmarks", "import", site.url("/ld/bookmarks"), "--service", "linkding").out
    assert listed(cli)["http://a.test/old0"]["tags"] == ["sea birds"]
    assert {request.method for request in site.log} == {"GET"} and not holds(collection.folder, "SECRET")


def test_a_failure_keeps_the_pages_before_it(cli, serve, monkeypatch):
    site = serve({"/api/bookmarks/": linkding(3, "a")})
    monkeypatch.setenv("LINKDING_TOKEN", "SECRET")
    assert "HTTP 404" in cli("bookmarks", "import", site.url(), "--service", "linkding", status=1).err
    assert len(listed(cli)) == 3


def test_pinboard_is_asked_for_all_only_after_a_change_and_five_minutes(cli, collection, serve, monkeypatch):
    posts = [{"href": "http://a.test/", "description": "Owls", "extended": "Good", "tags": "owls night"}]
    site = serve({"/posts/update": as_json({"update_time": "2020"}), "/posts/all": as_json(posts)})
    monkeypatch.setattr(services, "PINBOARD", site.url())
    assert "PINBOARD_TOKEN" in cli("bookmarks", "import", "pinboard", status=2).err
    monkeypatch.setenv("PINBOARD_TOKEN", "ann:SECRET")
    cli("bookmarks", "import", "pinboard")
    cli("bookmarks", "import", "pinboard")
    site.routes["/posts/update"] = as_json({"update_time": "2021"})
    refusal = cli("bookmarks", "import", "pinboard", status=1).err
    assert "five minutes" in refusal and "SECRET" not in refusal and not holds(collection.folder, "SECRET")
    assert [path.partition("?")[0] for path in site.paths].count("/posts/all") == 1
    assert fields(site.log[1])["auth_token"] == "ann:SECRET" and site.log[1].time - site.log[0].time >= 0.05
    owls = listed(cli)["http://a.test/"]
    assert (owls["title"], owls["note"], owls["tags"]) == ("Owls", "Good", ["owls", "night"])


POST = (
    '<p><a href="http://a.test/owls">a.test</a> <a class="mention hashtag" href="http://m.test/tags/owls">#owls</a></p>'
)


def test_mastodon_counts_people_and_gets_a_token_only_when_named(cli, serve, monkeypatch):
    def post(id, name):
        return {"id": id, "content": POST, "tags": [{"name": "owls"}], "account": {"url": f"http://m.test/@{name}"}}

    pages = {None: [post("9", "ann"), post("8", "ann")], "8": [post("7", "bo")], "7": []}
    site = serve({"/api/v1/timelines/tag/owls": lambda request: as_json(pages[fields(request).get("max_id")])})
    monkeypatch.setenv("MASTODON_TOKEN", "SECRET")
    cli("bookmarks", "import", site.url("/tags/owls"))
    assert not any("Authorization" in request.headers for request in site.log)
    cli("bookmarks", "import", site.url(), "--service", "mastodon", "--tag", "#owls")
    assert site.log[-1].headers["Authorization"] == "Bearer SECRET"
    assert {url: (one["people"], one["tags"]) for url, one in listed(cli).items()} == {
        "http://a.test/owls": (2, ["owls"])
    }


def test_a_feed_is_followed_and_its_address_is_not_stored(cli, collection, serve):
    def feed(item, head=""):
        return f'<rss xmlns:atom="a"><channel>{head}<item>{item}<category>owls</category></item></channel></rss>'

    post = f"<link>http://m.test/@ann/1</link><description><![CDATA[{POST}]]></description>"
    site = serve(
        {
            "/SECRET.rss": feed("<link>http://a.test/first</link>", '<atom:link rel="next" href="/more"/>'),
            "/more": feed(post, '<generator>Mastodon v4</generator><atom:link rel="next" href="/SECRET.rss"/>'),
            "/": "<html>Home",
        }
    )
    cli("bookmarks", "import", site.url("/SECRET.rss"))
    assert list(listed(cli)) == ["http://a.test/first", "http://a.test/owls"] and not holds(collection.folder, "SECRET")
    assert "no RSS or Atom feed" in cli("bookmarks", "import", site.url(), status=1).err


def test_a_shaarli_is_imported_whole_with_the_bookmarked_addresses(cli, serve):
    def feed(request):
        entries = "".join(
            f'<entry><link href="http://s.test/shaare/{n}#"/><id>http://s.test/shaare/{n}</id><content type="html">'
            f'<![CDATA[Good<br>&#8212; <a href="http://a.test/{n}">Direct link</a>]]></content></entry>'
            for n in range(70 if fields(request).get("nb") == "all" else 50)
        )
        return f'<feed xmlns="http://www.w3.org/2005/Atom"><generator>Shaarli</generator>{entries}</feed>'

    site = serve({"/feed/atom": feed})
    assert "70 new" in cli("bookmarks", "import", site.url("/feed/atom?permalinks")).out
    assert "Good" in listed(cli)["http://a.test/69"].values()
