"""Finds the agents of a vault by each runtime's layout or by name, and drafts the config that `init` writes."""

import glob
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path, PurePosixPath

from vaultkeeper.config.editing import scalar
from vaultkeeper.config.loaders import LOADERS
from vaultkeeper.errors import NoteError
from vaultkeeper.features.agents.add_agent import INNER_FOLDERS
from vaultkeeper.markdown.escape import file_name
from vaultkeeper.note.outline import read_outline
from vaultkeeper.vault.reading import decode_leniently, read_bytes, walk

_SKIPPED = {"node_modules", "memory archive", "templates", "venv"}
_OPENCLAW_SIGNS = {"soul.md", "identity.md", "heartbeat.md"}
_CODEX_MEMORIES = ("memory_summary.md", "raw_memories.md")
_BANK_SIGN = re.compile(r"(?:active|product)[ _-]?context\.md")
_GROWING = re.compile(r"active[ _-]?context|progress|.*log")  # in a memory bank; the other files are only sent
_NOTES = re.compile(r"(?:(.+?)[ _.-]+)??(?:working[ _-]?)?(memory|notes)\.md", re.IGNORECASE)
_HANDOVER = re.compile(r"(?:\w+[ _-])?(?:progress|continuity|hand-?o(?:ff|ver)|작업일지|引き継ぎ)\.md", re.IGNORECASE)
_CHARTERS = ("charter", "soul", "persona", "system prompt", "instructions")
_INSTRUCTIONS = {"claude.md": "claude-code", "agents.md": "codex"}  # with the loader that reads each
_DIGESTS = re.compile(r"digest|weekl|summar(?:y|ies)|briefing", re.IGNORECASE)
_LESSONS = re.compile(r"\.?(?:lessons(?:[ _-]learn(?:ed|t))?|learnings)", re.IGNORECASE)
_AGENT_WORDS = re.compile(r"(?i:(?<![a-z])(?:agents?|assistants?|bots?|claude|memory(?=/))(?![a-z]))|MEMORY\.md")
_ONLY_AGENT_WORDS = re.compile(
    r"(?i:(?:^|/)(?:[\W\d_]|ai|my|working|memory|notes)*(?:agents?|assistants?|bots?|claude|memory(?=/))"
    r"(?:[ _.-]|working|memory|notes)*(?:/|\.md))|MEMORY\.md"
)
_MAY_BE_AGENT_WORDS = re.compile(r"(?<![a-z])(?:ai|memory)(?![a-z])", re.IGNORECASE)
_MAY_BE_AGENT_TEXT = re.compile(
    r"^#+ .*\b(?:session (?:log|notes|history)|working memory)\b", re.IGNORECASE | re.MULTILINE
)
_AGENT_TEXT = re.compile(
    r"(?:durable|rolling)_sections:|^#+ .*(?:standing (?:pref|rul|order|instr)|i should hono|\bmy (?:owner|human)\b)",
    re.IGNORECASE | re.MULTILINE,
)
_HEAD = """\
# Paths are relative to this folder. `vaultkeeper run --dry-run` shows what a pass would change.
version: 1

alerts:                # sent by `vaultkeeper watch`; a URL needs `vaultkeeper trust`
  desktop: true
  # urls: ["ntfy://${NTFY_TOPIC}"]

agents:
"""
_EXAMPLES = (
    '#   digest: {path: "Digests/*.md", every: 7d}   # a problem if it is empty or stale',
    "# usage: {jsonl: logs/messages.jsonl, time: ts}   # shows when a person last spoke to it",
    "# heartbeat: logs/heartbeat                       # a file that its daemon touches",
)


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
        # Each one's notes, by their names in lower case.
        self.folders: dict[PurePosixPath, dict[str, str]] = {PurePosixPath(): {}}
        for path, entry in walk(root, self._is_wanted, on_error):
            if entry.is_dir(follow_symlinks=False):
                self.folders[PurePosixPath(path)] = {}
            else:
                self.folders[PurePosixPath(path).parent][entry.name.casefold()] = entry.name

    @staticmethod
    def _is_wanted(entry: os.DirEntry[str]) -> bool:
        name = entry.name
        if not name.isprintable() or (name.startswith(".") and name not in INNER_FOLDERS):
            return False
        if entry.is_dir(follow_symlinks=False):
            return name.casefold() not in _SKIPPED
        return name.lower().endswith(".md")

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


