"""Dated entries that pile up under a durable name.

The steps that would bring a note under budget, and which of them to suggest.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from vaultkeeper.features.rotation.selection import movable
from vaultkeeper.features.tidy.grading import LABEL, Grade, grade, grade_needless
from vaultkeeper.features.tidy.layout import Key, Layout
from vaultkeeper.language.headings import is_calendar, is_ruling_heading, priority
from vaultkeeper.language.progress import has_open_work
from vaultkeeper.language.rule_signs import heads_rules
from vaultkeeper.markdown.frontmatter import Markers, marker_key
from vaultkeeper.note.budget import Budget, Load, load_of
from vaultkeeper.note.classify import same_label
from vaultkeeper.note.entries import body_drafts
from vaultkeeper.note.heading_tree import Node, read_tree
from vaultkeeper.note.links import pointer_words, read_pointers, short_name
from vaultkeeper.note.model import DATED_HEADINGS, Entry, Log, Outline, Section
from vaultkeeper.note.outline import read_outline
from vaultkeeper.note.plan import Edit
from vaultkeeper.note.rulings import rulings_in

_FEWEST_ENTRIES = 6
_SAMPLE = 50  # blocks
_MOSTLY = 0.8


class UnmarkedLog(NamedTuple):
    marker: str
    blocks: set[int]
    log: Log  # as it would be read


def find_unmarked_logs(layout: Layout, markers: Markers) -> Iterator[UnmarkedLog]:
    if not (candidates := dict(_candidates(layout))):
        return
    names, taken = {index: name for name, blocks in candidates.items() for index in blocks}, set[int]()
    for log in read_outline(layout.text, with_rolling(markers, *candidates)).logs:
        covering = {names.get(layout.between(0, entry.start + 1)[-1], "") for entry in log.entries}
        name, count = covering.pop() if len(covering) == 1 else "", len(log.entries)
        is_its_own = log.marker == DATED_HEADINGS or marker_key(log.marker) == marker_key(name)
        blocks = candidates.get(name) if is_its_own else None
        if blocks and count >= _FEWEST_ENTRIES and taken.isdisjoint(blocks) and layout.managed.isdisjoint(blocks):
            plain = sum(bool(each.date) and not rulings_in(layout.text[each.start : each.end]) for each in log.entries)
            if plain >= _MOSTLY * count:
                taken |= blocks
                yield UnmarkedLog(name, blocks, log)


def _candidates(layout: Layout) -> Iterator[tuple[str, set[int]]]:
    """Each marker that might be a log's, with the blocks that it covers."""
    nodes = [*read_tree(layout.document).descendants()]
    uses = Counter(node.key for node in nodes)
    dated: dict[str, list[Node]] = {}
    for node in nodes:
        section = layout.section(node.first - 1)
        if section.kind != "durable":
            continue
        if node.stamp.date and section.start == node.start and section.marker not in ("", node.title):
            dated.setdefault(section.marker, []).append(node)  # such as "Standup YYYY-MM-DD"
        elif uses[node.key] == 1 and _is_likely_log(layout, node):  # a marker covers every heading of its name
            yield node.title, set(range(node.first - 1, node.end))
    for marker, alike in dated.items():
        if len(alike) >= _FEWEST_ENTRIES and not _names_what_lasts([marker]):
            yield marker, {index for node in alike for index in range(node.first - 1, node.end)}


def with_rolling(markers: Markers, *names: str) -> Markers:
    keys = set(map(marker_key, names))
    durable, rolling = ([name for name in each or () if marker_key(name) not in keys] for each in markers)
    return Markers(tuple(durable), (*rolling, *names))


def _is_likely_log(layout: Layout, node: Node) -> bool:
    blocks = layout.blocks[node.first : min(node.own_end, node.first + _SAMPLE)]
    if len(blocks) + len(node.children) < _FEWEST_ENTRIES and all(block.kind != "table" for block in blocks):
        return False
    if is_calendar(node.title) or is_ruling_heading(node.title):
        return False
    # Lessons, birthdays and deadlines have dates too, but they are not all called "Morning summary".
    if len(same_label(node.children)) >= _FEWEST_ENTRIES:
        return True
    if _names_what_lasts([*layout.headings(node.first - 1), node.title]):
        return False
    stamps = [each.stamp for each in body_drafts(layout.document, blocks)] + [each.stamp for each in node.children]
    return sum(bool(stamp.date) for stamp in stamps) >= _FEWEST_ENTRIES


