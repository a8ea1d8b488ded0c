"""Durable text that other text has made needless: repeats, superseded rulings and old status snapshots.

How much an agent would miss each passage of durable text.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from functools import cache
from itertools import groupby

from vaultkeeper.features.tidy.layout import Layout
from vaultkeeper.language.headings import is_open_work, is_ruling_heading, name_of, priority
from vaultkeeper.language.progress import has_open_work, heads_finished_work, is_closed
from vaultkeeper.language.rule_signs import (
    gives_order,
    heads_rules,
    insists,
    is_ruling,
    may_give_order,
    opens_with_order,
    states_condition,
)
from vaultkeeper.markdown.dates import full_date
from vaultkeeper.note.budget import SHORTEST_REPEAT, SUPERSEDING
from vaultkeeper.note.rulings import rulings_in

_NAME = re.compile(r"\d{4}-\d\d-\d\d|\b[A-Z]{1,5}-?\d{1,5}\b")  # of a ruling: its date, or an id such as D-12
_HEDGE = re.compile(r"\b(?:not|never|nothing|part|partly|partially|except|if|unless|may|might|would|will)\b|n't", re.I)
_SAYS_IT_IS_SUPERSEDED = re.compile(r"(?:[(\[—.]|^[-*+]| -)[ *_]*superseded(?: by\b| on\b| \d|[ *_]*[)\]:])", re.I)
_STATUS = re.compile(r"\b(?:status|state|snapshot|as of|stand|estado|état)\b|状态|状況|현황|статус", re.IGNORECASE)
_OPENING = 30  # characters, in which a ruling gives its own name
_REACH = 60


def repeats(layout: Layout, passages: Sequence[int]) -> Iterator[int]:
    """Under another heading or lead-in, the same words may be about something else."""
    seen = set()
    for index in passages:
        text = layout.source(index).strip()
        key = (text, *(layout.source(holder).strip() for holder in layout.holders(index)))
        if (
            key in seen
            and len(text) >= SHORTEST_REPEAT
            and layout.blocks[index].kind != "code"
            and not text[0].isdigit()
        ):
            yield index
        seen.add(key)


def superseded(layout: Layout, passages: Sequence[int]) -> Iterator[int]:
    """Only where the newer ruling names exactly one other of its section, and does not hedge."""
    named: dict[tuple[int, str], list[int]] = {}
    claims: list[tuple[int, str]] = []
    for index in (each for each in passages if layout.blocks[each].kind in ("item", "paragraph")):
        text = layout.source(index)
        claim = SUPERSEDING.search(text)
        if own := _NAME.search(text, 0, min(_OPENING, claim.start() if claim else _OPENING)):
            named.setdefault((layout.section(index).start, own[0]), []).append(index)
        if not claim or _HEDGE.search(_sentence_around(text, claim)):
            continue
        if _SAYS_IT_IS_SUPERSEDED.search(text, max(claim.start() - 6, 0), claim.end() + 6):
            yield from [index] if "\n" not in text[: claim.start()] else []
        elif claim[0].lower().endswith("s") and (other := _NAME.search(text, claim.end(), claim.end() + _OPENING)):
            claims.append((index, other[0]))
    for index, name in claims:
        candidates = named.get((layout.section(index).start, name), [])
        if len(candidates) <= 2 and len(others := [each for each in candidates if each != index]) == 1:
            yield others[0]


def _sentence_around(text: str, found: re.Match[str]) -> str:
    before, after = text[max(found.start() - _REACH, 0) : found.start()], text[found.end() : found.end() + _REACH]
    return re.split(r"[.;(]", before)[-1] + " " + re.split(r"[.;)]", after)[0]


def old_snapshots(layout: Layout) -> Iterator[int]:
    """Of headings such as "Status 2026-03-01" that differ only in their date, all but the latest."""
    alike: dict[tuple[int, str], list[tuple[int, int]]] = {}
    for index, block in enumerate(layout.blocks):
        if block.level and _STATUS.search(block.title) and (date := full_date(block.title[:200])):
            label = _NAME.sub(lambda name: "" if name[0][0].isdigit() else name[0], block.title).casefold()
            alike.setdefault((layout.parents[index], label), []).append((date.toordinal(), index))
    for group in alike.values():
        latest = max(group)[0]
        yield from (index for day, index in group if day < latest)


class Grade(IntEnum):
    """From the safest to the boldest."""

    BLANK = 0
    REPEATED = 1
    SUPERSEDED = 2
    CLOSED = 3
    FINISHED = 4
    OLD_STATUS = 5
    LOG = 6  # dated entries that pile up under a durable name
    REFERENCE = 7
    GUIDANCE = 8  # no ruling, but it tells how or where: a procedure, an example, a line of an index
    STRAY_WORD = 9  # a long passage with a word such as "only" in it
    KEPT_ENTRIES = 10  # those that rotation keeps, if they hold nothing that lasts
    NEAR_RULES = 11  # prose in a section that holds rules
    LIKE_RULES = 12  # prose among rules, or in their tone
    UNSURE = 13  # one weak sign of a rule: an "only" beside code, a step of a procedure, a distant heading
    CURRENT = 14  # open work, who people are, what the note says of itself
    LASTING_ENTRIES = 15
    RULE = 16


_STEP = re.compile(r"\s*\d{1,9}[.)]\s")
_INDEX_LINE = re.compile(r"\s*[-*+] \W{0,4}(?:\[[^\]\n]+\]\([^):\n]+\)|\[\[|[\w./-]+\.md\b)")
LABEL = re.compile(r"\W{0,8}\*\*([^*\n]{2,80})\*\*")
_OWNER = re.compile(r"\W*(?:who\b|(?:the |my )?(?:user|owner|human|operator)\W*$)", re.IGNORECASE)
# A few lines under such a word are lessons. Pages of them are a collection of knowledge.
_KNOWLEDGE = re.compile(r"(?:insight|learning|discover|finding|takeaway|correction|tip|durable)\w*|学习", re.IGNORECASE)
# Here "only", "pass" and "run" oblige nobody: "read-only", a test's verdict, a path, the end of an arrow.
_NAMES = re.compile(r"(?<=\bread-)only\b|\bPASS\b|\b[a-z]++(?=/\w)|(?<=→ )[a-z]++(?= \()")
_DATED = re.compile(r"\d{4}-\d\d-\d\d")
_COLLECTION = 1500  # characters
_PEOPLE_OR_OPEN_WORK = 2  # as `priority` ranks a heading
_LONG = 400  # characters; in more, one word of obligation says little about the whole
_SHORT = 160
_SHORT_LIST = 12
_FEW = 3
_LOOKED_UP = re.compile(r"[-*+\d.) ]*(?:`|\[|https?://)")  # it opens with the name of a thing
# Shares of rules among the passages around one.
_MOSTLY, _MANY, _SOME = 0.5, 0.3, 0.15


def grade_needless(layout: Layout, passages: Sequence[int]) -> dict[int, Grade]:
    return dict.fromkeys(superseded(layout, passages), Grade.SUPERSEDED) | dict.fromkeys(
        repeats(layout, passages), Grade.REPEATED
    )


def grade(layout: Layout, passages: Sequence[int]) -> dict[int, Grade]:
    grader = _Grader(layout)
    alone = {index: grader.alone(index) for index in passages}
    grades = alone | dict(_by_company(layout, alone))
    for items in _lists(layout, passages):
        still_open = {index: grades[index] for index in items if grades[index] >= Grade.REFERENCE}
        grades |= _as_a_list(layout, still_open, alone)
    return grades | grade_needless(layout, passages)


class _Grader:
    def __init__(self, layout: Layout) -> None:
        self._layout, self._old = layout, set(old_snapshots(layout))
        self._under, self._size = cache(self._of_holder), cache(self._size_with_children)
        self._has_prose = cache(self._heads_prose)
        self._is_collection, self._is_listing = cache(self._holds_collection), cache(self._holds_listing)

    def alone(self, index: int) -> Grade:
        layout = self._layout
        text, kind, holders = layout.source(index), layout.blocks[index].kind, layout.holders(index)
        above = [self._under(holder) for holder in holders]
        if listing := next(filter(self._is_listing, holders), None):
            above = [Grade.UNSURE, *above[holders.index(listing) :]]
        if kind in ("code", "math"):
            is_example = Grade.RULE in above and len(text) > _LONG and self._has_prose(holders[-1])
            return Grade.GUIDANCE if is_example else _inherited(above)
        opening = text.lstrip("-*+ ")
        # Among rules, a ticked box is a point of a checklist.
        may_close = kind != "table" and not (Grade.RULE in above and opening.startswith("["))
        if may_close and is_closed(text) and (opening.startswith("~~") or not rulings_in(text)):
            return Grade.CLOSED
        if Grade.RULE in above or _is_labelled_as_rule(text):
            return Grade.RULE
        worded = self._by_wording(index)
        if worded == Grade.RULE:
            return worded
        is_opening = index <= (layout.title or 0) + 2 and (not holders or kind == "paragraph")
        is_introduction = is_opening and (worded or len(text) <= _LONG)
        if is_introduction or has_open_work(text) or _inherited(above) == Grade.CURRENT:
            return Grade.CURRENT
        if worded:
            return max(worded, _inherited(above))
        is_index = _inherited(above) == Grade.REFERENCE and _INDEX_LINE.match(text)
        return Grade.GUIDANCE if is_index else _inherited(above)

    def _by_wording(self, index: int) -> Grade | None:
        """A word such as "only" counts for less beside code, in a long passage, in knowledge and in finished work."""
        text, holders = _NAMES.sub("x", self._layout.source(index)), self._layout.holders(index)
        is_table = self._layout.blocks[index].kind == "table"
        if not (is_ruling(text) or insists(text) or (not is_table and gives_order(text))):
            return None
        if rulings_in(text):
            return Grade.RULE
        if any(self._is_collection(holder) or self._under(holder) == Grade.FINISHED for holder in holders):
            return Grade.STRAY_WORD
        if insists(text):
            return Grade.RULE
        if len(text) > _LONG:
            return Grade.STRAY_WORD
        if _STEP.match(text):  # an order that holds only while its procedure is followed
            return Grade.UNSURE
        # In a lead-in, one such word would hold a whole list.
        is_plain = len(text) <= _SHORT and "`" not in text and self._layout.is_passage(index)
        return Grade.RULE if is_plain or opens_with_order(text) else Grade.UNSURE

    def _heads_prose(self, holder: int) -> bool:
        """A heading with only code under it would leave with that code, and it may be the rule."""
        blocks = self._layout.blocks
        kinds = {blocks[each].kind for each in self._layout.children[holder]}
        return bool(blocks[holder].level and kinds & {"paragraph", "item", "quote"})

    def _holds_collection(self, holder: int) -> bool:
        title = self._layout.blocks[holder].title
        return self._size(holder) > _COLLECTION and _heads_rules(title) and not _heads_rules(_KNOWLEDGE.sub("", title))

    def _holds_listing(self, holder: int) -> bool:
        """A long subsection with hardly a word of obligation is no part of the rules that it stands under."""
        layout = self._layout
        if not layout.blocks[holder].level or self._size(holder) <= _COLLECTION or self._under(holder) == Grade.RULE:
            return False
        ruling = [each for each in layout.holders(holder) if self._under(each) == Grade.RULE]
        if not ruling or any(insists(layout.source(each)) for each in ruling):  # as in "Never order from these"
            return False
        texts = [*map(layout.source, layout.below(holder))]
        return sum(map(is_ruling, texts)) < _SOME * len(texts)

    def _of_holder(self, holder: int) -> Grade:
        block, text = self._layout.blocks[holder], self._layout.source(holder)
        title = block.title or text
        leads_to_code = not block.level and self._layout.blocks[holder + 1].kind == "code"
        if rulings_in(title) or (states_condition(title) and not leads_to_code) or (block.level and insists(title)):
            return Grade.RULE
        if any(map(self._is_collection, self._layout.holders(holder))) and not _names_rules(title):
            return Grade.FINISHED if heads_finished_work(title) else Grade.REFERENCE
        worded = None if block.level else self._by_wording(holder)
        if worded == Grade.RULE:
            return worded
        if _heads_rules(title):
            return Grade.GUIDANCE if self._is_collection(holder) else Grade.RULE
        if worded == Grade.UNSURE:
            return worded
        if holder in self._old:
            return Grade.OLD_STATUS
        if heads_finished_work(title) and not is_open_work(title):
            return Grade.FINISHED
        if block.level and (priority(title) == _PEOPLE_OR_OPEN_WORK or _OWNER.match(title)):
            # "Facts" about a program are full of code, and those about a person are not.
            texts = [self._layout.source(each) for each in self._layout.children.get(holder, ())]
            if is_open_work(title) or 2 * sum("`" in each for each in texts) <= len(texts):
                return Grade.CURRENT
        return Grade.GUIDANCE if block.level and name_of(title) == "durable" else Grade.REFERENCE

    def _size_with_children(self, index: int) -> int:
        return len(self._layout.source(index)) + sum(map(self._size, self._layout.children.get(index, ())))


def _is_labelled_as_rule(text: str) -> bool:
    return bool((label := LABEL.match(text)) and _names_rules(label[1]))


def _names_rules(label: str) -> bool:
    """As "Style" and "House rules" do, and "Style of the new avatar" does not."""
    label = _KNOWLEDGE.sub("", label)
    return is_ruling_heading(label) or (len(label.split()) <= 2 and _heads_rules(label))


def _heads_rules(title: str) -> bool:
    return len(title) <= _LONG // 4 and heads_rules(title)


def _inherited(above: Sequence[Grade]) -> Grade:
    """From the nearest holder that says anything. Rules outrank all."""
    said = [each for each in above if each != Grade.REFERENCE]
    return Grade.RULE if Grade.RULE in said else said[-1] if said else Grade.REFERENCE


def _by_company(layout: Layout, grades: Mapping[int, Grade]) -> Iterator[tuple[int, Grade]]:
    """Many rules read like facts, in any language. What gives them away is that they stand with other rules."""
    judged = [index for index in grades if layout.blocks[index].kind not in ("code", "math")]
    rules = {index for index in judged if grades[index] == Grade.RULE}
    open_to_doubt = (index for index in judged if grades[index] not in (Grade.RULE, Grade.STRAY_WORD))
    toned = {index for index in open_to_doubt if _has_tone(layout.source(index))}
    under_heading, rules_under, toned_under = (Counter(map(layout.heading, each)) for each in (judged, rules, toned))
    in_section, rules_in_section = (Counter(layout.section(index).start for index in each) for each in (judged, rules))
    for index in judged:
        text, heading, section = layout.source(index), layout.heading(index), layout.section(index).start
        is_prose = layout.blocks[index].kind != "table" and not _LOOKED_UP.match(text)
        if not is_prose or not Grade.REFERENCE <= grades[index] <= Grade.UNSURE:
            continue
        share, has_tone = rules_under[heading] / under_heading[heading], index in toned
        alike = rules_under[heading] + toned_under[heading]
        is_near = share >= _SOME or rules_in_section[section] >= _SOME * in_section[section]
        is_among_rules = share >= _MOSTLY and rules_under[heading] > 1
        is_in_tune = has_tone and (share >= _MANY or alike >= max(_MOSTLY * under_heading[heading], _FEW))
        if _DATED.search(text):  # more likely a report
            raised = Grade.NEAR_RULES if is_near else Grade.REFERENCE
        elif is_among_rules or is_in_tune:
            raised = Grade.UNSURE if "`" in text else Grade.RULE  # with code in it, it may well describe that code
        elif share >= _MANY or (is_near and has_tone):
            raised = Grade.LIKE_RULES
        else:
            raised = Grade.NEAR_RULES if is_near or has_tone else Grade.REFERENCE
        yield index, max(raised, grades[index])


def _has_tone(text: str) -> bool:
    return len(text) <= _LONG and (may_give_order(text) or is_ruling(_NAMES.sub("x", text)))


def _lists(layout: Layout, passages: Sequence[int]) -> Iterator[list[int]]:
    def place(pair: tuple[int, int]) -> tuple[int, bool, bool]:
        position, index = pair
        return index - position, layout.blocks[index].kind == "item", bool(_STEP.match(layout.source(index)))

    for (_, is_list, _), group in groupby(enumerate(passages), place):
        if is_list:
            yield [index for _, index in group]


def _as_a_list(layout: Layout, grades: Mapping[int, Grade], alone: Mapping[int, Grade]) -> dict[int, Grade]:
    """Numbered steps stay or go together. In a short list that is mostly rules, the rest are likely rules too."""
    if not grades or len(grades) > _SHORT_LIST:
        return {}
    rules, by_company = (sum(each[index] == Grade.RULE for index in grades) for each in (alone, grades))
    if not _STEP.match(layout.source(next(iter(grades)))):
        return dict.fromkeys(grades, Grade.RULE) if 2 * rules >= len(grades) else {}
    is_guess = by_company and 2 * by_company < len(grades) and max(alone[index] for index in grades) <= Grade.UNSURE
    return dict.fromkeys(grades, Grade.UNSURE if is_guess else max(grades.values()))
