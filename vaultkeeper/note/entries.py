"""Nests a note's headings, and splits the text of a log into entries.

An intro, a template, a footer and the archive link are no entries.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise, zip_longest

from vaultkeeper.language.headings import (
    SURE_RULE_ROLES,
    addresses_reader,
    heading_role,
)
from vaultkeeper.language.stamps import (
    LONGEST_LINE,
    NO_STAMP,
    Stamp,
    has_date_label,
    is_template,
    read_date_line,
    read_stamp,
    with_date_field,
)
from vaultkeeper.language.words import count_words
from vaultkeeper.markdown.blocks import Block, Document
from vaultkeeper.markdown.dates import find_date
from vaultkeeper.markdown.frontmatter import marker_key
from vaultkeeper.note.entry_blocks import (
    ASIDE,
    COMPARED,
    HABIT,
    LABEL,
    NEVER_IN_AN_ENTRY,
    end_of_last_entry,
    first_line,
    is_block_id,
    is_durable_label,
    is_unbalanced,
    lines_of,
    notices,
    speaks_to_reader,
    split_at_rows,
    split_lazy_lines,
    stamp_of,
    starts_entry,
    with_details_joined,
    without_footers,
)

# The marker for a log that stands before any heading.
TOP_OF_NOTE = "(top of note)"
_ANY_DATE = "YYYY-MM-DD"
_MOST_EDGE_NOTES = 3


@dataclass(slots=True, eq=False)
class Node:
    """A heading and all that is under it. The root has level 0 and holds what comes before the first heading."""

    title: str
    key: str
    level: int
    line: int
    start: int
    body: int
    first: int  # the index of its first block after the heading
    own_end: int = 0  # the index after its last block before any subheading
    end: int = 0  # the index after its last block
    stamp: Stamp = NO_STAMP
    family: str = ""  # the one marker for all headings that differ from it only in their date
    children: list["Node"] = field(default_factory=list)

    def descendants(self) -> Iterator["Node"]:
        for child in self.children:
            yield child
            yield from child.descendants()


@dataclass(slots=True)
class Draft:
    """An entry whose date is not settled, since day-first or month-first is decided for the whole log."""

    start: int
    end: int
    line: int
    first_line: str
    stamp: Stamp
    style: str
    link_at: int  # where a link line before it would go
    movable: bool
    run: int = 0  # drafts with no other text between them share this
    table_header: str = ""


def read_tree(document: Document) -> Node:
    blocks = document.blocks
    line = document.text.count("\n", 0, document.start) + 1
    root = Node("", marker_key(TOP_OF_NOTE), 0, line, document.start, document.start, 0)
    path = [root]
    for index, block in enumerate(blocks):
        if block.kind != "heading":
            continue
        path[-1].own_end = index
        while path[-1].level >= block.level:
            path.pop().end = index
        node = Node(block.title, marker_key(block.title), block.level, block.line, block.start, block.end, index + 1)
        node.stamp = _heading_stamp(block, blocks[index + 1 : index + 2])
        node.family = _family(node.title) if node.stamp.date else ""
        path[-1].children.append(node)
        path.append(node)
    path[-1].own_end = len(blocks)
    for node in path:
        node.end = len(blocks)
    return root


def body_drafts(blocks: Sequence[Block]) -> list[Draft]:
    """The entries in text that holds no heading."""
    reader = _BodyReader(blocks)
    parts = []
    for block in with_details_joined(blocks):
        pieces = split_at_rows(block) if reader.table else [block]
        for piece in pieces:
            for part in split_lazy_lines(piece):
                reader.read(part)
                parts.append(part)
    drafts = _without_asides(reader.finish())
    if drafts and drafts[-1].style != "row":
        others = [_parts_of(draft, parts) for draft in drafts[-COMPARED - 1 : -1]]
        drafts[-1].end = end_of_last_entry(_parts_of(drafts[-1], parts), others)
    if drafts or reader.has_labels:
        return drafts
    return _plain_paragraphs(blocks)


def heading_drafts(document: Document, nodes: Sequence[Node]) -> list[Draft]:
    """One draft for each of these headings."""
    blocks = document.blocks
    bodies = [_trimmed(blocks[node.first - 1 : node.end]) for node in nodes]
    ends_run = [
        following is None or following.first - 1 != node.end for node, following in zip_longest(nodes, nodes[1:])
    ]
    bodies = [_trimmed(body) for body in without_footers(bodies, ends_run)]
    drafts = []
    for node, body in zip(nodes, bodies, strict=True):
        whole = not any(block.unclosed or block.doubtful or block.kind == "archive_link" for block in body)
        movable = whole and not is_unbalanced(body)
        drafts.append(
            Draft(node.start, body[-1].end, node.line, node.title, node.stamp, "heading", node.start, movable)
        )
    return drafts


class _BodyReader:
    """Reads the blocks of a log one by one, and decides which start an entry and which belong to the one before."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.notices = notices(blocks)
        self.prose_follows_items = _prose_follows_items(blocks)
        self.drafts: list[Draft] = []
        self.current: Draft | None = None
        self.loose: list[Block] = []  # after the current entry, and part of it if another entry follows
        self.loose_kinds: set[str] = set()
        self.table: tuple[str, int] | None = None  # the last header, and where it starts
        self.run = 0
        self.lost = False  # a heading may have been swallowed, so what follows may belong to another section
        self.rotated = False
        self.label = ""  # as in "**Rules:**", while the list that it introduces lasts
        self.label_is_dated: bool | None = None  # whether the first item of that list is
        self.has_labels = False

    def read(self, block: Block) -> None:
        self.lost |= block.doubtful
        current = self.current
        line = first_line(block)
        stamp = stamp_of(block)
        self.rotated |= block.kind == "archive_link"
        if self.label and self._is_held(block, stamp):
            return
        if block.kind == "paragraph" and not stamp.leads and self._is_durable_label(block):
            self._close()
            self.label = line
            self.label_is_dated = None
            self.has_labels = True
            self.run += 1
        elif block.kind == "table" and (not current or self._resumes_table(line)):
            header, rule, *rows = lines_of(block)
            self.table = block.note[header.start : rule.end], block.start
            self._add_rows(rows)
        elif block.kind == "paragraph" and self.table and line.startswith("|"):
            self._add_rows(list(lines_of(block)))
        elif self._is_start(block, stamp):
            self._take_loose()
            self.current = self._add(block, stamp, line, block.kind)
        elif self._is_form(block, stamp, line):
            self._take_loose()
            self.current = self._add(block, stamp, line, "form")
        elif block.start in self.notices:
            self._close()
        elif block.kind in NEVER_IN_AN_ENTRY or block.kind == "html" or not current:
            self._close()
            if block.kind not in ("definition", "archive_link"):
                self.run += 1
        else:
            self._follow(current, block)

    def _resumes_table(self, header: str) -> bool:
        return self.table is not None and self.table[0].partition("\n")[0].split() == header.split()

    def finish(self) -> list[Draft]:
        self._close()
        return self.drafts

    def _is_durable_label(self, block: Block) -> bool:
        """A line that does a heading's job. In a paragraph's entry it is part of that entry."""
        label = LABEL.fullmatch(block.folded)
        if not label or (self.current and self.current.style != "item"):
            return False
        # "Always append here:" introduces the log itself, and "Rules:" does not.
        is_sentence = (
            count_words(label[0]) > 2 or addresses_reader(label[0]) or heading_role(label[0]) not in SURE_RULE_ROLES
        )
        is_intro = is_sentence and not (label["titled"] or self.drafts or self.rotated)
        return not is_intro and is_durable_label(label[0])

    def _is_held(self, block: Block, stamp: Stamp) -> bool:
        if self.label_is_dated is None:
            self.label_is_dated = stamp.leads and (heading_role(self.label) in SURE_RULE_ROLES or ":" not in self.label)
        if block.kind in ("item", "table") and (self.label_is_dated or not stamp.leads):
            return True
        self.label = ""
        return False

    def _is_form(self, block: Block, stamp: Stamp, line: str) -> bool:
        """A paragraph such as "Date: 2026-03-04" starts an entry, unless it is a field of another kind of entry."""
        is_field = self.current is not None and self.current.style != "form"
        return block.kind == "paragraph" and stamp.date is not None and not is_field and has_date_label(line)

    def _is_start(self, block: Block, stamp: Stamp) -> bool:
        if block.kind != "item":
            return stamp.leads or (block.kind == "paragraph" and starts_entry(stamp))
        if not self.current or self.current.style == "item":
            return True
        # One odd line in a log of dated bullets must not make all later ones its children.
        resumes = any(draft.style == "item" and draft.stamp.leads for draft in self.drafts[-HABIT - 1 :])
        return stamp.leads and stamp.date is not None and (resumes or block.start != self.current.end)

    def _follow(self, current: Draft, block: Block) -> None:
        if block.unclosed or block.doubtful:
            current.movable = False
        touches = block.start == current.end and block.kind != "paragraph"
        if touches or is_block_id(block) or (block.kind in ("code", "math", "item") and not self.loose):
            self.loose.append(block)
            self._take_loose(learn=False)
        elif block.kind != "paragraph" or current.style != "item" or self._is_habit(block):
            self.loose.append(block)
        else:
            self._close()
            self.run += 1

    def _is_habit(self, block: Block) -> bool:
        return self.prose_follows_items and _is_prose(block)

    def _take_loose(self, *, learn: bool = True) -> None:
        if self.current and self.loose:
            self.current.end = self.loose[-1].end
            self.loose_kinds.update(block.kind for block in self.loose if learn)
        self.loose = []

    def _close(self) -> None:
        """What trails the last entry is a footer, unless other entries have the like."""
        if self.loose and speaks_to_reader(self.loose[-1]):
            self.loose.pop()
        if all(block.kind in self.loose_kinds or block.kind == "table" for block in self.loose):
            self._take_loose()
        self.current = None
        self.loose = []

    def _add(self, block: Block, stamp: Stamp, line: str, style: str) -> Draft:
        movable = not (self.lost or block.unclosed or (not stamp.date and is_template(line)))
        if style == "item" and not stamp.date and block.end - block.start > len(line) + 1:
            stamp = with_date_field(stamp, block.folded)
        draft = Draft(block.start, block.end, block.line, line, stamp, style, block.start, movable, self.run)
        self.drafts.append(draft)
        return draft

    def _add_rows(self, rows: list[Block]) -> None:
        assert self.table
        self._close()
        for row in rows:
            line = first_line(row)
            draft = self._add(row, read_stamp(line), line, "row")
            draft.table_header, draft.link_at = self.table
        self.run += 1


