"""The MCP server, through the SDK's own client."""

import asyncio
import os
import sys

import pytest
from scratch import DECISIONS, notes, run

from vaultkeeper.vault.state import State

mcp = pytest.importorskip("mcp")


def converse(argv, *calls, log=sys.__stderr__):
    """The server's tools, and its answer to each call."""

    async def talk():
        server = mcp.StdioServerParameters(command=argv[0], args=argv[1:], env=dict(os.environ))
        async with mcp.stdio_client(server, errlog=log) as streams, mcp.ClientSession(*streams) as session:
            await session.initialize()
            return (await session.list_tools()).tools, [await session.call_tool(*call) for call in calls]

    return asyncio.run(asyncio.wait_for(talk(), 120))


def two_agents(vault):
    vault.write("notes.md", notes())
    vault.write("mate.md", notes().replace("sailing", "crossing"))
    vault.configure({"agents": {"pilot": {"notes": "notes.md"}, "mate": {"notes": "mate.md"}}})
    vault.keep()


def test_it_serves_context_recall_and_status_and_writes_nothing(vault):
    two_agents(vault)
    before = vault.files()
    tools, (unnamed, context, recall, status) = converse(
        vault.argv("mcp"),
        ("context", {}),
        ("context", {"agent": "pilot"}),
        ("recall", {"query": '"S0003', "limit": 0}),
        ("status", {}),
    )
    assert {tool.name: tool.annotations.read_only_hint for tool in tools} == dict.fromkeys(
        ("context", "recall", "status"), True
    )
    assert unnamed.is_error
    assert "pilot, mate" in unnamed.content[0].text
    assert DECISIONS in context.content[0].text
    assert context.structured_content is None
    assert [hit["date"] for hit in recall.structured_content["results"]] == ["2026-03-04"]
    assert status.structured_content["state"] == "ok"
    assert vault.files() == before


def test_a_server_for_one_agent_shows_no_other(vault):
    two_agents(vault)
    _, (other, recall, status) = converse(
        vault.argv("mcp", "--agent", "pilot"),
        ("context", {"agent": "mate"}),
        ("recall", {"query": "crossing"}),
        ("status", {}),
    )
    assert other.is_error
    assert recall.structured_content["results"] == []
    assert [agent["name"] for agent in status.structured_content["agents"]] == ["pilot"]


def test_damaged_state_and_a_layer_that_gave_nothing_are_named(vault, tmp_path):
    vault.write("notes.md", notes())
    vault.configure(layers={"digest": "Digests/*.md"}, search=["../elsewhere"])
    vault.keep()
    for name in ("places.json", "trust.json"):  # one is read at the start, the other by the search
        (State(vault.root).folder / name).write_text("{")
    with open(tmp_path / "log", "w") as log:
        _, (recall, _) = converse(vault.argv("mcp"), ("recall", {"query": "x"}), ("context", {}), log=log)
    assert "trust.json is damaged" in recall.structured_content["warnings"][-1]
    assert "places.json is damaged" in (tmp_path / "log").read_text()
    assert "digest has never produced anything" in (tmp_path / "log").read_text()


def test_without_the_extra_it_gives_the_install_command(vault):
    program = "import sys; sys.modules['mcp'] = None; from vaultkeeper.cli import main; main()"
    assert 'pip install ".[mcp]"' in run([sys.executable, "-c", program, "mcp", str(vault.root)], code=2).stderr
