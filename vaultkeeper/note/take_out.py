"""Taking entries out of a log so that neither side is left with stray blank lines or rules.

Keeps a numbered list counting up when an item leaves or returns.

Finds the text of a charter that refers to a part which is about to go: by number, by count or as "the one above".

Takes parts out of a charter so that the rest is well-formed and means what it meant.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from vaultkeeper.language.tags import find_tags
from vaultkeeper.markdown.frontmatter import body_start
from vaultkeeper.markdown.text import line_end, split_lines
from vaultkeeper.note.model import Entry, Log
from vaultkeeper.note.passages import Part, read_parts, sentences
from vaultkeeper.note.plan import Edit, Transfer, apply_edits
from vaultkeeper.wording import quoted

_SEPARATOR = re.compile(r"(?:[ \t]*+(?:(?:[-*_][ \t]*+){3,}+)?\r?\n)*+")
_BLANK_LINES = re.compile(r"(?:[ \t]*+\r?\n)*+")


def blank_line_before(text: str, position: int) -> bool:
    return position == 0 or not text[text.rfind("\n", 0, position - 1) + 1 : position].strip()


def past_blank_lines(text: str, start: int, end: int) -> int:
    """Where to end a cut so that the blank lines above and below it don't add up."""
    blank = _BLANK_LINES.match(text, end)
    return blank.end() if blank and blank_line_before(text, start) else end


class Cutter:
    def __init__(self, text: str, logs: Iterable[Log]) -> None:
        self._text = text
        self._rows: list[list[Entry]] = []  # entries with only separators between them
        self._gap_ends: dict[int, int] = {}
        for log in logs:
            previous = None
            for entry in sorted(log.entries, key=lambda entry: entry.start):
                if previous and (previous.end == entry.start or _SEPARATOR.fullmatch(text, previous.end, entry.start)):
                    self._gap_ends[previous.start] = entry.start
                    self._rows[-1].append(entry)
                else:
                    self._rows.append([entry])
                previous = entry

    def with_gap(self, entry: Entry) -> str:
        """The entry and the separator that follows it: what the note saves when it leaves."""
        return self._text[entry.start : self._gap_ends.get(entry.start, entry.end)]

    def cut(self, leaving: Collection[Entry]) -> tuple[list[Edit], dict[Entry, str]]:
        """The edits, and the separator that leaves with the last entry of a row."""
        starts = {entry.start for entry in leaving}
        edits, last_gaps = [], {}
        for row in self._rows:
            stayer = None
            for leaves, group in groupby(row, lambda entry: entry.start in starts):
                run = list(group)
                first, last = run[0], run[-1]
                if not leaves:
                    stayer = last
                elif last.start in self._gap_ends:
                    edits.append(Edit(first.start, self._gap_ends[last.start]))
                elif stayer:
                    edits.append(Edit(stayer.end, last.end))
                    last_gaps[last] = self._text[stayer.end : first.start]
                else:
                    edits.append(Edit(first.start, past_blank_lines(self._text, first.start, last.end)))
        return edits, last_gaps


class Renumbered(NamedTuple):
    part: Part
    text: str

    @property
    def edit(self) -> Edit:
        return Edit(self.part.start, self.part.start + len(_first_line(self.part.text)), _first_line(self.text))

    def transfer(self, path: str) -> Transfer:
        return Transfer(_first_line(self.part.text), path, path)


def numbered_lists(parts: Sequence[Part]) -> list[list[Part]]:
    """Items whose numbers count up. A list that numbers each item "1." is left to Markdown."""
    lists: list[list[Part]] = []
    for part in (part for part in parts if part.number is not None and not part.text.startswith(">")):
        last = lists[-1][-1] if lists else None
        if last and part.parent is last.parent and part.number == (last.number or 0) + 1:
            lists[-1].append(part)
        else:
            lists.append([part])
    return lists


def renumbered(items: Sequence[Part], first: int) -> Iterator[Renumbered]:
    for number, item in enumerate(items, first):
        if item.number != number:
            yield Renumbered(item, with_number(item.text, number))


def with_number(item: str, number: int) -> str:
    rest = item.lstrip()
    return f"{item.removesuffix(rest)}{number}{rest.lstrip('0123456789')}"


