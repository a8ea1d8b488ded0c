"""Older memory returns to the prompt when a message is about it."""

import json

import pytest
from scratch import DECISIONS, entries, notes, wait_for
from transcript_rows import append, turn

import vaultkeeper
from vaultkeeper.markdown.escape import own_frontmatter
from vaultkeeper.note.archive import Archive, batch_head

BOILER = "- 2026-02-20: the plumber quoted 900 for a new boiler.\n"
FARES = "".join(f"| route {n} | {n + 3} crowns |\n" for n in range(100, 160))
TOPIC = f"{own_frontmatter('topic', {'agent': 'pilot'})}## Winter fares\n\n| Route | Fare |\n|---|---|\n{FARES}"


@pytest.fixture(autouse=True)
def _rotated(vault):
    vault.write("notes.md", notes([BOILER, "- 2026-02-21: good morning, a great day. Thanks to all.\n", *entries()]))
    vault.configure()
    vault.keep()
    vault.write("Memory archive/pilot/pilot topic Fares.md", TOPIC)


def added(vault, query, **options):
    return vaultkeeper.get_context(vault.root, query=query, **options).text.partition('<layer name="recalled">')[2]


def prompted(vault, text, **fields):
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "a", "prompt": text, **fields}
    return vault.command("hook", stdin=json.dumps(event)).stdout


def test_an_archived_entry_is_added_with_its_place(vault):
    text = vault.command("context", "--query", "What did the plumber want for the boiler?").stdout
    assert text.endswith(f"From Memory archive/pilot/pilot 2026-02.md:\n{BOILER}</layer>\n")
    assert DECISIONS in text


def test_a_row_comes_with_its_heading_and_header(vault):
    text = added(vault, "fare of route 141?")
    assert text.count("## Winter fares\n| Route | Fare |\n|---|---|\n| route 1") == 1
    assert "| route 141 | 144 crowns |\n" in text


@pytest.mark.parametrize(
    "message",
    [
        "Good morning, how are you?",
        "thanks!",
        "I slept badly yesterday",
        "Write a new function",
        "早上好",
        "고마워요",
        "",
    ],
)
def test_small_talk_adds_nothing(vault, message):
    assert added(vault, message) == ""


def test_one_telling_word_in_a_rambling_message_is_enough(vault):
    assert BOILER in added(vault, "so I was chatting with my aunt over soup and the boiler came up, long story")


def test_a_later_entry_on_the_same_matter_comes_too(vault):
    later = "- 2026-04-02: Okafor the plumber wants 1100 after all.\n"
    vault.write("Memory archive/pilot/later.md", later)
    assert later in added(vault, "the boiler?")


def test_a_superseded_ruling_comes_with_what_replaced_it(vault):
    old = "- 2026-02-01: Ship glazed ware with Swiftpost.\n- 2026-02-01: The kiln is a Rohde.\n"
    vault.write("Memory archive/pilot/old.md", old)
    vault.write("notes.md", "## Decisions\n\n- Ship glazed ware with Parcelline. Supersedes 2026-02-01.\n")
    for text in (added(vault, "Swiftpost"), vaultkeeper.recall("Swiftpost", vault.root)[0].text):
        assert "Swiftpost.\n  (Superseded? The memory also says: - Ship glazed ware with Parcelline." in text
    assert "Superseded" not in vaultkeeper.recall("kiln", vault.root)[0].text


def test_the_line_that_supersedes_a_ruling_is_masked_by_the_header_of_its_table(vault):
    vault.write("Memory archive/pilot/old.md", "- D-12: Ship glazed ware with Swiftpost.\n")
    vault.write("notes.md", "| Ruling | Password |\n|---|---|\n| D-13 supersedes D-12 | marmalade |\n")
    assert "D-12 | [credential hidden] |" in vaultkeeper.recall("Swiftpost", vault.root)[0].text


def test_a_replaced_ruling_is_marked_when_found_and_never_sent(vault):
    archive = Archive("Memory archive", "pilot", "notes.md")
    head = archive.head("2025-01") + batch_head(1, 1, "Replaced rulings", None, "\n")
    vault.write(archive.note("2025-01"), head + "- 2025-01-01: Always ship with Swiftpost.\n")
    assert "may no longer hold" in vaultkeeper.recall("Swiftpost", vault.root)[0].under
    assert added(vault, "Swiftpost?") == ""


