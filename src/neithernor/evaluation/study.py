"""Runs several methods on the same questions."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice

from neithernor.errors import NotAsked, RowError, RunError
from neithernor.evaluation.baselines import Direct, Reply, by_judge
from neithernor.evaluation.methods import Method
from neithernor.evaluation.summary import Evaluation
from neithernor.evaluation.tabulate import from_saved
from neithernor.judges.meter import DryRunFinished
from neithernor.judges.prompted import GENERATIVE
from neithernor.judges.resources import Resources
from neithernor.pipeline.fitting import warn_of_overlap
from neithernor.pipeline.panel import Panel
from neithernor.questions.answering import Answerer
from neithernor.questions.cases import NO_KEY, QuestionCase, case_of, first_alike, group_name
from neithernor.questions.fitting import QuestionFitter
from neithernor.records.question import Question
from neithernor.records.result import Asked, Failure, Pick, Result, attempt
from neithernor.records.result_table import Saved

SUPPLIED = "Supplied scores"


@dataclass
class Study:
    methods: Sequence[Method]
    resources: Resources
    training_rows: Sequence[Question | Failure] = ()
    train_size: int | None = None
    runs: int = 1
    limit: int | None = None
    train: Sequence[Question] = field(default=(), init=False)

    def __call__(self, rows: Iterable[Question | Failure]) -> Evaluation:
        parsed = [self._case(row) for row in self._drawn(rows)]
        cases = [case for case in parsed if isinstance(case, QuestionCase)]
        skipped = [row for row in parsed if isinstance(row, Failure)]
        if not cases:
            cause = skipped[0].error if skipped else "there is none"
            raise RunError(f"no question can be evaluated: {cause}")
        shown = {case.question.group_key for case in cases}
        usable = [row for row in self.training_rows if isinstance(row, Question)]
        self.train = [question for question in usable if question.group_key not in shown]
        self._check()
        for row in (*self.training_rows, *skipped):
            if isinstance(row, Failure):
                self.resources.meter.on_failure(row.error)
        for method in self.methods:
            warn_of_overlap(method.profile, cases)
        saved = [line for method in _named_apart(self.methods) for line in self._run(method, cases)]
        self.resources.meter.stop_if_dry()
        first = saved[0]._replace(unreadable=0)
        saved += [first._replace(row=row, item=at) for at, row in enumerate(skipped, len(cases))]
        evaluation = from_saved(saved, [case.problems[0] for case in cases])
        return evaluation.model_copy(update={"train_overlap": len(usable) - len(self.train)})

    def _drawn(self, rows: Iterable[Question | Failure]) -> Iterable[Question | Failure]:
        """Draws whole groups up to the limit, in input order. Unreadable rows are kept too."""
        if self.limit is None:
            return rows
        if self.limit < 1:
            raise RunError("--limit must be at least 1")
        rows = list(rows)
        labelled = [row for row in rows if isinstance(row, Question) and row.key is not None]
        drawn: set[int] = set()
        for group in _shuffled_groups(labelled, self.methods[0].judge.seed):
            if not drawn or len(drawn) + len(group) <= self.limit:
                drawn.update(map(id, group))
            else:  # Looking on for a group that fits would favour small ones.
                break
        return [row for row in rows if id(row) in drawn or isinstance(row, Failure) or not drawn]

    def _case(self, row: Question | Failure) -> QuestionCase | Failure:
        if isinstance(row, Question) and row.key is None:
            asked = Asked(question=row.question, key=None, qa_type=row.qa_type, group="")
            return Failure.of(row, RowError(NO_KEY), asked)
        return attempt(lambda question: case_of(question, self.methods[0].logic), row)

    def _check(self) -> None:
        """Validates every method before any of them calls a judge."""
        if self.runs < 1 or (self.train_size is not None and self.train_size < 1):
            raise RunError("--runs and --train-size must be at least 1")
        learners = [method for method in self.methods if method.calibrator or method.shots]
        if (self.training_rows or self.train_size) and not learners:
            raise RunError(
                "no method here learns from --train. Add --calibrator, or compare with one that "
                "has a calibrator or shots"
            )
        for method in self.methods:
            panel = self._panel(method, 0)
            Answerer(panel, method.logic)  # which refuses a profile that does not suit
            if method.calibrator and panel.profile:
                raise RunError("give either a profile or a calibrator to fit, not both")
            if (method.calibrator and not self.train) or len(self._examples) < method.shots:
                raise RunError(
                    f"{method.name} learns from labelled questions. Give --train a file of "
                    "questions other than those evaluated"
                )
            single = method.logic.expect == "one"
            if not single and (method.shots or method.kind == "chain-of-thought"):
                raise RunError(f"{method.name} picks one option, so it needs --expect one")

    def _run(self, method: Method, cases: Sequence[QuestionCase]) -> list[Saved]:
        meter, panel = self.resources.meter, self._panel(method, 0)
        answer = self._structured if method.asks_atoms else self._direct
        runs, unreadable = [], 0
        for number in range(self.runs):
            before = meter.unreadable
            runs.append(answer(method, self._panel(method, number) if number else panel, cases))
            unreadable = max(unreadable, meter.unreadable - before)
        prefix = f"{method.name}: " if len(self.methods) > 1 else ""
        for failure in dict.fromkeys(row for rows in runs for row in rows if type(row) is Failure):
            meter.on_failure(prefix + failure.error)
        is_supplied = all(case.question.scores.keys() >= set(case.atoms) for case in cases)
        model = SUPPLIED if is_supplied and method.kind == "structured" else panel.opener.name
        first, *rest = (
            Saved(row, item, method.name, model, run, blind=method.kind == "question-hidden")
            for run, rows in enumerate(runs)
            for item, row in enumerate(rows)
        )
        return [first._replace(unreadable=unreadable), *rest]

    def _panel(self, method: Method, run: int) -> Panel:
        settings = replace(method.judge, seed=method.judge.seed + run)
        return Panel(settings, method.profile, self.resources, method.pinned)

    def _structured(
        self, method: Method, panel: Panel, cases: Sequence[QuestionCase]
    ) -> Sequence[Result | Failure]:
        blind = method.kind == "question-hidden"
        if method.calibrator:
            fitter = QuestionFitter(panel, method.logic, method.calibrator, blind=blind)
            with suppress(DryRunFinished):
                profile = fitter(self._sample(panel.settings.seed))
                panel = Panel(panel.settings, profile, self.resources)
        return list(Answerer(panel, method.logic, blind=blind)(case.question for case in cases))

    def _direct(
        self, method: Method, panel: Panel, cases: Sequence[QuestionCase]
    ) -> Sequence[Pick | Failure]:
        questions = [case.question for case in cases]
        settings, single = panel.settings, method.logic.expect == "one"
        if prompted := panel.opener.prompted:
            examples = random.Random(settings.seed).sample(self._examples, method.shots)
            direct = Direct(prompted.model, examples, settings.temperature or 0, settings.seed)
            ask = direct.by_reply if prompted.setup.elicit in GENERATIVE else direct.by_letter
            if method.kind == "chain-of-thought":
                ask = partial(direct.by_reasoning, method.instruction, method.max_tokens)
            replies = ask(questions) if single else direct.by_option(questions)
        elif method.shots or method.kind == "chain-of-thought":
            raise RunError(f"{method.name} needs one prompted model. Add ,model=NAME to it")
        else:
            replies = by_judge(panel.opener.judge, questions, single=single)
        return [_pick(case, reply, single) for case, reply in zip(cases, replies, strict=True)]

    @property
    def _examples(self) -> list[Question]:
        return [question for question in self.train if len(question.key or ()) == 1]

    def _sample(self, seed: int) -> Sequence[Question]:
        """Whole groups, drawn at random until there are `train_size` questions."""
        if self.train_size is None:
            return self.train
        return list(islice(chain(*_shuffled_groups(self.train, seed)), self.train_size))


def _pick(case: QuestionCase, reply: Reply, single: bool) -> Pick | Failure:
    if isinstance(reply, NotAsked):
        reply = ()
    if isinstance(reply, RowError):
        return Failure.of(case.question, reply, case.asked)
    valid = first_alike(case.question, reply) if single else reply
    return Pick(id=case.question.id, valid=valid, **dict(case.asked))


def _named_apart(methods: Iterable[Method]) -> Iterator[Method]:
    """Numbers a repeated name, since saved results know a method by its name alone."""
    seen: Counter[str] = Counter()
    for method in methods:
        seen[method.name] += 1
        number = seen[method.name]
        yield method if number == 1 else replace(method, name=f"{method.name} ({number})")


def _shuffled_groups(questions: Iterable[Question], seed: int) -> list[list[Question]]:
    groups = defaultdict(list)
    for question in questions:
        groups[group_name(question)].append(question)
    return [groups[name] for name in random.Random(seed).sample(sorted(groups), len(groups))]
