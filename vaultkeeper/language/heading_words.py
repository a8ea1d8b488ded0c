"""The words by which headings are told apart, one line or more per language."""

from vaultkeeper.language.words import Terms

# Rulings and preferences. Always durable, and the last to be cut.
RULINGS = Terms(
    en="decision*, decided, ruling*, preference*, prefers, standing, adr, adrs, agreements, commitments",
    de="*entscheidung*, *beschluss*, *beschlüsse, *präferenz*, vorlieben, vereinbarung*",
    es="decisión, decisiones, preferencia*, acuerdos",
    fr="décision*, préférence*, arbitrages",
    pt="decisão, decisões, preferência*, acordos",
    ru="решения, решение, решений, предпочтени*, договорённост*",
    ko="결정, 선호, 합의",
    zh="决策, 决定, 決策, 決定, 偏好, 喜好, 约定",
    ja="決定, 判断, 好み, 合意, 決め事",
    it="decisione, decisioni, preferenz*",
    nl="beslissing*, besluit*, voorkeur*, afspraken",
    pl="decyzj*, preferencj*, ustalenia",
    tr="karar*, tercih*",
    vi="quyết định",
    id="keputusan, preferensi",
    uk="рішення, уподобання",
)

# Of those, the sections into which a ruling from the log may be put.
DECISIONS = Terms(
    all="decision*, ruling*, *entscheidung*, *beschlüsse, decisões, решения, решений, 결정, 决策, 决定, 決策, 決定, "
    "beslissing*, besluit*, decyzj*, karar*, quyết định, keputusan, рішення",
)

# Rules and lessons. Always durable.
RULES = Terms(
    en="rule, rules, lesson*, learning*, learned, learnt, principle*, guideline*, convention*, constraint*, "
    "policy, policies, instruction*, directive*, standards, boundaries, never, always, gotcha*, pitfall*, insight*, "
    "takeaway*, mistakes, corrections, feedback, discoveries, best practices, remember, permanent, durable, pinned, "
    "findings, heuristics, tips, warnings, guardrails, invariants, assumptions, do not, don t",
    de="*regel, *regeln, lektion*, *erkenntnis*, gelernt*, *richtlinie*, *konvention*, grundsätze, prinzip*, "
    "*anweisung*",
    es="regla*, lección, lecciones, aprendizaje*, principios, convenciones, normas, restricciones, instrucciones",
    fr="règle*, leçon*, apprentissage*, enseignements, principes, consignes, contraintes",
    pt="regra*, lição, lições, aprendizado*, princípios, convenções, diretrizes, restrições, instruções",
    ru="правил*, урок*, вывод*, принцип*, соглашени*, ограничени*, инструкци*, не повторять",
    ko="규칙, 교훈, 원칙, 지침, 배운, 주의, 규약, 정책, 학습",
    zh="规则, 規則, 教训, 教訓, 经验, 經驗, 原则, 规范, 准则, 注意, 踩坑, 心得, 铁律, 学习, 學習, 洞察",
    ja="ルール, 教訓, 学び, 原則, 規約, 方針, 制約, 知見, 学習",
    it="regol*, lezion*, convenzion*, vincoli",
    nl="regels, lessen, geleerd",
    pl="zasady, reguły, lekcje, wnioski",
    tr="kural*, dersler",
    vi="quy tắc, bài học",
    id="aturan, pelajaran",
    uk="висновки",
)

# Words that head rules, but that the title of a note or of a log entry may hold too.
LIKELY_RULES = Terms(
    en="mandatory, forbidden, prohibited, non negotiable*, must, style, tone, safety, etiquette, requirements, "
    "red lines, behavior*, behaviour*, likes, dislikes",
    ko="금지, 필수, 강제",
    zh="禁止, 必须, 红线, 要求",
    ja="禁止, 必須",
)

