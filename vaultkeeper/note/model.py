"""How a note was read. Offsets index the note's text, decoded as UTF-8 with surrogateescape; lines count from 1."""

import datetime
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from vaultkeeper.markdown.frontmatter import Markers
from vaultkeeper.markdown.text import AgentName, FilePath

Kind = Literal["durable", "rolling"]
Order = Literal["oldest-first", "newest-first", "mixed"]

# The one marker for dated or numbered headings that form a log with no heading of its own.
DATED_HEADINGS = "(dated headings)"
OLD_WORDING = "old wording in "  # starts the title of archived text that is searched, but never sent unasked
REPLACED_RULINGS = "Replaced rulings"  # and so does this


class Entry(NamedTuple):
    """Whole lines, from its first to its last with text. Blank lines and `---` after it are not part of it."""

    start: int
    end: int
    line: int
    last_line: int
    date: datetime.date | None
    table_header: str = ""  # for a table row: the header and rule rows, with their line ends


class Section(NamedTuple):
    """Sections never overlap, and together they cover all text after the frontmatter."""

    title: str  # as written, without the #s; empty for text before the first heading
    marker: str  # its name in the frontmatter lists; empty when it gets no marker
    line: int
    start: int
    body: int  # where the text under the heading starts
    end: int
    kind: Kind
    reason: str
    marked: bool  # a marker decided its kind, not a guess
    entries: tuple[Entry, ...] = ()  # in document order; none in a durable section
    stray_entries: int = 0  # log-like entries that pile up in a durable section

    @property
    def name(self) -> str:
        """What reports call it. The sections of one log of dated headings share a name."""
        if self.marker == DATED_HEADINGS:
            return DATED_HEADINGS
        return self.title or "(top of the note)"


class Growth(NamedTuple):
    """What the passes so far have seen of a log's two ends. Stored."""

    entries: int = 0
    tops: Sequence[str] = ()  # digests of the entries that have stood first, the present one last
    bottoms: Sequence[str] = ()
    lean: int = 0  # above 0 if it grows at the bottom, below 0 if at the top

    @property
    def order(self) -> Order | None:
        if not self.lean:
            return None
        return "oldest-first" if self.lean > 0 else "newest-first"


class Log(NamedTuple):
    """One rolling section, or all the sections under DATED_HEADINGS."""

    marker: str
    title: str
    entries: tuple[Entry, ...]  # oldest first
    order: Order
    order_assumed: bool  # nothing in the entries shows their order
    order_reason: str
    link: tuple[int, int] | None  # the archive link line, with its line end
    link_at: int  # where a new link line goes: before the first entry, or before its table's header
    growth: Growth = Growth()


class Flaw(NamedTuple):
    """A fence, comment or math block that is never closed."""

    line: int
    what: str  # "code fence", "%% comment", "HTML comment" or "math block"


class Outline(NamedTuple):
    sections: tuple[Section, ...]
    logs: tuple[Log, ...]
    flaws: tuple[Flaw, ...]
    families: tuple[str, ...] = ()  # the markers, such as "Standup YYYY-MM-DD", that cover entries of DATED_HEADINGS


class NotePast(NamedTuple):
    """What earlier passes know of a note. Hashable, so that what is worked out from it can be cached."""

    orders: tuple[tuple[str, Order], ...] = ()  # by marker key
    growths: tuple[tuple[str, Growth], ...] = ()
    unwritten: Markers = Markers()  # for which the note had no room
    is_declined: Callable[[str], bool] = lambda _: False  # whether the owner lets this ruling leave with the log


class InFile(NamedTuple):
    """A place that is found again after the file was edited."""

    path: FilePath
    above: Sequence[str] = ()  # the text of its headings and lead-ins, outermost first
    before: Sequence[str] = ()  # the `place_key` of what may follow it, nearest first. Without one, it goes last


class ToArchive(NamedTuple):
    title: str  # of the batch in this month's archive note


class ToTopic(NamedTuple):
    topic: str
    names: Sequence[str]  # for its pointer: what is there
    when: str = ""  # for its pointer: when to read it, such as "before you change an importer"


class ToRetired(NamedTuple):
    occasion: str  # such as "old model → new model"


class Move(NamedTuple):
    """Plain data. Its text is found again when it is planned, and what is no longer there is skipped."""

    agent: AgentName  # whose archive folder it uses
    source: FilePath | None
    keys: Sequence[str]  # the addresses of passages; in the note of retired lessons, a lesson's id
    destination: ToArchive | ToTopic | ToRetired | InFile
    staying: Sequence[str] = ()  # the addresses of what must stay: an emptied heading, the first copy of a repeat
    lines: str = ""  # in place of keys, for `InFile`: new lines, with no source
