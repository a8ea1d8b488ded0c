"""Whether one sentence or label states a ruling. The words are in `words`, the tenses and moods in `grammar`.

A quick test that spares most lines the grammar. Each distinct word is looked at only once.
"""

import re
from functools import cache, lru_cache
from itertools import pairwise

from vaultkeeper.language import rule_words as grammar
from vaultkeeper.language import rule_words as words
from vaultkeeper.language.headings import count_words
from vaultkeeper.language.words import Terms, is_unspaced, plain_words

_LONGEST_LABEL = 5  # words
_LONGEST_HEADING = 8
_STEM = 5  # letters
CODE_OR_LINK = re.compile(r"`[^`\n]*`|\]\([^)\n]*\)|\[\[[^\[\]\n]*\]\]|\bhttps?://\S+")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|e|s)$")
_ASIDE = re.compile(r"[(（][^()（）]*[)）]")
_SENTENCE_END = re.compile(r"(?<=[.!?])[*_\"”]*\s+|[。！？|]")
_CLAUSE_END = re.compile(r"[:;：；，→]|\s[-–—]+\s|—|\*\*|\]|, (?=(?:so|and|but) )")
_LABEL_END = re.compile(r"(?<!\d):|:(?!\d)|：|\s[-–—]+\s|—|(?<=\w)\](?![(\]])")
_UNSPACED_LABEL_END = re.compile(r" ?(?:事项|事項|사항|记录|更新|确认|变更|追加|추가|변경)? $")
_FILLER = re.compile(r"^(?: (?:so|and|but|please|also|just|теперь))+(?= )")
_ADVERBS = (" never", " always", " not", " t", " не", " всегда", " nie", " nunca", " siempre", " sempre", " toujours")
_CAPITALS = re.compile(r"\b[A-ZÀ-ÞА-Я]{2,}\b(?![-_.]\w)")
_TAG = re.compile(r"(?<![\w&])#(\w+)")


def states_ruling(text: str) -> bool:
    """By a label, a standing phrase, a reported order or a command. `text` is a line, or wrapped lines."""
    return any(map(_is_ruling_sentence, _sentences(text)))


def names_ruling(title: str) -> bool:
    """Whether a subheading announces rulings, and does not report work on some, as "Fixed the lint rules" does."""
    return _is_label(_LABEL_END.split(CODE_OR_LINK.sub(" x ", title))[0], _LONGEST_HEADING)


def obliges(text: str) -> bool:
    """Whether it holds any word of obligation, or a clause in the imperative mood."""
    return any(
        words.OBLIGING.occur_in(plain_words(sentence))
        or any(words.VERBS.start(plain_words(clause)) for clause in _clauses(sentence))
        for sentence in _sentences(text)
    )


def in_capitals(text: str) -> str:
    """The words that its writer stressed, as plain words."""
    return plain_words(" ".join(_CAPITALS.findall(text)))


def subject_words(ruling: str) -> set[str]:
    """What it is about: the starts of its words, without those that make it a ruling. Numbers are no part of it."""
    plain = plain_words(ruling)
    for terms in (
        words.NOUNS,
        words.STANDING,
        words.COMMANDS,
        words.OBLIGING,
        words.REPORTING,
        words.LASTING,
        words.FILLERS,
    ):
        plain = terms.pattern.sub(" ", plain)
    spaced = {_ENDING.sub("", word)[:_STEM] for word in plain.split() if not is_unspaced(word) and len(word) > 2}
    unspaced = (word for word in plain.split() if is_unspaced(word))
    return spaced | {word[index : index + 2] for word in unspaced for index in range(len(word) - 1)}


def prohibits(ruling: str) -> bool:
    return grammar.PROHIBITION.search(plain_words(ruling)) is not None


def _sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(CODE_OR_LINK.sub(" x ", text)) if sentence]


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
    binds = words.BINDING.occur_in(plain) or words.COMMANDS.occur_in(in_capitals(sentence))
    if binds and not grammar.PAST.search(plain):
        return True
    if not (words.COMMANDS.occur_in(plain) or grammar.OBLIGATION.search(plain) or grammar.IMPERATIVE.search(plain)):
        return False
    return any(_is_command(plain_words(clause)) for clause in _clauses(sentence))