# Work that is still to do. Always durable.
OPEN_WORK = Terms(
    en="next, open, todo*, to do, pending, upcoming, planned, plan, plans, backlog, roadmap, handover, handoff, "
    "hand off, follow up*, blocker*, in progress, remaining, outstanding, unresolved, known, goal*, reminder*, "
    "deadline*, future, start here, questions, priorities, left, action items, waiting",
    de="nächste*, offen*, übergabe, geplant*, ziele, ausstehend*, bekannte*, in arbeit",
    es="próxim*, siguiente*, pendiente*, abiert*, objetivo*, traspaso, en progreso, en curso, conocidos",
    fr="prochain*, à faire, en cours, ouvert*, en attente, objectif*, passation, connus",
    pt="pendente*, pendência*, abert*, a fazer, em andamento, em progresso, conhecidos",
    ru="следующ*, открыт*, план, планы, цели, в работе, в процессе, известные",
    ko="다음, 할 일, 할일, 예정, 계획, 미해결, 미완료, 인수인계, 진행 중, 진행중, 목표, 남은",
    zh="下一步, 下次, 待办, 待辦, 待处理, 待解决, 未完成, 计划, 計劃, 交接, 进行中, 目标, 已知",
    ja="次の, 次回, 今後, 予定, 未解決, 未完了, 引き継ぎ, 引継, 申し送り, 課題, 進行中, 目標",
    it="prossim*, da fare, apert*, in corso",
    nl="volgende, openstaand*",
    pl="następn*, do zrobienia",
    tr="sonraki, yapılacak*",
    vi="tiếp theo",
    id="selanjutnya",
    uk="наступн*",
)

# Who the owner and the agent are. Always durable.
PEOPLE = Terms(
    en="profile, identity, persona, about, people, contacts, birthday*, anniversar*, medical, health, employment, "
    "career, family, facts, important dates, key dates",
    de="profil, identität, kontakte, personen, geburtstag*, fakten",
    es="perfil, identidad, contactos, cumpleaños, fechas importantes",
    fr="identité, anniversaire*, dates importantes",
    pt="identidade, contatos, aniversário*, datas importantes",
    ru="профиль, личность, контакты, факты, дни рождения",
    ko="프로필, 정체성, 연락처, 생일",
    zh="身份, 用户画像, 用户档案, 联系人, 生日, 关于",
    ja="プロフィール, 連絡先, 誕生日",
)

# Text about a log, and not the log itself. Always durable.
GUIDES = Terms(
    en="template*, format, how, guide, usage, protocol, example*, checklist, schema, procedure*, workflow*, index",
    de="*vorlage*, anleitung, beispiel*",
    es="plantilla*, formato, cómo, guía, ejemplo*",
    fr="modèle, gabarit, exemple*",
    pt="modelo, guia, exemplo*",
    ru="шаблон*, формат, как, пример*",
    ko="템플릿, 양식, 형식, 가이드, 방법",
    zh="模板, 格式, 指南, 示例, 方法",
    ja="テンプレ, フォーマット, 書き方, 手順",
)

# Reference material. Durable unless the heading also names a log.
REFERENCE = Terms(
    en="architecture, config*, setup, settings, structure, stack, environment, commands, reference*, overview, "
    "current, status, state, issue*, bug*, problems, risks, ideas, features, metrics, schedule, calendar, agenda, "
    "itinerary, important, key, knowledge, patterns, design, api, management, storage, system, long term, curriculum, "
    "feature, table, module, service, component, page, location, tooling, automation, generation, retention",
    de="architektur, *konfiguration, *struktur, aktuell*, *stand, *probleme, wichtig*, termine",
    es="arquitectura, configuración, estructura, estado, actual, problemas, importante*, calendario",
    fr="état, actuel*, problèmes, calendrier",
    pt="arquitetura, configuração, estrutura, atual",
    ru="архитектур*, настройк*, структур*, текущ*, статус, состояние, проблем*, важн*",
    ko="구조, 설정, 현재, 상태, 현황, 이슈, 중요, 일정",
    zh="架构, 配置, 结构, 当前, 状态, 问题, 重要, 关键, 功能, 系统, 日程",
    ja="構成, 設定, 現在, 現状, 状態, 問題, 重要",
)

