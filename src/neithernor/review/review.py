"""The labelling loop: which row to read next, and when to stop."""

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self, get_args

import numpy as np

from neithernor.errors import RunError, warn
from neithernor.files.cells import listing
from neithernor.files.output import write_table
from neithernor.files.rows import Table
from neithernor.judges.base import UNKNOWN
from neithernor.logic.engine import Floats
from neithernor.review.estimates import Estimator
from neithernor.review.labels import Label, Labelled, Reason
from neithernor.review.ledger import Ledger
from neithernor.review.opinions import Opinions
from neithernor.review.ranking import Ranker
from neithernor.review.settings import ReviewSettings
from neithernor.review.stopping import Advice, StoppingTest
from neithernor.review.worker import Worker
from neithernor.tables.rows import DRAWN_AT_RANDOM, LONE_LABEL, TextRow, text_rows
from neithernor.tables.screener import Screener

MOST_ROWS = 100_000
LOOKAHEAD = 50
"""The judge rests once this many of the next rows are judged, since its calls may cost money."""
TEACHING_ROWS = 50
"""A sample of the table, from which the judge's scores on the other rows are estimated."""
_JUDGED_AT_ONCE = 4
_ROWS_IN_SIGHT = 3
_PATIENCE = 10  # seconds, for a judge in the middle of a call


@dataclass(frozen=True)
class ReviewAtom:
    wording: str
    probability: float | None
    """The judge's, or None until it has got to this row."""
    corrected: bool | None
    quote: str | None
    """The sentence that best supports it, if the judge thinks it true."""


@dataclass(frozen=True)
class ReviewRow:
    number: int
    """From 0, in the table's order."""
    text: str
    atoms: dict[str, ReviewAtom]
    probability: float | None
    """The rule's, with the corrections. None until every atom is known."""
    label: Label | None
    reason: Reason
    error: str | None


@dataclass(frozen=True)
class Progress:
    rows: int
    included: int
    excluded: int
    skipped: tuple[int, ...]
    """Their numbers, so that they can be taken up again."""
    unread: int
    random: int
    """The labelled rows on which a guarantee can be tested."""
    judged: int
    can_undo: bool
    working: bool
    error: str | None
    """What stopped the judge or the learning. Labelling goes on, and each label tries it again."""
    advice: Advice | None
    """None when the aim is to calibrate."""


