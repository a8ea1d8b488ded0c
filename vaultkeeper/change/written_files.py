"""The files that we write for an agent, what they leave behind, and the two ways in which their text comes back."""

import os
import posixpath
import time
from pathlib import Path

from vaultkeeper.change.operation import Operation
from vaultkeeper.config.settings import Agent
from vaultkeeper.config.trust import UntrustedError
from vaultkeeper.markdown.escape import escaped, own_frontmatter
from vaultkeeper.markdown.text import decode, digest, encode, ended, line_end, text_lines
from vaultkeeper.note.archive import MONTH_NOTE, source_link
from vaultkeeper.note.plan import Change, Edit, Plan, Transfer, adding
from vaultkeeper.snapshot import Leftovers
from vaultkeeper.vault.displaced import HIDDEN_FOLDER, Displaced, find_displaced, find_in_hidden, is_usable
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import AgentHistory
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.reading import CutShortError, conflict_copies
from vaultkeeper.wording import DAY, day

RECOVERED = "recovered"
_ONE_APPEND = 0.1  # a writer that reopens the note each time has let go by then


def written_notes(vault: Vault, agent: Agent, history: AgentHistory) -> dict[Path, str]:
    """By real path. The charter is named as well, for a local state that was lost."""
    notes = {}
    for path in filter(None, (*history.written, agent.charter, agent.notes)):
        if real := _if_trusted(vault, path):
            notes[real] = path
    return notes


def archive_names(vault: Vault, agent: Agent) -> list[str] | None:
    """None if its archive may not be written."""
    return vault.archive_listing(agent) if _if_trusted(vault, vault.archive(agent).note("")) else None


def recovery_notes(vault: Vault, agent: Agent) -> list[str]:
    archive = vault.archive(agent)
    paths = sorted(f"{archive.folder}/{name}" for name in archive_names(vault, agent) or ())
    return [path for path in paths if path.startswith(archive.note(RECOVERED).removesuffix(".md"))]


def _archive_folders(vault: Vault, agent: Agent) -> dict[Path, str]:
    """By real path."""
    folders = {}
    for number, archive in enumerate(vault.archives(agent)):
        if (number == 0 or vault.exists(archive.folder)) and (real := _if_trusted(vault, archive.note(""))):
            folders[real.parent] = archive.folder
    return folders


def written_folders(vault: Vault, agent: Agent, history: AgentHistory) -> set[Path]:
    return {*(real.parent for real in written_notes(vault, agent, history)), *_archive_folders(vault, agent)}


def displaced_files(vault: Vault, agent: Agent, history: AgentHistory) -> list[tuple[str, Displaced]]:
    """Each with the path of the note that took its place. Not those that came by a copy or a sync."""
    return [(path, each) for path, each in _with_foreign_files(vault, agent, history) if not each.is_foreign()]


def stray_files(locked: Locked, agent: Agent) -> list[Displaced]:
    """Displaced files that are never put back: foreign ones and, for the first agent, those of no known note."""
    vault = locked.vault
    hidden = vault.root / HIDDEN_FOLDER
    strays = [each for _, each in _with_foreign_files(vault, agent, locked.history.of(agent)) if each.is_foreign()]
    if agent == vault.config.agents[0] and is_usable(hidden):
        # Asking every agent is slow in a fleet, so it waits until a file has news or has had its day.
        files = find_in_hidden(hidden, vault.listing(hidden))
        names = {each.path.name for each in files if each.age > DAY or each.path.stat().st_size != each.size}
        for each in vault.config.agents:
            if not names:
                break
            names -= {found.path.name for _, found in _with_foreign_files(vault, each, locked.history.of(each))}
        strays += find_in_hidden(hidden, names)
    return strays


def _with_foreign_files(vault: Vault, agent: Agent, history: AgentHistory) -> list[tuple[str, Displaced]]:
    notes = written_notes(vault, agent, history)
    archives = _archive_folders(vault, agent)
    found = []
    for folder in sorted({*(real.parent for real in notes), *archives}):
        for displaced in find_displaced(vault.root, folder, vault.listing):
            if displaced.note in notes:
                found.append((notes[displaced.note], displaced))
            elif folder in archives:
                found.append((f"{archives[folder]}/{displaced.note.name}", displaced))
    return found


