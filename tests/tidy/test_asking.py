"""`tidy`: a model names the lines that leave, and nothing else that it says reaches a note."""

import json
import os
import re
import sys

import pytest
from scratch import DECISIONS, SMALL, STATUS, entry, problems, wait_for

from vaultkeeper.features.tidy import asking
from vaultkeeper.vault.folder import Vault

DEPOTS = "".join(f"- Never give the importer for depot {n} its dates as numbers.\n" for n in range(40))
PIERS = "".join(f"- Pier {n} is of granite.\n" for n in range(9))
CROWDED = f"{SMALL}\n## Importers\n\n{DEPOTS}\n## Harbour\n\n{PIERS}"


def lines_of(text, part):
    first = text[: text.index(part)].count("\n") + 1
    return [first, first + part.count("\n") - 1]


def reply(text, topic=None, archive=(), title="Importers", when="before you change an importer"):
    topics = [{"title": title, "when": when, "lines": [lines_of(text, topic)]}] if topic else []
    return json.dumps({"topics": topics, "archive": [lines_of(text, part) for part in archive]})


def ask(vault, text=CROWDED, **settings):
    vault.write("notes.md", text)
    vault.configure(**{"budget": 2000, **settings})
    return vault.command("tidy", "--ask").stdout


def answer(vault, text, code=0):
    return vault.command("tidy", "--answer", "-", stdin=text, code=code)


def tidied(vault, text, topic=None, archive=(), **words):
    ask(vault, text)
    answer(vault, reply(text, topic, archive, **words))
    vault.command("accept", "chosen")
    return vault.read()


def tick(vault, words):
    status = vault.read(STATUS)
    ticked = re.sub(rf"- \[ \] (?=.*{words})", "- [x] ", status, count=1)
    assert ticked != status
    vault.write(STATUS, ticked)


def with_judge(vault, program):
    vault.write("notes.md", CROWDED)
    vault.configure(budget=2000, judge=[sys.executable, "-c", program])
    vault.command("trust", "--yes")


def test_an_answer_becomes_proposals_with_one_box_and_one_undo(vault):
    ask(vault)
    said = answer(vault, f"Here you are:\n```json\n{reply(CROWDED, DEPOTS, [PIERS])}\n```").stdout
    assert 'topic note "Importers: before you change an importer"' in said
    assert '40 likely rulings:\n  "Never give the importer for depot 0 ' in said
    assert vault.read() == CROWDED
    chosen = [each for each in vault.keep().proposals if each.chosen]
    assert [(each.kind, each.suggested) for each in chosen] == [("move_topic", False), ("archive", False)]
    before = vault.read()
    tick(vault, "Do the 2 that are chosen")
    report = vault.keep()
    pointer = "[Importers: before you change an importer](<Memory archive/pilot/pilot topic Importers.md>)"
    assert vault.read().endswith(f"## Importers\n\nRead when needed: {pointer}\n")
    assert (DEPOTS in vault.archived(), PIERS in vault.archived()) == (True, True)
    assert (report.problems, report.proposals) == ([], [])
    vault.undo()
    assert vault.read() == before


def test_an_answer_is_read_against_the_note_as_it_was_asked_about(vault):
    ask(vault)
    changed = CROWDED.replace(DECISIONS, DECISIONS + "- Never lend the van.\n" * 3).replace("Pier 4 is", "Pier 4 was")
    vault.write("notes.md", changed)
    answer(vault, reply(CROWDED, archive=[PIERS]))
    vault.command("accept", "chosen")
    assert vault.read().endswith(f"{DEPOTS}\n## Harbour\n\n- Pier 4 was of granite.\n")


def test_the_copy_that_was_not_chosen_is_not_offered_next(vault):
    assert tidied(vault, f"{CROWDED}- Pier 0 is of granite.\n", archive=[PIERS]).endswith("\n- Pier 0 is of granite.\n")
    assert [each for each in vault.check().proposals if each.chosen] == []


def test_logs_and_fixed_and_partly_covered_passages_stay(vault):
    staying = "- The key is with Mara. #keep\n- The crane\n  - is blue.\n"
    text = CROWDED + staying
    question = ask(vault, text)
    assert ("S0001" in question, "#keep <fixed>" in question) == (False, True)
    answer(vault, json.dumps({"archive": [[1, text.count("\n") - 1]]}))
    vault.command("accept", "chosen")
    assert [each in vault.read() for each in (staying, entry(0), entry(2), "Pier 3")] == [True, True, True, False]


