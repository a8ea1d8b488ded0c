"""Turns text into the words that a search compares. The index takes English endings off them."""

import re
import unicodedata

_HANGUL = "\uac00-\ud7a3"
# Thai and Lao, Myanmar, Khmer, kana and Han: no spaces show where a word ends.
_UNSPACED = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc\u3400-\u9fff\U00020000-\U000323af"
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # Their vowel signs are not letters to `\w`.
_EMOJI = "\u2600-\u27bf\U0001f300-\U0001f3fa\U0001f400-\U0001faff"
_RUN = f"([{_HANGUL}]+)|([{_UNSPACED}]+)|((?:[^\\W_{_HANGUL}{_UNSPACED}]|[{_INDIC}])+|[{_EMOJI}])"
_ASCII_WORD = re.compile("[a-z0-9]+")
_ACCENT = re.compile("[\u00ad\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u200b-\u200d]")
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_WITH_PARTICLE = re.compile(
    "(.+?)(?:(?:에게서|에서|에게|한테|으로|부터|까지|처럼|보다|이랑|하고|[에로와과랑께만])[은는도의]?|[은는이가을를의도])"
)
_WHOLE_SYLLABLE = "·"  # Marks a Korean word of one syllable, to tell it from that syllable in a longer word.
_QUESTION_WORDS = (
    "a about an and any are as at be by d did do does for from had has have how i in is it its ll m me my of on or our "
    "re s t that the their there they this to ve was we were what when where which who why with you your "
    "언제 어디 누가 누구 무엇 뭐 왜 어떻게 什么 怎么"
)
# Words of chat and of requests, which say nothing of what a message is about.
_SMALL_TALK = (
    "afternoon agree ahead alright amazing awesome away break brilliant busy carry continue exactly excellent "
    "feel feeling finish fun glad hold later minute moment nothing proceed quick ready resume second sleep start "
    "stop tired tonight understood wait welcome wonderful wow wrong "
    "after again all also am anything back been before being bit but bye can cheers come cool could day "
    "doing don done else evening ever fine first get give go going good goodbye got great haha happy he "
    "hear hello help her here hey hi him his hmm hope if into just keep kind know last later let like "
    "long look lol lot love lovely make many maybe mind more morning much need never new next nice night "
    "no not now off oh ok okay one other out over perfect please really remember remind right said say "
    "see she should show so some something soon sorry sounds still sure take talk tell than thank thanks "
    "them then these thing things think those time today tomorrow too try up us very want well will work "
    "would yeah yep yes yesterday yet bitte danke das der die dir du ein eine es geht gut guten hallo ich "
    "ist ja morgen nein nicht und wie bien bom buenas buenos como de dia dias el en estas gracias hola la "
    "obrigado ola por que si tudo un una bonjour ca comment est et je le les merci oui salut va vous да "
    "дела добрыи как нет привет спасибо что 你好 谢谢 好的 早上 上好 안녕 "
    "녕하 하세 세요 감사 고마 마워 こん んに にち ちは あり りが がと とう "
)

Term = tuple[str, ...]  # index words, of which any one will do


def _folded(text: str) -> str:
    """Without case, accents and differences of width."""
    if text.isascii():
        return text.lower()
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_STROKED)


def plain_words(text: str) -> list[str]:
    """As written, but folded."""
    return ["".join(run) for run in _runs(text)]


def index_words(text: str) -> list[str]:
    """Korean and unspaced text gives each character and each pair, so that any part of it can be found."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    words: list[str] = []
    for korean, unspaced, word in _runs(text):
        run = korean or unspaced
        words += [*run, *_pairs(run)] if run else [word]
        if len(stem := _without_particle(korean)) == 1:
            words.append(stem + _WHOLE_SYLLABLE)
    return words


def query_terms(query: str) -> list[Term]:
    """What to look for."""
    terms: list[Term] = []
    for korean, unspaced, word in _runs(query):
        stem = _without_particle(korean)
        if len(korean) == 1:
            terms += [(korean,), (korean + _WHOLE_SYLLABLE,)]
        elif len(stem) == 1:
            # What looks like a particle may be the word's own end, as in 사과.
            terms.append((korean[:2], stem + _WHOLE_SYLLABLE))
        else:
            terms += [(part,) for part in _pairs(stem or unspaced) or [stem or unspaced or word]]
    return list(dict.fromkeys(_without(_QUESTION_WORDS, terms) or terms))


def topic_terms(message: str) -> list[Term]:
    """The terms that say what a message is about; none for small talk."""
    return _without(f"{_SMALL_TALK} {_QUESTION_WORDS}", query_terms(message))


def _without(words: str, terms: list[Term]) -> list[Term]:
    unwanted = set(words.split())
    return [term for term in terms if term[0].rstrip(_WHOLE_SYLLABLE) not in unwanted]


def _runs(text: str) -> list[tuple[str, str, str]]:
    """Each is Korean, unspaced or another word, with the other two empty."""
    if text.isascii():  # the full pattern is slow to compile, and the hook comes here on every turn
        return [("", "", word) for word in _ASCII_WORD.findall(_folded(text))]
    return re.findall(_RUN, _folded(text))


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


def _without_particle(korean: str) -> str:
    found = _WITH_PARTICLE.fullmatch(korean)
    return found[1] if found else korean
