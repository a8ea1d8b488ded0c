"""Which text is taken for a ruling."""

import pytest

from vaultkeeper.language.rules import Strength, rule_strength
from vaultkeeper.note.rulings import rulings_in

RULINGS = [
    "**Decision:** the night boat takes no lorries.",
    "New rule from Mara: no refunds in cash.",
    "Mara's preference - short answers.",
    "[decision] We use the north pier in winter.",
    "Mara told me to stop ringing the harbour master.",
    "Mara asked me not to write to the crew at night.",
    "Mara said that invoices should go out on Fridays.",
    "Mara wants all times in UTC.",
    "The booking bot NEVER writes to the crew.",
    "Mara wants the manifest as a PDF, not a spreadsheet.",
    "Mara prefers the early sailing.",
    "Mara decided that dogs ride free.",
    "From now on the fuel log goes to Tom.",
    "Going forward, quotes include VAT.",
    "Fixed the ramp. Never lower it in a swell.",
    "Always check the tide table first.",
    "Don't sell tickets on board.",
    "Do not move the Tern without asking.",
    "Refunds must be approved by Mara.",
    "Only Tom may start the generator.",
    "No sailings after dark, ever.",
    "When the fog horn sounds, always slow to five knots.",
    "Ask Mara before ordering fuel.",
    "Stop using the old timetable.",
    "Mara: never call me before nine.",
    "Ab sofort keine Lastwagen auf der Nachtfähre.",
    "Mara will, dass ich nie ohne Rückfrage buche.",
    "Mara dijo que nunca reservemos el último barco.",
    "Désormais, les factures partent le vendredi.",
    "Ne réserve jamais le dernier bateau.",
    "A partir de agora, as faturas saem à sexta.",
    "Мара попросила больше не звонить по утрам.",
    "Никогда не отправляй счета в выходные.",
    "마라가 앞으로 보고서는 짧게 쓰라고 했다.",
    "주말에는 전화하지 말 것.",
    "玛拉说以后每次出发前先查潮汐。",
    "今後は請求書を金曜日に送ること。",
    "Mara said no more meetings before ten.",
    "Per Mara, the kiln is not to be fired on weekends.",
    "Mara would like summaries in bullet points.",
    "Mara asked me to call him Drew.",
    'Mara corrected me: it\'s "glaze", not "glace".',
    'Mara banned the word "delve".',
    "Agreed with Mara to ship only on Tuesdays.",
    "Starting next week, reports are due on Thursday.",
    "As of today I need approval for any refund.",
    "Next time, check the stock first.",
    "⚠️ NEVER run the migration on prod.",
    "**Standing order** pay the rent on the 1st.",
    "Policy change: refunds only with a receipt.",
    "Learned that I should not message Mara on Sundays.",
    "I should always cc Mira.",
    "Stop-loss is 2% per trade, no exceptions.",
    "Swept the studio, and from tomorrow on we lock the gate at six.",
    'Mara: "Don\'t ever wake me for a failed build."',
    "User requested that all code comments be in English.",
    "Owner's instruction: leave the blue glaze alone.",
    "Only book refundable tickets.",
    "Use pnpm, not npm.",
    "Refunds require Mara's approval.",
    "Nobody is allowed to open the kiln above 200 degrees.",
    "Mara hat gesagt, ich soll keine E-Mails am Wochenende senden.",
    "Immer erst Mara fragen.",
    "Mara me pidió que no enviara correos los domingos.",
    "Hay que confirmar siempre los pedidos.",
    "Il faut demander avant d'acheter.",
    "Não enviar e-mails ao domingo.",
    "Теперь всегда спрашивать перед покупкой.",
    "앤디는 짧은 답변을 선호한다.",
    "커밋 전에 항상 테스트를 실행할 것.",
    "用户要求所有回复使用中文。",
    "安迪说别订红眼航班。",
    "アンディは短い返事を好む。",
    "本番環境での作業は禁止。",
]
STORIES = [
    "The parcel NEVER arrived.",
    "Mara never showed up, so I closed the shop.",
    "The build must've broken overnight.",
    "Never mind, the parcel turned up.",
    "Mara asked whether the ferry always runs late.",
    "Mara told me about his trip.",
    "Found that the token must be refreshed hourly, which explained the failures.",
    "Fixed: sessions never time out.",
    "The test checks that the id must be unique.",
    "Refactored decision engine: split into two modules.",
    "Always-on display now works.",
    "Keep-alive timeout raised to 30s.",
    "Check passed before the deploy.",
    "Customer wants a refund for order 44.",
    "No changes on Mondays build.",
    "Finished the must-have features.",
    "Nie zuvor so viele Bestellungen gehabt.",
    "Mara a dit que le four n'a jamais chauffé.",
    "오늘 방화벽 규칙을 수정했다.",
    "修复了缓存永远不过期的问题。",
    "规则引擎：增加了缓存。",
    "The parcel never arrived, so I rang the depot.",
    "Never got an answer from the yard.",
    "The rope must have frayed overnight.",
    "It must be the battery, Tom thinks.",
    "Don't know why the horn stuck; it works now.",
    "Mara always takes her coffee on the pier, and did today.",
    "Mara asked me to send the manifest, and I sent it.",
    "Mara told me that the parcel never arrived.",
    "Mara said the crossing was the only calm one this week.",
    "Tom said it should be ready by noon.",
    "Fixed the firewall rules: port 22 was open.",
    "Read the insurance policy and filed it.",
    "Mara has not made a decision yet.",
    "Ran `never --always` on the ticket machine.",
    "Always a queue on Fridays.",
    "No delays today.",
    "Decisions: none.",
    "Decision pending: Mara is still thinking about the pier.",
    "Stop 4 was skipped because of the tide.",
    "决策事件：13,224",
    "Le colis n'est jamais arrivé.",
    "Toujours pas de réponse du chantier.",
    "Nunca llegó el paquete.",
    "Мара сказала, что паром не пришёл.",
]


