"""What is left of several budgets at once, and how much of a text still goes in.

Cutting a note down for a prompt by meaning: durable sections first, then the newest entries, in document order.
"""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from vaultkeeper.features.rotation.selection import movable
from vaultkeeper.language.headings import is_ruling_heading, priority
from vaultkeeper.language.progress import is_closed, is_pinned
from vaultkeeper.markdown.blocks import read_blocks
from vaultkeeper.markdown.frontmatter import FrontmatterError, Markers, marker_key, read_markers
from vaultkeeper.markdown.text import body, line_end, padding, says_nothing
from vaultkeeper.note.budget import Budget, count_lines
from vaultkeeper.note.model import DATED_HEADINGS, Entry, Log, NotePast, Order, Section
from vaultkeeper.note.outline import read_outline
from vaultkeeper.note.plan import Edit, apply_edits
from vaultkeeper.note.rulings import Holds, rulings_in
from vaultkeeper.note.take_out import Cutter
from vaultkeeper.wording import counted, listed, quoted


class Room:
    def __init__(self, budgets: Sequence[Budget]) -> None:
        self._sizes = budgets
        line_caps = [budget.max_lines for budget in budgets if budget.max_lines is not None]
        self._counts_lines = bool(line_caps)
        self._whole = [budget.size for budget in budgets] + sorted(line_caps)[:1]
        self._left = self._whole

    @property
    def size_left(self) -> int:
        return min(self._left[: len(self._sizes)])

    @property
    def share_left(self) -> float:
        return min(left / max(whole, 1) for left, whole in zip(self._left, self._whole, strict=True))

    def holds(self, text: str) -> bool:
        return min(self._left_after(text)) >= 0

    def take(self, text: str) -> bool:
        left = self._left_after(text)
        if has_room := min(left) >= 0:
            self._left = left
        return has_room

    def give_back(self, text: str) -> None:
        self._left = [left + cost for left, cost in zip(self._left, self._costs(text), strict=True)]

    def take_start(self, text: str, least: int, eol: str, spare: int = 0, *, whole_items: bool = False) -> str:
        """More than the first `least` characters, up to the end of an item, a line or a word; or else nothing.

        It leaves `spare` characters of room.
        """
        closing = f"…{eol}{eol}"
        lengths = range(1, min(len(text), self.size_left) + 1)
        fitting = bisect_left(lengths, True, key=lambda length: not self.holds(text[:length] + closing + " " * spare))
        stop = self._last_item_end(text, least, fitting)
        if not stop and not whole_items:
            stop = _last_break(text, least, fitting)
        if not text[least:stop].strip():
            return ""
        start = text[:stop] + (eol if text[stop - 1] == "\n" else closing)
        return start if self.take(start) else ""

    def _last_item_end(self, text: str, least: int, fitting: int) -> int:
        """Half a rule can say the opposite of the whole. So only a table is cut between its lines."""
        if fitting <= least:
            return 0
        stop = 0
        for item in (each for each in read_blocks(text).blocks if least <= each.start < fitting):
            if item.end <= fitting:
                stop = stop if item.kind == "heading" else item.end
            elif item.kind == "table" and text.count("\n", item.start, fitting) > 2:
                stop = text.rfind("\n", item.start, fitting) + 1
        return stop

    def _left_after(self, text: str) -> list[int]:
        return [left - cost for left, cost in zip(self._left, self._costs(text), strict=True)]

    def _costs(self, text: str) -> list[int]:
        sizes = [budget.measure(text) for budget in self._sizes]
        return [*sizes, count_lines(text)] if self._counts_lines else sizes


def _last_break(text: str, least: int, fitting: int) -> int:
    """A line's end or a word's, if there is one in the second half."""
    middle = (least + fitting) // 2
    return text.rfind("\n", middle, fitting) + 1 or max(text.rfind(" ", middle, fitting), 0) or fitting


