"""An editor that had a note open before we added to it erases our text with its next save. This watches for that."""

from collections import Counter
from collections.abc import Callable, Collection

from vaultkeeper.change.operation import Operation
from vaultkeeper.change.written_files import (
    archived_lines,
    at_the_end,
    late_text_plan,
    recovery_notes,
    setting_aside,
    written_notes,
)
from vaultkeeper.config.settings import Agent
from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.frontmatter import body_start
from vaultkeeper.markdown.text import body, digest, ended, split_lines, text_lines
from vaultkeeper.note.plan import Plan, Transfer, removing
from vaultkeeper.note.verify import ERASED_AGAIN, ERASED_IN_ARCHIVE, ERASED_INTRO, own_lines, wording
from vaultkeeper.vault import journal
from vaultkeeper.vault.journal import Added, Archived, PutBack
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.state import by_name, restored
from vaultkeeper.wording import MINUTE, WEEK

_RACE_WINDOW = MINUTE  # erased this soon, it was a stale save; later, it may have been the owner's choice
_CLOCK_SLACK = 2  # some disks round file times
_ARCHIVE = "archive"  # the origin of text that was undone or restored


class StaleSaves:
    def __init__(self, locked: Locked, agent: Agent) -> None:
        self._locked = locked
        self._vault = locked.vault
        self._agent = agent
        self._now = locked.now
        self._forgotten = min(locked.now, locked.vault.state.sure_time) - WEEK  # what is older is watched no more
        self._name = f"added/{digest(agent.name)}"

    def watch_text(self, path: str, text: str, origin: str, replaced: str = "") -> None:
        """Before text is put back. `replaced` is the unfinished line that it completes."""
        watched = self._load()
        _forget(watched, path, text_lines(replaced))
        others = (e for e in watched.put_back if origin == _ARCHIVE or (e.path, e.origin) != (path, origin))
        watched.put_back = [*others, PutBack(path, text, self._now, origin)]
        self._vault.state.write(self._name, by_name(watched), durable=True)

    def watch_returns(self, plan: Plan) -> None:
        """Before text returns from the archive, which then no longer has it."""
        if not any(self._is_ours(change.path) for change in plan.changes):
            return
        sources = set(filter(self._is_ours, {each.source or "" for each in plan.transfers}))
        # If text that was put back goes again, that is one loss, and not a stale save as well.
        sources.discard(self._vault.archive(self._agent).last_good_note)
        returning = {each.destination for each in plan.transfers if each.source in sources and not each.is_held}
        for change in plan.changes:
            if change.path in returning and not self._vault.is_archived(change.path):
                # Markers and our own syntax may rightly change again.
                properties = text_lines(change.after[: body_start(change.after)])
                ours = {*properties, *own_lines(change.after, change.path)}
                returned = "".join(ended(edit.text) for edit in change.edits)
                self.watch_text(change.path, _lines_outside(returned, ours), _ARCHIVE)

    def watch_departures(self, plan: Plan, record: str) -> None:
        """After the commit."""
        watched = self._load()
        for path in {each.path for each in watched.put_back}:
            _forget(watched, path, {e for t in plan.transfers if t.source == path for e in text_lines(t.text)})
        for change in (change for change in plan.changes if self._is_ours(change.path)):
            if record and len(change.after) > len(change.before or ""):
                watched.batches.append(Archived(change.path, self._now, record))
            if made := self._vault.written.get(self._vault.locate(change.path)):
                watched.versions[change.path] = [made.st_mtime_ns, made.st_size]
        self._store(watched)

    def archive_notes(self) -> set[str]:
        """Those in which `repair` looks for lately archived text."""
        return {batch.path for batch in self._load().batches}

    def repair(self, carry_out: Callable[[Operation], None]) -> None:
        """Text is watched for a week, and looked for once more before it is forgotten."""
        watched = self._load()
        if not watched.put_back and not watched.batches:
            return
        for path in dict.fromkeys(each.path for each in watched.put_back):
            self._repair_note(watched, path, carry_out)
        for path in dict.fromkeys(each.path for each in watched.batches):
            try:
                self._check_archive(watched, path, carry_out)
            except NoteError as error:
                message = f"Recently archived entries could not be checked. {error}"
                self._locked.history.of(self._agent).remember(message, self._now)
        watched.batches = [each for each in watched.batches if each.at > self._forgotten]
        self._store(watched)

    def clear_needless_notes(self, carry_out: Callable[[Operation], None]) -> None:
        """A recovery note of erased text goes once an undo or a sync has brought all of it back."""
        vault = self._vault
        for path in filter(vault.exists, recovery_notes(vault, self._agent)):
            try:
                text = vault.read(path)
                erased, intros = ERASED_INTRO.subn("", body(text))
                home = self._file_with(erased) if intros else None
            except NoteError:
                continue  # the note stays, and is reported as long as it does
            if home:
                carry_out(Operation("recovery", Plan((removing(path, text),), (Transfer(erased, path, home, True),))))

    def _file_with(self, text: str) -> str | None:
        for path in written_notes(self._vault, self._agent, self._locked.history.of(self._agent)).values():
            if Counter(text_lines(text)) <= Counter(text_lines(self._vault.read_if_present(path) or "")):
                return path
        return None

    def _repair_note(self, watched: Added, path: str, carry_out: Callable[[Operation], None]) -> None:
        note = self._vault.read_if_present(path)
        if note is None or not note.removeprefix("\ufeff").strip():
            return  # that is reported as a loss, and the text stays remembered
        safe = set(text_lines(note.removeprefix("\ufeff")))
        own = [each for each in watched.put_back if each.path == path]
        absent = [each for each in own if not safe.issuperset(text_lines(each.text))]
        if absent:
            # After an undo that was cut short, the text is still in an archive note of any age.
            since = min(0 if each.origin == _ARCHIVE else each.at for each in absent)
            safe |= archived_lines(self._vault, self._agent, since - _CLOCK_SLACK)
        recent = {}
        older = ""
        for each in absent:
            erased = _lines_outside(each.text, safe)
            if each.origin == _ARCHIVE:
                # Whoever undoes a rotation may well mean to weed the entries; a stale save takes them all.
                if 2 * len(text_lines(erased)) > len(text_lines(each.text)):
                    older += erased
            elif erased and self._agent.rotate and self._now - each.at < _RACE_WINDOW:
                recent[each] = erased
            else:
                older += erased
        if older:
            carry_out(setting_aside(self._locked, self._agent, path, older, ERASED_AGAIN))
        if recent:
            edit = at_the_end(note, "".join(recent.values()))
            carry_out(Operation("recovery", late_text_plan(path, note, edit)))
        done = {*absent, *(each for each in own if each.at <= self._forgotten)} - {*recent}
        watched.put_back = [each for each in watched.put_back if each not in done]
        self._store(watched)

    def _check_archive(self, watched: Added, path: str, carry_out: Callable[[Operation], None]) -> None:
        """An owner who deletes entries leaves the batch's first line; an old copy of the archive note lacks it."""
        if not self._vault.exists(path) or not (real := self._vault.locate(path)).exists():
            return
        version = [real.stat().st_mtime_ns, real.stat().st_size]
        if version == watched.versions.get(path):
            return
        archive = self._vault.read(path)
        if not archive.strip():
            return  # that is reported as a loss, with its text
        marks = own_lines(archive)
        held = set(map(wording, text_lines(archive)))
        erased = []
        for batch in [each for each in watched.batches if each.path == path]:
            if not (record := journal.load(self._vault, batch.record)):
                continue  # it was undone
            added = "".join(edit.text for change in record.changes if change.path == path for edit in change.edits)
            if next((line for line in text_lines(added) if line.startswith("%% vaultkeeper")), None) in marks:
                continue
            moved = [each for each in record.transfers if each.destination == path and each.source]
            sources = (self._vault.read_if_present(each) or "" for each in {each.source or "" for each in moved})
            safe = {*held, *(wording(line) for text in sources for line in text_lines(text))}
            erased += [ended(e.text) for e in moved if not safe.issuperset(map(wording, text_lines(e.text)))]
            watched.batches.remove(batch)
        if erased:
            carry_out(setting_aside(self._locked, self._agent, path, "".join(erased), ERASED_IN_ARCHIVE))
        watched.versions[path] = version

    def _is_ours(self, path: str) -> bool:
        return any(path.startswith(each.folder + "/") for each in self._vault.archives(self._agent))

    def _load(self) -> Added:
        return restored(Added, self._vault.state.read(self._name))

    def _store(self, watched: Added) -> None:
        paths = {each.path for each in watched.batches}
        watched.versions = {path: version for path, version in watched.versions.items() if path in paths}
        self._vault.state.try_write(self._name, by_name(watched))


def _forget(watched: Added, path: str, lines: Collection[str]) -> None:
    rest = (e._replace(text=_lines_outside(e.text, lines)) if e.path == path else e for e in watched.put_back)
    watched.put_back = [each for each in rest if each.text]


def _lines_outside(text: str, safe: Collection[str]) -> str:
    missing = [line for line in split_lines(text) if line.strip() and line.rstrip("\r\n") not in safe]
    return text if len(missing) == len(text_lines(text)) else "".join(missing)
