"""Takes secrets from the environment or the secrets file, and keeps them out of logs and notes."""

import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from vaultkeeper.errors import SourceError
from vaultkeeper.markdown.patterns import regex
from vaultkeeper.wording import cause, shortened

_HIDDEN = "***"
_VARIABLE = regex(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
_ASSIGNMENT = regex(r"""^[ \t]*(?:export +)?(\w+)[ \t]*=[ \t]*(["']?)(.*?)\2[ \t]*$""", re.MULTILINE)
_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]{0,30}"
_URL = regex(rf"{_SCHEME}://[^\s\"'<>]+")
_URL_START = regex(rf"({_SCHEME})://([^/?#]*)(.*)", re.DOTALL)
_HOST_AND_PORT = regex(r"(?:[\w.-]+|\[[0-9A-Fa-f:.]+\])(?::\d+)?")
_CREDENTIAL = regex(r"\b(Bearer|Basic) +[\w.~+/=-]{8,}")
_SECRET_NAME = regex(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL|WEBHOOK", re.IGNORECASE)
# In most Apprise URLs, such as ntfy://topic or tgram://token, the secret stands where the host would.
_SCHEMES_WITH_A_HOST = {"http", "https", "json", "jsons", "form", "forms", "xml", "xmls"}


def config_home() -> Path:
    configured = os.environ.get("XDG_CONFIG_HOME", "")
    return Path(configured if os.path.isabs(configured) else os.path.expanduser("~/.config"))


def secrets_file() -> Path:
    """NAME=value lines. A service does not see the shell's variables."""
    return config_home() / "vaultkeeper" / "secrets.env"


def variable(name: str) -> str:
    # A secret that was read from a file often ends in a line break.
    value = os.environ.get(name, "").strip() or _stored().get(name)
    if not value:
        raise SourceError(f"the variable {name} is not set in the environment or in {secrets_file()}")
    return value


def expand(template: str) -> str:
    """Replaces each `${NAME}` by that variable."""
    return _VARIABLE.sub(lambda match: variable(match[1]), template)


def shown(url: str) -> str:
    """A name for a URL that is safe to print. Give it the URL as configured, before `expand`."""
    parts = _URL_START.match(url)
    if not parts:
        leading_variable = _VARIABLE.match(url)
        return leading_variable[0] if leading_variable else "a URL"
    scheme, authority, rest = parts.groups()
    host = authority.rpartition("@")[2]
    # With an @ further on, what looks like the host may be the start of a password that holds a slash.
    if scheme.lower() in _SCHEMES_WITH_A_HOST and _HOST_AND_PORT.fullmatch(host) and "@" not in rest:
        return f"{scheme}://{host}"
    return f"{scheme}://…"


def scrub(text: str, url_template: str = "") -> str:
    """Another program's error text as one short line, without URLs, credentials or any part of the given URL."""
    text = _URL.sub(lambda match: shown(match[0]), text)
    text = _CREDENTIAL.sub(rf"\1 {_HIDDEN}", text)
    variables = {name: value.strip() for name, value in os.environ.items() if value.strip()}
    with suppress(SourceError):  # A file that can't be read has given no secret to anyone.
        variables = _stored() | variables
    secrets = {value for name, value in variables.items() if _SECRET_NAME.search(name)}
    for secret in sorted(secrets | _private_parts(url_template, variables), key=len, reverse=True):
        if len(secret) >= 8:
            text = text.replace(secret, _HIDDEN)
        elif len(secret) >= 3:
            # A short one may also be a piece of an innocent word.
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", _HIDDEN, text)
    words = "".join(char if char.isprintable() else " " for char in text).split()
    return shortened(" ".join(words), 200)


def _stored() -> dict[str, str]:
    try:
        text = secrets_file().read_text(encoding="utf-8-sig", errors="replace")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise SourceError(f"{secrets_file()} can't be read ({cause(error)})") from None
    return {name: value for name, _, value in _ASSIGNMENT.findall(text)}


def _private_parts(url_template: str, variables: dict[str, str]) -> set[str]:
    url = _VARIABLE.sub(lambda match: variables.get(match[1], ""), url_template)
    separators = r"[/:@?&=#,\s]+"
    parts = set(re.split(separators, url.split("://", 1)[-1])) - set(re.split(separators, shown(url_template)))
    return {spelling for part in parts for spelling in (part, unquote(part), quote(part, errors="replace"))}
