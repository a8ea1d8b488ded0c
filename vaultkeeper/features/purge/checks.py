"""Following an agent's model: each lesson remembers the one under which it first appeared.

A model change is one problem for all the agents that it concerns, with one proposal for each patch.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vaultkeeper.config.settings import Agent
from vaultkeeper.features.purge.offers import Offer
from vaultkeeper.language.marks import same_model
from vaultkeeper.markdown.text import digest
from vaultkeeper.report import Problem, Proposal
from vaultkeeper.snapshot import AgentSnapshot, Snapshot
from vaultkeeper.vault.history import AgentHistory, History
from vaultkeeper.vault.locked import Locked
from vaultkeeper.wording import capitalised, command_line, listed


def check_model(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> tuple[()]:
    """It only keeps the history. `proposals.purge` finds what a change of model asks for."""
    agent, notes, charter = snapshot.agent, snapshot.notes, snapshot.charter
    if agent.model is None:
        return ()
    history.models = history.models or [agent.model]
    if notes is None or charter.text is None:
        return ()
    durable = "".join(notes.text[s.start : s.end] for s in notes.outline.sections if s.kind == "durable")
    lesson_texts = {agent.notes: durable, **({charter.path: charter.text} if charter.path else {})}
    if (sources := digest(repr(lesson_texts))) != history.lesson_sources:
        from vaultkeeper.note.passages import first_model, lesson_key, read_passages

        history.first_seen = {
            lesson_key(path, part.text): first_model(path, part, history.first_seen) or agent.model
            for path, text in lesson_texts.items()
            for part in read_passages(text)
            if part.is_lesson
        }
        history.lesson_sources = sources
    return ()


class _Patches(NamedTuple):
    offers: Sequence[Offer] = ()
    warnings: Sequence[tuple[str, Agent]] = ()
    unread: Sequence[str] = ()  # the agents with a file that could not be read


def read(locked: Locked, agents: Sequence[AgentSnapshot]) -> _Patches:
    vault, history = locked.vault, locked.history
    changed = _changed(vault.config.agents, history)
    asking = [agent for model, own in changed.items() if not _is_dismissed(model, history) for agent in own]
    if not asking:
        return _Patches()
    from vaultkeeper.features.purge.reading import read_lessons
    from vaultkeeper.features.purge.retiring import find_retirable, purge_offers

    found = [(agent, read_lessons(vault, agent, history), agent.model) for agent in asking]
    retirable, warnings = find_retirable(vault, found, splits_shared=True)
    unread = [agent.name for agent, own, _ in found if own.unread]
    return _Patches(purge_offers(retirable, history, asking), [*warnings.items()], unread)


def check(snapshot: Snapshot, history: History, now: float) -> Iterator[Problem | Proposal]:
    patches = snapshot.part(read)
    declined = {each for past in (history, *history.agents.values()) for each in past.declined_proposals}
    for model, agents in _changed(snapshot.config.agents, history).items():
        problem, names = _problem(model, agents, snapshot.config.agents, history), {agent.name for agent in agents}
        offers = [offer for offer in patches.offers if names.intersection(offer.agents)]
        yield from (offer.proposal(problem.id) for offer in offers)
        warnings = [(warning, agent) for warning, agent in patches.warnings if agent.name in names]
        for warning, agent in warnings:
            history.of(agent).remember(warning, now)
        if _is_dismissed(model, history) or any(offer.id not in declined for offer in offers):
            yield problem
            continue
        was_raised = any(each.id == problem.id for each in history.problems)
        reviewed = [agent for agent in agents if agent.name not in patches.unread]
        if reviewed and not (was_raised or offers or warnings):
            message = f"{capitalised(problem.title)}. No rule looks like a patch, so there is nothing to purge."
            history.of(agents[0]).remember(message, now)
        for past in map(history.of, reviewed):
            past.models = [*past.models, model]


def model_changes(agents: Sequence[Agent], history: History) -> list[Problem]:
    """Without the search for patches, which tells whether there is anything to review."""
    return [_problem(model, own, agents, history) for model, own in _changed(agents, history).items()]


def _changed(agents: Sequence[Agent], history: History) -> dict[str, list[Agent]]:
    """By their new model."""
    changed: dict[str, list[Agent]] = {}
    for agent in agents:
        new, known = agent.model, history.of(agent).models
        if new and known and not agent.paused and not any(same_model(new, each) for each in known):
            changed.setdefault(next((each for each in changed if same_model(each, new)), new), []).append(agent)
    return changed


def _is_dismissed(model: str, history: History) -> bool:
    return any(each.dismissed and (each.code, each.subject) == ("purge_due", model) for each in history.problems)


def _problem(model: str, agents: Sequence[Agent], everyone: Sequence[Agent], history: History) -> Problem:
    names = list(dict.fromkeys(agent.owner or agent.name for agent in agents))
    everyone = [agent for agent in everyone if not agent.owner]
    old = listed(list(dict.fromkeys(history.of(agent).models[-1] for agent in agents)))
    # By the config, so that the id stays while the agents are reviewed one by one.
    is_alone = sum(same_model(agent.model or "", model) for agent in everyone) == 1
    title = f"the model changed from {old} to {model}"
    title += "" if is_alone else f" for {listed([*map(capitalised, names)], 3)}"
    # Without --agent, the review would also propose the patches of agents that stay on the old model.
    only = ["--agent", names[0]] if len(names) == 1 else ["--agent", "NAME"] * (len(names) < len(everyone))
    advice = (
        "Rules that propped up the old one may now be dead weight. Accept or decline each purge proposal, "
        f"review them with `{command_line('vaultkeeper', 'purge', '--to', model, *only)}`, or dismiss this."
    )
    return Problem("purge_due", "warning", names[0] if is_alone else None, model, title, advice, len(names))
