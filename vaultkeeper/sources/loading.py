"""Reads the files that an agent's own runtime loads, in its order.

The places in the loader table are read without trust. Of a file outside the vault only the shape is kept, so none of
its words can reach a note.
"""

import glob
import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from vaultkeeper.config.loaders import ON_DEMAND, WHOLE, LoadedFile, Loader, instruction_file, load
from vaultkeeper.config.runtimes import claude_memory, left_memories, own_place
from vaultkeeper.config.settings import Agent, is_inside
from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.frontmatter import body_start
from vaultkeeper.markdown.imports import imports, mentions
from vaultkeeper.note.budget import Budget, measure
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.git import repository_of
from vaultkeeper.vault.history import AgentHistory
from vaultkeeper.vault.reading import decode_leniently, read_bytes

_ALL_SKILLS = 25_000  # about here, Claude Code leaves the descriptions out
_DESCRIPTION = r"(?m)^description:(.*(?:\n[ \t].*)*)"


def loaded_files(vault: Vault, agent: Agent, notes: str | None = None) -> list[LoadedFile]:
    """Empty for an agent with no loader. `notes` is the text of its notes, if that is at hand."""
    if not (loader := agent.runtime):
        return []
    whole = instructions(vault, agent, loader)
    if not any(file.path == agent.notes for file in whole):
        known = {agent.notes: notes}
        files = load(loader, [_read(vault, path, loader, known.get(path)) for path in _paths(vault, agent, loader)])
        if read_instead(agent, files):
            files[-1] = files[-1]._replace(limit=Budget(0, agent.unit))
        return whole + files
    memory = claude_memory(project_of(vault, agent)) if loader.index_name else None
    if memory and os.path.isfile(memory):
        text = Budget(0, skips_comments=True).counted(text_if_readable(memory))
        shape = re.sub(r"\S", "x", text)
        whole += load(loader, [LoadedFile(_name(vault, agent, memory), shape, len(text))])
    return whole


def instructions(vault: Vault, agent: Agent, loader: Loader) -> list[LoadedFile]:
    """The files that the loader sends whole, with all that they import."""
    if not loader.instructions:
        return []
    users = _matches([own_place("~")], [str(own_place(each)) for each in loader.user_files])
    folders = _folders(vault, agent, loader)
    paths = [] if loader.reads_above else [each for each in _matches(folders, loader.instructions) if each not in users]
    if not (loader.borrows_only_if_none and any(each.name.startswith("CLAUDE.") for each in paths)):
        paths += _matches(folders, loader.borrows)
    project = repository_of(folders[-1]) or vault.root
    waiting = [(path, 0) for path in users + paths]
    seen = {path.resolve() for path, _ in waiting}
    files = {}
    for path, hops in waiting:  # it grows meanwhile
        name = _name(vault, agent, path)
        is_ours = is_inside(name) and not name.startswith("~") and path.resolve().is_relative_to(project)
        text = text_if_readable(path) if is_ours or not hops else ""
        lost = {}
        for target in mentions(text) if loader.hops else ():
            imported = Path(os.path.normpath(path.parent / os.path.expanduser(target)))
            if os.path.isfile(imported) and imported.resolve() not in seen:
                if hops < loader.hops:
                    seen.add(imported.resolve())
                    waiting.append((imported, hops + 1))
                else:
                    lost[target] = True
            # A file in the home folder is each person's own, and may be absent.
            elif not os.path.exists(imported) and target in imports(text) and not target.startswith("~"):
                lost[target] = False
        if _is_always_loaded(path, text, is_imported=bool(hops)):
            size = len(text) or os.path.getsize(path)
            text = Budget(0, skips_comments=loader.skips_comments).counted(text)
            file = LoadedFile(name, text, len(text) or size, lost_imports=lost)
            files[name] = file if is_ours else LoadedFile(name, "", file.size)
    return list(files.values())


def descriptions(vault: Vault, agent: Agent) -> Iterator[LoadedFile]:
    """One part for each kind, such as the skills."""
    loader = agent.runtime
    if not loader:
        return
    for pattern, longest in loader.described.items():
        size = 0
        patterns = [pattern, str(own_place(f"~/{pattern}"))]
        for path in _matches(_folders(vault, agent, loader), patterns):
            text = text_if_readable(path)
            if (found := re.search(_DESCRIPTION, text[: body_start(text)])) and _is_always_loaded(path, text):
                size += len(f"- {path.stem}: \n") + len(found[1].strip()[:longest])
        if size:
            size = min(size, _ALL_SKILLS) if longest else size
            yield LoadedFile(f"the descriptions of {pattern.split('/')[1]}", "", size)


def project_of(vault: Vault, agent: Agent) -> Path:
    """The folder in which its runtime is started, as far as its files show."""
    for path in (agent.notes, agent.charter or ""):
        if found := instruction_file(path):
            return Path(os.path.normpath(vault.root / found[1]))
    return (vault.root / agent.notes).parent if is_inside(agent.notes) else vault.root


