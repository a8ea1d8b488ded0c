"""Measures what each agent is sent, and finds what could go. It changes no charter."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from vaultkeeper.errors import NoteError
from vaultkeeper.keeper.checks.effort import effort_disagreement
from vaultkeeper.keeper.checks.not_sent import are_not_sent, cuts_in
from vaultkeeper.keeper.context import Gathered, gather_context, hook_cap
from vaultkeeper.keeper.history import History
from vaultkeeper.keeper.loading import loaded_files
from vaultkeeper.keeper.locked import locking
from vaultkeeper.keeper.proposals.audited import MEMO, AuditOffers
from vaultkeeper.keeper.purging.lessons import read_lessons
from vaultkeeper.keeper.purging.offers import Offer
from vaultkeeper.keeper.purging.remedies import Remedied, naming_its_proposal, patches_with_offers, with_offer
from vaultkeeper.markdown.text import body, decode
from vaultkeeper.memory.bloat.tokens import estimate_tokens
from vaultkeeper.memory.bloat.waste import Charter, Waste, find_duplicates, find_procedures
from vaultkeeper.memory.loaders import LoadedFile
from vaultkeeper.report.audit import AgentCost, Audit, LayerCost, render_audit
from vaultkeeper.sources.answer import SourceError
from vaultkeeper.sources.layers import read_layers
from vaultkeeper.sources.resends import find_resends
from vaultkeeper.vault.commit import write_own_note
from vaultkeeper.vault.config.file import config_files
from vaultkeeper.vault.config.settings import AUDIT_NOTE, EFFORT_LEVELS, Agent
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.privacy import Privacy
from vaultkeeper.vault.reading import read_bytes
from vaultkeeper.wording import WEEK, capitalised, counted

_MOST_RESENDS = 10


def audit(vault: Vault, agents: Sequence[Agent], now: float) -> Audit:
    history = History.load(vault.state)
    read = {agent.name: (agent, read_lessons(vault, agent, history)) for agent in agents}
    costs, charters, warnings = [], [], [message for _, own in read.values() for message in own.unread]
    found: list[Waste] = []
    for agent in (agent for agent in agents if not agent.owner):
        gathered, charter = gather_context(vault, agent, now), _charter(vault, agent)
        names = {layer.path: layer.name for layer in agent.context_layers}
        loaded = {names.get(e.path, e.path): e for kept in agent.kept for e in loaded_files(vault, kept)}
        warnings += _warnings(gathered, loaded, is_capped=bool(agent.context_budget or hook_cap(vault, agent, now)))
        costs.append(_cost(gathered, loaded))
        found += _effort(vault, agent, charter)
        if charter is None:
            continue
        charters.append(charter)
        found += find_procedures(charter)
        try:
            found += _resends(vault, agent, charter)
        except (SourceError, NoteError) as error:
            warnings.append(f"{capitalised(agent.name)}: re-sent charters were not looked for: {error}")
    patches = patches_with_offers(vault, history, [*read.values()])
    others = [with_offer(vault, *read[each.agent], each) for each in (*found, *_duplicates(vault, charters))]
    is_clean = not patches and not any(own.unread for _, own in read.values())
    remarks = ["No rule looks like a patch, so there is nothing to purge."] * is_clean
    remarks += dict.fromkeys(gap.message for _, own in read.values() for gap in own.gaps)
    return Audit(
        sorted(costs, key=lambda cost: -cost.chars),
        sorted(_offered(vault, read.keys(), [*patches, *others], now), key=lambda waste: -waste.saves),
        list(dict.fromkeys(warnings)),
        remarks,
    )


def _offered(vault: Vault, audited: Collection[str], found: Sequence[Remedied], now: float) -> list[Waste]:
    """Stores the offers, so that a pass can make them without looking for them again."""
    with locking(vault, now) as locked:
        history, stored = locked.history, locked.history.memo(MEMO, AuditOffers)
        declined = {each for past in (history, *history.agents.values()) for each in past.declined_proposals}
        of_others = (each for each in stored.offers if stored.until > now and each.targets[0].agent not in audited)
        offers: dict[str, Offer] = {each.id: each for each in (*of_others, *(offer for _, offer in found if offer))}
        history.keep_memo(MEMO, AuditOffers(now + WEEK, [*offers.values()]))
    return [waste if offer and offer.id in declined else naming_its_proposal(waste, offer) for waste, offer in found]


def _warnings(gathered: Gathered, loaded: dict[str, LoadedFile], *, is_capped: bool) -> Iterator[str]:
    """A loader's cuts stand for those of `context`, unless a cap shows that `context` serves the agent too."""
    moot = tuple(f"cut from the {name} to fit: " for name in loaded if not is_capped)
    whose = f"{capitalised(gathered.agent.name)}: "
    yield from (problem for problem in gathered.problems if not problem.removeprefix(whose).startswith(moot))
    for file in loaded.values():
        if cuts := [cut.name for cut in cuts_in(file) if cut.kind == "durable"]:
            yield f"{whose}in {file.path}, {are_not_sent(cuts)}."


