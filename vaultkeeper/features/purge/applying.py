"""Retiring the lessons that are ticked in the review, if they are unchanged since it was written."""

from typing import NamedTuple

from vaultkeeper.change.apply import apply
from vaultkeeper.change.operation import Operation
from vaultkeeper.change.planning import operation_of, planned_moves, spared_message
from vaultkeeper.config.settings import REVIEW_NOTE, Agent
from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.features.purge.lessons import Candidate, Lesson, find_candidates
from vaultkeeper.features.purge.offers import Target
from vaultkeeper.features.purge.reading import Lessons, numbered, read_lessons, why_unchangeable
from vaultkeeper.features.purge.retiring import retired_lessons, retiring_moves
from vaultkeeper.features.purge.review import Review, agent_key, render_applied, render_pending, review_in
from vaultkeeper.note.moves import Planned
from vaultkeeper.note.passages import addresses, lesson_id
from vaultkeeper.vault.commit import write_own_note
from vaultkeeper.vault.folder import Vault, read_own_note
from vaultkeeper.vault.locked import Locked
from vaultkeeper.wording import counted, day, quoted


class Purge(NamedTuple):
    retired: int
    saved: int  # characters
    unread: list[str]
    warnings: list[str]

    @property
    def summary(self) -> str:
        return f"Retired {counted(self.retired, 'lesson')}, which saves {counted(self.saved, 'character')}."


class _Share(NamedTuple):
    """One agent's part of a purge."""

    agent: Agent
    unread: list[str]
    targets: list[Target]
    spared: list[str]  # each with its reason
    answers: dict[str, bool]  # whether it is ticked, by lesson id


def apply_review(locked: Locked, only: str | None) -> Purge:
    vault = locked.vault
    shares: list[_Share] = []
    plans: list[Planned] = []
    text = read_own_note(vault, REVIEW_NOTE, "review")
    review = _open_review(text)
    agents = _reviewed(vault, review, only)

    def plan() -> Operation:
        shares[:] = [_choose(locked, review, agent) for agent in agents]
        targets = [target for share in shares for target in share.targets]
        plans.append(planned_moves(locked, retiring_moves(targets, agents, locked.history, review.model)))
        operation = operation_of("purge", plans[-1], "Retired text", "passage", locked)

        def remember() -> None:
            for share in shares:
                _remember(locked, share, review.model)
            operation.afterwards()

        return operation._replace(events=(), afterwards=remember)

    apply(locked, agents, plan)
    planned = plans[-1]
    givers = [change for change in planned.plan.changes if not vault.is_archived(change.path)]
    purge = Purge(
        sum(passage.is_lesson for passage in planned.retired),
        sum(len(change.before or "") - len(change.after) for change in givers),
        [message for share in shares for message in share.unread],
        [*_unclaimed(vault, review), *(message for share in shares for message in share.spared)],
    )
    purge.warnings.extend(spared_message(passage.wording, why) for passage, why in planned.spared)
    done = {share.agent.name for share in shares if not share.unread}
    pending = [agent.name for agent in _reviewed(vault, review, None) if agent.name not in done]
    marked = render_pending(text, pending) if pending else render_applied(text, day(locked.now), purge.summary)
    write_own_note(vault, REVIEW_NOTE, "review", marked)
    return purge


def _open_review(text: str) -> Review:
    review = review_in(text)
    if review is None:
        raise VaultkeeperError(f"There is no review in {REVIEW_NOTE}. Write one with `vaultkeeper purge --to MODEL`.")
    if review.applied:
        raise VaultkeeperError(f"{REVIEW_NOTE} was applied on {review.applied}. Write a new one with --to MODEL.")
    return review


def _reviewed(vault: Vault, review: Review, only: str | None) -> list[Agent]:
    if agents := [agent for agent in vault.config.select(only) if agent_key(agent.name) in review.agent_keys]:
        return agents
    raise VaultkeeperError(
        f"{REVIEW_NOTE} has nothing to apply for {only or 'any agent in the config'}. Write a new one with --to MODEL."
    )


def _unclaimed(vault: Vault, review: Review) -> list[str]:
    known = {agent_key(agent.name) for agent in vault.config.agents}
    orphans = [box.text for box in review.boxes if box.ticked and box.agent_key not in known]
    return [
        *(spared_message(text, "its line in the review has lost its id") for text in review.unmatched),
        *(spared_message(text, "its agent is no longer in the config") for text in orphans),
    ]


def _choose(locked: Locked, review: Review, agent: Agent) -> _Share:
    vault, found = locked.vault, read_lessons(locked.vault, agent, locked.history)
    share, present = _Share(agent, found.unread, [], [], {}), _by_box(found, review.model)
    address = {part: name for parts in found.parts.values() for part, name in addresses(parts).items()}
    gone_before = {each.id for each in retired_lessons(vault, agent)}
    boxes = sorted(review.boxes_of(agent.name), key=lambda box: box.ticked)
    for key, box in {(box.lesson_id, box.copy): box for box in boxes}.items():
        candidate = present.get(key)
        ids = [lesson.id for lesson in candidate.lessons] if candidate else [box.lesson_id]
        share.answers.update(dict.fromkeys(ids, box.ticked))
        if not box.ticked:
            continue
        if candidate and (why := why_unchangeable(vault, candidate.path)):
            share.spared.append(spared_message(box.text, why))
        elif candidate:
            share.targets.append(Target(agent.name, candidate.path, [address[part] for part in candidate.parts]))
        elif box.lesson_id in gone_before:
            share.spared.append(f"{quoted(box.text, 100)} was retired before.")
        else:
            why = "it is in no file that can be read" if found.unread else "it was edited or removed since the review"
            share.spared.append(spared_message(box.text, why))
    return share


def _by_box(found: Lessons, model: str) -> dict[tuple[str, int], Candidate]:
    """All that a box may stand for: a run, one lesson, or the lines that an earlier release took for one."""
    uncut: dict[str, list[Lesson]] = {}
    for lesson in (lesson for lesson in found.lessons if lesson.part.uncut != lesson.text):
        pieces = uncut.setdefault(lesson_id(lesson.path, lesson.part.uncut), [])
        pieces += [lesson] if not pieces or pieces[-1].part.end == lesson.part.start else []
    runs = (run for path in found.texts for run in find_candidates(found.of(path), model) if len(run.parts) > 1)
    return {
        **{(id_, 0): Candidate(pieces, [each.part for each in pieces]) for id_, pieces in uncut.items()},
        **{(lesson.id, copy): Candidate([lesson], [lesson.part]) for lesson, copy in numbered(found.lessons)},
        **{(run.id, copy): run for run, copy in numbered(runs)},
    }


def _remember(locked: Locked, share: _Share, model: str) -> None:
    past = locked.history.of(share.agent)
    past.declined = sorted(each for each in {*past.declined, *share.answers} if not share.answers.get(each))
    if not share.unread:
        past.models = [*(past.models or filter(None, [share.agent.model])), model]
