"""`recall` for a vault.

The moved and archived passages that a message is about, for the prompt of that one turn.
"""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from vaultkeeper.config.settings import Agent
from vaultkeeper.config.trust import UntrustedError
from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.features.recall.index import Results, best_matches, search_index
from vaultkeeper.features.recall.listing import ArchiveListing
from vaultkeeper.language.search_words import Term, index_words, query_terms, topic_terms
from vaultkeeper.markdown.escape import in_layer_tag, without_layer_tags
from vaultkeeper.markdown.text import digest
from vaultkeeper.note.archive import source_link
from vaultkeeper.note.model import OLD_WORDING
from vaultkeeper.sources.guarded_files import guarded_files
from vaultkeeper.sources.layers import searched_files
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import History
from vaultkeeper.wording import cause, printable

if TYPE_CHECKING:
    from vaultkeeper.features.recall.index import Match


def recall_json(vault: Vault, query: str, agent: str | None, limit: int) -> dict[str, Any]:
    """The answer of the command, the Python API and the MCP tool alike."""
    found = search(vault, query, query_terms(query), agent, limit, may_wait=True)
    owners = {each.name: each.owner or each.name for each in vault.config.agents}
    results = [
        hit._replace(text=printable(hit.text.replace("\r", "")), agent=owners.get(hit.agent or "", hit.agent))._asdict()
        for hit in (match.hit for match in found.matches)
    ]
    broken = [f"{vault.config_error}\nThe last good config was used."] if vault.config_error else []
    return {"version": 1, "results": results, "warnings": [*broken, *found.troubles]}


def search(
    vault: Vault, query: str, terms: Sequence[Term], agent: str | None, limit: int, *, may_wait: bool
) -> Results:
    selected = vault.config.select(agent)
    for each in selected:
        vault.locate(vault.following.archive(each).note(""))  # refuses an archive outside the vault that is not trusted
    listing, troubles = _archive_listing(vault, selected)
    for each in vault.config.owners:  # not only the selected, as all share one index
        unsearched = _add_searched(vault, each, listing) if each.search else []
        troubles += unsearched if each in selected else []
    _add_followed(vault, listing)
    names = [name for each in selected for name in (each.name, source_link(each.notes))] if agent else []
    found = search_index(
        vault.state.folder / "recall.sqlite",
        listing,
        lambda index: best_matches(index, query, terms, names, limit),
        may_wait=may_wait,
    )
    return found._replace(troubles=[*troubles, *found.troubles])


def _archive_listing(vault: Vault, selected: Sequence[Agent]) -> tuple[ArchiveListing, list[str]]:
    """With what could not be added."""
    archives = [(agent, archive) for agent in vault.config.agents for archive in vault.archives(agent)]
    owners: dict[str, str] = {}
    for agent, archive in archives:
        folder = archive.folder.casefold()
        owners[folder] = f"{owners.get(folder, '')}\n{agent.name}".strip()
    listing = ArchiveListing(vault.root, vault.config.archive, owners)
    troubles = []
    for agent, archive in archives:
        if archive.root != vault.config.archive and vault.exists(archive.folder):
            try:
                vault.locate(archive.note(""))
            except UntrustedError as error:
                if agent in selected:
                    troubles.append(str(error))
            else:
                listing.add_archive(archive.folder)
    return listing, troubles


def _add_followed(vault: Vault, listing: ArchiveListing) -> None:
    """The notes that were moved out of the archive."""
    history = History.load(vault.state)
    for agent in vault.config.agents:
        for path, file in guarded_files(history.of(agent)).items():
            if file.is_ours and file.was_moved and not vault.is_archived(path):
                real = (vault.root / path).resolve()
                if real.is_relative_to(vault.root) and real.is_file():
                    listing.add_searched(path, agent.name)


def _add_searched(vault: Vault, agent: Agent, listing: ArchiveListing) -> list[str]:
    """Gives what could not be added."""
    paths, troubles = searched_files(vault, agent)
    for path, setting in paths.items():
        try:
            vault.locate_source(path, setting)
        except UntrustedError as error:
            troubles.append(str(error))
        else:
            listing.add_searched(path, agent.name)
    return troubles