Pieces = dict[int, str]  # text, by its offset in the note

_SHORT_CUT_LINE = "[Cut to fit.]"
_NAMING_CUT_LINE = "[Cut to fit: "
_ROOM_WORTH_USING = 200
_LONGER_CUT_LINE = 50  # what naming one more cut takes
_LONGEST_LOG_OPENING = 300
_MOST_NAMED = 6
_OUTSIZE = 10  # times a log's median entry
_GUESSED_RULINGS_SHARE = 0.25  # of the room: what rulings in a log may take ahead of lesser durable sections
_SUBHEADING = re.compile(r"^#{2,6} (.*)", re.MULTILINE)
# On the scale of `names.priority`.
_LOG_PRIORITY, _TOP_PRIORITY, _INNER_RULING_PRIORITY, _RULING_PRIORITY = -1, 2, 3, 4


class Fitted(NamedTuple):
    text: str  # without frontmatter
    durable_cuts: Sequence[str] = ()  # what went, in words
    log_cuts: Sequence[str] = ()


class _Part(NamedTuple):
    """A durable section, or what a log holds besides its entries."""

    section: Section
    pieces: Pieces
    closed_gone: int = 0  # items

    @property
    def text(self) -> str:
        return "".join(self.pieces.values())

    @property
    def name(self) -> str:
        if not self.section.title:
            return "the opening text"
        title = quoted(self.section.title, 40)
        return title if self.section.kind == "durable" else f"the standing text in {title}"

    @property
    def is_durable(self) -> bool:
        """A log can hold standing text besides its heading."""
        return self.section.kind == "durable" or len(self.text) > _LONGEST_LOG_OPENING or self.is_log_with_ruling

    @property
    def is_log_with_ruling(self) -> bool:
        """As a footer can be, which is no entry and so is not held."""
        return self.section.kind == "rolling" and bool(rulings_in(self.text[self.section.body - self.section.start :]))

    @property
    def priority(self) -> int:
        if not self.is_durable:
            return _LOG_PRIORITY
        holds_rulings = self.is_log_with_ruling or any(map(is_ruling_heading, _SUBHEADING.findall(self.text)))
        least = _INNER_RULING_PRIORITY if holds_rulings else 0 if self.section.marker else _TOP_PRIORITY
        return max(priority(self.section.title), least)


