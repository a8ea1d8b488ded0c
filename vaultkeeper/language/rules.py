"""How strongly a text reads as a rule, from a stated ruling down to a mere tone."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from itertools import pairwise

from vaultkeeper.language import rule_words as words
from vaultkeeper.language.headings import RULE_ROLES, heading_role
from vaultkeeper.language.words import FILLERS, Terms, count_words, is_unspaced, plain_words, sentences, stem
from vaultkeeper.markdown.patterns import regex
from vaultkeeper.markdown.text import LIST_MARK

_LONGEST_LABEL = 5  # words
_LONGEST_HEADING = 8
_LONG_LIST = 15
_LONGEST_READ = 2000  # characters in which an order or a tone is looked for
_CODE_OR_LINK = regex(r"`[^`\n]*`|\]\([^)\n]*\)|\[\[[^\[\]\n]*\]\]|\bhttps?://\S+")
_ASIDE = regex(r"[(（][^()（）]*[)）]")
_ITEM_OR_CELL = regex(rf"\||\n(?=[ \t>]*+{LIST_MARK}\s)")
_PHRASE_END = regex(rf"[.!?;:]\s|[。！？；：，（(]|\s[-–—]\s|\*\*|\n\s*{LIST_MARK}\s")
_LEADING_MARKS = regex(r"\A[\W\d_]+")
_CLAUSE_END = regex(r"[:;：；，→]|\s[-–—]+\s|—|\*\*|\]|, (?=(?:so|and|but) )")
_LABEL_END = regex(r"(?<!\d):|:(?!\d)|：|\s[-–—]+\s|—|(?<=\w)\](?![(\]])")
_UNSPACED_LABEL_END = regex(r" ?(?:事项|事項|사항|记录|更新|确认|变更|追加|추가|변경)? $")
_FILLER = regex(r"^(?: (?:so|and|but|please|also|just|теперь))+(?= )")
_ADVERBS = (" never", " always", " not", " t", " не", " всегда", " nie", " nunca", " siempre", " sempre", " toujours")
_CAPITALS = regex(r"\b[A-ZÀ-ÞА-Я]{2,}\b(?![-_.]\w)")
_TAG = regex(r"(?<![\w&])#(\w+)")
_ENOUGH = Terms(words.NOUNS, words.STANDING, words.COMMANDS, words.BINDING, words.CUES)


class Strength(IntEnum):
    """The strongest sign of a rule that a text shows."""

    NONE = 0
    TONE = 1  # it denies, generalises or addresses the reader, as rules often do and facts sometimes
    CONDITION = 2  # it opens with "if" or "when"
    OBLIGING = 3  # a word such as "only" or "should", which may just describe, or a heading of rules above it
    ORDER = 4  # it opens with an imperative, which may be one step of a procedure
    FIRM = 5  # a word such as "never", or an "ONLY" in capitals
    STATED = 6  # a label, a standing phrase, a reported order or a command: sure enough even in a log's stories


def rule_strength(text: str, headings: Sequence[str] = (), *, at_least: Strength = Strength.TONE) -> Strength:
    """`text` is one passage, under these titles. Signs below `at_least` are not looked for, and give NONE."""
    for strength, shows in _SIGNS.items():
        if strength < at_least:
            break
        if shows(text):
            return strength
        if strength == Strength.OBLIGING and any(heading_role(title) in RULE_ROLES for title in headings):
            return strength
    return Strength.NONE


def may_state_ruling(text: str) -> bool:
    """A quick test that spares most of a long log the grammar: whether it has a telling term."""
    plain = plain_words(text)
    return _ENOUGH.occur_in(plain) or (words.REPORTING.occur_in(plain) and words.LASTING.occur_in(plain))


def names_ruling(title: str) -> bool:
    """Whether a subheading announces rulings, and does not report work on some, as "Fixed the lint rules" does."""
    return _is_label(_LABEL_END.split(_CODE_OR_LINK.sub(" x ", title))[0], _LONGEST_HEADING)


def reads_as_log(texts: Sequence[str]) -> bool:
    """Whether these undated items tell what happened. A long list in which little obliges does so too."""
    reports = sum(bool(words.PAST.search(plain_words(text))) for text in texts)
    orders = sum(rule_strength(text, at_least=Strength.OBLIGING) > 0 for text in texts)
    if 2 * orders > len(texts):
        return False
    return 3 * reports >= len(texts) or len(texts) >= max(_LONG_LIST, 5 * orders)


def states_condition(text: str) -> bool:
    return bool(words.CONDITION.match(text))


def subject_words(ruling: str) -> set[str]:
    """What it is about: the stems of its words, without those that make it a ruling. Numbers are no part of it."""
    plain = plain_words(ruling)
    for terms in words.NO_SUBJECT:
        plain = terms.pattern.sub(" ", plain)
    subject: set[str] = set()
    for word in plain.split():
        if is_unspaced(word):
            subject.update(map("".join, pairwise(word)))
        elif len(word) > 2 and word not in FILLERS:
            subject.add(stem(word))
    return subject


def _states_ruling(text: str) -> bool:
    return may_state_ruling(text) and any(map(_is_ruling_sentence, _statements(text)))


def _insists(text: str) -> bool:
    prose = _prose(text)
    return words.FIRM.occur_in(plain_words(prose)) or words.STRESSED.occur_in(_in_capitals(prose))


def _opens_with_order(text: str) -> bool:
    """Also after a label. In "Commit: 4f2a" the verb is the label."""
    if states_condition(text):
        return _obliges(text)
    openings = _LABEL_END.split(_prose(text[:_LONGEST_READ]), maxsplit=1)
    if len(openings) > 1 and count_words(openings[0]) <= 1:
        del openings[0]
    return any(map(_opens_with_verb, openings)) or any(map(words.INFLECTED_ORDER.match, _phrases(text)))


def _obliges(text: str) -> bool:
    for statement in _statements(text):
        if words.OBLIGING.occur_in(plain_words(statement)) or any(map(_opens_with_verb, _clauses(statement))):
            return True
    return bool(words.FORBIDDING_MARK.search(text))


def _has_tone(text: str) -> bool:
    return bool(words.ALARM.search(text)) or any(map(words.TONE.match, _phrases(text)))


_SIGNS: dict[Strength, Callable[[str], bool]] = {
    Strength.STATED: _states_ruling,
    Strength.FIRM: _insists,
    Strength.ORDER: _opens_with_order,
    Strength.OBLIGING: _obliges,
    Strength.CONDITION: states_condition,
    Strength.TONE: _has_tone,
}


def _prose(text: str) -> str:
    return _CODE_OR_LINK.sub("x", text)


def _opens_with_verb(text: str) -> bool:
    return words.VERBS.start(plain_words(text))


def _in_capitals(text: str) -> str:
    """The words that its writer stressed, as plain words."""
    return plain_words(" ".join(_CAPITALS.findall(text)))


def _statements(text: str) -> list[str]:
    """The sentences of each list item and table cell."""
    return [sentence for part in _ITEM_OR_CELL.split(_CODE_OR_LINK.sub(" x ", text)) for sentence in sentences(part)]


def _phrases(text: str) -> list[str]:
    """The stretches between punctuation, each from its first letter."""
    return [_LEADING_MARKS.sub("", each) for each in _PHRASE_END.split(_prose(text[:_LONGEST_READ]))]


def _clauses(sentence: str) -> list[str]:
    """Also the main clause of "When he calls, take a message"."""
    clauses = _CLAUSE_END.split(sentence)
    conditions = (" if ", " when ", " before ", " after ", " for ")
    return clauses + [each.partition(", ")[2] for each in clauses if plain_words(each).startswith(conditions)]


def _is_ruling_sentence(sentence: str) -> bool:
    plain = plain_words(sentence)
    if words.STANDING.occur_in(plain):
        return True
    if _reports_order(plain) or (words.NOUNS.occur_in(plain) and _has_label(sentence)):
        return True
    binds = words.BINDING.occur_in(plain) or words.COMMANDS.occur_in(_in_capitals(sentence))
    if binds and not words.PAST.search(plain):
        return True
    if not (words.COMMANDS.occur_in(plain) or words.OBLIGATION.search(plain) or words.IMPERATIVE.search(plain)):
        return False
    return any(_is_command(plain_words(clause)) for clause in _clauses(sentence))


def _reports_order(plain: str) -> bool:
    if (order := words.ORDER.search(plain)) and not words.ONE_OFF.search(plain, order.end()):
        return True
    reported = words.REPORTING.pattern.search(plain)
    lasting = words.LASTING.pattern.search(plain, reported.end()) if reported else None
    if not reported or not lasting or words.GUESS.search(plain, reported.end()):
        return False
    past = words.PAST.search(plain, reported.end())
    # "never arrived" is a story; "never book what was cancelled" is not.
    return not past or plain.count(" ", lasting.end(), past.start()) > 0 or plain.startswith(" to ", reported.end())


def _has_label(sentence: str) -> bool:
    if any(words.NOUNS.start(plain_words(tag)) for tag in _TAG.findall(sentence)):
        return True
    for label, said in pairwise(_LABEL_END.split(sentence)):
        plain = plain_words(said)
        # "Rule engine: added a cache" names a thing that was worked on.
        is_work = words.PAST.match(plain) and not _ends_in_noun(label)
        if _is_label(label) and not words.NOTHING.include(plain) and not is_work:
            return True
    return False


def _ends_in_noun(label: str) -> bool:
    plain = plain_words(_ASIDE.sub(" ", label))
    return any(
        each.end() == len(plain) - 1 or words.PAST.match(plain, each.end())
        for each in words.NOUNS.pattern.finditer(plain)
    )


def _is_label(label: str, longest: int = _LONGEST_LABEL) -> bool:
    label = _ASIDE.sub(" ", label)
    plain = plain_words(label)
    nouns = [*words.NOUNS.pattern.finditer(plain)]
    if not nouns or count_words(label) > longest or words.REPORTS_WORK.match(plain) or words.UNSETTLED.occur_in(plain):
        return False
    # In these scripts the last noun says what a thing is: 决策事件 are events.
    return not is_unspaced(nouns[-1][0].strip()) or bool(_UNSPACED_LABEL_END.match(plain, nouns[-1].end()))


def _is_command(clause: str) -> bool:
    clause = _FILLER.sub("", clause)
    if opener := words.COMMANDS.pattern.match(clause):
        after = opener.end()
        if is_unspaced(opener[0].strip()):
            return not words.PAST.search(clause)
        is_adverb = opener[0].endswith(_ADVERBS)
        return not (
            is_adverb
            and (after + 1 == len(clause) or words.STORY.match(clause, after) or words.PAST.match(clause, after))
        )
    found = words.IMPERATIVE.match(clause) or words.OBLIGATION.search(clause)
    if not found or words.GUESS.search(clause):
        return False
    # What was learnt still holds; what was found explains a fault.
    past = words.PAST.search(clause, 0, found.end() + 1)
    is_obligation = found.re.pattern == words.OBLIGATION.pattern
    return not past or past[0] == " learned" or (past.start() > found.start() and is_obligation)
