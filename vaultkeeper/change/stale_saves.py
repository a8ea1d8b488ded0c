"""An editor that had a note open before we added to it erases our text with its next save. This watches for that.

An archive note needs no such watch, as damage keeps a copy of each.
"""

from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress

from vaultkeeper.change.operation import Operation
from vaultkeeper.change.written_files import AgentFiles, at_the_end, late_text_plan
from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.frontmatter import body_start
from vaultkeeper.markdown.text import body, digest, ended, split_lines, text_lines
from vaultkeeper.note.plan import Plan, Transfer, removing
from vaultkeeper.note.verify import ERASED_AGAIN, ERASED_INTRO, own_lines
from vaultkeeper.vault.journal import Added, PutBack
from vaultkeeper.vault.state import by_name, restored
from vaultkeeper.wording import MINUTE, WEEK

_RACE_WINDOW = MINUTE  # erased this soon, it was a stale save; later, it may have been the owner's choice
_CLOCK_SLACK = 2  # some disks round file times
_ARCHIVE = "archive"  # the origin of text that was undone or restored


class StaleSaves(AgentFiles):
    def watch_text(self, path: str, text: str, origin: str, replaced: str = "") -> None:
        """Before text is put back. `replaced` is the unfinished line that it completes."""
        watched = [each for each in self._load() if origin == _ARCHIVE or (each.path, each.origin) != (path, origin)]
        watched = [*_without(watched, path, replaced), PutBack(path, text, self.now, origin)]
        self.vault.state.write(self._name, by_name(Added(watched)), durable=True)

    def watch_returns(self, plan: Plan) -> None:
        """Before text returns from the archive, which then no longer has it."""
        folders = tuple(each.folder + "/" for each in self.vault.archives(self.agent))
        sources = {change.path for change in plan.changes if change.path.startswith(folders)}
        # If text that was put back goes again, that is one loss, and not a stale save as well.
        sources.discard(self.vault.archive(self.agent).last_good_note)
        returning = {each.destination for each in plan.transfers if each.source in sources and not each.is_held}
        for change in plan.changes:
            if change.path in returning and not self.vault.is_archived(change.path):
                # Markers and our own syntax may rightly change again.
                properties = text_lines(change.after[: body_start(change.after)])
                ours = {*properties, *own_lines(change.after, change.path)}
                start = body_start(change.before or "")
                returned = "".join(ended(edit.text) for edit in change.edits if edit.start >= start)
                self.watch_text(change.path, _lines_outside(returned, ours), _ARCHIVE)

    def watch_departures(self, plan: Plan) -> None:
        """After the commit."""
        watched = self._load()
        for change in plan.changes:
            if any(each.path == change.path for each in watched):
                gone = Counter(text_lines(body(change.before or ""))) - Counter(text_lines(body(change.after)))
                watched = _without(watched, change.path, "\n".join(gone))
                self._store(watched)

    def repair(self, carry_out: Callable[[Operation], None]) -> None:
        for path in dict.fromkeys(each.path for each in self._load()):
            note = self.vault.read_if_present(path) or ""
            if note.removeprefix("\ufeff").strip():  # or it is reported as a loss, and the text stays remembered
                self._repair_note(path, note, carry_out)
        # A recovery note of erased text goes once an undo or a sync has brought all of it back.
        for path in filter(self.vault.exists, self.recovery_notes()):
            home = None
            with suppress(NoteError):  # the note stays, and is reported as long as it does
                text = self.vault.read(path)
                erased, intros = ERASED_INTRO.subn("", body(text))
                home = intros and self._file_with(erased)
            if home:
                carry_out(Operation("recovery", Plan((removing(path, text),), (Transfer(erased, path, home, True),))))

    def _file_with(self, text: str) -> str | None:
        for path in self.written_notes().values():
            if Counter(text_lines(text)) <= Counter(text_lines(self.vault.read_if_present(path) or "")):
                return path
        return None

    def _repair_note(self, path: str, note: str, carry_out: Callable[[Operation], None]) -> None:
        """Text is watched for a week, and looked for once more before it is forgotten."""
        watched = self._load()
        forgotten = min(self.now, self.vault.state.sure_time) - WEEK
        safe = set(text_lines(note.removeprefix("\ufeff")))
        absent = [each for each in watched if each.path == path and not safe.issuperset(text_lines(each.text))]
        if absent:
            # After an undo that was cut short, the text is still in an archive note of any age.
            since = min(0 if each.origin == _ARCHIVE else each.at for each in absent)
            safe |= self.archived_lines(since - _CLOCK_SLACK)
        recent = ""
        older = ""
        done = [each for each in watched if each.path == path and each.at <= forgotten]
        for each in absent:
            erased = _lines_outside(each.text, safe)
            if erased and each.origin != _ARCHIVE and self.agent.rotate and self.now - each.at < _RACE_WINDOW:
                recent += erased
                continue
            done.append(each)
            # Whoever undoes a rotation may well mean to weed the entries; a stale save takes them all.
            if each.origin != _ARCHIVE or 2 * len(text_lines(erased)) > len(text_lines(each.text)):
                older += erased
        if older:
            carry_out(self.setting_aside(path, older, ERASED_AGAIN))
        if recent:
            carry_out(Operation("recovery", late_text_plan(path, note, at_the_end(note, recent))))
        self._store([each for each in watched if each not in done])

    @property
    def _name(self) -> str:
        return f"added/{digest(self.agent.name)}"

    def _load(self) -> list[PutBack]:
        return restored(Added, self.vault.state.read(self._name)).put_back

    def _store(self, watched: list[PutBack]) -> None:
        self.vault.state.try_write(self._name, by_name(Added(watched)))


def _without(watched: list[PutBack], path: str, text: str) -> list[PutBack]:
    lines = set(text_lines(text))
    rest = (each._replace(text=_lines_outside(each.text, lines)) if each.path == path else each for each in watched)
    return [each for each in rest if each.text]


def _lines_outside(text: str, safe: Collection[str]) -> str:
    missing = [line for line in split_lines(text) if line.strip() and line.rstrip("\r\n") not in safe]
    return text if len(missing) == len(text_lines(text)) else "".join(missing)
