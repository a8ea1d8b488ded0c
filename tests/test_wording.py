import pytest

from vaultkeeper.wording import quoted_passage


@pytest.mark.parametrize(
    ("passage", "quote"),
    [
        ("- **Fares:** ask first\n", "Fares: ask first"),
        ("> * Dogs ride free", "Dogs ride free"),
        ("- -5 degrees stops the ferry", "-5 degrees stops the ferry"),
        ("- Lint src/**/*.py and tests/**/*.py", "Lint src/**/*.py and tests/**/*.py"),
    ],
)
def test_a_passage_is_quoted_without_the_marks_that_open_it(passage, quote):
    assert quoted_passage(passage) == f'"{quote}"'


def test_a_credential_after_a_bold_label_is_not_quoted():
    assert "marmalade" not in quoted_passage("- **Wifi password:** marmalade")
