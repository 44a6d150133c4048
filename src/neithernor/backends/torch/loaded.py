"""A local model in memory, with the fastest pass that is sound for it."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
import transformers

from neithernor.backends.base import Request
from neithernor.backends.checkpoint import Checkpoint
from neithernor.backends.local.first_token import FirstToken
from neithernor.backends.local.packing import PackedPrompt
from neithernor.backends.local.tokens import Tokens
from neithernor.backends.torch import trie_pass
from neithernor.backends.torch.architectures import language_model_loader, unpacking
from neithernor.backends.torch.cpu_precision import to_mixed_bfloat16, warn_if_bfloat16_is_slow
from neithernor.backends.torch.passes import Ids, Pass, PlainPass, each_running, token_budget
from neithernor.backends.torch.sampling import sample_replies
from neithernor.backends.torch.stepped_attention import use_stepped_attention
from neithernor.backends.torch.t5_pass import T5Pass
from neithernor.errors import RunError, first_line


class LoadedModel:
    def __init__(self, model: Any, tokens: Tokens) -> None:
        self._model = model
        self._tokenizer = tokens.tokenizer
        self._token_budget = token_budget(model.device)
        self._pass = _fastest_pass(model, self._token_budget)

    def first_tokens(self, prompts: Sequence[PackedPrompt]) -> Iterator[tuple[int, FirstToken]]:
        if isinstance(self._pass, T5Pass):
            steps = self._pass(prompts)
        else:
            steps = self._pass([prompt.pack.ids for prompt in prompts])
        for step in each_running(self._model, steps):
            # The whole vocabulary at this one position shows whether the labels matter at all.
            probabilities = step.logits.cpu().float().softmax(-1).numpy()
            hidden = step.hidden.cpu().float().numpy()
            for row, index in enumerate(step.prompts):
                favourite = self._tokenizer.decode([int(probabilities[row].argmax())])
                yield index, FirstToken(probabilities[row], hidden[row], favourite)

    def replies(self, requests: Sequence[tuple[Ids, Request]]) -> Iterator[tuple[int, list[int]]]:
        encode = self._pass.encode if isinstance(self._pass, T5Pass) else None
        replies = sample_replies(self._model, requests, 4 * self._token_budget, encode)
        return each_running(self._model, replies)


def load_model(checkpoint: Checkpoint, tokens: Tokens, device: str, precision: str) -> LoadedModel:
    with loading(checkpoint):
        loader = language_model_loader(_config(checkpoint))
    model = load_weights(checkpoint, loader, device, precision)
    if device == "cpu" and trie_pass.suits(model.config):
        use_stepped_attention(model)
    if (device, precision) == ("cpu", "bfloat16") and model.config.model_type in trie_pass.FAMILIES:
        to_mixed_bfloat16(model)
    return LoadedModel(model, tokens)


def load_weights(checkpoint: Checkpoint, loader: Any, device: str, precision: str) -> Any:
    if (device, precision) == ("cpu", "bfloat16"):
        warn_if_bfloat16_is_slow()
    folder = checkpoint.fetch(weights=True)
    with loading(checkpoint):
        model, report = loader.from_pretrained(
            folder,
            dtype=torch.bfloat16 if precision == "bfloat16" else torch.float32,
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
            **unpacking(checkpoint.config),
        )
        if report["missing_keys"]:
            raise ValueError(f"its files lack {min(report['missing_keys'])}")
    try:
        return model.requires_grad_(False).to(device)
    except (AssertionError, RuntimeError) as error:
        remedy = "Try --device cpu"
        if isinstance(error, torch.OutOfMemoryError) and precision == "float32":
            remedy += ", or --precision bfloat16, which takes half the memory"
        raise RunError(f"cannot use --device {device}: {first_line(error)}. {remedy}") from None


def load_tokens(checkpoint: Checkpoint) -> Tokens:
    folder = checkpoint.fetch(weights=False)
    with loading(checkpoint):
        config = _config(checkpoint)
        language_model_loader(config)  # an architecture that we cannot run is refused first
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            folder, model_max_length=10**9, trust_remote_code=False
        )
        # A model that also reads images may keep its template with its processor.
        template = folder / "chat_template.json"
        if not tokenizer.chat_template and template.exists():
            tokenizer.chat_template = json.loads(template.read_bytes())["chat_template"]
    return Tokens(tokenizer, config)


def _config(checkpoint: Checkpoint) -> Any:
    return transformers.AutoConfig.from_pretrained(checkpoint.folder, trust_remote_code=False)


def _fastest_pass(model: Any, token_budget: int) -> Pass | T5Pass:
    if model.config.model_type == "t5":
        return T5Pass(model, token_budget)
    if trie_pass.suits(model.config):
        return trie_pass.TriePass(model, token_budget)
    return PlainPass(model, token_budget)


@contextmanager
def loading(checkpoint: Checkpoint) -> Iterator[None]:
    """Silences transformers, and turns any failure to load into a `RunError`."""
    logging: Any = transformers.utils.logging
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda bar, args, options: bar(*args, **options | {"disable": 1}))
    try:
        yield
    except Exception as error:  # each architecture and file format raises its own kinds
        raise RunError(
            f"cannot load {checkpoint.name}: {first_line(error)}\n"
            "--model takes a causal, encoder-decoder or entailment model with safetensors weights"
        ) from None
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)
