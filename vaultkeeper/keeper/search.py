"""`recall` for a vault."""

from collections.abc import Sequence
from typing import Any

from vaultkeeper.keeper.guarded import guarded_files
from vaultkeeper.keeper.history import History
from vaultkeeper.memory.archive import source_link
from vaultkeeper.memory.search_words import Term, query_terms
from vaultkeeper.sources.layers import searched_files
from vaultkeeper.vault.archive_listing import ArchiveListing
from vaultkeeper.vault.config.settings import Agent
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.recall import Results, search_index
from vaultkeeper.vault.search_ranking import best_matches
from vaultkeeper.vault.trust import UntrustedError
from vaultkeeper.wording import printable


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
