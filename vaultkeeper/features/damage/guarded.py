"""The notes beside an agent's memory whose text is guarded: its archive, and Claude Code's topic files.

The local state holds a copy of each. A file is read, and compared with its copy, only when its size or time changed.
"""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

from vaultkeeper.config.settings import Agent
from vaultkeeper.config.trust import UntrustedError
from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.text import body, digest, encode, padding, split_lines, text_lines
from vaultkeeper.note.plan import Change
from vaultkeeper.sources.guarded_files import Guarded, GuardedFile, guarded_files, note_name, topic_files
from vaultkeeper.vault.history import AgentHistory
from vaultkeeper.vault.journal import rename_in_journal
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.move_search import Fingerprint, Fingerprints, checksums
from vaultkeeper.vault.places import chained, moved
from vaultkeeper.vault.reading import (
    LARGEST_ARCHIVE,
    MissingError,
    decode_leniently,
    is_conflict_copy,
    read_settled,
    version_of,
)
from vaultkeeper.wording import counted

_TEMPORARY = re.compile(r" (?:last good|recovered \d{4}-.*)\.md\Z")  # the owner is told to delete these
_WORD = re.compile(r"\w{3,}")
_SMALL_EDIT_LINES = 5
_SMALL_EDIT_SIZE = 500
_ABSENT = [0, 0, 0]


def forget_losses(history: AgentHistory, paths: Iterable[str]) -> None:
    """With no version, each is copied afresh, which drops the lost text."""
    files = dict(guarded_files(history))
    for path in paths:
        files[path] = files[path]._replace(version=(), has_loss=False)
    history.keep_memo("guarded", Guarded(files))


