"""What does not reach a prompt, as data, and the words in which it is shown."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from vaultkeeper.note.model import DATED_HEADINGS
from vaultkeeper.wording import counted, listed

Extent = Literal[
    "layer",
    "frontmatter",
    "end of file",
    "all",
    "part",
    "end",
    "closed items",
    "rulings",
    "ruling",
    "entries",
    "newest entries",
    "end of entry",
]

CUT_LINE = "[Cut to fit.]"

_WORDING: dict[Extent, str] = {
    "layer": "all of it",
    "frontmatter": "the frontmatter",
    "end of file": "the end",
    "all": "{section}",
    "part": "part of {section}",
    "end": "the end of {section}",
    "closed items": "{items} in {section}",
    "rulings": "{rulings} in {section}",
    "ruling": "the ruling at line {cut.line}",  # its name would be the ruling itself
    "entries": "{cut.number:,} of {entries} in {section}",
    "newest entries": "{cut.number:,} of {entries} in {section} (the newest too)",
    "end of entry": "the end of the newest entry in {section}",
}


class Cut(NamedTuple):
    section: str  # its title, shortened; empty for the opening text, or if the cut is of no one section
    what: Extent
    number: int = 0  # of closed items, rulings or entries
    total: int = 0  # the entries of the log
    line: int = 0
    is_durable: bool = True  # only a log that is rotated can lose text without a problem
    is_standing_text: bool = False  # what a log holds besides its entries

    @property
    def wording(self) -> str:
        section = f'"{self.section}"'
        if not self.section:
            section = "the opening text"
        elif self.section == DATED_HEADINGS:
            section = "the log"
        elif self.is_standing_text:
            section = f"the standing text in {section}"
        return _WORDING[self.what].format(
            cut=self,
            section=section,
            items=counted(self.number, "closed item"),
            rulings=counted(self.number, "ruling"),
            entries=counted(self.total, "entry"),
        )

    @property
    def place(self) -> str:
        """It stays the same as the cut deepens."""
        if self.section in ("", DATED_HEADINGS):
            return self.wording
        return self.section


def durable(cuts: Iterable[Cut]) -> list[Cut]:
    return [cut for cut in cuts if cut.is_durable]


def worded(cuts: Iterable[Cut], most: int = 8) -> str:
    return listed([cut.wording for cut in cuts], most)


def cut_line(cuts: Sequence[Cut], most: int = 8) -> str:
    return f"[Cut to fit: {worded(cuts, most)}.]"


def are_not_sent(cuts: Sequence[Cut]) -> str:
    is_one = len(cuts) == 1 and cuts[0].number <= 1
    return f"{worded(cuts, 4)} {'is' if is_one else 'are'} not being sent"
