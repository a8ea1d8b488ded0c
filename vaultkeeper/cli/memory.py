"""context, hook, mcp, recall, used and effort."""

import shlex
import sys
import time
from contextlib import nullcontext

import click

from vaultkeeper.cli import (
    agent_option,
    json_option,
    one_agent_option,
    open_vault,
    paint,
    progress,
    say,
    say_json,
    vault_argument,
    warn,
    warn_of,
)
from vaultkeeper.config.settings import EFFORT_LEVELS
from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.vault.folder import Vault


@click.command(epilog="Example: vaultkeeper context --agent luna --session chat-42")
@click.option("--session", metavar="ID", help="Give only the layers that changed since this conversation's last turn.")
@click.option("--reset", is_flag=True, help="Start that conversation afresh.")
@click.option("--query", metavar="TEXT", help="Add the moved or archived passages that this message is about.")
@json_option
@one_agent_option
@vault_argument
def context(
    vault: str | None, agent: str | None, session: str | None, reset: bool, query: str | None, as_json: bool
) -> int:
    """Print an agent's memory for a prompt."""
    from vaultkeeper.features.prompt.context import context_json
    from vaultkeeper.keeper.turn import context_for_turn

    if reset and session is None:
        raise VaultkeeperError("--reset needs --session ID.")
    opened = Vault.open(vault, fall_back=True)
    with progress() if sys.stderr.isatty() else nullcontext():  # a launcher takes all of stderr for warnings
        gathered = context_for_turn(opened, opened.config.one(agent), time.time(), session, query, reset=reset)
    if as_json:
        say_json(context_json(gathered))
    else:
        click.echo(gathered.text.encode(), nl=False)  # for another program: as UTF-8, whatever the locale
    warn_of(gathered.warnings)
    return 0 if gathered.states["notes"] in ("ok", "empty") else 3


@click.command()
@click.option("--settings", is_flag=True, help="Print the settings to paste into .claude/settings.json.")
@click.option("--plugin", is_flag=True, help="Send no context: only tell of cuts, and bring older memory.")
@one_agent_option
@vault_argument
def hook(vault: str | None, agent: str | None, settings: bool, plugin: bool) -> None:
    """Serve as a hook of Claude Code or Codex.

    It gives the context when a session starts and records use when a person speaks. It always exits 0.
    """
    # Only --settings comes here: `__main__` serves the events.
    opened = open_vault(vault, fall_back=True)
    name = opened.config.one(agent).name
    # Claude Code gives it to bash on Windows too, so it is always quoted for that.
    # A hook runs in the project's folder, whose own `click.py` Python would import without -P.
    command = shlex.join([sys.executable, "-P", "-m", "vaultkeeper", "hook", "--agent", name, str(opened.root)])
    hooks = [{"hooks": [{"type": "command", "command": command}]}]
    say_json({"hooks": {"SessionStart": hooks, "UserPromptSubmit": hooks}})


@click.command()
@agent_option
@vault_argument
def mcp(vault: str | None, agent: str | None) -> None:
    """Serve context, recall and status to an MCP client, read-only."""
    from vaultkeeper.integrations.mcp_server import serve

    opened = Vault.open(vault, fall_back=True)
    warn_of(opened.state.troubles)
    serve(opened.root, agent and opened.config.one(agent).name)


@click.command(epilog='Example: vaultkeeper recall "boiler quote"', context_settings={"ignore_unknown_options": True})
@click.option("--limit", type=click.IntRange(1, 1000), default=10, metavar="N", help="At most this many results.")
@json_option
@agent_option
@click.argument("query")
@vault_argument
def recall(query: str, vault: str | None, agent: str | None, limit: int, as_json: bool) -> None:
    """Search the archive, topic notes and searched folders."""
    from vaultkeeper.features.recall.search import recall_json

    opened = open_vault(vault, fall_back=True)
    with nullcontext() if opened.config.search_model else progress("Indexing the archive"):  # a model shows its own
        answer = recall_json(opened, query, agent, limit)
    warn_of(answer["warnings"])
    if as_json:
        say_json(answer)
        return
    for hit in answer["results"]:
        link = opened.archive(opened.config.agents[0]).link(hit["path"])
        click.echo(paint(f"{hit['date'] or 'undated'}  {link}", "cyan"))
        say(f"{hit['under']}\n{hit['text']}".strip() + "\n")
    if not answer["results"]:
        say("Nothing in the archive matches.")


@click.command()
@one_agent_option
@vault_argument
def used(vault: str | None, agent: str | None) -> None:
    """Record that a person has spoken to an agent."""
    from vaultkeeper.features.activity.signs import record_use

    opened = open_vault(vault, fall_back=True)
    record_use(opened, opened.config.one(agent), time.time())
    warn_of([opened.config_error])


@click.command(epilog='Example: claude --effort "$(vaultkeeper effort --agent luna)"')
@click.option("--default", type=click.Choice(EFFORT_LEVELS), help="The level for an agent that has none.")
@one_agent_option
@vault_argument
def effort(vault: str | None, agent: str | None, default: str | None) -> None:
    """Print an agent's effort level for a launcher."""
    opened = open_vault(vault, fall_back=True)
    if error := opened.config_error:
        # A mistake elsewhere must not leave a launcher without a level.
        if any("effort" in mistake for mistake in error.mistakes):
            raise error
        warn(f"{error}\nThe last good config was used.")
    chosen = opened.config.one(agent)
    if not (level := chosen.effort or default):
        raise VaultkeeperError(
            f"No effort is set for {chosen.name}. Set `effort` to one of {', '.join(EFFORT_LEVELS)}."
        )
    say(level)
