"""`archive`, `mark_rolling` and `move_topic`: the way back under budget. Chosen together, to be just enough."""

import os
import posixpath
from collections.abc import Collection, Iterator, Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

from vaultkeeper.caching import cache_latest
from vaultkeeper.config.settings import Agent
from vaultkeeper.markdown.text import body
from vaultkeeper.note.archive import Archive
from vaultkeeper.note.budget import CROWDED, Budget, Load, load_of, may_hold_needless, without_entries
from vaultkeeper.note.links import Pointer, read_pointers
from vaultkeeper.report import Finding, Proposal, problem_id
from vaultkeeper.snapshot import AgentSnapshot, Snapshot
from vaultkeeper.sources.guarded_files import is_reported
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import History
from vaultkeeper.vault.locked import Locked
from vaultkeeper.wording import listed

if TYPE_CHECKING:
    from vaultkeeper.vault.notes import Notes


class _Memory(NamedTuple):
    """The notes of an agent, or its charter."""

    layer: str
    path: str
    text: str
    pointers: Sequence[Pointer]
    budget: Budget | None = None
    durable: Load = Load()
    is_over: bool = False
    has_proposals: bool = False
    linked: Collection[str] = ()
    unsearched: Sequence[str] = ()
    dead_pointers: Sequence[tuple[Pointer, str]] = ()  # each with the link that would reach its note, if that exists

    @property
    def is_crowded(self) -> bool:
        return self.is_over or (self.budget is not None and self.durable.share(self.budget) >= CROWDED)


def read(locked: Locked, agents: Sequence[AgentSnapshot]) -> dict[str, list[_Memory]]:
    found: dict[str, list[_Memory]] = {}
    charters: set[str | None] = {None, *(each.agent.notes for each in agents)}
    for each in agents:
        if not each.notes or each.agent.paused:
            continue
        memories = [_notes(each.agent, each.notes, each.after_rotation)]
        if each.charter.text and each.charter.path not in charters:
            memories.append(_charter(each))
            charters.add(each.charter.path if each.agent.charter_budget else None)
        found[each.agent.name] = [_with_links(locked.vault, each, memory) for memory in memories]
    return found


def check(snapshot: Snapshot, history: History, now: float) -> Iterator[Finding]:
    for each in snapshot.agents:
        for memory in snapshot.part(read).get(each.agent.name, ()):
            proposals = _proposals(snapshot, each, memory, history) if memory.has_proposals else []
            yield from proposals
            if memory.budget and memory.is_crowded and not memory.is_over:
                step = "`vaultkeeper accept suggested` makes room."
                step = step if any(e.suggested for e in proposals) else "Shorten it, or raise the budget."
                share = f"{memory.durable.share(memory.budget):.0%} of the budget for the {memory.layer}"
                yield each.notice(f"Durable text fills {share}. None of it is cut yet. {step}", memory.path)
            if proposals and memory.unsearched:
                yield each.notice(
                    f"Links to text that may move could not be looked for in {listed(memory.unsearched, 3)}."
                )
            for pointer, link in memory.dead_pointers:
                name, line = pointer.file_name, 'the line that starts "Read when needed"'
                cost = f"{memory.path} points to {pointer.path}, so the agent can't reach what was moved there."
                if link:
                    title = f"the pointer to {name} is out of date after a move"
                    advice = f"{cost} Nothing is lost. In {line}, change the path to {link}."
                    yield each.problem("moved", f"topic {name}", title, advice, link=memory.path)
                elif not is_reported(name, history):
                    title = f"the topic note {name} is missing"
                    advice = f"{cost} Restore it from the trash or a backup, or correct or delete {line}."
                    yield each.problem("durable_lost", f"topic {name}", title, advice, link=memory.path)


@cache_latest(lambda agent, *_: agent.name)
def _notes(agent: Agent, notes: "Notes", after_rotation: str) -> _Memory:
    text, budget, durable = notes.text, agent.notes_budget, without_entries(notes.text, notes.outline)
    is_over = not budget.fits(after_rotation)
    memory = _Memory("notes", agent.notes, text, read_pointers(text), budget, load_of(durable, budget), is_over)
    return memory._replace(has_proposals=memory.is_crowded or may_hold_needless(durable))


def _charter(snapshot: AgentSnapshot) -> _Memory:
    agent, text, path = snapshot.agent, snapshot.charter.text or "", snapshot.charter.path or ""
    memory = _Memory("charter", path, text, read_pointers(text))
    if not agent.charter_budget:
        return memory
    budget = Budget(agent.charter_budget, agent.unit)
    memory = memory._replace(budget=budget, durable=load_of(body(text), budget), is_over=not budget.fits(body(text)))
    return memory._replace(has_proposals=memory.is_crowded or may_hold_needless(text))


def _with_links(vault: Vault, snapshot: AgentSnapshot, memory: _Memory) -> _Memory:
    """Obsidian rewrites a link when its note moves, to a path from here, from the vault's top, or a bare name."""
    if not (memory.pointers or memory.has_proposals):
        return memory
    folders = (posixpath.dirname(memory.path), "", vault.archive(snapshot.agent).folder)
    dead = [
        (pointer, _link_to(vault, pointer.file_name, folders[0]))
        for pointer in memory.pointers
        if not any(vault.exists(posixpath.join(folder, pointer.path)) for folder in folders)
    ]
    loader = snapshot.agent.runtime
    # Such a loader also refuses a file that another program has edited.
    if not memory.has_proposals or (loader and loader.rule_for(memory.path).beyond == "refuses writes"):
        return memory._replace(dead_pointers=dead, has_proposals=False)
    from vaultkeeper.vault.backlinks import linked_anchors

    linked, unsearched = linked_anchors(vault, memory.path) if memory.is_crowded else ((), ())
    return memory._replace(dead_pointers=dead, linked=linked, unsearched=unsearched)


def _link_to(vault: Vault, name: str, start: str) -> str:
    """Agents may share a charter, so the note may be in the archive folder of any."""
    archives = [archive for agent in vault.config.agents for archive in vault.archives(agent)]
    paths = filter(vault.exists, (f"{each.folder}/{name}" for each in archives))
    return next((PurePath(os.path.relpath(vault.root / path, vault.root / start)).as_posix() for path in paths), "")


def _proposals(snapshot: Snapshot, each: AgentSnapshot, memory: _Memory, history: History) -> list[Proposal]:
    from vaultkeeper.features.tidy.proposals import FileToTidy, tidy_proposals

    assert memory.budget
    agent, notes = each.agent, each.notes if memory.layer == "notes" else None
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
    found = tidy_proposals(agent, file, archive, history.of(agent).declined_proposals)
    remedies = problem_id("over_budget", agent.name, memory.layer) if memory.is_over else ""
    return [proposal._replace(remedies=remedies) for proposal in found]
