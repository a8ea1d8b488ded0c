import pytest
from scratch import run

from vaultkeeper.wording import command_line


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        ("claude-opus-4.5", "claude-opus-4.5"),
        (r"C:\Vault", r'"C:\Vault"'),
        (r"C:\Tom's R&D, 100%", '"C:\\Tom\'s R&D, 100%"'),
        ("D:\\", '"D:\\\\"'),
        (r"C:\Tom's $5", r"'C:\Tom''s $5'"),
        ("", '""'),
    ],
)
def test_a_word_is_quoted_for_windows(word, quoted):
    assert command_line("vaultkeeper", word, platform="win32") == f"vaultkeeper {quoted}"


@pytest.mark.needs("posix")
def test_sh_reads_the_words_back():
    words = ["Tom's $HOME", 'a "b" `c`', "", "기억\\"]
    assert run(["sh", "-c", command_line("printf", "%s\\n", *words)]).stdout.splitlines() == words
