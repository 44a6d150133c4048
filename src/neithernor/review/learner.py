"""A review's background work: it embeds the rows, has the judge read some, and ranks them."""

import threading
from itertools import islice

import numpy as np

from neithernor.review.evidence import RowEvidence
from neithernor.review.ledger import Ledger
from neithernor.review.queue import RowQueue
from neithernor.review.ranking import Estimator, Ranker
from neithernor.review.worker import Workers

LOOKAHEAD = 50
"""The judge pauses once this many of the next rows are judged, since its calls may cost money."""
TEACHING_ROWS = 50
"""A sample of the table, from which the judge's scores on the other rows are estimated."""
_JUDGED_AT_ONCE = 4
_ROWS_QUOTED_AHEAD = 3


class Learner:
    """Runs the background steps. `lock` guards the ledger, and is free while a model works."""

    def __init__(self, ledger: Ledger, queue: RowQueue, evidence: RowEvidence, aim: str) -> None:
        self._ledger, self._queue, self._evidence, self._aim = ledger, queue, evidence, aim
        self._wordings = list(evidence.screener.rules.atoms.values())
        texts = [found.row.text for found in evidence.screened]
        self._estimator = Estimator(texts, self._wordings)
        self._embedding = self._estimator.embed(evidence.screener.panel)
        self._ranker = Ranker(texts, self._estimator.words, ledger.shuffled)
        # By their keys, and so the same for every seed, which lets the cache serve them all.
        self._sample = [n for n in np.argsort(ledger.keys).tolist() if queue.is_ranked[n]]
        self.lock, self._fitting = threading.RLock(), threading.Lock()
        self.workers = Workers(self.embed, self.judge_or_quote, self.refit)
        self.refit()

    def embed(self) -> bool:
        """Embeds some more rows. False once all are done."""
        if not (more := next(self._embedding, False)):
            self.workers.wake(self.refit)
        return more

    def judge(self, most: int = _JUDGED_AT_ONCE) -> int:
        """Judges up to `most` rows, and counts them: upcoming rows, the sample, then the next."""
        with self.lock:
            ahead = islice(self._queue.unread(), LOOKAHEAD)
            soon = dict.fromkeys([*self._coming_up(), *self._sample[:TEACHING_ROWS], *ahead])
        if numbers := list(filter(self._evidence.lacks, soon))[:most]:
            self._evidence.judge(numbers)
            self.workers.wake(self.refit)
        return len(numbers)

    def refit(self) -> None:
        """Ranks the rows by all that is known now. Corrections overrule the judge."""
        with self._fitting:
            known, labels = self._evidence.scores.copy(), np.full(len(self._ledger.keys), np.nan)
            with self.lock:
                for row, atoms in self._ledger.by_number(self._ledger.history.corrections).items():
                    for wording in atoms.keys() & self._wordings:
                        known[row, self._wordings.index(wording)] = atoms[wording]
                for row, label in self._ledger.shared_labels.items():
                    labels[row] = np.nan if label == "skip" else label == "include"
            (decider,) = self._evidence.screener.inference.deciders
            chances = decider.probabilities(self._estimator(known))
            is_finding = self._aim == "find"
            self._queue.rank(self._ranker(labels, chances) if is_finding else -abs(chances - 0.5))
        self.workers.wake(self.judge_or_quote)

    def judge_or_quote(self) -> int:
        """Judges or quotes the upcoming rows. No others get quotes, as those cost many calls."""
        coming_up = self._coming_up()
        for number in coming_up:
            if self._evidence.lacks(number):
                return self.judge(1 if number == coming_up[0] else _JUDGED_AT_ONCE)
            if number not in self._evidence.quoted:
                self._evidence.quote(number)
                return 1
        return self.judge()

    def _coming_up(self) -> list[int]:
        with self.lock:
            shown = self._queue.shown()
            return [*shown, *islice(self._queue.unread(), _ROWS_QUOTED_AHEAD if shown else 0)]
