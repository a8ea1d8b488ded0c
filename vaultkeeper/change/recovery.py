"""Bringing back what others wrote to a file after a commit had displaced it."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager

from vaultkeeper.change.operation import Operation
from vaultkeeper.change.stale_saves import StaleSaves
from vaultkeeper.change.written_files import at_the_end, late_text_plan
from vaultkeeper.config.settings import NOTE_SUFFIXES, Agent
from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.escape import LINK_LINE
from vaultkeeper.markdown.frontmatter import body_start
from vaultkeeper.markdown.text import body, decode, encode, split_lines, text_lines
from vaultkeeper.note.plan import Change, Edit
from vaultkeeper.vault.displaced import Displaced, finish_replacing, let_go, sweep_drafts
from vaultkeeper.vault.history import Event
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.privacy import follow_modes
from vaultkeeper.vault.reading import LARGEST_ARCHIVE, read_bytes
from vaultkeeper.vault.system import is_in_use, is_writable, patiently
from vaultkeeper.wording import HOUR, WEEK, cause

_STILL_WRITING = 5
_LINES_TRIED = 4


class Recovery(StaleSaves):
    def __init__(self, locked: Locked, agent: Agent, carry_out: Callable[[Operation], None]) -> None:
        super().__init__(locked, agent)
        self._carry_out = carry_out
        self._has_tidied = False

    def bring_back(self) -> None:
        with _failing_clearly("put back"):
            if finish_replacing(self.displaced_files()):
                self.vault.forget_listings()
        if not self._has_tidied:
            self._tidy()
        with _failing_clearly("read"):
            for path, displaced in self._readable():
                self._read_on(path, displaced)
            self.repair(self._carry_out)
        if self.vault.cautions:
            for real, path in self.written_notes().items():
                if caution := self.vault.cautions.pop(real, None):
                    self.history.remember(caution.format(path), self.now)

    def account_for_saved(self, changes: Sequence[Change]) -> None:
        """Late text that a stale save has brought to a note can be recognised only until we change that note."""
        texts = {change.path: change.before or "" for change in changes}
        if not texts:
            return
        with _failing_clearly("read"):
            for path, displaced in self._readable():
                if path in texts and displaced.path.stat().st_size > displaced.size:
                    content = _content(displaced)
                    if not displaced.was_never_displaced() and _is_saved_again(texts[path], content, displaced.size):
                        displaced.account_for(content)
                        self.vault.forget_listings()

    def _readable(self) -> list[tuple[str, Displaced]]:
        return [(path, displaced) for displaced, path in self.displaced_files().items() if self._can_read(displaced)]

    def _tidy(self) -> None:
        self._has_tidied = True
        with _failing_clearly("tidied"):
            for folder in filter(is_writable, self.written_folders()):
                names = self.vault.listing(folder)
                sweep_drafts(folder, names)
                if any(name.endswith(".displaced1") for name in names):
                    from vaultkeeper.vault.migrations import hide_old_displaced

                    hide_old_displaced(self.vault, folder)
            paths = self.displaced_files()
            strays = self.stray_files()
            files = [each for each in (*paths, *strays) if is_writable(each.path.parent) and self._can_read(each)]
            # No pass finishes these, as their note is not known here, and they may be its only copy.
            for draft in [each for each in files if each.is_halfway()]:
                files = [each for each in files if each.path not in (draft.path, draft.aside)]
                self._notice(f"A pass was cut short as it replaced {draft.note.name}. Its text is in {draft.aside}")
            for unused in [each for each in files if each.was_never_displaced()]:
                files.remove(unused)
                patiently(unused.path.unlink)
            # Programs keep an agent's own files open, but not its archive.
            now = min(time.time(), self.vault.state.sure_time)
            let_go(files, now, lambda displaced: not self.vault.is_archived(paths.get(displaced, "")))
            for stray in strays:
                if stray in files and stray.path.exists():
                    self._report_unknown_text(stray)
            follow_modes(self.vault, self.agent, {each.path: path for each, path in paths.items()})

    def _can_read(self, displaced: Displaced) -> bool:
        """One that can't be read is kept, and holds nothing up."""
        try:
            with displaced.path.open("rb") as file:
                file.read(1)
        except FileNotFoundError:
            return False  # a sync client has removed it
        except OSError as error:
            self._notice(f"A replaced copy of {displaced.note.name} can't be read ({cause(error)}): {displaced.path}")
            return False
        return True

    def _report_unknown_text(self, stray: Displaced) -> None:
        content = _content(stray)
        if stray.is_accounted_for(content):
            return
        late = decode(content[stray.size :]) if stray.starts(content) else body(decode(content))
        known = {*text_lines(self.vault.read_if_present(self.agent.notes) or "")}
        known |= self.archived_lines(stray.at_ms / 1000 - WEEK)
        if any(line not in known and not LINK_LINE.match(line) for line in text_lines(late[: late.rfind("\n") + 1])):
            self._notice(
                f"An old copy of {stray.note.name} holds text that is not in the notes. It came by a copy or a sync, "
                f"or its note is no longer kept, so it is not put back. Take what you need, then delete {stray.path}"
            )

    def _notice(self, message: str) -> None:
        self.history.add_event(Event(self.now + HOUR, message))

    def _read_on(self, path: str, displaced: Displaced) -> None:
        if displaced.was_never_displaced():
            return
        # Asked before the read, as a writer may finish and leave in between.
        is_free = displaced.is_held() is False
        content = _content(displaced)
        if displaced.intent:
            self.vault.forget_listings()
            displaced = displaced.settle(content, encode(self.vault.read_if_present(path) or ""))
        if not is_free and abs(time.time() - displaced.path.stat().st_mtime) < _STILL_WRITING:
            if displaced.starts(content):
                content = content[: max(content.rfind(b"\n") + 1, displaced.size)]
            elif len(content) < displaced.size or not content.endswith(b"\n"):
                return  # half of a save in place
        if displaced.has_no_news(content):
            return
        self.vault.forget_listings()
        self._put_back(path, displaced, content).account_for(content)

    def _put_back(self, path: str, displaced: Displaced, content: bytes) -> Displaced:
        may_change = path.lower().endswith(NOTE_SUFFIXES) and (self.agent.rotate or path != self.agent.notes)
        note = self.vault.read_if_present(path) if may_change else None
        edits = None if note is None else self._place(note, displaced, content)
        if edits is None:
            late = content[displaced.size :] if displaced.starts(content) else content
            why = "was saved while vaultkeeper replaced the note"
            self._carry_out(self.setting_aside(path, decode(late), why))
        elif note is not None and edits:
            plan = late_text_plan(path, note, edits[0])
            unfinished = note[edits[0].start : edits[0].end]
            self.watch_text(path, edits[0].text, f"{displaced.at_ms}-{displaced.size}", unfinished)
            displaced = displaced.intend(content, encode(plan.changes[0].after))
            self._carry_out(Operation("recovery", plan))
        return displaced

    def _place(self, note: str, displaced: Displaced, content: bytes) -> list[Edit] | None:
        """At most one edit; None if the late text has no sure place."""
        if _is_saved_again(note, content, displaced.size):
            return []
        is_new_copy = displaced.size == 0 and _has_most_lines(decode(content), note)
        if displaced.starts(content) and not is_new_copy:
            unfinished = content[: displaced.size].rpartition(b"\n")[2]
            return [at_the_end(note, decode(content[displaced.size :]), decode(unfinished))]
        archived = self.archived_lines(displaced.at_ms / 1000 - WEEK)
        if is_new_copy:  # it was saved while the note was aside, so what the saver started from is not known
            return _place_save(note, decode(content), archived, len(content), lambda _: False)
        return _place_save(note, decode(content), archived, displaced.size, displaced.starts)


