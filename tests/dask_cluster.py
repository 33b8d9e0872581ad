"""A real Dask scheduler and its workers, each a process of its own, all on loopback."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.crawling import wait_until

# Without a host, Dask listens on every interface and probes the internet for its own address.
_PRIVATE = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
_QUIET = {"DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False", "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "1s"}


class DaskCluster:
    """Use it with `with`. `address` is the scheduler's, `workers` holds processes by name, and `folder` their logs."""

    def __init__(self, folder, workers=0, protocol="tcp"):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.workers = {}
        self._wanted = workers
        self._protocol = protocol
        self._port = 0
        self._processes = []

    def __enter__(self):
        try:
            self.start_scheduler()
            self.add_workers(*(f"w{n}" for n in range(self._wanted)))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in self._processes:
            process.kill()
            process.wait()

    def start_scheduler(self):
        """Started again, it has the same address."""
        card = self.folder / "scheduler.json"
        card.unlink(missing_ok=True)
        options = [f"--port={self._port}", f"--protocol={self._protocol}", f"--scheduler-file={card}"]
        self.scheduler = self._start("scheduler", "scheduler", options, {})
        wait_until(lambda: card.exists() and card.read_text().rstrip().endswith("}"))
        self.address = json.loads(card.read_text())["address"]
        self._port = int(self.address.rpartition(":")[2])

    def add_workers(self, *names, **environment):
        """Returns once the scheduler knows them."""
        options = [self.address, "--no-nanny", "--nthreads=1", "--memory-limit=0", f"--local-directory={self.folder}"]
        for name in names:
            self.workers[name] = self._start(name, "worker", [*options, f"--name={name}"], environment)
        if names:
            with self.client() as client:
                wait_until(lambda: set(names) <= _running(client), pause=0.1)

    def client(self):
        from distributed import Client

        return Client(self.address, set_as_default=False)

    def kill(self, name):
        process = self.workers.pop(name)
        process.kill()
        process.wait()

    def _start(self, name, role, options, environment):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *_PRIVATE, *options]
        # With the repository on their path, workers can import what a test sends them.
        paths = [environment.get("PYTHONPATH"), os.environ.get("PYTHONPATH"), str(Path(__file__).parents[1])]
        environment = environment | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
        with (self.folder / f"{name}.log").open("a") as log:
            process = subprocess.Popen(
                command, stdout=log, stderr=log, cwd=self.folder, env=os.environ | _QUIET | environment
            )
        self._processes.append(process)
        return process


def _running(client):
    return {w["name"] for w in client.scheduler_info(n_workers=-1)["workers"].values() if w["status"] == "running"}


@pytest.fixture(scope="module")
def dask_cluster(tmp_path_factory):
    """Two workers, w0 and w1, shared by a file's tests. Import it there; a test that kills one adds another."""
    with DaskCluster(tmp_path_factory.mktemp("dask"), workers=2) as cluster:
        yield cluster
