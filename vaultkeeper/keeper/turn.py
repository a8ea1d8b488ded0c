"""An agent's context for one turn: its layers, and the older memory that the turn's message is about."""

from vaultkeeper.config.settings import Agent
from vaultkeeper.features.prompt.context import Gathered, gather_context
from vaultkeeper.note.budget import Budget, measure
from vaultkeeper.vault.folder import Vault


def context_for_turn(
    vault: Vault, agent: Agent, now: float, session: str | None, message: str | None, *, reset: bool = False
) -> Gathered:
    if not message and not (reset and session):
        return gather_context(vault, agent, now, session=session)
    from vaultkeeper.features.recall.search import forget_recalled, recall_for

    if reset and session:
        forget_recalled(vault, agent, session)
    recalled, troubles = recall_for(vault, agent, message or "", session)
    addition = f"\n{recalled}" if recalled else ""
    cap = None
    if addition and agent.context_budget:
        # The log makes room for it, but durable text does not.
        cap = Budget(max(agent.context_budget - measure(addition, agent.unit), 0), agent.unit)
        if any(sent.capped for sent in gather_context(vault, agent, now, cap=cap).assembly.layers):
            addition = ""
            cap = None
            troubles += ("Older memory that matches the message was left out, as `context_budget` has no room for it.",)
    gathered = gather_context(vault, agent, now, session=session, reset=reset, cap=cap)
    assembly = gathered.assembly._replace(text=(gathered.assembly.text + addition).lstrip("\n"))
    return gathered._replace(assembly=assembly, faults=[*gathered.faults, *troubles])
