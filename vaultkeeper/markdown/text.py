"""A note as plain text: its bytes, its lines, and the spans in which nothing is a heading or an entry.

A span is a fence, a comment or a math block.
"""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from itertools import accumulate
from typing import Annotated, NamedTuple

from vaultkeeper.markdown.frontmatter import body_start
from vaultkeeper.markdown.patterns import regex

# A stored field of one of these types follows a file that moves, or an agent that is renamed.
FilePath = Annotated[str, "path"]
AgentName = Annotated[str, "agent"]

# What opens a list item, for use in patterns. A space follows it.
LIST_MARK = r"(?:[-*+]|\d{1,9}[.)])"
# All that stands before an item's words: indentation, quote marks, the list mark and a task's box.
ITEM_START = regex(rf"[\s>]*+{LIST_MARK}\s++(?:\[.\]\s++)?")
CODE_SPAN = r"(?<!`)(?P<ticks>`{1,3})(?!`)[^\n]{1,1000}?(?<!`)(?P=ticks)(?!`)"

_LINE = regex(r"[^\n]*\n|[^\n]+")
_COMMENT_OR_OPEN_REST = regex(r"<!--.*?-->|%%.*?%%|((?:<!--|%%).*)", re.DOTALL)
_SAYS_NOTHING = regex(r"#{1,6}(?:\s.*)?|(?:[-*+>_=|:\s\ufeff\u200b]|\d+[.)]|\[ \])*+")
_UNDERLINE = regex(r"=+|-{2,}")
# Compiled on first use, as `context` seldom needs it.
_OPENER = (
    rf"(?m)^(?P<lead>[ \t]*+(?:{LIST_MARK}[ \t]++)?)"
    r"(?:(?P<fence>`{3,}+(?=[^`\n]*+$)|~{3,}+)(?P<info>.*)|(?P<math>\$\$(?!\$))|>.*)"  # a quote ends what it opens
    r"|(?P<code>`++)|(?<!\\)(?P<html><!--)|(?<![\\%])(?P<comment>%%)"
)
_SIGNS = ("```", "~~~", "$$", "<!--", "%%")
_HEADING = r"\n {0,3}#{1,6}[ \t]"
# Longer fences count as this long, and longer code spans as text: both bounds keep the time linear.
_LONGEST_FENCE = 16
_LONGEST_CODE_SPAN = 1000


class Span(NamedTuple):
    what: str
    start: int
    end: int  # just after the opener when it is never closed
    closed: bool
    opener_could_close: bool
    doubtful: bool = False  # it hides a heading, and its closer may be the opener of the next one


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def digest(content: str | bytes, length: int = 16) -> str:
    if isinstance(content, str):
        content = content.encode("utf-8", "surrogatepass")
    return hashlib.sha256(content).hexdigest()[:length]


def split_lines(text: str) -> list[str]:
    """With their ends. `str.splitlines` would also split at U+2028 and form feeds."""
    return _LINE.findall(text)


def text_lines(text: str) -> list[str]:
    """The lines that are not blank, without their ends."""
    return [line.rstrip("\r") for line in text.split("\n") if line.strip()]


def line_starts(lines: Iterable[str]) -> list[int]:
    """The offset of each line, and that of the end."""
    return list(accumulate(map(len, lines), initial=0))


def without_blank_end(text: str) -> str:
    """Up to the end of its last line with text."""
    return text[: text.find("\n", len(text.rstrip())) + 1 or len(text)]


def without_list_mark(text: str) -> str:
    start = ITEM_START.match(text)
    return text[start.end() :] if start else text


def spliced(text: str, splices: Iterable[tuple[int, int, str]]) -> str:
    """Each is (start, end, replacement). They are in order, and don't overlap."""
    parts: list[str] = []
    position = 0
    for start, end, replacement in splices:
        parts += text[position:start], replacement
        position = end
    return "".join(parts) + text[position:]


def line_end(text: str) -> str:
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def ended(text: str, eol: str = "\n") -> str:
    if text and not text.endswith("\n"):
        return text + eol
    return text


