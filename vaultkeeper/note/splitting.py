"""Where one passage ends and the next begins: Markdown's blocks, cut and joined as a reader would."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from textwrap import dedent
from typing import Literal, NamedTuple

from vaultkeeper.language.marks import without_tags
from vaultkeeper.markdown.blocks import Block, read_blocks
from vaultkeeper.markdown.patterns import regex
from vaultkeeper.markdown.text import LIST_MARK, find_spans, fold, says_nothing, split_lines

# A title is a line in bold or in capitals that serves as a heading. A block is not prose: code, a table, a comment.
PassageKind = Literal["heading", "title", "lead-in", "item", "paragraph", "row", "block", "divider"]

ITEM_MARK = regex(r"[ \t>]*+(?:[-*+•]|(?P<number>\d{1,9})[.)])\s++")

_KINDS: dict[str, PassageKind] = {"heading": "heading", "rule": "divider", "archive_link": "divider"}
_DEEPEST = 4
_LONGEST_TITLE = 80
_SHORTEST_WRAPPED_LINE = 60
_SENTENCE_END = regex(r"(?:[.!?。！？][\"'”)*_]*|#(?:fact|patch)\S*)\s*\Z", re.IGNORECASE)
_UNFINISHED = regex(
    r"(?:[,;:(—–-]|\b(?:an?|the|to|of|and|or|in|on|at|by|with|for|from|as|is|are|that|than|if|when|use|ask))\s*\Z"
)
_BOLD_LINE = regex(r"[^\w*]*+\*\*[^*]++\*\*[^\w*]*+")
_XML_TAG_LINE = regex(r"\s*+</?[A-Za-z][\w -]*+>\s*+")
_DIVIDING_LINE = regex(rf"{_XML_TAG_LINE.pattern}|§\s*+")  # Hermes parts its entries with a `§` line
_QUOTE_MARK = regex(r"^[ \t]*>[ >]*(?:\[![\w-]+\][+-]?)?", re.MULTILINE)
FOLDED_BLOCK = regex(r"[ \t>]*+(?:```|~~~|<!--|%%|\$\$)")
# A line with a label in bold or a date starts a statement of its own.
LABELLED_LINE = regex(r"[ \t]*(?:\*\*[^*\n]+(?::\*\*|\*\* ?:|\*\*\s*$)|\[?\d{4}-\d\d)")
_QUOTED_ITEM = regex(rf"> ?{LIST_MARK} ")


class Piece(NamedTuple):
    """A passage that has no place in the tree yet."""

    kind: PassageKind
    lines: range  # counted from 0
    uncut: range  # with the lines that format 1 of the review took for the same lesson


def split_text(text: str, start: int | None, first: int = 0, depth: int = 0) -> Iterator[tuple[Piece, Block]]:
    """In order, each with the block that it is of. `first` is the number of the text's first line."""
    for block in _unwrapped(text, read_blocks(text, start).blocks):
        lines = split_lines(text[block.start : block.end])
        top = first + block.line - 1
        if depth < _DEEPEST and block.kind == "code" and _is_indented_list(lines):
            yield from split_text(dedent("".join(lines).replace("\r", "").expandtabs(4)), 0, top, depth + 1)
        elif depth < _DEEPEST and block.kind == "html" and any(map(_XML_TAG_LINE.fullmatch, lines)):
            yield from _between_xml_tags(block, lines, top, depth)
        else:
            for piece in _split_block(block, lines, top):
                yield piece, block


def split_nested(text: str, *, is_table: bool) -> list[tuple[PassageKind, int, int, int]]:
    """The kind, start, end and depth of what follows a passage's own lines, or a table's header."""
    source = text.replace("\r", " ") + "\n"
    found: list[tuple[PassageKind, int, int, int]] = []
    end = 0
    rows = 0
    above = ""
    for line, below in pairwise(fold(source, find_spans(source, 0)).split("\n")):
        start = end
        end = min(start + len(line) + 1, len(text))
        kind = "row" if is_table else _nested_kind(above, line, below)
        rows = rows + 1 if kind == "row" else 0
        above = line
        if not line.strip():
            continue
        if found and (kind is None or (rows == 2 and says_nothing(line))):  # a table's rule belongs to its header
            kind, start, _, depth = found.pop()
        else:
            # A list is under the paragraph above it, and a row under its header.
            depth = len(line) - len(line.lstrip(" \t>")) + max(kind == "item", min(rows, 2))
        found.append((kind or "paragraph", start, end, depth))
    return found[1:]


def _nested_kind(above: str, line: str, below: str) -> PassageKind | None:
    """None if the line goes on with the one above."""
    if line.lstrip().startswith("|"):
        return "row"
    if FOLDED_BLOCK.match(line):
        return "block"
    if ITEM_MARK.match(line) and not _wraps_at_sign(above, line, below):
        return "item"
    if not above.strip() or FOLDED_BLOCK.match(above) or LABELLED_LINE.match(line):
        return "paragraph"
    return None


def unquoted(rule: str) -> str:
    return _QUOTE_MARK.sub("", rule) if rule.lstrip().startswith(">") else rule


def ends_in_colon(text: str) -> bool:
    return without_tags(text).rstrip().rstrip("*_").endswith((":", "："))


def _wraps_at_sign(above: str, line: str, below: str) -> bool:
    """Whether a line that starts with `+` or `-` only goes on with the sentence above it, as no list does."""
    sign = line.lstrip()[:2]
    if sign not in ("+ ", "- ") or above.lstrip().startswith(sign) or below.lstrip().startswith(sign):
        return False
    if _SENTENCE_END.search(above[-100:]) or ends_in_colon(above) or _is_title(above):
        return False
    if sign == "+ ":
        return len(above) >= _SHORTEST_WRAPPED_LINE or not ITEM_MARK.match(above)
    return len(above) >= _SHORTEST_WRAPPED_LINE and not ITEM_MARK.match(above) and not line.lstrip()[2:3].isupper()


