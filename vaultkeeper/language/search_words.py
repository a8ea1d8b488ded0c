"""Turns a text into the words that are indexed, and a message into the terms that are looked for.

The index takes English endings off both.
"""

import datetime
import re
import unicodedata
from functools import cache
from typing import NamedTuple

from vaultkeeper.language import common_words
from vaultkeeper.language.words import is_unspaced
from vaultkeeper.markdown.dates import MONTHS, find_date

# Thai and Lao, Myanmar, Khmer, kana and Han: no spaces show where a word ends.
_UNSPACED = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc\u3400-\u9fff\U00020000-\U000323af"
_RUN = (
    f"([가-힣]+)|([{_UNSPACED}]+)|((?:[^\\W_가-힣{_UNSPACED}]"
    "|[\u0900-\u0963\u0966-\u0dff])+"  # Indic vowel signs are not letters to `\w`.
    "|[\u2600-\u27bf\U0001f300-\U0001f3fa\U0001f400-\U0001faff])"  # emoji
)
_ACCENT = "[\u00ad\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u200b-\u200d]"
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "’": "'", "—": " "})
_RUSSIAN_ENDING = r"(?<=[а-я]{3})(?:[аяи](?:ть|л[аио]?)(?:ся|сь)?|[аяиы]ми|[ое]го|[ое]му|[аеиоуыяю]{1,2}[мхвт]?|ь)\b"
_KOREAN_ENDING = (
    "(.+?)(?:(?:에게서|에서|에게|한테|으로|부터|까지|처럼|보다|이랑|하고|[에로와과랑께만])[은는도의]?|[은는이가을를의도]"
    "|[했됐였합됩].*|[하되][다는면기지]|해[요서야줘]|이[야다]|입니다)"
)
_WHOLE_SYLLABLE = "·"  # Marks a Korean word of one syllable, to tell it from that syllable in a longer word.
_START = 5  # letters, which "allergy" and "allergic" share, as do the forms of a word in many languages
_ENDINGS = "s es ed d ing ly er ies ied n"
_ONLY_ENGLISH = r"(?i)\b(?:the|and|you|is|for|my|we|what|who|when|where|how|did|with)\b"
_GROUPS = [group.split() for group in common_words.ALIKE.split(",")]

# How common a word is in its language.
GRAMMAR, CHAT, CODING, COMMON, FAMILIAR, RARE = range(6)

