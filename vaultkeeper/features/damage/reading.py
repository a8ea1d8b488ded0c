"""All that damage reads from the disk: the guarded notes, git, and what our own commits did.

Archive notes and Claude Code's topic files are guarded. They may be many and large, so each has its copy in a file of
the local state, and is read only when its size or time changed.
"""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

from vaultkeeper.config.settings import Agent, Layer
from vaultkeeper.config.trust import UntrustedError
from vaultkeeper.errors import NoteError
from vaultkeeper.features.damage.tracking import Gone, TrackedFile, keep_file, track, tracking_of, tracking_snapshot
from vaultkeeper.language.credentials import masked_lines
from vaultkeeper.markdown.frontmatter import marker_key
from vaultkeeper.markdown.text import body, digest, encode, padding, split_lines, text_lines
from vaultkeeper.note.plan import Change, Plan
from vaultkeeper.sources.guarded_files import Guarded, GuardedFile, guarded_files, note_name, topic_files
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import AgentHistory
from vaultkeeper.vault.journal import rename_in_journal
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.move_search import Fingerprint, Fingerprints, checksums, search_moves
from vaultkeeper.vault.places import chained, moved
from vaultkeeper.vault.reading import (
    LARGEST_ARCHIVE,
    MissingError,
    decode_leniently,
    is_conflict_copy,
    read_settled,
    version_of,
)
from vaultkeeper.wording import HOUR, counted

TAKEN_BY_OTHERS = ", removed by another writer"  # ends the title of our copies in the archive

_OUR_COPIES = rf"(?ms)^# From [^\n]*{TAKEN_BY_OTHERS}\r?$.*?(?=^# From |\Z)"
_TEMPORARY = re.compile(r" (?:last good|recovered \d{4}-.*)\.md\Z")  # the owner is told to delete these
_WORD = re.compile(r"\w{3,}")
_SMALL_EDIT_LINES = 5
_SMALL_EDIT_SIZE = 500
_SYNC_LAG = HOUR  # a synced note keeps the time at which the other machine wrote it
_ABSENT = [0, 0, 0]


