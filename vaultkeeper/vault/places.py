"""Where a vault, its agents' files and their archives were at the last pass, and where they are now.

Every command gets its config with the real paths from here. It searches only if something is missing.
"""

import itertools
import json
import os
import posixpath
import re
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from vaultkeeper.config.settings import Agent, Config, is_inside, paths_of, with_paths
from vaultkeeper.markdown.escape import BREAKS_LINKS, file_name
from vaultkeeper.markdown.frontmatter import own_properties
from vaultkeeper.note.archive import BESIDE, MONTH_NOTE, Archive, source_link
from vaultkeeper.vault.reading import decode_leniently, head_of, is_present, link_status, real_path
from vaultkeeper.vault.state import State, restored, state_home
from vaultkeeper.wording import cause

Moves = Mapping[str, str]  # the new path of a file or folder, by its old one
_WILDCARD = re.compile(r"/?[^/]*[*?\[].*", re.DOTALL)
_REST_PER_SEARCH_TIME = 50  # so what stays missing takes a fiftieth of the time at most
_QUICK_SEARCH = 0.05


class KnownAgent(NamedTuple):
    notes: str
    notes_setting: str  # as the config had it
    archive_name: str  # what its archive notes call it; a rename of the agent breaks no link to them
    archive_folder: str  # inside the archive


class Places(NamedTuple):
    root: str = ""
    inode: int = 0
    marks: Mapping[str, Sequence[int]] = {}  # inode and change time of a few files, which no copy can have
    agents: Mapping[str, KnownAgent] = {}
    archive: str = ""
    seen: Sequence[str] = ()  # the files and folders that the config led to
    moves: Mapping[str, str] = {}
    guessed: Sequence[str] = ()  # files that are only like those that are missing


def read_places(state: State) -> Places:
    return restored(Places, state.read("places"))


def moved(path: str, moves: Moves) -> str:
    start = path
    while start and start not in moves:
        start = start.rpartition("/")[0]
    return moves[start] + path[len(start) :] if start else path


def chained(earlier: Moves, later: Moves) -> dict[str, str]:
    both = {**{old: moved(new, later) for old, new in earlier.items()}, **later}
    return {old: new for old, new in both.items() if old != new}


def start_of(root: Path, setting: str) -> str:
    """For a glob, the folder in which it starts."""
    if not _WILDCARD.search(setting) or is_present(root, setting):
        return setting
    folder = posixpath.dirname(setting)
    if folder and is_present(root, folder):
        return folder
    return _WILDCARD.sub("", setting)


def with_state(root: Path) -> tuple[Path, State]:
    """The root as it was spelt before, if that still leads to it."""
    state, inode = State(root), root.stat().st_ino
    if read_places(state).inode == inode:
        return root, state
    for file in state_home().glob("*/places.json"):
        try:
            places = restored(Places, dict(json.loads(file.read_bytes())["data"]))
        except (OSError, ValueError, LookupError, TypeError):
            continue  # it belongs to another vault, whose own commands report it
        if places.inode != inode or file.parent == state.folder:
            continue
        earlier = Path(places.root)
        is_real = os.path.isdir(earlier) and os.path.realpath(earlier) == str(earlier)
        if State(earlier).folder == file.parent and is_real and earlier.samefile(root):
            return earlier, State(earlier)
        # A new folder may get the inode of one that was deleted.
        if any(mark == places.marks[name] for name, mark in marks_of(root, places.marks).items()):
            _take_over(file.parent, state)
            break
    return root, state


def marks_of(root: Path, names: Iterable[str]) -> dict[str, list[int]]:
    statuses = ((name, link_status(root / name)) for name in names)
    return {name: [status.st_ino, status.st_ctime_ns] for name, status in statuses if status}


def _take_over(folder: Path, state: State) -> None:
    try:
        (folder / "trust.json").unlink(missing_ok=True)  # a command or a relative path may mean something else here
        if state.folder.exists() and folder.exists():  # of an earlier vault at this path, which may turn up elsewhere
            state.folder.rename(f"{state.folder}-{os.urandom(3).hex()}")
        folder.rename(state.folder)
    except FileNotFoundError:
        return  # another command has just done it
    except OSError as error:
        state.troubles.append(
            f"This vault has moved, but its history in {folder} can't follow ({cause(error)}). Stop its watcher, "
            f"and put that folder in place of {state.folder}."
        )


