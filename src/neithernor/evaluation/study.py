"""Several methods, run on the same questions."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from neithernor.backends.base import Backend
from neithernor.calibration.profile import Profile
from neithernor.errors import RowError, RunError
from neithernor.evaluation.baselines import Direct
from neithernor.evaluation.methods import Method
from neithernor.evaluation.summary import Evaluation
from neithernor.evaluation.tabulate import Case, Entry, tabulate
from neithernor.evidence.elicit import GENERATIVE
from neithernor.evidence.meter import Meter
from neithernor.reasoner.answering import Answerer, group_name, kind_of
from neithernor.reasoner.fitting import Fitter
from neithernor.reasoner.items import Item, parse
from neithernor.reasoner.source import EvidenceSource
from neithernor.records.question import Question
from neithernor.records.result import Failure, Result, attempt


@dataclass
class Study:
    methods: Sequence[Method]
    training_rows: Sequence[Question | Failure] = ()
    train_size: int | None = None
    runs: int = 1
    meter: Meter = field(default_factory=Meter)
    on_failure: Callable[[Failure], None] = lambda failure: None
    train: Sequence[Question] = field(default=(), init=False)
    backends: dict[object, Backend] = field(default_factory=dict)

    def __call__(self, rows: Iterable[Question | Failure]) -> Evaluation:
        parsed = [attempt(self._labelled, row) for row in rows]
        items = [item for item in parsed if isinstance(item, Item)]
        skipped = [row for row in parsed if isinstance(row, Failure)]
        if not items:
            cause = skipped[0].error if skipped else "there is none"
            raise RunError(f"no question can be evaluated: {cause}")
        questions = [item.question for item in items]
        shown = {question.group_key for question in questions}
        usable = [row for row in self.training_rows if isinstance(row, Question)]
        self.train = [question for question in usable if question.group_key not in shown]
        self._check()
        for row in (*self.training_rows, *skipped):
            if isinstance(row, Failure):
                self.on_failure(row)
        entries = [self._entry(method, questions) for method in self.methods]
        cases = [
            Case(q.id, q.key or (), group_name(q), q.qa_type or kind_of(item.reading), item.problem)
            for q, item in zip(questions, items, strict=True)
        ]
        overlap = {"train_overlap": len(usable) - len(self.train)}
        return tabulate(cases, entries, skipped).model_copy(update=overlap)

    def _labelled(self, question: Question) -> Item:
        if question.key is None:
            raise RowError(
                "it has no right answer. Give a `label` or an `answer`, or --answer-field"
            )
        return parse(question, self.methods[0].logic)

    def _check(self) -> None:
        """Before any model work, so that a slip in the last method does not cost the first's."""
        if self.runs < 1 or (self.train_size is not None and self.train_size < 1):
            raise RunError("--runs and --train-size must be at least 1")
        learners = [method for method in self.methods if method.calibrator or method.shots]
        if (self.training_rows or self.train_size) and not learners:
            raise RunError(
                "no method here learns from --train. Add --calibrator, or compare with one that "
                "has a calibrator or shots"
            )
        for method in self.methods:
            Answerer(self._source(method, 0), method.logic, method.profile)
            if method.calibrator and method.profile:
                raise RunError("give either a profile or a calibrator to fit, not both")
            if (method.calibrator and not self.train) or len(self._examples) < method.shots:
                raise RunError(
                    f"{method.name} learns from labelled questions. Give --train a file of "
                    "questions other than those evaluated"
                )
            single = method.logic.expect == "one"
            if not single and (method.shots or method.kind == "chain-of-thought"):
                raise RunError(f"{method.name} picks one option, so it needs --expect one")

    def _entry(self, method: Method, questions: Sequence[Question]) -> Entry:
        unreadable = self.meter.unreadable
        run = self._structured if method.asks_atoms else self._direct
        sources = [self._source(method, number) for number in range(self.runs)]
        runs = [run(method, source, questions) for source in sources]
        for failure in dict.fromkeys(row for rows in runs for row in rows if type(row) is Failure):
            name = f"{method.name}: " if len(self.methods) > 1 else ""
            self.on_failure(failure.model_copy(update={"error": name + failure.error}))
        return Entry(
            name=method.name,
            model=sources[0].name,
            runs=runs,
            unreadable=self.meter.unreadable - unreadable,
            blind=method.kind == "question-hidden",
            abstains=bool(method.profile and method.profile.abstention),
        )

    def _source(self, method: Method, run: int) -> EvidenceSource:
        settings = replace(method.model, seed=method.model.seed + run)
        return EvidenceSource(settings, method.profile, self.meter, self.backends)

    def _structured(
        self, method: Method, source: EvidenceSource, questions: Sequence[Question]
    ) -> Sequence[Result | Failure]:
        blind = method.kind == "question-hidden"
        profile: Profile | None = method.profile
        if method.calibrator:
            fitter = Fitter(source, method.logic, method.calibrator, blind=blind)
            train = self._sample(source.settings.seed, self.train_size)
            if self.meter.dry:
                list(fitter.gather(train))
            else:
                profile = fitter(train, self.on_failure)
        return list(Answerer(source, method.logic, profile)(questions, blind=blind))

    def _direct(
        self, method: Method, source: EvidenceSource, questions: Sequence[Question]
    ) -> Sequence[tuple[int, ...] | Failure]:
        settings = source.settings
        draw = random.Random(settings.seed)
        examples = draw.sample(self._examples, method.shots)
        direct = Direct(source.model, examples, settings.temperature or 0, settings.seed)
        ask = direct.by_reply if settings.elicit in GENERATIVE else direct.by_letter
        if method.kind == "chain-of-thought":
            ask = direct.by_reasoning
        elif method.logic.expect != "one":
            ask = direct.by_option
        return [
            Failure.of(question, reply) if isinstance(reply, RowError) else reply
            for question, reply in zip(questions, ask(questions), strict=True)
        ]

    @property
    def _examples(self) -> list[Question]:
        return [question for question in self.train if len(question.key or ()) == 1]

    def _sample(self, seed: int, size: int | None) -> Sequence[Question]:
        """Whole groups, drawn at random until there are `size` questions."""
        if size is None:
            return self.train
        groups = defaultdict(list)
        for question in self.train:
            groups[group_name(question)].append(question)
        names = random.Random(seed).sample(sorted(groups), len(groups))
        return [question for name in names for question in groups[name]][:size]
