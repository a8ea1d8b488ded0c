"""Tagging an agent's notes, and rotating them if they are over budget."""

import datetime
import posixpath
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property, partial

from vaultkeeper.change.operation import Operation
from vaultkeeper.config.loaders import instruction_file
from vaultkeeper.config.settings import Agent
from vaultkeeper.features.rotation.planning import (
    Rotation,
    RotationSettings,
    VaultLookups,
    check_only_entries_move,
    entries_of_second_pass,
    plan_rotation,
)
from vaultkeeper.language.marks import follow_ups_in
from vaultkeeper.markdown.frontmatter import Markers, marker_edits, marker_key
from vaultkeeper.markdown.text import says_nothing
from vaultkeeper.note.archive import MONTH_NOTE
from vaultkeeper.note.budget import Budget
from vaultkeeper.note.model import Entry
from vaultkeeper.note.order import ASSUMED
from vaultkeeper.note.plan import Edit, Plan, apply_edits
from vaultkeeper.vault.history import AgentHistory, Event, keep_log_memo, log_memo, ruling_id
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.notes import Notes, read_notes, remember_markers
from vaultkeeper.wording import DAY, WEEK, counted, listed, quoted

_FOLLOW_UP_STAYS = 30 * DAY
_MOST_FOLLOW_UPS = 20
_SEARCHED_FOR_FOLLOW_UPS = 1000  # entries, the newest of a rotation


def plan_rotating(locked: Locked, agent: Agent) -> Operation:
    history = locked.history.of(agent)
    planner = RotationPlanner(locked, agent)
    before = read_notes(locked.vault.read(agent.notes), agent, history)
    rotation, after = planner.plan(before)
    news = (*_marker_news(before, after), *_assumed_orders(rotation, before), *planner.troubles)
    events = [
        *(Event(locked.now + WEEK, message) for message in news),
        *_linked(rotation, before, locked.now, agent.notes),
        *_follow_ups(rotation, locked.now + _FOLLOW_UP_STAYS),
    ]
    label = f"Rotated {counted(len(rotation.moves), 'entry')}" if rotation.moves else ""
    past = history.copy()
    _remember(past, agent, rotation, before, after, locked.now)
    edits = past.edits_since(history, agent.name)
    return Operation("rotation", rotation.plan, label, "entry", True, events, history_edits=edits)


def _remember(history: AgentHistory, agent: Agent, rotation: Rotation, before: Notes, after: Notes, now: float) -> None:
    remember_markers(history, before, after, now)
    memo = log_memo(history)
    held = {*memo.held, *(ruling_id(agent, wording) for wording in rotation.held)}
    if held:
        held &= {ruling_id(agent, ruling.wording) for each in after.held() for ruling in each.rulings}
    durable, rolling = _unwritten(after)
    keep_log_memo(history, memo._replace(held=sorted(held), unwritten_durable=durable, unwritten_rolling=rolling))


def _unwritten(notes: Notes) -> list[list[str]]:
    """The durable and the rolling markers that the note lacks."""
    written = {marker_key(name) for names in notes.on_disk for name in names or ()}
    return [[name for name in names or () if marker_key(name) not in written] for names in notes.tagging.markers]


