"""What the crawl benchmarks share: a web server for a folder, and a way to run and measure a command."""

import resource
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

TRUFFLER = (sys.executable, "-m", "truffler")
PEERS = Path(__file__).with_name("peers")


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak of all its processes together, with shared pages counted once."""
    output: str


def measure(*command, statuses=(0,)):
    before, began, peak = _cpu(), time.monotonic(), 0
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors)
        while True:
            try:
                status = process.wait(0.5)
                break
            except subprocess.TimeoutExpired:
                with suppress(psutil.Error):
                    parent = psutil.Process(process.pid)
                    peak = max(peak, sum(p.memory_full_info().pss for p in [parent, *parent.children(recursive=True)]))
        seconds = time.monotonic() - began
        output.seek(0)
        errors.seek(0)
        if status not in statuses:
            sys.exit(errors.read()[-2000:])
        return Cost(seconds, _cpu() - before, peak / 1e6, output.read())


def _cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def nginx(root):
    """Serves `root` on loopback. Gives its address, and a function that returns the times of the pages it has sent."""
    port = free_port()
    with tempfile.TemporaryDirectory() as scratch:
        log, config = Path(scratch, "access.log"), Path(scratch, "nginx.conf")
        config.write_text(
            f"daemon off; master_process off; pid {scratch}/pid; error_log /dev/null; events {{}} http {{"
            f" types {{ text/html html; }} log_format brief '$msec $status'; access_log {log} brief;"
            f" server {{ listen 127.0.0.1:{port}; root {root}; }} }}"
        )
        with subprocess.Popen(["nginx", "-e", "/dev/null", "-c", config]) as server:
            time.sleep(0.5)
            try:
                yield f"http://127.0.0.1:{port}/", lambda: _served(log)
            finally:
                server.terminate()


def _served(log):
    return [float(moment) for moment, status in map(str.split, log.read_text().splitlines()) if status == "200"]
