"""Turns text into a local model's tokens. Text that quotes a control token stays text."""

import json
import re
from datetime import date
from functools import cached_property
from typing import Any

from neithernor.backends.checkpoint import Checkpoint
from neithernor.backends.labels import label_of
from neithernor.backends.local.speller import Speller
from neithernor.errors import RowError, RunError, TooLongError, first_line

Pair = dict[str, list[int]]
"""`input_ids`, and `token_type_ids` for a model that takes them."""

# T5's positions are relative, so its stated window of 512 is nominal. docs/benchmarks.md shows
# how far its evidence holds.
T5_WINDOW = 1024
# Some chat templates print today's date, which would change every score at midnight.
TEMPLATE_DATE = date(2025, 1, 1)
# The shape of a control token, such as <think> or [INST], whether or not it is marked as one.
TAG = re.compile(r"<[^<>\s]+>|\[[^\[\]\s]+\]")
# Spares tokenizing a huge text once for each atom, only to refuse it.
_MOST_CHARACTERS_PER_TOKEN = 20
# These count positions from one past the padding token's id, so 514 places hold 512 tokens.
_OFFSET_FAMILIES = ("roberta", "camembert", "data2vec", "ibert", "longformer", "mpnet", "xmod")
_USUAL_PAIR_WINDOW = 512
_NO_LIMIT = 10**6  # a tokenizer that states no maximum gives a huge one


class BaseTokens:
    """A model's tokenizer, and the most tokens that the model can read."""

    def __init__(self, tokenizer: Any, window: int) -> None:
        self.tokenizer = tokenizer
        self._window = window
        self._most_characters = window * _MOST_CHARACTERS_PER_TOKEN
        # Transformers makes a tokenizer up when a model's vocabulary is missing.
        ordinary = tokenizer.get_vocab().keys() - {*tokenizer.all_special_tokens}
        ordinary -= tokenizer.get_added_vocab().keys()
        if not any(character.isalpha() for token in ordinary for character in token):
            raise RunError(
                "the model's tokenizer has no vocabulary, so the model would never read the text. "
                "Save the tokenizer into the model's folder, with tokenizer.save_pretrained"
            )
        self.speller = Speller(tokenizer)

    def _check_length(self, length: int, limit: int, unit: str) -> None:
        if length > limit:
            raise TooLongError(
                f"the text makes a prompt of {length:,} {unit}, longer than the model's window of "
                f"{self._window:,} tokens. Shorten it, keep only a passage's most relevant "
                "--sentences 3, or use a --model with a longer window"
            )


class Tokens(BaseTokens):
    """Prompts and labels for a language model."""

    def __init__(self, tokenizer: Any, config: Any) -> None:
        """`config` is transformers', or None for a T5."""
        window = T5_WINDOW
        if config is not None and config.model_type != "t5":
            window = getattr(config.get_text_config(), "max_position_embeddings", None) or 32_768
        super().__init__(tokenizer, window)
        tokenizer.model_max_length = 10**9  # or it warns of prompts that the window allows
        self._is_causal = config is not None and not config.is_encoder_decoder
        self._chats = self._is_causal and bool(tokenizer.chat_template)
        self._label_ids: dict[tuple[str, ...], list[list[int]]] = {}
        added = list(tokenizer.get_added_vocab())
        controls = [*tokenizer.all_special_tokens, *filter(TAG.fullmatch, added)]
        self._controls = [token for token in dict.fromkeys(controls) if len(token) > 1]
        if self._chats:
            # By default, transformers escapes only the control tokens that the template writes.
            template = tokenizer.get_chat_template()
            written = [token for token in added if token in template and token.strip()]
            usual = tokenizer.chat_control_tokens or written
            tokenizer.chat_control_tokens = [*usual, *self._controls]

    def encode(self, text: str, *, reply: int = 0) -> list[int]:
        """The prompt's tokens. They must leave room in the window for `reply` more."""
        self._check_length(len(text), self._most_characters, "characters")
        ids: list[int]
        if self._chats:
            ids = self.tokenizer.apply_chat_template(
                [{"role": "user", "content": text}],
                add_generation_prompt=True,
                sanitize_control_tokens=True,
                return_dict=False,
                enable_thinking=False,
                chat_template=self._undated_template,
            )
            ids += self._final_channel
        else:
            self.speller.check(text)
            ids = self.of_text(text, "\nAnswer:" if self._is_causal else "")
        self._check_length(len(ids) + reply, self._window, "tokens")
        return ids

    def of_text(self, text: str, ending: str = "") -> list[int]:
        """The tokens of a text, spelt out, with no template and no checks."""
        text = self.spelt_out(text) + ending
        # `split_special_tokens` is not enough: T5's vocabulary has these as ordinary pieces too.
        for control in self._controls:
            text = text.replace(control, f"{control[0]} {control[1:]}")
        return list(self.tokenizer.encode(text))

    def spelt_out(self, text: str) -> str:
        return text if self._chats or len(text) > self._most_characters else self.speller(text)

    @cached_property
    def _undated_template(self) -> str:
        """The chat template, with `strftime_now` replaced by a macro that gives a fixed date."""
        template: str = self.tokenizer.get_chat_template()
        if "strftime_now" not in template:
            return template
        codes = sorted(set(re.findall(r"(?<!{)%-?[A-Za-z]", template)))
        fixed = "".join(f" | replace({code!r}, {TEMPLATE_DATE.strftime(code)!r})" for code in codes)
        macro = "{% macro strftime_now(format) %}{{ format" + fixed + " }}{% endmacro %}\n"
        return macro + template

    @cached_property
    def _final_channel(self) -> list[int]:
        """gpt-oss opens its reply by naming a channel. Naming the final one skips its thinking."""
        if "<|channel|>final<|message|>" not in self._undated_template:
            return []
        return list(self.tokenizer.encode("<|channel|>final<|message|>", add_special_tokens=False))

    def label_ids(self, labels: tuple[str, ...]) -> list[list[int]]:
        """For each label, every first token that means it and no other."""
        if labels not in self._label_ids:
            self._label_ids[labels] = [self._first_tokens(label, labels) for label in labels]
        return self._label_ids[labels]

    def _first_tokens(self, label: str, labels: tuple[str, ...]) -> list[int]:
        found = set(self._spellings.get(label_of(label), ()))
        # A label may take several tokens, as "False" does in T5's vocabulary.
        first = self.tokenizer.tokenize(label)[0]
        if [one for one in labels if label_of(one).startswith(label_of(first))] == [label]:
            found.add(self.tokenizer.convert_tokens_to_ids(first))
        if not found:
            raise RowError(
                f"the model has no first token that tells {label!r} from the other labels. "
                "Try another --elicit"
            )
        return sorted(found)

    @cached_property
    def _spellings(self) -> dict[str, list[int]]:
        spellings: dict[str, list[int]] = {}
        for token, number in sorted(self.tokenizer.get_vocab().items()):
            spellings.setdefault(label_of(token), []).append(number)
        return spellings


