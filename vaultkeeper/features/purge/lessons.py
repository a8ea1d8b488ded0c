"""Finds the rules in a charter or in durable sections, and says of each whether it is a patch or a fact.

What the owner is asked about: one patch, or a run or a section of them.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

from vaultkeeper.features.purge.patches import guess_patch, guess_patches, shows_wrong_answers
from vaultkeeper.language.headings import (
    heading_role,
)
from vaultkeeper.language.marks import LessonKind, find_tags, same_model
from vaultkeeper.markdown.text import LIST_MARK, digest
from vaultkeeper.note.passages import Passage, lesson_id
from vaultkeeper.wording import quoted

LessonSource = Literal["tag", "guess"]
Ranges = Sequence[tuple[int, int]] | None  # of offsets; None for all the text

_CHILD = re.compile(rf"\n[ \t]++{LIST_MARK}[ \t]")
_UNINDENTED_LINE = re.compile(r"\n([^\s>])")


@dataclass(frozen=True, slots=True)
class Lesson:
    """A list item with its children, a paragraph or a lead-in."""

    path: str
    part: Passage
    kind: LessonKind
    source: LessonSource
    reason: str
    model: str | None = None  # the model that a tagged patch was written for
    is_from_judge: bool = False  # only the judge calls it a patch, or a repeat of another lesson

    @property
    def line(self) -> int:
        return self.part.line

    @property
    def text(self) -> str:
        return self.part.text

    @property
    def id(self) -> str:
        return lesson_id(self.path, self.text)

    @property
    def ids(self) -> set[str]:
        """All by which it may be stored."""
        return {self.id, lesson_id(self.path, self.part.uncut)}

    def is_due(self, model: str | None) -> bool:
        """Whether it is to be offered on a change to this model."""
        is_for_model = model and self.model and same_model(self.model, model)
        return self.is_from_judge or (self.kind == "patch" and not is_for_model)


class _Verdict(NamedTuple):
    kind: LessonKind
    source: LessonSource
    reason: str
    model: str | None = None


def classify(path: str, parts: Sequence[Passage]) -> list[Lesson]:
    rules = [part for part in parts if part.is_lesson]
    guesses = guess_patches(rules)
    verdicts: dict[Passage, _Verdict] = {}
    for part in rules:
        verdicts[part] = _by_tags(part, verdicts) or _by_guess(part, guesses.get(part))
    for part in reversed(rules):
        if verdicts[part].kind == "patch" and (why := _why_needed(part, verdicts)):
            verdicts[part] = _Verdict("fact", "guess", why)
    return [Lesson(path, part, *verdicts[part]) for part in rules]


def within(parts: Sequence[Passage], ranges: Ranges) -> list[Passage]:
    if ranges is None:
        return list(parts)
    starts = [part.start for part in parts]
    spans = (range(bisect_right(starts, start - 1), bisect_right(starts, end - 1)) for start, end in ranges)
    return [parts[number] for number in sorted({number for span in spans for number in span})]


def is_under_ruling(part: Passage) -> bool:
    return "decisions" in map(heading_role, part.headings)


def _by_tags(part: Passage, above: Mapping[Passage, _Verdict]) -> _Verdict | None:
    tags, child = find_tags(part.text), _CHILD.search(part.text)
    if any(tag.kind == "fact" for tag in tags):
        return _Verdict("fact", "tag", "tagged #fact")
    if own_tags := [tag for tag in tags if not child or tag.start < child.start()]:
        model = next((tag.model for tag in reversed(own_tags) if tag.model), None)
        if any(not letter.islower() for letter in _UNINDENTED_LINE.findall(part.text)):
            return _Verdict("patch", "guess", "the tag #patch may be meant for only one of its lines", model)
        return _Verdict("patch", "tag", f"tagged #patch/{model}" if model else "tagged #patch", model)
    lead_in = above.get(part.parent) if part.parent else None
    if lead_in and lead_in.source == "tag" and (part.kind == "item" or lead_in.kind == "fact"):
        return lead_in._replace(reason=f"its lead-in is tagged #{lead_in.kind}")
    if tags and not is_under_ruling(part):
        # A tagged patch is ticked for retiring, and would take its untagged parent and siblings with it.
        return _Verdict("patch", "guess", "only a sub-item is tagged #patch")
    return None


def _by_guess(part: Passage, reason: str | None) -> _Verdict:
    if ruling := next((title for title in part.headings if heading_role(title) == "decisions"), None):
        return _Verdict("fact", "guess", f"under the heading {quoted(ruling)}")
    return _Verdict("patch", "guess", reason) if reason else _Verdict("fact", "guess", "no clear sign of a patch")


def _why_needed(part: Passage, verdicts: Mapping[Passage, _Verdict]) -> str | None:
    """A lead-in can only go with all that it introduces."""
    takes_blocks = verdicts[part].source == "tag" or any(map(shows_wrong_answers, [*part.ancestors(), part]))
    for child in part.children:
        verdict = verdicts.get(child)
        if not (verdict.kind == "patch" if verdict else takes_blocks and child.kind == "block"):
            return f"it introduces line {child.line}, which is no patch"
    return None


# Fewer rules that each stand on their own are easier to answer one by one.
_SHORTEST_RUN = 3


class Candidate(NamedTuple):
    lessons: Sequence[Lesson]
    parts: Sequence[Passage]  # with their examples. The headings and lead-ins that they leave empty go too

    @property
    def path(self) -> str:
        return self.lessons[0].path

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)

    @property
    def id(self) -> str:
        """Of a single lesson, it is that lesson's."""
        return lesson_id(self.path, self.text)

    @property
    def key(self) -> str:
        """The same in every file that says it."""
        return digest("\n".join(part.wording for part in self.parts))

    @property
    def reason(self) -> str:
        """That of a rule whose own words gave it away says most."""
        return next((each for each in self.lessons if guess_patch(each.part.wording)), self.lessons[0]).reason

    @property
    def is_tagged(self) -> bool:
        return all(lesson.source == "tag" for lesson in self.lessons)


