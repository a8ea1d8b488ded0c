"""Sizes as small pictures made of text, which need no plugin.

The parts of the status note that describe the agents: the fleet's table, and each agent's folded details.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

from vaultkeeper.inbox.callouts import fold, name
from vaultkeeper.markdown.escape import escaped, table, wikilink
from vaultkeeper.note.budget import UNIT_NAMES
from vaultkeeper.report import AgentReport, LayerSummary, NotesSummary, Problem, Report
from vaultkeeper.wording import capitalised, counted, day, excerpt, span

DURABLE, ROLLING, FREE = "█", "▒", "·"
_HEIGHTS = "▁▂▃▄▅▆"


def bar(notes: NotesSummary, width: int) -> str:
    """Notes over budget fill it, in their own proportions."""
    whole = max(notes.size, notes.budget.size)
    used = round(width * notes.size / whole)
    durable = min(round(width * (notes.size - notes.rolling) / whole), used)
    return DURABLE * durable + ROLLING * (used - durable) + FREE * (width - used)


def durable_room(notes: NotesSummary) -> float:
    """The share of the budget that the durable text leaves. A log fills the rest by design, and rotates."""
    has_too_many_lines = notes.budget.max_lines and notes.lines > notes.budget.max_lines and not notes.rolling
    return 0 if has_too_many_lines else max(1 - (notes.size - notes.rolling) / notes.budget.size, 0)


def durable_bar(notes: NotesSummary, width: int) -> str:
    free = round(width * durable_room(notes))
    return DURABLE * (width - free) + FREE * free


def sparkline(sizes: Sequence[int], budget: int) -> str:
    top = max([budget, *sizes])
    return "".join(_HEIGHTS[round(size / top * (len(_HEIGHTS) - 1))] for size in sizes)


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
    folds = [fold("Each agent in detail", *folds)] if len(folds) > _MOST_FOLDS else folds
    return ["## Agents", table(("Agent", "Durable room", "State"), rows), *folds]


def _row(agent: AgentReport, problems: Sequence[Problem]) -> list[str]:
    if any(each.severity == "error" for each in problems):
        light = "🔴"
    elif problems or agent.not_sent or (not agent.paused and any(each.state != "ok" for each in agent.layers)):
        light = "🟠"
    else:
        light = "⚪" if agent.paused or agent.activity.state in ("idle", "down") else "🟢"
    fullest = min((agent.notes, *agent.more_notes), key=durable_room)
    room = f"{durable_room(fullest):.0%}&nbsp;free" if durable_room(fullest) > 0 else "**none**"
    label = f"{light}&nbsp;{name(excerpt(agent.name, _LONGEST_NAME))}"
    return [label, f"`{durable_bar(fullest, 5)}`&nbsp;{room}", _state(agent, problems)]


def _state(agent: AgentReport, problems: Sequence[Problem]) -> str:
    if agent.not_sent:
        return "**cut**"
    if agent.paused:
        return "paused"
    if faulty := next((layer for layer in agent.layers if layer.state != "ok"), None):
        return f"**{escaped(faulty._replace(name=excerpt(faulty.name, _LONGEST_NAME)).fault)}**"
    if agent.activity.state in ("idle", "down"):
        return f"**{agent.activity.state}**"
    return f"**{counted(len(problems), 'problem')}**" if problems else "used" if agent.activity.last_used else "ok"


def _activity(agent: AgentReport, stamp: float) -> str:
    state, last_used = agent.activity
    if agent.paused:
        return "paused"
    if state == "idle" and last_used:
        return f"**idle {span(stamp - last_used)}**"
    return "**down**" if state == "down" else state


def _details(agent: AgentReport, stamp: float, exists: Callable[[str], bool]) -> str:
    facts = [f"model {escaped(agent.model)}"] if agent.model else []
    facts += [f"effort {agent.effort or 'not set'}", f"activity: {_activity(agent, stamp)}"]
    facts += [f"last use {day(agent.activity.last_used)}"] if agent.activity.last_used else []
    facts += [] if agent.rotates else ["rotation off"]
    facts += [f"size by day `{sparkline(agent.trend, agent.notes.budget.size)}`"] if len(agent.trend) > 1 else []
    rows = [_layer_row(layer, stamp, exists) for layer in agent.layers]
    blocks = [capitalised(", ".join(facts))]
    for notes in (agent.notes, *agent.more_notes):
        link = wikilink(notes.path) if exists(notes.path) else escaped(notes.path)
        blocks += [_budget(notes, link), _sections(notes)]
    return fold(name(agent.name), *blocks, table(("Layer", "State", "Size", "Age"), rows, numbers=[2]))


def _budget(notes: NotesSummary, link: str) -> str:
    budget, free = notes.budget, notes.budget.size - notes.size
    lines = f", {notes.lines:,} of {budget.max_lines:,} lines" if budget.max_lines else ""
    rest = f"free {free:,}" if free >= 0 else f"**{-free:,} over**"
    return (
        f"{link}: {notes.size:,} of {budget.size:,} {UNIT_NAMES[budget.unit]}{lines}\n`{bar(notes, 24)}`\n"
        f"`{DURABLE}` durable {notes.size - notes.rolling:,}, `{ROLLING}` rolling {notes.rolling:,}, {rest}"
    )


def _sections(notes: NotesSummary) -> str:
    sections = notes.sections
    shown = sorted(sections, key=lambda section: (section.kind == "durable", -section.size))[:_MOST_SECTIONS]
    rows = [
        (escaped(excerpt(s.title, 80)), counted(s.entries, "entry") if s.kind == "rolling" else s.kind, f"{s.size:,}")
        for s in sections
        if s in shown
    ]
    if rest := len(sections) - len(shown):
        rows.append((f"{rest:,} smaller ones", "", f"{sum(s.size for s in sections) - sum(s.size for s in shown):,}"))
    return table(("Section", "Kind", "Size"), rows, numbers=[2]) if rows else ""


def _layer_row(layer: LayerSummary, stamp: float, exists: Callable[[str], bool]) -> list[str]:
    has_note = layer.name != "notes" and layer.path and exists(layer.path)
    return [
        escaped(layer.name) + (f": {wikilink(layer.path or '', in_table=True)}" if has_note else ""),
        layer.state if layer.state == "ok" else f"**{layer.state}**",
        f"{layer.size:,}",
        span(stamp - layer.changed) if layer.changed else "–",
    ]
