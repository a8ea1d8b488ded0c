"""How much an agent would miss each passage of durable text."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from functools import cache
from itertools import groupby

from vaultkeeper.language.headings import DURABLE_ROLES, RULE_ROLES, heading_role, is_open_work
from vaultkeeper.language.marks import has_open_work, heads_finished_work, is_closed
from vaultkeeper.language.rules import Strength, rule_strength, states_condition
from vaultkeeper.markdown.dates import full_date
from vaultkeeper.note.budget import SHORTEST_REPEAT, SUPERSEDING
from vaultkeeper.note.model import Section
from vaultkeeper.note.passages import Passage, first_copies
from vaultkeeper.note.rulings import rulings_in
from vaultkeeper.note.take_out import holders

Sections = Mapping[Passage, Section]  # all the passages of a note, in order

_NAME = re.compile(r"\d{4}-\d\d-\d\d|\b[A-Z]{1,5}-?\d{1,5}\b")  # of a ruling: its date, or an id such as D-12
_HEDGE = re.compile(r"\b(?:not|never|nothing|part|partly|partially|except|if|unless|may|might|would|will)\b|n't", re.I)
_SAYS_IT_IS_SUPERSEDED = re.compile(r"(?:[(\[—.]|^[-*+]| -)[ *_]*superseded(?: by\b| on\b| \d|[ *_]*[)\]:])", re.I)
_STATUS = re.compile(r"\b(?:status|state|snapshot|as of|stand|estado|état)\b|状态|状況|현황|статус", re.IGNORECASE)
_OPENING = 30  # characters, in which a ruling gives its own name
_REACH = 60
_STEP = re.compile(r"\s*\d{1,9}[.)]\s")
_INDEX_LINE = re.compile(r"\s*[-*+] \W{0,4}(?:\[[^\]\n]+\]\([^):\n]+\)|\[\[|[\w./-]+\.md\b)")
LABEL = re.compile(r"\W{0,8}\*\*([^*\n]{2,80})\*\*")
# A few lines under such a word are lessons. Pages of them are a collection of knowledge.
_KNOWLEDGE = re.compile(r"(?:insight|learning|discover|finding|takeaway|correction|tip|durable)\w*|学习", re.IGNORECASE)
# Here "only", "pass" and "run" oblige nobody: "read-only", a test's verdict, a path, the end of an arrow.
_NAMES = re.compile(r"(?<=\bread-)only\b|\bPASS\b|\b[a-z]++(?=/\w)|(?<=→ )[a-z]++(?= \()")
_DATED = re.compile(r"\d{4}-\d\d-\d\d")
_COLLECTION = 1500  # characters
_LONG = 400  # characters; in more, one word of obligation says little about the whole
_SHORT = 160
_SHORT_LIST = 12
_FEW = 3
_LOOKED_UP = re.compile(r"[-*+\d.) ]*(?:`|\[|https?://)")  # it opens with the name of a thing
# Shares of rules among the passages around one.
_MOSTLY, _MANY, _SOME = 0.5, 0.3, 0.15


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


def grade_needless(sections: Sections, passages: Sequence[Passage]) -> dict[Passage, Grade]:
    return dict.fromkeys(_superseded(sections, passages), Grade.SUPERSEDED) | dict.fromkeys(
        _repeats(passages), Grade.REPEATED
    )


def grade(sections: Sections, passages: Sequence[Passage]) -> dict[Passage, Grade]:
    grader = _Grader(sections)
    alone = {passage: grader.alone(passage) for passage in passages}
    grades = alone | dict(_by_company(sections, alone))
    for items in _lists(sections, passages):
        still_open = {passage: grades[passage] for passage in items if grades[passage] >= Grade.REFERENCE}
        grades |= _as_a_list(still_open, alone)
    return grades | grade_needless(sections, passages)


class _Grader:
    def __init__(self, sections: Sections) -> None:
        self._old = set(_old_snapshots(sections))
        passages = list(sections)
        title = next((number for number, each in enumerate(passages) if each.is_note_title), 0)
        self._opening = set(passages[: title + 3])
        self._under, self._size = cache(self._of_holder), cache(self._size_with_children)
        self._has_prose = cache(self._heads_prose)
        self._is_collection, self._is_listing = cache(self._holds_collection), cache(self._holds_listing)

    def alone(self, passage: Passage) -> Grade:
        text, kind, owners = passage.text, passage.block.kind, holders(passage)
        above = [self._under(holder) for holder in owners]
        if listing := next(filter(self._is_listing, owners), None):
            above = [Grade.UNSURE, *above[owners.index(listing) :]]
        if kind in ("code", "math"):
            is_example = Grade.RULE in above and len(text) > _LONG and self._has_prose(owners[-1])
            return Grade.GUIDANCE if is_example else _inherited(above)
        opening = text.lstrip("-*+ ")
        # Among rules, a ticked box is a point of a checklist.
        may_close = kind != "table" and not (Grade.RULE in above and opening.startswith("["))
        if may_close and is_closed(text) and (opening.startswith("~~") or not rulings_in(text)):
            return Grade.CLOSED
        if Grade.RULE in above or _is_labelled_as_rule(text):
            return Grade.RULE
        worded = self._by_wording(passage)
        if worded == Grade.RULE:
            return worded
        is_opening = passage in self._opening and (not owners or kind == "paragraph")
        is_introduction = is_opening and (worded or len(text) <= _LONG)
        if is_introduction or has_open_work(text) or _inherited(above) == Grade.CURRENT:
            return Grade.CURRENT
        if worded:
            return max(worded, _inherited(above))
        is_index = _inherited(above) == Grade.REFERENCE and _INDEX_LINE.match(text)
        return Grade.GUIDANCE if is_index else _inherited(above)

    def _by_wording(self, passage: Passage) -> Grade | None:
        """A word such as "only" counts for less beside code, in a long passage, in knowledge and in finished work."""
        text = _NAMES.sub("x", passage.text)
        is_table = passage.block.kind == "table"
        strength = rule_strength(text)
        if strength < (Strength.OBLIGING if is_table else Strength.CONDITION):
            return None
        if rulings_in(text):
            return Grade.RULE
        if any(self._is_collection(holder) or self._under(holder) == Grade.FINISHED for holder in holders(passage)):
            return Grade.STRAY_WORD
        if strength >= Strength.FIRM:
            return Grade.RULE
        if len(text) > _LONG:
            return Grade.STRAY_WORD
        if _STEP.match(text):  # an order that holds only while its procedure is followed
            return Grade.UNSURE
        # In a lead-in, one such word would hold a whole list.
        is_plain = len(text) <= _SHORT and "`" not in text and not passage.children
        return Grade.RULE if is_plain or strength >= Strength.ORDER else Grade.UNSURE

    def _heads_prose(self, holder: Passage) -> bool:
        """A heading with only code under it would leave with that code, and it may be the rule."""
        return bool(holder.level) and any(each.is_lesson and not each.children for each in holder.children)

    def _holds_collection(self, holder: Passage) -> bool:
        title = holder.title
        return self._size(holder) > _COLLECTION and _heads_rules(title) and not _heads_rules(_KNOWLEDGE.sub("", title))

    def _holds_listing(self, holder: Passage) -> bool:
        """A long subsection with hardly a word of obligation is no part of the rules that it stands under."""
        if not holder.level or self._size(holder) <= _COLLECTION or self._under(holder) == Grade.RULE:
            return False
        ruling = [each for each in holders(holder) if self._under(each) == Grade.RULE]
        if not ruling or any(rule_strength(each.text) >= Strength.FIRM for each in ruling):
            return False  # as in "Never order from these"
        texts = [each.text for each in holder.family()][1:]
        return sum(rule_strength(text) >= Strength.OBLIGING for text in texts) < _SOME * len(texts)

    def _of_holder(self, holder: Passage) -> Grade:
        title = holder.title or holder.text
        leads_to_code = not holder.level and holder.children[0].block.kind == "code"
        if (
            rulings_in(title)
            or (states_condition(title) and not leads_to_code)
            or (holder.level and rule_strength(title) >= Strength.FIRM)
        ):
            return Grade.RULE
        if any(map(self._is_collection, holders(holder))) and not _names_rules(title):
            return Grade.FINISHED if heads_finished_work(title) else Grade.REFERENCE
        worded = None if holder.level else self._by_wording(holder)
        if worded == Grade.RULE:
            return worded
        if _heads_rules(title):
            return Grade.GUIDANCE if self._is_collection(holder) else Grade.RULE
        if not holder.level and has_open_work(title):
            return Grade.CURRENT
        if worded == Grade.UNSURE:
            return worded
        if holder in self._old:
            return Grade.OLD_STATUS
        if heads_finished_work(title) and not is_open_work(title):
            return Grade.FINISHED
        if holder.level and heading_role(title) in ("people", "open work"):
            # "Facts" about a program are full of code, and those about a person are not.
            texts = [each.text for each in holder.children]
            if is_open_work(title) or 2 * sum("`" in each for each in texts) <= len(texts):
                return Grade.CURRENT
        return Grade.GUIDANCE if holder.level and heading_role(title) in DURABLE_ROLES else Grade.REFERENCE

    def _size_with_children(self, passage: Passage) -> int:
        return len(passage.text) + sum(map(self._size, passage.children))


def _is_labelled_as_rule(text: str) -> bool:
    return bool((label := LABEL.match(text)) and _names_rules(label[1]))


def _names_rules(label: str) -> bool:
    """As "Style" and "House rules" do, and "Style of the new avatar" does not."""
    label = _KNOWLEDGE.sub("", label)
    return heading_role(label) == "decisions" or (len(label.split()) <= 2 and _heads_rules(label))


def _heads_rules(title: str) -> bool:
    return len(title) <= _LONG // 4 and heading_role(title) in RULE_ROLES


def _inherited(above: Sequence[Grade]) -> Grade:
    """From the nearest holder that says anything. Rules outrank all."""
    said = [each for each in above if each != Grade.REFERENCE]
    return Grade.RULE if Grade.RULE in said else said[-1] if said else Grade.REFERENCE


def _by_company(sections: Sections, grades: Mapping[Passage, Grade]) -> Iterator[tuple[Passage, Grade]]:
    """Many rules read like facts, in any language. What gives them away is that they stand with other rules."""
    judged = [passage for passage in grades if passage.block.kind not in ("code", "math")]
    rules = {passage for passage in judged if grades[passage] == Grade.RULE}
    open_to_doubt = (passage for passage in judged if grades[passage] not in (Grade.RULE, Grade.STRAY_WORD))
    toned = {passage for passage in open_to_doubt if _has_tone(passage.text)}
    under_heading, rules_under, toned_under = (Counter(map(_heading, each)) for each in (judged, rules, toned))
    in_section, rules_in_section = (Counter(sections[passage].start for passage in each) for each in (judged, rules))
    for passage in judged:
        text, heading, section = passage.text, _heading(passage), sections[passage].start
        is_prose = passage.block.kind != "table" and not _LOOKED_UP.match(text)
        if not is_prose or not Grade.REFERENCE <= grades[passage] <= Grade.UNSURE:
            continue
        share, has_tone = rules_under[heading] / under_heading[heading], passage in toned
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
        yield passage, max(raised, grades[passage])


def _heading(passage: Passage) -> Passage | None:
    return next((each for each in reversed(passage.ancestors()) if each.level), None)


def _has_tone(text: str) -> bool:
    return len(text) <= _LONG and rule_strength(_NAMES.sub("x", text)) >= Strength.TONE


def _lists(sections: Sections, passages: Sequence[Passage]) -> Iterator[list[Passage]]:
    graded = set(passages)
    for (is_list, _), items in groupby(sections, lambda e: (e in graded and e.kind == "item", e.number is None)):
        if is_list:
            yield list(items)


def _as_a_list(grades: Mapping[Passage, Grade], alone: Mapping[Passage, Grade]) -> dict[Passage, Grade]:
    """Numbered steps stay or go together. In a short list that is mostly rules, the rest are likely rules too."""
    if not grades or len(grades) > _SHORT_LIST:
        return {}
    rules, by_company = (sum(each[passage] == Grade.RULE for passage in grades) for each in (alone, grades))
    if not _STEP.match(next(iter(grades)).text):
        return dict.fromkeys(grades, Grade.RULE) if 2 * rules >= len(grades) else {}
    is_guess = by_company and 2 * by_company < len(grades) and max(alone[passage] for passage in grades) <= Grade.UNSURE
    return dict.fromkeys(grades, Grade.UNSURE if is_guess else max(grades.values()))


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


def _old_snapshots(sections: Sections) -> Iterator[Passage]:
    """Of headings such as "Status 2026-03-01" that differ only in their date, all but the latest."""
    alike: dict[tuple[Passage | None, str], list[tuple[int, Passage]]] = {}
    for passage in sections:
        if _STATUS.search(passage.title) and (date := full_date(passage.title[:200])):
            label = _NAME.sub(lambda name: "" if name[0][0].isdigit() else name[0], passage.title).casefold()
            alike.setdefault((passage.parent, label), []).append((date.toordinal(), passage))
    for group in alike.values():
        latest = max(day for day, _ in group)
        yield from (passage for day, passage in group if day < latest)
