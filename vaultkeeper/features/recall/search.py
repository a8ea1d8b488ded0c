"""`recall` for a vault, and the moved passages that a message is about, for the prompt of that one turn."""

import datetime
import re
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from vaultkeeper.config.settings import Agent
from vaultkeeper.config.trust import UntrustedError
from vaultkeeper.errors import NoteError, VaultkeeperError
from vaultkeeper.features.recall.index import SUPERSEDES, Hit, SearchIndex, search_index
from vaultkeeper.features.recall.listing import ArchiveListing
from vaultkeeper.features.recall.ranking import rank
from vaultkeeper.features.recall.search_model import SearchModel
from vaultkeeper.language.credentials import masked
from vaultkeeper.language.search_words import CHAT, Message, Term, query_terms, read_message
from vaultkeeper.markdown.escape import in_layer_tag, without_layer_tags
from vaultkeeper.markdown.text import digest
from vaultkeeper.note.archive import source_link
from vaultkeeper.sources.guarded_files import guarded_files
from vaultkeeper.sources.layers import searched_files
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import History
from vaultkeeper.wording import cause, printable

_ROOM = 1850  # of 2,000 characters; the rest is for the wrapper
_READ_CHARS = 2000  # of the message
_CANDIDATES = 60
_MOST_CLAIMS = 200
_RULING_NAME = r"\d{4}-\d\d-\d\d|\b[A-Z]{1,5}-?\d{1,5}\b"  # its date, or an id such as D-12
_CLAIM = rf"(?m)^(.*\b(?i:super[sc]edes|replaces|overrides|revokes)\b.{{0,40}}?({_RULING_NAME}).*)"
_IF_SO = "If this message stays, run `vaultkeeper recall WORD`, which names the cause."
_REMARK = "From your older memory, as the message seems to be about it. It may be out of date."


class Recalled(NamedTuple):
    text: str
    troubles: list[str]


def recall_json(vault: Vault, query: str, agent: str | None, limit: int, *, may_embed: bool = True) -> dict[str, Any]:
    """The answer of the command, the Python API and the MCP tool alike."""
    hits, troubles = _search(vault, _read(query), agent, limit, may_embed=may_embed)
    owners = {each.name: each.owner or each.name for each in vault.config.agents}
    results = []
    for hit in hits:
        under = hit.under
        if hit.is_withdrawn:
            under = ["(Retired, replaced or removed, so it may no longer hold.)", *under]
        result = {"path": hit.path, "date": hit.date, "text": printable(hit.text), "under": printable("\n".join(under))}
        results.append(result | {"agent": owners.get(hit.agent or "", hit.agent)})
    broken = [f"{vault.config_error}\nThe last good config was used."] if vault.config_error else []
    return {"version": 1, "results": results, "warnings": broken + troubles}


def recall_for(vault: Vault, agent: Agent, text: str, session: str | None = None) -> Recalled:
    """A passage is given once in a conversation. It never waits for the index, and never fails the turn."""
    message = _read(text)
    if message.is_small_talk:
        return Recalled("", [])
    try:
        hits, troubles = _search(vault, message, agent.name, _CANDIDATES, is_turn=True)
    except VaultkeeperError as error:
        return Recalled("", [f"Older memory was not searched. {error}"])
    sent: list[int] = vault.state.read(_record(agent, session)).get("passages", []) if session else []
    chosen: list[Hit] = []
    for hit in hits:
        if hit not in chosen and len(_layout([*chosen, hit])) <= _ROOM:
            chosen.append(hit)
    # Only now, or a repeated question would bring ever worse matches.
    chosen = [hit for hit in chosen if hit.key not in sent]
    if not chosen:
        return Recalled("", troubles)
    if session:
        vault.state.try_write(_record(agent, session), {"passages": [*sent, *(hit.key for hit in chosen)]})
    return Recalled(in_layer_tag("recalled", without_layer_tags(printable(_layout(chosen))), _REMARK), troubles)


def _layout(hits: Sequence[Hit]) -> str:
    """By note, the best first, and within each by day and place. No path or heading is repeated."""
    lines = []
    for path in dict.fromkeys(hit.path for hit in hits):
        lines.append(f"\nFrom {path}:")
        shown: list[str] = []
        for hit in sorted(each for each in hits if each.path == path):
            new = [line for depth, line in enumerate(hit.under, 1) if hit.under[:depth] != shown[:depth]]
            if not new and len(shown) > len(hit.under) + 1:  # or it would seem to stand under the last lead-in
                new = ["", *hit.under[-1:]]
            lines += [*new, hit.text]
            shown = [*hit.under, hit.text]
    return "\n".join(lines).lstrip() + "\n"


def forget_recalled(vault: Vault, agent: Agent, session: str) -> None:
    vault.state.remove(_record(agent, session))


def _record(agent: Agent, session: str | None) -> str:
    return f"sessions/recalled-{digest(f'{agent.name} {session}')}"


def _read(text: str) -> Message:
    return read_message(text[:_READ_CHARS], datetime.date.today())