def discover(root: Path, on_error: Callable[[OSError], None]) -> list[Found]:
    """Those that are adopted come first."""
    tree = Tree(root, on_error)
    found = _without_repeats(tree, [each for folder in tree.folders if (each := _runtime_agent(tree, folder))], [])
    found += _without_repeats(tree, [each for folder in tree.folders for each in _by_name(tree, folder)], found)
    instructions = [each for folder in tree.folders for each in _instruction_agents(tree, folder)]
    homes = {PurePosixPath(charter).parent for each in found if (charter := each.settings.get("charter"))}
    for each in _without_repeats(tree, instructions, [each for each in found if each.evidence == Evidence.AGENT]):
        # Beside another agent's charter, it is that charter for a second tool.
        if each.notes.parent in homes:
            each.evidence = min(each.evidence, Evidence.LIKELY)
        found.append(each)
    _adopt(tree, found)
    found.sort(key=lambda agent: not agent.is_adopted)
    names: set[str] = set()
    for agent in found:
        numbered = (f"{agent.name}-{number}" for number in range(2, len(found) + 2))
        agent.name = next(name for name in (agent.name, *numbered) if name not in names)
        names.add(agent.name)
    _give_folders(tree, [agent for agent in found if agent.is_adopted])
    return found


def draft_config(agents: list[Found]) -> str:
    lines = (line for agent in agents for line in _agent(agent, has_examples=agent is agents[0]))
    return _HEAD + "".join(f"  {line}\n" for line in lines)


def _name_for(folder: PurePosixPath) -> str:
    home = next((part for part in reversed(folder.parts) if part.casefold() not in INNER_FOLDERS), "assistant")
    return file_name(home).casefold()


def _runtime_agent(tree: Tree, folder: PurePosixPath) -> Found | None:
    return _memory_bank(tree, folder) or _memories(tree, folder) or _openclaw(tree, folder) or _claude(tree, folder)


def _instruction_agents(tree: Tree, folder: PurePosixPath) -> Iterator[Found]:
    """A project's AGENTS.md and CLAUDE.md, which hold its memory where nothing else does."""
    codex = tree.first(folder, "agents.md")
    claude = tree.first(folder, "claude.md")
    read = filter(None, (tree.first(folder, name.casefold()) for name in LOADERS["codex"].reads_above))
    for path, evidence in zip(read, (Evidence.AGENT, Evidence.NAME), strict=False):  # it reads only the first
        yield Found(_name_for(folder), PurePosixPath(path), evidence, {"loader": "codex"})
    if claude and not (codex and tree.text(claude).strip() == "@AGENTS.md"):
        name = "claude" if codex and not folder.parts else _name_for(folder)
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
    agent = Found(_name_for(folder.parent), PurePosixPath(paths[kept[0]]), settings={"loader": "cline"}, topics=folder)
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
    agent = Found(_name_for(folder), PurePosixPath(notes), settings={"loader": "hermes"})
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
    agent = Found(_name_for(folder), PurePosixPath(notes or folder / "MEMORY.md"), settings={"loader": "openclaw"})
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
    agent = Found(_name_for(folder), PurePosixPath(notes), settings={"loader": "claude-code"})
    if is_own_folder:
        agent.topics = folder
    charter = tree.first(folder, "charter.md", "claude.md")
    if folder.parts:
        charter = charter or tree.first(folder.parent, "charter.md", "soul.md", "claude.md")
        charter = charter or tree.first(folder.parent.parent / "agents", f"{agent.name}.md")
    if folder.parent.name == ".claude":
        charter = charter or tree.first(folder.parent.parent, "claude.md")
    return agent.with_charter(charter)


