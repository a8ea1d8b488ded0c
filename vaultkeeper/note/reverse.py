"""Reversing the transfers of any plan, in files that may have been edited since."""

import posixpath
import re
from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from vaultkeeper.language.credentials import masked_lines
from vaultkeeper.markdown.blocks import read_blocks
from vaultkeeper.markdown.frontmatter import Markers, body_start, marker_edits, marker_key, read_markers
from vaultkeeper.markdown.text import body, ended, line_end, line_starts, split_lines, text_lines
from vaultkeeper.note.links import read_pointers
from vaultkeeper.note.plan import Change, Edit, Hunk, Plan, Transfer, apply_edits, hunks_of, removing
from vaultkeeper.note.verify import emptied_own_headings, is_excerpt, is_our_note, is_separator, own_lines, wording

_Names = tuple[str, ...] | None

_BOM = "\ufeff"


class Reversal(NamedTuple):
    plan: Plan
    returned: list[Transfer]
    unplaced: list[Transfer]  # these stay where they went
    is_stuck: bool  # the change was made and is not taken back, though it moved no text that could be missed
    edited: list[str]  # the files that keep returned text, as it was changed there
    withheld: int  # lines that return masked, as their credentials were deleted where they went


class _HeadedPart(NamedTuple):
    """From a heading to the next of any level. What stands above the first has line -1 and no title."""

    line: int
    title: str | None
    end: int


def reverse(
    done: Plan, texts: Mapping[str, str | None], back: Sequence[Transfer] = (), *, keeps_markers: bool
) -> Reversal:
    """`texts` has each file as it is now. Text leaves its destination only if its source has it again.

    `back` has returned already, as a later change that had dropped it as a copy was undone.
    """
    files = []
    for change in reversed(done.changes):
        if texts[change.path] is not None or change.removes_file:
            files.append(_File(change, texts[change.path], done.transfers))
    moved = [each for each in done.transfers if each.source]
    withheld = _deleted_credentials(moved, files)
    homes = {key: file.path for file in files for key in file.give_back(back, withheld)}
    at_home = {wording(line) for file in files for line in file.own}.union(homes)
    unplaced = [each for each in moved if not at_home.issuperset(_wordings(each.text))]
    returned = [each for each in moved if at_home.issuperset(_wordings(each.text))]
    copied = {key for each in done.transfers if not each.source for key in _wordings(each.text)}
    routes = {(each.source, each.destination) for each in moved}
    remaining: set[str] = set()
    for file in sorted(files, key=lambda file: file.gave_text):
        givers = [each for each in files if each is not file and (each.path, file.path) in routes]
        originals = {key: giver.path for giver in givers for key in giver.keys & copied}
        file.take_away(originals | homes | file.excerpts, remaining)
        if file.outlives_its_making:
            remaining.add(posixpath.basename(file.path))
    changes = tuple(change for file in files if (change := file.reversal(keeps_markers=keeps_markers)).edits)
    was_made = any(texts[change.path] != change.before for change in done.changes)
    is_stuck = was_made and not changes and not moved
    edited = [file.path for file in files if file.keeps_edited_text(homes)]
    return Reversal(Plan(changes, tuple(_transfers(files))), returned, unplaced, is_stuck, edited, len(withheld))


def _deleted_credentials(moved: Sequence[Transfer], files: Sequence["_File"]) -> dict[str, str]:
    """Each moved line with a credential that no file has any more, and that line masked."""
    present = {key for file in files for key in file.keys}
    deleted = {line for each in moved for line in text_lines(each.text) if wording(line) not in present}
    if not deleted:
        return {}
    return {line: shown for file in files for line, shown in masked_lines(file.before).items() if line in deleted}


