"""The hook for Claude Code and Codex: context or cuts when a session starts, and older memory for each message."""

import json
import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vaultkeeper.config.settings import Agent
from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.markdown.text import digest
from vaultkeeper.vault.folder import NoConfigError, Vault, find_root
from vaultkeeper.vault.reading import config_files, open_shared
from vaultkeeper.vault.state import State
from vaultkeeper.wording import DAY, printable

if TYPE_CHECKING:
    from vaultkeeper.config.loaders import LoadedFile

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


def answer(
    root: str | None, agent: str | None, event: Mapping[str, Any], now: float, *, is_plugin: bool = False
) -> dict[str, Any]:
    """Empty when there is nothing to say."""
    name = event.get("hook_event_name")
    if name not in ("SessionStart", "UserPromptSubmit"):
        return {}
    conversation = Conversation(root, event, "plugin" if is_plugin else "settings")
    if name == "SessionStart":
        conversation.state.prune("*", DAY)
    if is_plugin:
        return _beside_runtime(conversation, root, now)
    try:
        vault = Vault.open(root, fall_back=True)
        if name == "SessionStart":
            return _session_start(conversation, vault, vault.config.one(agent), now)
        return _prompt(conversation, vault, [vault.config.one(agent)], now)
    except VaultkeeperError as error:
        if isinstance(error, NoConfigError) and conversation.project:
            return _beside_runtime(conversation, root, now)
        if name != "SessionStart":
            raise
        print(printable(f"error: {error}"), file=sys.stderr)
        return hook_output([str(error)], name, _NO_MEMORY)


class Conversation:
    """One event, as the plugin's hook or one in the settings gets it. Both may be installed, and run side by side."""

    def __init__(self, root: str | None, event: Mapping[str, Any], hook: str) -> None:
        self.event = event
        self.session = str(event.get("session_id") or "") or None
        self.hook = hook
        self.state = State(Path("conversations"))  # the same for every vault
        self.loader = None
        folder = event.get("cwd") or root or os.curdir
        if os.path.basename(str(event.get("transcript_path"))).startswith("rollout-"):
            self.loader = "codex"
        elif started_in := os.environ.get("CLAUDE_PROJECT_DIR"):
            self.loader = "claude-code"
            folder = started_in
        self.folder = Path(os.path.realpath(str(folder)))

    @cached_property
    def project(self) -> Vault | None:
        from vaultkeeper.features.agents.projects import open_for_conversation

        return open_for_conversation(self.folder)

    def loaded(self) -> "dict[Path, LoadedFile]":
        """What the runtime loads itself, by real path."""
        from vaultkeeper.sources.loading import loaded_files

        files: dict[Path, LoadedFile] = {}
        if vault := self.project:
            for agent in vault.config.agents:
                if self.loader in (None, agent.loader):
                    files = {_real(vault, file.path): file for file in loaded_files(vault, agent)} | files
        return files

    def forget_recalled(self, vault: Vault, agent: Agent) -> None:
        if self.session and self.event.get("source") in ("clear", "compact"):
            from vaultkeeper.features.recall.search import forget_recalled

            forget_recalled(vault, agent, self.session)

    def may_say(self, subject: object, *, once: bool = False) -> bool:
        """A subject belongs to the hook that asks first."""
        path = self.state.folder / digest(f"{self.session} {self.event.get('source')} {subject}", 20)
        try:
            self.state.make_folder()
            with path.open("x") as file:
                file.write(self.hook)
        except FileExistsError:
            return not self.session or (not once and path.read_text() == self.hook)
        except OSError:
            return True  # twice is better than never, and the state's own trouble is told
        return True


def _real(vault: Vault, path: str | None) -> Path:
    return (vault.root / os.path.expanduser(path or "")).resolve()


