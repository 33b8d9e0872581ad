"""A site with good articles, faulty replies, and every kind of trap that truffler knows."""

import random
import re
import time
from urllib.parse import parse_qs, urlsplit

from tests.crawling import prose
from tests.sites import Reply, page

COLOURS = ("red", "blue", "green", "black")
FACETS = {"colour": COLOURS, "cut": ("s", "m", "l", "xl"), "maker": ("acme", "apex", "zeta"), "sort": ("up", "down")}


class RoughSite:
    """Pass it to `Site` as the route "*"."""

    def __init__(self, articles, faulty=0.2, seed=1):
        self.articles = articles
        self._faulty = faulty
        self._chance = random.Random(seed)

    def article_at(self, target):
        """The number of the good article that `target` asks for in its proper form, or None."""
        found = re.fullmatch(r"/articles/(\d+)(;jsessionid=\w+)?(\?utm_source=\w+)?", target)
        return int(found[1]) if found and int(found[1]) < self.articles else None

    def is_trap(self, target):
        return self.article_at(target) is None and target != "/"

    def __call__(self, request):
        if request.path.startswith(("/robots.txt", "/sitemap")):
            return Reply("Not found", 404)
        if self._chance.random() < self._faulty:
            return self._fault(request)
        url = urlsplit(request.path)
        return self._answer(url.path.partition(";")[0], {name: v[0] for name, v in parse_qs(url.query).items()})

    def _fault(self, request):
        kind = self._chance.choice(("500", "502", "503", "429", "hang up", "cut short", "slow"))
        if kind == "cut short":
            request.connection.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9000\r\n\r\n<html><title>Ha")
        if kind == "slow":
            time.sleep(0.2)
        return Reply("Try later", int(kind), {"Retry-After": 0}) if kind.isdigit() else None

    def _answer(self, path, query):
        if path == "/":
            traps = ("/stats?year=2020", "/calendar/2026/01", "/mirror/", "/shop", "/loop/a")
            return page("Front", prose("front"), dict.fromkeys(("/articles/0", *traps), "birds"))
        if (number := self.article_at(path)) is not None:
            return self._article(number, printed="print" in query)
        if path == "/stats":
            year = int(query["year"])
            return page(f"Birds in {year}", f"{year * 7} birds were seen.", {f"?year={year + 1}": "birds next year"})
        if path.startswith("/calendar/"):
            now = int(path.split("/")[2]) * 12 + int(path.split("/")[3]) - 1
            months = {f"/calendar/{m // 12}/{m % 12 + 1:02}": "birds" for m in (now - 1, now + 1)}
            return page(f"Bird walks {path[10:]}", "No walks this month.", months)
        if path.startswith("/mirror/"):
            return page("Partners", prose("partners"), {"partner.example/terms/": "birds"})
        if path == "/shop":
            return self._shop(query)
        if path.startswith("/loop/"):
            return Reply("", 302, {"Location": "/loop/b" if path.endswith("a") else "/loop/a"})
        return page("Page not found", f"Sorry, the page {path} could not be found.", {"/": "Home"})

    def _article(self, number, printed):
        token = f"{self._chance.getrandbits(64):016x}"
        children = [child for child in range(4 * number + 1, 4 * number + 5) if child < self.articles]
        links = [f"/articles/{child};jsessionid={token}" for child in children]
        links += [f"/articles/{number // 2}?utm_source={token}", f"/articles/{number}?print=1", f"/removed/{number}"]
        text = prose(number, 150) + (f" Printed at {time.time()}." if printed else "")
        head = f'<link rel="canonical" href="/articles/{number}">'
        return page(f"Article {number}", text, dict.fromkeys(links, "birds"), head)

    def _shop(self, chosen):
        queries = (chosen | {name: value} for name, values in FACETS.items() for value in values)
        links = {"/shop?" + "&".join(map("=".join, query.items())): "birds" for query in queries}
        goods = random.Random(str(sorted(chosen.items()))).sample(range(12), 8)
        return page("Shop", "", links).replace("<p></p>", "".join(f"<p>{prose(('good', n), 12)}</p>" for n in goods))
