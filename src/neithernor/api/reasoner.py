"""A judge and a way to reason, for questions and for tables."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, Literal, ParamSpec, TypeVar

from neithernor.api.engine import Engine
from neithernor.api.inputs import (
    InputFile,
    Labels,
    Questions,
    encoding_of,
    label_columns,
    many,
    questions_in,
    table_in,
)
from neithernor.api.screening import Screening
from neithernor.backends.base import Usage
from neithernor.calibration.profile import RAW, Profile, find_profile
from neithernor.comparisons.binding import bind_comparisons, possible_columns
from neithernor.errors import RowError, RunError, hearing, warn
from neithernor.evaluation.methods import Method, vary
from neithernor.evaluation.rules import RuleEvaluation, evaluate_rules
from neithernor.files.output import write_table
from neithernor.files.rows import Table
from neithernor.judges.meter import Meter
from neithernor.judges.resources import Resources
from neithernor.judges.settings import JudgeSettings
from neithernor.learning.review_settings import ReviewSettings
from neithernor.logic.formula import Formula
from neithernor.parsing.rules import RuleSource, read_rules
from neithernor.pipeline.panel import Panel
from neithernor.pipeline.steps import chunks
from neithernor.questions.answering import Answerer
from neithernor.questions.cases import prompt_size
from neithernor.questions.settings import LogicSettings
from neithernor.records.question import Question
from neithernor.records.result import Failure, Result
from neithernor.records.results import Results
from neithernor.records.setting import values_of
from neithernor.records.setup import CalibratorName, Measure
from neithernor.report.reportable import ReportableEvaluation
from neithernor.tables.rows import TextRow, labelled_rows
from neithernor.tables.screener import Cells, Screened, Screener
from neithernor.tables.settings import DecisionSettings, ScreenSettings, TextSettings
from neithernor.tables.tally import Tally

if TYPE_CHECKING:
    from neithernor.learning.review import Review
    from neithernor.learning.simulation import Simulation

Frame = TypeVar("Frame")
P = ParamSpec("P")


@dataclass(frozen=True, kw_only=True)
class Settings(LogicSettings, JudgeSettings):
    profile: str | Path | Profile | None = None


def _with_keywords_of(
    settings: Callable[P, Settings],
) -> Callable[[Callable[["Reasoner", Settings], None]], Callable[Concatenate["Reasoner", P], None]]:
    def decorate(start: Callable[["Reasoner", Settings], None]) -> Any:
        def __init__(self: "Reasoner", *model: P.args, **keywords: P.kwargs) -> None:
            start(self, settings(*model, **keywords))

        __init__.__signature__ = signature(settings.__init__)  # type: ignore[attr-defined]
        return __init__

    return decorate


class Reasoner:
    """A judge and a way to reason. The keywords are the command line's flags.

    `model` is a name, or a transformers model beside its `tokenizer`. `judge` is a function from
    a list of `Claim` to their probabilities, or a list of functions and models. `cache` is a
    folder, True for the usual one, or False for none.
    """

    @_with_keywords_of(Settings)
    def __init__(self, settings: Settings) -> None:
        self._judge = JudgeSettings(**values_of(JudgeSettings, settings))
        self._logic = LogicSettings(**values_of(LogicSettings, settings))
        self._profile = find_profile(settings.profile)
        self._profile_file = settings.profile
        self._resources = Resources()
        self._engine: Engine | None = None
        self._panel()  # which refuses settings that contradict the profile

    @property
    def usage(self) -> Usage:
        """The `calls`, `tokens` and `cache_hits` so far."""
        return self._meter.usage

    def ask(
        self,
        question: str,
        options: Sequence[str | Formula],
        *,
        context: str | None = None,
        constraints: Sequence[str | Formula] = (),
        scores: Mapping[str, float] | None = None,
    ) -> Result:
        """Answers one question, or raises `RowError`."""
        fields = {"question": question, "choices": options, "paragraph": context}
        (result,) = self.stream([fields | {"constraints": constraints, "scores": scores}])
        if isinstance(result, Failure):
            raise RowError(result.error.removeprefix("question 0: "))
        return result

    def solve(self, questions: Questions) -> Results:
        """A `Result` for each question, in order, or a `Failure` where there is none."""
        return Results(self.stream(questions))

    def stream(self, questions: Questions) -> Iterator[Result | Failure]:
        """As `solve`, a few hundred questions at a time, so that memory stays flat."""
        logic, profile = self._logic, self._profile
        answer, rows = Answerer(self._panel(), logic), questions_in(questions)
        if not self._engine:
            return answer(rows)
        spread = self._engine(
            lambda judge, meter: Answerer(Panel(judge, profile, Resources(meter)), logic),
            chunks(rows, prompt_size),
        )
        return (result for _, result in spread)

    def fit(
        self,
        questions: Questions,
        *,
        calibrator: CalibratorName = "relative",
        atoms: str | Path | None = None,
        max_error: float | None = None,
    ) -> Profile:
        """A new profile, for `Reasoner(profile=...)`. A row that fails gives a warning."""
        from neithernor.questions.fitting import QuestionFitter

        fitter = QuestionFitter(self._panel(to_fit=True), self._logic, calibrator, max_error)
        return fitter(self._with_atoms(questions, atoms))

    def evaluate(
        self,
        questions: Questions,
        *,
        atoms: str | Path | None = None,
        compare: Any = (),
        calibrator: CalibratorName | None = None,
        train: Questions = (),
        train_size: int | None = None,
        runs: int = 1,
        limit: int | None = None,
    ) -> ReportableEvaluation:
        """`compare` holds texts such as `direct,shots=3`, and other judges."""
        from neithernor.evaluation.study import Study

        base = Method("structured", self._judge, self._logic, self._profile, calibrator)
        others = (
            compare if isinstance(compare, Iterable) and not isinstance(compare, str) else [compare]
        )
        with hearing() as warnings:
            methods = [base, *(vary(base, spec) for spec in others)]
            rows = self._with_atoms(questions, atoms)
            examples = list(self._with_atoms(train, atoms, encoding_of(questions), needed=False))
            study = Study(methods, self._resources.for_new_job(), examples, train_size, runs, limit)
            return ReportableEvaluation.of(study(rows), warnings)

    def screen(
        self, frame: Frame, rule: RuleSource, *, text: str | Sequence[str], **settings: Any
    ) -> Frame:
        """A table like `frame`, with the decisions as further columns.

        It is a pandas, Polars or Arrow table, or a list of mappings.

        The further keywords are the flags of `screen`, such as `prefix`, `lazy` and `chunk_size`.
        """
        from neithernor.tables.frames import as_table, extended

        rules = read_rules(rule)
        table = as_table(frame, many(text), possible_columns(rules.atoms.values()))
        screener = self._screener(rules, ScreenSettings(**settings), table)
        tally = Tally(screener)
        screening = Screening(screener, self._engine, self._profile)
        rows = tally.watch(screening(table, many(text)))
        screened: Frame = extended(frame, screener.columns, map(screener.cells, rows))
        if tally.failed:
            column = screener.settings.prefix + "error"
            warn(f"{tally.failed:,} rows failed. The column `{column}` says why")
        tally.warn()
        return screened

    def screen_file(
        self,
        table: str | Path | InputFile,
        rule: RuleSource,
        *,
        text: str | Sequence[str],
        output: str | Path | None,
        escape: bool = True,
        **settings: Any,
    ) -> None:
        """As `screen`, from one file to another, so that memory stays flat."""
        opened, meter = table_in(table, many(text)), self._meter
        screener = self._screener(rule, ScreenSettings(**settings), opened)
        tally = Tally(screener)

        def cells(rows: Iterable[Screened]) -> Iterator[Cells]:
            for one in tally.watch(rows):
                if one.error:
                    meter.on_failure(one.error)
                yield one.row.row.cells | screener.cells(one)

        file = table.name if isinstance(table, InputFile) else table
        named = (file, rule, self._profile_file, screener.settings.student)
        inputs = [name for name in named if isinstance(name, str | Path)]
        rows = cells(Screening(screener, self._engine, self._profile)(opened, many(text), inputs))
        if meter.dry:
            meter.show(str(screener.rules))
            deque(rows, maxlen=0)
            meter.stop_if_dry()
        path = None if output is None else Path(output)
        if escaped := write_table(path, opened, screener.columns, rows, inputs, escape):
            meter.tell(
                f"Put ' before {escaped:,} cells that a spreadsheet would run (see --no-escape)"
            )
        tally.warn()
        meter.tell("\n".join(tally.summary))

    def fit_rule(
        self,
        frame: Any,
        rule: RuleSource,
        *,
        text: str | Sequence[str],
        label: Labels = None,
        base_rate: Mapping[str, float] | None = None,
        max_error: float | None = None,
        min_recall: float | None = None,
        measure: Measure | None = None,
        **settings: Any,
    ) -> Profile:
        from neithernor.pipeline.guarantees import Guarantees
        from neithernor.tables.fitting import RuleFitter

        table = table_in(frame, many(text))
        raw = self._screener(rule, TextSettings(**settings), table, to_fit=True)
        fitter = RuleFitter(raw, base_rate or {}, Guarantees(max_error, min_recall), measure)
        return fitter(_labelled(table, text, raw, label))

    def evaluate_rule(
        self,
        frame: Any,
        rule: RuleSource,
        *,
        text: str | Sequence[str],
        label: Labels = None,
        compare: Literal["direct"] | None = None,
        train: Any = None,
        **settings: Any,
    ) -> RuleEvaluation:
        table = table_in(frame, many(text))
        screener = self._screener(rule, DecisionSettings(**settings), table)
        if compare not in (None, "direct"):
            raise RunError(f"a rule can be compared with 'direct' only, not {compare!r}")
        rows = _labelled(table, text, screener, label)
        if picked := sum(row.picked and bool(row.rule_labels) for row in rows):
            warn(
                f"{picked:,} labelled rows were not drawn at random, so the figures describe the "
                "labelled rows, and not the whole table"
            )
        examples = (
            [] if train is None else _labelled(table_in(train, many(text)), text, screener, label)
        )
        return evaluate_rules(screener, rows, direct=bool(compare), train=examples)

    def review(
        self,
        table: Any,
        rule: RuleSource,
        *,
        text: str | Sequence[str],
        labels: str | Path | None,
        background: bool = True,
        **settings: Any,
    ) -> "Review":
        """The labelling loop, which keeps its labels in the file `labels`. Close it when done.

        The further keywords are the flags of `review`, such as `aim` and `recall`.
        """
        from neithernor.learning.review import Review

        chosen, path = ReviewSettings(**settings), None if labels is None else Path(labels)
        opened = table_in(table, many(text))
        screener = self._screener(rule, TextSettings(**values_of(TextSettings, chosen)), opened)
        review = Review(opened, many(text), screener, path, chosen, self._judge.seed)
        return review.start() if background else review

    def simulate_review(
        self,
        table: Any,
        rule: RuleSource,
        *,
        text: str | Sequence[str],
        label: str,
        judge_rows: int | None = None,
        **settings: Any,
    ) -> "Simulation":
        """A review in which the column `label` plays the person."""
        from neithernor.learning.simulation import simulate

        with self.review(table, rule, text=text, labels=None, background=False, **settings) as loop:
            return simulate(loop, label, judge_rows)

    @property
    def _meter(self) -> Meter:
        return self._resources.meter

    def _panel(self, *, to_fit: bool = False) -> Panel:
        """A fit takes the profile's judge, and none of its calibration."""
        resources, profile = self._resources.for_new_job(), self._profile
        if to_fit:
            return Panel(self._judge, RAW, resources, profile.setup if profile else None)
        return Panel(self._judge, profile, resources)

    def _with_atoms(
        self,
        questions: Questions,
        atoms: str | Path | None,
        encoding: str | None = None,
        *,
        needed: bool = True,
    ) -> Iterable[Question | Failure]:
        from neithernor.questions.fitting import with_atom_labels

        encoding = encoding or encoding_of(questions)
        return with_atom_labels(
            questions_in(questions), atoms, self._logic, encoding, needed=needed
        )

    def _screener(
        self,
        rule: RuleSource,
        settings: TextSettings,
        table: Table | None = None,
        *,
        to_fit: bool = False,
    ) -> Screener:
        every = ScreenSettings(**vars(settings))
        rules = read_rules(rule)
        wordings = {name: text for name, text in rules.atoms.items() if name not in rules.judges}
        conditions = bind_comparisons(wordings, table, rules.values) if table else {}
        screener = Screener(rules, self._panel(to_fit=to_fit), every, conditions)
        for caution in screener.cautions:
            warn(caution)
        return screener


def attach(reasoner: Reasoner, meter: Meter, engine: Engine | None = None) -> Reasoner:
    """For a command or a page, which follows the run, and may spread it over a cluster."""
    reasoner._resources, reasoner._engine = Resources(meter), None if meter.dry else engine
    return reasoner


def _labelled(
    table: Table, text: str | Sequence[str], screener: Screener, label: Labels
) -> list[TextRow]:
    return labelled_rows(table, many(text), screener.rules, label_columns(label))
