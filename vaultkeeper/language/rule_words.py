"""The words by which a rule is known, and the tenses and moods that tell it from a story.

A log tells of the past. A ruling is a clause that is not in the past, and that obliges, forbids or commands.
"""

import re

from vaultkeeper.language.words import Terms
from vaultkeeper.markdown.patterns import regex

# What a label or a subheading calls a ruling, as in "New rule from Andy:".
NOUNS = Terms(
    en="decision, decisions, decided, ruling, rulings, rule, rules, policy, preference, preferences, lesson, "
    "lessons, principle, principles, directive, directives, mandate, guardrail, guardrails, invariant, agreed, "
    "standing order*, standing instruction*, convention, non negotiable*, hard limit*, red line*, remember, "
    "note to self, takeaway, takeaways, constraint, constraints, guideline, guidelines, standard, instruction, "
    "prohibition, boundary, boundaries, correction from, feedback from, user feedback, for the future, for future, "
    "s call, important, learning, learnings, gotcha, gotchas",
    de="*entscheidung, *entscheidungen, beschluss, beschlüsse, *regel, *regeln, präferenz*, grundsatz, vorgabe, "
    "anweisung, merke, lektion",
    es="decisión, decisiones, regla, reglas, norma, preferencia*, lección, lecciones, acuerdo",
    fr="décisions, règle, règles, consigne, consignes, leçon, leçons, à retenir",
    pt="decisão, decisões, regra, regras, lição, lições, diretriz",
    ru="решения, правило, правила, предпочтени*, урок, уроки, принцип, принципы, запрет, договорённость",
    ko="결정, 규칙, 원칙, 교훈, 지침, 선호, 방침, 지시",
    zh="决定, 决策, 決策, 规则, 規則, 原则, 准则, 铁律, 教训, 偏好, 约定, 规定, 红线, 底线, 禁令, 标准, 限制, 规范, "
    "约束, 硬性要求, 用户要求",
    ja="決定, ルール, 原則, 方針, 教訓, 決め事, 禁止事項",
    it="decisione, decisioni, regola, regole, preferenza",
    nl="besluit, beslissing, afspraak, voorkeur",
    pl="decyzja, decyzje, zasada, zasady, reguła",
    tr="karar, kararlar, kural, kurallar, tercih",
    vi="quyết định, quy tắc, nguyên tắc",
    id="keputusan, aturan, preferensi",
    uk="рішення",
)

# A label with one of these is about a ruling that is still to come.
UNSETTLED = Terms(
    en="pending, needed, open, awaiting, proposed, deferred, no decision*",
    de="offen*, ausstehend*",
    es="pendiente*",
    fr="en attente, à prendre",
    ko="대기, 보류",
    zh="待定, 待决",
    ja="未決, 保留",
)

# What stands after a label that a template asked for and nobody had anything for.
NOTHING = Terms(
    all="none, n a, tbd, nothing, none yet, none today, keine, ninguna, por completar, aucune, nenhuma, нет, 없음, "
    "无, なし",
)

