"""What is remembered of a tracked file: its text as last seen, and the passages that other writers took from it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from vaultkeeper.credentials import masked
from vaultkeeper.markdown.text import body, text_lines
from vaultkeeper.memory.budget import Budget
from vaultkeeper.wording import DAY

ANSWER_WITHIN = 14 * DAY
OLD_WORDING = "old wording in "  # starts the title of archived text that is searched, but never sent unasked
TAKEN_BY_OTHERS = ", removed by another writer"  # ends the title of such text in the archive

Role = Literal["heading", "ruling", "text", "entry", "copy"]


class Tracked(NamedTuple):
    """A durable section of the notes. Version 1 kept its losses here, in the last three fields."""

    title: str
    text: str
    fullest: str = ""
    highs: Sequence[Sequence[int]] = ()
    lost: bool = False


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
    path: str = ""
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


def text_of_version_1(sections: Sequence[Tracked], *, losses_stand: bool) -> str:
    """The durable text as it was before the losses that version 1 had found."""
    parts = []
    for section in (each for each in sections if losses_stand or not each.lost):
        earlier = text_lines(section.fullest) if section.lost else []
        later = [line for line in text_lines(section.text) if line not in earlier]
        parts.append("\n".join([section.fullest.rstrip(), *later]) if earlier else section.text.rstrip())
    return "".join(f"{part}\n\n" for part in parts)
