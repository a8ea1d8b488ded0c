"""Follows an index's links to its topic files, links and pointers to the archive, and the imports of a CLAUDE.md."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote

from vaultkeeper.config.settings import Agent
from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.archive_link import LINK_LINE, unquoted_matches
from vaultkeeper.markdown.escape import link_target
from vaultkeeper.markdown.frontmatter import read_properties
from vaultkeeper.markdown.links import find_links
from vaultkeeper.note.links import (
    Pointer,
    dead_index_lines,
    imports,
    index_end,
    is_indexed,
    linked_notes,
    read_pointers,
)
from vaultkeeper.note.model import InFile, Move, ToArchive
from vaultkeeper.note.passages import addresses, read_passages
from vaultkeeper.note.put_in import place_key
from vaultkeeper.note.take_out import between
from vaultkeeper.report import Code, Finding, Problem, Proposal
from vaultkeeper.snapshot import AgentSnapshot, Snapshot
from vaultkeeper.sources.guarded_files import followed_to, guarded_files, is_reported, note_name, topic_files
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import AgentHistory, History
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.reading import decode_leniently, read_bytes
from vaultkeeper.wording import counted, excerpt, listed

_IMPORTING = ("claude.md", "claude.local.md")
_DEEPEST_IMPORT = 5
_POINTER = 'the line that starts "Read when needed"'
_MARKUP = re.compile(r"[\[\]<>%`]")


class _DeadPointer(NamedTuple):
    source: str
    pointer: Pointer
    right: str  # the path that would reach its note; empty if that is gone


class _References(NamedTuple):
    unlisted: dict[str, str]  # the index line that each topic file lacks, by its name
    dead_index_links: list[str]
    dead_imports: list[tuple[str, str]]  # the file, and what it imports
    dead_archive_links: dict[str, str]  # each with the right target, if its note was only renamed
    dead_pointers: list[_DeadPointer]


def read(locked: Locked, agents: Sequence[AgentSnapshot]) -> dict[str, _References]:
    found = {}
    vault = locked.vault
    seen = {each.agent.notes for each in agents}
    for each in agents:
        agent = each.agent
        if not each.notes or agent.paused:
            continue
        text = each.notes.text
        past = locked.history.of(agent)
        pointers = [*_dead_pointers(locked, agent, agent.notes, text)]
        if each.charter.path and each.charter.path not in seen:
            seen.add(each.charter.path)
            pointers += _dead_pointers(locked, agent, each.charter.path, each.charter.text or "")
        index = _index(vault, agent, text, past)
        found[agent.name] = _References(
            *index, _imports(vault, each), _archive_links(vault, agent, text, past), pointers
        )
    return found


def check(snapshot: Snapshot, history: History, now: float) -> Iterator[Finding]:
    for each in snapshot.agents:
        found = snapshot.part(read).get(each.agent.name)
        if not found:
            continue
        if found.unlisted:
            yield from _unlisted(each, found.unlisted)
        if found.dead_index_links:
            yield from _dead_links(each, found.dead_index_links)
        for path, target in found.dead_imports:
            title = f"{path} imports @{target}, which does not exist"
            advice = "Claude Code leaves it out and says nothing. Correct the path, or remove the import."
            yield each.problem("structure", f"{path} @{target}", title, advice, severity="warning", link=path)
        for target, right in found.dead_archive_links.items():
            advice = "Older entries can't be recalled. Restore that note from a backup, or correct the link."
            if right:
                advice = f"Nothing is lost, as that note has moved. In the link, change the path to {right}."
            title = f"the link to {target} leads nowhere"
            code: Code = "moved" if right else "durable_lost"
            yield each.problem(code, f"link {target}", title, advice, link=each.agent.notes)
        for source, pointer, right in found.dead_pointers:
            name = pointer.file_name
            cost = f"{source} points to {pointer.path}, so the agent can't reach what was moved there."
            if right:
                title = f"the pointer to {name} is out of date after a move"
                advice = f"{cost} Nothing is lost. In {_POINTER}, change the path to {right}."
                yield each.problem("moved", f"topic {name}", title, advice, link=source)
            elif not is_reported(name, history):
                advice = f"{cost} Restore it from the trash or a backup, or correct or delete {_POINTER}."
                yield each.problem(
                    "durable_lost", f"topic {name}", f"the topic note {name} is missing", advice, link=source
                )


def _dead_pointers(locked: Locked, agent: Agent, source: str, text: str) -> Iterator[_DeadPointer]:
    """Obsidian rewrites a link when its note moves, to a path from here, from the vault's top, or a bare name."""
    vault = locked.vault
    folder = posixpath.dirname(source)
    for pointer in read_pointers(text):
        if _leads_somewhere(vault, pointer.path, folder, vault.archive(agent).folder):
            continue
        paths = []
        for each in vault.config.agents:  # they may share a charter
            paths.append(followed_to(locked.history.of(each), note_name(pointer.path)))
            paths += [f"{archive.folder}/{pointer.file_name}" for archive in vault.archives(each)]
        right = next((path for path in paths if path and vault.exists(path)), "")
        if right:
            right = os.path.relpath(vault.root / right, vault.root / folder).replace(os.sep, "/")
        yield _DeadPointer(source, pointer, right)


def _leads_somewhere(vault: Vault, target: str, *folders: str) -> bool:
    """From one of these folders, or from the top of the vault."""
    return any(vault.exists(posixpath.join(folder, target)) for folder in (*folders, ""))


