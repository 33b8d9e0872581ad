"""Folders for agents to share."""

import base64
import random

from tests.crawling import prose

BIRDS = "Birds have feathers, and most birds fly. These birds nest by the lake, where many birds feed."
TAXES = "The quarterly invoice lists the tax that is due on each payment, and the interest on the loan."


def about(subject, seed):
    return f"{subject} {prose(seed, 40)}"


def bulky(seed, size):
    """A text on birds that hardly compresses, and is quick to read."""
    padding = base64.b64encode(random.Random(seed).randbytes(size))
    return f"<html><title>Birds</title><p>{about(BIRDS, seed)}</p><!-- {padding.decode()} -->"


def fill(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def at_home(rig, device):
    """The device's documents, by their paths."""
    start = f"device://{device}/"
    return {d.url.removeprefix(start): d for d in rig.collection.documents(all=True) if d.url.startswith(start)}