# What the work is, where it stands and how it is run. A prompt keeps the start of such a section.
INTRODUCTIONS = Terms(
    en="overview, context, project*, active, current, focus, architecture, stack, commands, basics",
    de="überblick, übersicht, kontext, projekt*, aktuell*, architektur, befehle",
    es="contexto, proyecto*, actual, arquitectura, comandos",
    fr="aperçu, contexte, projet*, actuel*, commandes",
    pt="visão geral, projeto*, atual, arquitetura",
    ru="обзор, контекст, проект*, текущ*, архитектур*, команды",
    ko="개요, 프로젝트, 현재, 기본 정보",
    zh="概述, 项目, 当前, 架构, 基本信息",
    ja="概要, プロジェクト, 現在, 基本情報",
)

# Things to look up. A heading with a date and little but one of these is no entry.
LOOKED_UP = Terms(
    en="reference, cheat sheet, cheatsheet, glossary, inventory, architecture, configuration, endpoints, commands, "
    "contacts, credentials, runbook, guide, how to, overview, tech stack, profile",
    de="referenz, *übersicht, architektur, *konfiguration, anleitung, kontakte",
    es="referencia, arquitectura, configuración, guía, contactos",
    fr="référence, aide mémoire",
    pt="arquitetura, configuração, contatos",
    ru="справочник, шпаргалка, архитектура, конфигурация, контакты",
    ko="참고, 레퍼런스, 아키텍처, 가이드, 연락처",
    zh="参考, 速查, 指南, 联系人, 系统架构",
    ja="リファレンス, 早見表, 一覧, 連絡先",
)

# Names that mean a log wherever they stand in a heading, whatever is under it.
LOGS = Terms(
    en="session log*, work log*, worklog*, change log, changelog, activity log, progress log, daily log*, dev log, "
    "devlog, development log, history log, update log, event log, running log, interaction log, conversation log, "
    "logbook, session history, change history, update history, revision history, version history, "
    "conversation history, session summaries, recent changes, recent activity, recent activities, recent sessions, "
    "recent work, recent updates, recent progress, recent events, recent history, recent conversations, "
    "recent accomplishments, latest changes, latest updates, previous sessions, past sessions, recently completed, "
    "recently done, done recent, completed recent, recent fixes, recent bug fixes, recent achievements, "
    "recent improvements, recent commits, recent completions, recent actions, recent interactions, "
    "recent developments, latest activity, latest work, recently fixed, recently shipped, recently changed, task log, "
    "task history, run log, run history, action log, execution log, iteration log, implementation log, project log, "
    "agent log, chat log, heartbeat log, work journal, dev journal, session journal, daily journal, daily notes, "
    "activity history, interaction history, progress history, release history, prior sessions, earlier sessions, "
    "promoted from short term memory",
    de="sitzungsprotokoll*, arbeitsprotokoll*, änderungsprotokoll*, sitzungsverlauf, änderungsverlauf, "
    "änderungshistorie, session historie, logbuch, *tagebuch, letzte änderungen, letzte sitzungen, "
    "aktuelle änderungen, sitzungslog, sitzungshistorie, arbeitslog, aktivitätsprotokoll, versionsverlauf, "
    "versionshistorie, letzte aktivitäten, kürzliche änderungen, zuletzt erledigt",
    es="historial de sesiones, registro de sesiones, historial de cambios, registro de cambios, bitácora, "
    "registro de actividad*, cambios recientes, últimos cambios, actividad reciente, sesiones recientes, "
    "log de sesiones, historial de versiones, registro de trabajo, registro de progreso, registro de avances, "
    "diario de sesiones, últimas sesiones, últimas actualizaciones, sesiones anteriores",
    fr="journal des sessions, journal de session*, journal de bord, journal des modifications, journal d activité, "
    "historique des sessions, historique des modifications, changements récents, modifications récentes, "
    "dernières modifications, activité récente, journal des versions, historique des versions, "
    "journal des changements, historique des changements, journal de travail, derniers changements, "
    "dernières sessions, sessions récentes, sessions précédentes",
    pt="histórico de sessões, registro de sessões, registo de sessões, log de sessões, histórico de alterações, "
    "registro de alterações, histórico de mudanças, registro de atividades, diário de bordo, mudanças recentes, "
    "alterações recentes, atividade recente, histórico de versões, log de alterações, log de atividades, "
    "diário de sessões, últimas alterações, últimas mudanças, últimas atualizações, atividades recentes, "
    "sessões recentes, sessões anteriores",
    ru="журнал сессий, журнал сеансов, журнал работ*, журнал изменений, история сессий, история изменений, "
    "лог сессий, лог изменений, недавние изменения, последние изменения, история версий, журнал действий, "
    "история работ, последние обновления, последние сессии, последние действия",
    ko="세션 로그, 세션 기록, 세션 이력, 작업 일지, 작업 로그, 작업 기록, 작업 이력, 작업 내역, 개발 일지, "
    "변경 이력, 변경 내역, 수정 이력, 최근 변경, 최근 작업, 활동 로그, 진행 로그, 업데이트 내역, 업데이트 이력, "
    "업무 일지, 개발 로그, 대화 기록, 진행 기록, 변경 로그, 최근 활동, 최근 수정, 최근 업데이트",
    zh="会话记录, 会话日志, 會話記錄, 工作日志, 工作日誌, 工作记录, 开发日志, 更新日志, 更新记录, 变更日志, "
    "变更记录, 变更历史, 进度日志, 活动日志, 近期变更, 最近变更, 最近更改, 最近的变更, 最近更新, 近期更新, 会话历史, "
    "交互历史, 对话记录, 更新历史, 版本历史, 修改记录, 开发记录, 进度记录, 變更記錄, 更新日誌, 更新紀錄, 工作紀錄, "
    "最近的更改, 最近修改, 最近变化, 最近完成, 最近活动, 最新变更, 近期进展",
    ja="作業ログ, 作業履歴, 作業記録, 作業日誌, セッションログ, セッション履歴, セッション記録, 変更履歴, "
    "更新履歴, 開発ログ, 進捗ログ, 最近の変更, 直近の変更, 最近の作業, 直近の作業, 最近の更新, 開発日誌, 開発履歴, "
    "改訂履歴, 活動ログ, 会話ログ",
    it="registro delle sessioni, registro sessioni, diario di bordo, storico sessioni, cronologia delle modifiche, "
    "modifiche recenti, ultime modifiche",
    nl="logboek, sessielog, recente wijzigingen",
    pl="dziennik sesji, dziennik zmian, historia zmian, historia sesji, ostatnie zmiany",
    tr="oturum günlüğü, değişiklik günlüğü, son değişiklikler",
    vi="nhật ký, thay đổi gần đây",
    id="log sesi, riwayat sesi, riwayat perubahan, perubahan terbaru",
    uk="журнал сесій, історія змін, останні зміни",
)

