"""Times another tool on our prompts, in a virtual environment of its own."""

import json
import os
import subprocess
import sys
import time
import venv
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

PEERS = {
    "lm-eval": ("harness.py", ["lm-eval[hf]"]),
    "decision": ("decision.py", ["transformers>=5.27"]),
    "cappr": ("prefix_cache.py", ["cappr", "accelerate", "transformers<5"]),
}
TOLERANCES = {"float32": 1e-3, "bfloat16": 0.02, "int8": 0.08}


class Run(NamedTuple):
    seconds: float
    scores: list[float]


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def run_peer(
    peer: str, folder: Path, model: str, groups: list[list[str]], labels: Sequence[str]
) -> Run:
    """Installs the peer under `folder` on first use. A group's prompts start with the same text."""
    script, needs = PEERS[peer]
    python = folder / peer / "bin" / "python"
    if not python.exists():
        venv.create(folder / peer, with_pip=True)
        torch = "torch==" + version("torch").partition("+")[0]
        subprocess.run([python, "-m", "pip", "install", "--quiet", torch, *needs], check=True)
    done = subprocess.run(
        [python, Path(__file__).parent / "peers" / script],
        # A batch holds one prompt with each label, and so has no padding.
        input=json.dumps({"model": model, "groups": groups, "labels": labels, "batch_size": 2}),
        capture_output=True,
        text=True,
        # Our own setting for idle threads would slow a peer.
        env={name: value for name, value in os.environ.items() if name != "OMP_WAIT_POLICY"},
    )
    if done.returncode:
        sys.exit(done.stderr)
    return Run(**json.loads(done.stdout.splitlines()[-1]))


def agreement(ours: Sequence[float], theirs: Sequence[float], precision: str) -> float:
    """The largest gap between the scores. Stops the benchmark if rounding cannot explain it."""
    gap = max(abs(a - b) for a, b in zip(ours, theirs, strict=True))
    if gap > TOLERANCES[precision]:
        sys.exit(f"the scores disagree, by up to {gap:.2g}")
    return gap
