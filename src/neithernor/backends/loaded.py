"""A local model in memory, with the fastest pass that is sound for it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
import transformers

from neithernor.backends import trie_pass
from neithernor.backends.base import Judgement, Request
from neithernor.backends.checkpoint import Checkpoint
from neithernor.backends.labels import normalise
from neithernor.backends.passes import Ids, Pass, PlainPass
from neithernor.backends.sampling import sample_replies
from neithernor.backends.t5_pass import T5Pass
from neithernor.backends.tokens import Tokens
from neithernor.errors import RunError, first_line

CPU_TOKEN_BUDGET = 512
GPU_TOKEN_BUDGET = 4096


@dataclass(frozen=True)
class FirstToken:
    probabilities: torch.Tensor
    hidden: torch.Tensor
    favourite: str

    def judge(self, labels: Sequence[str], ids: list[list[int]], *, hidden: bool) -> Judgement:
        masses = [float(self.probabilities[spellings].double().sum()) for spellings in ids]
        shares = normalise(masses, labels, self.favourite)
        return Judgement(shares, self.hidden.numpy().copy() if hidden else None)


class LoadedModel:
    def __init__(self, checkpoint: Checkpoint, tokens: Tokens, device: str, precision: str) -> None:
        self._tokenizer = tokens.tokenizer
        folder = checkpoint.fetch(weights=True)
        loader: Any = transformers.AutoModelForCausalLM
        if checkpoint.config.get("is_encoder_decoder"):
            loader = transformers.AutoModelForSeq2SeqLM
        with loading(checkpoint):
            model, report = loader.from_pretrained(
                folder,
                dtype=torch.bfloat16 if precision == "bfloat16" else torch.float32,
                use_safetensors=True,
                output_loading_info=True,
            )
            if report["missing_keys"]:
                raise ValueError(f"its files lack {min(report['missing_keys'])}")
        try:
            self._model = model.requires_grad_(False).to(device)
        except (AssertionError, RuntimeError) as error:
            raise RunError(f"cannot use --device {device}: {error}. Try --device cpu") from None
        self._token_budget = CPU_TOKEN_BUDGET if device == "cpu" else GPU_TOKEN_BUDGET
        self._pass = _fastest_pass(model, self._token_budget, precision)

    def first_tokens(self, prompts: Sequence[Ids]) -> Iterator[tuple[int, FirstToken]]:
        with _memory_guard():
            for step in self._pass(prompts):
                # The whole vocabulary at this one position shows whether the labels matter at all.
                probabilities = step.logits.float().softmax(-1).cpu()
                hidden = step.hidden.float().cpu()
                for row, index in enumerate(step.prompts):
                    favourite = self._tokenizer.decode(probabilities[row].argmax())
                    yield index, FirstToken(probabilities[row], hidden[row], favourite)

    def replies(self, requests: Sequence[tuple[Ids, Request]]) -> Iterator[tuple[int, list[int]]]:
        with _memory_guard():
            encode = self._pass.encode if isinstance(self._pass, T5Pass) else None
            yield from sample_replies(self._model, requests, 4 * self._token_budget, encode)


def load_tokens(checkpoint: Checkpoint) -> Tokens:
    folder = checkpoint.fetch(weights=False)
    with loading(checkpoint):
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            folder, model_max_length=10**9, trust_remote_code=False
        )
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
    return Tokens(tokenizer, config)


def _fastest_pass(model: Any, token_budget: int, precision: str) -> Pass:
    if precision == "int8":
        from neithernor.backends.t5_int8 import Int8Encoder

        return T5Pass(model, token_budget, Int8Encoder(model.encoder))
    if model.config.model_type == "t5" and model.device.type == "cpu":
        return T5Pass(model, token_budget)
    if trie_pass.suits(model.config):
        return trie_pass.TriePass(model, token_budget)
    return PlainPass(model, token_budget)


@contextmanager
def loading(checkpoint: Checkpoint) -> Iterator[None]:
    """Quiet, and with any failure as a plain message."""
    logging: Any = transformers.utils.logging
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda bar, args, options: bar(*args, **options | {"disable": 1}))
    try:
        yield
    except Exception as error:  # each architecture and file format raises its own kinds
        raise RunError(
            f"cannot load {checkpoint.name}: {first_line(error)}\n"
            "--model takes a causal or encoder-decoder language model with safetensors weights"
        ) from None
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


@contextmanager
def _memory_guard() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise RunError("the GPU ran out of memory. Use a smaller --model or --device cpu") from None
