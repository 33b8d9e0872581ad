"""How peers are reached. A message is the pickled name and arguments of one of a peer's methods, or its result."""

import pickle
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

Transport = Callable[[Mapping[str, bytes]], dict[str, bytes]]
"""Delivers a message to each of these peers, and returns their replies once all who remain have answered."""

Arguments = Mapping[str, tuple[Any, ...]]


class PeersLostError(Exception):
    """Its arguments are the peers that did not answer."""


def ask(send: Transport, method: str, arguments: Arguments) -> tuple[dict[str, Any], Counter[str]]:
    """The result of a method on each peer, and the bytes exchanged with each."""
    requests = {peer: pickle.dumps((method, given)) for peer, given in arguments.items()}
    replies = send(requests)
    results = {peer: pickle.loads(reply) for peer, reply in replies.items()}
    lost = requests.keys() - replies.keys()
    lost.update(peer for result in results.values() if isinstance(result, PeersLostError) for peer in result.args)
    if lost:
        raise PeersLostError(*sorted(lost))
    return results, Counter({peer: len(requests[peer]) + len(replies[peer]) for peer in requests})


def answer(peer: object, request: bytes) -> bytes:
    method, arguments = pickle.loads(request)
    try:
        return pickle.dumps(getattr(peer, method)(*arguments))
    except PeersLostError as error:
        return pickle.dumps(error)
