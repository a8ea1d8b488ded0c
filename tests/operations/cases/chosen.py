import json

from crowded import HARBOUR, THREADS, accept, crowd


def prepare(vault):
    crowd(vault, HARBOUR + THREADS)
    vault.command("tidy", "--ask")
    lines = vault.read().splitlines()
    table = lines.index("| Berth | Depth |") + 1
    threads = lines.index("## Open threads") + 1
    topic = {"title": "Depths", "when": "before you berth", "lines": [[table, threads - 1]]}
    answer = {"topics": [topic], "archive": [[threads + 5, threads + 20]]}
    vault.command("tidy", "--answer", "-", stdin=json.dumps(answer))


def act(vault):
    accept(vault, "chosen")
    assert "berth 7 " not in vault.read()
    assert "deck 7 " not in vault.read()