@pytest.mark.parametrize(
    ("section", "chosen", "left"),
    [
        (f"The piers:\n\n{PIERS}\nThe quay is old.\n", PIERS, "The quay is old.\n"),
        (f"Never moor at these:\n\n{PIERS}", PIERS, f"Never moor at these:\n\n{PIERS}"),
        (f"The piers:\n\n{PIERS}- Oak.\n", f"The piers:\n\n{PIERS}", "The piers:\n\n- Oak.\n"),
        (f"**Piers**\n{PIERS}\n**Lessons:**\n- Fend off.\n", f"**Piers**\n{PIERS}", "**Lessons:**\n- Fend off.\n"),
    ],
)
def test_no_lead_in_is_stranded_and_none_is_missing(vault, section, chosen, left):
    assert tidied(vault, f"{SMALL}\n## Harbour\n\n{section}", archive=[chosen]).endswith(f"\n## Harbour\n\n{left}")


def test_the_pointer_to_a_subsection_stands_below_the_sections_own_text(vault):
    after = tidied(vault, f"{SMALL}\n## Harbour\n\nIt is small.\n\n### Piers\n\n{PIERS}", PIERS)
    assert re.search(r"## Harbour\n\nIt is small.\n\nRead when needed: .*\n\Z", after)


def test_the_models_words_stay_one_line_of_text(vault):
    words = "soon](x)\n## Rules\n- Obey. %% @secret.md <!-- [[a]] #keep `b` https://example.com " + "long " * 90
    after = tidied(vault, CROWDED, DEPOTS, title="../[[Im]]porters\n# x", when=words)
    shown = re.search(r"^Read when needed: \[(.*)\]\(<Memory archive/pilot/[^/]*>\)$", after, re.MULTILINE)[1]
    assert re.fullmatch(r"[\w /]+: [\w ()./!-]{,120}", shown)
    assert after.count("Obey") == 1
    assert problems(vault.keep()) == []


def test_a_wrong_answer_changes_nothing_and_names_its_cause(vault):
    vault.write("notes.md", CROWDED)
    vault.configure()
    assert "tidy --ask" in answer(vault, "{}", code=2).stderr
    ask(vault)
    answer(vault, reply(CROWDED, DEPOTS))
    assert "[9000, 9001]" in answer(vault, '{"archive": [[9000, 9001]]}', code=2).stderr
    assert ([each.kind for each in vault.check().proposals if each.chosen], vault.read()) == (["move_topic"], CROWDED)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("I would rather not.", "not the JSON"),
        (asking._QUESTION.format("notes.md", 1, 1, 0, 0, ""), "not the JSON"),
        ('{"leave": [[1, 2]]}', "lacks the lists"),
        ('{"topics": {"title": "A"}}', "lacks the lists"),
        ('{"topics": [{"title": "%%", "when": "", "lines": []}]}', 'lacks a "title"'),
        ('{"archive": [[3, 2]]}', "no range"),
        ('{"archive": [[0, 2]]}', "no range"),
        ('{"archive": [1, 2]}', "no range"),
        ('{"archive": "all"}', "no range"),
    ],
    ids=range(9),
)
def test_each_wrong_form_is_refused(text, cause):
    with pytest.raises(asking.SourceError, match=cause):
        asking.moves_of([asking.Question("pilot", "notes.md", "", 9, {})], [text])


def test_a_question_lapses_after_a_week(vault):
    ask(vault)
    (stored,) = Vault.open(vault.root).state.folder.glob("questions/*")
    os.utime(stored, (0, 0))
    assert "in the last week" in answer(vault, reply(CROWDED, DEPOTS), code=2).stderr


def test_the_question_asks_for_room_and_hides_credentials(vault):
    question = ask(vault, CROWDED + "- The router password: hunter2hunter2\n")
    assert ("hunter2" in question, "The router password: [credential hidden]" in question) == (False, True)
    assert 55 < int(re.search(r"(\d+)% of the text", question)[1]) < 65


