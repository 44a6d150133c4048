"""The few English words that reading a text's structure depends on."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


DETERMINERS = _words("a an the another other their your its his her")
PREPOSITIONS = _words(
    """of in on at to for from with without by about as into onto over under within during among
    after before since until between against across through via per versus vs outside inside
    beyond below above"""
)
AUXILIARIES = _words(
    "is are was were be has have had do does did must should shall can could may might will would"
) | {"cannot"}
PRONOUNS = _words("you it they he she we there")
FUNCTION_WORDS = (DETERMINERS | PREPOSITIONS | AUXILIARIES | PRONOUNS) | _words(
    """i my me am been being this them him us someone anyone and or nor but not no never none
    neither either both that which who whom whose where when whether because while if unless except
    such like including excluding so otherwise else etc one two three four five six seven eight"""
)
QUANTIFYING = _words("only all every each any most mostly mainly always solely same few")
"""Words under which a list does not distribute: "only A or B" is not "only A" or "only B"."""
COMPARING = _words(
    """than more less fewer older younger later earlier higher lower greater longer shorter larger
    smaller better worse equal newer sooner up down similar equivalent"""
)

DISTRIBUTING_VERBS = _words(
    """test measure mention describe discuss report evaluate assess examine investigate study use
    include contain involve concern cover enrol recruit ask request demand want need receive get
    take give own hold sell buy export import offer promote advertise share post attach show cite
    name express live work speak write publish conduct suffer diagnose treat cause affect pay
    claim apply complain refer focus plan make provide submit bear"""
)
"""Verbs for which "V A or B" means "V A, or V B". "Compare", "lack" and "allow" are not."""
OTHER_VERBS = _words(
    """smoke drink swear shout threaten insult attack mock harass lie cheat steal die fail refuse
    arrive leave agree complain apologise apologize speak sell buy suffer ask want seem feel say
    think know go come lack meet earn qualify require intend expect care compare analyse analyze
    occupy reach become move return lose begin start stop send tell accept exceed follow administer
    propose undergo reside belong operate employ serve attend complete satisfy prove continue remain
    owe spend rent run sign register demonstrate obtain keep aim find travel support help change"""
)
VERBS = DISTRIBUTING_VERBS | OTHER_VERBS
VERBS_LIKE_NOUNS = _words(
    """test measure report study use concern request demand need export import offer share post show
    name work cause pay claim focus plan care return rent sign travel smoke drink attack cover
    support help change"""
)
_IRREGULAR = """got:get took:take taken:take gave:give given:give held:hold sold:sell bought:buy
    shown:show spoke:speak wrote:write written:write paid:pay made:make born:bear went:go came:come
    became:become began:begin left:leave lost:lose met:meet sent:send planning:plan getting:get"""

MODIFIERS = _words(
    """severe mild moderate chronic acute active serious major minor recent previous prior current
    new old used high low large small big long short early late false true good bad poor valid
    full partial public private north south east west northern southern eastern western central
    upper left right red green blue black white male female untreated suspected confirmed
    persistent permanent temporary written signed"""
)
"""Adjectives with no typical ending, or that often describe every item of a list."""
NOUNS_LIKE_ADJECTIVES = _words(
    """trial denial animal hospital journal material editorial tutorial funeral referral rental
    mineral capital signal criminal professional official clinic music traffic topic logic panic
    fabric plastic mechanic epidemic pandemic antibiotic"""
)
PLURAL_MODIFIERS = _words("sports arts sales savings news goods systems weapons customs diabetes")
HEAD_NOUNS = _words("pain disease disorder failure syndrome therapy refund receipt review trial")
"""Nouns that end a phrase far more often than they describe the next noun."""

STUDY_NOUNS = _words("study paper article publication trial research manuscript")
STUDY_KINDS = STUDY_NOUNS | _words("review letter editorial report series survey abstract rct")
ROW_NOUNS = STUDY_NOUNS | _words(
    """ticket claim post comment message email text document request complaint case application
    submission order reply response answer listing invoice contract transaction"""
)
"""What a rule may be about, one to a row."""
SUBJECT_NOUNS = ROW_NOUNS | _words("patient participant applicant customer user employee")

FAVOURABLE_ACTIONS = _words("include approve accept allow permit keep admit pay refund publish")
ADVERSE_ACTIONS = _words(
    "exclude reject deny refuse decline remove delete ban block hide prohibit flag escalate"
)
ACTIONS = FAVOURABLE_ACTIONS | ADVERSE_ACTIONS | _words("route ignore close forward warn")
"""What a policy may tell its reader to do with a row."""


def third_person(verb: str) -> str:
    """The form that follows "it": "tests" for "test"."""
    if irregular := {"have": "has", "be": "is", "are": "is", "were": "was"}.get(verb):
        return irregular
    if re.search("[^aeiou]y$", verb):
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "sh", "ch", "x", "o")) else "s")


def verb_forms(verbs: frozenset[str]) -> dict[str, str]:
    """The verb for each of its forms. The endings also make some non-words, which do no harm."""
    pairs = (pair.split(":") for pair in _IRREGULAR.split())
    forms = {form: verb for form, verb in pairs if verb in verbs}
    for verb in verbs:
        stem = verb.removesuffix("e")
        pasts = [stem + "ed", verb + verb[-1] + "ed", verb.removesuffix("y") + "ied"]
        forms |= dict.fromkeys([verb, third_person(verb), stem + "ing", *pasts], verb)
    return forms


VERB_OF = verb_forms(VERBS)
FAVOURABLE = _words("eligible eligibility qualify qualifies entitled covered fine valid").union(
    verb_forms(FAVOURABLE_ACTIONS)
)
ADVERSE = _words(
    """ineligible ineligibility disqualified disqualifying exempt waived forbidden barred violates
    violation spam lose stop stops stopped end ends cancelled suspended revoked"""
).union(verb_forms(ADVERSE_ACTIONS))


def singular(noun: str) -> str:
    if noun.endswith(("ss", "is", "us", "'s", "’s", "series")):
        return noun
    return noun.removesuffix("ies") + "y" if noun.endswith("ies") else noun.removesuffix("s")


def indefinite_article(word: str) -> str:
    return "an" if re.match(r"[aeio]|u(?!ni|s)|rct", word, re.IGNORECASE) else "a"
