"""Reads a note into sections, logs and entries, oldest first, and settles its markers."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from vaultkeeper.language.stamps import LONGEST_LINE
from vaultkeeper.markdown.blocks import Document, read_blocks
from vaultkeeper.markdown.dates import read_dates
from vaultkeeper.markdown.frontmatter import Markers, marker_key
from vaultkeeper.markdown.text import text_lines
from vaultkeeper.note.entries import Draft, Heading, heading_drafts, read_headings
from vaultkeeper.note.model import DATED_HEADINGS, Entry, Flaw, Growth, Kind, Log, Order, Outline, Section
from vaultkeeper.note.order import find_order, observe_growth
from vaultkeeper.note.sections import Boundary, find_boundaries

_NO_MARKERS = Markers()


class PastTagging(NamedTuple):
    markers: Markers = Markers()
    orphans: Collection[str] = ()
    durable_lines: Collection[str] = ()
    unwritten: Markers = Markers()  # earlier guesses, for which the note had no room
    logs: Collection[str] = ()  # by marker key, whether or not a marker was written


class Tagging(NamedTuple):
    markers: Markers
    outline: Outline
    restored: Sequence[str]  # dropped from the note since the last pass
    flipped: Sequence[str]  # durable on the last pass, rolling now
    in_both: Sequence[str]
    orphans: Sequence[str]  # they match no heading
    spared: Sequence[str]  # look like logs, but may be durable sections under a new name


def read_outline(
    text: str,
    markers: Markers = _NO_MARKERS,
    *,
    order: Order | None = None,
    known_orders: Mapping[str, Order] | None = None,
    growths: Mapping[str, Growth] | None = None,
    stamped_only: bool = False,
) -> Outline:
    """`order` overrides the evidence in every log. `known_orders` and `growths`, by marker key, are the past.

    `stamped_only` is for an instruction file, in which a line without a date or number is likely an instruction.
    """
    document = read_blocks(text)
    boundaries = find_boundaries(document, markers)
    groups: dict[Heading | None, list[Boundary]] = {}
    for boundary in boundaries:
        if stamped_only:
            boundary.drafts = [draft for draft in boundary.drafts if draft.stamp.found]
        if boundary.guess.kind == "rolling":
            groups.setdefault(_log_of(boundary), []).append(boundary)
    links = _links(document, boundaries, has_dated_log=None in groups)
    logs_named = Counter(marker_key(group[0].marker) for group in groups.values())
    logs = []
    entry_at: dict[int, Entry] = {}
    for heading, group in groups.items():
        first = group[0]
        key = marker_key(first.marker)
        drafts = [draft for boundary in group for draft in boundary.drafts if draft.movable]
        entries = _entries(text, drafts)
        entry_at.update((entry.start, entry) for entry in entries)
        link_at = heading.block.end if heading else first.at.start
        if drafts:
            link_at = (drafts[0].table_header or drafts[0]).start
        growth = Growth()
        if logs_named[key] == 1:  # logs that share a marker can't be told apart from one pass to the next
            growth = observe_growth(text, entries, (growths or {}).get(key, growth))
        stamps = [draft.stamp for draft in drafts]
        intro = text[(heading or document.top).start : link_at][:LONGEST_LINE]
        ordering = find_order(entries, stamps, order, (known_orders or {}).get(key), intro, growth.order)
        title = (heading and heading.title) or first.marker
        logs.append(Log(first.marker, title, *ordering, links.get(heading), link_at, growth))
    ends = [*(boundary.at.start for boundary in boundaries[1:]), len(text)]
    sections = tuple(_section(boundary, end, entry_at) for boundary, end in zip(boundaries, ends, strict=False))
    flaws = tuple(Flaw(line, what) for line, what in document.unclosed)
    return Outline(sections, tuple(logs), flaws, tuple({boundary.at.family: None for boundary in groups.get(None, ())}))


def split_entries(text: str) -> list[Entry]:
    """The entries, in document order, of a log's body without its heading."""
    root = read_headings(read_blocks(text, int(text.startswith("\ufeff"))))
    drafts = root.drafts
    if root.children:
        drafts = [draft for draft in drafts if draft.style != "prose"]
        drafts += heading_drafts(root.children).values()
    return _entries(text, drafts)


