"""Splits a note into the pieces that a search can return. No text of the owner's is left out."""

import datetime
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from vaultkeeper.markdown.dates import find_date, full_date
from vaultkeeper.markdown.frontmatter import body_start, own_properties, read_properties
from vaultkeeper.note.archive import read_batches
from vaultkeeper.note.model import OLD_WORDING, REPLACED_RULINGS
from vaultkeeper.note.outline import split_entries
from vaultkeeper.note.passages import Passage, read_excerpt, with_nested
from vaultkeeper.note.retired import read_retired

_OUR_LINE = re.compile(r"^(?:# Retired \d{4}-.*|%% ?vaultkeeper .*%%[ \t]*)$", re.MULTILINE)
_HEADING = re.compile(r"#{1,6} .*\n")
_ONLY_RULES = re.compile(r"[-*_\s]*")
_FENCE = re.compile(r"^[ \t]*(?:```+|~~~+)\w*[ \t]*$\n?", re.MULTILINE)
_LONGEST_WHOLE = 500
# Of a longer one: some whole lines, or one line, or some sentences or words of a line that is too long for a prompt.
_PIECE = re.compile(r"(?s:.{1,300})(?:\n|\Z)|.{1,900}(?:\n|\Z)|.{300,600}[.!?。] ?|.{300,600} |.{600}")
_LONGEST_LEAD_IN = 300


class SearchedPassage(NamedTuple):
    text: str
    date: datetime.date | None
    under: tuple[str, ...] = ()  # the headings, lead-ins and table header that it needs to be understood
    is_withdrawn: bool = False  # it was taken out of the prompt on purpose, or no longer holds

    @property
    def gist(self) -> str:
        """What it says, whatever the day. Repeats have the same."""
        lines = []
        for text in (*self.under, self.text):
            if self.date and (written := find_date(text[:40])):
                text = text[: written.start] + re.sub(r"^[ T]\d\d?:\d\d", "", text[written.end :])
            lines.append(text.strip("-*#: \n"))
        return "\n".join(lines)


def read_note(name: str, text: str) -> tuple[str | None, str, list[SearchedPassage]]:
    """The agent that it names, the words by which each of its passages is found, and those passages.

    Our notes of other kinds only repeat text, and have no passages.
    """
    text = text.replace("\r\n", "\n")
    start = body_start(text)
    ours = own_properties(text) or {}
    about = ""
    match ours.get("vaultkeeper"):
        case "archive":
            passages = list(_archived(text[start:]))
        case "retired":
            passages = [each._replace(is_withdrawn=True) for each in _retired(text[start:])]
        case "topic":
            about = name.rpartition(" topic ")[2]
            passages = list(_split(text[start:]))
        case None:
            properties = read_properties(text)
            about = " ".join([name, *map(str, properties.values())])
            day = full_date(f"{name} {properties.get('date')}")
            found = [*_split(text[start:]), *_pieces(text[:start].strip("\ufeff-\n"), None, ("Properties:",))]
            passages = [each._replace(date=each.date or day) for each in found]
        case _:
            passages = []
    return ours.get("agent"), about, passages


def _archived(text: str) -> Iterator[SearchedPassage]:
    batches = read_batches(text)
    yield from _split(text[: batches[0].start] if batches else text)
    title = ""
    for batch in batches:
        title = batch.log or title
        for each in _split(text[batch.body : batch.end]):
            if not each.date and not each.under:
                each = each._replace(under=(f"# From {title}",))
            yield each._replace(is_withdrawn=title.startswith((OLD_WORDING, REPLACED_RULINGS)))


def _retired(text: str) -> Iterator[SearchedPassage]:
    position = 0
    for lesson in read_retired(text):
        yield from _split(text[position : lesson.start])
        yield SearchedPassage(lesson.text.strip("\n"), full_date(lesson.day or ""))
        position = lesson.end
    yield from _split(text[position:])


def _split(text: str) -> Iterator[SearchedPassage]:
    """A short dated entry stays whole. All else is cut where the passages of the tree start."""
    text = _OUR_LINE.sub("", text)
    tree: list[Passage] = []
    for passage in read_excerpt(text):
        is_divided = len(passage.text) > _LONGEST_WHOLE or passage.block.kind == "table"
        tree += with_nested([passage]) if is_divided else [passage]
    starts = [each.start for each in tree]
    for start, end, date in _spans(text, 0):
        inner = starts[bisect_right(starts, start) : bisect_right(starts, end - 1)]
        if date and end - start <= _LONGEST_WHOLE:
            inner = []
        for first, last in pairwise([start, *inner, end]):
            own = text[first:last]
            if not own.strip() or not tree:
                continue
            passage = tree[max(bisect_right(starts, first + len(own) - len(own.lstrip())) - 1, 0)]
            if not _only_leads_in(passage, own.strip()):
                under = tuple(each.own_text.strip("\n")[-_LONGEST_LEAD_IN:] for each in passage.ancestors())
                yield from _pieces(own, date, under)


def _only_leads_in(passage: Passage, text: str) -> bool:
    """Then it is found and shown with what stands under it."""
    if len(text) > _LONGEST_LEAD_IN or passage.kind == "item":
        return False
    has_more = passage.level or passage.children or (passage.block.kind == "table" and passage.nested)
    return bool(has_more) and text == passage.own_text.strip()


def _pieces(text: str, date: datetime.date | None, under: tuple[str, ...]) -> list[SearchedPassage]:
    pieces = [text]
    if len(text) > _LONGEST_WHOLE:
        pieces = _PIECE.findall(_FENCE.sub("", text))  # half a fence would make code of the rest of a prompt
    return [SearchedPassage(each.strip("\n"), date, under) for each in pieces if not _ONLY_RULES.fullmatch(each)]


def _spans(text: str, offset: int) -> Iterator[tuple[int, int, datetime.date | None]]:
    """The dated entries, also those under other headings, and the text between them."""
    position = 0
    for entry in split_entries(text):
        heading = _HEADING.match(text, entry.start)
        if entry.date:
            yield offset + position, offset + entry.start, None
            yield offset + entry.start, offset + entry.end, entry.date
            position = entry.end
        elif heading:
            yield offset + position, offset + heading.end(), None
            yield from _spans(text[heading.end() : entry.end], offset + heading.end())
            position = entry.end
    yield offset + position, offset + len(text), None
