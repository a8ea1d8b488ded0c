"""The most that a layer may hold, and how text is measured against it. Every pass asks, so it imports little."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from vaultkeeper.markdown.frontmatter import body_start
from vaultkeeper.markdown.patterns import regex
from vaultkeeper.markdown.text import spliced, text_lines
from vaultkeeper.note.model import Outline

Unit = Literal["chars", "utf16", "bytes"]
UNIT_NAMES: dict[Unit, str] = {"chars": "characters", "utf16": "characters", "bytes": "bytes"}
CROWDED = 0.8  # of the budget, taken by durable text
SHORTEST_REPEAT = 20
SUPERSEDING = regex(r"\b(?:super[sc]ede[sd]|replaces|overrides|revokes)\b", re.IGNORECASE)

# Compiled on first use, as few agents need it and `context` starts the sooner.
_FENCE_OR_COMMENT = (
    r"(?ms)^ {0,3}(?:(?P<fence>`{3,}+|~{3,}+).*?(?:^ {0,3}(?P=fence)|\Z)|<!--.*?(?:(?P<closed>-->)(?:[ \t\r]*\n)*|\Z))"
)


def measure(text: str, unit: Unit = "chars") -> int:
    if unit == "chars" or text.isascii():
        return len(text)
    if unit == "bytes":
        return len(text.encode("utf-8", "replace"))  # a stray invalid byte counts as one
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def count_lines(text: str) -> int:
    return text.count("\n") + (bool(text) and not text.endswith("\n"))


def uncounted_spans(text: str) -> Iterator[tuple[int, int]]:
    """The frontmatter and the block comments, which Claude Code strips before it counts."""
    start = body_start(text)
    if start and (blank := re.compile(r"\s*\n").match(text, start)):
        start = blank.end()
    yield 0, start
    if "<!--" in text:
        for found in re.compile(_FENCE_OR_COMMENT).finditer(text, start):
            if found["closed"]:
                yield found.span()


class Budget(NamedTuple):
    size: int
    unit: Unit = "chars"
    max_lines: int | None = None
    skips_comments: bool = False  # and the frontmatter

    def counted(self, text: str) -> str:
        if not self.skips_comments:
            return text
        return spliced(text, [(start, end, "") for start, end in uncounted_spans(text)])

    def measure(self, text: str) -> int:
        return measure(self.counted(text), self.unit)

    def lines(self, text: str) -> int:
        return count_lines(self.counted(text))

    def fits(self, text: str) -> bool:
        return self.measure(text) <= self.size and (self.max_lines is None or self.lines(text) <= self.max_lines)


class Load(NamedTuple):
    size: int = 0
    lines: int = 0

    def plus(self, other: "Load") -> "Load":
        return Load(self.size + other.size, self.lines + other.lines)

    def minus(self, other: "Load") -> "Load":
        return Load(self.size - other.size, self.lines - other.lines)

    def share(self, budget: Budget) -> float:
        """Of the limit that it comes closest to."""
        return max(self.size / budget.size, self.lines / budget.max_lines if budget.max_lines else 0)


def load_of(text: str, budget: Budget) -> Load:
    return Load(budget.measure(text), budget.lines(text))


def without_entries(text: str, outline: Outline) -> str:
    """All that stays however much is rotated: durable sections, the properties and the headings of logs."""
    parts = []
    position = 0
    for section in outline.sections:
        for entry in section.entries:
            gap = text[position : entry.start]
            if gap.strip("-\r\n "):
                parts.append(gap)
            position = entry.end
    return "".join(parts) + text[position:]


def may_hold_needless(text: str) -> bool:
    """A quick test for repeated or superseded rulings."""
    lines = [line for line in map(str.strip, text_lines(text)) if len(line) >= SHORTEST_REPEAT]
    return len(set(lines)) < len(lines) or bool(SUPERSEDING.search(text))
