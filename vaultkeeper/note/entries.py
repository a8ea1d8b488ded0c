"""Nests a note's headings, and splits the text of a log into entries.

An intro, a template, a footer and the archive link are no entries.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise, zip_longest

from vaultkeeper.language.headings import (
    DURABLE_ROLES,
    SURE_RULE_ROLES,
    Role,
    addresses_reader,
    dates_a_revision,
    heading_role,
    is_topic,
    names_reference,
)
from vaultkeeper.language.stamps import (
    LONGEST_LINE,
    NO_STAMP,
    Stamp,
    around_date,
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
    drop_footer,
    first_line,
    has_archive_link,
    is_block_id,
    is_durable_label,
    is_sound,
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


@dataclass(slots=True)
class Draft:
    """An entry whose date is not settled, since day-first or month-first is decided for the whole log."""

    blocks: list[Block]
    stamp: Stamp
    style: str
    movable: bool
    run: int = 0  # drafts with no other text between them share this
    table_header: Block | None = None

    @property
    def start(self) -> int:
        return self.blocks[0].start

    @property
    def end(self) -> int:
        return self.blocks[-1].end

    @property
    def first_line(self) -> str:
        return first_line(self.blocks[0])


class Heading:
    """A heading and all that is under it. The root has level 0 and holds what comes before the first heading.

    It holds the blocks from which the passages are cut, since a passage for each entry would slow a long log.
    """

    def __init__(self, block: Block, stamp: Stamp) -> None:
        self.block = block
        self.title = block.title
        self.level = block.level
        self.start = block.start
        self.end = len(block.note)
        self.key = marker_key(block.title if block.level else TOP_OF_NOTE)
        self.stamp = stamp
        self.family = _family(block.title) if stamp.date else ""
        self.own: list[Block] = []  # before any subheading
        self.children: list[Heading] = []

    @property
    def below(self) -> list[Block]:
        """With the subheadings and their blocks."""
        blocks = [*self.own]
        for child in self.children:
            blocks += child.block, *child.below
        return blocks

    @property
    def role(self) -> Role:
        return heading_role(self.title)

    @cached_property
    def drafts(self) -> list[Draft]:
        """The entries before its first subheading."""
        return body_drafts(self.own)

    @property
    def has_day(self) -> bool:
        return self.stamp.date is not None and self.stamp.date.day > 0

    @property
    def label(self) -> str:
        """The words before its date."""
        return around_date(self.title)[0] if self.has_day else ""

    @property
    def is_standing(self) -> bool:
        """Its name is that of something that lasts."""
        return self.role in DURABLE_ROLES or is_topic(self.title) or (self.stamp.found and dates_a_revision(self.title))

    @property
    def is_dated_reference(self) -> bool:
        """As "2026-03-04 Wiring reference" is, whatever stands around it."""
        if not self.family or self.stamp.session:
            return False
        return names_reference(" ".join(around_date(self.title)).lstrip(" :"))

    @property
    def is_bare(self) -> bool:
        """It holds a list or nothing, and no description."""
        return bool(self.drafts) or not self.own

    def descendants(self) -> Iterator["Heading"]:
        for child in self.children:
            yield child
            yield from child.descendants()


def read_headings(document: Document) -> Heading:
    """The root."""
    path = [Heading(document.top, NO_STAMP)]
    for block, following in zip_longest(document.blocks, document.blocks[1:]):
        while block.level and path[-1].level >= block.level:
            path.pop().end = block.start
        if block.level:
            heading = Heading(block, _heading_stamp(block, following))
            path[-1].children.append(heading)
            path.append(heading)
        else:
            path[-1].own.append(block)
    return path[0]


def body_drafts(blocks: Sequence[Block]) -> list[Draft]:
    """The entries in text that holds no heading."""
    reader = _BodyReader(blocks)
    for block in with_details_joined(blocks):
        pieces = split_at_rows(block) if reader.table_header else [block]
        for piece in pieces:
            for part in split_lazy_lines(piece):
                reader.read(part)
    reader.close()
    drafts = _without_asides(reader.drafts)
    if drafts and drafts[-1].style != "row":
        drop_footer(drafts[-1].blocks, [draft.blocks for draft in drafts[-COMPARED - 1 : -1]])
    if drafts or reader.has_labels:
        return drafts
    return _plain_paragraphs(blocks)


def heading_drafts(headings: Sequence[Heading]) -> dict[Heading, Draft]:
    starts = {heading.start for heading in headings}
    bodies = [_trimmed([heading.block, *heading.below]) for heading in headings]
    ends_run = [heading.end not in starts for heading in headings]
    drafts = {}
    for heading, body in zip(headings, map(_trimmed, without_footers(bodies, ends_run)), strict=True):
        drafts[heading] = Draft(body, heading.stamp, "heading", is_sound(body) and not is_unbalanced(body))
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
        self.table_header: Block | None = None  # of the last table, with its rule row
        self.run = 0
        self.lost = False  # a heading may have been swallowed, so what follows may belong to another section
        self.rotated = False
        self.label = ""  # as in "**Rules:**", while the list that it introduces lasts
        self.label_is_dated: bool | None = None  # whether the first item of that list is
        self.has_labels = False

    def read(self, block: Block) -> None:
        self.lost |= block.doubtful
        current = self.current
        stamp = stamp_of(block)
        self.rotated |= block.kind == "archive_link"
        if self.label and self._is_under_label(block, stamp):
            return
        if block.kind == "paragraph" and not stamp.leads and self._is_durable_label(block):
            self.close()
            self.label = first_line(block)
            self.label_is_dated = None
            self.has_labels = True
            self.run += 1
        elif block.kind == "table" and (not current or self._resumes_table(block)):
            _, rule, *rows = lines_of(block)
            self.table_header = replace(block, end=rule.end)
            self._add_rows(rows)
        elif block.kind == "paragraph" and self.table_header and block.folded.startswith("|"):
            self._add_rows(lines_of(block))
        elif self._is_start(block, stamp):
            self.current = self._add(block, stamp, block.kind)
        elif self._is_form(block, stamp):
            self.current = self._add(block, stamp, "form")
        elif block.start in self.notices:
            self.close()
        elif block.kind in NEVER_IN_AN_ENTRY or block.kind == "html" or not current:
            self.close()
            if block.kind not in ("definition", "archive_link"):
                self.run += 1
        else:
            self._follow(current, block)

    def _resumes_table(self, table: Block) -> bool:
        return self.table_header is not None and first_line(self.table_header).split() == first_line(table).split()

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

    def _is_under_label(self, block: Block, stamp: Stamp) -> bool:
        if self.label_is_dated is None:
            self.label_is_dated = stamp.leads and (heading_role(self.label) in SURE_RULE_ROLES or ":" not in self.label)
        if block.kind in ("item", "table") and (self.label_is_dated or not stamp.leads):
            return True
        self.label = ""
        return False

    def _is_form(self, block: Block, stamp: Stamp) -> bool:
        """A paragraph such as "Date: 2026-03-04" starts an entry, unless it is a field of another kind of entry."""
        is_field = self.current is not None and self.current.style != "form"
        return (
            block.kind == "paragraph" and stamp.date is not None and not is_field and has_date_label(first_line(block))
        )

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
            current.blocks += [*self.loose, block]
            self.loose = []
        elif block.kind != "paragraph" or current.style != "item" or (self.prose_follows_items and _is_prose(block)):
            self.loose.append(block)
        else:
            self.close()
            self.run += 1

    def _take_loose(self) -> None:
        if self.current and self.loose:
            self.current.blocks += self.loose
            self.loose_kinds.update(block.kind for block in self.loose)
        self.loose = []

    def close(self) -> None:
        """What trails the last entry is a footer, unless other entries have the like."""
        if self.loose and speaks_to_reader(self.loose[-1]):
            self.loose.pop()
        if all(block.kind in self.loose_kinds or block.kind == "table" for block in self.loose):
            self._take_loose()
        self.current = None
        self.loose = []

    def _add(self, block: Block, stamp: Stamp, style: str) -> Draft:
        self._take_loose()
        line = first_line(block)
        movable = not (self.lost or block.unclosed or (not stamp.date and is_template(line)))
        if style == "item" and not stamp.date and block.end - block.start > len(line) + 1:
            stamp = with_date_field(stamp, block.folded)
        draft = Draft([block], stamp, style, movable, self.run)
        self.drafts.append(draft)
        return draft

    def _add_rows(self, rows: Iterable[Block]) -> None:
        self.close()
        for row in rows:
            self._add(row, read_stamp(first_line(row)), "row").table_header = self.table_header
        self.run += 1


def _family(title: str) -> str:
    """The one marker for all headings that differ from it only in their date."""
    date = find_date(title[:LONGEST_LINE])
    if not date or not date.day:
        return ""
    return title[: date.start] + _ANY_DATE + title[date.end :]


def _heading_stamp(heading: Block, following: Block | None) -> Stamp:
    """Its date may stand on one of the next two lines."""
    stamp = read_stamp(heading.title, heading=True)
    if stamp.date or not following or following.kind not in ("paragraph", "item", "quote"):
        return stamp
    for line in following.folded[:LONGEST_LINE].split("\n")[:2]:
        # A short dated bullet is the first entry of a log, and not the date of its heading.
        if (below := read_date_line(line)).date and not (following.kind == "item" and read_stamp(line).leads):
            return stamp._replace(date=below.date, time=below.time)
    return stamp


def _prose_follows_items(blocks: Sequence[Block]) -> bool:
    """Whether this writer makes a habit of going on, unindented, after a stamped bullet."""
    pairs = ((one, other) for one, other in pairwise(blocks) if one.kind == "item" and other.kind == "paragraph")
    return sum(stamp_of(item).leads and _is_prose(text) for item, text in pairs) >= HABIT


def _is_prose(block: Block) -> bool:
    return not LABEL.fullmatch(block.folded) and not speaks_to_reader(block)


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
        return run[gap_before - 1].end < run[gap_before].start or any(map(_is_note, edge))

    if are_notes(run[after:], after):
        run = run[:after]
    if are_notes(run[:first], first):
        run = run[first:]
    return run


def _is_note(draft: Draft) -> bool:
    label, colon, _ = draft.first_line.partition(":")
    return addresses_reader(draft.first_line) or bool(colon and count_words(label) == 1 and is_durable_label(label))


def _plain_paragraphs(blocks: Sequence[Block]) -> list[Draft]:
    """A log of bare prose. One paragraph alone is an intro, unless older entries have left already."""
    drafts: list[Draft] = []
    previous = None
    lost = False
    for block in blocks:
        lost |= block.doubtful
        if drafts and previous == drafts[-1].end and (block.kind in ("code", "math") or is_block_id(block)):
            drafts[-1].blocks.append(block)
            drafts[-1].movable &= not (lost or block.unclosed)
        elif block.kind in ("paragraph", "quote"):
            line = first_line(block)
            movable = not (lost or block.unclosed or is_template(line))
            drafts.append(Draft([block], read_stamp(line), "prose", movable))
        previous = block.end
    while drafts and addresses_reader(drafts[-1].first_line):
        drafts.pop()
    if drafts:
        first = drafts[0].first_line
        if addresses_reader(first) or (ASIDE.match(first) and not ASIDE.match(drafts[-1].first_line)):
            del drafts[0]
    if len(drafts) > 1 or has_archive_link(blocks):
        return drafts
    return []
