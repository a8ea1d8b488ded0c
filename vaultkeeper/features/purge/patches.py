"""Says of each rule whether it is a patch for one model's weakness or a fact: by its tags, or else by a guess.

The guess weighs the rule's own terms, and then where it stands. training/ fits the weights.
"""

import json
import math
import pkgutil
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from vaultkeeper.language.headings import heading_role
from vaultkeeper.language.marks import LessonKind, find_tags
from vaultkeeper.language.words import sentences
from vaultkeeper.markdown.patterns import regex
from vaultkeeper.markdown.text import LIST_MARK
from vaultkeeper.note.passages import Passage, lesson_id
from vaultkeeper.wording import quoted

# Reading no further bounds the time that any text can take.
_READ_CHARS = 4000
_STEM_CHARS = 7
_ROOT_CHARS = 4
_FARTHEST_PAIR = 5  # in words
# Terms count for less in a longer rule. This keeps them from counting for much more in a very short one.
_EVENING_TERMS = 20

_EMPHASIS = regex(r"\*+|(?<!\w)_+|(?<!_)_++(?!\w)")
_WORD = regex(
    r"\b(?P<not>(?:do|must|should) ?n[o'’]?t|never)\b|(?P<name>[^\W_]++(?:[_/][^\W_]++)+|`)|(?P<number>\d+)"
    # Chinese, Japanese and Korean are read letter by letter.
    r"|[\u3040-\ud7ff]|[^\W\d_\u3040-\ud7ff]+(?:['’][a-z]+)?|[.;!?](?= |$)",
    re.IGNORECASE,
)
_LOOKS = regex(r'\b[A-Z]{3,}\b|["(:{\[=→❌✅]')
_CHILD = regex(rf"\n[ \t]++{LIST_MARK}[ \t]")
_UNINDENTED_LINE = regex(r"\n([^\s>])")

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
# Whole rules that are too short for their words to weigh enough.
_STOCK_WORDING = regex(
    r"(?:always )?(?:(?:use|follow) (?:an? |the )?(?:(?:specific|exact|strict|valid|required|correct) )?"
    r"(?:json|xml|yaml|output) (?:format|schema)(?: exactly)?|follow the format exactly|no yapping"
    r"|(?:check|verify|validate) (?:all |the |your )*(?:constraints|output|arguments))\W*",
    re.IGNORECASE,
)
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


class Lesson(NamedTuple):
    """A list item with its children, a paragraph or a lead-in."""

    path: str
    passage: Passage
    kind: LessonKind
    source: Literal["tag", "guess"]
    reason: str
    model: str | None = None  # the model that a tagged patch was written for
    is_from_judge: bool = False  # only the judge calls it a patch, or a repeat of another lesson

    @property
    def id(self) -> str:
        return lesson_id(self.path, self.passage.text)


class Weights(NamedTuple):
    bias: float
    terms: dict[str, float]
    surroundings: list[float]  # one for each field of `Surroundings`, and then their bias

    def odds(self, rule: str) -> float:
        """The logarithm of the odds that it is a patch."""
        return self.bias + sum(self.terms.get(term, 0) * share for term, share in terms(rule).items())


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


def classify(path: str, passages: Sequence[Passage]) -> list[Lesson]:
    rules = [passage for passage in passages if passage.is_lesson]
    guesses = _guesses(rules)
    lessons: dict[Passage, Lesson] = {}
    for rule in rules:
        if tagged := _by_tags(path, rule, lessons):
            lessons[rule] = tagged
        elif heading := ruling_heading(rule):
            lessons[rule] = Lesson(path, rule, "fact", "guess", f"under the heading {quoted(heading)}")
        elif rule in guesses:
            lessons[rule] = Lesson(path, rule, "patch", "guess", guesses[rule])
        else:
            lessons[rule] = Lesson(path, rule, "fact", "guess", "no clear sign of a patch")
    for rule in reversed(rules):
        if lessons[rule].kind == "patch" and (needed := _needed_child(rule, lessons)):
            lessons[rule] = Lesson(path, rule, "fact", "guess", f"it introduces line {needed.line}, which is no patch")
    return list(lessons.values())


def ruling_heading(rule: Passage) -> str | None:
    """The title of the decisions or preferences under which it stands."""
    return next((title for title in rule.headings if heading_role(title) == "decisions"), None)


def guess_patch(text: str) -> str | None:
    """Why its words look like a model patch, such as `format policing: "valid JSON"`, or None for a fact."""
    if word_odds(text) <= _BY_WORDS and not _STOCK_WORDING.fullmatch(read_words(text)):
        return None
    every = sentences(read_words(text))
    telling = max(every, key=word_odds, default="")
    kinds = (kind for kind, words in KINDS.items() if re.search(rf"\b(?:{words})", telling, re.IGNORECASE))
    reason = next(kinds, "worded like a patch")
    if len(every) > 1:
        reason += f": {quoted(telling)}"
    return reason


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