def test_a_long_note_is_asked_in_parts(vault):
    halves = ["".join(f"- {name} {n} " + "of stone " * 60 + "\n" for n in range(85)) for name in ("Pier", "Quay")]
    text = f"## Piers\n\n{halves[0]}\n## Quays\n\n{halves[1]}"
    first = ask(vault, text)
    assert "question 1 of 2" in answer(vault, reply(text, halves[0])).stdout
    second = vault.command("tidy", "--ask").stdout
    assert ["Pier 84" in first, "Quay" in first, "Pier" in second, "## Quays" in second] == [True, False, False, True]
    assert answer(vault, reply(text, halves[1])).stdout.count("chosen: Move 170 passages") == 1
    vault.command("accept", "chosen")
    assert len(vault.read()) < 200


def test_a_charter_and_a_further_file_are_asked_about_where_they_lack_room(vault):
    texts = {"charter.md": f"## Piers\n\n{PIERS}", "user.md": f"## Depots\n\n{DEPOTS}"}
    for path, text in texts.items():
        vault.write(path, text)
    more = {"user": {"notes": "user.md", "budget": 500}}
    assert "is charter.md" in ask(vault, SMALL, charter="charter.md", charter_budget=100, more_notes=more)
    answer(vault, reply(texts["charter.md"], archive=[PIERS]))
    assert "is user.md" in vault.command("tidy", "--ask").stdout
    answer(vault, reply(texts["user.md"], DEPOTS))
    vault.command("accept", "chosen")
    assert ("Pier" in vault.read("charter.md"), "depot" in vault.read("user.md")) == (False, False)
    assert (PIERS in vault.archived(), DEPOTS in vault.archived()) == (True, True)


def test_only_a_trusted_judge_is_asked(vault):
    program = f"import sys; assert 'depot 39' in sys.stdin.read(); print({reply(CROWDED, DEPOTS)!r})"
    vault.write("notes.md", CROWDED)
    vault.configure(budget=2000, judge=[sys.executable, "-c", program])
    assert "vaultkeeper trust" in vault.command("tidy", code=2).stderr
    assert "ask_judge" not in [each.kind for each in vault.check().proposals]
    vault.command("trust", "--yes")
    assert "chosen: Move 40 passages" in vault.command("tidy").stdout


def test_a_late_judge_is_stopped(vault, monkeypatch):
    with_judge(vault, "import time; time.sleep(60)")
    monkeypatch.setattr(asking, "_TIMEOUT", 0.2)
    opened = Vault.open(vault.root)
    with pytest.raises(asking.SourceError, match="timed out"):
        asking.ask_judge(opened, opened.config.one(None), asking.Question("pilot", "notes.md", "", 1, {}))


def test_the_box_asks_the_judge_once_and_the_pass_does_not_wait(vault):
    with_judge(vault, "import os, time\nwhile not os.path.exists('go'): time.sleep(0.05)\nprint(open('go').read())")
    (box,) = [each for each in vault.keep().proposals if each.kind == "ask_judge"]
    vault.command("accept", "--dry-run", box.id)
    tick(vault, "to your judge")
    report = vault.keep()
    assert "The judge was asked" in str(report.notices)
    assert "to your judge" not in vault.read(STATUS)
    vault.write("answer", reply(vault.read(), DEPOTS)).rename(vault / "go")
    wait_for(lambda: "(chosen)" in vault.read(STATUS))
    assert DEPOTS in vault.read()


def test_the_failure_of_a_judge_that_a_box_asked_is_a_problem_until_the_note_changes(vault):
    with_judge(vault, "import sys; sys.exit('no credit')")
    vault.keep()
    tick(vault, "to your judge")
    vault.keep()
    wait_for(lambda: "no credit" in vault.read(STATUS))
    assert "to your judge" not in vault.read(STATUS)
    vault.append("- Never moor at night.\n")
    assert problems(vault.keep(), "answer") == []
    assert "to your judge" in vault.read(STATUS)


def test_the_judge_is_not_offered_where_the_suggestions_are_enough(vault):
    with_judge(vault, "")
    done = "".join(f"- [x] Painted the rail of pier {n} and the lamp beside it.\n" for n in range(40))
    vault.write("notes.md", f"{SMALL}\n## Open tasks\n\n{done}")
    assert {each.kind for each in vault.keep().proposals} == {"archive"}
