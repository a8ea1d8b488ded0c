"""Planning a rotation: the oldest entries go to the archive, nothing else moves, and a second pass finds nothing."""

import datetime
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from vaultkeeper.features.rotation.selection import find_returned, kept_anyway, oldest_to_fit
from vaultkeeper.markdown.archive_link import LINK_LINE, last_rotation, link_line
from vaultkeeper.markdown.escape import link_target
from vaultkeeper.markdown.text import ended, line_end, padding
from vaultkeeper.note.archive import Archive, batch_head, log_heading, read_batches
from vaultkeeper.note.budget import Budget
from vaultkeeper.note.links import LinkTargets, Retargeter
from vaultkeeper.note.model import Entry, Log, Outline
from vaultkeeper.note.order import movable
from vaultkeeper.note.plan import Change, Edit, Plan, Transfer, UnsoundPlanError, apply_edits
from vaultkeeper.note.put_in import Appender
from vaultkeeper.note.rulings import Holds
from vaultkeeper.note.take_out import Cutter, blank_line_before
from vaultkeeper.wording import quoted


class RotationSettings(NamedTuple):
    archive: Archive
    budget: Budget
    keep_entries: int
    today: datetime.date
    also_leaving: frozenset[Entry] = frozenset()  # if any entry leaves at all


class VaultLookups(NamedTuple):
    """Questions about the rest of the vault, asked only when a rotation needs the answer."""

    archives: Callable[[Collection[str]], Mapping[str, str]]  # these archive notes and the latest, where they exist
    linked_anchors: Callable[[], Collection[str]]  # the note's headings and block ids that other notes link to
    exists: Callable[[str], bool]
    other_folders: Collection[str] = ()  # where a note beside this one is likely to have a namesake
    is_old_copy: Callable[[str], bool] = lambda _: False  # whether the note starts as it did before one of our changes


class MovedEntry(NamedTuple):
    entry: Entry
    destination: str
    text: str  # as the archive holds it
    returned: bool  # the archive holds it already
    is_split: bool = False  # its rulings stay in the note


class Rotation(NamedTuple):
    plan: Plan
    number: int = 0
    moves: Sequence[MovedEntry] = ()
    linked: Collection[Entry] = ()  # would have left, but a link leads to them
    held: Sequence[str] = ()  # the wording of the rulings that would have left


def plan_rotation(
    text: str,
    outline: Outline,
    tagging: Sequence[Edit],
    settings: RotationSettings,
    vault: VaultLookups,
    holds: Holds | None = None,
) -> Rotation:
    """One plan for the marker edits and, if the note is over budget with them, a rotation."""
    source = settings.archive.source
    only_tagging = Plan((Change(source, text, tuple(tagging)),) if tagging else ())
    if settings.budget.fits(apply_edits(text, tagging)) or not movable(text, outline.logs, 1, ()):
        return Rotation(only_tagging)
    holds = holds or Holds(text, outline)
    planner = _Planner(text, outline.logs, tagging, settings, vault, holds)
    due, linked = planner.select()
    leaving = planner.leaving(due)
    rotation = planner.build(leaving) if leaving else Rotation(only_tagging)
    held = [ruling.wording for each in map(holds.of, (*due, *linked)) if each for ruling in each.rulings]
    return rotation._replace(linked=linked, held=held)


