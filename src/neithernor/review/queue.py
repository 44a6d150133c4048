"""Picks the row to read next, and gives the stopping test the rows that it covers."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from neithernor.logic.engine import Floats
from neithernor.review.labels import Reason, Shown
from neithernor.review.ledger import Ledger
from neithernor.review.settings import ReviewSettings
from neithernor.review.stopping import Advice, StoppingTest


class RowQueue:
    """The reading order. Rows with no text cannot be ranked, and wait for the stopping test."""

    def __init__(
        self,
        ledger: Ledger,
        settings: ReviewSettings,
        texts: Sequence[str],
        ruled_out: NDArray[np.bool_],
    ) -> None:
        self._ledger, self._settings = ledger, settings
        self.is_ranked = np.array([bool(text) for text in texts]) & ~ruled_out
        self._textless: list[int] = np.flatnonzero(~self.is_ranked & ~ruled_out).tolist()
        self._order: list[int] = []
        self._draws_due = 0.0

    def rank(self, priority: Floats) -> None:
        shuffled, priority = self._ledger.shuffled, np.where(self.is_ranked, priority, -np.inf)
        self._order = shuffled[np.argsort(-priority[shuffled], kind="stable")].tolist()

    def unread(self) -> Iterator[int]:
        read = self._ledger.shared_labels
        return (number for number in self._order if number not in read)

    def shown(self) -> list[int]:
        """The unread rows that have been on show, the latest first."""
        read, shown = self._ledger.shared_labels, self._ledger.by_number(self._ledger.history.shown)
        return [number for number in reversed(shown) if number not in read]

    def next(self) -> int | None:
        if not self.shown() and (choice := self._choose()):
            self._ledger.store.add(Shown(row=self._ledger.keys[choice[0]], reason=choice[1]))
        return next(iter(self.shown()), None)

    def advice(self, *, with_unranked: bool = True) -> Advice | None:
        """Whether to stop, counting duplicates once. None when the aim is to calibrate."""
        if self._settings.aim != "find":
            return None
        groups, read = self._ledger.groups, self._ledger.shared_labels
        labels = {groups[number]: one for number, one in self._ledger.labels.items()}.values()
        # Rows that came up for another reason say nothing of how the finds are thinning out.
        ranked = [one.label for one in labels if one.reason in ("likeliest", "random")]
        undecided = sum(one.label == "skip" for one in labels)
        undecided += sum(number not in read for number in self._textless)
        return StoppingTest(self._settings.recall, self._settings.confidence)(
            [label == "include" for label in ranked if label != "skip"],
            found=sum(one.label == "include" for one in labels),
            unread=len({groups[number] for number in self.unread() if self.is_ranked[number]}),
            undecided=undecided if with_unranked else 0,
        )

    def _choose(self) -> tuple[int, Reason] | None:
        read, share = self._ledger.shared_labels, self._settings.share_drawn
        if len(read) == len(self._order):
            return None
        textless = [number for number in self._textless if number not in read]
        if textless and (advice := self.advice(with_unranked=False)) and advice.stop:
            return textless[0], "textless"
        self._draws_due += share
        # A draw that falls on a row already read costs nothing. At a share of 1, another follows.
        while not (waiting := [number for number in self._ledger.drawn if number not in read]):
            if self._draws_due < 1 and share < 1:
                reason: Reason = "likeliest" if self._settings.aim == "find" else "doubtful"
                return next(self.unread()), reason
            self._ledger.draw()
            self._draws_due -= 1
        return waiting[0], "random"
