import pytest

from vaultkeeper.errors import SourceError
from vaultkeeper.sources.secrets import expand, scrub, secrets_file


@pytest.fixture
def file():
    secrets_file().parent.mkdir(parents=True)
    return secrets_file()


@pytest.mark.parametrize("line", ["HOOK=a=b#c", 'export HOOK="a=b#c"', " HOOK = 'a=b#c' \r", "\ufeffHOOK=a=b#c"])
def test_a_line_may_be_written_as_for_a_shell(file, line):
    file.write_bytes(f"{line}\n\n# HOOK=old\n".encode())
    assert expand("x://${HOOK}") == "x://a=b#c"


def test_the_environment_outranks_the_file(file, monkeypatch):
    file.write_text("HOOK=stored\n")
    monkeypatch.setenv("HOOK", "given")
    assert expand("${HOOK}") == "given"


def test_its_secrets_are_kept_out_of_messages(file):
    file.write_text("TOPIC=ferry-news\nAPI_KEY=0123456789\n")
    assert scrub("no ferry-news for 0123456789", "ntfy://${TOPIC}") == "no *** for ***"


def test_a_file_that_is_absent_or_unreadable_is_named(file):
    with pytest.raises(SourceError, match=r"HOOK is not set .*secrets\.env"):
        expand("${HOOK}")
    file.mkdir()
    with pytest.raises(SourceError, match=r"secrets\.env can't be read"):
        expand("${HOOK}")