# Enough wherever they stand: "from now on", a preference, a decision, a ban.
STANDING = Terms(
    en="from now on, from here on, from this point, from then on, now onward*, today onward*, make it a habit, "
    "make it a rule, is adamant, was adamant, is fine with, is happy for me, from today on*, going forward, "
    "henceforth, in future always, until further notice, prefers, i prefer, we prefer, would rather, dislikes, hates, "
    "insists, insisted on, forbids, forbade, does not want, doesn t want, does not like, doesn t like, "
    "no longer wants, never wants, always wants, only wants, decided that, decided to use, decided to keep, "
    "decided to stop, decided not to, decided against, we decided, we agreed, we settled on, ruled out, has banned, "
    "banned the, effective immediately, starting next, starting tomorrow, starting today, from tomorrow on*, "
    "as of today, as of now, approved rule, ruled that, vetoed, must never, must always, should never, should always, "
    "may only, under no circumstances, is forbidden, are forbidden, off limits, remember this, remember that, "
    "no exceptions, standing rule, standing order, standing instruction, hard rule, the rule is, non negotiable, "
    "never again, is not to be, are not to be, not allowed to",
    de="will dass, ab morgen, ab heute, ab sofort, ab jetzt, von nun an, künftig, in zukunft, bevorzugt, "
    "möchte nicht, möchte kein*, will kein*, auf keinen fall, darf nie*, darf nicht, dürfen nicht, haben entschieden, "
    "hat entschieden, beschlossen, verboten",
    es="quiere que, a partir de ahora, de ahora en adelante, en adelante, desde ahora, prefiere, no quiere, "
    "decidimos, acordamos, se decidió, prohibido, prohibió",
    fr="souhaite que, veut que, exige que, désormais toujours, dorénavant, à partir de maintenant, à l avenir, "
    "préfère, ne veut pas, ne veut plus, avons décidé, a décidé, interdit de, ne jamais, demande explicite, "
    "règle absolue, règles absolues",
    pt="quer que, a partir de agora, de agora em diante, daqui em diante, daqui para frente, daqui pra frente, "
    "prefere, não quer, ficou decidido, proibido, proibiu",
    ru="отныне, впредь, с этого момента, с сегодняшнего дня, предпочитает, не хочет, решили, договорились, "
    "запрещено, запретил*, ни в коем случае, больше никогда",
    ko="앞으로는, 이제부터, 지금부터, 선호한, 선호함, 싫어한, 싫어함, 기로 했, 기로 함, 기로 결정, 지 말라, "
    "지 말 것, 지 마라, 지 마세요, 지 말아, 지 말자, 금지, 반드시, 무조건",
    zh="从现在起, 从现在开始, 从今以后, 從現在起, 今后, 以后都, 以后不, 以后要, 以后请, 以后只, 一律, 严禁, 禁止, "
    "不许, 不准再, 不要, 必须, 必須先, 务必, 绝不, 不可以, 不允许, 用户要求, 更喜欢, 不喜欢, 记住",
    ja="今後は, これからは, 以後は, 必ず, ように言われ, ようにとの, 禁止, てはいけない, てはならない, "
    "ないでください, ないでほしい, ないでと, ないように, ことにした, ことに決, を好む, 厳禁, 厳守, ようにと",
    it="d ora in poi, da ora in poi, d ora in avanti, preferisce, non vuole, abbiamo deciso, vietato",
    nl="voortaan, vanaf nu, geeft de voorkeur, wil geen, besloten, verboden",
    pl="od teraz, odtąd, woli, nie chce, nie wolno, zdecydowaliśmy",
    tr="bundan sonra, bundan böyle, tercih ediyor, istemiyor, karar verdik, yasak",
    vi="từ nay, từ giờ, không được, không bao giờ",
    id="mulai sekarang, lebih suka, dilarang",
    uk="відтепер, надалі, віддає перевагу, заборонено, вирішили",
)

# Someone gave an order. It is a ruling if a word of LASTING follows: "told me to stop", but not "told me to call".
REPORTING = Terms(
    en="approved, stressed, emphasi*, prefer, told, tells, said, says, asked, asks, wants, instructed, requested, "
    "insisted, expects, likes, reminded, decided, agreed, made clear, made it clear, clarified, corrected me, "
    "requires, ordered me, warned, per, says so",
    de="sagt, sagte, gesagt, will, möchte, wünscht, bat, gebeten",
    es="dijo, dice, pidió, pide, quiere, ordenó",
    fr="dit, demandé, veut, souhaite, exige",
    pt="disse, pediu, quer, mandou",
    ru="сказал*, просил*, попросил*, просит, велел*, хочет, требует",
    ko="앞으로, 항상, 절대",
    zh="要求, 说, 希望, 强调, 指示",
    ja="常に, 絶対, 今後",
    it="detto, chiesto, vuole",
    nl="zei, vroeg, wil",
    pl="powiedział*, prosi*, poprosił*, chce",
    uk="сказав, сказала, попросив, попросила, хоче",
)

LASTING = Terms(
    en="nothing, nobody, off the table, up to, for all, never, always, not to, to not, to stop, to avoid, no more, "
    "no longer, anymore, any more, whenever, every time, each time, every, only, must, should, do not, don t, unless, "
    "in future, in the future, by default, instead of, rather than, to keep, at all times, without asking, against",
    de="nie, niemals, immer, nicht mehr, keine, nur, soll, sollen",
    es="nunca, siempre, que no, deje de, solo, jamás",
    fr="jamais, toujours, ne plus, ne pas, plus de, uniquement, désormais, arrêter",
    pt="sempre, para não, que não, parar de, apenas",
    ru="никогда, всегда, больше не, только, чтобы, не",
    ko="라고, 달라, 할 것, 해야, 하기",
    zh="以后, 每次, 所有, 别, 始终, 总是, 不再, 别再, 不能, 都要",
    ja="こと, ように, ください, ほしい",
    it="mai, sempre, di non",
    nl="nooit, altijd, niet meer",
    pl="nigdy, zawsze, żeby nie",
    uk="ніколи, завжди, більше не",
)

