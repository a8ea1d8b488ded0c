"""The purge review: whom it is for, and retiring what is ticked in it. A model change or `purge --to` writes it."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from vaultkeeper.config.settings import REVIEW_NOTE, Agent
from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.features.purge.checks import due_agents, why_unchangeable
from vaultkeeper.features.purge.lessons import LessonFile, Lessons, read_lessons
from vaultkeeper.features.purge.proposals import Candidate, proposal_for, purge_proposals
from vaultkeeper.inbox.choices import APPLY, Choice, draw, read_choices
from vaultkeeper.inbox.status_note import read_ticks
from vaultkeeper.inbox.ticks import accept
from vaultkeeper.markdown.escape import callout, escaped, own_frontmatter
from vaultkeeper.markdown.frontmatter import own_properties
from vaultkeeper.markdown.text import digest
from vaultkeeper.report import Proposal
from vaultkeeper.vault.commit import write_own_note
from vaultkeeper.vault.folder import Vault, read_own_note
from vaultkeeper.vault.history import History
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.migrations import boxes_of_old_review, migrated_review
from vaultkeeper.wording import capitalised, counted, day, listed, same_model

_WRITE_ANOTHER = "Write a new one with --to MODEL."


class WrittenReview(NamedTuple):
    ticks: list[bool]  # one for each box
    found: Lessons
    warnings: list[str]


class Purged(NamedTuple):
    retired: int
    saved: int  # characters
    unread: list[str]
    warnings: list[str]

    @property
    def summary(self) -> str:
        return f"Retired {counted(self.retired, 'lesson')}, which saves {counted(self.saved, 'character')}."


def write_review(vault: Vault, agents: Sequence[Agent], model: str) -> WrittenReview:
    """Before a switch. It changes no charter and no notes."""
    found = read_lessons(vault, agents, History.load(vault.state), judge="ask")
    offered, refusals = purge_proposals(vault, found.files, model)
    proposals = {each.id: each for each in offered.values()}
    warnings = [*found.troubles, *refusals]
    names = {agent.name for agent in agents}
    for file in dict.fromkeys(candidate.file for candidate in offered):
        if behind := [capitalised(name) for name in file.sharers if name not in names]:
            warnings.append(f"{file.path} is shared with {listed(behind)}. What you retire from it goes for all.")
    with vault.state.lock():
        choices = _owners_choices(vault, agents)
        draw(vault, REVIEW_NOTE, _head(agents, model), list(proposals.values()), choices)
        ticked = read_ticks(_read(vault))
    warnings += [choice.spared for id_, choice in choices.items() if choice.is_ticked and id_ not in proposals]
    return WrittenReview([id_ in ticked for id_ in proposals], found, warnings)


def draw_review(locked: Locked, proposals: Sequence[Proposal]) -> None:
    """In a pass. One that the owner has asked for stays, unless another model is due."""
    vault = locked.vault
    agents = due_agents(vault.config.agents, locked.history)
    text = _read(vault)
    pending = pending_agents(vault, text)
    choices = read_choices(text) if pending else {}
    if model := _properties(text).get("model"):
        if not proposals or any(same_model(each.model or "", model) for each in agents if each in pending):
            return
        choices = _owners_choices(vault, agents)
    draw(vault, REVIEW_NOTE, _head(agents or pending, None), proposals, choices)


def apply_review(locked: Locked, only: str | None) -> Purged:
    """Retires what is ticked and unchanged since the review, and records the model as reviewed."""
    vault = locked.vault
    text = _read(vault)
    if not text:
        raise VaultkeeperError(f"There is no review in {REVIEW_NOTE}. Write one with `vaultkeeper purge --to MODEL`.")
    if applied := _properties(text).get("applied"):
        raise VaultkeeperError(f"{REVIEW_NOTE} was applied on {applied}. {_WRITE_ANOTHER}")
    pending = pending_agents(vault, text)
    agents = [agent for agent in vault.config.select(only) if agent in pending]
    if not agents:
        whom = only or "any agent in the config"
        raise VaultkeeperError(f"{REVIEW_NOTE} has nothing to apply for {whom}. {_WRITE_ANOTHER}")

    model = _properties(text).get("model")  # without one, each agent's own
    found = read_lessons(vault, agents, locked.history, judge="recall" if model else None)
    boxes = _candidates(vault, found.files, model, text)
    purged = _retire(locked, found, boxes, read_choices(text), model, is_last=agents == pending)

    for agent in agents:
        if agent.name not in found.unread_agents:
            past = locked.history.of(agent)
            past.models = [*(past.models or filter(None, [agent.model])), model or agent.model or ""]
            pending.remove(agent)
    if pending:
        text = re.sub(r"(?m)^agents:[^\r\n]*", f'agents: "{_keys(pending)}"', text, count=1)
        text = re.sub(rf"\[[xX]\](?=.*`{APPLY}`)", "[ ]", text)
    else:
        today = day(locked.now)
        text = own_frontmatter("review", {"applied": today}) + callout("done", f"Applied on {today}", purged.summary)
    write_own_note(vault, REVIEW_NOTE, "review", text)
    return purged


def pending_agents(vault: Vault, text: str) -> list[Agent]:
    """Those for which this review is still open."""
    keys = _properties(text).get("agents", "").split()
    return [agent for agent in vault.config.agents if _keys([agent]) in keys]


def _retire(
    locked: Locked,
    found: Lessons,
    boxes: Mapping[str, Sequence[Candidate]],
    choices: Mapping[str, Choice],
    model: str | None,
    *,
    is_last: bool,
) -> Purged:
    """It remembers what is unticked. A tick on no rule of these agents is named once no other agent is left."""
    proposals = []
    warnings = []
    for id_, choice in choices.items():
        for candidate in boxes.get(id_, ()):
            past = candidate.file.past
            ids = {lesson.id for lesson in candidate.lessons}
            past.declined = sorted({*past.declined} - ids if choice.is_ticked else {*past.declined, *ids})
        if choice.is_ticked and id_ in boxes:
            proposals.append(proposal_for(boxes[id_], model, ()))
        elif choice.is_ticked and id_ != APPLY and is_last:
            warnings.append(choice.spared)
    retired = saved = 0
    rules = {lesson.passage.text for file in found.files for lesson in file.lessons}
    for operation in accept(locked, proposals):
        warnings += [event.message for event in operation.events]
        retired = sum(each.text in rules and each.source != each.destination for each in operation.plan.transfers)
        for change in operation.plan.changes:
            if not locked.vault.is_archived(change.path):
                saved += len(change.before or "") - len(change.after)
    return Purged(retired, saved, found.unread, warnings)


def _read(vault: Vault) -> str:
    return migrated_review(read_own_note(vault, REVIEW_NOTE, "review"))


def _properties(text: str) -> dict[str, str]:
    return own_properties(text) or {}


def _keys(agents: Sequence[Agent]) -> str:
    return " ".join(digest(agent.name, 4) for agent in agents)


def _head(agents: Sequence[Agent], model: str | None) -> str:
    properties = {"agents": _keys(agents)}
    if model:
        properties["model"] = model
    names = listed(list(dict.fromkeys(capitalised(agent.owner or agent.name) for agent in agents)))
    models = listed(list(dict.fromkeys(model or agent.model or "" for agent in agents)))
    return own_frontmatter("review", properties) + escaped(f"Rules that {names} may not need with {models}.") + "\n\n"


def _candidates(vault: Vault, files: Sequence[LessonFile], model: str | None, text: str) -> dict[str, list[Candidate]]:
    """By the id of their box."""
    boxes: dict[str, list[Candidate]] = {}
    for candidate, proposal in purge_proposals(vault, files, model)[0].items():
        boxes.setdefault(proposal.id, []).append(candidate)
    for file in files:
        if "written" in _properties(text) and not why_unchangeable(vault, file.path):
            lessons = {lesson.passage: lesson for lesson in file.lessons}
            in_runs = [e for e in file.passages if e.kind == "block" or (e in lessons and lessons[e].kind == "patch")]
            for id_, passages in boxes_of_old_review(text, _keys([file.agent]), file.path, lessons, in_runs).items():
                boxes[id_] = [Candidate(file, tuple(lessons[each] for each in passages if each in lessons), passages)]
    return boxes


def _owners_choices(vault: Vault, agents: Sequence[Agent]) -> dict[str, Choice]:
    """For a review that replaces an open one: the boxes that the owner has changed there."""
    text = _read(vault)
    changed = {id_: each for id_, each in read_choices(text).items() if each.is_changed and id_ != APPLY}
    pending = pending_agents(vault, text)
    if not changed or not pending:
        return {}
    # The boxes of an older format can't be carried over.
    if others := [capitalised(e.name) for e in pending if e not in agents or "written" in _properties(text)]:
        raise VaultkeeperError(
            f"{REVIEW_NOTE} holds your ticks for {listed(others)}, which a new review would drop. "
            "Run `vaultkeeper purge --apply` first, or delete the note."
        )
    return changed
