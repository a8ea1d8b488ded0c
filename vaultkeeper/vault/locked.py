"""Under the lock: the past follows what has moved or was renamed, and the places are noted for the next time.

A vault while we hold its lock, with its history and the time: all that an operation plans from.
"""

import os
import posixpath
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from vaultkeeper.config.file import CONFIG_NAMES
from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.text import digest
from vaultkeeper.report import problem_id
from vaultkeeper.vault.displaced import HIDDEN_FOLDER, hidden_folders, prepare
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import History
from vaultkeeper.vault.move_search import checksums, head_of, read_witnesses, renew_witnesses
from vaultkeeper.vault.places import Moves, Places, is_inside, is_present, marks_of, moved, paths_of, start_of
from vaultkeeper.vault.state import State, by_name
from vaultkeeper.wording import cause

if TYPE_CHECKING:
    from vaultkeeper.vault.displaced import Displaced


_HOLD_TEXT = ("text", "before", "fullest")  # stored fields that are never a path or a name, whatever they say


def carry_past(vault: Vault) -> None:
    """Doing it twice changes nothing, so it may be cut short."""
    state, following = vault.state, vault.following
    moves, names = {**following.found, **_changed_notes(vault)}, {v: k for k, v in following.former_names.items()}
    if not moves and not names:
        return
    if moves and vault.is_written:
        _carry_displaced(vault, moves)
    for old, new in names.items():
        for file in state.folder.glob(f"*/{digest(old)}.json"):
            state.write(f"{file.parent.name}/{digest(new)}", state.read(f"{file.parent.name}/{file.stem}"))
            state.remove(f"{file.parent.name}/{file.stem}")
    carry_records(state, moves, names, "history")
    note_places(vault)


def carry_records(state: State, moves: Moves, names: Mapping[str, str], *also: str) -> None:
    """Those that name files and agents, such as the journal's."""
    for name in (*also, *state.names("added"), *state.names("undo")):
        stored = state.read(name)
        if (carried := _carried(_with_dismissals(stored, names), moves, names)) != stored:
            state.write(name, carried, durable=True)


def note_places(vault: Vault) -> None:
    root, config, following = vault.root, vault.config, vault.following
    if not os.path.isdir(root) or (vault.config_error and root.stat().st_ino != following.places.inode):
        return  # a watcher outlives its vault, and another folder may have taken the path
    paths = [*(start_of(root, path) for path in paths_of(config)), *(vault.archive(a).folder for a in config.agents)]
    seen = renew_witnesses(root, vault.state, filter(is_inside, dict.fromkeys(paths)))
    marked = (*CONFIG_NAMES, config.status_note, f"{HIDDEN_FOLDER}/.gitignore", config.agents[0].notes)
    marks = marks_of(root, filter(is_inside, marked))
    inode, guessed = root.stat().st_ino, sorted(following.guessed)
    places = Places(str(root), inode, marks, following.agents, config.archive, seen, following.moves, guessed)
    vault.state.try_write("places", by_name(places))


def _changed_notes(vault: Vault) -> Moves:
    """Where the config names other notes for an agent, they are the same unless the old ones are still there."""
    following, agents = vault.following, vault.config.agents
    # An agent that has not kept the archive has only the name in common with the one before it.
    known = {
        name: each
        for name, each in following.places.agents.items()
        if each.archive_name == following.agents.get(name, each).archive_name
    }
    changed = {known[agent.name].notes: agent.notes for agent in agents if agent.name in known}
    for old in {*(agent.notes for agent in agents), *(old for old in changed if moved(old, following.found) != old)}:
        changed.pop(old, None)
    return {old: new for old, new in changed.items() if not is_present(vault.root, old) or _is_alike(vault, old, new)}


def _is_alike(vault: Vault, old: str, new: str) -> bool:
    from vaultkeeper.vault.move_search import ALIKE

    old_file, new_file = (vault.root / old).resolve(), (vault.root / new).resolve()
    if os.path.exists(old_file) and os.path.exists(new_file) and old_file.samefile(new_file):
        return True
    witness = read_witnesses(vault.state).files.get(old)
    is_ours_to_read = new_file.is_relative_to(vault.root)
    return bool(witness and is_ours_to_read and witness.likeness(checksums(head_of(new_file))) >= ALIKE)


def _carry_displaced(vault: Vault, moves: Moves) -> None:
    """Their names tell their notes."""
    pasts = vault.state.read("history").get("agents", {}).values()
    paths = {*vault.following.places.seen, *moves, *(path for past in pasts for path in past.get("written", ()))}
    try:
        for old, displaced in list(_displaced_at(vault, {path for path in paths if moved(path, moves) != path})):
            note = vault.locate(moved(old, moves))
            if hidden := next(filter(prepare, hidden_folders(vault.root, note.parent)), None):
                displaced.follow(note, hidden)
    except (OSError, NoteError) as error:
        advice = f"Late text may be left in {HIDDEN_FOLDER}; a notice names it"
        vault.state.troubles.append(f"Replaced copies of moved notes can't follow them ({cause(error)}). {advice}.")
    vault.forget_listings()


def _displaced_at(vault: Vault, paths: Collection[str]) -> Iterator[tuple[str, "Displaced"]]:
    """Of these notes, and of the notes in these folders; each with its note's path."""
    from vaultkeeper.vault.displaced import find_displaced, is_note_of

    for folder in {*paths, *map(posixpath.dirname, paths)}:
        real = (vault.root / folder).resolve()
        notes = {real / posixpath.basename(path): path for path in paths if posixpath.dirname(path) == folder}
        for displaced in find_displaced(vault.root, real, vault.listing):
            if path := next((path for note, path in notes.items() if is_note_of(displaced, note)), None):
                yield path, displaced
            elif folder in paths:
                yield f"{folder}/{displaced.note.name}", displaced


def _with_dismissals(stored: dict[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    """The id of a problem depends on its agent's name."""
    if not stored.get("dismissals"):
        return stored
    problems = (p for name in names for p in stored["agents"].get(name, {}).get("problems", ()))
    ids = {
        problem_id(p["code"], p["agent"], p["subject"]): problem_id(p["code"], names[p["agent"]], p["subject"])
        for p in problems
    }
    return {**stored, "dismissals": {ids.get(id_, id_): each for id_, each in stored["dismissals"].items()}}


def _carried(value: Any, moves: Moves, names: Mapping[str, str], field: str = "") -> Any:
    """Any stored record with its paths and agents as they are now, so that no reader needs to know of moves."""
    if isinstance(value, dict):
        return {_carried(key, moves, names, field): _carried(each, moves, names, key) for key, each in value.items()}
    if isinstance(value, list):
        return [_carried(each, moves, names, field) for each in value]
    if not isinstance(value, str) or field in _HOLD_TEXT or "\n" in value:
        return value
    if field in ("agent", "agents", "other_agents"):
        return names.get(value, value)
    return moved(value, moves) if posixpath.splitext(value)[1] else value


@dataclass
class Locked:
    vault: Vault
    history: History
    now: float


@contextmanager
def locking(vault: Vault, now: float) -> Iterator[Locked]:
    """The history is stored even after a failure, as it says what was done by then."""
    from vaultkeeper.features.damage.guarded import Guard

    with vault.state.lock():
        vault.state.note_time(now)
        carry_past(vault)
        locked = Locked(vault, History.load(vault.state), now)
        try:
            for agent in vault.config.agents:
                Guard(locked, agent).look()
            yield locked
        finally:
            locked.history.store(vault.state)
            note_places(vault)
