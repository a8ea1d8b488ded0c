"""Reversing the transfers of any plan, in files that may have been edited since."""

import posixpath
import re
from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from vaultkeeper.language.credentials import masked_lines
from vaultkeeper.markdown.frontmatter import Markers, body_start, marker_edits, marker_key, read_markers
from vaultkeeper.markdown.text import body, ended, line_end, split_lines, text_lines
from vaultkeeper.note.alignment import Alignment, Hunk, hunks_of
from vaultkeeper.note.links import read_pointers
from vaultkeeper.note.plan import Change, Edit, Plan, Transfer, apply_edits, removing
from vaultkeeper.note.take_out import without_markers
from vaultkeeper.note.verify import emptied_own_headings, is_separator, own_lines, wording

Names = tuple[str, ...] | None

_BOM = "\ufeff"


class Reversal(NamedTuple):
    plan: Plan
    returned: list[Transfer]
    unplaced: list[Transfer]  # these stay where they went
    is_stuck: bool  # the change was made and is not taken back, though it moved no text that could be missed
    edited: list[str]  # the files that keep returned text, as it was changed there
    withheld: int  # lines that return masked, as their credentials were deleted where they went


def reverse(
    done: Plan, texts: Mapping[str, str | None], back: Sequence[Transfer] = (), *, keeps_markers: bool
) -> Reversal:
    """`texts` has each file as it is now. Text leaves its destination only if its source has it again.

    `back` has returned already, as a later change that had dropped it as a copy was undone.
    """
    files = [
        _File(change, texts[change.path], done.transfers)
        for change in reversed(done.changes)
        if texts[change.path] is not None or change.removes_file
    ]
    moved = [each for each in done.transfers if each.source]
    withheld = _deleted_credentials(done, files)
    homes = {key: file.path for file in files for key in file.give_back(back, withheld)}
    own = {wording(line) for file in files for line in file.own}
    is_home = [all(key in homes or key in own for key in _wordings(each.text)) for each in moved]
    copied = {key for each in done.transfers if not each.source for key in _wordings(each.text)}
    remaining: set[str] = set()
    for file in sorted(files, key=lambda file: file.gave_text):
        originals = {key: f.path for f in files if copied and f.gave_text and f is not file for key in f.keys & copied}
        file.take_away(originals | homes, remaining)
        remaining |= {posixpath.basename(file.path)} if file.outlives_its_making else set()
    changes = tuple(change for file in files if (change := file.reversal(keeps_markers=keeps_markers)).edits)
    was_made = any(texts[change.path] != change.before for change in done.changes)
    return Reversal(
        Plan(changes, tuple(_transfers(files))),
        [each for each, returned in zip(moved, is_home, strict=True) if returned],
        [each for each, returned in zip(moved, is_home, strict=True) if not returned],
        was_made and not changes and not moved,
        [file.path for file in files if file.keeps_edited_text(homes)],
        len(withheld),
    )


def _deleted_credentials(done: Plan, files: Sequence["_File"]) -> dict[str, str]:
    """Each moved line with a credential that no file has any more, and that line masked."""
    present = {key for file in files for key in file.keys}
    deleted = {line for each in done.transfers if each.source for line in text_lines(each.text)}
    deleted = {line for line in deleted if wording(line) not in present}
    withheld: dict[str, str] = {}
    if deleted:
        for change in done.changes:
            withheld |= {line: shown for line, shown in masked_lines(change.before or "").items() if line in deleted}
    return withheld


