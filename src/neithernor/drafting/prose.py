"""Reads a policy's structure: which conditions lead to which consequence."""

import re
from dataclasses import dataclass, field, replace

from neithernor.drafting import criteria, phrases, statements, vocabulary
from neithernor.drafting.conditions import NOT_REQUIRED, Context, condition
from neithernor.drafting.criteria import ABOUT_ELIGIBILITY, ELIGIBLE, Criterion
from neithernor.drafting.outline import LIST, QUANTIFIER, Item, outline, section_of, sentences
from neithernor.drafting.passages import Draft, Passage, joined, negated
from neithernor.drafting.statements import OBLIGATION
from neithernor.errors import RowError
from neithernor.logic.formula import Formula, implies

_ACTED = "|".join(vocabulary.verb_forms(vocabulary.ACTIONS))
_COMMAND = (
    rf"^((?:please |also |only |do not |never )*(?:{'|'.join(vocabulary.ACTIONS)})"
    rf"|we (?:\w+ )??(?:{_ACTED})) "
)
_VERDICT = (
    r" (?:is|are|was|were|(?:will|must|should|may|can) (?:not )?be) ((?:also |not |only )*"
    rf"(?:{_ACTED}|(?:in)?eligible|covered|fine|forbidden))\b"
)
_IF = (
    r"(?<!even )(?<!\bas )\b(if(?: and only if)?|unless|except (?:if|when)|(?:as|so) long as"
    r"|provid(?:ed|ing)(?: that|(?= you | they | it )))\b"
)
_HEDGE = r"(?i)\b(?:may|can|cannot|will|also|regardless|irrespective|preferabl[ey])\b"
_NO_CONDITION = r"(?i)|you|they|we|there|(?:it|them|the|your|this)(?: \S+){,3}"
_WHEN = r"\b(when|whenever|(?<=ed )where|^where|^once)\b(?! \w+ing )"


def read_prose(text: str, question: str = "") -> Draft:
    reader = _Reader(question, _row_noun(text, question))
    for item in outline(text):
        reader.read(item)
    for passage in reader.remarks:
        passage.doubt("it was left out, since no condition was found in it")
    if not reader.criteria:
        reader.read_remarks()
    if not reader.criteria:
        raise RowError("it states no criterion. Write each as a sentence or a list item")
    return criteria.combined(reader.criteria, reader.passages, question, reader.otherwise)


def _row_noun(text: str, question: str) -> str:
    """What the text calls a row. Empty for a policy that speaks to a person."""
    words = [vocabulary.singular(word) for word in phrases.words_of(text)]
    if {"you", "your"}.intersection(words) or re.search(r"\b(?:I|my|me)\b", question):
        return ""
    noun = next((word for word in words if word in vocabulary.ROW_NOUNS), "text")
    is_a_review = re.search(r"(?im)^\W*(?:in|ex)clu[ds]|\b(?:in|ex)clusion\b|eligibility cri", text)
    return "study" if is_a_review or noun in vocabulary.STUDY_NOUNS else noun


