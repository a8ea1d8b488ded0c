import pytest
from scratch import entries, notes

from vaultkeeper.note.archive import read_batches
from vaultkeeper.note.verify import own_lines

BATCH = "%% vaultkeeper rotation {}, entries: 1 %%\n"
LINK = "Older entries: [[elsewhere]] (rotation 9)\n"


@pytest.mark.parametrize(("opener", "closer"), [("```", "```"), ("~~~", "~~~"), ("$$", "$$"), ("<!--", "-->")])
def test_a_batch_line_inside_a_span_is_only_text(opener, closer):
    text = f"{BATCH.format(1)}{opener}\n{BATCH.format(2)}{closer}\n{BATCH.format(3)}"
    assert [each.rotation for each in read_batches(text)] == [1, 3]


def test_a_link_line_inside_the_owners_comment_is_only_text():
    assert [*own_lines(f"{BATCH.format(1)}%%\n{LINK}%%\n")] == [BATCH.format(1).strip()]


@pytest.mark.parametrize("name", ["Sale %% off", "Sale <!-- off", "$$ off", "``` off", "Sale ` off"])
@pytest.mark.parametrize("place", ["heading", "agent", "file"])
def test_a_sign_in_a_name_opens_no_span_around_our_lines(vault, name, place):
    if place == "file":
        name = name.replace("<", "")  # Windows has no such file names
    path = f"{name}.md" if place == "file" else "notes.md"
    later = f"\n## {name if place == 'heading' else 'Sale'}\n\n- Ends in March --> April.\n"
    vault.write(path, notes(below=later))
    vault.configure({"agents": {name if place == "agent" else "pilot": {"notes": path}}})
    for _ in range(2):
        vault.keep()
    assert entries()[0] in vault.archived()
    assert all((vault.read(path) + vault.archived()).count(each) == 1 for each in entries())
    assert vault.read(path).endswith(later)
