"""Three real agents crawl for home over a bad link. How many bytes do they save, and is as much kept?

    python -m bench.devices.web [CASE...]

Bytes fetched are counted at the site, and bytes on the link at the relay: both ways, with TLS, pairing, models and all
that is sent again after a cut. The reference is the same crawl from home.
A manual is one host, so it is one device's at a time.
"""

import argparse
import json
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from bench.crawl.rig import TRUFFLER, measure, nginx
from bench.devices.relay import Relay
from tests.devices.rig import Rig
from truffler import Collection

TEST_WEB = Path(__file__).resolve().parents[3] / "shared/testweb"
LINK = {"delay": 0.05, "rate": 250_000, "cut_every": 400_000}
MANUALS = {"javadoc": "/usr/share/doc/openjdk-17-jre-headless/api"}
CASES = {
    "network": ("javadoc", "network programming", 300),
    "sound": ("javadoc", "sound and MIDI", 300),
    "birds": ("encyclopedia", "birds", 300),
}


@contextmanager
def serving(site):
    """The seed, and a function that tells how many bytes the site has sent."""
    if site in MANUALS:
        with nginx(MANUALS[site]) as (root, _), Relay(int(root.split(":")[2].strip("/"))) as counter:
            yield f"http://{counter.address}/index.html", lambda: counter.down
        return
    sys.path.insert(0, str(TEST_WEB))
    from web import PORTAL, Web

    web, sizes = Web(), []

    def counted(*request, answer=web.answer):
        sizes.append(len((reply := answer(*request)).body.encode()))
        return reply

    web.answer = counted
    yield web.root(PORTAL), lambda: sum(sizes)


def peak_megabytes(agent):
    status = Path(f"/proc/{agent.process.pid}/status")
    return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 1000 if status.exists() else 0


def compare(site, topic, budget):
    with tempfile.TemporaryDirectory() as folder, Rig(Path(folder)) as rig, serving(site) as (seed, sent):
        options = (
            "--seed",
            seed,
            "--delay=0",
            f"--max-pages={budget}",
            f"--scope={'domain' if site in MANUALS else 'web'}",
        )
        measure(*TRUFFLER, "crawl", topic, *options, "--workers=1", "-c", Path(folder, "local"))
        with Collection(Path(folder, "local")) as local:
            reference = {document.url for document in local.documents()}
        before = sent()
        home = rig.listen(topic, *options, "--devices-only")
        with Relay(rig.port, **LINK) as relay:
            agents = rig.agents("abc", lambda _: ["--web", "--allow-private"], relay.address)
            home.process.wait()
            home.finish()
            memory = max(map(peak_megabytes, agents))
        kept = {document.url for document in rig.collection.documents()}
        return {
            "fetched": sent() - before,
            "up": relay.up,
            "down": relay.down,
            "ratio": round((sent() - before) / relay.total, 1),
            "kept": len(kept),
            "kept locally": len(reference),
            "share": round(len(kept) / len(reference), 2),
            "the same pages": round(len(kept & reference) / len(reference), 2),
            "documents": len(list(rig.collection.documents(all=True))),
            "items": [device.items for device in rig.collection.devices],
            "cuts": relay.cuts,
            "memory MB": round(memory),
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    for name in parser.parse_args().cases or CASES:
        print(json.dumps({"case": name} | compare(*CASES[name])), flush=True)