def _first_line(text: str) -> str:
    return split_lines(text)[0]


_NUMBERS = dict(enumerate(["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], 2))
_CITED_NUMBER = re.compile(r"\b(?:steps?|rules?|items?|points?) #?(\d{1,3})\b", re.IGNORECASE)
_COUNT = re.compile(
    rf"\b(\d\d?|{'|'.join(_NUMBERS.values())})[- ](?:\w+ )?"
    r"(?:steps?|rules|things|checks|principles|points|questions)\b",
    re.IGNORECASE,
)
_STEP_HEADING = re.compile(r"\W*step \d", re.IGNORECASE)
_REFERS_BACK = re.compile(
    r"\W*(?:otherwise|instead(?! of)|then|however|but|except|if (?:so|not)(?=,)|in that case|for (?:example|instance)"
    r"|(?:this|that|these) (?:\w+ )?(?:rules?|process|is|are|means?|appl(?:y|ies)|includes?|ensures?|prevents?))\b",
    re.IGNORECASE,
)


def broken_references(parts: Sequence[Part], gone: Collection[Part], renumbered: Collection[Part]) -> Iterator[str]:
    """Each as a reason to keep what would go."""
    yield from _to_neighbours(parts, gone)
    yield from _to_numbers(parts, gone, renumbered)
    for parent in dict.fromkeys(part.parent for part in parts if part in gone):
        if parent and parent not in gone:
            yield from _to_children(parent, gone)


def _to_neighbours(parts: Sequence[Part], gone: Collection[Part]) -> Iterator[str]:
    for above, part in pairwise(parts):
        if (above in gone) == (part in gone) or not part.is_lesson or not _REFERS_BACK.match(part.wording):
            continue
        # Text below a list refers to the list, and not to its last item.
        if above in gone and (above.kind != "item" or part.kind == "item"):
            yield f"line {part.line}, {quoted(part.wording)}, refers to it"
        elif above.kind == "block":
            yield f"it explains what stands on line {above.line}"


def _to_numbers(parts: Sequence[Part], gone: Collection[Part], renumbered: Collection[Part]) -> Iterator[str]:
    changing = {(part.headings, part.number) for part in (*gone, *renumbered) if part.number is not None}
    for part in (part for part in parts if changing and part not in gone):
        for cited in _CITED_NUMBER.finditer(part.wording):
            if cited.start() and (part.headings, int(cited[1])) in changing:
                yield f"line {part.line} refers to {quoted(cited[0])} of its list"


def _to_children(parent: Part, gone: Collection[Part]) -> Iterator[str]:
    # The number of a heading is part of its text, so it is never changed.
    for step, following in pairwise(each for each in parent.children if _STEP_HEADING.match(each.title)):
        if step in gone and following not in gone:
            yield f"the steps would lack {quoted(step.title)}"
    members = [each for each in parent.children if each.kind in ("item", "heading")]
    for count in _COUNT.finditer(parent.wording) if any(each in gone for each in members) else ():
        if count[1].lower() in (str(len(members)), _NUMBERS.get(len(members))):
            yield f"line {parent.line} announces {quoted(count[0])}"


# Each attempt reads the whole text again.
_MOST_ATTEMPTS = 200
_RULE_LINE = re.compile(r"[-*_\s]+")


class Cut(NamedTuple):
    gone: Sequence[Part]  # in order, with the headings and lead-ins that were left empty
    renumbered: Sequence[Renumbered]
    edits: Sequence[Edit]
    spared: dict[int, str]  # why, by the unit's index


def cut(text: str, parts: Sequence[Part], units: Sequence[Collection[Part]]) -> Cut:
    """Each unit goes whole or not at all."""
    done = Cut((), (), (), {})
    taken: set[Part] = set()
    waiting = [range(len(units))] if units else []
    for _ in range(_MOST_ATTEMPTS):
        if not waiting:
            break
        batch = waiting.pop()
        wanted = taken.union(*(units[number] for number in batch))
        attempt = _without(text, parts, wanted)
        if (harm := _harm(text, parts, attempt)) is None:
            taken, done = wanted, attempt._replace(spared=done.spared)
        elif len(batch) == 1:
            done.spared[batch[0]] = harm
        else:
            waiting += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
    done.spared.update((number, "too many others in its file had to be spared") for b in waiting for number in b)
    return done


def _without(text: str, parts: Sequence[Part], wanted: set[Part]) -> Cut:
    gone = set(wanted)
    for part in reversed(parts):
        content = [child for child in part.children if child.kind != "divider"]
        if content and gone.issuperset(content) and _only_introduces(part, parts):
            gone.add(part)
    rules = set(_needless_rules(parts, gone))
    numbers = [
        each
        for items in numbered_lists(parts)
        for each in renumbered([item for item in items if item not in gone], items[0].number or 0)
    ]
    edits = [*_removals(text, parts, gone | rules), *(each.edit for each in numbers)]
    return Cut([part for part in parts if part in gone], numbers, edits, {})


def _only_introduces(part: Part, parts: Sequence[Part]) -> bool:
    if any(tag.kind == "fact" for tag in find_tags(part.text)):
        return False
    if part.kind == "heading":
        is_name_of_note = part is parts[0] and part.level == 1 and parts[-1] in part.family()
        return not is_name_of_note
    return part.kind == "title" or (part.kind == "lead-in" and len(sentences(part.wording)) <= 1)


def _needless_rules(parts: Sequence[Part], gone: Collection[Part]) -> Iterator[Part]:
    """Those that would come to stand first, last or next to another."""
    above, is_after_cut = None, False
    for part in parts:
        if part in gone:
            is_after_cut = True
        elif is_after_cut and _is_rule(part) and (above is None or _is_rule(above)):
            yield part
        else:
            above, is_after_cut = part, False
    if is_after_cut and above and _is_rule(above):
        yield above


def _is_rule(part: Part) -> bool:
    return part.kind == "divider" and bool(_RULE_LINE.fullmatch(part.text))


def _removals(text: str, parts: Sequence[Part], gone: Collection[Part]) -> Iterator[Edit]:
    """Of the blank lines above and below a run, one set stays."""
    for is_gone, group in groupby(range(len(parts)), key=lambda number: parts[number] in gone):
        if not is_gone:
            continue
        numbers = list(group)
        run = parts[numbers[0] : numbers[-1] + 1]
        above = parts[numbers[0] - 1] if numbers[0] else None
        below = parts[numbers[-1] + 1] if numbers[-1] + 1 < len(parts) else None
        start, end, filler = run[0].start, run[-1].end, ""
        if above and below:
            is_first_child = below.parent is above
            if is_first_child or start - above.end >= below.start - end:
                needs_gap = not is_first_child and below.kind != "item" and any(e.kind != below.kind for e in run)
                end, filler = below.start, line_end(text) * (start == above.end and (needs_gap or _is_rule(below)))
            else:
                start = above.end
        elif above:
            start = above.end
        elif below:
            end = below.start
        # One edit for each part, so that an undo can skip one that is back already.
        starts = [start, *(part.start for part in run[1:])]
        yield from (Edit(a, b, filler * (b == end)) for a, b in zip(starts, [*starts[1:], end], strict=True))


def _harm(text: str, parts: Sequence[Part], attempt: Cut) -> str | None:
    """Reads the result again, and compares what each remaining part stands under."""
    gone, after = set(attempt.gone), apply_edits(text, attempt.edits)
    staying = [part for part in parts if part not in gone and part.kind != "divider"]
    if after[: body_start(after)] != text[: body_start(text)]:
        return "the text below it would turn into properties"
    owners = _owners_by_line([part for part in read_parts(after) if part.kind != "divider"])
    position = 0
    for part in staying:
        if owners[position : position + 1] != [_owner(part)]:
            return f"without it, {quoted(part.wording)} would be read differently"
        position += _line_count(part)
    return next(broken_references(parts, gone, [each.part for each in attempt.renumbered]), None)


def _owners_by_line(parts: Sequence[Part]) -> list[str]:
    return [_owner(part) for part in parts for _ in range(_line_count(part))]


def _line_count(part: Part) -> int:
    return sum(bool(line.strip()) for line in part.text.split("\n"))


def _owner(part: Part) -> str:
    return part.parent.wording if part.parent else ""
