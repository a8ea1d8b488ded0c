"""All that damage reads from the disk: the guarded notes, git, and what our own commits did.

Archive notes and Claude Code's topic files are guarded. They may be many and large, so each has its copy in a file of
the local state, and is read only when its size or time changed.
"""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from vaultkeeper.change.operation import Operation
from vaultkeeper.change.written_files import AgentFiles
from vaultkeeper.config.settings import Agent, Layer
from vaultkeeper.config.trust import UntrustedError
from vaultkeeper.errors import NoteError
from vaultkeeper.features.damage.tracking import Gone, TrackedFile, keep_file, track, tracking_of, tracking_snapshot
from vaultkeeper.language.credentials import masked_lines
from vaultkeeper.markdown.frontmatter import marker_key, own_properties
from vaultkeeper.markdown.text import body, digest, encode, padding, split_lines, text_lines
from vaultkeeper.note.archive import BATCH_LINE
from vaultkeeper.note.plan import Change, Plan
from vaultkeeper.note.verify import ERASED_IN_ARCHIVE, own_lines, wording
from vaultkeeper.sources.guarded_files import Guarded, GuardedFile, guarded_files, note_name, topic_files
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.git import left_by_checkout
from vaultkeeper.vault.history import AgentHistory
from vaultkeeper.vault.journal import rename_in_journal
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.move_search import Fingerprint, Matcher, checksums
from vaultkeeper.vault.places import chained
from vaultkeeper.vault.reading import (
    LARGEST_ARCHIVE,
    MissingError,
    decode_leniently,
    is_conflict_copy,
    read_settled,
    version_of,
)
from vaultkeeper.vault.state import restored
from vaultkeeper.wording import HOUR, WEEK, counted

TAKEN_BY_OTHERS = ", removed by another writer"  # ends the title of our copies in the archive

_OUR_COPIES = rf"(?ms)^# From [^\n]*{TAKEN_BY_OTHERS}\r?$.*?(?=^# From |\Z)"
_TEMPORARY = re.compile(r" (?:last good|recovered \d{4}-.*)\.md\Z")  # the owner is told to delete these
_WORD = re.compile(r"\w{3,}")
_SMALL_EDIT_LINES = 5
_SMALL_EDIT_SIZE = 500
_SYNC_LAG = HOUR  # a synced note keeps the time at which the other machine wrote it
_ABSENT = [0, 0, 0]


class Copy(NamedTuple):
    """Of a guarded file, in the local state."""

    text: str = ""  # as last seen
    lost: str = ""  # in a loss, or to small edits so far
    dismissed: str = ""  # an agent can tick a box too, so this is kept for a while


