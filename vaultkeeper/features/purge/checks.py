"""Follows each agent's model. A change is one problem for all that it concerns, with a proposal for each patch.

Every pass loads this module, so it imports the guess only after a change.
"""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from vaultkeeper.config.settings import NOTE_SUFFIXES, REVIEW_NOTE, Agent
from vaultkeeper.markdown.text import digest
from vaultkeeper.report import Finding, HistoryEdit, Problem, Proposal
from vaultkeeper.snapshot import AgentSnapshot, Snapshot
from vaultkeeper.sources.layers import read_layers
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import AgentHistory, History
from vaultkeeper.vault.locked import Locked
from vaultkeeper.wording import capitalised, listed, same_model


class _Patches(NamedTuple):
    proposals: Sequence[Proposal] = ()
    warnings: Mapping[str, Agent] = {}  # with the agent to tell
    unread_agents: Collection[str] = ()


def check_model(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[HistoryEdit]:
    """Each lesson remembers the model under which it first appeared."""
    agent = snapshot.agent
    notes = snapshot.notes
    charter = snapshot.charter
    if agent.model is None:
        return
    if not history.models:
        yield HistoryEdit(agent.name, "models", [agent.model])
    if notes is None or charter.text is None:
        return
    texts = {agent.notes: "".join(notes.text[s.start : s.end] for s in notes.outline.sections if s.kind == "durable")}
    if charter.path:
        texts[charter.path] = charter.text
    if (sources := digest(repr(texts))) != history.lesson_sources:
        from vaultkeeper.note.passages import first_model, lesson_key, read_passages

        first_seen = {
            lesson_key(path, passage.text): first_model(path, passage, history.first_seen) or agent.model
            for path, text in texts.items()
            for passage in read_passages(text)
            if passage.is_lesson
        }
        yield HistoryEdit(agent.name, "first_seen", first_seen)
        yield HistoryEdit(agent.name, "lesson_sources", sources)


def read(locked: Locked, agents: Sequence[AgentSnapshot]) -> _Patches:
    asking = due_agents(locked.vault.config.agents, locked.history)
    if not asking:
        return _Patches()
    from vaultkeeper.features.purge.lessons import read_lessons
    from vaultkeeper.features.purge.proposals import purge_proposals

    found = read_lessons(locked.vault, asking, locked.history)
    proposals, warnings = purge_proposals(locked.vault, found.files)
    return _Patches(list({each.id: each for each in proposals.values()}.values()), warnings, found.unread_agents)


def check(snapshot: Snapshot, history: History, now: float) -> Iterator[Finding]:
    patches = snapshot.part(read)
    for problem, agents in _changes(snapshot.config.agents, history).items():
        pasts = {agent.name: history.of(agent).copy() for agent in agents}
        proposals = [each for each in patches.proposals if pasts.keys() & {each.agent, *each.other_agents}]
        yield from (each._replace(remedies=problem.id) for each in proposals)
        is_news = not proposals and not any(each.id == problem.id for each in history.problems)
        for warning, agent in patches.warnings.items():
            if agent.name in pasts:
                pasts[agent.name].remember(warning, now)
                is_news = False
        if problem.dismissed or {each.id for each in proposals} - history.all_declined:
            yield problem
        elif reviewed := pasts.keys() - patches.unread_agents:
            if is_news:
                message = f"{capitalised(problem.title)}. No rule looks like a patch, so there is nothing to purge."
                pasts[agents[0].name].remember(message, now)
            for name in reviewed:
                pasts[name].models = [*pasts[name].models, problem.subject]
        for name, past in pasts.items():
            yield from past.edits_since(history.agents[name], name)


def due_agents(agents: Sequence[Agent], history: History) -> list[Agent]:
    """Those whose new model is neither reviewed nor dismissed."""
    due = []
    for problem, changed in _changes(agents, history).items():
        if not problem.dismissed:
            due += changed
    return due


def model_changes(agents: Sequence[Agent], history: History) -> list[Problem]:
    """Without the search for patches, which tells whether there is anything to review."""
    return list(_changes(agents, history))


def _changes(agents: Sequence[Agent], history: History) -> dict[Problem, list[Agent]]:
    """A problem for each new model, which is its subject, with the agents that it is new to."""
    changed: dict[str, list[Agent]] = {}
    for agent in agents:
        new = agent.model
        known = history.of(agent).models
        if new and known and not agent.paused and not any(same_model(new, each) for each in known):
            changed.setdefault(next((each for each in changed if same_model(each, new)), new), []).append(agent)
    advice = (
        f"Rules that propped up the old one may now be dead weight. Tick what should go in {REVIEW_NOTE}, and then its "
        "Apply box. Or dismiss this."
    )
    problems = {}
    for model, own in changed.items():
        names = list(dict.fromkeys(agent.owner or agent.name for agent in own))
        old = listed(list(dict.fromkeys(history.of(agent).models[-1] for agent in own)))
        title = f"the model changed from {old} to {model}"
        whose: str | None = names[0]
        # By the config, so that the id stays while the agents are reviewed one by one.
        if sum(same_model(agent.model or "", model) for agent in agents if not agent.owner) != 1:
            title += f" for {listed([*map(capitalised, names)], 3)}"
            whose = None
        dismissed = any(e.dismissed and e.code == "purge_due" and e.subject == model for e in history.problems)
        problem = Problem("purge_due", "warning", whose, model, title, advice, len(names), REVIEW_NOTE)
        problems[problem._replace(dismissed=dismissed)] = own
    return problems


def lesson_paths(vault: Vault, agent: Agent) -> list[str]:
    return list(dict.fromkeys([charter_path(vault, agent) or agent.notes, agent.notes]))


def why_unchangeable(vault: Vault, path: str) -> str | None:
    if not path.lower().endswith(NOTE_SUFFIXES):
        return f"{path} is no Markdown note, and cutting lines from it could break it"
    if any(agent.notes == path and not agent.rotate for agent in vault.config.agents):
        return f"`rotate: false` forbids changes to {path}"
    return None


def charter_path(vault: Vault, agent: Agent) -> str | None:
    """The file that the agent is sent, since the setting may be a glob."""
    if agent.charter is None or os.path.isfile(vault.root / agent.charter):
        return agent.charter
    [reading] = read_layers(vault, agent.other_layers[:1]).values()
    return reading.path or agent.charter
