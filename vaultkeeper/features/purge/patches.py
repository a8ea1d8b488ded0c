"""How much a rule's own words speak for a patch: the sum of the weights of its terms. training/ fits the weights.

Guesses whether a rule is a patch for one model's weakness, from its words and from where it stands.
"""

import json
import math
import pkgutil
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from vaultkeeper.language.words import sentences
from vaultkeeper.note.passages import Passage
from vaultkeeper.wording import quoted

# Reading no further bounds the time that any text can take.
_READ_CHARS = 4000
_STEM_CHARS, _ROOT_CHARS = 7, 4
_FARTHEST_PAIR = 5  # in words
# Terms count for less in a longer rule. This keeps them from counting for much more in a very short one.
_EVENING_TERMS = 20

_EMPHASIS = re.compile(r"\*+|(?<!\w)_+|(?<!_)_++(?!\w)")
_WORD = re.compile(
    r"\b(?P<not>(?:do|must|should) ?n[o'’]?t|never)\b|(?P<name>[^\W_]++(?:[_/][^\W_]++)+|`)|(?P<number>\d+)"
    # Chinese, Japanese and Korean are read letter by letter.
    r"|[\u3040-\ud7ff]|[^\W\d_\u3040-\ud7ff]+(?:['’][a-z]+)?|[.;!?](?= |$)",
    re.IGNORECASE,
)
_LOOKS = re.compile(r'\b[A-Z]{3,}\b|["(:{\[=→❌✅]')


class Weights(NamedTuple):
    bias: float
    terms: dict[str, float]
    surroundings: list[float]  # see `patches.py`

    def odds(self, rule: str) -> float:
        """The logarithm of the odds that it is a patch."""
        return self.bias + sum(self.terms.get(term, 0) * share for term, share in terms(rule).items())


@cache
def weights() -> Weights:
    return Weights(**json.loads(pkgutil.get_data(__package__, "patch_weights.json") or b""))


def terms(rule: str) -> dict[str, float]:
    """Its words, pairs of words, shouted words and marks, each with the share that it has in the rule."""
    text = read_words(rule)
    stems = [_stem(word) for word in _WORD.finditer(text)]
    found = [
        *stems,
        *(f"{stem[:_ROOT_CHARS]}-" for stem in stems),
        *map(" ".join, pairwise(["^", *stems])),
        *(f"{stem}~{later}" for n, stem in enumerate(stems, 1) for later in stems[n : n + _FARTHEST_PAIR]),
        *_LOOKS.findall(text),
    ]
    return dict.fromkeys(found, (len(set(found)) + _EVENING_TERMS) ** -0.5)


@lru_cache(maxsize=10_000)
def word_odds(rule: str) -> float:
    return weights().odds(rule)


def read_words(rule: str) -> str:
    """Those that are weighed, on one line and without emphasis."""
    return " ".join(_EMPHASIS.sub("", rule[:_READ_CHARS]).split())


def _stem(word: re.Match[str]) -> str:
    if word.lastgroup:
        return "not" if word.lastgroup == "not" else word.lastgroup.upper()
    lowered = word[0].lower().replace("’", "'")
    return (lowered.removesuffix("s") if len(lowered) > 3 else lowered)[:_STEM_CHARS]


# These are logarithms of odds. Words that are enough by themselves make a rule a patch in every charter that has it.
_BY_WORDS = 0.7
_BY_SURROUNDINGS = 0
# Below this, a rule stays a fact whatever surrounds it.
_CONCEIVABLE = -3.0
_NEARBY_RULES = 5  # on each side
# In a longer list, neighbours have little to do with each other.
_LONGEST_LIST = 25
# A few rules say little about a charter, so this many facts are imagined beside them.
_IMAGINED_FACTS = 40
_SHORT_INTRODUCTION_WORDS = 8

_EXAMPLE = r"^\W*(?:❌|✅|(?:wrong|bad|incorrect|good|right|correct)(?: \w+)?[*_]* ?[:(]|examples?[*_]*:)"
_WRONG_ANSWERS = r"\b(?:wrong|bad|incorrect) (?:answer|response|repl[yi]|output|behavio)"
# These only name a guess that was already made.
KINDS = {
    "anti-invention": r"invent|fabricat|hallucinat|ma[dk]\w+ (?:\w+ )?up|guess|assum|speculat|provided|knowledge",
    "false claims of success": r"claim|pretend|simulat|succe|tests pass",
    "format policing": r"json|xml|yaml|fence|markdown|preamble|schema",
    "think-harder prompting": r"think|step.by.step|reason|double.check|re-?read|verify your",
    "laziness and truncation": r"lazy|truncat|placeholder|omit|stop early|keep going",
    "tool-call mechanics": r"tool|function call",
    "counting and dates": r"count|arithmetic|calculat|in your head|today's",
    "looping and repetition": r"repeat|loop|circles",
    "pleading and shouting": r"depends on|penali|punish|tip\b|instructions|mistakes",
    "forgetting context": r"remind yourself|lose track|forget",
    "verbal tics and sycophancy": r"certainly|great question|apologi|as an ai|sycophan",
    "a remark on the model's habits": r"(?:you|i|model|assistant) (?:keep|tend|often)",
}