class Guard(AgentFiles):
    def look(self) -> None:
        """Takes note of what others did, before any change of ours."""
        known = guarded_files(self.history)
        archived = [path for path in _archive_notes(self.vault, self.agent) if not _TEMPORARY.search(path)]
        new = [path for path in (*archived, *topic_files(self.vault, self.agent)) if path not in known]
        for path in [*known, *new]:
            try:
                self._look_at(path, new, is_ours=path in archived)
            except UntrustedError:
                continue  # the pass reports every untrusted setting
            except NoteError as error:
                self.history.remember(f"A loss of text would go unnoticed. {error}", self.now)

    def note_own(self, change: Change) -> None:
        """What we take from a file is no loss."""
        path = change.path
        is_archived = any(posixpath.dirname(path) == each.folder for each in self.vault.archives(self.agent))
        if path not in guarded_files(self.history) and (not is_archived or _TEMPORARY.search(path)):
            return
        file, copy = self._compared(path, self._file(path, is_ours=True), change.before or "")
        if change.removes_file and not file.has_loss and not file.kept_until:
            self.vault.state.remove(file.copy)
            _keep(self.history, path, None)
        else:
            made = self.vault.written.get(self.vault.locate(path))
            self._store(path, file._replace(version=version_of(made) if made else ()), copy._replace(text=change.after))

    def losses(self) -> dict[str, tuple[str, str]]:
        """Each file's lost text, and its dismissed text. A loss ends once all its lines are back, here or nearby."""
        found = {}
        for path, file in guarded_files(self.history).items():
            if file.has_loss or file.kept_until:
                text, lost, dismissed = self._copy(file)
                if file.has_loss and (lost or text) and not self._missing(lost, text, path):
                    end_loss(self.history, path, file.kept_until)
                found[path] = lost, dismissed if self._missing(dismissed, text, path) else ""
        return found

    def saved_over(self) -> list[str]:
        return [path for path, file in guarded_files(self.history).items() if file.is_saved_over]

    def plan_rescue(self, path: str) -> Operation:
        """Nobody meant to erase what we had just archived, so it returns unasked, in a recovery note."""
        text, lost, _ = self._copy(guarded_files(self.history)[path])
        if not self._missing(lost, text, path):
            return Operation("recovery")
        erased = lines_beyond(body(lost), "\n".join([text, *own_lines(lost).elements()]))
        return self.setting_aside(path, erased, ERASED_IN_ARCHIVE)

    def read(self, path: str) -> str:
        try:
            real = self.vault.readable(self.vault.locate(path))
        except UntrustedError:
            real = self.vault.locate_source(path, self.agent.implied_search)
        try:
            return decode_leniently(read_settled(real, path, LARGEST_ARCHIVE))
        except MissingError:
            return ""

    def _look_at(self, path: str, new: Sequence[str], *, is_ours: bool) -> None:
        file = self._file(path, is_ours=is_ours)
        try:
            version = version_of(os.stat(os.path.join(self.vault.root, path)))
        except OSError:
            version = _ABSENT  # unless it is gone, reading it names the cause
        if 0 < file.kept_until < min(self.now, self.vault.state.sure_time):
            file = file._replace(kept_until=0)
        elif version == file.version:
            return
        text = self.read(path)
        if version == _ABSENT and text:
            return  # a pass that was cut short has left it aside
        if version == _ABSENT and (new_path := self._new_path(path, file, new)):
            rename_in_journal(self.vault.state, {path: new_path}, {})
            self.vault.following.moves = chained(self.vault.following.moves, {path: new_path})
            _keep(self.history, path, None)
            _keep(self.history, new_path, file._replace(was_moved=True))
            self._look_at(new_path, (), is_ours=is_ours)
        else:
            file, copy = self._compared(path, file, text)
            self._store(path, file._replace(version=version), copy._replace(text=text))

    def _compared(self, path: str, file: GuardedFile, text: str) -> tuple[GuardedFile, Copy]:
        """Adds to the copy what the file has lost."""
        last, lost, _ = copy = self._copy(file)
        missing = self._missing(last, text, path)
        seen_at = (file.version or _ABSENT)[1] / 10**9
        if missing and seen_at:
            on_a_branch = _left_by_checkout(self.vault, path, seen_at)
            missing = [line for line in missing if line not in on_a_branch]
        if not missing:
            return file, copy
        # An owner who deletes entries leaves the first line of their batch; an old copy of the note lacks it.
        batches = list(BATCH_LINE.finditer(last))
        if batches and text.strip() and batches[-1][0].strip() not in text and self.now - seen_at < WEEK:
            file = file._replace(is_saved_over=True)
        if file.is_saved_over or _is_loss(last, text, missing, is_ours=file.is_ours):
            if not file.is_ours:
                waiting = tracking_of(self.history).files.get(path, TrackedFile()).gone
                gone = Gone(body(last).lstrip("\r\n"), "copy", note_name(path), self.now)
                keep_file(self.history, path, TrackedFile(path, gone=[*waiting, gone]))
            return file._replace(has_loss=True), copy._replace(lost=joined(lost, last))
        if file.is_ours and (fewer := len(text_lines(last)) - len(text_lines(text))) > 0:
            self.history.remember(f"An edit took {counted(fewer, 'line')} from {path}.", self.now, path)
            lost += "".join(f"{line}\n" for line in missing)
            missing = self._missing(lost, text, path)
            if len(missing) > _SMALL_EDIT_LINES and sum(map(len, missing)) > _SMALL_EDIT_SIZE:
                file = file._replace(has_loss=True)
        return file, copy._replace(lost=lost)

    def _missing(self, old: str, text: str, path: str) -> list[str]:
        """The lines of `old` that neither the file's `text` nor another file of the agent has."""
        present = set(text_lines(text))
        missing = [line for line in text_lines(body(old)) if line not in present]
        if not missing:
            return []
        vault = self.vault
        agent = self.agent
        for other in {*_archive_notes(vault, agent), *topic_files(vault, agent), agent.notes, agent.charter or path}:
            if other != path:
                with suppress(NoteError):  # what can't be read vouches for no line
                    present.update(text_lines(re.sub(_OUR_COPIES, "", self.read(other))))
        held = set(map(wording, present))
        own = own_lines(old)
        shown = masked_lines(old)
        missing = [line for line in missing if line not in own and wording(line) not in held]
        return [line for line in missing if shown.get(line) not in present]

    def _new_path(self, path: str, file: GuardedFile, new: Sequence[str]) -> str | None:
        last = body(self._copy(file).text)
        if not last:
            return None
        known = guarded_files(self.history)
        version = file.version or _ABSENT
        wanted = {path: Fingerprint(path, version, version[1], [*checksums(encode(last)[:100_000])])}
        places = self.vault.following.places
        matcher = Matcher(self.vault.root, wanted if file.is_ours else (), places.archive)
        for candidate in [*matcher.match(wanted, {*places.seen, *known}).values(), *new]:
            if candidate not in known and _keeps_most(last, self.read(candidate)):
                return candidate
        return None

    def _file(self, path: str, *, is_ours: bool) -> GuardedFile:
        if known := guarded_files(self.history).get(path):
            return known
        return GuardedFile(f"copies/{digest(f'{self.agent.name} {path} {self.now}')}", is_ours, note_name(path))

    def _copy(self, file: GuardedFile) -> Copy:
        text, lost, dismissed = restored(Copy, self.vault.state.read(file.copy))
        if not file.has_loss and not file.version:  # its loss has ended
            dismissed = joined(dismissed, lost)
            lost = ""
        return Copy(text, lost, dismissed if file.kept_until else "")

    def _store(self, path: str, file: GuardedFile, copy: Copy) -> None:
        self.vault.state.try_write(file.copy, copy._asdict())
        _keep(self.history, path, file)


