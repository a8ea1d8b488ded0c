"""Tagging an agent's notes, and rotating them if they are over budget."""

import datetime
import posixpath
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

from vaultkeeper.change.operation import Operation
from vaultkeeper.config.loaders import instruction_file
from vaultkeeper.config.settings import Agent
from vaultkeeper.features.rotation.planning import Rotation, plan_rotation
from vaultkeeper.language.marks import follow_ups_in
from vaultkeeper.markdown.frontmatter import Markers
from vaultkeeper.note.archive import MONTH_NOTE
from vaultkeeper.note.order import ASSUMED
from vaultkeeper.vault.history import Event, keep_log_memo, log_memo, ruling_id
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.notes import Notes, read_notes, remember_markers
from vaultkeeper.wording import DAY, WEEK, counted, listed, quoted

_FOLLOW_UP_STAYS = 30 * DAY
_MOST_FOLLOW_UPS = 20
_SEARCHED_FOR_FOLLOW_UPS = 1000  # entries, the newest of a rotation


class VaultLookups:
    """What planning asks of the rest of the vault. It remembers what it has read, so it serves for one attempt."""

    def __init__(self, locked: Locked, agent: Agent, *, seeks_links: bool = True) -> None:
        self._vault = locked.vault
        self._seeks_links = seeks_links
        self._archive_texts: dict[str, str | None] = {}
        self.agent = agent
        self.history = locked.history.of(agent)
        self.archive = locked.vault.archive(agent)
        self.exists = locked.vault.exists
        self.today = datetime.date.fromtimestamp(locked.now)
        self.troubles: list[str] = []
        # Others read such a file and review its changes, so it is not changed for the markers alone.
        is_shared = self.archive.is_in_project and posixpath.basename(agent.notes) != "notes.md"
        self.is_reviewed = is_shared or instruction_file(agent.notes)

    def archives(self, wanted: Collection[str]) -> Mapping[str, str]:
        """The latest ones are read too, as they hold the highest rotation number."""
        months = sorted(filter(MONTH_NOTE.search, self._vault.archive_listing(self.agent)))
        latest = [f"{self.archive.folder}/{name}" for name in months[-2:] if not name.startswith(".")]
        for path in {*wanted, *latest} - self._archive_texts.keys():
            self._archive_texts[path] = self._vault.read_if_present(path)
        return {path: text for path, text in self._archive_texts.items() if text is not None}

    def is_old_copy(self, text: str) -> bool:
        """Whether the note starts as it did before one of our changes."""
        from vaultkeeper.vault.journal import newest_first

        changes = (change for _, record in newest_first(self._vault, self.agent.name) for change in record.changes)
        return any(each.path == self.agent.notes and each.before and text.startswith(each.before) for each in changes)

    @cached_property
    def other_folders(self) -> set[str]:
        """Where a note beside this one is likely to have a namesake."""
        folders = {"", *(posixpath.dirname(agent.notes) for agent in self._vault.config.agents)}
        return folders - {posixpath.dirname(self.agent.notes)}

    @cached_property
    def linked_anchors(self) -> set[str]:
        """The note's headings and block ids that other notes link to."""
        from vaultkeeper.vault.backlinks import linked_anchors

        if not self._seeks_links:
            return set()
        anchors, troubles = linked_anchors(self._vault, self.agent.notes)
        if troubles:
            self.troubles.append(f"Links to rotated entries could not be looked for in {listed(troubles, 3)}.")
        return anchors


def plan_rotating(locked: Locked, agent: Agent) -> Operation:
    lookups = VaultLookups(locked, agent)
    now = locked.now
    before = read_notes(locked.vault.read(agent.notes), agent, lookups.history)
    rotation, after = plan_rotation(before, lookups)
    events = [Event(now + WEEK, message) for message in (*_news(rotation, before, after), *lookups.troubles)]
    if linked := sorted(rotation.linked):
        starts = listed([quoted(before.text[entry.start : entry.end].lstrip("#-* "), 50) for entry in linked])
        message = f"A link keeps {counted(len(linked), 'old entry')} in the notes: {starts}."
        events.append(Event(now + WEEK, message, agent.notes))
    events += _follow_ups(rotation, now + _FOLLOW_UP_STAYS)

    past = lookups.history.copy()
    remember_markers(past, before, after, now)
    memo = log_memo(past)
    held = {*memo.held, *(ruling_id(agent, wording) for wording in rotation.held)}
    if held:
        held &= {ruling_id(agent, ruling.wording) for each in after.held() for ruling in each.rulings}
    durable, rolling = (list(names or ()) for names in _unwritten(after))
    keep_log_memo(past, memo._replace(held=sorted(held), unwritten_durable=durable, unwritten_rolling=rolling))
    edits = past.edits_since(lookups.history, agent.name)
    label = f"Rotated {counted(len(rotation.moves), 'entry')}" if rotation.moves else ""
    return Operation("rotation", rotation.plan, label, "entry", True, events, history_edits=edits)


def _unwritten(notes: Notes) -> Markers:
    """The markers that the note lacks."""
    return notes.tagging.markers.without(notes.on_disk.listed_keys)


def _news(rotation: Rotation, notes: Notes, after: Notes) -> Iterator[str]:
    if (names := notes.tagging.restored) and not _unwritten(after).names:
        yield f"Markers that had been dropped were put back: {listed([*map(quoted, names)])}."
    if names := notes.tagging.spared:
        spared = listed([*map(quoted, names)])
        yield f"{spared} looks like a log, but was tagged durable: it may be a durable section renamed."
    moved = {move.entry.start for move in rotation.moves}
    for log in notes.outline.logs:
        if log.order_reason == ASSUMED and not log.link and any(entry.start in moved for entry in log.entries):
            yield (
                f"Nothing shows the order of {quoted(log.title)}, so its top entries were assumed to be the oldest and "
                "were archived. If new ones go on top, run `vaultkeeper undo` and set `order: newest-first`."
            )


def _follow_ups(rotation: Rotation, until: float) -> Iterator[Event]:
    moves = rotation.moves[-_SEARCHED_FOR_FOLLOW_UPS:]
    found = [(quote, move.destination) for move in moves for quote in follow_ups_in(move.text)]
    if len(found) > _MOST_FOLLOW_UPS:
        older = counted(len(found) - _MOST_FOLLOW_UPS, "older line")
        yield Event(until, f"Follow-ups may also be in {older}.", found[0][1])
    for quote, archive in found[-_MOST_FOLLOW_UPS:]:
        yield Event(until, f"Left with the log; make it durable if it is still open: {quoted(quote, 200)}", archive)
