"""What a pass shows for the audit: the proposals of the last one, and a charter that names another effort level."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from vaultkeeper.config.settings import AUDIT_NOTE, Agent
from vaultkeeper.features.purge.checks import lesson_paths, why_unchangeable
from vaultkeeper.markdown.frontmatter import body_start, read_properties
from vaultkeeper.markdown.text import split_lines
from vaultkeeper.report import Notice, Proposal
from vaultkeeper.snapshot import AgentSnapshot, Snapshot
from vaultkeeper.vault.history import AgentHistory, History
from vaultkeeper.vault.locked import Locked
from vaultkeeper.wording import quoted

MEMO = "audit"


class AuditMemo(NamedTuple):
    until: float = 0
    proposals: Sequence[Proposal] = ()


def read(locked: Locked, agents: Sequence[AgentSnapshot]) -> list[Proposal]:
    """The stored proposals stand for a week, and as long as their text is there."""
    vault = locked.vault
    until, proposals = locked.history.memo(MEMO, AuditMemo)
    if not proposals or until < locked.now:
        return []
    from vaultkeeper.note.passages import addresses, read_passages

    files = {(agent.name, path) for agent in vault.config.agents for path in lesson_paths(vault, agent)}

    @cache
    def present(agent: str, path: str) -> set[str]:
        if (agent, path) not in files or why_unchangeable(vault, path):
            return set()
        return set(addresses(read_passages(vault.read_if_present(path) or "")).values())

    standing = []
    for proposal in proposals:
        if all(present(move.agent, move.source) >= {*move.keys, *move.staying} for move in proposal.moves):
            standing.append(on_page(proposal))
    return standing


def on_page(proposal: Proposal) -> Proposal:
    heading = proposal.heading or "Repeats and procedures"
    remark = proposal.remark or proposal.label
    return proposal._replace(page=AUDIT_NOTE, heading=heading, remark=remark, suggested=False)


def check(snapshot: Snapshot, history: History, now: float) -> list[Proposal]:
    return snapshot.part(read)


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
