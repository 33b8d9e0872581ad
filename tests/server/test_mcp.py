"""The official MCP client, talking to a real `truffler mcp`."""

import asyncio
import os
import re
import sys
from contextlib import ExitStack

import pytest
from mcp import Client, StdioServerParameters

from tests.server.serving import without_model
from tests.stand_ins import bird
from truffler import Collection, UsageError
from truffler.server.mcp import Tools


def talk(folder, conversation, *options):
    words = ["-m", "truffler", "mcp", "-c", str(folder), *options]

    async def main():
        async with Client(StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ))) as client:
            await conversation(client)

    asyncio.run(main())


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    return result.content[0].text if result.is_error else result.structured_content


def test_an_assistant_crawls_within_its_bound_then_searches_and_reads(tmp_path, serve):
    site = serve({"/": bird("kiwi", "Flightless.", {f"/b{n}": "birds" for n in range(9)}), "*": bird("owl")})

    async def conversation(client):
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools if "untrusted" in tool.description] == ["search", "read", "status", "crawl"]
        assert "2 requests at most" in await call(client, "crawl", topic="birds", seeds=[site.url()], max_pages=3)
        now = await call(client, "crawl", topic="birds", seeds=[site.url()])
        while now["phase"] == "running":
            now = await call(client, "status", wait=30)
        assert (now["state"], len(site.paths)) == ("max pages", 2)
        [hit] = (await call(client, "search", query="flightless"))["hits"]
        [ranked] = (await call(client, "search", query="flightless", passages=True))["hits"]
        assert ranked["passage"] == hit["passage"] and "Flightless." in hit["passage"]["markdown"]
        assert hit["passage"]["link"] == hit["url"]
        first = await call(client, "read", id=hit["id"], characters=20)
        rest = await call(client, "read", id=hit["id"], offset=first["next_offset"])
        assert "Flightless." in first["text"] + rest["text"] and rest["next_offset"] is None
        assert "no document" in await call(client, "read", id=99)

    talk(without_model(tmp_path / "birds"), conversation, "--max-pages=2", "--allow-private")
    with Collection(tmp_path / "birds") as collection:
        assert collection.status().policy["max_pages"] is None


def test_an_assistant_collects_a_site_without_a_topic(tmp_path, serve):
    site = serve({"/docs/": bird("kiwi", links={"/shop": "Shop"}), "*": bird("owl")})
    with ExitStack() as stack:
        with pytest.raises(UsageError, match="Give a topic, or seeds"):
            Tools(tmp_path / "none", 200, True, stack).crawl()
        now = Tools(without_model(tmp_path / "birds"), 200, True, stack).crawl(seeds=(site.url("/docs/"),), wait=120)
    assert (now.topic, now.kept, now.state, site.paths) == (None, 1, "no links left", ["/docs/"])


def test_an_assistant_reaches_no_file_and_no_private_address(tmp_path, serve):
    site = serve({})
    (seeds := tmp_path / "seeds.txt").write_text(site.url())
    with ExitStack() as stack:
        tools = Tools(tmp_path / "birds", 200, False, stack)
        assert tools.status().phase == "never crawled"
        for seed, message in (site.url(), "--allow-private"), (str(seeds), "address"):
            with pytest.raises(UsageError, match=message):
                tools.crawl("birds", (seed,))
    assert site.log == [] and not (tmp_path / "birds").exists()


def test_the_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setattr("truffler.cli.commands.mcp.find_spec", lambda _: None)
    assert re.search(r'pip install .*"mcp[<>]', cli("mcp", status=1).err)
