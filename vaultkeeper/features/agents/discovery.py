"""Finds the agents of a vault, tells them from a person's own notes, and drafts the config that `init` writes."""

import glob
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from vaultkeeper.config.editing import scalar
from vaultkeeper.config.loaders import LOADERS
from vaultkeeper.features.agents.layouts import (
    Evidence,
    Found,
    Tree,
    instruction_agents,
    name_for,
    runtime_agent,
)
from vaultkeeper.markdown.escape import file_name
from vaultkeeper.note.outline import read_outline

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


def discover(root: Path, on_error: Callable[[OSError], None]) -> list[Found]:
    """Those that are adopted come first."""
    tree = Tree(root, on_error)
    found = _without_repeats(tree, [each for folder in tree.folders if (each := runtime_agent(tree, folder))], [])
    found += _without_repeats(tree, [each for folder in tree.folders for each in _by_name(tree, folder)], found)
    instructions = [each for folder in tree.folders for each in instruction_agents(tree, folder)]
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
            agent = Found(name_for(folder) if prefix in ("", "agent") else file_name(prefix).casefold(), path)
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
            yield Found(name_for(folder), path, Evidence.AGENT if _AGENT_WORDS.search(name) else Evidence.LIKELY)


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


def draft_config(agents: list[Found]) -> str:
    lines = (line for agent in agents for line in _agent(agent, has_examples=agent is agents[0]))
    return _HEAD + "".join(f"  {line}\n" for line in lines)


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
