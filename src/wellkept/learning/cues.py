"""The turns of phrase by which people state something lasting, and those by which they don't."""

import re
from dataclasses import dataclass

from wellkept.learning.statements import Folder
from wellkept.search.terms import STOP_WORDS


def _any_of(*spaced: str, unspaced: str = "") -> re.Pattern[str]:
    phrases = rf"(?<![\w'])(?:{'|'.join(spaced)})(?!\w)"
    return re.compile(f"{phrases}|{unspaced}" if unspaced else phrases)


@dataclass(frozen=True)
class Cue:
    folder: Folder
    topic: str
    plain: bool
    """It settles the matter. Otherwise the encoder may still find that the sentence is a passing remark."""
    pattern: re.Pattern[str]


_I = r"i(?: (?:really|much|strongly|generally|usually|also|now|still|actually|do|definitely|personally))*"
_KIN = "wife|husband|partner|son|daughter|mother|father|sister|brother|dog|cat"
_ROLES = (
    "name|manager|boss|assistant|accountant|role|job|job title|title|time ?zone|birthday|pronouns|e-?mail|"
    "e-?mail address|phone number|address|native language|first language|working hours|office|team|employer"
)
_DECIDED = (
    "decided|agreed|signed|chose|picked|switched|migrated|launched|hired|renamed|adopted|standardi[sz]ed|settled on"
)

