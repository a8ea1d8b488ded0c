"""The files that we write for an agent, what they leave behind, and the two ways in which their text comes back."""

import posixpath
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from vaultkeeper.change.operation import Operation
from vaultkeeper.config.settings import Agent
from vaultkeeper.config.trust import UntrustedError
from vaultkeeper.markdown.escape import escaped, own_frontmatter
from vaultkeeper.markdown.text import decode, digest, encode, ended, line_end, text_lines
from vaultkeeper.note.archive import MONTH_NOTE
from vaultkeeper.note.plan import Change, Edit, Plan, Transfer, adding
from vaultkeeper.snapshot import Leftovers
from vaultkeeper.vault.displaced import HIDDEN_FOLDER, Displaced, find_displaced, find_in_hidden, is_usable
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.reading import CutShortError, conflict_copies, real_path
from vaultkeeper.wording import DAY, day

RECOVERED = "recovered"
_ONE_APPEND = 0.1  # a writer that reopens the note each time has let go by then


class AgentFiles:
    """Good for one step of a pass."""

    def __init__(self, locked: Locked, agent: Agent) -> None:
        self.locked = locked
        self.vault = locked.vault
        self.now = locked.now
        self.agent = agent
        self.history = locked.history.of(agent)

    def written_notes(self) -> dict[Path, str]:
        """By real path. The charter is named as well, for a local state that was lost."""
        notes = {}
        for path in filter(None, (*self.history.written, self.agent.charter, self.agent.notes)):
            with suppress(UntrustedError):  # the pass reports every untrusted setting
                notes[self.vault.locate(path)] = path
        return notes

    def written_folders(self) -> set[Path]:
        return {*(real.parent for real in self.written_notes()), *self._archive_folders()}

    def recovery_notes(self) -> list[str]:
        archive = self.vault.archive(self.agent)
        paths = sorted(f"{archive.folder}/{name}" for name in self._archive_names() or ())
        return [path for path in paths if path.startswith(archive.note(RECOVERED).removesuffix(".md"))]

    def displaced_files(self) -> dict[Displaced, str]:
        """Each with the path of the note that took its place. Not those that came by a copy or a sync."""
        return {each: path for each, path in self._with_foreign_files().items() if not each.is_foreign()}

    def stray_files(self) -> list[Displaced]:
        """Displaced files that are never put back: foreign ones and, for the first agent, those of no known note."""
        vault = self.vault
        hidden = vault.root / HIDDEN_FOLDER
        strays = [each for each in self._with_foreign_files() if each.is_foreign()]
        if self.agent == vault.config.agents[0] and is_usable(hidden):
            # Asking every agent is slow in a fleet, so it waits until a file has news or has had its day.
            files = find_in_hidden(hidden, vault.listing(hidden))
            names = {each.path.name for each in files if each.age > DAY or each.path.stat().st_size != each.size}
            for agent in vault.config.agents:
                if names:
                    names -= {each.path.name for each in AgentFiles(self.locked, agent)._with_foreign_files()}
            strays += find_in_hidden(hidden, names)
        return strays

    def archived_lines(self, since: float) -> set[str]:
        """Of the archive notes that have changed since then."""
        vault = self.vault
        archive = vault.archive(self.agent)
        lines: set[str] = set()
        for name in vault.archive_listing(self.agent):
            path = f"{archive.folder}/{name}"
            holds_moved_text = MONTH_NOTE.search(name) or path == archive.retired_note
            if holds_moved_text and vault.exists(path) and vault.changed_at(path) >= since:
                lines.update(text_lines(vault.read(path)))
        return lines

    def setting_aside(self, source: str, text: str, why: str) -> Operation:
        """Writes a recovery note, which is reported until the owner deletes it."""
        archive = self.vault.archive(self.agent)
        path = archive.note(f"{RECOVERED} {day(self.now)} {digest(source + text, 8)}")
        head = own_frontmatter("recovered", {"agent": self.agent.name, "source": archive.link(source)})
        advice = f"This text of {escaped(source)} {why}. Copy what you need, then delete this note."
        plan = adding(path, None, f"{head}{advice}\n\n{ended(text)}", (source, self.agent.notes))
        return Operation("recovery", Plan() if self.vault.exists(path) else plan)

    def leftovers(self) -> Leftovers:
        """Displaced files, recovery notes and sync-conflict copies."""
        vault = self.vault
        paths = defaultdict(list)
        for displaced, path in self.displaced_files().items():
            if displaced.is_halfway():
                raise CutShortError(path, displaced.aside)
            paths[_state(displaced)].append(path)
        copies = []
        for path in self.written_notes().values():
            folder, name = posixpath.split(path)
            siblings = vault.listing(real_path(vault.root / folder))
            copies += [posixpath.join(folder, copy) for copy in conflict_copies(name, siblings)]
        copies = [copy for copy in copies if all(copy not in (e.notes, e.charter) for e in vault.config.agents)]
        names = self._archive_names()
        if names and (odd := [name for name in names if not MONTH_NOTE.search(name) and not name.startswith(".")]):
            for month in filter(MONTH_NOTE.search, names):
                copies += [f"{vault.archive(self.agent).folder}/{name}" for name in conflict_copies(month, odd)]
        return Leftovers(paths["held"], paths["linked"], paths["late"], self.recovery_notes(), copies, names)

    def _archive_names(self) -> list[str] | None:
        try:
            return self.vault.archive_listing(self.agent)
        except UntrustedError:
            return None  # the pass reports every untrusted setting

    def _archive_folders(self) -> dict[Path, str]:
        """By real path."""
        folders = {}
        for number, archive in enumerate(self.vault.archives(self.agent)):
            with suppress(UntrustedError):  # the pass reports every untrusted setting
                if number == 0 or self.vault.exists(archive.folder):
                    folders[self.vault.locate(archive.note("")).parent] = archive.folder
        return folders

    def _with_foreign_files(self) -> dict[Displaced, str]:
        notes = self.written_notes()
        archives = self._archive_folders()
        found = {}
        for folder in sorted({*(real.parent for real in notes), *archives}):
            for displaced in find_displaced(self.vault.root, folder, self.vault.listing):
                if displaced.note in notes:
                    found[displaced] = notes[displaced.note]
                elif folder in archives:
                    found[displaced] = f"{archives[folder]}/{displaced.note.name}"
        return found


def _state(displaced: Displaced) -> str:
    try:
        if displaced.was_never_displaced():
            return ""
        held = displaced.is_held()
        if held:
            time.sleep(_ONE_APPEND)
            held = displaced.is_held()
        status = displaced.path.stat()
        is_late = status.st_size > displaced.size and not displaced.is_accounted_for(displaced.path.read_bytes())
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
