"""What becomes of text that other writers took, where nobody needs to be asked."""

from collections.abc import Mapping, Sequence

from vaultkeeper.keeper.changes.operation import Operation
from vaultkeeper.keeper.history import AgentHistory, Event
from vaultkeeper.keeper.locked import Locked
from vaultkeeper.keeper.tracking import forget_answered, keep_file, track, track_layers, tracking_of, tracking_snapshot
from vaultkeeper.markdown.own_notes import own_properties
from vaultkeeper.markdown.text import body, says_nothing, text_lines
from vaultkeeper.memory.loss import ANSWER_WITHIN, OLD_WORDING, TAKEN_BY_OTHERS, Gone, TrackedFile, has_lines
from vaultkeeper.memory.own_syntax import LAST_GOOD_INTRO, wording
from vaultkeeper.memory.plan import Plan, Transfer, removing
from vaultkeeper.sources.layers import Reading
from vaultkeeper.vault.config.settings import Agent, Layer
from vaultkeeper.wording import WEEK, counted, listed


def plan_last_good(locked: Locked, agent: Agent, readings: Mapping[Layer, Reading]) -> Operation:
    """Dropped entries go to the archive, and so does a loss that has stood for 14 days."""
    history, notes = locked.history.of(agent), locked.vault.read_if_present(agent.notes) or ""
    forget_answered(agent, locked.history)
    if "notes" in tracking_of(history).files:
        snapshot = tracking_snapshot(locked, agent, {**readings, agent.notes_layer: Reading(notes, agent.notes)})
        track(snapshot, agent.notes_layer, agent.notes, notes, history, locked.now)
        track_layers(snapshot, history, locked.now)
    files = tracking_of(history).files
    if due := {name: gone for name, file in files.items() if (gone := _due(file, locked.now))}:
        return _archiving(locked, agent, due)
    return _clearing_last_good_note(locked, agent, notes)


def layers_with_old_wordings(history: AgentHistory) -> list[str]:
    files = tracking_of(history).files
    return [name for name, file in files.items() if any(each.role == "copy" for each in file.gone)]


def plan_old_wordings(locked: Locked, agent: Agent, layer: str) -> Operation:
    """One layer at a time, as a charter may have an archive of its own."""
    file = tracking_of(locked.history.of(agent)).files[layer]
    return _archiving(locked, agent, {layer: [each for each in file.gone if each.role == "copy"]}, OLD_WORDING)


def _due(file: TrackedFile, now: float) -> list[Gone]:
    expired = [each for each in file.losses if now - (each.lost_at or 0) >= ANSWER_WITHIN]
    # The entries of an emptied file wait with the rest of it, as a sync or `put_back` may bring all of it back.
    must_wait = len(expired) < len(file.losses) and says_nothing(file.text)
    return [each for each in file.gone if each in expired or (each.role == "entry" and not must_wait)]


def _archiving(locked: Locked, agent: Agent, due: Mapping[str, Sequence[Gone]], lead: str = "") -> Operation:
    from vaultkeeper.keeper.changes.written_files import archived_lines
    from vaultkeeper.keeper.operations.archiving import to_archive

    history = locked.history.of(agent)

    def forget() -> None:
        for name, gone in due.items():
            file, leaving = tracking_of(history).files[name], {(each.text, each.role) for each in gone}
            rest = [each for each in file.gone if (each.text, each.role) not in leaving]
            keep_file(history, name, file._replace(gone=rest, whole=file.whole if rest else ""))

    # Another machine may have rotated them, or a pass that was cut short.
    held = {*map(wording, archived_lines(locked.vault, agent, 0))}
    texts = [each for gone in due.values() for each in gone if each.role != "heading"]
    texts = [each for each in texts if not held.issuperset(map(wording, text_lines(each.text)))]
    texts = [each for each in texts if not held.issuperset(map(wording, text_lines(each.shown)))]
    if not texts:
        return Operation("last_good", afterwards=forget)
    title = lead + listed([*dict.fromkeys(each.section or "the top" for each in texts)], 3) + TAKEN_BY_OTHERS
    private_as = tuple({tracking_of(history).files[name].path for name in due})
    source = private_as[0] if private_as == (agent.charter,) else agent.notes
    change, transfers = to_archive(locked, agent, title, [e.shown for e in texts], source, leave_note=False)
    dropped = sum(each.role == "entry" for each in texts)
    expired = sum(each.lost_at is not None for each in texts)
    news = {
        f"{counted(dropped, 'entry')} that another writer dropped went to the archive.": dropped,
        f"{counted(expired, 'lost passage')} went to the archive after 14 days.": expired,
    }
    events = [Event(locked.now + WEEK, message, change.path) for message, number in news.items() if number]
    return Operation("last_good", Plan((change,), tuple(transfers), private_as), events=events, afterwards=forget)


def _clearing_last_good_note(locked: Locked, agent: Agent, notes: str) -> Operation:
    """That note goes once the notes have all of its text."""
    path = locked.vault.archive(agent).last_good_note
    before = locked.vault.read(path) if locked.vault.exists(path) else ""
    kept = body(before).replace(LAST_GOOD_INTRO, "", 1)
    if before and own_properties(before, "last good") and has_lines(notes, kept):
        return Operation("last_good", Plan((removing(path, before),), (Transfer(kept, path, agent.notes, True),)))
    return Operation("last_good")
