"""Recognises the way in which each runtime lays its files out, among the notes of a vault."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path, PurePosixPath

from vaultkeeper.config.loaders import LOADERS
from vaultkeeper.errors import NoteError
from vaultkeeper.features.agents.add_agent import INNER_FOLDERS
from vaultkeeper.markdown.escape import file_name
from vaultkeeper.vault.reading import decode_leniently, read_bytes


_SKIPPED = {"node_modules", "memory archive", "templates", "venv"}
_OPENCLAW_SIGNS = {"soul.md", "identity.md", "heartbeat.md"}
_CODEX_MEMORIES = ("memory_summary.md", "raw_memories.md")
_BANK_SIGN = re.compile(r"(?:active|product)[ _-]?context\.md")
_GROWING = re.compile(r"active[ _-]?context|progress|.*log")  # in a memory bank; the other files are only sent


class Evidence(IntEnum):
    """Only the files with the best evidence in a vault are adopted."""

    NAME = 0  # any folder may have a notes.md
    LIKELY = 1  # a person's own notes can look like this too
    WORD = 2  # "research-agent" in its path, but also "Travel agents"
    AGENT = 3


@dataclass
class Found:
    name: str
    notes: PurePosixPath
    evidence: Evidence = Evidence.AGENT
    settings: dict[str, str] = field(default_factory=dict)
    more_notes: dict[str, str] = field(default_factory=dict)
    layers: dict[str, dict[str, str]] = field(default_factory=dict)
    search: list[str] = field(default_factory=list)
    topics: PurePosixPath | None = None  # a folder whose notes are all this agent's
    is_adopted: bool = False

    def with_charter(self, charter: str | None) -> "Found":
        if charter:
            self.settings["charter"] = charter
        return self

    @property
    def paths(self) -> set[str]:
        layers = (layer["path"] for layer in self.layers.values())
        return {str(self.notes), self.settings.get("charter", ""), *self.more_notes.values(), *layers}


class Tree:
    def __init__(self, root: Path, on_error: Callable[[OSError], None]) -> None:
        self.root = root
        self.folders: dict[PurePosixPath, dict[str, str]] = {}  # each one's notes, by their names in lower case
        for folder, inner, files in os.walk(root, onerror=on_error):
            shown = (name for name in inner if name[0] != "." or name in INNER_FOLDERS)
            inner[:] = sorted(name for name in shown if name.casefold() not in _SKIPPED)
            notes = sorted(n for n in files if n.lower().endswith(".md") and n[0] != "." and n.isprintable())
            if folder.isprintable():
                path = PurePosixPath(Path(folder).relative_to(root).as_posix())
                self.folders[path] = {name.casefold(): name for name in notes}

    def first(self, folder: PurePosixPath, *names: str) -> str | None:
        """The path of the first of these notes that the folder has."""
        files = self.folders.get(folder, {})
        return next((str(folder / files[name]) for name in names if name in files), None)

    def parts(self, folder: PurePosixPath) -> list[str]:
        """With those above the vault, since `init` may be run inside a runtime's own folder."""
        return [part.casefold() for part in (self.root / folder).parts]

    def text(self, path: PurePosixPath | str) -> str:
        try:
            return decode_leniently(read_bytes(self.root / path, str(path)))[:200_000]
        except NoteError:
            return ""  # its name alone decides, and the first pass says what is wrong with it


def name_for(folder: PurePosixPath) -> str:
    home = next((part for part in reversed(folder.parts) if part.casefold() not in INNER_FOLDERS), "assistant")
    return file_name(home).casefold()


def runtime_agent(tree: Tree, folder: PurePosixPath) -> Found | None:
    return _memory_bank(tree, folder) or _memories(tree, folder) or _openclaw(tree, folder) or _claude(tree, folder)


def instruction_agents(tree: Tree, folder: PurePosixPath) -> Iterator[Found]:
    """A project's AGENTS.md and CLAUDE.md, which hold its memory where nothing else does."""
    codex = tree.first(folder, "agents.md")
    claude = tree.first(folder, "claude.md")
    read = filter(None, (tree.first(folder, name.casefold()) for name in LOADERS["codex"].reads_above))
    for path, evidence in zip(read, (Evidence.AGENT, Evidence.NAME), strict=False):  # it reads only the first
        yield Found(name_for(folder), PurePosixPath(path), evidence, {"loader": "codex"})
    if claude and not (codex and tree.text(claude).strip() == "@AGENTS.md"):
        name = "claude" if codex and not folder.parts else name_for(folder)
        settings = {"loader": "claude-code"}
        # Claude Code names a project's folder after its path.
        own = f"~/.claude/projects/{re.sub(r'[^A-Za-z0-9]', '-', str(tree.root / folder))}/memory/MEMORY.md"
        if os.path.exists(os.path.expanduser(own)):
            yield Found(name, PurePosixPath(own), settings={**settings, "charter": claude})
        else:
            is_clear = not folder.parts and not Path(tree.root, ".obsidian").exists()
            yield Found(name, PurePosixPath(claude), Evidence.AGENT if is_clear else Evidence.LIKELY, settings)


