"""Splits a note into the pieces that a search can return. No text of the owner's is left out."""

import datetime
import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from vaultkeeper.markdown.frontmatter import body_start, own_properties
from vaultkeeper.note.archive import read_batches
from vaultkeeper.note.model import OLD_WORDING
from vaultkeeper.note.outline import split_entries
from vaultkeeper.note.passages import read_excerpt
from vaultkeeper.note.retired import read_retired

_OUR_COMMENT = re.compile(r"\s*%% ?vaultkeeper .*%%\s*")
_OUR_LINE = re.compile(r"^(?:# Retired \d{4}-.*|%% ?vaultkeeper lesson .*)$", re.MULTILINE)
_HEADING = re.compile(r"#{1,6} .*\n")
_ONLY_RULES = re.compile(r"[-*_\s]*")


class SearchedPassage(NamedTuple):
    text: str
    date: datetime.date | None
    lead_in: str = ""  # the heading, lead-in and table header that it needs to be understood
    start: int = 0


def searched_passages(text: str) -> tuple[str | None, list[SearchedPassage]]:
    """The agent that the note names, and its passages. Our notes of other kinds only repeat text, and have none."""
    text = text.replace("\r\n", "\n")
    start = body_start(text)
    properties = own_properties(text) or {}
    match properties.get("vaultkeeper"):
        case "archive":
            passages = _archived(text[start:])
        case "retired":
            passages = _retired(text[start:])
        case "topic" | None:
            passages = _under_their_headings(text[start:])
        case _:
            return None, []
    kept = [each._replace(text=each.text.strip("\n")) for each in passages if not _ONLY_RULES.fullmatch(each.text)]
    return properties.get("agent") or None, kept


def _under_their_headings(text: str) -> Iterator[SearchedPassage]:
    passages = read_excerpt(text)
    for each in _entries(text, open_headings=True):
        passage = passages[bisect_right(passages, each.start, key=lambda passage: passage.start) - 1]
        above = ""
        for holder in passage.ancestors():
            above = holder.text if holder.level else above + holder.text
        if not _OUR_COMMENT.fullmatch(each.text):
            yield each._replace(lead_in=above + each.lead_in)


def _archived(text: str) -> Iterator[SearchedPassage]:
    batches = read_batches(text)
    yield from _entries(text[: batches[0].start] if batches else text, open_headings=True)
    for batch in batches:
        for each in _entries(text[batch.body : batch.end], open_headings=False):
            yield each._replace(lead_in=OLD_WORDING) if (batch.log or "").startswith(OLD_WORDING) else each


def _retired(text: str) -> Iterator[SearchedPassage]:
    position = 0
    for lesson in read_retired(text):
        yield from _entries(_OUR_LINE.sub("", text[position : lesson.start]), open_headings=True)
        yield SearchedPassage(lesson.text, read_day(lesson.day or ""))
        position = lesson.end
    yield from _entries(_OUR_LINE.sub("", text[position:]), open_headings=True)


def read_day(written: str) -> datetime.date | None:
    try:
        return datetime.date.fromisoformat(written)
    except ValueError:
        return None


def _entries(text: str, offset: int = 0, *, open_headings: bool) -> Iterator[SearchedPassage]:
    """With `open_headings`, an undated heading is a title over entries, and not itself one entry."""
    position = 0
    for entry in split_entries(text):
        yield from _undated(text[position : entry.start].removesuffix(entry.table_header), offset + position)
        position = entry.end
        own = text[entry.start : entry.end]
        if open_headings and not entry.date and (heading := _HEADING.match(own)):
            yield SearchedPassage(heading[0], None, "", offset + entry.start)
            yield from _entries(own[heading.end() :], offset + entry.start + heading.end(), open_headings=True)
        else:
            yield SearchedPassage(own, entry.date, entry.table_header, offset + entry.start)
    yield from _undated(text[position:], offset + position)


def _undated(text: str, offset: int) -> list[SearchedPassage]:
    """Passages with no blank line between them are found together."""
    spans: list[tuple[int, int]] = []
    for passage in read_excerpt(text) if text.strip() else ():
        start = spans.pop()[0] if spans and spans[-1][1] == passage.start else passage.start
        spans.append((start, passage.end))
    return [SearchedPassage(text[start:end], None, "", offset + start) for start, end in spans]
