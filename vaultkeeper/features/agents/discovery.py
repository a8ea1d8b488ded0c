"""Finds the agents in a vault, a project or a folder of projects, and drafts the config that `init` writes."""

import glob
import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from vaultkeeper.config.editing import scalar
from vaultkeeper.config.loaders import LOADERS, WHOLE
from vaultkeeper.errors import NoteError
from vaultkeeper.features.agents.layouts import INNER_FOLDER, LAYOUTS, Evidence, Found, Layout, instruction_agents
from vaultkeeper.markdown.escape import file_name
from vaultkeeper.markdown.patterns import regex
from vaultkeeper.note.archive import PROJECT_ARCHIVE
from vaultkeeper.note.outline import read_outline
from vaultkeeper.vault.git import GitError, ignored_in, project_of, repository_of
from vaultkeeper.vault.reading import decode_leniently, read_bytes, walk
from vaultkeeper.wording import cause

# Sought in a folder's path, where "~" is the home folder: others' code, fixtures, and what we or the runtimes made.
_SKIPPED = regex(
    r"/(?:node_modules|bower_components|site-packages|venv|vendor|vendored|third[_-]?party|externals?|deps|Pods"
    r"|(?i:templates?|memory archive|_*fixtures?_*|test[_-]?data|__snapshots__)|docs/agent-notes|skills/[^/]+|pkg/mod"
    r"|(?:tests?|__tests__|e2e|evals|examples?|samples?)/[^/]+|\.\w+/(?:plugins|extensions|worktrees|skills))$"
    r"|^~/(?:Library|AppData|Applications|Downloads|snap)$"
)
# In such a folder of a project, a memory.md is a page about memory, a template or a command.
_ABOUT_MEMORY = regex(r"(?:^|/)(?:docs?|src|skills|commands|prompts|rules|\.(?:claude|github)/agents)/")
_INSTRUCTIONS = regex(r"(?m)^(?:(?:claude|agents|gemini)\..*|\.(?:git|github|claude|cursor|cursorrules))$")
_NOTES = regex(r"(?:(.+?)[ _.-]+)??(?:working[ _-]?)?(memory|notes)\.md", re.IGNORECASE)
_HANDOVER = regex(r"(?:\w+[ _-])?(?:progress|continuity|hand-?o(?:ff|ver)|작업일지|引き継ぎ)\.md", re.IGNORECASE)
_CHARTERS = ("charter", "soul", "persona", "system prompt", "instructions")
_DIGESTS = regex(r"digest|weekl|summar(?:y|ies)|briefing", re.IGNORECASE)
_PERIODS = {"dail": ("daily digest", "1d"), "month": ("monthly digest", "31d"), "": ("weekly digest", "7d")}
_LESSONS = regex(r"\.?(?:lessons(?:[ _-]learn(?:ed|t))?|learnings)", re.IGNORECASE)
_AGENT_WORDS = regex(r"(?i:(?<![a-z])(?:agents?|assistants?|bots?|claude|memory(?=/))(?![a-z]))|MEMORY\.md")
_ONLY_AGENT_WORDS = regex(
    r"(?i:(?:^|/)(?:[\W\d_]|ai|my|working|memory|notes)*(?:agents?|assistants?|bots?|claude|memory(?=/))"
    r"(?:[ _.-]|working|memory|notes)*(?:/|\.md))|MEMORY\.md"
)
_MAY_BE_AGENT_WORDS = regex(r"(?<![a-z])(?:ai|memory)(?![a-z])", re.IGNORECASE)
_MAY_BE_AGENT_TEXT = regex(r"^#+ .*\b(?:session (?:log|notes|history)|working memory)\b", re.IGNORECASE | re.MULTILINE)
_AGENT_TEXT = regex(
    r"(?:durable|rolling)_sections:|^#+ .*(?:standing (?:pref|rul|order|instr)|i should hono|\bmy (?:owner|human)\b)",
    re.IGNORECASE | re.MULTILINE,
)
_HEAD = """\
# Paths are relative to this folder. `vaultkeeper run --dry-run` shows what a pass would change.
version: 1
{}
alerts:                # sent by `vaultkeeper watch`; a URL needs `vaultkeeper trust`
  desktop: true
  # urls: ["ntfy://${{NTFY_TOPIC}}"]

agents:
"""
_EXAMPLES = """\
    # usage: {jsonl: logs/messages.jsonl, time: ts}   # shows when a person last spoke to it
    # heartbeat: logs/heartbeat                       # a file that its daemon touches
    # model: NAME      # a change asks for a review of old model patches
    # effort: medium   # low, medium, high, xhigh or max
"""
_LAYER_EXAMPLE = '    #   digest: {path: "Digests/*.md", every: 7d}   # a problem if it is empty or stale\n'


