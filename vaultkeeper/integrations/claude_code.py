"""The hook for Claude Code and Codex: context or cuts when a session starts, and older memory for each message."""

import getopt
import json
import os
import sys
import time
from contextlib import suppress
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

_START = "SessionStart"
_LONGEST_MESSAGE = 2000
_RECENT_BYTES = 200_000
_NO_MEMORY = "[Missing: your memory could not be loaded. The person has been told why.]\n"


def serve(arguments: list[str]) -> None:
    """Answers the event on stdin. It must never fail the agent's turn, whatever goes wrong."""
    try:
        options, roots = getopt.gnu_getopt(arguments, "", ["agent=", "plugin"])
        if len(roots) > 1:
            raise VaultkeeperError("The hook takes one vault. Put a path with spaces in quotes.")
        answer = _Hook(dict(options), *roots).answer()
    except KeyboardInterrupt:
        return
    except (VaultkeeperError, OSError, getopt.GetoptError) as error:
        answer = _output([_logged(str(error))])
    except Exception as error:  # noqa: BLE001 (the person is told)
        answer = _output([_logged(repr(error))])
    if answer:
        print(json.dumps(answer))


class _Hook:
    """One event, as the plugin's hook or one in the settings gets it. Both may be installed, and run side by side."""

    def __init__(self, options: dict[str, str], root: str | None = None) -> None:
        self.root = root
        self.agent = options.get("--agent")
        self.kind = "plugin" if "--plugin" in options else "settings"
        self.event = _read_event()
        self.name = self.event.get("hook_event_name")
        self.source = self.event.get("source")
        self.session = str(self.event.get("session_id") or "") or None
        self.transcript = str(self.event.get("transcript_path"))
        self.state = State(Path("conversations"))  # the same for every vault
        self.loader = None
        folder = self.event.get("cwd") or root or os.curdir
        if os.path.basename(self.transcript).startswith("rollout-"):
            self.loader = "codex"
        elif started_in := os.environ.get("CLAUDE_PROJECT_DIR"):
            self.loader = "claude-code"
            folder = started_in
        self.folder = Path(os.path.realpath(str(folder)))

    def answer(self) -> dict[str, Any]:
        """Empty when there is nothing to say."""
        if self.name == _START:
            self.state.prune("*", DAY)
        elif self.name != "UserPromptSubmit":
            return {}
        if self.kind == "plugin":
            return self._beside_runtime()
        try:
            vault = Vault.open(self.root, fall_back=True)
            agent = vault.config.one(self.agent)
            if self.name == _START:
                return self._context(vault, agent)
            return self._older_memory(vault, [agent])
        except VaultkeeperError as error:
            if isinstance(error, NoConfigError) and self._project:
                return self._beside_runtime()
            if self.name != _START:
                raise
            return _output([_logged(str(error))], _START, _NO_MEMORY)

    def _context(self, vault: Vault, agent: Agent) -> dict[str, Any]:
        from vaultkeeper.features.prompt.context import HOOK_CAP, gather_context, record_hook
        from vaultkeeper.keeper.reading import problems_at_start

        now = time.time()
        cap = HOOK_CAP._replace(unit="bytes") if self.loader == "codex" else HOOK_CAP
        record_hook(vault, agent, now, cap)
        loaded = self._loaded() if self.loader else {}
        layers = [layer.name for layer in agent.context_layers if _real(vault, layer.path) in loaded]
        reset = self.source != "resume"
        gathered = gather_context(vault, agent, now, session=self.session, reset=reset, cap=cap, loaded=layers)
        self._forget_recalled(vault, agent)
        problems = []
        for problem in problems_at_start(vault, gathered, now):
            if problem.code != "over_budget" or self._may_say(_real(vault, problem.link)):
                problems.append(problem.message)
        # A fork has the context already. Its layers count as sent, so a later resume gets only what has changed.
        return _output(problems, _START, "" if self.source == "fork" else gathered.text)

    def _older_memory(self, vault: Vault, agents: list[Agent]) -> dict[str, Any]:
        from vaultkeeper.features.activity.signs import record_use
        from vaultkeeper.features.recall.search import recall_for

        text = ""
        troubles = []
        for agent in agents:
            if self._is_from_a_person():
                record_use(vault, agent, time.time())
            # One agent's passages always fit the cap.
            if not text and self._may_say(_real(vault, agent.notes)):
                text, more = recall_for(vault, agent, str(self.event.get("prompt") or ""), self.session)
                troubles += more
        news = [each for each in troubles + vault.state.troubles if self._may_say(each, once=self.kind == "plugin")]
        return _output(news, text and self.name, text)

    def _beside_runtime(self) -> dict[str, Any]:
        """The runtime loads the memory, so only what it cuts and what it no longer has are added."""
        from vaultkeeper.config.runtimes import claude_memory
        from vaultkeeper.sources.loading import project_of

        vault = Vault.open(self.root, fall_back=True) if config_files(find_root(self.root)) else self._project
        if not vault:
            return {}
        memory = claude_memory(self.folder)
        agents = []
        for agent in vault.config.owners:
            if agent.is_index and not agent.charter:  # only its place says whose memory it is
                is_here = memory and memory.resolve() == _real(vault, agent.notes)
            else:
                is_here = self.folder.is_relative_to(project_of(vault, agent))
            if is_here:
                agents.append(agent)
                self._forget_recalled(vault, agent)
        if self.name == _START:
            return self._cuts()
        return self._older_memory(vault, agents)

    def _cuts(self) -> dict[str, Any]:
        from vaultkeeper.features.prompt.checks import cuts_in
        from vaultkeeper.features.prompt.cuts import worded

        lines = []
        for path, file in self._loaded().items():
            if (cuts := cuts_in(file)) and self._may_say(path, once=True):
                lines.append(f"{path} is too long, and was loaded without {worded(cuts)}.")
        if not lines:
            return {}
        context = printable(" ".join(lines))[:_LONGEST_MESSAGE] + " Read the file if you need that part."
        return _output([*lines, "Ask for a tidy, or see `vaultkeeper check`."], _START, context)

    @cached_property
    def _project(self) -> Vault | None:
        from vaultkeeper.features.agents.projects import open_for_conversation

        return open_for_conversation(self.folder)

    def _loaded(self) -> "dict[Path, LoadedFile]":
        """What the runtime loads itself, by real path."""
        from vaultkeeper.sources.loading import loaded_files

        files: dict[Path, LoadedFile] = {}
        if vault := self._project:
            for agent in vault.config.agents:
                if self.loader in (None, agent.loader):
                    for file in loaded_files(vault, agent):
                        files.setdefault(_real(vault, file.path), file)
        return files

    def _forget_recalled(self, vault: Vault, agent: Agent) -> None:
        if self.session and self.source in ("clear", "compact"):
            from vaultkeeper.features.recall.search import forget_recalled

            forget_recalled(vault, agent, self.session)

    def _may_say(self, subject: object, *, once: bool = False) -> bool:
        """A subject belongs to the hook that asks first."""
        path = self.state.folder / digest(f"{self.session} {self.source} {subject}", 20)
        try:
            self.state.make_folder()
            with path.open("x") as file:
                file.write(self.kind)
        except FileExistsError:
            return not self.session or (not once and path.read_text() == self.kind)
        except OSError:
            return True  # twice is better than never, and the state's own trouble is told
        return True

    def _is_from_a_person(self) -> bool:
        """`claude -p` and the SDKs announce themselves. Of a scheduled task, only its row in the transcript tells."""
        if os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk-"):
            return False
        prompt_id = str(self.event.get("prompt_id") or "")
        if prompt_id and os.path.isfile(self.transcript):
            from vaultkeeper.features.activity.scan import lines_backward, parse_row

            with open_shared(self.transcript) as file:
                end = file.seek(0, os.SEEK_END)
                for line in lines_backward(file, max(end - _RECENT_BYTES, 0), end):
                    if prompt_id.encode() in line and (parse_row(line) or {}).get("promptSource") == "system":
                        return False
        return True


def _read_event() -> dict[str, Any]:
    data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read()
    with suppress(ValueError, RecursionError):
        if isinstance(event := json.loads(data.decode("utf-8-sig", "replace")), dict):
            return event
    raise VaultkeeperError("The hook wants Claude Code's JSON on stdin. `vaultkeeper hook --settings` sets that up.")


def _real(vault: Vault, path: str | None) -> Path:
    return (vault.root / os.path.expanduser(path or "")).resolve()


def _logged(error: str) -> str:
    print("error:", printable(error), file=sys.stderr)
    return error


def _output(problems: list[str], event_name: str | None = None, context: str = "") -> dict[str, Any]:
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
