"""How common words are, in bands, and which are alike. Latin letters are written without accents.

A band has English first. After a bar come German, Spanish, French, Portuguese, Italian, Russian, Chinese, Japanese and
Korean. A Korean word is known by its first two syllables.
"""

# They say nothing of what a message is about.
GRAMMAR = """
a about actually after again against ago ah all almost along already also although always am among an and another any
anybody anyhow anymore anyone anything anyway anywhere are aren around as at away basically be because been before being
both but by can cannot cant could couldn d did didn didnt do does doesn doesnt doing don done dont each either else etc
even ever every everybody everyone everything exactly for from get gets getting go goes going gonna got gotta had hadn
has hasn have haven having he her here hers herself hey hi him himself his hm hmm how however i if im in into is isn
isnt it its itself ive just kind kinda know let lets like likely ll m may maybe me might mine more most much must my
myself neither no nor not now of off oh ok okay on once one ones only onto or other others otherwise our ours ourselves
out over own perhaps please pls quite rather re really remember remind s same shall she should shouldn so some somebody
somehow someone something somewhere sort still stuff such t tell than that thats the their theirs them themselves then
there these they thing things think this those though through thus till to too u uh um under unless until up upon ur us
ve very via wanna want was wasn we were weren what whatever whats when whenever where whether which while who whoever
whom whose why will with within without won would wouldn yeah yes yet you your yours yourself
|
aber alle alles als auch auf aus bei beim bin bis bist da dann das dass dein deine dem den denn der des dich dies diese
diesem diesen dieser dieses dir doch du durch eigentlich ein eine einem einen einer eines er es etwas euch fur gibt grad
hab habe haben hast hatte hatten hier ich ihm ihn ihr ihre ist ja jetzt kann kannst kein keine konnen mal mein meine
meinem meinen meiner mich mir mit muss nach nein nicht nichts noch nochmal nur ob oder ohne schon sehr sein seine sich
sie sind soll uber und uns unser unsere unserem unseren unserer vom von vor wann waren warum weil welche welcher welches
wenn wer werden wie wieder wir wird wo wurde zu zum zur
al algo ante aqui asi aun como con cual cuales cuando cuanto cuantos de del desde donde el ella ellos en entre eran eres
esa ese eso esta estaba estamos estan estar estas este esto estos estoy fue habia han hasta hay hemos la las le les lo
los mas mi mis muy nada ni nos nosotros nuestra nuestro o otra otro para pero por porque puede puedes puedo pues que
quien se ser si sobre soy su sus tambien tan te tenemos tengo tiene tienes toda todo todos tu tus un una uno unos usted
y ya
ai alors au aussi aux avais avait avec avez avoir avons c ca ce cela ces cet cette chez combien comme dans deja donc
elle elles encore est et etaient etait ete etre fait faut il ils j je l leur lui ma mais meme mes moi mon n ne non notre
nous ont ou oui par pas peut peux pourquoi qu quand quel quelle quelles quels qui quoi rien sa sans ses sommes sont suis
sur ta tes toi tous tout toute tres une vos votre vous
agora ainda ao aos aquele com dele depois dos e ela ele eles em entao essa esse estao estava estou eu foi gente isso
isto meu minha muito na nao nas nem nossa nosso num numa onde os pela pelo pode posso pra quais qual quando quanto quem
sao sem seu sim sua tambem tem temos tenho ter tinha tudo uma vc voce
anche che chi ci cosa degli dei della delle di dove gli ho hai abbiamo io loro mia mio nel nella noi perche piu quale
quella quello questa questo sei siamo sono suo tuo tutto
а бы был была были было быть в вам вас ваш ведь весь во вообще вот все всего вы где да даже для до его ее если есть еще
же за зачем здесь и из или им их к как какая какие какой когда кто куда ли либо меня мне мной мое может можешь можно мои
мой моя мы на над надо нам нас наш наша наши не него нее нет ни них но ну нужно о об он она они оно опять от очень по
под после потом почему при про раз с сам свой себе себя сейчас сколько со так такое такой там тебе тебя тем теперь то
тогда тоже только тот тут ты у уже чего чем через что чтобы эта эти это этого этом этот эту я
的 了 吗 呢 吧 啊 呀 嘛 哦 嗯 哈 啦 呗 么 我 你 您 他 她 它 咱 们 这 那 哪 谁 啥 咋 是 在 有 和 与 或 也 都 就 还 又 再
才 很 太 挺 把 被 给 让 对 从 到 个 些 不 没 要 会 能 得 着 过 去 来 说 帮 请 先 好 什么 怎么 怎样 怎么样 为什么 如何
多少 哪里 哪个 时候 这个 那个 这样 那样 这里 那里 一个 一下 一些 一点 一直 可以 可能 应该 已经 还是 但是 不过 因为 所以
如果 然后 而且 就是 是不是 有没有 来着 到底 之前 以前 后来 现在 上次 上回 那次 记得 知道 觉得 东西 事情 我们 你们 他们
自己 比较 真的 其实 直接
何 私 僕 俺 事 時 方 今 前
언제 어디 누가 누구 무엇 뭐 뭐야 뭐지 뭐였 뭔가 뭘 왜 어떻 어떤 어느 얼마 나 내 내가 난 너 네 저 제 제가 우리 이 그 이거
그거 저거 이건 그건 이게 그게 여기 거기 좀 더 또 다 잘 안 못 수 것 거 게 건 때 그리고 그런 그래 근데 그냥 그럼 하지 해
해줘 해요 했어 했지 했더 했었 했는 하는 하면 할까 할게 있어 있었 있는 있나 있지 없어 없는 되는 됐어 돼 주세 줘 같아 같은
혹시 지금 다시 아직 이제 정말 진짜 너무
"""