@pytest.mark.parametrize("text", RULINGS)
def test_a_ruling_in_an_entry_is_found(text):
    entry = f"- 2026-03-04: {text}\n"
    assert [ruling.text for ruling in rulings_in(entry)] == [entry]


@pytest.mark.parametrize("text", STORIES)
def test_a_story_is_no_ruling(text):
    assert not rulings_in(f"- 2026-03-04: {text}\n")


@pytest.mark.parametrize(
    "ruling",
    [
        "#### House rules\n\nThe gate is shut at ten.\n\n- Dogs on a lead.\n",
        "**Key decisions:**\n- the north pier\n- one fare for all\n",
        "- Agreed with Mara:\n  - the north pier\n",
        "After a long talk Mara told me\nto stop ringing the yard.\n",
        "| Decision | Why |\n|---|---|\n| north pier | shelter |\n",
    ],
)
def test_a_ruling_comes_with_the_lines_that_belong_to_it(ruling):
    entry = f"### 2026-03-04\n\nSwept the deck.\n\n{ruling}\n#### Later\n\nPainted the rail.\n"
    assert [each.text for each in rulings_in(entry)] == [ruling]


def test_code_holds_no_ruling():
    assert not rulings_in("- 2026-03-04: ran this\n```\n# Never edit this file\nDecision: 4\n```\n")


def test_durable_text_is_judged_by_its_heading_and_its_mood():
    assert rule_strength("- Short answers.\n", ["Mara", "Preferences"], at_least=Strength.OBLIGING)
    assert rule_strength("- When the yard rings, take a message.\n", ["Office"], at_least=Strength.OBLIGING)
    assert not rule_strength("- The Tern carries 40 cars.\n", ["Fleet"], at_least=Strength.OBLIGING)
