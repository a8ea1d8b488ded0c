"""Checks what reaches the prompt: the notes' budget, the caps on all layers, and the files that a loader reads."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING

from vaultkeeper.config.loaders import LOADERS, FileRule, LoadedFile, Loader, load
from vaultkeeper.config.settings import Agent
from vaultkeeper.features.prompt.assembly import Sent, assemble
from vaultkeeper.features.prompt.context import sources_of, total_cap
from vaultkeeper.features.prompt.cuts import Cut, are_not_sent, durable, worded
from vaultkeeper.markdown.text import body, says_nothing
from vaultkeeper.note.budget import UNIT_NAMES, Budget
from vaultkeeper.note.model import DATED_HEADINGS, Kind, NotePast
from vaultkeeper.report import Finding, HistoryEdit, NotesSummary, NotSent, SectionSummary
from vaultkeeper.snapshot import AgentSnapshot
from vaultkeeper.sources.layer_state import layer_state
from vaultkeeper.sources.loading import read_instead
from vaultkeeper.vault.history import AgentHistory
from vaultkeeper.wording import capitalised, counted, day, excerpt, listed, quoted

if TYPE_CHECKING:
    from vaultkeeper.vault.notes import Notes

_TREND_DAYS = 14
_LARGE_TURN = 40_000  # Claude Code warns of one file of this size


def check_budget(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[Finding]:
    assert snapshot.notes
    agent = snapshot.agent
    notes = snapshot.notes
    budget = agent.notes_budget
    size = budget.measure(notes.text)
    if history.sizes.get(day(now)) != size:
        yield HistoryEdit(agent.name, "sizes", dict(sorted({**history.sizes, day(now): size}.items())[-_TREND_DAYS:]))
    if agent.paused:
        return
    loader = agent.runtime
    if budget.fits(notes.text):
        if loader and not agent.rotation_budget.fits(snapshot.after_rotation):
            held = _held(notes.text, budget, agent.rotation_budget)
            effect = f"{loader.name} {loader.rule_for(agent.notes).near_limit}"
            yield snapshot.notice(f"{agent.notes} is near a limit, with {held}. {effect}.", agent.notes)
        return
    excess = []
    if size > budget.size:
        excess.append(f"{size - budget.size:,} {UNIT_NAMES[budget.unit]}")
    if budget.max_lines and budget.lines(notes.text) > budget.max_lines:
        excess.append(counted(budget.lines(notes.text) - budget.max_lines, "line"))
    title = f"the notes are {listed(excess)} over budget"
    advice = [f"{agent.notes} holds {_held(notes.text, budget, budget)}.", *_loader_limits(snapshot)]
    if agent.loader:
        cuts = _cuts_in_loaded_notes(snapshot)
    else:
        [sent] = [each for each in _sent(snapshot, history, now, ()) if each.name == "notes"]
        cuts = [*dict.fromkeys(durable(sent.cuts))]
    if cuts:
        advice.insert(0, f"{capitalised(title)}.")
        title = are_not_sent(cuts)
    movable = len(snapshot.due.moves) if snapshot.due else 0
    if movable:
        advice.append(f"`vaultkeeper run` will move {counted(movable, 'entry')} to the archive.")
    rotation_suffices = movable and budget.fits(snapshot.after_rotation)
    if not rotation_suffices:
        advice += [*_causes(snapshot, notes), _next_step(agent, notes)]
    advice += _other_cuts(snapshot, notes, cuts, is_rotatable=bool(movable))
    problem = snapshot.problem("over_budget", "notes", title, " ".join(advice), weight=size, link=agent.notes)
    yield problem._replace(severity="warning") if rotation_suffices and not cuts else problem


def check_caps(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[Finding]:
    agent = snapshot.agent
    if agent.paused:
        return
    for cap in snapshot.caps:
        layers = _sent(snapshot, history, now, [cap])
        if cuts := [f"the {sent.name} ({worded(sent.cuts)})" for sent in layers if sent.capped]:
            whose = "the hook's"
            step = "Shorten a layer."
            if cap in total_cap(agent):
                whose = "its"
                step = "Shorten a layer, or raise `context_budget`."
            title = f"the context does not fit {whose} cap of {cap.size:,}"
            advice = f"Every prompt loses text from {listed(cuts)}. {step}"
            texts = [snapshot.readings[layer].text or "" for layer in agent.context_layers]
            size = sum(agent.notes_budget.measure(body(text)) for text in texts)
            yield snapshot.problem("over_budget", f"({whose} cap)", title, advice, weight=size)


def check_loaded_files(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[Finding]:
    agent = snapshot.agent
    loader = agent.runtime
    if loader and not agent.paused and (other := read_instead(agent, snapshot.loaded)):
        title = f"{loader.name} reads {other} instead of {agent.notes}"
        advice = f"None of the notes are being sent. Remove or rename {other}, or name it under `notes`."
        yield snapshot.problem("layer", other, title, advice, severity="warning", link=other)
    if agent.paused or agent.owner:
        return
    for layer in agent.other_layers:
        reading = snapshot.readings[layer]
        if late := reading.passed_over:
            sent = f"{late} was written last, but {reading.path} has a later date, and is sent as the {layer.name}."
            yield snapshot.notice(f"{sent} If that date is wrong, correct it.", late)
    if not loader:
        return
    yield from _loader_notices(snapshot, loader, turn_parts(snapshot, history, now))
    budgets = {layer.path: layer.budget for layer in agent.other_layers}
    for file in _other_loaded_files(snapshot):
        is_reported = file.size > (budgets.get(file.path) or file.size)  # as a layer over its budget
        if file.limit and not is_reported and (cuts := cuts_in(file)):
            sizes = f"{file.size:,} {UNIT_NAMES[file.limit.unit]}, and {loader.name} has room for {file.limit.size:,}"
            if file.limit.max_lines:
                sizes += f", in at most {file.limit.max_lines} lines"
            advice = f"It holds {sizes}. Shorten it"
            if file.path == agent.charter and file.text and file.limit.size and snapshot.notes:
                advice += f", or set `charter_budget: {file.limit.size}` to get proposals that do"
            title = f"in {file.path}, {are_not_sent(cuts)}"
            yield snapshot.problem("over_budget", file.path, title, f"{advice}.", weight=file.size, link=file.path)


def notes_summary(snapshot: AgentSnapshot) -> NotesSummary:
    agent = snapshot.agent
    budget = agent.notes_budget
    text = snapshot.readings[agent.notes_layer].text or ""
    sizes: Counter[tuple[str, Kind]] = Counter()
    entries: Counter[tuple[str, Kind]] = Counter()
    if notes := snapshot.notes or snapshot.unsettled_notes:
        text = notes.text
        for section in notes.outline.sections:
            if (own := text[section.start : section.end]).strip():
                sizes[section.name, section.kind] += budget.measure(own)
                entries[section.name, section.kind] += len(section.entries)
    sections = [SectionSummary(*key, size, entries[key]) for key, size in sizes.items()]
    return NotesSummary(agent.notes, budget, budget.measure(text), budget.lines(text), sections, snapshot.rotated)


def not_sent(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> list[NotSent]:
    """The durable text that does not reach the prompt: by the agent's loader, or else by our own `context`."""
    agent = snapshot.agent
    if agent.paused:
        return []
    # A cap shows that `context` or the hook serves the agent, whatever its loader.
    is_served = not agent.owner and (snapshot.caps or not agent.loader)
    found = []
    for layer in agent.prompt_layers:
        state = layer_state(layer, snapshot.readings[layer], history, now)
        is_absent = state == "missing" or (state == "unreadable" and is_served)
        if layer.name == "charter" and state in ("never", "empty"):  # new notes may well be either
            is_absent = True
        if is_absent and layer.name in ("notes", "charter"):
            found.append(NotSent(layer.name, f"the {layer.name}"))
    found += [_shown("notes", cut) for cut in _cuts_in_loaded_notes(snapshot)]
    for file in _other_loaded_files(snapshot):
        name = next((layer.name for layer in agent.other_layers if layer.path == file.path), file.path)
        found += [_shown(name, cut, f" in {posixpath.basename(file.path)}") for cut in durable(cuts_in(file))]
    if is_served:
        for sent in _sent(snapshot, history, now, snapshot.caps):
            where = "" if sent.name == "notes" else f" in the {sent.name}"
            found += [_shown(sent.name, cut, where) for cut in durable(sent.cuts)]
    return [*dict.fromkeys(found)]