CUES = (
    Cue("lessons", "general", True, _any_of(
        r"lessons? learn(?:ed|t)", r"the lesson (?:is|was|here)",
        r"we learn(?:ed|t)(?: the hard way)? (?:that|to|not|never)",
        r"learn(?:ed|t) the hard way", r"the root cause (?:is|was|of)", r"the fix (?:is|was|for)",
        r"abbiamo imparato che|aprendimos que|hemos aprendido que|(?:nous avons|on a) appris que?|wir haben gelernt",
        unspaced="教训是|教訓")),
    Cue("preferences", "general", True, _any_of(
        rf"{_I} (?:prefer|dislike|can't stand)", r"my (?:favou?rite|preferred|preference)(?: \w+){0,3} (?:is|are)",
        r"^(?:please )?call me (?!back|at|on|when|if|later|in|after|before|tomorrow)\w+",
        r"^(?:from now on|going forward)", r"^(?!i'|i will|i think).+ (?:from now on|going forward)",
        r"^(?:please )?(?:always|never) (?!mind|heard|been|thought|knew|seen|had|happy|good|would|a\b)\w+",
        r"please (?:always|never)",
        r"^(?:please )?(?:don't|do not) ever",
        r"^(?:please )?keep (?:my|your|all) (?:\w+ )?\w+s (?:brief|short|concise|formal|under|in)",
        r"preferisco|prediligo|d'ora in poi|chiamami|mi(?:o|a) \w+ preferit[oa]|(?:non )?mi piacciono",
        r"prefiero|a partir de ahora|de ahora en adelante|llámame|mi \w+ favorit[oa]|me gustan",
        r"je préfère|je déteste|désormais|à l'avenir|appelez-moi|appelle-moi|m(?:on|a) \w+ préférée?",
        r"ich bevorzuge|bevorzuge ich|ich \w+ (?:\w+ ){0,5}(?:lieber|am liebsten)|ab (?:jetzt|sofort)|"
        r"mein\w* lieblings\w+|ich hasse",
        r"prefiro|a partir de agora|de agora em diante", r"mijn voorkeur|ik \w+ (?:\w+ ){0,5}liever|voortaan",
        r"предпочитаю|віддаю перевагу|wolę|preferuję|föredrar|foretrækker|foretrekker|tercih eder\w+|"
        r"saya lebih suka|أفضل|אני מעדי(?:ף|פה)",
        unspaced="我(?:更|比较|最|不)?(?:喜欢|喜歡|偏好|习惯|習慣|讨厌)|以后请|请叫我|が好き|"
        "を好み|方がいいです|선호|좋아합니다|좋아해요|मुझे .{1,80}पसंद")),
    Cue("preferences", "about-me", True, _any_of(
        rf"my (?:new )?(?:{_ROLES}) (?:is|are)"
        r"(?! (?:\w+ing|not|so|very|really|out|off|away|down|late|sick|busy|a mess)\b)",
        rf"my (?:{_KIN})'s name is",
        rf"{_I} (?:live in|work (?:at|for|as|in|from|remotely|part-time)|report to|speak|grew up|was born)",
        r"i(?:'m| am) (?:\w+ly )?(?:allergic|(?:a )?vegetarian|(?:a )?vegan|based in|colou?r-?blind|left-handed|"
        r"diabetic|dyslexic|lactose|responsible for|in charge of)",
        r"i(?:'ve| have)?(?: just| recently)? (?:moved|relocated) to",
        r"mi chiamo|(?:vivo|abito) (?:a|in)|lavoro (?:come|presso|per)|sono (?:allergic|vegetarian|vegan|celiac)[oa]",
        r"me llamo|vivo en|trabajo (?:en|como|para)|soy (?:alérgic|vegetarian|vegan|celíac)[oa]",
        r"je m'appelle|j'habite|je travaille (?:chez|comme)|je suis (?:allergique|végétarien(?:ne)?)",
        r"ich (?:heiße|wohne|lebe in|arbeite (?:bei|als))|ich bin (?:\w+ ){0,3}(?:allergisch|vegetarier\w*|veganer\w*)",
        r"meu nome é|moro em|trabalho (?:como|na|no)|ik (?:heet|woon|werk (?:bij|als))|меня зовут|я живу в|"
        r"я работаю|mieszkam w",
        unspaced="我叫|我住在|我对.{1,12}过敏|に住んでいます|アレルギーがあります|에 살고")),
    Cue("procedures", "general", True, _any_of(
        r"(?<!which )(?<!that )we (?:always|never|only ever) (?!\w+[^e]ed\b|had|did|got|went)\w+",
        r"we (?:call|refer to) (?!it\b|you\b|them\b)\w+",
        r"(?:our|the company|company) (?:\w+ )?(?:policy|process|procedure|rule|convention|standard|practice) (?:is|"
        r"for|says|requires)",
        r"(?:must|(?:we|you|\w+s) should) (?:always|never)",
        r"must be (?:approved|signed|reviewed|submitted|sent|countersigned)",
        r"^(?:to|when|whenever|before|after|for) [^,]{3,80}, (?:we |i )?(?:always|never(?! would)|first)",
        r"\w+iamo sempre|siempre \w+mos|\w+mos siempre|nous \w+ons toujours|wir \w+ (?:\w+ ){0,4}immer|мы всегда",
        unspaced="我们(?:总是|一直|每[周月天])|必ず")),
    Cue("projects", "general", True, _any_of(
        r"^(?:please )?(?:remember|keep in mind)(?: that|:|,? (?:i|we|my|our))", r"^for future reference",
        rf"^we(?:'ve| have)?(?: just| finally)? (?:{_DECIDED}) (?!to (?:go|have|get|stay|take|meet|grab)\b|up\b)\w+",
        r"^(?!i |we |who )(?:[\w-]+ ){1,3}(?:(?:took|takes|has taken) over|is responsible for|is in charge of|"
        r"reports to|pays (?:in|within|by|net))",
        r"^(?!the |an? |who |what |which |every)\w+(?: \w+)? (?:now )?(?:runs|owns|manages|heads|approves|"
        r"supplies) (?!out|late|fine|slow)\w+",
        r"^(?:the )?(?:[\w-]+ ){1,3}(?:opens|closes) at \d+(?:[ap]m)?",
        r"^(?:the|our) (?:[\w-]+ ){0,2}(?:deadline|launch|"
        r"go-live)(?: date)?(?: for(?: [\w-]+){1,3})? (?:is(?: now)?(?: on| in| set for)?|"
        r"moved to) (?:the )?(?:\d\w*|\w+ \d+)",
        r"^(?:ricorda che|recuerda que|retiens que|merk dir|lembre-se de que|запомни)",
        unspaced="请记住|覚えておいて")),
    Cue("preferences", "general", False, _any_of(
        rf"^{_I} (?:(?:like|love|hate|enjoy)(?! the| how)|always|usually|normally|typically|only \w+|want (?:all|"
        r"every))",
        rf"^{_I} (?:don't|do not|never|no longer|can't) (?:like|eat|drink|use|work|take|drive|fly|read|answer|book)",
        r"^(?:please )?(?:use|send|give|write|show|put|keep|address|don't|do not) .*\b(?:all my|whenever|every time|"
        r"by default|in (?:the )?future)",
        r"^(?:please )?(?:send|write|format|keep) (?:me )?my (?:\w+ )?\w+s (?:as|in|to|by)")),
    Cue("preferences", "tools", False, _any_of(rf"^{_I} (?:use|code in|write in|switched (?:to|from))")),
    Cue("preferences", "about-me", False, _any_of(
        r"^i(?:'m| am) (?:an?|the|from|married|\d+ years old) (?!bit|little|lot|big fan|huge fan)\w+",
        rf"^{_I} (?:own|drive|play|teach|manage|run|lead|study|commute|volunteer|graduated|work|go to|handle|"
        r"look after)",
        rf"^{_I} have (?:[\w-]+ ){{1,3}}(?:kids|children|allergy|degree|{_KIN})s?",
        rf"^my (?:{_KIN}|kids|children|parents|laptop|phone|car|company)(?:,? \w+,?)? (?:is (?:an?|called|named|"
        r"allergic|\d+)|lives?|works?|runs|goes)")),
    Cue("lessons", "general", False, _any_of(
        r"^(?:it )?turn(?:s|ed) out", r"(?:was|were) caused by", r"^next time,? we", r"never again")),
    Cue("procedures", "general", False, _any_of(
        r"(?:every|each) (?:\w+day|week|month|quarter|morning|release|sprint)",
        r"(?:needs?|requires?) (?:\w+'?s? ){0,3}(?:approvals?|sign-off|signatures?|reviews?)",
        r"^we (?:usually|normally|only|don't|do not) (?!have|know|need|want)\w+",
        r"^start (?:the |each |every )?(?:daily|weekly|monthly|quarterly)",
        r"^(?:all )?(?:\w+ ){0,2}\w+s (?:over \S+ |above \S+ )?(?:go (?:out|to|through)|are due|must|are (?:always|"
        r"never|only|sent|paid|kept))")),
    Cue("projects", "general", False, _any_of(
        r"^we (?:use|run|host|bill|ship|sell|deploy|make(?! sure)|store|pay|buy)", r"^we(?:'re| are) (?:an?|based)",
        r"^our (?:[\w-]+ ){1,4}(?:is|are|runs|starts|ends|uses|renews)(?! \w+ing)",
        r"^(?:the )?budget for", r"^(?:[\w-]+ ){1,3}is our",
        r"^(?:project [\w-]+|the (?:[\w-]+ ){1,3}(?:project|service|contract|app|database|warehouse|team)) (?:\w+s|"
        r"is \w+ed (?:in|on|by))")),
)  # fmt: skip

