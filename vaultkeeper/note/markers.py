"""Deciding a note's markers from those on disk, those of the last pass, and a guess for each new section."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from vaultkeeper.markdown.frontmatter import Markers, marker_key
from vaultkeeper.markdown.text import text_lines
from vaultkeeper.note.model import Kind, Outline, Section


class PastTagging(NamedTuple):
    markers: Markers = Markers()
    orphans: Collection[str] = ()
    durable_lines: Collection[str] = ()
    unwritten: Markers = Markers()  # earlier guesses, for which the note had no room


class Tagging(NamedTuple):
    markers: Markers
    outline: Outline
    restored: Sequence[str]  # dropped from the note since the last pass
    flipped: Sequence[str]  # durable on the last pass, rolling now
    in_both: Sequence[str]
    orphans: Sequence[str]  # they match no heading
    spared: Sequence[str]  # look like logs, but may be durable sections under a new name


def tag(text: str, on_disk: Markers, past: PastTagging, read: Callable[[Markers], Outline]) -> Tagging:
    """`read` outlines the text under the given markers."""
    listed = _keys((*(on_disk.durable or ()), *(on_disk.rolling or ())))
    lost_durable, lost_rolling = (
        _without(names or (), listed) for names in (past.markers.durable, past.markers.rolling)
    )
    if on_disk.rolling is not None:
        # The list is there and the name is not: someone no longer wants that section rotated.
        lost_durable, lost_rolling = [*lost_durable, *lost_rolling], []
    durable, rolling = [*(on_disk.durable or ()), *lost_durable], [*(on_disk.rolling or ()), *lost_rolling]
    named = _keys((*durable, *rolling))
    unwritten_durable, unwritten_rolling = (_without(names or (), named) for names in past.unwritten)
    durable, rolling = durable + unwritten_durable, rolling + unwritten_rolling
    outline = read(Markers(tuple(durable), tuple(rolling)))

    headings = _matched(outline)
    orphans = _without(durable, headings)
    fresh_orphans = _without(orphans, _keys(past.orphans))
    tagged_before = on_disk.rolling is not None or past.markers.rolling is not None or past.unwritten != Markers()
    spared = _unique(
        section.marker
        for section in outline.sections
        if section.kind == "rolling"
        and not section.marked
        and (_may_be_renamed(section, fresh_orphans, tagged_before) or _was_durable(text, section, past.durable_lines))
    )
    if spared:
        durable += spared
        outline = read(Markers(tuple(durable), tuple(rolling)))

    gone = _keys(_without([*lost_durable, *lost_rolling, *unwritten_durable, *unwritten_rolling], headings))
    durable, rolling = _without(durable, gone), _without(rolling, gone)
    known = _keys((*durable, *rolling))
    durable += _without(_guessed(outline, "durable"), known)
    rolling += _without(_guessed(outline, "rolling"), known)
    return Tagging(
        Markers(tuple(durable), tuple(rolling)) if durable or rolling else on_disk,
        outline,
        restored=_without([*lost_durable, *lost_rolling], gone),
        flipped=_without(_among(rolling, _keys(past.markers.durable or ())), _keys(durable)),
        in_both=_among(rolling, _keys(durable)),
        orphans=_without((*durable, *rolling), _matched(outline)),
        spared=spared,
    )


def _matched(outline: Outline) -> set[str]:
    return _keys((*outline.families, *(section.marker for section in outline.sections)))


def _may_be_renamed(section: Section, orphans: Sequence[str], tagged_before: bool) -> bool:
    """In a note that was never tagged every section is new, so there the names must also be alike."""
    words = set(re.findall(r"\w{3,}", marker_key(section.marker)))
    return any(tagged_before or words & set(re.findall(r"\w{3,}", marker_key(name))) for name in orphans)


def _was_durable(text: str, section: Section, durable_lines: Collection[str]) -> bool:
    lines = text_lines(text[section.body : section.end]) if durable_lines else []
    shared = sum(line in durable_lines for line in lines if len(line) > 12)
    return shared > 2 or (shared > 0 and 2 * shared >= len(lines))


def _guessed(outline: Outline, kind: Kind) -> list[str]:
    return _unique(section.marker for section in outline.sections if section.marker and section.kind == kind)


def _unique(names: Iterable[str]) -> list[str]:
    first: dict[str, str] = {}
    for name in dict.fromkeys(names):
        first.setdefault(marker_key(name), name)
    return list(first.values())


def _keys(names: Iterable[str]) -> set[str]:
    return set(map(marker_key, set(names)))


def _without(names: Iterable[str], keys: Collection[str]) -> list[str]:
    return [name for name in names if marker_key(name) not in keys]


def _among(names: Iterable[str], keys: Collection[str]) -> list[str]:
    return [name for name in names if marker_key(name) in keys]
