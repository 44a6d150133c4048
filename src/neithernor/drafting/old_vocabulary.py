"""The English that a dictionary of word forms does not hold."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _phrases(text: str) -> tuple[str, ...]:
    return tuple(" ".join(phrase.split()) for phrase in text.split(","))


ARTICLES = _words("a an the")
DETERMINERS = ARTICLES | _words(
    """any all some each every no another other its their his her our your my this these those
    several multiple many one two three four five six seven eight nine ten"""
)
PRONOUNS = _words(
    """it they he she we you i there someone somebody anyone anybody something anything them him
    us me others itself themselves"""
)
PREPOSITIONS = _words(
    """of in on at to for from with without by about as into onto over under within during among
    after before since until between against across through via per than versus vs vs. toward
    towards outside inside beyond below above regarding concerning upon around near namely"""
)
RELATIVES = _words("that which who whom whose where when whether because while if")
CONJUNCTIONS = _words("and or nor but")
CORRELATIVES = _words("either both neither")
BE = _words("is are was were be been being am")
DO = _words("do does did")
MODALS = _words("must should shall can could may might will would")
FINITE_AUXILIARIES = MODALS | DO | _words("is are was were am has have had")
ADVERBS = _words(
    "also only just already still not never always ever very too otherwise then now yet even often"
)
NEGATING = _words("not no never without non nor neither except excluding")

ITEM_NOUNS = _words(
    """study paper article publication record manuscript research work ticket claim post comment
    message email text document request complaint case application submission content item order
    call conversation reply thread listing invoice contract incident issue entry report review
    trial proposal transaction account video image ad resume grant product question"""
)
"""What a rule may be about, one to a row."""
STUDY_NOUNS = _words("study paper article publication manuscript research work record trial")
STUDY_KINDS = STUDY_NOUNS | _words(
    """review report series letter editorial abstract commentary comment rct cct survey experiment
    analysis meta-analysis protocol thesis dissertation book chapter guideline note opinion preprint
    poster proceeding literature design duplicate erratum tutorial keynote evaluation piece"""
)
PARTICIPANTS = _words("patient participant subject people person individual population anyone")
PEOPLE = PARTICIPANTS | _words(
    """adult child adolescent infant neonate newborn baby woman man male female girl boy student
    worker employee parent mother father smoker volunteer inpatient outpatient teenager youth
    veteran nurse doctor physician teacher caregiver carer survivor resident athlete human animal
    rat mouse rodent elderly senior toddler pupil professional member attendant those"""
)
AGENTS = _words(
    """customer user author writer sender claimant policyholder applicant candidate client
    caller poster commenter driver owner buyer seller member tenant reviewer agent company
    insured"""
)

COMMON_VERBS = _words(
    """test report measure use include contain mention describe compare evaluate assess examine
    investigate discuss present propose provide address cover involve concern focus study review
    show state say ask request demand want need require threaten insult attack target promote
    advertise share post link name cite quote offer sell claim cause affect exceed lack receive
    take give make enrol enroll recruit analyse analyze apply collect administer treat undergo
    suffer live work hold own meet pay submit file attach express refer relate reveal praise
    mock encourage harass block list lose miss return cancel charge order contact call purchase
    buy speak smoke drink follow last cost fail crash arrive occur happen complain result look"""
)
INTRANSITIVE = _words(
    """ask arrive occur happen fail complain apply result focus rely consist live work
    participate suffer die last respond refer agree appear lapse expire start begin end stop go
    come take"""
)
VERBS_WITH_PREPOSITION = _phrases(
    "link to, focus on, call for, result in, report on, comment on, appeal to, work in, live in"
)
WANT_A_COMPLEMENT = _words(
    """history diagnosis prevalence incidence risk rate type kind form use symptom sign effect
    efficacy effectiveness safety knowledge understanding prevention treatment management
    planning implementation loss theft sale purchase photo photograph image picture video copy
    proof evidence number frequency severity duration level measure presence absence cause
    result case report study trial review analysis evaluation assessment development design
    promotion depiction description glorification one any all member part view experience
    attitude change repair replacement cost detection cancellation mention accuracy quantity
    quality impact outcome dose"""
)
"""Nouns whose "of …" belongs to every item of a list before or after them."""
MASS_NOUNS = _words(
    """information evidence advice data research literature content damage spam money help
    support compensation credit care treatment therapy surgery pain software equipment proof
    work feedback violence harassment abuse nudity fraud theft medication insurance placebo cash
    access"""
)
LANGUAGES = _words(
    """english german french spanish portuguese dutch italian chinese japanese korean russian
    arabic swedish danish norwegian finnish polish turkish greek persian hindi"""
)
CLASSIFIERS = (
    _words(
        """head neck back chest heart lung liver kidney breast skin bone joint knee hip shoulder
        brain eye ear bowel colon stomach bladder prostate blood muscle hand foot ankle wrist"""
    ),
    _words("fire water flood storm smoke wind hail frost mould mold"),
    _words("billing login payment account password shipping delivery security privacy network"),
    _words("drug alcohol substance tobacco cannabis"),
    _words(
        "cohort case-control cross-sectional longitudinal animal human cell laboratory "
        "pilot feasibility"
    ),
    _words("conference journal workshop magazine newspaper"),
    _words("credit debit gift"),
    _words("home car auto travel health life motor property"),
    _words("phone email home postal street"),
    _words("hardware software"),
)
"""Nouns that stand side by side before one head, as in "chest or back pain"."""

FIXED_PHRASES = _phrases(
    """research and development, terms and conditions, health and safety, wear and tear,
    head and neck, trial and error, supply and demand, mergers and acquisitions,
    profit and loss, bed and breakfast, black and white, salt and pepper, bread and butter,
    fish and chips, law and order, pros and cons, cause and effect, checks and balances,
    rock and roll, obstetrics and gynecology, obstetrics and gynaecology,
    accident and emergency, oil and gas, ear nose and throat, hand foot and mouth,
    foot and mouth, signs and symptoms, hit and run, shipping and handling,
    postage and packaging, postage and packing, drag and drop, cut and paste, copy and paste,
    plug and play, point and click, search and rescue, pain and suffering,
    breaking and entering, assault and battery, cease and desist, null and void, room and board,
    food and drink, food and beverage, arts and crafts, question and answer,
    questions and answers, back and forth, up and running, up and down, on and off,
    now and then, again and again, over and over, before and after, test and treat,
    watch and wait, wait and see, track and field, track and trace, command and control,
    verification and validation, monitoring and evaluation, diversity and inclusion,
    learning and development, sales and marketing, trust and safety, acceptance and commitment,
    cleft lip and palate, dilation and curettage, incision and drainage, pins and needles,
    aches and pains, ups and downs, odds and ends, bait and switch, pump and dump,
    click and collect, pick and pack, brick and mortar, bricks and mortar, parts and labour,
    parts and labor, fixtures and fittings, goods and services, lost and found, name and shame,
    divide and conquer, branch and bound, rise and fall, give and take, nuts and bolts,
    property and casualty, errors and omissions, directors and officers, slip and fall,
    death and dismemberment, materials and methods, strength and conditioning, mac and cheese,
    macaroni and cheese, gin and tonic, peace and quiet, safe and sound, sick and tired,
    information and communication, science and technology, health and social care,
    drum and bass, water and sanitation, rules and regulations, policies and procedures,
    heating and cooling, health and wellbeing, health and well-being,
    morbidity and mortality conference, q and a, r and d, and so on, and so forth,
    with or without, with and without, whether or not, more or less, sooner or later,
    all or nothing, yes or no, true or false, fight or flight, life or death, make or break,
    trick or treat, hit or miss, length of stay, quality of life, standard of care,
    treatment as usual, care as usual, activities of daily living, date of birth,
    range of motion, shortness of breath, loss of consciousness, denial of service,
    terms of service, code of conduct, conflict of interest, proof of purchase, point of care,
    out of stock, act of god, acts of god, in vitro, in vivo, in silico, ex vivo,
    letter to the editor, letters to the editor, no treatment, no intervention,
    not otherwise specified"""
)
