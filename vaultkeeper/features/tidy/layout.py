"""A note as passages, each under the heading or lead-in that it needs, and taking some of them out."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from vaultkeeper.language.progress import has_keep_tag
from vaultkeeper.markdown.archive_link import POINTER_LINE
from vaultkeeper.markdown.blocks import Block, read_blocks
from vaultkeeper.markdown.links import anchors, find_links, names_note
from vaultkeeper.markdown.text import line_end
from vaultkeeper.note.links import imports
from vaultkeeper.note.model import Section
from vaultkeeper.note.plan import Edit

Key = tuple[str, str]  # a passage's heading and its text, by which it is found again

_LEADS_IN = re.compile(r"[:：][*_\s]*\Z|\A[^\w*\n]*\*\*[^*\n]+\*\*\W*\Z")
_MANAGED_EDGE = re.compile(
    r"^[ \t]*(?:<!--|%%)[^\n]{0,100}?(?<![a-z])(?:(begin|start)|end|stop)(?![a-z])[^\n]{0,200}(?:-->|%%)[ \t\r]*$",
    re.IGNORECASE | re.MULTILINE,
)
_DEFINITION = re.compile(r"^\[[^\]\n]{1,200}\]:", re.MULTILINE)
_TOP = -1


class Stretch(NamedTuple):
    """Neighbouring blocks that arrive together."""

    blocks: range
    is_copy: bool  # a heading or lead-in that stays, and without which the moved text would lack its meaning


class Layout:
    """Blocks are named by their index. A *holder* is a heading or a lead-in; the other blocks are passages."""

    def __init__(self, path: str, text: str, sections: Sequence[Section], linked: Collection[str] = ()) -> None:
        """`linked` are the anchors to which other notes link."""
        self.path, self.text, self.document, self._sections = path, text, read_blocks(text), sections
        self.blocks = self.document.blocks
        self._starts = [block.start for block in self.blocks]
        self._section_starts = [section.start for section in sections]
        self.parents = [*self._find_parents()]
        self.children: dict[int, list[int]] = {}
        for index, parent in enumerate(self.parents):
            self.children.setdefault(parent, []).append(index)
        self.managed = {index for start, end in _managed_ranges(text) for index in self.between(start, end)}
        own_links = (link for link in find_links(text) if not link.path or names_note(link.path, path))
        self._linked = {*linked, *(link.anchor for link in own_links if link.style != "label")} - {""}
        tops = [index for index, block in enumerate(self.blocks) if block.level == 1]
        self.title = tops[0] if len(tops) == 1 or (tops and tops[0] == 0) else None

    def source(self, index: int) -> str:
        return self.text[self.blocks[index].start : self.blocks[index].end]

    def joined(self, indexes: range) -> str:
        return self.text[self.blocks[indexes[0]].start : self.blocks[indexes[-1]].end]

    def between(self, start: int, end: int) -> range:
        return range(bisect_right(self._starts, start - 1), bisect_right(self._starts, end - 1))

    def section(self, index: int) -> Section:
        return self._sections[bisect_right(self._section_starts, self.blocks[index].start) - 1]

    def holders(self, index: int) -> list[int]:
        """Outermost first, without the note's title."""
        found = []
        while (index := self.parents[index]) != _TOP:
            found += [index] if index != self.title else []
        return found[::-1]

    def below(self, holder: int) -> Iterator[int]:
        for child in self.children.get(holder, ()):
            yield child
            yield from self.below(child)

    def heading(self, index: int) -> int:
        """The nearest one above it."""
        parent = self.parents[index]
        return parent if parent == _TOP or self.blocks[parent].level else self.heading(parent)

    def headings(self, index: int) -> list[str]:
        return [self.blocks[each].title for each in self.holders(index) if self.blocks[each].level]

    def key(self, index: int) -> Key:
        return "\n".join(self.headings(index)), self.source(index).rstrip()

    def is_passage(self, index: int) -> bool:
        return index not in self.children and self.blocks[index].kind not in ("heading", "rule")

    def is_fixed(self, index: int) -> bool:
        """It does its job only where it is, or its extent is not certain."""
        block, text = self.blocks[index], self.source(index)
        if index in self.managed or index == self.title or block.unclosed or block.doubtful:
            return True
        if block.kind in ("comment", "definition", "archive_link") or POINTER_LINE.search(text):
            return True
        is_linked = bool(self._linked) and not self._linked.isdisjoint(anchors(text))
        is_import = "@" in text and imports(text)  # a runtime loads `@path` only from the file itself
        return is_linked or (block.kind != "code" and bool(is_import or has_keep_tag(text) or _DEFINITION.search(text)))

    def find(self, keys: Iterable[Key]) -> list[int]:
        """Of equal passages the last ones, so that the first of a repeat stays."""
        wanted, found = Counter(keys), []
        texts = {text for _, text in wanted}
        for index in reversed(range(len(self.blocks))):
            if self.source(index).rstrip() in texts and wanted[key := self.key(index)] and not self.is_fixed(index):
                wanted[key] -= 1
                found.append(index)
        return found[::-1]

    def with_emptied(self, passages: Iterable[int], staying: Collection[int] = ()) -> list[int]:
        """The passages, and the holders under which nothing else is left, with their rules."""
        leaving = set(passages)
        for holder in sorted({holder for index in leaving for holder in self.holders(index)}, reverse=True):
            left = (each for each in self.children[holder] if each not in leaving)
            if holder not in staying and all(self.blocks[each].kind == "rule" for each in left):
                leaving.update(() if self.is_fixed(holder) else (holder, *self.children[holder]))
        return sorted(leaving)

    def cut(self, leaving: Sequence[int]) -> list[Edit]:
        """The blocks that become neighbours keep one gap between them."""
        edits = []
        for run in runs(leaving):
            first, last = self.blocks[run[0]], self.blocks[run[-1]]
            above = self.blocks[run[0] - 1] if run[0] else None
            below = self.blocks[run.stop] if run.stop < len(self.blocks) else None
            if below is None:
                edits.append(Edit(above.end if above else first.start, last.end))
            elif above is None or above.end < first.start:
                edits.append(Edit(first.start, below.start))
            else:
                # An underlined heading is a paragraph until its second line.
                stands_apart = below.kind == "item" or (below.level and self.source(run.stop).lstrip().startswith("#"))
                would_merge = last.end == below.start and not above.level and not stands_apart
                edits.append(Edit(first.start, last.end, line_end(self.source(run[0])) * would_merge))
        return edits

    def stretches(self, leaving: Sequence[int]) -> Iterator[Stretch]:
        shown = set(leaving)
        for run in runs(leaving):
            for holder in self.holders(run[0]):
                if holder not in shown:
                    shown.add(holder)
                    yield Stretch(range(holder, holder + 1), True)
            yield Stretch(run, False)

    def _find_parents(self) -> Iterator[int]:
        headings: list[int] = []
        lead_in = None
        for index, block in enumerate(self.blocks):
            if block.level:
                headings = [each for each in headings if self.blocks[each].level < block.level]
            if lead_in is not None and not self._follows(lead_in, index):
                lead_in = None
            yield lead_in if lead_in is not None else headings[-1] if headings else _TOP
            if block.level:
                headings.append(index)
            elif self._leads_in(block):
                lead_in = index

    def _leads_in(self, block: Block) -> bool:
        return block.kind == "paragraph" and bool(
            _LEADS_IN.search(self.text[max(block.start, block.end - 200) : block.end])
        )

    def _follows(self, lead_in: int, index: int) -> bool:
        """A lead-in holds the next block, or all the items of the list that starts there."""
        block = self.blocks[index]
        if index == lead_in + 1:
            return block.kind not in ("heading", "rule") and not self._leads_in(block)
        return block.kind == self.blocks[index - 1].kind == "item"


def runs(indexes: Sequence[int]) -> Iterator[range]:
    for _, group in groupby(enumerate(indexes), lambda pair: pair[1] - pair[0]):
        run = [index for _, index in group]
        yield range(run[0], run[-1] + 1)


def _managed_ranges(text: str) -> Iterator[tuple[int, int]]:
    """From `<!-- BEGIN x -->` to `<!-- END x -->`, which another tool rewrites."""
    opened: list[int] = []
    for edge in _MANAGED_EDGE.finditer(text):
        if edge[1]:
            opened.append(edge.start())
        elif opened:
            yield opened.pop(), edge.end()
