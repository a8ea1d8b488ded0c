"""The steps that would bring a note under budget, and which of them to suggest."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from vaultkeeper.features.tidy.grading import Grade, Sections, grade, grade_needless
from vaultkeeper.language.headings import heading_role, is_calendar, priority, when_to_read
from vaultkeeper.language.stamps import around_date, read_stamp
from vaultkeeper.markdown.escape import pointer_line
from vaultkeeper.markdown.frontmatter import Markers
from vaultkeeper.note.archive import Archive
from vaultkeeper.note.budget import Budget, Load, load_of
from vaultkeeper.note.links import pointer_words, read_pointers, short_name
from vaultkeeper.note.model import Entry, Outline, ToTopic
from vaultkeeper.note.moves import with_rolling
from vaultkeeper.note.order import movable
from vaultkeeper.note.outline import read_outline
from vaultkeeper.note.passages import Passage
from vaultkeeper.note.rulings import rulings_in
from vaultkeeper.note.take_out import between, blank_runs, holders, section_at, with_emptied

_FEWEST_ENTRIES = 6
_MOSTLY = 0.8
_FITS = 1.05  # of the budget; markers and dividers leave too, and are not counted
_ROOMY = 0.7  # of the budget; well below CROWDED, so that the next few rulings don't call for another tidy
_ROOM_FOR_POINTER = 400  # the budget has this much for each pointer, so that pointers never crowd the note
_SMALLEST_TOPIC = 200  # characters
_SHARED_TOPIC = "Other sections"  # it has no one subject, so it is never suggested
_TO_TOPIC = (Grade.REFERENCE, Grade.LIKELY_REFERENCE, Grade.UNKNOWN, Grade.NEEDED, Grade.RULE)


class Step(NamedTuple):
    grade: Grade
    text: str
    freed: str  # the text that leaves, with blank lines and emptied headings
    passages: Sequence[Passage] = ()
    topic: ToTopic | None = None
    staying: Collection[Passage] = ()  # headings, even if it empties them


class NoteToTidy(NamedTuple):
    text: str
    passages: Sequence[Passage]
    sections: Sections
    fixed: Collection[Passage]
    outline: Outline
    budget: Budget
    markers: Markers | None  # None where nothing rotates
    keep_entries: int
    archive: Archive


def needless_steps(note: NoteToTidy) -> list[Step]:
    """Those that are offered at any size."""
    return _passage_steps(note, _needless(note))


def all_steps(note: NoteToTidy, is_declined: Callable[[Step], bool]) -> list[Step]:
    """From the safest to the boldest. No two concern the same text."""
    steps = [step for step in _unmarked_logs(note) if not is_declined(step)]
    new_logs = {step.text for step in steps}
    grades = grade(note.passages) | _needless(note)
    for passage, section in note.sections.items():
        if section.marker in new_logs or (section.kind == "rolling" and passage.block.kind == "table"):
            grades.pop(passage, None)
        elif section.kind == "rolling" and passage in grades:  # what is no entry there never rotates
            grades[passage] = Grade.NEEDED
    kept = _kept_entries(note, note.keep_entries)
    for log in note.outline.logs:
        for entry in log.entries:
            for passage in between(note.passages, entry.start, entry.end):
                if grades.pop(passage, None) and entry in kept:
                    grades[passage] = Grade.ENTRIES
    steps += _passage_steps(note, grades)
    if blank := "".join(note.text[edit.start : edit.end] for edit in blank_runs(note.text, note.passages)):
        steps.append(Step(Grade.BLANK, blank, blank))
    return sorted((step for step in steps if not is_declined(step)), key=lambda step: (step.grade, -len(step.freed)))


def choose(note: NoteToTidy, steps: Sequence[Step], durable: Load) -> list[tuple[Step, int, bool]]:
    """The steps to offer, each with the characters that it saves and whether it is suggested."""
    chosen = []
    budget = note.budget
    log = load_of(_text_of(note, _kept_entries(note, note.keep_entries)), budget)
    pointed = {note.archive.topic_of(each.file_name) for each in read_pointers(note.text)}
    for step in steps:
        pointer = ""
        if step.topic and step.topic.topic not in pointed:
            words = pointer_words(step.topic.names, step.topic.when)
            pointer = pointer_line(words, note.archive.topic_note(step.topic.topic)) + "\n\n"
        gain = load_of(step.freed, budget).minus(load_of(pointer, budget))
        is_over = durable.plus(log).share(budget) > 1
        is_crowded = durable.share(budget) > _ROOMY
        is_wanted = is_over or (is_crowded and step.grade <= Grade.REFERENCE)
        is_safe = step.grade < Grade.UNKNOWN and not (step.topic and step.topic.topic == _SHARED_TOPIC)
        saves = len(step.freed) - len(pointer)
        if saves <= 0:
            continue
        if is_wanted and is_safe:
            durable = durable.minus(gain)
            chosen.append((step, saves, True))
            if step.topic:
                pointed.add(step.topic.topic)
        elif is_over or step.grade <= Grade.SUPERSEDED or (is_crowded and step.grade <= Grade.UNKNOWN):
            chosen.append((step, saves, False))
    least_log = load_of(_text_of(note, _kept_entries(note, 1)), budget)
    if durable.plus(least_log).share(budget) <= _FITS:
        return chosen
    # The small risk of moving a rule is only worth it if nothing is cut afterwards.
    return [(step, saves, safe and step.grade <= Grade.REFERENCE) for step, saves, safe in chosen]


def headings(passage: Passage) -> list[str]:
    return [each.title for each in holders(passage) if each.level]


def _needless(note: NoteToTidy) -> dict[Passage, Grade]:
    durable = [each for each in note.passages if note.sections[each].kind == "durable" and _can_move(note, each)]
    return grade_needless(note.sections, durable)


def _can_move(note: NoteToTidy, passage: Passage) -> bool:
    """By itself. A heading or a lead-in goes only with all that is under it."""
    return not passage.children and passage.kind not in ("heading", "divider") and passage not in note.fixed


def _kept_entries(note: NoteToTidy, keep: int) -> set[Entry]:
    """Those that a rotation leaves, if it keeps that many of each log."""
    entries = {entry for log in note.outline.logs for entry in log.entries}
    if note.markers is None:
        return entries
    return entries.difference(movable(note.text, note.outline.logs, keep, ()))


def _text_of(note: NoteToTidy, entries: Collection[Entry]) -> str:
    return "".join(note.text[each.start : each.end] for each in entries)


def _passage_steps(note: NoteToTidy, grades: Mapping[Passage, Grade]) -> list[Step]:
    """One for each grade and destination."""
    moving = [each for each in note.passages if each in grades and _can_move(note, each)]
    topics = _topics(note, {each: grades[each] for each in moving if grades[each] in _TO_TOPIC})
    groups: dict[tuple[Grade, str], list[Passage]] = {}
    for passage in moving:
        groups.setdefault((grades[passage], topics.get(passage, "")), []).append(passage)
    ends = dict(zip(note.passages, (each.start for each in note.passages[1:]), strict=False))
    steps = []
    for (kind, topic), passages in groups.items():
        # An agent still writes under "Open threads" once the closed ones have gone. A pointer needs its heading.
        staying: set[Passage] = set()
        for section in {note.sections[each].start: note.sections[each] for each in passages}.values():
            if (topic and not staying) or (not topic and priority(section.title) > 1) or section.kind == "rolling":
                staying.update(between(note.passages, section.start, section.body))
        leaving = with_emptied(passages, {*staying, *note.fixed}.__contains__)
        freed = "".join(note.text[each.start : ends.get(each, each.end)] for each in leaving)
        text = "".join(each.text for each in passages)
        steps.append(Step(kind, text, freed, passages, _to_topic(topic, passages) if topic else None, staying))
    return steps


def _topics(note: NoteToTidy, grades: Mapping[Passage, Grade]) -> dict[Passage, str]:
    """A section has a topic note of its own, if it is worth a pointer. Those with reference text come first."""
    known = {}
    for pointer in read_pointers(note.text):
        known[section_at(note.outline, pointer.start).title] = note.archive.topic_of(pointer.file_name)
    sizes: Counter[tuple[bool, str]] = Counter()
    for passage, kind in grades.items():
        sizes[kind < Grade.UNKNOWN, note.sections[passage].title] += len(passage.text)
    for (_, title), size in sorted(sizes.most_common(), key=lambda pair: not pair[0][0]):
        if size >= _SMALLEST_TOPIC and len(known) * _ROOM_FOR_POINTER < note.budget.size:
            known.setdefault(title, _name(title) or "notes")
    return {passage: known.get(note.sections[passage].title, _SHARED_TOPIC) for passage in grades}


def _to_topic(topic: str, passages: Sequence[Passage]) -> ToTopic:
    """Its pointer names the largest subsections. The section's own heading stands above the pointer."""
    sizes: Counter[str] = Counter()
    for passage in passages:
        titles = headings(passage)[: 1 if topic == _SHARED_TOPIC else 2]
        sizes[titles[-1] if titles else topic] += len(passage.text)
    names = [_name(title) or topic for title, _ in sizes.most_common(4)]
    return ToTopic(topic, names, when_to_read(topic) or "when you work on it")


