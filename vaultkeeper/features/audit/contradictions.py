"""Finds two standing rules of one agent that are about the same thing, where one reverses the other."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from vaultkeeper.features.audit.waste import Waste
from vaultkeeper.features.purge.lessons import LessonFile
from vaultkeeper.features.purge.patches import introduction
from vaultkeeper.language.meaning import is_reversed, passage_sentences, prohibits, subject, topic
from vaultkeeper.language.rules import rule_strength
from vaultkeeper.note.passages import Passage
from vaultkeeper.wording import quoted

_FEWEST_WORDS = 2
_MOST_COMPARED = 5  # earlier wordings of one topic
# A lead-in, a question, a row of a catalogue, struck text, or a cross, which may only stress a negation.
_NO_STATEMENT = re.compile(r"[:?：？][*_]*$|^[*_]*`[^`]+`[*_ ]*[-–—:]|~~|[❌🚫⛔]")
# What follows such words holds only in some cases, or is no rule.
_LIMITS_WHAT_FOLLOWS = re.compile(
    r"\b(?:if|when|unless|otherwise|else|mode|case|examples?|wrong|bad|incorrect|old|superseded)\b|~~|\?", re.IGNORECASE
)


def find_contradictions(files: Sequence[LessonFile]) -> Iterator[Waste]:
    """Each at the later of its two rules. A file that agents share is named once."""
    earlier: dict[object, dict[str, str]] = defaultdict(dict)
    named = set()
    for file in files:
        agent = file.agent.owner or file.agent.name
        for lesson in file.lessons:
            line = lesson.passage.line
            place = f"line {line} of {file.path}"
            for rule in _standing_rules(lesson.passage):
                alike = earlier[agent, topic(rule)]
                other = next((each for each in alike if is_reversed(each, rule) and is_reversed(rule, each)), None)
                if other and (place, alike[other]) not in named and place != alike[other]:
                    named.add((place, alike[other]))
                    message = f"{quoted(rule, 160)} contradicts {quoted(other, 160)}, at {alike[other]}. Delete one."
                    yield Waste("contradiction", agent, file.path, line, message)
                if len(alike) < _MOST_COMPARED:
                    alike.setdefault(rule, place)


def _standing_rules(passage: Passage) -> Iterator[str]:
    """Its sentences that hold by themselves, whatever stands above or before them."""
    for above in passage.ancestors():
        words = introduction(above)
        if _LIMITS_WHAT_FOLLOWS.search(words) or (prohibits(words) and not prohibits(passage.wording)):
            return
    for sentence in passage_sentences(passage.wording):
        is_statement = not _NO_STATEMENT.search(sentence)
        if is_statement and len(subject(sentence)) >= _FEWEST_WORDS and rule_strength(sentence, passage.headings):
            yield sentence
        if _LIMITS_WHAT_FOLLOWS.search(sentence):
            return
