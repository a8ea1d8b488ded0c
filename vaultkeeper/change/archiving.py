"""From moves to an operation: reads what `plan_moves` asks for, and brings the history up to date afterwards."""

import os
from collections.abc import Sequence
from functools import cache, partial
from pathlib import PurePath

from vaultkeeper.change.operation import Operation
from vaultkeeper.config.settings import Agent
from vaultkeeper.markdown.text import line_end
from vaultkeeper.note.links import Retargeter
from vaultkeeper.note.model import Outline
from vaultkeeper.note.moves import Move, Planned, Texts, add_batch, charter_outline, plan_moves
from vaultkeeper.note.outline import read_outline
from vaultkeeper.note.passages import first_model, lesson_id, lesson_key
from vaultkeeper.note.plan import Change, Transfer
from vaultkeeper.note.put_in import Appender
from vaultkeeper.vault.backlinks import linked_anchors
from vaultkeeper.vault.history import Event
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.notes import read_notes
from vaultkeeper.vault.privacy import Privacy
from vaultkeeper.wording import WEEK, counted, day, quoted, quoted_passage


def moving(kind: str, moves: Sequence[Move], label: str, noun: str, locked: Locked) -> Operation:
    """`label` says what was done. That of retired lessons is worded here, as some may be spared."""
    return operation_of(kind, planned_moves(locked, moves), label, noun, locked)


def planned_moves(locked: Locked, moves: Sequence[Move]) -> Planned:
    vault = locked.vault
    agents = {agent.name: agent for agent in vault.config.agents}

    def outline(path: str, text: str) -> Outline:
        for agent in agents.values():
            if agent.notes == path:
                return read_notes(text, agent, locked.history.of(agent)).outline
        return charter_outline(read_outline(text))

    texts = Texts(
        vault.read,
        vault.read_if_present,
        vault.exists,
        lambda path, start: PurePath(os.path.relpath(vault.root / path, (vault.root / start).parent)).as_posix(),
        outline,
        lambda path: linked_anchors(vault, path)[0],
        cache(lambda name, path: Privacy(vault).archive_for(agents[name], path)),
        lambda name: locked.history.of(agents[name]).first_seen,
        day(locked.now),
    )
    # Agents may know one file by different paths.
    real = {path: vault.locate(path) for path in dict.fromkeys(move.source for move in moves) if path}
    first = {real[path]: path for path in reversed(real)}
    return plan_moves([move._replace(source=move.source and first[real[move.source]]) for move in moves], texts)


def operation_of(kind: str, planned: Planned, label: str, noun: str, locked: Locked) -> Operation:
    plan = planned.plan
    if lessons := [passage.wording for passage in planned.retired if passage.is_lesson]:
        sources = [*{transfer.source or "" for transfer in plan.transfers}]
        what = quoted_passage(lessons[0]) if len(set(lessons)) == 1 else counted(len(lessons), "lesson")
        label = f"Retired {what} from {sources[0] if len(sources) == 1 else counted(len(sources), 'file')}"
        if len(lessons) == len(plan.transfers):
            noun = "lesson"
    events = [Event(locked.now + WEEK, spared_message(passage.wording, why)) for passage, why in planned.spared]
    return Operation(kind, plan, label, noun, events=events, afterwards=partial(_follow_numbers, locked, planned))


def spared_message(text: str, why: str) -> str:
    return f"Spared {quoted(text, 100)}: {why}."


def to_archive(
    locked: Locked, agent: Agent, title: str, pieces: Sequence[str], note: str, *, leave_note: bool = True
) -> tuple[Change, list[Transfer]]:
    """The archive's side of a plan. `pieces` are whole lines of the `note`, or were so unless they `leave_note` now."""
    vault, month = locked.vault, day(locked.now)[:7]
    archive, text = Privacy(vault).archive_for(agent, note), vault.read_if_present(note) or ""
    path = archive.note(month)
    before = vault.read_if_present(path)
    appender = Appender(path, before, archive.head(month), line_end(text))
    add_batch(appender, title, pieces, Retargeter(note, text, {}, {path: before or ""}, vault.exists, ()))
    transfers = [Transfer(piece, note if leave_note else None, path) for piece in pieces]
    return appender.change(), transfers + appender.transfers


def _follow_numbers(locked: Locked, planned: Planned) -> None:
    """An item's number is part of its id and key."""
    for move, (passage, text) in planned.renumbered:
        past = locked.history.agents[move.agent]
        path = move.source or ""
        if model := first_model(path, passage, past.first_seen):
            past.first_seen = {**past.first_seen, lesson_key(path, text): model}
        if lesson_id(path, passage.text) in past.declined:
            past.declined = [*past.declined, lesson_id(path, text)]
