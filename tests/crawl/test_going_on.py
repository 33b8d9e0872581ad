"""A later crawl in a collection: taking seeds back, and coming between other runs."""

from tests.crawling import PLAIN, article, star
from tests.sites import Reply
from truffler.crawl.budget import Budget
from truffler.crawl.inspect.activity import activity
from truffler.store.store import Store
from truffler.types.policy import Policy


def test_a_seed_that_is_taken_back_sets_the_scope_no_more_and_is_not_tried_again(collection, serve, caplog):
    staying = serve(star(1))
    target = serve({f"/p{n}": article(n, f"/p{n + 1}") for n in range(20)}, "127.0.0.2")
    moved = serve({"/": Reply("", 302, {"Location": target.url("/p0")})}, "127.0.0.3")
    seeds = [staying.url(), moved.url(), staying.url("/mistyped")]
    collection.crawl("birds", seeds=seeds, scope="domain", max_pages=6, sitemaps=False, **PLAIN)
    assert "/p0" in target.paths
    target.log.clear()
    status = collection.crawl(remove_seeds=[*seeds[1:], moved.url("/unknown")], max_pages=20, workers=1).status
    assert target.paths == [] and status.failed == {} and collection.document(target.url("/p0")).kept
    assert activity(collection._open()).seeds == [staying.url()]
    assert "/unknown is not among the seeds" in caplog.text


def test_a_crawl_ends_an_interrupted_refresh_but_outlasts_a_refresh(tmp_path):
    store = Store(tmp_path / "birds", create=True)

    def begin(kind):
        return Budget(store, kind, "birds", Policy(), ())

    begin("refresh").save()
    begin("crawl").save()
    refresh = begin("refresh")
    assert not refresh.is_resumed and activity(store).is_refresh
    refresh.save("no links left")
    assert activity(store).is_open and not activity(store).is_refresh
    assert begin("crawl").is_resumed
