import socket

import pytest


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """Stands in for DNS, so that no test asks a real resolver. Maps names to lists of addresses."""
    known = {}

    def getaddrinfo(host, port, *_, **__):
        if host not in known and not host.startswith("127."):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [
            (socket.AF_INET6 if ":" in address else socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, port or 0))
            for address in known.get(host, [host])
        ]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return known