_MOST_CHARS = 2000
_ROOM = _MOST_CHARS - 150  # the rest is for the wrapper
_LONGEST_PASSAGE = 1200
_READ_CHARS = 2000  # of the message
_CANDIDATES = 30
_LEAST_SCORE = 2.3  # one word that a tenth of the passages have
_SURE_SCORE = 10  # about three rare words, however much else the message says
_LEAST_SHARE = 0.5
_WORDS_PER_MENTION = 25
_NEAR_THE_BEST = 0.75
_REMARK = "From your older memory, as the message seems to be about it. It may be out of date."


class Recalled(NamedTuple):
    text: str = ""
    troubles: tuple[str, ...] = ()


def recall_for(vault: Vault, agent: Agent, message: str, session: str | None = None) -> Recalled:
    """A passage is given once in a conversation. It never waits for the index, and never fails the turn."""
    if not (terms := topic_terms(message[:_READ_CHARS])):
        return Recalled()

    try:
        found = search(vault, message[:_READ_CHARS], terms, agent.name, _CANDIDATES, may_wait=False)
    except VaultkeeperError as error:
        return Recalled(troubles=(f"Older memory was not searched. {error}",))
    troubles = (*found.troubles, *(_index_in_background(vault) if found.is_behind else ()))
    sent: list[str] = vault.state.read(_record(agent, session)).get("passages", []) if session else []
    words, text, place, known = {word for term in terms for word in term}, "", "", len(sent)
    for hit, lead_in, *_ in _good_enough(found.matches, terms):
        source = f"From {hit.path}:\n{lead_in}"
        part = ("" if source == place else f"\n{source}") + _most_relevant(hit.text, words) + "\n"
        if digest(hit.text) not in sent and len(text + part) <= _ROOM:
            text, place, sent = text + part, source, [*sent, digest(hit.text)]
    if session and len(sent) > known:
        vault.state.try_write(_record(agent, session), {"passages": sent})
    if text:
        text = in_layer_tag("recalled", without_layer_tags(printable(text.lstrip())), _REMARK)
    return Recalled(text, troubles)


def forget_recalled(vault: Vault, agent: Agent, session: str) -> None:
    vault.state.remove(_record(agent, session))


def _record(agent: Agent, session: str | None) -> str:
    return f"sessions/recalled-{digest(f'{agent.name} {session}')}"


def _good_enough(matches: list["Match"], terms: list[Term]) -> list["Match"]:
    # A retired lesson or an old wording was taken out of the prompt on purpose.
    matches = [each for each in matches if not each.hit.path.endswith(" retired lessons.md")]
    matches = [each for each in matches if each.lead_in != OLD_WORDING]
    least = max(_LEAST_SCORE, _NEAR_THE_BEST * matches[0].score) if matches else 0
    return [
        each
        for each in matches
        if each.score >= least
        and (each.share > _LEAST_SHARE or each.score >= _SURE_SCORE)
        and (len(terms) > 1 or _is_about(each.lead_in + each.hit.text, terms[0]))
    ]


def _is_about(passage: str, term: Term) -> bool:
    """Any word turns up somewhere in a long passage. The index knows endings, so here the first letters count."""
    words = index_words(passage)
    return len(words) <= _WORDS_PER_MENTION * sum(word[:4] == each[:4] for word in words for each in term)


def _most_relevant(passage: str, words: set[str]) -> str:
    """Of a long passage, its first line and the lines from just above the best one."""
    if len(passage) <= _LONGEST_PASSAGE:
        return passage
    lines = passage.split("\n")
    best = max(range(len(lines)), key=lambda number: len(words.intersection(index_words(lines[number]))))
    shown = lines if best < 2 else [lines[0][:100], "…", *lines[best - (len(lines[best - 1]) < 200) :]]
    return "\n".join(shown)[:_LONGEST_PASSAGE] + "…"


def _index_in_background(vault: Vault) -> list[str]:
    import subprocess

    argv = [sys.executable, "-P", "-m", "vaultkeeper", "recall", "", str(vault.root)]
    try:
        nowhere = subprocess.DEVNULL
        subprocess.Popen(argv, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True)
    except OSError as error:
        return [f"The search index could not be built ({cause(error)}). Run `vaultkeeper recall` once."]
    return [
        "The search index is being brought up to date, so this turn may lack some older memory. If this message "
        "stays, run `vaultkeeper recall WORD`, which names the cause."
    ]
