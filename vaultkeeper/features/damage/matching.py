"""Finds what became of each passage that a file no longer has word for word.

Tells the entries that a rewrite dropped from those that it edited.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from vaultkeeper.features.damage.passages import Passage, key_of
from vaultkeeper.language.meaning import (
    has_other_values,
    is_reversed,
    is_revoked,
    lacks_a_demand,
    numbers,
    passage_sentences,
    subject,
)
from vaultkeeper.markdown.text import text_lines
from vaultkeeper.note.model import Outline

# Shares of the words that two sentences have in common.
_ALIKE = 0.6
_ALIKE_IN_PLACE = 0.3
_TAKEN_IN = 0.7
_MOST_COMPARED = 300  # sentences that share a word; a word that more of them have tells none apart


class Match(NamedTuple):
    successor: Passage | None = None  # the passage that holds most of it now
    is_changed: bool = False  # the successor says something else, or lacks a sentence that matters


class _Sentence(NamedTuple):
    text: str
    passage: Passage


def find_matches(
    missing: Sequence[Passage],
    new: Sequence[Passage],
    kept: Sequence[Passage],
    places: Mapping[Passage, str],
    matters: Callable[[str], bool],
) -> dict[Passage, Match]:
    """Passages with the same place stand between the same unchanged neighbours. `matters` judges a sentence."""
    present = {key_of(text): each for each in (*kept, *new) for text in passage_sentences(each.text)}
    old = [_Sentence(text, each) for each in missing for text in passage_sentences(each.text) if key_of(text)]
    unchanged = {key_of(each.text) for each in old} & present.keys()
    fresh = [
        _Sentence(text, each) for each in new for text in passage_sentences(each.text) if key_of(text) not in unchanged
    ]
    pairs = _pairs([each for each in old if key_of(each.text) not in unchanged], fresh, places)
    holders, is_new = _Index([subject(each.text) for each in (*new, *kept)]), set(new)
    successors: dict[Passage, list[Passage]] = defaultdict(list)
    changed, shortened = {}, set()
    for sentence in old:
        successor = present.get(key_of(sentence.text))
        if successor is None and (pair := pairs.get(sentence)):
            successor = pair.passage
            if _says_otherwise(sentence.text, pair):
                changed[sentence.passage] = successor
        if successor := successor or _merged_into(sentence.text, [*new, *kept], len(new), holders):
            successors[sentence.passage].append(successor)
        elif matters(sentence.text):
            shortened.add(sentence.passage)
    matches = {}
    for passage in missing:
        successor = changed.get(passage) or next(iter(Counter(successors[passage]).most_common(1)), (None,))[0]
        is_changed = (
            passage in changed or passage in shortened or bool(successor and is_revoked(passage.text, successor.text))
        )
        matches[passage] = Match() if is_changed and successor not in is_new else Match(successor, is_changed)
    return matches


class _Index:
    def __init__(self, subjects: Sequence[frozenset[str]]) -> None:
        self._having: dict[str, list[int]] = defaultdict(list)
        for number, words in enumerate(subjects):
            for word in words:
                self._having[word].append(number)

    def sharing(self, words: frozenset[str]) -> list[int]:
        """Those with the most of these words."""
        lists = (self._having.get(word, ()) for word in sorted(words))
        counts = Counter(number for each in lists if len(each) <= _MOST_COMPARED for number in each)
        return [number for number, _ in counts.most_common(20)]


def _pairs(
    old: Sequence[_Sentence], fresh: Sequence[_Sentence], places: Mapping[Passage, str]
) -> dict[_Sentence, _Sentence]:
    """One to one, the likeliest first."""
    index, scored = _Index([_features(each.text) for each in fresh]), []
    for turn, sentence in enumerate(old):
        for number in index.sharing(_features(sentence.text)):
            other = fresh[number]
            is_in_place = places.get(sentence.passage) == places[other.passage]
            likeness = _likeness(_features(sentence.text), _features(other.text))
            best = max(likeness, _likeness(subject(sentence.text), subject(other.text)))
            # Elsewhere in the file, the same words with other numbers are another ruling.
            if (
                best >= _ALIKE_IN_PLACE
                if is_in_place
                else best >= _ALIKE and not has_other_values(sentence.text, other.text)
            ):
                scored.append((-likeness, turn, number))
    pairs, taken = {}, set()
    for _, turn, number in sorted(scored):
        if old[turn] not in pairs and number not in taken:
            pairs[old[turn]] = fresh[number]
            taken.add(number)
    return pairs


def _merged_into(sentence: str, passages: Sequence[Passage], new: int, index: _Index) -> Passage | None:
    """A passage that it was merged into, or an old one that said all of it already. The first `new` are new."""
    words = subject(sentence)
    for number in index.sharing(words) if len(words) > 1 else ():
        passage = passages[number]
        if len(words & subject(passage.text)) >= len(words) * (_TAKEN_IN if number < new else 1):
            nearest = max(passage_sentences(passage.text), key=lambda each: len(words & subject(each)))
            is_another = number >= new and _digits(sentence) - _digits(passage.text)
            if not is_another and not _says_otherwise(sentence, _Sentence(nearest, passage)):
                return passage
    return None


def _says_otherwise(old: str, new: _Sentence) -> bool:
    """A sentence that was split may have its number, or its negation, in the other half."""
    whole = new.passage.text
    is_split = bool((subject(old) - subject(new.text)) & subject(whole))
    if has_other_values(old, new.text) and (
        not numbers(old) or has_other_values(old, " ".join(passage_sentences(whole)))
    ):
        return True
    if lacks_a_demand(old, new.text) and not is_split:
        return True
    return is_reversed(old, new.text) and (not is_split or is_reversed(old, " ".join(passage_sentences(whole))))


def _features(text: str) -> frozenset[str]:
    return subject(text) | _digits(text)


def _digits(text: str) -> set[str]:
    return {word for word in key_of(text).split() if not word.isalpha()}


def _likeness(one: frozenset[str], other: frozenset[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)


_ALIKE_ENTRIES = 0.5
_MOST_COMPARED_ENTRIES = 50


class LogEntry(NamedTuple):
    start: int
    text: str
    log: str
    date: date | None


def read_entries(text: str, outline: Outline) -> list[LogEntry]:
    entries = ((each, log.title) for log in outline.logs for each in log.entries)
    return sorted(LogEntry(each.start, text[each.start : each.end], title, each.date) for each, title in entries)


def dropped_entries(before: list[LogEntry], after: list[LogEntry], text: str) -> list[LogEntry]:
    """`text` is the file as it is now."""
    lines, was, now = {*map(key_of, text_lines(text))}, _keys(before), _keys(after)
    missing = [each for each in before if key_of(each.text) not in now and not _keeps_lines(each, lines, 1)]
    successors: dict[date | None, list[LogEntry]] = defaultdict(list)
    new = [each for each in after if key_of(each.text) not in was]
    for entry in new:
        successors[entry.date].append(entry)
    redated = Counter(map(_undated, new))
    dropped = []
    for entry in missing:
        candidates = successors[entry.date]
        if successor := next((each for each in candidates[:_MOST_COMPARED_ENTRIES] if _is_edit(entry, each)), None):
            candidates.remove(successor)
        elif len(missing) == 1 and entry.date and redated[_undated(entry)]:
            continue
        else:
            dropped.append(entry)
    return dropped


def _is_edit(old: LogEntry, new: LogEntry) -> bool:
    """A summary of less than half the length is no edit, and nor is a like entry with other numbers and no date."""
    if _keeps_lines(old, {*map(key_of, text_lines(new.text))}, _ALIKE_ENTRIES):
        return True
    was, now = subject(old.text), subject(new.text)
    is_alike = len(was & now) >= _ALIKE_ENTRIES * min(len(was), len(now)) and 2 * len(new.text) >= len(old.text)
    return is_alike and (old.date is not None or _marks(old) <= _marks(new))


def _keeps_lines(entry: LogEntry, lines: set[str], share: float) -> bool:
    keys = [*map(key_of, text_lines(entry.text))]
    return sum(len(key) for key in keys if key in lines) >= share * sum(map(len, keys))


def _marks(entry: LogEntry) -> set[str]:
    return {word for word in key_of(entry.text).split() if not word.isalpha()}


def _undated(entry: LogEntry) -> str:
    return " ".join(word for word in key_of(entry.text).split() if not word.isdigit())


def _keys(entries: list[LogEntry]) -> set[str]:
    return {key_of(each.text) for each in entries}