def _cost(gathered: Gathered, loaded: dict[str, LoadedFile]) -> AgentCost:
    """Of a file that the agent's runtime loads, what arrives counts."""
    sent = {each.name: each.text for each in gathered.assembly.layers} | {name: e.sent for name, e in loaded.items()}
    layers = (LayerCost(name, len(text), estimate_tokens(text)) for name, text in sent.items())
    return AgentCost(gathered.agent.name, sorted(layers, key=lambda layer: -layer.chars))


def write_audit(vault: Vault, found: Audit, today: str) -> None:
    with vault.state.lock():
        Privacy(vault).guard_own_note(AUDIT_NOTE)
        write_own_note(vault, AUDIT_NOTE, "audit", render_audit(found, today))


def _charter(vault: Vault, agent: Agent) -> Charter | None:
    """As the agent is sent it. Gathering the context reports one that can't be read."""
    if agent.charter is None:
        return None
    [reading] = read_layers(vault, agent.other_layers[:1]).values()
    return Charter(agent.name, reading.path, reading.text) if reading.path and reading.text else None


def _duplicates(vault: Vault, charters: Sequence[Charter]) -> list[Waste]:
    """The charters that are not audited come first, so that a repeat counts against an audited one."""
    names, paths = {charter.agent for charter in charters}, {charter.path for charter in charters}
    others = filter(None, (_charter(vault, agent) for agent in vault.config.agents if agent.name not in names))
    found = find_duplicates([*(other for other in others if other.path not in paths), *charters])
    return [finding for finding in found if finding.agent in names]


def _effort(vault: Vault, agent: Agent, charter: Charter | None) -> Iterator[Waste]:
    if agent.effort is None:
        levels = ", ".join(EFFORT_LEVELS)
        message = f"No effort is set, so it reasons at the model's default depth. Set `effort` to one of {levels}."
        yield Waste("no_effort", agent.name, *_where_configured(vault, agent), message, 0)
    elif charter and (found := effort_disagreement(agent, charter.text)):
        yield Waste("effort_mismatch", agent.name, charter.path, *found, 0)


def _where_configured(vault: Vault, agent: Agent) -> tuple[str, int]:
    for name in config_files(vault.root):
        config = decode(read_bytes(vault.root / name, name))
        key = re.search(rf"^[^#\n]*(?<![\w-]){re.escape(agent.name)}['\"]?[ \t]*:", config, re.MULTILINE)
        return name, config.count("\n", 0, key.start() if key else 0) + 1
    return agent.notes, 1


def _resends(vault: Vault, agent: Agent, charter: Charter) -> list[Waste]:
    if not (agent.usage and agent.usage.claude_code):
        return []
    resends, size = find_resends(vault.locate_source(agent.usage.claude_code), charter.text), len(body(charter.text))
    findings = []
    for number, (transcript, line, copies) in enumerate(resends[:_MOST_RESENDS], 1):
        waste = size * (copies - 1)
        message = (
            f"The charter stands {copies} times in this conversation, which wastes {waste:,} characters. Send it "
            "once, with `vaultkeeper context --session ID`."
        )
        if number == _MOST_RESENDS and (rest := resends[number:]):
            more = size * sum(resend.copies - 1 for resend in rest)
            message += f" It is also re-sent in {counted(len(rest), 'more conversation')}, for {more:,} characters."
        findings.append(Waste("resent", agent.name, _shown(vault, transcript), line, message, waste))
    return findings


def _shown(vault: Vault, path: Path) -> str:
    return (path.relative_to(vault.root) if path.is_relative_to(vault.root) else path).as_posix()
