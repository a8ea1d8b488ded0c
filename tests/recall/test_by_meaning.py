"""With `search_model`, the search goes by meaning too. The model is downloaded once, into the hub's cache."""

import shutil

import pytest
from scratch import notes, wait_for

import vaultkeeper

vectors = pytest.importorskip("vaultkeeper.features.recall.vectors", reason="needs the extra `semantic`")

MODEL = "Xenova/all-MiniLM-L6-v2"
FACTS = "- Mia swells up if she eats peanuts.\n- The stopcock is behind the freezer.\n- Route 9 leaves at dawn.\n"
QUESTION = "is anyone allergic to nuts?"


@pytest.fixture(scope="module")
def folder():
    return vectors.download(MODEL)


def use(vault, model):
    vault.write("notes.md", notes([]))
    vault.write("Topics/Home.md", FACTS)
    vault.configure({"search_model": model}, search=["Topics"])
    vault.command("trust", "--yes")


def problems(vault):
    return [f"{each.title}. {each.advice}" for each in vault.check().problems]


def test_a_message_with_no_word_in_common_is_answered_once_the_model_is_fetched(vault, folder):
    use(vault, MODEL)
    assert "is not on this machine" in problems(vault)[0]
    first = vault.command("context", "--query", QUESTION)
    assert "peanuts" not in first.stdout
    assert "by words alone" in first.stderr
    wait_for(lambda: not vaultkeeper.get_context(vault.root, query=QUESTION).warnings)
    assert "peanuts" in vault.command("context", "--query", QUESTION).stdout
    assert problems(vault) == []
    assert "recalled" not in vault.command("context", "--query", "thanks, good night").stdout


def test_only_new_passages_are_embedded_and_never_by_a_turn(vault, folder, monkeypatch):
    use(vault, folder)
    assert "peanuts" in vaultkeeper.recall(QUESTION, vault.root)[0].text
    embedded = []
    embed = vectors.Model._embed
    monkeypatch.setattr(vectors.Model, "_embed", lambda self, text: embedded.append(text) or embed(self, text))
    vault.write("Topics/Home.md", FACTS + "- The zither is out of tune.\n")
    assert "zither" in vaultkeeper.recall("a stringed instrument", vault.root)[0].text
    vault.write("Topics/Home.md", FACTS + "- The tuba has a dent.\n")
    context = vaultkeeper.get_context(vault.root, query="the tuba?")
    assert "dent" in context.text
    assert "being embedded" in context.warnings[0]
    assert [text for text in embedded if "Home" in text] == ["Home\nThe zither is out of tune."]
    wait_for(lambda: not vaultkeeper.get_context(vault.root, query="the tuba?").warnings)


def test_an_agent_gets_no_near_passage_of_another(vault, folder):
    use(vault, folder)
    agents = {"pilot": {"notes": "notes.md", "search": ["Topics"]}, "mate": {"notes": "mate.md"}}
    vault.configure({"search_model": folder, "agents": agents})
    assert vaultkeeper.recall(QUESTION, vault.root, "pilot")
    assert vaultkeeper.recall(QUESTION, vault.root, "mate") == []


def test_a_model_is_not_loaded_until_it_is_trusted(vault, folder):
    use(vault, "./other")
    vault.configure({"search_model": folder}, search=["Topics"])
    answer = vault.json("recall", QUESTION)
    assert answer["results"] == []
    assert "not trusted" in answer["warnings"][0]
    assert [each.code for each in vault.check().problems] == ["untrusted"]


def test_a_missing_or_broken_model_is_a_problem_until_it_is_mended(vault, folder):
    use(vault, "./model")
    assert "is not on this machine" in problems(vault)[0]
    vault.write("model/model.onnx", "not a model")
    answer = vault.json("recall", "stopcock")
    assert "stopcock" in answer["results"][0]["text"]
    assert "can't be used" in answer["warnings"][0]
    assert "can't be used" in problems(vault)[0]
    shutil.copytree(folder, vault.root / "model", dirs_exist_ok=True)
    assert vault.json("recall", "stopcock")["warnings"] == []
    assert problems(vault) == []
