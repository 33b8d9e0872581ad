import pytest

from tests.crawling import crawl, wait_until
from tests.plugins import aviary
from tests.server.serving import Served, finished, ok, refusal
from truffler.plugins.endpoint import Endpoint, offer_to_jobs


@pytest.mark.slow
def test_only_the_operator_names_the_model_and_bounds_its_calls(collection, serve, monkeypatch):
    site, endpoint = serve(aviary.routes()), serve({"*": aviary.model})
    crawl(collection, site, max_pages=5)
    monkeypatch.setenv("TRUFFLER_SERVER_JUDGE", "null")
    with Served(collection.folder, allow_private=True) as server:
        client = server.client("editor", "/collections/collection")
        assert "operator" in refusal(client.post("/review", json={}), 400)
        assert client.post("/crawl", json={"judge_url": endpoint.root, "judge_model": "m"}).status_code in (400, 422)
        assert "not a CSS selector" in refusal(client.patch("/fields", json={"fields": {"a": "[["}}), 400)

        offer_to_jobs(Endpoint.named(endpoint.root, "m", 2))
        finished(client.post("/review?wait=100", json={"judge_calls": 50}))
        assert len(endpoint.log) == 2
        verdict = ok(client.get("/why", params={"url": aviary.shown(endpoint.log[0])["url"]}))["verdict"]
        assert verdict["judge"] == "m" and verdict["reason"].startswith("It is on")

        fields = {"span": ".wingspan", "food": "What food?"}
        counts = finished(client.patch("/fields?wait=100", json={"fields": fields, "judge_calls": 1}))
        assert [count["pages"] for count in counts] == [5, 1] and counts == ok(client.get("/fields"))
        assert client.get("/export?format=csv&fields=span").text.count(" cm") == counts[0]["found"] > 0

        started = ok(client.post("/crawl", json={}))
        wait_until(lambda: ok(client.get("/crawl"))["phase"] == "ended", pause=0.3)
        assert (started["judge_model"], started["judge_calls"], len(endpoint.log)) == ("m", 2, 5)

        site.routes["/kiwi"] = aviary.bird("moa", 0)
        ok(client.post("/watch/turn"))
        wait_until(lambda: ok(client.get("/crawl"))["phase"] == "ended", pause=0.3)
        assert aviary.shown(endpoint.log[5])["title"] == "Moa"
