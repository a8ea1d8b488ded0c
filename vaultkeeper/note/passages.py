"""Where one rule of a charter ends and the next begins.

A charter as a tree: each part under the heading, title or lead-in from which it takes its meaning.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise
from textwrap import dedent
from typing import Literal, NamedTuple

from vaultkeeper.language.tags import find_tags, without_tags
from vaultkeeper.markdown.blocks import read_blocks
from vaultkeeper.markdown.frontmatter import body_start
from vaultkeeper.markdown.text import digest, says_nothing, split_lines, text_lines
from vaultkeeper.wording import printable

# A title is a line in bold or in capitals that serves as a heading. A block is what is not read: code, a table, ...
PartKind = Literal["heading", "title", "lead-in", "item", "paragraph", "block", "divider"]

LIST_MARK = re.compile(r"[ \t>]*+(?:[-*+•]|(?P<number>\d{1,9})[.)])\s++")

_DEEPEST = 4
_LONGEST_TITLE = 80
_SENTENCE_END = re.compile(r"(?:[.!?。！？][\"'”)*_]*|#(?:fact|patch)\S*)\s*\Z", re.IGNORECASE)
_UNFINISHED = re.compile(
    r"(?:[,;:(—–-]|\b(?:an?|the|to|of|and|or|in|on|at|by|with|for|from|as|is|are|that|than|if|when|use|ask))\s*\Z"
)
_BOLD_LINE = re.compile(r"[^\w*]*+\*\*[^*]++\*\*[^\w*]*+")
_XML_TAG_LINE = re.compile(r"\s*+</?[A-Za-z][\w -]*+>\s*+")
_QUOTE_MARK = re.compile(r"^[ \t]*>[ >]*(?:\[![\w-]+\][+-]?)?", re.MULTILINE)
_QUOTED_ITEM = re.compile(r"> ?(?:[-*+]|\d{1,9}[.)]) ")


class Piece(NamedTuple):
    kind: PartKind
    lines: range  # counted from 0
    block: int  # the first line of the paragraph, item or quote of which it is a piece
    uncut: range  # with the lines that format 1 of the review took for the same lesson
    level: int = 0  # of a heading
    title: str = ""


def split_text(text: str, first: int = 0, depth: int = 0) -> Iterator[Piece]:
    """In order. `first` is the number of the text's first line."""
    for block in read_blocks(text, 0 if depth else None).blocks:
        own = split_lines(text[block.start : block.end])
        top = first + block.line - 1
        span = range(top, top + len(own))
        if block.kind == "heading":
            yield Piece("heading", span, top, span, block.level, block.title)
        elif block.kind in ("rule", "archive_link"):
            yield Piece("divider", span, top, span)
        elif depth < _DEEPEST and block.kind == "code" and _is_indented_list(own):
            yield from split_text(dedent("".join(own).replace("\r", "").expandtabs(4)), top, depth + 1)
        elif depth < _DEEPEST and block.kind == "html" and any(map(_XML_TAG_LINE.fullmatch, own)):
            yield from _between_xml_tags(own, top, depth)
        elif block.kind in ("item", "paragraph"):
            yield from _split_prose(own, top, is_item=block.kind == "item")
        elif block.kind == "quote":
            yield from _split_quote(own, top)
        else:
            yield Piece("block", span, top, span)


def unquoted(rule: str) -> str:
    return _QUOTE_MARK.sub("", rule) if rule.lstrip().startswith(">") else rule


def ends_in_colon(text: str) -> bool:
    return without_tags(text).rstrip().rstrip("*_").endswith((":", "："))


def _is_indented_list(lines: Sequence[str]) -> bool:
    """Markdown calls it code, but the model reads it as a list."""
    opens_list = LIST_MARK.match(lines[0]) or _BOLD_LINE.fullmatch(lines[0].strip())
    return lines[0][0] in " \t" and bool(opens_list)


def _between_xml_tags(lines: Sequence[str], top: int, depth: int) -> Iterator[Piece]:
    tags = [number for number, line in enumerate(lines) if _XML_TAG_LINE.fullmatch(line)]
    for above, below in pairwise([-1, *tags, len(lines)]):
        yield from split_text(dedent("".join(lines[above + 1 : below])), top + above + 1, depth + 1)
        if below < len(lines):
            span = range(top + below, top + below + 1)
            yield Piece("divider", span, span.start, span)


