"""A note's bytes as text, and back, with nothing lost."""

import hashlib
import re
from collections.abc import Iterable
from typing import Annotated

from vaultkeeper.markdown.frontmatter import body_start

# A stored field of one of these types follows a file that moves, or an agent that is renamed.
FilePath = Annotated[str, "path"]
AgentName = Annotated[str, "agent"]

# What opens a list item, for use in patterns. A space follows it.
LIST_MARK = r"(?:[-*+]|\d{1,9}[.)])"
# All that stands before an item's words: indentation, quote marks, the list mark and a task's box.
ITEM_START = re.compile(rf"[\s>]*+{LIST_MARK}\s++(?:\[.\]\s++)?")
CODE_SPAN = r"(?<!`)(?P<ticks>`{1,3})(?!`)[^\n]{1,1000}?(?<!`)(?P=ticks)(?!`)"

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_COMMENT_OR_OPEN_REST = re.compile(r"<!--.*?-->|%%.*?%%|((?:<!--|%%).*)", re.DOTALL)
_SAYS_NOTHING = re.compile(r"#{1,6}(?:\s.*)?|(?:[-*+>_=|:\s\ufeff\u200b]|\d+[.)]|\[ \])*+")
_UNDERLINE = re.compile(r"=+|-{2,}")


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
