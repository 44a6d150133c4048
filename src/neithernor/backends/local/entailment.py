"""Scores whether a hypothesis follows from a premise, with an entailment classifier."""

import math
import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from neithernor.backends.base import Judgement, Outcomes, Prompt, Request, Usage
from neithernor.backends.local.model import LocalModel, Prediction, try_each
from neithernor.backends.local.tokens import Pair, PairTokens
from neithernor.errors import RowError, RunError

PairRunner = Callable[[Mapping[int, Pair]], Iterator[Prediction]]

_ENTAILED = re.compile(r"entail(ment|ed|s)?")
_NOT_ENTAILED = re.compile(r"no[nt]?[ _-]?entail(ment|ed|s)?|neutral|contradict(ion|ory|ed|s)?")


def is_classifier(architectures: Iterable[str]) -> bool:
    return any(name.endswith("ForSequenceClassification") for name in architectures)


class EntailmentModel(LocalModel):
    """Reads a prompt's `context` as the premise and its `query` as the hypothesis.

    Two labels stand for entailment and its absence. Three stand for entailment, neutral and
    contradiction, and need a model that `has_neutral`.
    """

    chats = False
    is_entailment = True
    reads_together = False

    @property
    @abstractmethod
    def _tokens(self) -> PairTokens: ...

    @property
    @abstractmethod
    def _runner(self) -> PairRunner: ...

    @property
    def has_neutral(self) -> bool:
        return len(self._outputs()) == 3

    def score(self, prompts: Sequence[Prompt], *, hidden: bool = False) -> Outcomes[Judgement]:
        outputs = self._outputs()
        if not self.has_neutral and any(len(prompt.labels) == 3 for prompt in prompts):
            raise RunError(f"{self.name} has no neutral label, so it cannot give three answers")
        pairs, errors = self._pairs(prompts)
        yield from errors.items()
        if not pairs:
            return
        for index, probabilities, state in self._runner(pairs):
            self._count(len(pairs[index]["input_ids"]))
            shares = probabilities[outputs].tolist()
            if len(prompts[index].labels) != 3:
                shares = [shares[0], 1 - shares[0]]
            if math.isfinite(shares[0]):
                yield index, Judgement(tuple(shares), state if hidden else None)
            else:
                yield index, RowError("the model gave NaN. Try --precision float32")

    def generate(self, requests: Sequence[Request]) -> Outcomes[str]:
        raise RunError(
            f"{self.name} is an entailment model, which cannot write text. "
            "Leave out the flags that need it to, or use a language model as --model"
        )

    def estimate(self, prompts: Sequence[Prompt]) -> Usage:
        pairs, _ = self._pairs(prompts)  # a prompt that is refused costs nothing
        return Usage(len(pairs), sum(len(pair["input_ids"]) for pair in pairs.values()))

    def _pairs(self, prompts: Sequence[Prompt]) -> tuple[dict[int, Pair], dict[int, RowError]]:
        def encode(index: int) -> Pair:
            return self._tokens.encode(prompts[index].context, prompts[index].query)

        return try_each(range(len(prompts)), encode)

    def _outputs(self) -> list[int]:
        """Which output means entailment; and, if it has both, which neutral and contradiction."""
        labels = self._config.get("id2label") or {0: "LABEL_0", 1: "LABEL_1"}
        found = [int(at) for at, label in labels.items() if _ENTAILED.fullmatch(label.casefold())]
        others = [label for label in labels.values() if _NOT_ENTAILED.fullmatch(label.casefold())]
        if len(found) != 1 or not others or len(others) + 1 != len(labels):
            raise RunError(
                f"{self.name} is a classifier, but its labels ({', '.join([*labels.values()][:5])})"
                " are not those of an entailment model. Use one such as "
                "MoritzLaurer/deberta-v3-base-zeroshot-v2.0. If this is one, name its labels in "
                "its config's id2label: entailment, and not_entailment or neutral and contradiction"
            )
        by_stem = {label.casefold()[:7]: int(at) for at, label in labels.items()}
        if len(labels) == 3 and {"neutral", "contrad"} <= by_stem.keys():
            return [*found, by_stem["neutral"], by_stem["contrad"]]
        return found
