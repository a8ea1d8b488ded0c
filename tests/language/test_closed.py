import pytest

from vaultkeeper.language.marks import is_closed


@pytest.mark.parametrize(
    "item",
    [
        "- [x] Order clay\n",
        "1. [X] Order clay\n   - two bags came\n",
        "- ~~Order clay~~\n",
        "- ~~Order clay~~ resolved 2026-02-15\n",
        "- Which lamp for the hall CLOSED 2026-02-22\n",
        "- **Resolved:** the lamp for the hall\n",
        "- [DONE] Order clay\n",
        "- Order clay (done)\n",
        "- Order clay — fixed 2026-01-02.\n",
        "| Order clay | Done |\n",
        "### ✅ COMPLETED: the importer\n\nIt reads both formats.\n",
        "- 订购陶土（已完成）\n",
    ],
)
def test_an_item_that_says_it_is_over_is_closed(item):
    assert is_closed(item)


@pytest.mark.parametrize(
    "item",
    [
        "- [ ] Ask whether the bank has closed the old account.\n",
        "- [x] Order clay\n  - [ ] pay for it\n",
        "- [x] Order clay #keep\n",
        "- The shop is closed on Mondays.\n",
        "- On Mondays the shop is closed\n",
        "- Mondays: closed\n",
        "- ~~Tuesday~~ Deliveries come on Friday.\n",
        "- ✅ Use the small kiln for tests\n",
        "- Resolved: the lamp. Reopened on Friday.\n",
        "- Fixed prices apply to members.\n",
        "- [Done](done.md) lists last year's work\n",
        "",
    ],
)
def test_a_closing_word_in_a_sentence_closes_nothing(item):
    assert not is_closed(item)
