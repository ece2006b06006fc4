"""How English states something lasting about the speaker."""

import re


def _any(words: str) -> str:
    """Alternatives separated by white space, in each of which _ stands for a space."""
    return f"(?:{'|'.join(words.split()).replace('_', ' ')})"


def _pattern(*alternatives: str) -> re.Pattern[str]:
    return re.compile("|".join(rf"(?:{each})(?!\w)" for each in alternatives), re.IGNORECASE)


CONTRACTIONS = [
    (re.compile(short, re.IGNORECASE), full)
    for short, full in {
        "\u2019": "'",
        r"\bi'?m\b": "I am",
        r"\bi'?ve\b": "I have",
        r"\bi'd\b": "I would",
        r"\bi'll\b": "I will",
        r"\bcan'?t\b|\bcannot\b": "can not",
        r"\bwon't\b": "will not",
        r"\b(do|does|have|would|is)n'?t\b": r"\1 not",
        r"\bname's\b": "name is",
        r"\s+": " ",
    }.items()
]

ADVERB = _any(r"\w+ly also just still much very quite so too rather somewhat do now kind_of sort_of")
ADVERBS = f"(?:{ADVERB} ){{0,3}}"
WORDS = r"(?:[\w'-]+,? ){0,4}"
I = f"I {ADVERBS}"  # noqa: E741
I_AM = f"{I}am {ADVERBS}"
I_HAVE = f"{I}(?:have got|have had|have|suffer from|live with|struggle with|was diagnosed with|experience) "
NOT = f"(?:do not|never|no longer|will not|would never|can not|can no longer) {ADVERBS}"

FEELING = _any("""
    like love enjoy prefer adore favou?r value prioriti[sz]e dislike hate detest despise loathe abhor avoid refuse
    resent oppose object_to reject boycott shun distrust insist require steer_clear stay_away shy_away abstain refrain
    stick_(?:to|with) gravitate lean_towards? opt_for swear_by thrive care_(?:deeply_)?about believe_in tend_to
    try_(?:to_avoid|not_to) would_(?:much_)?rather (?:learn|work|study|sleep|focus)_(?:best|better)
""")
HABITUALLY = _any("""
    always never only usually rarely seldom exclusively strictly generally typically normally mostly primarily
    mainly solely regularly often hardly_ever
""")
# These verbs tell of the conversation or of the moment, not of the person.
OF_THE_MOMENT = _any(r"""
    \w*[^e\W]ed know knew think thought understand see saw say said mean meant remember recall get got wait believe
    agree mind care find figure seem tell told decide thank imagine wish hope help have had be been am was do did
    make made go went come came feel felt forget give let quit stop express even want need ask took sure look log
    open access connect reach run_(?:the|this|it) \w+_to_(?:know|ask|say)
""")
ATTITUDE = _any("""
    aversion dislike distaste disdain preference fondness passion love hatred fear phobia intolerance sensitivity
    tolerance objection opposition affinity commitment policy rule soft_spot sweet_tooth
""")
DISPOSED = _any("""
    averse opposed against afraid scared terrified uncomfortable passionate fond keen_on obsessed_with committed_to
    fascinated dedicated_to devoted_to sensitive_to particular_about picky unwilling uninterested into
    only_(?:interested|comfortable|willing)
    not_(?:\\w+_)?(?:interested|comfortable|willing|into|keen|fond|open_to)
""")
PREFERENCE = _pattern(
    f"{I}(?:{NOT})?{FEELING}",
    f"{I}have (?:always|never) {ADVERBS}{FEELING}(?:e?d)?",
    f"{I}(?:need to|have to|must|choose to|aim to) (?:avoid|limit|stay away|steer clear|follow an?|stick to)",
    f"{I}{NOT}(?:stand|bear|tolerate|handle|stomach|care for|do well|go to|feel (?:comfortable|safe))",
    f"{I}{NOT}(?:want|wish) (?:any|to (?:live|own|use|buy|eat|wear|work|support|deal))",
    f"{I}(?:{NOT}|(?:will |can |would )?{HABITUALLY} {ADVERBS})(?!{OF_THE_MOMENT}\\b|\\w+ly\\b)\\w+",
    f"{I}{HABITUALLY} (?:want|need|have|go|get|do|make)",
    f"{I_HAVE}{WORDS}{ATTITUDE}",
    f"{I_HAVE}(?:no|zero|little) (?:interest|patience|tolerance|desire)",
    f"{I_AM}{DISPOSED}",
    f"{I_AM}(?:not )?{ADVERBS}an? {WORDS}(?:fan|person|lover|enthusiast|believer|advocate|supporter|learner)",
    f"{I}(?:follow|adhere to|keep|eat|maintain|observe|practi[cs]e|am on) {WORDS}"
    + _any("diet lifestyle kosher halal routine regimen philosophy"),
    f"{I}find (?!(?:that|this|them|myself|it(?!.* to )|your)\\b).{{2,80}} "
    + _any(r"\w+(?:ing|ive|ful|ble|ous) hard difficult dull unpleasant too"),
    f"{I}(?:get|become|feel) {WORDS}(?:\\w*sick|sickness|anxious|nauseous|bored|overwhelmed|migraines|headaches)"
    " (?:\\w+ )?(?:when|whenever|on|in|from|by|with|around|easily)",
    f"my (?:least |all-time )?(?:favou?rite|preferred|go-to) {WORDS}(?:is|are)",
)