class Guard:
    def __init__(self, locked: Locked, agent: Agent) -> None:
        self._vault, self._agent, self._now = locked.vault, agent, locked.now
        self._history = locked.history.of(agent)

    def look(self) -> None:
        """Takes note of what others did, before any change of ours."""
        known, archived = guarded_files(self._history), self._archived()
        listed = [path for path in archived if not _TEMPORARY.search(path)] + topic_files(self._vault, self._agent)
        new = [path for path in listed if path not in known]
        for path in [*known, *new]:
            try:
                self._look_at(path, new, is_ours=path in archived)
            except UntrustedError:
                continue  # the pass reports every untrusted setting
            except NoteError as error:
                self._history.remember(f"A loss of text would go unnoticed. {error}", self._now)

    def note_own(self, change: Change) -> None:
        """After a commit. What we take from a file is no loss."""
        path, file = change.path, guarded_files(self._history).get(change.path)
        is_archived = any(posixpath.dirname(path) == each.folder for each in self._vault.archives(self._agent))
        if file is None and (not is_archived or _TEMPORARY.search(path)):
            return
        file, lost = self._compared(path, file or self._new(path, is_ours=True), change.before or "")
        if change.removes_file and not file.has_loss:
            self._vault.state.remove(file.copy)
            self._keep(path, None)
        else:
            made = self._vault.written.get(self._vault.locate(path))
            self._store(path, file._replace(version=version_of(made) if made else ()), change.after, lost)

    def losses(self) -> dict[str, str]:
        """The text that each file had before its loss. A loss ends once all its lines are back, here or nearby."""
        found = {}
        for path, file in guarded_files(self._history).items():
            if not file.has_loss:
                continue
            text, lost = self._copy(file)
            if self._missing(lost, text, path) or not (lost or text):
                found[path] = lost
            else:
                forget_losses(self._history, [path])
        return found

    def read(self, path: str) -> str:
        try:
            real = self._vault.readable(self._vault.locate(path))
        except UntrustedError:
            real = self._vault.locate_source(path, self._agent.implied_search)
        try:
            return decode_leniently(read_settled(real, path, LARGEST_ARCHIVE))
        except MissingError:
            return ""

    def _look_at(self, path: str, new: Sequence[str], *, is_ours: bool) -> None:
        file = guarded_files(self._history).get(path) or self._new(path, is_ours=is_ours)
        try:
            version = version_of(os.stat(os.path.join(self._vault.root, path)))
        except OSError:
            version = _ABSENT  # unless it is gone, reading it names the cause
        if version == file.version:
            return
        text = self.read(path)
        if version == _ABSENT and (new_path := self._new_path(path, file, new)):
            moves, following = {path: new_path}, self._vault.following
            rename_in_journal(self._vault.state, moves, {})
            following.moves = chained(following.moves, moves)
            self._keep(path, None)
            self._keep(new_path, file._replace(was_moved=True))
            self._look_at(new_path, (), is_ours=is_ours)
        else:
            file, lost = self._compared(path, file, text)
            self._store(path, file._replace(version=version), text, lost)

    def _compared(self, path: str, file: GuardedFile, text: str) -> tuple[GuardedFile, str]:
        """With all the text that it has lost."""
        last, lost = self._copy(file)
        missing = self._missing(last, text, path)
        if missing and file.version:
            from vaultkeeper.vault.git import left_by_checkout

            with suppress(NoteError):  # where git can't be asked, nothing is excused
                on_a_branch = left_by_checkout(self._vault.locate_source(path), file.version[1] // 10**9)
                missing = [line for line in missing if line not in on_a_branch]
        if missing and _is_loss(last, text, missing, is_ours=file.is_ours):
            lost = lost + padding(lost) + lines_beyond(body(last), lost) if lost else last
            return file._replace(has_loss=True), lost
        if missing and file.is_ours and (fewer := len(text_lines(last)) - len(text_lines(text))) > 0:
            self._history.remember(f"An edit took {counted(fewer, 'line')} from {path}.", self._now, path)
        return file, lost

    def _missing(self, old: str, text: str, path: str) -> list[str]:
        """The lines of `old` that neither the file's `text` nor another file of the agent has."""
        present = set(text_lines(text))
        missing = [line for line in text_lines(body(old)) if line not in present]
        if not missing:
            return []
        from vaultkeeper.note.verify import own_lines, wording

        others = {*self._archived(), *topic_files(self._vault, self._agent), self._agent.notes, self._agent.charter}
        for other in filter(None, others - {path}):
            with suppress(NoteError):  # what can't be read vouches for no line
                present.update(text_lines(self.read(other)))
        held, own = set(map(wording, present)), own_lines(old)
        return [line for line in missing if line not in own and wording(line) not in held]

    def _new_path(self, path: str, file: GuardedFile, new: Sequence[str]) -> str | None:
        from vaultkeeper.vault.move_search import search_moves

        vault, known = self._vault, guarded_files(self._history)
        last = body(self._copy(file)[0])
        if not last:
            return None
        version = file.version or _ABSENT
        fingerprint = Fingerprint(path, version, version[1], [*checksums(encode(last)[:100_000])])
        places = vault.following.places._replace(seen=[*vault.following.places.seen, *known])
        moves = search_moves(
            vault.root, [path], places, Fingerprints({path: fingerprint}), path if file.is_ours else ""
        )
        for candidate in [moved(path, moves), *new]:
            if candidate not in known and _keeps_most(last, self.read(candidate)):
                return candidate
        return None

    def _archived(self) -> list[str]:
        paths = []
        for archive in self._vault.archives(self._agent):
            with suppress(NoteError):  # the pass reports a folder that is not trusted or can't be read
                for name in self._vault.listing(self._vault.locate(archive.note("")).parent):
                    if name.endswith(".md") and not name.startswith(".") and not is_conflict_copy(name):
                        paths.append(f"{archive.folder}/{name}")
        return paths

    def _new(self, path: str, *, is_ours: bool) -> GuardedFile:
        return GuardedFile(f"copies/{digest(f'{self._agent.name} {path} {self._now}')}", is_ours, note_name(path))

    def _copy(self, file: GuardedFile) -> tuple[str, str]:
        """Its text as last seen, and the text that it has lost."""
        stored = self._vault.state.read(file.copy)
        return stored.get("text", ""), stored.get("lost", "") if file.has_loss else ""

    def _store(self, path: str, file: GuardedFile, text: str, lost: str) -> None:
        self._vault.state.try_write(file.copy, {"text": text, "lost": lost})
        self._keep(path, file)

    def _keep(self, path: str, file: GuardedFile | None) -> None:
        files = {**guarded_files(self._history), path: file}
        self._history.keep_memo("guarded", Guarded({path: each for path, each in files.items() if each}))


def lines_beyond(text: str, present: str) -> str:
    """Each line of `present` accounts for one that is equal. Blank lines stay with the line above them."""
    held, lines, is_kept = Counter(text_lines(present)), [], False
    for line in split_lines(text):
        if line.strip():
            held[line.rstrip("\r\n")] -= 1
            is_kept = held[line.rstrip("\r\n")] < 0
        if is_kept:
            lines.append(line)
    return "".join(lines)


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