def find_candidates(
    lessons: Sequence[Lesson], model: str | None, is_shared: Callable[[Lesson], bool] = lambda _: False
) -> list[Candidate]:
    """Of one file's lessons, those that are due for this model. A rule that `is_shared` is asked about by itself."""
    due = {lesson.part: lesson for lesson in lessons if lesson.is_due(model)}
    roots = dict.fromkeys((part.ancestors() or [part])[0] for part in (lesson.part for lesson in lessons))
    found = []
    for run in _runs([*roots], due, _all_guessed(roots, due)):
        parts = [each for part in run for each in part.family() if each in due or each.kind == "block"]
        own = [due[part] for part in parts if part in due]
        stand_alone = all(part in due and not part.children and guess_patch(part.wording) for part in parts)
        if stand_alone and (len(own) < _SHORTEST_RUN or any(map(is_shared, own))):
            found += [Candidate([lesson], [lesson.part]) for lesson in own]
        elif own:
            found.append(Candidate(own, parts))
    return found


def _runs(
    siblings: Sequence[Passage], due: Mapping[Passage, Lesson], guessed: Collection[Passage]
) -> Iterator[list[Passage]]:
    for is_guessed, group in groupby(siblings, key=guessed.__contains__):
        run = list(group)
        if is_guessed:
            yield [part for part in run if part.kind != "heading"]
            yield from ([part] for part in run if part.kind == "heading")
            continue
        for part in run:
            is_whole = part in due and all(each in due for each in part.family() if each.is_lesson)
            yield from [[part]] if is_whole else _runs(part.children, due, guessed)


def _all_guessed(roots: Iterable[Passage], due: Mapping[Passage, Lesson]) -> set[Passage]:
    """The parts that hold nothing but guessed patches, their introductions and their examples."""
    found: set[Passage] = set()
    for part in reversed([each for root in roots for each in root.family()]):
        content = [child for child in part.children if child.kind not in ("block", "divider")]
        if part in due:
            is_guessed = due[part].source == "guess" and not due[part].is_from_judge
        else:
            is_guessed = bool(content) and part.kind in ("heading", "title", "lead-in")
        blocks = [child for child in part.children if child.kind == "block"]
        if is_guessed and found.issuperset(content) and (not blocks or part in due or shows_wrong_answers(part)):
            found |= {part, *blocks}
    return found
