"""Finds what became of each passage that a file no longer has word for word."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from vaultkeeper.language.meaning import (
    has_other_values,
    is_reversed,
    is_revoked,
    lacks_a_demand,
    numbers,
    passage_sentences,
    subject,
)
from vaultkeeper.note.passages import key_of

# Shares of the words that two sentences have in common.
_ALIKE = 0.6
_ALIKE_IN_PLACE = 0.3
_TAKEN_IN = 0.7
_MOST_COMPARED = 300  # sentences that share a word; a word that more of them have tells none apart


class Wording(NamedTuple):
    """A passage's own text, or an entry, in one version of a file."""

    start: int
    text: str
    key: str
    section: str = ""


class Outcome(NamedTuple):
    successor: Wording | None = None  # what holds most of it now
    is_changed: bool = False  # the successor says something else, or lacks a sentence that matters

    @property
    def is_reworded(self) -> bool:
        return self.successor is not None and not self.is_changed


class _Sentence(NamedTuple):
    text: str
    key: str
    holder: Wording


class _Index:
    def __init__(self, texts: Sequence[Wording | _Sentence]) -> None:
        self._having: dict[str, list[int]] = defaultdict(list)
        for number, each in enumerate(texts):
            for word in _features(each.text):
                self._having[word].append(number)

    def sharing(self, words: frozenset[str]) -> list[int]:
        """The numbers of the texts with the most of these words."""
        counts: Counter[int] = Counter()
        for word in sorted(words):
            if len(self._having[word]) <= _MOST_COMPARED:
                counts.update(self._having[word])
        return [number for number, _ in counts.most_common(20)]


def find_outcomes(
    missing: Sequence[Wording],
    new: Sequence[Wording],
    kept: Sequence[Wording],
    places: Mapping[Wording, str],
    matters: Callable[[str], bool],
) -> dict[Wording, Outcome]:
    """Passages with the same place stand between the same unchanged neighbours. `matters` judges a sentence."""
    present = {each.key: each.holder for each in _sentences([*kept, *new])}
    old = _sentences(missing)
    old_keys = {each.key for each in old}
    fresh = [each for each in _sentences(new) if each.key not in old_keys]
    pairs = _pairs([each for each in old if each.key not in present], fresh, places)
    holders = [*new, *kept]
    index = _Index(holders)
    successors: dict[Wording, list[Wording]] = defaultdict(list)
    changed = set()
    for sentence in old:
        successor = present.get(sentence.key)
        if pair := pairs.get(sentence):
            successor = pair.holder
            if _says_otherwise(sentence.text, pair.text, successor.text):
                changed.add(sentence.holder)
        if successor := successor or _merged_into(sentence.text, holders, len(new), index):
            successors[sentence.holder].append(successor)
        elif matters(sentence.text):
            changed.add(sentence.holder)
    outcomes = dict.fromkeys(missing, Outcome())
    is_new = set(new)
    for wording, found in successors.items():
        successor = max(found, key=found.count)
        is_changed = wording in changed or is_revoked(wording.text, successor.text)
        if successor in is_new or not is_changed:
            outcomes[wording] = Outcome(successor, is_changed)
    return outcomes


def _sentences(wordings: Sequence[Wording]) -> list[_Sentence]:
    return [_Sentence(text, key_of(text), each) for each in wordings for text in passage_sentences(each.text)]


def _pairs(
    old: Sequence[_Sentence], fresh: Sequence[_Sentence], places: Mapping[Wording, str]
) -> dict[_Sentence, _Sentence]:
    """One to one, the likeliest first."""
    index = _Index(fresh)
    scored = []
    for turn, sentence in enumerate(old):
        features = _features(sentence.text)
        for number in index.sharing(features):
            other = fresh[number]
            likeness = _likeness(features, _features(other.text))
            best = max(likeness, _likeness(subject(sentence.text), subject(other.text)))
            if places.get(sentence.holder) == places.get(other.holder, ""):
                is_alike = best >= _ALIKE_IN_PLACE
            else:  # elsewhere in the file, the same words with other numbers are another ruling
                is_alike = best >= _ALIKE and not has_other_values(sentence.text, other.text)
            if is_alike:
                scored.append((-likeness, turn, number))
    pairs = {}
    taken = set()
    for _, turn, number in sorted(scored):
        if old[turn] not in pairs and number not in taken:
            pairs[old[turn]] = fresh[number]
            taken.add(number)
    return pairs


def _merged_into(sentence: str, holders: Sequence[Wording], new: int, index: _Index) -> Wording | None:
    """A passage that it was merged into, or an old one that said all of it already. The first `new` are new."""
    words = subject(sentence)
    if len(words) < 2:
        return None
    for number in index.sharing(words):
        text = holders[number].text
        if number < new:
            is_held = len(words & subject(text)) >= len(words) * _TAKEN_IN
        else:
            is_held = _features(sentence) <= _features(text)
        if is_held:
            nearest = max(passage_sentences(text), key=lambda each: len(words & subject(each)))
            if not _says_otherwise(sentence, nearest, text):
                return holders[number]
    return None


def _says_otherwise(old: str, new: str, passage: str) -> bool:
    """A sentence that was split may have its number, or its negation, elsewhere in the new one's passage."""
    whole = " ".join(passage_sentences(passage))
    if has_other_values(old, new) and (not numbers(old) or has_other_values(old, whole)):
        return True
    if (subject(old) - subject(new)) & subject(whole):
        return is_reversed(old, new) and is_reversed(old, whole)
    return lacks_a_demand(old, new) or is_reversed(old, new)


def _features(text: str) -> frozenset[str]:
    return subject(text).union(word for word in key_of(text).split() if not word.isalpha())


def _likeness(one: frozenset[str], other: frozenset[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)
