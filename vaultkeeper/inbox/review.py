"""The purge review: whom it is for, and retiring what is ticked in it. A model change or `purge --to` writes it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from vaultkeeper.config.settings import REVIEW_NOTE, Agent
from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.features.purge.checks import due_agents, why_unchangeable
from vaultkeeper.features.purge.lessons import LessonFile, Lessons, read_lessons
from vaultkeeper.features.purge.proposals import Candidate, proposal_for, purge_proposals
from vaultkeeper.inbox.choices import APPLY, Page, read_choices
from vaultkeeper.inbox.status_note import read_ticks
from vaultkeeper.inbox.ticks import accept
from vaultkeeper.markdown.escape import escaped, own_frontmatter
from vaultkeeper.markdown.frontmatter import own_properties
from vaultkeeper.markdown.text import digest
from vaultkeeper.report import Proposal
from vaultkeeper.vault.commit import write_own_note
from vaultkeeper.vault.folder import Vault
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


class Review(Page):
    def __init__(self, vault: Vault) -> None:
        super().__init__(vault, REVIEW_NOTE)
        self.text = migrated_review(self.text)
        self.properties = own_properties(self.text) or {}
        self.model = self.properties.get("model")  # that the owner has asked about; without one, each agent's own
        self.is_migrated = "written" in self.properties
        keys = self.properties.get("agents", "").split()
        self.pending = [agent for agent in vault.config.agents if _keys([agent]) in keys]  # it is open for them
        self.choices = read_choices(self.text) if self.pending else {}

    def replace(self, agents: Sequence[Agent], model: str, proposals: Sequence[Proposal]) -> None:
        """By a new review, which takes over the boxes that the owner has changed."""
        changed = {id_: each for id_, each in self.choices.items() if each.is_changed and id_ != APPLY}
        others = [capitalised(each.name) for each in self.pending if each not in agents or self.is_migrated]
        if changed and others:
            raise VaultkeeperError(
                f"{REVIEW_NOTE} holds your ticks for {listed(others)}, which a new review would drop. "
                "Run `vaultkeeper purge --apply` first, or delete the note."
            )
        self.draw(_head(agents, model), proposals, changed)

    def candidates(self, files: Sequence[LessonFile]) -> dict[str, list[Candidate]]:
        """By the id of their box."""
        boxes: dict[str, list[Candidate]] = {}
        for candidate, proposal in purge_proposals(self.vault, files, self.model)[0].items():
            boxes.setdefault(proposal.id, []).append(candidate)
        for file in files:
            if self.is_migrated and not why_unchangeable(self.vault, file.path):
                lessons = {lesson.passage: lesson for lesson in file.lessons}
                runs = [e for e in file.passages if e.kind == "block" or (e in lessons and lessons[e].kind == "patch")]
                for id_, unit in boxes_of_old_review(self.text, _keys([file.agent]), file.path, lessons, runs).items():
                    boxes[id_] = [Candidate(file, tuple(lessons[each] for each in unit if each in lessons), unit)]
        return boxes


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
        review = Review(vault)
        review.replace(agents, model, list(proposals.values()))
    ticked = read_ticks(review.text)
    return WrittenReview([id_ in ticked for id_ in proposals], found, warnings + review.spared(proposals))


def draw_review(locked: Locked, proposals: Sequence[Proposal]) -> None:
    """In a pass. One that the owner has asked for stays, unless another model is due."""
    review = Review(locked.vault)
    agents = due_agents(locked.vault.config.agents, locked.history)
    if not review.model:
        review.draw(_head(agents or review.pending, ""), proposals, review.choices)
    elif proposals and not any(same_model(e.model or "", review.model) for e in agents if e in review.pending):
        review.replace(agents, "", proposals)


def apply_review(locked: Locked, only: str | None) -> Purged:
    """Retires what is ticked and unchanged since the review, and records the model as reviewed."""
    vault = locked.vault
    review = Review(vault)
    if not review.text:
        raise VaultkeeperError(f"There is no review in {REVIEW_NOTE}. Write one with `vaultkeeper purge --to MODEL`.")
    if applied := review.properties.get("applied"):
        raise VaultkeeperError(f"{REVIEW_NOTE} was applied on {applied}. {_WRITE_ANOTHER}")
    agents = [agent for agent in vault.config.select(only) if agent in review.pending]
    if not agents:
        whom = only or "any agent in the config"
        raise VaultkeeperError(f"{REVIEW_NOTE} has nothing to apply for {whom}. {_WRITE_ANOTHER}")

    found = read_lessons(vault, agents, locked.history, judge="recall" if review.model else None)
    purged = _retire(locked, review, found, is_last=agents == review.pending)
    for agent in agents:
        if agent.name not in found.unread_agents:
            past = locked.history.of(agent)
            past.models = [*(past.models or filter(None, [agent.model])), review.model or agent.model or ""]
            review.pending.remove(agent)
    if review.pending:
        text = re.sub(r"(?m)^agents:[^\r\n]*", f'agents: "{_keys(review.pending)}"', review.text, count=1)
        text = re.sub(rf"\[[xX]\](?=.*`{APPLY}`)", "[ ]", text)
    else:
        today = day(locked.now)
        text = own_frontmatter("review", {"applied": today}) + f"> [!done] Applied on {today}\n> {purged.summary}\n"
    write_own_note(vault, REVIEW_NOTE, "review", text)
    return purged


def _retire(locked: Locked, review: Review, found: Lessons, *, is_last: bool) -> Purged:
    """It remembers what is unticked. A tick on no rule of these agents is named once no other agent is left."""
    boxes = review.candidates(found.files)
    proposals = []
    for id_, choice in review.choices.items():
        for file, lessons, _ in boxes.get(id_, ()):
            ids = {lesson.id for lesson in lessons}
            declined = set(file.past.declined)
            file.past.declined = sorted(declined - ids if choice.is_ticked else declined | ids)
        if choice.is_ticked and id_ in boxes:
            proposals.append(proposal_for(boxes[id_], review.model, ()))
    warnings = review.spared(boxes) if is_last else []
    retired = saved = 0
    rules = {lesson.passage.text for file in found.files for lesson in file.lessons}
    for operation in accept(locked, proposals):
        warnings += [event.message for event in operation.events]
        retired += sum(each.text in rules and each.source != each.destination for each in operation.plan.transfers)
        for change in operation.plan.changes:
            if not locked.vault.is_archived(change.path):
                saved += len(change.before or "") - len(change.after)
    return Purged(retired, saved, found.unread, warnings)


def _keys(agents: Sequence[Agent]) -> str:
    return " ".join(digest(agent.name, 4) for agent in agents)


def _head(agents: Sequence[Agent], model: str) -> str:
    properties = {"agents": _keys(agents)}
    if model:
        properties["model"] = model
    names = listed(list(dict.fromkeys(capitalised(agent.owner or agent.name) for agent in agents)))
    models = listed(list(dict.fromkeys(model or agent.model or "" for agent in agents)))
    return own_frontmatter("review", properties) + escaped(f"Rules that {names} may not need with {models}.") + "\n\n"
