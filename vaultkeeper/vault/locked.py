"""A vault under its lock. Taking the lock brings the past up to date with what has moved or was renamed."""

import os
import posixpath
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from vaultkeeper.config.settings import CONFIG_NAMES, Agent, is_inside, paths_of
from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.text import digest
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import History, rename_in_history
from vaultkeeper.vault.places import Moves, Places, marks_of, moved, start_of
from vaultkeeper.vault.reading import head_of, is_present
from vaultkeeper.vault.state import by_name
from vaultkeeper.wording import cause

# The hook needs `Locked` and takes no lock, so what only the lock needs is imported where it is used.
if TYPE_CHECKING:
    from vaultkeeper.note.plan import Plan

AfterCommit = Callable[["Locked", Sequence[Agent], "Plan"], None]


@dataclass
class Locked:
    """All that an operation plans from."""

    vault: Vault
    history: History
    now: float
    after_commit: Sequence[AfterCommit] = ()  # the features that must know of our own changes
    unread: set[str] = field(default_factory=set)  # the agents that a watcher's pass has had no need to read
    is_stored: bool = False  # a pass has stored the history, and it has not changed since

    def store_history(self) -> None:
        if not self.is_stored:
            self.history.store(self.vault.state)
        self.is_stored = True


@contextmanager
def holding_lock(vault: Vault, now: float, after_commit: Sequence[AfterCommit] = ()) -> Iterator[Locked]:
    """The history is stored even after a failure, as it says what was done by then."""
    state = vault.state
    with state.lock():
        state.note_time(now)
        _follow_renames(vault)
        locked = Locked(vault, History.load(state), now, after_commit)
        if state.has_met_old_files:
            from vaultkeeper.vault.migrations import upgrade_state

            upgrade_state(vault, locked.history)
        try:
            yield locked
        finally:
            locked.store_history()
            _note_places(vault, locked.unread)


def _follow_renames(vault: Vault) -> None:
    """Doing it twice changes nothing, so it may be cut short."""
    from vaultkeeper.vault.journal import rename_in_journal

    state = vault.state
    moves = {**vault.following.found, **_changed_notes(vault)}
    names = {old: new for new, old in vault.following.former_names.items()}
    if not moves and not names:
        return
    if moves and vault.is_written:
        _move_displaced(vault, moves)
    for old, new in names.items():
        for file in state.folder.glob(f"*/{digest(old)}.json"):
            group = file.parent.name
            state.write(f"{group}/{digest(new)}", state.read(f"{group}/{file.stem}"))
            state.remove(f"{group}/{file.stem}")
    rename_in_history(state, moves, names)
    rename_in_journal(state, moves, names)
    _note_places(vault)


def _note_places(vault: Vault, unread: Collection[str] = ()) -> None:
    from vaultkeeper.vault.displaced import HIDDEN_FOLDER
    from vaultkeeper.vault.move_search import renew_fingerprints

    root, config, following = vault.root, vault.config, vault.following
    if not os.path.isdir(root) or (vault.config_error and root.stat().st_ino != following.places.inode):
        return  # a watcher outlives its vault, and another folder may have taken the path
    read = config._replace(agents=tuple(agent for agent in config.agents if agent.name not in unread))
    paths = [*(start_of(root, path) for path in paths_of(read)), *(vault.archive(a).folder for a in read.agents)]
    seen = renew_fingerprints(root, vault.state, filter(is_inside, dict.fromkeys(paths)), keeps_others=bool(unread))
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
    from vaultkeeper.vault.move_search import ALIKE, checksums, read_fingerprints

    old_file, new_file = (vault.root / old).resolve(), (vault.root / new).resolve()
    if os.path.exists(old_file) and os.path.exists(new_file) and old_file.samefile(new_file):
        return True
    fingerprint = read_fingerprints(vault.state).files.get(old)
    is_ours_to_read = new_file.is_relative_to(vault.root)
    return bool(fingerprint and is_ours_to_read and fingerprint.likeness(checksums(head_of(new_file))) >= ALIKE)


def _move_displaced(vault: Vault, moves: Moves) -> None:
    """Their names tell their notes."""
    from vaultkeeper.vault.displaced import HIDDEN_FOLDER, find_displaced, hidden_folders, prepare

    pasts = vault.state.read("history").get("agents", {}).values()
    paths = {*vault.following.places.seen, *moves, *(path for past in pasts for path in past.get("written", ()))}
    paths = {path for path in paths if moved(path, moves) != path}
    found = []  # of these notes, and of the notes in these folders
    try:
        for folder in {*paths, *map(posixpath.dirname, paths)}:
            real = (vault.root / folder).resolve()
            notes = {real / posixpath.basename(path): path for path in paths if posixpath.dirname(path) == folder}
            for displaced in find_displaced(vault.root, real, vault.listing):
                if path := next((path for note, path in notes.items() if displaced.is_of(note)), None):
                    found.append((path, displaced))
                elif folder in paths:
                    found.append((f"{folder}/{displaced.note.name}", displaced))
        for old, displaced in found:
            note = vault.locate(moved(old, moves))
            if hidden := next(filter(prepare, hidden_folders(vault.root, note.parent)), None):
                displaced.follow(note, hidden)
    except (OSError, NoteError) as error:
        advice = f"Late text may be left in {HIDDEN_FOLDER}; a notice names it"
        vault.state.troubles.append(f"Replaced copies of moved notes can't follow them ({cause(error)}). {advice}.")
    vault.forget_listings()
