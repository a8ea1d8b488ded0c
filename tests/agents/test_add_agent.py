import pytest
from scratch import SMALL, STATUS, notes

from vaultkeeper.vault.folder import Vault

CONFIG = """agents:
  luna:  # the first
    notes: Fleet/Luna/memory/Luna notes.md
    charter: Fleet/Luna/charter.md
    budget: 6000
    model: big
    layers:
      digest: {path: "Fleet/Luna/Digests/*.md", every: 7d}
      calendar: {path: Fleet/Luna/calendar.md}
"""


@pytest.fixture
def fleet(vault):
    for name in ("Luna", "Chef"):
        vault.write(f"Fleet/{name}/memory/{name} notes.md", notes())
        vault.write(f"Fleet/{name}/charter.md", f"You are {name}.\n")
        vault.write(f"Fleet/{name}/Digests/1.md", "A calm week.\n")
    vault.write("vaultkeeper.yaml", CONFIG)
    return vault


def offers(vault):
    return [each for each in vault.keep().proposals if each.kind == "add_agent"]


def test_a_ticked_agent_gets_its_neighbours_shape_and_is_kept_in_the_same_pass(fleet):
    [offer] = offers(fleet)
    fleet.write(STATUS, fleet.read(STATUS).replace("[ ] Add the agent", "[x] Add the agent"))
    assert [agent.name for agent in fleet.keep().agents] == ["luna", "chef"]
    chef = Vault.open(fleet.root).config.agents[1]
    assert (chef.notes, chef.charter, chef.budget, chef.model) == (offer.path, "Fleet/Chef/charter.md", 6000, None)
    assert [(layer.path, layer.every) for layer in chef.layers] == [("Fleet/Chef/Digests/*.md", 7 * 86400)]
    assert len(fleet.read(chef.notes)) <= 6000
    assert fleet.read("vaultkeeper.yaml").startswith(CONFIG)


def test_init_reports_it_and_writes_nothing(fleet):
    done = fleet.command("init", code=2)
    assert fleet.read("vaultkeeper.yaml") == CONFIG
    assert f"vaultkeeper accept {offers(fleet)[0].id}" in done.stdout + done.stderr


def test_a_tick_declines_it(fleet):
    offers(fleet)
    fleet.write(STATUS, fleet.read(STATUS).replace("[ ] No, it is not", "[x] No, it is not"))
    assert offers(fleet) == offers(fleet) == []
    assert "No, it is not" not in fleet.read(STATUS)


def test_it_is_not_offered_while_a_neighbour_may_have_been_renamed_to_it(fleet):
    (fleet / "Fleet/Luna").rename(fleet / "Elsewhere")
    assert offers(fleet) == []


@pytest.mark.needs("symlinks")
def test_ordinary_folders_templates_and_links_are_not_offered(vault):
    for name in ("Luna", "Scout", "Agent template", "Luna copy", "Chef"):
        vault.write(f"{name}/notes.md", SMALL)
    vault.write("Recipes/notes.md", "# Soup\n\nBoil it.\n")
    (vault / "Link").symlink_to(vault / "Luna")
    vault.configure({"agents": {name.lower(): {"notes": f"{name}/notes.md"} for name in ("Luna", "Scout")}})
    assert [each.path for each in offers(vault)] == ["Chef/notes.md"]


def test_a_project_with_a_memory_bank_is_offered_beside_another(vault):
    for project in ("Shop", "Blog"):
        vault.write(f"Projects/{project}/memory-bank/progress.md", notes())
    vault.configure({"agents": {"cline": {"notes": "Projects/Shop/memory-bank/progress.md"}}})
    assert [each.path for each in offers(vault)] == ["Projects/Blog/memory-bank/progress.md"]
