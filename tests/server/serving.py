"""A real server on loopback, and clients for it."""

import threading

import httpx2

from truffler.server.accounts import Accounts
from truffler.server.collection_folders import CollectionFolders
from truffler.server.running import HttpListener
from truffler.server.settings import Settings
from truffler.store.database import Database

PASSWORD = "correct horse battery"
HELD = 900
"""Seconds for which a site may hold a page back. The crawler must wait as long, or a slow test would see it end."""


class Served:
    """`truffler serve -c folder` in a thread. It has no account until `user` or `client` makes one."""

    def __init__(self, folder, **settings):
        self.collections = CollectionFolders(folder)
        self.folder = self.collections.folder
        self.accounts = Accounts(self.collections.state)
        self.listener = HttpListener(self.collections, Settings(**settings))
        self.url, self.setup_url = self.listener.address, self.listener.setup_url
        self._clients = []
        self._thread = threading.Thread(target=self.listener.run, daemon=True)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for client in self._clients:
            client.close()
        self.listener.stop()
        self._thread.join()

    def user(self, role):
        """The user who is named after `role`, and has `PASSWORD`."""
        known = {user.name: user for user in self.accounts.users()}
        return known.get(role) or self.accounts.add(role, PASSWORD, role)

    def client(self, role=None, under=""):
        """A client of /api/v1 + `under`, with a token for `role`; with none, a stranger."""
        token = role and self.accounts.add_token(self.user(role), "test").token
        self._clients.append(connect(self.url, token, under))
        return self._clients[-1]


def connect(url, token=None, under=""):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx2.Client(base_url=f"{url}/api/v1{under}", headers=headers, timeout=120, trust_env=False, verify=False)


def ok(reply):
    assert reply.is_success, reply.text
    return reply.json() if reply.content else None


def refusal(reply, status):
    assert reply.status_code == status, reply.text
    return reply.json()["error"]


def finished(reply):
    """The result of a job that was waited for."""
    job = ok(reply)
    assert job["state"] == "done", job
    return job["result"]


def without_model(folder):
    """Makes an empty collection that works on words alone, which is quicker."""
    Database(folder, create=True).settings.model = "none"
    return folder
