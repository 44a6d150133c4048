"""Text as a local model's tokens."""

import json
import re
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from neithernor.backends.labels import label_of
from neithernor.backends.local.speller import Speller
from neithernor.errors import RowError, RunError, TooLongError

# T5's positions are relative, so its stated window of 512 is nominal. docs/benchmarks.md shows
# how far its evidence holds.
T5_WINDOW = 1024
# Some chat templates print today's date, which would change every score at midnight.
TEMPLATE_DATE = date(2025, 1, 1)
# The shape of a control token, such as <think> or [INST], whether or not it is marked as one.
TAG = re.compile(r"<[^<>\s]+>|\[[^\[\]\s]+\]")
# Spares tokenizing a huge text once for each atom, only to refuse it.
_MOST_CHARACTERS_PER_TOKEN = 20


class SavedVocabulary(NamedTuple):
    has_gaps: bool
    """Whether a character can be unknown, as none can to a tokenizer that works on bytes."""
    unmarked: set[str]
    """Added tokens that are not marked as special, such as <think>."""


def read_vocabulary(folder: Path) -> SavedVocabulary:
    """Reads the tokenizer's file directly, since loading it would import transformers."""
    try:
        stored = json.loads((folder / "tokenizer.json").read_bytes())
        on_bytes = stored["model"].get("byte_fallback") or "ByteLevel" in str(stored["decoder"])
        unmarked = {token["content"] for token in stored["added_tokens"] if not token["special"]}
    except (OSError, ValueError, KeyError):
        return SavedVocabulary(
            True, set()
        )  # only the tokenizer itself can tell, or say what is wrong
    return SavedVocabulary(not on_bytes, unmarked)


def require_words(tokenizer: Any) -> None:
    """Refuses the tokenizer that transformers makes up when a model's vocabulary is missing."""
    ordinary = tokenizer.get_vocab().keys() - {*tokenizer.all_special_tokens}
    ordinary -= tokenizer.get_added_vocab().keys()
    if not any(character.isalpha() for token in ordinary for character in token):
        raise RunError(
            "the model's tokenizer has no vocabulary, so the model would never read the text. "
            "Save the tokenizer into the model's folder, with tokenizer.save_pretrained"
        )


class Tokens:
    def __init__(self, tokenizer: Any, config: Any) -> None:
        """`config` is transformers', or None for a T5."""
        require_words(tokenizer)
        self.tokenizer = tokenizer
        causal = config is not None and not config.is_encoder_decoder
        self._chats = causal and bool(tokenizer.chat_template)
        self._continues = causal and not self._chats
        self._speller = None if self._chats else Speller(tokenizer)
        if self._chats:
            tokenizer.chat_control_tokens = self._chat_controls()
        self._label_ids: dict[tuple[str, ...], list[list[int]]] = {}
        self.window: int = T5_WINDOW
        if config is not None and config.model_type != "t5":
            stated = getattr(config.get_text_config(), "max_position_embeddings", None)
            self.window = stated or 32_768

    def encode(self, text: str, *, reply: int = 0) -> list[int]:
        """The prompt's tokens, in which text that quotes a control token stays text."""
        ids: list[int]
        if len(text) > self.window * _MOST_CHARACTERS_PER_TOKEN:
            raise self._too_long(f"{len(text):,} characters")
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
            if self._speller:
                self._speller.check(text)
            text = self.spelt_out(text)
            ids = self._without_controls(f"{text}\nAnswer:" if self._continues else text)
        if len(ids) + reply > self.window:
            raise self._too_long(f"{len(ids) + reply:,} tokens")
        return ids

    def lost_in(self, text: str) -> str:
        return self._speller.lost_in(text) if self._speller else ""

    def of_text(self, text: str) -> list[int]:
        """The tokens of the start of a prompt that `encode` has accepted."""
        return self._without_controls(self.spelt_out(text))

    def spelt_out(self, text: str) -> str:
        may_fit = len(text) <= self.window * _MOST_CHARACTERS_PER_TOKEN
        return self._speller(text) if self._speller and may_fit else text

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

    def _chat_controls(self) -> list[str]:
        """The control tokens to escape. By default, transformers escapes only the template's."""
        template = self.tokenizer.get_chat_template()
        written = (token for token in self._added if token in template and token.strip())
        return [*(self.tokenizer.chat_control_tokens or written), *self._controls]

    @cached_property
    def _final_channel(self) -> list[int]:
        """gpt-oss opens its reply by naming a channel. Naming the final one skips its thinking."""
        if "<|channel|>final<|message|>" not in self._undated_template:
            return []
        return list(self.tokenizer.encode("<|channel|>final<|message|>", add_special_tokens=False))

    def _too_long(self, size: str) -> TooLongError:
        return TooLongError(
            f"the text makes a prompt of {size}, longer than the model's window of "
            f"{self.window:,} tokens. Shorten it, keep only a passage's most relevant "
            "--sentences 3, or use a --model with a longer window"
        )

    def _without_controls(self, text: str) -> list[int]:
        # `split_special_tokens` is not enough: T5's vocabulary has these as ordinary pieces too.
        for control in self._controls:
            text = text.replace(control, f"{control[0]} {control[1:]}")
        return list(self.tokenizer(text).input_ids)

    @cached_property
    def _controls(self) -> list[str]:
        tokens = [*self.tokenizer.all_special_tokens, *filter(TAG.fullmatch, self._added)]
        return [token for token in dict.fromkeys(tokens) if len(token) > 1]

    @property
    def _added(self) -> list[str]:
        return list(self.tokenizer.get_added_vocab())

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