def is_left_behind(vault: Vault, agent: Agent) -> bool:
    """Whether the notes are a memory of Claude Code's, but not the one that it reads in their project."""
    if not agent.is_index:
        return False
    notes = (vault.root / agent.notes).resolve()
    memories = own_place("~/.claude/projects").resolve()
    project = project_of(vault, agent)
    if not notes.is_relative_to(memories) or memories.is_relative_to(project):  # the user's charter names no project
        return False
    if not instruction_file(agent.charter or ""):
        return notes in map(Path.resolve, left_memories(project))
    memory = claude_memory(project)
    return not memory or memory.resolve() != notes


def read_instead(agent: Agent, files: Sequence[LoadedFile]) -> str | None:
    """The file that takes the place of the notes, where a loader reads only one from each folder."""
    if agent.runtime and agent.runtime.reads_above:
        for file in files[:-1]:
            if posixpath.dirname(file.path) == posixpath.dirname(agent.notes):
                return file.path
    return None


def with_room(vault: Vault, agent: Agent) -> Agent:
    """The agent, with the budget that its loader has for the notes among its other files."""
    loader = agent.runtime
    if not loader or (rule := loader.rule_for(agent.notes)).beyond != "cuts":
        return agent
    if agent.is_index and not is_inside(agent.notes):  # nothing imports its own memory
        return agent
    files = loaded_files(vault, agent, "")
    own = next(file for file in files if file.path == agent.notes)
    if not own.limit:
        # The limits that the loader's name had set give way. The owner's own stay.
        if agent.budget == rule.size and WHOLE.size:
            agent = agent._replace(budget=WHOLE.size)
        if agent.max_lines == rule.max_lines:
            agent = agent._replace(max_lines=None)
        return agent._replace(is_loaded_whole=True)
    # Notes that are passed over would not arrive however short they were.
    if loader.total and not read_instead(agent, files):
        return agent._replace(room=max(own.limit.size, 1))
    return agent


def are_notes_awaited(vault: Vault, agent: Agent, history: AgentHistory) -> bool:
    """Whether the runtime is there and has yet to write them for the first time."""
    loader = agent.runtime
    if not loader or posixpath.basename(agent.notes) != loader.writes_later or "notes" in history.layers_seen:
        return False
    return not os.path.lexists(vault.root / agent.notes) and len(_paths(vault, agent, loader)) > 1


def _paths(vault: Vault, agent: Agent, loader: Loader) -> list[str]:
    """The notes, among the other files that share the loader's limits."""
    folder, name = posixpath.split(agent.notes)

    def first_present(*names: str) -> list[str]:
        paths = [posixpath.normpath(posixpath.join(folder, each)) for each in names]
        return list(filter(vault.exists, paths))[:1]

    paths = []
    place = next((each for each in loader.reads if each.casefold() == name.casefold()), None)
    if loader.reads and (place or not agent.owner):
        for each in loader.reads:
            paths += [agent.notes] if each == (place or loader.reads[-1]) else first_present(each)
        return paths
    if names := loader.reads_above:
        for steps in range(_depth_in_repository(vault.root / folder), 0, -1):
            paths += first_present(*("../" * steps + each for each in names))
        if name in names:
            paths += first_present(*names[: names.index(name)])
    return [*paths, agent.notes]


def _depth_in_repository(folder: Path) -> int:
    """How far it is below the git root; 0 outside a repository."""
    for depth, each in enumerate((folder, *folder.parents)):
        if os.path.lexists(each / ".git"):
            return depth
    return 0


def _folders(vault: Vault, agent: Agent, loader: Loader) -> list[Path]:
    """Those in which the loader looks, down to the project's own."""
    project = project_of(vault, agent)
    above = project.parents if loader.leaves_repository else project.parents[: _depth_in_repository(project)]
    return [*reversed(above), project]


def _matches(folders: Iterable[Path], patterns: Sequence[str]) -> list[Path]:
    found = []
    for folder in folders:
        for pattern in patterns:
            found += [folder / each for each in sorted(glob.glob(pattern, root_dir=folder, recursive=True))]
    return list(filter(os.path.isfile, dict.fromkeys(found)))


def _is_always_loaded(path: Path, text: str, *, is_imported: bool = False) -> bool:
    frontmatter = "alwaysApply: true" if is_imported else text[: body_start(text)]
    return not re.search(ON_DEMAND, f"{path.as_posix()}\n{frontmatter}")


def _name(vault: Vault, agent: Agent, path: Path) -> str:
    """As the config spells it, if it does. One file has one name, whatever links lead to it."""
    real = path.resolve()
    for layer in agent.context_layers:
        if layer.path and (vault.root / layer.path).resolve() == real:
            return layer.path
    if real.is_relative_to(vault.root):
        return real.relative_to(vault.root).as_posix()
    return real.as_posix().replace(f"{own_place('~').as_posix()}/", "~/", 1)


def text_if_readable(path: Path) -> str:
    try:
        return decode_leniently(read_bytes(path, path.name))
    except NoteError:
        return ""  # a pass says what is wrong with the files that the config names, and the others count by their bytes


def _read(vault: Vault, path: str, loader: Loader, text: str | None) -> LoadedFile:
    try:
        if text is None:
            text = decode_leniently(read_bytes(vault.locate_source(path), path))
    except NoteError:
        # It takes its share of the total all the same, and is named if it is cut. Its bytes are an upper bound.
        return LoadedFile(path, "", os.path.getsize(vault.root / path) if os.path.isfile(vault.root / path) else 0)
    return LoadedFile(path, text, measure(text, loader.unit or "chars"))
