"""Models whose files are in a folder or on the hub."""

from abc import ABC, abstractmethod
from functools import cached_property

from neithernor.backends.base import Usage
from neithernor.backends.local.language_model import LanguageModel
from neithernor.backends.local.speller import PLAIN_TEXT
from neithernor.backends.local.tokens import TAG, SavedVocabulary, Tokens, read_vocabulary
from neithernor.backends.spec import SavedSpec
from neithernor.extras import require_extra


class SavedModel(ABC):
    """Knows a model's identity from its files, and loads it only when there is work."""

    def __init__(self, spec: SavedSpec) -> None:
        # Before any score is looked up: some were cached from folders that lacked a tokenizer.
        spec.checkpoint.require_tokenizer()
        self.name = spec.name
        self.checkpoint = spec.checkpoint
        self.device = spec.chosen_device
        self.precision = "float32" if spec.precision == "auto" else spec.precision
        self.usage = Usage()

    @property
    @abstractmethod
    def identity(self) -> tuple[str, ...]: ...

    @property
    def _arithmetic(self) -> str:
        """The precision as cache keys name it. A GPU rounds more to bfloat16 than a CPU does."""
        if self.precision == "bfloat16" and self.device != "cpu":
            return f"bfloat16-{self.device.partition(':')[0]}"
        return self.precision


class SavedLanguageModel(SavedModel, LanguageModel):
    @property
    def identity(self) -> tuple[str, ...]:
        return "local", self.checkpoint.revision, self._arithmetic

    @property
    def chats(self) -> bool:
        return not self.checkpoint.config.get("is_encoder_decoder", False)

    @property
    def reads_together(self) -> bool:
        return self._is_t5

    def as_read(self, text: str) -> str:
        """The form of `text` in a cache key. It differs only for text that release 0.1.0 misread.

        Loads no model, and for most texts no tokenizer.
        """
        if not PLAIN_TEXT.fullmatch(text) and (self._is_t5 or self._saved_vocabulary.has_gaps):
            text = self._tokens.spelt_out(text)
        if self._is_t5:
            return text
        unmarked = self._saved_vocabulary.unmarked
        return TAG.sub(lambda tag: f"{tag[0]}\0" if tag[0] in unmarked else tag[0], text)

    @property
    def _is_t5(self) -> bool:
        return self.checkpoint.config.get("model_type") == "t5"

    @cached_property
    def _saved_vocabulary(self) -> SavedVocabulary:
        return read_vocabulary(self.checkpoint.fetch(weights=False))

    @cached_property
    def _tokens(self) -> Tokens:
        if self._is_t5:
            from neithernor.backends.local.t5_tokenizer import load_t5_tokens

            if tokens := load_t5_tokens(self.checkpoint):
                return tokens
        require_extra("torch", f"the tokenizer of {self.name}")
        from neithernor.backends.torch.loaded import load_tokens

        return load_tokens(self.checkpoint)
