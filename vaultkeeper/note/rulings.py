"""The rulings in an entry of a log: standing rules, prohibitions, preferences and decisions.

They hold their entry, or a part of it, in the note until the owner has answered.
"""

import datetime
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import groupby, takewhile
from textwrap import dedent, indent
from typing import NamedTuple

from vaultkeeper.language.rule_words import PAST
from vaultkeeper.language.rules import Strength, may_state_ruling, names_ruling, rule_strength
from vaultkeeper.language.stamps import around_date, read_date_line, read_stamp
from vaultkeeper.language.words import plain_words, sentences
from vaultkeeper.markdown.patterns import regex
from vaultkeeper.markdown.text import LIST_MARK, line_starts, split_lines, text_lines, without_blank_end
from vaultkeeper.note.model import Entry, Outline
from vaultkeeper.note.passages import Passage, read_excerpt, with_nested
from vaultkeeper.note.plan import Edit
from vaultkeeper.note.splitting import FOLDED_BLOCK, LABELLED_LINE, ends_in_colon
from vaultkeeper.note.verify import DECIDED_ON

_BOLD_LINE = regex(r"[^\w*]*(?:[*\d.) ]+ )?\*\*([^*]+)\*\*\W*")
_ONE_LINE_ITEM = regex(r"[-*+] [\w\[].*\n?")
_DETAILS = regex(rf"\n(?=[ \t>]*(?:{LIST_MARK}\s|[|#\n]|```|~~~))")
_MARKS = regex(rf"^(?:[#>|]+ *|{LIST_MARK} (?:\[.\] )?)+| *\|$| \^[\w-]+$")
_AFTER_DATE = regex(r"[*\])]*(?:[ T,]+\(?\d\d?:\d\d[\w:+]*(?: [A-Z]{2,4}\b)?\)?)?(?:[*\])]* ?[:：|—–-]|[*\])]+)")
_LEANS_BACK = regex(r"\b(?:it|that|this|them|those|these|there|so|again)\b(?! (?:point|day) )", re.IGNORECASE)
_WORTH_SPLITTING = 200  # characters that would leave


class Ruling(NamedTuple):
    """Whole lines of an entry, with what belongs to them: wrapped lines, children, the list after a label."""

    start: int
    end: int
    text: str

    @property
    def wording(self) -> str:
        """The same wherever the ruling stands, and whatever its line ends."""
        return self.text.replace("\r", "").strip()


class Held(NamedTuple):
    """An entry with unanswered rulings. If it is short, all of it stays."""

    rulings: Sequence[Ruling]
    staying: str  # the rulings, with the entry's first line and what else leads to them
    leaving: str = ""
    archived: str = ""  # what leaves, under a copy of the lines that lead to it
    copied: str = ""  # those lines
    cuts: Sequence[Edit] = ()  # in the note


class Holds:
    """Looks into an entry only when asked, and once."""

    def __init__(self, text: str, outline: Outline, is_declined: Callable[[str], bool] = lambda _: False) -> None:
        self._text = text
        self._outline = outline
        self._is_declined = is_declined
        self._known: dict[int, Held | None] = {}

    def of(self, entry: Entry) -> Held | None:
        if entry.start not in self._known:
            text = self._text[entry.start : entry.end]
            rulings = [ruling for ruling in rulings_in(text) if self._is_unanswered(ruling)]
            self._known[entry.start] = _split(text, entry.start, rulings) if rulings else None
        return self._known[entry.start]

    def stays_whole(self, entry: Entry) -> bool:
        held = self.of(entry)
        return held is not None and not held.leaving

    def _is_unanswered(self, ruling: Ruling) -> bool:
        for text in (ruling.text, as_decision(ruling.wording)):
            if self._durable_lines.issuperset(map(str.strip, text_lines(text))):
                return False
        return not self._is_declined(ruling.wording)

    @cached_property
    def _durable_lines(self) -> set[str]:
        durable = (self._text[each.start : each.end] for each in self._outline.sections if each.kind == "durable")
        lines = {line.strip() for text in durable for line in text_lines(text)}
        return lines | {DECIDED_ON.sub("", line) for line in lines}


def as_decision(wording: str, date: datetime.date | None = None) -> str:
    """A list item with the ruling's own sentences and its details, without the stamp and the story around them."""
    if wording.startswith("|") and "\n" in wording:
        return wording + "\n"
    head, *details = _DETAILS.split(wording, maxsplit=1)
    line = _MARKS.sub("", " ".join(head.split()))
    if read_stamp(line).leads and (separator := _AFTER_DATE.match(after := around_date(line)[1])):
        line = line[line.index(after) + separator.end() :].strip() or line
    line = " ".join(_own_sentences(sentences(line)))
    if line.count("**") % 2:
        line = line.replace("**", "")
    if date:
        line += f" ({date})"
    below = re.sub(r"(?m)^#+ ", "", dedent("".join(details)))
    return f"- {line}\n{indent(below, '  ')}".rstrip() + "\n"