class Fitter:
    """Reads a note once, to fit it to any budgets."""

    def __init__(self, text: str, order: Order | None = None, past: NotePast | None = None) -> None:
        past = past or NotePast()
        markers = _markers(text, past.unwritten)
        outline = read_outline(text, markers, order=order, known_orders=dict(past.orders), growths=dict(past.growths))
        self._text, self._eol = text, line_end(text)
        self._logs = [log for log in outline.logs if log.entries]
        cutter = Cutter(text, self._logs)
        self._entries = {entry.start: cutter.with_gap(entry) for log in self._logs for entry in log.entries}
        starts = sorted(self._entries)
        self._parts = [_Part(section, self._outside_entries(section, starts)) for section in outline.sections]
        self._holds = Holds(text, outline, past.is_declined)

    @cached_property
    def _held(self) -> Pieces:
        """Of each entry with unanswered rulings, the part that holds them; the newest of a log first."""
        entries = ((entry, self._holds.of(entry)) for log in self._logs for entry in reversed(log.entries))
        return {e.start: held.staying + self._entries[e.start][e.end - e.start :] for e, held in entries if held}

    def fit(self, budgets: Sequence[Budget], *, with_entries: bool = True, names_frontmatter: bool = False) -> Fitted:
        """The frontmatter always goes; `names_frontmatter` counts that as a cut."""
        room, frontmatter = Room(budgets), ["the frontmatter"] if names_frontmatter else []
        if with_entries and room.take(whole := body(self._text).lstrip("\r\n")):
            return Fitted(self._announced(whole, frontmatter, room), frontmatter)
        fitted = self._cut(Room(budgets), frontmatter, (), with_entries=with_entries)
        has_names = any(part.section.title for part in self._parts)
        if has_names and fitted.durable_cuts and _NAMING_CUT_LINE not in fitted.text.rstrip().rpartition("\n")[2]:
            # Naming what went is worth more of what is cut already, but no further section.
            named = self._cut(Room(budgets), frontmatter, fitted.durable_cuts, with_entries=with_entries)
            if _kinds(named.durable_cuts) <= _kinds(fitted.durable_cuts):
                return named
        return fitted

    def _cut(self, room: Room, frontmatter: list[str], foreseen: Sequence[str], *, with_entries: bool) -> Fitted:
        """Room is kept for naming the `foreseen` cuts."""
        kept, durable_cuts, logs = self._take_durable(room, foreseen)
        logs = logs if with_entries else []
        if not durable_cuts:  # the newest entry is then worth more than the line that says what went
            self._take_whole(room, [log.entries[-1] for log in logs], kept)
        durable_cuts += frontmatter
        longest_line = self._cut_line([*durable_cuts, *self._log_cuts(kept)])
        if any(log.entries[-1].start not in kept for log in logs):
            longest_line += " " * _LONGER_CUT_LINE
        reserved = next(filter(room.take, (longest_line, *self._cut_lines(durable_cuts))), "")
        self._take_entries(room, logs, kept)
        room.give_back(reserved)
        log_cuts = self._log_cuts(kept)
        text = "".join(kept[start] for start in sorted(kept)).lstrip("\r\n")
        return Fitted(self._announced(text, [*durable_cuts, *log_cuts], room), durable_cuts, log_cuts)

    def _take_durable(self, room: Room, foreseen: Sequence[str]) -> tuple[Pieces, list[str], list[Log]]:
        """What stays, the cuts in words, and the logs that have kept their heading."""
        parts = self._without_closed_items(room)
        kept, dropped = self._take_parts(room, parts, foreseen)
        cuts = [
            f"the end of {part.name}" if part.section.start in kept else part.name
            for part in sorted(dropped, key=lambda part: part.section.start)
            if (part.text.strip() if part.is_durable else not says_nothing(part.text))
        ]
        for log in self._logs:
            unsent = [entry for entry in log.entries if entry.start in self._held and entry.start not in kept]
            count = sum(len(held.rulings) for held in map(self._holds.of, unsent) if held)
            cuts += [f"{counted(count, 'ruling')} in {_log_name(log)}"] if count else []
        thinned = (part for part in parts if part.closed_gone and part.section.start in kept)
        cuts += [f"{counted(part.closed_gone, 'closed item')} in {part.name}" for part in thinned]
        lost = {entry.start for part in dropped if part.section.start not in kept for entry in part.section.entries}
        return kept, cuts, [log for log in self._logs if log.entries[-1].start not in lost]

    def _without_closed_items(self, room: Room) -> list[_Part]:
        """The parts; if durable text must be cut, less their closed items, from the least important part up."""
        parts = {part.section.start: part for part in self._parts}

        def needed() -> str:
            return "".join([*(part.text for part in parts.values() if part.is_durable), *self._held.values()])

        if room.holds(needed()):
            return self._parts
        items = [item for item in read_blocks(self._text).blocks if item.kind == "item"]
        closed = [item for item in items if is_closed(self._text[item.start : item.end])]
        for part in sorted(self._parts, key=lambda part: part.priority):
            section = part.section
            own = [item for item in closed if section.start <= item.start and item.end <= section.end]
            # A decision that is marked "done" has been carried out, and still holds.
            if own and section.kind == "durable" and part.priority < _INNER_RULING_PRIORITY:
                cuts = [Edit(item.start - section.start, item.end - section.start) for item in own]
                parts[section.start] = _Part(section, {section.start: apply_edits(part.text, cuts)}, len(own))
                if room.holds(needed() + " " * _LONGER_CUT_LINE * 3):
                    break
        return [*parts.values()]

    def _take_parts(self, room: Room, parts: Sequence[_Part], foreseen: Sequence[str]) -> tuple[Pieces, list[_Part]]:
        """By priority. The parts that are not kept whole are given too, the most important first."""
        ranked = sorted(parts, key=lambda part: -part.priority)
        rulings = [part for part in ranked if part.priority == _RULING_PRIORITY]
        durable = "".join([*(part.text for part in ranked if part.is_durable), *self._held.values()])
        must_cut = room.size_left >= _ROOM_WORTH_USING and not room.holds(durable)
        lines = self._cut_lines(foreseen) if must_cut else []
        kept, dropped = _take_each(room, rulings)
        # Only a whole ruling is worth more than saying that something went.
        reserved = next(filter(room.take, lines), "")
        self._take_held(room, parts, kept, _GUESSED_RULINGS_SHARE)
        # Lesser sections must not push a ruling out.
        start = self._take_a_start(room, dropped)
        rest = [part for part in ranked[len(rulings) :] if part.section.start not in kept]
        others, others_dropped = _take_each(room, [part for part in rest if part.is_durable])
        kept |= others
        self._take_held(room, parts, kept, 1)
        openings, openings_dropped = _take_each(
            room, [p for p in rest if not p.is_durable and p.section.start not in kept]
        )
        room.give_back(reserved)
        if not start and room.share_left > 0.5 and room.take(reserved):
            start = self._take_a_start(room, [*dropped, *others_dropped])
            room.give_back(reserved)
        return kept | openings | start, [*dropped, *others_dropped, *openings_dropped]

    def _take_held(self, room: Room, parts: Sequence[_Part], kept: Pieces, share: float) -> None:
        """Rulings in the logs, each under its log's heading, until they have taken this share of the whole room."""
        least = room.share_left - share
        part_of = {entry.start: part for part in parts for entry in part.section.entries} if self._held else {}
        for start, text in self._held.items():
            part = part_of[start]
            opening = {} if part.is_durable or part.section.start in kept else part.pieces
            if start not in kept and room.share_left > least and room.take("".join([*opening.values(), text])):
                kept |= {**opening, start: text}

    def _take_a_start(self, room: Room, parts: Sequence[_Part]) -> Pieces:
        """Of the first part that has one. An item is cut only if the room would stay half empty otherwise."""
        durable = [part for part in parts if part.is_durable]
        spare = _LONGER_CUT_LINE * 3 if room.size_left > _LONGER_CUT_LINE * 20 else 0
        for whole_items in (True, False) if room.share_left > 0.5 else (True,):
            for part in durable:
                heading = part.section.body - part.section.start
                if start := room.take_start(part.text, heading, self._eol, spare, whole_items=whole_items):
                    return {part.section.start: start}
        return {}

    def _take_whole(self, room: Room, entries: Sequence[Entry], kept: Pieces) -> bool:
        """In place of the part that holds its rulings, where that is kept. Tells whether all had room."""
        for entry in entries:
            part, whole = kept.get(entry.start, ""), self._entries[entry.start]
            room.give_back(part)
            kept |= {entry.start: whole} if room.take(whole) else {}
            if part and kept[entry.start] is not whole:
                room.take(part)
        return all(kept.get(entry.start) == self._entries[entry.start] for entry in entries)

    def _take_entries(self, room: Room, logs: Sequence[Log], kept: Pieces) -> None:
        """Each log's newest entry, the pinned ones, and then the others from new to old."""
        newest = [log.entries[-1] for log in logs]
        pinned = [e for log in logs for e in log.entries[-2::-1] if is_pinned(self._entries[e.start])]
        self._take_whole(room, [*newest, *pinned], kept)
        log_of = {entry.start: number for number, log in enumerate(logs) for entry in log.entries}
        usual = [sorted(entry.end - entry.start for entry in log.entries)[(len(log.entries) - 1) // 2] for log in logs]
        ended = set()
        for entry in (*newest, *reversed(movable(self._text, logs, 1, ()))):
            log, text = log_of[entry.start], self._entries[entry.start]
            if log in ended or self._take_whole(room, [entry], kept):
                continue
            # A gap misleads, so it is the price only for a paste that would hold back many entries.
            if len(text) <= _OUTSIZE * usual[log] or room.size_left < _OUTSIZE * usual[log] // 2:
                ended.add(log)
        for entry in newest:
            if entry.start not in kept and room.share_left > 0.25 and room.size_left >= _ROOM_WORTH_USING:
                kept[entry.start] = room.take_start(self._entries[entry.start], 0, self._eol)

    def _log_cuts(self, kept: Mapping[int, str]) -> list[str]:
        cuts = []
        for log in self._logs:
            title, newest = _log_name(log), log.entries[-1].start
            gone = sum(kept.get(entry.start) != self._entries[entry.start] for entry in log.entries[:-1])
            gone += not kept.get(newest)
            if gone:
                surprise = " (the newest too)" if gone < len(log.entries) and not kept.get(newest) else ""
                cuts.append(f"{gone:,} of {counted(len(log.entries), 'entry')} in {title}{surprise}")
            if kept.get(newest) and kept[newest] != self._entries[newest]:
                cuts.append("the end of the newest" if gone else f"the end of the newest entry in {title}")
        return cuts

    def _announced(self, text: str, cuts: Sequence[str], room: Room) -> str:
        """With a last line that says what went, as fully as the room allows."""
        endings = (padding(text, self._eol) + line.lstrip() for line in self._cut_lines(cuts))
        return text + next(filter(room.holds, endings), "") if cuts else text

    def _cut_lines(self, cuts: Sequence[str]) -> list[str]:
        """From the fullest to the shortest."""
        return [*(self._cut_line(cuts, most) for most in range(_MOST_NAMED, 0, -1)), self._cut_line(())]

    def _cut_line(self, cuts: Sequence[str], most: int = _MOST_NAMED) -> str:
        line = f"{_NAMING_CUT_LINE}{listed(cuts, most)}.]" if cuts else _SHORT_CUT_LINE
        return self._eol * 2 + line + self._eol

    def _outside_entries(self, section: Section, starts: Sequence[int]) -> Pieces:
        pieces, position = {}, section.start
        # The gap after an entry of the section above can reach into this one.
        for start in starts[max(bisect_left(starts, section.start) - 1, 0) : bisect_left(starts, section.end)]:
            if start > position:
                pieces[position] = self._text[position:start]
            position = max(position, start + len(self._entries[start]))
        if position < section.end:
            pieces[position] = self._text[position : section.end]
        return pieces


def _markers(text: str, unwritten: Markers) -> Markers:
    try:
        written = read_markers(text)
    except FrontmatterError:
        written = Markers()  # guesses serve for a prompt; a pass refuses the note and says why
    keys = {marker_key(name) for names in written for name in names or ()}
    lists = zip(written, unwritten, strict=True)
    return Markers(*((*(own or ()), *(e for e in more or () if marker_key(e) not in keys)) for own, more in lists))


def _log_name(log: Log) -> str:
    return "the log" if log.title == DATED_HEADINGS else quoted(log.title, 40)


def _kinds(cuts: Sequence[str]) -> set[str]:
    return {re.sub(r"^[\d,]+", "", cut) for cut in cuts}


def _take_each(room: Room, parts: Sequence[_Part]) -> tuple[Pieces, list[_Part]]:
    kept, dropped = {}, []
    for part in parts:
        if room.take(part.text):
            kept.update(part.pieces)
        else:
            dropped.append(part)
    return kept, dropped
