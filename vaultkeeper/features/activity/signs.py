"""Gathers the signs that an agent is alive, and that a person has spoken to it."""

import time

from vaultkeeper.config.settings import Agent, Usage
from vaultkeeper.config.trust import UntrustedError
from vaultkeeper.markdown.text import digest
from vaultkeeper.report import Signs
from vaultkeeper.vault.folder import Vault
from vaultkeeper.wording import cause


def record_use(vault: Vault, agent: Agent, now: float) -> None:
    """Takes no lock, so that an agent's turn never waits for a pass."""
    vault.state.write(f"used/{digest(agent.name)}", {"at": now})


def gather_signs(vault: Vault, agent: Agent) -> Signs:
    last_used = vault.state.read(f"used/{digest(agent.name)}").get("at")
    last_beat = None
    unused_since = None
    troubles = []
    try:
        if agent.usage:
            found, trouble = _scan(vault, agent.name, agent.usage)
            if trouble:
                troubles.append(trouble)
            if found:
                last_used = max(found, last_used or 0)
            elif not trouble:
                unused_since = _first_read(vault, agent.name, agent.usage)
    except UntrustedError:
        troubles.append("its source is outside the vault and not trusted")
    try:
        if agent.heartbeat:
            last_beat = vault.locate_source(agent.heartbeat).stat().st_mtime
    except (FileNotFoundError, NotADirectoryError):
        last_beat = 0
    except UntrustedError:
        troubles.append("its heartbeat is outside the vault and not trusted")
    except OSError as error:
        troubles.append(f"the heartbeat {agent.heartbeat} can't be read ({cause(error)})")
    return Signs(last_used, last_beat, tuple(troubles), unused_since)


def _first_read(vault: Vault, agent: str, usage: Usage) -> float:
    name = f"unused/{digest(agent)}"
    source = digest(repr(usage))
    since = float(vault.state.read(name).get(source) or time.time())
    vault.state.try_write(name, {source: since})
    return since


def _scan(vault: Vault, agent: str, usage: Usage) -> tuple[float | None, str | None]:
    from vaultkeeper.features.activity.scan import scan, transcripts, usage_log

    name = f"usage/{digest(agent)}"
    path = vault.locate_source(usage.jsonl or usage.claude_code or "")
    source = usage_log(path, usage.time, usage.where) if usage.jsonl else transcripts(path)
    last_used, cursor, trouble = scan(source, vault.state.read(name))
    vault.state.try_write(name, cursor)
    return last_used, trouble