class Tree:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.is_vault = os.path.isdir(root / ".obsidian")
        self.troubles: list[str] = []
        # What each holds, by the name in lower case.
        self.folders: dict[PurePosixPath, dict[str, str]] = {PurePosixPath(): {}}
        self.ignored: set[Path] = set()
        self._start = "~" if root == Path.home() else ""
        if project_of(root) == root:
            self._ask_git(root)
        for path, entry in walk(root, self._is_wanted, self._could_not_look):
            inner = PurePosixPath(path)
            self.folders[inner.parent][entry.name.casefold()] = entry.name
            if entry.is_dir(follow_symlinks=False):
                self.folders[inner] = {}
                if os.path.lexists(f"{entry.path}/.git"):
                    self.folders[inner][".git"] = ".git"
                    self._ask_git(root / inner)

    def _ask_git(self, top: Path) -> None:
        """A runtime's own folders and the instructions at the top are loaded even if git ignores them."""
        try:
            for path in ignored_in(top):
                is_own = any(map(INNER_FOLDER.fullmatch, path.relative_to(top).parts))
                if not is_own and (path.parent != top or path.is_dir()):
                    self.ignored.add(path)
        except GitError as error:
            self.troubles.append(str(error))

    def _could_not_look(self, error: OSError) -> None:
        advice = "If an agent lives there, add it to the config."
        self.troubles.append(f"Could not look in {error.filename}: {cause(error)}. {advice}")

    def _is_wanted(self, entry: os.DirEntry[str]) -> bool:
        name = entry.name
        if not entry.is_dir(follow_symlinks=False):
            is_note = name.lower().endswith((".md", "rules")) and name.isprintable() and not name.startswith("._")
            return is_note and Path(entry.path) not in self.ignored
        if not name.isprintable() or (name.startswith(".") and not INNER_FOLDER.fullmatch(name)):
            return False
        path = Path(entry.path)
        is_submodule = os.path.isfile(path / ".git") and project_of(path.parent)
        spelt = f"{self._start}/{path.relative_to(self.root).as_posix()}"
        return not (is_submodule or path in self.ignored or _SKIPPED.search(spelt))

    def first(self, folder: PurePosixPath, *paths: str) -> str | None:
        """The first of these that exists. They start at the folder, and their last parts are in lower case."""
        for path in paths:
            parent, name = posixpath.split(path)
            home = PurePosixPath(posixpath.normpath(folder / parent))
            if found := self.folders.get(home, {}).get(name):
                return str(home / found)
        return None

    def text(self, path: PurePosixPath | str) -> str:
        try:
            return decode_leniently(read_bytes(self.root / path, str(path)))[:200_000]
        except NoteError:
            return ""  # its name alone decides, and the first pass says what is wrong with it

    def project(self, folder: PurePosixPath) -> PurePosixPath:
        """The repository below the root in which a folder lies, or else the root."""
        return next((each for each in (folder, *folder.parents) if ".git" in self.folders[each]), PurePosixPath())


