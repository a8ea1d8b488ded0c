"""The format of the purge review, in which the owner ticks the lessons to retire.

Writing the review that proposes which patches to retire, and reading it. It changes no charter and no notes.
"""

import re
from collections.abc import Callable, Sequence
from html import unescape
from typing import NamedTuple

from vaultkeeper.config.settings import REVIEW_NOTE, Agent
from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.features.purge.lessons import Candidate
from vaultkeeper.features.purge.reading import Lessons, model_of, numbered, read_lessons
from vaultkeeper.features.purge.retiring import Retirable, find_retirable, was_declined
from vaultkeeper.inbox.ticks import ticked_lines
from vaultkeeper.markdown.escape import escaped, own_frontmatter, wikilink
from vaultkeeper.markdown.frontmatter import own_properties
from vaultkeeper.markdown.text import body, digest, text_lines
from vaultkeeper.note.passages import Passage
from vaultkeeper.vault.commit import write_own_note
from vaultkeeper.vault.folder import Vault, read_own_note
from vaultkeeper.vault.history import History
from vaultkeeper.vault.privacy import Privacy
from vaultkeeper.wording import capitalised, counted, day, excerpt, listed, quoted

_HEADING = re.compile(r"#{1,6} (.*)")
_BOX = re.compile(r"[ \t>]*+[-*+] \[.\] (.*)")
_AGENTS_PROPERTY = re.compile(r"^agents:[^\r\n]*", re.MULTILINE)
_BOX_ID = re.compile(r"\^([0-9a-f]{4})-([0-9a-f]{8})(?:-(\d+))?\b")
_GROUPS = {
    "tag": "Tagged as patches",
    "guess": "Guessed to be patches",
    "declined": "Guesses that you left unticked before",
}


class Question(NamedTuple):
    agent: str
    candidate: Candidate
    copy: int  # which of the file's equal candidates it is
    group: str  # a key of _GROUPS
    ticked: bool
    first_model: str | None
    sharers: Sequence[str]  # the other agents that are given its file


class Box(NamedTuple):
    agent_key: str
    lesson_id: str
    copy: int
    ticked: bool
    is_changed: bool  # by the owner
    text: str


class Review(NamedTuple):
    model: str
    agent_keys: Sequence[str]  # of the agents for which it is still to be applied
    boxes: Sequence[Box]
    unmatched: Sequence[str]  # ticked lines that have lost their id
    applied: str | None

    def boxes_of(self, agent: str) -> list[Box]:
        key = agent_key(agent)
        return [box for box in self.boxes if box.agent_key == key]


def agent_key(name: str) -> str:
    return digest(name, 4)


def render_review(
    model: str, agents: Sequence[str], questions: Sequence[Question], remarks: Sequence[str], today: str
) -> str:
    properties = {"model": model, "agents": " ".join(map(agent_key, agents)), "written": today}
    blocks = [
        f"Tick the rules that {escaped(model)} no longer needs, then run `vaultkeeper purge --apply`. Ticked rules "
        "move to the archive, and `vaultkeeper undo` brings them back. A rule tagged `#fact` is never proposed."
    ]
    for agent in agents:
        own = [question for question in questions if question.agent == agent]
        blocks += [f"## {escaped(capitalised(agent))}"] + ([] if own else ["No rule looks like a patch."])
        for group, title in _GROUPS.items():
            if lines := [_box(question) for question in own if question.group == group]:
                blocks += [f"### {title}", "\n".join(lines)]
    return own_frontmatter("review", properties) + "\n\n".join([*blocks, *map(escaped, remarks)]) + "\n"


def render_pending(review: str, agents: Sequence[str]) -> str:
    """For a review that is applied for all but these agents."""
    return _AGENTS_PROPERTY.sub(f'agents: "{" ".join(map(agent_key, agents))}"', review, count=1)


def render_applied(review: str, today: str, summary: str) -> str:
    rest = body(review)
    properties, _, closer = review.removesuffix(rest).rstrip().rpartition("\n")
    return f'{properties}\napplied: "{today}"\n{closer}\n> [!done] Applied on {today}\n> {escaped(summary)}\n\n{rest}'


def read_review(text: str, ticked_lines: Callable[[str], list[str]]) -> Review | None:
    properties = own_properties(text, "review") or {}
    if not properties.get("model"):
        return None
    boxes, unmatched, was_ticked = [], [], False
    for line in text_lines(body(text)):
        if heading := _HEADING.match(line):
            was_ticked = heading[1].strip() == _GROUPS["tag"]
        if not (box := _BOX.match(line)):
            continue
        ticked, shown = bool(ticked_lines(line)), unescape(re.sub(r"\\(.)", r"\1", box[1].partition(" · ")[0]))
        if ids := _BOX_ID.findall(line):
            key, lesson_id, copy = ids[-1]
            boxes.append(Box(key, lesson_id, int(copy or 0), ticked, ticked != was_ticked, shown))
        elif ticked:
            unmatched.append(shown)
    agent_keys = properties.get("agents", "").split()
    return Review(properties["model"], agent_keys, boxes, unmatched, properties.get("applied"))


def _box(question: Question) -> str:
    """The further parts of a run are listed below it, so that the owner sees all that would go."""
    candidate = question.candidate
    first, *others = (escaped(excerpt(part.wording, 600)) for part in candidate.parts)
    facts = [
        first,
        f"{wikilink(candidate.path)}, line {candidate.parts[0].line}",
        escaped(candidate.reason),
        *([f"first seen under {escaped(question.first_model)}"] if question.first_model else []),
        *([f"shared with {escaped(listed([*map(capitalised, question.sharers)]))}"] if question.sharers else []),
        counted(len(candidate.text), "character") + (f" with the {len(others)} below" if others else ""),
    ]
    box_id = f"^{agent_key(question.agent)}-{candidate.id}" + (f"-{question.copy}" if question.copy else "")
    box = f"- [{'x' if question.ticked else ' '}] {' · '.join(facts)} {box_id}"
    return "\n    - ".join([box, *others])


class WrittenReview(NamedTuple):
    questions: list[Question]
    not_examined: list[str]
    unread: list[str]
    warnings: list[str]


def write_review(vault: Vault, agents: Sequence[Agent], model: str, now: float) -> WrittenReview:
    history, names = History.load(vault.state), [agent.name for agent in agents]
    found = [(agent, read_lessons(vault, agent, history, judged=True), model) for agent in agents]
    retirable, not_offered = find_retirable(vault, found)
    warnings = list(not_offered)
    for each in retirable:
        if behind := [capitalised(name) for name in each.sharers if name not in names]:
            warnings.append(
                f"{each.target.path} is shared with {listed(behind)}. What you retire from it goes for all."
            )
    copies = _copies(retirable, [lessons for _, lessons, _ in found])
    not_examined = list(dict.fromkeys(gap.message for _, lessons, _ in found for gap in lessons.gaps))
    with vault.state.lock():
        choices, questions = _owners_choices(vault, agents), []
        for each in retirable:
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


def _copies(retirable: Sequence[Retirable], found: Sequence[Lessons]) -> dict[Passage, int]:
    """By its first part. A single lesson counts among all the lessons, as a fact may have the same words."""
    of_runs = {
        run.parts[0]: copy for run, copy in numbered(e.candidate for e in retirable if len(e.candidate.parts) > 1)
    }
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
