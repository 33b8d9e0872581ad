"""Watches a real WordPress that is edited, also across `kill -9`, and checks what a feed reader and a webhook get.

    unshare -n sh -c 'ip link set lo up && python bench/watching.py --sites realsites/sites.py --data built/'

`--data` is where `sites.py start blog` has built the blog, with its servers stopped. It is copied, and stays as it is.
The blog links outward, so run this where there is only loopback.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import feedparser
import standardwebhooks
from lxml import html

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.crawling import wait_until
from tests.sites import Reply, Site
from truffler import Collection
from truffler.watching.webhook import new_secret

KILLS = ("never", "while fetching", "before delivery")


def trial(folder, kill, posts, requests):
    """Returns what went wrong."""
    secret, feed, accepted, is_down = new_secret(), folder.with_suffix(".atom"), [], kill == "before delivery"

    def receive(request):
        if is_down:
            return Reply("Down", 503)
        accepted.append(standardwebhooks.Webhook(secret).verify(request.body, dict(request.headers))["data"])
        return Reply("", 204)

    with closing(Site({"/": receive})) as receiver, Collection(folder) as collection:
        words = ["watch", "-c", folder, "--workers=1", "--feed", feed, "--webhook", receiver.url()]
        command, environment = [sys.executable, "-m", "truffler", *words], {"TRUFFLER_WEBHOOK_SECRET": secret}

        def watch_until(condition):
            with subprocess.Popen([*command, "--every=1d"], env=os.environ | environment) as process:
                try:
                    wait_until(condition, 300, 0.05)
                finally:
                    process.kill()

        def is_delivered():
            is_sent = any(one.sent_at for digest in collection.watch.digests() for one in digest.deliveries)
            return is_sent and feed.exists() and b"<entry>" in feed.read_bytes()

        if kill == "while fetching":
            requests.write_text("")
            watch_until(lambda: posts["edited"].split("/", 3)[3] in requests.read_text())
            assert not collection.watch.digests(all=True), "The kill came too late."
        elif kill == "before delivery":
            watch_until(lambda: receiver.log)
            is_down = False
        watch_until(is_delivered)
        subprocess.run(command, env=os.environ | environment, check=True)
        quiet, digest = collection.watch.digests(all=True)

    parsed = feedparser.parse(feed)
    links = [html.fromstring(entry.content[0].value).xpath("//a/@href") for entry in parsed.entries]
    found = [[news.url for news in some] for some in (digest.new, digest.changed, digest.gone, digest.off_topic)]
    posted = [[news["url"] for news in data["new"] + data["changed"]] for data in accepted]
    both = [posts["published"], posts["edited"]]
    checks = {
        f"the digest has {found}": found == [both[:1], both[1:], [], []] and not digest.unreadable,
        f"the feed has {links}": links == [both] and not parsed.bozo,
        f"the webhook got {posted}": posted == [both],
        "the turn after it is not quiet": quiet.is_quiet,
    }
    return [fault for fault, holds in checks.items() if not holds]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sites", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--topic", default="birds", help="give '' for a collection with no topic")
    parser.add_argument("--max-pages", type=int, default=200, help="of the first crawl; with no topic, give 600")
    parser.add_argument("--kill", choices=KILLS, action="append", help="by default, each in turn")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        shutil.copytree(args.data / "blog", work / "data/blog", symlinks=True)

        def sites(*words):
            command = [sys.executable, args.sites, "--data", work / "data", *words]
            printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
            return dict(line.split() for line in printed.splitlines())

        try:
            with Collection(work / "crawled") as collection:
                seeds = [sites("start", "blog")["blog"]]
                collection.crawl(
                    args.topic or None, seeds=seeds, scope="domain", delay=0, max_pages=args.max_pages, workers=1
                )
                posts = sites("edit")
                for post in map(collection.document, (posts["edited"], posts["commented"])):
                    assert post.kept, f"The crawl has dropped {post.url}, so it is not watched."
            faults = {}
            for number, kill in enumerate(args.kill or KILLS):
                folder = shutil.copytree(work / "crawled", work / f"birds{number}")
                faults[kill] = trial(folder, kill, posts, work / "data/blog.requests.jsonl")
        finally:
            sites("stop")
    print(json.dumps({f"killed {kill}": found or "passed" for kill, found in faults.items()}, indent=1))
    sys.exit(any(faults.values()))


if __name__ == "__main__":
    main()