def discover(root: Path) -> tuple[list[Found], list[str]]:
    """Those that are adopted come first. With what could not be looked at."""
    tree = Tree(root)
    projects = list(_projects(tree))
    found = [each for each in projects if each.notes.name == "MEMORY.md"]
    found += _without_repeats(tree, filter(None, (_by_layout(tree, folder) for folder in tree.folders)), found)
    found += _without_repeats(tree, (each for folder in tree.folders for each in _by_name(tree, folder)), found)
    homes = {posixpath.dirname(each.settings["charter"]) for each in found if "charter" in each.settings}
    for each in _without_repeats(tree, projects, [each for each in found if each.evidence == Evidence.AGENT]):
        # Beside another agent's charter in a vault, it is that charter for a second tool.
        if posixpath.dirname(each.notes) in homes and not repository_of(root / each.folder):
            each.evidence = min(each.evidence, Evidence.LIKELY)
        found.append(each)
    found = _without_repeats(tree, found, [], only_notes=True)
    _adopt(tree, found)
    found.sort(key=lambda agent: (not agent.is_adopted, agent not in projects))
    _name(tree, found)
    _give_folders(tree, [agent for agent in found if agent.is_adopted and agent not in projects])
    return found, tree.troubles


def _projects(tree: Tree) -> Iterator[Found]:
    """Instructions below the top of a project are an agent's only if they are too long, alone or with those above."""
    tops: set[PurePosixPath] = set()
    shared: Counter[PurePosixPath] = Counter()  # what each folder takes of a cap for all
    for folder, names in tree.folders.items():
        if folder.parts and (INNER_FOLDER.fullmatch(folder.name) or not _INSTRUCTIONS.search("\n".join(names))):
            continue
        is_top = ".git" in names or tops.isdisjoint(folder.parents)
        for agent in instruction_agents(tree.root, folder, is_top=is_top):
            if tree.root / folder != Path.home():
                tops.add(folder)
            loader = LOADERS[agent.settings["loader"]]
            size = len(tree.text(agent.notes).encode(errors="replace"))
            if loader.total:
                shared[folder] = size
                size += sum(shared[each] for each in folder.parents)
            is_clear = is_top and (".git" in names or not tree.is_vault or loader.total)
            if not (is_clear or agent.notes.name == "MEMORY.md" or size > (loader.total or WHOLE.size or 0)):
                agent.evidence = min(agent.evidence, Evidence.LIKELY)
            if tree.root / agent.notes not in tree.ignored:
                yield agent


def _by_layout(tree: Tree, folder: PurePosixPath) -> Found | None:
    names = tree.folders[folder]
    lines = [f"{(tree.root / folder).as_posix().casefold()}/", *sorted(names)]
    lines += [path for path in ("memory/memory.md", "memories/memory.md") if tree.first(folder, path)]
    if (notes := tree.first(folder, "memory.md")) and "§" in tree.text(notes).split("\n"):
        lines.append("§")
    for layout in LAYOUTS:
        if all(re.search(sign, "\n".join(lines), re.MULTILINE) for sign in layout.signs):
            kept = [names[name] for pattern in layout.kept for name in names if re.fullmatch(pattern, name)]
            if kept or not layout.kept:
                return _laid_out(tree, folder, layout, kept or ["MEMORY.md"])
    return None


def _laid_out(tree: Tree, folder: PurePosixPath, layout: Layout, kept: list[str]) -> Found:
    home = folder.parent if layout.loader == "cline" else folder
    charter = tree.first(folder, *layout.charters.format(name=folder.name.casefold()).split())
    agent = Found(home, folder / kept[0], layout.loader, charter)
    agent.settings |= {key: value.format(folder=folder) for key, value in layout.settings.items()}
    # Claude Code does not load a project's own MEMORY.md unless it is imported.
    is_unloaded = layout.loader == "claude-code" and "charter_budget" in agent.settings
    is_page = layout.loader != "cline" and _ABOUT_MEMORY.search(str(agent.notes.relative_to(tree.project(folder))))
    if (is_unloaded or is_page) and repository_of(tree.root / folder):
        agent.evidence = Evidence.LIKELY
    if layout.topics:
        agent.topics = folder / layout.topics
    for key, name in tree.folders[folder].items():
        label = name[:-3].lower() if name[:-3].isupper() else name[:-3]
        if name in kept[1:]:
            agent.add("more_notes", label, str(folder / name))
        elif name not in kept and re.fullmatch(layout.sent, key) and str(folder / name) != charter:
            agent.add("layers", label, str(folder / name))
    return agent


