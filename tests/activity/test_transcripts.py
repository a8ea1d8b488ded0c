import json
import os

import pytest
from transcript_rows import THEN, append, attachment, turn

from vaultkeeper.features.activity.scan import scan as scan_source
from vaultkeeper.features.activity.scan import transcripts


def scan(folder, previous=None):
    found = scan_source(transcripts(folder), previous.cursor if previous else {})
    stored = json.loads(json.dumps(found.cursor))
    assert scan_source(transcripts(folder), stored) == (found.last_used, stored, found.trouble)
    return found


PEOPLE = {
    "typed": turn(entrypoint="cli", promptSource="typed", origin={"kind": "human"}),
    "about the format": turn('what is a "tool_result" or a <task-notification>?'),
    "slash command": turn("<command-name>/review</command-name>"),
    "after a reminder": turn("<system-reminder>x</system-reminder>\nfix it"),
    "huge image": turn([{"type": "image", "source": {"data": "A" * 3_000_000}}]),
    "chat channel": turn("<channel>hi</channel>", isMeta=True, origin={"kind": "channel"}),
    "desktop app": turn(entrypoint="claude-desktop", promptSource="sdk"),
    "typed mid-turn": attachment("queued_command", prompt="also this"),
}
MACHINES = {
    "tool result": turn([{"type": "tool_result", "content": "ok"}]),
    "meta": turn(isMeta=True),
    "subagent": turn(isSidechain=True),
    "summary": turn(isCompactSummary=True),
    "claude -p": turn(entrypoint="sdk-cli"),
    "sdk": turn(promptSource="sdk"),
    "system": turn(entrypoint="cli", promptSource="system"),
    "another agent": turn(origin={"kind": "peer"}),
    "command output": turn("<local-command-stdout>ok</local-command-stdout>"),
    "notification": turn([{"type": "text", "text": "<task-notification>done</task-notification>"}]),
    "queued notification": attachment("queued_command", prompt="<task-notification>done</task-notification>"),
    "reminder": turn("<system-reminder>x</system-reminder>"),
    "assistant": turn(type="assistant"),
    "odd shape": turn(message=[1], origin=3, attachment="x"),
}


@pytest.mark.parametrize("name", PEOPLE)
def test_a_person_is_use(tmp_path, name):
    append(tmp_path / "project" / "a.jsonl", PEOPLE[name])
    assert scan(tmp_path)[::2] == (THEN, None)


@pytest.mark.parametrize("name", MACHINES)
def test_a_machine_is_not(tmp_path, name):
    append(tmp_path / "a.jsonl", turn(at=THEN - 9), MACHINES[name])
    assert scan(tmp_path)[::2] == (THEN - 9, None)


def test_the_latest_use_of_any_transcript_counts_and_outlives_them_all(tmp_path):
    folder = tmp_path / "transcripts"
    paths = [append(folder / "a.jsonl", turn(at=THEN + 1)), append(folder / "b.jsonl", turn())]
    found = scan(folder)
    assert found.last_used == THEN + 1
    append(paths[1], turn(at=THEN + 2), MACHINES["meta"])
    found = scan(folder, found)
    for path in paths:
        path.unlink()
    found = scan(folder, found)
    assert found[::2] == (THEN + 2, None)
    folder.rmdir()
    assert scan(folder, found)[::2] == (THEN + 2, "the folder transcripts does not exist")


def test_transcripts_older_than_the_last_use_are_left_out_of_the_cursor(tmp_path):
    os.utime(append(tmp_path / "old.jsonl", turn(at=THEN - 99)), (THEN - 99, THEN - 99))
    append(tmp_path / "new.jsonl", turn())
    assert list(scan(tmp_path).cursor["files"]) == [str(tmp_path / "new.jsonl")]


def test_the_last_use_in_an_older_cursor_is_kept(tmp_path):
    older = {"folder": str(tmp_path), "last_used": THEN, "has_times": True, "bookmarks": {"a.jsonl": [9, 9, 9, 9]}}
    assert scan_source(transcripts(tmp_path), older)[::2] == (THEN, None)


def test_a_folder_of_something_else_or_a_file_is_trouble(tmp_path):
    path = append(tmp_path / "a.jsonl", {"ts": THEN})
    assert "timestamp" in scan(tmp_path).trouble
    assert "could not be read" in scan(path).trouble
