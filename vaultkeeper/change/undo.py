"""Taking a change back, whatever its kind."""

from collections.abc import Iterable, Sequence

from vaultkeeper.change.apply import apply
from vaultkeeper.change.operation import Operation
from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.note.plan import Transfer, removing
from vaultkeeper.note.reverse import Reversal, reverse
from vaultkeeper.vault.journal import Record, newest_first
from vaultkeeper.vault.locked import Locked
from vaultkeeper.wording import counted, listed, quoted


def undo(locked: Locked, only: str | None = None, change: str | None = None) -> str:
    """The latest change, or the given one. Says what was done."""
    vault = locked.vault
    undone: list[tuple[Record, Reversal]] = []
    names = {agent.name for agent in vault.config.select(only)}
    held: set[tuple[str, str]] = set()  # text that an earlier change had delivered, and where: that change goes too
    # So does a later change that dropped copies of its text, or undoing that one would return the text again.
    asked: set[tuple[str, str]] = set()
    if change:
        asked = _deliveries(e for _, record in newest_first(vault) if record.change == change for e in record.transfers)
    later: list[Transfer] = []  # of the changes that stay
    for name, record in newest_first(vault):
        delivered = _deliveries(record.transfers)
        copies = _deliveries(each for each in record.transfers if each.is_held)
        if record.change == change:
            asked = set()
        if change not in (None, record.change) and not delivered & held and not copies & asked:
            if not undone:
                later += record.transfers
            elif not held:
                break  # the records of one change stand together
        elif change or not only or names.intersection(record.agents):
            held = held - delivered | copies
            returned = [each for _, back in undone for each in back.returned if each.is_held]
            reversal = _take_back(locked, record, returned, later)
            vault.state.remove(name)
            # Otherwise its text is back already, or its pass was killed before it wrote anything.
            if reversal.plan.changes or reversal.unplaced or reversal.is_stuck:
                undone.append((record, reversal))
                change = change or record.change
    if not undone:
        raise VaultkeeperError("There is nothing to undo. Older text is in the archive folder, as plain notes.")
    return _summary(undone)


def _deliveries(transfers: Iterable[Transfer]) -> set[tuple[str, str]]:
    return {(each.text, each.destination) for each in transfers}


def _take_back(locked: Locked, record: Record, back: Sequence[Transfer], later: Sequence[Transfer]) -> Reversal:
    vault = locked.vault
    reversals = []
    agents = [agent for agent in vault.config.agents if agent.name in record.agents]
    sources = {each.source for each in record.transfers}
    # A note of ours that gave text and has since been cleared away is made again.
    cleared = {path for path in sources if path and vault.is_archived(path) and not vault.exists(path)}
    changes = [removing(each.path, each.before or "") if each.path in cleared else each for each in record.changes]
    record = record._replace(changes=changes)
    needed = sources - {each.path for each in changes if each.removes_file}
    lost_a_heading = {each.source for each in later if each.text.startswith("#")}

    def plan() -> Operation:
        texts = {c.path: (vault.read if c.path in needed else vault.read_if_present)(c.path) for c in record.changes}
        reversals.append(reverse(record.plan, texts, back, keeps_markers=record.is_automatic))
        # Its text would stay away for good, even once the section is back.
        if any(each.source in lost_a_heading for each in reversals[-1].unplaced):
            raise VaultkeeperError("A later change moved the section that this text came from. Undo that one first.")
        if record.is_automatic and reversals[-1].plan.changes:
            for agent in agents:
                locked.history.of(agent).undone = True
            locked.history.store(vault.state)
        return Operation("undo", reversals[-1].plan)

    apply(locked, agents, plan)
    for past in map(locked.history.of, agents):
        past.done = [each for each in past.done if each.change != record.change]
        past.events = [each for each in past.events if each.change != record.change]
        if unplaced := reversals[-1].unplaced:
            past.remember(_unplaced(unplaced, record.noun), locked.now, unplaced[0].destination)
    return reversals[-1]


def _summary(undone: list[tuple[Record, Reversal]]) -> str:
    said = []
    if not all(reversal.is_stuck for _, reversal in undone):
        said.append(_what_returned(undone))
    if unplaced := [each for _, reversal in undone for each in reversal.unplaced]:
        said.append(_unplaced(unplaced, undone[0][0].noun))
    if edited := sorted({path for _, reversal in undone for path in reversal.edited}):
        said.append(f"The text came back as it left; what was edited since stays in {listed(edited)}.")
    if secrets := sum(reversal.withheld for _, reversal in undone):
        said.append(f"Masked the credential in {counted(secrets, 'line')} that had been deleted since.")
    is_held = bool(said) and undone[0][0].is_automatic
    if stuck := sorted({change.path for each, back in undone if back.is_stuck for change in each.changes}):
        said.append(f"The change to {listed(stuck)} stays, as undo deletes no text and no later edit. Edit it by hand.")
    if is_held:
        said.append("The watcher leaves the note alone until the next `vaultkeeper run`.")
    return " ".join(said)


def _what_returned(undone: list[tuple[Record, Reversal]]) -> str:
    record = undone[0][0]
    kind = record.kind
    if "_" in kind or any(each.kind != kind for each, _ in undone):
        kind = "change"
    returned = [each for _, reversal in undone for each in reversal.returned if not each.is_held]
    returned = [each for each in returned if each.source != each.destination] or returned
    if not returned:
        return f"Took back the last {kind}."
    places = listed(sorted({each.source or "" for each in returned}))
    return f"Took back the last {kind}: {counted(len(returned), record.noun)} returned to {places}."


def _unplaced(unplaced: Sequence[Transfer], noun: str) -> str:
    return (
        f"No place was found in {unplaced[0].source} for {counted(len(unplaced), noun)}, starting with "
        f"{quoted(unplaced[0].text)}. Copy what you need from {listed(sorted({e.destination for e in unplaced}))}."
    )