def _reports_order(plain: str) -> bool:
    if (order := grammar.ORDER.search(plain)) and not grammar.ONE_OFF.search(plain, order.end()):
        return True
    reported = words.REPORTING.pattern.search(plain)
    lasting = words.LASTING.pattern.search(plain, reported.end()) if reported else None
    if not reported or not lasting or grammar.GUESS.search(plain, reported.end()):
        return False
    past = grammar.PAST.search(plain, reported.end())
    # "never arrived" is a story; "never book what was cancelled" is not.
    return not past or plain.count(" ", lasting.end(), past.start()) > 0 or plain.startswith(" to ", reported.end())


def _has_label(sentence: str) -> bool:
    if any(words.NOUNS.start(plain_words(tag)) for tag in _TAG.findall(sentence)):
        return True
    for label, said in pairwise(_LABEL_END.split(sentence)):
        plain = plain_words(said)
        # "Rule engine: added a cache" names a thing that was worked on.
        is_work = grammar.PAST.match(plain) and not _ends_in_noun(label)
        if _is_label(label) and not words.NOTHING.include(plain) and not is_work:
            return True
    return False


def _ends_in_noun(label: str) -> bool:
    plain = plain_words(_ASIDE.sub(" ", label))
    return any(
        each.end() == len(plain) - 1 or grammar.PAST.match(plain, each.end())
        for each in words.NOUNS.pattern.finditer(plain)
    )


def _is_label(label: str, longest: int = _LONGEST_LABEL) -> bool:
    label = _ASIDE.sub(" ", label)
    plain = plain_words(label)
    nouns = [*words.NOUNS.pattern.finditer(plain)]
    if (
        not nouns
        or count_words(label) > longest
        or grammar.REPORTS_WORK.match(plain)
        or words.UNSETTLED.occur_in(plain)
    ):
        return False
    # In these scripts the last noun says what a thing is: 决策事件 are events.
    return not is_unspaced(nouns[-1][0].strip()) or bool(_UNSPACED_LABEL_END.match(plain, nouns[-1].end()))


def _is_command(clause: str) -> bool:
    clause = _FILLER.sub("", clause)
    if opener := words.COMMANDS.pattern.match(clause):
        after = opener.end()
        if is_unspaced(opener[0].strip()):
            return not grammar.PAST.search(clause)
        is_adverb = opener[0].endswith(_ADVERBS)
        return not (
            is_adverb
            and (after + 1 == len(clause) or grammar.STORY.match(clause, after) or grammar.PAST.match(clause, after))
        )
    found = grammar.IMPERATIVE.match(clause) or grammar.OBLIGATION.search(clause)
    if not found or grammar.GUESS.search(clause):
        return False
    # What was learnt still holds; what was found explains a fault.
    past = grammar.PAST.search(clause, 0, found.end() + 1)
    return not past or past[0] == " learned" or (past.start() > found.start() and found.re is grammar.OBLIGATION)


_NO_DIGITS = str.maketrans("", "", "0123456789")
_WORD_OF_TERM = re.compile(r" ?\S+ ?")
_ENOUGH = Terms(words.NOUNS, words.STANDING, words.COMMANDS, words.BINDING, words.CUES)


def may_state_ruling(text: str) -> bool:
    """Whether it has all the words of some term that a ruling needs, in any order."""
    return _completes_a_term(frozenset(map(_words_of_terms_in, text.translate(_NO_DIGITS).split())))


@cache
def _as_words(terms: Terms) -> list[frozenset[str]]:
    """A space stands where a word must start or end."""
    return [frozenset(_WORD_OF_TERM.findall(needle.replace(" ", "  "))) for needle in terms.needles]


@cache
def _words_of_terms() -> tuple[frozenset[str], tuple[str, ...]]:
    """The whole words, and the parts of words."""
    found = frozenset[str]().union(*_as_words(_ENOUGH), *_as_words(words.REPORTING), *_as_words(words.LASTING))
    whole = frozenset(word for word in found if word[0] == word[-1] == " ")
    return whole, tuple(found - whole)


@lru_cache(maxsize=1 << 16)
def _words_of_terms_in(word: str) -> frozenset[str]:
    whole, parts = _words_of_terms()
    plain = plain_words(word)
    return whole.intersection(f" {each} " for each in plain.split()).union(filter(plain.__contains__, parts))


@lru_cache(maxsize=1 << 12)
def _completes_a_term(found: frozenset[frozenset[str]]) -> bool:
    present = frozenset[str]().union(*found)

    def has(terms: Terms) -> bool:
        return any(map(present.issuperset, _as_words(terms)))

    return has(_ENOUGH) or (has(words.REPORTING) and has(words.LASTING))
