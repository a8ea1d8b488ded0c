"""Takes parts out of a charter so that the rest is well-formed and means what it meant."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from vaultkeeper.markdown.frontmatter import body_start
from vaultkeeper.markdown.text import line_end
from vaultkeeper.memory.lessons.numbering import Renumbered, numbered_lists, renumbered
from vaultkeeper.memory.lessons.parts import Part, read_parts, sentences
from vaultkeeper.memory.lessons.references import broken_references
from vaultkeeper.memory.lessons.tags import find_tags
from vaultkeeper.memory.plan import Edit, apply_edits
from vaultkeeper.wording import quoted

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