FILLER = re.compile(
    r"^(?:[-*•]\s+|(?:oh|ok|okay|so|and|but|also|well|btw|by the way|fyi|actually|anyway|hi|hello|hey|thanks|yes|"
    r"yeah|no|plus|sorry|correction|update|just so you know|one more thing|for the record|note)\b[,:!.]?\s+)+"
)
STEP = re.compile(r"^(?:\d+[.)] |(?:and )?(?:then|next|after that|afterwards|finally|second|third|lastly)\b)")
METHOD = _any_of(
    "first", "then", "before", "after", "whenever", "start(?:s|ing)?", r"^to \w+", "poi", "luego", "puis", "dann"
)
OURS = _any_of(
    "we", "our", "noi", "nostr[oaie]", "nuestr[oa]s?", "nous", "notre", "wir", r"unser\w*", "мы", unspaced="我们"
)
MINE = _any_of("i", "i'm", "i've", "my", "me")
NEGATED = re.compile(r"n't\b|\b(?:not|never|no longer|cannot|non|pas|nicht|kein\w*|nunca|não|niet|не)\b|[不没]")
CHANGED = _any_of(
    "actually|now|instead|no longer|any ?more|correction|changed|moved|switched|these days|ora|ahora|maintenant|jetzt"
)
ADDED = _any_of("also|too|as well|anche|también|aussi|auch|também|ook")