def surroundings(rules: Sequence[Passage], odds: Callable[[str], float]) -> dict[Passage, Surroundings]:
    chance = {rule: _chance(odds(rule.wording)) for rule in rules}
    lists = defaultdict(list)
    for rule in rules:
        lists[rule.parent].append(rule)
    adjacent = _mean_around(chance, 1)
    nearby = _mean_around(chance, _NEARBY_RULES)
    in_charter = sum(chance.values())
    found = {}
    for parent, siblings in lists.items():
        in_list = sum(chance[rule] for rule in siblings)
        above = [_chance(odds(introduction(each))) if each else 0 for each in (parent, parent and parent.parent)]
        for rule in siblings:
            beside = 0.0, 0.0
            left_out = in_list
            if len(siblings) <= _LONGEST_LIST:
                beside = adjacent[rule], nearby[rule]
                left_out = chance[rule]
            neighbours = (in_list - left_out) / (len(siblings) + 1)
            charter = (in_charter - left_out) / (len(rules) + _IMAGINED_FACTS)
            opening = "".join(sentences(rule.wording)[:1])
            found[rule] = Surroundings(odds(rule.wording), odds(opening), *beside, neighbours, charter, *above)
    return found


def is_patch_there(around: Surroundings, factors: Sequence[float]) -> bool:
    """The last factor is the bias."""
    odds = sum(value * factor for value, factor in zip((*around, 1), factors, strict=True))
    return around.own_odds > _BY_WORDS or (around.own_odds > _CONCEIVABLE and odds > _BY_SURROUNDINGS)


def introduction(passage: Passage) -> str:
    """The words of a heading or lead-in that apply to what is under it."""
    return passage.title or "".join(sentences(passage.wording)[-1:])


def shows_wrong_answers(passage: Passage) -> bool:
    """Whether the code and tables under it are part of the patch, and not something that the agent needs."""
    words = passage.title or passage.wording
    return passage.kind != "paragraph" and bool(re.search(f"{_WRONG_ANSWERS}|{_EXAMPLE}", words, re.IGNORECASE))


def _by_tags(path: str, rule: Passage, above: Mapping[Passage, Lesson]) -> Lesson | None:
    tags = find_tags(rule.text)
    if any(tag.kind == "fact" for tag in tags):
        return Lesson(path, rule, "fact", "tag", "tagged #fact")
    child = _CHILD.search(rule.text)
    if own_tags := [tag for tag in tags if not child or tag.start < child.start()]:
        model = next((tag.model for tag in reversed(own_tags) if tag.model), None)
        if any(not letter.islower() for letter in _UNINDENTED_LINE.findall(rule.text)):
            return Lesson(path, rule, "patch", "guess", "the tag #patch may be meant for only one of its lines", model)
        return Lesson(path, rule, "patch", "tag", f"tagged #patch/{model}" if model else "tagged #patch", model)
    lead_in = rule.parent and above.get(rule.parent)
    if lead_in and lead_in.source == "tag" and (rule.kind == "item" or lead_in.kind == "fact"):
        return lead_in._replace(passage=rule, reason=f"its lead-in is tagged #{lead_in.kind}")
    if tags and not ruling_heading(rule):
        # A tagged patch is ticked for retiring, and would take its untagged parent and siblings with it.
        return Lesson(path, rule, "patch", "guess", "only a sub-item is tagged #patch")
    return None


def _needed_child(rule: Passage, lessons: Mapping[Passage, Lesson]) -> Passage | None:
    """A lead-in can only go with all that it introduces."""
    takes_blocks = lessons[rule].source == "tag" or any(map(shows_wrong_answers, [*rule.ancestors(), rule]))
    for child in rule.children:
        is_patch = child in lessons and lessons[child].kind == "patch"
        if not is_patch and not (takes_blocks and child.kind == "block"):
            return child
    return None


def _guesses(rules: Sequence[Passage]) -> dict[Passage, str]:
    """Those of these that look like patches, each with the reason."""
    found: dict[Passage, str] = {}
    announces = cache(_announces_patches)
    for rule, around in surroundings(rules, word_odds).items():
        if reason := guess_patch(rule.wording):
            found[rule] = reason
        elif above := next(filter(announces, rule.ancestors()), None):
            found[rule] = f"under {quoted(read_words(introduction(above)))}"
        elif is_patch_there(around, weights().surroundings):
            found[rule] = "it stands among patches, and is worded a little like one"
    for before, rule in pairwise(rules):
        is_beside_patch = before in found and before.parent is rule.parent
        if is_beside_patch and rule.kind != "item" and re.search(_EXAMPLE, rule.wording, re.IGNORECASE):
            found = dict.fromkeys(rule.family(), "an example for the patch above it") | found
    return found


def _announces_patches(passage: Passage) -> bool:
    """As "Wrong answers" and "Never make up:" do. The agent needs the list under "Return valid JSON with:"."""
    words = introduction(passage)
    if len(words.split()) > _SHORT_INTRODUCTION_WORDS:
        return False
    leads_list = passage.kind == "lead-in" and all(child.kind == "item" for child in passage.children)
    forbids_list = leads_list and "^ not" in terms(words) and word_odds(words) > _BY_WORDS
    return forbids_list or bool(re.search(_WRONG_ANSWERS, words, re.IGNORECASE))


def _stem(word: re.Match[str]) -> str:
    if word.lastgroup:
        return "not" if word.lastgroup == "not" else word.lastgroup.upper()
    lowered = word[0].lower().replace("’", "'")
    return (lowered.removesuffix("s") if len(lowered) > 3 else lowered)[:_STEM_CHARS]


def _mean_around(chance: dict[Passage, float], reach: int) -> dict[Passage, float]:
    row = [*chance.values()]
    return {rule: (sum(row[max(n - reach, 0) : n + reach + 1]) - row[n]) / (2 * reach) for n, rule in enumerate(chance)}


def _chance(odds: float) -> float:
    return (1 + math.tanh(odds / 2)) / 2
