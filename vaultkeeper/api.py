"""The Python API. Warnings go to the standard logger "vaultkeeper", which prints them by default."""

import logging
import os
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypedDict, cast

from vaultkeeper.errors import VaultkeeperError as VaultkeeperError

_logger = logging.getLogger("vaultkeeper")


@dataclass(frozen=True, kw_only=True)
class Context:
    """An agent's memory, ready for a prompt."""

    text: str
    agent: str
    model: str | None
    effort: str | None
    warnings: tuple[str, ...]
    """Each cut, and each layer that gave nothing."""


@dataclass(frozen=True, kw_only=True)
class Passage:
    """An archived entry, a retired lesson, or a piece of a topic note or of a searched note."""

    text: str
    path: str
    date: str | None
    """As YYYY-MM-DD."""
    agent: str | None
    under: str = ""
    """The headings, lead-ins and table header above it."""


class _Problem(TypedDict):
    id: str
    code: str
    severity: Literal["error", "warning"]
    agent: str | None
    message: str
    since: str
    dismissed: bool


class _Notice(TypedDict):
    agent: str
    message: str


class _Notes(TypedDict):
    path: str
    size: int
    budget: int
    unit: str
    rotated: int


class _Layer(TypedDict):
    name: str
    state: str
    size: int


class _Activity(TypedDict):
    state: str
    last_used: str | None


class _Proposal(TypedDict):
    id: str
    kind: str
    agent: str | None
    path: str
    label: str
    text: str
    saves: int
    suggested: bool


class _NotSent(TypedDict):
    layer: str
    what: str


class _Agent(TypedDict):
    name: str
    model: str | None
    effort: str | None
    paused: bool
    notes: _Notes
    layers: list[_Layer]
    not_sent: list[_NotSent]
    activity: _Activity


class Report(TypedDict):
    """The health of a vault, as plain JSON data. Later versions may add fields."""

    version: int
    state: Literal["ok", "attention"]
    problems: list[_Problem]
    notices: list[_Notice]
    proposals: list[_Proposal]
    agents: list[_Agent]


def budget_notes(text: str, max_chars: int) -> str:
    """Replaces `text[-max_chars:]`: keeps the durable sections whole, then the newest entries, in document order.

    Text that fits comes back unchanged. Every cut is logged as a warning.
    """
    if max_chars < 0:
        raise ValueError(f"max_chars must be 0 or more, not {max_chars}")
    if len(text) <= max_chars:
        return text
    from vaultkeeper.features.prompt.cuts import worded
    from vaultkeeper.features.prompt.fit import Fitter
    from vaultkeeper.markdown.frontmatter import body_start
    from vaultkeeper.note.budget import Budget

    kept, cuts = Fitter(text).fit([Budget(max_chars)], names_frontmatter=body_start(text) > 1)
    left_out = worded(cuts, 20) or "white space"
    _logger.warning(
        "Notes of %s characters were cut to fit %s. Left out: %s.", f"{len(text):,}", f"{max_chars:,}", left_out
    )
    return kept


def get_context(
    vault: str | os.PathLike[str] | None = None,
    agent: str | None = None,
    *,
    session: str | None = None,
    reset: bool = False,
    query: str | None = None,
) -> Context:
    """What `vaultkeeper context` prints. With a session, a later turn gets only the layers that changed.

    `query` is the person's message. The moved or archived passages that it is about are added.
    """
    from vaultkeeper.keeper.turn import context_for_turn
    from vaultkeeper.vault.folder import Vault

    opened = Vault.open(vault, fall_back=True)
    chosen = opened.config.one(agent)
    gathered = context_for_turn(opened, chosen, time.time(), session, query, reset=reset)
    warnings = tuple(gathered.warnings)
    _warn_of(warnings)
    return Context(text=gathered.text, agent=chosen.name, model=chosen.model, effort=chosen.effort, warnings=warnings)


def get_report(vault: str | os.PathLike[str] | None = None, agent: str | None = None) -> Report:
    """What `vaultkeeper check --json` prints. It writes nothing in the vault."""
    from vaultkeeper.keeper.as_json import report_json
    from vaultkeeper.keeper.run import check_vault
    from vaultkeeper.vault.folder import Vault

    return cast(Report, report_json(check_vault(Vault.open(vault), time.time(), only=agent).report))


def recall(
    query: str, vault: str | os.PathLike[str] | None = None, agent: str | None = None, *, limit: int = 10
) -> list[Passage]:
    """What `vaultkeeper recall` prints, the best match first."""
    from vaultkeeper.features.recall.search import recall_json
    from vaultkeeper.vault.folder import Vault

    if limit < 0:
        raise ValueError(f"limit must be 0 or more, not {limit}")
    opened = Vault.open(vault, fall_back=True)
    answer = recall_json(opened, query, agent, limit)
    _warn_of([*answer["warnings"], *opened.state.troubles])
    return [Passage(**each) for each in answer["results"]]


def record_use(vault: str | os.PathLike[str] | None = None, agent: str | None = None) -> None:
    """What `vaultkeeper used` does. Call it when a person speaks to the agent, not on a timer."""
    from vaultkeeper.features.activity import signs as use
    from vaultkeeper.vault.folder import Vault

    opened = Vault.open(vault, fall_back=True)
    use.record_use(opened, opened.config.one(agent), time.time())
    _warn_of(filter(None, [opened.config_error, *opened.state.troubles]))


def _warn_of(warnings: Iterable[object]) -> None:
    for warning in warnings:
        _logger.warning("%s", warning)