def _archive_links(vault: Vault, agent: Agent, text: str, history: AgentHistory) -> dict[str, str]:
    """A guarded note that was deleted has a problem of its own."""
    dead = {}
    for line in unquoted_matches(LINK_LINE, text):
        for link in find_links(line[0]):
            name = note_name(link.path)
            if vault.exists(link_target(link.path) + ".md") or vault.exists(f"{vault.archive(agent).folder}/{name}.md"):
                continue
            path = followed_to(history, name)
            if name not in map(note_name, guarded_files(history)) and (not path or vault.exists(path)):
                dead[link.path] = link_target(path)
    return dead


def _index(vault: Vault, agent: Agent, text: str, history: AgentHistory) -> tuple[dict[str, str], list[str]]:
    if not agent.is_index:
        return {}, []
    unlisted = {}
    for path in topic_files(vault, agent):
        name = posixpath.basename(path)
        if not is_indexed(name, text) and (line := _index_line(name, _text(vault, path, agent.implied_search))):
            unlisted[name] = line
    lost = {note_name(path) for path, file in guarded_files(history).items() if file.has_loss}
    targets = [target for target in linked_notes(text) if note_name(target) not in lost]  # a loss is its own problem
    return unlisted, [each for each in targets if not _leads_somewhere(vault, each, posixpath.dirname(agent.notes))]


def _index_line(name: str, text: str) -> str:
    """Empty for a note that is no topic file."""
    properties = read_properties(text)
    if "vaultkeeper" in properties or name.casefold() in _IMPORTING or re.match(r"\d{4}-\d\d-\d\d\.md", name):
        return ""
    title = _plain(properties.get("name")) or _MARKUP.sub("", name[:-3])
    target = re.sub(r"[ ()#%<>]", lambda sign: quote(sign[0]), name)
    if about := _plain(properties.get("description")):
        return f"- [{title}]({target}) - {about}"
    return f"- [{title}]({target})"


def _plain(value: object) -> str:
    return excerpt(_MARKUP.sub("", str(value or "")), 100)


def _imports(vault: Vault, snapshot: AgentSnapshot) -> list[tuple[str, str]]:
    files = {}
    for reading in snapshot.readings.values():
        if reading.path and posixpath.basename(reading.path).casefold() in _IMPORTING:
            files[reading.path] = reading.text or ""
    dead = []
    seen = set(files)
    for _ in range(_DEEPEST_IMPORT):
        named = [(path, target) for path, text in files.items() for target in imports(text)]
        files = {}
        for path, target in named:
            real = posixpath.normpath(posixpath.join(posixpath.dirname(path), os.path.expanduser(target)))
            if not vault.exists(real):
                # A file in the home folder is each person's own, and may well be absent.
                if not target.startswith("~"):
                    dead.append((path, target))
            elif real not in seen and real.lower().endswith(".md"):
                seen.add(real)
                files[real] = _text(vault, real)
    return dead


def _text(vault: Vault, path: str, setting: str | None = None) -> str:
    try:
        return decode_leniently(read_bytes(vault.locate_source(path, setting), path))
    except NoteError:
        return ""  # it exists, which is all that is checked; its text would only add a title, or more to follow


def _unlisted(snapshot: AgentSnapshot, lines: dict[str, str]) -> Iterator[Problem | Proposal]:
    agent = snapshot.agent
    title = f"the index has no line for {listed([*lines])}"
    advice = f"Claude Code opens a topic file only by its line in {agent.notes}. Add one, or delete the file."
    problem = snapshot.problem("structure", "(not indexed)", title, advice, severity="warning", weight=len(lines))
    yield problem._replace(link=agent.notes)
    if not agent.rotate:
        return
    place = _end_of_index(snapshot)
    for name, line in lines.items():
        moves = (Move(agent.name, None, (), place, lines=line),)
        label = f"Add a line for {name} to the index."
        proposal = Proposal("index_topic", agent.name, agent.notes, label, line, -len(line), False, problem.id)
        yield proposal._replace(done=f"Added {name} to the index", noun="line", moves=moves)


def _end_of_index(snapshot: AgentSnapshot) -> InFile:
    assert snapshot.notes
    text = snapshot.notes.text
    passages = read_passages(text)
    end = index_end(text, snapshot.notes.outline)
    if not end:  # a heading keeps the line out of a log above it
        return InFile(snapshot.agent.notes, ["## Topic files"])
    above = [each.text for each in between(passages, 0, end)[-1].ancestors()]
    return InFile(snapshot.agent.notes, above, [place_key(each) for each in between(passages, end, len(text))[:1]])


def _dead_links(snapshot: AgentSnapshot, targets: list[str]) -> Iterator[Problem | Proposal]:
    assert snapshot.notes
    agent = snapshot.agent
    title = f"the index leads to {counted(len(targets), 'missing file')}: {listed(targets)}"
    advice = f"Put back what was deleted by mistake, or correct {agent.notes}."
    problem = snapshot.problem("structure", "(dead links)", title, advice, severity="warning", weight=len(targets))
    yield problem._replace(link=agent.notes)
    if not agent.rotate:
        return
    dead = {line: target for target, line in dead_index_lines(snapshot.notes.text, targets)}
    address = addresses(read_passages(snapshot.notes.text))
    for passage, key in address.items():
        line = passage.text
        if line in dead and not (passage.is_fixed or passage.children):
            staying = [address[each] for each in passage.ancestors()]
            moves = (Move(agent.name, agent.notes, [key], ToArchive("the index"), staying),)
            label = f"Archive the index line for {dead.pop(line)}, which is gone."
            proposal = Proposal("archive", agent.name, agent.notes, label, line.strip(), len(line), False, problem.id)
            yield proposal._replace(done="Archived an index line that led nowhere", noun="line", moves=moves)
