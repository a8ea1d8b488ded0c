"""The rulings in an entry of a log: standing rules, prohibitions, preferences and decisions.

The rulings that keep an entry, or a part of it, in the note until the owner has answered.
"""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from vaultkeeper.language.rules import may_state_ruling, names_ruling, states_ruling
from vaultkeeper.language.stamps import read_date_line
from vaultkeeper.markdown.spans import find_spans, fold
from vaultkeeper.markdown.text import split_lines, text_lines
from vaultkeeper.note.model import Entry, Outline
from vaultkeeper.note.plan import Edit

_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*)")
_BULLET = re.compile(r"[ \t>]*(?:[-*+]|\d{1,9}[.)])\s")
_OWN_LINE = re.compile(
    r"[ \t]*(?:\||```|~~~|<!--|%%|\*\*[^*\n]+(?::\*\*|\*\* ?:|\*\*\s*$)|[-*_]{3,}\s*$|\[?\d{4}-\d\d)"
)
_BOLD_LINE = re.compile(r"[^\w*]*(?:[*\d.) ]+ )?\*\*([^*]+)\*\*\W*")
_LEADS_IN = re.compile(r"[:：][*_\s]*\Z")
_CODE = re.compile(r"[ \t>]*(?:```|~~~|<!--|%%|\$\$)")


class Ruling(NamedTuple):
    """Whole lines of an entry, with what belongs to them: wrapped lines, children, the list after a label."""

    start: int
    end: int
    text: str

    @property
    def wording(self) -> str:
        """The same wherever the ruling stands, and whatever its line ends."""
        return self.text.replace("\r", "").strip()


class _Passage(NamedTuple):
    """A heading, a list item without its children, a paragraph, a table row or a block of code."""

    start: int
    end: int
    depth: int  # a passage belongs to the nearest one before it that is less deep


_PARAGRAPH = 7  # deeper than any heading; a list item is deeper still


def rulings_in(entry: str) -> list[Ruling]:
    """In order. Strict: a story that merely holds "never" or "must" has none."""
    if not may_state_ruling(entry):
        return []
    passages = _passages(entry)
    rulings: list[Ruling] = []
    for index, passage in enumerate(passages):
        text = entry[passage.start : passage.end]
        if (rulings and passage.start < rulings[-1].end) or _CODE.match(text) or not may_state_ruling(text):
            continue
        title = _title(text)
        announces = title is not None and names_ruling(title)
        if not announces and not states_ruling(text):
            continue
        # The heading of the entry itself has the whole story under it.
        is_title = index == 0 and passage.depth < _PARAGRAPH and not announces
        has_children = not is_title and (passage.depth != _PARAGRAPH or announces or _LEADS_IN.search(text))
        end = _end_of_children(passages, index) if has_children else passage.end
        if end > passage.end or not (announces and _is_bare_label(text)):
            rulings.append(Ruling(passage.start, end, entry[passage.start : end]))
    return rulings


def lead_ins(entry: str, rulings: Sequence[Ruling]) -> set[tuple[int, int]]:
    """The lines without which these rulings would lose their date or their subject, as (start, end)."""
    passages = _passages(entry)
    needed = {passages[0], *(each for each in passages[1:2] if read_date_line(entry[each.start : each.end]).date)}
    starts, above = {ruling.start for ruling in rulings}, list[_Passage]()
    for passage in passages:
        while above and above[-1].depth >= passage.depth:
            above.pop()
        if passage.start in starts:
            needed.update(e for e in above if e.depth != _PARAGRAPH or _is_lead_in(entry[e.start : e.end]))
        above.append(passage)
    return {(passage.start, passage.end) for passage in needed}


def _is_lead_in(paragraph: str) -> bool:
    return bool(_LEADS_IN.search(paragraph) or _BOLD_LINE.fullmatch(paragraph))


def _is_bare_label(label: str) -> bool:
    return bool(_LEADS_IN.search(label)) or not states_ruling(label)


def _title(passage: str) -> str | None:
    """The words of a heading, or of a line that serves as one."""
    if heading := _HEADING.match(passage):
        return heading[2]
    if bold := _BOLD_LINE.fullmatch(passage):
        return bold[1]
    if passage.startswith("|") and (header := passage.split("|")[1].strip()).isalpha():
        return header
    return None