def _names_what_lasts(titles: list[str]) -> bool:
    return any(heads_rules(title) or priority(title) > 1 for title in titles)


_ROOMY = 0.7  # of the budget; well below CROWDED, so that the next few rulings don't call for another tidy
_MOST_TOPICS = 6  # so that the pointers, and the proposals, stay few however large the note is
_SMALL_TOPIC = 0.2  # of the budget; less shares a topic note with other small sections
_LARGE_STEP = 0.25  # of the budget; more is offered by subsection
_ENTRIES = (Grade.KEPT_ENTRIES, Grade.LASTING_ENTRIES)
_BLANK_RUN = re.compile(r"((?:[ \t]*\r?\n))(?:[ \t]*\r?\n){2,}")


class Step(NamedTuple):
    grade: Grade
    titles: Sequence[str]  # of the sections concerned
    text: str
    number: int  # of passages, entries or blank lines
    saves: int  # characters
    frees: Load  # without the cost of a pointer
    keys: Sequence[Key] = ()
    topic: str = ""  # the name of its topic note, if it goes to one
    names: Sequence[str] = ()  # for its pointer
    shape: str = ""  # the kind of block, if all its passages are of one
    leaving: Sequence[int] = ()  # its blocks, with the headings that it empties
    kept: Load = Load()  # the entries of a new log that rotation will keep


class NoteToTidy(NamedTuple):
    layout: Layout
    outline: Outline
    budget: Budget
    markers: Markers | None  # None where nothing rotates
    keep_entries: int
    pointer: Callable[[str, str], str]  # the line for a topic's name and its words
    topic_of: Callable[[str], str]  # the topic's name in the name of its file


def needless_steps(note: NoteToTidy) -> list[Step]:
    """Those that are offered at any size."""
    return [*_passage_steps(note, grade_needless(note.layout, _durable_passages(note.layout)))]


def all_steps(note: NoteToTidy, is_declined: Callable[[Step], bool]) -> list[Step]:
    """From the safest to the boldest. No two concern the same text."""
    layout, steps, taken = note.layout, [*_blank_step(note)], set[int]()
    for found in find_unmarked_logs(layout, note.markers) if note.markers is not None else ():
        old = _text_of(layout, movable(layout.text, [found.log], note.keep_entries, ()))
        whole = load_of(_text_of(layout, found.log.entries), note.budget)
        kept = whole.minus(load_of(old, note.budget))
        step = Step(Grade.LOG, [found.marker], found.marker, len(found.log.entries), len(old), whole, kept=kept)
        if old and not is_declined(step) and kept.share(note.budget) <= _LARGE_STEP:
            steps.append(step)
            taken.update(found.blocks)
    grades = grade(layout, [index for index in _durable_passages(layout) if index not in taken])
    steps += _passage_steps(note, grades | dict(_kept_passages(note)) | dict(_strays_in_logs(note)))
    return sorted((step for step in steps if not is_declined(step)), key=lambda step: (step.grade, -step.saves))


def choose(note: NoteToTidy, steps: Sequence[Step], durable: Load) -> list[tuple[Step, bool]]:
    """The steps to offer, and whether each is suggested.

    Guidance leaves only if the note would not fit otherwise, and text that may hold a rule only if it then does fit.
    """
    chosen, fits = _choose_below(Grade.CURRENT, note, steps, durable)
    return chosen if fits else _choose_below(Grade.NEAR_RULES, note, steps, durable)[0]


def _choose_below(
    limit: Grade, note: NoteToTidy, steps: Sequence[Step], durable: Load
) -> tuple[list[tuple[Step, bool]], bool]:
    """Also whether the suggested steps make the note fit."""
    budget, log = note.budget, load_of(_text_of(note.layout, kept_entries(note)), note.budget)
    pointed = {note.topic_of(each.file_name): each.names for each in read_pointers(note.layout.text)}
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
    together = _freed_only_together(note, [step for step, is_suggested in chosen if is_suggested and step.keys])
    return chosen, durable.minus(together).plus(log).share(budget) <= 1