def _without_repeats(tree: Tree, candidates: list[Found], known: list[Found]) -> list[Found]:
    """A file that is already an agent's, under any name, is no agent of its own."""
    taken = {os.path.realpath(tree.root / path) for agent in known for path in agent.paths}
    topics = {agent.topics for agent in known}
    new = []
    for each in candidates:
        real = os.path.realpath(tree.root / each.notes)
        if real not in taken and topics.isdisjoint(each.notes.parents):
            new.append(each)
            taken.add(real)
            topics.add(each.topics)
    return new


def _by_name(tree: Tree, folder: PurePosixPath) -> Iterator[Found]:
    for name in tree.folders[folder].values():
        path = folder / name
        if match := _NOTES.fullmatch(name):
            prefix = (match[1] or "").casefold()
            agent = Found(_name_for(folder) if prefix in ("", "agent") else file_name(prefix).casefold(), path)
            charters = [f"{prefix}{gap}charter" for gap in " -_"] + [prefix] if prefix else _CHARTERS
            charter = tree.first(folder, *(f"{each}.md" for each in charters))
            if not charter and folder.name.casefold() in INNER_FOLDERS:
                charter = tree.first(folder.parent, "charter.md")
            agent.with_charter(charter)
            agent.evidence = _evidence(tree, path, charter, has_prefix=bool(prefix))
            if not (charter or prefix) and (instructions := tree.first(folder, *_INSTRUCTIONS)):
                _beside_instructions(tree, agent, instructions)
            if agent.evidence or not prefix:
                yield agent
        elif _HANDOVER.fullmatch(name) and (_AGENT_WORDS.search(str(path)) or not folder.parts):
            yield Found(_name_for(folder), path, Evidence.AGENT if _AGENT_WORDS.search(name) else Evidence.LIKELY)


def _beside_instructions(tree: Tree, agent: Found, path: str) -> None:
    """Any project may have them, so they are a charter only for notes that they name or that look like an agent's."""
    is_named = re.search(rf"(?<![\w-]){re.escape(agent.notes.name)}", tree.text(path), re.IGNORECASE)
    agent.evidence = Evidence.AGENT if is_named or agent.evidence > Evidence.LIKELY else Evidence.NAME
    if agent.evidence:
        cap = LOADERS[_INSTRUCTIONS[PurePosixPath(path).name.casefold()]].rule_for(path).size
        agent.settings |= {"charter": path, "charter_budget": str(cap)}


def _evidence(tree: Tree, path: PurePosixPath, charter: str | None, *, has_prefix: bool) -> Evidence:
    text = tree.text(path)
    has_charter = charter and (not has_prefix or "charter" in charter.casefold())
    if has_charter or _ONLY_AGENT_WORDS.search(str(path)) or _AGENT_TEXT.search(text):
        return Evidence.AGENT
    if _AGENT_WORDS.search(str(path)):
        return Evidence.WORD
    has_log = not has_prefix and (not path.parent.parts or any(read_outline(text).logs))
    return Evidence.LIKELY if has_log or _MAY_BE_AGENT_WORDS.search(str(path)) else Evidence.NAME


def _adopt(tree: Tree, found: list[Found]) -> None:
    best = max((agent.evidence for agent in found), default=Evidence.NAME)
    # In `Crew/Ada` and `Crew/Bo`, the folder that holds one agent vouches for the other. Its name alone does not.
    vouching = (e for e in found if e.settings or not _AGENT_WORDS.search(e.notes.parent.name))
    crews = {(e.notes.parent.parent, e.notes.name.casefold()) for e in vouching if e.evidence == Evidence.AGENT}
    with_digests = {folder.name.casefold() for folder in tree.folders if _DIGESTS.search(folder.parent.name)}
    for agent in found:
        is_in_crew = len(agent.notes.parts) > 2 and (agent.notes.parent.parent, agent.notes.name.casefold()) in crews
        is_vouched_for = agent.evidence >= Evidence.LIKELY and (is_in_crew or agent.name in with_digests)
        agent.is_adopted = is_vouched_for or (agent.evidence == best and _has_sign(tree, agent))