_DAYS_IN = {"day": 1, "week": 7, "month": 30}
# How many of which unit ago, and the words for that.
_PAST = """\
2 day day before yesterday|vorgestern|anteayer|avant hier|anteontem|позавчера|前天|一昨日|그저께|그제
1 day yesterday|last night|gestern|ayer|anoche|hier soir|fait hier|ontem|ieri|вчера|昨天|昨晚|昨日|어제
0 day today|this morning|heute|hoy|aujourd hui|hoje|oggi|сегодня|今天|今日|오늘
1 week last week|past week|letzte woche|semana pasada|semaine derniere|semana passada|settimana scorsa
1 week прошлои неделе|上周|上个星期|先週|지난주|지난 주
0 week this week|diese woche|esta semana|cette semaine|этои неделе|这周|本周|今週|이번주|이번 주
1 month last month|letzten monat|mes pasado|mes passado|mois dernier|прошлом месяце|上个月|先月|지난달
0 month this month|diesen monat|este mes|ce mois|этом месяце|这个月|本月|今月|이번 달"""
_WEEKDAYS = "mon tues wednes thurs fri satur sun"
_COUNTS = ["a", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_MONTH = r" (?:in|during|of|last|early|late|from|im|en|em|в)(?= (\w+)(?: (\d{4}) )?)|(\d\d?)[月월]"
# "Yesterday" alone is small talk.
_ASKS_WHAT_HAPPENED = (
    r"(?:what|which|who|when|where|why|how m\w+)\b.*\b(?:did|was|were|have|happened|went|got|came)\b|did (?:we|i)\b"
    "|recap|summar|remind me|was (?:hab|war|ist)|que (?:hic|pas|fiz|acont)|qu.(?:est|a)|cosa|что .*(?:был|делал)"
    "|(?:做|干|发生)了|什么|何[をがし]|뭐|무슨|무엇"
)
_ASKS = (
    r"\?|\b(?:what|how|where|when|who|which|why|remind|wie|wo|wann|warum|wer|cual|cuanto|donde|quel|quelle|combien"
    r"|pourquoi|qual|onde|как|где|когда|почему|сколько|какои)\b"
    "|吗|呢|什么|怎么|哪|多少|啥|咋|どう|どこ|いつ|何|ですか|っけ|뭐|언제|어디|어떻|왜|얼마"
)
_SHARED_PAST = (
    r"\b(?:we|our|us|remember|remind|wir|unsere?|nuestr[oa]|nous|notre|noss[oa]|мы|нас|наша?)\b"
    "|我们|咱|来着|上回|上次|以前|记得|っけ|前回|うちの|우리|저번|지난번"
)


class Term(NamedTuple):
    words: tuple[str, ...]  # index words, of which any one will do
    band: int
    related: tuple[str, ...] = ()  # which count less
    is_time: bool = False


class Message(NamedTuple):
    text: str
    terms: list[Term]
    is_question: bool
    names_shared_past: bool

    @property
    def is_small_talk(self) -> bool:
        return all(term.band <= CHAT for term in self.terms)


def read_message(text: str, today: datetime.date) -> Message:
    folded = _folded(text)
    terms = query_terms(text)
    if _says(r"(?<![a-z\d])\d", folded) and (written := find_date(text)):  # which is slow to start
        terms.append(Term((_time_word(written.year, written.month, written.day),), RARE, is_time=True))
    elif time := _named_time(re.sub(r"\W+", " ", f" {folded} "), today):
        terms.append(Term((time,), RARE if _says(_ASKS_WHAT_HAPPENED, folded) else CHAT, is_time=True))
    return Message(text, terms, _says(_ASKS, folded), _says(_SHARED_PAST, folded))


def index_words(text: str) -> list[str]:
    """Korean and unspaced text gives each character and each pair, so that any part of it can be found."""
    parts = re.findall("[A-Z]?[a-z]+(?=[A-Z])|(?<=[a-z])[A-Z][a-z]+", text)  # of camelCase
    words: list[str] = []
    for korean, unspaced, word in _runs(" ".join([text, *parts])):
        if word:
            words += [word, *_start(word)]
        else:
            words += [*korean, *unspaced, *_pairs(korean or unspaced)]
        if korean and len(stem := _korean_stem(korean)) == 1:
            words.append(stem + _WHOLE_SYLLABLE)
    return words


def day_words(day: datetime.date) -> dict[str, str]:
    """Index words that no text gives."""
    return {
        "day": _time_word(day.year, day.month, day.day),
        "week": f"¤week¤{(day.toordinal() - 1) // 7}",
        "month": _time_word(day.year, day.month, 0),
        "day of any year": _time_word(0, day.month, day.day),
        "month of any year": _time_word(0, day.month, 0),
    }


def query_terms(query: str) -> list[Term]:
    """Words of grammar count only if there are no others."""
    terms: list[Term] = []
    is_english = _says(_ONLY_ENGLISH, query)  # then Mia is a name, and not Italian for "my"
    for korean, unspaced, word in _runs(query):
        if word:
            terms.append(
                Term((word,), _band(word, is_english=is_english and word.isascii()), (*_start(word), *_alike(word)))
            )
        elif korean:
            terms += _korean_terms(korean)
        else:
            terms += _unspaced_terms(unspaced)
    terms = list(dict.fromkeys(terms))
    return [term for term in terms if term.band != GRAMMAR] or terms


def _says(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, text))


def _named_time(plain: str, today: datetime.date) -> str | None:
    """The index word of a day, a week or a month."""
    for line in _PAST.splitlines():
        count, unit, names = line.split(maxsplit=2)
        if any(f" {name} " in plain or (is_unspaced(name) and name in plain) for name in names.split("|")):
            return _ago(today, unit, int(count))
    if " ago " in plain and (ago := re.search(rf" (\d\d?|{'|'.join(_COUNTS)}) (day|week|month)s? ago ", plain)):
        return _ago(today, ago[2], int(ago[1]) if ago[1].isdigit() else _COUNTS.index(ago[1]) + 1)
    for number, name in enumerate(_WEEKDAYS.split()):
        if f" on {name}day " in plain or f" last {name}day " in plain:
            return _ago(today, "day", (today.weekday() - number) % 7 or 7)
    for name, year, digits in re.findall(_MONTH, plain):
        if month := digits or MONTHS.get(name):
            return _time_word(int(year or 0), int(month), 0)
    return None


