"""An MCP server over stdio. Its tools only read."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vaultkeeper import __version__
from vaultkeeper.errors import VaultkeeperError, missing_extra
from vaultkeeper.features.prompt.context import gather_context
from vaultkeeper.features.recall.search import recall_json
from vaultkeeper.keeper.as_json import report_json
from vaultkeeper.keeper.run import check_vault
from vaultkeeper.vault.folder import Vault
from vaultkeeper.wording import printable

try:
    from mcp.server.mcpserver import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp.types import ToolAnnotations
except ImportError as error:
    raise missing_extra("mcp") from error

_MOST_RESULTS = 100


def serve(root: Path, only: str | None) -> None:
    """With `only`, a client can see no other agent's memory."""
    server = MCPServer("vaultkeeper", version=__version__, log_level="WARNING")
    read_only = ToolAnnotations(read_only_hint=True)
    tool = server.tool(annotations=read_only)

    @contextmanager
    def opened(agent: str | None) -> Iterator[tuple[Vault, str | None]]:
        try:
            if only and agent and agent.casefold() != only.casefold():
                raise VaultkeeperError(f"This server serves only {only}.")
            yield Vault.open(root, fall_back=True), only or agent
        except VaultkeeperError as error:
            raise ToolError(str(error).replace("--agent", "`agent`")) from error

    # Claude Code would give the model a structured result in place of the text, as escaped JSON.
    @server.tool(annotations=read_only, structured_output=False)
    def context(agent: str | None = None) -> str:
        """The agent's memory: its charter, notes and other layers, each within its budget."""
        with opened(agent) as (vault, name):
            gathered = gather_context(vault, vault.config.one(name), time.time())
            for warning in gathered.warnings:
                print(printable(f"warning: {warning}"), file=sys.stderr)  # the client keeps it in its log
            return gathered.text

    @tool
    def recall(query: str, agent: str | None = None, limit: int = 10) -> dict[str, Any]:
        """Searches archived entries, topic notes, daily notes and retired lessons for plain words."""
        with opened(agent) as (vault, name):
            answer = recall_json(vault, query, name, min(max(limit, 1), _MOST_RESULTS), may_embed=False)
            return {**answer, "warnings": [*answer["warnings"], *vault.state.troubles]}

    @tool
    def status(agent: str | None = None) -> dict[str, Any]:
        """The health of the memory: its problems, budgets, layers and activity."""
        with opened(agent) as (vault, name):
            return report_json(check_vault(vault, time.time(), only=name).report)

    server.run("stdio")
