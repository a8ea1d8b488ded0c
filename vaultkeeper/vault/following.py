"""The one step that gives every command a config with the real paths. It searches only if something is missing."""

import os
import posixpath
import time
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from vaultkeeper.markdown.escape import BREAKS_LINKS, file_name
from vaultkeeper.memory.archive import MONTH_NOTE, Archive, source_link
from vaultkeeper.vault.config.settings import Agent, Config
from vaultkeeper.vault.places import (
    KnownAgent,
    Moves,
    chained,
    is_inside,
    is_present,
    link_status,
    moved,
    paths_of,
    read_places,
    start_of,
    with_paths,
)
from vaultkeeper.vault.state import State

_REST_PER_SEARCH_TIME = 50  # so what stays missing takes a fiftieth of the time at most
_QUICK_SEARCH = 0.05


class _FollowedConfig(Config):
    """It may be handed to another Vault, which must know what the file says."""

    as_written: Config


class _RenamedArchive(Archive):
    folder_name: str

    @property
    def folder(self) -> str:
        return f"{self.root}/{self.folder_name}"


class Following:
    def __init__(self, root: Path, state: State, config: Config) -> None:
        self._root, self._state, self.places = root, state, read_places(state)
        self.as_written = self.config = config.as_written if isinstance(config, _FollowedConfig) else config
        self.found = self._search()  # since the last pass
        self.moves = chained(self.places.moves, self.found)
        self.followed: dict[str, str] = {}  # by the setting as it is written
        self.recreated: list[str] = []  # old paths of notes, to which something has written since
        self.guessed: set[str] = set()  # read, but not written until the config names them
        if self.moves:
            real = with_paths(self.as_written, self._real)
            real = real._replace(archive=self._real_archive(real))
            if self.followed:
                self.guessed = self._guesses().intersection(self.followed.values()) - {real.status_note}
                agents = (each._replace(rotate=False) if each.notes in self.guessed else each for each in real.agents)
                real = real._replace(agents=tuple(agents))
                self.config = followed = _FollowedConfig(*real)
                followed.as_written = self.as_written

    def archive(self, agent: Agent) -> Archive:
        root, known = self.config.archive, self.agents.get(agent.name)
        if known is None or not is_inside(root):  # outside, the trust is for the folder with the agent's name
            return Archive(root, agent.name, agent.notes)
        archive = _RenamedArchive(root, known.archive_name, agent.notes)
        archive.folder_name = known.archive_folder
        return archive

    @cached_property
    def former_names(self) -> dict[str, str]:
        """Of the agents that were renamed since the last pass. An agent is known by its notes."""
        names, known = {agent.name for agent in self.config.agents}, self.places.agents
        gone = {moved(each.notes, self.found): name for name, each in known.items() if name not in names}
        return {a.name: gone[a.notes] for a in self.config.agents if a.name not in known and a.notes in gone}

    @cached_property
    def agents(self) -> dict[str, KnownAgent]:
        """As they are now, with those that have left the config."""
        agents = dict(self.places.agents)
        for name, former in self.former_names.items():
            agents[name] = agents.pop(former)
        for agent, written in zip(self.config.agents, self.as_written.agents, strict=True):
            if known := agents.get(agent.name):
                parent, folder = posixpath.split(moved(f"{self.places.archive}/{known.archive_folder}", self.found))
                is_renamed = parent == self.config.archive and not BREAKS_LINKS.search(folder)
                archive = known.archive_name, folder if is_renamed else known.archive_folder
            else:
                archive = self._first_archive(agent, agents)
            agents[agent.name] = KnownAgent(agent.notes, written.notes, *archive)
        return agents

    def _first_archive(self, agent: Agent, agents: Mapping[str, KnownAgent]) -> tuple[str, str]:
        """Without a local state, its archive notes tell whose they are."""
        names = {each.name for each in self.config.agents}
        owned = {known.archive_folder.casefold() for name, known in agents.items() if name in names}
        numbered = (f"{file_name(agent.name)[:55]} {number}" for number in range(2, len(owned) + 3))
        name = next(each for each in (agent.name, *numbered) if file_name(each).casefold() not in owned)
        own = self._root / self.config.archive / file_name(name)
        if not is_inside(self.config.archive):
            return name, own.name
        if os.path.lexists(own):  # the folder may have been renamed with the agent
            named = {MONTH_NOTE.sub("", note.name) for note in _month_notes(own)}
            is_other = len(named) == 1 and own.name.casefold() not in map(str.casefold, named)
            return named.pop() if is_other else name, own.name
        for folder, properties in self._unowned_archives.items():
            if folder.casefold() not in owned and properties.get("source") == source_link(agent.notes):
                return properties.get("agent", folder), folder
        return name, own.name

    @cached_property
    def _unowned_archives(self) -> dict[str, dict[str, str]]:
        """The properties of the latest note in each folder that has no agent's name."""
        archive, found = self._root / self.config.archive, {}
        named = {file_name(agent.name).casefold() for agent in self.config.agents}
        for folder in archive.glob("[!.]*"):
            if folder.name.casefold() not in named and not folder.is_symlink():
                from vaultkeeper.markdown.own_notes import own_properties
                from vaultkeeper.vault.reading import decode_leniently
                from vaultkeeper.vault.witnesses import head_of

                for note in _month_notes(folder)[-1:]:
                    found[folder.name] = own_properties(decode_leniently(head_of(note)), "archive") or {}
        return found

    def _search(self) -> Moves:
        if not (missing := [path for path in self.places.seen if not is_present(self._root, path)]):
            return {}
        last, started = self._state.read("search"), time.time()
        if last.get("missing") == missing and last["at"] <= started < last["at"] + last["rest"]:
            found: Moves = last["found"]
            if all(is_present(self._root, path) for path in found.values()):
                return found
        from vaultkeeper.vault.move_search import search_moves
        from vaultkeeper.vault.witnesses import read_witnesses

        known, started = read_witnesses(self._state), time.time()
        status_note = moved(self.as_written.status_note, self.places.moves)
        found = search_moves(self._root, missing, self.places, known, status_note)
        found = {**found, **self._archive_move(found)}
        if (took := time.time() - started) > _QUICK_SEARCH:
            rest = took * _REST_PER_SEARCH_TIME
            self._state.try_write("search", {"missing": missing, "found": found, "at": started, "rest": rest})
        return found

    def _guesses(self) -> set[str]:
        """A file that was renamed is the same file. Any other may be a backup, however like it is."""
        guesses = {moved(path, self.found) for path in self.places.guessed}
        if self.found:
            from vaultkeeper.vault.witnesses import read_witnesses

            for old, witness in read_witnesses(self._state).files.items():
                new = moved(old, self.found)
                status = link_status(self._root / new)
                if new != old and witness.path == old and status and status.st_ino != witness.version[0]:
                    guesses.add(new)
        return guesses

    def _archive_move(self, found: Moves) -> Moves:
        """The archive is where all of its agents' folders have gone."""
        old = self.places.archive
        parents = {posixpath.dirname(moved(path, found)) for path in self.places.seen if path.startswith(old + "/")}
        return {old: parents.pop()} if len(parents) == 1 and not parents & {"", old} else {}

    def _real(self, setting: str) -> str:
        new = moved(setting, self.moves)
        if new == setting or any(new == agent.notes for agent in self.as_written.agents):
            return setting
        if is_present(self._root, start_of(self._root, setting)):
            if not self._is_started_afresh(setting, new):
                return setting
            self.recreated.append(setting)
        self.followed[setting] = new
        return new

    def _is_started_afresh(self, old: str, new: str) -> bool:
        """An agent that still has the old path makes a new note there, which is not its memory."""
        old_file, new_file = self._root / old, self._root / new
        is_followed = any((each.notes_setting, each.notes) == (old, new) for each in self.places.agents.values())
        are_files = is_followed and os.path.isfile(old_file) and os.path.isfile(new_file)
        return are_files and 2 * old_file.stat().st_size < new_file.stat().st_size

    def _real_archive(self, real: Config) -> str:
        old, new = real.archive, moved(real.archive, self.moves)
        if new == old or any((self._root / old).glob("[!.]*")) or BREAKS_LINKS.search(new):
            return old
        if any(path.startswith(new + "/") for path in paths_of(real) if path != real.status_note):
            return old  # it was dropped into a folder that is in use
        self.followed[old] = new
        return new


def _month_notes(folder: Path) -> list[Path]:
    return sorted(each for each in folder.glob("[!.]*.md") if MONTH_NOTE.search(each.name))
