"""The steps that would bring a note under budget, and which of them to suggest."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from vaultkeeper.features.tidy.grading import LABEL, Grade, Sections, grade, grade_needless
from vaultkeeper.language.headings import heading_role, is_calendar, priority
from vaultkeeper.language.marks import has_open_work
from vaultkeeper.markdown.blocks import read_blocks
from vaultkeeper.markdown.frontmatter import Markers, marker_key
from vaultkeeper.note.budget import Budget, Load, load_of
from vaultkeeper.note.entries import Heading, body_drafts, read_headings
from vaultkeeper.note.links import pointer_words, read_pointers, short_name
from vaultkeeper.note.model import DATED_HEADINGS, Entry, Log, Outline, Section
from vaultkeeper.note.moves import with_rolling
from vaultkeeper.note.order import movable
from vaultkeeper.note.outline import read_outline
from vaultkeeper.note.passages import Passage
from vaultkeeper.note.rulings import rulings_in
from vaultkeeper.note.sections import same_label
from vaultkeeper.note.take_out import between, blank_runs, holders, section_at, take_out, with_emptied

_FEWEST_ENTRIES = 6
_SAMPLE = 50  # blocks
_MOSTLY = 0.8
_ROOMY = 0.7  # of the budget; well below CROWDED, so that the next few rulings don't call for another tidy
_MOST_TOPICS = 6  # so that the pointers, and the proposals, stay few however large the note is
_SMALL_TOPIC = 0.2  # of the budget; less shares a topic note with other small sections
_LARGE_STEP = 0.25  # of the budget; more is offered by subsection
_ENTRIES = (Grade.KEPT_ENTRIES, Grade.LASTING_ENTRIES)


class Step(NamedTuple):
    grade: Grade
    titles: Sequence[str]  # of the sections concerned
    text: str
    number: int  # of passages, entries or blank lines
    saves: int  # characters
    frees: Load  # without the cost of a pointer
    passages: Sequence[Passage] = ()
    topic: str = ""  # the name of its topic note, if it goes to one
    names: Sequence[str] = ()  # for its pointer
    staying: Collection[Passage] = ()  # headings, even if it empties them
    kept: Load = Load()  # the entries of a new log that rotation will keep


class NoteToTidy(NamedTuple):
    text: str
    passages: Sequence[Passage]
    sections: Sections
    fixed: Collection[Passage]
    outline: Outline
    budget: Budget
    markers: Markers | None  # None where nothing rotates
    keep_entries: int
    pointer: Callable[[str, str], str]  # the line for a topic's name and its words
    topic_of: Callable[[str], str]  # the topic's name in the name of its file


def needless_steps(note: NoteToTidy) -> list[Step]:
    """Those that are offered at any size."""
    return [*_passage_steps(note, grade_needless(note.sections, _durable_passages(note)))]


def all_steps(note: NoteToTidy, is_declined: Callable[[Step], bool]) -> list[Step]:
    """From the safest to the boldest. No two concern the same text."""
    steps = [*_blank_step(note)]
    taken: set[Passage] = set()
    if note.markers is not None:
        for marker, passages, log in _unmarked_logs(note, note.markers):
            old = _text_of(note, movable(note.text, [log], note.keep_entries, ()))
            whole = load_of(_text_of(note, log.entries), note.budget)
            kept = whole.minus(load_of(old, note.budget))
            step = Step(Grade.LOG, [marker], marker, len(log.entries), len(old), whole, kept=kept)
            if old and not is_declined(step) and kept.share(note.budget) <= _LARGE_STEP:
                steps.append(step)
                taken.update(passages)
    grades = grade(note.sections, [passage for passage in _durable_passages(note) if passage not in taken])
    steps += _passage_steps(note, grades | dict(_kept_passages(note)) | dict(_strays_in_logs(note)))
    return sorted((step for step in steps if not is_declined(step)), key=lambda step: (step.grade, -step.saves))


def choose(note: NoteToTidy, steps: Sequence[Step], durable: Load) -> list[tuple[Step, bool]]:
    """The steps to offer, and whether each is suggested.

    Guidance leaves only if the note would not fit otherwise, and text that may hold a rule only if it then does fit.
    """
    chosen, fits = _choose_below(Grade.CURRENT, note, steps, durable)
    return chosen if fits else _choose_below(Grade.NEAR_RULES, note, steps, durable)[0]


def headings(passage: Passage) -> list[str]:
    return [each.title for each in holders(passage) if each.level]


def _choose_below(
    limit: Grade, note: NoteToTidy, steps: Sequence[Step], durable: Load
) -> tuple[list[tuple[Step, bool]], bool]:
    """Also whether the suggested steps make the note fit."""
    budget, log = note.budget, load_of(_text_of(note, _kept_entries(note)), note.budget)
    pointed = {note.topic_of(each.file_name): each.names for each in read_pointers(note.text)}
    chosen = []
    for step in steps:
        is_over = durable.plus(log).share(budget) > 1
        is_wanted = is_over or (durable.share(budget) > _ROOMY and step.grade < Grade.GUIDANCE)
        added = _added_by_pointer(note, step, pointed.get(step.topic))
        cost = Load(budget.measure(added)) if step.topic in pointed else load_of(added, budget)
        if step.frees.share(budget) <= cost.share(budget) * (1 if is_over else 2):
            continue
        offer = step._replace(saves=max(step.saves - len(added), 1))
        if is_wanted and step.grade < limit:
            durable, log = durable.minus(step.frees).plus(cost), log.plus(step.kept)
            chosen.append((offer, True))
            pointed[step.topic] = (*pointed.get(step.topic, ()), *step.names)
        elif is_over or step.grade in (Grade.REPEATED, Grade.SUPERSEDED):
            chosen.append((offer, False))
    together = _freed_only_together(note, [step for step, is_suggested in chosen if is_suggested and step.passages])
    return chosen, durable.minus(together).plus(log).share(budget) <= 1


def _freed_only_together(note: NoteToTidy, steps: Sequence[Step]) -> Load:
    """The headings and lead-ins that no one of the steps empties by itself."""
    emptied: set[Passage] = set()
    staying: set[Passage] = set()
    topics = set()
    for step in steps:
        emptied |= _leaving(note, step.passages, step.staying)
        if step.topic not in topics:
            staying.update(_staying_headings(note, step.passages, step.grade, step.topic))
        if step.topic:
            topics.add(step.topic)
    together = _leaving(note, emptied, staying) - emptied
    return load_of("".join(passage.text + "\n" for passage in together), note.budget)


def _leaving(note: NoteToTidy, passages: Collection[Passage], staying: Collection[Passage]) -> set[Passage]:
    return with_emptied(passages, lambda holder: holder in staying or holder in note.fixed)


def _added_by_pointer(note: NoteToTidy, step: Step, names: Sequence[str] | None) -> str:
    """A new line, or more words for the pointer that has these `names`."""
    if not step.topic:
        return ""
    if names is None:
        return note.pointer(step.topic, pointer_words(step.names)) + "\n\n"
    return pointer_words((*names, *step.names))[len(pointer_words(names)) :]


def _kept_entries(note: NoteToTidy) -> list[Entry]:
    """Those that no rotation moves."""
    logs = note.outline.logs
    leaving = set(movable(note.text, logs, note.keep_entries, ())) if note.markers is not None else set()
    return [entry for log in logs for entry in log.entries if entry not in leaving]


def _staying_headings(note: NoteToTidy, passages: Sequence[Passage], grade: Grade, topic: str) -> set[Passage]:
    """An agent still writes under "Open threads" once the closed ones have gone. A pointer needs its heading."""
    staying: set[Passage] = set()
    if grade not in (Grade.FINISHED, Grade.OLD_STATUS):
        for passage in passages[:1] if topic else passages:
            section = note.sections[passage]
            if section.marker != DATED_HEADINGS:
                staying.update(between(note.passages, section.start, section.body))
    return staying


def _can_move(note: NoteToTidy, passage: Passage) -> bool:
    """By itself. A heading or a lead-in goes only with all that is under it."""
    return not passage.children and passage.kind not in ("heading", "divider") and passage not in note.fixed


def _durable_passages(note: NoteToTidy) -> list[Passage]:
    return [each for each in note.passages if note.sections[each].kind == "durable" and _can_move(note, each)]


def _kept_passages(note: NoteToTidy) -> Iterator[tuple[Passage, Grade]]:
    """Without each log's newest entry, unless that is too large by itself."""
    newest = {log.entries[-1] for log in note.outline.logs if log.entries}
    kept = _kept_entries(note)
    is_heavy = load_of(_text_of(note, kept), note.budget).share(note.budget) > 1 - _ROOMY
    for entry in (each for each in kept if is_heavy and not each.table_header):
        passages = between(note.passages, entry.start, entry.end)
        is_large = load_of(_text_of(note, [entry]), note.budget).share(note.budget) > _LARGE_STEP
        if (is_large or entry not in newest) and not any(each in note.fixed for each in passages):
            text = note.text[entry.start : entry.end]
            lasts = entry in newest or has_open_work(text) or rulings_in(text)
            kind = Grade.LASTING_ENTRIES if lasts else Grade.KEPT_ENTRIES
            yield from ((passage, kind) for passage in passages if _can_move(note, passage))


