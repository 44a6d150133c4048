"""The few English words that reading a text's structure depends on."""

from functools import cache


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


DETERMINERS = _words("a an the another other their your its his her")
PREPOSITIONS = _words(
    """of in on at to for from with without by about as into onto over under within during among
    after before since until between against across through via per versus vs outside inside
    beyond below above"""
)
AUXILIARIES = _words(
    """is are was were am be been being has have had do does did must should shall can could may
    might will would cannot"""
)
PRONOUNS = _words("it they he she we you i there this them him us me someone anyone")
FUNCTION_WORDS = (
    DETERMINERS
    | PREPOSITIONS
    | AUXILIARIES
    | PRONOUNS
    | _words(
        """and or nor but not no never none neither either both that which who whom whose where
        when whether because while if unless except such like including excluding so otherwise
        else etc similar equivalent one two three four five six seven eight nine ten"""
    )
)
QUANTIFYING = _words("only all every each any most mostly mainly always solely same few")
"""Words under which a list does not distribute: "only A or B" is not "only A" or "only B"."""
COMPARING = _words(
    """than more less fewer older younger later earlier higher lower greater longer shorter larger
    smaller better worse equal newer sooner up down"""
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
    think know go come lack meet earn qualify require intend expect care"""
)
_IRREGULAR = {
    "get": "got getting",
    "take": "took taken",
    "give": "gave given",
    "hold": "held",
    "sell": "sold",
    "buy": "bought",
    "show": "shown",
    "speak": "spoke spoken",
    "write": "wrote written",
    "pay": "paid",
    "make": "made",
    "bear": "born",
    "enrol": "enrolled enroll enrolls",
    "plan": "planned planning",
    "submit": "submitted",
}

MODIFIERS = _words(
    """severe mild moderate chronic acute active serious major minor recent previous prior current
    new old used high low large small big long short early late false true good bad poor valid
    full partial public private north south east west northern southern eastern western central
    upper left right red green blue black white male female untreated suspected confirmed
    persistent permanent temporary written signed"""
)
"""Adjectives with no telling ending, or that often describe every item of a list."""
NOUNS_LIKE_ADJECTIVES = _words(
    """trial denial animal hospital journal material editorial tutorial funeral referral rental
    mineral capital signal criminal professional official clinic music traffic topic logic panic
    fabric plastic mechanic epidemic pandemic antibiotic"""
)
PLURAL_MODIFIERS = _words("sports arts sales savings news goods systems weapons customs diabetes")
HEAD_NOUNS = _words("pain disease disorder failure syndrome therapy refund receipt review trial")
"""Nouns that end a phrase far more often than they describe the next noun."""


@cache
def verb_forms(verbs: frozenset[str]) -> frozenset[str]:
    """Every form of the verbs. The regular endings also make a few non-words, which do no harm."""
    forms = set(verbs)
    for verb in verbs:
        stem = verb.removesuffix("e")
        forms.update([third_person(verb), stem + "ed", stem + "ing", verb[:-1] + "ied"])
        forms.update(_IRREGULAR.get(verb, "").split())
    return frozenset(forms)


def third_person(verb: str) -> str:
    """The form that follows "it": "tests" for "test"."""
    if irregular := {"have": "has", "be": "is", "are": "is", "were": "was"}.get(verb):
        return irregular
    if verb.endswith(("s", "sh", "ch", "x", "o")):
        return verb + "es"
    if verb.endswith("y") and verb[-2:-1] not in "aeiou":
        return verb[:-1] + "ies"
    return verb + "s"
