"""Checks what reaches the prompt: the notes' budget, the caps on all layers, and the files that a loader reads."""

from collections.abc import Iterator
from itertools import takewhile

from vaultkeeper.config.loaders import LOADERS, FileRule, MemoryFile, load
from vaultkeeper.config.settings import Agent
from vaultkeeper.features.prompt.context import HOOK_CAP, assembled
from vaultkeeper.features.prompt.cuts import Cut, are_not_sent, durable, worded
from vaultkeeper.features.prompt.not_sent import (
    context_sources,
    cuts_in,
    notes_not_sent,
    other_loaded_files,
)
from vaultkeeper.keeper.observe import notes_summary
from vaultkeeper.language.marks import is_pinned
from vaultkeeper.markdown.text import body
from vaultkeeper.note.budget import UNIT_NAMES, Budget
from vaultkeeper.note.model import DATED_HEADINGS
from vaultkeeper.report import Finding, NotesSummary
from vaultkeeper.snapshot import AgentSnapshot
from vaultkeeper.sources.loading import read_instead
from vaultkeeper.vault.history import AgentHistory
from vaultkeeper.vault.notes import Notes
from vaultkeeper.wording import capitalised, counted, day, listed, quoted

_TREND_DAYS = 14


def check_budget(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[Finding]:
    assert snapshot.notes
    agent, notes, due, summary = snapshot.agent, snapshot.notes, snapshot.due, notes_summary(snapshot)
    budget = summary.budget
    history.sizes = dict(sorted({**history.sizes, day(now): summary.size}.items())[-_TREND_DAYS:])
    if agent.paused:
        return
    if budget.fits(notes.text):
        yield from _near_limit(snapshot, notes, summary)
        return
    excess = []
    if summary.size > budget.size:
        excess.append(f"{summary.size - budget.size:,} {UNIT_NAMES[budget.unit]}")
    if budget.max_lines and summary.lines > budget.max_lines:
        excess.append(counted(summary.lines - budget.max_lines, "line"))
    movable = len(due.moves) if due else 0
    rotation_suffices = movable and budget.fits(snapshot.after_rotation)
    too_long = f"the notes are {listed(excess)} over budget"
    named = notes_not_sent(snapshot, history, now)
    advice = [f"{agent.notes} holds {_held(summary, budget)}.", *_loader_limits(snapshot)]
    if named:
        advice.insert(0, f"{capitalised(too_long)}.")
    if movable:
        advice.append(f"`vaultkeeper run` will move {counted(movable, 'entry')} to the archive.")
    if not rotation_suffices:
        advice += _causes(notes, summary, len(due.linked) if due else 0)
        advice.append(_next_step(agent, notes))
    advice += _other_cuts(snapshot, notes, named, is_rotatable=bool(movable))
    yield snapshot.problem(
        "over_budget",
        "notes",
        are_not_sent(named) if named else too_long,
        " ".join(filter(None, advice)),
        severity="warning" if rotation_suffices and not named else "error",
        weight=summary.size,
        link=agent.notes,
    )


def _causes(notes: Notes, summary: NotesSummary, linked: int) -> list[str]:
    causes = []
    if sections := sorted((each for each in summary.sections if each.kind == "durable"), key=lambda each: -each.size):
        largest = listed([f"{quoted(section.title)} ({section.size:,})" for section in sections[:3]])
        causes.append(f"Durable text takes {summary.size - summary.rolling:,}, most of all {largest}.")
    if entries := notes.entries:
        causes.append(f"The log takes {summary.rolling:,} for {counted(len(entries), 'entry')}.")
    elif notes.outline.logs:
        causes.append(
            f"The log takes {summary.rolling:,}, but no entries are seen in it: start each with a dash or a date."
        )
    if rulings := sum(len(held.rulings) for held in notes.held()):
        causes.append(f"It keeps {counted(rulings, 'ruling')} until you answer.")
    if held := sum(is_pinned(notes.text[each.start : each.end]) for each in entries) + linked:
        causes.append(f"An open task, #keep or a link holds {counted(held, 'entry')}.")
    return causes


def _next_step(agent: Agent, notes: Notes) -> str:
    # A larger budget is no remedy where the loader would cut all the same.
    rule = LOADERS[agent.loader].rule_for(agent.notes) if agent.loader else FileRule()
    helps = rule.beyond == "loads all" or not rule.size or agent.budget < min(rule.size, agent.room or rule.size)
    step = "shorten the note or raise `budget`" if helps else "shorten the note"
    if rule.beyond != "refuses writes":  # such notes are never tidied
        step = f"accept any proposals (`vaultkeeper accept suggested` takes the safest), or else {step}"
    if not agent.rotate:
        return f"Rotation is off for this agent, so {step}."
    if not notes.outline.logs:
        return f"It has no log, so {step}, or list a log under `rolling_sections`."
    return f"Rotation keeps the newest {agent.keep_entries:,}, so {step}."


def _held(summary: NotesSummary, exceeded: Budget) -> str:
    held = [f"{summary.size:,} of {summary.budget.size:,}"] if summary.size > exceeded.size else []
    if exceeded.max_lines and summary.lines > exceeded.max_lines:
        held.insert(0, f"{summary.lines:,} of {summary.budget.max_lines:,} lines")
    return listed([held[0], f"{held[1]} {UNIT_NAMES[exceeded.unit]}"] if held[1:] else held)


def _loader_limits(snapshot: AgentSnapshot) -> Iterator[str]:
    agent, loader = snapshot.agent, snapshot.agent.runtime
    if loader and loader.rule_for(agent.notes).beyond == "refuses writes":
        yield f"{loader.name} cuts nothing, but it will refuse new memories."
    if loader and agent.room and agent.room < (loader.rule_for(agent.notes).size or 0):
        first = [each.path for each in takewhile(lambda each: each.path != agent.notes, snapshot.loaded)]
        yield f"{loader.name} sends {loader.total:,} in all, and reads {listed(first)} first."


def _other_cuts(snapshot: AgentSnapshot, notes: Notes, named: list[Cut], *, is_rotatable: bool) -> Iterator[str]:
    """An agent with no loader may slice its notes in a way of its own, so both ways are shown."""
    agent, loader = snapshot.agent, snapshot.agent.runtime
    loaders = [loader]
    told = [cut.wording for cut in named]
    if not loader and is_rotatable:
        loaders = [agent._replace(loader=name).runtime for name in ("head", "tail")]
        told = []
    for each in filter(None, loaders):
        files = snapshot.loaded or load(each, [MemoryFile(agent.notes, notes.text, 0)])
        own = next(file for file in files if file.path == agent.notes)
        cuts = [cut for cut in cuts_in(own, notes) if cut.wording not in told]
        others = [cut for cut in cuts if cut.what != "ruling"]
        if (rulings := len(cuts) - len(others)) > 1:
            cuts = [*others, Cut(own.path, DATED_HEADINGS, "rulings", rulings)]
        if cuts:
            yield f"{each.name} {'also drops' if told else 'drops'} {worded(cuts)}."


def _near_limit(snapshot: AgentSnapshot, notes: Notes, summary: NotesSummary) -> Iterator[Finding]:
    agent, loader, due, aim = snapshot.agent, snapshot.agent.runtime, snapshot.due, snapshot.agent.rotation_budget
    if not loader or aim.fits(snapshot.after_rotation if due and due.moves else notes.text):
        return
    held, effect = _held(summary, aim), loader.rule_for(agent.notes).near_limit
    yield snapshot.notice(f"{agent.notes} is near a limit, with {held}. {loader.name} {effect}.", agent.notes)


def check_caps(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[Finding]:
    agent = snapshot.agent
    if agent.paused:
        return
    for cap in snapshot.caps:
        sources = context_sources(snapshot, history, now)
        own = assembled(sources, (), agent.order, "").layers
        capped = assembled(sources, (cap,), agent.order, "").layers
        losers = [sent for sent in capped if durable(sent.cuts) and sent not in own]
        if cuts := [f"the {sent.name} ({worded(sent.cuts)})" for sent in losers]:
            whose, or_else = ("the hook's", "") if cap is HOOK_CAP else ("its", ", or raise `context_budget`")
            title = f"the context does not fit {whose} cap of {cap.size:,}"
            advice = f"Every prompt loses text from {listed(cuts)}. Shorten a layer{or_else}."
            size = sum(agent.notes_budget.measure(body(source.text)) for source in sources)
            yield snapshot.problem("over_budget", f"({whose} cap)", title, advice, weight=size)


def check_loaded_files(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[Finding]:
    agent, loader = snapshot.agent, snapshot.agent.runtime
    if loader and not agent.paused and (other := read_instead(agent, snapshot.loaded)):
        title = f"{loader.name} reads {other} instead of {agent.notes}"
        advice = f"None of the notes are being sent. Remove or rename {other}, or name it under `notes`."
        yield snapshot.problem("layer", other, title, advice, severity="warning", link=other)
    if agent.paused or agent.owner:
        return
    for layer in agent.other_layers:
        if late := (reading := snapshot.readings[layer]).passed_over:
            sent = f"{late} was written last, but {reading.path} has a later date, and is sent as the {layer.name}."
            yield snapshot.notice(f"{sent} If that date is wrong, correct it.", late)
    if not loader:
        return
    if trouble := agent.runtime_limits.trouble:
        yield snapshot.notice(f"{loader.name}'s default limits are assumed, as its config was not read: {trouble}")
    if snapshot.failures == [] and not snapshot.notes:
        yield snapshot.notice(f"{loader.name} has not written {agent.notes} yet. It will be kept once it is there.")
    budgets = {layer.path: layer.budget for layer in agent.other_layers}
    for file in other_loaded_files(snapshot):
        is_reported = file.size > (budgets.get(file.path) or file.size)  # as a layer over its budget
        if file.limit and not is_reported and (cuts := cuts_in(file)):
            can_be_tidied = file.path == agent.charter and file.text and file.limit.size and snapshot.notes
            or_else = f", or set `charter_budget: {file.limit.size}` to get proposals that do" if can_be_tidied else ""
            advice = (
                f"It holds {file.size:,} {UNIT_NAMES[file.limit.unit]}, and {loader.name} has room for "
                f"{file.limit.size:,}. Shorten it{or_else}."
            )
            title = f"in {file.path}, {are_not_sent(cuts)}"
            yield snapshot.problem("over_budget", file.path, title, advice, weight=file.size, link=file.path)
