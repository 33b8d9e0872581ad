"""What a page costs on a cluster, and from that, what 100 million would.

python bench/scaling/costs.py [--pages 1500]

Processor time and bytes come from the JDK's documentation behind nginx, as the difference between a crawl and one of a
fifth of its size, so that starting up drops out. `size.py` measures disk and memory.
"""

import argparse
import json
import socket
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import psutil
from stage import cluster, rig

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--site", default="/usr/share/doc/openjdk-17-jre-headless/api")
parser.add_argument("--pages", type=int, default=1500)
args = parser.parse_args()


class Meter:
    """Stands between the coordinator and the scheduler, and counts the bytes each way."""

    def __init__(self, scheduler):
        self.sent, self.received = [], []
        self._scheduler = ("127.0.0.1", int(scheduler.rpartition(":")[2]))
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"tcp://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        while True:
            near, far = self._listener.accept()[0], socket.create_connection(self._scheduler)
            for way in ((near, far, self.sent), (far, near, self.received)):
                threading.Thread(target=self._pump, args=way, daemon=True).start()

    def _pump(self, source, target, sizes):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError):
            while chunk := source.recv(1 << 20):
                sizes.append(len(chunk))
                target.sendall(chunk)
            target.shutdown(socket.SHUT_WR)


def totals(pages):
    with cluster(1) as dask, rig.nginx(args.site) as (root, served), tempfile.TemporaryDirectory() as scratch:
        meter, folder = Meter(dask.address), Path(scratch)
        options = ("--max-pages", pages, "--delay", 0, "--scope", "domain", "--json", "--cluster", meter.address)
        cost = rig.measure(
            *rig.TRUFFLER, "crawl", "XML processing", "--seed", root + "index.html", "-c", folder, *options
        )
        worker = psutil.Process(dask.workers["w0"].pid)
        psutil.wait_procs(worker.children(), 60)
        return {
            "pages": len(served()),
            "kept": json.loads(cost.output)["kept"],
            "workers, CPU ms": 1000 * sum(worker.cpu_times()[:4]),
            "scheduler, CPU ms": 1000 * sum(psutil.Process(dask.scheduler.pid).cpu_times()[:2]),
            "coordinator, CPU ms": 1000 * cost.cpu_seconds,
            "wire, to the coordinator, kB": sum(meter.received) / 1000,
            "wire, from the coordinator, kB": sum(meter.sent) / 1000,
        }


small, large = totals(args.pages // 5), totals(args.pages)
more = large.pop("pages") - small.pop("pages")
print(f"{(large.pop('kept') - small.pop('kept')) / more:.0%} of {more:,} pages are kept. Each page costs:")
for name in large:
    each = (large[name] - small[name]) / more
    whole = f"{each * 1e5 / 3600:,.0f} hours" if "CPU" in name else f"{each / 10:.2f} TB"
    print(f"  {name}: {each:.1f}; for 100 million, {whole}", flush=True)
