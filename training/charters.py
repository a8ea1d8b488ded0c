"""Reads the public charters that a list of labels names. They are not ours to ship, so they come from git clones."""

import ast
import json
import subprocess
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from vaultkeeper.note.passages import Passage


class Charter(NamedTuple):
    source: str  # its repository, or its file in a collection by many authors
    text: str
    patch_lines: set[int]
    fact_lines: set[int]
    doubtful_lines: set[int]  # where they are listed

    def count(self, part: Passage) -> tuple[int, int]:
        """The patch lines and the fact lines that it covers. Doubtful lines are neither."""
        lines = set(range(part.line, part.line + part.text.strip().count("\n") + 1))
        return len(lines & self.patch_lines), len(lines & self.fact_lines)


def read_charters(labels: str, clones: Path) -> Iterator[Charter]:
    """Each repository is at `clones/OWNER+NAME`, and is cloned there if it is not."""
    for file in map(json.loads, Path(__file__).with_name(labels).read_text(encoding="utf-8").splitlines()):
        clone = clones / file["repo"].replace("/", "+")
        if not clone.exists():
            subprocess.run(["git", "clone", "--bare", f"https://github.com/{file['repo']}", clone], check=True)
        text = subprocess.check_output(["git", "--git-dir", clone, "cat-file", "blob", file["blob"]]).decode()
        source = file["repo"]
        if "json_string" in file:
            text, source = [*json_strings(json.loads(text))][file["json_string"]], file["blob"]
        elif "string" in file:
            text = python_string(text, file["string"])
        yield Charter(source, text, set(file["patch"]), set(file["fact"]), set(file.get("doubtful", ())))


def json_strings(value: object) -> Iterator[str]:
    """In order, without the keys."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from json_strings(each)


def python_string(source: str, line: int) -> str:
    """The longest string that starts on this line."""
    kinds = (ast.Constant, ast.JoinedStr)
    nodes = (node for node in ast.walk(ast.parse(source)) if isinstance(node, kinds) and node.lineno == line)
    first, _, rest = max(map(_text, nodes), key=len).partition("\n")
    return f"{first}\n{textwrap.dedent(rest)}".lstrip("\n")


def _text(node: ast.expr) -> str:
    if isinstance(node, ast.JoinedStr):
        return "".join(map(_text, node.values))
    return str(node.value) if isinstance(node, ast.Constant) else "{value}"
