"""Reads the blocks of a log one by one, and decides which start an entry and which belong to the one before.

Splits the text of a log into entries, and leaves out what is not one: intro, template, footer, archive link.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, zip_longest

from vaultkeeper.language.headings import addresses_reader, count_words, is_rule_heading
from vaultkeeper.language.stamps import Stamp, has_date_label, is_template, read_stamp, with_date_field
from vaultkeeper.markdown.blocks import Block, Document
from vaultkeeper.note import entry_blocks as footers
from vaultkeeper.note.entry_blocks import (
    ASIDE,
    HABIT,
    LABEL,
    NEVER_IN_AN_ENTRY,
    first_line,
    is_block_id,
    is_durable_label,
    is_unbalanced,
    lines_of,
    speaks_to_reader,
    split_at_rows,
    split_lazy_lines,
    stamp_of,
    starts_entry,
    text_of,
    with_details_joined,
)
from vaultkeeper.note.heading_tree import Node


@dataclass(slots=True)
class Draft:
    """An entry whose date is not settled, since day-first or month-first is decided for the whole log."""

    start: int
    end: int
    line: int
    stamp: Stamp
    style: str
    table_header: str = ""
    link_at: int = 0  # where a link line before it would go
    run: int = 0  # drafts with no other text between them share this
    movable: bool = True


class BodyReader:
    def __init__(self, document: Document, blocks: Sequence[Block]) -> None:
        self.notices = footers.notices(document, blocks)
        self.document = document
        self.prose_follows_items = _prose_follows_items(document, blocks)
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
        line = first_line(self.document, block.start)
        stamp = stamp_of(self.document, block)
        self.rotated |= block.kind == "archive_link"
        if self.label and self._is_held(block, stamp):
            return
        if block.kind == "paragraph" and not stamp.leads and self._is_durable_label(block):
            self._close()
            self.label, self.label_is_dated, self.has_labels = line, None, True
            self.run += 1
        elif block.kind == "table" and (not current or self._resumes_table(line)):
            header, rule, *rows = lines_of(self.document, block)
            self.table = self.document.text[header.start : rule.end], block.start
            self._add_rows(rows)
        elif block.kind == "paragraph" and self.table and line.startswith("|"):
            self._add_rows(list(lines_of(self.document, block)))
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
            self.run += block.kind not in ("definition", "archive_link")
        else:
            self._follow(current, block)

    @property
    def is_in_table(self) -> bool:
        return self.table is not None

    def _resumes_table(self, header: str) -> bool:
        return self.table is not None and self.table[0].partition("\n")[0].split() == header.split()

    def finish(self) -> list[Draft]:
        self._close()
        return self.drafts

    def _is_durable_label(self, block: Block) -> bool:
        """A line that does a heading's job. In a paragraph's entry it is part of that entry."""
        label = LABEL.fullmatch(self.document.folded, block.start, block.end)
        if not label or (self.current and self.current.style != "item"):
            return False
        # "Always append here:" introduces the log itself, and "Rules:" does not.
        is_sentence = count_words(label[0]) > 2 or addresses_reader(label[0]) or not is_rule_heading(label[0])
        is_intro = is_sentence and not (label["titled"] or self.drafts or self.rotated)
        return not is_intro and is_durable_label(label[0])

    def _is_held(self, block: Block, stamp: Stamp) -> bool:
        if self.label_is_dated is None:
            self.label_is_dated = stamp.leads and (is_rule_heading(self.label) or ":" not in self.label)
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
        if touches or is_block_id(self.document, block) or (block.kind in ("code", "math", "item") and not self.loose):
            self.loose.append(block)
            self._take_loose(learn=False)
        elif block.kind != "paragraph" or current.style != "item" or self._is_habit(block):
            self.loose.append(block)
        else:
            self._close()
            self.run += 1

    def _is_habit(self, block: Block) -> bool:
        return self.prose_follows_items and _is_prose(self.document, block)

    def _take_loose(self, *, learn: bool = True) -> None:
        if self.current and self.loose:
            self.current.end = self.loose[-1].end
            self.loose_kinds.update(block.kind for block in self.loose if learn)
        self.loose = []

    def _close(self) -> None:
        """What trails the last entry is a footer, unless other entries have the like."""
        if self.loose and speaks_to_reader(self.document, self.loose[-1].start):
            self.loose.pop()
        if all(block.kind in self.loose_kinds or block.kind == "table" for block in self.loose):
            self._take_loose()
        self.current, self.loose = None, []

    def _add(self, block: Block, stamp: Stamp, line: str, style: str) -> Draft:
        movable = not (self.lost or block.unclosed or (not stamp.date and is_template(line)))
        if style == "item" and not stamp.date and block.end - block.start > len(line) + 1:
            stamp = with_date_field(stamp, text_of(self.document, block))
        draft = Draft(block.start, block.end, block.line, stamp, style, "", block.start, self.run, movable)
        self.drafts.append(draft)
        return draft

    def _add_rows(self, rows: list[Block]) -> None:
        assert self.table
        self._close()
        for row in rows:
            line = first_line(self.document, row.start)
            draft = self._add(row, read_stamp(line), line, "row")
            draft.table_header, draft.link_at = self.table
        self.run += 1


def _prose_follows_items(document: Document, blocks: Sequence[Block]) -> bool:
    """Whether this writer makes a habit of going on, unindented, after a stamped bullet."""
    pairs = ((one, other) for one, other in pairwise(blocks) if one.kind == "item" and other.kind == "paragraph")
    return sum(stamp_of(document, item).leads and _is_prose(document, text) for item, text in pairs) >= HABIT


def _is_prose(document: Document, block: Block) -> bool:
    return not LABEL.fullmatch(document.folded, block.start, block.end) and not speaks_to_reader(document, block.start)


_MOST_EDGE_NOTES = 3


def body_drafts(document: Document, blocks: Sequence[Block]) -> list[Draft]:
    """The entries in text that holds no heading."""
    has_html = any(block.kind == "html" for block in blocks)
    joined = with_details_joined(document, blocks) if has_html else blocks
    reader = BodyReader(document, blocks)
    parts = []
    for block in joined:
        for piece in split_at_rows(document, block) if reader.is_in_table else (block,):
            for part in split_lazy_lines(document, piece):
                reader.read(part)
                parts.append(part)
    drafts = _without_asides(document, reader.finish())
    if drafts and drafts[-1].style != "row":
        others = [_parts_of(draft, parts) for draft in drafts[-footers.COMPARED - 1 : -1]]
        drafts[-1].end = footers.end_of_last_entry(document, _parts_of(drafts[-1], parts), others)
    return drafts if drafts or reader.has_labels else _plain_paragraphs(document, blocks)


def heading_drafts(document: Document, nodes: Sequence[Node]) -> list[Draft]:
    """One draft for each of these headings."""
    blocks = document.blocks
    bodies = [_trimmed(document, blocks[node.first - 1 : node.end]) for node in nodes]
    ends_run = [
        following is None or following.first - 1 != node.end for node, following in zip_longest(nodes, nodes[1:])
    ]
    bodies = [_trimmed(document, body) for body in footers.without_footers(document, bodies, ends_run)]
    drafts = []
    for node, body in zip(nodes, bodies, strict=True):
        whole = not any(block.unclosed or block.doubtful or block.kind == "archive_link" for block in body)
        movable = whole and not is_unbalanced(document, body)
        drafts.append(Draft(node.start, body[-1].end, node.line, node.stamp, "heading", "", node.start, 0, movable))
    return drafts


def _parts_of(draft: Draft, parts: list[Block]) -> list[Block]:
    first, after = (bisect_left(parts, edge, key=lambda part: part.start) for edge in (draft.start, draft.end))
    return parts[first:after]


def _trimmed(document: Document, blocks: list[Block]) -> list[Block]:
    end = len(blocks)
    strays = (*NEVER_IN_AN_ENTRY, "html") if is_unbalanced(document, blocks) else NEVER_IN_AN_ENTRY
    while blocks[end - 1].kind in strays:
        end -= 1
    return blocks[:end]


def _without_asides(document: Document, drafts: list[Draft]) -> list[Draft]:
    """Beside a stamped list, a separate list or table with no stamp at all is about something else."""
    runs = [_without_edge_notes(document, list(run)) for _, run in groupby(drafts, key=lambda draft: draft.run)]
    stamped = [sum(draft.stamp.found for draft in run) for run in runs]
    is_stamped_log = any(2 * count >= len(run) for run, count in zip(runs, stamped, strict=True))
    return [draft for run, count in zip(runs, stamped, strict=True) if count or not is_stamped_log for draft in run]


def _without_edge_notes(document: Document, run: list[Draft]) -> list[Draft]:
    """A few unstamped bullets around a stamped list are no entries if they are set off or address the reader."""
    stamped = [index for index, draft in enumerate(run) if draft.stamp.found]
    if not stamped or stamped[-1] - stamped[0] >= 2 * len(stamped):
        return run
    first, after = stamped[0], stamped[-1] + 1

    def are_notes(edge: list[Draft], gap_before: int) -> bool:
        if not 0 < len(edge) <= _MOST_EDGE_NOTES:
            return False
        set_off = run[gap_before - 1].end < run[gap_before].start
        return set_off or any(_is_note(first_line(document, draft.start)) for draft in edge)

    return run[first if are_notes(run[:first], first) else 0 : after if are_notes(run[after:], after) else len(run)]


def _is_note(line: str) -> bool:
    label, colon, _ = line.partition(":")
    return addresses_reader(line) or bool(colon and count_words(label) == 1 and is_durable_label(label))


def _plain_paragraphs(document: Document, blocks: Sequence[Block]) -> list[Draft]:
    """A log of bare prose. One paragraph alone is an intro, unless older entries have left already."""
    drafts: list[Draft] = []
    previous = None
    lost = False
    for block in blocks:
        lost |= block.doubtful
        if drafts and previous == drafts[-1].end and (block.kind in ("code", "math") or is_block_id(document, block)):
            drafts[-1].end = block.end
            drafts[-1].movable &= not (lost or block.unclosed)
        elif block.kind in ("paragraph", "quote"):
            line = first_line(document, block.start)
            movable = not (lost or block.unclosed or is_template(line))
            drafts.append(
                Draft(block.start, block.end, block.line, read_stamp(line), "prose", "", block.start, 0, movable)
            )
        previous = block.end
    while drafts and speaks_to_reader(document, drafts[-1].start):
        drafts.pop()
    if drafts and (speaks_to_reader(document, drafts[0].start) or _is_aside(document, drafts[0], drafts[-1])):
        del drafts[0]
    return drafts if len(drafts) > 1 or any(block.kind == "archive_link" for block in blocks) else []


def _is_aside(document: Document, first: Draft, last: Draft) -> bool:
    """A quote, a line in italics or brackets, or one that ends in a colon, where the entries are not like that."""
    return bool(ASIDE.match(first_line(document, first.start))) and not ASIDE.match(first_line(document, last.start))
