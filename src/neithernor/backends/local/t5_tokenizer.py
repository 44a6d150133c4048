"""T5's tokenizer without transformers, which takes seconds to import."""

import json
from pathlib import Path
from typing import NamedTuple

from tokenizers import Tokenizer

from neithernor.backends.checkpoint import Checkpoint
from neithernor.backends.local.tokens import Tokens
from neithernor.errors import RunError, first_line


def load_t5_tokens(checkpoint: Checkpoint) -> Tokens | None:
    """Loads a T5 tokenizer. Returns None for another kind, or if a file is missing."""
    folder = checkpoint.fetch(weights=False)
    settings, tokenizer = folder / "tokenizer_config.json", folder / "tokenizer.json"
    if not (settings.exists() and tokenizer.exists()):
        return None
    try:
        kind = json.loads(settings.read_bytes()).get("tokenizer_class")
        if kind not in ("T5Tokenizer", "T5TokenizerFast"):
            return None
        return Tokens(T5Tokenizer(tokenizer), None)
    except Exception as error:  # the tokenizers library raises no narrower kind
        raise RunError(
            f"cannot load the tokenizer of {checkpoint.name}: {first_line(error)}. "
            "Download or copy its files again"
        ) from None


class Encoded(NamedTuple):
    input_ids: list[int]


class T5Tokenizer:
    """As much of transformers' class of this name as `Tokens` uses, giving the same ids."""

    def __init__(self, path: Path) -> None:
        stored = json.loads(path.read_bytes())
        # Transformers keeps only the character map of the file's steps, and splits at any space.
        steps = (stored["normalizer"] or {}).get("normalizers", [stored["normalizer"]])
        maps = [step for step in steps if step and step["type"] == "Precompiled"]
        spaces = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"}
        split = {"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"}, spaces]}
        stored |= {"normalizer": maps[0] if maps else None, "pre_tokenizer": split}
        stored |= {"truncation": None, "padding": None}
        self._tokenizer = Tokenizer.from_str(json.dumps(stored))
        self.unk_token_id: int = stored["model"]["unk_id"]
        self.all_special_tokens = [
            one["content"] for one in stored["added_tokens"] if one["special"]
        ]

    def __call__(self, text: str) -> Encoded:
        return Encoded(self._tokenizer.encode(text).ids)

    def tokenize(self, text: str) -> list[str]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).tokens)

    def convert_tokens_to_ids(self, token: str) -> int | None:
        number: int | None = self._tokenizer.token_to_id(token)
        return number

    def get_vocab(self) -> dict[str, int]:
        return dict(self._tokenizer.get_vocab())

    def get_added_vocab(self) -> dict[str, int]:
        added = self._tokenizer.get_added_tokens_decoder()
        return {token.content: number for number, token in added.items()}

    def decode(self, ids: list[int], *, skip_special_tokens: bool = False) -> str:
        return str(self._tokenizer.decode(ids, skip_special_tokens=skip_special_tokens))
