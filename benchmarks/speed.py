"""Ten atoms on abstracts in one reading, beside the other ways to ask, as ratios from one run.

    python benchmarks/speed.py DATA PEERS

DATA holds the public benchmark data. PEERS is a folder for lm-evaluation-harness's environment,
which is made on first use. Prompts go straight to the model, and loading it is not timed.
"""

import argparse
import csv
from dataclasses import replace
from pathlib import Path
from statistics import correlation
from typing import Any

from peer_runs import Run, agreement, run_peer, timed
from scipy.special import logit

from neithernor.backends import labels
from neithernor.backends.base import Prompt
from neithernor.backends.local.saved import SavedSpec
from neithernor.backends.table import open_backend
from neithernor.judges.settings import DEFAULT_MODEL

LABELS = ("yes", "no")


def prompts_on(text: str, atoms: list[str]) -> list[Prompt]:
    """A prompt for each atom, all to be read together."""
    queries = tuple(f"Does this text clearly show that {atom}?" for atom in atoms)
    return [Prompt(f'Text: "{text}"\n', query, LABELS, queries) for query in queries]


def score(model: Any, prompts: list[Prompt]) -> Run:
    seconds, found = timed(lambda: dict(model.score(prompts)))
    return Run(seconds, [found[at].probabilities[0] for at in range(len(prompts))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("peers", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--abstracts", type=int, default=6)
    parser.add_argument(
        "--harness-atoms",
        type=int,
        default=1,
        help="how many atoms of each abstract the harness scores; 0 leaves it out. It shares "
        "nothing between prompts, so its time is scaled to all ten",
    )
    given = parser.parse_args()
    with (given.data / "hallmarks" / "sample-100.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))[: given.abstracts]
    texts = [row["abstract"] for row in rows]
    atoms = [f"it is about {topic.lower()}" for topic in list(rows[0])[2:]]

    model: Any = open_backend(SavedSpec(given.model, device="cpu"))
    # The harness scores one spelling of each label, however unlikely, so beside it we do too.
    tokens = model._tokens
    tokens.label_ids = lambda _: [tokens.tokenizer.encode(label)[:1] for label in LABELS]
    labels.MIN_LABEL_MASS = labels.MIN_LABEL_MASS_BESIDE_AN_OPENING = 0
    score(model, [*prompts_on("Warm.", atoms[:2]), *prompts_on("Warmer.", atoms[:3])])

    together = [prompt for text in texts for prompt in prompts_on(text, atoms)]
    apart = [replace(prompt, beside=()) for prompt in together]
    # The harness's share of the prompts, in which the atoms take turns.
    sample = [
        row * len(atoms) + (row + turn) % len(atoms)
        for row in range(len(texts))
        for turn in range(max(1, given.harness_atoms))
    ]
    ways = {
        "one reading": together,
        "a prompt for each atom": apart,
        "one atom": [
            prompts_on(text, [atoms[row % len(atoms)]])[0] for row, text in enumerate(texts)
        ],
        "one direct prompt": [prompts_on(text, [" or ".join(atoms)])[0] for text in texts],
    }
    print(f"{len(atoms)} atoms on each of {len(texts)} abstracts, {given.model}")
    runs = {}
    for name, prompts in ways.items():
        runs[name] = score(model, prompts)
        print(f"  {name}: {runs[name].seconds:.1f} s, {model.estimate(prompts).tokens:,} tokens")
    once, separate, one_atom, direct = runs.values()

    alike = correlation(logit(once.scores).tolist(), logit(separate.scores).tolist())
    print(f"Against a prompt for each atom: {separate.seconds / once.seconds:.1f} times as fast")
    print(f"  the logits correlate at {alike:.2f}")
    print(f"Against one atom: {once.seconds / one_atom.seconds:.2f} times the time")
    print(f"Against one direct prompt: {once.seconds / direct.seconds:.2f} times the time")
    if given.harness_atoms:
        groups = [[tokens.spelt_out(apart[at].text)] for at in sample]
        harness = run_peer("lm-eval", given.peers, given.model, groups, LABELS)
        gap = agreement([separate.scores[at] for at in sample], harness.scores, model.precision)
        seconds = harness.seconds * len(apart) / len(sample)
        print(f"Against lm-evaluation-harness: {seconds / once.seconds:.0f} times as fast")
        print(f"  scaled from {len(sample)} prompts, whose scores are within {gap:.1g} of ours")


if __name__ == "__main__":
    main()