def _without_repeats(
    tree: Tree, candidates: Iterable[Found], known: list[Found], *, only_notes: bool = False
) -> list[Found]:
    """A file that is already an agent's, under any name, is no agent of its own."""

    def real(path: object) -> object:
        file = tree.root / os.path.expanduser(str(path))
        status = os.path.exists(file) and file.stat()
        return (status.st_dev, status.st_ino) if status and status.st_ino else os.path.realpath(file)

    taken: set[object] = set()
    for agent in known:
        paths = [agent.notes, agent.settings.get("charter")]
        for table in ("more_notes", "layers"):
            paths += agent.settings.get(table, {}).values()
        taken.update(map(real, paths))
    topics = {agent.topics for agent in known}
    new = []
    for each in candidates:
        if real(each.notes) not in taken and (only_notes or topics.isdisjoint(each.notes.parents)):
            new.append(each)
            taken.add(real(each.notes))
            topics.add(each.topics)
    return new


def _by_name(tree: Tree, folder: PurePosixPath) -> Iterator[Found]:
    for name in tree.folders[folder].values():
        if not (_NOTES.fullmatch(name) or _HANDOVER.fullmatch(name)):
            continue
        # In a project, the agent opens such a file itself, and nothing cuts it.
        is_opened = name != "notes.md" and project_of(tree.root / folder)
        agent = Found(folder, folder / name, "whole" if is_opened else "")
        if match := _NOTES.fullmatch(name):
            prefix = (match[1] or "").casefold()
            if prefix not in ("", "agent"):
                agent.name = file_name(prefix).casefold()
            _weigh(tree, agent, prefix)
            if agent.evidence or not prefix:
                yield agent
        elif _AGENT_WORDS.search(str(agent.notes)) or not folder.parts:
            if not _AGENT_WORDS.search(name):
                agent.evidence = Evidence.LIKELY
            yield agent


def _weigh(tree: Tree, agent: Found, prefix: str) -> None:
    """Gives it its charter and its evidence."""
    folder = agent.folder
    path = str(agent.notes.relative_to(tree.project(folder)))  # a project's name says nothing of its files
    text = tree.text(agent.notes)
    charters = [f"{prefix}{gap}charter" for gap in " -_"] + [prefix] if prefix else list(_CHARTERS)
    if INNER_FOLDER.fullmatch(folder.name):
        charters.append("../charter")
    charter = tree.first(folder, *(f"{each}.md" for each in charters))
    has_charter = charter and (not prefix or "charter" in charter.casefold())
    if has_charter or _AGENT_TEXT.search(text):
        agent.evidence = Evidence.AGENT
    elif _ABOUT_MEMORY.search(path):
        agent.evidence = Evidence.NAME
    elif _ONLY_AGENT_WORDS.search(path):
        agent.evidence = Evidence.AGENT
    elif _AGENT_WORDS.search(path):
        agent.evidence = Evidence.WORD
    elif _MAY_BE_AGENT_WORDS.search(path) or (not prefix and (not folder.parts or any(read_outline(text).logs))):
        agent.evidence = Evidence.LIKELY
    else:
        agent.evidence = Evidence.NAME
    # Any project may have instructions, so they are a charter only for notes that they name or that show an agent.
    if not (charter or prefix) and (instructions := tree.first(folder, "claude.md", "agents.md")):
        is_named = re.search(rf"(?<![\w-]){re.escape(agent.notes.name)}", tree.text(instructions), re.IGNORECASE)
        if is_named or agent.evidence > Evidence.LIKELY:
            agent.evidence = Evidence.AGENT
            if "loader" not in agent.settings:
                charter = instructions
        else:
            agent.evidence = Evidence.NAME
    if charter:
        agent.set_charter(charter)


def _adopt(tree: Tree, found: list[Found]) -> None:
    best = max((agent.evidence for agent in found), default=Evidence.NAME)
    # In `Crew/Ada` and `Crew/Bo`, the folder that holds one agent vouches for the other. Its name alone does not.
    crews = set()
    for each in found:
        if each.evidence == Evidence.AGENT and (
            "charter" in each.settings or each.topics or not _AGENT_WORDS.search(each.folder.name)
        ):
            crews.add((each.notes.parent.parent, each.notes.name.casefold()))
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


