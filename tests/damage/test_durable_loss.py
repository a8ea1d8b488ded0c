import json
import shutil
import time

import pytest
from scratch import DECISIONS, PROFILE, SMALL, STATUS, entries, notes, problems

from vaultkeeper.inbox.dismissals import dismiss
from vaultkeeper.keeper.run import accept_proposals
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.state import State
from vaultkeeper.wording import DAY

RULINGS = DECISIONS.splitlines(keepends=True)[2:]
COLOURS = {"hull": "green", "mast": "white", "deck": "brown", "shed": "black", "gate": "ochre", "ramp": "slate"}
FACTS = [f"- The {part} is painted {colour}.\n" for part, colour in COLOURS.items()]
HARBOUR = "\n## Harbour\n\n" + "".join(FACTS)
CHARTER = "# Pilot\n\nYou plan the sailings.\n\n## Rules\n\n- Ask before spending.\n- Never email Mina.\n"


@pytest.fixture
def whole(vault):
    vault.write("notes.md", SMALL + HARBOUR)
    vault.write("charter.md", CHARTER)
    vault.write("house.md", CHARTER.replace("Mina", "the press").replace("spending", "repainting").replace("You", "We"))
    vault.configure(charter="charter.md", layers={"house": {"path": "house.md"}})
    vault.keep()
    return vault.read()


def losses(vault, text, **options):
    vault.write("notes.md", text)
    return problems(vault.keep(**options), "durable_lost")


def put_back(vault):
    ids = [each.id for each in vault.keep().proposals if each.kind == "put_back"]
    accept_proposals(Vault.open(vault.root), time.time(), ",".join(ids))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("notes.md", DECISIONS + "\n", ""),
        ("notes.md", PROFILE + "\n", ""),
        ("notes.md", HARBOUR, ""),
        ("notes.md", RULINGS[0], ""),
        ("notes.md", RULINGS[3] + RULINGS[4], ""),
        ("notes.md", RULINGS[-1], ""),
        ("notes.md", "Tern sails only when", "Tern never sails when"),
        ("charter.md", "Ask before", "No need to ask before"),
        ("charter.md", "- Never email Mina.\n", ""),
        ("charter.md", CHARTER, ""),
        ("house.md", "Never email", "Always email"),
    ],
)
def test_a_loss_is_one_problem_and_is_put_back_where_it_was(vault, whole, name, old, new):
    before = vault.read(name)
    vault.write(name, damaged := before.replace(old, new))
    assert len(problems(vault.keep())) == 1
    put_back(vault)
    assert vault.read(name) == before
    assert problems(vault.keep()) == []
    vault.undo()
    assert vault.read(name) == damaged
    assert problems(vault.keep(), "durable_lost") == []
    assert all(line in vault.read(name) + vault.archived() for line in before.splitlines() if line.startswith("- "))


def test_a_reversal_shows_before_and_after_and_the_reversed_line_is_archived(vault, whole):
    vault.write("charter.md", CHARTER.replace("Ask before", "No need to ask before"))
    assert 'Before: "Ask before spending." Now: "No need to ask before spending."' in problems(vault.keep())[0]
    put_back(vault)
    assert "- No need to ask before spending.\n" in vault.archived()
    vault.write("charter.md", CHARTER.replace("Ask before", "No need to ask before"))
    assert len(problems(vault.keep())) == 1


@pytest.mark.parametrize("damaged", ["same\n", CHARTER.replace("Ask before", "No need to ask before")])
def test_mending_it_by_hand_ends_the_problem(vault, whole, damaged):
    vault.write("charter.md", damaged)
    assert problems(vault.keep())
    vault.write("charter.md", CHARTER)
    assert problems(vault.keep()) == []


@pytest.mark.parametrize("text", ["", "\n", None])
def test_an_emptied_or_deleted_note_returns_whole(vault, whole, text):
    (vault / "notes.md").unlink() if text is None else vault.write("notes.md", text)
    assert "emptied" in problems(vault.keep(), "durable_lost")[0]
    put_back(vault)
    assert vault.read() == whole
    assert problems(vault.keep()) == []
    assert vault.archived() == ""


def test_a_note_that_was_overwritten_gets_its_sections_back_and_its_entries_are_archived(vault, whole):
    [_] = losses(vault, "# Notes\n\nDone.\n")
    put_back(vault)
    assert all(part in vault.read() for part in (PROFILE, DECISIONS, HARBOUR, "## Session log", "Done."))
    assert "".join(entries(3)) in vault.archived()
    assert problems(vault.keep()) == []


