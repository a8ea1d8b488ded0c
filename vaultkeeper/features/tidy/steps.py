"""The steps that would bring a file under budget, as proposals, and which of them to suggest."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from vaultkeeper.config.settings import Agent
from vaultkeeper.features.tidy.checks import MemoryFile
from vaultkeeper.features.tidy.grading import Grade, carries_rule, grade, grade_needless
from vaultkeeper.language.headings import heading_role, is_calendar, priority, when_to_read
from vaultkeeper.language.stamps import around_date, read_stamp
from vaultkeeper.markdown.escape import pointer_line
from vaultkeeper.note.archive import Archive
from vaultkeeper.note.budget import load_of
from vaultkeeper.note.links import pointer_words, read_pointers, short_name
from vaultkeeper.note.model import Entry, Move, ToArchive, ToTopic
from vaultkeeper.note.moves import BLANK_LINES, charter_outline, with_rolling
from vaultkeeper.note.order import movable
from vaultkeeper.note.outline import read_outline
from vaultkeeper.note.passages import Passage, addresses, read_passages
from vaultkeeper.note.rulings import rulings_in
from vaultkeeper.note.take_out import between, blank_runs, fixed_passages, holders, section_at, with_emptied
from vaultkeeper.report import Proposal, problem_id
from vaultkeeper.wording import counted, listed, quoted, quoted_passage

_FEWEST_ENTRIES = 6
_MOSTLY = 0.8
_FITS = 1.05  # of the budget; markers and dividers leave too, and are not counted
_ROOMY = 0.7  # of the budget; well below CROWDED, so that the next few rulings don't call for another tidy
_ROOM_FOR_POINTER = 400  # the budget has this much for each pointer, so that pointers never crowd the note
_SMALLEST_TOPIC = 200  # characters
_SHARED_TOPIC = "Other sections"  # it has no one subject, so it is never suggested
_NOUNS = {
    Grade.REPEATED: "repeat",
    Grade.SUPERSEDED: "superseded ruling",
    Grade.FINISHED: "closed item",
    Grade.RULE: "rule",
}
_SHAPES = {"table": "table", "code": "code block"}
_REMARKS = {
    Grade.FINISHED: "",
    Grade.REFERENCE: "",
    Grade.UNKNOWN: ", such as {}, which may hold rules",
    Grade.ENTRIES: ", although they may hold rulings, open work or the latest news",
    Grade.NEEDED: ", such as {}, which the agent may need on every turn",
    Grade.RULE: ", such as {}, which would no longer be in the prompt",
}


class _Step(NamedTuple):
    grade: Grade
    proposal: Proposal
    freed: str  # the text that leaves, with blank lines and emptied headings
    topic: ToTopic | None = None


def tidy_proposals(agent: Agent, file: MemoryFile, archive: Archive, declined: Collection[str]) -> list[Proposal]:
    """For a file that has room, only those about repeats and superseded rulings."""
    tidy = _Tidy(agent, file, archive)
    if file.is_crowded:
        return tidy.choose(tidy.all_steps(declined))
    return [step.proposal for step in tidy.passage_steps(tidy.needless())]


class _Tidy:
    def __init__(self, agent: Agent, file: MemoryFile, archive: Archive) -> None:
        self.agent = agent
        self.file = file
        self.archive = archive
        self.outline = file.outline or charter_outline(read_outline(file.text))
        self.passages = read_passages(file.text)
        self.addresses = addresses(self.passages)
        self.sections = {passage: section_at(self.outline, passage.start) for passage in self.passages}
        self.fixed = fixed_passages(file.path, file.text, self.passages, file.linked)
        self.topics = {each.start: archive.topic_of(each.file_name) for each in read_pointers(file.text)}  # by pointer

    def needless(self) -> dict[Passage, Grade]:
        durable = [each for each in self.passages if self.sections[each].kind == "durable" and self._can_move(each)]
        return grade_needless(self.sections, durable)

    def all_steps(self, declined: Collection[str]) -> list[_Step]:
        """From the safest to the boldest. No two concern the same text."""
        steps = [step for step in self._unmarked_logs() if step.proposal.id not in declined]
        new_logs = {step.proposal.text for step in steps}
        grades = grade(self.passages) | self.needless()
        for passage, section in self.sections.items():
            if section.marker in new_logs or (section.kind == "rolling" and passage.block.kind == "table"):
                grades.pop(passage, None)
            elif section.kind == "rolling" and passage in grades:  # what is no entry there never rotates
                grades[passage] = Grade.NEEDED
        kept = self._kept_entries(self.agent.keep_entries)
        for log in self.outline.logs:
            for entry in log.entries:
                for passage in between(self.passages, entry.start, entry.end):
                    if grades.pop(passage, None) and entry in kept:
                        grades[passage] = Grade.ENTRIES
        steps += self.passage_steps(grades)
        text = self.file.text
        if blank := "".join(text[edit.start : edit.end] for edit in blank_runs(text, self.passages)):
            what = counted(blank.count("\n"), "blank line")
            move = Move(self.agent.name, self.file.path, [BLANK_LINES], ToArchive(self.file.path))
            proposal = self._proposal("archive", f"Remove {what}", f"Removed {what}", blank)
            steps.append(_Step(Grade.BLANK, proposal._replace(moves=[move]), blank))
        steps.sort(key=lambda step: (step.grade, -len(step.freed)))
        return [step for step in steps if step.proposal.id not in declined]

    def choose(self, steps: Sequence[_Step]) -> list[Proposal]:
        """Those to offer. Just enough of the safe ones are suggested."""
        offered = []
        cautious = []
        budget = self.file.budget
        durable = self.file.durable
        log = load_of(self._text_of(self._kept_entries(self.agent.keep_entries)), budget)
        pointed = set(self.topics.values())
        for kind, proposal, freed, topic in steps:
            pointer = ""
            if topic and topic.topic not in pointed:
                words = pointer_words(topic.names, topic.when)
                pointer = pointer_line(words, self.archive.topic_note(topic.topic)) + "\n\n"
            is_over = durable.plus(log).share(budget) > 1
            is_crowded = durable.share(budget) > _ROOMY
            saves = len(freed) - len(pointer)
            if saves <= 0 or not (is_over or kind <= Grade.SUPERSEDED or (is_crowded and kind <= Grade.UNKNOWN)):
                continue
            is_safe = kind < Grade.UNKNOWN and not (topic and topic.topic == _SHARED_TOPIC)
            is_suggested = is_safe and (is_over or (is_crowded and kind <= Grade.REFERENCE))
            if is_suggested:
                durable = durable.minus(load_of(freed, budget)).plus(load_of(pointer, budget))
                if topic:
                    pointed.add(topic.topic)
            offered.append(proposal._replace(saves=saves, suggested=is_suggested))
            cautious.append(proposal._replace(saves=saves, suggested=is_suggested and kind <= Grade.REFERENCE))
        # The small risk of moving a rule is only worth it if nothing is cut afterwards.
        least_log = load_of(self._text_of(self._kept_entries(1)), budget)
        return offered if durable.plus(least_log).share(budget) <= _FITS else cautious

    def passage_steps(self, grades: Mapping[Passage, Grade]) -> Iterator[_Step]:
        """One for each grade and destination."""
        moving = {each: grades[each] for each in self.passages if each in grades and self._can_move(each)}
        topics = self._topics_of(moving)
        groups: dict[tuple[Grade, str], list[Passage]] = {}
        for passage, kind in moving.items():
            groups.setdefault((kind, topics.get(passage, "")), []).append(passage)
        ends = dict(zip(self.passages, (each.start for each in self.passages[1:]), strict=False))
        for (kind, topic_name), passages in groups.items():
            sections = {self.sections[each].start: self.sections[each] for each in passages}.values()
            # An agent still writes under "Open threads" once the closed ones have gone. A pointer needs its heading.
            staying: set[Passage] = set()
            for section in sections:
                is_needed = not staying if topic_name else priority(section.title) > 1
                if is_needed or section.kind == "rolling":
                    staying.update(between(self.passages, section.start, section.body))
            leaving = with_emptied(passages, {*staying, *self.fixed}.__contains__)
            freed = "".join(self.file.text[each.start : ends.get(each, each.end)] for each in leaving)
            titles = [*dict.fromkeys(section.title or "the top of the note" for section in sections)]
            topic = _to_topic(topic_name, passages) if topic_name else None
            keys = [self.addresses[each] for each in passages]
            staying_keys = sorted(self.addresses[each] for each in staying)
            move = Move(self.agent.name, self.file.path, keys, topic or ToArchive(listed(titles, 3)), staying_keys)
            proposal = self._proposal(*_labels(kind, passages, titles, topic), _under_headings(passages))
            yield _Step(kind, proposal._replace(saves=len(freed), moves=[move]), freed, topic)

    def _proposal(self, kind: str, label: str, done: str, text: str) -> Proposal:
        remedies = problem_id("over_budget", self.agent.name, self.file.layer) if self.file.is_over else ""
        return Proposal(kind, self.agent.name, self.file.path, label, text, remedies=remedies, done=done)

    def _can_move(self, passage: Passage) -> bool:
        """By itself. A heading or a lead-in goes only with all that is under it."""
        return not passage.children and passage.kind not in ("heading", "divider") and passage not in self.fixed

    def _kept_entries(self, keep: int) -> set[Entry]:
        """Those that a rotation leaves, if it keeps that many of each log."""
        entries = {entry for log in self.outline.logs for entry in log.entries}
        if self.file.markers is None:
            return entries
        return entries.difference(movable(self.file.text, self.outline.logs, keep, ()))

    def _text_of(self, entries: Collection[Entry]) -> str:
        return "".join(self.file.text[each.start : each.end] for each in entries)

    def _topics_of(self, grades: Mapping[Passage, Grade]) -> dict[Passage, str]:
        """A section has a topic note of its own, if it is worth a pointer. Those with reference text come first."""
        known = {section_at(self.outline, start).title: topic for start, topic in self.topics.items()}
        sizes: Counter[tuple[bool, str]] = Counter()
        titles = {}
        for passage, kind in grades.items():
            if kind >= Grade.REFERENCE and kind != Grade.ENTRIES:
                titles[passage] = self.sections[passage].title
                sizes[kind < Grade.UNKNOWN, titles[passage]] += len(passage.text)
        for (_, title), size in sorted(sizes.most_common(), key=lambda pair: not pair[0][0]):
            if size >= _SMALLEST_TOPIC and len(known) * _ROOM_FOR_POINTER < self.file.budget.size:
                known.setdefault(title, _name(title) or "notes")
        return {passage: known.get(title, _SHARED_TOPIC) for passage, title in titles.items()}

    def _unmarked_logs(self) -> Iterator[_Step]:
        """Dated entries that pile up under a durable name. A proposal's text is the marker."""
        dated: Counter[str] = Counter()
        for passage, section in self.sections.items():
            if section.kind != "durable" or is_calendar(section.title) or heading_role(section.title) == "decisions":
                continue
            # Lessons, birthdays and deadlines have dates too, but they are not all called "Morning summary".
            if read_stamp(passage.title or passage.text, heading=bool(passage.level)).date and not passage.is_managed:
                dated[section.marker] += priority(around_date(passage.title)[0] or section.title) <= 1
        names = {name for name, count in dated.items() if name and count >= _FEWEST_ENTRIES}
        if not names or self.file.markers is None:
            return
        for log in read_outline(self.file.text, with_rolling(self.file.markers, *names)).logs:
            markers = {section_at(self.outline, entry.start).marker for entry in log.entries}
            plain = [each for each in log.entries if each.date and not rulings_in(self._text_of([each]))]
            if len(markers) == 1 and markers <= names and len(plain) >= _MOSTLY * len(log.entries):
                [marker] = markers
                place = quoted(marker, 40)
                label = f"Treat {place} as a log, so that its oldest entries go to the archive"
                done = f"Made {place} a log, which the next pass rotates"
                proposal = self._proposal("mark_rolling", label, done, marker)._replace(rolling=[marker])
                freed = self._text_of(movable(self.file.text, [log], self.agent.keep_entries, ()))
                yield _Step(Grade.LOG, proposal, freed)