class _File:
    def __init__(self, change: Change, now: str | None, transfers: Sequence[Transfer]) -> None:
        self.path, self._text, self._now = change.path, now, (now or "").removeprefix(_BOM)
        self._change = change = _without_bom(change)
        self._hunks, self._lines = hunks_of(change), Alignment(change.after, self._now)
        self._arrived = [each for each in transfers if each.destination == self.path and not each.is_held]
        self._left = [each.text for each in transfers if each.source == self.path]
        self.gave_text = bool(self._left)
        self.own = own_lines(change.after, self.path).keys() | own_lines(change.before or "", self.path).keys()
        self._edits: list[Edit] = []
        self.given: list[str] = []
        self.taken: list[tuple[str, str]] = []  # each line with the file that has it again
        self._emptied: set[str] = set()  # the keys of headings that we made, and now take away
        # A stale save, or a change that stopped before it got to this file.
        self._is_old_copy = self.gave_text and body(self._now).startswith(body(change.before or ""))

    @property
    def keys(self) -> set[str]:
        return set(_wordings(self._now))

    @property
    def outlives_its_making(self) -> bool:
        return self._change.before is None and bool(apply_edits(self._now, _apart(self._edits)).strip())

    def keeps_edited_text(self, homes: Collection[str]) -> bool:
        if self._is_old_copy or self._now == self._change.before:
            return False
        due = Counter(wording(line) for e in self._arrived if e.source for line in self._content(text_lines(e.text)))
        return any(key in homes for key in due - Counter(wording(line) for line, _ in self.taken))

    def give_back(self, back: Sequence[Transfer], withheld: Mapping[str, str]) -> Iterator[str]:
        """Gives the wording of each line that the file has again."""
        then, now = (Counter(text_lines(text)) for text in (self._change.after, self._now))
        returned = {line for each in back if each.source == self.path for line in text_lines(each.text)}
        # While our mark is there, the same words are new text and not the old come back.
        shows_change = any(self._lines.intact(hunk.added) and self._has_text(hunk) for hunk in self._hunks)
        copied_back = [] if shows_change else self._copied_back()
        yield from (key for text in copied_back for key in _wordings(text))
        for hunk in (hunk for hunk in self._hunks if hunk.removed):
            rest = _without(hunk.removed, copied_back)
            lines = self._content(text_lines(rest))
            if rest != hunk.removed and not lines:
                continue
            is_new_again = len(set(lines)) == len(lines) and all(now[line] and not then[line] for line in lines)
            if self._is_old_copy or (lines and (returned.issuperset(lines) or (is_new_again and not shows_change))):
                yield from map(wording, lines)
            elif (place := self._place_after_copy(hunk, rest) or self._place(hunk, lines)) is not None:
                offset, eol = self._lines.offsets[place], line_end(self._now)
                is_unfinished = self._now[offset - 1 : offset] not in ("", "\n")
                is_last = (self._lines.intact(hunk.added) or range(place, place)).stop == len(self._lines.new)
                text = rest if is_last else ended(rest, eol)
                text = re.sub(r"[^\r\n]+", lambda line: withheld.get(line[0], line[0]), text)
                self._edits.append(Edit(offset, offset, eol * is_unfinished + text))
                self.given += [withheld.get(line, line) for line in lines]
                yield from map(wording, lines)

    def _copied_back(self) -> list[str]:
        """The texts that left and stand here again, as after a checkout. One that always had a twin shows nothing."""
        before, now = Counter(text_lines(self._change.before or "")), Counter(text_lines(self._now))
        for hunk in self._hunks:
            for number in hunk.added:
                if self._lines.intact(range(number, number + 1)):
                    now[self._lines.old[number].rstrip("\r\n")] -= 1  # what we put there is about to go
        texts = []
        for text in self._left:
            lines = self._content(text_lines(text))
            if all(now[line] > 0 for line in lines) and any(before[line] == 1 for line in lines):
                texts.append(text)
        return texts

    def take_away(self, homes: Mapping[str, str], remaining: Collection[str]) -> None:
        """All of a hunk that is as we left it; of any other, the transfers that are.

        The pointer to a `remaining` note stays, or nothing would lead to the text that is left there.
        """
        for hunk in (hunk for hunk in self._hunks if hunk.added and not self._is_old_copy):
            added = self._lines.old[hunk.added.start : hunk.added.stop]
            if remaining and any(each.file_name in remaining for each in read_pointers("".join(added))):
                continue
            lines, place = self._content(added), self._lines.intact(hunk.added)
            headings = self._emptied_headings(lines)
            lines = [line for line in lines if line not in headings]
            is_whole = place and not self._is_continued(hunk, place) and all(wording(line) in homes for line in lines)
            self._emptied |= {marker_key(line.lstrip("# ")) for line in headings if is_whole}
            for span in [place] if place and is_whole else self._intact_transfers(hunk, homes):
                self._edits.append(Edit(self._lines.offsets[span.start], self._lines.offsets[span.stop]))
                lines = self._content(self._lines.new[span.start : span.stop])
                self.taken += [(line, homes[wording(line)]) for line in lines if line not in headings]

    def reversal(self, *, keeps_markers: bool) -> Change:
        markers = () if keeps_markers else self._marker_edits()
        edits = _shifted((*_apart(self._edits), *markers), len(self._text or "") - len(self._now))
        if self._change.before is None and edits and not apply_edits(self._text or "", edits).strip():
            return removing(self.path, self._text or "")
        return Change(self.path, self._text, edits)

    def _place_after_copy(self, hunk: Hunk, rest: str) -> int | None:
        """Where an older copy has brought back the first part of the hunk, the rest follows that."""
        above = split_lines(hunk.removed.removesuffix(rest))
        if above and hunk.removed.endswith(rest) and self._lines.new.count(above[-1]) == 1:
            return self._lines.new.index(above[-1]) + 1
        return None

    def _place(self, hunk: Hunk, lines: Sequence[str]) -> int | None:
        if replaced := self._lines.intact(hunk.added):
            return replaced.start
        added = {wording(self._lines.old[number]) for number in hunk.added}
        was_only_respelled = hunk.added and all(wording(line) in added for line in lines)
        return None if was_only_respelled else self._lines.place(hunk)

    def _emptied_headings(self, lines: Sequence[str]) -> set[str]:
        """Those among the lines that we made for the others, if nothing else has come to stand under them."""
        made = {line for each in self._arrived if not each.source for line in text_lines(each.text)} & {*lines}
        inner = {wording(line) for each in self._arrived if each.source == self.path for line in text_lines(each.text)}
        leaving = {line for line in lines if wording(line) in inner}
        return made & emptied_own_headings(self._now, leaving).keys() if made else made

    def _is_continued(self, hunk: Hunk, place: range) -> bool:
        """Whatever the owner wrote under appended text needs our headings above it."""
        following = next((line for line in self._lines.new[place.stop :] if line.strip()), "").rstrip("\r\n")
        is_appended = hunk.added.stop == len(self._lines.old) and not self.gave_text
        return (
            is_appended
            and bool(following)
            and (self._change.before is None or following not in own_lines(self._now, self.path))
        )

    def _intact_transfers(self, hunk: Hunk, homes: Collection[str]) -> Iterator[range]:
        waiting: dict[str, deque[int]] = defaultdict(deque)
        for number in hunk.added:
            waiting[wording(self._lines.old[number])].append(number)
        matched, last = set(self._lines.matches.values()), -1
        spans = []
        for transfer in (each for each in self._arrived if each.source):
            keys = _wordings(transfer.text)
            numbers = [waiting[key].popleft() for key in keys if waiting[key]]
            if keys and len(numbers) == len(keys) and all(key in homes for key in keys):
                spans.append(range(min(numbers), max(numbers) + 1))
        for span in sorted(spans, key=lambda span: span.start):
            place = self._lines.intact(span)
            if place and span.start >= last and all(wording(e) in homes for e in self._content(self._span(place))):
                below = "".join(self._lines.new[place.stop : place.stop + 1])
                is_annotated = below[:1] in (" ", "\t") and below.strip() and place.stop not in matched
                last = span.stop
                yield from [] if is_annotated else [place]

    def _span(self, place: range) -> list[str]:
        return self._lines.new[place.start : place.stop]

    def _marker_edits(self) -> list[Edit]:
        before, after = self._change.before, self._change.after
        if before is None or self._change.removes_file:
            return []
        if not self._emptied and before[: body_start(before)] == after[: body_start(after)]:
            return []
        lists = map(_names_without_change, *map(read_markers, (before, after, self._now)))
        return [Edit(*edit) for edit in marker_edits(self._now, without_markers(Markers(*lists), self._emptied))]

    def _has_text(self, hunk: Hunk) -> bool:
        return any(self._lines.old[number].strip() for number in hunk.added)

    def _content(self, lines: Iterable[str]) -> list[str]:
        bare = (line.rstrip("\r\n") for line in lines)
        return [line for line in bare if not is_separator(line) and line not in self.own]


