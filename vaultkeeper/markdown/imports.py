"""The `@path` by which an instruction file has its runtime load another, in Claude Code's syntax."""

import re

from vaultkeeper.markdown.text import body

# Compiled on first use, as few texts have an `@`. In a list, an indented paragraph is no code.
_INDENTED_CODE = r"(?m)^((?![-*+] |\d|\s).*\n\s*\n)(?:(?: {4}|\t).*\s*\n)+"
_MENTION = (
    r"(?m)^[ \t>]*(?:[-*+] )?(```|~~~)(?s:.*?)(?:^[ \t>]*\1|\Z)|`[^`\n]*`|<!--(?s:.*?)(?:-->|\Z)"
    r"|(?<![^\s*_\[>])@(?P<path>[A-Za-z0-9_.~/-](?:\\ |[^\s#*\]|`<\0])*)"
)
# A person's handle and an npm scope have neither a file's ending nor a relative start.
_CLEARLY_A_FILE = r"(?:\.\.?|~)/.+|[^/].*\.(?:mdc?|txt|json|ya?ml|toml)|\w.*/.*\.[a-z]{1,4}|README"


def mentions(text: str) -> list[str]:
    """Each is loaded if there is such a file."""
    if "@" not in text:
        return []
    paths = [found["path"] for found in re.finditer(_MENTION, re.sub(_INDENTED_CODE, r"\1", body(text)))]
    return [path.replace("\\ ", " ").rstrip(".,;:?!)_\"'") for path in paths if path]


def imports(text: str) -> list[str]:
    """The mentions that can mean nothing but a file."""
    return [path for path in mentions(text) if re.fullmatch(_CLEARLY_A_FILE, path)]
