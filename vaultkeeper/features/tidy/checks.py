"""`archive`, `mark_rolling` and `move_topic`: the way back under budget. Chosen together, to be just enough."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from vaultkeeper.config.settings import Agent
from vaultkeeper.markdown.frontmatter import Markers
from vaultkeeper.markdown.text import body
from vaultkeeper.note.archive import Archive
from vaultkeeper.note.budget import CROWDED, Budget, Load, load_of, may_hold_needless, without_entries
from vaultkeeper.note.model import Outline
from vaultkeeper.report import Finding
from vaultkeeper.snapshot import AgentSnapshot, Snapshot
from vaultkeeper.vault.backlinks import linked_anchors
from vaultkeeper.vault.history import History
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.notes import Notes
from vaultkeeper.wording import listed

T = TypeVar("T")

CACHE: dict[Hashable, tuple[object, Any]] = {}  # the latest arguments and result, by function and key


class MemoryFile(NamedTuple):
    """The notes of an agent, or its charter."""

    layer: str
    path: str
    text: str
    budget: Budget
    durable: Load
    is_over: bool
    has_needless: bool  # repeated or superseded rulings, by a quick test
    is_editable: bool
    outline: Outline | None = None  # None for a charter
    markers: Markers | None = None  # None if nothing in it rotates
    linked: Collection[str] = ()  # the anchors to which other notes link
    unsearched: Sequence[str] = ()

    @property
    def is_crowded(self) -> bool:
        return self.is_over or self.durable.share(self.budget) >= CROWDED


def read(locked: Locked, agents: Sequence[AgentSnapshot]) -> dict[str, list[MemoryFile]]:
    found: dict[str, list[MemoryFile]] = {}
    seen = {each.agent.notes for each in agents}
    for each in agents:
        agent = each.agent
        if not each.notes or agent.paused:
            continue
        files = [_cached(agent.name, _notes, agent, each.notes, each.after_rotation)]
        text, path, *_ = each.charter
        if text and path and agent.charter_budget and path not in seen:
            seen.add(path)
            budget = Budget(agent.charter_budget, agent.unit)
            files.append(_measured(agent, "charter", path, text, budget, body(text), body(text)))
        found[agent.name] = []
        for file in files:
            if file.is_crowded and file.is_editable:
                linked, unsearched = linked_anchors(locked.vault, file.path)
                file = file._replace(linked=linked, unsearched=unsearched)
            found[agent.name].append(file)
    return found


def check(snapshot: Snapshot, history: History, now: float) -> Iterator[Finding]:
    for each in snapshot.agents:
        for file in snapshot.part(read).get(each.agent.name, ()):
            proposals = []
            if (file.is_crowded or file.has_needless) and file.is_editable:
                from vaultkeeper.features.tidy.steps import tidy_proposals

                agent = each.agent
                archive = Archive(snapshot.config.archive, agent.name, agent.notes)
                declined = history.of(agent).declined_proposals
                proposals = _cached((agent.name, file.path), tidy_proposals, agent, file, archive, declined)
            yield from proposals
            if file.is_crowded and not file.is_over:
                step = "Shorten it, raise the budget, or let a model choose what leaves with `vaultkeeper tidy`."
                if any(proposal.suggested for proposal in proposals):
                    step = "`vaultkeeper accept suggested` makes room."
                share = f"{file.durable.share(file.budget):.0%} of the budget for the {file.layer}"
                yield each.notice(f"Durable text fills {share}. None of it is cut yet. {step}", file.path)
            if proposals and file.unsearched:
                places = listed(file.unsearched, 3)
                yield each.notice(f"Links to text that may move could not be looked for in {places}.")


def _notes(agent: Agent, notes: Notes, after_rotation: str) -> MemoryFile:
    durable = without_entries(notes.text, notes.outline)
    file = _measured(agent, "notes", agent.notes, notes.text, agent.notes_budget, durable, after_rotation)
    return file._replace(outline=notes.outline, markers=notes.tagging.markers if agent.rotate else None)


def _measured(agent: Agent, layer: str, path: str, text: str, budget: Budget, durable: str, sent: str) -> MemoryFile:
    # A loader that refuses writes beyond its limit also refuses a file that another program has edited.
    is_editable = not agent.runtime or agent.runtime.rule_for(path).beyond != "refuses writes"
    is_over = not budget.fits(sent)
    load = load_of(durable, budget)
    return MemoryFile(layer, path, text, budget, load, is_over, may_hold_needless(durable), is_editable)


def _cached(key: Hashable, function: Callable[..., T], *arguments: object) -> T:
    """A watcher asks on every pass, and a large note takes seconds. The arguments need no hash."""
    known = CACHE.get((function, key))
    result: T = known[1] if known and known[0] == arguments else function(*arguments)
    CACHE[function, key] = arguments, result  # the newest arguments, as comparing the very same object costs nothing
    return result