def _name(tree: Tree, found: list[Found]) -> None:
    """In a project, each has the project's name first."""
    taken = set()
    for agent in found:
        name = agent.name
        top = tree.project(agent.folder)
        if top.parts or project_of(tree.root):
            agent.project = top
            project = file_name((tree.root / top).name).casefold()
            if name in ("assistant", project):
                name = project
            elif top.parts:
                name = f"{project}-{name}"
        numbered = (f"{name[:55]}-{number}" for number in range(2, len(found) + 2))
        by_loader = f"{name[:45]}-{agent.settings.get('loader', 'notes').replace('whole', 'notes')}"
        agent.name = next(each for each in (name[:58], by_loader, *numbered) if each not in taken)
        taken.add(agent.name)


def _give_folders(tree: Tree, agents: list[Found]) -> None:
    folders = tree.folders
    digests = [folder for folder in folders if _DIGESTS.search(folder.name) and folder.name != "rollout_summaries"]
    for folder in digests:
        # In `digests/weekly`, the inner folder is the one that fills.
        has_notes = any(name.endswith(".md") for name in folders[folder])
        if not has_notes and any(other.parent == folder for other in digests):
            digests = [other for other in digests if other != folder]
        elif not any(parent in digests for parent in folder.parents):
            name, every = next(kind for word, kind in _PERIODS.items() if word in folder.name.casefold())
            for agent, own in _owners(tree, agents, folder):
                label = str(folder) if name in agent.settings.get("layers", ()) else name
                agent.add("layers", label, {"path": f"{glob.escape(str(own))}/*.md", "every": every})
    for folder in filter(lambda each: _LESSONS.fullmatch(each.name), folders):
        for agent, own in _owners(tree, agents, folder):
            # Deeper in a person's vault, they are lessons in Latin or at the piano.
            if folder.parent in (*agent.notes.parents, agent.topics) or own != folder:
                agent.add("layers", "lessons", f"{glob.escape(str(own))}/*.md")
                agent.settings["search"] = str(own)


def _owners(tree: Tree, agents: list[Found], folder: PurePosixPath) -> list[tuple[Found, PurePosixPath]]:
    """The agents that a folder names, or the one in whose folder it lies, or the only one; each with its part of it."""
    agents = [agent for agent in agents if tree.project(agent.folder) == tree.project(folder)]
    inner = {each.name.casefold(): each for each in tree.folders if each.parent == folder}
    words = re.split(r"[/ _]", str(folder).casefold())
    named = [agent for agent in agents if agent.name in inner or agent.name in words]
    above = sorted((a for a in agents if folder.is_relative_to(a.notes.parent)), key=lambda a: len(a.notes.parts))
    owners = agents if len(agents) == 1 else named or above[-1:]
    return [(agent, inner.get(agent.name, folder)) for agent in owners]


def draft_config(root: Path, agents: list[Found]) -> str:
    text = _HEAD.format(f"archive: {PROJECT_ARCHIVE}   # where moved text goes\n" if project_of(root) else "")
    for agent in agents:
        entry = _yaml({agent.name: agent.settings}, "  ")
        if not agent.is_adopted:
            text += "  # If this is an agent's memory, remove the # from the lines below:\n"
            text += re.sub(r"(?m)^  ", "  # ", entry)
            continue
        lines = entry.splitlines(keepends=True)
        if agent.settings.get("loader") in (None, "cline", "whole"):
            lines.insert(2, "    budget: 8000       # characters, for the whole file\n")
        text += "".join(lines)
        if agent is agents[0] and "loader" not in agent.settings:
            if "layers" not in agent.settings:
                text += f"    # layers:\n{_LAYER_EXAMPLE}"
            text += _EXAMPLES
    return text


def _yaml(table: dict[str, object], indent: str) -> str:
    text = ""
    for key, value in table.items():
        if isinstance(value, dict):
            text += f"{indent}{scalar(key)}:\n{_yaml(value, indent + '  ')}"
        else:
            text += f"{indent}{scalar(key)}: {scalar(value)}\n"
    return text
