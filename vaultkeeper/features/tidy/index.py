"""Finds what leads nowhere: index lines, links, pointers and imports; and memory that its runtime can't find."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from vaultkeeper.config.loaders import LOADERS
from vaultkeeper.config.runtimes import claude_memory
from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.escape import LINK_LINE, link_target, unquoted_matches
from vaultkeeper.markdown.frontmatter import read_properties
from vaultkeeper.markdown.links import find_links
from vaultkeeper.note.links import dead_index_lines, index_end, is_indexed, linked_notes, read_pointers
from vaultkeeper.note.model import InFile, Move, ToArchive
from vaultkeeper.note.passages import addresses, read_passages
from vaultkeeper.note.put_in import place_key
from vaultkeeper.note.take_out import between
from vaultkeeper.report import Code, Finding, Problem, Proposal
from vaultkeeper.snapshot import AgentSnapshot, Snapshot
from vaultkeeper.sources.guarded_files import followed_to, guarded_files, is_reported, note_name, topic_files
from vaultkeeper.sources.loading import instructions, is_left_behind, project_of
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import AgentHistory, History
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.notes import Notes
from vaultkeeper.vault.reading import decode_leniently, read_bytes
from vaultkeeper.wording import counted, excerpt, listed

_IMPORTING = ("claude.md", "claude.local.md")
_POINTER = 'the line that starts "Read when needed"'
_MARKUP = re.compile(r"[\[\]<>%`]")


def read(locked: Locked, agents: Sequence[AgentSnapshot]) -> list[Finding]:
    """Whether a link leads anywhere can only be read, so the findings are made here."""
    found: list[Finding] = []
    vault = locked.vault
    seen = {each.agent.notes for each in agents}
    for each in agents:
        if not each.notes or each.agent.paused:
            continue
        text = each.notes.text
        past = locked.history.of(each.agent)
        if each.agent.is_index:
            found += _unlisted(vault, each, each.notes)
            found += _dead_index_lines(vault, each, text, past)
        found += _lost_imports(vault, each)
        if is_left_behind(vault, each.agent):
            found.append(_left_behind(vault, each))
        found += _dead_archive_links(vault, each, text, past)
        found += _dead_pointers(locked, each, each.agent.notes, text)
        if each.charter.path and each.charter.path not in seen:
            seen.add(each.charter.path)
            found += _dead_pointers(locked, each, each.charter.path, each.charter.text or "")
    return found


def check(snapshot: Snapshot, history: History, now: float) -> Iterator[Finding]:
    """A missing topic note may have been reported as a loss since it was read."""
    for finding in snapshot.part(read):
        if isinstance(finding, Problem) and finding.code == "durable_lost":
            kind, _, name = finding.subject.partition(" ")
            if kind == "topic" and is_reported(name, history):
                continue
        yield finding


def _unlisted(vault: Vault, snapshot: AgentSnapshot, notes: Notes) -> Iterator[Finding]:
    agent = snapshot.agent
    lines = {}
    for path in topic_files(vault, agent):
        name = posixpath.basename(path)
        if not is_indexed(name, notes.text) and (line := _index_line(name, _text(vault, path, agent.implied_search))):
            lines[name] = line
    if not lines:
        return
    title = f"the index has no line for {listed([*lines])}"
    advice = f"Claude Code opens a topic file only by its line in {agent.notes}. Add one, or delete the file."
    problem = Problem("structure", "warning", agent.name, "(not indexed)", title, advice, len(lines), agent.notes)
    yield problem
    if not agent.rotate:
        return
    place = InFile(agent.notes, ["## Topic files"])  # a heading keeps the line out of a log above it
    if end := index_end(notes.text, notes.outline):
        passages = read_passages(notes.text)
        above = [each.text for each in between(passages, 0, end)[-1].ancestors()]
        place = InFile(agent.notes, above, [place_key(each) for each in between(passages, end, len(notes.text))[:1]])
    for name, line in lines.items():
        moves = (Move(agent.name, None, (), place, lines=line),)
        label = f"Add a line for {name} to the index."
        proposal = Proposal("index_topic", agent.name, agent.notes, label, line, -len(line), False, problem.id)
        yield proposal._replace(done=f"Added {name} to the index", noun="line", moves=moves)


def _dead_index_lines(vault: Vault, snapshot: AgentSnapshot, text: str, history: AgentHistory) -> Iterator[Finding]:
    agent = snapshot.agent
    lost = {note_name(path) for path, file in guarded_files(history).items() if file.has_loss}  # a problem of its own
    folder = posixpath.dirname(agent.notes)
    targets = [each for each in linked_notes(text) if note_name(each) not in lost and _is_dead(vault, each, folder)]
    if not targets:
        return
    title = f"the index leads to {counted(len(targets), 'missing file')}: {listed(targets)}"
    advice = f"Put back what was deleted by mistake, or correct {agent.notes}."
    problem = Problem("structure", "warning", agent.name, "(dead links)", title, advice, len(targets), agent.notes)
    yield problem
    if not agent.rotate:
        return
    dead = {line: target for target, line in dead_index_lines(text, targets)}
    address = addresses(read_passages(text))
    for passage, key in address.items():
        line = passage.text
        if line in dead and not (passage.is_fixed or passage.children):
            staying = [address[each] for each in passage.ancestors()]
            moves = (Move(agent.name, agent.notes, [key], ToArchive("the index"), staying),)
            label = f"Archive the index line for {dead.pop(line)}, which is gone."
            proposal = Proposal("archive", agent.name, agent.notes, label, line.strip(), len(line), False, problem.id)
            yield proposal._replace(done="Archived an index line that led nowhere", noun="line", moves=moves)


def _dead_pointers(locked: Locked, snapshot: AgentSnapshot, source: str, text: str) -> Iterator[Problem]:
    """Obsidian rewrites a link when its note moves, to a path from here, from the vault's top, or a bare name."""
    vault = locked.vault
    folder = posixpath.dirname(source)
    for pointer in read_pointers(text):
        if not _is_dead(vault, pointer.path, folder, vault.archive(snapshot.agent).folder):
            continue
        name = pointer.file_name
        paths = []
        for agent in vault.config.agents:  # they may share a charter
            paths.append(followed_to(locked.history.of(agent), note_name(name)))
            paths += [f"{archive.folder}/{name}" for archive in vault.archives(agent)]
        cost = f"{source} points to {pointer.path}, so the agent can't reach what was moved there."
        if found := [path for path in paths if path and vault.exists(path)]:
            right = os.path.relpath(vault.root / found[0], vault.root / folder).replace(os.sep, "/")
            title = f"the pointer to {name} is out of date after a move"
            advice = f"{cost} Nothing is lost. In {_POINTER}, change the path to {right}."
            yield snapshot.problem("moved", f"topic {name}", title, advice, link=source)
        else:
            title = f"the topic note {name} is missing"
            advice = f"{cost} Restore it from the trash or a backup, or correct or delete {_POINTER}."
            yield snapshot.problem("durable_lost", f"topic {name}", title, advice, link=source)


