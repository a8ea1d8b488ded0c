"""Cuts a note down for a prompt by meaning.

Each passage and each entry has a rank. They are taken by rank while they fit, with the headings and lead-ins that they
need, and come out in the order of the note. The cuts are read from what is absent.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum, auto
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

from vaultkeeper.features.prompt.cuts import CUT_LINE, Cut, cut_line
from vaultkeeper.language.headings import heading_role, is_introduction, is_needed, priority
from vaultkeeper.language.marks import is_closed, is_everyday, is_pinned
from vaultkeeper.language.rules import Strength, rule_strength
from vaultkeeper.markdown.frontmatter import FrontmatterError, Markers, read_markers
from vaultkeeper.markdown.text import body, line_end, padding, says_nothing
from vaultkeeper.note.budget import Budget, count_lines
from vaultkeeper.note.model import Entry, NotePast, Order, Outline, Section
from vaultkeeper.note.order import movable
from vaultkeeper.note.outline import read_outline
from vaultkeeper.note.passages import Passage, read_passages
from vaultkeeper.note.rulings import Holds
from vaultkeeper.note.take_out import Cutter
from vaultkeeper.wording import excerpt

Pieces = dict[int, str]  # text, by its offset in the note

_PEOPLE_SHARE = 0.15  # of the room: what short sections on people may take ahead of rules
_INTRODUCTIONS_SHARE = 0.25  # what the starts of overviews may, if the rules can't all stay anyway
_HELD_SHARE = 0.25  # what rulings in a log may, which are only guessed
_CUT_LINE_SHARE = 0.08  # what the last line may take from durable text
_LONGEST_INTRODUCTION = 600
_USUAL_CUT_LINE = 120
_MOST_NAMED = 6
_ROOM_WORTH_USING = 200
_OUTSIZE = 10  # times a log's median entry


class _Rank(IntEnum):
    """The order in which text is given room. The newest entries follow, and then the older ones."""

    RULING = auto()
    UNDER_RULE_HEADING = auto()
    FIRM_RULE = auto()
    PEOPLE = auto()  # and the everyday commands
    OPEN_WORK = auto()  # and the opening text, and what else a heading shows to be needed
    HELD_RULING = auto()
    FAINT_RULE = auto()  # an "only" or an imperative, which are common in reference text too
    FACT = auto()
    CLOSED = auto()


class Fitted(NamedTuple):
    text: str  # without frontmatter
    cuts: Sequence[Cut]


class _Leaf(NamedTuple):
    """An entry, or a passage with none under it. It stays or goes whole."""

    start: int
    text: str
    needs: Pieces  # its headings, lead-ins and table header, which never stay without a leaf

    @property
    def pieces(self) -> Pieces:
        return self.needs | {self.start: self.text}


class _Room:
    """What is kept so far, and what that leaves of several budgets at once."""

    def __init__(self, budgets: Sequence[Budget]) -> None:
        self.kept: Pieces = {}
        self.size = min(budget.size for budget in budgets)
        self._budgets = budgets
        self._line_caps = [budget.max_lines for budget in budgets if budget.max_lines is not None]
        self._whole = [budget.size for budget in budgets] + self._line_caps
        self._left = self._whole
        self._reserved = ""

    @property
    def size_left(self) -> int:
        return min(self._left[: len(self._budgets)])

    @property
    def share_left(self) -> float:
        return _least_share(self._left, self._whole)

    def holds(self, text: str) -> bool:
        return min(self._left_after(text)) >= 0

    def keep(self, leaves: Iterable[_Leaf], share_to_leave: float = 0) -> bool:
        """All or none. A piece takes the place of the one that is kept at its offset."""
        new = {start: text for leaf in leaves for start, text in leaf.pieces.items() if self.kept.get(start) != text}
        left = self._left_after("".join(new.values()), "".join(self.kept.get(start, "") for start in new))
        if _least_share(left, self._whole) < share_to_leave:
            return False
        self._left = left
        self.kept |= new
        return True

    def keep_groups(self, groups: Iterable[Sequence[_Leaf]], share: float = 1) -> list[_Leaf]:
        """Each whole, within this share of the room. Gives the leaves of the others."""
        share_to_leave = max(self.share_left - share, 0)
        left_over: list[_Leaf] = []
        for group in groups:
            if not self.keep(group, share_to_leave):
                left_over += group
        return left_over

    def keep_start(self, leaf: _Leaf, eol: str) -> bool:
        """Up to the end of a line or a word, if there is one in the second half."""
        text = leaf.text
        needed = "".join(piece for start, piece in leaf.needs.items() if start not in self.kept)
        closing = f"…{eol}{eol}"
        lengths = range(1, min(len(text), self.size_left) + 1)
        fitting = bisect_left(lengths, True, key=lambda length: not self.holds(needed + text[:length] + closing))
        middle = fitting // 2
        stop = text.rfind("\n", middle, fitting) + 1 or max(text.rfind(" ", middle, fitting), 0) or fitting
        if not text[:stop].strip():
            return False
        if text[stop - 1] == "\n":
            closing = eol
        return self.keep([leaf._replace(text=text[:stop] + closing)])

    def reserve(self, *lines: str) -> None:
        """Sets room aside for the first that fits, in place of what was set aside before."""
        self._left = self._left_after("", self._reserved)
        self._reserved = next(filter(self.holds, lines), "")
        self._left = self._left_after(self._reserved)

    def _left_after(self, added: str, removed: str = "") -> list[int]:
        changes = [budget.measure(added) - budget.measure(removed) for budget in self._budgets]
        changes += [count_lines(added) - count_lines(removed) for _ in self._line_caps]
        return [left - change for left, change in zip(self._left, changes, strict=True)]


class Fitter:
    """Reads a note once, to fit it to any budgets."""

    def __init__(self, text: str, order: Order | None = None, past: NotePast | None = None) -> None:
        past = past or NotePast()
        outline = lenient_outline(text, order, past)
        self._text = text
        self._eol = line_end(text)
        self._logs = [log for log in outline.logs if log.entries]
        self._holds = Holds(text, outline, past.is_declined)
        self._entries: dict[Entry, _Leaf] = {}
        self._standing: list[tuple[Section, dict[Passage, _Leaf]]] = []  # all that is no entry
        self._read_leaves(outline.sections)
        self._held: dict[Entry, _Leaf] = {}  # the part of an entry that holds its unanswered rulings
        for log in self._logs:
            for entry in reversed(log.entries):
                if held := self._holds.of(entry):
                    leaf = self._entries[entry]
                    self._held[entry] = leaf._replace(text=held.staying + leaf.text[entry.end - entry.start :])

    def fit(self, budgets: Sequence[Budget], *, with_entries: bool = True, names_frontmatter: bool = False) -> Fitted:
        """The frontmatter always goes; `names_frontmatter` counts that as a cut."""
        room = _Room(budgets)
        cuts: list[Cut] = []
        if not with_entries or not room.keep([_Leaf(0, body(self._text), {})]):
            standing = [leaf for _, leaves in self._standing for leaf in leaves.values()]
            if not room.keep([*standing, *self._held.values()]):
                self._keep_by_rank(room)
                cuts += self._durable_cuts(room.kept)
            if with_entries:
                self._keep_entries(room, cuts)
            cuts += self._log_cuts(room.kept)
        if names_frontmatter:
            cuts.append(Cut("", "frontmatter"))
        room.reserve()
        text = "".join(room.kept[start] for start in sorted(room.kept)).lstrip("\r\n")
        if cuts:
            endings = [padding(text, self._eol) + line.lstrip() for line in self._cut_lines(cuts)]
            text += next(filter(room.holds, endings), "")
        return Fitted(text, cuts)

    def _keep_by_rank(self, room: _Room) -> None:
        """Rules stay one by one, and facts by the section. Only whole rules are worth more than the last line."""
        [shortest] = self._cut_lines([])
        naming = shortest.ljust(min(int(room.size * _CUT_LINE_SHARE), _USUAL_CUT_LINE))
        room.keep_groups(self._ranked[_Rank.RULING])
        room.keep_groups(self._ranked[_Rank.PEOPLE], _PEOPLE_SHARE)
        rules = [leaf for rank in _Rank if rank < _Rank.PEOPLE for group in self._ranked[rank] for leaf in group]
        room.keep(rules)
        room.keep_groups(self._introductions(), _INTRODUCTIONS_SHARE)
        absent: list[_Leaf] = []
        for rank, groups in self._ranked.items():
            if rank == _Rank.PEOPLE:
                room.reserve(naming, shortest)
            if rank == _Rank.CLOSED and absent:
                break
            left_over = room.keep_groups(groups)
            if left_over:
                room.reserve(naming, shortest)
            if rank < _Rank.FACT:
                left_over = room.keep_groups([leaf] for leaf in left_over)
            if rank == _Rank.RULING:
                room.keep_groups(self._ranked[_Rank.HELD_RULING], _HELD_SHARE)
            if rank not in (_Rank.HELD_RULING, _Rank.CLOSED):
                absent += left_over
        if room.share_left > 0.5:
            # Half a rule can say the opposite of the whole, so one is cut only if the room would stay half empty.
            for leaf in room.keep_groups([leaf] for leaf in absent):
                if room.share_left <= 0.5 or room.keep_start(leaf, self._eol):
                    break

    def _keep_entries(self, room: _Room, cuts: Sequence[Cut]) -> None:
        """Each log's newest entry, the pinned ones, and then the others from new to old."""
        newest = [log.entries[-1] for log in self._logs]
        if not cuts:  # the newest entry is then worth more than the line that says what went
            room.keep_groups([self._entries[entry]] for entry in newest)
        lines = self._cut_lines([*cuts, *self._log_cuts(room.kept)])
        if any(entry.start not in room.kept for entry in newest):
            lines.insert(0, lines[0].ljust(len(lines[0]) + _USUAL_CUT_LINE // 2))  # it may have one more cut to name
        room.reserve(*lines)
        log_of: dict[Entry, int] = {}
        outsize = []
        pinned = []
        for number, log in enumerate(self._logs):
            log_of |= dict.fromkeys(log.entries, number)
            sizes = sorted(entry.end - entry.start for entry in log.entries)
            outsize.append(_OUTSIZE * sizes[(len(sizes) - 1) // 2])
            pinned += [entry for entry in reversed(log.entries) if is_pinned(self._entries[entry].text)]
        room.keep_groups([self._entries[entry]] for entry in (*newest, *pinned))
        ended = set()
        for entry in (*newest, *reversed(movable(self._text, self._logs, 1, ()))):
            number = log_of[entry]
            leaf = self._entries[entry]
            if number in ended or room.keep([leaf]):
                continue
            # A gap misleads, so it is the price only for a paste that would hold back many entries.
            if len(leaf.text) <= outsize[number] or room.size_left < outsize[number] // 2:
                ended.add(number)
        for entry in newest:
            if entry.start not in room.kept and room.share_left > 0.25 and room.size_left >= _ROOM_WORTH_USING:
                room.keep_start(self._entries[entry], self._eol)

    @cached_property
    def _ranked(self) -> dict[_Rank, list[list[_Leaf]]]:
        """By rank, the leaves of each section; the surest rules first."""
        groups = defaultdict(list)
        strength_of = cache(_strength)
        for section, leaves in self._standing:
            for passage, leaf in leaves.items():
                chain = [each for each in (*passage.ancestors(), passage) if each.start >= section.start]
                strength = max(map(strength_of, chain), default=Strength.NONE)
                groups[_rank(section, chain, strength), -strength, -priority(section.title), section.start].append(leaf)
        ranked: dict[_Rank, list[list[_Leaf]]] = {rank: [] for rank in _Rank}
        for key in sorted(groups):
            ranked[key[0]].append(groups[key])
        ranked[_Rank.HELD_RULING] = [[leaf] for leaf in self._held.values()]
        return ranked

    def _introductions(self) -> Iterator[list[_Leaf]]:
        """The start of the opening text, and of each section that says what the work is."""
        for section, leaves in self._standing:
            if section.kind == "durable" and (not section.marker or is_introduction(section.title)):
                end = section.body + _LONGEST_INTRODUCTION
                yield [leaf for leaf in leaves.values() if leaf.start + len(leaf.text) <= end]

    def _durable_cuts(self, kept: Pieces) -> Iterator[Cut]:
        closed = {leaf.start for group in self._ranked[_Rank.CLOSED] for leaf in group}
        for section, leaves in self._standing:
            is_log = section.kind == "rolling"
            staying = [leaf.start for leaf in leaves.values() if leaf.start in kept]
            gone = [leaf for leaf in leaves.values() if kept.get(leaf.start) != leaf.text]
            if not gone or (is_log and says_nothing("".join(leaf.text for leaf in gone))):
                continue
            cut = Cut(excerpt(section.title, 40), "all", is_standing_text=is_log)
            if not staying:
                yield cut
                continue
            still_open = [leaf.start for leaf in gone if leaf.start not in closed]
            if still_open:
                yield cut._replace(what="end" if still_open[0] >= staying[-1] else "part")
            if len(gone) > len(still_open):
                yield cut._replace(what="closed items", number=len(gone) - len(still_open))
        for log in self._logs:
            unsent = [self._holds.of(entry) for entry in log.entries if entry.start not in kept]
            if rulings := sum(len(held.rulings) for held in unsent if held):
                yield Cut(excerpt(log.title, 40), "rulings", rulings)

    def _log_cuts(self, kept: Pieces) -> Iterator[Cut]:
        for log in self._logs:
            cut = Cut(excerpt(log.title, 40), "entries", total=len(log.entries), is_durable=False)
            newest = self._entries[log.entries[-1]]
            gone = sum(kept.get(entry.start) != self._entries[entry].text for entry in log.entries[:-1])
            if newest.start not in kept:
                gone += 1
                if gone < len(log.entries):
                    cut = cut._replace(what="newest entries")
            if gone:
                yield cut._replace(number=gone)
            if kept.get(newest.start, newest.text) != newest.text:
                yield cut._replace(what="end of entry")

    def _cut_lines(self, cuts: Sequence[Cut]) -> list[str]:
        """From the fullest to the shortest."""
        lines = [cut_line(cuts, most) for most in range(_MOST_NAMED, 0, -1) if cuts]
        return [self._eol * 2 + line + self._eol for line in (*lines, CUT_LINE)]

    def _read_leaves(self, sections: Sequence[Section]) -> None:
        cutter = Cutter(self._text, self._logs)
        passages = []
        for passage in read_passages(self._text):
            passages.append(passage)
            if passage.block.kind == "table":
                passages += passage.nested
        starts = [passage.start for passage in passages]
        position = 0
        for section in sections:
            position = max(position, section.start)  # the gap after an entry can reach into the next section
            between = []
            for entry in section.entries:
                between.append((position, entry.start))
                position = entry.start + len(cutter.with_gap(entry))
            between.append((position, section.end))
            own: dict[Passage, _Leaf] = {}
            gaps: Pieces = {}  # blank lines, or the rest of a passage that starts in an entry
            for start, end in between:
                inside = passages[bisect_left(starts, start) : bisect_left(starts, end)]
                if start < end and not inside:
                    gaps[start] = self._text[start:end]
                edges = [start, *(passage.start for passage in inside[1:]), end]
                for passage, (top, bottom) in zip(inside, pairwise(edges), strict=False):
                    own[passage] = _Leaf(top, self._text[top:bottom], {})
            needed: set[int] = set()
            for entry in section.entries:
                needs = _own_ancestors(passages[bisect_right(starts, entry.start) - 1], own)
                needed.update(needs)
                self._entries[entry] = _Leaf(entry.start, cutter.with_gap(entry), needs | gaps)
            for passage, leaf in own.items():
                leaf.needs.update(_own_ancestors(passage, own))
                needed.update(leaf.needs)
            self._standing.append((section, {each: leaf for each, leaf in own.items() if leaf.start not in needed}))


def lenient_outline(text: str, order: Order | None, past: NotePast) -> Outline:
    try:
        written = read_markers(text)
    except FrontmatterError:
        written = Markers()  # guesses serve for a prompt; a pass refuses the note and says why
    markers = written.plus(past.unwritten)
    return read_outline(text, markers, order=order, known_orders=dict(past.orders), growths=dict(past.growths))


def _own_ancestors(passage: Passage, own: dict[Passage, _Leaf]) -> Pieces:
    return {own[each].start: own[each].text for each in passage.ancestors() if each in own}


def _rank(section: Section, chain: Sequence[Passage], strength: Strength) -> _Rank:
    """`chain` leads from the section's heading down to the leaf."""
    roles = {heading_role(each.title) for each in chain if each.level}
    if "decisions" in roles:
        return _Rank.RULING  # even one that is marked "done", which has been carried out and still holds
    if "rules" in roles:
        return _Rank.UNDER_RULE_HEADING
    if section.kind == "durable" and any(each.kind == "item" and is_closed(each.text) for each in chain[-1:]):
        return _Rank.CLOSED
    if strength >= Strength.FIRM:
        return _Rank.FIRM_RULE
    if "people" in roles or any(is_everyday(each.text) for each in chain[-1:]):
        return _Rank.PEOPLE
    is_named_needed = any(is_needed(each.title, is_large=each.is_large) for each in chain if each.level)
    if is_named_needed or "likely rules" in roles or not section.marker:
        return _Rank.OPEN_WORK
    return _Rank.FAINT_RULE if strength else _Rank.FACT


def _strength(passage: Passage) -> Strength:
    """A lead-in and its list count as one, so that they rank the same."""
    if passage.block.kind in ("heading", "code"):
        return Strength.NONE
    members = passage.family() if passage.kind == "lead-in" else [passage]
    # A faint sign is enough in an item, but would pick stray sentences out of prose.
    faintest = Strength.TONE if passage.kind == "item" else Strength.OBLIGING
    return max(rule_strength(each.text, at_least=faintest) for each in members if each.block.kind != "code")


def _least_share(parts: Sequence[int], wholes: Sequence[int]) -> float:
    return min(part / max(whole, 1) for part, whole in zip(parts, wholes, strict=True))