# Names that mean a log when they are the whole heading. Among other words they are hints.
BARE_LOGS = Terms(
    en="log, journal, diary, receipts, what happened",
    es="diario",
    ru="журнал, дневник, лог",
    ko="로그, 일지",
    zh="日志, 日誌, 日记",
    ja="ログ, 日記, 日報",
)

# As BARE_LOGS, but with a second meaning, so a few undated lines under them are not enough.
LIKELY_LOGS = Terms(
    en="history, sessions, activity, done, completed, completed tasks, completed work, work done, work completed, "
    "updates",
    de="protokoll, verlauf, historie, sitzungen, erledigt",
    es="historial, registro, sesiones, hecho, completado, tareas completadas",
    fr="historique, fait, tâches terminées",
    pt="histórico, registo, sessões, feito, concluído, tarefas concluídas",
    ru="история, сессии, сделано, выполнено, выполненные задачи",
    ko="이력, 히스토리, 완료, 완료된 작업",
    zh="历史记录, 已完成",
    ja="履歴, 完了したタスク",
    it="cronologia, storico",
)

# Words that mean a log when the entries are dated or numbered too.
LOG_HINTS = Terms(
    en="logs, session, recent*, progress, done, completed, finished, shipped, resolved, changes, changed, update, "
    "updates, timeline, events, entries, daily, today, accomplish*, releases, chronolog*, fixes, fixed, achievements, "
    "episod*, happened, consolidated memory",
    de="*protokoll, *verlauf, *historie, sitzung, *fortschritt*, erledigt*, abgeschlossen*, *änderungen, chronik",
    es="sesión, reciente*, progreso, avances, completad*, hecho, resuelt*, cambios, actualizaciones",
    fr="séance*, récent*, progrès, progression, avancement, terminé*, fait, changements, modifications",
    pt="sessão, progresso, concluíd*, feito, mudanças, alterações, atualizações",
    ru="сессия, сессий, недавн*, прогресс, сделано, выполнен*, завершен*, изменени*, обновлени*, хронолог*",
    ko="세션, 기록, 최근, 진행, 완료, 변경, 업데이트, 내역",
    zh="会话, 记录, 記錄, 历史, 歷史, 最近, 近期, 进展, 进度, 進度, 完成, 更新, 变更, 今日, 时间线",
    ja="セッション, 記録, 進捗, 完了, 変更, 経緯",
    it="sessione, sessioni, novità, aggiornament*, modifiche",
    nl="sessie*, voortgang",
    pl="sesja, sesje, dziennik",
    tr="oturum*, günlük",
    id="sesi, riwayat",
)

