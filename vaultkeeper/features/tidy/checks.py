"""`archive`, `mark_rolling` and `move_topic`: the way back under budget. Chosen together, to be just enough."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from vaultkeeper.config.settings import Agent
from vaultkeeper.markdown.text import body
from vaultkeeper.note.archive import Archive
from vaultkeeper.note.budget import CROWDED, Budget, Load, load_of, may_hold_needless, without_entries
from vaultkeeper.report import Finding, Proposal, problem_id
from vaultkeeper.snapshot import AgentSnapshot, Snapshot
from vaultkeeper.vault.backlinks import linked_anchors
from vaultkeeper.vault.history import History
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.notes import Notes
from vaultkeeper.wording import listed

T = TypeVar("T")

CACHE: dict[Hashable, tuple[object, Any]] = {}  # the latest arguments and result, by function and key


class _Memory(NamedTuple):
    """The notes of an agent, or its charter."""

    layer: str
    path: str
    text: str
    budget: Budget
    durable: Load
    is_over: bool
    has_needless: bool  # repeated or superseded rulings, by a quick test
    linked: Collection[str] = ()
    unsearched: Sequence[str] = ()

    @property
    def is_crowded(self) -> bool:
        return self.is_over or self.durable.share(self.budget) >= CROWDED


def read(locked: Locked, agents: Sequence[AgentSnapshot]) -> dict[str, list[_Memory]]:
    found: dict[str, list[_Memory]] = {}
    seen = {each.agent.notes for each in agents}
    for each in agents:
        agent = each.agent
        if not each.notes or agent.paused:
            continue
        memories = [_cached(agent.name, _notes, agent, each.notes, each.after_rotation)]
        text, path, *_ = each.charter
        if text and path and agent.charter_budget and path not in seen:
            seen.add(path)
            budget = Budget(agent.charter_budget, agent.unit)
            is_over = not budget.fits(body(text))
            load = load_of(body(text), budget)
            memories.append(_Memory("charter", path, text, budget, load, is_over, may_hold_needless(text)))
        found[agent.name] = []
        for memory in memories:
            if memory.is_crowded and _may_edit(agent, memory.path):
                linked, unsearched = linked_anchors(locked.vault, memory.path)
                memory = memory._replace(linked=linked, unsearched=unsearched)
            found[agent.name].append(memory)
    return found


def check(snapshot: Snapshot, history: History, now: float) -> Iterator[Finding]:
    for each in snapshot.agents:
        for memory in snapshot.part(read).get(each.agent.name, ()):
            proposals = []
            if (memory.is_crowded or memory.has_needless) and _may_edit(each.agent, memory.path):
                proposals = _proposals(snapshot, each, memory, history)
            yield from proposals
            if memory.is_crowded and not memory.is_over:
                step = "Shorten it, raise the budget, or let a model choose what leaves with `vaultkeeper tidy`."
                if any(proposal.suggested for proposal in proposals):
                    step = "`vaultkeeper accept suggested` makes room."
                share = f"{memory.durable.share(memory.budget):.0%} of the budget for the {memory.layer}"
                yield each.notice(f"Durable text fills {share}. None of it is cut yet. {step}", memory.path)
            if proposals and memory.unsearched:
                places = listed(memory.unsearched, 3)
                yield each.notice(f"Links to text that may move could not be looked for in {places}.")


def _notes(agent: Agent, notes: Notes, after_rotation: str) -> _Memory:
    budget = agent.notes_budget
    durable = without_entries(notes.text, notes.outline)
    load = load_of(durable, budget)
    is_over = not budget.fits(after_rotation)
    return _Memory("notes", agent.notes, notes.text, budget, load, is_over, may_hold_needless(durable))


def _may_edit(agent: Agent, path: str) -> bool:
    """A loader that refuses writes beyond its limit also refuses a file that another program has edited."""
    return not agent.runtime or agent.runtime.rule_for(path).beyond != "refuses writes"


def _proposals(snapshot: Snapshot, each: AgentSnapshot, memory: _Memory, history: History) -> list[Proposal]:
    from vaultkeeper.features.tidy.proposals import FileToTidy, tidy_proposals

    agent = each.agent
    notes = each.notes if memory.layer == "notes" else None
    file = FileToTidy(
        memory.path,
        memory.text,
        memory.budget,
        notes.outline if notes else None,
        notes.tagging.markers if notes and agent.rotate else None,
        memory.durable if memory.is_crowded else None,
        memory.linked,
    )
    archive = Archive(snapshot.config.archive, agent.name, agent.notes)
    found = _cached((agent.name, file.path), tidy_proposals, agent, file, archive, history.of(agent).declined_proposals)
    if not memory.is_over:
        return found
    return [proposal._replace(remedies=problem_id("over_budget", agent.name, memory.layer)) for proposal in found]


def _cached(key: Hashable, function: Callable[..., T], *arguments: object) -> T:
    """A watcher asks on every pass, and a large note takes seconds. The arguments need no hash."""
    known = CACHE.get((function, key))
    result: T = known[1] if known and known[0] == arguments else function(*arguments)
    CACHE[function, key] = arguments, result  # the newest arguments, as comparing the very same object costs nothing
    return result
