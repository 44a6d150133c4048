"""What a user can choose about the judge."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from neithernor.backends.base import Precision
from neithernor.errors import RunError
from neithernor.records.setting import Checked, setting
from neithernor.records.setup import Prompting

DEFAULT_MODEL = "google/flan-t5-large"


@dataclass(frozen=True)
class Judging:
    """The settings that name a judge. Only `model` may be given by position."""

    model: Any = setting(
        None,
        "A language or entailment model: a hub name, a folder, or a server's model. By default "
        f"{DEFAULT_MODEL}. Repeat it to average several.",
        flag=tuple[str, ...],
        compared=True,
    )


@dataclass(frozen=True, kw_only=True)
class JudgeSettings(Prompting, Judging, Checked):
    judge: Any = setting(
        None,
        "Your own function, as FILE.py:NAME or MODULE:NAME, or a local model. May be repeated. "
        "Several judges, --model and a server among them, are averaged.",
        flag=tuple[str, ...],
        compared=True,
    )
    tokenizer: Any = setting(None, None)
    base_url: str | None = setting(
        None,
        "A server to ask in place of a local model, such as http://localhost:8080/v1.",
        compared=True,
    )
    api_key_env: str | None = setting(
        None,
        "The environment variable that holds the server's key. By default NEITHERNOR_API_KEY, or "
        "a provider's own variable at that provider's address.",
    )
    escalate: Any = setting(
        None,
        "A stronger judge, for only the atoms that are both doubtful and decisive: a model, or a "
        "function as FILE.py:NAME.",
        flag=str,
        compared=True,
    )
    escalate_url: str | None = setting(None, "The server of that stronger judge.", compared=True)
    escalate_below: float = setting(
        0.8, "Escalate until an answer has this probability. By default 0.8.", compared=True
    )
    max_escalations: int | None = setting(
        None, "Send the stronger judge at most this many claims in the run.", compared=True
    )
    wording: str | Path | Mapping[str, str] | None = setting(
        None, "A YAML or TOML file with your own prompts.", flag=str, compared=True
    )
    seed: int = setting(0, "For whatever is drawn at random.")
    device: str = setting("auto", "Where a local model runs: cpu, cuda, cuda:1 or mps.")
    precision: Precision = setting(
        "auto",
        "By default int8 for FLAN-T5 on a CPU, and otherwise float32. bfloat16 halves the memory "
        "and may be faster. On a CPU, int8 speeds up entailment models.",
        compared=True,
    )
    concurrency: int = setting(8, "How many requests a server gets at once.")
    timeout: float = setting(300, "How many seconds to wait for a server's reply.")
    cache: str | Path | bool | None = setting(
        True,
        "The score cache's folder. By default NEITHERNOR_CACHE, or your user cache folder.",
        flag=Path,
    )
    no_cache: bool = setting(False, "Keep no scores after this run, and use none from before.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.api and not self.base_url:
            raise RunError("--api says what a server speaks. Name the server with --base-url")
        if self.elicit == "yes-no" and self.hypotheses not in (None, "template"):
            raise RunError("--elicit yes-no uses no hypotheses. Leave it out, or choose paired")
        if self.temperature is not None and not 0 <= self.temperature <= 2:
            raise RunError(f"--temperature is from 0 to 2, not {self.temperature:g}")
        if self.sentences is not None and self.sentences < 1:
            raise RunError(f"--sentences is 1 or more, not {self.sentences}")
        if self.seed < 0:
            raise RunError(f"--seed cannot be negative, as {self.seed} is")
        if not 0.5 < self.escalate_below <= 1:
            raise RunError(f"--escalate-below is over 0.5 and at most 1, not {self.escalate_below}")
        if self.max_escalations is not None and not (self.stronger and self.max_escalations >= 0):
            raise RunError("--max-escalations is 0 or more, and goes with --escalate")

    @property
    def stronger(self) -> "JudgeSettings | None":
        """The settings of the judge to escalate to, if there is one."""
        if self.escalate is None and not self.escalate_url:
            return None
        shared = ("seed", "device", "concurrency", "timeout", "cache", "no_cache")
        chosen: dict[str, Any] = {name: getattr(self, name) for name in shared}
        if not self.escalate_url:
            return JudgeSettings(judge=self.escalate, **chosen)
        # A key that was named for the first judge's server goes to no other.
        if self.base_url in (None, self.escalate_url):
            chosen["api_key_env"] = self.api_key_env
        return JudgeSettings(self.escalate, base_url=self.escalate_url, **chosen)