def _ago(today: datetime.date, unit: str, count: int) -> str:
    if unit == "month":
        today = today.replace(day=15)
    return day_words(today - datetime.timedelta(count * _DAYS_IN[unit]))[unit]


def _time_word(year: int, month: int, day: int) -> str:
    return f"¤{year}¤{month}¤{day}"


def _korean_terms(word: str) -> list[Term]:
    stem = _korean_stem(word)
    band = min(_band(stem), _band(word[:2]))
    if len(stem) == 1:
        # What looks like a particle may be the word's own end, as in 사과.
        whole = stem + _WHOLE_SYLLABLE
        return [Term((whole,), band, (stem,)) if stem == word else Term((word[:2],), band, (whole,))]
    return [Term((pair,), band, _alike(stem)) for pair in _pairs(stem)]


def _unspaced_terms(run: str) -> list[Term]:
    """The common words in it, and the pairs of characters between them. Japanese writes its endings in hiragana."""
    known = sorted((word for word in _bands(is_english=False) if word in run), key=len, reverse=True)
    terms = []
    for part in filter(None, re.split(f"({'|'.join([*known, '[ぁ-ゖ]+'])})", run)):
        band = min(_band(part), RARE if len(part) > 1 else COMMON)
        if "ぁ" <= part[0] <= "ゖ":
            band = GRAMMAR
        terms += [Term((pair,), band, _alike(pair)) for pair in _pairs(part) or [part]]
    return terms


def _band(word: str, *, is_english: bool = False) -> int:
    if word.isdigit() and len(word) < 3:
        return CHAT
    bands = _bands(is_english=is_english)
    if word in bands:
        return bands[word]
    return min((max(bands[form], CHAT) for form in _bare_forms(word) if form in bands), default=RARE)


def _alike(word: str) -> tuple[str, ...]:
    forms = {word, *_bare_forms(word)}
    return tuple(other for group in _GROUPS if not forms.isdisjoint(group) for other in group)


def _bare_forms(word: str) -> list[str]:
    """What it may be without an ending."""
    stems = [word.removesuffix(end) for end in _ENDINGS.split() if word[3:].endswith(end)]
    return [form for stem in stems for form in (stem, stem + "e", stem + "y", re.sub(r"(.)\1$", r"\1", stem))]


@cache
def _bands(*, is_english: bool) -> dict[str, int]:
    bands: dict[str, int] = {}
    for band, words in enumerate(common_words.BANDS):
        english, _, others = words.partition("|")
        bands = dict.fromkeys(english.split(), band) | bands
        if not is_english:
            bands = dict.fromkeys(_stemmed(others).split(), band) | bands
    return bands


def _folded(text: str) -> str:
    """Without case, accents and differences of width."""
    if text.isascii():
        return text.lower()
    bare = re.sub(_ACCENT, "", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN)


def _stemmed(text: str) -> str:
    folded = _folded(text)
    return folded if folded.isascii() else re.sub(_RUSSIAN_ENDING, "", folded)


def _runs(text: str) -> list[tuple[str, str, str]]:
    """Each is Korean, unspaced or another word, with the other two empty."""
    text = _stemmed(text)
    # The full pattern is slow to compile, and the hook comes here on every turn.
    if not _says("[^\0-\u08ff\u2000-\u21ff]", text):
        return [("", "", word) for word in re.findall(r"[^\W_]+", text)]
    return re.findall(_RUN, text)


def _start(word: str) -> list[str]:
    if len(word) >= _START and word.isalpha():
        return [f"{word[:_START]}…"]
    return []


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


def _korean_stem(word: str) -> str:
    found = re.fullmatch(_KOREAN_ENDING, word)
    return found[1] if found else word
