"""The agents in the status note: the fleet's table and each one's folded details, with pictures made of text."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from vaultkeeper.markdown.escape import escaped, folded, table, wikilink
from vaultkeeper.note.budget import UNIT_NAMES
from vaultkeeper.report import AgentReport, NotesSummary, Problem, Report
from vaultkeeper.wording import capitalised, counted, day, excerpt, span

_DURABLE = "█"
_ROLLING = "▒"
_FREE = "·"
_HEIGHTS = "▁▂▃▄▅▆"
_MOST_SECTIONS = 30
_MOST_FOLDS = 3
_LONGEST_NAME = 14  # in the table, which must fit a phone


def agents_part(report: Report, stamp: float, exists: Callable[[str], bool]) -> list[str]:
    problems: dict[str | None, list[Problem]] = defaultdict(list)
    for problem in report.open_problems:
        for concerned in (problem.agent, *problem.other_agents):
            problems[concerned].append(problem)

    def rank(agent: AgentReport) -> tuple[int, bool, int, bool]:
        own = problems[agent.name]
        return -sum(each.severity == "error" for each in own), not agent.not_sent, -len(own), agent.paused

    agents = sorted(report.agents, key=rank)
    rows = [_row(agent, problems[agent.name]) for agent in agents]
    folds = [_details(agent, stamp, exists) for agent in agents]
    if len(folds) > _MOST_FOLDS:
        folds = [folded("Each agent in detail", *folds)]
    return ["## Agents", table(("Agent", "Durable room", "Sent a turn", "State"), rows, numbers=[2]), *folds]


def shown_name(agent: str) -> str:
    return escaped(capitalised(agent))


def bar(notes: NotesSummary, width: int) -> str:
    """Notes over budget fill it, in their own proportions."""
    whole = max(notes.size, notes.budget.size)
    used = round(width * notes.size / whole)
    durable = min(round(width * notes.durable / whole), used)
    return _DURABLE * durable + _ROLLING * (used - durable) + _FREE * (width - used)


def _durable_room(notes: NotesSummary) -> float:
    """The share of the budget that the durable text leaves. A log fills the rest by design, and rotates."""
    if notes.budget.max_lines and notes.lines > notes.budget.max_lines and not notes.rolling:
        return 0
    return max(1 - notes.durable / notes.budget.size, 0)


def _row(agent: AgentReport, problems: Sequence[Problem]) -> list[str]:
    light = "🟢"
    if any(each.severity == "error" for each in problems):
        light = "🔴"
    elif problems or agent.not_sent or (not agent.paused and any(each.state != "ok" for each in agent.layers)):
        light = "🟠"
    elif agent.paused or agent.activity.state in ("idle", "down"):
        light = "⚪"
    room = min(map(_durable_room, (agent.notes, *agent.more_notes)))
    share = f"{room:.0%}&nbsp;free" if room else "**none**"
    name = shown_name(excerpt(agent.name, _LONGEST_NAME))
    return [f"{light}&nbsp;{name}", share, f"{agent.turn_chars:,}", _state(agent, problems)]


def _state(agent: AgentReport, problems: Sequence[Problem]) -> str:
    if agent.not_sent:
        return "**cut**"
    if agent.paused:
        return "paused"
    for layer in agent.layers:
        if layer.state != "ok":
            return f"**{escaped(layer._replace(name=excerpt(layer.name, _LONGEST_NAME)).fault)}**"
    if agent.activity.state in ("idle", "down"):
        return f"**{agent.activity.state}**"
    if problems:
        return f"**{counted(len(problems), 'problem')}**"
    return "used" if agent.activity.last_used else "ok"


def _details(agent: AgentReport, stamp: float, exists: Callable[[str], bool]) -> str:
    blocks = [_facts(agent)]
    for notes in (agent.notes, *agent.more_notes):
        link = wikilink(notes.path) if exists(notes.path) else escaped(notes.path)
        blocks += [f"{link}: {_budget(notes)}", _sections(notes)]
    rows = []
    for name, state, size, changed, path in agent.layers:
        label = escaped(name)
        if name != "notes" and path and exists(path):
            label += f": {wikilink(path, in_table=True)}"
        age = span(stamp - changed) if changed else "–"
        rows.append([label, state if state == "ok" else f"**{state}**", f"{size:,}", age])
    return folded(shown_name(agent.name), *blocks, table(("Layer", "State", "Size", "Age"), rows, numbers=[2]))


def _facts(agent: AgentReport) -> str:
    activity = "paused" if agent.paused else agent.activity.state
    facts = f"effort {agent.effort or 'not set'}, activity: {activity}"
    if agent.model:
        facts = f"model {escaped(agent.model)}, {facts}"
    if last_used := agent.activity.last_used:
        facts += f", last use {day(last_used)}"
    if not agent.rotates:
        facts += ", rotation off"
    if len(agent.trend) > 1:
        top = max(agent.notes.budget.size, *agent.trend)
        sparkline = "".join(_HEIGHTS[round(size / top * (len(_HEIGHTS) - 1))] for size in agent.trend)
        facts += f", size by day `{sparkline}`"
    return capitalised(facts)


def _budget(notes: NotesSummary) -> str:
    budget = notes.budget
    used = f"{notes.size:,} of {budget.size:,} {UNIT_NAMES[budget.unit]}"
    if budget.max_lines:
        used += f", {notes.lines:,} of {budget.max_lines:,} lines"
    free = budget.size - notes.size
    rest = f"free {free:,}" if free >= 0 else f"**{-free:,} over**"
    legend = f"`{_DURABLE}` durable {notes.durable:,}, `{_ROLLING}` rolling {notes.rolling:,}, {rest}"
    return f"{used}\n`{bar(notes, 24)}`\n{legend}"


def _sections(notes: NotesSummary) -> str:
    by_weight = sorted(notes.sections, key=lambda section: (section.kind == "durable", -section.size))
    shown, smaller = by_weight[:_MOST_SECTIONS], by_weight[_MOST_SECTIONS:]
    rows = []
    for section in notes.sections:
        if any(section is each for each in shown):
            kind = counted(section.entries, "entry") if section.kind == "rolling" else section.kind
            rows.append((escaped(excerpt(section.title, 80)), kind, f"{section.size:,}"))
    if smaller:
        rows.append((f"{len(smaller):,} smaller ones", "", f"{sum(section.size for section in smaller):,}"))
    return table(("Section", "Kind", "Size"), rows, numbers=[2]) if rows else ""