def test_one_tick_answers_for_all_and_the_archive_keeps_the_old_text(vault, whole):
    vault.write("notes.md", whole.replace(DECISIONS, ""))
    vault.write("charter.md", CHARTER.replace("Never", "Always"))
    [problem] = vault.keep().problems
    lines = vault.read(STATUS).splitlines(keepends=True)
    vault.write(STATUS, "".join(e.replace("[ ]", "[x]") if f"`{problem.id}`" in e else e for e in lines))
    assert problems(vault.keep()) == []
    report = vault.keep(later=20 * DAY)
    assert report.problems == report.proposals == []
    assert all(vault.archived().count(line) == 1 for line in (*RULINGS, "- Never email Mina.\n"))
    assert "Gannet" not in vault.command("context", "--query", RULINGS[1]).stdout
    assert "Gannet" not in (State(vault.root).folder / "history.json").read_text("utf-8")


def test_neither_a_snooze_nor_an_earlier_answer_forgets_a_loss(vault, whole):
    losses(vault, whole.replace(RULINGS[0], ""))
    dismiss(Vault.open(vault.root), vault.keep().problems[0].id, time.time() + DAY)
    assert problems(vault.keep()) == []
    assert "Tern" in problems(vault.keep(later=2 * DAY))[0]
    dismiss(Vault.open(vault.root), vault.check(later=2 * DAY).problems[0].id, None)
    [message] = losses(vault, vault.read().replace(RULINGS[1], ""), later=2 * DAY)
    assert "Gannet" in message
    assert "Tern" not in message


def test_lost_text_is_archived_at_once_and_the_problem_ends_after_fourteen_days(vault, whole):
    vault.write("charter.md", CHARTER.replace("Never", "Always"))
    for days in (0, 13):
        assert '"Decisions" vanished' in losses(vault, whole.replace(DECISIONS, ""), later=days * DAY)[0]
        assert RULINGS[0] in vault.archived()
    assert vault.keep(later=14.1 * DAY).problems == []
    assert all(vault.archived().count(line) == 1 for line in (*RULINGS, "- Never email Mina.\n"))


def test_a_slow_erosion_is_a_loss_and_all_of_it_returns(vault, whole):
    found = [bool(losses(vault, vault.read().replace(fact, ""), later=n * DAY)) for n, fact in enumerate(FACTS[:4])]
    assert found == [False, False, False, True]
    put_back(vault)
    assert vault.read() == whole


def test_what_went_a_month_ago_is_forgotten(vault, whole):
    for month, fact in enumerate(FACTS[:5]):
        assert losses(vault, vault.read().replace(fact, ""), later=month * 31 * DAY) == []


def test_a_single_removed_fact_is_a_notice(vault, whole):
    vault.write("notes.md", whole.replace(FACTS[2], ""))
    report = vault.keep()
    assert problems(report) == []
    assert [notice.message for notice in report.notices] == [f'Removed from "Harbour": "{FACTS[2][2:-1]}"']


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("## Decisions", "## What we settled"),
        lambda text: text.replace("sails only when Mara has signed its log", "sails once Mara has signed the log"),
        lambda text: text.replace("## Decisions", "## Rules").replace("only when", "only after"),
        lambda text: text.replace("- Decision", "* Decision").replace("\n", "\r\n"),
        lambda text: text.replace("## Decisions\n\n", ""),
        lambda text: text.replace(RULINGS[1], f"{RULINGS[1]}\n## More rules\n\n"),
    ],
    ids=["renamed", "reworded", "both", "reformatted", "merged", "split"],
)
def test_text_that_is_still_there_in_another_form_is_no_loss(vault, whole, change):
    vault.write("notes.md", change(whole))
    report = vault.keep()
    assert problems(report, "durable_lost") == []
    assert [notice for notice in report.notices if "Removed" in notice.message] == []


def test_one_line_that_moved_does_not_hide_the_loss_of_the_rest(vault, whole):
    assert losses(vault, whole.replace(DECISIONS, "").replace(PROFILE, PROFILE + RULINGS[0]))


def test_a_note_that_cannot_be_read_is_no_loss_and_clears_none(vault, whole):
    (vault / "notes.md").write_bytes(whole.encode("utf-16"))
    assert problems(vault.keep(), "durable_lost") == []
    assert losses(vault, whole.replace(DECISIONS, ""))
    (vault / "notes.md").write_bytes(whole.encode("utf-16"))
    assert problems(vault.keep(), "durable_lost")


