"""A crawl that listens on loopback, and real agents for it."""

import os
import re
import subprocess
import sys
from contextlib import closing

from tests.crawling import wait_until
from truffler import Collection
from truffler.agent.state import State


class Program:
    """A process whose standard error is kept in a file."""

    def __init__(self, words, log, env=None):
        self._log = log
        with log.open("w") as stderr:
            self.process = subprocess.Popen(
                [sys.executable, *map(str, words)], stdout=subprocess.PIPE, stderr=stderr, text=True, env=env
            )

    @property
    def said(self):
        return self._log.read_text(errors="replace")

    def wait_for(self, words):
        wait_until(lambda: words in self.said or self.process.poll() is not None, seconds=600)
        assert words in self.said

    def finish(self, status=0):
        """What it printed on standard output."""
        printed = self.process.communicate(timeout=600)[0]
        assert self.process.returncode == status, self.said
        return printed

    def kill(self):
        self.process.kill()
        self.process.communicate()


class Rig:
    def __init__(self, folder):
        self.folder = folder
        self.collection = Collection(folder / "collection")
        self.zipapp = self.collection.devices.agent(folder / "agent.pyz")
        self.port = 0
        self._programs = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for program in self._programs:
            if program.process.returncode is None:
                program.kill()
        self.collection.close()

    @property
    def address(self):
        return f"127.0.0.1:{self.port}"

    def listen(self, topic, *options):
        """Starts the crawl, on the port that it had before."""
        words = ["-m", "truffler", "crawl", topic, "--devices", "--listen", self.address, "--workers=1", *options]
        keys = {"XDG_DATA_HOME": str(self.folder / "user-data")}
        self.home = self._start([*words, "-c", self.collection.folder], os.environ | keys)
        self.home.wait_for("--share FOLDER")
        self.port = int(re.search(r"--home \S+:(\d+)", self.home.said)[1])
        return self.home

    @property
    def code(self):
        """The latest, once it has replaced the one that the last device paired with."""
        wait_until(lambda: "--pair" in self.home.said.rpartition("has paired")[2])
        return re.findall(r"--pair (\S+) --home", self.home.said)[-1]

    def token(self, name):
        with closing(State(self.folder / f"state-{name}")) as state:
            return state.get("token")

    def stop(self):
        self.home.process.terminate()
        return self.home.finish(130)

    def agent(self, name, *options, code=None, home=None):
        """Starts an agent. It is always given an address, so that it never broadcasts."""
        pairing = ["--pair", code or self.code] if code is not False else []
        own = ["--name", name, "--state", self.folder / f"state-{name}", "--battery=0"]
        return self._start(["-I", "-S", self.zipapp, *pairing, "--home", home or self.address, *own, *options])

    def agents(self, names, options_of, home=None):
        """Starts several agents, each once the one before has paired, since a code pairs one device."""
        started = []
        for name in names:
            started.append(self.agent(name, *options_of(name), home=home))
            self.home.wait_for(f"{name} has paired")
        return started

    def device(self, name):
        return next((device for device in self.collection.devices if device.name == name), None)

    def _start(self, words, env=None):
        self._programs.append(Program(words, self.folder / f"log-{len(self._programs)}", env))
        return self._programs[-1]