CONDITION = _any(r"""
    allerg(?:y|ies) condition disease disorder syndrome disability impairment injury diabetes asthma arthritis
    dyslexia adhd autism epilepsy anxiety depression insomnia migraines eczema acne rosacea vertigo \w+phobia
    hypertension blood_pressure cholesterol motion_sickness mobility chronic hearing_loss skin hair
    (?:back|knee|joint|heart|respiratory|health|digestive)_(?:pain|problems?|issues?)
""")
KIN = _any("""
    wife husband partner spouse girlfriend boyfriend fianc[eé]e? sons? daughters? kids? child children twins
    brothers? sisters? mother father mum mom dad parents dogs? cats? pupp(?:y|ies) kittens? pets?
""")
IDENTITY = _any(r"""
    allergic intolerant vegan vegetarian pescatarian diabetic c(?:o)?eliac dyslexic autistic asthmatic deaf blind
    colou?r-?blind (?:left|right)-handed married single divorced widowed retired pregnant self-employed sober muslim
    jewish christian catholic hindu buddhist atheist (?:gluten|dairy)-free \w+phobic prone_to fluent_in based_in
    from \d+_years_old
""")
OCCUPATION = _any(r"""
    \w{3,}(?:ist|ian|eer|ant|tor) (?:teach|develop|programm|design|manag|research|writ|lawy|farm|driv|plumb|bak)er
    (?:carpent|photograph|freelanc|own|work|offic|engine|begin+|runn|danc|sing|paint)er nurse student chef cook pilot
    architect analyst professor parent mother father mum mom dad veteran athlete coach mechanic
""")
FACT = _pattern(
    f"{I_AM}(?:not )?(?:an? )?(?:(?:strict|ethical|lactose|gluten|lifelong|devout)[ -])?{IDENTITY}",
    f"{I_AM}an? (?!bit\\b|little\\b){WORDS}{OCCUPATION}",
    f"{I_HAVE}{WORDS}{CONDITION}",
    f"{I_HAVE}(?:an?|one|two|three|four|five|six|\\d+) (?:[\\w-]+ ){{0,2}}{KIN}",
    f"{I}(?:live|work|study|teach|volunteer|grew up|was born|have lived|have worked|moved) "
    "(?:in|at|for|as|near|with|from|alone|remotely|part-time|full-time|to(?= (?-i:[A-Z])))",
    f"{I}(?:speak|own|teach|drive an?|use a wheelchair|play(?: the)?|keep (?!\\w+ing\\b)\\w+s)",
    "my (?:first |last |full )?(?:name|birthday|pronouns|job|native language|time ?zone|hometown) (?:is|are)",
    f"my {KIN}(?:'s name is| (?:is|are) (?:called|named|{ADVERBS}{IDENTITY})| (?:has|have) {WORDS}{CONDITION})",
)