# Greetings, thanks, moods and the small events of a day.
CHAT = """
absolutely ace afk afternoon agree agreed aha ahead alright amazing annoying anyways apologies apologise apologize
appreciate appreciated argh ask asked asleep ate awake awesome awful aww back bad barely beautiful bed best better big
bit bless boiling bored boring brain brb break breakfast brilliant btw buddy busy bye call calm care carry cat catch
chat cheers chill chilly coffee cold come coming confused congrats congratulations continue cool correct crazy curious
cute damn day dear definitely desk dinner disagree distracted dog door drink dude dunno early easy eat eh enjoy enough
evening excellent excited excuse exhausted fair fantastic fault feel feeling felt few finally fine finish first five
forget forgive forgot freezing friday friend fun funny genius give glad gloomy god gone good goodbye goodness goodnight
gorgeous gosh gotcha grab grand great guess guy ha haha hahaha half hang happen happened happy hard hate head headache
heading hear heard heh hello help helpful hiya hold holy home honest honestly hope hopefully hot hour huh hungry idea
idk ignore imo impressive indeed interesting job joke keep kid kidding knew last late lately later laugh lazy least
leave left legend life lifesaver listen little lmao lol long look looking lost lot love lovely luck lucky lunch made
make man many mate matter mean meant meeting meh mess mind minute miss mistake moment monday mood morning nah nailed nap
neat need needed never nevermind new next nice night nope noted nothing nuts nvm obviously omg oof ooh oops ouch outside
pardon perfect phew phone point pouring pretty probably problem proceed put question quick quiet rain raining ready real
relax rest resume right ring ringing rock rough rush sad said saturday say sec second see seem seen sense seriously
shame sick sigh silly sleep sleepy slept slow smart snack snow soon sorry sound speak spot star start step stop strange
stretch stuck stupid sunday sunny super suppose sure sweet take talk tea ten terrible thank thanks thankyou thought
three thursday thx time tired today together told tomorrow tonight took totally tough true try tuesday two ty typo ugh
understand understood useful wait wake walk warm way weather wednesday week weekend weird welcome well went whoa whoops
window wish woke wonder wonderful word work worries worry wow wrap wrong yay yea yep yesterday yikes yo yup
|
abend ach achso alter bald bestens bisschen bitte danke dank dankeschon egal einfach entschuldigung ergibt essen
feierabend fertig frage freut ganz geht gehts gemacht genau gern gerne gestern gleich gut gute guten hallo heute kaffee
kalt klar klasse klingt kurz lass leid lieb mach machen macht mittag mittagspause moin morgen mude nacht naja nee passt
perfekt prima richtig sag sagen schade schlafen schonen servus sinn spater stimmt toll tschuss tut verstanden verstehe
viel vielen vielleicht warte weg weiss weiter wetter woche wochenende wirklich zuruck zeit
adios ahora amigo ayer ayuda bien buen buena buenas bueno buenos cafe calor cansado cansada chao claro comer cuenta dale
descansar dia dias dime disculpa dormir entendido entiendo espera estupendo fin frio genial gracias gusta hablamos hace
hacer hola hoy igual jaja jajaja listo luego manana mejor mil momento mucho muchas noche noches perdon perfecto poco
pronto rato razon semana sentido siento sigue sueno tal tarde tardes tiempo vale vamos vemos venga ver verdad vez voy
vuelvo
accord aide allez attends aujourd beaucoup bientot bon bonjour bonne bonsoir bravo compris coucou demain desole dire dis
faire fatigue froid hui journee manger marche matin mdr merci nickel nuit parfait peu plait reviens revoir salut semaine
soir soiree souci stp svp tard temps va vais vas voila voir vraiment
ajuda almocar almoco amanha beleza bem blz boa bom brigado certo desculpa entendi fazer faz hoje kkk kkkk logo noite
obrigada obrigado oi ola ontem otimo perfeito pouco tchau vai valeu volto vou
bene buon buona buonanotte buonasera buongiorno capito ciao domani giorno grazie ieri mille molto oggi perfetto prego
scusa stai
ага большое вернулся вечер вчера выходные давай дела день доброе добрый договорились думаю завтра здорово здравствуй
здравствуйте знаю извини класс конечно кофе круто ладно минуту молодец неделя ничего норм нормально ночи обед ок окей
отлично отойду пасиб погода погоди подожди пожалуйста позже пока понял поняла понятно пошел привет прости просто рад
сегодня секунду скажи слушай спасибо спать спокойной спс супер точно угу устал утро хорошо хочу ясно время делать помоги
你好 您好 谢谢 多谢 感谢 辛苦 好的 好吧 早上 早安 晚安 晚上 中午 下午 上午 今天 明天 昨天 周末 天气 下雨 再见 拜拜 回头
回来 一会 待会 等等 稍等 吃饭 睡觉 休息 下班 上班 不错 厉害 明白 了解 收到 没事 没问题 抱歉 对不起 不好意思 哈哈 开心
继续 算了 随便 有点 道理 原来 咖啡 加油 麻烦 客气 想想 看看 最近 刚才 马上 出去 早 冷 热 累 困 饿 吃 饭 聊 行 棒 忙 等
想 看 做 弄 走 睡 真
今日 明日 昨日 今朝 今夜 週末 天気 承知 感謝 大丈夫 最高 完璧 休憩 昼飯 失礼 本当 一旦 コーヒー オッケー ランチ
サンキュー 元気 疲 寒 暑 眠 寝 助 待 戻 願 分 思 言 見 良 少 後 様 朝 昼 夜 雨
안녕 감사 고마 고맙 수고 좋아 좋은 좋네 알겠 알았 오케 미안 죄송 괜찮 잠깐 잠시 내일 오늘 어제 아침 점심 저녁 주말 날씨
피곤 졸려 배고 커피 봐요 보자 맞아 맞네 그렇 아니 응 넵 예 밥 먹고 먹었 올게 갈게 잘자 대박 최고 계속 나중 이따 춥네
덥네 퇴근 하루 생각
"""

