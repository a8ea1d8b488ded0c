"""Reads a note into sections, logs and entries."""

import datetime
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence

from vaultkeeper.language.stamps import LONGEST_LINE
from vaultkeeper.markdown.blocks import Document, read_blocks
from vaultkeeper.markdown.dates import read_dates
from vaultkeeper.markdown.frontmatter import Markers, marker_key
from vaultkeeper.note.entries import Draft, body_drafts, heading_drafts
from vaultkeeper.note.heading_tree import Node, read_tree
from vaultkeeper.note.model import DATED_HEADINGS, Entry, Flaw, Growth, Log, Order, Outline, Section
from vaultkeeper.note.order import find_order, observe_growth
from vaultkeeper.note.sections import Boundary, find_boundaries

_NO_MARKERS = Markers()


def read_outline(
    text: str,
    markers: Markers = _NO_MARKERS,
    *,
    order: Order | None = None,
    known_orders: Mapping[str, Order] | None = None,
    growths: Mapping[str, Growth] | None = None,
) -> Outline:
    """`order` overrides the evidence in every log. `known_orders` and `growths`, by marker key, are the past."""
    document = read_blocks(text)
    boundaries = find_boundaries(document, markers)
    ends = [*(boundary.at.start for boundary in boundaries[1:]), len(text)]
    groups: dict[Node | None, list[Boundary]] = {}
    for boundary in boundaries:
        if boundary.guess.kind == "rolling":
            groups.setdefault(_log_of(boundary), []).append(boundary)
    links = _links(document, boundaries, has_dated_log=None in groups)
    logs_named = Counter(marker_key(group[0].marker) for group in groups.values())
    logs = []
    entry_at: dict[int, Entry] = {}
    for heading, group in groups.items():
        first = group[0]
        drafts = [draft for boundary in group for draft in boundary.drafts if draft.movable]
        entries = _entries(text, drafts)
        entry_at.update((entry.start, entry) for entry in entries)
        known = (known_orders or {}).get(marker_key(first.marker))
        link_at = drafts[0].link_at if drafts else heading.body if heading else first.at.start
        intro = text[heading.start if heading else document.start : link_at][:LONGEST_LINE]
        # Logs that share a marker can't be told apart from one pass to the next.
        is_alone = logs_named[marker_key(first.marker)] == 1
        past = (growths or {}).get(marker_key(first.marker), Growth())
        growth = observe_growth(text, entries, past) if is_alone else Growth()
        stamps, dates = [draft.stamp for draft in drafts], [entry.date for entry in entries]
        found = find_order(stamps, dates, order, known, intro, growth.order)
        oldest_first = tuple(entries[position] for position in found.oldest_first)
        title = heading.title if heading and heading.title else first.marker
        link = links.get(heading)
        logs.append(
            Log(first.marker, title, oldest_first, found.order, found.assumed, found.reason, link, link_at, growth)
        )
    sections = tuple(_section(boundary, end, entry_at) for boundary, end in zip(boundaries, ends, strict=False))
    flaws = tuple(Flaw(line, what) for line, what in document.unclosed)
    return Outline(sections, tuple(logs), flaws, tuple({boundary.at.family: None for boundary in groups.get(None, ())}))


def split_entries(text: str) -> list[Entry]:
    """The entries, in document order, of a log's body without its heading."""
    document = read_blocks(text, int(text.startswith("\ufeff")))
    root = read_tree(document)
    drafts = body_drafts(document, document.blocks[: root.own_end])
    if root.children:
        drafts = [draft for draft in drafts if draft.style != "prose"] + heading_drafts(document, root.children)
    return _entries(text, drafts)


def _log_of(boundary: Boundary) -> Node | None:
    """The heading of its log; None for the dated headings, which have none."""
    return None if boundary.marker == DATED_HEADINGS else boundary.heading


def _entries(text: str, drafts: Sequence[Draft]) -> list[Entry]:
    dates: list[datetime.date | None] = read_dates([draft.stamp.date for draft in drafts])
    return [
        Entry(
            each.start,
            each.end,
            each.line,
            each.line + text.count("\n", each.start, each.end - 1),
            day,
            each.table_header,
        )
        for each, day in zip(drafts, dates, strict=True)
    ]


def _section(boundary: Boundary, end: int, entry_at: Mapping[int, Entry]) -> Section:
    at = boundary.at
    body = at.body if at is boundary.heading else at.start
    entries = tuple(entry_at[draft.start] for draft in boundary.drafts if draft.movable)
    kind, reason = boundary.guess
    return Section(
        boundary.heading.title,
        boundary.marker,
        at.line,
        at.start,
        body,
        end,
        kind,
        reason,
        boundary.marked,
        entries,
        boundary.strays,
    )


def _links(
    document: Document, boundaries: list[Boundary], *, has_dated_log: bool
) -> dict[Node | None, tuple[int, int]]:
    """Each log's first link line. That of the dated headings stands before one of them, so in some other section."""
    links: dict[Node | None, tuple[int, int]] = {}
    for block in document.blocks:
        if block.kind != "archive_link":
            continue
        index = bisect_right(boundaries, block.start, key=lambda boundary: boundary.at.start) - 1
        boundary = boundaries[index]
        log = _log_of(boundary) if boundary.guess.kind == "rolling" else None
        if has_dated_log and (log in links or not boundary.drafts or boundary.drafts[-1].end <= block.start):
            before_dated = index + 1 < len(boundaries) and boundaries[index + 1].marker == DATED_HEADINGS
            log = None if before_dated or log in links else log
        links.setdefault(log, (block.start, block.end))
    return links
