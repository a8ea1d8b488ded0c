"""Where the vault and its agents were at the last pass. Small, since every command reads it.

Finds the local state of a vault that was renamed, or whose path is spelt in another way.
"""

import glob
import json
import os
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from vaultkeeper.config.settings import Agent, Config
from vaultkeeper.vault.state import State, restored, state_home
from vaultkeeper.wording import cause

Moves = Mapping[str, str]  # the new path of a file or folder, by its old one

_WILDCARD = re.compile(r"/?[^/]*[*?\[].*", re.DOTALL)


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


def is_inside(path: str) -> bool:
    return bool(path) and not os.path.isabs(path) and path.partition("/")[0] not in (".", "..")


def is_present(root: Path, path: str) -> bool:
    """iCloud leaves a hidden stub in place of a file that it has evicted."""
    folder, name = posixpath.split(path)
    return os.path.lexists(f"{root}/{path}") or os.path.lexists(f"{root}/{folder}/.{name}.icloud")


def link_status(path: Path) -> os.stat_result | None:
    """Of a link itself, not of what it leads to."""
    try:
        return path.lstat()
    except OSError:
        return None  # whoever reads it names the cause


def start_of(root: Path, setting: str) -> str:
    """For a glob, the folder in which it starts."""
    if not _WILDCARD.search(setting) or is_present(root, setting):
        return setting
    folder = posixpath.dirname(setting)
    return folder if folder and is_present(root, folder) else _WILDCARD.sub("", setting)


def with_paths(config: Config, change: Callable[[str], str]) -> Config:
    """Every path but that of the archive."""
    agents = tuple(_agent_with_paths(agent, change) for agent in config.agents)
    return config._replace(agents=agents, status_note=change(config.status_note))


def _agent_with_paths(agent: Agent, change: Callable[[str], str]) -> Agent:
    def changed(path: str | None) -> str | None:
        return path and change(path)

    notes, usage, implied = change(agent.notes), agent.usage, agent.implied_search
    if implied and notes != agent.notes:  # the config does not name it, so it goes where the notes go
        pattern = implied.removeprefix(glob.escape(posixpath.dirname(agent.notes))).lstrip("/")
        implied = posixpath.join(glob.escape(posixpath.dirname(notes)), pattern)
    return agent._replace(
        notes=notes,
        charter=changed(agent.charter),
        heartbeat=changed(agent.heartbeat),
        layers=tuple(layer._replace(path=changed(layer.path)) for layer in agent.layers),
        usage=usage and usage._replace(jsonl=changed(usage.jsonl), claude_code=changed(usage.claude_code)),
        search=tuple(implied if implied and each == agent.implied_search else change(each) for each in agent.search),
        implied_search=implied,
        more_notes=tuple(_agent_with_paths(each, change) for each in agent.more_notes),
    )


def paths_of(config: Config) -> list[str]:
    paths: dict[str, str] = {}
    with_paths(config, lambda path: paths.setdefault(path, path))
    return list(paths)


def with_state(root: Path) -> tuple[Path, State]:
    """The root as it was spelt before, if that still leads to it."""
    state, inode = State(root), root.stat().st_ino
    if read_places(state).inode == inode:
        return root, state
    for file in state_home().glob("*/places.json"):
        places = _read(file)
        if places.inode != inode or file.parent == state.folder:
            continue
        earlier = Path(places.root)
        if State(earlier).folder == file.parent and _is_another_spelling(earlier, root):
            return earlier, State(earlier)
        # A new folder may get the inode of one that was deleted.
        if any(mark == places.marks[name] for name, mark in marks_of(root, places.marks).items()):
            _take_over(file.parent, state)
            break
    return root, state


def marks_of(root: Path, names: Iterable[str]) -> dict[str, list[int]]:
    statuses = ((name, link_status(root / name)) for name in names)
    return {name: [status.st_ino, status.st_ctime_ns] for name, status in statuses if status}


def _is_another_spelling(earlier: Path, root: Path) -> bool:
    return os.path.isdir(earlier) and os.path.realpath(earlier) == str(earlier) and earlier.samefile(root)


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


def _read(file: Path) -> Places:
    try:
        return restored(Places, dict(json.loads(file.read_bytes())["data"]))
    except (OSError, ValueError, LookupError, TypeError):
        return Places()  # it belongs to another vault, whose own commands report it