def _strays_in_logs(note: NoteToTidy) -> Iterator[tuple[Passage, Grade]]:
    """Long stretches of a log that are no entries, so that they never rotate."""
    for section in (each for each in note.outline.sections if each.kind == "rolling"):
        edges = [section.body, *(edge for entry in section.entries for edge in entry[:2]), section.end]
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            if load_of(note.text[start:end], note.budget).share(note.budget) > _LARGE_STEP:
                for passage in between(note.passages, start, end):
                    if passage.end <= end and _can_move(note, passage):
                        yield passage, Grade.LASTING_ENTRIES


def _text_of(note: NoteToTidy, entries: Sequence[Entry]) -> str:
    return "".join(note.text[each.start : each.end] + "\n" * (note.text[each.start] == "#") for each in entries)


def _blank_step(note: NoteToTidy) -> Iterator[Step]:
    if text := "".join(note.text[edit.start : edit.end] for edit in blank_runs(note.text, note.passages)):
        yield Step(Grade.BLANK, [], text, text.count("\n"), len(text), load_of(text, note.budget))


def _passage_steps(note: NoteToTidy, grades: Mapping[Passage, Grade]) -> Iterator[Step]:
    groups: dict[tuple[Grade, str], list[Passage]] = {}
    topics = _topics(note, grades)
    for passage in sorted(grades, key=lambda passage: passage.start):
        groups.setdefault((grades[passage], topics[note.sections[passage].start]), []).append(passage)
    total = sum(len(passage.text) for passage in grades)
    for (kind, topic), passages in groups.items():
        goes_to_topic = kind >= Grade.REFERENCE and kind not in _ENTRIES
        enough = max(_LARGE_STEP * note.budget.size, total / _MOST_TOPICS)
        for part in [passages] if kind in _ENTRIES else _by_subsection(passages, enough):
            yield _step(note, kind, part, topic if goes_to_topic else "")