def archived_lines(vault: Vault, agent: Agent, since: float) -> set[str]:
    """Of the archive notes that have changed since then."""
    lines: set[str] = set()
    for name in vault.archive_listing(agent):
        path = f"{vault.archive(agent).folder}/{name}"
        holds_moved_text = MONTH_NOTE.search(name) or path == vault.archive(agent).retired_note
        if holds_moved_text and vault.exists(path) and vault.changed_at(path) >= since:
            lines.update(text_lines(vault.read(path)))
    return lines


def setting_aside(locked: Locked, agent: Agent, source: str, text: str, why: str) -> Operation:
    """Writes a recovery note, which is reported until the owner deletes it."""
    path = locked.vault.archive(agent).note(f"{RECOVERED} {day(locked.now)} {digest(source + text, 8)}")
    head = own_frontmatter("recovered", {"agent": agent.name, "source": source_link(source)})
    advice = f"This text of {escaped(source)} {why}. Copy what you need, then delete this note."
    plan = adding(path, None, f"{head}{advice}\n\n{ended(text)}", (source, agent.notes))
    return Operation("recovery", Plan() if locked.vault.exists(path) else plan)


def _if_trusted(vault: Vault, path: str) -> Path | None:
    try:
        return vault.locate(path)
    except UntrustedError:
        return None  # the pass reports every untrusted setting


def find_leftovers(vault: Vault, agent: Agent, history: AgentHistory) -> Leftovers:
    """Displaced files, recovery notes and sync-conflict copies."""
    paths: dict[str, list[str]] = {"held": [], "linked": [], "late": [], "": []}
    for path, displaced in displaced_files(vault, agent, history):
        if displaced.is_halfway():
            raise CutShortError(path, displaced.aside)
        paths[_state(displaced)].append(path)
    names = archive_names(vault, agent)
    copies = _copies_beside_notes(vault, agent, history)
    if odd := [name for name in names or () if not MONTH_NOTE.search(name) and not name.startswith(".")]:
        for month in filter(MONTH_NOTE.search, names or ()):
            copies += [f"{vault.archive(agent).folder}/{name}" for name in conflict_copies(month, odd)]
    return Leftovers(paths["held"], paths["linked"], paths["late"], recovery_notes(vault, agent), copies, names)


def _state(displaced: Displaced) -> str:
    try:
        if displaced.was_never_displaced():
            return ""
        held = displaced.is_held()
        if held:
            time.sleep(_ONE_APPEND)
            held = displaced.is_held()
        status = displaced.path.stat()
        is_late = status.st_size > displaced.size and not displaced.is_only_converted(displaced.path.read_bytes())
    except OSError:
        return ""  # a sync client has removed it, or it can't be read, which the recovery reports
    if held is None and status.st_nlink == 1:
        # Where the system can't tell, a recent write long after the commit does.
        held = status.st_mtime > time.time() - DAY and displaced.was_written_late()
    if held:
        return "held"
    if status.st_nlink > 1:
        return "linked"
    return "late" if is_late else ""


def _copies_beside_notes(vault: Vault, agent: Agent, history: AgentHistory) -> list[str]:
    copies = []
    for path in written_notes(vault, agent, history).values():
        folder, name = posixpath.split(path)
        siblings = vault.listing(Path(os.path.realpath(vault.root / folder)))
        copies += [posixpath.join(folder, copy) for copy in conflict_copies(name, siblings)]
    return [copy for copy in copies if all(copy not in (each.notes, each.charter) for each in vault.config.agents)]


def at_the_end(note: str, late: str, line_start: str = "") -> Edit:
    """`line_start` is the unfinished line that the late text continues. If the note ends in it, it is replaced."""
    eol = line_end(note)
    rest_of_line, _, following = late.partition("\n")
    if line_start and not rest_of_line.strip():
        late = following
    elif line_start:
        late = decode(encode(line_start + late))  # they may meet in the middle of a character
        for unfinished in (line_start, line_start + eol):
            if f"\n{note}".endswith(f"\n{unfinished}"):
                return Edit(len(note) - len(unfinished), len(note), ended(late, eol))
    return Edit(len(note), len(note), ended(note, eol)[len(note) :] + ended(late, eol))


def late_text_plan(path: str, note: str, edit: Edit) -> Plan:
    return Plan((Change(path, note, (edit,)),), (Transfer(edit.text, None, path),))