# These oblige wherever they stand, unless the sentence tells of the past.
BINDING = Terms(
    ko="항상, 절대, 앞으로, 할 것, 해야 한다, 해야 함",
    zh="都要, 要先, 不得, 只能, 永远不, 喜欢, 强制",
    ja="常に, 絶対に, ないこと, すること, べき",
)

# How a command opens.
COMMANDS = Terms(
    en="never, always, do not, don t, avoid, make sure, be sure to, remember to, ask before, ask first, only ever, "
    "only use, use only, prefer, in future, in the future, next time, no more, whenever",
    de="nie, niemals, immer zuerst, immer erst, immer vor, bitte nie, bitte immer, bitte nicht, bitte keine",
    es="nunca, siempre, jamás, evitar, evita, no usar, no uses",
    fr="désormais, toujours, ne pas, à ne pas, ne plus, jamais de, jamais d, éviter, il faut toujours",
    pt="sempre, não use, não usar",
    ru="никогда не, всегда, нельзя, обязательно, не использовать, не используй",
    ko="항상, 절대, 앞으로",
    zh="以后, 始终, 永远, 不得, 不能, 请勿, 切勿, 别再",
    ja="常に, 絶対に",
    it="mai, non usare",
    nl="nooit, altijd",
    pl="nigdy, zawsze",
    tr="asla, her zaman, daima",
    vi="luôn, đừng",
    id="jangan, selalu",
    uk="ніколи не, завжди",
)

# In durable text, where a wrong guess costs little, these are enough anywhere.
FIRM = Terms(
    en="must, never, always, shall, do not, don t, mandatory, forbidden, prohibited, not allowed, prefer*, "
    "wants, likes, decided, agreed, make sure, may not",
    de="muss, müssen, nie, niemals, immer, soll, sollen, darf, dürfen",
    es="debe*, nunca, siempre, obligatori*",
    fr="doit, doivent, faut, jamais, toujours, obligatoire*, interdit*, ne pas",
    pt="deve, devem, sempre, obrigatóri*",
    ru="долж*, нельзя, никогда, всегда, обязательно, нужно, следует",
    ko="항상, 절대, 필수, 해야, 할 것, 않는다, 통일, 하세요",
    zh="不能, 不得, 不可, 应该, 应当, 始终, 永远, 避免, 喜欢, 偏好, 必須",
    ja="常に, 絶対, べき, ください, すること",
    it="mai, devono, obbligatori*",
    nl="moet, moeten, nooit, altijd",
    pl="musi, należy, nigdy, zawsze",
    tr="asla, her zaman, mutlaka, *malı, *meli",
    vi="phải, luôn, đừng",
    id="harus, wajib, jangan, selalu",
    uk="повин*, ніколи, завжди",
    ar="يجب, ممنوع, دائما, أبدا",
)

# With those that a description uses as often as a rule does.
OBLIGING = Terms(
    FIRM,
    en="should, only, avoid, required, instead of, unless, ensure, cannot",
    de="nur",
    es="solo",
    fr="uniquement",
    pt="apenas",
    ru="только",
    ko="허용, 강제",
    zh="强制, 优先, 禁用",
)

# These mark a rule when they are written in capitals.
STRESSED = Terms(OBLIGING, all="do, important, critical, wichtig, kritisch, kein*, importante, важно")

# Verbs that open an instruction, and seldom anything else.
VERBS = Terms(
    en="use, keep, ask, check, run, read, write, follow, call, treat, confirm, verify, stop, wait, send, reply, "
    "answer, respond, speak, tell, say, be, put, leave, add, include, update, create, make, let, give, skip, apply, "
    "pass, save, commit, address, cite, explain, match, start, remove, delete, notify, escalate, get, take, stay",
    de="verwende, nutze, frage, prüfe, schreibe, antworte",
    es="usa, usar, pregunta, responde, mantén, escribe",
    fr="utiliser, utilise, vérifier, demander, répondre, garder",
    pt="pergunte, responda, mantenha, escreva",
    ru="используй*, использовать, проверяй*, спрашивай*, отвечай*, пиши*, не",
    zh="使用, 先, 请, 保持, 确保, 不",
)

