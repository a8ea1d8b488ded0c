"""The purge review: a note with a box for each purge proposal, and accepting those that the owner has ticked."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from html import unescape
from typing import NamedTuple

from vaultkeeper.change.apply import apply
from vaultkeeper.change.planning import plan_proposals, spared_message
from vaultkeeper.config.settings import REVIEW_NOTE, Agent
from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.features.purge.checks import why_unchangeable
from vaultkeeper.features.purge.lessons import LessonFile, Lessons, read_lessons
from vaultkeeper.features.purge.proposals import (
    Candidate,
    find_candidates,
    proposal_for,
    purge_proposals,
    retired_lessons,
)
from vaultkeeper.markdown.escape import escaped, own_frontmatter, ticked_lines, wikilink
from vaultkeeper.markdown.frontmatter import own_properties
from vaultkeeper.markdown.text import body, digest, text_lines
from vaultkeeper.note.passages import lesson_id
from vaultkeeper.vault.commit import write_own_note
from vaultkeeper.vault.folder import Vault, read_own_note
from vaultkeeper.vault.history import History
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.migrations import lessons_of_review_1
from vaultkeeper.vault.privacy import Privacy
from vaultkeeper.wording import capitalised, counted, day, excerpt, listed, quoted

_HEADING = re.compile(r"#{1,6} (.*)")
_BOX = re.compile(r"[ \t>]*+[-*+] \[.\] (.*)")
_BOX_ID = re.compile(r"\^([0-9a-f]{4})-([0-9a-f]{8}(?:-\d+)?)\b")
_AGENTS_PROPERTY = re.compile(r"^agents:[^\r\n]*", re.MULTILINE)
_TAGGED = "Tagged as patches"
_GUESSED = "Guessed to be patches"
_DECLINED = "Guesses that you left unticked before"
_WRITE_ANOTHER = "Write a new one with --to MODEL."


class _ReviewBox(NamedTuple):
    agent_key: str
    id: str  # empty if its line has lost it
    text: str
    is_ticked: bool
    is_changed: bool  # by the owner


class WrittenReview(NamedTuple):
    ticks: dict[Candidate, bool]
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


def write_review(vault: Vault, agents: Sequence[Agent], model: str, now: float) -> WrittenReview:
    """It changes no charter and no notes."""
    found = read_lessons(vault, agents, History.load(vault.state), judged=True)
    proposals, refusals = purge_proposals(vault, found.files, model, per_file=True)
    warnings = [*found.troubles, *refusals]
    ids = {candidate: box_id for file in found.files for box_id, candidate in _by_box_id(file, model).items()}
    lines: dict[str, dict[str, list[str]]] = {a.name: {_TAGGED: [], _GUESSED: [], _DECLINED: []} for a in agents}
    ticks = {}
    with vault.state.lock():
        choices = _owners_choices(vault, agents)
        for candidate in proposals:
            file = candidate.file
            if behind := [capitalised(name) for name in file.sharers if name not in lines]:
                warnings.append(f"{file.path} is shared with {listed(behind)}. What you retire from it goes for all.")
            chosen = choices.pop(ids[candidate], None)
            ticks[candidate] = chosen.is_ticked if chosen else candidate.is_tagged
            lines[file.agent.name][_group(candidate)].append(_box_lines(candidate, ids[candidate], ticks[candidate]))
        blocks = [
            f"Tick the rules that {escaped(model)} no longer needs, then run `vaultkeeper purge --apply`. Ticked rules "
            "move to the archive, and `vaultkeeper undo` brings them back. A rule tagged `#fact` is never proposed."
        ]
        for name, groups in lines.items():
            blocks.append(f"## {escaped(capitalised(name))}")
            sections = [f"### {title}\n\n" + "\n".join(own) for title, own in groups.items() if own]
            blocks += sections or ["No rule looks like a patch."]
        blocks += [escaped(gap.message) for gap in found.gaps.values()]
        head = own_frontmatter("review", {"model": model, "agents": " ".join(map(_key, agents)), "written": day(now)})
        Privacy(vault).guard_own_note(REVIEW_NOTE)
        write_own_note(vault, REVIEW_NOTE, "review", head + "\n\n".join(blocks) + "\n")
    for box in choices.values():
        if box.is_ticked:
            why = "the rule was edited or is no candidate by itself any more"
            warnings.append(f"Your tick on {quoted(box.text, 100)} is gone, as {why}.")
    return WrittenReview(ticks, found, list(dict.fromkeys(warnings)))


def apply_review(locked: Locked, only: str | None) -> Purged:
    """Retires what is ticked and unchanged since the review, and records the model as reviewed."""
    vault = locked.vault
    text = read_own_note(vault, REVIEW_NOTE, "review")
    properties = own_properties(text, "review") or {}
    model = properties.get("model")
    if not model:
        raise VaultkeeperError(f"There is no review in {REVIEW_NOTE}. Write one with `vaultkeeper purge --to MODEL`.")
    if properties.get("applied"):
        raise VaultkeeperError(f"{REVIEW_NOTE} was applied on {properties['applied']}. {_WRITE_ANOTHER}")
    pending = [agent for agent in vault.config.agents if _key(agent) in properties.get("agents", "").split()]
    agents = [agent for agent in vault.config.select(only) if agent in pending]
    if not agents:
        whom = only or "any agent in the config"
        raise VaultkeeperError(f"{REVIEW_NOTE} has nothing to apply for {whom}. {_WRITE_ANOTHER}")

    found = read_lessons(vault, agents, locked.history)
    ticked, warnings = _take_answers(locked, agents, found, model, _read_boxes(text))
    retired = saved = 0
    if proposals := [proposal_for([candidate], model, ()) for candidate in ticked]:
        operation = apply(locked, agents, partial(plan_proposals, locked, proposals))
        warnings += [event.message for event in operation.events]
        rules = {each.text for file in found.files for each in file.passages if each.is_lesson}
        retired = sum(each.text in rules and each.source != each.destination for each in operation.plan.transfers)
        for change in operation.plan.changes:
            if not vault.is_archived(change.path):
                saved += len(change.before or "") - len(change.after)
    purged = Purged(retired, saved, found.unread, warnings)

    for agent in agents:
        if agent.name not in found.unread_agents:
            past = locked.history.of(agent)
            past.models = [*(past.models or filter(None, [agent.model])), model]
            pending.remove(agent)
    if pending:
        text = _AGENTS_PROPERTY.sub(f'agents: "{" ".join(map(_key, pending))}"', text, count=1)
    else:
        today = day(locked.now)
        rest = body(text)
        head, _, closer = text.removesuffix(rest).rstrip().rpartition("\n")
        text = f'{head}\napplied: "{today}"\n{closer}\n> [!done] Applied on {today}\n> {purged.summary}\n\n{rest}'
    write_own_note(vault, REVIEW_NOTE, "review", text)
    return purged


def _take_answers(
    locked: Locked, agents: Iterable[Agent], found: Lessons, model: str, boxes: Collection[_ReviewBox]
) -> tuple[list[Candidate], list[str]]:
    """Remembers the unticked lessons. Gives the ticked candidates, and why other ticks have no effect."""
    vault = locked.vault
    present = _present(found.files, model)
    known = set(map(_key, vault.config.agents))
    ticked = []
    warnings = []
    for box in boxes:
        if box.is_ticked and box.agent_key not in known:
            why = "its agent is no longer in the config" if box.id else "its line in the review has lost its id"
            warnings.append(spared_message(box.text, why))
    for agent in agents:
        key = _key(agent)
        past = locked.history.of(agent)
        declined = set(past.declined)
        gone = {lesson.id for _, lesson in retired_lessons(vault, agent)}
        # Where the owner has copied a line, a tick wins.
        own = {box.id: box for box in sorted(boxes, key=lambda box: box.is_ticked) if box.agent_key == key}
        for box in own.values():
            meant = present.get((agent.name, box.id))
            ids = {lesson.id for lesson in meant.lessons} if meant else {box.id.partition("-")[0]}
            if not box.is_ticked:
                declined |= ids
                continue
            declined -= ids
            if meant and (refusal := why_unchangeable(vault, meant.file.path)):
                warnings.append(spared_message(box.text, refusal))
            elif meant:
                ticked.append(meant)
            elif ids <= gone:
                warnings.append(f"{quoted(box.text, 100)} was retired before.")
            elif agent.name in found.unread_agents:
                warnings.append(spared_message(box.text, "it is in no file that can be read"))
            else:
                warnings.append(spared_message(box.text, "it was edited or removed since the review"))
        past.declined = sorted(declined)
    return ticked, warnings


def _present(files: Iterable[LessonFile], model: str) -> dict[tuple[str, str], Candidate]:
    """By the agent's name and the id of a box, also in the review of an older release."""
    present = {}
    for file in files:
        by_passage = {lesson.passage: lesson for lesson in file.lessons}
        for box_id, passages in lessons_of_review_1(file.path, by_passage).items():
            present[file.agent.name, box_id] = Candidate(file, tuple(by_passage[each] for each in passages), passages)
        for box_id, candidate in _by_box_id(file, model).items():
            present[file.agent.name, box_id] = candidate
    return present


