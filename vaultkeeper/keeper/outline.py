"""How any one file is read, as JSON or for a terminal. It needs no vault, but heeds the config of one."""

from itertools import groupby
from pathlib import Path
from typing import Any

from vaultkeeper.config.settings import Agent
from vaultkeeper.note.model import DATED_HEADINGS, Outline, Section
from vaultkeeper.vault.folder import ConfigError, Vault
from vaultkeeper.vault.history import AgentHistory, History
from vaultkeeper.vault.notes import read_notes
from vaultkeeper.vault.reading import config_files, read_note
from vaultkeeper.wording import counted, excerpt, printable, quoted


def outline_file(file: Path) -> tuple[Outline, list[str]]:
    """With warnings."""
    text = read_note(file, str(file))
    warnings = []
    owner = Agent("", str(file)), AgentHistory(str(file))
    try:
        owner = _as_configured(file.resolve()) or owner
    except ConfigError:
        warnings.append("The vault's config is broken, so its `order` is not heeded. See `vaultkeeper check`.")
    outline = read_notes(text, *owner).outline
    warnings += [f"The {flaw.what} at line {flaw.line} is never closed. Close it." for flaw in outline.flaws]
    return outline, warnings


def outline_json(outline: Outline) -> dict[str, Any]:
    return {
        "version": 1,
        "sections": [*map(_section_json, outline.sections)],
        "logs": [
            {
                "title": printable(log.title),
                "order": log.order,
                "assumed": log.order_assumed,
                "reason": log.order_reason,
            }
            for log in outline.logs
        ],
    }


def outline_lines(outline: Outline) -> list[str]:
    lines = []
    for _, run in groupby(outline.sections, lambda s: s.kind if s.marker == DATED_HEADINGS else s.start):
        first, *rest = sections = list(run)
        title = excerpt(first.title or "(top of the note)", 60)
        if rest:
            title += f" and {len(rest):,} like it"
        facts = first.reason
        if first.kind == "rolling":
            facts += f"; {counted(sum(len(section.entries) for section in sections), 'entry')}"
        if first.stray_entries:
            facts += f"; {counted(first.stray_entries, 'log-like entry')} in it"
        lines.append(f"{first.line:>5}  {first.kind}  {sections[-1].end - first.start:>7,}  {title}  ({facts})")
    orders = [f"{quoted(log.title)} is {log.order}: {log.order_reason}." for log in outline.logs]
    return [" line  kind       size  section", *lines, *orders] if lines else []


def _section_json(section: Section) -> dict[str, Any]:
    return {
        "title": printable(section.title),
        "line": section.line,
        "kind": section.kind,
        "reason": section.reason,
        "size": section.end - section.start,
        "entries": [
            {"line": entry.line, "end": entry.last_line, "date": entry.date and entry.date.isoformat()}
            for entry in section.entries
        ],
    }


def _as_configured(file: Path) -> tuple[Agent, AgentHistory] | None:
    if root := next((folder for folder in file.parents if config_files(folder)), None):
        vault = Vault.open(root)
        for agent in vault.config.agents:
            if (root / agent.notes).resolve() == file:
                return agent, History.load(vault.state).of(agent)
    return None
