"""A premise and a hypothesis as a classifier's tokens."""

from collections.abc import Mapping
from typing import Any

from neithernor.backends.local.speller import Speller
from neithernor.backends.local.tokens import require_words
from neithernor.errors import TooLongError

Pair = dict[str, list[int]]
"""`input_ids`, and `token_type_ids` for a model that takes them."""

# These count positions from one past the padding token's id, so 514 places hold 512 tokens.
_OFFSET_FAMILIES = ("roberta", "camembert", "data2vec", "ibert", "longformer", "mpnet", "xmod")
_USUAL_WINDOW = 512
_NO_LIMIT = 10**6  # a tokenizer that states no maximum gives a huge one
_MOST_CHARACTERS_PER_TOKEN = 20


class PairTokens:
    def __init__(self, tokenizer: Any, config: Mapping[str, Any]) -> None:
        require_words(tokenizer)
        self._tokenizer = tokenizer
        self.speller = Speller(tokenizer)
        self._controls = {*tokenizer.all_special_ids} | {
            number for number, token in tokenizer.added_tokens_decoder.items() if token.special
        }
        self.window = _window(config, tokenizer.model_max_length)

    def encode(self, premise: str, hypothesis: str) -> Pair:
        characters = len(premise) + len(hypothesis)
        if characters > self.window * _MOST_CHARACTERS_PER_TOKEN:
            raise self._too_long(f"{characters:,} characters")
        # As a batch of one, since a lone empty hypothesis would be taken for no second text.
        encoded = self._tokenizer(
            [self._as_text(premise)],
            [self._as_text(hypothesis)],
            return_attention_mask=False,
            verbose=False,
        )
        pair = {name: rows[0] for name, rows in encoded.items()}
        if len(pair["input_ids"]) > self.window:
            raise self._too_long(f"{len(pair['input_ids']):,} tokens")
        return pair

    def _as_text(self, text: str) -> str:
        """Spells the text out, and breaks up whatever would be read as a control token."""
        self.speller.check(text)
        text = self.speller(text)
        # `split_special_tokens` is not enough: some vocabularies have these as ordinary pieces too.
        encoded = self._tokenizer(
            text, add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )
        unknown, written = self._tokenizer.unk_token_id, self._tokenizer.unk_token
        cuts = []
        for token, (start, end) in zip(encoded.input_ids, encoded.offset_mapping, strict=True):
            if token not in self._controls:
                continue
            quoted = text[start:end].rstrip()
            if token != unknown or quoted.strip() == written:
                cuts.append(start + len(quoted) - 1)
        return " ".join(text[a:b] for a, b in zip([0, *cuts], [*cuts, len(text)], strict=True))

    def _too_long(self, size: str) -> TooLongError:
        return TooLongError(
            f"the text and the statement make {size}, longer than the model's window of "
            f"{self.window:,} tokens. Shorten the text, keep only a passage's most relevant "
            "--sentences 3, or use a --model with a longer window"
        )


def _window(config: Mapping[str, Any], tokenizer_limit: int) -> int:
    positions = config.get("max_position_embeddings") or config.get("n_positions") or 0
    if any(family in config.get("model_type", "") for family in _OFFSET_FAMILIES):
        positions -= config.get("pad_token_id", 1) + 1
    stated = [int(limit) for limit in (positions, tokenizer_limit) if 0 < limit < _NO_LIMIT]
    return min(stated, default=_USUAL_WINDOW)