def _name(title: str) -> str:
    """A date says nothing of the subject."""
    return short_name(" ".join(around_date(title)))


def _unmarked_logs(note: NoteToTidy) -> Iterator[Step]:
    """Dated entries that pile up under a durable name. A step's text is the marker."""
    dated: Counter[str] = Counter()
    for passage, section in note.sections.items():
        if section.kind == "durable" and read_stamp(passage.title or passage.text, heading=bool(passage.level)).date:
            # Lessons, birthdays and deadlines have dates too, but they are not all called "Morning summary".
            label = around_date(passage.title)[0]
            if priority(label or section.title) <= 1 and not passage.is_managed:
                dated[section.marker] += not is_calendar(section.title) and heading_role(section.title) != "decisions"
    names = {name for name, count in dated.items() if name and count >= _FEWEST_ENTRIES}
    if not names or note.markers is None:
        return
    for log in read_outline(note.text, with_rolling(note.markers, *names)).logs:
        markers = {section_at(note.outline, entry.start).marker for entry in log.entries}
        plain = [each for each in log.entries if each.date and not rulings_in(_text_of(note, [each]))]
        if len(markers) == 1 and markers <= names and len(plain) >= _MOSTLY * len(log.entries):
            yield Step(Grade.LOG, markers.pop(), _text_of(note, movable(note.text, [log], note.keep_entries, ())))
