"""The text of a digest: lines of a period's entries, word for word. Pure."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from vaultkeeper.language.headings import is_open_work
from vaultkeeper.language.marks import follow_ups_in, has_open_work, is_closed
from vaultkeeper.language.rules import Strength, names_ruling, rule_strength, subject_words
from vaultkeeper.language.words import count_words, sentences
from vaultkeeper.markdown.escape import own_frontmatter, without_layer_tags
from vaultkeeper.markdown.text import body
from vaultkeeper.note.budget import Budget
from vaultkeeper.note.passages import one_line, read_excerpt, with_nested
from vaultkeeper.note.splitting import ends_in_colon
from vaultkeeper.note.verify import sealed

_HEADINGS = ("Lessons and rulings", "Open follow-ups", "What stood out")
_MOST_OF_BUDGET = 0.25  # a longer passage is quoted by the sentence
_FEWEST_IN_A_TITLE = 5  # words, if it is to say more than "Last session"
_FEW_WORDS = 8  # added to each line's count, or one rare word alone would stand out most


class DatedEntry(NamedTuple):
    day: date
    text: str


class _Quote(NamedTuple):
    part: int  # of the headings
    day: date
    place: int
    text: str


def compose(entries: Sequence[DatedEntry], first: date, last: date, budget: Budget) -> str | None:
    """The entries of other periods show what is routine. None if there is nothing to quote."""
    uses = Counter(word for entry in entries for word in subject_words(entry.text))
    scores: dict[_Quote, float] = {}
    seen = set()
    for day, entry in entries:
        if first <= day <= last:
            for part, text in _passages(entry, budget.size * _MOST_OF_BUDGET):
                words = frozenset(subject_words(text))
                key = words if part == 2 else text  # routine differs only in its numbers
                if words and key not in seen:
                    seen.add(key)
                    rarity = sum(1 / (uses[word] or 1) for word in sorted(words))
                    scores[_Quote(part, day, len(seen), text)] = rarity / (len(words) + _FEW_WORDS)
    chosen: list[_Quote] = []
    note = None
    for quote in sorted(scores, key=lambda each: (each.part, -scores[each])):
        longer = _note([*chosen, quote], first, last)
        if budget.fits(body(longer)):
            chosen.append(quote)
            note = longer
    return note


def _passages(entry: str, longest: float) -> Iterator[tuple[int, str]]:
    """Each with its part of the digest, and behind the lead-in without which it might say the opposite."""
    for passage in with_nested(read_excerpt(entry)):
        text = passage.title or one_line(passage.own_text)
        is_label = ends_in_colon(text) or (passage.level and count_words(text) < _FEWEST_IN_A_TITLE)
        if is_label or passage.kind == "block" or (passage.nested and passage.block.kind == "table"):
            continue
        label = ""
        lead = ""
        if parent := passage.parent:
            label = parent.title or one_line(parent.own_text)
            if ends_in_colon(label):
                lead = f"{label} "
        for piece in sentences(text) if len(text) > longest else [text]:
            part = 2
            is_open = has_open_work(passage.own_text) or follow_ups_in(piece) or is_open_work(label)
            if names_ruling(label) or rule_strength(lead + piece, at_least=Strength.STATED):
                part = 0
            elif is_open and not is_closed(passage.own_text):
                part = 1
            yield part, lead + piece


def _note(quotes: Sequence[_Quote], first: date, last: date) -> str:
    text = f"From the log, {first} to {last}.\n"
    for part, day, _, quote in sorted(quotes):
        heading = f"\n## {_HEADINGS[part]}\n\n"
        if heading not in text:
            text += heading
        text += f"- {quote}\n" if str(day) in quote else f"- {day}: {quote}\n"
    return sealed(f"{own_frontmatter('digest', {})}{without_layer_tags(text)}\n")
