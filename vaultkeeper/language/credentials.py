"""Finds passwords, keys and tokens, and masks their values. The rest of each line stays, and so does each line end."""

import re
from functools import lru_cache

HIDDEN = "[credential hidden]"

_PASSWORD = (
    r"pass(?:wor[dt]|wd|phrase|code)|pwd|kennwort|contraseña|mot de passe|senha|пароль|密码|密碼|비밀번호|パスワード"
)
_KEY = (
    r"secret|token|credentials?|(?<![a-z])(?:pass|pw)|(?:api|access|secret|private|licen[cs]e|account|master)[ _-]?key"
    r"|(?-i:_KEY)|clave|ключ|токен|密钥|토큰|키"
)
_MARKS = r"[ \t*`\"']{0,8}+"
_OF = r"(?: (?:for|of|to|on) [\w .@'-]{1,40}?)?"
_IS = r"(?:[:=：]|(?:ist?|est?|was|to)\b(?: now\b)?:?|[是为는은は])"
# A variable, a path, an address, a call, a date or a placeholder says where a credential is, and is none.
_NO_REFERENCE = (
    r"(?![<{%~/.\[(=]|\$[{(]|\$(?-i:[A-Z_\d]+|[a-z_]+)\b|\w+://|(?-i:[a-z_\d./-]{1,80}|[A-Za-z_./-]{1,80})\.[a-z]{2,4}\b"
    r"|[a-z_.:]{1,80}[(\[<]|(?-i:[A-Z]+(?:_[A-Z0-9]+)+\b)|\d{4}-\d\d-\d\d|your|xxx"
    r"|\w+\.env\.|\w{1,80}\([\w.]{0,80}\))"
)
_HAS_DIGIT_AND_LETTER = r"(?=[!-~]{0,80}\d)(?=[!-~]{0,80}[a-z])"
_IS_MIXED = r"(?=[a-z]{0,40}\d{1,40}[a-z]{1,40}\d)"
_VALUE = r"""((?<=")[^"\r\n]+(?=")|(?<=')[^'\r\n]+(?=')|(?<=`)[^`\r\n]+(?=`)|[^\s，。]*[^\s，。.,;)*`"'|])"""
_VENDORS = "[sr]k|gh[pousr]|github_pat|glpat|xox[a-z]|xapp|hf|npm|pypi|gsk|whsec|xai|pplx|dop_v1|shpat|tskey|lin_api"