# Words that say nothing of a ruling's subject, beside the fillers of any sentence.
_QUALIFIERS = Terms(all="not, now, new, can, may, when, before, after, instead, again, nicht, pas")
NO_SUBJECT = (NOUNS, STANDING, COMMANDS, OBLIGING, REPORTING, LASTING, _QUALIFIERS)

# No pattern below that makes a ruling can match without one of these terms.
CUES = Terms(
    en="must, only, should, shouldn, may, shall, not to, never to, always to, allowed, have to, has to, need to, "
    "needs to, require*, approval, permission, consent, sign off, wants, likes, would like, stop, keep, reply, answer, "
    "speak, address, treat, before, first, every, whenever, unless, never, instead of, for all, not, no, told me to, "
    "told us to, instructed to, ordered me to, decided to, asked, requested, requests, asks, demanded, said, "
    "corrected me, was clear, made it a rule",
    de="muss, müssen, soll, sollen, möchte, keine",
    es="hay que, debe*",
    fr="doi*, faut, ne, n",
    pt="deve*, não",
    ru="всегда, не",
    ko="라고",
)


def _any_of(*patterns: str) -> re.Pattern[str]:
    return regex(f" (?:{'|'.join(patterns)})(?= )")


_ENGLISH_PAST = (
    r"(?:[a-z]{2,}(?<!e)ed|got|had|was|were|did|didn|wasn|saw|seen|heard|came|went|found|made|took|ran|knew|thought"
    r"|been|sent|wrote|built|left|felt|gave|kept|met|paid|spent|broke)"
)
PAST = _any_of(
    rf"(?<! be )(?<! is )(?<! are )(?<! get )(?<! the )(?<! an )(?<! a )(?<! any ){_ENGLISH_PAST}",
    r"war|waren|hatte|wurde|zuvor|gehabt",
    r"fue|era|estaba|hubo|llego|se \w+o|foi|estava|houve|chegou",
    r"etait|avait|n (?:a|est|ont|ai) (?:jamais|pas)",
    r"[а-я]{2,}[аеиыя](?:л|ла|ло|лся|лась)",
    r"\w+[었았였했됐](?:다|음|어요|습니다)|그렇듯",
    r"\w*(?:修复了|发现|的问题|今天|昨天)\w*|\w+(?:を確認した|だった|でした)",
)
# As "Fixed the lint rules" does.
REPORTS_WORK = _any_of(rf"(?!decided|agreed|learned|revised|confirmed){_ENGLISH_PAST} \S+ \S+")
# After "never", "always" or "don't" in a story: "Don't know why", "Always a pleasure", "Never fails".
STORY = _any_of(
    r"know|think|see|have|recall|mind|disturb mode|on|a|an|the|nice|good|fun|quite|pas|rien|en|(?!bring)[a-z]{3,}ing",
    r"(?:(?<= never )|(?<= always ))(?!always)[a-z]+[^su ]s",
    r"(?<= toujours )(?!\w+(?:er|ir|re|ez) )\w+",
)
GUESS = _any_of(
    r"(?:it|that|this|he|she|they) (?:should|must) (?:now )?(?:be|have|work|arrive)",
    r"(?:must|should) (?:have|ve|say|admit|now)|whether|thinks?|guess|probably|maybe",
)
OBLIGATION = _any_of(
    r"must(?! be (?!\w+ed |kept |sent |written |run |done |paid |in |under |at ))|only(?: \w+){1,2} (?:may|can)",
    r"(?:i|we|you) (?:will|ll|should|am to|are to) (?:now )?(?:always|never|only|no longer)",
    r"(?:should|need to|have to) (?:ask|check|confirm|get|tell|wait) (?:\w+ ){0,4}(?:before|first)",
    r"(?:should|may|shall) (?:not|only)|shouldn t|(?:am|is|are) (?:not|never|always|only) to|(?:is|are) allowed to",
    r"(?:all|every|each|any)(?: \w+){1,3} (?:(?:has|have|needs?) to|should|requires?)",
    r"(?:needs?|requires?) (?:\w+ ){0,2}(?:approval|permission|consent|sign off)",
    r"(?<! it )(?:wants|likes|would like)(?! to | a | an )",
    r"(?:muss|mussen|soll|sollen) (?:\w+ ){0,4}(?:immer|nie|niemals|nur|keine?|vor)|mochte",
    r"hay que|(?:debe|deben|deve|devem|doit|doivent) (?:\w+ ){0,3}(?:siempre|sempre|toujours)|no debe\w*|nao deve\w*",
    r"il (?:ne )?faut|ne doi\w+",
    r"всегда \w+ть|не должен|не должна",
)
IMPERATIVE = _any_of(
    r"stop \w+ing|keep(?! alive)|(?:reply|answer|speak) (?:in|only|to \w+ in)|(?:address|treat) .+ as",
    r"only (?:use|book|send|buy|order|call|reply|answer|run|deploy|push|commit|write|ask|contact|touch|pay)",
    r"(?:use|ask|confirm|check|send|write|call|run|get|wait|back up|test|read|tell|notify|show|verify|cc|copy)"
    r"(?! with ) (?:.+ )?(?:before|first|only|every|whenever|unless|never|instead of|for all|not)",
    r"no (?!errors|issues|changes|problems|news).+ (?:ever|without|unless|allowed|on \w+days|over"
    r"|in (?!the )\w+ \w+s|(?:after|before)(?: dark| noon| [ap]m| ten| nine| six|(?= $)))",
    r"keine \w+ (?:\w+ )?(?:vor|nach|ohne|am|mehr)",
    r"(?:no|nao) \w{2,}(?:ar|er|ir)",
    r"ne(?: \w+){1,2} jamais|(?:ne|n) \w+ez (?:pas|plus)",
    r"не \w+(?:ть|ться|аи|яи|уи|аите|яите|уите)",
)
# An order is standing unless it names its day, or was carried out.
ORDER = _any_of(
    r"(?:told (?:me|us)|instructed(?: me| us)?|ordered me|(?<=\w )(?<! i )(?<! and )decided) to",
    r"(?:asked|requested|requests|asks|demanded) that|asked me to (?:call (?:him|her|them)|use|reply|answer|address)",
    r"said (?:to )?(?:use|keep|stop|no|leave|skip)|corrected me|was clear|made it a rule|gave me permission",
    r"\w*[^이니 ]라고 (?:했|하셨|함|요청|지시)\w*",
)
ONE_OFF = _any_of(_ENGLISH_PAST, r"done|today|tomorrow|tonight|this \w+")

