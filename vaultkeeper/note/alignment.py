"""A change as hunks of whole lines, and where each one lies in a file that may have been edited since."""

from bisect import bisect_left
from collections import Counter
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from vaultkeeper.markdown.blocks import read_blocks
from vaultkeeper.markdown.frontmatter import body_start, marker_key
from vaultkeeper.markdown.text import body, split_lines
from vaultkeeper.note.plan import Change, Edit, apply_edits


class Hunk(NamedTuple):
    added: range  # line numbers from 0, in the text that the change left
    removed: str


def hunks_of(change: Change) -> list[Hunk]:
    """Edits of the markers are left out."""
    before = change.before or ""
    is_whole_file = change.before is None or change.removes_file
    starts = [0, *accumulate(map(len, split_lines(change.after)))]
    head = 0 if is_whole_file else body_start(change.after)
    hunks, shift = [], 0
    for edit in _widened(before, change.edits):
        start, removed = edit.start + shift, before[edit.start : edit.end]
        shift += len(edit.text) - len(removed)
        if start + len(edit.text) > head or start >= head:
            first, last = (bisect_left(starts, offset) for offset in (max(start, head), start + len(edit.text)))
            hunks.append(Hunk(range(first, last), body(removed) if start < head else removed))
    return hunks


def _widened(text: str, edits: tuple[Edit, ...]) -> list[Edit]:
    groups: list[tuple[int, int, list[Edit]]] = []
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        start = text.rfind("\n", 0, edit.start) + 1
        is_whole = text[edit.end - 1 : edit.end] in ("", "\n") and (text[start : edit.start] + edit.text)[-1:] in "\n"
        end = edit.end if is_whole else text.find("\n", edit.end) + 1 or len(text)
        if groups and start < groups[-1][1]:
            groups[-1] = groups[-1][0], max(end, groups[-1][1]), [*groups[-1][2], edit]
        else:
            groups.append((start, end, [edit]))
    return [
        Edit(start, end, apply_edits(text[start:end], (Edit(e.start - start, e.end - start, e.text) for e in inner)))
        for start, end, inner in groups
    ]


class Alignment:
    """The lines of a file as a change left it, matched with those that it has now."""

    def __init__(self, then: str, now: str) -> None:
        self._then, self._now = then, now
        self.old, self.new = split_lines(then), split_lines(now)
        self.offsets = [0, *accumulate(map(len, self.new))]
        old, new = ([line.rstrip() for line in lines] for lines in (self.old, self.new))
        self._bare = old, new
        self._has_only_grown = new[: len(old)] == old
        if self._has_only_grown:
            self.matches = {number: number for number in range(len(old))}
        else:
            runs = SequenceMatcher(None, old, new, autojunk=len(new) > 2000).get_matching_blocks()
            self.matches = {a + n: b + n for a, b, size in runs for n in range(size)}

    def intact(self, lines: range) -> range | None:
        """Where these lines stand now, if they still stand together."""
        first = self.matches.get(lines.start, -1)
        is_intact = lines and all(self.matches.get(line) == first + n for n, line in enumerate(lines))
        return range(first, first + len(lines)) if is_intact else self._moved(lines)

    def _moved(self, lines: range) -> range | None:
        """With their section, to another part of the file. The matches keep the order, and so miss that."""
        old, new = self._bare
        anchor = next((line for line in reversed(lines) if old[line] in self._unique), None)
        if anchor is None or (start := (now := self._unique[old[anchor]]) - (anchor - lines.start)) < 0:
            return None
        if new[start : start + len(lines)] != old[lines.start : lines.stop]:
            return None
        title = _section_at(self._old_headings, anchor + 1, len(old))[1]
        is_in_its_section = _section_at(self._new_headings, now + 1, len(new))[1] == title
        return range(start, start + len(lines)) if is_in_its_section else None

    @cached_property
    def _unique(self) -> dict[str, int]:
        """The lines of text that stand once in each version, and where they are now."""
        old, new = map(Counter, self._bare)
        return {line: n for n, line in enumerate(self._bare[1]) if old[line] == new[line] == 1 and _is_text(line)}

    def place(self, hunk: Hunk) -> int | None:
        """The line before which the removed text belongs: by a neighbour under its heading, or else by that heading."""
        if self._has_only_grown:
            return hunk.added.start
        top, title, bottom = _section_at(self._old_headings, hunk.added.start, len(self.old))
        namesake = next((line for line, name in self._new_headings if name == title), None)
        for place in self._by_neighbours(hunk, max(top, 0), bottom):
            if namesake is None or _section_at(self._new_headings, place, len(self.new))[1] == title:
                return place
        if namesake is None:
            return None if top >= 0 else self._now.count("\n", 0, body_start(self._now))
        end = _section_at(self._new_headings, namesake + 1, len(self.new))[2]
        if _headings(hunk.removed):
            return end  # any higher, its own heading would take over the text below
        return next((line for line in range(namesake + 1, end) if _is_text(self.new[line])), end)

    def _by_neighbours(self, hunk: Hunk, top: int, bottom: int) -> list[int]:
        """The nearest first. The blank lines between the text and its neighbour are kept."""
        places = []
        for lines, step in ((range(hunk.added.start - 1, top - 1, -1), 1), (range(hunk.added.stop, bottom), -1)):
            distance = next((n for n, line in enumerate(lines) if line in self.matches and self.old[line].strip()), -1)
            if distance >= 0:
                line = self.matches[lines[distance]]
                for _ in range(distance):
                    line += step if 0 <= line + step < len(self.new) and not self.new[line + step].strip() else 0
                places.append((distance, -step, line + (step > 0)))
        return [place for *_, place in sorted(places)]

    @cached_property
    def _old_headings(self) -> list[tuple[int, str]]:
        return _headings(self._then)

    @cached_property
    def _new_headings(self) -> list[tuple[int, str]]:
        return _headings(self._now)


def _headings(text: str) -> list[tuple[int, str]]:
    return [(each.line - 1, marker_key(each.title)) for each in read_blocks(text).blocks if each.kind == "heading"]


def _section_at(headings: list[tuple[int, str]], line: int, last: int) -> tuple[int, str | None, int]:
    """The line and the title of the heading above, and the line of the next."""
    index = bisect_left(headings, line, key=lambda heading: heading[0])
    top, title = headings[index - 1] if index else (-1, None)
    return top, title, headings[index][0] if index < len(headings) else last


def _is_text(line: str) -> bool:
    return bool(line.strip(" \t\r\n=-"))