class _File:
    def __init__(self, change: Change, now: str | None, transfers: Sequence[Transfer]) -> None:
        self.path = change.path
        self._text = now
        self._now = (now or "").removeprefix(_BOM)
        if change.before and change.before.startswith(_BOM) and not change.removes_file:
            change = Change(change.path, change.before[1:], _shifted(change.edits, -1))
        self._change = change
        self.before = change.before or ""
        self._hunks = hunks_of(change)
        self._lines = _Alignment(change.after, self._now)
        self._arrived = [each for each in transfers if each.destination == self.path and not each.is_held]
        self._left = [each.text for each in transfers if each.source == self.path]
        self.gave_text = bool(self._left)
        self.own = own_lines(change.after, self.path).keys() | own_lines(self.before, self.path).keys()
        self._edits: list[Edit] = []
        self.given: list[str] = []
        self.taken: list[tuple[str, str]] = []  # each line with the file that has it again
        self._emptied: set[str] = set()  # the keys of headings that we made, and now take away
        # A stale save, or a change that stopped before it got to this file.
        self._is_old_copy = self.gave_text and body(self._now).startswith(body(self.before))
        self.keys = set(_wordings(self._now))

    @cached_property
    def excerpts(self) -> dict[str, str]:
        """Once its text is back: the new lines that only quote what it has, each with its path."""
        new = Counter(line for each in self._arrived if not each.source for line in self._content(each.text))
        if not new or self._change.before is None or is_our_note(self._now):
            return {}
        rest = "\n".join([*(Counter(text_lines(self._now)) - new), *self.given])
        return {wording(line): self.path for line in new if not line.startswith("#") and is_excerpt(line, rest)}

    @property
    def outlives_its_making(self) -> bool:
        return self._change.before is None and bool(apply_edits(self._now, _apart(self._edits)).strip())

    def keeps_edited_text(self, homes: Collection[str]) -> bool:
        if self._is_old_copy or self._now == self._change.before:
            return False
        due = Counter(wording(line) for e in self._arrived if e.source for line in self._content(e.text))
        return any(key in homes for key in due - Counter(wording(line) for line, _ in self.taken))

    def give_back(self, back: Sequence[Transfer], withheld: Mapping[str, str]) -> Iterator[str]:
        """Gives the wording of each line that the file has again."""
        returned = {line for each in back if each.source == self.path for line in text_lines(each.text)}
        # While our mark is there, the same words are new text and not the old come back.
        shows_change = any(self._lines.intact(hunk.added) and self._adds_words(hunk) for hunk in self._hunks)
        copied_back = [] if shows_change else self._copied_back()
        yield from _wordings("\n".join(copied_back))
        for hunk in self._hunks:
            rest = hunk.removed
            for text in copied_back:
                rest = f"\n{rest}".replace(f"\n{text}", "\n", 1)[1:]
            lines = self._content(rest)
            if not hunk.removed or (rest != hunk.removed and not lines):
                continue
            is_back = self._is_old_copy or (lines and returned.issuperset(lines))
            if is_back or self._insert(hunk, rest, withheld):
                yield from map(wording, lines)

    def _insert(self, hunk: Hunk, text: str, withheld: Mapping[str, str]) -> bool:
        """False if it has no place any more."""
        place = self._place(hunk, text)
        if place is None:
            return False
        offset = self._lines.offsets[place]
        eol = line_end(self._now)
        self.given += [withheld.get(line, line) for line in self._content(text)]
        if (self._lines.intact(hunk.added) or range(place)).stop < len(self._lines.new):
            text = ended(text, eol)
        if self._now[offset - 1 : offset] not in ("", "\n"):
            text = eol + text
        self._edits.append(Edit(offset, offset, re.sub(r"[^\r\n]+", lambda line: withheld.get(line[0], line[0]), text)))
        return True

    def _copied_back(self) -> list[str]:
        """The texts that left and stand here again, as after a checkout. One that always had a twin shows nothing."""
        before = Counter(text_lines(self.before))
        now = Counter(text_lines(self._now))
        for hunk in self._hunks:
            for number in hunk.added:
                if self._lines.intact(range(number, number + 1)):
                    now[self._lines.old[number].rstrip("\r\n")] -= 1  # what we put there is about to go
        texts = []
        for text in self._left:
            lines = self._content(text)
            if all(now[line] > 0 for line in lines) and any(before[line] == 1 for line in lines):
                texts.append(text)
        return texts

    def take_away(self, homes: Mapping[str, str], remaining: Collection[str]) -> None:
        """All of a hunk that is as we left it; of any other, the transfers that are.

        The pointer to a `remaining` note stays, or nothing would lead to the text that is left there.
        """
        for hunk in self._hunks:
            added = self._added(hunk)
            if not added or self._is_old_copy or any(each.file_name in remaining for each in read_pointers(added)):
                continue
            lines = self._content(added)
            headings = self._emptied_headings(lines)
            place = self._lines.intact(hunk.added)
            is_home = all(line in headings or wording(line) in homes for line in lines)
            if place and is_home and not self._is_continued(hunk, place):
                self._emptied |= {marker_key(line.lstrip("# ")) for line in headings}
                places = [place]
            else:
                places = self._intact_transfers(hunk, homes)
            for place in places:
                self._edits.append(Edit(self._lines.offsets[place.start], self._lines.offsets[place.stop]))
                self.taken += [(line, homes[wording(line)]) for line in self._content_at(place) if line not in headings]

    def reversal(self, *, keeps_markers: bool) -> Change:
        markers = () if keeps_markers else self._marker_edits()
        edits = _shifted((*_apart(self._edits), *markers), len(self._text or "") - len(self._now))
        if self._change.before is None and edits and not apply_edits(self._text or "", edits).strip():
            return removing(self.path, self._text or "")
        return Change(self.path, self._text, edits)

    def _place(self, hunk: Hunk, rest: str) -> int | None:
        # Where an older copy has brought back the first part of the hunk, the rest follows that.
        above = split_lines(hunk.removed.removesuffix(rest))
        if above and hunk.removed.endswith(rest) and self._lines.new.count(above[-1]) == 1:
            return self._lines.new.index(above[-1]) + 1
        if replaced := self._lines.intact(hunk.added):
            return replaced.start
        added = set(map(wording, split_lines(self._added(hunk))))
        was_only_respelled = hunk.added and added.issuperset(map(wording, self._content(rest)))
        return None if was_only_respelled else self._lines.place(hunk)

    def _emptied_headings(self, lines: Sequence[str]) -> set[str]:
        """Those among the lines that we made for the others, if nothing else has come to stand under them."""
        made = {line for each in self._arrived if not each.source for line in text_lines(each.text)} & {*lines}
        inner = {wording(line) for each in self._arrived if each.source == self.path for line in text_lines(each.text)}
        leaving = {line for line in lines if wording(line) in inner or wording(line) in self.excerpts}
        return made & emptied_own_headings(self._now, leaving).keys() if made else made

    def _is_continued(self, hunk: Hunk, place: range) -> bool:
        """Whatever the owner wrote under appended text needs our headings above it."""
        following = next((line for line in self._lines.new[place.stop :] if line.strip()), "").rstrip("\r\n")
        is_appended = hunk.added.stop == len(self._lines.old) and not self.gave_text
        if not is_appended or not following:
            return False
        return self._change.before is None or following not in own_lines(self._now, self.path)

    def _intact_transfers(self, hunk: Hunk, homes: Collection[str]) -> list[range]:
        waiting: dict[str, deque[int]] = defaultdict(deque)
        for number in hunk.added:
            waiting[wording(self._lines.old[number])].append(number)
        spans = []
        for transfer in self._arrived:
            keys = _wordings(transfer.text)
            if not transfer.source and not self.excerpts.keys() >= set(keys):
                continue
            numbers = [waiting[key].popleft() for key in keys if waiting[key]]
            if keys and len(numbers) == len(keys) and all(key in homes for key in keys):
                spans.append((min(numbers), max(numbers) + 1))
        matched = set(self._lines.matches.values())
        places = []
        last = 0
        for start, stop in sorted(spans):
            place = self._lines.intact(range(start, stop))
            if place and start >= last and all(wording(line) in homes for line in self._content_at(place)):
                last = stop
                below = "".join(self._lines.new[place.stop : place.stop + 1])
                is_annotated = below.startswith((" ", "\t")) and below.strip() and place.stop not in matched
                if not is_annotated:
                    places.append(place)
        return places

    def _marker_edits(self) -> list[Edit]:
        before = self._change.before
        after = self._change.after
        if before is None or self._change.removes_file:
            return []
        if not self._emptied and before[: body_start(before)] == after[: body_start(after)]:
            return []
        lists = map(_names_without_change, *map(read_markers, (before, after, self._now)))
        return [Edit(*edit) for edit in marker_edits(self._now, Markers(*lists).without(self._emptied))]

    def _added(self, hunk: Hunk) -> str:
        return "".join(self._lines.old[hunk.added.start : hunk.added.stop])

    def _adds_words(self, hunk: Hunk) -> bool:
        """An item that only got a new number has none."""
        return not set(_wordings(hunk.removed)).issuperset(_wordings(self._added(hunk)))

    def _content_at(self, place: range) -> list[str]:
        return self._content("".join(self._lines.new[place.start : place.stop]))

    def _content(self, text: str) -> list[str]:
        return [line for line in text_lines(text) if not is_separator(line) and line not in self.own]


