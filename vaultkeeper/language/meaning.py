"""Tells a sentence that was reworded from one that says something else.

The patterns read lower case, and each has a line for a group of languages.
"""

import re
import unicodedata
from collections.abc import Hashable
from functools import lru_cache

from vaultkeeper.language.words import FILLERS, sentences, stem
from vaultkeeper.markdown.patterns import regex
from vaultkeeper.markdown.text import without_list_mark


def _words(spaced: str, unspaced: str = "") -> re.Pattern[str]:
    """`unspaced` is for scripts in which a word has no edges, and for signs."""
    return regex(rf"(?<![^\W\d_])(?:{spaced})(?![^\W\d_])" + (f"|{unspaced}" if unspaced else ""))


# Several in one clause are one negation, as in "ne … jamais" and "никогда не".
NEGATION = _words(
    r"not(?! only)|no(?! matter)|never|none|nothing|nobody|neither|nor|cannot|\w+n't|dont"
    r"|nicht|nichts|nie|niemals|niemand\w*|kein\w*|niet|nooit|geen"
    r"|ne|n(?=')|pas|jamais|aucune?|rien|nunca|jamás|nada|nadie|ningun\w*|ningún|não|nenhum\w*|non|mai"
    r"|не|нет|никогда|нельзя|안|لا|لن|ليس",
    r"不(?!同|过|错|断)|(?<![特分区类级性识告])别|勿|没有?|无需|无须"
    r"|않|(?<=[지진] )[마말]\w*|(?<=지)[마말]\w*|없|ない|なく(?=て)|ません|(?<=[るうくすつむ])な(?!\w)|[❌🚫⛔]",
)
# Each turns the clause round once more: "never skip" demands what "always" does.
REFUSAL = _words(
    r"avoid\w*|stop|refrain|forbid\w*|prohibit\w*|banned|disallow\w*|den(?:y|ied)|refuse|reject|skip\w*|forget|omit"
    r"|ignore|disabled?|off[- ]limits|unnecessary|dislikes?|hates?|exclude|(?:stays?|keep) out of|inutile|unnötig"
    r"|verboten|untersagt|vermeide\w*|vergiss|vergessen|interdite?s?|évite\w*|oublie\w*|prohibid\w+|proibid\w+"
    r"|evit[ae]\w*|olvid\w+|esqueça|vietato|запрещ\w+|избега\w+|забыва\w+|ممنوع",
    r"禁止|严禁|禁用|避免|忘记|跳过|금지|피하|잊|避け",
)
EXCEPTION = _words(
    r"without|unless|except|ohne|außer|sans|sauf|sin|salvo|excepto|sem|senza|без|кроме|بدون",
    r"除非|未经|없이|なしで|なしに|ずに",
)
# After a negation these make an exception too: "never pay before asking".
UNTIL = _words(r"until|before|bevor|bis|avant|antes|hasta|até|prima|пока|до", r"之?前|전에")
CONDITION = _words(
    r"only|after|first|once|if|when|nur|erst|nach|seulement|après|solo|sólo|só|somente|только|после",
    "只|先|才|後|后|먼저|만 ",
)
REVOCATION = _words(
    r"no longer (?:appl|hold|need|requir|valid|true|in )\w*|revoked|obsolete|superseded|rescinded|lifted|cancell?ed"
    r"|(?:ignore|disregard) this|aufgehoben|gilt nicht mehr|ya no aplica|annulée?|отменено",
    r"~~|已取消|作废|已废|폐지|취소됨|廃止",
)
BINDING = _words(
    r"always|must|never|required?|mandatory|every|immer|stets|muss|müssen|nie|niemals|toujours|doit|jamais|siempre"
    r"|debes?|nunca|sempre|deve|всегда|никогда|обязательно|долж\w+",
    r"必须|总是|始终|一定|务必|항상|반드시|必ず|常に",
)
OPTIONAL = _words(
    r"optional\w*|sometimes|occasionally|rarely|may|feel free|if you (?:like|want|wish)|no need|needn't|n't have to"
    r"|manchmal|selten|kann|parfois|facultati\w+|a veces|opcional|puedes?|às vezes|иногда|можно|необязательно",
    r"有时|偶尔|可选|可以|不必|가끔|선택|時々|任意",
)
LIMITS = (
    _words(
        r"at most|up to|max\w*|under|below|less|fewer|within|höchstens|unter|weniger|au plus|moins de|máximo"
        r"|menos de|максимум|меньше|менее",
        r"最多|以下|以内|少于|低于|최대|이하|이내|最大|[<≤]",
    ),
    _words(
        r"at least|min(?:imum|imal)|over|above|more|exceed\w*|longer than|mindestens|über|mehr|au moins|plus de"
        r"|mínimo|al menos|más de|mais de|минимум|больше|более",
        r"至少|最少|以上|超过|高于|최소|이상|넘|最低|[>≥]",
    ),
)
OPPOSITES = (
    (
        _words(r"only|nur|seule?|solo|только", "只有"),
        _words(r"any(?:one|body)|every(?:one|body)|jeder|cualquiera|любой", "任何人"),
    ),
    LIMITS,
    (
        _words(r"before|prior to|vor|bevor|vorher|avant|antes|prima|до|перед", r"前|전에"),
        _words(r"after|afterwards|nach|nachdem|après|después|depois|dopo|после", r"后|後|후에"),
    ),
    (
        _words(r"short|brief\w*|concise\w*|terse|kurz\w*|court\w*|breves?|cort[ao]s?|кратк\w+", r"简短|简洁|짧|간결"),
        _words(r"long|detailed|verbose|ausführlich\w*|lang\w?|longues?|larg[ao]s?|подробн\w+", r"详细|길게|자세"),
    ),
    (_words(r"formal\w*", r"존댓말|敬語"), _words(r"informal\w*|casual\w*", r"반말|タメ口")),
    (_words(r"private\w*"), _words(r"public\w*")),
    (_words(r"manual\w*|by hand"), _words(r"automatic\w*")),
    (_words(r"true|enabled?|on(?=\W*$)"), _words(r"false|off")),
)
# What follows is the thing that is turned down.
CONTRAST = _words(
    r"rather than|instead of|statt|anstatt|plutôt que|au lieu de|en (?:vez|lugar) de|em vez de|вместо", "而不是"
)
PREFERENCE = regex(r"(\b(?:prefer|favou?r|choose)\w* (?!to\b)[^,;.]{1,80}? )(?:over|to)\b")
CLAUSE_END = regex(
    r"((?:, )?\b(?:but|sondern|aber|mais|pero|sino|но)\b|[;:、—–()]|,(?!\d)|\.\s| - "
    r"| and (?=never|don't|do not|always))"
)
_NUMBERS_AND_WORDS = (
    "2 two twice zwei deux dos dois два две, 3 three drei trois tres três три, 4 four vier quatre cuatro quatro четыре,"
    "5 five fünf cinq cinco пять, 6 six sechs seis шесть, 7 seven sieben siete семь, 8 eight acht huit ocho восемь,"
    "9 nine neun nueve девять, 10 ten zehn dix diez dez десять, 12 twelve noon, 15 fifteen,"
    "20 twenty zwanzig vingt veinte, 30 thirty, 50 fifty fünfzig cinquante cincuenta, 100 hundred hundert cien сто,"
    "1000 thousand tausend mille"
)
NUMBER_WORDS = {word: number for number, *words in map(str.split, _NUMBERS_AND_WORDS.split(",")) for word in words}
ONE = _words(r"one|once|single|eine?[mnr]?|einmal|une?|una?|uma?|один|одн\w+", "一|한 ")
# Things of which a ruling names one, so that another in its place changes it.
CHOICES = tuple(
    tuple(map(_words, group.split()))
    for group in (
        r"seconds?|secs? minutes?|mins?|minuten|minutos hours?|hourly|stunden?|heures?|horas? days?|daily|tagen?|días"
        r" weeks?|weekly|wochen?|semanas? months?|monthly|monate?n? years?|yearly",
        r"mondays? tuesdays? wednesdays? thursdays? fridays? saturdays? sundays?",
        r"\$|usd|dollars? €|eur|euros? £|gbp|pounds?",
        r"kb mb gb",
    )
)