def test_rulings_that_are_replaced_wholesale_are_lost_but_a_profile_may_be_rewritten(vault, whole):
    other = "".join(f"- Pier {n} was painted green last autumn, and looks rather well for it.\n" for n in range(8))
    assert losses(vault, whole.replace(PROFILE, f"## Profile\n\n{other}")) == []
    assert losses(vault, whole.replace(DECISIONS, f"## Decisions\n\n{other.upper()[::-1]}\n"))


def test_a_ruling_that_moved_to_the_charter_is_no_loss(vault, whole):
    vault.write("charter.md", CHARTER + RULINGS[0])
    assert losses(vault, whole.replace(RULINGS[0], "")) == []


def test_a_purge_of_the_charter_and_its_undo_are_no_loss(vault, whole):
    vault.write("charter.md", CHARTER + "- Always close every XML tag. #patch\n")
    vault.keep()
    vault.command("purge", "--to", "model-2")
    vault.write("Purge review.md", vault.read("Purge review.md").replace("- [ ] Always", "- [x] Always"))
    vault.command("purge", "--apply")
    assert "XML" not in vault.read("charter.md")
    assert problems(vault.keep(), "durable_lost") == []
    vault.undo()
    assert problems(vault.keep(), "durable_lost") == []


def test_a_rotation_hides_no_loss_that_came_before_it(vault, whole):
    [message] = losses(vault, whole.replace(RULINGS[0], "").replace(entries(3)[2], "".join(entries(200, 2))))
    assert "Tern" in message
    assert vault.archived().count("S0001") == 1


def test_a_shared_charter_is_one_problem(vault):
    for name, text in {"a.md": SMALL, "b.md": SMALL, "charter.md": CHARTER}.items():
        vault.write(name, text)
    vault.configure({"agents": {name: {"notes": f"{name}.md", "charter": "charter.md"} for name in "ab"}})
    vault.keep()
    vault.write("charter.md", CHARTER.replace("Never", "Always"))
    assert len(problems(vault.keep())) == 1


def test_a_file_that_a_job_rewrites_may_say_something_else_each_time(vault):
    vault.write("notes.md", SMALL)
    vault.configure(layers={"digest": {"path": "digest.md", "every": "7d"}})
    for text in (
        "# Week 1\n\n- We must repaint the ramp.\n- Takings were up by a tenth.\n",
        "# Week 2\n\n- Fog all week.\n",
    ):
        vault.write("digest.md", text)
        report = vault.keep()
        assert report.problems == report.notices == []


def test_dropped_entries_are_archived_once_and_edited_ones_are_not(vault, whole):
    first, second, third = entries(3)
    vault.write("notes.md", whole.replace(first, "").replace(third, third.replace("on time", "ten minutes late")))
    report = vault.keep()
    assert problems(report) == []
    assert [notice.message for notice in report.notices] == ["1 entry that another writer dropped went to the archive."]
    vault.keep()
    assert [vault.archived().count(each) for each in (first, second, third)] == [1, 0, 0]


def test_a_ruling_in_a_dropped_entry_is_a_loss(vault, whole):
    ruling = "- 2026-02-01: **Decision:** never sail in fog.\n"
    losses(vault, whole.replace(entries(1)[0], ruling + entries(1)[0]))
    assert "never sail in fog" in losses(vault, whole)[0]
    put_back(vault)
    assert ruling in vault.read()


def test_a_ruling_in_an_entry_may_be_reworded_but_not_reversed(vault, whole):
    ruling = "- 2026-02-01: **Decision:** never sail in fog.\n"
    losses(vault, text := whole.replace(entries(1)[0], ruling + entries(1)[0]))
    assert losses(vault, text.replace("**Decision:** never", "we do not")) == []
    losses(vault, text)
    assert "Now: " in losses(vault, text.replace("never sail", "always sail"))[0]
    put_back(vault)
    assert vault.read() == text


def test_what_a_loader_compacts_is_archived_with_a_notice(vault):
    vault.write("notes.md", SMALL + HARBOUR)
    vault.configure(loader="claude-code")
    vault.keep()
    assert losses(vault, vault.read().replace("".join(FACTS[:5]), "")) == []
    assert "".join(FACTS[:5]) in vault.archived()


@pytest.mark.parametrize("keeps", [lambda text, line: text.replace(line, ""), lambda *_: "", lambda *_: "Done.\n"])
@pytest.mark.parametrize("above", [RULINGS[0], entries(1)[0]])
def test_a_deleted_credential_is_never_quoted_or_copied_to_another_note(vault, whole, above, keeps):
    line = "- 2026-03-01: the till's password: gull4pier77\n"
    losses(vault, whole.replace(above, above + line))
    vault.write("notes.md", keeps(vault.read(), line))
    said = vault.command("run", "--json").stdout
    said += vault.read(STATUS)
    vault.keep(later=15 * DAY)
    assert "gull4pier77" not in said + vault.read() + vault.archived() + vault.read(STATUS)
    assert "the till's password: [credential hidden]" in said + vault.archived()


