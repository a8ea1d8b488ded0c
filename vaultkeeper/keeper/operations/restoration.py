"""Bringing one retired lesson back, with the heading, the lead-in or the list that it needs."""

from collections.abc import Sequence

from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.keeper.changes.apply import apply
from vaultkeeper.keeper.changes.operation import Operation
from vaultkeeper.keeper.locked import Locked
from vaultkeeper.keeper.purging.files import lesson_paths
from vaultkeeper.memory.lessons.placing import place
from vaultkeeper.memory.lessons.retired import Retired, read_retired, without
from vaultkeeper.memory.plan import Change, Plan, Transfer
from vaultkeeper.vault.config.settings import Agent
from vaultkeeper.vault.folder import Vault
from vaultkeeper.wording import counted, quoted


def restore_lesson(locked: Locked, agents: Sequence[Agent], wanted: str) -> str:
    """`wanted` is a lesson's id, or words that only it contains. Says what was done."""
    agent, lesson = _find(locked.vault, agents, wanted)
    transfers = apply(locked, [agent], lambda: _plan(locked.vault, agent, wanted)).plan.transfers
    others = sum(each.source != each.destination for each in transfers) - 1
    along = f", with {counted(others, 'passage')} that it needs" if others else ""
    return f"Restored {quoted(lesson.text.lstrip('-*+ '))} to {lesson.source}{along}."


def retired_lessons(vault: Vault, agent: Agent) -> list[Retired]:
    return [lesson for lessons in _by_note(vault, agent).values() for lesson in lessons]


def _by_note(vault: Vault, agent: Agent) -> dict[str, list[Retired]]:
    notes = [archive.retired_note for archive in vault.archives(agent)]
    return {note: read_retired(vault.read(note)) for note in notes if vault.exists(note)}


def _find(vault: Vault, agents: Sequence[Agent], wanted: str) -> tuple[Agent, Retired]:
    matches = [
        (agent, lesson)
        for agent in agents
        for lesson in retired_lessons(vault, agent)
        if lesson.id == wanted or wanted.casefold() in lesson.text.casefold()
    ]
    # Words that a heading shares with a lesson below it mean the lesson, which brings the heading along.
    above = {(lesson.source, text) for _, lesson in matches for text in lesson.above or ()}
    matches = [(agent, lesson) for agent, lesson in matches if (lesson.source, lesson.text) not in above] or matches
    if not matches:
        raise VaultkeeperError(f"No retired lesson matches {quoted(wanted)}. Try `vaultkeeper recall`.")
    if len({lesson.id for _, lesson in matches}) > 1:
        choices = "".join(f"\n  {lesson.id}  {lesson.source}  {quoted(lesson.text)}" for _, lesson in matches[:20])
        raise VaultkeeperError(f"Several retired lessons match. Give the id of one:{choices}")
    return matches[-1]


def _plan(vault: Vault, agent: Agent, wanted: str) -> Operation:
    _, lesson = _find(vault, [agent], wanted)
    note = next(note for note, lessons in _by_note(vault, agent).items() if lesson in lessons)
    if (path := lesson.source) not in lesson_paths(vault, agent):
        raise VaultkeeperError(f"It came from {path}, which is no longer the agent's. Copy it by hand.")
    text, retired = vault.read(path), vault.read(note)
    placed = place(text, lesson, read_retired(retired))
    edits = (placed.edit, *(each.edit for each in placed.renumbered))
    transfers = (
        *(Transfer(each.text, note, path) for each in placed.returning),
        *(Transfer(copy, None, path) for copy in placed.copies),
        *(each.transfer(path) for each in placed.renumbered),
    )
    changes = Change(path, text, edits), without(note, retired, placed.returning)
    return Operation("restoration", Plan(changes, transfers))  # with no label, `undo` goes on to the purge itself