def _beside_runtime(conversation: Conversation, root: str | None, now: float) -> dict[str, Any]:
    """The runtime loads the memory, so only what it cuts and what it no longer has are added."""
    from vaultkeeper.config.runtimes import claude_memory
    from vaultkeeper.sources.loading import project_of

    vault = Vault.open(root, fall_back=True) if config_files(find_root(root)) else conversation.project
    if not vault:
        return {}
    memory = claude_memory(conversation.folder)
    agents = []
    for agent in vault.config.owners:
        if agent.is_index and not agent.charter:  # only its place says whose memory it is
            is_here = memory is not None and memory.resolve() == _real(vault, agent.notes)
        else:
            is_here = conversation.folder.is_relative_to(project_of(vault, agent))
        if is_here:
            agents.append(agent)
    if conversation.event["hook_event_name"] == "UserPromptSubmit":
        return _prompt(conversation, vault, agents, now)
    for agent in agents:
        conversation.forget_recalled(vault, agent)
    return _cuts(conversation)


def _cuts(conversation: Conversation) -> dict[str, Any]:
    from vaultkeeper.features.prompt.checks import cuts_in
    from vaultkeeper.features.prompt.cuts import worded

    lines = []
    for path, file in conversation.loaded().items():
        if (cuts := cuts_in(file)) and conversation.may_say(path, once=True):
            lines.append(f"{path} is too long, and was loaded without {worded(cuts)}.")
    if not lines:
        return {}
    context = printable(" ".join(lines))[:_LONGEST_MESSAGE] + " Read the file if you need that part."
    return hook_output([*lines, "Ask for a tidy, or see `vaultkeeper check`."], "SessionStart", context)


def _prompt(conversation: Conversation, vault: Vault, agents: Sequence[Agent], now: float) -> dict[str, Any]:
    from vaultkeeper.features.activity.signs import record_use
    from vaultkeeper.features.recall.search import recall_for

    event = conversation.event
    # `claude -p` and the SDKs announce themselves so; a scheduled run is no person.
    is_person = not os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk-") and not _is_scheduled(event)
    text = ""
    troubles: list[str] = []
    for agent in agents:
        if is_person:
            record_use(vault, agent, now)
        # One agent's passages always fit the cap.
        if not text and conversation.may_say(_real(vault, agent.notes)):
            recalled = recall_for(vault, agent, str(event.get("prompt") or ""), conversation.session)
            text = recalled.text
            troubles += recalled.troubles
    troubles += vault.state.troubles
    troubles = [each for each in troubles if conversation.may_say(each, once=conversation.hook == "plugin")]
    return hook_output(troubles, "UserPromptSubmit" if text else None, text)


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


def settings(vault: Vault, agent: Agent) -> dict[str, Any]:
    # Claude Code gives it to bash on Windows too, so it is always quoted for that.
    # A hook runs in the project's folder, whose own `click.py` Python would import without -P.
    command = shlex.join([sys.executable, "-P", "-m", "vaultkeeper", "hook", "--agent", agent.name, str(vault.root)])
    hooks = [{"hooks": [{"type": "command", "command": command}]}]
    return {"hooks": {"SessionStart": hooks, "UserPromptSubmit": hooks}}


def _session_start(conversation: Conversation, vault: Vault, agent: Agent, now: float) -> dict[str, Any]:
    from vaultkeeper.features.prompt.context import HOOK_CAP, gather_context, record_hook
    from vaultkeeper.keeper.reading import problems_at_start

    cap = HOOK_CAP._replace(unit="bytes") if conversation.loader == "codex" else HOOK_CAP
    record_hook(vault, agent, now, cap)
    session = conversation.session
    source = conversation.event.get("source")
    loaded = conversation.loaded() if conversation.loader else {}
    layers = [layer.name for layer in agent.context_layers if _real(vault, layer.path) in loaded]
    gathered = gather_context(vault, agent, now, session=session, reset=source != "resume", cap=cap, loaded=layers)
    conversation.forget_recalled(vault, agent)
    problems = []
    for problem in problems_at_start(vault, gathered, now):
        if problem.code != "over_budget" or conversation.may_say(_real(vault, problem.link)):
            problems.append(problem.message)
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