def _headings(passage: Passage) -> list[str]:
    return [each.title for each in holders(passage) if each.level]


def _under_headings(passages: Sequence[Passage]) -> str:
    """Two sections may hold the same words."""
    text = "".join(each.text for each in passages)
    if heading := " > ".join(_headings(passages[0])):
        return f"{heading}\n\n{text}"
    return text


def _to_topic(topic: str, passages: Sequence[Passage]) -> ToTopic:
    """Its pointer names the largest subsections. The section's own heading stands above the pointer."""
    sizes: Counter[str] = Counter()
    for passage in passages:
        titles = _headings(passage)[: 1 if topic == _SHARED_TOPIC else 2]
        sizes[titles[-1] if titles else topic] += len(passage.text)
    names = [_name(title) or topic for title, _ in sizes.most_common(4)]
    return ToTopic(topic, names, when_to_read(topic) or "when you work on it")


def _name(title: str) -> str:
    """A date says nothing of the subject."""
    return short_name(" ".join(around_date(title)))


def _labels(kind: Grade, passages: Sequence[Passage], titles: list[str], topic: ToTopic | None) -> tuple[str, str, str]:
    """A proposal's kind, what it offers, and what it did."""
    place = listed([quoted(title, 40) for title in titles], 3)
    shapes = {_SHAPES.get(passage.block.kind, "passage") for passage in passages}
    noun = _NOUNS.get(kind, shapes.pop() if len(shapes) == 1 else "passage")
    what = f"{counted(len(passages), noun)} from {place}"
    if kind == Grade.ENTRIES:
        what = f"entries that rotation would keep in {place}"
    shown = next(filter(carries_rule, passages), passages[0])  # the one most worth a look
    remark = _REMARKS.get(kind, ", such as {}").format(quoted_passage(shown.text.rstrip(), 80))
    if topic:
        return "move_topic", f"Move {what} to a topic note{remark}", f"Moved {what} to a topic note"
    return "archive", f"Archive {what}{remark}", f"Archived {what}"