def _has_most_lines(text: str, note: str) -> bool:
    lines = set(text_lines(note))
    return 2 * len(lines.intersection(text_lines(text))) > len(lines)


def _content(displaced: Displaced) -> bytes:
    return read_bytes(displaced.path, displaced.path.name, LARGEST_ARCHIVE)


@contextmanager
def _failing_clearly(verb: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        why = f" ({cause(error)}). Check its folder"
        if is_in_use(error):
            why = ", because another program has it open. Close it there"
        raise NoteError(f"A replaced copy of the notes can't be {verb}{why}.") from error


def _is_saved_again(note: str, saved: bytes, base_size: int) -> bool:
    """Whether the note starts with this saved version. Lines that merely repeat could be there by chance."""
    if not encode(note).startswith(saved):
        return False
    late = set(text_lines(decode(saved[base_size:])))
    return not late or not late <= set(text_lines(decode(saved[:base_size])))


def _place_save(
    note: str, saved: str, elsewhere: Collection[str], base_size: int, is_base: Callable[[bytes], bool]
) -> list[Edit] | None:
    """Edits that bring the news of a whole saved version into the note; None if they have no sure place.

    The version that the saver started from is known only by its size and by `is_base`.
    """
    known = {*text_lines(note), *elsewhere}
    properties = saved[: body_start(saved)]
    lines = split_lines(saved[len(properties) :])
    data = encode(saved)
    new = [n for n, line in enumerate(lines) if line.strip() and line.rstrip("\r\n") not in known]
    new = [n for n in new if not LINK_LINE.match(lines[n])]
    properties_known = set(text_lines(properties)) <= known
    if not new:
        return [] if properties_known and len(data) <= base_size else None
    for first in range(new[0], max(new[0] - _LINES_TRIED, -1), -1):
        above = properties + "".join(lines[:first])
        start = len(encode(above))
        end = start + len(data) - base_size
        if end > start and is_base(encode(above) + data[end:]):
            return _between(note, above, decode(data[start:end]), decode(data[end:]))
    if properties_known and len(new) == len(text_lines("".join(lines[new[0] :]))):
        return [at_the_end(note, "".join(lines[new[0] :]))]
    return None


def _between(note: str, above: str, inserted: str, below: str) -> list[Edit] | None:
    """Next to the neighbouring line that the note still has, once."""
    if not inserted.endswith("\n"):
        return None
    following, preceding = _through_first_text(below), _through_first_text(above[::-1])[::-1]
    if following.strip() and note.count("\n" + following) == 1:
        position = note.index("\n" + following) + 1
    elif preceding.strip() and note.count(preceding) == 1:
        position = note.index(preceding) + len(preceding)
    else:
        return None
    return [Edit(position, position, inserted)]


def _through_first_text(text: str) -> str:
    end = text.find("\n", len(text) - len(text.lstrip()))
    return text if end < 0 else text[: end + 1]