class _Alignment:
    """The lines of a file as a change left it, matched with those that it has now."""

    def __init__(self, then: str, now: str) -> None:
        self.old = split_lines(then)
        self.new = split_lines(now)
        self.offsets = line_starts(self.new)
        self._old_bare = old = list(map(str.rstrip, self.old))
        self._new_bare = new = list(map(str.rstrip, self.new))
        self._has_only_grown = new[: len(old)] == old
        if self._has_only_grown:
            self.matches = {number: number for number in range(len(old))}
        else:
            runs = SequenceMatcher(None, old, new, autojunk=len(new) > 2000).get_matching_blocks()
            self.matches = {a + n: b + n for a, b, size in runs for n in range(size)}

    def intact(self, lines: range) -> range | None:
        """Where these lines stand now, if they still stand together."""
        first = self.matches.get(lines.start, -1)
        if lines and all(self.matches.get(line) == number for number, line in enumerate(lines, first)):
            return range(first, first + len(lines))
        # They may have moved with their section. The matches keep the order, and so miss that.
        anchor = next((line for line in reversed(lines) if self._old_bare[line] in self._unique), None)
        if anchor is None:
            return None
        now = self._unique[self._old_bare[anchor]]
        start = now - (anchor - lines.start)
        if start < 0 or self._new_bare[start : start + len(lines)] != self._old_bare[lines.start : lines.stop]:
            return None
        is_in_its_section = _above(self._old_parts, anchor + 1).title == _above(self._new_parts, now + 1).title
        return range(start, start + len(lines)) if is_in_its_section else None

    def place(self, hunk: Hunk) -> int | None:
        """The line before which the removed text belongs: by a neighbour under its heading, or else by that heading."""
        if self._has_only_grown:
            return hunk.added.start
        part = _above(self._old_parts, hunk.added.start)
        namesake = next((each for each in self._new_parts[1:] if each.title == part.title), None)
        for place in self._by_neighbours(hunk, part):
            if namesake is None or _above(self._new_parts, place).title == part.title:
                return place
        if namesake is None:
            now = "".join(self.new)
            return None if part.line >= 0 else now.count("\n", 0, body_start(now))
        if _headed_parts(split_lines(hunk.removed))[1:]:
            return namesake.end  # any higher, its own heading would take over the text below
        return next((line for line in range(namesake.line + 1, namesake.end) if _is_text(self.new[line])), namesake.end)

    def _by_neighbours(self, hunk: Hunk, part: _HeadedPart) -> list[int]:
        """The nearest first. The blank lines between the text and its neighbour are kept."""
        above = range(hunk.added.start - 1, part.line - 1, -1)
        below = range(hunk.added.stop, part.end)
        places = []
        for lines, step in ((above, 1), (below, -1)):
            distance = next((n for n, line in enumerate(lines) if line in self.matches and self.old[line].strip()), -1)
            if distance >= 0:
                line = self.matches[lines[distance]]
                for _ in range(distance):
                    if 0 <= line + step < len(self.new) and not self._new_bare[line + step]:
                        line += step
                places.append((distance, -step, line + max(step, 0)))
        return [place for *_, place in sorted(places)]

    @cached_property
    def _unique(self) -> dict[str, int]:
        """The lines of text that stand once in each version, and where they are now."""
        old = Counter(self._old_bare)
        new = Counter(self._new_bare)
        return {line: n for n, line in enumerate(self._new_bare) if old[line] == new[line] == 1 and _is_text(line)}

    @cached_property
    def _old_parts(self) -> list[_HeadedPart]:
        return _headed_parts(self.old)

    @cached_property
    def _new_parts(self) -> list[_HeadedPart]:
        return _headed_parts(self.new)