CURRENT = Terms(
    all="current*, active, focus, now, priorit*, aktuell*, actual, actuel*, atual, текущ*, 현재, 当前, 現在"
)

# What an agent needs on every turn, beside rules, people and open work.
NEEDED = Terms(CURRENT, all="mission, purpose, who, role, owner, human, 助手, 老板, 基本信息, 核心项目, 基本情報")

# Pages under such a word are a manual.
NEEDED_IF_SHORT = Terms(
    en="user, users, stack, quick start, getting started, important, critical, security, checklist, commands",
    de="wichtig*, kritisch*, sicherheit, befehle",
    es="importante*, crític*, seguridad, comandos",
    fr="sécurité, commandes",
    pt="segurança",
    ru="важн*, критичн*, безопасност*, команды",
    ko="중요, 스택, 보안, 사용자, 명령어",
    zh="重要, 安全, 用户, 技术栈, 命令",
    ja="ユーザー, コマンド",
)

# Headings of reference text, by when an agent should read it. The first that a title names counts.
READ_WHEN = {
    "when something fails": Terms(
        all="troubleshoot*, bug, bugs, error*, fix, fixes, incident*, faq, fehler*, ошибк*, "
        "故障, 问题, 修复, 事故, 오류"
    ),
    "to find a file": Terms(
        all="structure, layout, director*, folder*, files, paths, map, index, inventory, *struktur, estructura, "
        "estrutura, структур*, 结构, 目录, 文件, 構成, 구조"
    ),
    "before you change the setup": Terms(
        all="config*, setup, settings, environment, infrastructure, install*, dependencies, versions, *konfiguration, "
        "entorno, настройк*, 配置, 环境, 設定, 環境, 설정, 환경"
    ),
    "before you change the design": Terms(
        all="architect*, schema, database, pipeline, modules, components, internals, implementation, integration*, "
        "architektur, arquitectura, arquitetura, архитектур*, 架构, 数据库, 设计, 系统, 設計, 아키텍처"
    ),
    "to see what was done": Terms(
        LOGS, LIKELY_LOGS, all="achievements, accomplish*, what works, archive*, changes, improvements, 成果, 记录"
    ),
    "to look something up": Terms(
        all="reference*, api, apis, endpoints, glossary, resources, links, documentation, docs, example*, research, "
        "knowledge, appendix, referenz, referencia*, référence*, справочник, 参考, 接口, 文档, 知识, 示例, 一覧, 참고"
    ),
}

# A few lines under such a word are lessons. Pages of them are knowledge to look up.
KNOWLEDGE = Terms(all="insight*, learning*, discover*, finding*, takeaway*, 学习")

# Words that make the date in a heading the age of a standing section, and not the day of an entry.
AS_OF = Terms(
    en="as of, updated, last update, since, until, due, verified, revised",
    de="stand, aktualisiert, letzte aktualisierung, seit",
    es="actualizado, última actualización, desde",
    fr="mis à jour, dernière mise à jour, depuis",
    pt="atualizado, última atualização",
    ru="обновлено, последнее обновление, по состоянию",
    ko="기준, 최종 업데이트, 최종 수정, 마지막 업데이트",
    zh="更新时间, 更新日期, 最后更新, 更新于, 截至",
    ja="最終更新, 更新日, 時点",
)

# Sections about the present, whose text is meant to be replaced.
PRESENT = Terms(OPEN_WORK, en="status, current, focus, progress, today, this week, recent")

