"""The top-level blocks of a note, with their place in its text.

mistune's handlers keep no positions, so each has a stand-in here. A pattern is mistune's unless a comment says why not.
What mistune reads has every fence, comment and math block folded onto one line, and a line end after its last line.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, cast

from mistune import BlockParser, BlockState

from vaultkeeper.markdown.escape import LINK_LINE
from vaultkeeper.markdown.frontmatter import body_start
from vaultkeeper.markdown.patterns import regex
from vaultkeeper.markdown.text import LIST_MARK, find_spans, fold

_BULLET = rf"{LIST_MARK}(?=[ \t\n])"
_RULES = {
    # mistune takes a form feed for a blank line, which would part an entry from its children.
    "blank_line": r"^(?:[ \t]*+\n)++",
    "archive_link": LINK_LINE.pattern,
    # A fence, math block or comment is one line here. To mistune, a fence or `<!--` left open takes the rest.
    "code": r"^ {0,3}(?:```|~~~)(?:`*+(?:[^`\n]*+|.*?```.*)|(?<=~).*)$",
    "math": r"^ {0,3}\$\$.*",
    "comment": r"^ {0,3}(?:%%|<!--).*",
    "atx_heading": BlockParser.SPECIFICATION["atx_heading"],
    # mistune takes `=-=-` for an underline.
    "setex_heading": r"^ {0,3}(?:=++|-++)[ \t]*+$",
    "rule": BlockParser.SPECIFICATION["thematic_break"],
    "quote": BlockParser.SPECIFICATION["block_quote"],
    "item": BlockParser.SPECIFICATION["list"],
    # mistune's plugin ends a footnote at a line that is indented by a tab.
    "definition": r"^ {0,3}\[\^[^\]\n]{1,200}\]:.*(?:\n(?:[ \t]*+\n)*+(?:  |\t)[ \t]*+.+)*+"
    # To mistune, the stamped line "[2026-03-04]: shipped" is a definition.
    r"""|^ {0,3}\[(?!\d++[-/.:])[^\]\n]{1,200}\]:[ \t]*+\S++(?:[ \t]++["'(].*)?[ \t]*+$""",
    # One line only: mistune's HTML block would hide a heading right under `<details>`.
    "html": r"^ {0,3}</?(?i:details|summary|div|section|center|p|hr|br)(?=[\s/>]).*",
    # mistune's plugin gives up on a table if one row has too few or too many cells.
    "table": r"^ {0,3}[^\s|]?[^|\n]*+\|.*+\n {0,3}(?=[^|\n]*+\|)(?=[^-\n]*+-)(?!- [^|])[-|: \t]++$(?:\n {0,3}\|.*)*+",
}
_BLOCK_START = regex("|".join(f"(?:{rule})" for name, rule in _RULES.items() if name != "setex_heading"), re.M)
# mistune's pattern takes all the indented lines that follow, again at each line of a paragraph: quadratic.
_INDENTED = regex(r"^(?: {4}| {0,3}\t).*", re.M)
_INDENT = regex(r"[ \t]*+")
_ITEM = regex(_BULLET)
_HEADING = regex(r" {0,3}(#{1,6})[ \t]++\S.*+\n(?:[ \t]*+\n)*+")
_QUOTE = regex(_RULES["quote"], re.M)
# A line that an unindented line can't continue.
_NO_PARAGRAPH = regex(rf"(?:[ \t>]|{_BULLET})*+(?:\n|```|~~~|<!--|#{{1,6}}[ \t\n]|[-*_=]{{3,}}+[ \t]*+\n)")
_RUN_IN_LABEL = regex(r"(?:\*\*[^*]++\*\*|\[[^\]]++\]):? \S")
_SENTENCE_ENDS = (".", "!", "。", "！")
_LONGEST_TITLE = 80
# An input method's wide space after the #s, or the BOM of a file that was appended to the note.
_ODD_SPACE = regex(r"[\ufeff\u2000-\u200b\u202f\u3000]")
_ODDLY_SPACED_HEADING = regex(rf"^[ \ufeff\u200b]{{0,3}}#{{1,6}}(?: |{_ODD_SPACE.pattern})", re.MULTILINE)

BlockKind = Literal[
    "heading",
    "item",
    "paragraph",
    "table",
    "code",
    "math",
    "quote",
    "comment",
    "html",
    "rule",
    "definition",
    "archive_link",
]


@dataclass(slots=True)
class Block:
    """Whole lines, without the blank ones that follow. Each top-level list item is a block, with its children."""

    kind: BlockKind
    start: int
    end: int
    line: int
    note: str = field(repr=False, compare=False)  # the whole text
    folded_note: str = field(repr=False, compare=False)  # the same, with spaces for CR and for line ends in a span
    level: int = 0  # of a heading
    title: str = ""  # of a heading
    unclosed: bool = False  # it opens a fence, comment or math block that is never closed
    doubtful: bool = False  # it may have swallowed a heading because a closer is missing

    @property
    def folded(self) -> str:
        return self.folded_note[self.start : self.end]


class Document(NamedTuple):
    top: Block  # empty, and right after the frontmatter
    blocks: list[Block]
    unclosed: list[tuple[int, str]]  # the line, and what is opened there


def read_blocks(text: str, start: int | None = None) -> Document:
    """Reads from `start`, by default from the end of the frontmatter. What is never closed covers only its own line."""
    if start is None:
        start = body_start(text)
    source = text.replace("\r", " ").replace("\xa0", " ")  # pasted text has no-break spaces after # and -
    if start:
        source = "\n" * start + source[start:]  # so that a heading right after a BOM starts a line
    if not source.isascii() and _ODD_SPACE.search(source):
        source = _ODDLY_SPACED_HEADING.sub(lambda opener: _ODD_SPACE.sub(" ", opener[0]), source)
    if not source.endswith("\n"):
        source += "\n"
    spans = find_spans(source, start)
    top = Block("heading", start, start, text.count("\n", 0, start) + 1, text, fold(source, spans))
    state = _State(top)
    _Parser().parse(state)
    blocks = state.blocks[1:]
    if blocks:
        blocks[-1].end = min(blocks[-1].end, len(text))
    unclosed = []
    line = 1
    counted = 0
    for span in spans:
        block = blocks[bisect_right(blocks, span.start, key=lambda block: block.start) - 1]
        block.doubtful |= span.doubtful
        if not span.closed:
            block.unclosed = True
            line += text.count("\n", counted, span.start)
            counted = span.start
            unclosed.append((line, span.what))
    return Document(top, blocks, unclosed)


class _State(BlockState):
    """Keeps offsets where mistune joins strings, which takes quadratic time on a long paragraph."""

    def __init__(self, top: Block) -> None:
        super().__init__()
        self.process(top.folded_note)
        self.cursor = top.start
        self.blocks = [top]

    def add_paragraph(self, text: str) -> None:
        end = self.cursor + len(text)
        if self.in_paragraph():
            self.blocks[-1].end = end
        else:
            self.add("paragraph", end)

    def append_paragraph(self) -> int | None:
        if not self.in_paragraph():
            return None
        self.blocks[-1].end = self.find_line_end()
        return self.blocks[-1].end

    def in_paragraph(self) -> bool:
        return self.blocks[-1].kind == "paragraph" and self.blocks[-1].end == self.cursor

    def add(self, kind: BlockKind, end: int, level: int = 0, title: str = "") -> int:
        last = self.blocks[-1]
        line = last.line + last.note.count("\n", last.start, self.cursor)
        self.blocks.append(Block(kind, self.cursor, end, line, last.note, self.src, level, title))
        return end


class _Parser(BlockParser):
    def __init__(self) -> None:
        super().__init__()
        self.specification = {**_RULES, "indented": _INDENTED.pattern}
        self.rules = list(self.specification)

    def parse_method(self, m: re.Match[str], state: BlockState) -> int | None:
        assert isinstance(state, _State)
        match m.lastgroup:
            case "item":
                return _item(m, state)
            case "blank_line":
                return m.end()
            case "atx_heading":
                return _atx_heading(m, state)
            case "setex_heading":
                if end := _underline(m, state):
                    return end
                other = self.compile_sc(["rule", "item"]).match(state.src, m.start())
                return self.parse_method(other, state) if other else None
            case "quote":
                return state.add("quote", _quote_end(state.src, m.start()))
            case "indented":
                return state.append_paragraph() or _indented_code(m, state)
            case "table":
                return state.add("table", _table_end(state.src, m.end() + 1))
            case kind:
                return state.add(cast(BlockKind, kind), state.find_line_end_at(m.end() - 1))


def _atx_heading(found: re.Match[str], state: _State) -> int:
    """mistune strips the closing #s in quadratic time."""
    title = found["atx_2"].rstrip(" \t")
    if (unclosed := title.rstrip("#")).endswith((" ", "\t")):
        title = unclosed
    return state.add("heading", found.end() + 1, len(found["atx_1"]), title.strip())


def _underline(found: re.Match[str], state: _State) -> int | None:
    """Under prose, `---` is meant as a rule. mistune would make a heading of the prose."""
    if not state.in_paragraph():
        return None
    underline = found[0].strip()
    above = state.blocks[-1]
    title = above.folded.strip()
    is_prose = "\n" in title or len(title) > _LONGEST_TITLE or title.endswith(_SENTENCE_ENDS)
    if underline == "---" and (is_prose or _RUN_IN_LABEL.match(title)):
        return None
    above.kind = "heading"
    above.end = found.end() + 1
    above.level = 1 if underline[0] == "=" else 2
    above.title = " ".join(title.split())
    return above.end


def _indented_code(found: re.Match[str], state: _State) -> int:
    above = state.blocks[-1]
    if above.kind != "code" or not _INDENTED.match(state.src, above.start):
        return state.add("code", found.end() + 1)
    above.end = found.end() + 1
    return above.end


def _item(found: re.Match[str], state: _State) -> int:
    """mistune parses a whole list at once, and recurses into its items."""
    if state.in_paragraph() and (found["list_2"][:-1] not in ("", "1") or not found["list_3"].strip()):
        return state.append_paragraph() or found.end() + 1  # wrapped text that happens to start with "12."
    return state.add("item", _item_end(state.src, found.start(), found.end(), found.end("list_2") - found.start()))


def _width(source: str, start: int, end: int) -> int:
    return len(source[start:end].expandtabs(4))


def _after_indent(source: str, position: int) -> int:
    indent = _INDENT.match(source, position)
    return indent.end() if indent else position


def _continues(source: str, previous: int, line: int) -> bool:
    return not _BLOCK_START.match(source, line) and not _NO_PARAGRAPH.match(source, previous)


def _item_end(source: str, start: int, line_end: int, bullet_end: int) -> int:
    position = end = line_end + 1
    if source.startswith(("- ", "* "), position):
        return end
    content = _after_indent(source, start + bullet_end)
    indent = _width(source, start, content)
    if content == line_end or indent > bullet_end + 4:
        indent = bullet_end + 1
    # People indent a child by two, whatever the width of its parent's bullet.
    child_indent = _after_indent(source, start) - start + 2
    previous = start
    while position < len(source):
        first = _after_indent(source, position)
        line_end = source.index("\n", first)
        if first < line_end:
            width = _width(source, position, first)
            inside = width >= indent or (width >= child_indent and _ITEM.match(source, first))
            if not inside and not (position == end and _continues(source, previous, position)):
                break
            if source[first] == "#" and _starts_section(source, position, indent, set_off=position > end):
                break
            previous = position
            end = line_end + 1
        position = line_end + 1
    return end


def _starts_section(source: str, line: int, item_indent: int, *, set_off: bool) -> bool:
    """To Markdown an indented heading is part of the item above. Taken so, the section it heads would join a log."""
    heading = _HEADING.match(source, line)
    if not heading or (heading[1] == "#" and not set_off):  # more likely a comment in a pasted script
        return False
    return heading[1] == "##" or _width(source, heading.end(), _after_indent(source, heading.end())) < item_indent


def _quote_end(source: str, start: int) -> int:
    """mistune puts a heading that directly follows a quote inside it."""
    previous = start
    position = source.index("\n", start) + 1
    while position < len(source) and (_QUOTE.match(source, position) or _continues(source, previous, position)):
        previous = position
        position = source.index("\n", position) + 1
    return position


def _table_end(source: str, position: int) -> int:
    """Rows need no leading pipe."""
    while position < len(source):
        end = source.index("\n", position) + 1
        if source.find("|", position, end) < 0 or _BLOCK_START.match(source, position):
            break
        position = end
    return position