def _memory_bank(tree: Tree, folder: PurePosixPath) -> Found | None:
    files = tree.folders[folder]
    is_named = re.fullmatch(r"memory[ _-]?bank|cline_docs", tree.parts(folder)[-1])
    if not files or not (is_named or any(map(_BANK_SIGN.fullmatch, files))):
        return None
    paths = {name[:-3]: str(folder / name) for name in files.values() if name.casefold() != "readme.md"}
    kept = [name for name in paths if _GROWING.fullmatch(name.casefold())] or [*paths][:1]
    if not kept:
        return None
    agent = Found(name_for(folder.parent), PurePosixPath(paths[kept[0]]), settings={"loader": "cline"}, topics=folder)
    agent.more_notes = {_unreserved(name): paths[name] for name in kept[1:]}
    agent.layers = {_unreserved(name): {"path": path} for name, path in paths.items() if name not in kept}
    if not folder.parts:
        return agent
    rules = folder.parent / ".clinerules"
    if (tree.root / rules).is_file():
        agent.with_charter(str(rules))
    return agent.with_charter(tree.first(folder.parent, "claude.md", "agents.md"))


def _unreserved(name: str) -> str:
    return f"{name}.md" if name.casefold() in ("notes", "charter") else name


def _memories(tree: Tree, folder: PurePosixPath) -> Found | None:
    """Hermes and Codex each have a memories/MEMORY.md."""
    notes = tree.first(folder, "memory.md")
    parts = tree.parts(folder)
    if not notes or not (parts[-1] == "memories" or re.search(r"^§\s*$", tree.text(notes), re.MULTILINE)):
        return None
    if ".codex" in parts or tree.first(folder, *_CODEX_MEMORIES) or folder / "rollout_summaries" in tree.folders:
        # Codex writes these files anew by itself, so they are only watched and searched.
        return Found("codex", PurePosixPath(notes), settings={"rotate": "false"}, search=[str(folder)], topics=folder)
    agent = Found(name_for(folder), PurePosixPath(notes), settings={"loader": "hermes"})
    if user := tree.first(folder, "user.md"):
        agent.more_notes["user"] = user
    return agent.with_charter(tree.first(folder, "soul.md") or tree.first(folder.parent, "soul.md"))


def _openclaw(tree: Tree, folder: PurePosixPath) -> Found | None:
    files = tree.folders[folder].keys()
    notes = tree.first(folder, "memory.md")
    signs = len(_OPENCLAW_SIGNS & files)
    if not (signs or {"agents.md", "user.md"} <= files):
        return None
    has_other_notes = "notes.md" in files or tree.first(folder / "memories", "memory.md")
    others = len({"agents.md", "user.md"} & files) + (folder / "memory" in tree.folders)
    if not notes and (has_other_notes or tree.first(folder / "memory", "memory.md") or signs + others < 2):
        return None
    agent = Found(name_for(folder), PurePosixPath(notes or folder / "MEMORY.md"), settings={"loader": "openclaw"})
    agent.topics = folder / "memory"
    charter = tree.first(folder, "soul.md", "agents.md")
    for name in map(str.casefold, LOADERS["openclaw"].reads[:4]):  # BOOTSTRAP.md is deleted after the first run
        if (path := tree.first(folder, name)) and path != charter:
            agent.layers[name[:-3]] = {"path": path}
    return agent.with_charter(charter)


def _claude(tree: Tree, folder: PurePosixPath) -> Found | None:
    notes = tree.first(folder, "memory.md")
    parts = tree.parts(folder)
    is_own_folder = parts[-1] == "memory" or parts[-2:-1] in (["agent-memory"], ["agent-memory-local"])
    if not notes or not (is_own_folder or tree.first(folder, "claude.md")):
        return None
    agent = Found(name_for(folder), PurePosixPath(notes), settings={"loader": "claude-code"})
    if is_own_folder:
        agent.topics = folder
    charter = tree.first(folder, "charter.md", "claude.md")
    if folder.parts:
        charter = charter or tree.first(folder.parent, "charter.md", "soul.md", "claude.md")
        charter = charter or tree.first(folder.parent.parent / "agents", f"{agent.name}.md")
    if folder.parent.name == ".claude":
        charter = charter or tree.first(folder.parent.parent, "claude.md")
    return agent.with_charter(charter)
