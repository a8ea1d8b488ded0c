"""Planning a rotation: the oldest entries go to the archive, nothing else moves, and a second pass finds nothing."""

import datetime
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from vaultkeeper.markdown.escape import LINK_LINE, last_rotation, link_line, link_target, plain_links
from vaultkeeper.markdown.frontmatter import Markers, marker_edits
from vaultkeeper.markdown.text import ended, line_end, padding, says_nothing
from vaultkeeper.note.archive import Batch, batch_head, log_heading, read_batches
from vaultkeeper.note.budget import Budget, load_of
from vaultkeeper.note.links import LinkTargets, Retargeter
from vaultkeeper.note.model import Entry, Outline
from vaultkeeper.note.order import movable
from vaultkeeper.note.plan import Change, Edit, Plan, Transfer, UnsoundPlanError, apply_edits
from vaultkeeper.note.put_in import Appender
from vaultkeeper.note.take_out import Cutter, blank_line_before
from vaultkeeper.vault.notes import Notes, read_notes
from vaultkeeper.wording import quoted

if TYPE_CHECKING:
    from vaultkeeper.features.rotation.rotating import VaultLookups

_FILL = 0.85  # of the room that durable text leaves, so that the next entries cause no rewrite


class MovedEntry(NamedTuple):
    entry: Entry
    destination: str
    text: str  # as the archive holds it
    is_split: bool  # its rulings stay in the note


class Rotation(NamedTuple):
    after: str  # the note
    plan: Plan = Plan()
    moves: Sequence[MovedEntry] = ()
    linked: Collection[Entry] = ()  # would have left, but a link leads to them
    held: Sequence[str] = ()  # the wording of the rulings that would have left


def plan_rotation(notes: Notes, vault: "VaultLookups") -> tuple[Rotation, Notes]:
    """The rotation, and the note as it will be afterwards.

    What stays of a log may read differently without its neighbours. Entries that a second pass would then move go with
    the first. Where they can't be told apart beforehand, the second pass follows at once.
    """
    also_leaving: set[Entry] = set()
    while True:
        rotation = _one_pass(notes, vault, also_leaving)
        if not rotation.plan.changes:
            return rotation, notes
        after = read_notes(rotation.after, vault.agent, vault.history, notes)
        more = _entries_of_second_pass(rotation, notes.outline, _one_pass(after, vault, set()), after.outline)
        if more <= also_leaving:
            check_only_entries_move(rotation, notes)
            return rotation, after
        also_leaving |= more


def _one_pass(notes: Notes, vault: "VaultLookups", also_leaving: set[Entry]) -> Rotation:
    """Markers are written too, unless they would break a limit. Then they wait in the local state."""
    text = notes.text
    limit = vault.agent.notes_budget
    if says_nothing(text):
        return Rotation(text)
    planned = partial(_with_markers, notes, vault, also_leaving)
    tagging = []
    if limit.fits("".join(notes.tagging.markers.durable or ())):
        tagging = [Edit(*edit) for edit in marker_edits(text, notes.tagging.markers)]
    if not tagging:
        return planned([])
    if vault.agent.rotation_budget.fits(text) and _goes_over(limit, text, apply_edits(text, tagging)):
        return Rotation(text)
    if vault.is_reviewed and notes.on_disk == Markers() and not (bare := planned([])).moves:
        return bare
    marked = planned(tagging)
    if not limit.fits(marked.after) and _goes_over(limit, (bare := planned([])).after, marked.after):
        return bare
    return marked


def _goes_over(budget: Budget, unmarked: str, marked: str) -> bool:
    """Whether markers break a limit that the note keeps without them."""
    too_long = budget.max_lines is not None and budget.lines(unmarked) <= budget.max_lines < budget.lines(marked)
    return too_long or budget.measure(unmarked) <= budget.size < budget.measure(marked)


def _with_markers(notes: Notes, vault: "VaultLookups", also_leaving: set[Entry], tagging: list[Edit]) -> Rotation:
    """One plan for the marker edits and, if the note is over budget with them, a rotation."""
    only_tagging = Rotation(notes.text)
    if tagging:
        change = Change(vault.archive.source, notes.text, tuple(tagging))
        only_tagging = Rotation(change.after, Plan((change,)))
    if vault.agent.rotation_budget.fits(only_tagging.after) or not movable(notes.text, notes.outline.logs, 1, ()):
        return only_tagging
    planner = _Planner(notes, vault, tagging)
    linked: set[Entry] = set()
    while True:
        due = planner.oldest(linked, also_leaving)
        leaving = planner.leaving(due)
        needed = planner.linked_among(leaving)
        if not needed:
            break
        linked |= needed
    rotation = planner.build(leaving) if leaving else only_tagging
    held = [ruling.wording for each in map(notes.holds.of, (*due, *linked)) if each for ruling in each.rulings]
    return rotation._replace(linked=linked, held=held)


