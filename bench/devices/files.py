"""Three real agents share the encyclopedia over a bad link. What arrives, at what cost, and how well is it searched?

    python bench/devices/files.py [--topics birds,music] [--shared DIR]

The reference is a local `add` of the same folders, judged by the same topic. A hit is right if the encyclopedia files
its article under the topic's subjects or narrower ones, as in judge.py. The folders and the reference are made once,
and kept in the temporary folder.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean

import psutil
from library import DEVICES, SHARED, TYPES, folder_of, library, reference
from relay import Relay

from tests.devices.rig import Rig
from truffler import Collection
from truffler.focus.focus import THRESHOLD

LINK = {"delay": 0.05, "rate": 250_000}


def on_topic_locally(topic):
    with reference() as added:
        # Setting the threshold has all judged again, even if an earlier run left the same topic.
        added.topic.change(topic, threshold=THRESHOLD)
        return {document.source_id for document in added.documents() if document.score >= THRESHOLD}


def peak_memory(agents):
    """Waits for them to end. In bytes, as the kernel counts it where it tells."""
    peak = 0
    while living := [agent.process for agent in agents if agent.process.poll() is None]:
        for process in living:
            try:
                status = Path(f"/proc/{process.pid}/status")
                told = status.read_text().partition("VmHWM:")[2].split() if status.exists() else None
                peak = max(peak, int(told[0]) * 1024 if told else psutil.Process(process.pid).memory_info().rss)
            except (OSError, psutil.Error):
                pass
        time.sleep(0.1)
    return peak


def measure(topic, labels, subjects, cut_every):
    with tempfile.TemporaryDirectory() as folder, Rig(Path(folder)) as rig:
        rig.listen(topic)
        with Relay(rig.port, cut_every=cut_every, **LINK) as relay:
            agents = rig.agents(DEVICES, lambda name: ["--once", "--share", folder_of(name)], relay.address)
            memory = peak_memory(agents)
            for agent in agents:
                agent.finish()
        rig.stop()
        wanted = on_topic_locally(topic)
        arrived = list(rig.collection.documents(all=True))
        assert len({document.source_id for document in arrived}) == len(arrived), "a file was doubled"
        under = tuple(f"{label}." for label in labels)
        right = {name for name, own in subjects.items() if any(f"{subject}.".startswith(under) for subject in own)}
        row = {
            "topic": topic,
            "wanted": len(wanted),
            "arrived": len(wanted & {document.source_id for document in arrived}) / len(wanted),
            "kept": len(wanted & {document.source_id for document in arrived if document.kept}) / len(wanted),
            "bytes": relay.total / sum(path.stat().st_size for name in DEVICES for path in folder_of(name).iterdir()),
            "cuts": relay.cuts,
            "memory MB": memory / 1e6,
        }
        for suffix, type in TYPES.items():
            hits = rig.collection.search(f"{topic} type:{type}", limit=10)
            row[type] = sum(hit.source_id in right for hit in hits) / 10
            row[f"{type} ceiling"] = min(sum(name.endswith(f".{suffix}") for name in right), 10) / 10
        return row


def start_seconds():
    """The wall and processor time that the agent takes to load all of itself and print its help; the best of five."""
    with tempfile.TemporaryDirectory() as folder:
        zipapp, times = Collection().devices.agent(Path(folder) / "agent.pyz"), []
        for _ in range(5):
            began, used = time.perf_counter(), sum(psutil.Process().cpu_times()[2:4])
            subprocess.run([sys.executable, "-I", "-S", zipapp, "--help"], check=True, capture_output=True)
            times.append((time.perf_counter() - began, sum(psutil.Process().cpu_times()[2:4]) - used))
        wall, processor = map(min, zip(*times, strict=True))
        return {"start s": wall, "start CPU s": processor, "zipapp kB": zipapp.stat().st_size / 1000}


def say(row):
    print(json.dumps({name: round(v, 3) if isinstance(v, float) else v for name, v in row.items()}), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--topics", help="some of the test web's twelve, or of the focus's tuning topics")
    parser.add_argument("--cut-every", type=int, default=100_000, help="about how many bytes a connection lasts")
    parser.add_argument("--shared", type=Path, default=SHARED)
    options = parser.parse_args()
    subjects, twelve = library(options.shared), json.loads((options.shared / "testweb/topics.json").read_text())
    labels = (
        json.loads((Path(__file__).parents[1] / "focus/topics.json").read_text())["encyclopedia"]["tuning"] | twelve
    )
    rows = []
    for topic in options.topics.split(",") if options.topics else twelve:
        rows.append(measure(topic, labels[topic], subjects, options.cut_every))
        say(rows[-1])
    means = {name: mean(row[name] for row in rows) for name in rows[0] if name != "topic"}
    say({"topic": "mean", **means, "memory MB": max(row["memory MB"] for row in rows)})
    say(start_seconds())


if __name__ == "__main__":
    main()