def _split_prose(lines: Sequence[str], top: int, *, is_item: bool) -> Iterator[Piece]:
    unindented = [n for n, line in enumerate(lines) if n and not line[0].isspace() and line[0] != ">"]
    # Wrapped prose also ends a line with a full stop now and then, so every line must end a sentence.
    stand_alone = all(_SENTENCE_END.search(lines[n - 1][-100:]) and not lines[n][0].islower() for n in unindented)
    is_wrapped = any(lines[n][0].islower() for n in unindented)
    breaks = [n for n in unindented if stand_alone or _opens_piece(lines, n, is_item, is_wrapped)]
    if is_item and breaks and not stand_alone:
        yield from _pieces(lines, top, [0, breaks[0]], is_item=True, is_uncut=False)
        rest = _split_prose(lines[breaks[0] :], top + breaks[0], is_item=False)
        yield from (piece._replace(uncut=range(top, top + len(lines))) for piece in rest)
    else:
        yield from _pieces(lines, top, [0, *breaks, len(lines)], is_item=is_item, is_uncut=stand_alone)


def _pieces(lines: Sequence[str], top: int, edges: list[int], *, is_item: bool, is_uncut: bool) -> Iterator[Piece]:
    for start, end in pairwise(edges):
        text, span = "".join(lines[start:end]), range(top + start, top + end)
        kind: PartKind = "item" if (is_item and not start) or text.startswith("•") else _paragraph_kind(text)
        if _XML_TAG_LINE.fullmatch(text):
            kind = "divider"
        yield Piece(kind, span, top, span if is_uncut else range(top, top + len(lines)))


def _opens_piece(lines: Sequence[str], number: int, follows_item: bool, is_wrapped: bool) -> bool:
    above, line = lines[number - 1], lines[number]
    if line[0] in "•✅❌" or _XML_TAG_LINE.fullmatch(line) or _XML_TAG_LINE.fullmatch(above):
        return True
    if line[0].islower():
        return False
    if follows_item:
        return not _UNFINISHED.search(above[-100:])
    is_last_lead_in = number == len(lines) - 1 and ends_in_colon(line)
    if _SENTENCE_END.search(above[-100:]):
        return is_last_lead_in or not is_wrapped
    return number == 1 and _is_title(above)


def _paragraph_kind(text: str) -> PartKind:
    return "lead-in" if ends_in_colon(text) else "title" if _is_title(text) else "paragraph"


def _is_title(text: str) -> bool:
    line = text.strip()
    if len(line) > _LONGEST_TITLE or "\n" in line or line.rstrip("*_").endswith((".", "!", "。")):
        return False
    return bool(_BOLD_LINE.fullmatch(line)) or (line.isupper() and line.isascii() and line[0].isalpha())


def _split_quote(lines: Sequence[str], top: int) -> Iterator[Piece]:
    starts, is_in_item = [], False
    for number, line in enumerate(lines):
        continues = line.startswith((">   ", ">\t")) if is_in_item else number > 0
        if _QUOTED_ITEM.match(line) or not continues:
            starts.append(number)
            is_in_item = bool(_QUOTED_ITEM.match(line))
    for start, end in pairwise([*starts, len(lines)]):
        text, span = "".join(lines[start:end]), range(top + start, top + end)
        is_lead_in = end < len(lines) or ends_in_colon(text)
        kind: PartKind = "item" if _QUOTED_ITEM.match(text) else "lead-in" if is_lead_in else "paragraph"
        yield Piece(kind, span, top, span)


_DEEPEST_PARTS = 20
_BULLET = re.compile(r"\A\s*(?:[-*+•]|\d{1,9}[.)])\s+(?:\[[ xX]\]\s+)?")
_POINTS_AHEAD = re.compile(r"\b(?:the following|as follows|these \w+|below)\b", re.IGNORECASE)
# Paragraphs that serve as the items of a list, as in "Thought: ..." and "Action: ...", or "✓ ..." and "→ ...".
_MARKED = re.compile(r"(?:[\w*]++:[*_]*+|[^\w\x00-\x7f]{1,2}) \S")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)[\"'”)*_]*+\s++(?![a-z])|(?<=[。！？])")


