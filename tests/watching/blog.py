"""A small blog whose pages have what changes by itself on real ones: a date stamp, a counter and comments."""

from html import escape

from tests.crawling import crawl, prose
from tests.sites import Reply


class Blog:
    def __init__(self, serve, posts=3):
        self.posts = {f"/p{n}": [prose(n)] for n in range(posts)}
        self.day = 1
        self.site = serve({"/": self._front, "/feed": self._feed, "*": self._post})

    def crawl(self, collection, **settings):
        crawl(collection, self.site, **settings)
        return self

    def paths(self, found):
        return [news.url.removeprefix(self.site.root) for news in found]

    def _front(self, _):
        feed = '<link rel="alternate" type="application/rss+xml" href="/feed">'
        return f"<title>Field notes</title>{feed}<main><h1>Field notes</h1><p>{prose('front')}</p></main>"

    def _feed(self, _):
        items = "".join(f"<item><title>Post {p}</title><link>{self.site.url(p)}</link></item>" for p in self.posts)
        body = f'<rss version="2.0"><channel><title>Field notes</title>{items}</channel></rss>'
        return Reply(body, headers={"Content-Type": "application/rss+xml"})

    def _post(self, request):
        if request.path not in self.posts:
            return Reply("Not found", 404)
        title, text = f"Post {request.path[1:]}", "".join(f"<p>{escape(p)}</p>" for p in self.posts[request.path])
        stamp = f"<p>Last updated on {self.day} March 2021.</p><p>Viewed {self.day * 37} times</p>"
        comments = f'<section id="comments"><h2>{self.day} comments</h2><p>{prose(-self.day, 20)}</p></section>'
        return f"<title>{title}</title><main><article><h1>{title}</h1>{text}{stamp}</article>{comments}</main>"
