"""A note's headings, nested by level."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from vaultkeeper.language.stamps import LONGEST_LINE, NO_STAMP, Stamp, read_date_line, read_stamp
from vaultkeeper.markdown.blocks import Block, Document
from vaultkeeper.markdown.dates import find_date
from vaultkeeper.markdown.frontmatter import marker_key

# The marker for a log that stands before any heading.
TOP_OF_NOTE = "(top of note)"
_ANY_DATE = "YYYY-MM-DD"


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
        node.stamp = _heading_stamp(document, block, blocks[index + 1 : index + 2])
        node.family = _family(node.title) if node.stamp.date else ""
        path[-1].children.append(node)
        path.append(node)
    path[-1].own_end = len(blocks)
    for node in path:
        node.end = len(blocks)
    return root


def _family(title: str) -> str:
    date = find_date(title[:LONGEST_LINE])
    return title[: date.start] + _ANY_DATE + title[date.end :] if date and date.day else ""


def _heading_stamp(document: Document, heading: Block, following: list[Block]) -> Stamp:
    stamp = read_stamp(heading.title, heading=True)
    if stamp.date or not following or following[0].kind not in ("paragraph", "item", "quote"):
        return stamp
    lines = document.folded[following[0].start : min(following[0].end, following[0].start + LONGEST_LINE)].split("\n")
    for line in lines[:2]:
        # A short dated bullet is the first entry of a log, and not the date of its heading.
        if (below := read_date_line(line)).date and not (following[0].kind == "item" and read_stamp(line).leads):
            return stamp._replace(date=below.date, time=below.time)
    return stamp
