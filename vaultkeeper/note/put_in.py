"""Putting text in: at its place in a note, or at the end of a note of ours."""

from collections.abc import Sequence
from typing import NamedTuple

from vaultkeeper.markdown.text import digest, ended, line_end, padding
from vaultkeeper.note.links import Retargeter
from vaultkeeper.note.model import InFile
from vaultkeeper.note.passages import Passage, one_line, read_excerpt
from vaultkeeper.note.plan import Change, Edit, Transfer, appending
from vaultkeeper.note.splitting import ITEM_MARK, ends_in_colon
from vaultkeeper.note.take_out import Renumbered, numbered_lists, renumbered, with_number


class Insertion(NamedTuple):
    edit: Edit
    renumbered: Sequence[Renumbered]
    missing: Sequence[str]  # the headings and lead-ins that the file lacked, and that the edit brings


def put_in(text: str, passages: Sequence[Passage], new: Sequence[str], place: InFile) -> Insertion:
    eol = line_end(text)
    parent, missing = _nearest_present(passages, place.above)
    siblings = parent.children if parent else [passage for passage in passages if passage.parent is None]
    index = _index(siblings, [*missing, *new][0], place.before)
    first, numbers = _numbered(new[0], () if missing else siblings, index)
    texts = [*missing, first, *new[1:]]
    above = [*siblings[index - 1].family()][-1] if index else parent
    below = next((each for each in passages if above is None or each.start > above.start), None)
    lines = ""
    last = above.text if above else ""
    for own in texts:
        if last and not _is_tight(last, own):
            lines += eol
        lines += ended(own, eol)
        last = own
    if above:
        position = above.end
        if not above.text.endswith("\n"):
            lines = eol + lines
    elif below:
        position = below.start
    else:
        position = len(text)
        lines = padding(text, eol) + lines
    if below and not _is_tight(last, below.text):
        if below.start == position:
            lines += eol
    elif below and below.start > position and not missing and not index:
        position = below.start
        lines = lines.lstrip("\r\n")
    return Insertion(Edit(position, position, lines), numbers, missing)


def place_key(passage: Passage) -> str:
    return digest(passage.wording, 6)


def with_line(text: str, edits: Sequence[Edit], position: int, line: str) -> list[Edit]:
    """Adds a line that stands apart. It replaces a cut at that position, so that undo finds the place by it."""
    eol = line_end(text)
    cut = next((each for each in edits if each.start <= position < each.end), Edit(position, position))
    new = cut.text + padding(text[: cut.start][-3:] + cut.text, eol) + line + eol
    if text[cut.end : cut.end + 1].strip("\r\n"):
        new += eol
    return [*(each for each in edits if each != cut), cut._replace(text=new)]


class Appender:
    """Adds to an archive note, a topic note or the retired lessons."""

    def __init__(self, path: str, before: str | None, head: str, eol: str) -> None:
        self.path = path
        self.eol = eol
        self.transfers: list[Transfer] = []
        self._before = before
        self._parts = [before or head.replace("\n", eol)]

    def add(self, text: str) -> None:
        """After a blank line."""
        self._parts.append(padding(self._parts[-1], self.eol) + ended(text, self.eol))

    def add_definitions(self, moved: str, retargeter: Retargeter) -> None:
        for definition in retargeter.missing_definitions(moved, self.path):
            self.add(definition)
            self.transfers.append(Transfer(definition, None, self.path))

    def change(self) -> Change:
        return appending(self.path, self._before, "".join(self._parts)[len(self._before or "") :])


def _nearest_present(passages: Sequence[Passage], above: Sequence[str]) -> tuple[Passage | None, Sequence[str]]:
    """The innermost of these headings and lead-ins that the file still has, and those from there down."""
    parent = None
    depth = 0
    for number, own in enumerate(above, 1):
        scope = [*parent.family()][1:] if parent else passages
        wording = one_line(own)
        matches = [passage for passage in scope if passage.wording == wording]
        found = [passage for passage in matches if passage.parent is parent and depth == number - 1]
        # The owner may have renamed a heading further up, but a lead-in such as "Never:" counts only in its place.
        if not found and own.startswith("#") and len(matches) == 1:
            found = matches
        if found:
            parent = found[0]
            depth = number
    return parent, above[depth:]


def _index(siblings: Sequence[Passage], text: str, before: Sequence[str]) -> int:
    """Above what used to follow it, or else last. Only a heading may follow a section, which would swallow it."""
    first_section = next((n for n, each in enumerate(siblings) if each.kind == "heading"), len(siblings))
    first_title = next((n for n, each in enumerate(siblings) if each.kind == "title"), first_section)
    spans = {"heading": (first_section, len(siblings)), "title": (first_title, first_section)}
    first, last = spans.get(next((each.kind for each in read_excerpt(text)), ""), (0, first_title))
    keys = [place_key(each) for each in siblings[first : last + 1]]
    for key in before:
        if key in keys:
            return first + keys.index(key)
    items = [number + 1 for number in range(last) if siblings[number].kind == "item"]
    if items and ITEM_MARK.match(text):
        return items[-1]
    while last > first and siblings[last - 1].kind == "divider":
        last -= 1
    return last


def _numbered(text: str, siblings: Sequence[Passage], index: int) -> tuple[str, list[Renumbered]]:
    """With the number of its place, and the items that then count on from it."""
    mark = ITEM_MARK.match(text)
    if not mark or not mark["number"] or text.startswith(">"):
        return text, []
    neighbours = siblings[max(index - 1, 0) : index + 1]
    if index and neighbours and neighbours[0].number == int(mark["number"]) == 1:
        return text, []  # each item is "1."
    for items in numbered_lists(siblings):
        if any(each in items for each in neighbours):
            later = [item for item in items if item in siblings[index:]]
            number = (items[0].number or 0) + len(items) - len(later)
            return with_number(text, number), [*renumbered(later, number + 1)]
    return with_number(text, 1), []


def _is_tight(above: str, below: str) -> bool:
    """Whether no blank line belongs between them."""
    is_list_or_lead_in = ITEM_MARK.match(above) or ends_in_colon(above) or above.rstrip().endswith("**")
    return bool(is_list_or_lead_in and ITEM_MARK.match(below))