class Following:
    def __init__(self, root: Path, state: State, config: Config) -> None:
        self._root = root
        self._state = state
        self.places = read_places(state)
        self.as_written = self.config = config
        self.found = self._search()  # since the last pass
        self.moves = chained(self.places.moves, self.found)
        self.followed: dict[str, str] = {}  # by the setting as it is written
        self.recreated: list[str] = []  # old paths of notes, to which something has written since
        self.guessed: set[str] = set()  # read, but not written until the config names them
        if self.moves:
            real = with_paths(config, self._real)
            real = real._replace(archive=self._real_archive(real))
            if self.followed:
                self.guessed = self._guesses().intersection(self.followed.values()) - {real.status_note}
                agents = (each._replace(rotate=False) if each.notes in self.guessed else each for each in real.agents)
                self.config = real._replace(agents=tuple(agents))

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
        missing = [path for path in self.places.seen if not is_present(self._root, path)]
        if missing:
            from vaultkeeper.vault.displaced import find_halfway

            missing = [path for path in missing if not find_halfway(self._root, (self._root / path).resolve())]
        if not missing:
            return {}
        last = self._state.read("search")
        started = time.time()
        if last.get("missing") == missing and last["at"] <= started < last["at"] + last["rest"]:
            found: dict[str, str] = last["found"]
            if all(is_present(self._root, path) for path in found.values()):
                return found
        from vaultkeeper.vault.move_search import read_fingerprints, search_moves

        known = read_fingerprints(self._state)
        started = time.time()  # without the import
        status_note = moved(self.as_written.status_note, self.places.moves)
        found = search_moves(self._root, missing, self.places, known, status_note)
        # The archive is where all of its agents' folders have gone.
        old = self.places.archive
        parents = {posixpath.dirname(moved(path, found)) for path in self.places.seen if path.startswith(old + "/")}
        if len(parents) == 1 and not parents & {"", old}:
            found[old] = parents.pop()
        if (took := time.time() - started) > _QUICK_SEARCH:
            rest = took * _REST_PER_SEARCH_TIME
            self._state.try_write("search", {"missing": missing, "found": found, "at": started, "rest": rest})
        return found

    def _guesses(self) -> set[str]:
        """A file that was renamed is the same file. Any other may be a backup, however like it is."""
        guesses = {moved(path, self.found) for path in self.places.guessed}
        if self.found:
            from vaultkeeper.vault.move_search import read_fingerprints

            for old, fingerprint in read_fingerprints(self._state).files.items():
                new = moved(old, self.found)
                status = link_status(self._root / new)
                if new != old and fingerprint.path == old and status and status.st_ino != fingerprint.version[0]:
                    guesses.add(new)
        return guesses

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


class ArchiveOwners:
    """Which folder of the archive is whose. Where the local state does not know an agent, the archive notes tell."""

    def __init__(self, root: Path, config: Config) -> None:
        self._root = root
        self._config = config
        self._archive = root / config.archive
        self._sources_in = cache(self._read_sources)

    def find(self, agent: Agent, taken: Collection[str]) -> tuple[str, str]:
        """The name that its archive notes have, and their folder. `taken` are other agents' folders, in lower case."""
        name = agent.name
        for number in itertools.count(2):
            folder = file_name(name)
            if folder.casefold() not in taken:
                others = self._sources_in(folder) - {source_link(agent.charter or "")}
                if not others or self._is_own(folder, agent):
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

    def _is_own(self, folder: str, agent: Agent) -> bool:
        """Notes that have moved still link to their archive. So does a copy of another agent's notes."""
        sources = self._sources_in(folder)
        if source_link(agent.notes) in sources:
            return True
        if not sources or any(source_link(each.notes) in sources for each in self._config.agents):
            return False
        text = head_text(real_path(self._root / agent.notes))
        return any(f"{start}{note.stem}" in text for note in self._notes_in(folder) for start in "/[")

    @cached_property
    def _folders(self) -> list[str]:
        return sorted(each.name for each in self._archive.glob("[!.]*") if not each.is_symlink())

    def _notes_in(self, folder: str) -> list[Path]:
        return list((self._archive / folder).glob("[!.]*.md"))

    def _read_sources(self, folder: str) -> set[str]:
        return {source_of(head_text(note)) for note in self._notes_in(folder)} - {""}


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
    return source_link((own_properties(text) or {}).get("source", ""))


def head_text(path: Path) -> str:
    return decode_leniently(head_of(path))
