"""Finds the agents in a vault, a project or a folder of projects, and drafts the config that `init` writes."""

import glob
import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from vaultkeeper.config.editing import scalar
from vaultkeeper.config.loaders import LOADERS, WHOLE
from vaultkeeper.config.runtimes import left_memories
from vaultkeeper.features.agents.layouts import INNER_FOLDER, Evidence, Found, instruction_agents, layout_of
from vaultkeeper.markdown.escape import file_name
from vaultkeeper.markdown.patterns import regex
from vaultkeeper.note.archive import PROJECT_ARCHIVE
from vaultkeeper.note.outline import read_outline
from vaultkeeper.sources.loading import text_if_readable
from vaultkeeper.vault.git import GitError, ignored_in, project_of, repository_of
from vaultkeeper.vault.reading import walk
from vaultkeeper.wording import cause, listed

_TOP = PurePosixPath()
# Sought in a folder's path, where "~" is the home folder: others' code, fixtures, and what we or the runtimes made.
_SKIPPED = regex(
    r"/(?:node_modules|bower_components|site-packages|venv|vendor|vendored|third[_-]?party|externals?|deps|Pods"
    r"|(?i:templates?|memory archive|_*fixtures?_*|test[_-]?data|__snapshots__)|docs/agent-notes|skills/[^/]+|pkg/mod"
    r"|(?:tests?|__tests__|e2e|evals|examples?|samples?)/[^/]+|\.\w+/(?:plugins|extensions|worktrees|skills))$"
    r"|^~/(?:Library|AppData|Applications|Downloads|snap)$"
)
# In such a folder of a project, a memory.md is a page about memory, a template or a command.
_ABOUT_MEMORY = regex(r"(?:^|/)(?:docs?|src|skills|commands|prompts|rules|\.(?:claude|github)/agents)/")
_INSTRUCTIONS = regex(r"(?:claude|agents|gemini)\.|\.(?:git|github|claude|cursor|cursorrules)$")
_NOTE_FILE = regex(r"(?i)(?!\._).*(?:\.md|rules)$")
_NOTES = regex(r"(?i)(?:(.+?)[ _.-]+)??(?:working[ _-]?)?(memory|notes)\.md")
_HANDOVER = regex(r"(?i)(?:\w+[ _-])?(?:progress|continuity|hand-?o(?:ff|ver)|작업일지|引き継ぎ)\.md")
_CHARTERS = ("charter.md", "soul.md", "persona.md", "system prompt.md", "instructions.md")
_DIGESTS = regex(r"(?i)digest|weekl|(?<!rollout_)summar(?:y|ies)|briefing")
_PERIODS = {"dail": ("daily digest", "1d"), "month": ("monthly digest", "31d"), "": ("weekly digest", "7d")}
_LESSONS = regex(r"(?i)\.?(?:lessons(?:[ _-]learn(?:ed|t))?|learnings)")
_AGENT_WORDS = regex(r"(?i:(?<![a-z])(?:agents?|assistants?|bots?|claude|memory(?=/))(?![a-z]))|MEMORY\.md")
_ONLY_AGENT_WORDS = regex(
    r"(?i:(?:^|/)(?:[\W\d_]|ai|my|working|memory|notes)*(?:agents?|assistants?|bots?|claude|memory(?=/))"
    r"(?:[ _.-]|working|memory|notes)*(?:/|\.md))|MEMORY\.md"
)
_MAY_BE_AGENT_WORDS = regex(r"(?i)(?<![a-z])(?:ai|memory)(?![a-z])")
_MAY_BE_AGENT_TEXT = regex(r"(?im)^#+ .*\b(?:session (?:log|notes|history)|working memory)\b")
_AGENT_TEXT = regex(
    r"(?im)(?:durable|rolling)_sections:"
    r"|^#+ .*(?:standing (?:pref|rul|order|instr)|i should hono|\bmy (?:owner|human)\b)"
)
# The first that is in the path of a note.
_EVIDENCE = (
    (_ABOUT_MEMORY, Evidence.NAME),
    (_ONLY_AGENT_WORDS, Evidence.AGENT),
    (_AGENT_WORDS, Evidence.WORD),
    (_MAY_BE_AGENT_WORDS, Evidence.LIKELY),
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


class Discovery:
    """`found` has those that are adopted first, and `troubles` says what could not be looked at."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.found: list[Found] = []
        self.troubles: list[str] = []
        # What each holds, by the name in lower case.
        self._folders: dict[PurePosixPath, dict[str, str]] = {_TOP: {}}
        self._ignored: set[Path] = set()
        self._taken: set[object] = set()  # the files and the folders of topics that are an agent's
        self._list_folders()
        projects = list(self._projects())
        for each in projects:
            if each.notes.name == "MEMORY.md":
                self._add(each)
        for folder in self._folders:
            self._add_by_layout(folder)
        for folder, names in self._folders.items():
            for name in names.values():
                self._add_by_name(folder, name)
        homes = {PurePosixPath(each.settings["charter"]).parent for each in self.found if "charter" in each.settings}
        for each in projects:
            # Beside another agent's charter in a vault, it is that charter for a second tool.
            if self._add(each) and each.notes.parent in homes and not repository_of(root / each.folder):
                each.doubt()
        self._adopt()
        self.found.sort(key=lambda agent: (not agent.is_adopted, agent not in projects))
        self._name()
        self._give_folders([agent for agent in self.found if agent.is_adopted and agent not in projects])
        if left := [str(each.parent) for each in left_memories(root)]:
            self.troubles.append(
                f"Claude Code has memory for a folder that is gone, in {listed(left, 3)}. If that project was moved "
                "or renamed, it is not read. Move those files to the folder that `/memory` shows in the project."
            )

    def _list_folders(self) -> None:
        if project_of(self.root) == self.root:
            self._ask_git(self.root)
        for path, entry in walk(self.root, self._is_wanted, self._could_not_look):
            inner = PurePosixPath(path)
            self._folders[inner.parent][entry.name.casefold()] = entry.name
            if entry.is_dir(follow_symlinks=False):
                self._folders[inner] = {}
                if os.path.lexists(f"{entry.path}/.git"):
                    self._folders[inner][".git"] = ".git"
                    self._ask_git(self.root / inner)

    def _ask_git(self, top: Path) -> None:
        """A runtime's own folders and the instructions at the top are loaded even if git ignores them."""
        try:
            for path in ignored_in(top):
                is_own = any(map(INNER_FOLDER.fullmatch, path.relative_to(top).parts))
                if not is_own and (path.parent != top or path.is_dir()):
                    self._ignored.add(path)
        except GitError as error:
            self.troubles.append(str(error))

    def _could_not_look(self, error: OSError) -> None:
        self.troubles.append(f"Could not look in {error.filename}: {cause(error)}. Add any agent there to the config.")

    def _is_wanted(self, entry: os.DirEntry[str]) -> bool:
        name = entry.name
        if not entry.is_dir(follow_symlinks=False):
            return bool(_NOTE_FILE.match(name)) and name.isprintable() and Path(entry) not in self._ignored
        if not name.isprintable() or (name.startswith(".") and not INNER_FOLDER.fullmatch(name)):
            return False
        path = Path(entry)
        is_submodule = os.path.isfile(path / ".git") and project_of(path.parent)
        spelt = f"{'~' if self.root == Path.home() else ''}/{path.relative_to(self.root).as_posix()}"
        return not (is_submodule or path in self._ignored or _SKIPPED.search(spelt))

    def _first(self, folder: PurePosixPath, *paths: str) -> str | None:
        """The first of these that exists. They start at the folder, and their last parts are in lower case."""
        for path in paths:
            wanted = PurePosixPath(posixpath.normpath(folder / path))
            if name := self._folders.get(wanted.parent, {}).get(wanted.name):
                return str(wanted.parent / name)
        return None

    def _text(self, path: PurePosixPath | str) -> str:
        """Of a file that can't be read, the name alone decides, and the first pass says what is wrong."""
        return text_if_readable(self.root / path)[:200_000]

    def _project(self, folder: PurePosixPath) -> PurePosixPath:
        """The repository below the root in which a folder lies, or else the root."""
        return next((each for each in (folder, *folder.parents) if ".git" in self._folders[each]), _TOP)

    def _add(self, agent: Found) -> bool:
        """A file that is already an agent's, under any name, is no agent of its own."""
        if not self._taken.isdisjoint([self._identity(agent.notes), *agent.notes.parents]):
            return False
        self.found.append(agent)
        self._taken |= {self._identity(agent.notes), agent.topics}
        if agent.evidence == Evidence.AGENT:
            self._taken.update(map(self._identity, agent.files))
        return True

    def _identity(self, path: PurePosixPath | str) -> object:
        file = self.root / os.path.expanduser(path)
        status = os.path.exists(file) and file.stat()
        return (status.st_dev, status.st_ino) if status and status.st_ino else os.path.realpath(file)

    def _projects(self) -> Iterator[Found]:
        """Instructions below a project's top are an agent's only if they are too long, alone or with those above."""
        tops: set[PurePosixPath] = set()
        shared: Counter[PurePosixPath] = Counter()  # what each folder takes of a cap for all
        is_vault = os.path.isdir(self.root / ".obsidian")
        for folder, names in self._folders.items():
            if folder.parts and (INNER_FOLDER.fullmatch(folder.name) or not any(map(_INSTRUCTIONS.match, names))):
                continue
            is_top = ".git" in names or tops.isdisjoint(folder.parents)
            for agent in instruction_agents(self.root, folder, is_top=is_top):
                if self.root / folder != Path.home():
                    tops.add(folder)
                total = LOADERS[agent.settings["loader"]].total
                size = len(self._text(agent.notes).encode(errors="replace"))
                if total:
                    shared[folder] = size
                    size += sum(shared[each] for each in folder.parents)
                is_clear = is_top and (".git" in names or not is_vault or total)
                if not (is_clear or agent.notes.name == "MEMORY.md" or size > (total or WHOLE.size or 0)):
                    agent.doubt()
                if self.root / agent.notes not in self._ignored:
                    yield agent

    def _add_by_layout(self, folder: PurePosixPath) -> None:
        names = self._folders[folder]
        lines = [f"{(self.root / folder).as_posix().casefold()}/", *sorted(names)]
        lines += [path for path in ("memory/memory.md", "memories/memory.md") if self._first(folder, path)]
        if (notes := self._first(folder, "memory.md")) and "§" in self._text(notes).split("\n"):
            lines.append("§")
        if not (layout := layout_of(lines)):
            return
        kept = [names[name] for name in sorted(names) if re.fullmatch(layout.kept, name)] or ["MEMORY.md"]
        charter = self._first(folder, *layout.charters.format(name=folder.name.casefold()).split())
        agent = Found(folder.parent if layout.loader == "cline" else folder, folder / kept[0], layout.loader, charter)
        agent.settings |= {key: value.format(folder=folder) for key, value in layout.settings.items()}
        # Claude Code does not load a project's own MEMORY.md unless it is imported.
        is_unloaded = layout.loader == "claude-code" and "charter_budget" in agent.settings
        is_page = layout.loader != "cline" and _ABOUT_MEMORY.search(str(agent.notes.relative_to(self._project(folder))))
        if (is_unloaded or is_page) and repository_of(self.root / folder):
            agent.doubt()
        if layout.topics:
            agent.topics = folder / layout.topics
        for key, name in names.items():
            path = str(folder / name)
            label = name[:-3].lower() if name[:-3].isupper() else name[:-3]
            if name in kept[1:]:
                agent.add("more_notes", label, path)
            elif name not in kept and re.fullmatch(layout.sent, key) and path != charter:
                agent.add("layers", label, path)
        self._add(agent)

    def _add_by_name(self, folder: PurePosixPath, name: str) -> None:
        match = _NOTES.fullmatch(name)
        if not (match or _HANDOVER.fullmatch(name)):
            return
        # In a project, the agent opens such a file itself, and nothing cuts it.
        is_opened = name != "notes.md" and project_of(self.root / folder)
        agent = Found(folder, folder / name, "whole" if is_opened else "")
        if match:
            prefix = (match[1] or "").casefold()
            if prefix not in ("", "agent"):
                agent.name = file_name(prefix).casefold()
            self._weigh(agent, prefix)
            if agent.evidence or not prefix:
                self._add(agent)
        elif _AGENT_WORDS.search(str(agent.notes)) or not folder.parts:
            if not _AGENT_WORDS.search(name):
                agent.doubt()
            self._add(agent)

    def _weigh(self, agent: Found, prefix: str) -> None:
        """Gives it its charter and its evidence."""
        folder = agent.folder
        path = str(agent.notes.relative_to(self._project(folder)))  # a project's name says nothing of its files
        text = self._text(agent.notes)
        charters = [f"{prefix}{end}.md" for end in (" charter", "-charter", "_charter", "")] if prefix else [*_CHARTERS]
        if INNER_FOLDER.fullmatch(folder.name):
            charters.append("../charter.md")
        charter = self._first(folder, *charters)
        has_charter = charter and (not prefix or "charter" in charter.casefold())
        if not (has_charter or _AGENT_TEXT.search(text)):
            is_likely = not prefix and (not folder.parts or any(read_outline(text).logs))
            in_path = (evidence for pattern, evidence in _EVIDENCE if pattern.search(path))
            agent.evidence = next(in_path, Evidence.LIKELY if is_likely else Evidence.NAME)
        # Any project may have instructions, so they are a charter only for notes that they name or that show an agent.
        if not (charter or prefix) and (instructions := self._first(folder, "claude.md", "agents.md")):
            is_named = re.search(rf"(?i)(?<![\w-]){re.escape(agent.notes.name)}", self._text(instructions))
            if is_named or agent.evidence > Evidence.LIKELY:
                agent.evidence = Evidence.AGENT
                if "loader" not in agent.settings:
                    charter = instructions
            else:
                agent.evidence = Evidence.NAME
        agent.set_charter(charter)

    def _adopt(self) -> None:
        best = max((agent.evidence for agent in self.found), default=None)
        # In `Crew/Ada` and `Crew/Bo`, the folder that holds one agent vouches for the other. Its name alone does not.
        crews = set()
        for each in self.found:
            is_sure = "charter" in each.settings or each.topics or not _AGENT_WORDS.search(each.folder.name)
            if each.evidence == Evidence.AGENT and is_sure:
                crews.add((each.notes.parent.parent, each.notes.name.casefold()))
        with_digests = {folder.name.casefold() for folder in self._folders if _DIGESTS.search(folder.parent.name)}
        for agent in self.found:
            notes = agent.notes
            is_in_crew = len(notes.parts) > 2 and (notes.parent.parent, notes.name.casefold()) in crews
            if agent.evidence and (is_in_crew or agent.name in with_digests):
                agent.is_adopted = True
            elif agent.evidence == best:
                # A diary has a log too, and may be the only `notes.md` there is.
                may_be_diary = agent.evidence <= Evidence.LIKELY and _NOTES.fullmatch(notes.name)
                has_sign = _MAY_BE_AGENT_WORDS.search(str(notes)) or _MAY_BE_AGENT_TEXT.search(self._text(notes))
                agent.is_adopted = bool(has_sign or not may_be_diary)

    def _name(self) -> None:
        """In a project, each has the project's name first."""
        taken = set()
        for agent in self.found:
            name = agent.name
            top = self._project(agent.folder)
            if top.parts or project_of(self.root):
                agent.project = top
                project = file_name((self.root / top).name).casefold()
                if name in ("assistant", project):
                    name = project
                elif top.parts:
                    name = f"{project}-{name}"
            agent.name = name[:58]
            if agent.name in taken:
                agent.name = f"{name[:45]}-{agent.settings.get('loader', 'notes').replace('whole', 'notes')}"
            number = 2
            while agent.name in taken:
                agent.name = f"{name[:55]}-{number}"
                number += 1
            taken.add(agent.name)

    def _give_folders(self, agents: list[Found]) -> None:
        """Those of digests and of lessons."""
        digests: set[PurePosixPath] = set()
        for folder, names in self._folders.items():
            # In `digests/weekly`, the inner folder is the one that fills.
            is_outer = not any(map(_NOTE_FILE.match, names)) and any(map(_DIGESTS.search, names))
            if _DIGESTS.search(folder.name) and not is_outer and digests.isdisjoint(folder.parents):
                digests.add(folder)
                name, every = next(kind for word, kind in _PERIODS.items() if word in folder.name.casefold())
                for agent, own in self._owners(agents, folder):
                    label = str(folder) if name in agent.settings.get("layers", ()) else name
                    agent.add("layers", label, {"path": f"{glob.escape(own)}/*.md", "every": every})
            elif _LESSONS.fullmatch(folder.name):
                for agent, own in self._owners(agents, folder):
                    # Deeper in a person's vault, they are lessons in Latin or at the piano.
                    if folder.parent in (*agent.notes.parents, agent.topics) or own != str(folder):
                        agent.add("layers", "lessons", f"{glob.escape(own)}/*.md")
                        agent.settings["search"] = own

    def _owners(self, agents: list[Found], folder: PurePosixPath) -> Iterator[tuple[Found, str]]:
        """The only agent, those that a folder names, or the one in whose folder it lies; each with its part of it."""
        agents = [agent for agent in agents if self._project(agent.folder) == self._project(folder)]
        words = [*re.split(r"[/ _]", str(folder).casefold()), *self._folders[folder]]
        named = [agent for agent in agents if agent.name in words or len(agents) == 1]
        above = [agent for agent in agents if folder.is_relative_to(agent.notes.parent)]
        for agent in named or sorted(above, key=lambda agent: len(agent.notes.parts))[-1:]:
            yield agent, self._first(folder, agent.name) or str(folder)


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
