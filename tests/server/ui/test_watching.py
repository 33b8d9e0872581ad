import feedparser

from tests.server.ui.browsing import expect
from tests.watching.blog import Blog
from truffler import Collection


def test_a_saved_search_and_a_schedule_lead_to_a_digest_its_history_and_its_feed(open_tab, server, serve):
    with Collection(server.folder / "birds") as collection:
        blog = Blog(serve).crawl(collection)
    blog.posts["/p0"].append("A <i>kiwi</i> was seen at last.")
    tab = open_tab("editor")
    tab.open("/collections/birds?q=kiwi")
    tab.button("Save as an alert").click()
    tab.announces("saved")
    tab.link("Watch").click()
    tab.shows("No news yet")
    tab.button("Check now").click()
    tab.shows("Added: A <i>kiwi</i> was seen at last.")
    expect(tab.page.get_by_role("heading", name="New matches for kiwi (1)")).to_be_visible()
    tab.field("Check for news").select_option("1d")
    tab.button("Save").click()
    tab.shows("The next check is on")
    tab.button("Make an address").click()
    feed = feedparser.parse(server.client().get(tab.field("The feed’s address").input_value()).content)
    assert [entry.title for entry in feed.entries] == ["birds: 1 changed, 1 new match"]
    tab.link("History of Post p0").first.click()
    tab.shows("Version 2")
