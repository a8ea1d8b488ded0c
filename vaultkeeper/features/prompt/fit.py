"""Cuts a note down for a prompt by meaning: rules stay first, then other durable text, then the newest entries."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

from vaultkeeper.features.prompt.cuts import Cut, Extent, durable, worded
from vaultkeeper.language.headings import priority
from vaultkeeper.language.marks import is_closed, is_pinned
from vaultkeeper.language.rules import Strength, rule_strength
from vaultkeeper.markdown.frontmatter import FrontmatterError, Markers, marker_key, read_markers
from vaultkeeper.markdown.text import body, line_end, padding, says_nothing
from vaultkeeper.note.budget import Budget, count_lines
from vaultkeeper.note.model import Entry, Log, NotePast, Order, Section
from vaultkeeper.note.order import movable
from vaultkeeper.note.outline import read_outline
from vaultkeeper.note.passages import Passage, read_passages
from vaultkeeper.note.rulings import Holds, rulings_in
from vaultkeeper.note.take_out import Cutter
from vaultkeeper.wording import excerpt

Pieces = dict[int, str]  # text, by its offset in the note

_NAMING_CUT_LINE = "[Cut to fit: "
_ROOM_WORTH_USING = 200
_LONGER_CUT_LINE = 50  # what naming one more cut takes
_LONGEST_LOG_OPENING = 300
_MOST_NAMED = 6
_OUTSIZE = 10  # times a log's median entry
_GUESSED_RULINGS_SHARE = 0.25  # of the room: what rulings in a log may take ahead of lesser durable text
# On the scale of `priority`.
_DECISIONS = 4
_UNDER_RULE_HEADING = 3
_TOP_FACTS = 2
_PLAIN_FACTS = 1
_CLOSED = -1


class _Rank(NamedTuple):
    """Text of a higher rank stays longer."""

    priority: int
    strength: Strength = Strength.NONE


class Fitted(NamedTuple):
    text: str  # without frontmatter
    cuts: Sequence[Cut]


class _Unit(NamedTuple):
    """A passage with none under it. It stays or goes whole."""

    start: int
    text: str
    above: Pieces  # the headings, lead-ins and table header that it needs, and that never stay without it
    rank: _Rank = _Rank(0)

    @property
    def pieces(self) -> Pieces:
        return self.above | {self.start: self.text}


class _Room:
    """What is kept so far, and what that leaves of several budgets at once."""

    def __init__(self, budgets: Sequence[Budget]) -> None:
        self.kept: Pieces = {}
        self._budgets = budgets
        self._line_cap = sorted(budget.max_lines for budget in budgets if budget.max_lines is not None)[:1]
        self._whole = [budget.size for budget in budgets] + self._line_cap
        self._left = self._whole
        self._reserved = ""

    @property
    def size_left(self) -> int:
        return min(self._left[: len(self._budgets)])

    @property
    def share_left(self) -> float:
        return min(left / max(whole, 1) for left, whole in zip(self._left, self._whole, strict=True))

    def holds(self, text: str) -> bool:
        return min(self._left_after(text)) >= 0

    def keep(self, pieces: Pieces) -> bool:
        """All or none. A piece takes the place of the one that is kept at its offset."""
        left = self._left_after("".join(pieces.values()), "".join(self.kept.get(start, "") for start in pieces))
        if min(left) < 0:
            return False
        self._left = left
        self.kept |= pieces
        return True

    def keep_start(self, unit: _Unit, eol: str) -> bool:
        """Up to the end of a line or a word, if there is one in the second half."""
        text = unit.text
        above = "".join(piece for start, piece in unit.above.items() if start not in self.kept)
        closing = f"…{eol}{eol}"
        lengths = range(1, min(len(text), self.size_left) + 1)
        fitting = bisect_left(lengths, True, key=lambda length: not self.holds(above + text[:length] + closing))
        middle = fitting // 2
        stop = text.rfind("\n", middle, fitting) + 1 or max(text.rfind(" ", middle, fitting), 0) or fitting
        if not text[:stop].strip():
            return False
        if text[stop - 1] == "\n":
            closing = eol
        return self.keep(unit.above | {unit.start: text[:stop] + closing})

    def keep_groups(self, groups: Iterable[Sequence[_Unit]]) -> list[_Unit]:
        """Gives the units of the groups that had no room."""
        too_long: list[_Unit] = []
        for units in groups:
            if not self.keep(_merged(unit.pieces for unit in units)):
                too_long += units
        return too_long

    def reserve(self, lines: Iterable[str]) -> None:
        """Sets room aside for the first that fits, in place of what was set aside before."""
        self._left = self._left_after("", self._reserved)
        self._reserved = next(filter(self.holds, lines), "")
        self._left = self._left_after(self._reserved)

    def _left_after(self, added: str, removed: str = "") -> list[int]:
        changes = [budget.measure(added) - budget.measure(removed) for budget in self._budgets]
        if self._line_cap:
            changes.append(count_lines(added) - count_lines(removed))
        return [left - change for left, change in zip(self._left, changes, strict=True)]


class Fitter:
    """Reads a note once, to fit it to any budgets."""

    def __init__(
        self, text: str, order: Order | None = None, past: NotePast | None = None, layer: str = "notes"
    ) -> None:
        past = past or NotePast()
        markers = _markers(text, past.unwritten)
        outline = read_outline(text, markers, order=order, known_orders=dict(past.orders), growths=dict(past.growths))
        self._text = text
        self._layer = layer
        self._eol = line_end(text)
        self._logs = [log for log in outline.logs if log.entries]
        cutter = Cutter(text, self._logs)
        self._entries = {entry.start: cutter.with_gap(entry) for log in self._logs for entry in log.entries}
        self._entry_starts = sorted(self._entries)
        self._sections = {section.start: section for section in outline.sections}
        self._section_of = {entry.start: section.start for section in outline.sections for entry in section.entries}
        self._outside = {section.start: self._outside_entries(section) for section in outline.sections}
        # By the section's start. The rest of what is outside entries is the mere opening of a log.
        self._durable = {start: own for start, own in self._outside.items() if _is_durable(self._sections[start], own)}
        self._holds = Holds(text, outline, past.is_declined)

    def fit(self, budgets: Sequence[Budget], *, with_entries: bool = True, names_frontmatter: bool = False) -> Fitted:
        """The frontmatter always goes; `names_frontmatter` counts that as a cut."""
        frontmatter = [Cut(self._layer, "", "frontmatter")] if names_frontmatter else []
        room = _Room(budgets)
        if with_entries and room.keep({0: body(self._text).lstrip("\r\n")}):
            return self._announced(room, frontmatter)
        fitted = self._cut(_Room(budgets), frontmatter, (), with_entries=with_entries)
        has_names = any(section.title for section in self._sections.values())
        if has_names and durable(fitted.cuts) and _NAMING_CUT_LINE not in fitted.text.rstrip().rpartition("\n")[2]:
            # Naming what went is worth more of what is cut already, but no further section.
            named = self._cut(_Room(budgets), frontmatter, fitted.cuts, with_entries=with_entries)
            if _kinds(named.cuts) <= _kinds(fitted.cuts):
                return named
        return fitted

    def _cut(self, room: _Room, frontmatter: list[Cut], foreseen: Sequence[Cut], *, with_entries: bool) -> Fitted:
        """Room is kept for naming the `foreseen` cuts."""
        if not room.keep(_merged([*self._durable.values(), self._held])):
            is_roomy = room.size_left >= _ROOM_WORTH_USING
            self._keep_by_rank(room, self._cut_lines(foreseen) if is_roomy else [])
        self._keep_held(room, 1)
        for start, pieces in self._outside.items():
            if start not in self._durable:
                room.keep(pieces)
        room.reserve([])
        cuts = list(self._durable_cuts(room.kept))
        logs = [log for log in self._logs if with_entries and self._has_opening(log.entries[-1], room.kept)]
        if not cuts:  # the newest entry is then worth more than the line that says what went
            for log in logs:
                self._keep_entry(room, log.entries[-1])
        cuts += frontmatter
        longest_line = self._cut_lines([*cuts, *self._log_cuts(room.kept)])[0]
        if any(log.entries[-1].start not in room.kept for log in logs):
            longest_line += " " * _LONGER_CUT_LINE
        room.reserve([longest_line, *self._cut_lines(cuts)])
        self._keep_entries(room, logs)
        room.reserve([])
        return self._announced(room, [*cuts, *self._log_cuts(room.kept)])

    def _keep_by_rank(self, room: _Room, cut_lines: Sequence[str]) -> None:
        """Rules stay one by one, and facts by the section."""
        too_long = []
        for rank in sorted({_Rank(_DECISIONS), *self._groups} - {_Rank(_CLOSED)}, reverse=True):
            is_rule = rank.strength or rank.priority >= _UNDER_RULE_HEADING
            if not is_rule:  # only whole rules are worth more than saying that something went
                room.reserve(cut_lines)
            left = room.keep_groups(self._groups[rank])
            if left:
                room.reserve(cut_lines)
            if rank.priority == _DECISIONS:
                self._keep_held(room, _GUESSED_RULINGS_SHARE)
            too_long += [unit for unit in left if not (is_rule and room.keep(unit.pieces))]
        room.reserve(cut_lines)
        self._keep_held(room, 1)
        if not too_long:
            room.keep_groups(self._groups[_Rank(_CLOSED)])
        elif room.share_left > 0.5:
            # Half a rule can say the opposite of the whole, so one is cut only if the room would stay half empty.
            for unit in too_long:
                if not room.keep(unit.pieces) and (room.share_left <= 0.5 or room.keep_start(unit, self._eol)):
                    break

    def _keep_held(self, room: _Room, share: float) -> None:
        """Rulings in the logs, each under its log's heading, until they have taken this share of the whole room."""
        least = room.share_left - share
        for start, text in self._held.items():
            section = self._section_of[start]
            opening = {} if section in self._durable else self._outside[section]
            if room.share_left > least:
                room.keep(opening | {start: text})

    def _keep_entry(self, room: _Room, entry: Entry) -> bool:
        return room.keep({entry.start: self._entries[entry.start]})

    def _keep_entries(self, room: _Room, logs: Sequence[Log]) -> None:
        """Each log's newest entry, the pinned ones, and then the others from new to old."""
        newest = [log.entries[-1] for log in logs]
        pinned = [entry for log in logs for entry in log.entries[-2::-1] if is_pinned(self._entries[entry.start])]
        for entry in (*newest, *pinned):
            self._keep_entry(room, entry)
        log_of = {entry.start: number for number, log in enumerate(logs) for entry in log.entries}
        usual = [sorted(entry.end - entry.start for entry in log.entries)[(len(log.entries) - 1) // 2] for log in logs]
        ended = set()
        for entry in (*newest, *reversed(movable(self._text, logs, 1, ()))):
            log = log_of[entry.start]
            if log in ended or self._keep_entry(room, entry):
                continue
            # A gap misleads, so it is the price only for a paste that would hold back many entries.
            outsize = _OUTSIZE * usual[log]
            if len(self._entries[entry.start]) <= outsize or room.size_left < outsize // 2:
                ended.add(log)
        for entry in newest:
            if entry.start not in room.kept and room.share_left > 0.25 and room.size_left >= _ROOM_WORTH_USING:
                room.keep_start(_Unit(entry.start, self._entries[entry.start], {}), self._eol)

    def _has_opening(self, entry: Entry, kept: Pieces) -> bool:
        opening = self._outside[self._section_of[entry.start]]
        return not opening or min(opening) in kept

    @cached_property
    def _held(self) -> Pieces:
        """Of each entry with unanswered rulings, the part that holds them; the newest of a log first."""
        pieces = {}
        for log in self._logs:
            for entry in reversed(log.entries):
                if held := self._holds.of(entry):
                    pieces[entry.start] = held.staying + self._entries[entry.start][entry.end - entry.start :]
        return pieces

    @cached_property
    def _units(self) -> dict[int, list[_Unit]]:
        """The durable text, by its section's start."""
        passages = []
        for passage in read_passages(self._text):
            passages.append(passage)
            if passage.block.kind == "table":
                passages += passage.nested
        return {start: _units_of(self._sections[start], own, passages) for start, own in self._durable.items()}

    @cached_property
    def _groups(self) -> dict[_Rank, list[list[_Unit]]]:
        """By rank: for each section, its units of that rank."""
        groups = defaultdict(list)
        for units in self._units.values():
            for rank in {unit.rank for unit in units}:
                groups[rank].append([unit for unit in units if unit.rank == rank])
        return groups

    def _durable_cuts(self, kept: Pieces) -> Iterator[Cut]:
        for start, pieces in self._outside.items():
            section = self._sections[start]
            text = "".join(pieces.values())
            if pieces.items() <= kept.items() or not text.strip():
                continue
            cut = Cut(self._layer, excerpt(section.title, 40), "all", is_standing_text=section.kind == "rolling")
            if start in self._durable:
                yield from _cuts_of_units(cut, self._units[start], kept)
            elif not says_nothing(text):
                yield cut
        for log in self._logs:
            unsent = [entry for entry in log.entries if entry.start in self._held and entry.start not in kept]
            if rulings := sum(len(held.rulings) for held in map(self._holds.of, unsent) if held):
                yield Cut(self._layer, excerpt(log.title, 40), "rulings", rulings)

    def _log_cuts(self, kept: Pieces) -> Iterator[Cut]:
        for log in self._logs:
            cut = Cut(self._layer, excerpt(log.title, 40), "entries", total=len(log.entries), is_durable=False)
            newest = log.entries[-1].start
            gone = sum(kept.get(entry.start) != self._entries[entry.start] for entry in log.entries[:-1])
            if newest not in kept:
                gone += 1
                if gone < len(log.entries):
                    cut = cut._replace(what="newest entries")
            if gone:
                yield cut._replace(number=gone)
            if newest in kept and kept[newest] != self._entries[newest]:
                yield cut._replace(what="end of entry")

    def _announced(self, room: _Room, cuts: Sequence[Cut]) -> Fitted:
        """With a last line that says what went, as fully as the room allows."""
        text = "".join(room.kept[start] for start in sorted(room.kept)).lstrip("\r\n")
        if cuts:
            endings = [padding(text, self._eol) + line.lstrip() for line in self._cut_lines(cuts)]
            text += next(filter(room.holds, endings), "")
        return Fitted(text, cuts)

    def _cut_lines(self, cuts: Sequence[Cut]) -> list[str]:
        """From the fullest to the shortest."""
        lines = [f"{_NAMING_CUT_LINE}{worded(cuts, most)}.]" for most in range(_MOST_NAMED, 0, -1) if cuts]
        return [self._eol * 2 + line + self._eol for line in (*lines, "[Cut to fit.]")]

    def _outside_entries(self, section: Section) -> Pieces:
        pieces = {}
        position = section.start
        # The gap after an entry of the section above can reach into this one.
        first = max(bisect_left(self._entry_starts, section.start) - 1, 0)
        for start in self._entry_starts[first : bisect_left(self._entry_starts, section.end)]:
            if start > position:
                pieces[position] = self._text[position:start]
            position = max(position, start + len(self._entries[start]))
        if position < section.end:
            pieces[position] = self._text[position : section.end]
        return pieces


def _is_durable(section: Section, pieces: Pieces) -> bool:
    """A log can hold standing text besides its heading, or a ruling in its footer."""
    text = "".join(pieces.values())
    if section.kind == "durable" or len(text) > _LONGEST_LOG_OPENING:
        return True
    return bool(rulings_in(text[section.body - section.start :]))


def _units_of(section: Section, pieces: Pieces, passages: Sequence[Passage]) -> list[_Unit]:
    """`pieces` are of the section, and `passages` of the whole note."""
    least = priority(section.title)
    if not section.marker:
        least = max(least, _TOP_FACTS)
    units = []
    own: dict[Passage, tuple[int, str]] = {}
    for start, text in pieces.items():
        first = bisect_left(passages, start, key=lambda passage: passage.start)
        inside = passages[first : bisect_left(passages, start + len(text), key=lambda passage: passage.start)]
        if not inside and text.strip():  # the rest of a passage that starts in an entry
            units.append(_Unit(start, text, {}, _Rank(least)))
        edges = [0, *(passage.start - start for passage in inside[1:]), len(text)]
        for passage, (top, bottom) in zip(inside, pairwise(edges), strict=False):
            own[passage] = start + top, text[top:bottom]
    parents = {passage.parent for passage in own}
    strength_of = cache(_strength)
    for passage, (start, text) in own.items():
        if passage in parents:
            continue
        above = [each for each in passage.ancestors() if each in own]
        rank = _Rank(least)
        if any(priority(each.title) >= _UNDER_RULE_HEADING for each in above if each.level):
            rank = _Rank(max(least, _UNDER_RULE_HEADING))
        elif section.kind == "durable" and passage.kind == "item" and is_closed(passage.text):
            rank = _Rank(_CLOSED)  # but a decision that is marked "done" has been carried out, and still holds
        elif strength := max(strength_of(each) for each in (*above, passage)):
            # An "only" or an imperative is common in reference text, so it does not outrank people and open work.
            rank = _Rank(max(least, _TOP_FACTS if strength >= Strength.FIRM else _PLAIN_FACTS), strength)
        units.append(_Unit(start, text, dict(own[each] for each in above), rank))
    return sorted(units, key=lambda unit: unit.start)


def _strength(passage: Passage) -> Strength:
    """A lead-in and its list count as one, so that they rank the same."""
    if passage.block.kind in ("heading", "code"):
        return Strength.NONE
    members = passage.family() if passage.kind == "lead-in" else [passage]
    # A faint sign is enough in an item, but would pick stray sentences out of prose.
    faintest = Strength.TONE if passage.kind == "item" else Strength.OBLIGING
    return max(rule_strength(each.text, at_least=faintest) for each in members if each.block.kind != "code")


def _cuts_of_units(whole: Cut, units: Sequence[_Unit], kept: Pieces) -> Iterator[Cut]:
    staying = [unit for unit in units if unit.start in kept]
    gone = [unit for unit in units if kept.get(unit.start) != unit.text]
    if not staying:
        yield whole
        return
    still_open = [unit for unit in gone if unit.rank.priority != _CLOSED]
    if still_open:
        yield whole._replace(what="end" if still_open[0].start >= staying[-1].start else "part")
    if closed := len(gone) - len(still_open):
        yield whole._replace(what="closed items", number=closed)


def _merged(several: Iterable[Pieces]) -> Pieces:
    return {start: text for pieces in several for start, text in pieces.items()}


def _kinds(cuts: Iterable[Cut]) -> set[tuple[str, Extent]]:
    return {(cut.section, cut.what) for cut in durable(cuts)}


def _markers(text: str, unwritten: Markers) -> Markers:
    try:
        written = read_markers(text)
    except FrontmatterError:
        written = Markers()  # guesses serve for a prompt; a pass refuses the note and says why
    keys = {marker_key(name) for names in written for name in names or ()}
    lists = []
    for own, more in zip(written, unwritten, strict=True):
        added = [name for name in more or () if marker_key(name) not in keys]
        lists.append((*(own or ()), *added))
    return Markers(*lists)
