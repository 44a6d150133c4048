"""An entailment classifier: a premise and a hypothesis in, the chance that it follows out."""

from __future__ import annotations

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from neithernor.backends.base import Judgement, Outcomes, Prompt, Request, Usage
from neithernor.backends.local.saved import SavedModel
from neithernor.backends.local.speller import OTHER_LETTER
from neithernor.backends.spec import SavedSpec
from neithernor.backends.torch.pair_tokens import PairTokens
from neithernor.errors import RowError, RunError

if TYPE_CHECKING:
    from neithernor.backends.torch.pair_pass import PairPass

_ENTAILED = re.compile(r"entail(ment|ed|s)?")
_NOT_ENTAILED = re.compile(r"no[nt]?[ _-]?entail(ment|ed|s)?|neutral|contradict(ion|ory|ed|s)?")


def is_classifier(config: Mapping[str, Any]) -> bool:
    architectures = config.get("architectures") or ()
    return any(name.endswith("ForSequenceClassification") for name in architectures)


class Outputs(NamedTuple):
    """Which of a classifier's outputs means what. A two-way model has only the first."""

    entailment: int
    neutral: int | None = None
    contradiction: int | None = None


def read_outputs(name: str, config: Mapping[str, Any]) -> Outputs:
    labels = config.get("id2label") or {0: "LABEL_0", 1: "LABEL_1"}
    found = [int(at) for at, label in labels.items() if _ENTAILED.fullmatch(label.casefold())]
    others = [label for label in labels.values() if _NOT_ENTAILED.fullmatch(label.casefold())]
    if len(found) != 1 or not others or len(others) + 1 != len(labels):
        raise RunError(
            f"{name} is a classifier, but its labels ({', '.join([*labels.values()][:5])}) are not "
            "those of an entailment model. Use one such as "
            "MoritzLaurer/deberta-v3-base-zeroshot-v2.0. If this is one, name its labels in its "
            "config's id2label: entailment, and not_entailment or neutral and contradiction"
        )
    by_stem = {label.casefold()[:7]: int(at) for at, label in labels.items()}
    if len(labels) == 3 and {"neutral", "contrad"} <= by_stem.keys():
        return Outputs(found[0], by_stem["neutral"], by_stem["contrad"])
    return Outputs(found[0])


class EntailmentModel(ABC):
    """Reads a prompt's `context` as the premise and its `query` as the hypothesis.

    Two labels stand for entailment and its absence. Three stand for entailment, neutral and
    contradiction, and need a model that `has_neutral`.
    """

    name: str
    usage: Usage
    chats = False
    is_entailment = True
    reads_together = False

    @property
    @abstractmethod
    def _outputs(self) -> Outputs: ...

    @property
    @abstractmethod
    def _tokens(self) -> PairTokens: ...

    @property
    @abstractmethod
    def _pass(self) -> PairPass: ...

    @property
    def has_neutral(self) -> bool:
        return self._outputs.neutral is not None

    def lost_in(self, text: str) -> str:
        """The characters of the words that it has no tokens for."""
        return self._tokens.speller.lost_in(text) if OTHER_LETTER.search(text) else ""

    def score(self, prompts: Sequence[Prompt], *, hidden: bool = False) -> Outcomes[Judgement]:
        outputs = self._outputs
        if not self.has_neutral and any(len(prompt.labels) == 3 for prompt in prompts):
            raise RunError(f"{self.name} has no neutral label, so it cannot give three answers")
        encoded = {}
        for index, prompt in enumerate(prompts):
            try:
                encoded[index] = self._tokens.encode(prompt.context, prompt.query)
            except RowError as error:
                yield index, error
        if not encoded:
            return
        indices = list(encoded)
        for at, probabilities, state in self._pass(list(encoded.values())):
            self.usage.calls += 1
            self.usage.tokens += len(encoded[indices[at]]["input_ids"])
            chance = probabilities[outputs.entailment]
            shares: tuple[float, ...] = (chance, 1 - chance)
            if len(prompts[indices[at]].labels) == 3:
                shares = tuple(probabilities[output] for output in outputs if output is not None)
            if math.isfinite(chance):
                yield indices[at], Judgement(shares, state if hidden else None)
            else:
                yield indices[at], RowError("the model gave NaN. Try --precision float32")

    def generate(self, requests: Sequence[Request]) -> Outcomes[str]:
        raise RunError(
            f"{self.name} is an entailment model, which cannot write text. "
            "Leave out the flags that need it to, or use a language model as --model"
        )

    def estimate(self, prompts: Sequence[Prompt]) -> Usage:
        usage = Usage()
        for prompt in prompts:
            try:
                usage.tokens += len(self._tokens.encode(prompt.context, prompt.query)["input_ids"])
                usage.calls += 1
            except RowError:
                continue  # refused before the model, so it costs nothing
        return usage


class Classifier(SavedModel, EntailmentModel):
    """An entailment model in a folder or on the hub."""

    def __init__(self, spec: SavedSpec) -> None:
        super().__init__(spec)
        if self.precision == "int8" and self.device != "cpu":
            raise RunError("--precision int8 is for a CPU. Add --device cpu, or leave the flag out")

    @property
    def identity(self) -> tuple[str, ...]:
        return "classifier", self.checkpoint.revision, self._arithmetic

    @cached_property
    def _outputs(self) -> Outputs:
        return read_outputs(self.checkpoint.name, self.checkpoint.config)

    @cached_property
    def _tokens(self) -> PairTokens:
        from transformers import AutoTokenizer

        from neithernor.backends.torch.loaded import loading

        folder = self.checkpoint.fetch(weights=False)
        with loading(self.checkpoint):
            tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        return PairTokens(tokenizer, self.checkpoint.config)

    @cached_property
    def _pass(self) -> PairPass:
        from transformers import AutoModelForSequenceClassification as Loader

        from neithernor.backends.torch.cpu_precision import to_int8
        from neithernor.backends.torch.loaded import load_weights
        from neithernor.backends.torch.pair_pass import PairPass

        model = load_weights(self.checkpoint, Loader, self.device, self.precision)
        if self.precision == "int8":
            to_int8(model)
        return PairPass(model)
