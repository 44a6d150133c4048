"""Speed beside three peers and beside direct prompting, as ratios from one run.

    python benchmarks/speed.py DATA PEERS

DATA holds the public benchmark data. PEERS is a folder for the peers' own environments, which are
made on first use. Loading a model is timed only where the whole command is.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from statistics import correlation
from typing import Any, NamedTuple

from process import cost_of

from neithernor.backends.base import Prompt
from neithernor.backends.spec import Precision
from neithernor.backends.store import default_folder
from neithernor.evaluation.baselines import Direct
from neithernor.evaluation.building import SourceRow, compound_questions
from neithernor.evaluation.settings import BuildSettings
from neithernor.evaluation.source_rows import DEFAULT_QUESTION
from neithernor.files.questions import read_questions
from neithernor.judges.resources import Resources
from neithernor.judges.settings import DEFAULT_MODEL, JudgeSettings
from neithernor.judges.wording import Wording
from neithernor.pipeline.panel import Panel
from neithernor.questions.answering import Answerer
from neithernor.questions.settings import LogicSettings
from neithernor.records.claim import Claim
from neithernor.records.question import Question

PEERS = {
    "lm-eval": ("harness.py", ["lm-eval[hf]"]),
    "decision": ("decision.py", ["transformers>=5.27"]),
    "cappr": ("prefix_cache.py", ["cappr", "accelerate", "transformers<5"]),
}
TOLERANCES = {"float32": 1e-3, "bfloat16": 0.02, "int8": 0.08}


class Run(NamedTuple):
    seconds: float
    scores: list[float]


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

    def solve(self, questions: Sequence[Question]) -> float:
        answer = Answerer(self._panel(), LogicSettings())
        return timed(lambda: list(answer(questions)))[0]

    def judged(self, claims: list[Claim], labels: Sequence[str] = ()) -> Run:
        """The peers score one spelling of each of `labels`, so beside them we do too."""
        tokens, judge = self.backend._tokens, self._panel().opener.judge
        if labels:
            tokens.label_ids = lambda _: [tokens.tokenizer(label).input_ids[:1] for label in labels]
        seconds, evidence = timed(lambda: judge(claims))
        vars(tokens).pop("label_ids", None)
        return Run(seconds, [one.score for one in evidence])

    def groups(self, claims: list[Claim]) -> list[list[str]]:
        """The prompts as the model reads them, by the text that they share."""
        wording, tokens = Wording(self._panel().opener.judge.setup.wording), self.backend._tokens

        def rendered(claim: Claim) -> str:
            text = Prompt(*wording.prompt(claim), ()).text
            if self.backend.chats:
                return str(tokens.tokenizer.decode(tokens.encode(text)))
            return str(tokens.spelt_out(text))

        return [list(map(rendered, same)) for _, same in groupby(claims, wording.context)]


@dataclass
class Peers:
    folder: Path
    names: list[str]

    def race(self, ours: list[Bench], claims: list[Claim], labels: list[str], batch: int) -> None:
        runs = {bench.backend.precision: bench.judged(claims, labels) for bench in ours}
        for precision, run in runs.items():
            print(f"  ours: {run.seconds:.1f} s for {len(claims)} atoms in {precision}")
        work = {"model": ours[0].name, "groups": ours[0].groups(claims), "labels": labels}
        for peer in self.names:
            theirs = self._run(peer, work | {"batch_size": batch})
            for precision, run in runs.items():
                gap = max(abs(a - b) for a, b in zip(run.scores, theirs.scores, strict=True))
                print(
                    f"  {precision}: {theirs.seconds / run.seconds:.1f} times as fast as {peer}; "
                    f"scores within {gap:.1g}"
                )
                if gap > TOLERANCES[precision]:
                    sys.exit("the scores disagree")

    def _run(self, peer: str, work: dict[str, Any]) -> Run:
        script, needs = PEERS[peer]
        python = self.folder / peer / "bin" / "python"
        if not python.exists():
            venv.create(self.folder / peer, with_pip=True)
            torch = "torch==" + version("torch").partition("+")[0]
            subprocess.run([python, "-m", "pip", "install", "--quiet", torch, *needs], check=True)
        done = subprocess.run(
            [python, Path(__file__).parent / "peers" / script],
            input=json.dumps(work),
            capture_output=True,
            text=True,
            # Our own setting for idle threads would slow a peer.
            env={name: value for name, value in os.environ.items() if name != "OMP_WAIT_POLICY"},
        )
        if done.returncode:
            sys.exit(done.stderr)
        return Run(**json.loads(done.stdout.splitlines()[-1]))


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def passages(model: str, peers: Peers, table: Path, count: int) -> None:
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
    agreement = correlation(scores, half.judged(claims).scores)
    print(f"  bfloat16's scores correlate at {agreement:.4f} with float32's")
    direct = exact.direct([list(compound_questions(seed, BuildSettings()))[-1] for seed in seeds])
    print(f"  {seconds / direct:.2f} times the time of one direct prompt per abstract")
    peers.race([exact, half], claims, ["Yes", "No"], batch=2)


def short_questions(bench: Bench, peers: Peers, file: Path, count: int) -> None:
    questions = [row for row in read_questions(file) if isinstance(row, Question)]
    atoms = {
        question.question: dict.fromkeys(LogicSettings().read(question).atoms)
        for question in questions[:count]
    }
    for question in questions[count:]:
        atoms.get(question.question, {}).update(dict.fromkeys(LogicSettings().read(question).atoms))
    print(f"{file.name}, {bench.name}")
    claims = [Claim(atom, asked, kind="answer") for asked, own in atoms.items() for atom in own]
    replace(peers, names=["lm-eval"]).race([bench], claims, ["yes", "no"], batch=16)
    ratio = bench.solve(questions) / bench.direct(questions)
    print(f"  cold cache: {ratio:.2f} times the time of one direct prompt per item")
    alone = questions[:: len(questions) // 20]
    ratio = sum(bench.solve([one]) for one in alone) / sum(bench.direct([one]) for one in alone)
    print(f"  an item alone: {ratio:.2f} times")


def whole_command(file: Path) -> None:
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-m", "neithernor", "solve", file, "--cache", cache]
        command += ["--device", "cpu", "-o", os.devnull]
        # Only the scores are cold: the model is converted once, and found where it usually is.
        env = {"NEITHERNOR_MODELS": str(default_folder() / "models"), **os.environ}
        ask = [*command[:3], "ask", "Is it warm?", "--device", "cpu", "--no-cache"]
        subprocess.run([*ask, "warm", "cold"], env=env, check=True, stdout=subprocess.DEVNULL)
        cold = cost_of(command, env=env)
        warm, _ = timed(lambda: subprocess.run(command, env=env, check=True))
    if cold.status:
        sys.exit("the cold run failed")
    peak = cold.megabytes / 1e3
    print(f"The whole command on {file.name}: {cold.seconds:.0f} s and {peak:.1f} GB at most")
    print(f"  warm cache: {warm / cold.seconds:.3f} times the cold run's time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("peers", type=Path)
    parser.add_argument("--causal", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--abstracts", type=int, default=8)
    parser.add_argument("--questions", type=int, default=30, help="for the race with lm-eval")
    parser.add_argument("--only", choices=["command", "passages", "questions"])
    parser.add_argument("--against", nargs="*", choices=PEERS, default=list(PEERS))
    given = parser.parse_args()
    dev = given.data / "logical-csqa" / "dev-600.jsonl"
    sample, peers = given.data / "hallmarks" / "sample-100.csv", Peers(given.peers, given.against)
    if given.only in (None, "command"):
        whole_command(dev)  # first, while this process is small: a child inherits its peak
    if given.only in (None, "passages"):
        passages(given.causal, peers, sample, given.abstracts)
    if given.only in (None, "questions"):
        short_questions(Bench(DEFAULT_MODEL), peers, dev, given.questions)


if __name__ == "__main__":
    main()