@dataclass(eq=False)
class Part:
    """Whole lines. A list item comes with its indented children."""

    kind: PartKind
    text: str
    start: int
    line: int
    block: int  # the same for the pieces of one paragraph or quote
    uncut: str  # the lesson that held it in format 1 of the review, by which stored ids may know it
    level: int = 0
    title: str = ""
    parent: "Part | None" = None
    children: list["Part"] = field(default_factory=list)

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @cached_property
    def wording(self) -> str:
        return one_line(self.text)

    @cached_property
    def is_lesson(self) -> bool:
        is_callout_title = self.kind == "lead-in" and self.text.lstrip("> ").startswith("[!")
        is_prose = self.kind in ("title", "lead-in", "item", "paragraph") and not is_callout_title
        return is_prose and not says_nothing(unquoted(without_tags(self.text)))

    @property
    def number(self) -> int | None:
        mark = LIST_MARK.match(self.text) if self.kind == "item" else None
        return int(mark["number"]) if mark and mark["number"] else None

    @property
    def headings(self) -> tuple[str, ...]:
        """Outermost first."""
        return tuple(each.title for each in self.ancestors() if each.kind == "heading")

    def ancestors(self) -> list["Part"]:
        """Outermost first."""
        found, part = [], self.parent
        while part:
            found.append(part)
            part = part.parent
        return found[::-1]

    def family(self) -> Iterator["Part"]:
        """Itself and all that is under it, in order."""
        waiting = [self]
        while waiting:
            yield (part := waiting.pop())
            waiting += reversed(part.children)


def read_parts(text: str) -> list[Part]:
    """In order."""
    offsets = [max(offset, body_start(text[:1])) for offset in accumulate(map(len, split_lines(text)), initial=0)]
    parts = []
    for kind, lines, block, uncut, level, title in split_text(text):
        own, whole = (text[offsets[span.start] : offsets[span.stop]] for span in (lines, uncut))
        parts.append(Part(kind, own, offsets[lines.start], lines.start + 1, block, whole, level, title))
    owners: list[Part] = []
    for part, following in zip(parts, [*parts[1:], None], strict=False):
        if part.kind == "paragraph" and following and _introduces(part, following):
            part.kind = "lead-in"
        while owners and (len(owners) > _DEEPEST_PARTS or not _holds(owners[-1], part)):
            owners.pop()
        if owners:
            part.parent = owners[-1]
            owners[-1].children.append(part)
        owners.append(part)
    return parts


def one_line(rule: str) -> str:
    """Without its bullet and kind tags."""
    return printable(" ".join(_BULLET.sub("", unquoted(without_tags(rule))).split()))


def sentences(wording: str) -> list[str]:
    return [each for each in _SENTENCE_BREAK.split(wording) if any(map(str.isalpha, each))]


def lesson_id(path: str, rule: str) -> str:
    """It survives a move within the file, so two equal lessons in one file share it."""
    return digest("\n".join([path, *text_lines(rule)]), 8)


def lesson_key(path: str, rule: str) -> str:
    """Unlike the id, it also survives tagging."""
    return lesson_id(path, without_tags(rule))


def first_model(path: str, part: Part, first_seen: Mapping[str, str]) -> str | None:
    return first_seen.get(lesson_key(path, part.text)) or first_seen.get(lesson_key(path, part.uncut))


def addresses(parts: Sequence[Part]) -> dict[Part, str]:
    """Names by which each is found again, after other text has come or gone and lists were renumbered."""
    seen: Counter[str] = Counter()
    found = {}
    for part in parts:
        texts = (each.text for each in (part.parent, part) if each)
        name = digest("\n".join(" ".join(_BULLET.sub("", text).split()) for text in texts), 12)
        found[part] = f"{name}-{seen[name]}"
        seen[name] += 1
    return found


def _introduces(paragraph: Part, following: Part) -> bool:
    """Without a colon."""
    if following.kind not in ("item", "block") or find_tags(paragraph.text):
        return False
    if following.kind == "block":
        return not following.text.lstrip().startswith(("<!--", "%%"))
    last = "".join(sentences(paragraph.wording)[-1:])
    return last.rstrip("*_")[-1:].isalpha() or bool(_POINTS_AHEAD.search(last)) or last.endswith(("...", "…"))


def _holds(owner: Part, part: Part) -> bool:
    if owner.kind == "heading":
        return part.kind != "heading" or part.level > owner.level
    if owner.kind == "title":
        return part.kind not in ("heading", "title", "divider")
    if owner.kind == "item":
        # Their writer left out the indentation.
        is_detail = part.kind == "block" or (part.kind == "item" and owner.number is not None and part.number is None)
        return is_detail and ends_in_colon(owner.text)
    if owner.kind != "lead-in" or part.kind == "divider":
        return False
    if part.kind == "heading":
        levels = [each.level for each in owner.ancestors() if each.level]
        return bool(levels) and part.level > levels[-1] and all(c.kind == "heading" for c in owner.children[:1])
    if not owner.children:
        return True
    first = owner.children[0]
    if first.kind == "paragraph":
        return part.block == first.block or all(_MARKED.match(each.text) for each in (first, part))
    return part.kind == first.kind or (part.kind == "block" and first.kind == "item")
