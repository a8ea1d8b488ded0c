"""The Claude Code hook: context when a session starts, and a sign of use and older memory for each message."""

import json
import os
import shlex
import sys
from collections.abc import Mapping
from typing import Any

from vaultkeeper.config.settings import Agent
from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.reading import open_shared
from vaultkeeper.wording import printable

_LONGEST_MESSAGE = 2000
_RECENT_BYTES = 200_000
_NO_MEMORY = "[Missing: your memory could not be loaded. The person has been told why.]\n"


def read_event(data: bytes) -> dict[str, Any]:
    try:
        event = json.loads(data.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict):
        raise VaultkeeperError(
            "The hook wants Claude Code's JSON on stdin. `vaultkeeper hook --settings` sets that up."
        )
    return event


def answer(root: str | None, agent: str | None, event: Mapping[str, Any], now: float) -> dict[str, Any]:
    """Empty when there is nothing to say."""
    name = event.get("hook_event_name")
    if name == "SessionStart":
        try:
            return _session_start(*_open(root, agent), event, now)
        except VaultkeeperError as error:
            print(printable(f"error: {error}"), file=sys.stderr)
            return hook_output([str(error)], name, _NO_MEMORY)
    if name == "UserPromptSubmit":
        return _prompt(*_open(root, agent), event, now)
    return {}


def _prompt(vault: Vault, agent: Agent, event: Mapping[str, Any], now: float) -> dict[str, Any]:
    from vaultkeeper.features.activity.signs import record_use
    from vaultkeeper.features.recall.search import recall_for

    # `claude -p` and the SDKs announce themselves so; a scheduled run is no person.
    if not os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk-") and not _is_scheduled(event):
        record_use(vault, agent, now)
    recalled = recall_for(vault, agent, str(event.get("prompt") or ""), _session(event))
    troubles = [*recalled.troubles, *vault.state.troubles]
    return hook_output(troubles, "UserPromptSubmit" if recalled.text else None, recalled.text)


def _is_scheduled(event: Mapping[str, Any]) -> bool:
    """The event of a scheduled task is like a person's; only its row in the transcript differs."""
    prompt_id = str(event.get("prompt_id") or "")
    transcript = str(event.get("transcript_path") or "")
    if not prompt_id or not os.path.isfile(transcript):
        return False
    from vaultkeeper.features.activity.scan import lines_backward, parse_row

    with open_shared(transcript) as file:
        end = file.seek(0, os.SEEK_END)
        for line in lines_backward(file, max(end - _RECENT_BYTES, 0), end):
            if prompt_id.encode() in line and (parse_row(line) or {}).get("promptSource") == "system":
                return True
    return False


def _session(event: Mapping[str, Any]) -> str | None:
    return str(event.get("session_id") or "") or None


def settings(vault: Vault, agent: Agent) -> dict[str, Any]:
    # Claude Code gives it to bash on Windows too, so it is always quoted for that.
    # A hook runs in the project's folder, whose own `click.py` Python would import without -P.
    command = shlex.join([sys.executable, "-P", "-m", "vaultkeeper", "hook", "--agent", agent.name, str(vault.root)])
    hooks = [{"hooks": [{"type": "command", "command": command}]}]
    return {"hooks": {"SessionStart": hooks, "UserPromptSubmit": hooks}}


def _open(root: str | None, agent: str | None) -> tuple[Vault, Agent]:
    vault = Vault.open(root, fall_back=True)
    return vault, vault.config.one(agent)


def _session_start(vault: Vault, agent: Agent, event: Mapping[str, Any], now: float) -> dict[str, Any]:
    from vaultkeeper.features.prompt.context import HOOK_CAP, gather_context, record_hook
    from vaultkeeper.keeper.reading import problems_at_start

    record_hook(vault, agent, now)
    session = _session(event)
    source = event.get("source")
    gathered = gather_context(vault, agent, now, session=session, reset=source != "resume", cap=HOOK_CAP)
    if session and source in ("clear", "compact"):
        from vaultkeeper.features.recall.search import forget_recalled

        forget_recalled(vault, agent, session)
    problems = [problem.message for problem in problems_at_start(vault, gathered, now)]
    # A fork has the context already. Its layers now count as sent, so a later resume gets only what has changed.
    return hook_output(problems, "SessionStart", "" if source == "fork" else gathered.text)


def hook_output(problems: list[str], event_name: str | None = None, context: str = "") -> dict[str, Any]:
    """The problems reach the person, and the context the model."""
    output: dict[str, Any] = {}
    if event_name:
        output["hookSpecificOutput"] = {"hookEventName": event_name, "additionalContext": context}
    if problems:
        text = printable("vaultkeeper: " + "\n".join(problems))
        if len(text) > _LONGEST_MESSAGE:
            text = f"{text[:_LONGEST_MESSAGE]}… See `vaultkeeper check`."
        output["systemMessage"] = text
    return output
