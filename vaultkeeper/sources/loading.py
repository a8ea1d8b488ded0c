"""Reads the files that an agent's own runtime loads, in its order."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from vaultkeeper.config.settings import Agent
from vaultkeeper.errors import NoteError
from vaultkeeper.note.budget import Budget, measure
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import AgentHistory
from vaultkeeper.vault.reading import decode_leniently, read_bytes

if TYPE_CHECKING:
    from vaultkeeper.config.loaders import LoadedFile, Loader


def loaded_files(vault: Vault, agent: Agent, notes: str | None = None) -> "list[LoadedFile]":
    """Empty for an agent with no loader. `notes` is the text of its notes, if that is at hand."""
    if not (loader := agent.runtime):
        return []
    from vaultkeeper.config.loaders import MemoryFile, load

    known, paths = {agent.notes: notes}, _paths(vault, agent, loader)
    files = load(loader, (MemoryFile(path, *_read(vault, path, loader, known.get(path))) for path in paths))
    return [*files[:-1], files[-1]._replace(limit=Budget(0, agent.unit))] if read_instead(agent, files) else files


def read_instead(agent: Agent, files: "Sequence[LoadedFile]") -> str | None:
    """The file that takes the place of the notes, where a loader reads only one from each folder."""
    beside = (file.path for file in files[:-1] if posixpath.dirname(file.path) == posixpath.dirname(agent.notes))
    return next(beside, None) if agent.runtime and agent.runtime.reads_above else None


def with_room(vault: Vault, agent: Agent) -> Agent:
    """The agent, with a budget no larger than what its loader's total leaves for the notes."""
    if not (agent.runtime and agent.runtime.total):
        return agent
    files = loaded_files(vault, agent, "")
    [own] = (file for file in files if file.path == agent.notes)
    # Notes that are passed over would not arrive however short they were.
    return agent._replace(room=max(own.limit.size, 1)) if own.limit and not read_instead(agent, files) else agent


def are_notes_awaited(vault: Vault, agent: Agent, history: AgentHistory) -> bool:
    """Whether the runtime is there and has yet to write them for the first time."""
    loader = agent.runtime
    if not loader or posixpath.basename(agent.notes) != loader.writes_later or "notes" in history.layers_seen:
        return False
    return not os.path.lexists(vault.root / agent.notes) and len(_paths(vault, agent, loader)) > 1


def _paths(vault: Vault, agent: Agent, loader: "Loader") -> list[str]:
    folder, name = posixpath.split(agent.notes)
    place = next((each for each in loader.reads if each.casefold() == name.casefold()), None)
    if loader.reads and (place or not agent.owner):
        beside = (agent.notes if e == (place or loader.reads[-1]) else posixpath.join(folder, e) for e in loader.reads)
        return [path for path in beside if path == agent.notes or vault.exists(path)]
    names = loader.reads_above
    preferred = (posixpath.join(folder, each) for each in names[: names.index(name) if name in names else 0])
    return [*reversed([*_above(vault, folder, names)]), *[*filter(vault.exists, preferred)][:1], agent.notes]


def _above(vault: Vault, folder: str, names: tuple[str, ...]) -> Iterator[str]:
    """Up to the git root, the nearest first. Outside a repository there are none."""
    start = vault.root / folder
    for depth, each in enumerate((start, *start.parents) if names else ()):
        if os.path.lexists(each / ".git"):
            for steps in range(1, depth + 1):
                paths = (posixpath.normpath(posixpath.join(folder, *[".."] * steps, name)) for name in names)
                yield from [*filter(vault.exists, paths)][:1]
            return


def _read(vault: Vault, path: str, loader: "Loader", text: str | None) -> tuple[str, int]:
    try:
        text = decode_leniently(read_bytes(vault.locate_source(path), path)) if text is None else text
    except NoteError:
        # It takes its share of the total all the same, and is named if it is cut. Its bytes are an upper bound.
        return "", os.path.getsize(vault.root / path) if os.path.isfile(vault.root / path) else 0
    return text, measure(text, loader.unit or "chars")