def _topics(note: NoteToTidy, grades: Mapping[Passage, Grade]) -> dict[int, str]:
    """The topic of each section, by its start: the one that it has already, its own, or one that small ones share."""
    sizes: Counter[int] = Counter()
    reference: Counter[int] = Counter()
    sections: dict[int, Section] = {}
    for passage in sorted(grades, key=lambda passage: passage.start):
        section = note.sections[passage]
        sections[section.start] = section
        sizes[section.start] += len(passage.text)
        if Grade.REFERENCE <= grades[passage] < Grade.CURRENT and grades[passage] not in _ENTRIES:
            reference[section.start] += len(passage.text)
    known: dict[str, str] = {}
    for pointer in read_pointers(note.text):
        topic, host = note.topic_of(pointer.file_name), section_at(note.outline, pointer.start)
        known = dict.fromkeys(pointer.names, topic) | known | {short_name(host.title): topic}
    topics: dict[int, str] = {}
    for weights in (+reference, sizes):
        fair_share = weights.total() / _MOST_TOPICS if len(weights) > _MOST_TOPICS else 0
        enough, shared, size = max(_SMALL_TOPIC * note.budget.size, fair_share), "", 0
        for start in (each for each in weights if each not in topics):
            name = short_name(sections[start].title)
            if name in known or weights[start] >= enough:
                topics[start] = known.get(name, name or "notes")
                continue
            shared, size = (shared, size) if 0 < size < enough else (name or "notes", 0)
            topics[start], size = shared, size + weights[start]
        others = [topic for topic in topics.values() if topic != shared]
        if weights is not sizes and 0 < size < enough and others:  # the last few are not worth a pointer either
            topics |= {start: others[-1] for start, topic in topics.items() if topic == shared}
    return topics


def _by_subsection(passages: Sequence[Passage], enough: float) -> Iterator[list[Passage]]:
    part, size = list[Passage](), 0
    for _, group in groupby(passages, headings):
        if size >= enough:
            yield part
            part, size = [], 0
        for passage in group:
            part.append(passage)
            size += len(passage.text)
    yield part


