"""Finds fences, comments and math blocks: the stretches of a note in which nothing is a heading or an entry."""

import re
from dataclasses import dataclass
from functools import cache

from vaultkeeper.markdown.text import LIST_MARK, spliced

FENCE, COMMENT, HTML_COMMENT, MATH = "code fence", "%% comment", "HTML comment", "math block"

_OPENER = re.compile(
    rf"^(?P<lead>[ \t]*+(?:{LIST_MARK}[ \t]++)?)"
    r"(?:(?P<fence>`{3,}+(?=[^`\n]*+$)|~{3,}+)(?P<info>.*)|(?P<math>\$\$(?!\$))|>.*)"  # a quote ends what it opens
    r"|(?P<code>`++)|(?<!\\)(?P<html><!--)|(?<![\\%])(?P<comment>%%)",
    re.MULTILINE,
)
_SIGNS = ("```", "~~~", "$$", "<!--", "%%")
_HEADING = re.compile(r"\n {0,3}#{1,6}[ \t]")
# Longer fences count as this long, and longer code spans as text: both bounds keep the time linear.
_LONGEST_FENCE = 16
_LONGEST_CODE_SPAN = 1000


@dataclass(slots=True)
class Span:
    what: str
    start: int
    end: int  # just after the opener when it is never closed
    closed: bool
    opener_could_close: bool
    doubtful: bool = False  # it hides a heading, and its closer may be the opener of the next one


def find_spans(text: str, start: int = 0) -> list[Span]:
    """The spans that cover several lines or are never closed, in order."""
    spans: list[Span] = []
    if not any(sign in text for sign in _SIGNS):
        return spans
    position = start
    while opener := _OPENER.search(text, position):
        position = opener.end()
        if opener["code"]:
            position = _after_code_span(text, opener)
        elif span := _span_from(text, opener):
            position = span.end
            if not span.closed or text.find("\n", span.start, span.end) >= 0:
                spans.append(span)
    _mark_doubtful(text, spans)
    return spans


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
    return Span(FENCE, opener.start("fence"), end, end > opener.end(), not opener["info"].strip())


def _span_from(text: str, opener: re.Match[str]) -> Span | None:
    if opener["fence"]:
        return _fence(text, opener)
    after = opener.end()
    if opener["html"]:
        following = text.find("<!--", after)
        closer = text.find("-->", after - 2, following if following >= 0 else len(text))
        return Span(HTML_COMMENT, opener.start(), closer + 3 if closer >= 0 else after, closer >= 0, False)
    if not opener["math"] and not opener["comment"]:
        return None
    start = after - 2
    closer = text.find(text[start:after], after)
    if text[max(start - 1, 0) : start].isalnum() and (closer < 0 or text.find("\n", after, closer) >= 0):
        return None  # "100%%" in a format string
    return Span(MATH if opener["math"] else COMMENT, start, closer + 2 if closer >= 0 else after, closer >= 0, True)


def _mark_doubtful(text: str, spans: list[Span]) -> None:
    """When openers and closers look alike, one that is left over may mean that earlier ones were paired wrongly."""
    suspect: dict[str, bool] = {}
    for span in reversed(spans):
        if span.closed and suspect.get(span.what):
            span.doubtful = bool(_HEADING.search(text, span.start, span.end))
        suspect[span.what] = span.opener_could_close and (not span.closed or suspect.get(span.what, False))