class Guard:
    def __init__(self, locked: Locked, agent: Agent) -> None:
        self._vault = locked.vault
        self._agent = agent
        self._now = locked.now
        self._history = locked.history.of(agent)

    def look(self) -> None:
        """Takes note of what others did, before any change of ours."""
        known = guarded_files(self._history)
        archived = [path for path in _archive_notes(self._vault, self._agent) if not _TEMPORARY.search(path)]
        new = [path for path in (*archived, *topic_files(self._vault, self._agent)) if path not in known]
        for path in [*known, *new]:
            try:
                self._look_at(path, new, is_ours=path in archived)
            except UntrustedError:
                continue  # the pass reports every untrusted setting
            except NoteError as error:
                self._history.remember(f"A loss of text would go unnoticed. {error}", self._now)

    def note_own(self, change: Change) -> None:
        """What we take from a file is no loss."""
        path = change.path
        is_archived = any(posixpath.dirname(path) == each.folder for each in self._vault.archives(self._agent))
        if path not in guarded_files(self._history) and (not is_archived or _TEMPORARY.search(path)):
            return
        file, lost = self._compared(path, self._file(path, is_ours=True), change.before or "")
        if change.removes_file and not file.has_loss:
            self._vault.state.remove(file.copy)
            _keep(self._history, path, None)
        else:
            made = self._vault.written.get(self._vault.locate(path))
            self._store(path, file._replace(version=version_of(made) if made else ()), change.after, lost)

    def losses(self) -> dict[str, str]:
        """The text that each file had before its loss. A loss ends once all its lines are back, here or nearby."""
        found = {}
        for path, file in guarded_files(self._history).items():
            if file.has_loss:
                text, lost = self._copy(file)
                if self._missing(lost, text, path) or not (lost or text):
                    found[path] = lost
                else:
                    forget_losses(self._history, [path])
        return found

    def read(self, path: str) -> str:
        try:
            real = self._vault.locate(path)
        except UntrustedError:
            real = self._vault.locate_source(path, self._agent.implied_search)
        try:
            return decode_leniently(read_settled(real, path, LARGEST_ARCHIVE))
        except MissingError:
            return ""

    def _look_at(self, path: str, new: Sequence[str], *, is_ours: bool) -> None:
        file = self._file(path, is_ours=is_ours)
        try:
            version = version_of(os.stat(os.path.join(self._vault.root, path)))
        except OSError:
            version = _ABSENT  # unless it is gone, reading it names the cause
        if version == file.version:
            return
        text = self.read(path)
        if version == _ABSENT and (new_path := self._new_path(path, file, new)):
            rename_in_journal(self._vault.state, {path: new_path}, {})
            self._vault.following.moves = chained(self._vault.following.moves, {path: new_path})
            _keep(self._history, path, None)
            _keep(self._history, new_path, file._replace(was_moved=True))
            self._look_at(new_path, (), is_ours=is_ours)
        else:
            file, lost = self._compared(path, file, text)
            self._store(path, file._replace(version=version), text, lost)

    def _compared(self, path: str, file: GuardedFile, text: str) -> tuple[GuardedFile, str]:
        """With the text that it has lost, or that small edits have taken so far."""
        last, lost = self._copy(file)
        missing = self._missing(last, text, path)
        if missing and file.version:
            on_a_branch = _left_by_checkout(self._vault, path, file.version[1] / 10**9)
            missing = [line for line in missing if line not in on_a_branch]
        if not missing:
            return file, lost
        if _is_loss(last, text, missing, is_ours=file.is_ours):
            if not file.is_ours:
                self._queue_copy(path, last)
            lost += padding(lost) + lines_beyond(body(last), lost) if lost else last
            return file._replace(has_loss=True), lost
        if file.is_ours and (fewer := len(text_lines(last)) - len(text_lines(text))) > 0:
            self._history.remember(f"An edit took {counted(fewer, 'line')} from {path}.", self._now, path)
            lost += "".join(f"{line}\n" for line in missing)
            missing = self._missing(lost, text, path)
            if len(missing) > _SMALL_EDIT_LINES and sum(map(len, missing)) > _SMALL_EDIT_SIZE:
                file = file._replace(has_loss=True)
        return file, lost

    def _queue_copy(self, path: str, text: str) -> None:
        waiting = tracking_of(self._history).files.get(path, TrackedFile()).gone
        copy = Gone(body(text).lstrip("\r\n"), "copy", note_name(path), self._now)
        keep_file(self._history, path, TrackedFile(path, gone=[*waiting, copy]))

    def _missing(self, old: str, text: str, path: str) -> list[str]:
        """The lines of `old` that neither the file's `text` nor another file of the agent has."""
        present = set(text_lines(text))
        missing = [line for line in text_lines(body(old)) if line not in present]
        if not missing:
            return []
        from vaultkeeper.note.verify import own_lines, wording

        vault = self._vault
        agent = self._agent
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
        last = body(self._copy(file)[0])
        if not last:
            return None
        known = guarded_files(self._history)
        version = file.version or _ABSENT
        fingerprints = Fingerprints(
            {path: Fingerprint(path, version, version[1], [*checksums(encode(last)[:100_000])])}
        )
        places = self._vault.following.places
        places = places._replace(seen=[*places.seen, *known])
        moves = search_moves(self._vault.root, [path], places, fingerprints, path if file.is_ours else "")
        for candidate in [moved(path, moves), *new]:
            if candidate not in known and _keeps_most(last, self.read(candidate)):
                return candidate
        return None

    def _file(self, path: str, *, is_ours: bool) -> GuardedFile:
        if known := guarded_files(self._history).get(path):
            return known
        return GuardedFile(f"copies/{digest(f'{self._agent.name} {path} {self._now}')}", is_ours, note_name(path))

    def _copy(self, file: GuardedFile) -> tuple[str, str]:
        """Its text as last seen, and the text that it has lost."""
        stored = self._vault.state.read(file.copy)
        return stored.get("text", ""), stored.get("lost", "") if file.has_loss or file.version else ""

    def _store(self, path: str, file: GuardedFile, text: str, lost: str) -> None:
        self._vault.state.try_write(file.copy, {"text": text, "lost": lost})
        _keep(self._history, path, file)


def forget_losses(history: AgentHistory, paths: Iterable[str]) -> None:
    """With no version, each is copied afresh, which drops the lost text."""
    for path in paths:
        _keep(history, path, guarded_files(history)[path]._replace(version=(), has_loss=False))


def moved_lines(vault: Vault, agent: Agent, source: str, seen_at: float, lost_at: float) -> set[str]:
    """The wording of the lines that a change of branch took, or that vaultkeeper on another machine moved."""
    from vaultkeeper.note.verify import wording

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


def track_own_changes(locked: Locked, plan: Plan) -> None:
    """After a commit. Whatever others did up to then is noted first; the rest is ours, and never a loss."""
    for agent in locked.vault.config.agents:
        history = locked.history.of(agent)
        recovered = locked.vault.archive(agent).note("recovered ").removesuffix(".md")
        for change in plan.changes:
            Guard(locked, agent).note_own(change)
            if change.path.startswith(recovered):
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
    from vaultkeeper.vault.git import left_by_checkout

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
