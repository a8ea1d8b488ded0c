"""Recognises a text that holds only what a failed job left behind. Any other line makes it memory."""

import re

from vaultkeeper.markdown.text import body, says_nothing

_LONGEST = 20_000
_FIRST_LOOK = 5
# Every `context` comes here, so the patterns are compiled only for a text that starts with one of these.
_HINTS = (
    "err", "exception", "fatal", "fail", "traceback", "panic", "log in", "login", "logged", "sign in", "signed",
    "auth", "expired", "denied", "not found", "limit", "time", "unavailable", "gateway", "forbidden", "api key",
    "credit", "no such", "refused", "many requests", "overloaded", "password", "killed", "fault", "curl", "fehler",
    "ошибка", "错误", "오류", "エラー", "<%", "{{", "{%", "${", "<html", "<!doctype",
)  # fmt: skip
_STAMP = r"(?:\[?\d{4}-\d\d-\d\d[ t]\d\d:[\d:.,z+]+\]? )?[^\w\s{<-]{0,4} ?"
_STATUS = (
    r"(?:unauthori[sz]ed|forbidden|not found|too many requests|internal server error|bad gateway|bad request"
    r"|service (?:temporarily )?unavailable|gateway time-?out|overloaded|permission denied|access denied)"
)
_SIGNS = {
    "a traceback": r"traceback \(most recent call last\)|exception in thread|panic: |goroutine \d+ \["
    r"|thread '.*' panicked"
    r'|file ".*", line \d+|at \S.*:\d+(?::\d+)?\)?$|node:\w+|during handling of the above|the above exception was',
    "a login prompt": r"(?:please |you (?:must|need to) )"
    r"(?:re-?)?(?:log ?in|sign ?in|authenticate|run \S*(?: \S+)? ?login)"
    r"|(?:log|sign) ?in(?: to (?:continue|your account).*| with \w+| required)?\W*$"
    r"|(?:you are |you're )?not (?:logged|signed) in"
    r"|(?:your )?(?:oauth )?(?:session|token|login) (?:has )?expired|invalid api key"
    r"|authentication (?:is )?(?:required|failed)"
    r"|(?:enter (?:your )?)?(?:username|password|login|email)(?: for \S+)?:?$|forgot (?:your )?password",
    "an error message": r"(?:(?:api|http|request|connection|server|execution|fatal|unexpected|npm|uncaught) )?"
    r"(?:[\w.]*(?:error|exception)|err!|fatal|fehler|erreur|ошибка|错误|오류|エラー)\**(?: code)?"
    r"(?: ?[(\[]?\w*\d{3}[)\]]?)?(?: ?[:：\]]|\W*$)"
    rf"|(?:http\S* |error )?(?:[45]\d\d:? )?{_STATUS}\W*$|http\S* [45]\d\d\b|error \[|curl: \(\d+\)"
    r"|\S+: .*(?:command not found|: not found|no such file or directory|permission denied|connection refused)$"
    r"|(?:an? (?:unexpected |unknown )?error (?:has )?occurred|something went wrong|request (?:timed out|failed))"
    r"|(?:claude (?:ai )?)?(?:rate|usage) limit (?:reached|exceeded)|you've (?:hit|reached) your .*limit"
    r"|(?:your )?credit balance is too low|failed to \w+[^.;]*: |connection (?:refused|timed out)\W*$"
    r"|(?:killed|segmentation fault.*)$|(?:command|process) (?:failed|exited) with",
}
_AFTERWORD = r"```|~~~|please |try again|retrying|request[ _]id|see http|https?://|node\.js v|caused by|\.\.\.|[\^}\]]"
_JSON_ERROR = (
    r'\{(?s:.{0,200}?)"(?:errors?"\s*:\s*(?!null|false|\[\s*\]|""|0|\s)'
    r'|(?:type|status)"\s*:\s*"error"|is_error"\s*:\s*true)'
)
_PLACEHOLDER = r"(?s)<%.*?%>|\{\{.*?\}\}|\{%.*?%\}|\$\{\w+\}"
_LABEL = r"(?m)^[-*+>\s]*\**[^\W\d][\w ]{0,30}\**:\**(?=\W*$)"


def holds_no_memory(text: str) -> bool:
    return says_nothing(text) or instead_of_memory(text) is not None


def instead_of_memory(text: str) -> str | None:
    """What the text is, such as "a traceback", if it holds no memory."""
    if len(text) > _LONGEST:
        return None
    lines = [line.rstrip() for line in body(text).lower().split("\n") if line.strip()]
    said = [line for line in lines if not line.startswith(("#", "```", "---"))]
    if not said or not any(hint in line for line in said[:_FIRST_LOOK] for hint in _HINTS):
        return None
    whole = "\n".join(said).strip()
    rest, placeholders = re.subn(_PLACEHOLDER, "", "\n".join(lines))
    if placeholders and says_nothing("\n" + re.sub(r"(?m)^\W+$", "", re.sub(_LABEL, "", rest))):
        return "a template that never ran"
    if whole.endswith("}") and re.match(_JSON_ERROR, whole) and len(whole) < 2000:
        return "an error message"
    if whole.startswith(("<!doctype html", "<html")):
        if 'type="password"' in whole:
            return "a login prompt"
        title = re.search(r"<(?:title|h1)[^>]*>([^<]*)", whole)
        return _kind(title[1].strip()) if title else None
    return _kind_of_all(said)


def _kind_of_all(lines: list[str]) -> str | None:
    kinds: list[str] = []
    for line in lines:
        if kind := _kind(line.strip()):
            kinds.append(kind)
        elif not kinds or re.match(r"\s*[-*+] ", line) or not (line[0] in " \t{" or re.match(_AFTERWORD, line)):
            return None
    return next(kind for kind in _SIGNS if kind in kinds)


def _kind(line: str) -> str | None:
    if line.startswith(("- ", "* ", "+ ")):
        return None
    for kind, signs in _SIGNS.items():
        if re.match(f"{_STAMP}(?:{signs})", line):
            return kind
    return None