def test_put_back_returns_a_credential_to_the_file_that_had_it(vault, whole):
    losses(vault, text := whole.replace(RULINGS[0], RULINGS[0] + "- Never share the password: gull4pier77\n"))
    assert "password: [credential hidden]" in losses(vault, whole)[0]
    put_back(vault)
    assert vault.read() == text
    assert "gull4pier77" not in vault.archived() + vault.read(STATUS)


@pytest.mark.parametrize("is_emptied", [True, False])
def test_undoing_a_put_back_leaves_a_credential_in_the_file_that_had_it(vault, whole, is_emptied):
    line = "- Never share the password: gull4pier77\n"
    losses(vault, whole.replace(RULINGS[0], RULINGS[0] + line))
    losses(vault, "" if is_emptied else whole.replace(DECISIONS, ""))
    put_back(vault)
    vault.undo()
    assert line in vault.read()
    assert RULINGS[0] not in vault.read()
    assert RULINGS[0] in vault.archived()
    assert "gull4pier77" not in vault.archived()


@pytest.mark.parametrize("damaged", ["", CHARTER.replace("- Never email Mina.\n", "")])
def test_a_loss_that_is_dismissed_before_any_pass_could_copy_it_reaches_the_archive(vault, whole, damaged):
    vault.write("notes.md", whole.replace(RULINGS[0], "") if damaged else "")
    vault.write("charter.md", damaged or CHARTER)
    dismiss(Vault.open(vault.root), vault.check().problems[0].id, None)
    vault.check()
    vault.keep()
    assert RULINGS[0] in vault.archived()


def test_the_text_of_an_emptied_note_is_archived_once_it_has_stayed_empty(vault, whole):
    losses(vault, "")
    assert losses(vault, "", later=DAY)
    assert all(vault.archived().count(line) == 1 for line in (*RULINGS, *FACTS, *entries(3)))


def test_a_line_in_bold_returns_above_the_list_that_it_heads(vault):
    title = "**Never order from**\n"
    vault.write("notes.md", f"## Rules\n\nAlways log the wind.\n\n{title}- Crane and Sons\n- Pike Marine\n")
    vault.keep()
    whole = vault.read()
    assert losses(vault, whole.replace(title, ""))
    put_back(vault)
    assert vault.read().split() == whole.split()


NESTED = """## Rules

- Before sailing:
  - Always check the tide.
  - Never skip the roll call.
- Never sail in fog.
  - The radar is old.

Never order from these suppliers:

3. Crane and Sons
4. Must Have Marine

| cargo | rule |
|---|---|
| fuel | Never carry it with cars. |
| hay | Always cover it. |

Always log the wind.

Never moor at the fuel pier.
"""


@pytest.mark.parametrize("eol", ["\n", "\r\n"])
@pytest.mark.parametrize("lines", [(3, 4), (4, 5), (2, 5), (5, 6), (8, 13), (15, 16), (16, 17), (18, 20), (19, 21)])
def test_a_passage_of_any_kind_returns_to_its_place(vault, lines, eol):
    vault.write("notes.md", SMALL)
    vault.write("charter.md", text := NESTED.replace("\n", eol))
    vault.configure(charter="charter.md")
    vault.keep()
    own = text.splitlines(keepends=True)
    vault.write("charter.md", "".join(own[: lines[0]] + own[lines[1] :]))
    put_back(vault)
    assert vault.read("charter.md") == text


@pytest.mark.parametrize(
    ("damage", "named"),
    [(lambda text: text * 2, "is doubled"), (lambda text: "---\ntags: [a]\n---\n" + text, "second frontmatter")],
)
def test_a_note_that_was_written_twice_over_is_named_until_it_is_mended(vault, whole, damage, named):
    vault.write("notes.md", damage(whole))
    assert named in problems(vault.keep(), "structure")[0]
    vault.write("notes.md", whole)
    assert problems(vault.keep()) == []