# Lists whose items are dates by nature, so that dates there are no sign of a misplaced log.
CALENDARS = Terms(
    en="dates, birthday*, anniversar*, calendar, schedule, agenda, itinerary, deadline*, upcoming, reminder*, "
    "milestones, roadmap, appointments",
    de="termine, geburtstag*, fristen",
    es="fechas, cumpleaños, calendario",
    fr="anniversaire*, calendrier, échéances",
    pt="datas, aniversário*, prazos",
    ru="даты, дни рождения, расписание, сроки",
    ko="일정, 생일, 기념일",
    zh="日期, 日程, 生日",
    ja="予定, 誕生日",
)

# First words of a line that addresses the reader, such as a rule or a footer at the edge of a log.
STANDING_OPENERS = Terms(
    en="always, never, do not, don t, remember, reminder, rule, important, keep, append, add new, last updated, end of",
    de="immer, nie, niemals, wichtig, zuletzt aktualisiert",
    es="siempre, nunca, importante, última actualización",
    fr="toujours, jamais, ne jamais, dernière mise à jour",
    pt="sempre, última atualização",
    ru="всегда, никогда, важно, последнее обновление",
    ko="항상, 절대, 최종 업데이트, 마지막 업데이트",
    zh="始终, 永远, 务必, 不要, 最后更新",
    ja="必ず, 常に, 最終更新",
)

# How a log's heading or intro says that new entries go on top.
NEWEST_FIRST = Terms(
    en="newest first, latest first, recent first, newest on top, newest at top, newest at the top, latest on top, "
    "recent on top, recent at top, recent at the top, entries first, entries on top, entries at the top, "
    "newest to oldest, reverse chronological",
    de="neueste zuerst, neueste oben",
    es="reciente primero, recientes primero, reciente arriba",
    fr="récent en premier, récent en haut, récentes en premier",
    pt="recente primeiro, recentes primeiro, recente no topo",
    ru="новые сверху, сначала новые",
    ko="최신순, 최신이 위",
    zh="倒序, 最新在前, 最新在上",
    ja="新しい順, 新しいものが上",
)

# Words that number entries, as in "Session 4".
COUNTERS = Terms(
    en="session, iteration, entry, heartbeat, run, cycle",
    de="sitzung",
    es="sesión, sesion, iteración",
    fr="séance, itération",
    pt="sessão, sessao, iteração",
    ru="сессия, сеанс, итерация",
    ko="세션",
    zh="会话, 會話",
    ja="セッション",
    it="sessione",
    nl="sessie",
    pl="sesja",
    tr="oturum",
    id="sesi",
)

# Words that number entries in a log, but the steps of a plan elsewhere.
STEP_COUNTERS = Terms(
    en="day, week, sprint, round, loop, turn",
    de="tag, woche",
    es="día, semana",
    fr="jour, semaine",
    pt="dia",
    ru="день, неделя",
    zh="第",
)

# Labels of a date on the line under a heading.
DATE_LABELS = Terms(
    en="date, time, timestamp, when, started, completed",
    de="datum",
    es="fecha",
    pt="data",
    ru="дата",
    ko="날짜, 일시, 일자",
    zh="日期, 时间",
    ja="日付, 日時",
)

# In brackets after a log's name, these say how to write it. "Never delete" is left out: it asks for the text to stay.
EDITING_NOTES = Terms(
    en="never edit*, never rewrit*, never modif*, never change*, never reorder*, never overwrit*, do not edit, "
    "do not rewrite, do not modify, do not change, do not reorder, do not overwrite, don t edit, don t rewrite, "
    "don t modify, don t change, don t reorder, don t overwrite, always append, always prepend, always add, "
    "always update, always newest, next entry",
    de="nie bearbeiten, niemals bearbeiten, nie ändern, niemals ändern, immer anhängen",
    es="nunca editar, nunca modificar, siempre añadir",
    fr="jamais modifier, toujours ajouter",
    pt="nunca edite, nunca alterar, sempre adicionar",
    ru="никогда не редактировать, никогда не изменять, всегда добавлять",
    ko="수정 금지, 편집 금지",
    zh="禁止修改, 禁止编辑",
    ja="編集禁止, 変更禁止",
)
