"""A causal model's speed beside other tools and beside direct prompting, as ratios from one run.

    python benchmarks/causal.py DATA PEERS

DATA holds the public benchmark data. PEERS is a folder for the other tools' environments, which are
made on first use. Loading a model is not timed.
"""

import argparse
import csv
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from statistics import correlation
from typing import Any

from peer_runs import PEERS, Run, agreement, run_peer, timed

from neithernor.backends.base import Precision, Prompt
from neithernor.evaluation.baselines import Direct
from neithernor.evaluation.building import SourceRow, compound_questions
from neithernor.evaluation.settings import DEFAULT_QUESTION, BuildSettings
from neithernor.judges.resources import Resources
from neithernor.judges.settings import JudgeSettings
from neithernor.judges.wording import Wording
from neithernor.pipeline.panel import Panel
from neithernor.records.claim import Claim
from neithernor.records.question import Question


@dataclass
class Bench:
    """One loaded model, with an empty cache for each measurement."""

    name: str
    precision: Precision = "auto"

    def __post_init__(self) -> None:
        self._settings = JudgeSettings(self.name, device="cpu", precision=self.precision)
        self._resources = Resources()
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.backend: Any = self._resources.local(self.name, None, self._settings)
        self.judged([Claim("warm", "Are you?", kind="answer")])

    def _panel(self) -> Any:
        cache = tempfile.mkdtemp(dir=self._scratch.name)
        return Panel(replace(self._settings, cache=cache), None, self._resources)

    def direct(self, questions: Sequence[Question]) -> float:
        direct = Direct(self._panel().opener.prompted.model)
        return timed(lambda: direct.by_letter(questions))[0]

    def judged(self, claims: list[Claim], labels: Sequence[str] = ()) -> Run:
        """The peers score one spelling of each of `labels`, so beside them we do too."""
        tokens, judge = self.backend._tokens, self._panel().opener.judge
        if labels:
            tokens.label_ids = lambda _: [tokens.tokenizer.encode(label)[:1] for label in labels]
        seconds, evidence = timed(lambda: judge(claims))
        vars(tokens).pop("label_ids", None)
        return Run(seconds, [one.score for one in evidence])

    def groups(self, claims: list[Claim]) -> list[list[str]]:
        """The prompts as the model reads them, by the text that they share."""
        wording, tokens = Wording(self._panel().opener.setup.wording), self.backend._tokens

        def rendered(claim: Claim) -> str:
            text = Prompt(*wording.prompt(claim), ()).text
            if self.backend.chats:
                return str(tokens.tokenizer.decode(tokens.encode(text)))
            return str(tokens.spelt_out(text))

        return [list(map(rendered, same)) for _, same in groupby(claims, wording.context)]


def race(ours: list[Bench], claims: list[Claim], peers: list[str], folder: Path) -> None:
    labels = ["Yes", "No"]
    runs = {bench.precision: bench.judged(claims, labels) for bench in ours}
    for peer in peers:
        theirs = run_peer(peer, folder, ours[0].name, ours[0].groups(claims), labels)
        for precision, run in runs.items():
            gap = agreement(run.scores, theirs.scores, precision)
            print(
                f"  {precision}: {theirs.seconds / run.seconds:.1f} times as fast as {peer}; "
                f"scores within {gap:.1g}"
            )


def passages(model: str, table: Path, count: int, peers: list[str], folder: Path) -> None:
    with table.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))[:count]
    topics = list(rows[0])[2:]
    seeds = [
        SourceRow(0, DEFAULT_QUESTION, row["abstract"], {t: row[t] == "1" for t in topics})
        for row in rows
    ]
    claims = [
        Claim(topic, seed.question, seed.passage or "", kind="answer")
        for seed in seeds
        for topic in topics
    ]
    print(f"{len(topics)} atoms on each of {len(rows)} abstracts, {model}")
    exact, half = Bench(model, "float32"), Bench(model, "bfloat16")
    seconds, scores = exact.judged(claims)
    alike = correlation(scores, half.judged(claims).scores)
    print(f"  bfloat16's scores correlate at {alike:.4f} with float32's")
    direct = exact.direct([list(compound_questions(seed, BuildSettings()))[-1] for seed in seeds])
    print(f"  {seconds / direct:.2f} times the time of one direct prompt per abstract")
    race([exact, half], claims, peers, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("peers", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--abstracts", type=int, default=6)
    parser.add_argument("--against", nargs="*", choices=PEERS, default=["lm-eval"])
    given = parser.parse_args()
    table = given.data / "hallmarks" / "sample-100.csv"
    passages(given.model, table, given.abstracts, given.against, given.peers)


if __name__ == "__main__":
    main()
