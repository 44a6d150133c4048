"""The methods of `Reasoner` for rules over tables."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from neithernor.api.inputs import (
    InputFile,
    Labels,
    label_columns,
    many,
    table_in,
)
from neithernor.api.screening import screen_rows
from neithernor.api.session import Session
from neithernor.calibration.profile import Profile
from neithernor.comparisons.binding import possible_columns
from neithernor.errors import RunError, counted, warn
from neithernor.evaluation.rules import RuleEvaluation, evaluate_rules
from neithernor.files.output import write_table
from neithernor.files.rows import Table
from neithernor.parsing.rules import RuleSource, read_rules
from neithernor.records.setting import values_of
from neithernor.records.setup import Measure
from neithernor.review.settings import ReviewSettings
from neithernor.tables.columns import AddedCells
from neithernor.tables.provenance import provenance_of
from neithernor.tables.rows import TextRow, labelled_rows
from neithernor.tables.screener import Screener
from neithernor.tables.settings import DecisionSettings, ScreenSettings, TextSettings
from neithernor.tables.tally import Tally

if TYPE_CHECKING:
    from neithernor.checking.rules import RuleCheck
    from neithernor.review.review import Review
    from neithernor.review.simulation import Simulation


class TableMethods:
    _session: Session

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
        screener = self._session.screener(rules, ScreenSettings(**settings), table)
        tally, cells = Tally(screener), AddedCells(screener)
        rows = tally.watch(screen_rows(self._session, screener, table, text))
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
        opened, meter = table_in(table, many(text)), self._session.resources.meter
        screener = self._session.screener(rule, ScreenSettings(**settings), opened)
        tally, cells = Tally(screener), AddedCells(screener)
        file = table.name if isinstance(table, InputFile) else table
        named = (file, rule, self._session.profile_source, screener.settings.student)
        inputs = [name for name in named if isinstance(name, str | Path)]

        def rows() -> Iterator[dict[str, object]]:
            for one in tally.watch(screened):
                if one.error:
                    meter.on_failure(one.error)
                yield one.row.row.cells | cells(one)

        def records() -> dict[str, object]:
            return {cells.names.prefix: provenance_of(screener, tally, many(text))}

        screened = screen_rows(self._session, screener, opened, many(text), inputs)
        if meter.dry:
            meter.show(str(screener.plan))
            deque(rows(), maxlen=0)
            meter.stop_if_dry()
        path = None if output is None else Path(output)
        if escaped := write_table(path, opened, cells.types, rows(), inputs, escape, records):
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
        raw = self._session.screener(rule, TextSettings(**settings), table, to_fit=True)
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
        table = table_in(frame, many(text))
        screener = self._session.screener(rule, DecisionSettings(**settings), table)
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
        return evaluate_rules(screener, rows, direct=bool(compare), wrong=wrong, train=examples)

    def check_rule(
        self, rule: RuleSource, *, against: RuleSource | None = None, **settings: Any
    ) -> "RuleCheck":
        """Runs the rule's examples, checks its logic, and compares it with the older `against`.

        Only the examples need a judge.
        """
        from neithernor.checking.examples import example_table, failed_examples
        from neithernor.checking.rules import RuleCheck, check_logic

        chosen, rules = DecisionSettings(**settings), read_rules(rule)
        old = None if against is None else read_rules(against)
        table = example_table(rules, old) if old else example_table(rules)
        findings, failures = check_logic(rules, old, table), []
        if rules.examples:
            failures = failed_examples(self._session.screener(rules, chosen, table), table)
        else:
            for slip in rules.notes:
                warn(slip)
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

        chosen, path = ReviewSettings(**settings), None if labels is None else Path(labels)
        opened = table_in(table, many(text))
        screener = self._session.screener(
            rule, TextSettings(**values_of(TextSettings, chosen)), opened
        )
        seed = self._session.judge.seed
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
