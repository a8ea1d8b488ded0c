import pytest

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
