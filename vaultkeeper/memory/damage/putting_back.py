"""The edits that return lost passages to where they stood."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from vaultkeeper.markdown.frontmatter import body_start
from vaultkeeper.markdown.text import ended, line_end
from vaultkeeper.memory.damage.passages import ENTRY_MARK, key_of, read_passages, sent_passages
from vaultkeeper.memory.loss import Gone
from vaultkeeper.memory.plan import Edit


class PutBack(NamedTuple):
    edits: list[Edit]
    returned: list[str]
    replaced: list[str]  # the passages that had taken their place


class _Slot(NamedTuple):
    key: str
    heading: str  # the key of the one above it, or its own
    end: int  # in the text; a returning passage has that of the slot before it
    gone: Gone | None = None


def put_back_edits(text: str, losses: Sequence[Gone]) -> PutBack:
    passages, eol = read_passages(text), line_end(text or "".join(each.text for each in losses))
    by_key = {each.key: each for each in sent_passages(text, passages)}
    slots = [_Slot("", "", body_start(text))]
    slots += [
        _Slot(each.key, each.key if each.is_heading else _heading_key(each.heading), each.end) for each in passages
    ]
    result, last = PutBack([], [], []), 0
    has_title = bool(passages) and passages[0].text.startswith("# ")
    # What went last comes first, as it may be the neighbour of what went before it.
    for gone in sorted(losses, key=lambda each: -each.at):
        if _key(gone) in by_key:
            continue
        if replacement := by_key.pop(key_of(gone.became), None):
            result.edits.append(Edit(replacement.start, replacement.end, _written(gone.text, eol)))
            result.returned.append(gone.text)
            result.replaced.append(replacement.text)
            slots = [each._replace(key=_key(gone)) if each.key == replacement.key else each for each in slots]
        else:
            last = _insert(slots, gone, last, top=int(has_title and gone.text.startswith("##")))
    for end, run in groupby((each for each in slots if each.gone), lambda slot: slot.end):
        returning = [_with_mark(each.gone, is_first=end == slots[0].end) for each in run if each.gone]
        result.edits.append(_insertion(text, end, returning, eol))
        result.returned.extend(each.text for each in returning)
    return result


def _with_mark(gone: Gone, *, is_first: bool) -> Gone:
    """An entry of Hermes returns as one of its own."""
    if is_first and ENTRY_MARK in gone.gaps:
        return gone._replace(text=f"{ended(gone.text)}{ENTRY_MARK}\n", gaps=("", ""))
    if gone.gaps[0] == ENTRY_MARK:
        return gone._replace(text=f"{ENTRY_MARK}\n{gone.text}", gaps=("", ""))
    return gone


def _insert(slots: list[_Slot], gone: Gone, last: int, top: int = 0) -> int:
    """Gives its index. `last` is that of the passage inserted before, which it most likely follows.

    It goes below the slot `top`, as a section belongs under the note's title.
    """
    heading = _heading_key(gone.heading)
    index = last if gone.above and slots[last].key == gone.above[0] else _neighbour(slots, gone)
    if index is None and heading and gone.role != "heading":
        index = max((n for n, slot in enumerate(slots) if slot.heading == heading), default=None)
        if index is None:
            own = Gone(gone.heading, "heading", gone.section, gone.at, gaps=("\n", "\n"))
            index = _insert(slots, own, last)
    if index is None:
        index = len(slots) - 1 if gone.role == "heading" else 0
    if index < top:
        index, gone = top, gone._replace(gaps=("\n", gone.gaps[1]))
    # Any higher, a heading would take over the text below it.
    while gone.role == "heading" and index + 1 < len(slots) and not slots[index + 1].key.startswith("# "):
        index += 1
    under = _key(gone) if gone.role == "heading" else slots[index].heading
    slots.insert(index + 1, _Slot(_key(gone), under, slots[index].end, gone))
    return index + 1


def _neighbour(slots: Sequence[_Slot], gone: Gone) -> int | None:
    """Under the same heading, if that is still there."""
    heading = _heading_key(gone.heading)
    is_free = gone.role == "heading" or not any(slot.key == heading for slot in slots)
    for key in gone.above:
        found = [n for n, slot in enumerate(slots) if slot.key == key]
        if fitting := [n for n in found if slots[n].heading == heading] or (found if is_free else []):
            return fitting[0]
    return None


def _insertion(text: str, at: int, returning: Sequence[Gone], eol: str) -> Edit:
    # A passage that went later may have had a gap above it only because its neighbour had gone.
    gaps = [returning[0].gaps[0], *(b.gaps[0] and (a.gaps[1] or b.role == "heading") for a, b in pairwise(returning))]
    lines = "".join(eol * bool(gap) + _written(each.text, eol) for gap, each in zip(gaps, returning, strict=True))
    has_gap = text.startswith(eol, at)
    if returning[0].gaps[0] and has_gap and not returning[-1].gaps[1] and not text.startswith("#", at + len(eol)):
        return Edit(at + len(eol), at + len(eol), lines.removeprefix(eol))  # the top of a list
    lead = eol if text[at - 1 : at] not in ("", "\n", "\ufeff") else ""
    return Edit(at, at, lead + lines + eol * bool(returning[-1].gaps[1] == "\n" and not has_gap and text[at:]))


def _written(passage: str, eol: str) -> str:
    return ended(passage).replace("\r\n", "\n").replace("\n", eol)


def _key(gone: Gone) -> str:
    return _heading_key(gone.text) if gone.role == "heading" else key_of(gone.text)


def _heading_key(heading: str) -> str:
    return f"# {key_of(heading)}" if heading else ""
