"""Turns a text into the words that are indexed, and a message into the terms that are looked for.

The index takes English endings off both.
"""

import datetime
import re
import unicodedata
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from vaultkeeper.language import common_words
from vaultkeeper.language.words import is_unspaced
from vaultkeeper.markdown.dates import MONTHS, find_date

_HANGUL = "\uac00-\ud7a3"
# Thai and Lao, Myanmar, Khmer, kana and Han: no spaces show where a word ends.
_UNSPACED = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc\u3400-\u9fff\U00020000-\U000323af"
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # Their vowel signs are not letters to `\w`.
_EMOJI = "\u2600-\u27bf\U0001f300-\U0001f3fa\U0001f400-\U0001faff"
_RUN = f"([{_HANGUL}]+)|([{_UNSPACED}]+)|((?:[^\\W_{_HANGUL}{_UNSPACED}]|[{_INDIC}])+|[{_EMOJI}])"
_ACCENT = "[\u00ad\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u200b-\u200d]"
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "’": "'", "—": " "})
_RUSSIAN_ENDING = r"(?<=[а-я]{3})(?:[аяи](?:ть|л[аио]?)(?:ся|сь)?|[аяиы]ми|[ое]го|[ое]му|[аеиоуыяю]{1,2}[мхвт]?|ь)\b"
_KOREAN_ENDING = (
    "(.+?)(?:(?:에게서|에서|에게|한테|으로|부터|까지|처럼|보다|이랑|하고|[에로와과랑께만])[은는도의]?|[은는이가을를의도]"
    "|[했됐였합됩].*|[하되][다는면기지]|해[요서야줘]|이[야다]|입니다)"
)
_WHOLE_SYLLABLE = "·"  # Marks a Korean word of one syllable, to tell it from that syllable in a longer word.
_START = 5  # letters, which "allergy" and "allergic" share, as do the forms of a word in many languages
_ENDINGS = ("s", "es", "ed", "d", "ing", "ly", "er", "ies", "ied", "n")
_ONLY_ENGLISH = ("the", "and", "you", "is", "for", "my", "we", "what", "who", "when", "where", "how", "did", "with")

# How common a word is in its language.
GRAMMAR, CHAT, CODING, COMMON, FAMILIAR, RARE = range(6)