# Requests about any code or any text.
CODING = """
add algorithm annotation api argument array assert async await bash between binary block boolean branch bubble bug build
bullet camel case center change character check class clean cleaner cleanup clear clearer closure code column command
comment commit compile complexity comprehension concise condition conflict const constant convert copy count cpp css csv
dataclass debug declare decorator def define delete dict dictionary diff difference directory div doc docstring
duplicate edge element email empty english enum error example except exception explain expression extract factorial
false faster fibonacci field file filter find fix flatten float folder formal format function generate generator generic
git grammar handle handling hash helper hint html implement import improve indent indentation index inheritance inline
input integer interface item iterate java javascript join js json key lambda language length less letter line liner
linked lint linter list log logic loop lowercase main map markdown match meaning merge message method module mutex name
nested null number object open optimise optimize output paragraph parameter parse plain pointer polite print process
program promise proofread pull push py python query quicksort random read readable rebase recursion recursive refactor
regex regular remove rename rephrase replace resolve return reverse revert review reword rewrite row run rust save
script search sentence set shell short shorten shorter show simple simpler simplify small smaller snake snippet sorting
space spelling split sql stack stash statement string struct style sum summarise summarize summary switch syntax tab
table terminal test text thread tidy tone trace translate tuple type typescript undefined undo unit unused update
uppercase use used using value var variable version versus vs warning whitespace write
|
andern andere beispiel datei erklar erklare fehler funktion kurzer liste loschen satz schleife schreib schreibe
ubersetze unterschied zeile zwischen
archivo arregla bucle cadena cambia codigo corrige corto diferencia ejemplo escribe explica explicame frase funcion
linea lista ortografia parrafo prueba texto traduce
ajoute boucle chaine ecris erreur exemple explique fichier fonction ligne simplifie supprime texte traduis
arquivo corrija diferenca erro escreva escreve exemplo funcao linha teste traduz
добавь исправь код короче массив напиши объясни отличается ошибка переведи переменная перепиши покажи пример проверь
разница сделай сортировка список строка текст тест удали файл функция цикл
代码 函数 变量 方法 文件 错误 报错 测试 排序 循环 数组 列表 字符串 解释 区别 意思 翻译 注释 例子 优化 修改 删除 添加
格式 运行 正则 递归 线程 进程 算法 简单 英文 中文 句子 总结 实现 提交 重构 写 改 段 句
関数 変数 配列 意味 説明 修正 翻訳 文章 英語 再帰 実行 削除 追加 文字列 コード エラー テスト ファイル ループ リスト
コメント ソート 書 違 教 直 短
코드 함수 변수 파일 에러 오류 테스트 설명 차이 번역 문장 정렬 배열 리스트 주석 수정 삭제 추가 실행 짧게 줄여 고쳐 바꿔
만들 작성 알려 예시
"""