def _step(note: NoteToTidy, kind: Grade, passages: Sequence[Passage], topic: str) -> Step:
    staying = _staying_headings(note, passages, kind, topic)
    edits = take_out(note.text, note.passages, _leaving(note, passages, staying)).edits
    removed = "".join(note.text[edit.start : edit.end] for edit in edits)
    titles = [*dict.fromkeys(note.sections[passage].title for passage in passages)]
    text = "".join(passage.text for passage in passages)
    frees = load_of(removed, note.budget)
    return Step(
        kind, titles, text, len(passages), len(removed), frees, passages, topic, _names(note, passages), staying
    )


def _names(note: NoteToTidy, passages: Sequence[Passage]) -> list[str]:
    """What the text is about: its sections, then its subsections, then the labels of its items. Larger ones first."""
    ranks: list[Counter[str]] = [Counter(), Counter(), Counter()]
    for passage in passages:
        text, title = passage.text, note.sections[passage].title
        below = next((each for each in headings(passage) if each != title), "")
        label = LABEL.match(text)
        # The first section's heading stands above the pointer, so any closer name serves better.
        has_better = title == note.sections[passages[0]].title and bool(below or label)
        for rank, name in zip(ranks, (title * (not has_better), below, label[1] if label else ""), strict=True):
            rank[name] += len(text)
    names = [short_name(name) for rank in ranks for name, _ in rank.most_common(8) if name]
    return names[: max(4, len(ranks[0]) + len(ranks[1]) - 2)]


def _unmarked_logs(note: NoteToTidy, markers: Markers) -> Iterator[tuple[str, set[Passage], Log]]:
    """Dated entries that pile up under a durable name: the marker, its passages, and the log as it would be read."""
    if not (candidates := dict(_candidates(note))):
        return
    names = {passage: name for name, passages in candidates.items() for passage in passages}
    taken: set[Passage] = set()
    for log in read_outline(note.text, with_rolling(markers, *candidates)).logs:
        covering = {names.get(_passage_at(note, entry.start), "") for entry in log.entries}
        if len(covering) != 1 or len(log.entries) < _FEWEST_ENTRIES:
            continue
        name = covering.pop()
        passages = candidates.get(name, set())
        is_its_own = log.marker == DATED_HEADINGS or marker_key(log.marker) == marker_key(name)
        if passages and is_its_own and taken.isdisjoint(passages) and not any(each.is_managed for each in passages):
            plain = sum(bool(each.date) and not rulings_in(note.text[each.start : each.end]) for each in log.entries)
            if plain >= _MOSTLY * len(log.entries):
                taken |= passages
                yield name, passages, log


def _passage_at(note: NoteToTidy, position: int) -> Passage:
    return note.passages[bisect_right(note.passages, position, key=lambda passage: passage.start) - 1]


def _candidates(note: NoteToTidy) -> Iterator[tuple[str, set[Passage]]]:
    """Each marker that might be a log's, with the passages that it covers."""
    nodes = [*read_headings(read_blocks(note.text)).descendants()]
    uses = Counter(node.key for node in nodes)
    dated: dict[str, list[Passage]] = {}
    for node in nodes:
        heading = _passage_at(note, node.start)
        section = note.sections[heading]
        if section.kind != "durable":
            continue
        if node.stamp.date and section.start == node.start and section.marker not in ("", node.title):
            dated.setdefault(section.marker, []).append(heading)  # such as "Standup YYYY-MM-DD"
        elif uses[node.key] == 1 and _is_likely_log(node, heading):  # a marker covers each of its name
            yield node.title, set(heading.family())
    for marker, alike in dated.items():
        if len(alike) >= _FEWEST_ENTRIES and not _names_what_lasts([marker]):
            yield marker, {passage for heading in alike for passage in heading.family()}


def _is_likely_log(node: Heading, heading: Passage) -> bool:
    blocks = node.own[:_SAMPLE]
    if len(blocks) + len(node.children) < _FEWEST_ENTRIES and all(block.kind != "table" for block in blocks):
        return False
    if is_calendar(node.title) or heading_role(node.title) == "decisions":
        return False
    # Lessons, birthdays and deadlines have dates too, but they are not all called "Morning summary".
    if len(same_label(node.children)) >= _FEWEST_ENTRIES:
        return True
    if _names_what_lasts([*headings(heading), node.title]):
        return False
    stamps = [each.stamp for each in body_drafts(blocks)] + [each.stamp for each in node.children]
    return sum(bool(stamp.date) for stamp in stamps) >= _FEWEST_ENTRIES


def _names_what_lasts(titles: list[str]) -> bool:
    return any(priority(title) > 1 for title in titles)
