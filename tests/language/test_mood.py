import pytest

from vaultkeeper.language.rules import Strength, rule_strength


@pytest.mark.parametrize(
    "text",
    [
        "- If the ramp sticks, the mate radios the pier.",
        "- Закрывать ворота после рейса",
        "- **Касса**: сдавайте выручку вечером",
        "- Cerrar el portón tras cada viaje",
        "- Fermer les portes le soir",
        "- 출항 전에 무전기를 확인할 것",
        "- 出航前に無線を確かめること。",
    ],
)
def test_an_order_is_known_by_its_form(text):
    assert rule_strength(text) >= Strength.CONDITION


@pytest.mark.parametrize(
    "text",
    [
        "- No dogs on deck",
        "- Lower the ramp slowly",
        "- A ferry, not a cruise",
        "- 每次出航带地图",
        "- 표는 현금으로 판다, 문은 닫는다",
    ],
)
def test_a_tone_is_only_a_hint(text):
    assert rule_strength(text) == Strength.TONE


@pytest.mark.parametrize(
    "text",
    [
        "- Carries the mail on Mondays",
        "- In the winter there is one boat",
        "- Скорость парома 12 узлов",
        "- Часть причала каменная",
        "- El muelle es de granito",
        "- 부두 길이 40미터",
        "- The flag is `--no cache: if empty`",
    ],
)
def test_a_fact_has_neither(text):
    assert rule_strength(text) == Strength.NONE


@pytest.mark.parametrize(
    ("text", "strength"),
    [
        ("- If the ramp sticks, the mate radios the pier.", Strength.CONDITION),
        ("- The ferry only runs in summer.", Strength.OBLIGING),
        ("- Check the ramp.", Strength.ORDER),
        ("- The ramp is never left down.", Strength.FIRM),
        ("- swept the deck. from now on the gate is shut at ten", Strength.STATED),
    ],
)
def test_a_threshold_hides_only_weaker_signs(text, strength):
    assert rule_strength(text) == rule_strength(text, at_least=strength) == strength
    assert not rule_strength(text, at_least=strength + 1)