@dataclass
class _Reader:
    question: str
    noun: str
    passages: list[Passage] = field(default_factory=list)
    criteria: list[Criterion] = field(default_factory=list)
    remarks: list[Passage] = field(default_factory=list)
    """The sentences and headings that gave no criterion."""
    section: str | None = None
    """Under a heading of inclusion or exclusion criteria, which of the two."""
    otherwise: str = ""

    def read(self, item: Item) -> None:
        for sentence in sentences(item):
            context = Context(self.passages, Passage(""), self.noun).at(sentence)
            text, is_linked = re.subn(r"(?i)^(?:however|but|alternatively),? ", "", sentence.words)
            if is_linked or (sentence.conjunction == "or" and self.section != "exclusion"):
                context.passage.doubt("check how it combines with the criteria beside it")
            if sentence.is_title or (sentence.children and not sentence.style):
                self.section = None
            if section := section_of(text):
                self._read_section(section, text, context)
            elif last := phrases.find(rf"^otherwise,? ({_ACTED})(?: it| them| the \w+)?$", text):
                self.otherwise = last[1].lower()
            elif sentence.is_title and not sentence.children:
                if phrases.find(r"^(?:if|you)\b", text):
                    self.remarks.append(context.passage)
            elif self._is_listed(text, sentence) or not self._read_criterion(text, context):
                self._read_plain(text, bool(sentence.style), context)

    def read_remarks(self) -> None:
        """Takes the plain sentences as criteria, for a text in which no other was found."""
        clauses, leads_to = {one: Item(one.text).words for one in self.remarks}, ELIGIBLE
        if self.question and clauses:
            # Most of them only describe. The first that says who is meant is the best guess.
            meant = {one: who for one in clauses if (who := statements.who_is_meant(clauses[one]))}
            first, clause = next(iter((meant or clauses).items()))
            clauses = {first: clause}
            others = [one.text for one in self.remarks if one is not first]
            leads_to = next((text for text in others if text.startswith("You ")), ELIGIBLE)
        for passage, text in clauses.items():
            passage.doubts = ["no condition was found, so it was read as one"]
            context = Context(self.passages, passage, self.noun, follows_if=bool(self.question))
            if self.question or not phrases.find(NOT_REQUIRED, text):
                self._add(condition(text, context), context, leads_to)

    def _read_section(self, section: str, text: str, context: Context) -> None:
        usual = "and" if section == "inclusion" else "or"
        quantifier = re.search(QUANTIFIER, text)
        unusual = {item.conjunction for item in context.items} - {"", usual}
        if context.items and (quantifier or unusual):
            if not quantifier and section == "exclusion":
                context.passage.doubt('its "and" was read as requiring every item')
            formula = condition(text[quantifier.start() :] if quantifier else LIST, context)
            self._add(formula if section == "inclusion" else negated(formula), context)
        else:
            for item in context.items:
                self.section = section
                self.read(replace(item, style=item.style or "-"))
        self.section = section

    def _is_listed(self, text: str, item: Item) -> bool:
        """Whether the text takes its consequence from the heading above it."""
        has_its_own = phrases.find(rf"{_VERDICT}|^(?:we|do not|..clude|you can|you may) ", text)
        return bool(self.section and (item.style or self.noun == "study") and not has_its_own)

    def _read_criterion(self, text: str, context: Context) -> bool:
        """Reads a sentence that says what follows from its conditions, if it is one."""
        link = phrases.find(_IF, text) or phrases.find(_WHEN, text)
        if link and self._read_conditional(link, text, context):
            return True
        is_about_rows = self.noun or phrases.find(f"^(?!Some |.* who ).*(?:eligible|{LIST})", text)
        if is_about_rows and (found := _subject_and_verdict(text, context)):
            self._add(condition(found[0], context), context, found[1], "only " in text.lower())
            return True
        if is_duty := self._is_duty(text):
            self._add(_duty(text, context), context)
        return is_duty

    def _read_conditional(self, link: re.Match[str], text: str, context: Context) -> bool:
        before, after = phrases.around(link, text)
        premise, main = (after, before) if before else _cut_after_premise(after)
        is_exception = link[1].lower().startswith(("unless", "except"))
        is_a_grant = criteria.is_verdict(main) or phrases.find(r"\b(?:can|cannot|may|get)\b", main)
        is_duty = self._is_duty(main) and phrases.share_found(self.question, within=main) < 0.5
        only_describes = phrases.find(rf"^the {self.noun} ", main) and not (is_a_grant or is_duty)
        if not re.search(rf"\w|{LIST}", premise) or (is_exception and only_describes):
            return False
        needs_all = is_a_grant and criteria.agrees(main, ELIGIBLE) and " also " not in main
        usual = "and" if needs_all or " and " in premise else "or"
        if not self.noun and not phrases.find(r"\byour?\b", text):
            premise = re.sub(r"^they\b", "you", premise)
        formula = condition(premise, replace(context, usual=usual, follows_if=True))
        if is_duty and is_exception:
            self._add(_duty(main, context) | formula, context)
        elif is_duty:
            # A question asks about one case, on which the policy is silent if its "if" fails.
            context.passage.doubt('check what should hold where its "if" does not')
            duty = _duty(main, context)
            self._add(formula & duty if self.question else implies(formula, duty), context)
        else:
            parts = [*self._scope(main, context), negated(formula) if is_exception else formula]
            is_necessary = is_exception or bool(phrases.find(r"\bonly\b", f"{main} {link[1]}"))
            self._add(joined("and", parts), context, main, is_necessary)
        return True

    def _scope(self, main: str, context: Context) -> list[Formula]:
        """Finds a condition inside a consequence, as in "Remove posts about politics"."""
        if second := phrases.find(_IF + r"(?= \S)", main):
            context.passage.doubt("its two conditions were both required")
            other = condition(main[second.end() + 1 :], replace(context, follows_if=True))
            return [negated(other) if second[1].lower().startswith(("unl", "exc")) else other]
        if phrases.find(rf"\bfollowing\b.*{LIST}|\b(?:in|for|from|by|on|using) {LIST}", main):
            return [condition(LIST, context)]
        if LIST in main or not main:
            context.passage.doubt("check that only consequences follow its condition")
            self.passages += [Passage(item.text) for item in context.items if LIST in main]
            return []
        verdict = _subject_and_verdict(main, context)
        subject, _ = verdict or statements.subject_and_predicate(main) or ("", "")
        words = [vocabulary.singular(word) for word in phrases.words_of(subject)]
        is_the_row = len(words) < 3 and vocabulary.SUBJECT_NOUNS.intersection(words[-1:])
        if is_the_row or re.fullmatch(_NO_CONDITION, subject):
            return []
        if verdict and self.noun:
            return [condition(subject, context)]
        context.passage.doubt(f'"{subject}" was not made a condition')
        return []

    def _read_plain(self, text: str, is_item: bool, context: Context) -> None:
        """Reads a sentence with no consequence: a criterion under a heading, or a lead-in."""
        is_duty = self._is_duty(text)
        if self.section and (is_item or is_duty or (self.noun and text.count(" ") < 12)):
            may_cut_back = (": " in text and criteria.is_verdict(text)) or re.search(_HEDGE, text)
            if may_cut_back or not is_item or (is_duty and self.section == "exclusion"):
                context.passage.doubt(f"check that it is an {self.section} criterion")
            text = re.sub(r"^[\w -]{1,30}: ", "", text)  # A label, such as "Participants: ".
            if phrases.find(NOT_REQUIRED, text):
                context.passage.doubt("it was left out, since it seems to require nothing")
                return
            formula = condition(text, context)
            is_required = self.section == "inclusion" or is_duty
            designs = [one for one in self.passages if "the study is a" in " ".join(one.atoms)]
            if is_required and context.passage in designs[1:]:
                context.passage.doubt("if it is one of several designs to accept, join them by OR")
            self._add(formula if is_required else negated(formula), context)
        elif context.items:
            self._read_lead_in(text, context)
        elif self.noun and re.match(r"(?i)no \w", text):
            self._add(condition(text, context), context)
        elif is_item and not phrases.find(NOT_REQUIRED, text):
            context.passage.doubt("it stands under no heading, and was read as a requirement")
            self._add(condition(text, context), context)
        else:
            self.remarks.append(context.passage)

    def _read_lead_in(self, text: str, context: Context) -> None:
        """Reads a list whose lead-in is its consequence, as "You need a licence for:" is."""
        quantifier = re.search(QUANTIFIER, text)
        lead = phrases.trimmed(text[: quantifier.start()] if quantifier else text.replace(LIST, ""))
        lists_needs = phrases.find(r"\b(?:require|criteria|conditions|eligibility|rules)", lead)
        whole = rf"\b{OBLIGATION}\b|^if .*,|^no |{_VERDICT}|{_COMMAND}"
        whole_sentences = [item for item in context.items if phrases.find(whole, item.text)]
        if len(whole_sentences) > len(context.items) / 3:
            for item in context.items:
                self.read(replace(item, style=item.style or "-"))
            if not lists_needs:
                context.passage.doubt("it was read as a heading, and not as a condition")
            return
        if lead and not (self.question or criteria.is_verdict(lead)):
            context.passage.doubt("this heading was not understood. Its list may cut either way")
        listed = text[quantifier.start() :] if quantifier else LIST
        formula = condition(listed, replace(context, usual="and" if lists_needs else "or"))
        self._add(formula, context, lead, only=not lead)

    def _is_duty(self, text: str) -> bool:
        """Whether the text requires something, and is not itself what the question asks about."""
        prohibition = r"|^\w+s (?:may not|cannot) " if self.noun else ""
        asks_for_duty = phrases.find(r"\b(?:need|have to|must|should|required)\b", self.question)
        if asks_for_duty and not phrases.find(ABOUT_ELIGIBILITY, text):
            return False
        is_verdict = phrases.find(rf"{NOT_REQUIRED}|(?= must| should){_VERDICT}", text)
        return bool(phrases.find(rf"\b{OBLIGATION}\b{prohibition}", text)) and not is_verdict

    def _add(self, formula: Formula, context: Context, then: str = "", only: bool = True) -> None:
        """Records a criterion. By default it is a requirement for eligibility."""
        consequence = phrases.trimmed(then.replace(LIST, "")) or ELIGIBLE
        self.criteria.append(Criterion(formula, consequence, only, context.passage))


