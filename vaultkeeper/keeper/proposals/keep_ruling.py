"""Offers to make durable each ruling that rotation has left behind in a log, and says when they crowd the notes."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from vaultkeeper.credentials import masked
from vaultkeeper.keeper.changes.operation import Operation
from vaultkeeper.keeper.checks import Finding
from vaultkeeper.keeper.history import AgentHistory, History
from vaultkeeper.keeper.locked import Locked
from vaultkeeper.keeper.note_past import KEEP_RULING, log_memo, ruling_id
from vaultkeeper.keeper.snapshot import AgentSnapshot, Snapshot
from vaultkeeper.memory.budget import UNIT_NAMES
from vaultkeeper.report.model import Problem, Proposal
from vaultkeeper.vault.config.settings import Agent
from vaultkeeper.wording import counted, quoted

if TYPE_CHECKING:
    from vaultkeeper.memory.rotating.holding import Held

_LONGEST_QUOTE = 180
_SENTENCE_START = r"(?<=[.!?])[*_\"”]*\s+|(?<=[。！？])"
_CLAUSE_START = r"(?<=[,;—])\s+|(?<=[，；])"


def check(snapshot: Snapshot, history: History, now: float) -> Iterator[Finding]:
    for each in snapshot.agents:
        if each.notes and not each.agent.paused and (each.due or log_memo(history.of(each.agent)).held):
            yield from _findings(each, history.of(each.agent))


def _findings(snapshot: AgentSnapshot, history: AgentHistory) -> Iterator[Finding]:
    from vaultkeeper.memory.rulings.keeping import OlderRulings

    assert snapshot.notes
    agent, notes = snapshot.agent, snapshot.notes
    due = {*log_memo(history).held, *(ruling_id(agent, each) for each in (snapshot.due.held if snapshot.due else ()))}
    if not due:
        return
    held = [each for each in notes.held() if any(ruling_id(agent, ruling.wording) in due for ruling in each.rulings)]
    crowding = _crowding(snapshot, held)
    yield from [crowding] if crowding else []
    older_rulings = OlderRulings(notes.text, notes.outline)
    for wording in dict.fromkeys(ruling.wording for each in held for ruling in each.rulings):
        older = older_rulings.replaced_by(wording)
        replaced = notes.text[older.start : older.end] if older else ""
        label = f"Keep {_quote(wording)} as a decision" + (f", in place of {_quote(replaced)}" if older else "")
        plan = partial(_plan, agent, wording, replaced)
        remedies = crowding.id if crowding else ""
        yield Proposal(KEEP_RULING, agent.name, agent.notes, label, wording, remedies=remedies, plan=plan)


def _crowding(snapshot: AgentSnapshot, held: Sequence["Held"]) -> Problem | None:
    """When they alone put the notes over budget, or take more than half of the room for the log."""
    assert snapshot.notes
    text, budget = snapshot.notes.text, snapshot.agent.notes_budget
    log = "".join(text[entry.start : entry.end] for entry in snapshot.notes.entries)
    rulings = "".join(each.staying for each in held)
    limits = [(budget.measure, budget.size), *([(budget.lines, budget.max_lines)] if budget.max_lines else [])]
    if not any(0 < limit - measure(text) + measure(log) < 2 * measure(rulings) for measure, limit in limits):
        return None
    count = sum(len(each.rulings) for each in held)
    title = f"the log is crowded by {counted(count, 'unanswered ruling')}"
    advice = (
        f"Rulings stay in {snapshot.agent.notes} until you answer, and take {budget.measure(rulings):,} "
        f"{UNIT_NAMES[budget.unit]} that recent entries need. Keep each one that still holds, and dismiss the others."
    )
    link = snapshot.agent.notes
    return snapshot.problem("over_budget", "rulings", title, advice, severity="warning", weight=count, link=link)


def _quote(ruling: str) -> str:
    """A ruling often ends a long story, so a quote that must be cut leaves the story out first."""
    # Masked first, as a credential is known by the words before it.
    text = " ".join(masked(ruling).replace("**", "").lstrip("#-*+>| \t").split())
    for boundary in (_SENTENCE_START, _CLAUSE_START):
        text = _without_story(re.split(boundary, text)) if len(text) > _LONGEST_QUOTE else text
    return quoted(text, _LONGEST_QUOTE)


def _without_story(parts: list[str]) -> str:
    """What follows the last part that states a ruling stays, since it may say what the ruling is."""
    from vaultkeeper.memory.rulings.sentences import states_ruling

    rulings = [number for number, part in enumerate(parts) if states_ruling(part)] or [0]
    kept = (part if number in rulings or number > rulings[-1] else "…" for number, part in enumerate(parts))
    return re.sub("(?:… )+", "… ", " ".join(kept))


def _plan(agent: Agent, wording: str, replaced: str, locked: Locked) -> Operation:
    from vaultkeeper.keeper.operations.keep_ruling import plan_keeping

    return plan_keeping(locked, agent, wording, replaced, _quote(wording))
