import json
from datetime import datetime

import pytest

from vaultkeeper.features.activity.scan import scan, usage_log

THEN = 1_700_000_000


class Log:
    def __init__(self, path):
        self.path, self.cursor = path, {}

    def append(self, *rows):
        with self.path.open("a") as file:
            file.writelines(row if isinstance(row, str) else json.dumps(row) + "\n" for row in rows)

    def scan(self, time_field="ts", where=None):
        source = usage_log(self.path, time_field, where or {})
        found = scan(source, self.cursor)
        self.cursor = json.loads(json.dumps(found.cursor))
        assert scan(source, self.cursor) == found
        assert self.cursor == found.cursor
        return found


@pytest.fixture
def log(tmp_path):
    return Log(tmp_path / "mentions.jsonl")


@pytest.mark.parametrize(
    "time",
    [
        THEN,
        THEN * 1000,
        THEN * 10**9,
        str(THEN),
        "2023-11-14T22:13:20Z",
        "2023-11-15 07:13:20+09:00",
        datetime.fromtimestamp(THEN).isoformat(),
    ],
)
def test_any_common_time_is_read(log, time):
    log.append({"event": {"at": time}})
    assert log.scan("event.at").last_used == THEN


@pytest.mark.parametrize("time", [None, True, 12, "soon", "2999-01-01", 10**400, float("nan"), [THEN]])
def test_rows_without_a_past_time_are_trouble_until_one_has_it(log, time):
    log.append({"ts": time})
    assert log.scan()[::2] == (None, "no row of mentions.jsonl is a JSON object with a time in the field `ts`")
    log.append({"ts": THEN})
    assert log.scan()[::2] == (THEN, None)


def test_only_matching_rows_count_however_an_id_is_spelled(log):
    log.append(
        {"ts": THEN + 1, "to": ["7", "123456789012345678"], "author": {"bot": False}},
        {"ts": THEN, "to": 123456789012345678, "author": {"bot": False}},
        {"ts": THEN + 2, "to": "123456789012345678", "author": {"bot": True}},
        {"ts": THEN + 3, "to": "7", "author": {"bot": False}},
    )
    assert log.scan(where={"to": "7"}).last_used == THEN + 3
    assert log.scan(where={"to": "123456789012345678", "author.bot": "false"}).last_used == THEN + 1


def test_a_torn_line_counts_once_it_is_whole_and_does_not_hide_the_next(log):
    log.append('{"ts": 17000')
    assert log.scan()[::2] == (None, None)
    log.append("00000}")
    assert log.scan().last_used == THEN
    log.append('\n{"ts": "20', {"ts": THEN + 1})
    assert log.scan().last_used == THEN + 1


def test_a_log_that_was_truncated_and_grew_again_is_read_from_its_start(log):
    log.append({"ts": THEN})
    log.scan()
    log.path.write_text("")
    log.append({"ts": THEN + 9}, {"ts": THEN + 1})
    assert log.scan().last_used == THEN + 9


@pytest.mark.parametrize("name", ["mentions.jsonl.1", "mentions.jsonl-20260131", "mentions.2026-01-31_10-00.jsonl"])
def test_a_use_just_before_the_log_was_rotated_is_not_missed(log, name):
    Log(log.path.with_name("mentions-2.jsonl")).append({"ts": THEN + 99})
    log.append({"ts": THEN})
    log.scan()
    log.append({"ts": THEN + 1})
    log.path.rename(log.path.with_name(name))
    log.path.touch()
    assert log.scan()[::2] == (THEN + 1, None)


def test_the_last_use_outlives_the_log(log):
    log.append({"ts": THEN})
    log.scan()
    log.path.unlink()
    assert log.scan()[::2] == (THEN, "the log mentions.jsonl does not exist")
    log.path.mkdir()
    assert log.scan()[::2] == (THEN, "mentions.jsonl could not be read (it is not a file)")


def test_the_last_use_in_an_older_cursor_is_kept(log):
    log.cursor = {"query": [str(log.path), "ts", {}], "last_used": THEN, "bookmark": [9, 9, 9, 9], "has_times": True}
    log.append({"ts": THEN - 1})
    assert log.scan()[::2] == (THEN, None)


def test_a_new_log_without_times_is_trouble_though_the_rotated_one_has_them(log):
    Log(log.path.with_name("mentions.jsonl.1")).append({"ts": THEN})
    log.append("\n")
    assert log.scan()[::2] == (THEN, None)
    log.append({"time": THEN + 1})
    assert log.scan()[::2] == (THEN, "no row of mentions.jsonl is a JSON object with a time in the field `ts`")


def test_what_was_read_is_not_read_again(log):
    log.append(*[{"ts": THEN}] * 100, {"ts": THEN + 1}, *[{"ts": THEN}] * 100)
    log.scan()
    log.path.write_text(log.path.read_text("utf-8").replace(str(THEN + 1), str(THEN + 9)))
    log.append({"ts": THEN + 2})
    assert log.scan().last_used == THEN + 2


@pytest.mark.parametrize("text", ['[{"ts": 1700000000}]', "ts,agent", '{"when": 1700000000}', "{'ts': 1700000000}"])
def test_a_log_of_one_line_that_is_no_row_is_a_trouble(log, text):
    log.append(text)
    assert "no row of" in log.scan().trouble


def test_a_first_row_that_is_still_being_written_is_no_trouble(log):
    log.append('{"ts": 17')
    assert log.scan().trouble is None


def test_a_carriage_return_ends_a_row(log):
    log.append(f'{{"ts": {THEN}, "agent": "luna"}}\r{{"ts": {THEN + 9}, "agent": "scout"}}\r')
    assert log.scan(where={"agent": "luna"})[::2] == (THEN, None)


@pytest.mark.parametrize("row", [{"time": THEN + 1}, {"ts": "yesterday"}, "luna,hello\n"])
@pytest.mark.parametrize(("age", "rows"), [(0, 3), (2 * 86400, 1)])
def test_a_log_that_once_worked_is_trouble_while_its_new_rows_are_unreadable(log, row, age, rows):
    then = int(datetime.now().timestamp()) - age
    log.append({"ts": then})
    assert log.scan()[::2] == (then, None)
    log.append(*[row] * rows)
    assert log.scan()[::2] == (then, "no new row of mentions.jsonl is a JSON object with a time in the field `ts`")
    log.append({"ts": then + 2})
    assert log.scan()[::2] == (then + 2, None)


def test_a_stray_line_or_another_agents_rows_are_no_trouble(log):
    now = int(datetime.now().timestamp())
    log.append({"ts": THEN, "to": "luna"}, *[{"ts": now, "to": "scout"}] * 5, "Restarting\n")
    assert log.scan(where={"to": "luna"})[::2] == (THEN, None)
