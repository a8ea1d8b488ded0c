"""Offers to keep a new folder that looks like the agents beside it. It lists their parents, never the whole vault."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from vaultkeeper.config.settings import Agent
from vaultkeeper.errors import NoteError
from vaultkeeper.features.agents.layouts import INNER_FOLDER, name_for
from vaultkeeper.markdown.escape import file_name
from vaultkeeper.report import Proposal, Setting
from vaultkeeper.snapshot import AgentSnapshot, Snapshot
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import History
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.places import start_of
from vaultkeeper.vault.reading import config_files
from vaultkeeper.wording import capitalised

_NO_AGENT = re.compile(r"^[._]|template|conflict|backup|archive|\bcopy\b|\bold\b", re.IGNORECASE)
_SHARED_SETTINGS = {"budget", "unit", "max_lines", "keep_entries", "rotate", "order", "loader", "context_budget"}


class NewAgent(NamedTuple):
    name: str
    folder: PurePosixPath
    like: Agent

    @property
    def notes(self) -> str:
        return self.counterpart(self.like.notes) or ""

    def counterpart(self, path: str | None) -> str | None:
        """Its own version of a path in the other agent's folder."""
        home = _home(self.like)
        if not path or not home or not PurePosixPath(path).is_relative_to(home):
            return None
        rest = str(PurePosixPath(path).relative_to(home))
        for spell in (str, str.lower):
            rest = re.sub(rf"\b{re.escape(spell(home.name))}\b", spell(self.folder.name).replace("\\", r"\\"), rest)
        return str(self.folder / rest)

    def settings(self, vault: Vault, written: Mapping[str, object]) -> dict[str, object]:
        """`written` is what the config says of the other agent. A command or a URL is never copied."""
        settings = {"notes": self.notes, **{key: e for key, e in written.items() if key in _SHARED_SETTINGS and e}}
        if (charter := self.counterpart(self.like.charter)) and vault.exists(charter):
            settings["charter"] = charter
        tables = written.get("layers")
        layers = {}
        for layer in self.like.layers:
            table = isinstance(tables, dict) and tables.get(layer.name)
            path = self.counterpart(layer.path)
            if table and path and vault.exists(start_of(vault.root, path)):
                given = table if isinstance(table, dict) else {}
                layers[layer.name] = {**{key: value for key, value in given.items() if value}, "path": path}
        return {**settings, "layers": layers}


def find_new_agents(vault: Vault) -> list[NewAgent]:
    agents = vault.config.agents
    taken = {layer.path.casefold() for agent in agents for layer in agent.prompt_layers if layer.path}
    names = {file_name(agent.name).casefold() for agent in agents}
    homes = {agent.name: home for agent in vault.config.owners if (home := _home(agent))}
    found = []
    for parent in sorted({home.parent for home in homes.values()}):
        beside = [agent for agent in agents if agent.name in homes and homes[agent.name].parent == parent]
        if any(not agent.paused and not vault.exists(agent.notes) for agent in beside):
            continue  # the new folder may be that agent's, renamed
        for folder in sorted({*_folders_in(vault, parent)} - {*homes.values()}):
            name = name_for(folder)
            # The largest budget comes first, as it rotates the least.
            guesses = (NewAgent(name, folder, agent) for agent in sorted(beside, key=lambda agent: -agent.budget))
            fitting = [each for each in guesses if each.notes.casefold() not in taken and vault.exists(each.notes)]
            if name not in names and fitting and _is_likely(vault, fitting):
                found.append(fitting[0])
                names.add(name)
    return found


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
        is_ours = vault.is_archived(f"{parent / name}/")
        if not name.isprintable() or _NO_AGENT.search(name) or is_ours:
            continue
        if os.path.isdir(real / name) and not os.path.islink(real / name):
            yield parent / name


def _is_likely(vault: Vault, fitting: list[NewAgent]) -> bool:
    """Any folder may have a `notes.md`, so it takes a charter too, or a log, or several agents of just that shape."""
    charters = [charter for each in fitting if (charter := each.counterpart(each.like.charter))]
    if any(map(vault.exists, charters)) or (len(fitting) > 1 and not charters and fitting[0].folder.parent.parts):
        return True
    from vaultkeeper.note.outline import read_outline

    try:
        return any(read_outline(vault.read(fitting[0].notes)[:50_000]).logs)
    except NoteError:
        return False  # it is nobody's note so far, so nobody misses it


def read(locked: Locked, agents: Sequence[AgentSnapshot]) -> list[Proposal]:
    return _proposals(locked.vault)


def check(snapshot: Snapshot, history: History, now: float) -> Iterator[Proposal]:
    yield from snapshot.part(read)


def new_agent_offers(vault: Vault) -> list[str]:
    """For `init`: a line for each, with the command to type."""
    offers = _proposals(vault)
    return [f"{each.label} To do so: `vaultkeeper accept {each.id}`" for each in offers]


def _proposals(vault: Vault) -> list[Proposal]:
    proposals = []
    for new in find_new_agents(vault):
        name = capitalised(new.name)
        label = f"Add the agent {name}: {new.notes} looks like the notes of {capitalised(new.like.name)}."
        setting = Setting(("agents", new.name), new.settings(vault, _as_written(vault, new.like)))
        done = f"Added the agent {name} to the config"
        proposals.append(Proposal("add_agent", None, new.notes, label, new.notes, done=done, settings=[setting]))
    return proposals


def _as_written(vault: Vault, agent: Agent) -> Mapping[str, object]:
    from vaultkeeper.config.editing import parse

    names = config_files(vault.root)
    if vault.config_error or not names:
        return {}
    data: Any = parse(vault.read(names[0]))[0]
    return data["agents"].get(agent.name) or {}