def _family(title: str) -> str:
    date = find_date(title[:LONGEST_LINE])
    if not date or not date.day:
        return ""
    return title[: date.start] + _ANY_DATE + title[date.end :]


def _heading_stamp(heading: Block, following: list[Block]) -> Stamp:
    stamp = read_stamp(heading.title, heading=True)
    if stamp.date or not following or following[0].kind not in ("paragraph", "item", "quote"):
        return stamp
    lines = following[0].folded[:LONGEST_LINE].split("\n")
    for line in lines[:2]:
        # A short dated bullet is the first entry of a log, and not the date of its heading.
        if (below := read_date_line(line)).date and not (following[0].kind == "item" and read_stamp(line).leads):
            return stamp._replace(date=below.date, time=below.time)
    return stamp


def _prose_follows_items(blocks: Sequence[Block]) -> bool:
    """Whether this writer makes a habit of going on, unindented, after a stamped bullet."""
    pairs = ((one, other) for one, other in pairwise(blocks) if one.kind == "item" and other.kind == "paragraph")
    return sum(stamp_of(item).leads and _is_prose(text) for item, text in pairs) >= HABIT


def _is_prose(block: Block) -> bool:
    return not LABEL.fullmatch(block.folded) and not speaks_to_reader(block)


def _parts_of(draft: Draft, parts: list[Block]) -> list[Block]:
    first, after = (bisect_left(parts, edge, key=lambda part: part.start) for edge in (draft.start, draft.end))
    return parts[first:after]


