"""`Reasoner`, whose methods are the jobs that need a judge."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, Literal, ParamSpec

from neithernor.api.inputs import (
    InputFile,
    Labels,
    Questions,
    encoding_of,
    files_among,
    label_columns,
    many,
    questions_in,
    table_in,
)
from neithernor.api.session import Session, Settings
from neithernor.backends.base import Usage
from neithernor.calibration.profile import Profile
from neithernor.checking.examples import example_table, failed_examples
from neithernor.checking.rules import RuleCheck, check_logic
from neithernor.comparisons.binding import possible_columns
from neithernor.errors import RowError, RunError, counted, hearing, warn
from neithernor.evaluation.methods import Method, vary
from neithernor.evaluation.rules import RuleEvaluation, evaluate_rules
from neithernor.evaluation.study import Study
from neithernor.files.output import write_table
from neithernor.files.rows import Table
from neithernor.logic.formula import Formula
from neithernor.parsing.rules import RuleSource, read_rules
from neithernor.pipeline.guarantees import Guarantees
from neithernor.pipeline.steps import chunks
from neithernor.questions.answering import Answerer
from neithernor.questions.cases import prompt_size
from neithernor.questions.fitting import QuestionFitter, with_atom_labels
from neithernor.records.result import Failure, Result
from neithernor.records.result_table import Results
from neithernor.records.setup import CalibratorName, Measure
from neithernor.report.reportable import ReportableEvaluation
from neithernor.review.settings import ReviewSettings
from neithernor.tables.columns import AddedCells
from neithernor.tables.fitting import RuleFitter
from neithernor.tables.provenance import provenance_of
from neithernor.tables.rows import TextRow, labelled_rows
from neithernor.tables.screener import Screener
from neithernor.tables.settings import DecisionSettings, ScreenSettings, TextSettings
from neithernor.tables.tally import Tally

if TYPE_CHECKING:
    from neithernor.review.review import Review
    from neithernor.review.simulation import Simulation

P = ParamSpec("P")


def _with_keywords_of(
    settings: Callable[P, Settings],
) -> Callable[[Callable[["Reasoner", Settings], None]], Callable[Concatenate["Reasoner", P], None]]:
    """Gives a constructor the keywords of a settings class, for type checkers and `help`."""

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
        self._session = Session(settings)

    @property
    def usage(self) -> Usage:
        """The `calls`, `tokens` and `cache_hits` so far."""
        return self._session.meter.usage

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
        logic, on_ray = self._session.logic, self._session.on_ray
        answer, rows = Answerer(self._session.panel(), logic), questions_in(questions)
        if not on_ray:
            return answer(rows)
        answered = on_ray(lambda panel: Answerer(panel, logic), chunks(rows, prompt_size))
        return (result for _, result in answered)

    def batch_solver(self) -> Callable[[Questions], Results]:
        """A `solve` for one run that comes in batches, which share the cap on escalations."""
        answer = Answerer(self._session.panel(), self._session.logic)
        return lambda questions: Results(answer(questions_in(questions)))

    def fit(
        self,
        questions: Questions,
        *,
        calibrator: CalibratorName = "relative",
        atoms: str | Path | None = None,
        max_error: float | None = None,
    ) -> Profile:
        """A new profile, for `Reasoner(profile=...)`. A row that fails gives a warning."""
        logic, encoding = self._session.logic, encoding_of(questions)
        fitter = QuestionFitter(self._session.panel(to_fit=True), logic, calibrator, max_error)
        return fitter(with_atom_labels(questions_in(questions), atoms, logic, encoding))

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
        session, logic, encoding = self._session, self._session.logic, encoding_of(questions)
        base = Method("structured", session.judge, logic, session.profile, calibrator)
        if isinstance(compare, str) or not isinstance(compare, Iterable):
            compare = [compare]
        with hearing() as warnings:
            methods = [base, *(vary(base, spec) for spec in compare)]
            rows = with_atom_labels(questions_in(questions), atoms, logic, encoding)
            examples = with_atom_labels(questions_in(train), atoms, logic, encoding, needed=False)
            resources = session.resources.for_new_job()
            study = Study(methods, resources, list(examples), train_size, runs, limit)
            return ReportableEvaluation.of(study(rows), warnings)

    def screen(
        self, frame: Any, rule: RuleSource, *, text: str | Sequence[str] = (), **settings: Any
    ) -> Any:
        """A table like `frame`, with the decisions as further columns.

        It is a pandas, Polars or Arrow table, a DuckDB relation, or a list of mappings. Texts need
        no table and no `text`: a series gives a table, a list a list of rows, and one text one row.

        The further keywords are the flags of `screen`, such as `prefix`, `lazy` and `chunk_size`.
        """
        from neithernor.tables import frames

        rules = read_rules(rule)
        whole, text = frames.as_frame(frame, many(text))
        named = [*rules.columns.values(), *possible_columns(rules.atoms.values())]
        table = frames.as_table(whole, text, named)
        screener = self._session.screener(rules, ScreenSettings(**settings), table, text)
        tally, cells = Tally(screener), AddedCells(screener)
        rows = tally.watch(self._session.screen(screener, table, text))
        screened = frames.extended(whole, cells.types, map(cells, rows))
        if tally.failed:
            warn(
                f"{counted(tally.failed, 'row')} failed. "
                f"The column `{cells.names.error()}` says why"
            )
        tally.warn()
        records = {**table.records, cells.names.prefix: provenance_of(screener, tally, text)}
        return frames.like_given(frames.with_records(screened, records), frame)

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
        opened, meter = table_in(table, text), self._session.meter
        screener = self._session.screener(rule, ScreenSettings(**settings), opened, many(text))
        tally, cells = Tally(screener), AddedCells(screener)
        inputs = files_among(table, rule, self._session.profile_source, screener.settings.student)

        def rows() -> Iterator[dict[str, object]]:
            for one in tally.watch(screened):
                if one.error:
                    meter.on_failure(one.error)
                yield one.row.row.cells | cells(one)

        def records() -> dict[str, object]:
            return {cells.names.prefix: provenance_of(screener, tally, many(text))}

        screened = self._session.screen(screener, opened, many(text), inputs)
        if meter.dry:
            meter.show(str(screener.plan))
            deque(rows(), maxlen=0)
            meter.stop_if_dry()
        path = None if output is None else Path(output)
        escaped = write_table(path, opened, cells.types, rows(), inputs, escape, records)
        if escaped:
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
        table = table_in(frame, text)
        raw = self._session.screener(rule, TextSettings(**settings), table, many(text), to_fit=True)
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
        wrong: bool = False,
        **settings: Any,
    ) -> RuleEvaluation:
        table = table_in(frame, text)
        screener = self._session.screener(rule, DecisionSettings(**settings), table, many(text))
        if compare not in (None, "direct"):
            raise RunError(f"a rule can be compared with 'direct' only, not {compare!r}")
        rows = _labelled(table, text, screener, label)
        if picked := sum(row.picked and bool(row.rule_labels) for row in rows):
            warn(
                f"{picked:,} labelled rows were not drawn at random, so the figures describe the "
                "labelled rows, and not the whole table"
            )
        examples = []
        if train is not None:
            examples = _labelled(table_in(train, text), text, screener, label)
        return evaluate_rules(screener, rows, direct=bool(compare), wrong=wrong, train=examples)

    def check_rule(
        self, rule: RuleSource, *, against: RuleSource | None = None, **settings: Any
    ) -> RuleCheck:
        """Runs the rule's examples, checks its logic, and compares it with the older `against`.

        Only the examples need a judge.
        """
        chosen, rules = DecisionSettings(**settings), read_rules(rule)
        old = None if against is None else read_rules(against)
        table = example_table(rules, old) if old else example_table(rules)
        findings, failures = check_logic(rules, old, table), []
        if rules.examples:
            failures = failed_examples(self._session.screener(rules, chosen, table), table)
        else:
            for note in rules.notes:
                warn(note)
        return RuleCheck(
            passed=not failures and all(finding.kind == "note" for finding in findings),
            examples=len(rules.examples),
            failures=failures,
            findings=findings,
        )

    def review(
        self,
        table: Any,
        rule: RuleSource,
        *,
        text: str | Sequence[str],
        labels: str | Path | None,
        background: bool = True,
        read_only: bool = False,
        **settings: Any,
    ) -> "Review":
        """The labelling loop, which keeps its labels in the file `labels`. Close it when done.

        The further keywords are the flags of `review`, such as `aim` and `recall`.
        """
        from neithernor.review.review import Review

        chosen, opened = ReviewSettings(**settings), table_in(table, text)
        screener = self._session.screener(rule, chosen, opened, many(text))
        path, seed = None if labels is None else Path(labels), self._session.judge.seed
        review = Review(opened, many(text), screener, path, chosen, seed, read_only)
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
        from neithernor.review.simulation import simulate

        with self.review(table, rule, text=text, labels=None, background=False, **settings) as loop:
            return simulate(loop, label, judge_rows)


def _labelled(
    table: Table, text: str | Sequence[str], screener: Screener, label: Labels
) -> list[TextRow]:
    if not label and (unclear := [name for name in screener.plan.lone_columns if "_" not in name]):
        raise RunError(
            f"the column {unclear[0]!r} may hold an atom's labels, or be what the rule tests. Give "
            f"the atom a wording under `atoms`, or write `{unclear[0]} == true`"
        )
    return labelled_rows(table, many(text), screener.rules, label_columns(label))