def _subject_and_verdict(text: str, context: Context) -> tuple[str, str] | None:
    """What is judged and how, in "Remove spam" or "Spam is removed"."""
    if phrases.find(r"\b(?:must|should) be (?:eligible|covered)", text):
        return None
    if not (found := phrases.find(_VERDICT, text)):
        found = phrases.find(_COMMAND, text)
        return (text[found.end() :], found[1]) if found else None
    subject, rest = phrases.around(found, text)
    if LIST in rest:
        return LIST, text
    if rest and subject.lower() not in vocabulary.PRONOUNS:
        context.passage.doubt(f'"{rest}" was not made a condition')
    verb = "is not" if " not be" in found[0] else "is"
    return re.sub(r"(?i)^only ", "", subject), f"it {verb} {found[1]}"


def _duty(text: str, context: Context) -> Formula:
    """What the sentence requires, with no "To qualify," before it or "to qualify" after."""
    text = re.sub(r"(?i)^(?:(?:in order )?to|before) [^,]*, (?=\w+ \w)", "", text)
    text = re.sub(rf"(?i),? (?:in order )?to (?:qualify|be eligible)\b[^,:{LIST}]*", " ", text)
    text = re.sub(r"(?i)^(\w+) (?:may not|cannot) ", r"\1 must not ", text.strip())
    subject, _ = statements.subject_and_predicate(text) or ("", "")
    if not subject or (subject.count(" ") > 1 and not re.match(r"(?i)(?:the|your) ", subject)):
        context.passage.doubt("it was required of every row, though it may apply only to some")
    return condition(re.sub(r"^[^,]*, (?=you )", "", text), context)


def _cut_after_premise(text: str) -> tuple[str, str]:
    """Splits "(If) it is late, refund it" into its premise and its consequence."""
    for comma in re.finditer(r"(?:, (?:then )?| then )(?!(?:and|or|but) )", phrases.masked(text)):
        premise, main = phrases.around(comma, text)
        clause = statements.subject_and_predicate(main)
        if phrases.find(_COMMAND, main) or (clause and "," not in clause[0]):
            return premise, main
    helper = "|".join([*vocabulary.AUXILIARIES, "need", "get", "pay", "stop", "qualify"])
    unmarked = (
        rf"(?<!and)(?<!\bor)(?<!that)(?<!when)(?<!but)(?<!think) (?=(?:you|we) (?:{helper})\b)"
    )
    found = phrases.find(unmarked, text) or phrases.find(r", (?!.*,)", text)
    return phrases.around(found, text) if found else (text, "")