def _dead_archive_links(vault: Vault, snapshot: AgentSnapshot, text: str, history: AgentHistory) -> Iterator[Problem]:
    """A guarded note that was deleted has a problem of its own."""
    agent = snapshot.agent
    for line in unquoted_matches(LINK_LINE, text):
        for link in find_links(line[0]):
            name = note_name(link.path)
            if vault.exists(link_target(link.path) + ".md") or vault.exists(f"{vault.archive(agent).folder}/{name}.md"):
                continue
            path = followed_to(history, name)
            if name in map(note_name, guarded_files(history)) or (path and not vault.exists(path)):
                continue
            title = f"the link to {link.path} leads nowhere"
            advice = "Older entries can't be recalled. Restore that note from a backup, or correct the link."
            if right := link_target(path):
                advice = f"Nothing is lost, as that note has moved. In the link, change the path to {right}."
            code: Code = "moved" if path else "durable_lost"
            yield snapshot.problem(code, f"link {link.path}", title, advice, link=agent.notes)


def _lost_imports(vault: Vault, snapshot: AgentSnapshot) -> Iterator[Problem]:
    """A CLAUDE.md is written for Claude Code, whatever loader the agent has."""
    loader = snapshot.agent.runtime
    files = snapshot.loaded
    if not (loader and loader.hops):
        loader = LOADERS["claude-code"]
        names = [posixpath.basename(each.path or "").casefold() for each in snapshot.readings.values()]
        files = instructions(vault, snapshot.agent, loader) if set(names) & set(_IMPORTING) else []
    for file in files:
        for target, exists in file.lost_imports.items():
            title = f"{file.path} imports @{target}, which does not exist"
            step = "Correct the path, which starts from that file's folder, or remove the import."
            if exists:
                title = f"{file.path} imports @{target}, which is more than {loader.hops} imports deep"
                step = "Import it from a file nearer the top."
            advice = f"{loader.name} leaves it out and says nothing. {step}"
            subject = f"{file.path} @{target}"
            yield snapshot.problem("structure", subject, title, advice, severity="warning", link=file.path)


def _left_behind(vault: Vault, snapshot: AgentSnapshot) -> Problem:
    step = "Its `autoMemoryEnabled` is false. Switch that on, or remove the agent."
    if memory := claude_memory(project_of(vault, snapshot.agent)):
        step = (
            f"It looks in {memory.parent}, as happens when a project is moved or renamed. "
            "Move the files of the old memory there, and correct `notes`."
        )
    title = f"Claude Code does not read {snapshot.agent.notes} in this project"
    return snapshot.problem("moved", "(left behind)", title, step)


def _is_dead(vault: Vault, target: str, *folders: str) -> bool:
    """From each of these folders, and from the top of the vault."""
    return not any(vault.exists(posixpath.join(folder, target)) for folder in (*folders, ""))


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


def _text(vault: Vault, path: str, setting: str | None) -> str:
    try:
        return decode_leniently(read_bytes(vault.locate_source(path, setting), path))
    except NoteError:
        return ""  # it exists, which is all that is checked; its text would only add a title
