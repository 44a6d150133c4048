"""A review, as the page and the Python API use it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self, get_args

from neithernor.errors import RunError
from neithernor.files.cells import fold_name, listing, text_of
from neithernor.files.output import write_table
from neithernor.files.rows import Table
from neithernor.review.evidence import RowEvidence
from neithernor.review.keys import opening
from neithernor.review.labels import Corrected, Label, Labelled, LabelStore, Reason, Undone
from neithernor.review.learner import Learner
from neithernor.review.ledger import Ledger
from neithernor.review.queue import RowQueue
from neithernor.review.records import Progress, ReviewRow
from neithernor.review.rows import duplicate_groups, read_rows
from neithernor.review.settings import ReviewSettings
from neithernor.tables.rows import DRAWN_AT_RANDOM, LONE_LABEL
from neithernor.tables.screener import Screener


class Review:
    """A thread-safe labelling loop. `by` names who acts, so each can undo their own work."""

    def __init__(
        self,
        table: Table,
        text: Sequence[str],
        screener: Screener,
        labels: Path | None,
        settings: ReviewSettings,
        seed: int = 0,
        read_only: bool = False,
    ) -> None:
        self.table, self.rules, self.settings = table, screener.rules, settings
        if self.rules.outcomes or len(self.rules.formulas) > 1:
            has = "`outcomes`" if self.rules.outcomes else f"{len(self.rules.formulas)} rules"
            raise RunError(
                f"a review includes or excludes rows by one rule, and this file has {has}. "
                "Write the condition for the rows that you want as its `rule`"
            )
        ((name, self.formula),) = self.rules.formulas.items()
        self.path, self.rows = labels, read_rows(table, text)
        self._evidence = evidence = RowEvidence(self.rows, screener)
        self.groups = duplicate_groups(table, self.rows, evidence.other_inputs())
        with ExitStack() as on_failure:
            store = on_failure.enter_context(closing(LabelStore(labels, read_only=read_only)))
            now = opening(table, text, self.rows, store.history, str(self.rules.worded(name)), seed)
            self._ledger = Ledger(store, now, self.groups)
            if not read_only:  # or else the store stays closed, and refuses labels
                on_failure.pop_all()
        texts = [row.text for row in self.rows]
        self._queue = RowQueue(self._ledger, settings, texts, evidence.ruled_out)
        self._learner = learner = Learner(self._ledger, self._queue, evidence, settings.aim)
        self.lock, self.undoable = learner.lock, self._ledger.undoable
        self.embed, self.judge, self.refit = learner.embed, learner.judge, learner.refit

    def start(self) -> Self:
        """From now on, `embed`, `judge` and `refit` run in the background."""
        self._learner.workers.start()
        return self

    def next(self) -> ReviewRow | None:
        """The row to read now, which stays the same until it is labelled. None after the last."""
        with self.lock:
            before, number = self._queue.shown(), self._queue.next()
            if number not in before:
                self._learner.workers.wake(self._learner.judge_or_quote)
            return None if number is None else self.row(number)

    def row(self, number: int) -> ReviewRow:
        with self.lock:
            key, row, group = self._key(number), self.rows[number], self.groups[number]
            duplicates = [n for n, other in enumerate(self.groups) if other == group]
            corrections = self._ledger.history.corrections.get(key, {})
            atoms, decision, missing = self._evidence.describe(number, corrections)
            return ReviewRow(
                number=number,
                text=row.text,
                cells={column: text_of(cell) for column, cell in row.row.cells.items()},
                duplicates=tuple(n for n in duplicates if n != number),
                atoms=atoms,
                probability=decision.probability if decision else None,
                decision=decision.answer if decision else None,
                missing=missing,
                label=self._ledger.shared_labels.get(number),
                reason=self._reason(key),
                error=self._evidence.judged.get(number) or row.error,
            )

    def labels(self, search: str = "") -> dict[int, Label]:
        """The labels given, the latest row first, whose rows hold every word of `search`."""
        with self.lock:
            labels = {number: one.label for number, one in reversed(self._ledger.labels.items())}
        words = _searchable(search).split()
        if not words:
            return labels
        for number in list(labels):
            row = self.rows[number]
            text = _searchable(" ".join([row.text, *map(text_of, row.row.cells.values())]))
            if not all(word in text for word in words):
                del labels[number]
        return labels

    def label(self, number: int, label: Label, *, by: str = "") -> None:
        """It is on the disk when this returns. A second label for a row replaces the first."""
        if label not in get_args(Label):
            raise RunError(f"there is no label {label!r}. Use {listing(get_args(Label))}")
        with self.lock:
            key = self._key(number)
            self._record(Labelled(row=key, label=label, reason=self._reason(key), by=by))

    def correct(self, number: int, atom: str, holds: bool | None, *, by: str = "") -> None:
        """Says whether an atom, by its name, holds of a row. None takes that back."""
        if atom not in self.rules.atoms:
            raise RunError(f"there is no atom {atom!r}. Use {listing(list(self.rules.atoms))}")
        wording = self.rules.atoms[atom]
        self._record(Corrected(row=self._key(number), atom=wording, holds=holds, by=by))

    def undo(self, *, by: str | None = None) -> ReviewRow | None:
        """Takes back the last label or correction, and gives its row. An unread one comes next."""
        with self.lock:
            if not self.undoable(by):
                return None
            key = self._ledger.history.done_by(by)[-1].row
            self._record(Undone(by=by))
            return self.row(self._ledger.numbers[key])

    def progress(self) -> Progress:
        with self.lock:
            ledger, workers = self._ledger, self._learner.workers
            labels, shared, sample = ledger.labels, ledger.shared_labels, ledger.sample
            counts = Counter(one.label for one in labels.values())
            unread = len({ledger.groups[number] for number in self._queue.unread()})
            return Progress(
                rows=len(labels) + unread,
                duplicates=len(self.rows) - len(labels) - unread,
                included=counts["include"],
                excluded=counts["exclude"],
                skipped=tuple(number for number, one in labels.items() if one.label == "skip"),
                unread=unread,
                random=len(sample),
                random_included=sum(shared[number] == "include" for number in sample),
                judged=list(self._evidence.judged.values()).count(None),
                can_undo=bool(self.undoable(None)),
                working=not workers.are_idle(),
                error=next(filter(None, workers.errors.values()), None),
                advice=self._queue.advice(),
            )

    def export(self, path: str | Path | None, *, prefix: str = "") -> None:
        """Writes the table with its labels, as `fit-rule` and `eval-rule` read them."""
        with self.lock:
            columns = {prefix + name: truths for name, truths in self._label_columns().items()}

        def cells(number: int) -> dict[str, object]:
            truths = {name: column.get(number) for name, column in columns.items()}
            added = {name: None if one is None else str(int(one)) for name, one in truths.items()}
            return self.rows[number].row.cells | added

        target, rows = None if path is None else Path(path), map(cells, range(len(self.rows)))
        inputs = [name for name in (self.table.name, self.path) if name]
        write_table(target, self.table, dict.fromkeys(columns, str), rows, inputs)

    def wait(self) -> None:
        """Returns once the background has caught up with the labels."""
        self._learner.workers.wait()

    def close(self, patience: float = 10) -> bool:
        """False if a model is still in the middle of a call after `patience` seconds."""
        with self.lock:
            self._ledger.store.close()
        return self._learner.workers.stop(patience)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _label_columns(self) -> dict[str, dict[int, bool]]:
        """The columns of an export: the rule's, the corrected atoms' and the random sample's."""
        (rule,) = (name or LONE_LABEL for name in self.rules.formulas)
        labels, sample = self._ledger.shared_labels.items(), self._ledger.sample
        columns = {rule: {n: label == "include" for n, label in labels if label != "skip"}}
        corrections = self._ledger.by_number(self._ledger.history.corrections).items()
        for atom, wording in self.rules.atoms.items():
            if truths := {number: own[wording] for number, own in corrections if wording in own}:
                is_taken = fold_name(atom) in map(fold_name, (rule, DRAWN_AT_RANDOM))
                columns[f"{atom}.atom" if is_taken else atom] = truths
        return columns | {DRAWN_AT_RANDOM: {n: n in sample for n in range(len(self.rows))}}

    def _record(self, event: Labelled | Corrected | Undone) -> None:
        with self.lock:
            self._ledger.store.add(event)
        self._learner.workers.wake(self.refit)

    def _reason(self, key: str) -> Reason:
        given = self._ledger.history.labels.get(key)
        return given.reason if given else self._ledger.history.shown.get(key, "chosen")

    def _key(self, number: int) -> str:
        if number not in range(len(self.rows)):
            raise RunError(f"there is no row {number!r}. They run from 0 to {len(self.rows) - 1}")
        return self._ledger.keys[number]


def _searchable(text: str) -> str:
    """Without case, accents or punctuation."""
    return re.sub(r"[^\w\s]", "", unicodedata.normalize("NFKD", text.casefold()))
