"""The proposals for those findings of an audit that need no writing by hand.

Plans the move of a procedure that an audit found to a topic note.
"""

from collections.abc import Sequence
from dataclasses import replace

from vaultkeeper.change.operation import Operation
from vaultkeeper.config.settings import Agent
from vaultkeeper.features.audit.waste import Waste, patch_waste
from vaultkeeper.features.purge.lessons import find_candidates
from vaultkeeper.features.purge.offering import held_candidates, purge_offers
from vaultkeeper.features.purge.offers import Offer, Target
from vaultkeeper.features.purge.reading import Lessons, sharers, why_unchangeable
from vaultkeeper.features.tidy.grading import Grade
from vaultkeeper.features.tidy.layout import Layout
from vaultkeeper.features.tidy.proposals import charter_outline, plan_step
from vaultkeeper.features.tidy.steps import Step
from vaultkeeper.note.budget import Load
from vaultkeeper.note.links import short_name
from vaultkeeper.note.passages import Part, addresses, read_parts
from vaultkeeper.note.plan import Plan
from vaultkeeper.note.take_out import cut
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import History
from vaultkeeper.vault.locked import Locked
from vaultkeeper.wording import quoted

Remedied = tuple[Waste, Offer | None]


def patches_with_offers(vault: Vault, history: History, read: Sequence[tuple[Agent, Lessons]]) -> list[Remedied]:
    """A patch that is tagged for the model in use is a finding, but it is not offered."""
    held, _ = held_candidates(vault, [(agent, own, agent.model) for agent, own in read], splits_shared=True)
    offers = {offer.key: offer._replace(suggested=False) for offer in purge_offers(held, history, [a for a, _ in read])}
    found: list[Remedied] = [(patch_waste(e.agent.name, e.candidate), offers[e.candidate.key]) for e in held]
    covered = {(vault.locate(each.target.path), part.line) for each in held for part in each.candidate.parts}
    for agent, own in read:
        for candidate in (each for path in own.texts for each in find_candidates(own.of(path), None)):
            if (place := (vault.locate(candidate.path), candidate.parts[0].line)) not in covered:
                covered.add(place)
                found.append((patch_waste(agent.name, candidate), None))
    return found


def with_offer(vault: Vault, agent: Agent, own: Lessons, waste: Waste) -> Remedied:
    """For a procedure or a repeat in the agent's charter."""
    path, (start, end) = waste.path, waste.span or (0, 0)
    parts = own.parts.get(path, [])
    leaving = [part for part in parts if start <= part.start < end]
    if not leaving or why_unchangeable(vault, path):
        return waste, None
    address, opening = addresses(parts), quoted(leaving[0].title or leaving[0].wording, 100)
    target = Target(agent.name, path, [address[part] for part in leaving])
    if waste.code == "procedure":
        kind, label = "move_topic", f"Move the procedure that starts with {opening} from {path} to a topic note."
    else:
        firsts = [_first_copy(part, parts) for part in leaving]
        if None in firsts or cut(own.texts[path], parts, [leaving]).spared:
            return waste, None
        kind, label = "archive", f"Retire the repeat of {opening} in {path}."
        target = target._replace(needs=[address[part] for part in firsts if part and part not in leaving])
    key, agents = "\n".join([path, *target.addresses]), [agent.name, *sharers(vault, agent, path)]
    return waste, Offer(kind, key, label, own.texts[path][start:end], waste.saves, [target], agents)


def naming_its_proposal(waste: Waste, offer: Offer | None) -> Waste:
    if offer is None:
        return waste
    return replace(waste, message=f"{waste.message} Proposal: `vaultkeeper accept {offer.id}`.", proposal=offer.id)


def _first_copy(part: Part, parts: Sequence[Part]) -> Part | None:
    """Under another lead-in, the same words say something else."""
    first = next(each for each in parts if _meaning(each) == _meaning(part))
    return None if first is part else first


def _meaning(part: Part) -> tuple[str, str]:
    lead_in = part.parent.wording if part.parent and part.parent.kind != "heading" else ""
    return lead_in.casefold(), part.wording.casefold()


def plan_procedure_move(locked: Locked, target: Target) -> Operation:
    text = locked.vault.read(target.path)
    steps = [part for part, address in addresses(read_parts(text)).items() if address in target.addresses]
    if not steps:
        return Operation("move_topic", Plan())
    layout = Layout(target.path, text, charter_outline(text).sections)
    keys = [layout.key(each) for each in layout.between(steps[0].start, steps[-1].end) if layout.is_passage(each)]
    name = short_name("".join(steps[0].headings[-1:])) or "procedure"
    step = Step(Grade.REFERENCE, [name], "", len(keys), 0, Load(), keys, name, [name])
    agent = next(each for each in locked.vault.config.agents if each.name == target.agent)
    return plan_step(agent, target.path, step, f"Moved a procedure from {target.path} to a topic note", locked)
