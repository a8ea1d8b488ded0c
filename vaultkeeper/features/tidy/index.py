"""Follows an index's links to its topic files, a log's link to the archive, and the imports of a CLAUDE.md."""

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
from vaultkeeper.note.links import dead_index_lines, imports, index_end, is_indexed, linked_notes, read_pointers
from vaultkeeper.note.model import InFile, Move, ToArchive
from vaultkeeper.note.passages import addresses, read_passages
from vaultkeeper.note.put_in import place_key
from vaultkeeper.note.take_out import between
from vaultkeeper.report import Finding, Problem, Proposal
from vaultkeeper.snapshot import AgentSnapshot, Snapshot
from vaultkeeper.sources.guarded_files import followed_to, guarded_files, note_name, topic_files
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import AgentHistory, History
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.reading import decode_leniently, read_bytes
from vaultkeeper.wording import counted, excerpt, listed

_IMPORTING = ("claude.md", "claude.local.md")
_DEEPEST_IMPORT = 5
_PLAIN_WORDS = re.compile(r"[\[\]<>%`]")


class References(NamedTuple):
    unlisted: dict[str, str]  # the index line that each topic file lacks, by its path
    dead_links: list[str]  # as the index has them
    dead_imports: list[tuple[str, str]]  # the file, and what it imports
    dead_archive_links: dict[str, str]  # each with the right target, if its note was only renamed


def read(locked: Locked, agents: Sequence[AgentSnapshot]) -> dict[str, References]:
    found = {}
    for each in agents:
        if each.notes and not each.agent.paused:
            vault, agent, text = locked.vault, each.agent, each.notes.text
            past = locked.history.of(agent)
            index = _index(vault, agent, text, past)
            found[agent.name] = References(*index, _imports(vault, each), _archive_links(vault, each, text, past))
    return found


def check(snapshot: Snapshot, history: History, now: float) -> Iterator[Finding]:
    found = snapshot.part(read)
    for each in (each for each in snapshot.agents if each.agent.name in found):
        unlisted, dead_links, dead_imports, dead_archive_links = found[each.agent.name]
        if unlisted:
            yield from _unlisted(each, unlisted)
        if dead_links:
            yield from _dead_links(each, dead_links)
        for path, target in dead_imports:
            title = f"{path} imports @{target}, which does not exist"
            advice = "Claude Code leaves it out and says nothing. Correct the path, or remove the import."
            yield each.problem("structure", f"{path} @{target}", title, advice, severity="warning", link=path)
        for target, right in dead_archive_links.items():
            title = f"the link to {target} leads nowhere"
            if right:
                advice = f"Nothing is lost, as that note has moved. In the link, change the path to {right}."
                yield each.problem("moved", f"link {target}", title, advice, link=each.agent.notes)
            else:
                advice = "Older entries can't be recalled. Restore that note from a backup, or correct the link."
                yield each.problem("durable_lost", f"link {target}", title, advice, link=each.agent.notes)


def _archive_links(vault: Vault, snapshot: AgentSnapshot, text: str, history: AgentHistory) -> dict[str, str]:
    """A guarded note that was deleted has a problem of its own, and so has a pointer to any missing note."""
    agent, dead = snapshot.agent, {}
    archive = vault.archive(agent).folder
    for line in unquoted_matches(LINK_LINE, text):
        for link in find_links(line[0]):
            name = note_name(link.path)
            if vault.exists(link_target(link.path) + ".md") or vault.exists(f"{archive}/{name}.md"):
                continue
            path = followed_to(history, name)
            if name not in map(note_name, guarded_files(history)) and (not path or vault.exists(path)):
                dead[link.path] = link_target(path)
    for source, source_text in ((agent.notes, text), (snapshot.charter.path or "", snapshot.charter.text or "")):
        folder = posixpath.dirname(source)
        for pointer in read_pointers(source_text):
            path = followed_to(history, note_name(pointer.path))
            leads_there = any(vault.exists(posixpath.join(at, pointer.path)) for at in (folder, "", archive))
            if path and vault.exists(path) and not leads_there:
                dead[pointer.path] = os.path.relpath(vault.root / path, vault.root / folder).replace(os.sep, "/")
    return dead


def _index(vault: Vault, agent: Agent, text: str, history: AgentHistory) -> tuple[dict[str, str], list[str]]:
    if agent.loader != "claude-code" or posixpath.basename(agent.notes).casefold() != "memory.md":
        return {}, []
    folder = posixpath.dirname(agent.notes)
    # Some write their links from the top of the project.
    dead = [e for e in linked_notes(text) if not any(vault.exists(posixpath.join(at, e)) for at in (folder, ""))]
    lost = {posixpath.basename(path) for path, file in guarded_files(history).items() if file.has_loss}
    dead = [target for target in dead if posixpath.basename(target) not in lost]  # these have a problem of their own
    unlisted = (path for path in topic_files(vault, agent) if not is_indexed(posixpath.basename(path), text))
    lines = {path: _index_line(path, _text(vault, path, agent.implied_search)) for path in unlisted}
    return {path: line for path, line in lines.items() if line}, dead


def _index_line(path: str, text: str) -> str:
    """Empty for a note that is no topic file."""
    name, properties = posixpath.basename(path), read_properties(text)
    if "vaultkeeper" in properties or name.casefold() in _IMPORTING or re.match(r"\d{4}-\d\d-\d\d\.md", name):
        return ""
    title, about = (excerpt(_PLAIN_WORDS.sub("", str(properties.get(e) or "")), 100) for e in ("name", "description"))
    link = f"- [{title or _PLAIN_WORDS.sub('', name[:-3])}]({re.sub(r'[ ()#%<>]', lambda sign: quote(sign[0]), name)})"
    return f"{link} - {about}" if about else link


def _imports(vault: Vault, snapshot: AgentSnapshot) -> list[tuple[str, str]]:
    readings = snapshot.readings.values()
    files = {e.path: e.text or "" for e in readings if e.path and posixpath.basename(e.path).casefold() in _IMPORTING}
    dead, seen = [], set(files)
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
    agent, names = snapshot.agent, [*map(posixpath.basename, lines)]
    title = f"the index has no line for {listed(names)}"
    advice = f"Claude Code opens a topic file only by its line in {agent.notes}. Add one, or delete the file."
    problem = snapshot.problem("structure", "(not indexed)", title, advice, severity="warning", weight=len(lines))
    yield problem._replace(link=agent.notes)
    if not agent.rotate:
        return
    place = _end_of_index(snapshot)
    for name, line in zip(names, lines.values(), strict=True):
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