# With those above, about the commonest 1,600 of English.
COMMON = """
able above accept access according account across act action active activity actual address admit adult advice affect
age agency agent air allow alone amount analysis animal answer app appear application apply approach area argue arm
arrive art article artist assume attack attention audience author available avoid baby bag ball bank bar base basic beat
became become began begin beginning behavior behaviour behind believe below benefit beyond bill black blood blue board
body book born bottom bought box boy bring broke broken brother brought budget building built business buy came campaign
car card career cause cell central centre century certain certainly chair challenge chance charge cheap child children
choice choose chose church city claim clearly click close club college color colour common community company compare
complete computer concern consider contact contain content control conversation cost country couple course court cover
create cross culture cup current currently customer cut dad dark data date daughter dead deal death decade decide
decision deep degree describe design despite detail determine develop development die different difficult direct
direction directly discover discuss discussion doctor double down draw dream drive drop due during earlier easily east
economy education effect effort eight end energy entire environment especially event eventually evidence exact exist
expect experience expert extra eye face fact factor fail fall family far fast father favorite favourite fear fell fight
figure fill film final financial fire firm fish fit floor fly focus follow food foot force foreign form former forward
found four free fresh front full fully further future game garden gave general girl given glass goal government green
ground group grow growth gun hair hand health heart heat heavy held high history hit hospital hotel house huge human
hundred hurt husband image imagine impact important include including increase individual industry info information
inside instead interest interested international interview involve issue kept kill king knowledge known lady land large
law lay lead leader learn led leg legal level lie light limit link live local longer lose loss low machine major manage
management manager mark market marriage material measure media medical meet member memory mention met middle million
model modern mom money month mother mouth move movement movie mum music nation national natural nature near nearly
necessary network news nine normal normally north note notice occur offer office officer official often oil old online
operation opinion opportunity option order organization original page paid pain paper parent park part particular
particularly partner party pass past patient pattern pay peace people per perform performance period person personal
physical pick picture piece place plan plant play player police policy political poor popular population position
positive possible post power practice prepare present president press pressure prevent previous price private produce
product production professional project proper properly property protect prove provide public purpose quality quickly
race radio raise ran range rate reach realise reality realize reason receive recent recently recognize recommend record
red reduce reflect regarding region relate relationship release remain report represent request require research
resource respond response result rich rid rise risk road role room roughly round rule safe sat saw scene school science
score sea season seat section security seek sell send senior sent series serious serve service setting seven several
shake share shoot shop shot shoulder shut side sign significant similar simply since sing single sister sit site
situation six size skill skin smile social society sold sometimes son song source south special specific spend spent
sport spring staff stage stand standard state station stay stick stock store story straight strategy street strong
structure student study subject success successful suddenly suffer suggest summer support supposed surface system taken
task tax teach teacher team technology television tend term theory third thousand threat throughout throw tiny top total
touch toward towards town track trade traditional train training travel treat treatment tree trial trip trouble trust
truth turn tv twice user usual usually various video view visit voice vote wall war watch water wear website weight west
white whole wide wife win wind winter woman women world worse worst worth writer written wrote yard year young
|
anders arbeit arbeiten bekommen bleiben brauche brauchen bringen damals drei eins ende erste finde finden frau geben
gehen geld gerade gesagt gross haus heisst immer jahr klein kommen kommt lange leben letzte letzten leute liegt mann
mehr mensch monat neu neue nehmen oft sache sehen seit seite stehen steht stelle stunde teil viele welt wissen wollen
zehn zwei
ano antes cada cambio casa caso cosas creo dar decir despues dice dijo dinero forma grande hecho hombre hora lugar mismo
mujer mundo necesito nombre nueva nuevo parte pasa pasado paso persona poner primero problema queda quiero saber siempre
solo tener tipo trabajo ultimo usar vida
annee ans apres argent autre avant besoin cas dernier derniere deux dit donner femme fois gens heure homme jamais jour
maintenant maison mettre mois monde nom nouveau partie passe personne petit premier prendre probleme sais savoir
toujours travail trois trouver veux vie
coisa dinheiro dizer dois fica homem mesmo mulher nome nova novo passado pessoa preciso primeiro quero sempre trabalho
vezes
больше большой будет вопрос всегда говорить год дело деньги дом должен другой жизнь идти каждый люди место месяц много
найти новый один первый получить последний проблема прошлый работа работает раньше сказать слово случай снова стоит
человек час часть два три
问题 时间 工作 需要 使用 开始 结果 情况 地方 发现 出来 起来 进行 通过 一样 一般 一起 所有 每个 其他 别的 主要 重要 内容
信息 系统 用户 功能 项目 数据 处理 完成 发生 出现 告诉 喜欢 希望 朋友 公司 今年 去年 上周 分钟 小时 里面 上面 下面 后面
前面 办法 原因 第一 最后 不同 注意
問題 時間 仕事 必要 場合 確認 自分 今回 前回 先週 来週 今週 一番 全部 最初 最後 理由 場所 情報 結果
문제 시간 사람 사용 필요 방법 경우 확인 내용 정도 처음 마지막 지난 이번 다음 요즘 최근 이유 결과 정보 시작 말해 말했
보여 가지 하나 많이 조금
"""

