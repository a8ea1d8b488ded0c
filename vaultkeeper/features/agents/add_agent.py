"""Offers to keep a new folder that looks like the agents beside it. It lists their parents, never the whole vault."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from vaultkeeper.config.settings import Agent
from vaultkeeper.errors import NoteError
from vaultkeeper.features.agents.follow_move import written_config
from vaultkeeper.features.agents.layouts import INNER_FOLDER, name_for
from vaultkeeper.markdown.escape import file_name
from vaultkeeper.report import Proposal, Setting
from vaultkeeper.snapshot import AgentSnapshot, Snapshot
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import History
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.places import start_of
from vaultkeeper.wording import capitalised

_NO_AGENT = re.compile(r"^[._]|template|conflict|backup|archive|\bcopy\b|\bold\b", re.IGNORECASE)
_SHARED_SETTINGS = {"budget", "unit", "max_lines", "keep_entries", "rotate", "order", "loader", "context_budget"}


def read(locked: Locked, agents: Sequence[AgentSnapshot]) -> list[Proposal]:
    return list(new_agents(locked.vault))


def check(snapshot: Snapshot, history: History, now: float) -> Iterator[Proposal]:
    yield from snapshot.part(read)


def new_agents(vault: Vault) -> Iterator[Proposal]:
    agents = vault.config.agents
    taken = {layer.path.casefold() for agent in agents for layer in agent.prompt_layers if layer.path}
    names = {file_name(agent.name).casefold() for agent in agents}
    neighbours = defaultdict(list)  # by the folder that holds their homes
    # The largest budget comes first, as it rotates the least.
    for agent in sorted(vault.config.owners, key=lambda agent: -agent.budget):
        if home := _home(agent):
            neighbours[home.parent].append((agent, home))
    for parent, beside in sorted(neighbours.items()):
        if any(not agent.paused and not vault.exists(agent.notes) for agent, _ in beside):
            continue  # the new folder may be that agent's, renamed
        for folder in sorted({*_folders_in(vault, parent)} - {home for _, home in beside}):
            name = name_for(folder)
            guesses = [_Guess(vault, folder, agent, home) for agent, home in beside]
            fitting = [each for each in guesses if each.notes.casefold() not in taken and vault.exists(each.notes)]
            if name not in names and fitting and _is_likely(vault, fitting):
                names.add(name)
                yield fitting[0].proposal(name)


class _Guess:
    """That a folder holds an agent like the one in `home`."""

    def __init__(self, vault: Vault, folder: PurePosixPath, like: Agent, home: PurePosixPath) -> None:
        self.vault = vault
        self.folder = folder
        self.like = like
        self.home = home
        self.notes = self.counterpart(like.notes)

    def counterpart(self, path: str | None) -> str:
        """Its own version of a path in the other agent's folder; empty for any other path."""
        if not path or not PurePosixPath(path).is_relative_to(self.home):
            return ""
        rest = str(PurePosixPath(path).relative_to(self.home))
        for spell in (str, str.lower):
            new = spell(self.folder.name).replace("\\", r"\\")
            rest = re.sub(rf"\b{re.escape(spell(self.home.name))}\b", new, rest)
        return str(self.folder / rest)

    def proposal(self, name: str) -> Proposal:
        """A command or a URL is never copied."""
        vault = self.vault
        written = written_config(vault)["agents"].get(self.like.name) or {}
        settings = {"notes": self.notes} | {key: e for key, e in written.items() if key in _SHARED_SETTINGS and e}
        if (charter := self.counterpart(self.like.charter)) and vault.exists(charter):
            settings["charter"] = charter
        layers = {}
        for layer in self.like.layers:
            table = (written.get("layers") or {}).get(layer.name)
            path = self.counterpart(layer.path)
            if table and path and vault.exists(start_of(vault.root, path)):
                given = table if isinstance(table, dict) else {}
                layers[layer.name] = {key: value for key, value in given.items() if value} | {"path": path}
        setting = Setting(("agents", name), {**settings, "layers": layers})
        name = capitalised(name)
        label = f"Add the agent {name}: {self.notes} looks like the notes of {capitalised(self.like.name)}."
        done = f"Added the agent {name} to the config"
        return Proposal("add_agent", None, self.notes, label, self.notes, done=done, settings=[setting])


def _home(agent: Agent) -> PurePosixPath | None:
    notes = PurePosixPath(agent.notes)
    folders = [] if notes.is_absolute() or ".." in notes.parts else notes.parents[:-1]
    named = (folder for folder in folders if folder.name.casefold() == agent.name.casefold())
    return next(named, None) or next((each for each in folders if not INNER_FOLDER.fullmatch(each.name)), None)


def _folders_in(vault: Vault, parent: PurePosixPath) -> Iterator[PurePosixPath]:
    real = vault.root / parent
    if os.path.realpath(real) != str(real):
        return
    for name in vault.listing(real):
        is_agent = name.isprintable() and not _NO_AGENT.search(name) and not vault.is_archived(f"{parent / name}/")
        if is_agent and os.path.isdir(real / name) and not os.path.islink(real / name):
            yield parent / name


def _is_likely(vault: Vault, fitting: list[_Guess]) -> bool:
    """Any folder may have a `notes.md`, so it takes a charter too, or a log, or several agents of just that shape."""
    charters = [charter for each in fitting if (charter := each.counterpart(each.like.charter))]
    if any(map(vault.exists, charters)) or (len(fitting) > 1 and not charters and fitting[0].folder.parent.parts):
        return True
    from vaultkeeper.note.outline import read_outline

    try:
        return any(read_outline(vault.read(fitting[0].notes)[:50_000]).logs)
    except NoteError:
        return False  # it is nobody's note so far, so nobody misses it