def _search(
    vault: Vault, message: Message, agent: str | None, most: int, *, is_turn: bool = False, may_embed: bool = False
) -> tuple[list[Hit], list[str]]:
    """With its troubles. What it may not wait for is done in the background."""
    selected = vault.config.select(agent)
    for each in selected:
        vault.locate(vault.following.archive(each).note(""))  # refuses an archive outside the vault that is not trusted
    listing, troubles = _listing(vault, selected)
    readers = [name for each in selected for name in (each.name, source_link(each.notes))] if agent else []

    file = vault.state.folder / "recall.sqlite"
    model = None
    if name := vault.config.search_model:
        setting = SearchModel(vault, name)
        model = setting.load(may_download=may_embed)
        if not model:
            troubles.append(f"The search went by words alone, without its model. {setting.fault}")
            if setting.is_untried and not may_embed:
                troubles += _index_in_background(vault)
    if model and may_embed:
        search_index(file, listing, lambda _: [])
        # If another process is at it, or the index can't be kept, the search says so.
        with suppress(VaultkeeperError, sqlite3.Error), vault.state.lock("embedding", 0):
            model.update(file)
    unembedded: list[object] = []

    def search(database: sqlite3.Connection) -> list[Hit]:
        index = SearchIndex(database, readers)
        nearness = {}
        if model and message.terms:
            unembedded[:] = model.unembedded(database)
            nearness = model.nearness(index, message.text)
        return _with_successors(vault, selected, index, rank(index, message, nearness, most, is_turn=is_turn))

    found = search_index(file, listing, search, may_wait=not is_turn)
    troubles += found.troubles
    if found.is_behind:
        troubles.append(f"The search index is being brought up to date, so this turn may lack older memory. {_IF_SO}")
    elif unembedded:
        troubles.append(f"New passages are being embedded, and are searched by words meanwhile. {_IF_SO}")
    if (found.is_behind or unembedded) and not may_embed:
        troubles += _index_in_background(vault)
    return found.hits, troubles


def _with_successors(vault: Vault, agents: Sequence[Agent], index: SearchIndex, hits: Sequence[Hit]) -> list[Hit]:
    """A ruling comes with the line that says that it supersedes it."""
    texts = [hit.text for hit in filter(None, map(index.hit, index.newest(SUPERSEDES, _MOST_CLAIMS)))]
    for agent in agents:
        with suppress(NoteError):  # a turn and a pass report it, as they read it for the prompt
            texts += map(vault.read, filter(None, (agent.notes, agent.charter)))
    memory = "\n".join(texts)
    claims = re.findall(_CLAIM, memory)
    marked = []
    for hit in hits:
        for line, name in claims:
            is_named = name in re.findall(_RULING_NAME, hit.text[:30]) and line not in hit.text
            # A day may have several entries, so the two must also share a word.
            if is_named and (name[0].isalpha() or _telling_terms(line) & _telling_terms(hit.text)):
                claim = masked(line, within=memory)[:300]
                hit = hit._replace(text=f"{hit.text}\n  (Superseded? The memory also says: {claim})")
                break
        marked.append(hit)
    return marked


def _telling_terms(text: str) -> set[Term]:
    return {term for term in query_terms(text) if term.band > CHAT and term.words[0].isalpha()}


def _listing(vault: Vault, selected: Sequence[Agent]) -> tuple[ArchiveListing, list[str]]:
    """All agents share one index, so it has the files of all. The troubles are only those of the selected."""
    owners: dict[str, str] = defaultdict(str)
    for agent in vault.config.agents:
        for archive in vault.archives(agent):
            owners[archive.folder.casefold()] += f"{agent.name}\n"
    listing = ArchiveListing(vault.root, vault.config.archive, owners)
    history = History.load(vault.state)
    troubles = []
    for agent in vault.config.agents:
        paths, unlisted = searched_files(vault, agent) if agent.search and not agent.owner else ({}, [])
        for path, file in guarded_files(history.of(agent)).items():
            if file.is_ours and file.was_moved and not vault.is_archived(path) and vault.exists(path):
                paths[path] = path  # the owner has moved it out of the archive
        for archive in vault.archives(agent):
            try:
                if archive.root != vault.config.archive and vault.exists(archive.folder):
                    vault.locate(archive.note(""))
                    listing.add_archive(archive.folder)
            except UntrustedError as error:
                unlisted.append(str(error))
        for path, setting in paths.items():
            try:
                vault.locate_source(path, setting)
                listing.add_searched(path, agent.name)
            except UntrustedError as error:
                unlisted.append(str(error))
        if agent in selected:
            troubles += unlisted
    return listing, troubles


def _index_in_background(vault: Vault) -> list[str]:
    from vaultkeeper.sources.command import start_own_command

    try:
        start_own_command("recall", "", str(vault.root))
    except OSError as error:
        return [f"The search index could not be built ({cause(error)}). Run `vaultkeeper recall` once."]
    return []