def end_loss(history: AgentHistory, path: str, kept_until: float) -> None:
    """With no version, it is copied afresh."""
    file = guarded_files(history)[path]
    _keep(history, path, file._replace(version=(), has_loss=False, is_saved_over=False, kept_until=kept_until))


def joined(earlier: str, later: str) -> str:
    if not earlier:
        return later
    return earlier + padding(earlier) + lines_beyond(body(later), earlier)


def moved_lines(vault: Vault, agent: Agent, source: str, seen_at: float, lost_at: float) -> set[str]:
    """The wording of the lines that a change of branch took, or that vaultkeeper on another machine moved."""
    lines = _left_by_checkout(vault, source, seen_at)
    # A sync may bring the archive later than the file, so a loss that stands is asked about again.
    since = min(seen_at, lost_at) - _SYNC_LAG
    # What leaves a shared file goes to the archive of one of its agents.
    for each in vault.config.agents:
        if each.name == agent.name or any(layer.path == source for layer in each.prompt_layers):
            for path in _archive_notes(vault, each):
                with suppress(NoteError):  # what can't be read excuses nothing
                    if not _TEMPORARY.search(path) and vault.changed_at(path) >= since:
                        lines.update(text_lines(re.sub(_OUR_COPIES, "", vault.read(path))))
    return set(map(wording, lines))


