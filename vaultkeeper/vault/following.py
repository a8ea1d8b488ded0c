"""The one step that gives every command a config with the real paths. It searches only if something is missing."""

import os
import posixpath
import time
from functools import cached_property
from pathlib import Path

from vaultkeeper.config.settings import Agent, Config
from vaultkeeper.markdown.escape import BREAKS_LINKS
from vaultkeeper.note.archive import Archive
from vaultkeeper.vault.archive_owners import ArchiveOwners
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
        """In the config's `archive`."""
        if known := self.agents.get(agent.name):
            return Archive(self.config.archive, known.archive_name, agent.notes, known.archive_folder)
        return Archive(self.config.archive, agent.name, agent.notes)

    @cached_property
    def former_names(self) -> dict[str, str]:
        """Of the agents that were renamed since the last pass. An agent is known by its notes."""
        notes, known = {agent.name: agent.notes for agent in self.config.agents}, self.places.agents
        names = {moved(each.notes, self.found): name for name, each in known.items()}
        gone = {path: name for path, name in names.items() if notes.get(name) != path}
        return {a.name: gone[a.notes] for a in self.config.agents if a.name not in known and a.notes in gone}

    @cached_property
    def agents(self) -> dict[str, KnownAgent]:
        """As they are now, with those that have left the config."""
        agents = {name: each for name, each in self.places.agents.items() if name not in self.former_names.values()}
        by_notes = {moved(each.notes, self.found): each for each in self.places.agents.values()}
        archives: dict[str, tuple[str, str]] = {}
        taken: set[str] = set()
        for agent in self.config.agents:
            known = by_notes.get(agent.notes)
            # Outside the vault, the trust is for the folder with the agent's name.
            if known and (is_inside(self.config.archive) or known.archive_name.startswith(agent.name)):
                parent, folder = posixpath.split(moved(f"{self.places.archive}/{known.archive_folder}", self.found))
                if parent != self.config.archive or BREAKS_LINKS.search(folder):
                    folder = known.archive_folder
                if folder.casefold() not in taken:
                    archives[agent.name] = known.archive_name, folder
                    taken.add(folder.casefold())
        owners = ArchiveOwners(self._root, self.config)
        for agent, written in zip(self.config.agents, self.as_written.agents, strict=True):
            name, folder = archives.get(agent.name) or owners.find(agent, taken)
            taken.add(folder.casefold())
            agents[agent.name] = KnownAgent(agent.notes, written.notes, name, folder)
        return agents

    def _search(self) -> Moves:
        if not (missing := [path for path in self.places.seen if not is_present(self._root, path)]):
            return {}
        last, started = self._state.read("search"), time.time()
        if last.get("missing") == missing and last["at"] <= started < last["at"] + last["rest"]:
            found: Moves = last["found"]
            if all(is_present(self._root, path) for path in found.values()):
                return found
        from vaultkeeper.vault.move_search import read_witnesses, search_moves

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
            from vaultkeeper.vault.move_search import read_witnesses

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
