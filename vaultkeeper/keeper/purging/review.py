"""Writing the review that proposes which patches to retire, and reading it. It changes no charter and no notes."""

from collections.abc import Sequence
from typing import NamedTuple

from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.keeper.answers import ticked_lines
from vaultkeeper.keeper.history import History
from vaultkeeper.keeper.purging.lessons import Lessons, model_of, numbered, read_lessons
from vaultkeeper.keeper.purging.offering import Held, held_candidates, was_declined
from vaultkeeper.memory.lessons.parts import Part
from vaultkeeper.memory.lessons.review import Box, Question, Review, agent_key, read_review, render_review
from vaultkeeper.vault.commit import write_own_note
from vaultkeeper.vault.config.settings import REVIEW_NOTE, Agent
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.own_notes import read_own_note
from vaultkeeper.vault.privacy import Privacy
from vaultkeeper.wording import capitalised, day, listed, quoted


class WrittenReview(NamedTuple):
    questions: list[Question]
    not_examined: list[str]
    unread: list[str]
    warnings: list[str]


def write_review(vault: Vault, agents: Sequence[Agent], model: str, now: float) -> WrittenReview:
    history, names = History.load(vault.state), [agent.name for agent in agents]
    found = [(agent, read_lessons(vault, agent, history, judged=True), model) for agent in agents]
    held, not_offered = held_candidates(vault, found)
    warnings = list(not_offered)
    for each in held:
        if behind := [capitalised(name) for name in each.sharers if name not in names]:
            warnings.append(
                f"{each.target.path} is shared with {listed(behind)}. What you retire from it goes for all."
            )
    copies = _copies(held, [lessons for _, lessons, _ in found])
    not_examined = list(dict.fromkeys(gap.message for _, lessons, _ in found for gap in lessons.gaps))
    with vault.state.lock():
        choices, questions = _owners_choices(vault, agents), []
        for each in held:
            candidate, copy = each.candidate, copies[each.candidate.parts[0]]
            group = "tag" if candidate.is_tagged else "declined" if was_declined(each, history) else "guess"
            chosen = choices.pop((candidate.id, copy), None)
            ticked, since = (
                chosen.ticked if chosen else group == "tag",
                model_of(candidate.lessons[0], history.of(each.agent)),
            )
            questions.append(Question(each.agent.name, candidate, copy, group, ticked, since, each.sharers))
        Privacy(vault).guard_own_note(REVIEW_NOTE)
        write_own_note(vault, REVIEW_NOTE, "review", render_review(model, names, questions, not_examined, day(now)))
    lapsed = [
        f"Your tick on {quoted(box.text, 100)} is gone, as the rule was edited or is no candidate by itself any more."
        for box in choices.values()
        if box.ticked
    ]
    troubles = (trouble for _, lessons, _ in found for trouble in lessons.troubles)
    unread = [message for _, lessons, _ in found for message in lessons.unread]
    return WrittenReview(questions, not_examined, unread, [*dict.fromkeys([*troubles, *warnings]), *lapsed])


def review_in(text: str) -> Review | None:
    return read_review(text, ticked_lines)


def _copies(held: Sequence[Held], found: Sequence[Lessons]) -> dict[Part, int]:
    """By its first part. A single lesson counts among all the lessons, as a fact may have the same words."""
    of_runs = {run.parts[0]: copy for run, copy in numbered(e.candidate for e in held if len(e.candidate.parts) > 1)}
    return {lesson.part: copy for each in found for lesson, copy in numbered(each.lessons)} | of_runs


def _owners_choices(vault: Vault, agents: Sequence[Agent]) -> dict[tuple[str, int], Box]:
    """The boxes that the owner has changed in a review that is not yet applied."""
    review = review_in(read_own_note(vault, REVIEW_NOTE, "review"))
    if review is None or review.applied:
        return {}
    changed = [box for box in review.boxes if box.is_changed and box.agent_key in review.agent_keys]
    for other in vault.config.agents:
        if other not in agents and any(box.agent_key == agent_key(other.name) for box in changed):
            raise VaultkeeperError(
                f"{REVIEW_NOTE} holds your ticks for {capitalised(other.name)}, which a new review would drop. "
                "Run `vaultkeeper purge --apply` first, or delete the note."
            )
    return {(box.lesson_id, box.copy): box for box in changed}