def tag(text: str, on_disk: Markers, past: PastTagging, read: Callable[[Markers], Outline]) -> Tagging:
    """`read` outlines the text under the given markers."""
    lost = past.markers.without(on_disk.listed_keys)
    if on_disk.rolling is not None:  # the list is there and the name is not: someone wants that section left alone
        lost = Markers(durable=lost.names)
    markers = on_disk.plus(lost).plus(past.unwritten)
    outline = read(markers)

    headings = _matched(outline)
    fresh_orphans = markers.without(headings | _keys(past.orphans)).durable or ()
    tagged_before = on_disk.rolling is not None or past.markers.rolling is not None or past.unwritten != Markers()
    spared = _unique(
        section.marker
        for section in outline.sections
        if section.kind == "rolling"
        and not section.marked
        and marker_key(section.marker) not in past.logs
        and (_may_be_renamed(section, fresh_orphans, tagged_before) or _was_durable(text, section, past.durable_lines))
    )
    gone = markers.listed_keys - on_disk.listed_keys - headings
    if spared:
        markers = markers.plus(Markers(durable=spared))
        outline = read(markers)

    markers = markers.without(gone).plus(Markers(_guessed(outline, "durable"), _guessed(outline, "rolling")))
    durable = _keys(markers.durable)
    return Tagging(
        markers if markers.names else on_disk,
        outline,
        restored=lost.without(gone).names,
        flipped=_rolling_among(markers, _keys(past.markers.durable) - durable),
        in_both=_rolling_among(markers, durable),
        orphans=markers.without(_matched(outline)).names,
        spared=spared,
    )


def _log_of(boundary: Boundary) -> Heading | None:
    """The heading of its log; None for the dated headings, which have none."""
    return None if boundary.marker == DATED_HEADINGS else boundary.heading


def _entries(text: str, drafts: Sequence[Draft]) -> list[Entry]:
    entries = []
    for draft, day in zip(drafts, read_dates([draft.stamp.date for draft in drafts]), strict=True):
        start, end = draft.start, draft.end
        line = draft.blocks[0].line
        header = ""
        if draft.table_header:
            header = text[draft.table_header.start : draft.table_header.end]
        entries.append(Entry(start, end, line, line + text.count("\n", start, end - 1), day, header))
    return entries


def _section(boundary: Boundary, end: int, entry_at: Mapping[int, Entry]) -> Section:
    at = boundary.at.block
    body = at.end if boundary.at is boundary.heading else at.start
    entries = tuple(entry_at[draft.start] for draft in boundary.drafts if draft.movable)
    title = boundary.heading.title
    return Section(title, boundary.marker, at.line, at.start, body, end, *boundary.guess, entries, boundary.strays)


def _links(
    document: Document, boundaries: list[Boundary], *, has_dated_log: bool
) -> dict[Heading | None, tuple[int, int]]:
    """Each log's first link line. That of the dated headings stands before one of them, so in some other section."""
    links: dict[Heading | None, tuple[int, int]] = {}
    for block in document.blocks:
        if block.kind != "archive_link":
            continue
        index = bisect_right(boundaries, block.start, key=lambda boundary: boundary.at.start) - 1
        boundary = boundaries[index]
        log = _log_of(boundary) if boundary.guess.kind == "rolling" else None
        if has_dated_log and (log in links or not boundary.drafts or boundary.drafts[-1].end <= block.start):
            before_dated = index + 1 < len(boundaries) and boundaries[index + 1].marker == DATED_HEADINGS
            if before_dated or log in links:
                log = None
        links.setdefault(log, (block.start, block.end))
    return links


def _matched(outline: Outline) -> set[str]:
    return _keys((*outline.families, *(section.marker for section in outline.sections)))


def _may_be_renamed(section: Section, orphans: Sequence[str], tagged_before: bool) -> bool:
    """In a note that was never tagged every section is new, so there the names must also be alike."""
    words = set(re.findall(r"\w{3,}", marker_key(section.marker)))
    return any(tagged_before or words & set(re.findall(r"\w{3,}", marker_key(name))) for name in orphans)


def _was_durable(text: str, section: Section, durable_lines: Collection[str]) -> bool:
    if not durable_lines:
        return False
    lines = text_lines(text[section.body : section.end])
    shared = sum(line in durable_lines for line in lines if len(line) > 12)
    return shared > 2 or (shared > 0 and 2 * shared >= len(lines))


def _guessed(outline: Outline, kind: Kind) -> tuple[str, ...]:
    return _unique(section.marker for section in outline.sections if section.marker and section.kind == kind)


def _unique(names: Iterable[str]) -> tuple[str, ...]:
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(marker_key(name), name)
    return tuple(first.values())


def _keys(names: Iterable[str] | None) -> set[str]:
    return set(map(marker_key, names or ()))


def _rolling_among(markers: Markers, keys: Collection[str]) -> list[str]:
    return [name for name in markers.rolling or () if marker_key(name) in keys]
