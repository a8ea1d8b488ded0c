"""Which folder of the archive is whose. An agent is known by its notes, since a name can pass to another agent."""

import itertools
import os
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from vaultkeeper.config.settings import Agent, Config
from vaultkeeper.markdown.escape import file_name
from vaultkeeper.note.archive import BESIDE, MONTH_NOTE, source_link
from vaultkeeper.vault.places import is_inside


class ArchiveOwners:
    """For an agent that the local state does not know, the archive notes tell whose they are."""

    def __init__(self, root: Path, config: Config) -> None:
        self._root, self._config, self._archive = root, config, root / config.archive
        self._sources: dict[str, set[str]] = {}

    def find(self, agent: Agent, taken: Collection[str]) -> tuple[str, str]:
        """The name that its archive notes have, and their folder. `taken` are other agents' folders, in lower case."""
        name = agent.name
        for number in itertools.count(2):
            folder = file_name(name)
            if folder.casefold() not in taken and not self._is_foreign(folder, agent):
                break
            name = f"{file_name(agent.name)[:55]} {number}"
        if not is_inside(self._config.archive):  # there, only a trusted folder may be used
            return name, folder
        if not self._sources_in(folder):
            free = (each for each in self._folders if each.casefold() not in taken)
            if former := next((each for each in free if self._is_own(each, agent)), None):
                name = folder = former
        # The folder may have been renamed, while its notes keep their names.
        names = {MONTH_NOTE.sub("", note.name) for note in self._notes_in(folder) if MONTH_NOTE.search(note.name)}
        if len(names) == 1 and folder.casefold() not in map(str.casefold, names):
            name = names.pop()
        return name, folder

    def _is_foreign(self, folder: str, agent: Agent) -> bool:
        others = self._sources_in(folder) - {source_link(agent.charter or "")}
        return bool(others) and not self._is_own(folder, agent)

    def _is_own(self, folder: str, agent: Agent) -> bool:
        """Notes that have moved still link to their archive. So does a copy of another agent's notes."""
        sources = self._sources_in(folder)
        if source_link(agent.notes) in sources:
            return True
        if not sources or any(source_link(each.notes) in sources for each in self._config.agents):
            return False
        text = head_text(Path(os.path.realpath(self._root / agent.notes)))
        return any(f"{start}{note.stem}" in text for note in self._notes_in(folder) for start in "/[")

    @cached_property
    def _folders(self) -> list[str]:
        return sorted(each.name for each in self._archive.glob("[!.]*") if not each.is_symlink())

    def _notes_in(self, folder: str) -> list[Path]:
        return list((self._archive / folder).glob("[!.]*.md"))

    def _sources_in(self, folder: str) -> set[str]:
        if folder not in self._sources:
            self._sources[folder] = {source_of(head_text(note)) for note in self._notes_in(folder)} - {""}
        return self._sources[folder]


def name_beside(file: Path) -> str:
    """Of the archive beside a file outside the vault. A renamed file keeps the archive that it links to."""
    name, home = file.name.removesuffix(".md"), file.parent / BESIDE
    if not os.path.isdir(home / file_name(name)):
        for folder in home.glob("[!.]*"):
            is_orphan = not any(os.path.lexists(file.with_name(folder.name + end)) for end in ("", ".md"))
            if is_orphan and f"{BESIDE}/{folder.name}/" in head_text(file):
                return folder.name
    return name


def source_of(text: str) -> str:
    """The link to the file that an archive note's text came from, if it says so."""
    from vaultkeeper.markdown.frontmatter import own_properties

    return (own_properties(text) or {}).get("source", "")


def head_text(path: Path) -> str:
    from vaultkeeper.vault.move_search import head_of
    from vaultkeeper.vault.reading import decode_leniently

    return decode_leniently(head_of(path))