ADDRESSING = _any("answer reply respond write use give show include add call address speak explain keep be put suggest")
ANSWERS = "(?:answers|replies|responses|explanations)"
RESPONSE_CONSTRAINT = _pattern(
    f"(?:please )?(?:always|never|do not ever) (?!give up|be there|keep (?:going|it up)){ADDRESSING}",
    f"(?:from now on|going forward|in (?:the )?future),? (?:please )?(?:always |never |only |do not )?{ADDRESSING}",
    "(?:please |you can )?(?:call me|address me as) (?!at|on|when|if|back|later|a\\b|an\\b)\\w+",
    f"(?:please )?keep (?:all )?(?:your )?{ANSWERS}",
    f"{I}(?:prefer|like|want) {WORDS}{ANSWERS}",
)

# Where a statement may start: at the beginning, or after an aside or another clause.
CLAUSE = re.compile(
    r"^|[,;:\u2013\u2014] ?|\s-\s|\b(?:and|but|so|because|since|as|btw|fyi|remember that|note that|know that) ",
    re.IGNORECASE,
)
NOT_LASTING = _pattern(
    r"\b"
    + _any(r"""
        today tonight tomorrow yesterday right_now for_now at_the_moment for_once just_kidding
        this_(?:time|once|morning|afternoon|evening|week|weekend|one) next_(?:week|weekend|\w+day)
    """)
)
NOT_ASSERTED = _pattern(
    r"\b"
    + _any("""
        if unless whether suppose supposing imagine pretend hypothetically maybe perhaps wish someday said says
        say wrote writes told claims thinks asked used_to what_if not_true
    """)
)
# "I love it" and "I like your idea" mean nothing away from their conversation.
POINTS_ELSEWHERE = re.compile(
    r" (?:\w+ing )?(?:(?:of|about|with|to|on|for|in|by) )?(?:(?:it(?! when (?!you))|that|this|these|those|them|us"
    r"|(?:when )?you|your|him|her|how|what|the (?:way|sound|look|first|second|last)|here|there)\b|to\W*$)",
    re.IGNORECASE,
)
NEEDS_AN_OBJECT = re.compile(
    rf"\b(?:{FEELING}|{DISPOSED}|stand|bear|play|own|speak|(?:big|huge|a) fan)$", re.IGNORECASE
)
ASKING = _any("what which where how who why can could would should do does is are any please")
QUESTION = re.compile(rf"\?\W*$|^(?:{ASKING} (?:I|you|we|is|are|do|does|should|can|would)\b)", re.IGNORECASE)
TRAILING_QUESTION = re.compile(rf"(?:[,;\u2013\u2014]| -) ?(?:so,? |and |but )?{ASKING}\b[^?]*\?\W*$", re.IGNORECASE)
# All that follows such a sentence in its message is somebody else's text, or make-believe.
INTRODUCES_OTHER_WORDS = re.compile(
    r"^\W*(?:please |let's |let us |can you |could you |now )?"
    r"(?:imagine|suppose|pretend|hypothetically|role-?play|act as|say that)\b|^\W*let's say\b"
    r"|\b(?:translate|proofread|rewrite|rephrase|summari[sz]e|correct|edit|fix|wrote|writes|said|says|sent|reads"
    r"|e-?mail|letter|essay|story|poem|lyrics|review|example|text|sentence|draft)\b[^:]{0,80}:(?:\s|$)"
    r"|\b(?:translate|proofread|rewrite|rephrase|summari[sz]e) (?:this|the following)\b",
    re.IGNORECASE,
)
KINDS = {"response_constraint": RESPONSE_CONSTRAINT, "preference": PREFERENCE, "fact": FACT}


def kind_of(sentence: str) -> str | None:
    """The kind of memory that the sentence would make, if it states something lasting."""
    for short, full in CONTRACTIONS:
        sentence = short.sub(full, sentence)
    if QUESTION.search(sentence) or NOT_LASTING.search(sentence):
        return None
    for clause in CLAUSE.finditer(sentence):
        if NOT_ASSERTED.search(sentence, 0, clause.end()):
            return None
        for kind, pattern in KINDS.items():
            if (found := pattern.match(sentence, clause.end())) and not _points_elsewhere(found):
                return kind
    return None


def _points_elsewhere(found: re.Match[str]) -> bool:
    rest = found.string[found.end() :]
    if not re.search(r"\w", rest):
        return bool(NEEDS_AN_OBJECT.search(found[0]))
    return bool(POINTS_ELSEWHERE.match(rest))
