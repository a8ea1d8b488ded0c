"""A file as the passages that are followed from one version to the next. Wrapping and list marks make no difference."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vaultkeeper.features.damage.loss import stray_properties
from vaultkeeper.markdown.archive_link import LINK_LINE, POINTER_LINE
from vaultkeeper.markdown.blocks import read_blocks
from vaultkeeper.markdown.text import split_lines
from vaultkeeper.note.budget import uncounted_spans
from vaultkeeper.note.model import Outline

ENTRY_MARK = "§"  # on a line of its own, it parts the entries of Hermes

_LIST_MARK = re.compile(r"[\s>]*(?:[-*+]|\d{1,9}[.)])\s+(?:\[.\]\s+)?")
_OWN_LINE = re.compile(rf"{_LIST_MARK.pattern}|\s*(?:\||[*_]{{2}}[^*\n]{{1,80}}(?::[*_]{{2}}|[*_]{{2}} ?:))")
_TABLE_RULE = re.compile(r"[\s|:]*-[\s|:-]*")
_WORD = re.compile(r"[^\W_]+|~~|[<>≤≥$€£¥%✅❌🚫⛔]")
_MOST_STRAY = 20
_TRACKED_WHOLE = ("heading", "code", "math", "comment", "html")


class Passage(NamedTuple):
    """A heading, a list item without its children, a paragraph, a table row or a block of code."""

    start: int
    text: str
    key: str
    section: str = ""
    heading: str = ""  # the one above it, as written
    titles: tuple[str, ...] = ()
    is_heading: bool = False

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def without_list_mark(text: str) -> str:
    return text[mark.end() :] if (mark := _LIST_MARK.match(text)) else text


def key_of(text: str) -> str:
    """Its words."""
    return " ".join(_WORD.findall(without_list_mark(text).replace("\n>", "\n").lstrip("> ").casefold()))


def read_passages(text: str, outline: Outline | None = None) -> list[Passage]:
    sections = outline.sections if outline else ()
    starts, passages, heading = [section.start for section in sections], [], ""
    stray = stray_properties(text)[:_MOST_STRAY]
    for block in (each for each in read_blocks(text).blocks if not any(each.start in span for span in stray)):
        section = sections[max(bisect_right(starts, block.start) - 1, 0)].name if sections else ""
        whole, is_heading = text[block.start : block.end], block.kind == "heading"
        titles = (*block.headings, block.title) if is_heading else block.headings
        for offset, part in [(0, whole)] if block.kind in _TRACKED_WHOLE else _parts(whole):
            if (key := key_of(part)) and not LINK_LINE.match(part) and not POINTER_LINE.match(part):
                key = f"# {key}" if is_heading else key
                passages.append(Passage(block.start + offset, part, key, section, heading, titles, is_heading))
        heading = whole if is_heading else heading
    return passages


def sent_passages(text: str, passages: Iterable[Passage]) -> list[Passage]:
    """Without those in a comment that Claude Code strips."""
    comments = [range(*span) for span in uncounted_spans(text)]
    return [each for each in passages if not any(each.start in comment for comment in comments)]


def _parts(block: str) -> Iterator[tuple[int, str]]:
    start = position = 0
    is_fenced = False
    for line in split_lines(block):
        is_own = not is_fenced and _OWN_LINE.match(line) and not _TABLE_RULE.fullmatch(line)
        is_mark = line.strip() == ENTRY_MARK
        if (is_own or is_mark) and position > start:
            yield start, _without_blank_end(block[start:position])
            start = position
        if is_mark:
            start += len(line)
        is_fenced ^= line.lstrip().startswith(("```", "~~~"))
        position += len(line)
    yield start, _without_blank_end(block[start:])


def _without_blank_end(text: str) -> str:
    return text[: text.find("\n", len(text.rstrip())) + 1 or len(text)]
