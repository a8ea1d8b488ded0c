"""Measures what each agent is sent, finds what could go, and proposes what needs no writing. It changes no charter."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from vaultkeeper.config.settings import EFFORT_LEVELS, Agent
from vaultkeeper.errors import NoteError, SourceError
from vaultkeeper.features.audit.checks import MEMO, AuditMemo, effort_disagreement, on_page
from vaultkeeper.features.audit.waste import (
    ASCII_PER_TOKEN,
    Charter,
    Waste,
    estimate_tokens,
    find_contradictions,
    find_dead_references,
    find_duplicates,
    find_procedures,
    find_resends,
)
from vaultkeeper.features.prompt.checks import cuts_in
from vaultkeeper.features.prompt.context import gather_context, hook_cap
from vaultkeeper.features.prompt.cuts import are_not_sent, durable
from vaultkeeper.features.purge.checks import why_unchangeable
from vaultkeeper.features.purge.lessons import LessonFile, read_lessons
from vaultkeeper.features.purge.proposals import distinct_files, find_candidates, purge_proposals, retiring_move
from vaultkeeper.markdown.escape import escaped, own_frontmatter, table, wikilink
from vaultkeeper.markdown.text import body, decode
from vaultkeeper.note.links import short_name
from vaultkeeper.note.model import ToTopic
from vaultkeeper.note.passages import Passage, first_copies
from vaultkeeper.note.take_out import between, take_out_rules
from vaultkeeper.report import Proposal, proposal_id
from vaultkeeper.sources.layers import read_layers
from vaultkeeper.sources.loading import descriptions, loaded_files
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import History
from vaultkeeper.vault.locked import holding_lock
from vaultkeeper.vault.reading import config_files, read_bytes
from vaultkeeper.wording import WEEK, capitalised, counted, printable, quoted

_ESTIMATE = "Tokens are an estimate, from the characters and their script."
_MOST_RESENDS = 10


class Cost(NamedTuple):
    """Of an agent, or of one of its layers."""

    name: str
    chars: int
    tokens: int


class Audit(NamedTuple):
    costs: Mapping[Cost, Sequence[Cost]]  # each agent with its layers, largest first
    findings: Sequence[Waste]  # largest saving first
    warnings: Sequence[str]
    remarks: Sequence[str]  # such as that there is nothing to purge, and what was not examined

    @property
    def proposals(self) -> list[Proposal]:
        return list({each.proposal.id: on_page(each.proposal) for each in self.findings if each.proposal}.values())


def audit(vault: Vault, agents: Sequence[Agent], now: float) -> Audit:
    history = History.load(vault.state)
    lessons = read_lessons(vault, agents, history)
    warnings = list(lessons.unread)
    costs = []
    charters = {agent.name: charter for agent in vault.config.owners if (charter := _charter(vault, agent))}
    audited = []
    found: list[Waste] = []
    for agent in agents:
        if agent.owner:
            continue
        layers, cuts = _measure(vault, agent, history, now)
        warnings += cuts
        costs.append((Cost(agent.name, sum(e.chars for e in layers), sum(e.tokens for e in layers)), layers))
        charter = charters.pop(agent.name, None)
        found += _effort(vault, agent, charter)
        if charter:
            audited.append(charter)
            found += find_procedures(charter)
            try:
                found += _resends(vault, agent, charter)
            except (SourceError, NoteError) as error:
                warnings.append(f"{capitalised(agent.name)}: re-sent charters were not looked for: {error}")
    # The other charters come first, so that a repeat counts against an audited one.
    paths = {charter.path for charter in audited}
    others = [charter for charter in charters.values() if charter.path not in paths]
    found += [waste for waste in find_duplicates(others + audited) if waste.path in paths]
    findings = _patches(vault, lessons.files)
    remarks = [gap.message for gap in lessons.gaps.values()]
    if not findings and not lessons.unread:
        remarks.insert(0, "No rule looks like a patch, so there is nothing to purge.")
    findings += find_contradictions(lessons.files)
    files = {(file.agent.name, file.path): file for file in lessons.files}
    for each in distinct_files(lessons.files):
        try:
            findings += find_dead_references(vault, each.agent, each.path, each.passages)
        except NoteError as error:
            warnings.append(f"The references in {each.path} were not checked: {error}")
    for waste in found:
        file = files.get((waste.agent, waste.path))
        findings.append(waste._replace(proposal=_remedy(vault, file, waste)) if file else waste)
    findings = _store_proposals(vault, {agent.name for agent in agents}, findings, now)
    findings.sort(key=lambda waste: -waste.saves)
    costs.sort(key=lambda cost: -cost[0].chars)
    return Audit(dict(costs), findings, list(dict.fromkeys(warnings)), remarks)


def audit_json(audit: Audit) -> dict[str, Any]:
    agents = []
    for agent, layers in audit.costs.items():
        agents.append(agent._asdict() | {"layers": [layer._asdict() for layer in layers]})
    findings = []
    for each in audit.findings:
        row = each._asdict() | {"message": printable(each.message), "proposal": each.proposal and each.proposal.id}
        del row["span"]
        findings.append(row)
    return {
        "version": 1,
        "agents": agents,
        "findings": findings,
        "warnings": [*map(printable, audit.warnings)],
        "remarks": [*map(printable, audit.remarks)],
    }


def audit_lines(audit: Audit) -> list[str]:
    lines = ["Sent each turn:", " characters   tokens"]
    for agent, layers in audit.costs.items():
        lines.append(f"{agent.chars:>11,} {agent.tokens:>8,}  {capitalised(agent.name)}")
        lines += [f"{layer.chars:>11,} {layer.tokens:>8,}    {layer.name}" for layer in layers]
    heading = "Findings, with the characters that each would save:" if audit.findings else "No findings."
    lines += [_ESTIMATE, "", heading]
    for each in audit.findings:
        lines.append(f"{each.saves:>7,}  {each.code}  {capitalised(each.agent)}  {each.path}:{each.line}")
        lines.append(f"{'':9}{each.message}")
    return [*lines, *audit.remarks]


def audit_note(audit: Audit, today: str) -> str:
    """Up to its boxes, which show the findings that have a proposal."""
    costs = []
    for agent, layers in audit.costs.items():
        sizes = ", ".join(f"{escaped(layer.name)} {layer.chars:,}" for layer in layers)
        costs.append((escaped(capitalised(agent.name)), f"{agent.chars:,}", f"{agent.tokens:,}", sizes))
    findings = []
    for each in audit.findings:
        if not each.proposal:
            file = wikilink(each.path) if each.path.endswith(".md") else escaped(each.path)
            findings.append(f"- {escaped(f'{capitalised(each.agent)}: {each.message}')} → {file}, line {each.line}")
    blocks = [
        *(f"> [!warning] {escaped(warning)}" for warning in audit.warnings),
        "## Sent each turn",
        table(("Agent", "Characters", "Tokens", "Layers"), costs, numbers=[1, 2]),
        _ESTIMATE,
        "## Findings",
        "\n".join(findings) or "None that you must mend by hand.",
        *map(escaped, audit.remarks),
    ]
    return own_frontmatter("audit", {"written": today}) + "\n\n".join(blocks) + "\n\n"


def _measure(vault: Vault, agent: Agent, history: History, now: float) -> tuple[list[Cost], list[str]]:
    """Its layers, largest first, and warnings. Of a file that the agent's runtime loads, what arrives counts."""
    gathered = gather_context(vault, agent, now, history=history)
    names = {layer.path: layer.name for layer in agent.context_layers}
    files = [file for kept in agent.kept for file in loaded_files(vault, kept)]
    loaded = {names.get(file.path, file.path): file for file in (*files, *descriptions(vault, agent))}
    # A loader's cuts stand for those of `context`, unless a cap shows that `context` serves the agent too.
    is_capped = agent.context_budget or hook_cap(vault, agent, now)
    warnings = list(gathered.faults)
    costs = {}
    for layer in gathered.assembly.layers:
        costs[layer.name] = Cost(layer.name, len(layer.text), estimate_tokens(layer.text))
        if durable(layer.cuts) and (is_capped or layer.name not in loaded):
            warnings.append(gathered.cut_warning(layer))
    for name, file in loaded.items():
        costs[name] = Cost(name, file.chars, estimate_tokens(file.sent) or file.chars // ASCII_PER_TOKEN)
        if cuts := durable(cuts_in(file)):
            warnings.append(f"{capitalised(agent.name)}: in {file.path}, {are_not_sent(cuts)}.")
    return sorted(costs.values(), key=lambda cost: -cost.chars), warnings


def _charter(vault: Vault, agent: Agent) -> Charter | None:
    """As the agent is sent it. Gathering the context reports one that can't be read."""
    if agent.charter:
        [reading] = read_layers(vault, agent.other_layers[:1]).values()
        if reading.path and reading.text:
            return Charter(agent.name, reading.path, reading.text)
    return None


def _effort(vault: Vault, agent: Agent, charter: Charter | None) -> Iterator[Waste]:
    if agent.effort is None:
        levels = ", ".join(EFFORT_LEVELS)
        message = f"No effort is set, so it reasons at the model's default depth. Set `effort` to one of {levels}."
        yield Waste("no_effort", agent.name, *_where_configured(vault, agent), message)
    elif charter and (found := effort_disagreement(agent, charter.text)):
        yield Waste("effort_mismatch", agent.name, charter.path, *found)


def _where_configured(vault: Vault, agent: Agent) -> tuple[str, int]:
    for name in config_files(vault.root):
        config = decode(read_bytes(vault.root / name, name))
        key = re.search(rf"^[^#\n]*(?<![\w-]){re.escape(agent.name)}['\"]?[ \t]*:", config, re.MULTILINE)
        return name, config.count("\n", 0, key.start() if key else 0) + 1
    return agent.notes, 1


def _resends(vault: Vault, agent: Agent, charter: Charter) -> Iterator[Waste]:
    if not (agent.usage and agent.usage.claude_code):
        return
    resends = find_resends(vault.locate_source(agent.usage.claude_code), charter.text)
    size = len(body(charter.text))
    for number, (path, line, copies) in enumerate(resends[:_MOST_RESENDS], 1):
        wasted = size * (copies - 1)
        message = (
            f"The charter stands {copies} times in this conversation, which wastes {wasted:,} characters. Send it "
            "once, with `vaultkeeper context --session ID`."
        )
        if number == _MOST_RESENDS and (rest := resends[number:]):
            more = size * sum(resend.copies - 1 for resend in rest)
            message += f" It is also re-sent in {counted(len(rest), 'more conversation')}, for {more:,} characters."
        shown = path.relative_to(vault.root) if path.is_relative_to(vault.root) else path
        yield Waste("resent", agent.name, shown.as_posix(), line, message, wasted)


def _patches(vault: Vault, files: Sequence[LessonFile]) -> list[Waste]:
    """One that is tagged for the model in use, or that can't be retired, is a finding without a proposal."""
    proposals, _ = purge_proposals(vault, files)
    candidates = [each for file in distinct_files(files) for each in find_candidates(file, None)]
    found = []
    for candidate in candidates:
        file, (first, *others), passages = candidate
        message = quoted(first.passage.wording)
        if others:
            message += ", with its list,"
        if candidate.is_tagged:
            message += f" is tagged as a patch for {first.model or 'one model'}, and other models may not need it."
        else:
            message += f" looks like a patch for one model's weakness ({first.reason}). Tag it #fact to keep it."
        waste = Waste("patch", file.agent.name, file.path, passages[0].line, message, len(candidate.text))
        found.append(waste._replace(proposal=proposals.get(candidate)))
    return found


def _remedy(vault: Vault, file: LessonFile, waste: Waste) -> Proposal | None:
    """For a procedure or a repeat."""
    leaving = between(file.passages, waste.span.start, waste.span.stop)
    if not leaving or why_unchangeable(vault, file.path):
        return None
    opening = quoted(leaving[0].title or leaving[0].wording, 100)
    move = retiring_move(file, leaving)
    if waste.code == "procedure":
        kind = "move_topic"
        label = f"Move the procedure that starts with {opening} from {file.path} to a topic note."
        done = f"Moved a procedure from {file.path} to a topic note"
        topic = short_name("".join(leaving[0].headings[-1:])) or "procedure"
        move = move._replace(destination=ToTopic(topic, [topic]))
    else:
        firsts = first_copies(file.passages, _lead_in)
        _, spared = take_out_rules(file.text, file.passages, [leaving])
        if spared or not all(each in firsts for each in leaving):
            return None
        kind = "archive"
        label = f"Retire the repeat of {opening} in {file.path}."
        done = f"Retired text from {file.path}"
        move = move._replace(staying=[file.addresses[firsts[each]] for each in leaving if firsts[each] not in leaving])
    text = file.text[waste.span.start : waste.span.stop]
    stored_id = proposal_id(kind, None, "", "\n".join([file.path, *move.keys]))
    proposal = Proposal(kind, waste.agent, file.path, label, text, waste.saves, stored_id=stored_id)
    return proposal._replace(other_agents=file.sharers, done=done, moves=[move])


def _lead_in(passage: Passage) -> str:
    """Under another lead-in, the same words say something else."""
    if passage.parent and passage.parent.kind != "heading":
        return passage.parent.wording.casefold()
    return ""


def _store_proposals(vault: Vault, audited: Collection[str], findings: Sequence[Waste], now: float) -> list[Waste]:
    """So that a pass need not look for them again. Gives the findings, which name those that are not declined."""
    named = []
    with holding_lock(vault, now) as locked:
        history = locked.history
        until, earlier = history.memo(MEMO, AuditMemo)
        proposals = {each.id: each for each in earlier if until > now and each.agent not in audited}
        declined = history.all_declined
        for waste in findings:
            if proposal := waste.proposal:
                proposals[proposal.id] = proposal
            if proposal and proposal.id not in declined:
                named.append(waste._replace(message=f"{waste.message} Proposal: `vaultkeeper accept {proposal.id}`."))
            else:
                named.append(waste._replace(proposal=None))
        history.keep_memo(MEMO, AuditMemo(now + WEEK, list(proposals.values())))
    return named