_FAST_CHANGING = re.compile(
    r"^(?=.*\d)(?:.*\b(?:in stock|stock levels?|on hand|inventory (?:is|shows|stands)|stock (?:is|of|stands)|left in|"
    r"(?:units|items|pallets|boxes|seats|tickets|orders) (?:left|remaining|open|pending|waiting)|"
    r"open (?:tickets|orders)|in the (?:queue|backlog)|balance (?:is|of)|trading at|so far|"
    r"is (?:currently|now) at|currently (?:have|has|at)|% (?:done|complete|full)|"
    r"in magazzino|en stock|auf lager|em estoque|на складе)\b|.*(?:库存|在庫))"
    r"|\b(?:out of stock|in transit|out for delivery)\b"
)
_UNSURE_OR_BRIEF = _any_of(
    r"maybe|perhaps|might|suppose|imagine|pretend|hypothetically|what if|if i (?:were|was|had)|i wish|not sure|"
    r"i guess|kidding|joking",
    r"right now|at the moment|for now|this time|this once|for this one|for today|in this (?:case|draft|reply|answer)",
    r"forse|per ora|quizás?|tal vez|por ahora|peut-être|pour l'instant|vielleicht|talvez",
    unspaced="也许|暂时",
)
_OF_THE_MOMENT = _any_of(
    r"^i (?:\w+ly |always )?(?:did|took|had|went|was|used to)",
    "them|here",
    r"i(?:'m| am| was|'ve been| have been|'ve also been)(?: \w+ly| also| still| just)? (?:looking|thinking|trying|"
    r"planning|wondering|considering|hoping|going|meaning)",
    r"i'll|i will|i think|i need|i'd (?:like|love)|i would (?:like|love)|i want to|we(?:'re| are) looking|sounds|"
    r"thanks?",
)
_POINTS_BACK = re.compile(
    r"^(?:it|it's|that|that's|this|these|those|they|they're|he|she|he's|she's|you|you're|your)\b"
    r"|\b(?:like|love|hate|enjoy|use|want)s? (?:that|your?|how you|what you)\b"
    # "I prefer that you call" stands alone, and "I prefer that" doesn't.
    r"|\bprefers? (?:that|yours?)(?: \w+)?\W*$"
    r"|\b(?:prefer|like|love|hate|enjoy|use|want)s? (?:it(?! when| if)|this|these|those|them|"
    r"(?:option|version|number) \w\b|"
    r"the (?:\w+ (?:one|option|version|draft)|idea|sound|look|suggestions?|former|latter|first|second))\b"
    r"|\b(?:preferisco|prefiero|préfère) "
    r"(?:quest|quell|est[aeo]\b|ce(?:lui|lle|tte)|(?:la|il|el|le) (?:prim|prem|second|segund|deux))"
)
_REPORTED = re.compile(r"^[\"“'«>]|\b(?:said|says|wrote|writes|asked|told me)\b[,:]? [\"“'«]")
_QUESTION = re.compile(
    r"[?？؟]\W*$|^¿|[吗嗎か]\W*$|^(?:can|could|would|do|does|did|should|what|how|why) (?:you|i|we|is|are|do|does)\b"
)
_NOW = _any_of("today|tonight|this (?:morning|afternoon|evening)|oggi|hoy|aujourd'hui|heute|hoje", unspaced="今天|今日")
_SETTLED = _any_of(_DECIDED, "moved|from today|as of today|starting today|learn(?:ed|t)")
_NOT_ONLY_ENGLISH = frozenset("a am an as d do i in is m me no on or re s so t to was we will".split())  # noqa: SIM905


def plain_form(sentence: str) -> str:
    """What the patterns read."""
    return FILLER.sub("", " ".join(sentence.lower().replace("’", "'").split()))


def cue_in(form: str) -> Cue | None:
    return next((cue for cue in CUES if cue.pattern.search(form)), None)


def is_passing(form: str) -> bool:
    """Never lasting, whoever finds it: a question, a guess, a figure that is soon stale, or a masked secret."""
    brief = _UNSURE_OR_BRIEF.search(form) or (_NOW.search(form) and not _SETTLED.search(form))
    return bool(brief or _QUESTION.search(form) or is_fast_changing(form) or "*****" in form)


def is_of_the_moment(form: str) -> bool:
    """A plan, a request or a reminiscence, which is no guide to next month."""
    return bool(_OF_THE_MOMENT.search(form))


def is_fast_changing(form: str) -> bool:
    return bool(_FAST_CHANGING.search(form))


def needs_context(form: str) -> bool:
    """True if the sentence would mislead on its own."""
    return bool(_POINTS_BACK.search(form) or _REPORTED.search(form))


def is_english(form: str) -> bool:
    found = set(re.findall(r"\w+", form))
    return bool(found & (STOP_WORDS - _NOT_ONLY_ENGLISH)) or (form.isascii() and bool(found & STOP_WORDS - {"a", "d"}))