# About the next 1,800.
FAMILIAR = """
ability abroad absolute abuse academic accident accurate achieve acknowledge acquire adapt addition additional adjust
administration admire adopt advance advanced advantage adventure advertise advise affair afford afraid aggressive
agreement aid aim aircraft airline airport alarm album alcohol alert alive alternative amazed ambition analyse analyze
ancient anger angle angry anniversary announce annual anxiety anxious apart apartment apparent apparently appeal
appearance apple appoint appointment appropriate approval approve approximately architecture arise army arrange
arrangement arrest arrival aside aspect assess assessment asset assign assist assistance assistant associate association
assumption assure atmosphere attach attempt attend attitude attract attractive aunt authority automatic automatically
autumn average award aware awareness awkward background badly bake balance ban band bare barrier baseball basis basket
basketball bath bathroom battery battle bay beach bean bear beauty bedroom beef beer beg behave belief bell belong belt
bench bend beneath beside besides bet bike bind bird birth birthday bite bitter blade blame blank blanket blind blow
boat bomb bond bone bonus boost boot border borrow boss bother bottle bounce bound boundary bowl boyfriend brand brave
bread breath breathe brick bridge brief briefly bright broad brown brush buck bump bunch burden burn burst bury bus bush
butter button buyer cabinet cable cake calculate calendar camera camp campus cancel cancer candidate candle cap capable
capacity capital captain capture careful carefully carpet cash cast castle casual category caught celebrate celebration
ceremony chain champion channel chaos chapter characteristic charity chart chase cheat cheek cheer cheese chef chemical
chest chicken chief childhood chip chocolate chop chunk cigarette cinema circle circumstance cite citizen civil classic
classroom client climate climb clinic clock closely closer cloth clothes clothing cloud clue coach coal coast coat coin
collapse colleague collect collection combination combine comedy comfort comfortable commercial commission commitment
committee communicate communication comparison compete competition competitive complain complaint completely complex
complicated component compose concentrate concept concerned concert conclude conclusion concrete conduct conference
confidence confident confirm confuse confusing confusion connect connection conscious consequence conservative
considerable consideration consist consistent constantly construct construction consult consume consumer contest context
contract contrast contribute contribution convenient convention convince cook cookie cooking cope core corn corner
corporate correctly cottage cotton couch cough council counter county courage cousin cow crack craft crash cream
creation creative creature credit crew crime criminal crisis criteria critic critical criticism crop crowd crucial cry
cultural cure curtain curve custom cycle daily damage dance danger dangerous dare darkness deadline deadly debate debt
decent deck decline decrease dedicate deeply default defeat defence defend defense definition delay deliberately
delicious delight deliver delivery demand democracy demonstrate deny department depend dependent deposit depression
depth derive description desert deserve designer desire desperate destination destroy detailed detect device devote diet
differ differently difficulty dig digital dimension dirt dirty disable disappear disappoint disappointed disaster
discipline discount discovery disease dish dislike dismiss display distance distant distinct distinguish distribute
distribution district disturb dive divide division divorce document dollar domestic dominate doubt download downstairs
downtown dozen draft drag drama dramatic drawer drawing dress drift driver drove drug drum drunk dry duck dull dumb dump
dust duty eager ear earn earth ease eastern economic edit edition editor educate effective effectively efficient egg
elderly elect election electric electricity electronic eleven eliminate elsewhere embarrassed embrace emerge emergency
emotion emotional emphasis employ employee employer employment enable encounter encourage enemy engage engine engineer
engineering enhance enormous ensure enter enterprise entertainment enthusiasm entirely entrance entry episode equal
equally equipment equivalent era escape essay essential essentially establish estate estimate evaluate everyday
everywhere evil evolve exam examine exceed exchange excitement exciting exclude executive exercise exhibit exhibition
existence existing exit expand expansion expectation expense expensive experiment explanation explode explore explosion
export expose exposure express extend extension extensive extent external extraordinary extreme extremely fabric
facility fade failure faint fairly faith fake fame familiar famous fan fancy fantasy farm farmer fashion fat fate favor
favour feature federal fee feed feedback feet fellow female fence festival fetch fever fiction fifteen fifth fifty
finance finding finger fitness flag flame flash flat flavor flee flesh flexible flight flip flood flow flower fluid fold
folk following fond fool football forecast forest forever formula forth fortunately fortune forty foundation fourth
frame framework frankly freedom freeze frequency frequent frequently fridge friendly friendship frighten frozen fruit
frustrated frustrating fuel fund fundamental funding funeral furniture gain gallery gang gap garage gas gate gather gear
gender generally generation generous gentle gentleman gently genuine gesture ghost giant gift girlfriend glance global
glove gold golden golf govern grade gradually graduate grain grandfather grandma grandmother grant grass grateful grave
gray greatest greet grew grey grocery guarantee guard guest guidance guide guideline guilty guitar gym habit hall
handful handy happiness hardly harm harsh hat headline heal healthy heaven heavily heel height hell hence hero hesitate
hidden hide highlight highly highway hill hip hire historic historical hobby hole holiday honey honor honour hook
horrible horror horse host household housing humor hunt hurry ice ideal identical identify identity ill illegal illness
illustrate imagination immediate immediately implication imply importance impose impossible impress impression
improvement incident income incorporate increasingly incredible incredibly independent indicate indoor industrial
inevitable infection influence inform ingredient initial initially initiative injury inner innocent insight insist
inspect inspiration inspire install instance instant institution instruction instrument insurance intelligence
intelligent intend intense intention interaction internal internet interpret interrupt introduce introduction invent
invest investigate investigation investment invisible invitation invite iron island jacket jail jam jeans jet joint
journal journalist journey joy judge judgment juice jump junior jury justice justify keen keyboard kick kiss kitchen
knee knife knock lab label labor labour lack lake lamp landscape lane lap laptop largely latest latter launch laundry
lawyer layer leadership leading leaf league leak lean leap leather lecture lemon lend lesson liberal library licence
license lid lifestyle lifetime lift limited lip liquid literally literature living load loan locate location lock lonely
loose lord loud lover lower loyal mad magazine magic mail mainly maintain maintenance majority maker male mall manner
manual manufacturer margin marketing married marry mask mass massive master math maximum meal meanwhile meat mechanism
medicine medium melt mental menu mere merely metal meter midnight mild mile military milk minimum minister minor
minority miracle mirror missing mission mix mixture mobile mode moderate modest modify monitor monthly moon moral
moreover mostly motion motivate motivation motor mount mountain mouse mud multiple murder muscle museum musical musician
mutual mystery nail naked narrow nasty native naturally nearby necessarily neck negative negotiate neighbor neighborhood
neighbour nerve nervous net nevertheless newly newspaper nobody nod noise noisy none nonsense noon northern nose notion
novel nowhere nuclear numerous nurse nut objective obligation observation observe obtain obvious occasion occasionally
occupy ocean odd offence offensive onion opening operate operator opponent oppose opposite opposition orange ordinary
organic organise organize origin originally ought outcome outdoor outline oven overall overcome overlook overnight owe
owner pace pack package packet painful paint painter painting pair palace pale pan panel panic pants parking participant
participate partly passage passenger passion password patch path patience pause payment peak pen penalty pencil pepper
percent percentage perception perfectly permanent permission permit personality personally perspective persuade pet
phase philosophy photo photograph photographer phrase piano pic pie pig pile pill pilot pin pink pipe pitch pity pizza
plane planet planning plastic plate platform pleasant pleased pleasure plenty plot plug plus pocket poem poet poetry
pole politician politics poll pool pop port portion portrait pose possess possibility possibly pot potato potential
potentially pound pour poverty powder powerful practical practise praise pray prayer precise precisely predict prefer
preference pregnant preparation presence presentation preserve pretend previously pride priest primarily primary prime
prince principal principle prior priority prison prisoner privacy prize procedure producer profession professor profile
profit progress promote promotion prompt proof proportion proposal propose prospect protection protein protest proud
provider province pub publication publish pump punch punish pupil purchase pure purple pursue puzzle qualify quantity
quarter queen queue quietly quit quote rail rank rapid rapidly rare rarely rating raw react reaction reader reading
realistic rear reasonable recall recipe recognition recommendation recording recover recovery recruit reduction refer
reference reflection reform refresh refuse regard regardless regional register regret regularly regulation reject
relation relative relatively relevant reliable relief religion religious rely remaining remark remarkable remote rent
repair repeat repeatedly reply reporter representative reputation requirement rescue researcher reserve reset resident
resist resistance resolution resort respect responsibility responsible restart restaurant restore restrict restriction
retain retire retirement reveal revenue revolution reward rhythm rice ride ridiculous rip rival river roll romantic roof
root rope rose route routine royal rub rubbish rude ruin rural sadly safety sail sake salad salary sale salt sample sand
sandwich satisfy sauce saving scale scan scare scared scary scenario schedule scheme scientific scientist scope scratch
scream screen screw seal secondary secret secretary sector secure seed seize select selection self seller sensible
sensitive separate sequence session settle setup severe sex shade shadow shape sharp sheet shelf shelter shift shine
ship shirt shock shoe shopping shore shortly shout shower shy sight signal signature significantly silence silent silver
sin singer sink sir ski skip skirt sky slice slide slight slightly slip slowly smell smoke smooth snap soap soccer sock
sofa soft software soil soldier solid solution solve somewhat soul soup sour southern spare speaker specialist species
specifically speech speed spell spin spirit spiritual spite spoil spoke spread square squeeze stable stadium stair stake
stamp stare status steady steal steam steel steep stiff stir stomach stone stood storage storm stranger stream strength
strengthen stress strict strike strip stroke strongly struggle studio submit substance substantial succeed sudden
sufficient sugar suggestion suit suitable sun supermarket supply supporter surely surgery surprise surprised surprising
surround survey survival survive suspect swap swear sweep swim swing symbol sympathy symptom tackle tag tail tale talent
tall tank tap tape target taste taught taxi teaching tear tech technical technique teen teenager teeth telephone
temperature temporary tendency tennis tension tent territory terror theater theatre theme therapy therefore thick thin
thirty thorough threaten threw throat thumb tick ticket tie tight timing tip tire tissue title toe toilet tomato ton
tongue tool tooth topic toss tour tourist tournament towel tower toy tradition traffic tragedy trail transfer transform
transition transport trap trash trend trick tricky trigger troop truck truly tube tune tunnel tweak twelve twenty twin
twist typical typically ugly ultimate ultimately unable uncle uncomfortable underneath understanding unexpected unfair
unfortunately unhappy uniform union unique united universal universe university unknown unlike unlikely unusual upgrade
upload upper upset upstairs urban urge urgent useless vacation vague valid valley valuable van variation variety vary
vast vegetable vehicle venture vessel victim victory viewer village violence violent virtual virtually virus visible
vision visitor visual vital volume volunteer wage wander warn wash waste wave weak weakness wealth weapon web wedding
weekly weigh welfare western wet wheel whereas wherever whisper widely wild willing wine wing winner wipe wire wisdom
wise withdraw witness wood wooden worker workshop worried wound writing yell yellow youth zero zone
"""

