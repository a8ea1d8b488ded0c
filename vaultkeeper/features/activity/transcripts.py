"""What is known of Claude Code's transcripts. The format is not a public one, so any field may be absent."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from vaultkeeper.features.activity.scan import Row, Source, field
from vaultkeeper.vault.reading import walk

# A channel relays a chat such as Discord. Its rows are marked isMeta all the same.
_PERSONAL_ORIGINS = ("human", "channel")
_UNATTENDED_ENTRYPOINTS = ("sdk", "mcp", "claude-code-github-action")
_MACHINE_TEXT = re.compile(
    r"<(local-command-|bash-std|task-notification|teammate-message|cross-session-message|scheduled-task|tick>"
    r"|user-prompt-submit-hook|session-start-hook|ide_)"
    r"|\[Request interrupted|This session is being continued from|Caveat: The messages below|Stop hook feedback:"
)
_REMINDER_START, _REMINDER_END = "<system-reminder>", "</system-reminder>"


def transcripts(folder: Path) -> Source:
    return Source(folder, "folder", str(folder), transcripts_in, "timestamp", _may_be_prompt, _is_from_a_person)


def transcripts_in(folder: Path, on_error: Callable[[OSError], None]) -> list[str]:
    """At any depth, but not those of subagents."""
    found = walk(folder, lambda entry: entry.name != "subagents", on_error)
    named = (entry for name, entry in found if name.endswith(".jsonl"))
    return [entry.path for entry in named if entry.is_file(follow_symlinks=False) or os.path.isfile(entry)]


def _may_be_prompt(line: bytes) -> bool:
    """Inside a JSON string, these quotes would be escaped."""
    return b'"tool_result"' not in line and (b'"user"' in line or b'"queued_command"' in line)


def _is_from_a_person(row: Row) -> bool:
    if row.get("isSidechain") or row.get("isCompactSummary"):
        return False
    # What is typed while the agent works is recorded as an attachment.
    is_queued = isinstance(row.get("attachment"), dict) and row["attachment"].get("type") == "queued_command"
    if not is_queued and row.get("type") != "user":
        return False
    prompt = row["attachment"] if is_queued else row
    content = prompt.get("prompt") if is_queued else field(row, "message.content")
    blocks = _blocks(content)
    if any(block.get("type") == "tool_result" for block in blocks):
        return False
    if origin := field(prompt, "origin.kind"):
        return origin in _PERSONAL_ORIGINS
    if prompt.get("isMeta") or _is_unattended(row):
        return False
    return any(block.get("type") in ("image", "document") for block in blocks) or any(map(_is_typed, _texts(content)))


def starts_afresh(row: Row) -> bool:
    """Whether this is a compaction, after which the model no longer has what was sent before."""
    return bool(row.get("isCompactSummary")) or row.get("subtype") == "compact_boundary"


def texts_sent(row: Row) -> list[str]:
    """What a prompt or a hook put before the model. Tool results are left out."""
    if row.get("type") == "user":
        return _texts(field(row, "message.content"))
    match field(row, "attachment.type"):
        case "queued_command":
            return _texts(field(row, "attachment.prompt"))
        case "hook_additional_context":
            return _texts(field(row, "attachment.content"))
        # Only for these two events does a hook's plain output reach the model.
        case "hook_success" if field(row, "attachment.hookEvent") in ("SessionStart", "UserPromptSubmit"):
            return _texts(field(row, "attachment.content"))
    return []


def _is_unattended(row: Row) -> bool:
    entrypoint, source = row.get("entrypoint"), row.get("promptSource")
    # The desktop app and the editor extensions are built on the SDK, but name an entrypoint of their own.
    through_sdk = str(entrypoint).startswith(_UNATTENDED_ENTRYPOINTS) if entrypoint else source == "sdk"
    return through_sdk or source == "system"


def _is_typed(text: str) -> bool:
    text = text.lstrip()
    while text.startswith(_REMINDER_START):
        text = text.partition(_REMINDER_END)[2].lstrip()
    return bool(text) and not _MACHINE_TEXT.match(text)


def _blocks(content: object) -> list[Row]:
    items = content if isinstance(content, list) else [content]
    return [item if isinstance(item, dict) else {"type": "text", "text": item} for item in items]


def _texts(content: object) -> list[str]:
    return [text for block in _blocks(content) if isinstance(text := block.get("text"), str)]