def turn_parts(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Counter[str]:
    """The characters that each file or layer adds to every turn: by the agent's loader, or else by our `context`."""
    if not snapshot.loaded:
        return Counter({layer.name: len(layer.text) for layer in _sent(snapshot, history, now, snapshot.caps)})
    parts: Counter[str] = Counter()
    for layer in snapshot.agent.context_layers:
        reading = snapshot.readings[layer]
        parts[reading.path or layer.name] = len(body(reading.text or ""))
    for file in snapshot.loaded:
        parts[file.path] = file.chars
    return +parts


def cuts_in(file: LoadedFile, notes: "Notes | None" = None) -> list[Cut]:
    """The sections that a loader drops. `notes` is the file as a pass read it, where it is a kept one."""
    if notes:
        file = file._replace(text=notes.text)
    text = file.text
    start, end = file.dropped
    if start >= end:
        is_unread = not text and file.limit and file.size > file.limit.size
        return [Cut("", "end of file")] if is_unread else []
    from vaultkeeper.features.prompt.fit import lenient_outline

    outline = notes.outline if notes else lenient_outline(text, None, NotePast())
    whole: dict[Cut, bool] = {}
    for section in outline.sections:
        name = excerpt(section.name, 60) if section.title else ""
        cut = Cut(name, "all", is_durable=section.kind == "durable")
        if cut in whole or not says_nothing(text[max(start, section.start) : min(end, section.end)]):
            # A heading that arrives alone is as good as none.
            is_whole = says_nothing(text[section.start : start]) and says_nothing(text[end : section.end])
            whole[cut] = whole.get(cut, True) and is_whole
    cuts = [cut if is_whole else cut._replace(what="part") for cut, is_whole in whole.items()]
    if notes:
        cuts += _rulings_cut(notes, start, end)
    return cuts


def _sent(snapshot: AgentSnapshot, history: AgentHistory, now: float, caps: Sequence[Budget]) -> Sequence[Sent]:
    agent = snapshot.agent
    states = {layer.name: layer_state(layer, snapshot.readings[layer], history, now) for layer in agent.context_layers}
    return assemble(sources_of(agent, snapshot.readings, states, snapshot.pasts), caps=tuple(caps), preface="").layers


def _loader_notices(snapshot: AgentSnapshot, loader: Loader, parts: Counter[str]) -> Iterator[Finding]:
    agent = snapshot.agent
    if trouble := agent.runtime_limits.trouble:
        yield snapshot.notice(f"{loader.name}'s default limits are assumed, as its config was not read: {trouble}")
    if snapshot.failures == [] and not snapshot.notes:
        yield snapshot.notice(f"{loader.name} has not written {agent.notes} yet. It will be kept once it is there.")
    is_subagent = "/agent-memory" in agent.notes  # the project's own agent says it for all of them
    if loader.instructions and not is_subagent and len(parts) > 1 and parts.total() > _LARGE_TURN:
        largest = listed([f"{path} ({size:,})" for path, size in parts.most_common(3)])
        yield snapshot.notice(f"{loader.name} sends {parts.total():,} characters on every turn, most of all {largest}.")


def _other_loaded_files(snapshot: AgentSnapshot) -> list[LoadedFile]:
    """Those that are not kept, so that nothing else speaks for them."""
    kept = {each.notes for each in snapshot.agent.kept}
    return [file for file in snapshot.loaded if file.path not in kept and not snapshot.agent.owner]


def _rulings_cut(notes: "Notes", start: int, end: int) -> Iterator[Cut]:
    for entry in notes.entries:
        if entry.start < end and entry.end > start and (held := notes.holds.of(entry)):
            for ruling in held.rulings:
                if entry.start + ruling.start < end and entry.start + ruling.end > start + 1:
                    line = entry.line + notes.text.count("\n", entry.start, entry.start + ruling.start)
                    yield Cut("", "ruling", line=line)


def _cuts_in_loaded_notes(snapshot: AgentSnapshot) -> list[Cut]:
    for file in snapshot.loaded:
        if file.path == snapshot.agent.notes:
            return durable(cuts_in(file, snapshot.notes or snapshot.unsettled_notes))
    return []


def _shown(layer: str, cut: Cut, where: str = "") -> NotSent:
    if cut.what == "layer":
        return NotSent(layer, f"the {layer}")
    what = cut.wording + where
    if what == f'"{cut.section}"':
        what = cut.section
    return NotSent(layer, what, cut.place + where)


def _causes(snapshot: AgentSnapshot, notes: "Notes") -> Iterator[str]:
    from vaultkeeper.language.marks import is_pinned

    summary = notes_summary(snapshot)
    if sizes := Counter({each.title: each.size for each in summary.sections if each.kind == "durable"}):
        largest = listed([f"{quoted(name)} ({size:,})" for name, size in sizes.most_common(3)])
        yield f"Durable text takes {summary.durable:,}, most of all {largest}."
    if notes.entries:
        yield f"The log takes {summary.rolling:,} for {counted(len(notes.entries), 'entry')}."
    elif notes.outline.logs:
        yield f"The log takes {summary.rolling:,}, but no entries are seen in it: start each with a date."
    if rulings := sum(len(held.rulings) for held in notes.held()):
        yield f"It keeps {counted(rulings, 'ruling')} until you answer."
    pinned = sum(is_pinned(notes.text[entry.start : entry.end]) for entry in notes.entries)
    if snapshot.due:
        pinned += len(snapshot.due.linked)
    if pinned:
        yield f"An open task, #keep or a link holds {counted(pinned, 'entry')}."


def _next_step(agent: Agent, notes: "Notes") -> str:
    # A larger budget is no remedy where the loader would cut all the same.
    rule = LOADERS[agent.loader].rule_for(agent.notes) if agent.loader else FileRule()
    helps = rule.beyond == "loads all" or not rule.size or agent.budget < min(rule.size, agent.room or rule.size)
    step = "shorten the note or raise `budget`" if helps else "shorten the note"
    if rule.beyond != "refuses writes":  # such notes are never tidied
        step = f"{step}, or let a model choose what leaves with `vaultkeeper tidy`"
    if not agent.rotate:
        return f"Rotation is off for this agent, so {step}."
    if not notes.outline.logs:
        return f"It has no log, so {step}, or list a log under `rolling_sections`."
    return f"Rotation keeps the newest {agent.keep_entries:,}, so {step}."


def _held(text: str, budget: Budget, exceeded: Budget) -> str:
    held = []
    if exceeded.max_lines and budget.lines(text) > exceeded.max_lines:
        held.append(f"{budget.lines(text):,} of {budget.max_lines:,} lines")
    if budget.measure(text) > exceeded.size:
        unit = f" {UNIT_NAMES[budget.unit]}" if held else ""
        held.append(f"{budget.measure(text):,} of {budget.size:,}{unit}")
    return listed(held)


def _loader_limits(snapshot: AgentSnapshot) -> Iterator[str]:
    agent = snapshot.agent
    loader = agent.runtime
    if loader and loader.rule_for(agent.notes).beyond == "refuses writes":
        yield f"{loader.name} cuts nothing, but it will refuse new memories."
    if loader and agent.room and agent.room < (loader.rule_for(agent.notes).size or 0):
        first = [each.path for each in takewhile(lambda each: each.path != agent.notes, snapshot.loaded) if each.limit]
        yield f"{loader.name} sends {loader.total:,} in all, and reads {listed(first)} first."


def _other_cuts(snapshot: AgentSnapshot, notes: "Notes", named: list[Cut], *, is_rotatable: bool) -> Iterator[str]:
    """An agent with no loader may slice its notes in a way of its own, so both ways are shown."""
    agent = snapshot.agent
    loader = agent.runtime
    loaders = [loader]
    told = [cut.wording for cut in named]
    if not loader and is_rotatable:
        loaders = [agent._replace(loader=name).runtime for name in ("head", "tail")]
        told = []
    for each in filter(None, loaders):
        files = snapshot.loaded or load(each, [LoadedFile(agent.notes, notes.text, 0)])
        own = next(file for file in files if file.path == agent.notes)
        cuts = [cut for cut in cuts_in(own, notes) if cut.wording not in told]
        others = [cut for cut in cuts if cut.what != "ruling"]
        if (rulings := len(cuts) - len(others)) > 1:
            cuts = [*others, Cut(DATED_HEADINGS, "rulings", rulings)]
        if cuts:
            yield f"{each.name} {'also drops' if told else 'drops'} {worded(cuts)}."
