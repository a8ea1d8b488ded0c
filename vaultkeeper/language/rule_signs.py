"""The signs of a ruling in durable text, from firm words to a mere tone."""

import re
from collections.abc import Sequence

from vaultkeeper.language import rule_words as words
from vaultkeeper.language.headings import count_words, is_rule_heading
from vaultkeeper.language.rules import CODE_OR_LINK, in_capitals, obliges
from vaultkeeper.language.words import plain_words
from vaultkeeper.note.rulings import rulings_in

_CLAUSE_END = re.compile(r"[.!?;:]\s|[。！？；：，（(]|\s[-–—]\s|\*\*|\n\s*(?:[-*+]|\d{1,9}[.)])\s")
_LEADING_MARKS = re.compile(r"[\W\d_]*")
_FORBIDDING_MARKS = re.compile("[❌🚫⛔]|\\bNOT\\b")
_ALARM = re.compile(r"[⚠🚨❗！]|\w!(?![\w=\[])")
_LONGEST = 2000  # characters that are read

_ORDER = re.compile(
    # Russian and Ukrainian: an infinitive or an imperative. Nouns in -ость and -асть are neither.
    r"(?i:(?:не )?[а-яёіїє]{2,}(?:[аяиеы]ть(?:ся)?|[ау]йте|ите|уй|вати)\b)"
    # Spanish, Portuguese and French: an infinitive with its object.
    r"|(?i:(?:no |não )?[^\W\d]{2,}[aei]r (?:el|los|las|una?|uma?|les?|une|siempre|sempre|toujours|con|com|avec) )"
    # Korean and Japanese put the mood last.
    r"|.*(?:[할쓸둘킬를을] 것|[하마]라|세요|십시오|야 (?:한다|함)|하지 않음|[るいうくす]こと|しない)\W*\Z",
    re.DOTALL,
)
_CONDITION = re.compile(
    r"[\W\d]*(?:(?:if|when|whenever|while|before|after|если|когда|si|cuando|wenn)\b|如果|何时)", re.IGNORECASE
)
_LABEL_END = re.compile(r"[:：]|\s[-–—]\s")
_HINT = re.compile(
    r"(?i:no|not|nothing|all|every|each|any|без|все|кажд\w+|sin|cada|tod[oa]s?|keine?|jede\w?|alle|모든) "
    # An English verb with no subject and no ending, before its object.
    r"|(?!(?:In|On|At|For|From|With|By|To|As|Of)\b)[A-Z][a-z]+(?<!s)(?<!ed)(?<!ing) (?:the|an?|all|every|each|any) "
    r"|[不无勿别只仅每用]"
    r"|(?i:max|min)(?:imum|\.)? (?:\w+ )?\d"
    r"|.*(?:\b(?i:you|your|we|our|NO|NOTHING|requires?|exclusively|strictly)\b|, not |[한는른쓴둔]다\W*\Z)",
    re.DOTALL,
)


def is_ruling(text: str, headings: Sequence[str] = ()) -> bool:
    """For an item of durable text, under these titles. Generous: in doubt it is one."""
    return any(map(heads_rules, headings)) or bool(_FORBIDDING_MARKS.search(text) or obliges(text) or rulings_in(text))


def heads_rules(title: str) -> bool:
    return is_rule_heading(title) or words.RULE_HEADINGS.occur_in(plain_words(title))


def insists(text: str) -> bool:
    """By a word such as "never", or by one in capitals. An "only" in small letters may just describe."""
    prose = CODE_OR_LINK.sub("x", text)
    return words.FIRM.occur_in(plain_words(prose)) or words.STRESSED.occur_in(in_capitals(prose))


def opens_with_order(text: str) -> bool:
    """Also after a label. In "Commit: 4f2a" the verb is the label."""
    if states_condition(text):
        return obliges(text)
    label, *rest = _LABEL_END.split(CODE_OR_LINK.sub("x", text[:_LONGEST]), maxsplit=1)
    openings = [label] * (not rest or count_words(label) > 1) + rest
    return any(words.VERBS.start(plain_words(each)) for each in openings) or any(map(_ORDER.match, _clauses(text)))


def states_condition(text: str) -> bool:
    return bool(_CONDITION.match(text))


def gives_order(text: str) -> bool:
    """By an inflected imperative, or a condition at its start."""
    return states_condition(text) or any(map(_ORDER.match, _clauses(text)))


def may_give_order(text: str) -> bool:
    """It denies, generalises or addresses the reader, as rules often do and facts sometimes."""
    return bool(_ALARM.search(text)) or any(map(_HINT.match, _clauses(text)))


def _clauses(text: str) -> list[str]:
    clauses = _CLAUSE_END.split(CODE_OR_LINK.sub("x", text[:_LONGEST]))
    return [_LEADING_MARKS.sub("", each, count=1) for each in clauses]
