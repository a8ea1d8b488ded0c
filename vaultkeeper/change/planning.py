"""From accepted proposals to one operation. It reads what the pure planner of moves asks for."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import PurePath

from vaultkeeper.change.operation import Operation, config_changes
from vaultkeeper.config.settings import Agent
from vaultkeeper.markdown.frontmatter import Markers, body_start, marker_edits, read_markers
from vaultkeeper.note.model import Move, Outline, ToRetired
from vaultkeeper.note.moves import Planned, Texts, charter_outline, plan_moves, with_rolling
from vaultkeeper.note.outline import read_outline
from vaultkeeper.note.passages import first_model, lesson_id, lesson_key
from vaultkeeper.note.plan import Change, Edit, Plan
from vaultkeeper.report import HistoryEdit, Proposal
from vaultkeeper.vault.backlinks import linked_anchors
from vaultkeeper.vault.history import Event
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.notes import read_notes
from vaultkeeper.vault.privacy import Privacy
from vaultkeeper.wording import WEEK, counted, day, quoted, quoted_passage


def plan_proposals(locked: Locked, proposals: Sequence[Proposal]) -> Operation:
    """However many they are, each file is read once and written once."""
    rolling: dict[str, list[str]] = {}  # the sections that become logs, by path
    for proposal in proposals:
        rolling.setdefault(proposal.path, []).extend(proposal.rolling)
    with_new_logs = [agent for agent in locked.vault.config.agents if rolling.get(agent.notes)]
    staged = {agent.notes: _guessed_markers(locked, agent) for agent in with_new_logs}
    planned = _planned_moves(locked, [move for proposal in proposals for move in proposal.moves], staged)
    history_edits = [*_new_numbers(locked, planned), *(edit for each in proposals for edit in each.history_edits)]
    changes = {change.path: change for change in planned.plan.changes}
    for agent in with_new_logs:
        path = agent.notes
        changes[path] = _marked(changes.get(path, Change(path, staged[path].after, ())), rolling[path])
        if locked.history.of(agent).durable_markers:
            # Or the next pass would warn that someone has turned a durable section into a log.
            durable = read_markers(changes[path].after).durable or ()
            history_edits.append(HistoryEdit(agent.name, "durable_markers", list(durable)))
    if settings := [setting for proposal in proposals for setting in proposal.settings]:
        changes.update((change.path, change) for change in config_changes(locked.vault, settings))
    plan = replace(planned.plan, changes=tuple(change for change in changes.values() if change.edits))

    kind = _in_common([proposal.kind for proposal in proposals], "change")
    events = [Event(locked.now + WEEK, f"Spared {quoted(each.wording, 100)}: {why}.") for each, why in planned.spared]
    if not plan.changes and not history_edits:
        return Operation(kind, events=events)
    noun = _in_common([proposal.noun for proposal in proposals], "passage")
    steps = [proposal.done for proposal in proposals]
    # One sentence tells of the lessons that were really retired, as some may be spared.
    if lessons := [passage.wording for passage in planned.retired if passage.is_lesson]:
        texts = {passage.text for passage in planned.retired}
        sources = [each.source or "" for each in plan.transfers if each.text in texts]
        what = quoted_passage(lessons[0]) if len(set(lessons)) == 1 else counted(len(lessons), "lesson")
        where = _in_common(sources, counted(len(set(sources)), "file"))
        steps = [f"Retired {what} from {where}", *(each.done for each in proposals if not _retires(each))]
        if len(lessons) == len(plan.transfers):
            noun = "lesson"
    label = steps[0]
    if len(steps) > 1:
        label += f", and {len(steps) - 1:,} more"
    staging = Plan(tuple(change for change in staged.values() if change.edits))
    return Operation(kind, plan, label, noun, events=events, staging=staging, history_edits=history_edits, steps=steps)


def _planned_moves(locked: Locked, moves: Sequence[Move], staged: Mapping[str, Change]) -> Planned:
    """`staged` has the changes that are written before the moves."""
    vault = locked.vault
    agents = {agent.name: agent for agent in vault.config.agents}

    def outline(path: str, text: str) -> Outline:
        for agent in agents.values():
            if agent.notes == path:
                return read_notes(text, agent, locked.history.of(agent)).outline
        return charter_outline(read_outline(text))

    texts = Texts(
        lambda path: staged[path].after if path in staged else vault.read(path),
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


def _in_common(words: Sequence[str], otherwise: str) -> str:
    return words[0] if len(set(words)) == 1 else otherwise


def _retires(proposal: Proposal) -> bool:
    return any(isinstance(move.destination, ToRetired) for move in proposal.moves)


def _guessed_markers(locked: Locked, agent: Agent) -> Change:
    """They are written before a section becomes a log, or an undo would leave no word that it is durable."""
    notes = read_notes(locked.vault.read(agent.notes), agent, locked.history.of(agent))
    return Change(agent.notes, notes.text, _marker_edits(notes.text, notes.tagging.markers))


def _marked(change: Change, rolling: Sequence[str]) -> Change:
    before = change.before or ""
    markers = with_rolling(read_markers(change.after), *rolling)
    body = body_start(before)
    in_body = [edit for edit in change.edits if edit.start >= body]
    return replace(change, edits=(*_marker_edits(before, markers), *in_body))


def _marker_edits(text: str, markers: Markers) -> tuple[Edit, ...]:
    return tuple(Edit(*edit) for edit in marker_edits(text, markers))


def _new_numbers(locked: Locked, planned: Planned) -> list[HistoryEdit]:
    """An item's number is part of its id and key."""
    first_seen: dict[str, dict[str, str]] = {}
    declined: dict[str, list[str]] = {}
    for move, (passage, text) in planned.renumbered:
        past = locked.history.agents[move.agent]
        path = move.source or ""
        if model := first_model(path, passage, past.first_seen):
            first_seen.setdefault(move.agent, dict(past.first_seen))[lesson_key(path, text)] = model
        if lesson_id(path, passage.text) in past.declined:
            declined.setdefault(move.agent, list(past.declined)).append(lesson_id(path, text))
    edits = [HistoryEdit(agent, "first_seen", models) for agent, models in first_seen.items()]
    return edits + [HistoryEdit(agent, "declined", ids) for agent, ids in declined.items()]