@pytest.mark.parametrize("more", [0, 60])
def test_a_deleted_archive_is_put_back_even_after_a_further_rotation(vault, more):
    vault.write("notes.md", notes(log := [each.replace(each[2:12], "2026-03-01") for each in entries()]))
    vault.keep()
    archived = vault.archived()
    shutil.rmtree(vault / "Memory archive")
    vault.append(
        "".join(f"- 2026-03-02: crossing C{n} was calm, with few cars and many bicycles.\n" for n in range(more))
    )
    assert "was deleted" in problems(vault.keep())[0]
    put_back(vault)
    assert more or vault.archived() == archived
    assert [(vault.read() + vault.archived()).count(each) for each in log] == [1] * 200
    assert problems(vault.keep()) == []
    assert "lines returned to" in vault.undo()
    assert [(vault.read() + vault.archived()).count(each) for each in log] == [1] * 200


def test_an_archive_that_undo_removed_or_that_the_owner_meant_to_delete_is_no_problem(vault):
    vault.write("notes.md", notes())
    vault.keep()
    vault.undo()
    assert problems(vault.check(), "durable_lost") == []
    vault.keep()
    shutil.rmtree(vault / "Memory archive")
    dismiss(Vault.open(vault.root), vault.keep().problems[0].id, None)
    assert vault.keep().problems == vault.keep().problems == []


def test_a_loss_that_version_1_found_still_stands(vault):
    vault.write("notes.md", SMALL.replace(DECISIONS, ""))
    vault.configure()
    eroded = DECISIONS.replace(RULINGS[0], "")
    durable = [["Profile", PROFILE, "", [[1, 85]], False], ["Decisions", eroded, DECISIONS, [[1, 513]], True]]
    data = {"agents": {"pilot": {"notes": "notes.md", "durable": durable}}, "problems": []}
    State(vault.root).make_folder()
    (State(vault.root).folder / "history.json").write_text(json.dumps({"version": 1, "data": data}))
    assert '"Decisions" vanished' in problems(vault.keep())[0]
    put_back(vault)
    assert DECISIONS in vault.read()


@pytest.mark.parametrize(("name", "old"), [("notes.md", RULINGS[2]), ("charter.md", "Never ")])
def test_the_hook_notices_a_loss_before_a_pass_has(vault, whole, name, old):
    vault.write(name, vault.read(name).replace(old, ""))
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "a", "source": "startup"})
    assert "Before:" in json.loads(vault.command("hook", stdin=event).stdout)["systemMessage"]


@pytest.mark.parametrize("is_deleted", [True, False])
def test_undo_returns_a_credential_only_if_the_archive_still_has_it(vault, is_deleted):
    line = "- 2025-01-01: the till's password: gull4pier77\n"
    vault.write("notes.md", notes([line, *entries()]))
    vault.keep()
    [holder] = [each for each in vault.archive_notes() if line in vault.read(each)]
    if is_deleted:
        vault.write(holder, vault.read(holder).replace(line, ""))
    assert ("Masked the credential in 1 line" in vault.undo()) == is_deleted
    assert (line in vault.read()) != is_deleted
    assert ("the till's password: [credential hidden]\n" in vault.read()) == is_deleted
    assert all(each in vault.read() for each in entries())
    assert "gull4pier77" not in vault.archived()


def test_a_charter_that_cannot_be_read_is_not_sent_and_never_green(vault):
    vault.write("notes.md", SMALL)
    vault.write("charter.md", CHARTER + "\0")
    vault.configure(charter="charter.md")
    [problem] = vault.keep().problems
    vault.command("dismiss", problem.id)
    assert [each.what for each in vault.keep().agents[0].not_sent] == ["the charter"]
    assert "is not being sent: the charter" in vault.read(STATUS)
    assert "🟢" not in vault.read(STATUS)


def test_an_agent_with_a_vanished_charter_is_not_green_after_a_dismissal(vault):
    vault.write("notes.md", SMALL)
    vault.write("charter.md", CHARTER)
    vault.configure(charter="charter.md")
    vault.keep()
    (vault / "charter.md").unlink()
    [problem] = vault.keep().problems
    vault.command("dismiss", problem.id)
    assert vault.keep().open_problems == []
    assert "🟢" not in vault.read(STATUS)


def test_one_tick_puts_back_the_notes_of_several_agents(vault):
    texts = {f"{name}/notes.md": SMALL.replace("Mara", name) for name in ("ada", "bo", "cy")}
    for path, text in texts.items():
        vault.write(path, text)
    vault.write("vaultkeeper.yaml", json.dumps({"agents": {path.split("/")[0]: {"notes": path} for path in texts}}))
    vault.keep()
    for path in texts:
        (vault / path).unlink()
    vault.keep()
    vault.write(STATUS, vault.read(STATUS).replace("[ ] Put all 3 back", "[x] Put all 3 back"))
    vault.keep()
    assert all(vault.read(path).endswith(text) for path, text in texts.items())