class RotationPlanner:
    """Remembers what it has read of the vault, so it serves for one attempt."""

    def __init__(self, locked: Locked, agent: Agent, *, seeks_links: bool = True) -> None:
        self._locked = locked
        self._vault = locked.vault
        self._agent = agent
        self._seeks_links = seeks_links
        self._archive = locked.vault.archive(agent)
        self._archive_texts: dict[str, str | None] = {}
        self.troubles: list[str] = []
        # Others read such a file and review its changes, so it is not changed for the markers alone.
        is_shared = self._archive.is_in_project and posixpath.basename(agent.notes) != "notes.md"
        self._spares_markers = is_shared or instruction_file(agent.notes)

    def plan(self, notes: Notes) -> tuple[Rotation, Notes]:
        """The rotation, and the note as it will be afterwards.

        What stays of a log may read differently without its neighbours. Entries that a second pass would then move go
        with the first. Where they can't be told apart beforehand, the second pass follows at once.
        """
        also: frozenset[Entry] = frozenset()
        while True:
            rotation = self._once(notes, also)
            if not rotation.plan.changes:
                return rotation, notes
            history = self._locked.history.of(self._agent)
            after = read_notes(rotation.plan.changes[-1].after, self._agent, history, notes)
            more = entries_of_second_pass(rotation, notes.outline, self._once(after), after.outline)
            if more <= also:
                check_only_entries_move(rotation, notes.outline)
                return rotation, after
            also |= more

    def _once(self, notes: Notes, also_leaving: frozenset[Entry] = frozenset()) -> Rotation:
        if says_nothing(notes.text):
            return Rotation(Plan())
        edits = []
        # Markers that alone would fill the budget wait in the local state.
        if self._agent.notes_budget.fits("".join(notes.tagging.markers.durable or ())):
            edits = [Edit(*edit) for edit in marker_edits(notes.text, notes.tagging.markers)]
        today = datetime.date.fromtimestamp(self._locked.now)
        settings = RotationSettings(
            self._archive, self._agent.rotation_budget, self._agent.keep_entries, today, also_leaving
        )
        lookups = VaultLookups(
            self._archives, lambda: self._linked_anchors, self._vault.exists, self._other_folders, self._is_old_copy
        )
        text = notes.text
        limit = self._agent.notes_budget
        planned = partial(plan_rotation, text, notes.outline, settings=settings, vault=lookups, holds=notes.holds)
        if edits and settings.budget.fits(text) and _goes_over(limit, text, apply_edits(text, edits)):
            return Rotation(Plan())
        if edits and self._spares_markers and notes.on_disk == Markers() and not (bare := planned([])).moves:
            return bare
        marked = planned(edits)
        if edits and not limit.fits(after := _note_after(marked, text)):
            unmarked = planned([])
            if _goes_over(limit, _note_after(unmarked, text), after):
                return unmarked
        return marked

    def _archives(self, wanted: Collection[str]) -> Mapping[str, str]:
        """The latest ones are read too, as they hold the highest rotation number."""
        months = sorted(filter(MONTH_NOTE.search, self._vault.archive_listing(self._agent)))
        latest = [f"{self._archive.folder}/{name}" for name in months[-2:] if not name.startswith(".")]
        for path in {*wanted, *latest} - self._archive_texts.keys():
            self._archive_texts[path] = self._vault.read_if_present(path)
        return {path: text for path, text in self._archive_texts.items() if text is not None}

    def _is_old_copy(self, text: str) -> bool:
        from vaultkeeper.vault.journal import newest_first

        changes = (change for _, record in newest_first(self._vault, self._agent.name) for change in record.changes)
        return any(each.path == self._agent.notes and each.before and text.startswith(each.before) for each in changes)

    @cached_property
    def _other_folders(self) -> set[str]:
        folders = {"", *(posixpath.dirname(agent.notes) for agent in self._vault.config.agents)}
        return folders - {posixpath.dirname(self._agent.notes)}

    @cached_property
    def _linked_anchors(self) -> set[str]:
        from vaultkeeper.vault.backlinks import linked_anchors

        if not self._seeks_links:
            return set()
        anchors, troubles = linked_anchors(self._vault, self._agent.notes)
        if troubles:
            self.troubles.append(f"Links to rotated entries could not be looked for in {listed(troubles, 3)}.")
        return anchors


def _note_after(rotation: Rotation, before: str) -> str:
    return rotation.plan.changes[-1].after if rotation.plan.changes else before


def _goes_over(budget: Budget, unmarked: str, marked: str) -> bool:
    """Whether markers break a limit that the note keeps without them."""
    too_long = budget.max_lines is not None and budget.lines(unmarked) <= budget.max_lines < budget.lines(marked)
    return too_long or budget.measure(unmarked) <= budget.size < budget.measure(marked)


def _assumed_orders(rotation: Rotation, notes: Notes) -> Iterator[str]:
    moved = {move.entry.start for move in rotation.moves}
    for log in notes.outline.logs:
        if log.order_reason == ASSUMED and not log.link and any(entry.start in moved for entry in log.entries):
            yield (
                f"Nothing shows the order of {quoted(log.title)}, so its top entries were assumed to be the oldest and "
                "were archived. If new ones go on top, run `vaultkeeper undo` and set `order: newest-first`."
            )


def _marker_news(notes: Notes, after: Notes) -> Iterator[str]:
    if (names := notes.tagging.restored) and not any(_unwritten(after)):
        yield f"Markers that had been dropped were put back: {listed([*map(quoted, names)])}."
    if names := notes.tagging.spared:
        spared = listed([*map(quoted, names)])
        yield f"{spared} looks like a log, but was tagged durable: it may be a durable section renamed."


def _linked(rotation: Rotation, notes: Notes, now: float, path: str) -> Iterator[Event]:
    if linked := sorted(rotation.linked, key=lambda entry: entry.start):
        starts = listed([quoted(notes.text[entry.start : entry.end].lstrip("#-* "), 50) for entry in linked])
        yield Event(now + WEEK, f"A link keeps {counted(len(linked), 'old entry')} in the notes: {starts}.", path)


def _follow_ups(rotation: Rotation, until: float) -> Iterator[Event]:
    moves = rotation.moves[-_SEARCHED_FOR_FOLLOW_UPS:]
    found = [(quote, move.destination) for move in moves for quote in follow_ups_in(move.text)]
    if len(found) > _MOST_FOLLOW_UPS:
        older = counted(len(found) - _MOST_FOLLOW_UPS, "older line")
        yield Event(until, f"Follow-ups may also be in {older}.", found[0][1])
    for quote, archive in found[-_MOST_FOLLOW_UPS:]:
        yield Event(until, f"Left with the log; make it durable if it is still open: {quoted(quote, 200)}", archive)