# The words for a time, its unit, and how many of those ago it was.
_PAST = (
    ("day before yesterday|vorgestern|anteayer|avant hier|anteontem|позавчера|前天|一昨日|그저께|그제", "day", 2),
    ("yesterday|last night|gestern|ayer|anoche|hier soir|fait hier|ontem|ieri|вчера|昨天|昨晚|昨日|어제", "day", 1),
    ("today|this morning|heute|hoy|aujourd hui|hoje|oggi|сегодня|今天|今日|오늘", "day", 0),
    (
        "last week|past week|letzte woche|semana pasada|semaine derniere|semana passada|settimana scorsa"
        "|прошлои неделе|上周|上个星期|先週|지난주|지난 주",
        "week",
        1,
    ),
    ("this week|diese woche|esta semana|cette semaine|этои неделе|这周|本周|今週|이번주|이번 주", "week", 0),
    ("last month|letzten monat|mes pasado|mes passado|mois dernier|прошлом месяце|上个月|先月|지난달", "month", 1),
    ("this month|diesen monat|este mes|ce mois|этом месяце|这个月|本月|今月|이번 달", "month", 0),
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_BEFORE_MONTH = ("in", "during", "of", "last", "early", "late", "since", "from", "im", "en", "em", "в")
# "Yesterday" alone is small talk.
_ASKS_WHAT_HAPPENED = (
    r"(?:what|which|who|when|where|why|how m\w+)\b.*\b(?:did|was|were|have|happened|went|got|came)\b|did (?:we|i)\b"
    "|recap|summar|remind me|was (?:hab|war|ist)|que (?:hic|pas|fiz|acont)|qu (?:est|a)|cosa|что .*(?:был|делал)"
    "|(?:做|干|发生)了|什么|何[をがし]|뭐|무슨|무엇"
)
_ASKS = (
    "what how where when who which why remind wie wo wann warum wer cual cuanto donde quel quelle combien pourquoi "
    "qual onde как где когда почему сколько какои "
    "吗 呢 什么 怎么 哪 多少 啥 咋 どう どこ いつ 何 ですか っけ 뭐 언제 어디 어떻 왜 얼마"
)
_SHARED_PAST = (
    "we our us remember remind wir unser unsere nuestro nuestra nous notre nosso nossa мы нас наш наша "
    "我们 咱 来着 上回 上次 以前 记得 っけ 前回 うちの 우리 저번 지난번"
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
    plain = re.sub(r"\W+", " ", f" {folded} ")
    terms = [*_time_terms(text, plain, today), *query_terms(text)]
    return Message(text, terms, "?" in folded or _has(plain, _ASKS.split()), _has(plain, _SHARED_PAST.split()))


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


def day_words(day: datetime.date) -> list[str]:
    """Index words that no text gives: the day and the month, each with and without the year."""
    return [_time_word(year, day.month, number) for year in (day.year, 0) for number in (day.day, 0)]


def query_terms(query: str) -> list[Term]:
    """Words of grammar count only if there are no others."""
    terms: list[Term] = []
    runs = _runs(query)
    is_english = any(word in _ONLY_ENGLISH for _, _, word in runs)  # then Mia is a name, and not Italian for "my"
    for korean, unspaced, word in runs:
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


def _time_terms(query: str, plain: str, today: datetime.date) -> list[Term]:
    """The day, week or month that it names, if any."""
    if written := find_date(query):
        words = [_time_word(written.year, written.month, written.day)]
        if written.separator:
            words.append(_time_word(written.year, written.day, written.month))
        return [Term(tuple(words), RARE, is_time=True)]
    words = _named_times(plain, today)
    if not words:
        return []
    return [Term(tuple(words), RARE if re.search(_ASKS_WHAT_HAPPENED, plain) else CHAT, is_time=True)]


def _named_times(plain: str, today: datetime.date) -> list[str]:
    for names, unit, count in _PAST:
        if _has(plain, names.split("|")):
            return _times_ago(today, unit, count)
    if ago := re.search(r" (\d{1,2}|a|two|three|four) (day|week|month)s? ago ", plain):
        return _times_ago(today, ago[2], int({"a": 1, "two": 2, "three": 3, "four": 4}.get(ago[1], ago[1])))
    if month := re.search(r"(\d\d?)[月월]", plain):
        return [_time_word(0, int(month[1]), 0)]
    for before, word in pairwise(plain.split()):
        if before in _BEFORE_MONTH and word in MONTHS:
            return [_time_word(0, MONTHS[word], 0)]
        if before in ("on", "last") and word in _WEEKDAYS:
            return _times_ago(today, "day", (today.weekday() - _WEEKDAYS.index(word)) % 7 or 7)
    return []


def _has(plain: str, names: list[str]) -> bool:
    return any(f" {name} " in plain or (is_unspaced(name) and name in plain) for name in names)


def _times_ago(today: datetime.date, unit: str, count: int) -> list[str]:
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 - count, 12)
        return [_time_word(year, month + 1, 0)]
    days_back = [count]
    if unit == "week":
        days_back = [today.weekday() + 7 * count - weekday for weekday in range(7)]
    return [day_words(today - datetime.timedelta(back))[0] for back in days_back]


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
    terms = []
    rest = ""
    position = 0
    while position < len(run):
        starts = (run[position : position + length] for length in (4, 3, 2, 1))
        word = next((each for each in starts if each in _bands(is_english=False)), "")
        if word:
            terms += [Term((pair,), _band(word), _alike(word)) for pair in _pairs(word) or [word]]
        rest += " " if word else run[position]
        position += len(word) or 1
    for part in re.findall("[\u3041-\u3096]+|[^ \u3041-\u3096]+", rest):
        band = RARE if len(part) > 1 else COMMON
        if "\u3041" <= part <= "\u3097":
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
    forms = [f" {form} " for form in (word, *_bare_forms(word))]
    groups = [group for group in _groups() if any(form in group for form in forms)]
    return tuple(other for group in groups for other in group.split() if f" {other} " not in forms)


def _bare_forms(word: str) -> list[str]:
    """What it may be without an ending."""
    stems = [word.removesuffix(ending) for ending in _ENDINGS if word.endswith(ending) and len(word) > len(ending) + 2]
    return [form for stem in stems for form in (stem, stem + "e", stem + "y", re.sub(r"(.)\1$", r"\1", stem))]


@cache
def _bands(*, is_english: bool) -> dict[str, int]:
    bands: dict[str, int] = {}
    lists = (common_words.GRAMMAR, common_words.CHAT, common_words.CODING, common_words.COMMON, common_words.FAMILIAR)
    for band, words in enumerate(lists):
        english, _, others = words.partition("|")
        bands = dict.fromkeys(english.split(), band) | bands
        if not is_english:
            bands = dict.fromkeys(_stemmed(others).split(), band) | bands
    return bands


@cache
def _groups() -> list[str]:
    return [f" {group} " for group in common_words.ALIKE.replace("\n", " ").split(",")]


def _folded(text: str) -> str:
    """Without case, accents and differences of width."""
    text = text.translate(_PLAIN)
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
    if text.isascii():  # the full pattern is slow to compile, and the hook comes here on every turn
        return [("", "", word) for word in re.findall("[a-z0-9]+", text)]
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
