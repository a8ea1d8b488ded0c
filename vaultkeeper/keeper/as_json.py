"""A report in the JSON that `run`, `check`, the MCP server and the Python API give."""

from typing import Any

from vaultkeeper.language.credentials import masked
from vaultkeeper.report import AgentReport, NotesSummary, Proposal, Report
from vaultkeeper.wording import day, printable

_LONGEST_TEXT = 2000


def report_json(report: Report) -> dict[str, Any]:
    return {
        "version": 1,
        "state": "attention" if report.open_problems else "ok",
        "problems": [
            {
                "id": problem.id,
                "code": problem.code,
                "severity": problem.severity,
                "agent": problem.agent,
                "message": problem.message,
                "since": day(problem.since or report.at),
                "dismissed": problem.dismissed,
            }
            for problem in report.problems
        ],
        "notices": [{"agent": notice.agent, "message": printable(notice.message)} for notice in report.notices],
        "proposals": [*map(_proposal, report.proposals)],
        "agents": [*map(_agent, report.agents)],
    }


def _proposal(proposal: Proposal) -> dict[str, Any]:
    return {
        "id": proposal.id,
        "kind": proposal.kind,
        "agent": proposal.agent,
        "path": printable(proposal.path),
        "label": printable(proposal.label),
        "text": printable(masked(proposal.text.replace("\r", ""))[:_LONGEST_TEXT]),
        "saves": proposal.saves,
        "suggested": proposal.suggested,
    }


def _agent(agent: AgentReport) -> dict[str, Any]:
    last_used = agent.activity.last_used
    return {
        "name": agent.name,
        "model": agent.model,
        "effort": agent.effort,
        "paused": agent.paused,
        "notes": _notes(agent.notes),
        **({"more_notes": [*map(_notes, agent.more_notes)]} if agent.more_notes else {}),
        "layers": [{"name": layer.name, "state": layer.state, "size": layer.size} for layer in agent.layers],
        "turn_chars": agent.turn_chars,
        "turn": [{"name": printable(name), "chars": chars} for name, chars in agent.turn.items()],
        "not_sent": [{"layer": each.layer, "what": printable(each.what)} for each in agent.not_sent],
        "activity": {"state": agent.activity.state, "last_used": day(last_used) if last_used else None},
    }


def _notes(notes: NotesSummary) -> dict[str, Any]:
    budget = notes.budget
    return {
        "path": notes.path,
        "size": notes.size,
        "budget": budget.size,
        "unit": budget.unit,
        "rotated": notes.rotated,
    }
