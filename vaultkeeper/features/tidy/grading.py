"""How safely each passage of durable text can leave the prompt. It is judged with its whole subsection."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import IntEnum

from vaultkeeper.language.headings import (
    RULE_ROLES,
    heading_role,
    is_introduction,
    is_needed,
    is_open_work,
    names_current_work,
    names_knowledge,
    when_to_read,
)
from vaultkeeper.language.marks import has_open_work, heads_finished_work, is_closed, is_everyday
from vaultkeeper.language.rules import Strength, rule_strength, states_condition
from vaultkeeper.markdown.dates import find_date
from vaultkeeper.markdown.patterns import regex
from vaultkeeper.note.budget import SHORTEST_REPEAT, SUPERSEDING
from vaultkeeper.note.model import Section
from vaultkeeper.note.passages import Passage, first_copies
from vaultkeeper.note.rulings import rulings_in
from vaultkeeper.note.take_out import REFERS_BACK, holders

Sections = Mapping[Passage, Section]  # all the passages of a note, in order

_NAME = regex(r"\d{4}-\d\d-\d\d|\b[A-Z]{1,5}-?\d{1,5}\b")  # of a ruling: its date, or an id such as D-12
_HEDGE = regex(r"\b(?:not|never|nothing|part|partly|partially|except|if|unless|may|might|would|will)\b|n't", re.I)
_SAYS_IT_IS_SUPERSEDED = regex(r"(?:[(\[—.]|^[-*+]| -)[ *_]*superseded(?: by\b| on\b| \d|[ *_]*[)\]:])", re.I)
_OPENING = 30  # characters, in which a ruling gives its own name
_REACH = 60
# Code, links, paths, tables, the names in a program, figures, and reports of what was done.
_LOOKED_UP = regex(r"`|\]\(|\[\[|\w/[\w ]|\w\.[a-z]{2,4}\b|^\s*\||\w_\w|[a-z][A-Z]\w|\d{3}|\d\.\d|✅|^\W*[A-Z]\w+ed\b")
_EXAMPLE = regex(r"```(?!bash|z?sh|console|powershell|markdown|md|text)\w.{200}", re.DOTALL)  # source code
_INTRODUCTION = 1200  # characters, in which a note says who and what it is about
_SHORT_LIST = 450  # characters; the items of a longer list are taken to stand by themselves
_LONG = 300  # characters of a passage
_SHORT = 200
_TECHNICAL = 0.2  # of a subsection's text


class Grade(IntEnum):
    """From the safest to the boldest. Only those before UNKNOWN are suggested."""

    BLANK = 0
    REPEATED = 1
    SUPERSEDED = 2
    FINISHED = 3
    LOG = 4  # dated entries that pile up under a durable name
    REFERENCE = 5
    LIKELY_REFERENCE = 6  # its sign is weak, or its subsection has some sign of a rule
    UNKNOWN = 7
    ENTRIES = 8  # those that rotation keeps
    NEEDED = 9  # who and what, the everyday commands and the current work, and text that stays with a rule
    RULE = 10


def grade_needless(sections: Sections, passages: Sequence[Passage]) -> dict[Passage, Grade]:
    superseded = dict.fromkeys(_superseded(sections, passages), Grade.SUPERSEDED)
    return superseded | dict.fromkeys(_repeats(passages), Grade.REPEATED)


def grade(passages: Sequence[Passage]) -> dict[Passage, Grade]:
    """For all the passages of a note but its headings."""
    signs: dict[Passage | None, Grade] = {None: Grade.UNKNOWN}
    subsections: dict[Passage | None, list[Passage]] = {}
    heading = None
    for passage in passages:
        if passage.level:
            heading = passage
            above = [each for each in passage.ancestors() if each.level]
            signs[heading] = _sign(heading, signs[above[-1] if above else None])
        elif passage.kind != "divider":
            subsections.setdefault(heading, []).append(passage)
    grades: dict[Passage, Grade] = {}
    for heading, own in subsections.items():
        if own[-1].end - passages[0].start < _INTRODUCTION:
            signs[heading] = max(signs[heading], Grade.NEEDED)
        grades |= _grade_subsection(own, signs[heading])
    return grades


def carries_rule(passage: Passage, least: Strength = Strength.OBLIGING) -> bool:
    return passage.block.kind != "code" and not passage.is_fixed and bool(rule_strength(passage.text, at_least=least))


def _sign(heading: Passage, above: Grade) -> Grade:
    """What a heading says of the text under it, where the heading above it says `above`."""
    title = heading.title
    is_dated = find_date(title[:_SHORT])
    if heading.is_note_title:
        return Grade.UNKNOWN
    is_in_current_work = above == Grade.NEEDED and any(map(names_current_work, heading.headings))
    if above != Grade.RULE and not is_in_current_work and names_knowledge(title) and (is_dated or heading.is_large):
        return Grade.LIKELY_REFERENCE
    obliges = states_condition(title) or rule_strength(title, at_least=Strength.FIRM)
    if above == Grade.RULE or heading_role(title) in RULE_ROLES or obliges:
        return Grade.RULE
    if heads_finished_work(title) and not is_open_work(title):
        return Grade.FINISHED
    if is_in_current_work or heading_role(title) == "open work":
        return Grade.NEEDED
    if above == Grade.NEEDED or is_needed(title, is_large=heading.is_large):
        return Grade.LIKELY_REFERENCE if when_to_read(title) else Grade.NEEDED
    if when_to_read(title):
        return Grade.REFERENCE if above == Grade.UNKNOWN else above
    if is_introduction(title) and not heading.is_large:
        return Grade.NEEDED
    return min(above, Grade.LIKELY_REFERENCE) if is_dated else above


def _grade_subsection(passages: Sequence[Passage], sign: Grade) -> dict[Passage, Grade]:
    """It goes whole, but for a few rules or lines of current work. If it has many, it stays whole."""
    doubtful = set(filter(carries_rule, passages))
    held = {each for each in passages if _is_current(each) or (each in doubtful and _is_sure_rule(each, sign))}
    if passages[0].kind == "paragraph" and not holders(passages[0]):  # the note's first words
        held.add(passages[0])
    stays_whole = sign != Grade.LIKELY_REFERENCE and len(held) > 1 and 2 * _size(held) > _size(passages)
    technical = [each for each in passages if _LOOKED_UP.search(each.text)]
    if sign == Grade.UNKNOWN and _size(technical) > _TECHNICAL * _size(passages):
        sign = Grade.LIKELY_REFERENCE
    grades = {}
    for unit in _units(passages):
        found = sign
        if stays_whole or not held.isdisjoint(unit):
            found = max(sign, Grade.NEEDED)
        elif unit[-1].block.kind in ("table", "code") and doubtful.isdisjoint(unit) and sign <= Grade.UNKNOWN:
            found = min(sign, Grade.REFERENCE)
        elif _EXAMPLE.match(unit[-1].text) and (sign < Grade.RULE or len(unit) < len(passages)):
            found = Grade.LIKELY_REFERENCE
        elif held or doubtful:
            found = max(sign, Grade.LIKELY_REFERENCE)
        for passage in unit:
            grades[passage] = Grade.FINISHED if sign != Grade.RULE and _is_closed(passage) else found
    return grades


def _is_sure_rule(passage: Passage, sign: Grade) -> bool:
    """A word such as "only" says little in a long or technical passage, and "never" says little in a report."""
    size = len(passage.text)
    if sign == Grade.LIKELY_REFERENCE:
        return size <= _LONG and carries_rule(passage, Strength.STATED)
    if size <= _SHORT and sign >= Grade.UNKNOWN and not _LOOKED_UP.search(passage.text):
        return True
    return carries_rule(passage, Strength.FIRM if size <= _LONG else Strength.STATED)


def _units(passages: Sequence[Passage]) -> list[list[Passage]]:
    """What is read together: a lead-in with its text, steps, a short list, and text with what refers back to it."""
    units: list[list[Passage]] = []
    is_short = _size(passages) <= _SHORT_LIST
    for passage in passages:
        is_led_in = passage.parent and passage.parent.kind in ("lead-in", "item")
        is_listed = passage.kind == "item" and (passage.number or is_short)
        if units and (is_led_in or (is_listed and units[-1][-1].kind == "item") or REFERS_BACK.match(passage.text)):
            units[-1].append(passage)
        else:
            units.append([passage])
    return units


def _is_current(passage: Passage) -> bool:
    return is_everyday(passage.text) or (passage.block.kind != "code" and has_open_work(passage.text))


def _is_closed(item: Passage) -> bool:
    return item.kind == "item" and is_closed(item.text) and ("~~" in item.text or not rulings_in(item.text))


def _size(passages: Iterable[Passage]) -> int:
    return sum(len(each.text) for each in passages)


def _repeats(passages: Sequence[Passage]) -> Iterator[Passage]:
    """Under another heading or lead-in, the same words may be about something else."""
    for passage in first_copies(passages, lambda own: tuple(each.text.strip() for each in (*holders(own), own))):
        text = passage.text.strip()
        if len(text) >= SHORTEST_REPEAT and passage.block.kind != "code" and not text[0].isdigit():
            yield passage


def _superseded(sections: Sections, passages: Sequence[Passage]) -> Iterator[Passage]:
    """Only where the newer ruling names exactly one other of its section, and does not hedge."""
    named: dict[tuple[int, str], list[Passage]] = {}
    claims: list[tuple[Passage, str]] = []
    for passage in (each for each in passages if each.block.kind in ("item", "paragraph")):
        text = passage.text
        claim = SUPERSEDING.search(text)
        if own := _NAME.search(text, 0, min(_OPENING, claim.start() if claim else _OPENING)):
            named.setdefault((sections[passage].start, own[0]), []).append(passage)
        if not claim or _HEDGE.search(_sentence_around(text, claim)):
            continue
        if _SAYS_IT_IS_SUPERSEDED.search(text, max(claim.start() - 6, 0), claim.end() + 6):
            if "\n" not in text[: claim.start()]:
                yield passage
        elif claim[0].lower().endswith("s") and (other := _NAME.search(text, claim.end(), claim.end() + _OPENING)):
            claims.append((passage, other[0]))
    for passage, name in claims:
        candidates = named.get((sections[passage].start, name), [])
        if len(candidates) <= 2 and len(others := [each for each in candidates if each != passage]) == 1:
            yield others[0]


def _sentence_around(text: str, found: re.Match[str]) -> str:
    before, after = text[max(found.start() - _REACH, 0) : found.start()], text[found.end() : found.end() + _REACH]
    return re.split(r"[.;(]", before)[-1] + " " + re.split(r"[.;)]", after)[0]