def _trimmed(blocks: list[Block]) -> list[Block]:
    end = len(blocks)
    strays = (*NEVER_IN_AN_ENTRY, "html") if is_unbalanced(blocks) else NEVER_IN_AN_ENTRY
    while blocks[end - 1].kind in strays:
        end -= 1
    return blocks[:end]


def _without_asides(drafts: list[Draft]) -> list[Draft]:
    """Beside a stamped list, a separate list or table with no stamp at all is about something else."""
    runs = [_without_edge_notes(list(run)) for _, run in groupby(drafts, key=lambda draft: draft.run)]
    if any(2 * sum(draft.stamp.found for draft in run) >= len(run) for run in runs):
        runs = [run for run in runs if any(draft.stamp.found for draft in run)]
    return [draft for run in runs for draft in run]


def _without_edge_notes(run: list[Draft]) -> list[Draft]:
    """A few unstamped bullets around a stamped list are no entries if they are set off or address the reader."""
    stamped = [index for index, draft in enumerate(run) if draft.stamp.found]
    if not stamped or stamped[-1] - stamped[0] >= 2 * len(stamped):
        return run
    first, after = stamped[0], stamped[-1] + 1

    def are_notes(edge: list[Draft], gap_before: int) -> bool:
        if not 0 < len(edge) <= _MOST_EDGE_NOTES:
            return False
        set_off = run[gap_before - 1].end < run[gap_before].start
        return set_off or any(_is_note(draft.first_line) for draft in edge)

    if are_notes(run[after:], after):
        run = run[:after]
    if are_notes(run[:first], first):
        run = run[first:]
    return run


def _is_note(line: str) -> bool:
    label, colon, _ = line.partition(":")
    return addresses_reader(line) or bool(colon and count_words(label) == 1 and is_durable_label(label))


def _plain_paragraphs(blocks: Sequence[Block]) -> list[Draft]:
    """A log of bare prose. One paragraph alone is an intro, unless older entries have left already."""
    drafts: list[Draft] = []
    previous = None
    lost = False
    for block in blocks:
        lost |= block.doubtful
        if drafts and previous == drafts[-1].end and (block.kind in ("code", "math") or is_block_id(block)):
            drafts[-1].end = block.end
            drafts[-1].movable &= not (lost or block.unclosed)
        elif block.kind in ("paragraph", "quote"):
            line = first_line(block)
            movable = not (lost or block.unclosed or is_template(line))
            drafts.append(
                Draft(block.start, block.end, block.line, line, read_stamp(line), "prose", block.start, movable)
            )
        previous = block.end
    while drafts and addresses_reader(drafts[-1].first_line):
        drafts.pop()
    if drafts and (addresses_reader(drafts[0].first_line) or _is_aside(drafts[0], drafts[-1])):
        del drafts[0]
    if len(drafts) > 1 or any(block.kind == "archive_link" for block in blocks):
        return drafts
    return []


def _is_aside(first: Draft, last: Draft) -> bool:
    """A quote, a line in italics or brackets, or one that ends in a colon, where the entries are not like that."""
    return bool(ASIDE.match(first.first_line)) and not ASIDE.match(last.first_line)
