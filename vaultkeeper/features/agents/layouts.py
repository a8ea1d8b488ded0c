"""Where the runtimes keep their memory, and the agents that a folder has by that."""

import glob
import os
import re
from collections.abc import Iterator, Mapping
from enum import IntEnum
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from vaultkeeper.config.loaders import LOADERS, instruction_file
from vaultkeeper.config.runtimes import claude_memory
from vaultkeeper.config.settings import NOTE_SUFFIXES
from vaultkeeper.markdown.escape import file_name
from vaultkeeper.markdown.patterns import regex

# They are part of an agent's folder, and do not give it its name.
INNER_FOLDER = regex(
    r"memory|memories|memory-bank|workspace|\.(?:claude|hermes|openclaw|agents?|github|cursor)", re.IGNORECASE
)


class Evidence(IntEnum):
    """Only the files with the best evidence in a vault are adopted."""

    NAME = 0  # any folder may have a notes.md
    LIKELY = 1  # a person's own notes can look like this too
    WORD = 2  # "research-agent" in its path, but also "Travel agents"
    AGENT = 3


class Found:
    def __init__(self, folder: PurePosixPath, notes: object, loader: str = "", charter: str | None = None) -> None:
        self.folder = folder
        self.project = folder  # its repository, if it has one
        self.name = name_for(folder)
        self.notes = PurePosixPath(str(notes))
        self.evidence = Evidence.AGENT
        self.topics: PurePosixPath | None = None  # a folder whose notes are all this agent's
        self.is_adopted = False
        self.settings: dict[str, Any] = {"notes": str(notes)}  # as the config has them
        if loader:
            self.settings["loader"] = loader
        self.files: list[str] = []  # its charter, and the others beside its notes
        self.set_charter(charter)

    def doubt(self) -> None:
        self.evidence = min(self.evidence, Evidence.LIKELY)

    def set_charter(self, path: str | None) -> None:
        if not path:
            return
        self.files.append(path)
        self.settings["charter"] = path
        # It grows as notes do, and is no agent of its own, so nothing else would measure it.
        if (found := instruction_file(path)) and self.settings.get("loader") != "openclaw":
            self.settings["charter_budget"] = str(LOADERS[found[0]].rule_for(path).size)

    def add(self, table: str, name: str, value: object) -> None:
        if name.casefold() in ("notes", "charter"):
            name += ".md"
        self.settings.setdefault(table, {})[name] = value
        self.files.append(str(value))


class Layout(NamedTuple):
    """The patterns are in lower case. A sign is sought in the folder's path, and its names below that, one a line."""

    loader: str
    signs: tuple[str, ...]  # all must be there
    kept: str = r"memory\.md"  # the first match is the notes
    charters: str = ""  # paths from the folder; the first that exists
    sent: str = ""  # the other files that are layers
    topics: str = ""  # the folder whose notes are all the agent's
    settings: Mapping[str, str] = {}


_BANK = Layout(
    "cline",
    (r"/(?:memory[ _-]?bank|cline_docs)/$|^(?:active|product)[ _-]?context\.md$",),
    r"(?:active[ _-]?context|progress|.*log)\.md",
    "../claude.md ../agents.md ../.clinerules",
    r"(?!readme\.).*\.md",
    ".",
)
_OPENCLAW = Layout(
    "openclaw",
    (r"^(?:soul|identity|heartbeat)\.md$|^agents\.md$(?s:.*)^user\.md$",),
    charters="soul.md agents.md",
    sent=r"(?:agents|soul|identity|user)\.md",  # BOOTSTRAP.md is deleted after the first run
    topics="memory",
)
_NEW_WORKSPACE = (
    r"(?s:^(?:(?:soul|identity|heartbeat|agents|user)\.md|memory)$.*){2}",
    r"\A(?!(?s:.*)^(?:notes|memor(?:y|ies)/memory)\.md$)",
)
_CLAUDE_CHARTERS = "charter.md claude.md ../charter.md ../soul.md ../claude.md ../../agents/{name}.md"
LAYOUTS = (
    _BANK,
    _BANK._replace(kept=r"(?!readme\.).*\.md", sent=""),
    # Codex writes these files anew by itself, so they are only watched and searched.
    Layout(
        "",
        (r"/memories/$", r"/\.codex/|^(?:memory_summary\.md|raw_memories\.md|rollout_summaries)$"),
        topics=".",
        settings={"rotate": "false", "search": "{folder}"},
    ),
    Layout("hermes", (r"/memories/$|^§$", r"^memory\.md$"), r"(?:memory|user)\.md", "soul.md ../soul.md"),
    _OPENCLAW,
    _OPENCLAW._replace(signs=_OPENCLAW.signs + _NEW_WORKSPACE, kept=""),
    Layout("claude-code", (r"/\.claude/memory/$",), charters="../claude.md ../../claude.md", topics="."),
    Layout("claude-code", (r"/(?:memory|agent-memory(?:-local)?/.*)/$",), charters=_CLAUDE_CHARTERS, topics="."),
    Layout("claude-code", (r"^claude\.md$",), charters="charter.md claude.md"),
)


def layout_of(lines: list[str]) -> Layout | None:
    """The first that fits a folder's path and names."""
    text = "\n".join(lines)
    for layout in LAYOUTS:
        if all(re.search(f"(?m){sign}", text) for sign in (*layout.signs, layout.kept and f"^{layout.kept}$")):
            return layout
    return None


def name_for(folder: PurePosixPath) -> str:
    home = next((part for part in reversed(folder.parts) if not INNER_FOLDER.fullmatch(part)), "assistant")
    return file_name(home.removeprefix("workspace-").lstrip("-")).casefold()


def instruction_agents(root: Path, folder: PurePosixPath, *, is_top: bool) -> Iterator[Found]:
    """One for each runtime that has instructions in the folder. The top of a project may also have a memory."""
    for name, loader in sorted(LOADERS.items(), key=lambda each: not each[1].total):  # of linked files, one is cut
        paths = []
        for pattern in loader.instructions:
            matches = sorted(glob.glob(pattern, root_dir=root / folder, recursive=True))
            paths += [str(folder / Path(each).as_posix()) for each in matches]
        paths = [path for path in paths if path.endswith(NOTE_SUFFIXES) and os.path.isfile(root / path)]
        memory = is_top and loader.index_name and claude_memory(root / folder)
        if memory and os.path.isfile(memory):
            notes = memory.as_posix().replace(f"{Path.home().as_posix()}/", "~/", 1)
            yield Found(folder, notes, name, next(iter(paths), None))
        elif paths:
            yield Found(folder, paths[0], name)
        if loader.reads_above and paths[1:]:
            passed_over = Found(folder, paths[1], name)
            passed_over.evidence = Evidence.NAME
            yield passed_over
