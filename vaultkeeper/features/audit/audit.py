"""Measures what each agent is sent, finds what could go, and proposes what needs no writing. It changes no charter."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from vaultkeeper.config.loaders import LoadedFile
from vaultkeeper.config.settings import AUDIT_NOTE, EFFORT_LEVELS, Agent
from vaultkeeper.errors import NoteError, SourceError
from vaultkeeper.features.audit.checks import MEMO, AuditOffers, effort_disagreement
from vaultkeeper.features.audit.resends import find_resends
from vaultkeeper.features.audit.waste import (
    Charter,
    Waste,
    estimate_tokens,
    find_duplicates,
    find_procedures,
    patch_waste,
)
from vaultkeeper.features.prompt.context import Gathered, gather_context, hook_cap
from vaultkeeper.features.prompt.cuts import are_not_sent, durable
from vaultkeeper.features.prompt.not_sent import cuts_in
from vaultkeeper.features.purge.lessons import find_candidates
from vaultkeeper.features.purge.offers import Offer, Target
from vaultkeeper.features.purge.reading import Lessons, read_lessons, sharers, why_unchangeable
from vaultkeeper.features.purge.retiring import find_retirable, purge_offers
from vaultkeeper.markdown.escape import escaped, own_frontmatter, table, wikilink
from vaultkeeper.markdown.text import body, decode
from vaultkeeper.note.links import short_name
from vaultkeeper.note.passages import Passage, addresses
from vaultkeeper.note.repeats import first_copies
from vaultkeeper.note.take_out import take_out_rules
from vaultkeeper.sources.layers import read_layers
from vaultkeeper.sources.loading import loaded_files
from vaultkeeper.vault.commit import write_own_note
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import History
from vaultkeeper.vault.locked import holding_lock
from vaultkeeper.vault.privacy import Privacy
from vaultkeeper.vault.reading import config_files, read_bytes
from vaultkeeper.wording import WEEK, capitalised, counted, printable, quoted

ESTIMATE = "Tokens are an estimate, from the characters and their script."
Remedied = tuple[Waste, Offer | None]


class LayerCost(NamedTuple):
    name: str
    chars: int
    tokens: int


class AgentCost(NamedTuple):
    name: str
    layers: Sequence[LayerCost]  # largest first

    @property
    def chars(self) -> int:
        return sum(layer.chars for layer in self.layers)

    @property
    def tokens(self) -> int:
        return sum(layer.tokens for layer in self.layers)


class Audit(NamedTuple):
    agents: Sequence[AgentCost]  # largest first
    findings: Sequence[Waste]  # largest saving first
    warnings: Sequence[str]
    remarks: Sequence[str] = ()  # such as that there is nothing to purge, and what was not examined


def audit_json(audit: Audit) -> dict[str, Any]:
    return {
        "version": 1,
        "agents": [
            {"name": a.name, "chars": a.chars, "tokens": a.tokens, "layers": [layer._asdict() for layer in a.layers]}
            for a in audit.agents
        ],
        "findings": [
            {
                "code": f.code,
                "agent": f.agent,
                "path": f.path,
                "line": f.line,
                "message": printable(f.message),
                "saves": f.saves,
                "proposal": f.proposal,
            }
            for f in audit.findings
        ],
        "warnings": [*map(printable, audit.warnings)],
        "remarks": [*map(printable, audit.remarks)],
    }


def audit_lines(audit: Audit) -> list[str]:
    lines = ["Sent each turn:", " characters   tokens"]
    for agent in audit.agents:
        lines.append(f"{agent.chars:>11,} {agent.tokens:>8,}  {capitalised(agent.name)}")
        lines += [f"{layer.chars:>11,} {layer.tokens:>8,}    {layer.name}" for layer in agent.layers]
    lines += [ESTIMATE, "", "Findings, with the characters that each would save:" if audit.findings else "No findings."]
    for each in audit.findings:
        lines += [
            f"{each.saves:>7,}  {each.code}  {capitalised(each.agent)}  {each.path}:{each.line}",
            f"{'':9}{each.message}",
        ]
    return [*lines, *audit.remarks]


def render_audit(audit: Audit, today: str) -> str:
    costs = [
        (
            escaped(capitalised(a.name)),
            f"{a.chars:,}",
            f"{a.tokens:,}",
            ", ".join(f"{escaped(e.name)} {e.chars:,}" for e in a.layers),
        )
        for a in audit.agents
    ]
    findings = [
        (f"{f.saves:,}", escaped(capitalised(f.agent)), f.code, f"{_place(f.path)}, line {f.line}", escaped(f.message))
        for f in audit.findings
    ]
    blocks = [
        *(f"> [!warning] {escaped(warning)}" for warning in audit.warnings),
        "## Sent each turn",
        table(("Agent", "Characters", "Tokens", "Layers"), costs, numbers=[1, 2]),
        ESTIMATE,
        "## Findings",
        table(("Saves", "Agent", "Kind", "Where", "What"), findings, numbers=[0]) if findings else "None.",
        *map(escaped, audit.remarks),
    ]
    return own_frontmatter("audit", {"written": today}) + "\n\n".join(blocks) + "\n"


def _place(path: str) -> str:
    return wikilink(path, in_table=True) if path.endswith(".md") else escaped(path)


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
    patches = _patches_with_offers(vault, history, [*read.values()])
    others = [_with_offer(vault, *read[each.agent], each) for each in (*found, *_duplicates(vault, charters))]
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
    with holding_lock(vault, now) as locked:
        history, stored = locked.history, locked.history.memo(MEMO, AuditOffers)
        declined = {each for past in (history, *history.agents.values()) for each in past.declined_proposals}
        of_others = (each for each in stored.offers if stored.until > now and each.targets[0].agent not in audited)
        offers: dict[str, Offer] = {each.id: each for each in (*of_others, *(offer for _, offer in found if offer))}
        history.keep_memo(MEMO, AuditOffers(now + WEEK, [*offers.values()]))
    return [waste if offer and offer.id in declined else _naming_its_proposal(waste, offer) for waste, offer in found]


def _warnings(gathered: Gathered, loaded: dict[str, LoadedFile], *, is_capped: bool) -> Iterator[str]:
    """A loader's cuts stand for those of `context`, unless a cap shows that `context` serves the agent too."""
    yield from gathered.faults
    for sent in gathered.assembly.layers:
        if durable(sent.cuts) and (is_capped or sent.name not in loaded):
            yield gathered.cut_warning(sent)
    for file in loaded.values():
        if cuts := durable(cuts_in(file)):
            yield f"{capitalised(gathered.agent.name)}: in {file.path}, {are_not_sent(cuts)}."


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