def _headed_parts(lines: Sequence[str]) -> list[_HeadedPart]:
    parts = [_HeadedPart(-1, None, len(lines))]
    for block in read_blocks("".join(lines)).blocks:
        if block.level:
            parts[-1] = parts[-1]._replace(end=block.line - 1)
            parts.append(_HeadedPart(block.line - 1, marker_key(block.title), len(lines)))
    return parts


def _above(parts: Sequence[_HeadedPart], line: int) -> _HeadedPart:
    return parts[bisect_left(parts, line, key=lambda part: part.line) - 1]


def _is_text(line: str) -> bool:
    return bool(line.strip(" \t\r\n=-"))


def _apart(edits: Sequence[Edit]) -> Iterator[Edit]:
    """Text whose place is inside lines that go, such as our link line and its gap, comes right after them."""
    cuts = sorted(edit for edit in edits if edit.start < edit.end)
    for edit in edits:
        above = bisect_left(cuts, edit.start, key=lambda cut: cut.start)
        at = max(edit.start, cuts[above - 1].end if above else 0)
        yield Edit(at, at, edit.text) if edit.start == edit.end else edit


def _shifted(edits: Iterable[Edit], by: int) -> tuple[Edit, ...]:
    return tuple(Edit(edit.start + by, edit.end + by, edit.text) for edit in edits)


def _names_without_change(was: _Names, made: _Names, now: _Names) -> _Names:
    if was == made:
        return now
    if now == made:
        return was
    kept = [name for name in now or () if name in (was or ()) or name not in (made or ())]
    return (*kept, *(name for name in was or () if name not in (*(made or ()), *kept)))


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
            if waiting and wording(line) not in file.excerpts:
                yield Transfer(line + "\n", file.path, waiting.popleft()[1])
            else:
                yield Transfer(line + "\n", file.path, home, is_held=True)
    for waiting in given.values():
        yield from (Transfer(line + "\n", None, path) for line, path in waiting)
