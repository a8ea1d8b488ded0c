"""What is remembered of a tracked file: its text as last seen, and the passages that other writers took from it.

Signs that a writer appended a file to itself, or put new properties above the old.
"""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from vaultkeeper.language.credentials import masked
from vaultkeeper.markdown.archive_link import unquoted_matches
from vaultkeeper.markdown.frontmatter import body_start
from vaultkeeper.markdown.text import FilePath, body, text_lines
from vaultkeeper.note.budget import Budget
from vaultkeeper.wording import DAY

ANSWER_WITHIN = 14 * DAY
TAKEN_BY_OTHERS = ", removed by another writer"  # ends the title of such text in the archive

Role = Literal["heading", "ruling", "text", "entry", "copy"]


class Gone(NamedTuple):
    """Whole lines that are no longer in the file. An entry or a copy only waits for its turn to go to the archive."""

    text: str
    role: Role
    section: str
    at: float
    heading: str = ""  # the one above it, as written
    above: Sequence[str] = ()  # keys of the passages that it followed, the nearest first
    gaps: Sequence[str] = ("", "")  # the blank lines before and after it
    became: str = ""  # the passage that says something else in its place
    lost_at: float | None = None  # since when it is part of a problem
    masked_text: str = ""  # if it holds a credential, as the text around it showed

    @property
    def shown(self) -> str:
        """For a quote, and for a copy in another note. Only the file that had the text gets it back as it was."""
        return self.masked_text or masked(self.text)


class TrackedFile(NamedTuple):
    path: FilePath = ""
    text: str = ""
    gone: Sequence[Gone] = ()
    whole: str = ""  # its text before a loss, for the properties, and for a file that was emptied
    superseded: str = ""  # a digest of the text that we last shortened, which a reading from before that still has
    changed_at: float = 0  # when this text was first seen

    @property
    def losses(self) -> list[Gone]:
        return [each for each in self.gone if each.lost_at is not None]

    def only_grew(self, text: str, skips_comments: bool) -> bool:
        """Whether there is nothing to compare, which spares the parser."""
        if self.gone:
            return text == self.text and not self.losses
        return text == self.text or (has_lines(text, self.text) and sends_lines(text, self.text, skips_comments))


class Comparison(NamedTuple):
    file: TrackedFile
    removed: Sequence[Gone] = ()  # what went just now and is worth no more than a notice


def has_lines(text: str, part: str) -> bool:
    return set(text_lines(part)) <= set(text_lines(text))


def sent_text(text: str, skips_comments: bool) -> str:
    """What reaches the prompt if there is room."""
    return Budget(0, skips_comments=skips_comments).counted(text) if skips_comments else body(text)


def sends_lines(text: str, part: str, skips_comments: bool) -> bool:
    return has_lines(sent_text(text, skips_comments), sent_text(part, skips_comments))


_OPENING_LINES = 6
_SHORTEST_OPENING = 60
_PROPERTIES = re.compile(r"---[ \t]*\r?\n((?:[\w-]+:.*\n(?:(?:[ \t]|- ).*\n)*+){1,100}+)---[ \t]*\r?$", re.MULTILINE)
_NAME = re.compile(r"^[\w-]+(?=:)", re.MULTILINE)
_MARKERS = {"durable_sections", "rolling_sections"}


def second_copy(text: str) -> int | None:
    """The line at which the opening of the note comes again."""
    start = body_start(text)
    opening = text_lines(text[start : start + 8000])[:_OPENING_LINES]
    if len(opening) > 2 and opening[0] in opening[2:]:
        opening = opening[: opening.index(opening[0], 2)]
    if len(set(opening)) < max(len(opening), 2) or sum(map(len, opening)) < _SHORTEST_OPENING:
        return None
    position = text.find(opening[0], start)
    for _ in range(20):
        if (position := text.find(opening[0], position + 1)) < 0:
            break
        if text_lines(text[position : position + 8000])[: len(opening)] == opening:
            return text.count("\n", 0, position) + 1
    return None


def second_properties(text: str) -> int | None:
    """The line of a block of properties that is not at the top."""
    return next((text.count("\n", 0, block.start) + 1 for block in stray_properties(text)), None)


def stray_properties(text: str) -> list[range]:
    start = body_start(text)
    known, blocks = {*_NAME.findall(text, 0, start), *_MARKERS}, []
    for found in unquoted_matches(_PROPERTIES, text) if text.count("---", start) > 1 else ():
        is_stacked = start > 1 and found.start() < start + 100 and not text[start : found.start()].strip()
        if found.start() >= start and (is_stacked or known & {*_NAME.findall(found[1])}):
            blocks.append(range(*found.span()))
    return blocks