def _key(agent: Agent) -> str:
    return digest(agent.name, 4)


def _by_box_id(file: LessonFile, model: str) -> dict[str, Candidate]:
    """All that a box may stand for. Equal ones are numbered, and facts count, as one may have a patch's words."""
    singles = [Candidate(file, (lesson,), (lesson.passage,)) for lesson in file.lessons]
    runs = [each for each in find_candidates(file, model) if len(each.passages) > 1]
    copies: Counter[str] = Counter()
    found = {}
    for candidate in singles + runs:
        text_id = lesson_id(file.path, candidate.text)
        found[f"{text_id}-{copies[text_id]}".removesuffix("-0")] = candidate
        copies[text_id] += 1
    return found


def _group(candidate: Candidate) -> str:
    if candidate.is_tagged:
        return _TAGGED
    return _DECLINED if candidate.was_declined else _GUESSED


def _box_lines(candidate: Candidate, box_id: str, is_ticked: bool) -> str:
    """The further passages of a run are listed below it, so that the owner sees all that would go."""
    file, lessons, passages = candidate
    first, *others = (escaped(excerpt(passage.wording, 600)) for passage in passages)
    line = f"- [{'x' if is_ticked else ' '}] {first} · {wikilink(file.path)}, line {passages[0].line}"
    line += f" · {escaped(candidate.reason)}"
    if model := file.model_of(lessons[0]):
        line += f" · first seen under {escaped(model)}"
    if file.sharers:
        line += f" · shared with {escaped(listed([*map(capitalised, file.sharers)]))}"
    line += f" · {counted(len(candidate.text), 'character')}"
    if others:
        line += f" with the {len(others)} below"
    return "\n    - ".join([f"{line} ^{_key(file.agent)}-{box_id}", *others])


