"""Offers the remedies that the last audit found, for a week and as long as their text is there.

An agent's effort level in the config, against the one in its charter's own frontmatter.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vaultkeeper.config.settings import Agent
from vaultkeeper.features.purge.offers import Offer
from vaultkeeper.markdown.frontmatter import body_start, read_properties
from vaultkeeper.markdown.text import split_lines
from vaultkeeper.report import Notice, Proposal
from vaultkeeper.snapshot import AgentSnapshot, Snapshot
from vaultkeeper.vault.history import AgentHistory, History
from vaultkeeper.vault.locked import Locked
from vaultkeeper.wording import quoted

MEMO = "audit"


class AuditOffers(NamedTuple):
    until: float = 0
    offers: Sequence[Offer] = ()


def read(locked: Locked, agents: Sequence[AgentSnapshot]) -> list[Offer]:
    vault, stored = locked.vault, locked.history.memo(MEMO, AuditOffers)
    if not stored.offers or stored.until < locked.now:
        return []
    from vaultkeeper.features.purge.reading import lesson_paths, why_unchangeable
    from vaultkeeper.note.passages import addresses, read_passages

    wanted = {(target.agent, target.path) for offer in stored.offers for target in offer.targets}
    present = {
        (agent.name, path): set(addresses(read_passages(vault.read_if_present(path) or "")).values())
        for agent in vault.config.agents
        for path in lesson_paths(vault, agent)
        if (agent.name, path) in wanted and not why_unchangeable(vault, path)
    }
    return [
        offer
        for offer in stored.offers
        if all(present.get((t.agent, t.path), set()) >= {*t.addresses, *t.needs} for t in offer.targets)
    ]


def check(snapshot: Snapshot, history: History, now: float) -> Iterator[Proposal]:
    return (offer.proposal() for offer in snapshot.part(read))


def check_effort(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[Notice]:
    charter = snapshot.charter
    if disagreement := effort_disagreement(snapshot.agent, charter.text or ""):
        yield snapshot.notice(disagreement[1], charter.path)


def effort_disagreement(agent: Agent, charter: str) -> tuple[int, str] | None:
    """The charter's line, and a message."""
    lines = split_lines(charter[: body_start(charter)])
    number = next((n for n, line in enumerate(lines, 1) if line.partition(":")[0].strip("\"'") == "effort"), 0)
    if not number or not agent.effort:
        return None
    # Only its line: another property may need the YAML library, which would slow the hook.
    stated = read_properties(f"---\n{lines[number - 1]}---\n").get("effort")
    if not isinstance(stated, str) or stated.lower() in ("", agent.effort):
        return None
    message = f"The charter says effort {quoted(stated)}, and the config says {quoted(agent.effort)}. Make them agree."
    return number, message