def _freed_only_together(note: NoteToTidy, steps: Sequence[Step]) -> Load:
    """The headings and lead-ins that no one of the steps empties by itself."""
    layout, emptied, staying, topics = note.layout, set[int](), set[int](), set[str]()
    for step in steps:
        emptied.update(step.leaving)
        if not step.topic or step.topic not in topics:
            staying.update(staying_headings(layout, step.leaving[:1] if step.topic else step.leaving, step.grade))
        topics.add(step.topic)
    holders = set(layout.with_emptied(emptied, staying)) - emptied
    return load_of("".join(layout.source(index) + "\n" for index in holders), note.budget)


def _added_by_pointer(note: NoteToTidy, step: Step, names: Sequence[str] | None) -> str:
    """A new line, or more words for the pointer that has these `names`."""
    if not step.topic:
        return ""
    if names is None:
        return note.pointer(step.topic, pointer_words(step.names)) + "\n\n"
    return pointer_words((*names, *step.names))[len(pointer_words(names)) :]


def kept_entries(note: NoteToTidy) -> list[Entry]:
    """Those that no rotation moves."""
    logs = note.outline.logs
    leaving = set(movable(note.layout.text, logs, note.keep_entries, ())) if note.markers is not None else set()
    return [entry for log in logs for entry in log.entries if entry not in leaving]


def blank_runs(layout: Layout) -> Iterator[Edit]:
    """Each becomes one blank line."""
    edges = [*((block.start, block.end) for block in layout.blocks), (len(layout.text), 0)]
    for index, ((_, end), (start, _)) in enumerate(pairwise(edges)):
        if (run := _BLANK_RUN.match(layout.text, end, start)) and not {index, index + 1} <= layout.managed:
            yield Edit(run.end(1), run.end())


def staying_headings(layout: Layout, passages: Sequence[int], grade: Grade) -> Collection[int]:
    """An agent still writes under "Open threads" once the closed ones have gone."""
    if grade in (Grade.FINISHED, Grade.OLD_STATUS):
        return ()
    sections = {layout.section(index).start: layout.section(index) for index in passages}.values()
    kept = (each for each in sections if each.marker != DATED_HEADINGS)
    return {index for each in kept for index in layout.between(each.start, each.body)}


def _durable_passages(layout: Layout) -> list[int]:
    durable = (index for index in range(len(layout.blocks)) if layout.section(index).kind == "durable")
    return [index for index in durable if layout.is_passage(index) and not layout.is_fixed(index)]


def _kept_passages(note: NoteToTidy) -> Iterator[tuple[int, Grade]]:
    """Without each log's newest entry, unless that is too large by itself."""
    layout, newest = note.layout, {log.entries[-1] for log in note.outline.logs if log.entries}
    kept = kept_entries(note)
    is_heavy = load_of(_text_of(layout, kept), note.budget).share(note.budget) > 1 - _ROOMY
    for entry in (each for each in kept if is_heavy and not each.table_header):
        blocks = layout.between(entry.start, entry.end)
        is_large = load_of(_text_of(layout, [entry]), note.budget).share(note.budget) > _LARGE_STEP
        if (is_large or entry not in newest) and not any(map(layout.is_fixed, blocks)):
            text = layout.text[entry.start : entry.end]
            lasts = entry in newest or has_open_work(text) or rulings_in(text)
            kind = Grade.LASTING_ENTRIES if lasts else Grade.KEPT_ENTRIES
            yield from ((index, kind) for index in blocks if layout.is_passage(index))


def _strays_in_logs(note: NoteToTidy) -> Iterator[tuple[int, Grade]]:
    """Long stretches of a log that are no entries, so that they never rotate."""
    layout = note.layout
    for section in (each for each in note.outline.sections if each.kind == "rolling"):
        edges = [section.body, *(edge for entry in section.entries for edge in entry[:2]), section.end]
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            if load_of(layout.text[start:end], note.budget).share(note.budget) > _LARGE_STEP:
                whole = (each for each in layout.between(start, end) if layout.blocks[each].end <= end)
                strays = (each for each in whole if layout.is_passage(each) and not layout.is_fixed(each))
                yield from ((index, Grade.LASTING_ENTRIES) for index in strays)


