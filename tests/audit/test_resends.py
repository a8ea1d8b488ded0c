import pytest
from transcript_rows import append, attachment, turn

from vaultkeeper.errors import SourceError
from vaultkeeper.features.audit.waste import Resend, find_resends

CHARTER = '# Luna\n\nYou look after the "calendar" of the household, 매일.\n'


def test_a_charter_sent_on_every_turn_is_found_despite_frontmatter_and_spacing(tmp_path):
    path = append(tmp_path / "a.jsonl", turn(), *(turn(f"{CHARTER}\nQuestion {n}") for n in range(5)))
    append(tmp_path / "b.jsonl", turn(CHARTER), turn())
    assert find_resends(tmp_path, f"---\neffort: low\n---\n{CHARTER}".replace("\n", "\r\n")) == [Resend(path, 3, 5)]


def test_a_hooks_context_counts_once(tmp_path):
    ran = attachment("hook_success", hookEvent="UserPromptSubmit", content="", stdout=CHARTER)
    context = attachment("hook_additional_context", content=[CHARTER])
    plain = attachment("hook_success", hookEvent="UserPromptSubmit", content=CHARTER, stdout=CHARTER)
    path = append(tmp_path / "a.jsonl", ran, context, ran, context, plain)
    assert find_resends(tmp_path, CHARTER) == [Resend(path, 4, 3)]


@pytest.mark.parametrize(
    "rows",
    [
        [turn([{"type": "tool_result", "content": CHARTER}])],
        [turn(CHARTER, isSidechain=True)],
        [turn(CHARTER, type="assistant")],
        [turn(CHARTER, uuid="first")],
        [{"type": "system", "subtype": "compact_boundary"}, turn(CHARTER)],
        [turn(CHARTER, isCompactSummary=True), turn(CHARTER)],
    ],
)
def test_a_copy_that_was_needed_or_not_sent_is_no_resend(tmp_path, rows):
    append(tmp_path / "a.jsonl", turn(CHARTER, uuid="first"), *rows)
    assert find_resends(tmp_path, CHARTER) == []


def test_no_charter_or_no_folder_gives_no_resends(tmp_path):
    append(tmp_path / "a.jsonl", turn(), turn())
    assert find_resends(tmp_path, "") == find_resends(tmp_path / "gone", CHARTER) == []


def test_the_worst_conversation_comes_first_and_subagents_are_left_out(tmp_path):
    twice = append(tmp_path / "a.jsonl", *[turn(CHARTER)] * 2)
    thrice = append(tmp_path / "project/b.jsonl", *[turn(CHARTER)] * 3)
    append(tmp_path / "project/subagents/c.jsonl", *[turn(CHARTER)] * 4)
    assert find_resends(tmp_path, CHARTER) == [Resend(thrice, 2, 3), Resend(twice, 2, 2)]


def test_two_copies_in_one_prompt_are_a_resend(tmp_path):
    path = append(tmp_path / "a.jsonl", turn(CHARTER + CHARTER.replace(" ", "\n  ")))
    assert find_resends(tmp_path, CHARTER) == [Resend(path, 1, 2)]


def test_repeats_add_up_across_a_compaction(tmp_path):
    twice = [turn(CHARTER)] * 2
    path = append(tmp_path / "a.jsonl", *twice, {"type": "system", "subtype": "compact_boundary"}, *twice)
    assert find_resends(tmp_path, CHARTER) == [Resend(path, 2, 3)]


def test_a_charter_with_no_latin_word_is_found(tmp_path):
    charter = "당신은 루나입니다. 매일 집안의 일정을 돌보고 알려 줍니다."
    path = append(tmp_path / "a.jsonl", turn(charter), attachment("queued_command", prompt=charter))
    assert find_resends(tmp_path, "\ufeff" + charter) == [Resend(path, 2, 2)]


def test_a_charter_short_enough_to_turn_up_by_chance_is_not_looked_for(tmp_path):
    append(tmp_path / "a.jsonl", *[turn("Be brief.")] * 2)
    assert find_resends(tmp_path, "---\nmodel: a-very-long-name\n---\nBe brief.") == []


def test_broken_lines_are_passed_over_but_counted(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_bytes(b'{"household\n\xff household\n["household"]\n')
    append(path, *[turn(CHARTER)] * 2)
    assert find_resends(tmp_path, CHARTER) == [Resend(path, 5, 2)]


def test_a_folder_that_cannot_be_read_is_an_error(tmp_path):
    with pytest.raises(SourceError, match="the transcripts could not be read"):
        find_resends(append(tmp_path / "a.jsonl", turn()), CHARTER)


def test_a_charter_is_still_found_after_a_few_edits_but_not_by_a_quoted_line(tmp_path):
    rules = [f"- Rule {number} is about the household's calendar.\n" for number in range(40)]
    path = append(tmp_path / "a.jsonl", *(turn("".join(rules)) for _ in range(3)))
    append(tmp_path / "b.jsonl", *(turn(rules[0] + rules[3]) for _ in range(3)))
    edited = "".join(["# A title that is new\n", *rules[2:], "- And so is this rule about the bins.\n"])
    assert find_resends(tmp_path, edited) == [Resend(path, 2, 3)]