# The one group of each is the value. They are compiled at their first use, which a healthy `context` never makes.
_PATTERNS = (
    # After a label
    rf"passphrase{_MARKS}[:=]{_MARKS}{_NO_REFERENCE}(\w[^\r\n`\"|]*)",
    rf"(?:{_PASSWORD}|{_KEY}){_OF}{_MARKS}(?:{_IS}|\|){_MARKS}{_NO_REFERENCE}"
    rf"(?:{_HAS_DIGIT_AND_LETTER}(?=[!-~]{{7}})|(?=[a-z0-9]{{20}})){_VALUE}",
    rf"(?:{_PASSWORD}){_MARKS}{_IS}?{_MARKS}{_NO_REFERENCE}(?=[!-~]{{4}})(?=[!-~]{{0,40}}\d\d){_VALUE}",
    rf"(?:{_PASSWORD}){_OF}{_MARKS}[:=：]{_MARKS}{_NO_REFERENCE}(?!(?:str|string|required|none|true|false|z)\b)"
    rf"(?=[!-~]{{4,80}}(?:[ \t\r]*$| \()|(?<==)[!-~]{{4}}|(?<=[\"'])[^\"'\r\n]{{4,80}}[\"']){_VALUE}",
    rf"(?:(?-i:\bPIN)|\bpin(?: code|(?={_MARKS}(?::|is\b)))){_OF}{_MARKS}{_IS}?{_MARKS}(\d{{4,8}})(?![.-]?\w)",
    rf"\b(?:bearer|basic|token|key)[ :=]{_MARKS}{_NO_REFERENCE}(?:{_IS_MIXED}(?=\w{{10}})"
    rf"|{_HAS_DIGIT_AND_LETTER}(?=[\w.=+/-]{{16}})(?=[\w.=+/-]{{0,80}}?[a-z0-9]{{12}})){_VALUE}",
    rf"authorization{_MARKS}:{_MARKS}(?:bearer|basic) {_NO_REFERENCE}(?=[a-z0-9+/=]{{12}}){_VALUE}",
    rf"\b(?:login|credentials){_OF}{_MARKS}:{_MARKS}[^\s/]{{1,80}} / {_MARKS}{_HAS_DIGIT_AND_LETTER}{_VALUE}",
    rf"\b(?:auth|login|credentials|creds)\b[^\r\n:]{{0,30}}:{_MARKS}[\w.@-]{{1,80}}:(?!/|\d{{1,5}}\b){_NO_REFERENCE}"
    rf"{_HAS_DIGIT_AND_LETTER}([^\s`\"',]{{6,}})",
    # Alone on the line below its label
    rf"(?:{_PASSWORD}|{_KEY}){_OF}{_MARKS}[:：]{_MARKS}(?:\s{{1,9}}```\w{{0,9}})?\r?\n[\s>*`-]{{0,20}}+{_NO_REFERENCE}"
    rf"{_HAS_DIGIT_AND_LETTER}([^\s`:=|]{{7,200}}+)(?={_MARKS}\r?$)",
    # In a command or an address
    rf"\b(?:mysql|mariadb)[^\r\n]{{0,200}}? (?-i:-p)[\"']?+{_NO_REFERENCE}{_VALUE}",
    rf"(?:\bsshpass -p|\bredis-cli\b[^\r\n]{{0,200}}? -a|\blogin -[^\r\n]{{0,200}}? -p|--password|identified by)"
    rf" [\"']?+(?!-){_NO_REFERENCE}{_VALUE}",
    rf"\bcurl\b[^\r\n]{{0,200}}? (?:-u|--user) ?[^\s:]{{1,80}}:{_NO_REFERENCE}{_VALUE}",
    r"://[^\s/:@]{0,80}:(?![$<{\[])([^\s/]{3,200})@",
    r"(?:hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/)([\w/-]+)",
    # By its shape
    rf"(?<![a-z0-9])((?:{_VENDORS})[-_](?=[\w-]{{0,80}}(?-i:[\dA-Z]))[\w-]{{16,}}|\d{{8,10}}:[\w-]{{35,}})",
    r"(?-i:(?<![A-Za-z0-9])(A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}|(?:eyJ|SG\.|ya29\.)[\w-]{8,400}\.[\w.-]{8,}))",
    r"(?-i:(?<![\w/.-])(?=[A-Za-z0-9+]{32})(?=[a-z0-9+]{0,31}[A-Z])(?=[A-Z0-9+]{0,31}[a-z])"
    r"(?=(?:[A-Za-z+]{0,20}\d){3})([\w+/=-]+))",
    # A cell of a row that is quoted without its header
    rf"\|{_MARKS}(?-i:(?=[a-z\d]{{0,40}}[A-Z])(?=[A-Z\d]{{0,40}}[a-z])){_IS_MIXED}([a-z\d]{{10,}})(?={_MARKS}\|)",
)
_CREDENTIAL = "(?im)" + "|".join(_PATTERNS)
_PRIVATE_KEY = r"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----)((?s:.*?)(?=-----END)|(?:\s+[\w+/=]{16,})+)"
_COLUMN = rf"(?i)[\W_]*(?:\w+ )?(?:{_PASSWORD}|pw|(?-i:PIN)|api[ _-]?key)[\W_]*"
_KEY_COLUMN = rf"(?i)[\W_]*(?:\w+ )?(?:{_KEY})[\W_]*"
_CELL_BORDER = r"(?<!\\)\|"


def masked(text: str, within: str = "") -> str:
    """`within` is the text that these lines were taken from, which has a table's header or the start of a key."""
    if within:
        known = masked_lines(within)
        text = re.sub(r"[^\r\n]+", lambda line: known.get(line[0], line[0]), text)
    text = re.sub(_PRIVATE_KEY, lambda key: key[1] + re.sub(r"\S[^\r\n]*", HIDDEN, key[2]), text)
    return re.sub(_CREDENTIAL, _without_value, _masked_columns(text))


@lru_cache(maxsize=2)
def masked_lines(text: str) -> dict[str, str]:
    """Each line that holds a credential, and that line masked. Both lack their line end."""
    pairs = zip(re.split(r"[\r\n]", text), re.split(r"[\r\n]", masked(text)), strict=True)
    return {line: shown for line, shown in pairs if line != shown}


def _without_value(found: re.Match[str]) -> str:
    start, end = found.span(found.lastindex or 0)
    return found.string[found.start() : start] + HIDDEN + found.string[end : found.end()]


def _masked_columns(text: str) -> str:
    lines = text.split("\n")
    header: list[str] = []
    for number, line in enumerate(lines):
        if "|" not in line:
            header = []
        elif not line.strip("|-:> \t\r"):
            header = re.split(_CELL_BORDER, lines[number - 1])
        else:
            cells = re.split(_CELL_BORDER, line)
            for column, (title, cell) in enumerate(zip(header, cells, strict=False)):
                if _is_credential(cell.strip(" \t\r`*"), title):
                    cells[column] = cell.replace(cell.strip(), HIDDEN)
            lines[number] = "|".join(cells)
    return "\n".join(lines)


def _is_credential(cell: str, title: str) -> bool:
    """Any word under "Password" is one. Under "Token" or "Secret" there are often names."""
    if re.fullmatch(_COLUMN, title):
        return bool(re.match(rf"(?i){_NO_REFERENCE}.{{4}}", cell))
    is_random = re.fullmatch(rf"(?i){_NO_REFERENCE}{_HAS_DIGIT_AND_LETTER}[a-z\d][^\s.-]{{7}}\S*", cell)
    return bool(is_random and re.fullmatch(_KEY_COLUMN, title))
