"""Ranks the passages for a message, and decides whether the message is about any of them.

FTS5's own bm25 does not serve. It scores every match, which doubles the time of a search among 100,000 entries, and it
knows nothing of neighbours, or of how common a word is in the language.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from vaultkeeper.features.recall.index import IDS_PER_SECTION, Hit, SearchIndex, any_of
from vaultkeeper.language.search_words import FAMILIAR, Message, Term, query_terms

_MOST_TERMS = 40
_MOST_MATCHES = 600  # of one term; beyond them only the newest count
_SHORTLIST = 120
_SMALLEST_ARCHIVE = 30  # In fewer passages, no word would seem rare.

# By the band of a word, from grammar to rare: what it counts in the ranking, and as a sign that the memory is meant.
_WEIGHT = (0.3, 0.6, 0.8, 0.9, 1.0, 1.2)
_TELLING = (0, 0.15, 0.3, 0.6, 0.8, 1.0)
_ELSEWHERE = 0.15  # of that, for a word that is anywhere in the memory
_QUESTION = 0.5
_SHARED_PAST = 0.4
_UNRELATED = 0.3  # the cosine of texts that have little to do with each other
_NEAR = 4  # times what a cosine has beyond that
_OPENS_AT = 0.9
# What a word counts, if it is not in the passage as it is in the message.
_RELATED = 0.5
_ABOVE = 0.7
_NEXT_DOOR = 0.45
_OF_SECTION = 0.25  # of the best score in its section or day
_TIME = 1.5
_USUAL_LENGTH = 80
_LENGTH = 0.2
_MEANING = 25  # times the cosine
_LEAST_SHARE = 0.2  # of the best score, for a place in a prompt
_FEW = 8  # entries, that name a matter


def rank(index: SearchIndex, message: Message, nearness: Mapping[int, float], most: int, *, is_turn: bool) -> list[Hit]:
    """Best first, and repeats count once.

    A turn also gets the neighbours of a match and a later entry on its matter, but nothing unless the memory is meant.
    """
    matches = _matches(index, heapq.nlargest(_MOST_TERMS, message.terms, key=lambda term: term.band))
    size = max(sum(index.files().values()), _SMALLEST_ARCHIVE)
    farthest = min(nearness.values(), default=0)
    direct = defaultdict(float, {passage: _MEANING * (cosine - farthest) for passage, cosine in nearness.items()})
    weighted = [(_weight(term, found, size), found) for term, found in matches.items()]
    for weight, found in weighted:
        for passage, strength in found.items():
            direct[passage] += weight * strength
    shortlist = _best(index, direct, max(most, _SHORTLIST))
    best_of_section = {hit.id // IDS_PER_SECTION: direct[hit.id] for hit in reversed(shortlist)}
    if is_turn:
        shortlist += filter(None, (index.hit(hit.id + step) for hit in shortlist[:20] for step in (-1, 1, 2)))
    scores = {}
    for hit in shortlist:
        total = direct[hit.id] + _OF_SECTION * best_of_section.get(hit.id // IDS_PER_SECTION, 0)
        for weight, found in weighted:
            nearby = _NEXT_DOOR * max(found.get(hit.id - 1, 0), found.get(hit.id + 1, 0))
            total += weight * max(nearby - found.get(hit.id, 0), 0)
        scores[hit.id] = total / max(len(hit.text) / _USUAL_LENGTH, 1) ** _LENGTH
    hits = _best(index, scores, most)
    if not is_turn:
        return hits
    hits = [hit for hit in hits if not hit.is_withdrawn and scores[hit.id] >= _LEAST_SHARE * scores[hits[0].id]]
    if not _is_meant(message, matches, nearness, hits):
        return []
    return [hits[0], *_later_entries(index, hits[0]), *hits[1:]]


def _matches(index: SearchIndex, terms: Sequence[Term]) -> dict[Term, dict[int, float]]:
    """For each term, the passages that have it, and how much that counts."""
    matches = {}
    for term in terms:
        found = dict.fromkeys(index.newest(any_of(term.related), _MOST_MATCHES // 2), _RELATED) if term.related else {}
        found |= dict.fromkeys(index.newest(f"above: {any_of(term.words)}", _MOST_MATCHES), _ABOVE)
        matches[term] = found | dict.fromkeys(index.newest(f"own: {any_of(term.words)}", _MOST_MATCHES), 1)
    # An old entry also gets its due for a word that very many have.
    frequent = [term for term in terms if len(matches[term]) >= _MOST_MATCHES]
    rare = [word for term in terms if term not in frequent for word in term.words]
    for term in frequent:
        with_others = " AND ".join(any_of(each.words) for each in frequent)
        if rare:
            with_others = f"own: {any_of(term.words)} AND {any_of(rare)}"
        matches[term] |= dict.fromkeys(index.newest(with_others, _MOST_MATCHES), 1)
    return matches


def _weight(term: Term, found: Mapping[int, float], size: int) -> float:
    count = sum(strength**2 for strength in found.values())
    return (_TIME if term.is_time else _WEIGHT[term.band]) * math.log(1 + size / (count + 0.5))


def _best(index: SearchIndex, scores: Mapping[int, float], most: int) -> list[Hit]:
    """The best, and of equals the newest."""
    hits: dict[object, Hit] = {}
    for _, passage in sorted(zip(scores.values(), scores, strict=True), reverse=True):
        if len(hits) == most:
            break
        if hit := index.hit(passage):
            hits.setdefault((hit.key, hit.is_withdrawn), hit)
    return list(hits.values())


def _later_entries(index: SearchIndex, hit: Hit) -> list[Hit]:
    """A quote may have been revised in other words than the message has."""
    if not hit.date:
        return []
    shared: dict[int, float] = defaultdict(float)
    for term in query_terms(hit.text)[:_MOST_TERMS]:
        found = index.newest(f"own: {any_of(term.words)}", _FEW, hit.id + IDS_PER_SECTION)
        if term.band >= FAMILIAR and len(found) < _FEW:
            for passage in found:
                shared[passage] += _TELLING[term.band]
    return [later for later in _best(index, shared, 1) if shared[later.id] >= 1 and not later.is_withdrawn]


def _is_meant(
    message: Message, matches: Mapping[Term, Mapping[int, float]], nearness: Mapping[int, float], hits: Sequence[Hit]
) -> bool:
    """One rare word in a good passage is enough, however much else the message says. Common ones must add up."""
    sign = 0.0
    for hit in hits[:10]:
        by_words = sum(_TELLING[term.band] * found.get(hit.id, 0) for term, found in matches.items())
        sign = max(sign, by_words, _NEAR * (nearness.get(hit.id, 0) - _UNRELATED))
    if not sign:
        return False
    sign += _ELSEWHERE * sum(_TELLING[term.band] for term, found in matches.items() if found)
    if message.is_question:
        sign += _QUESTION
    if message.names_shared_past:
        sign += _SHARED_PAST
    return sign >= _OPENS_AT
