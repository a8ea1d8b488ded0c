"""Finds the text of a charter that refers to a part which is about to go: by number, by count or as "the one above"."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from vaultkeeper.memory.lessons.parts import Part
from vaultkeeper.wording import quoted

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
