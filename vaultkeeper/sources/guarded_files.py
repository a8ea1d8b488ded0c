"""Which notes beside an agent's memory are guarded against loss, and what the history knows of each."""

import posixpath
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from vaultkeeper.config.settings import Agent
from vaultkeeper.markdown.text import FilePath
from vaultkeeper.sources.layers import searched_files
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import AgentHistory, History


class GuardedFile(NamedTuple):
    copy: str  # its name in the local state
    is_ours: bool
    first_name: str  # by which links know it after a rename
    version: Sequence[int] = ()
    has_loss: bool = False
    was_moved: bool = False
    is_saved_over: bool = False  # its loss came by an editor's save of an older copy
    kept_until: float = 0  # for the text of a loss that was dismissed


class Guarded(NamedTuple):
    files: Mapping[FilePath, GuardedFile] = {}


def guarded_files(history: AgentHistory) -> Mapping[str, GuardedFile]:
    return history.memo("guarded", Guarded).files


def followed_to(history: AgentHistory, first_name: str) -> str:
    """The path of our note, if it was renamed or moved; else empty."""
    for path, file in guarded_files(history).items():
        if file.was_moved and file.first_name == first_name:
            return path
    return ""


def is_reported(name: str, history: History) -> bool:
    """As lost or renamed. Ask after the check of damage, which forgets the losses that were answered."""
    for past in history.agents.values():
        for file in guarded_files(past).values():
            if file.first_name == note_name(name) and (file.has_loss or file.was_moved):
                return True
    return False


def topic_files(vault: Vault, agent: Agent) -> list[str]:
    """Those beside an index of Claude Code's."""
    folder = posixpath.dirname(agent.notes)
    if not agent.is_index or not agent.implied_search:
        return []
    kept = {each.notes for each in vault.config.agents}
    found, _ = searched_files(vault, agent._replace(search=(agent.implied_search,)))
    return [path for path in found if posixpath.dirname(path) == folder and path not in kept]


def note_name(path: str) -> str:
    return posixpath.basename(path).removesuffix(".md")