def check_only_entries_move(rotation: Rotation, notes: Notes) -> None:
    if not {move.entry for move in rotation.moves} <= set(notes.entries):
        raise UnsoundPlanError("text that is no entry would move")
    position = 0
    for section in notes.outline.sections:
        if section.kind == "durable":
            for part in LINK_LINE.split(notes.text[section.start : section.end])[::2]:
                position = rotation.plan.changes[-1].after.find(part.strip(), position)
                if position < 0:
                    raise UnsoundPlanError(f"the durable section {quoted(section.title)} would change")


def _entries_of_second_pass(first: Rotation, before: Outline, second: Rotation, after: Outline) -> set[Entry]:
    """The entries that the second rotation moves, as they were before the first. Empty if entries merged or split."""
    if not second.moves:
        return set()
    gone = {each.entry for each in first.moves if not each.is_split}
    going = {each.entry for each in second.moves}
    stayed = [entry for section in before.sections for entry in section.entries if entry not in gone]
    remaining = [entry for section in after.sections for entry in section.entries]
    if len(stayed) != len(remaining):
        return set()
    return {old for old, new in zip(stayed, remaining, strict=True) if new in going}


class _Planner:
    def __init__(self, notes: Notes, vault: "VaultLookups", tagging: list[Edit]) -> None:
        self.text = notes.text
        self.logs = notes.outline.logs
        self.holds = notes.holds
        self.vault = vault
        self.tagging = tagging
        self.archive = vault.archive
        self.source = vault.archive.source
        self.budget = vault.agent.rotation_budget
        self.eol = line_end(self.text)
        self.entries = notes.entries
        self.cutter = Cutter(self.text, self.logs)
        self.targets = LinkTargets(self.source, self.text, self.entries)
        dates = {None, *(entry.date for entry in self.entries)}
        self.notes = {date: self.archive.note(self._month(date)) for date in dates}
        self.archives = self.vault.archives(set(self.notes.values()))
        self.batches = {path: read_batches(text) for path, text in self.archives.items()}
        seen = max((last_rotation(self.text[slice(*log.link)]) for log in self.logs if log.link), default=0)
        # The rotations that the note has not been through.
        self.unseen: dict[int, list[tuple[str, Batch]]] = {}
        for path, batches in self.batches.items():
            for batch in batches:
                if batch.rotation > seen:
                    self.unseen.setdefault(batch.rotation, []).append((path, batch))
        self.number = max(self.unseen, default=seen) + 1
        self.returned: dict[Entry, str] = {}
        if self.unseen:
            # A link between two entries was retargeted in one way if both left, and in another if its target stayed.
            self.returned = self._find_returned(self._find_returned(self.entries))

    def oldest(self, linked: set[Entry], also_leaving: set[Entry]) -> list[Entry]:
        """The entries whose turn has come. Those `also_leaving` go only if any does."""
        candidates = movable(self.text, self.logs, 1, linked)
        leaving = self.leaving(candidates)
        additions = [*self.tagging, *self._link_edits(leaving)]
        if self.budget.fits(apply_edits(self.text, [*additions, *self._cut(leaving)[0]])):
            chosen = self._fewest_to_fit(apply_edits(self.text, additions), candidates)
        else:
            kept = self._kept_anyway()
            chosen = [entry for entry in candidates if entry not in kept]
        if not chosen or not (self.returned or also_leaving):
            return chosen
        # Once the note carries the new number, a returned entry that stayed could no longer be recognised.
        going = {*chosen, *(self.returned.keys() & candidates), *(also_leaving - linked)}
        return [entry for entry in self.entries if entry in going]

    def leaving(self, due: Sequence[Entry]) -> list[Entry]:
        """Wholly or in part."""
        return [entry for entry in due if not self.holds.stays_whole(entry)]

    def linked_among(self, leaving: Sequence[Entry]) -> set[Entry]:
        outside = self.vault.linked_anchors if self.targets.anchors.keys() & leaving else ()
        return self.targets.needed(leaving, outside, set(filter(self.holds.of, leaving)))

    def build(self, leaving: list[Entry]) -> Rotation:
        retargeter = self._retargeter(leaving)
        moved = {}
        transfers = []
        for entry in leaving:
            held = self.holds.of(entry)
            is_returned = entry in self.returned
            path = self._destination(entry)
            text = self._text_of(entry)
            moved[entry] = MovedEntry(entry, path, retargeter.rewrite(text, path), bool(held))
            transfers.append(Transfer(held.leaving if held else text, self.source, path, is_returned))
            if held and not is_returned:
                transfers.append(Transfer(held.copied, None, path))
        cuts, last_gaps = self._cut(leaving)
        changes = []
        for month, batches in sorted(self._by_month(moved).items()):
            note = self._append(month, batches, last_gaps, retargeter)
            changes.append(note.change())
            transfers += note.transfers
        changes.append(Change(self.source, self.text, (*self.tagging, *self._link_edits(leaving), *cuts)))
        return Rotation(changes[-1].after, Plan(tuple(changes), tuple(transfers)), list(moved.values()))

    def _fewest_to_fit(self, whole: str, candidates: Sequence[Entry]) -> list[Entry]:
        """Their leaving brings the logs down to _FILL of the room that the rest of the note leaves."""
        budget = self.budget
        logs = load_of("".join(map(self.cutter.with_gap, self.entries)), budget)
        rest = load_of(whole, budget).minus(logs)
        size = logs.size - _FILL * (budget.size - rest.size)
        lines = logs.lines - _FILL * (budget.max_lines - rest.lines) if budget.max_lines else 0
        chosen = []
        for entry in candidates:
            if size <= 0 and lines <= 0:
                break
            chosen.append(entry)
            held = self.holds.of(entry)
            freed = held.leaving if held else self.cutter.with_gap(entry)
            size -= budget.measure(freed)
            lines -= budget.lines(freed)
        return chosen

    def _kept_anyway(self) -> set[Entry]:
        """For a budget that can't be met: each log's newest entries, while all but the newest take at most half."""
        kept = set()
        taken = ""
        growing = list(self.logs)
        for age in range(2, self.vault.agent.keep_entries + 1):
            for log in [log for log in growing if len(log.entries) >= age]:
                entry = log.entries[-age]
                more = taken + self.text[entry.start : entry.end]
                if load_of(more, self.budget).share(self.budget) > 1 / 2:
                    growing.remove(log)
                else:
                    taken = more
                    kept.add(entry)
        return kept

    def _find_returned(self, leaving: Collection[Entry]) -> dict[Entry, str]:
        """Entries that are in the note again, after a crash or a stale save, each with the archive note that has it.

        Only rotations that the note has not been through are candidates, and only where most of a rotation is back.
        An entry that merely repeats an archived one is therefore archived again: a duplicate beats a loss. An agent
        may have dropped the line with the rotation number, so equal entries count only in an old copy of the note.
        """
        retargeter = self._retargeter(leaving)
        texts = {entry: retargeter.rewrite(self._text_of(entry), self.notes[entry.date]) for entry in self.entries}
        repeats = Counter(texts.values())
        longest_first = sorted(texts, key=lambda entry: -len(texts[entry]))  # one entry may be the start of another
        is_old_copy = self.vault.is_old_copy(self.text)
        returned: dict[Entry, str] = {}
        for _, batches in sorted(self.unseen.items()):
            found: dict[Entry, str] = {}
            for path, batch in batches:
                sought = {each: texts[each] for each in longest_first if each not in returned and each not in found}
                found |= dict.fromkeys(_found_in(self.archives[path][batch.body : batch.end], sought), path)
            count = sum(batch.entries for _, batch in batches)
            distinctive = {entry: path for entry, path in found.items() if repeats[texts[entry]] == 1}
            if is_old_copy and len(found) >= count:
                returned |= found
            elif returned or (distinctive and 2 * len(distinctive) >= count and self._are_oldest(found)):
                returned |= distinctive
        return returned

    def _are_oldest(self, found: Collection[Entry]) -> bool:
        """What a stale save brings back stands before the entries that stayed, and what is new stands after them."""
        linked = self.linked_among(self.leaving(movable(self.text, self.logs, 1, ())))
        for log in self.logs:
            queue = self.leaving(movable(self.text, [log], 1, linked))
            if any(entry in found for entry in queue) and queue[0] not in found:
                return False
        return True

    def _cut(self, leaving: Sequence[Entry]) -> tuple[list[Edit], dict[Entry, str]]:
        cuts, last_gaps = self.cutter.cut([entry for entry in leaving if not self.holds.of(entry)])
        for held in filter(None, map(self.holds.of, leaving)):
            cuts += held.cuts
        return cuts, last_gaps

    def _link_edits(self, leaving: Collection[Entry]) -> list[Edit]:
        going = {entry.start for entry in leaving}
        edits = []
        for log in self.logs:
            newest = next((entry for entry in reversed(log.entries) if entry.start in going), None)
            if newest is None:
                continue
            line = link_line(link_target(self._destination(newest)), self.number) + self.eol
            if self.archive.is_in_project:
                line = plain_links(line, self.source)
            if log.link:
                edits.append(Edit(*log.link, line))
                continue
            if not blank_line_before(self.text, log.link_at):
                line = self.eol + line
            edits.append(Edit(log.link_at, log.link_at, line + self.eol))
        return edits

    def _by_month(self, moved: Mapping[Entry, MovedEntry]) -> dict[str, dict[int, list[MovedEntry]]]:
        """A batch for each month and log."""
        months: dict[str, dict[int, list[MovedEntry]]] = {}
        for index, log in enumerate(self.logs):
            for entry in sorted(log.entries, reverse=log.order == "newest-first"):
                if entry in moved and entry not in self.returned:
                    months.setdefault(self._month(entry.date), {}).setdefault(index, []).append(moved[entry])
        return months

    def _append(
        self,
        month: str,
        batches: Mapping[int, Sequence[MovedEntry]],
        last_gaps: Mapping[Entry, str],
        retargeter: Retargeter,
    ) -> Appender:
        """With the copies of table headers and definitions that the archive also needs."""
        path = self.archive.note(month)
        note = Appender(path, self.archives.get(path), self.archive.head(month), self.eol)
        previous = next((batch.log for batch in reversed(self.batches.get(path, [])) if batch.log), None)
        arriving = []
        for index, batch in batches.items():
            title = self.logs[index].title
            parts = [batch_head(self.number, len(batch), title, previous, self.eol)]
            previous = log_heading(title)
            header = ""
            for entry, _, text, _ in batch:
                if entry.table_header != header:
                    header = entry.table_header
                    parts.append(padding(parts[-1], self.eol) + header)
                    note.transfers.append(Transfer(header, None, path))
                gap = last_gaps.get(entry) or self.cutter.with_gap(entry)[entry.end - entry.start :]
                parts.append(ended(text, self.eol) + gap)
                arriving.append(self._text_of(entry))
            note.add("".join(parts))
        note.add_definitions("".join(arriving), retargeter)
        return note

    def _retargeter(self, leaving: Collection[Entry]) -> Retargeter:
        homes = {key: self.notes[entry.date] for entry in leaving for key in self.targets.anchors.get(entry, ())}
        return Retargeter(self.source, self.text, homes, self.archives, self.vault.exists, self.vault.other_folders)

    def _destination(self, entry: Entry) -> str:
        return self.returned.get(entry) or self.notes[entry.date]

    def _month(self, date: datetime.date | None) -> str:
        return (date or self.vault.today).isoformat()[:7]

    def _text_of(self, entry: Entry) -> str:
        """As it would go to the archive."""
        held = self.holds.of(entry)
        return held.archived if held and held.leaving else self.text[entry.start : entry.end]


def _found_in(batch: str, texts: Mapping[Entry, str]) -> Iterator[Entry]:
    """The entries whose whole lines stand in the batch. Each line counts for one entry only."""
    lines = batch.replace("\r", "").split("\n")
    starts: dict[str, deque[int]] = defaultdict(deque)
    for number, line in enumerate(lines):
        starts[line].append(number)
    for entry, text in texts.items():
        wanted = text.replace("\r", "").rstrip("\n").split("\n")
        for start in starts[wanted[0]]:
            if lines[start : start + len(wanted)] == wanted:
                lines[start : start + len(wanted)] = ["\n"] * len(wanted)  # which no line can equal
                starts[wanted[0]].remove(start)
                yield entry
                break