def _patches_with_offers(vault: Vault, history: History, read: Sequence[tuple[Agent, Lessons]]) -> list[Remedied]:
    """A patch that is tagged for the model in use is a finding, but it is not offered."""
    retirable, _ = find_retirable(vault, [(agent, own, agent.model) for agent, own in read], splits_shared=True)
    offers = {
        offer.key: offer._replace(suggested=False) for offer in purge_offers(retirable, history, [a for a, _ in read])
    }
    found: list[Remedied] = [(patch_waste(e.agent.name, e.candidate), offers[e.candidate.key]) for e in retirable]
    covered = {(vault.locate(each.target.path), part.line) for each in retirable for part in each.candidate.parts}
    for agent, own in read:
        for candidate in (each for path in own.texts for each in find_candidates(own.of(path), None)):
            if (place := (vault.locate(candidate.path), candidate.parts[0].line)) not in covered:
                covered.add(place)
                found.append((patch_waste(agent.name, candidate), None))
    return found


def _with_offer(vault: Vault, agent: Agent, own: Lessons, waste: Waste) -> Remedied:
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
        target = target._replace(topic=short_name("".join(leaving[0].headings[-1:])) or target.topic)
    else:
        firsts = list(map(first_copies(parts, _lead_in).get, leaving))
        if None in firsts or take_out_rules(own.texts[path], parts, [leaving])[1]:
            return waste, None
        kind, label = "archive", f"Retire the repeat of {opening} in {path}."
        target = target._replace(needs=[address[part] for part in firsts if part and part not in leaving])
    key, agents = "\n".join([path, *target.addresses]), [agent.name, *sharers(vault, agent, path)]
    return waste, Offer(kind, key, label, own.texts[path][start:end], waste.saves, [target], agents)


def _naming_its_proposal(waste: Waste, offer: Offer | None) -> Waste:
    if offer is None:
        return waste
    return replace(waste, message=f"{waste.message} Proposal: `vaultkeeper accept {offer.id}`.", proposal=offer.id)


def _lead_in(passage: Passage) -> str:
    """Under another lead-in, the same words say something else."""
    if passage.parent and passage.parent.kind != "heading":
        return passage.parent.wording.casefold()
    return ""