def _has_sign(tree: Tree, agent: Found) -> bool:
    """A diary has a log too, and may be the only `notes.md` there is."""
    if agent.evidence > Evidence.LIKELY or not _NOTES.fullmatch(agent.notes.name):
        return True
    return bool(_MAY_BE_AGENT_WORDS.search(str(agent.notes)) or _MAY_BE_AGENT_TEXT.search(tree.text(agent.notes)))


def _give_folders(tree: Tree, agents: list[Found]) -> None:
    folders = tree.folders
    digests = [folder for folder in folders if _DIGESTS.search(folder.name) and folder.name != "rollout_summaries"]
    # In `digests/weekly`, the inner folder is the one that fills.
    digests = [folder for folder in digests if folders[folder] or all(other.parent != folder for other in digests)]
    for folder in digests:
        if any(parent in digests for parent in folder.parents):
            continue
        name, every = _kind_of_digest(folder.name.casefold())
        for agent, own in _owners(tree, agents, folder):
            layer = {"path": f"{glob.escape(str(own))}/*.md", "every": every}
            agent.layers[str(folder) if name in agent.layers else name] = layer
    for folder in folders:
        if not _LESSONS.fullmatch(folder.name):
            continue
        for agent, own in _owners(tree, agents, folder):
            # Deeper in a person's vault, they are lessons in Latin or at the piano.
            if folder.parent in (*agent.notes.parents, agent.topics) or own != folder:
                agent.layers.setdefault("lessons", {"path": f"{glob.escape(str(own))}/*.md"})
                agent.search.append(str(own))


def _kind_of_digest(folder: str) -> tuple[str, str]:
    if "dail" in folder:
        return "daily digest", "1d"
    if "month" in folder:
        return "monthly digest", "31d"
    return "weekly digest", "7d"


def _owners(tree: Tree, agents: list[Found], folder: PurePosixPath) -> list[tuple[Found, PurePosixPath]]:
    """The agents that a folder names, or the one in whose folder it lies, or the only one; each with its part of it."""
    inner = {each.name.casefold(): each for each in tree.folders if each.parent == folder}
    words = re.split(r"[/ _]", str(folder).casefold())
    named = [agent for agent in agents if agent.name in inner or agent.name in words]
    above = sorted((a for a in agents if folder.is_relative_to(a.notes.parent)), key=lambda a: len(a.notes.parts))
    owners = agents if len(agents) == 1 else named or above[-1:]
    return [(agent, inner.get(agent.name, folder)) for agent in owners]


def _agent(agent: Found, *, has_examples: bool) -> list[str]:
    own = [f"{scalar(agent.name)}:", f"  notes: {scalar(str(agent.notes))}"]
    if agent.is_adopted:
        return [*own, *(f"  {line}" for line in _settings(agent, has_examples=has_examples))]
    own += [f"  {key}: {scalar(value)}" for key, value in agent.settings.items()]
    return [f"# {line}" for line in ("If this is an agent's memory, remove the # from the lines below:", *own)]


def _settings(agent: Found, *, has_examples: bool) -> Iterator[str]:
    if agent.settings.get("loader") in (None, "cline"):
        yield "budget: 8000       # characters, for the whole file"
    yield from (f"{key}: {scalar(value)}" for key, value in agent.settings.items())
    if agent.more_notes:
        yield "more_notes:"
        yield from (f"  {scalar(name)}: {scalar(path)}" for name, path in agent.more_notes.items())
    if agent.search:
        yield f"search: [{', '.join(map(scalar, agent.search))}]"
    if agent.layers:
        yield "layers:"
    elif has_examples:
        yield "# layers:"
    for name, layer in agent.layers.items():
        yield f"  {scalar(name)}: {{{', '.join(f'{key}: {scalar(value)}' for key, value in layer.items())}}}"
    if has_examples:
        yield from _EXAMPLES
    yield "# model: NAME      # a change asks for a review of old model patches"
    yield "# effort: medium   # low, medium, high, xhigh or max"