_TOKEN = regex(r"[\u4e00-\u9fff]|[\u30a0-\u30ff]+|[가-힣]+|[^\W\d_\u3040-\u9fff가-힣]+")
_STAMP = regex(r"^\W*\d{4}-\d\d-\d\d(?:[ t]\d\d:\d\d)?|\([^()]*\d{4}-\d\d-\d\d[^()]*\)")
_NUMBER = regex(r"(\d{1,30}(?:[.,:]\d{1,9}){0,9})(k\b|\s?pm\b)?")
_THOUSANDS = regex(r"(?<=\d)[,. '\u202f](?=\d{3}(?!\d))")
_LABEL_NUMBER = regex(r"^\W*(?:\w+ )?#?\d{1,3}\W{0,2}[:.)]\s")
_HAN_DIGITS = "零一二三四五六七八九十"
_HAN_NUMBER = regex(r"[二三四五六七八九十](?=[次个条天分小秒句行元块])")
_NAME = regex(r"(?<=\s)[A-ZА-Я][a-zа-я]+|`[^`]+`")
_LIST_ITEM_WORDS = 2  # a clause this short goes on with the list before it: "never call Ann, Bo or Cy"


def passage_sentences(passage: str) -> list[str]:
    """Each on one line, and without the list mark."""
    return sentences(" ".join(without_list_mark(passage).split()))