def _text_of(layout: Layout, entries: Sequence[Entry]) -> str:
    return "".join(layout.text[each.start : each.end] + "\n" * (layout.text[each.start] == "#") for each in entries)


def _blank_step(note: NoteToTidy) -> Iterator[Step]:
    if text := "".join(note.layout.text[edit.start : edit.end] for edit in blank_runs(note.layout)):
        yield Step(Grade.BLANK, [], text, text.count("\n"), len(text), load_of(text, note.budget))


def _passage_steps(note: NoteToTidy, grades: Mapping[int, Grade]) -> Iterator[Step]:
    layout = note.layout
    groups: dict[tuple[Grade, str], list[int]] = {}
    topics = _topics(note, grades)
    for index in sorted(grades):
        groups.setdefault((grades[index], topics[layout.section(index).start]), []).append(index)
    total = sum(len(layout.source(index)) for index in grades)
    for (kind, topic), passages in groups.items():
        goes_to_topic = kind >= Grade.REFERENCE and kind not in _ENTRIES
        enough = max(_LARGE_STEP * note.budget.size, total / _MOST_TOPICS)
        for part in [passages] if kind in _ENTRIES else _by_subsection(layout, passages, enough):
            yield _step(note, kind, part, topic if goes_to_topic else "")


def _topics(note: NoteToTidy, grades: Mapping[int, Grade]) -> dict[int, str]:
    """The topic of each section, by its start: the one that it has already, its own, or one that small ones share."""
    layout, sizes, reference = note.layout, Counter[int](), Counter[int]()
    sections: dict[int, Section] = {}
    for index in sorted(grades):
        section = layout.section(index)
        sections[section.start] = section
        sizes[section.start] += len(layout.source(index))
        reference[section.start] += len(layout.source(index)) * (
            Grade.REFERENCE <= grades[index] < Grade.CURRENT and grades[index] not in _ENTRIES
        )
    known: dict[str, str] = {}
    for pointer in read_pointers(layout.text):
        topic, host = note.topic_of(pointer.file_name), layout.section(layout.between(0, pointer.end)[-1])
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


def _by_subsection(layout: Layout, passages: Sequence[int], enough: float) -> Iterator[list[int]]:
    part, size = list[int](), 0
    for _, group in groupby(passages, layout.headings):
        if size >= enough:
            yield part
            part, size = [], 0
        for index in group:
            part.append(index)
            size += len(layout.source(index))
    yield part


def _step(note: NoteToTidy, kind: Grade, passages: Sequence[int], topic: str) -> Step:
    layout = note.layout
    leaving = layout.with_emptied(passages, staying_headings(layout, passages[:1] if topic else passages, kind))
    removed = "".join(layout.text[edit.start : edit.end] for edit in layout.cut(leaving))
    titles = [*dict.fromkeys(layout.section(index).title for index in passages)]
    text, keys = "".join(map(layout.source, passages)), [*map(layout.key, passages)]
    frees = load_of(removed, note.budget)
    shapes = {layout.blocks[index].kind for index in passages}
    shape = shapes.pop() if len(shapes) == 1 else ""
    return Step(
        kind, titles, text, len(passages), len(removed), frees, keys, topic, _names(layout, passages), shape, leaving
    )


def _names(layout: Layout, passages: Sequence[int]) -> list[str]:
    """What the text is about: its sections, then its subsections, then the labels of its items. Larger ones first."""
    ranks: list[Counter[str]] = [Counter(), Counter(), Counter()]
    for index in passages:
        text, title = layout.source(index), layout.section(index).title
        below = next((each for each in layout.headings(index) if each != title), "")
        label = LABEL.match(text)
        # The first section's heading stands above the pointer, so any closer name serves better.
        has_better = title == layout.section(passages[0]).title and bool(below or label)
        for rank, name in zip(ranks, (title * (not has_better), below, label[1] if label else ""), strict=True):
            rank[name] += len(text)
    names = [short_name(name) for rank in ranks for name, _ in rank.most_common(8) if name]
    return names[: max(4, len(ranks[0]) + len(ranks[1]) - 2)]