class Review:
    """Any thread may call any method. None of those that a page needs waits for a model."""

    def __init__(
        self,
        table: Table,
        text: Sequence[str],
        screener: Screener,
        labels: Path | None,
        settings: ReviewSettings,
        seed: int = 0,
    ) -> None:
        self.rules, self.settings, self.path = screener.rules, settings, labels
        self._name = _reviewed_rule(list(self.rules.formulas))
        self.formula = self.rules.formulas[self._name]
        self.table, self._rows = table, _read(table, text)
        self._rule = screener.deciders[self._name].probabilities
        texts, wordings = [row.text for row in self._rows], list(self.rules.atoms.values())
        self._estimator = Estimator(texts, wordings)
        self._embedding = self._estimator.embed(screener.panel)
        self._opinions = Opinions(self._rows, screener)
        self._is_last = self._opinions.ruled_out | np.array([not text for text in texts])
        self._draws_due = 0.0
        self._lock, self._fitting = threading.RLock(), threading.Lock()
        self._learner, self._judge = Worker(self.refit), Worker(self._attend)
        self._embedder = Worker(self.embed)
        self._workers = (self._embedder, self._judge, self._learner)
        self._ledger = Ledger(labels, self._rows, str(self.rules.worded(self._name)), seed)
        self._offered = self._ledger.shown  # after an undo there are several, the latest on show
        self._ranker = Ranker(texts, self._estimator.words, self._ledger.shuffled)
        self.refit()

    def start(self) -> Self:
        """From now on, `embed`, `judge` and `refit` run in the background."""
        for worker in self._workers:
            worker.start()
        return self

    def next(self) -> ReviewRow | None:
        """The row to read now, which stays the same until it is labelled. None after the last."""
        with self._lock:
            if not self._offered and (offer := self._choose()):
                self._ledger.show(*offer)
                self._offered = self._ledger.shown
                self._judge.wake()
            return self.row(next(reversed(self._offered))) if self._offered else None

    def row(self, number: int) -> ReviewRow:
        with self._lock:
            row, given = self._rows[self._checked(number)], self._ledger.labels.get(number)
            by_wording = self._ledger.corrections.get(number, {})
            corrected = {n: by_wording[w] for n, w in self.rules.atoms.items() if w in by_wording}
            found = self._opinions.screened[number]
            decisions = self._opinions.decide(found, corrected).decisions
            judged = zip(self.rules.atoms.items(), found.atoms.tolist(), strict=True)
            return ReviewRow(
                number=number,
                text=row.text,
                atoms={
                    name: ReviewAtom(
                        wording,
                        None if np.isnan(chance) else chance,
                        corrected.get(name),
                        found.evidence.get(name, UNKNOWN).quote or None,
                    )
                    for (name, wording), chance in judged
                },
                probability=decisions[0].probability if decisions else None,
                label=given.label if given else None,
                reason=given.reason if given else self._offered.get(number, "chosen"),
                error=self._opinions.judged.get(number) or row.error,
            )

    def label(self, number: int, label: Label) -> None:
        """It is on the disk when this returns. A second label for a row replaces the first."""
        if label not in get_args(Label):
            raise RunError(f"there is no label {label!r}. Use {listing(get_args(Label))}")
        with self._lock:
            given = self._ledger.labels.get(self._checked(number))
            if not given or given.label != label:
                reason = given.reason if given else self._offered.get(number, "chosen")
                self._ledger.label(number, label, reason)
                self._offered.pop(number, None)
        self._learner.wake()

    def correct(self, number: int, atom: str, holds: bool | None) -> None:
        """Says whether an atom, by its name, holds of a row. None takes that back."""
        if atom not in self.rules.atoms:
            raise RunError(f"there is no atom {atom!r}. Use {listing(list(self.rules.atoms))}")
        with self._lock:
            self._ledger.correct(self._checked(number), self.rules.atoms[atom], holds)
        self._learner.wake()

    def undo(self) -> ReviewRow | None:
        """Takes back the last label or correction, and gives its row. An unread one comes next."""
        with self._lock:
            if not self._ledger.can_undo:
                return None
            number, action = self._ledger.undo()
            if isinstance(action, Labelled) and number not in self._ledger.labels:
                self._offered[number] = action.reason
            self._learner.wake()
            return self.row(number)

    def progress(self) -> Progress:
        with self._lock:
            labels = self._ledger.labels
            counts = Counter(one.label for one in labels.values())
            unread = len(self._rows) - len(labels)
            # Rows that came up for another reason say nothing of how the finds are thinning out.
            ranked = [
                one.label == "include"
                for one in labels.values()
                if one.label != "skip" and one.reason in ("likeliest", "random")
            ]
            test = StoppingTest(self.settings.recall, self.settings.confidence)
            finding = self.settings.aim == "find"
            out = self._opinions.ruled_out
            possible = unread - int(out.sum() - out[list(labels)].sum())
            return Progress(
                rows=len(self._rows),
                included=counts["include"],
                excluded=counts["exclude"],
                skipped=tuple(number for number, one in labels.items() if one.label == "skip"),
                unread=unread,
                random=len(self._ledger.sample),
                judged=list(self._opinions.judged.values()).count(None),
                can_undo=self._ledger.can_undo,
                working=not all(worker.idle for worker in self._workers),
                error=next((worker.error for worker in self._workers if worker.error), None),
                advice=test(ranked, counts["include"], possible) if finding else None,
            )

    def export(self, path: str | Path | None, *, prefix: str = "") -> None:
        """Writes the table with its labels, as `fit-rule` and `eval-rule` read them."""
        with self._lock:
            labels, corrected = self._ledger.labels, self._ledger.corrections
            sample = self._ledger.sample
        used = {wording for atoms in corrected.values() for wording in atoms}
        atoms = {name: wording for name, wording in self.rules.atoms.items() if wording in used}
        names = [prefix + name for name in (self._name or LONE_LABEL, *atoms, DRAWN_AT_RANDOM)]

        def rows() -> Iterator[dict[str, object]]:
            for number, row in enumerate(self._rows):
                label = labels[number].label if number in labels else "skip"
                truths = [None if label == "skip" else label == "include"]
                truths += [*map(corrected.get(number, {}).get, atoms.values()), number in sample]
                cells = (None if truth is None else str(int(truth)) for truth in truths)
                yield row.row.cells | dict(zip(names, cells, strict=True))

        inputs = [name for name in (self.table.name, self.path) if name]
        target = None if path is None else Path(path)
        write_table(target, self.table, dict.fromkeys(names, str), rows(), inputs)

    def embed(self) -> bool:
        """Embeds some more rows. False once all are done."""
        if not (more := next(self._embedding, False)):
            self._learner.wake()
        return more

    def judge(self, most: int = _JUDGED_AT_ONCE) -> int:
        """Judges the rows on show and just behind, then a sample, then the next. Counts them."""
        with self._lock:
            sample = (number for number in self._ledger.by_content if not self._is_last[number])
            ahead = islice(self._unread(), LOOKAHEAD)
            soon = dict.fromkeys([*self._in_sight(), *islice(sample, TEACHING_ROWS), *ahead])
        if count := self._opinions.judge(list(filter(self._opinions.lacks, soon))[:most]):
            self._learner.wake()
        return count

    def refit(self) -> None:
        """Ranks the rows by all that is known now."""
        with self._fitting:
            with self._lock:
                known, labels = self._known(), np.full(len(self._rows), np.nan)
                for number, one in self._ledger.labels.items():
                    if one.label != "skip":
                        labels[number] = one.label == "include"
            chances = self._rule(self._estimator(known))
            finding = self.settings.aim == "find"
            priority = self._ranker(labels, chances) if finding else -np.abs(chances - 0.5)
            shuffled = self._ledger.shuffled
            priority = np.where(self._is_last, -np.inf, priority)[shuffled]
            self._order: list[int] = shuffled[np.argsort(-priority, kind="stable")].tolist()
        self._judge.wake()

    def wait(self) -> None:
        """Returns once the background has caught up with the labels."""
        while not all(worker.idle for worker in self._workers * 2):  # they wake each other
            for worker in self._workers:
                worker.wait()

    def close(self) -> None:
        with self._lock:
            self._ledger.close()
        for worker in self._workers:
            worker.stop(_PATIENCE)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _attend(self) -> int:
        """Quotes cost a call for each sentence, so only the rows in sight get them."""
        with self._lock:
            in_sight = self._in_sight()
        opinions = self._opinions
        for number in in_sight:
            if opinions.lacks(number):
                return self.judge(1 if number == in_sight[0] else _JUDGED_AT_ONCE)
            if number not in opinions.quoted:
                opinions.quote(number)
                return 1
        return self.judge()

    def _in_sight(self) -> list[int]:
        behind = islice(self._unread(), _ROWS_IN_SIGHT if self._offered else 0)
        return [*reversed(self._offered), *behind]

    def _choose(self) -> tuple[int, Reason] | None:
        read = self._ledger.labels
        if len(read) == len(self._rows):
            return None
        self._draws_due += self.settings.share_drawn
        # A draw that falls on a row already read costs nothing. At a share of 1, another follows.
        while not (waiting := [row for row in self._ledger.drawn if row not in read]):
            if self._draws_due < 1 and self.settings.share_drawn < 1:
                return next(
                    self._unread()
                ), "likeliest" if self.settings.aim == "find" else "doubtful"
            self._ledger.draw()
            self._draws_due -= 1
        return waiting[0], "random"

    def _unread(self) -> Iterator[int]:
        read = self._ledger.labels
        return (number for number in self._order if number not in read)

    def _known(self) -> Floats:
        """The judge's probabilities, overruled by the person's corrections."""
        known, wordings = self._opinions.scores.copy(), list(self.rules.atoms.values())
        for number, atoms in self._ledger.corrections.items():
            for wording in atoms.keys() & wordings:
                known[number, wordings.index(wording)] = atoms[wording]
        return known

    def _checked(self, number: int) -> int:
        if number not in range(len(self._rows)):
            raise RunError(f"there is no row {number!r}. They run from 0 to {len(self._rows) - 1}")
        return number


def _reviewed_rule(names: Sequence[str]) -> str:
    if len(names) > 1:
        raise RunError(
            f"a review labels for one rule, and these are {len(names)}. Keep one of them"
        )
    return names[0]


def _read(table: Table, text: Sequence[str]) -> list[TextRow]:
    rows = list(islice(text_rows(table, text), MOST_ROWS + 1))
    if len(rows) > MOST_ROWS:
        raise RunError(
            f"a review holds at most {MOST_ROWS:,} rows. Narrow {table.name} with `screen`"
        )
    if not any(row.text for row in rows):
        raise RunError(f"{table.name} has no text in {listing(text)}. Check --text")
    if broken := [row for row in rows if row.error]:
        warn(
            f"{len(broken):,} rows cannot be read, and come last. "
            f"The first is {broken[0].row.origin}: {broken[0].error}"
        )
    return rows
