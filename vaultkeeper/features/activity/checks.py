"""Alive is not used: reports an agent that is idle or down, and offers to pause it or to expect only rare use."""

import math
from collections.abc import Iterator

from vaultkeeper.config.settings import Agent
from vaultkeeper.report import Activity, ActivityState, Finding, HistoryEdit, Proposal, Setting, Signs, problem_id
from vaultkeeper.snapshot import AgentSnapshot, Snapshot
from vaultkeeper.vault.history import AgentHistory, History
from vaultkeeper.wording import DAY, HOUR, capitalised, day, period, span

_MONTH = 30 * DAY
_FEWEST_MONTHS = 3


def check_activity(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[Finding]:
    agent = snapshot.agent
    signs = snapshot.signs
    if signs is None or agent.paused:
        return
    state = activity_of(agent, signs, now).state
    if state == "down":
        beat = "does not exist"
        if signs.last_beat:
            silence = now - signs.last_beat
            age = span(silence) if silence >= HOUR else f"over {period(agent.down_after)}"
            beat = f"was last touched {age} ago"
        advice = f"Its heartbeat {agent.heartbeat} {beat}. Start its daemon, or set `paused: true`."
        yield snapshot.problem("down", "", "the agent is down", advice)
    elif state == "idle":
        yield snapshot.problem("idle", "", *_idleness(signs, now), severity="warning")
    if signs.troubles:
        advice = f"{capitalised('; '.join(signs.troubles))}. Check `usage` and `heartbeat` in the config."
        yield snapshot.problem("usage", "", "its use can't be followed", advice, severity="warning")


def activity_of(agent: Agent, signs: Signs, now: float) -> Activity:
    state: ActivityState = "used" if signs.last_used else "unknown"
    silent_since = signs.last_used or signs.unused_since
    if signs.last_beat is not None and now - signs.last_beat > agent.down_after:
        state = "down"
    elif silent_since and now - silent_since > agent.idle_after:
        state = "idle"
    return Activity(state, signs.last_used)


def _idleness(signs: Signs, now: float) -> tuple[str, str]:
    if signs.last_used:
        length = span(now - signs.last_used)
        evidence = f"The last use was on {day(signs.last_used)}"
    else:
        since = signs.unused_since or now
        length = f"at least {span(now - since)}"
        evidence = f"Its `usage` has shown no use since it was first read on {day(since)}"
    title = f"nobody has spoken to it for {length}"
    if signs.last_beat:
        title = f"alive, but {title}"
    return title, f"{evidence}. If that is as it should be, pause it or raise its `idle_after`."


def check(snapshot: Snapshot, history: History, now: float) -> Iterator[Finding]:
    for each in snapshot.agents:
        agent = each.agent
        paused_at = history.of(agent).paused_at or now
        yield HistoryEdit(agent.name, "paused_at", paused_at if agent.paused else 0)
        if agent.owner:
            continue
        name = capitalised(agent.name)
        signs = each.signs or Signs()
        if agent.paused:
            if paused_at < (signs.last_used or 0):
                label = f"{name} is paused, but was used again: resume the checks of its use, layers and budget."
                yield _setting("resume", agent, label, f"Resumed {name}", "paused", False, "")
            continue
        state = activity_of(agent, signs, now).state
        problem = ""
        if state in ("idle", "down"):
            problem = problem_id(state, agent.name, "")
        if state == "idle":
            silence = now - (signs.last_used or signs.unused_since or now)
            days = 30 * max(_FEWEST_MONTHS, math.ceil(2 * silence / _MONTH))
            label = f"{name} is rarely used: warn only after {days} days."
            done = f"Set {name} to be idle after {days} days"
            yield _setting("rarely_used", agent, label, done, "idle_after", f"{days}d", problem)
        if each.missing_notes and each.failures:
            problem = each.failures[0].id
        if problem:
            label = f"Pause {name}, which stops the checks of its use, layers and budget."
            yield _setting("pause", agent, label, f"Paused {name}", "paused", True, problem)


def _setting(kind: str, agent: Agent, label: str, done: str, key: str, value: object, problem: str) -> Proposal:
    setting = Setting(("agents", agent.name, key), value)
    text = ".".join(setting.place)  # without the value, so that the id stays while the silence grows
    return Proposal(kind, agent.name, agent.notes, label, text, remedies=problem, done=done, settings=[setting])