class PairTokens(BaseTokens):
    """A premise and a hypothesis for a classifier."""

    def __init__(self, tokenizer: Any, config: dict[str, Any]) -> None:
        positions = config.get("max_position_embeddings") or config.get("n_positions") or 0
        if any(family in config.get("model_type", "") for family in _OFFSET_FAMILIES):
            positions -= config.get("pad_token_id", 1) + 1
        stated = [int(n) for n in (positions, tokenizer.model_max_length) if 0 < n < _NO_LIMIT]
        super().__init__(tokenizer, min(stated, default=_USUAL_PAIR_WINDOW))
        special = (number for number, one in tokenizer.added_tokens_decoder.items() if one.special)
        self._controls = {*tokenizer.all_special_ids, *special}

    def encode(self, premise: str, hypothesis: str) -> Pair:
        self._check_length(len(premise) + len(hypothesis), self._most_characters, "characters")
        # As a batch of one, since a lone empty hypothesis would be taken for no second text.
        batch = [(self._as_text(premise), self._as_text(hypothesis))]
        encoded = self.tokenizer(batch, return_attention_mask=False, verbose=False)
        pair = {name: rows[0] for name, rows in encoded.items()}
        self._check_length(len(pair["input_ids"]), self._window, "tokens")
        return pair

    def _as_text(self, text: str) -> str:
        """Spells the text out, and breaks up whatever would be read as a control token."""
        self.speller.check(text)
        text = self.speller(text)
        # `split_special_tokens` is not enough: some vocabularies have these as ordinary pieces too.
        encoded = self.tokenizer(
            text, add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )
        unknown, written = self.tokenizer.unk_token_id, self.tokenizer.unk_token
        cuts = []
        for token, (start, end) in zip(encoded.input_ids, encoded.offset_mapping, strict=True):
            if token not in self._controls:
                continue
            quoted = text[start:end].rstrip()
            if token != unknown or quoted.strip() == written:
                cuts.append(start + len(quoted) - 1)
        return " ".join(text[a:b] for a, b in zip([0, *cuts], [*cuts, len(text)], strict=True))


class T5Tokenizer:
    """Stands in for transformers' class of this name, which takes seconds to import."""

    def __init__(self, stored: dict[str, Any]) -> None:
        from tokenizers import Tokenizer

        # Transformers keeps only the character map of the file's steps, and splits at any space.
        steps = (stored["normalizer"] or {}).get("normalizers", [stored["normalizer"]])
        maps = [step for step in steps if step and step["type"] == "Precompiled"]
        spaces = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"}
        split = {"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"}, spaces]}
        stored |= {"normalizer": maps[0] if maps else None, "pre_tokenizer": split}
        stored |= {"truncation": None, "padding": None}
        self._tokenizer = Tokenizer.from_str(json.dumps(stored))
        self.unk_token_id: int = stored["model"]["unk_id"]
        added = stored["added_tokens"]
        self.all_special_tokens = [one["content"] for one in added if one["special"]]
        self.get_vocab = self._tokenizer.get_vocab
        self.convert_tokens_to_ids = self._tokenizer.token_to_id

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text).ids)

    def tokenize(self, text: str) -> list[str]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).tokens)

    def get_added_vocab(self) -> dict[str, int]:
        added = self._tokenizer.get_added_tokens_decoder()
        return {token.content: number for number, token in added.items()}

    def decode(self, ids: list[int], *, skip_special_tokens: bool = False) -> str:
        return str(self._tokenizer.decode(ids, skip_special_tokens=skip_special_tokens))


def load_t5_tokens(checkpoint: Checkpoint) -> Tokens | None:
    """Loads a T5's tokenizer. Returns None for another kind, or if a file is missing."""
    if checkpoint.config.get("model_type") != "t5":
        return None
    folder = checkpoint.fetch(weights=False)
    settings, tokenizer = folder / "tokenizer_config.json", folder / "tokenizer.json"
    if not (settings.exists() and tokenizer.exists()):
        return None
    try:
        kind = json.loads(settings.read_bytes()).get("tokenizer_class")
        if kind not in ("T5Tokenizer", "T5TokenizerFast"):
            return None
        return Tokens(T5Tokenizer(json.loads(tokenizer.read_bytes())), None)
    except Exception as error:  # the tokenizers library raises no narrower kind
        raise RunError(
            f"cannot load the tokenizer of {checkpoint.name}: {first_line(error)}. "
            "Download or copy its files again"
        ) from None