# The patterns below read text as it is written.
INFLECTED_ORDER = regex(
    # Russian and Ukrainian: an infinitive or an imperative. Nouns in -ость and -асть are neither.
    r"(?i:(?:не )?[а-яёіїє]{2,}(?:[аяиеы]ть(?:ся)?|[ау]йте|ите|уй|вати)\b)"
    # Spanish, Portuguese and French: an infinitive with its object.
    r"|(?i:(?:no |não )?[^\W\d]{2,}[aei]r (?:el|los|las|una?|uma?|les?|une|siempre|sempre|toujours|con|com|avec) )"
    # Korean and Japanese put the mood last.
    r"|.*(?:[할쓸둘킬를을] 것|[하마]라|세요|십시오|야 (?:한다|함)|하지 않음|[るいうくす]こと|しない)\W*\Z",
    re.DOTALL,
)
CONDITION = regex(
    r"[\W\d]*(?:(?:if|when|whenever|while|before|after|если|когда|si|cuando|wenn)\b|如果|何时)", re.IGNORECASE
)
TONE = regex(
    r"(?i:no|not|nothing|all|every|each|any|без|все|кажд\w+|sin|cada|tod[oa]s?|keine?|jede\w?|alle|모든) "
    # An English verb with no subject and no ending, before its object.
    r"|(?!(?:In|On|At|For|From|With|By|To|As|Of)\b)[A-Z][a-z]+(?<!s)(?<!ed)(?<!ing) (?:the|an?|all|every|each|any) "
    r"|[不无勿别只仅每用]"
    r"|(?i:max|min)(?:imum|\.)? (?:\w+ )?\d"
    r"|.*(?:\b(?i:you|your|we|our|NO|NOTHING|requires?|exclusively|strictly)\b|, not |[한는른쓴둔]다\W*\Z)",
    re.DOTALL,
)
FORBIDDING_MARK = regex(r"[❌🚫⛔]|\bNOT\b")
ALARM = regex(r"[⚠🚨❗！]|\w!(?![\w=\[])")
