"""Splits text into sentences, words and stems, and finds the terms of a word list in it."""

import re
import unicodedata
from functools import cache, cached_property

from vaultkeeper.markdown.patterns import regex

_ACCENT = regex(r"[\u0300-\u036f]")
_WORD = regex(r"[^\W\d_]+")
_FIRST_UNSPACED_SCRIPT = "\u2e80"
_SENTENCE_BREAK = regex(
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)[\"'”)*_]*+\s++(?![a-z])|(?<=[。！？])"
    # Before a small letter, a full stop may end an abbreviation.
    r"|(?<=[.!?])(?<!\b\w\.)(?<!\.\.)(?<!\betc\.)(?<!\bvs\.)(?<!\bincl\.)(?<!\bapprox\.)[*_]*+\s++"
)
_ENDING = regex(r"(?<=\w{3})(?:ing|ed|en|[aeio]r|[aeiouyаеиоуыяь]*s?)$")
_STEM = 5  # letters
FILLERS = frozenset(
    """a an the to of in on at for and or is are was be been it its this that with by as from do does you your i we my
    our he she his her they them any all ever please should shall will has have need needs sure make der die das den
    dem ein eine einen und mit zu ist du le la les un une de des et à pour avec dans el los las del una y que en con
    por para o os um uma e и в на с 的 了 要 请 是 在""".split()  # noqa: SIM905
)


def sentences(text: str) -> list[str]:
    return [each for each in _SENTENCE_BREAK.split(text) if any(map(str.isalnum, each))]


def stem(word: str) -> str:
    """What the forms of a lower-case word have in common. In Korean that is about two syllables."""
    if "가" <= word[0] <= "힣":
        return word[:2]
    return _ENDING.sub("", word)[:_STEM]


def plain_words(text: str) -> str:
    """Its words in lower case and without accents, each with a space on both sides."""
    letters = text.casefold()
    if not letters.isascii():
        letters = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", letters)))
    return f" {' '.join(_WORD.findall(letters))} "


def count_words(text: str) -> int:
    """In scripts without spaces, about two characters make a word."""
    return sum(max(len(word) // 2, 1) if is_unspaced(word) else 1 for word in plain_words(text).split())


def is_unspaced(word: str) -> bool:
    """Whether it is in a script that puts no spaces between words."""
    return word[0] >= _FIRST_UNSPACED_SCRIPT


class Terms:
    """Terms by language, which are looked for in `plain_words`. Nothing is prepared before its first use.

    Terms are separated by commas, and an apostrophe is written as a space. A term matches whole words; `*` stands for
    more letters at its start or end. Chinese, Japanese and Korean terms match anywhere.
    """

    def __init__(self, *included: "Terms", **by_language: str) -> None:
        self.languages = by_language.keys()
        self._lines: list[str] = [*(line for each in included for line in each._lines), *by_language.values()]

    @property
    def written(self) -> list[str]:
        return [term.strip() for line in self._lines for term in line.split(",")]

    @cached_property
    def needles(self) -> tuple[str, ...]:
        """The terms as plain words, with a space where a word must start or end."""
        return tuple(needle for line in self._lines for needle in _needles(line))

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """For the place of a term. The space after a match is left for the next word."""
        patterns = [each[:-1] + "(?= )" if each.endswith(" ") else each for each in self.needles]
        spaced = "|".join(each[1:] for each in patterns if each.startswith(" ")) or "(?!)"
        return re.compile("|".join([f" (?:{spaced})", *(f" ?{each}" for each in patterns if not each.startswith(" "))]))

    def occur_in(self, plain: str) -> bool:
        by_word, in_ascii, in_any_text = self._lookup
        needles = in_ascii if plain.isascii() else in_any_text
        for word in by_word.keys() & plain.split():
            needles = by_word[word] + needles
        return any(map(plain.__contains__, needles))

    def start(self, plain: str) -> bool:
        return plain.startswith(self.needles) or plain.startswith(self.needles, 1)

    def end(self, plain: str) -> bool:
        return plain.endswith(self.needles) or plain[:-1].endswith(self.needles)

    def include(self, plain: str) -> bool:
        """Whether the text is one term and nothing else."""
        return plain in self.needles or plain.strip() in self.needles

    @cached_property
    def _lookup(self) -> tuple[dict[str, list[str]], list[str], list[str]]:
        """The needles that start with a whole word, by that word; the other ASCII ones; all the others."""
        by_word: dict[str, list[str]] = {}
        others = []
        for needle in self.needles:
            word = needle.split()[0]
            if needle.startswith(f" {word} "):
                by_word.setdefault(word, []).append(needle)
            else:
                others.append(needle)
        return by_word, list(filter(str.isascii, others)), others


@cache
def _needles(line: str) -> list[str]:
    needles: list[str] = []
    for term in map(str.strip, line.split(",")):
        plain = plain_words(term)
        if is_unspaced(term):
            needles += dict.fromkeys((plain.strip(), plain.replace(" ", "")))
        else:
            needles.append(plain[term.startswith("*") : len(plain) - term.endswith("*")])
    return needles