def padding(text: str, eol: str = "\n") -> str:
    """What to add to text so that a blank line follows it."""
    if not text or text.endswith(("\n\n", "\n\r\n")):
        return ""
    return eol if text.endswith("\n") else eol * 2


def body(text: str) -> str:
    return text[body_start(text) :]


def says_nothing(text: str) -> bool:
    """Only white space, frontmatter, headings, comments or blank bullets."""
    lines = re.split(r"\r\n?|\n", _COMMENT_OR_OPEN_REST.sub(r"\1", body(text)))
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        is_heading = _UNDERLINE.fullmatch(following.strip()) and not line.lstrip().startswith(("- ", "* ", "+ "))
        if not is_heading and not _SAYS_NOTHING.fullmatch(line.strip()):
            return False
    return True


def find_spans(text: str, start: int = 0) -> list[Span]:
    """The spans that cover several lines or are never closed, in order."""
    spans: list[Span] = []
    if not any(sign in text for sign in _SIGNS):
        return spans
    position = start
    openers = re.compile(_OPENER)
    while opener := openers.search(text, position):
        position = opener.end()
        if opener["code"]:
            position = _after_code_span(text, opener)
        elif span := _span_from(text, opener):
            position = span.end
            if not span.closed or text.find("\n", span.start, span.end) >= 0:
                spans.append(span)
    return _with_doubts(text, spans)


def fold(text: str, spans: list[Span]) -> str:
    """The same length, with each span on one line."""
    return spliced(text, [(span.start, span.end, text[span.start : span.end].replace("\n", " ")) for span in spans])


def _after_code_span(text: str, opener: re.Match[str]) -> int:
    closer = text.find(opener[0], opener.end(), opener.end() + _LONGEST_CODE_SPAN)
    if closer < 0 or "\n" in text[opener.end() : closer]:
        return opener.end()
    return closer + len(opener[0])


@cache
def _fence_line(fence: str, indent: int) -> re.Pattern[str]:
    return re.compile(rf"\n[ \t]{{0,{indent + 3}}}{fence}{fence[0]}*+([^`\n]*+)$", re.MULTILINE)


def _fence(text: str, opener: re.Match[str]) -> Span:
    indent = len(opener["lead"].expandtabs(4))
    following = _fence_line(opener["fence"][:_LONGEST_FENCE], min(indent, 32)).search(text, opener.end())
    # A fence line that names a language opens the next block, so this one was left open.
    end = opener.end()
    if following and not following[1].strip():
        end = following.end()
    return Span("code fence", opener.start("fence"), end, end > opener.end(), not opener["info"].strip())


def _span_from(text: str, opener: re.Match[str]) -> Span | None:
    if opener["fence"]:
        return _fence(text, opener)
    after = opener.end()
    if opener["html"]:
        following = text.find("<!--", after)
        closer = text.find("-->", after - 2, following if following >= 0 else len(text))
        return Span("HTML comment", opener.start(), closer + 3 if closer >= 0 else after, closer >= 0, False)
    if not opener["math"] and not opener["comment"]:
        return None
    start = after - 2
    closer = text.find(text[start:after], after)
    if text[max(start - 1, 0) : start].isalnum() and (closer < 0 or text.find("\n", after, closer) >= 0):
        return None  # "100%%" in a format string
    what = "math block" if opener["math"] else "%% comment"
    if closer < 0:
        return Span(what, start, after, False, True)
    return Span(what, start, closer + 2, True, True)


def _with_doubts(text: str, spans: list[Span]) -> list[Span]:
    """When openers and closers look alike, one that is left over may mean that earlier ones were paired wrongly."""
    suspect: dict[str, bool] = {}
    for index, span in reversed(list(enumerate(spans))):
        if span.closed and suspect.get(span.what) and re.search(_HEADING, text[span.start : span.end]):
            spans[index] = span._replace(doubtful=True)
        suspect[span.what] = span.opener_could_close and (not span.closed or suspect.get(span.what, False))
    return spans