@lru_cache(maxsize=4096)
def subject(text: str) -> frozenset[str]:
    """The stems of the words that say what it is about."""
    text = _plain(text)
    for pattern in (NEGATION, BINDING, EXCEPTION):
        text = pattern.sub(" ", text)
    return frozenset(stem(word) for word in _TOKEN.findall(text) if word not in FILLERS and word not in NUMBER_WORDS)


def topic(rule: str) -> Hashable:
    """What a rule and its reverse have in common: the words that take no side, the numbers and the count of clauses."""
    text = _STAMP.sub("", _plain(rule)).strip(" .:-—")
    clauses = len(CLAUSE_END.findall(text))
    for pattern in (REFUSAL, *(side for pair in OPPOSITES for side in pair)):
        text = pattern.sub(" ", text)
    return subject(text) - subject("use using"), numbers(rule), clauses


@lru_cache(maxsize=4096)
def numbers(text: str) -> frozenset[str]:
    """Without a date or a number that only labels it."""
    text = _THOUSANDS.sub("", _LABEL_NUMBER.sub("", _STAMP.sub("", _plain(text))))
    found = {NUMBER_WORDS[each] for each in _TOKEN.findall(text) if each in NUMBER_WORDS}
    found |= {str(_HAN_DIGITS.index(each)) for each in _HAN_NUMBER.findall(text.replace("两", "二"))}
    for digits, suffix in _NUMBER.findall(text):
        number = re.sub(r"[.,:]00?$", "", digits).lstrip("0") or "0"
        if suffix == "k" and number.isdecimal():
            number = str(int(number) * 1000)
        elif suffix and number.isdecimal():
            number = str(int(number) % 12 + 12)
        found.add(number)
    return frozenset(found)


def prohibits(ruling: str) -> bool:
    return bool(NEGATION.search(_plain(ruling)) or REFUSAL.search(_plain(ruling)))


def is_revoked(old: str, new: str) -> bool:
    return bool(REVOCATION.search(_plain(new))) and not REVOCATION.search(_plain(old))


def has_other_values(old: str, new: str) -> bool:
    """A number went, or a unit, a day or a name was exchanged, or a limit came."""
    before, after = _plain(old), _plain(new)
    if numbers(old) - numbers(new) - ({"1"} if ONE.search(after) else set()):
        return True
    if ONE.search(before) and not ONE.search(after) and numbers(new) - numbers(old) - {"1"}:
        return subject(new) <= subject(old)
    if numbers(new) and not numbers(old) and any(e.search(after) and not e.search(before) for e in LIMITS):
        return True
    for group in CHOICES:
        was, now = ({each for each in group if each.search(text)} for text in (before, after))
        if was - now and now - was:
            return True
    is_exchanged = _lacks_a_name(after, old) and _lacks_a_name(before, new)
    return is_exchanged and subject(_NAME.sub("", old)) == subject(_NAME.sub("", new))