def track_own_changes(locked: Locked, agents: Sequence[Agent], plan: Plan) -> None:
    """After a commit for these agents. What others did up to then is noted first; the rest is ours, and no loss."""
    names = {agent.name for agent in agents}
    for agent in locked.vault.config.agents:
        history = locked.history.of(agent)
        for change in plan.changes:
            if agent.name in names or change.path in guarded_files(history):
                Guard(locked, agent).note_own(change)
            if agent.name in names and own_properties(change.after, "recovered"):
                _forget_set_aside(history, set(text_lines(body(change.after))))
            for layer in agent.prompt_layers:
                file = tracking_of(history).files.get(layer.name)
                if layer.path and file and change.path in (layer.path, file.path):
                    _track_own_change(locked, agent, layer, change)


def lines_beyond(text: str, present: str) -> str:
    """Each line of `present` accounts for one that is equal. Blank lines stay with the line above them."""
    held = Counter(text_lines(present))
    lines = []
    is_kept = False
    for line in split_lines(text):
        if line.strip():
            held[line.rstrip("\r\n")] -= 1
            is_kept = held[line.rstrip("\r\n")] < 0
        if is_kept:
            lines.append(line)
    return "".join(lines)


def _track_own_change(locked: Locked, agent: Agent, layer: Layer, change: Change) -> None:
    history = locked.history.of(agent)
    snapshot = tracking_snapshot(locked, agent, {})
    is_notes = layer.name == "notes"
    before = change.before or ""
    if not is_notes:
        before = before.removeprefix("\ufeff")
    file = track(snapshot, layer, change.path, before, history, locked.now)
    is_shortened = not is_notes and len(change.after) < len(before) and not file.losses
    keep_file(history, layer.name, file._replace(text=change.after, superseded=digest(before) if is_shortened else ""))
    if file.gone:
        track(snapshot, layer, change.path, change.after, history, locked.now)
    # Undoing a put back takes a heading away again, and leaves the owner's marker as the loss had left it.
    markers = (*(history.durable_markers or ()), *(history.rolling_markers or ()))
    titles = {marker_key(e.strip("# ")) for e in text_lines(lines_beyond(before, change.after)) if e.startswith("#")}
    if is_notes and (names := [name for name in markers if marker_key(name) in titles]):
        history.excused_markers = sorted({*history.excused_markers, *names})


def _forget_set_aside(history: AgentHistory, saved: set[str]) -> None:
    """Text that a stale save erased is reported with its recovery note, and needs no second problem."""
    for layer, file in tracking_of(history).files.items():
        text = "".join(line for line in split_lines(file.text) if line.rstrip("\r\n") not in saved)
        keep_file(history, layer, file._replace(text=text, gone=[e for e in file.gone if not e.is_among(saved)]))


def _keep(history: AgentHistory, path: str, file: GuardedFile | None) -> None:
    files = {**guarded_files(history), path: file}
    history.keep_memo("guarded", Guarded({path: each for path, each in files.items() if each}))


def _archive_notes(vault: Vault, agent: Agent) -> list[str]:
    paths = []
    for archive in vault.archives(agent):
        with suppress(NoteError):  # the pass reports a folder that is not trusted or can't be read
            for name in vault.listing(vault.locate(archive.note("")).parent):
                if name.endswith(".md") and not name.startswith(".") and not is_conflict_copy(name):
                    paths.append(f"{archive.folder}/{name}")
    return paths


def _left_by_checkout(vault: Vault, path: str, since: float) -> set[str]:
    try:
        return left_by_checkout(vault.locate_source(path), int(since))
    except NoteError:
        return set()  # where git can't be asked, nothing is excused, so the loss is reported


def _is_loss(old: str, text: str, missing: Sequence[str], *, is_ours: bool) -> bool:
    """Claude Code edits its topic files all the time. Our notes are seldom edited, so less counts there."""
    if not _keeps_most(body(old), body(text)):
        return True
    is_cut_short = old.startswith(text) and (len(missing) > 1 or not text.endswith("\n"))
    has_shrunk = len(missing) > _SMALL_EDIT_LINES and len(old) - len(text) > _SMALL_EDIT_SIZE
    return is_ours and (is_cut_short or has_shrunk)


def _keeps_most(old: str, text: str) -> bool:
    words = set(_WORD.findall(old.lower()))
    return bool(text.strip()) and 2 * len(words.intersection(_WORD.findall(text.lower()))) >= len(words)