def _read_boxes(text: str) -> list[_ReviewBox]:
    boxes = []
    was_ticked = False
    for line in text_lines(body(text)):
        if heading := _HEADING.match(line):
            was_ticked = heading[1].strip() == _TAGGED
        elif box := _BOX.match(line):
            ids = _BOX_ID.findall(line) or [("", "")]
            agent_key, box_id = ids[-1]
            shown = unescape(re.sub(r"\\(.)", r"\1", box[1].partition(" · ")[0]))
            is_ticked = bool(ticked_lines(line))
            boxes.append(_ReviewBox(agent_key, box_id, shown, is_ticked, is_ticked != was_ticked))
    return boxes


def _owners_choices(vault: Vault, agents: Sequence[Agent]) -> dict[str, _ReviewBox]:
    """By id, the boxes that the owner has changed in a review that is not yet applied."""
    text = read_own_note(vault, REVIEW_NOTE, "review")
    properties = own_properties(text, "review") or {}
    if properties.get("applied"):
        return {}
    pending = properties.get("agents", "").split()
    changed = [box for box in _read_boxes(text) if box.is_changed and box.agent_key in pending]
    for other in vault.config.agents:
        if other not in agents and any(box.agent_key == _key(other) for box in changed):
            raise VaultkeeperError(
                f"{REVIEW_NOTE} holds your ticks for {capitalised(other.name)}, which a new review would drop. "
                "Run `vaultkeeper purge --apply` first, or delete the note."
            )
    return {box.id: box for box in changed}
