"""Text as a local model's tokens."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property
from typing import Any

from neithernor.backends.labels import label_of
from neithernor.errors import RowError, TooLongError

# T5's positions are relative, so its stated window of 512 is nominal. docs/benchmarks.md shows
# how far its evidence holds.
T5_WINDOW = 1024
# Some chat templates print today's date, which would change every score at midnight.
TEMPLATE_DATE = date(2025, 1, 1)


class Tokens:
    def __init__(self, tokenizer: Any, config: Any) -> None:
        self.tokenizer = tokenizer
        self._chats = bool(tokenizer.chat_template) and not config.is_encoder_decoder
        self._continues = not self._chats and not config.is_encoder_decoder
        stated = getattr(config.get_text_config(), "max_position_embeddings", None)
        self.window: int = T5_WINDOW if config.model_type == "t5" else stated or 32_768

    def encode(self, text: str, *, reply: int = 0) -> list[int]:
        """The prompt's tokens, in which text that quotes a control token stays text."""
        ids: list[int]
        if self._chats:
            ids = self.tokenizer.apply_chat_template(
                [{"role": "user", "content": text}],
                add_generation_prompt=True,
                sanitize_control_tokens=True,
                return_dict=False,
                enable_thinking=False,
                strftime_now=TEMPLATE_DATE.strftime,
            )
        else:
            ids = self._without_controls(f"{text}\nAnswer:" if self._continues else text)
        if len(ids) + reply > self.window:
            raise TooLongError(
                f"the text makes a prompt of {len(ids) + reply:,} tokens, longer than the model's "
                f"window of {self.window:,}. Shorten it, or use a --model with a longer window"
            )
        return ids

    def _without_controls(self, text: str) -> list[int]:
        # `split_special_tokens` is not enough: T5's vocabulary has these as ordinary pieces too.
        for control in self._controls:
            text = text.replace(control, f"{control[0]} {control[1:]}")
        return list(self.tokenizer(text).input_ids)

    @cached_property
    def _controls(self) -> list[str]:
        return [token for token in self.tokenizer.all_special_tokens if len(token) > 1]

    def label_ids(self, labels: Sequence[str]) -> list[list[int]]:
        """For each label, every token that spells it."""
        found = [self._spellings.get(label_of(label)) for label in labels]
        if None in found:
            raise RowError(
                f"the model has no single token for {labels[found.index(None)]!r}. "
                "Try another --elicit"
            )
        return [ids for ids in found if ids]

    @cached_property
    def _spellings(self) -> dict[str, list[int]]:
        spellings: dict[str, list[int]] = {}
        for token, number in sorted(self.tokenizer.get_vocab().items()):
            spellings.setdefault(label_of(token), []).append(number)
        return spellings