def lacks_a_demand(old: str, new: str) -> bool:
    """Whether a clause that forbids or obliges was cut out, with nothing in its place."""
    if len(subject(new) - subject(old)) > 1:
        return False
    clauses = CLAUSE_END.split(_plain(old))[::2]
    demands = (subject(each) for each in clauses if NEGATION.search(each) or BINDING.search(each))
    return len(clauses) > 1 and any(len(about) > 1 and 3 * len(about & subject(new)) < len(about) for about in demands)


def is_reversed(old: str, new: str) -> bool:
    """For two sentences about the same thing."""
    before, after = _plain(old), _plain(new)
    if OPTIONAL.search(after) and not OPTIONAL.search(before):
        is_still_bound = BINDING.search(after) or CONDITION.search(after) or NEGATION.search(after) or numbers(after)
        if "optional" in after or (BINDING.search(before) and not is_still_bound):
            return True
    shared = subject(old) & subject(new)
    denied, now_denied = _denied(before, shared), _denied(after, shared)
    turned = denied ^ now_denied
    if denied - now_denied and now_denied - denied and len(turned) > len(denied & now_denied):
        return True  # the sides are swapped
    # With negations on both sides, a word or two may only have moved to another clause.
    counts = {len(NEGATION.findall(text)) + len(REFUSAL.findall(text)) for text in (before, after)}
    is_turned = bool(denied) != bool(now_denied) or (bool(turned) and len(counts) > 1)
    unexcepted = [text for text in (before, after) if not EXCEPTION.search(text)]
    if is_turned:
        negative, positive = after, before
        if len(denied) > len(now_denied):
            negative, positive = before, after
        if _is_restated_as_condition(negative, positive):
            return False
    elif len(unexcepted) == 1:
        [other] = unexcepted
        return not (denied and (UNTIL.search(other) or CONDITION.search(other)))
    return is_turned != any(_is_opposite(before, after, *pair) for pair in OPPOSITES)


def _lacks_a_name(plain: str, named_in: str) -> bool:
    return any(name.lower() not in plain for name in _NAME.findall(named_in))


def _is_restated_as_condition(negative: str, positive: str) -> bool:
    """As "never pay without asking" restates "ask before paying"."""
    if EXCEPTION.search(positive):
        return False
    if EXCEPTION.search(negative):
        return any(pattern.search(positive) for pattern in (UNTIL, CONDITION, BINDING))
    if not (until := UNTIL.search(negative)) or OPTIONAL.search(negative):
        return False
    if not (same := UNTIL.search(positive)):
        return bool(CONDITION.search(positive))
    # The two sides have changed places.
    first, last = subject(positive[: same.start()]), subject(positive[same.end() :])
    was_first, was_last = subject(negative[: until.start()]), subject(negative[until.end() :])
    return bool(first & was_last and last & was_first and not first & was_first)


def _is_opposite(before: str, after: str, one: re.Pattern[str], other: re.Pattern[str]) -> bool:
    sides = {tuple(side for side in (one, other) if side.search(text)) for text in (before, after)}
    return sides == {(one,), (other,)}


def _denied(text: str, shared: frozenset[str]) -> set[str]:
    """The shared words that stand in a negated clause."""
    text = CONTRAST.sub("; not ", PREFERENCE.sub(r"\1; not ", text))
    clauses = []
    was_negated = is_pending = False
    parts = CLAUSE_END.split(text)
    for mark, clause in zip(["", *parts[1::2]], parts[::2], strict=True):
        main = EXCEPTION.split(clause)[0]
        is_negated = bool(NEGATION.search(main)) != bool(len(REFUSAL.findall(main)) % 2)
        about = subject(REFUSAL.sub(" ", clause))
        is_list = was_negated and mark in ",、:" and len(about) <= _LIST_ITEM_WORDS and not BINDING.search(clause)
        was_negated = is_negated or (is_pending and mark == ":") or (is_list and "instead" not in clause)
        is_pending = was_negated and not about  # a label, as in "Never: …"
        clauses.append((about & shared, was_negated))
    affirmed = {word for about, is_negated in clauses if not is_negated for word in about}
    # In "answer in German, never answer in French" the verb is not denied.
    denied = [about - affirmed or about for about, is_negated in clauses if is_negated]
    return {word for about in denied for word in about}


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().replace("’", "'").replace("*", "")