def _own_sentences(every: Sequence[str]) -> list[str]:
    """Also the one that a ruling leans on, and what follows it unless that goes on with the story."""
    stated = [number for number, each in enumerate(every) if rule_strength(each, at_least=Strength.FIRM)]
    if not stated:
        return list(every)
    first = stated[0]
    if first and _LEANS_BACK.search(every[first]):
        first -= 1
    own = list(every[first : stated[0] + 1])
    for sentence in every[stated[0] + 1 :]:
        if rule_strength(sentence, at_least=Strength.CONDITION) or not PAST.search(plain_words(sentence)):
            own.append(sentence)
    return own


def rulings_in(entry: str) -> list[Ruling]:
    """In order. Strict: a story that merely holds "never" or "must" has none."""
    if not may_state_ruling(entry):
        return []
    if _ONE_LINE_ITEM.fullmatch(entry) and not _BOLD_LINE.fullmatch(entry):  # most of a long log, and not worth a tree
        return [Ruling(0, len(entry), entry)] if rule_strength(entry, at_least=Strength.STATED) else []
    rulings: list[Ruling] = []
    for index, run in enumerate(_runs(entry)):
        start, end = _span(run)
        text = entry[start:end]
        if (rulings and start < rulings[-1].end) or FOLDED_BLOCK.match(text) or not may_state_ruling(text):
            continue
        title = _title(run[0], text)
        announces = title is not None and names_ruling(title)
        is_stated = bool(rule_strength(text, at_least=Strength.STATED))
        if not announces and not is_stated:
            continue
        last = end
        # The heading of the entry itself has the whole story under it.
        if announces or index or not run[0].level:
            last = _end_of_details(run[-1], end)
        is_bare_label = announces and (ends_in_colon(text) or not is_stated)
        if last > end or not is_bare_label:
            rulings.append(Ruling(start, last, entry[start:last]))
    return rulings


def _runs(entry: str) -> list[list[Passage]]:
    """The passages, with the lines of one paragraph together, since a sentence may lean on the one before it."""
    runs: list[list[Passage]] = []
    for passage in with_nested(read_excerpt(entry)):
        is_prose = passage.kind in ("paragraph", "lead-in", "title") and not passage.is_nested
        if is_prose and runs and runs[-1][-1].block is passage.block and not LABELLED_LINE.match(passage.text):
            runs[-1].append(passage)
        else:
            runs.append([passage])
    return runs


def _span(run: Sequence[Passage]) -> tuple[int, int]:
    return run[0].start, run[-1].start + len(run[-1].own_text)


def _title(passage: Passage, text: str) -> str | None:
    """The words of a heading, or of a line that serves as one."""
    if passage.level:
        return passage.title
    if bold := _BOLD_LINE.fullmatch(text):
        return bold[1]
    if text.startswith("|") and (header := text.split("|")[1].strip()).isalpha():
        return header
    return None


def _end_of_details(passage: Passage, own_end: int) -> int:
    """Of a line of prose, they are the list below it, or else the next passage."""
    if passage.kind not in ("paragraph", "lead-in", "title"):
        return passage.family_end
    if passage.is_nested and passage.parent and passage.parent.end == own_end:
        passage = passage.parent
    if passage.end > own_end or not passage.children or passage.children[0].level:
        return own_end
    items = list(takewhile(lambda child: child.kind == "item", passage.children))
    return (items or passage.children[:1])[-1].family_end


def _lead_ins(entry: str, rulings: Sequence[Ruling]) -> list[tuple[int, int]]:
    """The lines without which these rulings would lose their date or their subject, as (start, end)."""
    runs = _runs(entry)
    span_of = {passage: _span(run) for run in runs for passage in run}
    needed = [_span(runs[0])]
    if runs[1:] and read_date_line(runs[1][0].own_text).date:
        needed.append(_span(runs[1]))
    starts = {ruling.start for ruling in rulings}
    for passage in span_of:
        if passage.start in starts:
            needed += [span_of[each] for each in passage.ancestors() if each.kind != "paragraph" or each.is_nested]
    return needed


def _split(entry: str, offset: int, rulings: Sequence[Ruling]) -> Held:
    lines = split_lines(entry)
    starts = line_starts(lines)
    number = {start: index for index, start in enumerate(starts)}
    ruled = {index for each in rulings for index in range(number[each.start], number[each.end])}
    leading = {index for start, end in _lead_ins(entry, rulings) for index in range(number[start], number[end])} - ruled
    stays = ruled | leading
    gaps = {index - 1 for index in stays if index and not lines[index - 1].strip()}
    leaves = set(range(len(lines))) - stays - gaps

    def joined(indexes: set[int]) -> str:
        return "".join(lines[index] for index in sorted(indexes))

    if len(joined(leaves).strip()) < _WORTH_SPLITTING:
        return Held(rulings, entry)
    # A ruling in the first line is copied too, or the rest would have no date and no owner.
    copied = leading | (ruled & {0})
    cuts = []
    for goes, group in groupby(range(len(lines)), leaves.__contains__):
        if goes:
            run = list(group)
            cuts.append(Edit(offset + starts[run[0]], offset + starts[run[-1] + 1]))
    archived = without_blank_end(joined(leaves | copied | gaps))
    return Held(rulings, joined(stays | gaps), joined(leaves), archived, joined(copied), cuts)
