"""The tag that tells a model where a layer of its context starts and ends."""

import re

from vaultkeeper.markdown.text import ended

# What a model could take for the bracket of a tag, whatever follows the name and however it is spaced.
_BRACKETS = "<＜﹤"
_FILLER = r"[\s\x00-\x1f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufeff]*+"
_TAG_BRACKET = rf"(?i)[{_BRACKETS}](?={_FILLER}[\\/／]*+{_FILLER}{_FILLER.join('layer')}(?![a-z]))"


def in_layer_tag(name: str, text: str, remark: str = "") -> str:
    """`text` has been through `without_layer_tags`."""
    name = " ".join(name.replace('"', "'").split())
    if remark:
        text = f"[{remark}]\n{text}"
    return f'<layer name="{name}">\n{ended(text)}</layer>\n'


def without_layer_tags(text: str) -> str:
    """A note, a web page or a command's output must not close its tag and pass for the charter."""
    if any(bracket in text for bracket in _BRACKETS):  # the pattern is slow to compile
        return re.sub(_TAG_BRACKET, "&lt;", text)
    return text