def _unwrapped(text: str, blocks: Sequence[Block]) -> list[Block]:
    """Without the items that Markdown sees where a sentence wraps."""
    joined: list[Block] = []
    for index, block in enumerate(blocks):
        if block.kind == "item" and joined and _goes_on(text, blocks[index - 1], block, blocks[index + 1 : index + 2]):
            joined[-1] = replace(joined[-1], end=block.end)
        else:
            joined.append(block)
    return joined


def _goes_on(text: str, above: Block, item: Block, following: Sequence[Block]) -> bool:
    if above.end != item.start or above.kind not in ("paragraph", "item"):
        return False
    if above.kind == "item" and (text[item.start] != "+" or text[above.start] == "+"):
        return False
    last_line = split_lines(text[above.start : above.end])[-1]
    below = "".join(text[each.start : each.end] for each in following)
    return _wraps_at_sign(last_line, text[item.start : item.end], below)


def _is_indented_list(lines: Sequence[str]) -> bool:
    """Markdown calls it code, but the model reads it as a list."""
    opens_list = ITEM_MARK.match(lines[0]) or _BOLD_LINE.fullmatch(lines[0].strip())
    return lines[0][0] in " \t" and bool(opens_list)


def _split_block(block: Block, lines: Sequence[str], top: int) -> Iterator[Piece]:
    if block.kind in ("item", "paragraph"):
        yield from _split_prose(lines, top, is_item=block.kind == "item")
    elif block.kind == "quote":
        yield from _split_quote(lines, top)
    else:
        span = range(top, top + len(lines))
        yield Piece(_KINDS.get(block.kind, "block"), span, span)


def _between_xml_tags(block: Block, lines: Sequence[str], top: int, depth: int) -> Iterator[tuple[Piece, Block]]:
    tags = [number for number, line in enumerate(lines) if _XML_TAG_LINE.fullmatch(line)]
    for above, below in pairwise([-1, *tags, len(lines)]):
        yield from split_text(dedent("".join(lines[above + 1 : below])), 0, top + above + 1, depth + 1)
        if below < len(lines):
            span = range(top + below, top + below + 1)
            yield Piece("divider", span, span), block


def _split_prose(lines: Sequence[str], top: int, *, is_item: bool) -> Iterator[Piece]:
    unindented = [n for n, line in enumerate(lines) if n and not line[0].isspace() and line[0] != ">"]
    # Wrapped prose also ends a line with a full stop now and then, so every line must end a sentence.
    stand_alone = all(_SENTENCE_END.search(lines[n - 1][-100:]) and not lines[n][0].islower() for n in unindented)
    is_wrapped = any(lines[n][0].islower() for n in unindented)
    breaks = [n for n in unindented if stand_alone or _opens_piece(lines, n, is_item, is_wrapped)]
    whole = range(top, top + len(lines))
    for start, end in pairwise([0, *breaks, len(lines)]):
        if is_item and start and not stand_alone:  # what follows the item is a paragraph of its own
            for piece in _split_prose(lines[start:], top + start, is_item=False):
                yield piece._replace(uncut=whole)
            return
        kind = "item" if is_item and not start else _prose_kind("".join(lines[start:end]))
        span = whole[start:end]
        yield Piece(kind, span, span if stand_alone else whole)


def _opens_piece(lines: Sequence[str], number: int, follows_item: bool, is_wrapped: bool) -> bool:
    above, line = lines[number - 1], lines[number]
    if line[0] in "•✅❌" or _DIVIDING_LINE.fullmatch(line) or _DIVIDING_LINE.fullmatch(above):
        return True
    if line[0].islower() or line.startswith(("+ ", "- ")):
        return False
    if follows_item:
        return not _UNFINISHED.search(above[-100:])
    is_last_lead_in = number == len(lines) - 1 and ends_in_colon(line)
    if _SENTENCE_END.search(above[-100:]):
        return is_last_lead_in or not is_wrapped
    return number == 1 and _is_title(above)


def _prose_kind(text: str) -> PassageKind:
    if _DIVIDING_LINE.fullmatch(text):
        return "divider"
    if text.startswith("•"):
        return "item"
    if ends_in_colon(text):
        return "lead-in"
    return "title" if _is_title(text) else "paragraph"


def _is_title(text: str) -> bool:
    line = text.strip()
    if len(line) > _LONGEST_TITLE or "\n" in line or line.rstrip("*_").endswith((".", "!", "。")):
        return False
    return bool(_BOLD_LINE.fullmatch(line)) or (line.isupper() and line.isascii() and line[0].isalpha())


def _split_quote(lines: Sequence[str], top: int) -> Iterator[Piece]:
    starts = []
    is_in_item = False
    for number, line in enumerate(lines):
        continues = line.startswith((">   ", ">\t")) if is_in_item else number > 0
        if _QUOTED_ITEM.match(line) or not continues:
            starts.append(number)
            is_in_item = bool(_QUOTED_ITEM.match(line))
    for start, end in pairwise([*starts, len(lines)]):
        text = "".join(lines[start:end])
        span = range(top + start, top + end)
        kind: PassageKind = "paragraph"
        if _QUOTED_ITEM.match(text):
            kind = "item"
        elif end < len(lines) or ends_in_colon(text):
            kind = "lead-in"
        yield Piece(kind, span, span)
