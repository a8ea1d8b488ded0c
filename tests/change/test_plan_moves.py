"""What holds for text that any feature moves."""

import json

from crowded import accept, crowd
from scratch import SMALL

from vaultkeeper.change.apply import apply
from vaultkeeper.change.planning import plan_proposals
from vaultkeeper.note.model import InFile, Move, ToArchive, ToRetired, ToTopic
from vaultkeeper.note.passages import addresses, read_passages
from vaultkeeper.report import Proposal
from vaultkeeper.vault.state import by_name, restored

PIERS = "".join(f"- Pier {n} of the harbour road, by the old customs house, is of granite\n" for n in range(60))


def keys(text, words):
    return [key for passage, key in addresses(read_passages(text)).items() if words in passage.text]


def move_at_once(vault, charter, moves):
    vault.write("notes.md", SMALL)
    vault.write("charter.md", charter)
    vault.configure(charter="charter.md")
    with vault.locked() as locked:
        proposal = Proposal("archive", "pilot", "charter.md", "", "", done="Moved", moves=moves)
        apply(locked, locked.vault.config.agents, lambda: plan_proposals(locked, [proposal]))
    return vault.read("charter.md")


def test_a_list_stays_with_a_rule_that_leads_into_it_without_a_colon(vault):
    crowd(vault, f"\n## Kitchen\n\nNever order from these suppliers\n{PIERS}")
    accept(vault)
    assert f"suppliers\n{PIERS}" in vault.read()


def test_a_sentence_that_wraps_at_a_plus_is_not_torn(vault):
    rule = "Never quote a fare to a guest of the harbour without adding the port dues\n+ the tax on fuel.\n"
    crowd(vault, f"\n## Harbour reference\n\n{rule}\nThe piers:\n\n{PIERS}")
    accept(vault)
    assert (rule in vault.read(), "Pier 30" in vault.read()) == (True, False)


def test_a_table_below_a_new_pointer_still_moves(vault):
    table = "| gauge | depth |\n|---|---|\n" + "".join(f"| north gauge {n} | {n} fathoms |\n" for n in range(9))
    charter = f"## Harbour\n\n{table}\n- The quay is of oak.\n"
    first = Move("pilot", "charter.md", keys(charter, "oak"), ToTopic("Harbour", ["quay"]))
    after = move_at_once(vault, charter, [first])
    assert keys(after, "fathoms") == keys(charter, "fathoms")


def test_a_move_is_stored_as_json():
    for place in (ToArchive("Old"), ToTopic("Piers", ["north"]), ToRetired("a → b"), InFile("a.md", ["## A\n"], [])):
        move = Move("pilot", "notes.md", ["key"], place, [])
        again = restored(Move, json.loads(json.dumps(by_name(move))))
        assert (again, type(again.destination)) == (move, type(place))


def test_five_hundred_rules_retire_in_one_plan_and_return_with_one_undo(vault):
    charter = "## Rules\n\n- Be kind.\n" + "".join(f"- Close tag {n}. #patch\n" for n in range(500))
    moves = [Move("pilot", "charter.md", [key], ToRetired("a → b")) for key in keys(charter, "#patch")]
    assert move_at_once(vault, charter, moves) == "## Rules\n\n- Be kind.\n"
    assert vault.archived().count("# Retired") == 1
    vault.command("undo")
    assert vault.read("charter.md") == charter


def test_one_plan_serves_every_destination(vault):
    charter = "## Rules\n\n- Be kind.\n- Count twice.\n\n## Piers\n\n- Granite.\n- Oak.\n\n## Done\n\n- Painted.\n"
    moves = [
        Move("pilot", "charter.md", keys(charter, "twice"), ToRetired("a → b")),
        Move("pilot", "charter.md", keys(charter, "Granite"), ToTopic("Piers", ["stone"])),
        Move("pilot", "charter.md", keys(charter, "Oak"), ToTopic("Piers", ["wood"])),
        Move("pilot", "charter.md", keys(charter, "Painted"), ToArchive("Done")),
        Move("pilot", None, [], InFile("charter.md", ["## Rules\n"]), lines="- Be brief."),
    ]
    pointer = "Read when needed: [stone, wood](<Memory archive/pilot/pilot topic Piers.md>)\n"
    assert move_at_once(vault, charter, moves) == f"## Rules\n\n- Be kind.\n- Be brief.\n\n## Piers\n\n{pointer}"