class _Planner:
    def __init__(
        self,
        text: str,
        logs: Sequence[Log],
        tagging: Sequence[Edit],
        settings: RotationSettings,
        vault: VaultLookups,
        holds: Holds,
    ) -> None:
        self.text, self.logs, self.tagging, self.settings, self.vault = text, logs, tagging, settings, vault
        self.holds = holds
        self.source, self.eol = settings.archive.source, line_end(text)
        self.entries = [entry for log in logs for entry in log.entries]
        self.cutter = Cutter(text, logs)
        self.targets = LinkTargets(self.source, text, self.entries)
        self.months = {date: _month(date or settings.today) for date in {None, *(entry.date for entry in self.entries)}}
        self.notes = {month: settings.archive.note(month) for month in set(self.months.values())}
        self.archives = vault.archives(self.notes.values())
        self.seen = max((last_rotation(text[slice(*log.link)]) for log in logs if log.link), default=0)
        numbers = [batch.rotation for held in self.archives.values() for batch in read_batches(held)]
        self.number = max([self.seen, *numbers]) + 1
        self.returned = self._returned() if self.number > self.seen + 1 else {}

    def select(self) -> tuple[list[Entry], set[Entry]]:
        """The entries whose turn has come, and apart from them those that a link keeps."""
        linked: set[Entry] = set()
        while True:
            due = self._oldest(linked)
            if not (needed := self._linked_among(self.leaving(due))):
                return due, linked
            linked |= needed

    def leaving(self, due: Sequence[Entry]) -> list[Entry]:
        """Wholly or in part."""
        return [entry for entry in due if not self.holds.stays_whole(entry)]

    def build(self, leaving: list[Entry]) -> Rotation:
        retargeter = self._retargeter(leaving)
        moves, transfers = {}, []
        for entry in leaving:
            held, is_returned = self.holds.of(entry), entry in self.returned
            destination = self.returned.get(entry) or self._note_for(entry)
            text = self._text_of(entry)
            moves[entry] = MovedEntry(
                entry, destination, retargeter.rewrite(text, destination), is_returned, bool(held)
            )
            transfers.append(Transfer(held.leaving if held else text, self.source, destination, is_returned))
            if held and not is_returned:
                transfers.append(Transfer(held.copied, None, destination))
        cuts, last_gaps = self._cut(leaving)
        gaps = {e: last_gaps.get(e) or self.cutter.with_gap(e)[e.end - e.start :] for e in leaving}
        changes, copies = self._archive_changes(moves, gaps, retargeter)
        changes.append(Change(self.source, self.text, (*self.tagging, *self._link_edits(leaving), *cuts)))
        return Rotation(Plan(tuple(changes), (*transfers, *copies)), self.number, list(moves.values()))

    def _linked_among(self, leaving: Sequence[Entry]) -> set[Entry]:
        outside = self.vault.linked_anchors() if any(entry in self.targets.anchors for entry in leaving) else ()
        return self.targets.needed(leaving, outside, {entry for entry in leaving if self.holds.of(entry)})

    def _cut(self, leaving: Sequence[Entry]) -> tuple[list[Edit], dict[Entry, str]]:
        cuts, last_gaps = self.cutter.cut([entry for entry in leaving if not self.holds.of(entry)])
        return [*cuts, *(cut for held in map(self.holds.of, leaving) if held for cut in held.cuts)], last_gaps

    def _freed_by(self, entry: Entry) -> str:
        return held.leaving if (held := self.holds.of(entry)) else self.cutter.with_gap(entry)

    def _oldest(self, linked: set[Entry]) -> list[Entry]:
        budget, candidates = self.settings.budget, movable(self.text, self.logs, 1, linked)
        leaving = self.leaving(candidates)
        additions = [*self.tagging, *self._link_edits(leaving)]
        if budget.fits(apply_edits(self.text, [*additions, *self._cut(leaving)[0]])):
            whole, logs = apply_edits(self.text, additions), "".join(map(self.cutter.with_gap, self.entries))
            chosen = oldest_to_fit(whole, logs, candidates, self._freed_by, budget)
        else:
            kept = kept_anyway(self.text, self.logs, self.settings.keep_entries, budget)
            chosen = [entry for entry in candidates if entry not in kept]
        if not chosen or not (self.returned or self.settings.also_leaving):
            return chosen
        # Once the note carries the new number, a returned entry that stayed could no longer be recognised.
        going = {*chosen, *(self.returned.keys() & candidates), *(self.settings.also_leaving - linked)}
        return [entry for entry in self.entries if entry in going]

    def _returned(self) -> dict[Entry, str]:
        # A link between two entries was retargeted in one way if both left, and in another if its target stayed.
        found: dict[Entry, str] = {}
        is_old_copy = self.vault.is_old_copy(self.text)
        for leaving in (self.entries, None):
            retargeter = self._retargeter(found if leaving is None else leaving)
            texts = {entry: retargeter.rewrite(self._text_of(entry), self._note_for(entry)) for entry in self.entries}
            found = find_returned(texts, self.archives, self.seen, self._queues, is_old_copy=is_old_copy)
        return found

    def _queues(self) -> list[list[Entry]]:
        linked = self._linked_among(self.leaving(movable(self.text, self.logs, 1, ())))
        return [self.leaving(movable(self.text, [log], 1, linked)) for log in self.logs]

    def _link_edits(self, leaving: Collection[Entry]) -> list[Edit]:
        going, edits = {entry.start for entry in leaving}, []
        for log in self.logs:
            newest = next((entry for entry in reversed(log.entries) if entry.start in going), None)
            if newest is None:
                continue
            line = link_line(link_target(self.returned.get(newest) or self._note_for(newest)), self.number) + self.eol
            if log.link:
                edits.append(Edit(*log.link, line))
            else:
                above = "" if blank_line_before(self.text, log.link_at) else self.eol
                edits.append(Edit(log.link_at, log.link_at, above + line + self.eol))
        return edits

    def _archive_changes(
        self, moves: Mapping[Entry, MovedEntry], gaps: Mapping[Entry, str], retargeter: Retargeter
    ) -> tuple[list[Change], list[Transfer]]:
        """With the copies of table headers and definitions that the archive also needs."""
        months: dict[str, dict[int, list[MovedEntry]]] = {}
        for index, log in enumerate(self.logs):
            leaving = [moves[entry] for entry in log.entries if entry in moves and entry not in self.returned]
            for move in sorted(leaving, key=lambda move: move.entry.start, reverse=log.order == "newest-first"):
                months.setdefault(self.months[move.entry.date], {}).setdefault(index, []).append(move)

        changes: list[Change] = []
        copies: list[Transfer] = []
        for month, batches in sorted(months.items()):
            path = self.notes[month]
            before = self.archives.get(path)
            note = Appender(path, before, self.settings.archive.head(month), self.eol)
            previous = next((batch.log for batch in reversed(read_batches(before or "")) if batch.log), None)
            for index, batch in batches.items():
                title = self.logs[index].title
                head = batch_head(self.number, len(batch), title, previous, self.eol)
                note.add(head + self._batch_body(batch, gaps, copies))
                previous = log_heading(title)
            arriving = [move.entry for batch in batches.values() for move in batch]
            note.add_definitions("".join(map(self._text_of, arriving)), retargeter)
            changes.append(note.change())
            copies += note.transfers
        return changes, copies

    def _batch_body(self, batch: Sequence[MovedEntry], gaps: Mapping[Entry, str], copies: list[Transfer]) -> str:
        parts: list[str] = []
        header = ""
        for move in batch:
            if move.entry.table_header != header:
                header = move.entry.table_header
                parts.append((padding(parts[-1], self.eol) if parts else "") + header)
                copies.append(Transfer(header, None, move.destination))
            parts.append(ended(move.text, self.eol) + gaps[move.entry])
        return "".join(parts)

    def _retargeter(self, leaving: Collection[Entry]) -> Retargeter:
        homes = {key: self._note_for(entry) for entry in leaving for key in self.targets.anchors.get(entry, ())}
        return Retargeter(self.source, self.text, homes, self.archives, self.vault.exists, self.vault.other_folders)

    def _note_for(self, entry: Entry) -> str:
        return self.notes[self.months[entry.date]]

    def _text_of(self, entry: Entry) -> str:
        """As it would go to the archive."""
        held = self.holds.of(entry)
        return held.archived if held and held.leaving else self.text[entry.start : entry.end]


