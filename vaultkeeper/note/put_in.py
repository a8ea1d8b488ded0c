"""Finds the place of a retired lesson in its charter as that is now, and what must return with it."""

from collections.abc import Sequence
from typing import NamedTuple

from vaultkeeper.markdown.text import ended, line_end, padding
from vaultkeeper.note.passages import LIST_MARK, Part, ends_in_colon, one_line, read_parts
from vaultkeeper.note.plan import Edit
from vaultkeeper.note.retired import Retired, place_key
from vaultkeeper.note.take_out import Renumbered, numbered_lists, renumbered, with_number


class Placement(NamedTuple):
    edit: Edit
    renumbered: Sequence[Renumbered]
    returning: Sequence[Retired]
    copies: Sequence[str]  # headings and lead-ins that are gone from the charter, and not among the retired


def place(text: str, lesson: Retired, retired: Sequence[Retired]) -> Placement:
    parts, eol = read_parts(text), line_end(text)
    others = [each for each in retired if each.source == lesson.source]
    parent, missing = _nearest_present(parts, lesson)
    known = {(*(each.above or ()), each.text): each for each in others}
    depth = len(lesson.above or ()) - len(missing)
    intros = [known.get((*(lesson.above or ())[: depth + number], own)) for number, own in enumerate(missing)]
    family = _with_dependants(lesson, others)
    texts = [*missing, *(each.text for each in family)]
    siblings = parent.children if parent else [part for part in parts if part.parent is None]
    index = _index(siblings, texts[0], lesson.before)
    texts, numbers = _numbered(texts, siblings, index, len(missing))
    above = [*siblings[index - 1].family()][-1] if index else parent
    below = next((part for part in parts if above is None or part.start > above.start), None)
    position = above.end if above else below.start if below else len(text)
    new = ""
    for last, own in zip([above.text if above else "", *texts], texts, strict=False):
        new += eol * (bool(last) and not _is_tight(last, own)) + ended(own, eol)
    if above is None:
        new = padding(text, eol) * (below is None) + new
    elif not above.text.endswith("\n"):
        new = eol + new
    if below and below.start == position and not _is_tight(texts[-1], below.text):
        new += eol
    if above and below and not missing and below.start > position and _is_tight(texts[-1], below.text) and not index:
        position, new = below.start, new.lstrip("\r\n")
    copies = [own for own, record in zip(missing, intros, strict=True) if record is None]
    return Placement(Edit(position, position, new), numbers, [*filter(None, intros), *family], copies)


def _nearest_present(parts: Sequence[Part], lesson: Retired) -> tuple[Part | None, list[str]]:
    """The innermost of its headings and lead-ins that the charter still has, and those from there down."""
    if lesson.above is None:
        heading = next((part for part in parts if part.kind == "heading" and part.title == lesson.heading), None)
        return heading, [f"## {lesson.heading}\n"] if lesson.heading and not heading else []
    parent, depth = None, 0
    for number, own in enumerate(lesson.above, 1):
        # The owner may have renamed a heading further up, but a lead-in such as "Never:" counts only in its place.
        may_have_moved = own.startswith("#")
        scope = [*parent.family()][1:] if parent else parts
        matches = [part for part in scope if part.wording == one_line(own)]
        in_place = [part for part in matches if part.parent is parent and depth == number - 1]
        if found := in_place or (matches if may_have_moved and len(matches) == 1 else []):
            parent, depth = found[0], number
    return parent, list(lesson.above[depth:])


def _with_dependants(lesson: Retired, others: Sequence[Retired]) -> list[Retired]:
    """A lead-in returns with its list, and a heading with its section."""
    prefix, family = [*(lesson.above or ()), lesson.text], [lesson]
    for each in (each for each in others if each.start > lesson.start):
        if list(each.above or ())[: len(prefix)] == prefix:
            family.append(each)
    return family


def _index(siblings: Sequence[Part], text: str, before: Sequence[str]) -> int:
    """Above what used to follow it, or else last. Only a heading may follow a section, which would swallow it."""
    first_section = next((n for n, part in enumerate(siblings) if part.kind == "heading"), len(siblings))
    first_title = next((n for n, part in enumerate(siblings) if part.kind == "title"), first_section)
    spans = {"heading": (first_section, len(siblings)), "title": (first_title, first_section)}
    first, last = spans.get(next((part.kind for part in read_parts(text)), ""), (0, first_title))
    allowed = range(first, last + 1)
    keys = [place_key(part.wording) for part in siblings]
    for key in before:
        if (index := next((n for n in allowed if keys[n : n + 1] == [key]), None)) is not None:
            return index
    items = [number + 1 for number in range(last) if siblings[number].kind == "item"]
    if items and LIST_MARK.match(text):
        return items[-1]
    while last > first and siblings[last - 1].kind == "divider":
        last -= 1
    return last


def _numbered(
    texts: list[str], siblings: Sequence[Part], index: int, intros: int
) -> tuple[list[str], list[Renumbered]]:
    mark = LIST_MARK.match(texts[intros])
    if not mark or not mark["number"] or texts[intros].startswith(">"):
        return texts, []
    number, later = 1, list[Part]()
    neighbours = () if intros else siblings[max(index - 1, 0) : index + 1]
    if index and neighbours and neighbours[0].number == int(mark["number"]) == 1:
        return texts, []  # each item is "1."
    for items in numbered_lists(siblings):
        if any(part in items for part in neighbours):
            later = [item for item in items if item in siblings[index:]]
            number = (items[0].number or 0) + len(items) - len(later)
            break
    return [*texts[:intros], with_number(texts[intros], number), *texts[intros + 1 :]], [*renumbered(later, number + 1)]


def _is_tight(above: str, below: str) -> bool:
    """Whether no blank line belongs between them."""
    is_list_or_lead_in = LIST_MARK.match(above) or ends_in_colon(above) or above.rstrip().endswith("**")
    return bool(is_list_or_lead_in and LIST_MARK.match(below))