def _without(text: str, parts: Iterable[str]) -> str:
    """Each part is whole lines."""
    for part in parts:
        text = f"\n{text}".replace(f"\n{part}", "\n", 1)[1:]
    return text


def _without_bom(change: Change) -> Change:
    if not (change.before or "").startswith(_BOM) or change.removes_file:
        return change
    return Change(change.path, (change.before or "")[1:], _shifted(change.edits, -1))


def _apart(edits: Sequence[Edit]) -> Iterator[Edit]:
    """Text whose place is inside lines that go, such as our link line and its gap, comes right after them."""
    cuts = sorted(edit for edit in edits if edit.start < edit.end)
    for edit in edits:
        above = bisect_left(cuts, edit.start, key=lambda cut: cut.start)
        at = max(edit.start, cuts[above - 1].end if above else 0)
        yield Edit(at, at, edit.text) if edit.start == edit.end else edit


def _shifted(edits: Iterable[Edit], by: int) -> tuple[Edit, ...]:
    return tuple(Edit(edit.start + by, edit.end + by, edit.text) for edit in edits)


def _names_without_change(was: Names, made: Names, now: Names) -> Names:
    if was == made:
        return now
    kept = [name for name in now or () if name in (was or ()) or name not in (made or ())]
    return was if now == made else (*kept, *(name for name in was or () if name not in (*(made or ()), *kept)))


def _wordings(text: str) -> list[str]:
    return [wording(line) for line in text_lines(text) if not is_separator(line)]


def _transfers(files: Sequence[_File]) -> Iterator[Transfer]:
    """Line by line, from what the edits really do."""
    given: dict[str, deque[tuple[str, str]]] = defaultdict(deque)
    for file in files:
        for line in file.given:
            given[wording(line)].append((line, file.path))
    for file in files:
        for line, home in file.taken:
            waiting = given[wording(line)]
            destination = waiting.popleft()[1] if (arrives := bool(waiting)) else home
            yield Transfer(line + "\n", file.path, destination, not arrives)
    for waiting in given.values():
        yield from (Transfer(line + "\n", None, path) for line, path in waiting)