def _month(date: datetime.date) -> str:
    return f"{date.year:04}-{date.month:02}"


def check_only_entries_move(rotation: Rotation, outline: Outline) -> None:
    note = rotation.plan.changes[-1]
    entries = {entry for section in outline.sections if section.kind == "rolling" for entry in section.entries}
    if not {move.entry for move in rotation.moves} <= entries:
        raise UnsoundPlanError("text that is no entry would move")
    position = 0
    for section in (section for section in outline.sections if section.kind == "durable"):
        for part in LINK_LINE.split((note.before or "")[section.start : section.end])[::2]:
            position = note.after.find(part.strip(), position)
            if position < 0:
                raise UnsoundPlanError(f"the durable section {quoted(section.title)} would change")


def entries_of_second_pass(first: Rotation, before: Outline, second: Rotation, after: Outline) -> set[Entry]:
    """The entries that the second rotation moves, as they were before the first. Empty if entries merged or split."""
    if not second.moves:
        return set()
    gone, going = ({move.entry for move in rotation.moves} for rotation in (first, second))
    gone -= {move.entry for move in first.moves if move.is_split}
    stayed = [entry for section in before.sections for entry in section.entries if entry not in gone]
    remaining = [entry for section in after.sections for entry in section.entries]
    if len(stayed) != len(remaining):
        return set()
    return {old for old, new in zip(stayed, remaining, strict=True) if new in going}