BANDS = (GRAMMAR, CHAT, CODING, COMMON, FAMILIAR)

# Groups of words, of which a message may use one and the memory another.
ALIKE = """
picture pic image photo screenshot img 图片 截图 画像 이미지 사진, folder directory dir 目录 文件夹 폴더, delete remove
drop rid erase purge dump ditch 删除 削除 삭제, error fail failure crash broken broke exception bug 报错 错误 失败 故障
エラー 오류, fix fixed repair mend solve resolve workaround solution 修复 解决 修正 해결, cost price fee pay paid spend
charge bill pricing expensive cheap budget 费用 价格 成本 비용, buy bought purchase order, sell sold sale, start launch
run boot startup 启动 运行 起動 실행, stop halt kill shutdown terminate quit 停止, deploy release publish ship
production prod rollout 部署 发布 上线 배포, config configuration setting setup option env 配置 设置 設定 설정, login
signin auth authentication authenticate oauth 登录 认证 로그인, signup register registration enrol enroll 注册, password
secret credential token key 密码 密钥, email mail inbox gmail smtp 邮件 邮箱 メール 메일, database db sql postgres
postgresql sqlite mysql 数据库, save store stored storage persist kept 保存 存储 저장, slow fast speed performance
latency lag quick 性能 速度, limit max maximum cap quota threshold 限制 上限, expire expiry expiration ttl timeout valid
过期 超时, often frequency interval schedule cron daily hourly 定时 频率, notify notification alert ping reminder 通知
提醒 알림, docs documentation guide manual readme instruction 文档 说明 문서, web website site frontend ui browser 前端
网站 页面, server backend host service 服务器 后端 서버, phone mobile android ios iphone 手机, computer machine laptop
pc mac desktop 电脑, install installation dependency package 安装 依赖 설치, test testing spec verify check 测试 验证,
change modify edit update alter 修改 更新, create add new generate 创建 新建, send sent post push deliver 发送 推送,
show display render view 显示, find found search lookup locate 搜索 查找 검색, permission access role allow allowed
privilege 权限, admin administrator moderator owner 管理员, user customer client member 用户 客户, backup snapshot
restore 备份 백업, log logging logger 日志 로그, model llm 模型 모델, task todo job ticket 任务, decide decision chose
chosen choose pick 决定, reason cause 原因, rule policy convention guideline 规则 规范, color colour theme palette 颜色,
sound audio voice speech tts 语音, video clip movie film 视频, size big large small 大小, name naming called rename
命名, link url address endpoint 链接 地址, network connection proxy internet wifi 网络 代理, retry reconnect attempt
重试 重连, duplicate twice double repeat dedupe 重复, old legacy deprecated previous obsolete, money cash fund dollar
revenue income profit earn mrr turnover, lose loss lost, win won winner victory, fight combat battle attack, talk chat
conversation message spoke speak, meet met meeting, kid child children son daughter, mom mum mother, dad father, parent
mother father, family sibling brother sister relative, wife husband spouse partner married wedding, friend buddy pal,
dog puppy pup pet, cat kitten pet, car vehicle van truck drive drove, house home apartment flat, job work career
profession employer, school college university study degree class, trip travel vacation holiday visit journey flight,
doctor gp physician hospital clinic medical health, sick ill illness injury injured hurt, medicine medication pill drug
prescription dose, food meal dish recipe cook dinner, eat ate eaten, drink drank, book novel read author, music song
band concert album, art painting drawing sketch, exercise workout gym fitness, hobby interest pastime passion, love
enjoy favorite favourite prefer, lend lent borrow loan, give gave given gift present, make made, take took taken, see
saw seen watch, write wrote written, teach taught, begin began begun start, build built compile, run ran, leave left,
feel felt, bring brought, catch caught, hide hidden hid, break broke broken, grow grew grown, fly flew flight, swim
swam, draw drew drawn, sing sang sung, person people, memory ram heap oom 内存, disk storage drive ssd 磁盘 硬盘, clean
cleanup prune purge garbage trash junk 清理 垃圾, empty blank missing null none, block blocked refuse reject deny forbid
ban 禁止 拒绝, stuck hang hung freeze frozen deadlock 卡住 卡死, restart reboot reload relaunch 重启 再起動 재시작,
upgrade migrate migration switch replace 升级 迁移 切换, undo revert rollback 回滚, repo repository codebase monorepo
git github 仓库, library package dependency framework crate module sdk, tool utility cli script 工具 脚本, version
release tag 版本, hosted hosting cloud deploy vps, port localhost 端口, request call endpoint api route 接口 请求,
response reply answer result 返回 回复, import upload ingest 导入 上传, export download dump 导出 下载, cache cached
stale 缓存, queue worker background 队列, sync synchronize mirror replicate 同步, encrypt encryption secure security tls
ssl certificate 安全 加密 证书, monitor monitoring dashboard metric status health 监控 状态, report summary digest
overview 报告 总结 汇报, plan roadmap planned future upcoming milestone 计划 规划, deadline due, done complete finished
shipped 完成, review approve approval audit 审核 审批, score grade rating rank evaluate 评分, count number total amount
quantity 数量, percent percentage rate ratio share 比例, long duration minute hour second, time timezone utc clock 时区
时间, date day calendar 日期 日历, language locale translation i18n 语言 翻译, screen page view window panel 界面 页面,
button click tap press 按钮 点击, shortcut hotkey keybinding keyboard 快捷键, font typography typeface 字体, layout
style css design 样式 布局, icon logo graphic illustration artwork, table schema column field row 字段, spreadsheet
excel sheet csv 表格, slide deck presentation, article post blog 文章, bot agent assistant 机器人 助手, team colleague
staff employee coworker 团队 同事, boss manager lead supervisor 老板, student pupil learner 学生, teacher tutor
instructor professor 老师, company business firm startup 公司, supplier vendor provider, invoice bill receipt 发票,
payment checkout billing subscription stripe 支付 付款, refund reimburse 退款, salary wage pay payroll 工资, quote
estimate offer bid 报价, rent lease landlord tenant 房租, tax vat 税, stock share equity portfolio 股票 持仓, trade
trading position 交易, coin token crypto wallet, risk danger exposure 风险, fraud scam fake phishing spam, law legal
compliance regulation, contract agreement 合同, delivery shipping parcel courier 快递, enemy monster mob opponent npc,
player character hero avatar, level stage map, damage attack hit health hp, move movement motion walk, name title label,
live lives location located address, birthday born birth age 生日, allergy allergic intolerant 过敏, dentist tooth teeth
dental, vet veterinarian, sleep bedtime insomnia 睡眠, weight diet calorie, coffee espresso latte, restaurant cafe
takeaway takeout, hotel airbnb accommodation booking reservation 酒店, train rail bus transit, bike bicycle cycling
motorbike motorcycle, owe debt loan unpaid overdue outstanding, quiet silent silence inactive idle, month monthly, week
weekly, year yearly annual, hike hiking trail walk, sport football soccer basketball tennis, game gaming videogame,
party celebration celebrate, volunteer charity donate, garden plant flower, clothes clothing shirt dress jacket, heating
boiler radiator furnace thermostat, fridge refrigerator freezer, tv television, wrong mistake incorrect issue problem
问题, problem trouble issue incident outage 事故, disable deactivate 关闭 禁用, enable activate 开启 启用, increase
raise bump boost, reduce decrease lower shrink, split separate divide 拆分, merge combine join 合并, cancel abort 取消,
delay postpone defer late 延迟, require need mandatory prerequisite, support compatible integration 支持, prefer
preference favorite 偏好 喜欢, happy glad joy excited, sad upset depressed, afraid scared fear anxious worried, tired
fatigue exhausted
"""