def _end_of_children(passages: list[_Passage], index: int) -> int:
    parent = passages[index]
    last = index
    while last + 1 < len(passages) and passages[last + 1].depth > parent.depth:
        last += 1
    if last == index and parent.depth == _PARAGRAPH and index + 1 < len(passages):
        last += passages[index + 1].depth == _PARAGRAPH
    return passages[last].end


def _passages(entry: str) -> list[_Passage]:
    source = entry.replace("\r", " ") + "\n"
    passages: list[_Passage] = []
    start, wraps, rows = 0, False, 0
    for line in fold(source, find_spans(source, 0)).split("\n"):
        end = min(start + len(line) + 1, len(entry))
        heading, bullet = _HEADING.match(line), _BULLET.match(line)
        indent = len(line) - len(line.lstrip())
        rows = rows + 1 if line.startswith("|", indent) else 0
        if not line.strip():
            wraps = False
        elif wraps and not (heading or bullet or _OWN_LINE.match(line)):
            passages[-1] = passages[-1]._replace(end=end)
        else:
            # A table's rule belongs to its header, and the rows to both.
            depth = len(heading[1]) if heading else _PARAGRAPH + indent + max(bool(bullet), min(rows, 3))
            passages.append(_Passage(start, end, depth))
            wraps = not (heading or _CODE.match(line))
        start += len(line) + 1
    return passages


_WORTH_SPLITTING = 200  # characters that would leave


class Held(NamedTuple):
    """An entry with unanswered rulings. If it is short, all of it stays."""

    rulings: Sequence["Ruling"]
    staying: str  # the rulings, with the entry's first line and what else leads to them
    leaving: str = ""
    archived: str = ""  # what leaves, under a copy of the lines that lead to it
    copied: str = ""  # those lines
    cuts: Sequence[Edit] = ()  # in the note


class Holds:
    """Looks into an entry only when asked, and once."""

    def __init__(self, text: str, outline: Outline, is_declined: Callable[[str], bool] = lambda _: False) -> None:
        self._text, self._outline, self._is_declined = text, outline, is_declined
        self._known: dict[int, Held | None] = {}

    def of(self, entry: Entry) -> Held | None:
        if entry.start not in self._known:
            # A pass that has nothing to rotate need not load it.

            text = self._text[entry.start : entry.end]
            rulings = [ruling for ruling in rulings_in(text) if self._is_unanswered(ruling)]
            self._known[entry.start] = _split(text, entry.start, rulings) if rulings else None
        return self._known[entry.start]

    def stays_whole(self, entry: Entry) -> bool:
        return (held := self.of(entry)) is not None and not held.leaving

    def _is_unanswered(self, ruling: "Ruling") -> bool:
        is_durable_already = self._durable_lines.issuperset(map(str.strip, text_lines(ruling.text)))
        return not is_durable_already and not self._is_declined(ruling.wording)

    @cached_property
    def _durable_lines(self) -> set[str]:
        durable = (self._text[each.start : each.end] for each in self._outline.sections if each.kind == "durable")
        return {line.strip() for text in durable for line in text_lines(text)}


def _split(entry: str, offset: int, rulings: Sequence["Ruling"]) -> Held:

    lines = split_lines(entry)
    starts = [0]
    for line in lines:
        starts.append(starts[-1] + len(line))
    number = {start: index for index, start in enumerate(starts)}
    ruled = {index for each in rulings for index in range(number[each.start], number[each.end])}
    leading = {index for start, end in lead_ins(entry, rulings) for index in range(number[start], number[end])} - ruled
    stays = ruled | leading
    gaps = {index - 1 for index in stays if index and not lines[index - 1].strip()}
    leaves = set(range(len(lines))) - stays - gaps

    def joined(indexes: set[int]) -> str:
        return "".join(lines[index] for index in sorted(indexes))

    if len(joined(leaves).strip()) < _WORTH_SPLITTING:
        return Held(rulings, entry)
    # A ruling in the first line is copied too, or the rest would have no date and no owner.
    copied = leading | (ruled & {0})
    runs = ([*run] for goes, run in groupby(range(len(lines)), leaves.__contains__) if goes)
    cuts = [Edit(offset + starts[run[0]], offset + starts[run[-1] + 1]) for run in runs]
    archived = joined(leaves | copied | gaps)
    archived = archived[: archived.find("\n", len(archived.rstrip())) + 1 or len(archived)]
    return Held(rulings, joined(stays | gaps), joined(leaves), archived, joined(copied), cuts)