def test_many_matches_take_2000_characters_at_most(vault):
    plain = vaultkeeper.get_context(vault.root).text
    assert 1000 < len(vaultkeeper.get_context(vault.root, query="winter fares").text) - len(plain) <= 2000


def test_a_passage_is_given_once_in_a_conversation(vault):
    assert [BOILER in added(vault, "boiler", session=each) for each in "aab"] == [True, False, True]
    assert BOILER in added(vault, "boiler", session="a", reset=True)


def test_the_log_makes_room_under_a_context_budget_but_durable_text_does_not(vault):
    vault.configure(context_budget=3000)
    context = vaultkeeper.get_context(vault.root, query="boiler")
    assert (BOILER in context.text, DECISIONS in context.text, len(context.text) <= 3000) == (True, True, True)
    vault.configure(context_budget=900)
    context = vaultkeeper.get_context(vault.root, query="boiler")
    assert (BOILER in context.text, DECISIONS in context.text) == (False, True)
    assert "has no room" in context.warnings[0]


def test_the_hook_adds_it_once_and_again_after_a_compaction(vault):
    assert BOILER in json.loads(prompted(vault, "the boiler?"))["hookSpecificOutput"]["additionalContext"]
    assert prompted(vault, "the boiler?") == ""
    prompted(vault, "", hook_event_name="SessionStart", source="compact")
    assert "plumber" in prompted(vault, "the boiler?")


def test_a_large_archive_is_indexed_in_the_background(vault):
    vault.write("Memory archive/pilot/old.md", "".join(entries(2000)))
    first = vault.command("context", "--query", "boiler")
    assert (BOILER in first.stdout, "being brought up to date" in first.stderr) == (False, True)
    wait_for(lambda: BOILER in vault.command("context", "--query", "boiler").stdout)


def test_a_retired_lesson_is_found_but_not_sent_again(vault):
    vault.write("charter.md", "## Rules\n\n- Close every XML tag. #patch\n- Be kind.\n")
    vault.configure(charter="charter.md")
    vault.command("purge", "--to", "new")
    vault.command("purge", "--apply")
    assert [each.text for each in vaultkeeper.recall("XML", vault.root)] == ["- Close every XML tag. #patch"]
    assert added(vault, "XML tag") == ""


@pytest.mark.parametrize(("source", "state"), [("system", "unknown"), ("user", "used")])
def test_a_scheduled_task_is_no_use(vault, tmp_path, source, state):
    transcript = append(tmp_path / "t.jsonl", turn(promptId="p-1", promptSource=source))
    prompted(vault, "hello", prompt_id="p-1", transcript_path=str(transcript))
    assert vault.check().agents[0].activity.state == state


def test_a_fork_is_not_sent_the_context_again(vault):
    answer = json.loads(prompted(vault, "", hook_event_name="SessionStart", source="fork"))
    assert answer["hookSpecificOutput"]["additionalContext"] == ""


def test_a_searched_folder_serves_each_agent_that_names_it(vault):
    vault.write("Daily/2026-03-04.md", "- Ordered a zither.\n")
    agents = {name: {"notes": f"{name}.md", "search": ["Daily"]} for name in ("pilot", "mate")}
    vault.configure({"agents": {**agents, "cook": {"notes": "notes.md"}}})
    found = {name: vaultkeeper.recall("zither", vault.root, name) for name in ("pilot", "mate", "cook")}
    assert [[(each.path, each.date) for each in hits] for hits in found.values()] == [
        [("Daily/2026-03-04.md", "2026-03-04")]
    ] * 2 + [[]]
    vault.configure(search=["Daily"])
    assert "zither" in added(vault, "the zither")
    vault.configure()
    assert vaultkeeper.recall("zither", vault.root) == []


@pytest.mark.needs("symlinks")
def test_a_link_out_of_a_searched_folder_is_named_and_not_followed(vault, tmp_path):
    (tmp_path / "private.md").write_text("A zither.\n")
    vault.write("Daily/today.md", "Rain.\n").with_name("link.md").symlink_to(tmp_path / "private.md")
    vault.configure(search=["Daily"])
    answer = vault.json("recall", "zither")
    assert (answer["results"], "not trusted" in answer["warnings"][0]) == ([], True)