class Surroundings(NamedTuple):
    """What a guess rests on. All but the first two are mean chances of a patch, by words alone."""

    own_odds: float
    opening_odds: float  # of its first sentence, which mostly says what a long rule is about
    adjacent: float  # the rules before and after it
    nearby: float
    neighbours: float  # those of its list or section
    charter: float
    introduction: float
    outer_introduction: float  # such as the heading above its lead-in


def guess_patch(text: str) -> str | None:
    """Why its words look like a model patch, such as `format policing: "valid JSON"`, or None for a fact."""
    return _reason(text) if word_odds(text) > _BY_WORDS else None


def guess_patches(parts: Sequence[Passage]) -> dict[Passage, str]:
    """Those of these lessons that look like patches, each with the reason."""
    found: dict[Passage, str] = {}
    announces = cache(_announces_patches)
    for part, around in surroundings(parts, word_odds).items():
        if reason := guess_patch(part.wording):
            found[part] = reason
        elif above := next(filter(announces, part.ancestors()), None):
            found[part] = f"under {quoted(read_words(introduction(above)))}"
        elif is_patch_there(around, weights().surroundings):
            found[part] = "it stands among patches, and is worded a little like one"
    for before, part in pairwise(parts):
        is_beside_patch = before in found and before.parent is part.parent
        if is_beside_patch and part.kind != "item" and re.search(_EXAMPLE, part.wording, re.IGNORECASE):
            found = dict.fromkeys(part.family(), "an example for the patch above it") | found
    return found


def surroundings(parts: Sequence[Passage], odds: Callable[[str], float]) -> dict[Passage, Surroundings]:
    chance = {part: _chance(odds(part.wording)) for part in parts}
    lists: dict[Passage | None, list[Passage]] = defaultdict(list)
    for part in parts:
        lists[part.parent].append(part)
    adjacent, nearby = _mean_around(chance, 1), _mean_around(chance, _NEARBY_RULES)
    in_charter, found = sum(chance.values()), {}
    for parent, siblings in lists.items():
        in_list = sum(map(chance.__getitem__, siblings))
        above = [_chance(odds(introduction(each))) if each else 0 for each in (parent, parent and parent.parent)]
        is_related = len(siblings) <= _LONGEST_LIST
        for part in siblings:
            left_out = chance[part] if is_related else in_list
            neighbours = (in_list - left_out) / (len(siblings) + 1)
            charter = (in_charter - left_out) / (len(parts) + _IMAGINED_FACTS)
            own, opening = odds(part.wording), odds("".join(sentences(part.wording)[:1]))
            beside = adjacent[part] * is_related, nearby[part] * is_related
            found[part] = Surroundings(own, opening, *beside, neighbours, charter, *above)
    return found


def is_patch_there(around: Surroundings, factors: Sequence[float]) -> bool:
    """The last factor is the bias."""
    odds = sum(value * factor for value, factor in zip((*around, 1), factors, strict=True))
    return around.own_odds > _BY_WORDS or (around.own_odds > _CONCEIVABLE and odds > _BY_SURROUNDINGS)


def introduction(part: Passage) -> str:
    """The words of a heading or lead-in that apply to what is under it."""
    return part.title or "".join(sentences(part.wording)[-1:])


def shows_wrong_answers(part: Passage) -> bool:
    """Whether the code and tables under it are part of the patch, and not something that the agent needs."""
    words = part.title or part.wording
    return part.kind != "paragraph" and bool(re.search(f"{_WRONG_ANSWERS}|{_EXAMPLE}", words, re.IGNORECASE))


def _announces_patches(part: Passage) -> bool:
    """As "Wrong answers" and "Never make up:" do. The agent needs the list under "Return valid JSON with:"."""
    words = introduction(part)
    if len(words.split()) > _SHORT_INTRODUCTION_WORDS:
        return False
    leads_list = part.kind == "lead-in" and all(child.kind == "item" for child in part.children)
    forbids_list = leads_list and "^ not" in terms(words) and word_odds(words) > _BY_WORDS
    return forbids_list or bool(re.search(_WRONG_ANSWERS, words, re.IGNORECASE))


def _reason(text: str) -> str:
    """A rule of several sentences is quoted by the one that gave it away."""
    every = sentences(read_words(text))
    telling = max(every, key=word_odds, default="")
    kinds = (kind for kind, words in KINDS.items() if re.search(rf"\b(?:{words})", telling, re.IGNORECASE))
    return next(kinds, "worded like a patch") + (f": {quoted(telling)}" if len(every) > 1 else "")


def _mean_around(chance: dict[Passage, float], reach: int) -> dict[Passage, float]:
    row = [*chance.values()]
    return {part: (sum(row[max(n - reach, 0) : n + reach + 1]) - row[n]) / (2 * reach) for n, part in enumerate(chance)}


def _chance(odds: float) -> float:
    return (1 + math.tanh(odds / 2)) / 2
