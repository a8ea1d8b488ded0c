"""Reads the files that an agent's own runtime loads, in its order."""

import os
import posixpath
from collections.abc import Sequence
from pathlib import Path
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

    known = {agent.notes: notes}
    paths = _paths(vault, agent, loader)
    files = load(loader, (MemoryFile(path, *_read(vault, path, loader, known.get(path))) for path in paths))
    if read_instead(agent, files):
        files[-1] = files[-1]._replace(limit=Budget(0, agent.unit))
    return files


def read_instead(agent: Agent, files: "Sequence[LoadedFile]") -> str | None:
    """The file that takes the place of the notes, where a loader reads only one from each folder."""
    if agent.runtime and agent.runtime.reads_above:
        for file in files[:-1]:
            if posixpath.dirname(file.path) == posixpath.dirname(agent.notes):
                return file.path
    return None


def with_room(vault: Vault, agent: Agent) -> Agent:
    """The agent, with a budget no larger than what its loader's total leaves for the notes."""
    if not (agent.runtime and agent.runtime.total):
        return agent
    files = loaded_files(vault, agent, "")
    [own] = (file for file in files if file.path == agent.notes)
    # Notes that are passed over would not arrive however short they were.
    if own.limit and not read_instead(agent, files):
        return agent._replace(room=max(own.limit.size, 1))
    return agent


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
        paths = []
        for each in loader.reads:
            if each == (place or loader.reads[-1]):
                paths.append(agent.notes)
            else:
                paths += _first_present(vault, folder, [each])
        return paths
    if not loader.reads_above:
        return [agent.notes]
    paths = []
    for steps in range(_depth_in_repository(vault.root / folder), 0, -1):
        paths += _first_present(vault, posixpath.join(folder, "../" * steps), loader.reads_above)
    if name in loader.reads_above:
        paths += _first_present(vault, folder, loader.reads_above[: loader.reads_above.index(name)])
    return [*paths, agent.notes]


def _first_present(vault: Vault, folder: str, names: Sequence[str]) -> list[str]:
    paths = [posixpath.normpath(posixpath.join(folder, name)) for name in names]
    return list(filter(vault.exists, paths))[:1]


def _depth_in_repository(folder: Path) -> int:
    """How far it is below the git root; 0 outside a repository."""
    for depth, each in enumerate((folder, *folder.parents)):
        if os.path.lexists(each / ".git"):
            return depth
    return 0


def _read(vault: Vault, path: str, loader: "Loader", text: str | None) -> tuple[str, int]:
    try:
        if text is None:
            text = decode_leniently(read_bytes(vault.locate_source(path), path))
    except NoteError:
        # It takes its share of the total all the same, and is named if it is cut. Its bytes are an upper bound.
        return "", os.path.getsize(vault.root / path) if os.path.isfile(vault.root / path) else 0
    return text, measure(text, loader.unit or "chars")
