"""Ranks the passages for a message, and decides whether the message is about any of them.

FTS5's own bm25 does not serve. It scores every match, which doubles the time of a search among 100,000 entries, and it
knows nothing of neighbours, or of how common a word is in the language.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from vaultkeeper.features.recall.index import IDS_PER_DAY, IDS_PER_SECTION, Hit, SearchIndex, any_of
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
_OPENS_AT = 0.9
# What a word counts, if it is not in the passage as it is in the message.
_RELATED = 0.5
_ABOVE = 0.7
_NEXT_DOOR = 0.45
_OF_SECTION = 0.25  # of the best score in its section or day
_TIME = 1.5
_USUAL_LENGTH = 80
_LENGTH = 0.2
_MEANING = 2.0  # for each standard deviation by which the model finds a passage nearer than others
_LEAST_SHARE = 0.2  # of the best score, for a place in a prompt
_FEW = 8  # entries, that name a matter


class Ranking(NamedTuple):
    hits: list[Hit]  # best first
    is_meant: bool  # the message is about this memory


def rank(index: SearchIndex, message: Message, nearness: Mapping[int, float], most: int, *, widely: bool) -> Ranking:
    """Repeats count once. With `widely`, the neighbours of a match are found too, and later entries on its matter."""
    terms = heapq.nlargest(_MOST_TERMS, message.terms, key=lambda term: term.band)
    matches = _matches(index, terms)
    size = max(sum(index.files().values()), _SMALLEST_ARCHIVE)
    weights = {term: _weight(term, found, size) for term, found in matches.items()}
    direct: dict[int, float] = defaultdict(float)
    for term, found in matches.items():
        for passage, strength in found.items():
            direct[passage] += weights[term] * strength
    for passage, deviations in nearness.items():
        direct[passage] += _MEANING * deviations
    shortlist = _distinct(index, direct, max(most, _SHORTLIST))
    best_of_section: dict[int, float] = {}
    for hit in shortlist:
        best_of_section.setdefault(hit.id // IDS_PER_SECTION, direct[hit.id])
    if widely:
        around = {hit.id + step for hit in shortlist[:20] for step in (-1, 1, 2)} - {hit.id for hit in shortlist}
        shortlist += filter(None, map(index.hit, around))

    def score(hit: Hit) -> float:
        total = direct[hit.id] + _OF_SECTION * best_of_section.get(hit.id // IDS_PER_SECTION, 0)
        for term, found in matches.items():
            nearby = _NEXT_DOOR * max(found.get(hit.id - 1, 0), found.get(hit.id + 1, 0))
            total += weights[term] * max(nearby - found.get(hit.id, 0), 0)
        return total / math.pow(max(len(hit.text) / _USUAL_LENGTH, 1), _LENGTH)

    scored = sorted(((score(hit), hit) for hit in shortlist), reverse=True)
    hits = [hit for _, hit in scored]
    if widely and hits:
        hits = [hit for total, hit in scored if total >= _LEAST_SHARE * scored[0][0]]
        hits[1:1] = _later_entries(index, hits[0])
    firsts = {hit.key: hit for hit in reversed(hits)}
    hits = list({hit.key: firsts[hit.key] for hit in hits}.values())[:most]
    return Ranking(hits, _is_meant(message, matches, hits))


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


def _distinct(index: SearchIndex, scores: Mapping[int, float], most: int) -> list[Hit]:
    """The best, and of equals the newest."""
    hits: dict[int, Hit] = {}
    for _, passage in sorted(zip(scores.values(), scores, strict=True), reverse=True):
        if len(hits) == most:
            break
        if hit := index.hit(passage):
            hits.setdefault(hit.key, hit)
    return list(hits.values())


def _later_entries(index: SearchIndex, hit: Hit) -> list[Hit]:
    """A quote may have been revised in other words than the message has."""
    if not hit.date:
        return []
    shared: dict[int, float] = defaultdict(float)
    next_day = (hit.id // IDS_PER_DAY + 1) * IDS_PER_DAY
    for term in query_terms(hit.text)[:_MOST_TERMS]:
        if term.band >= FAMILIAR and len(found := index.newest(f"own: {any_of(term.words)}", _FEW, next_day)) < _FEW:
            for passage in found:
                shared[passage] += _TELLING[term.band]
    return _distinct(index, {passage: sign for passage, sign in shared.items() if sign >= 1}, 1)


def _is_meant(message: Message, matches: Mapping[Term, Mapping[int, float]], hits: Sequence[Hit]) -> bool:
    """One rare word in a good passage is enough, however much else the message says. Common ones must add up."""
    sign = 0.0
    for hit in hits[:10]:
        if not hit.is_withdrawn:
            sign = max(sign, sum(_TELLING[term.band] * found.get(hit.id, 0) for term, found in matches.items()))
    if not sign:
        return False
    sign += _ELSEWHERE * sum(_TELLING[term.band] for term, found in matches.items() if found)
    if message.is_question:
        sign += _QUESTION
    if message.names_shared_past:
        sign += _SHARED_PAST
    return sign >= _OPENS_AT
