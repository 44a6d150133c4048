"""Finds a model's files, and downloads them on first use."""

import fnmatch
import hashlib
import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from neithernor.errors import RunError, first_line

FOLDER_PIN = "weights-"
_SAMPLES = 1024
_WEIGHTS = "model*.safetensors"
_SMALL_FILES = ("*.json", "*.jinja", "*.model", "*.txt")
_FILES = (*_SMALL_FILES, _WEIGHTS)
_TOKENIZER_FILES = ("tokenizer*.json", "tekken.json", "vocab.*", "*.model")


@dataclass(frozen=True)
class Checkpoint:
    name: str
    """A hub name or a folder."""
    pinned: str | None = None
    """The `pin` that the model must have."""
    remedy: str | None = None
    """What to do when it cannot be had, for a model that the user did not choose."""
    needs: tuple[str, ...] = ("config.json", "tokenizer*.json", "chat_template.*")
    """The files besides the weights that it cannot do without, if its repository has them."""

    def __post_init__(self) -> None:
        pinned = self.pinned or ""
        if pinned.startswith(FOLDER_PIN) and (self.on_hub or self.pin != pinned):
            raise RunError(
                f"{self.name} does not hold the weights that the profile was fitted with. "
                "Give --model the folder that does, or fit the profile again"
            )

    @property
    def on_hub(self) -> bool:
        return not Path(self.name).is_dir()

    @cached_property
    def folder(self) -> Path:
        """Where the configuration and tokenizer are. The weights may still be to come."""
        if not self.on_hub:
            return Path(self.name)
        from huggingface_hub import try_to_load_from_cache

        try:
            known = try_to_load_from_cache(self.name, "config.json", revision=self.pinned)
        except ValueError:
            raise self._unknown() from None
        return Path(known).parent if isinstance(known, str) else self._download(_SMALL_FILES)

    @cached_property
    def revision(self) -> str:
        if self.on_hub:
            commit = re.fullmatch("[0-9a-f]{40}", self.pinned or "")
            return commit[0] if commit else self.folder.name
        files = sorted(path for pattern in _FILES for path in self.folder.glob(pattern))
        stamps = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
        return hashlib.sha256(repr((self.folder.resolve(), stamps)).encode()).hexdigest()

    @cached_property
    def config(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / "config.json").read_bytes()))
        except (OSError, ValueError) as error:
            raise RunError(
                f"{self.name} has no readable config.json ({error}). "
                + (self.remedy or "Give --model a hub name or a folder saved by transformers")
            ) from None

    @cached_property
    def pin(self) -> str:
        """What a profile keeps: the hub commit, or a sample of the weights that survives a copy."""
        if self.on_hub:
            return self.revision
        digest = hashlib.sha256()
        for path in sorted(self.folder.glob(_WEIGHTS)):
            size = path.stat().st_size
            with path.open("rb") as file:
                for offset in range(0, size, size // _SAMPLES + 1):
                    file.seek(offset)
                    digest.update(file.read(256))
        return FOLDER_PIN + digest.hexdigest()[:40]

    def require_tokenizer(self) -> None:
        if self.on_hub or any(any(self.folder.glob(pattern)) for pattern in _TOKENIZER_FILES):
            return
        raise RunError(
            f"{self.name} has no tokenizer files, so the model would never read the text. "
            "Save the tokenizer into that folder, with tokenizer.save_pretrained"
        )

    def fetch(self, *, weights: bool) -> Path:
        """Returns the folder, after downloading whatever an earlier download left out."""
        if self.on_hub and not self._is_complete(weights=weights):
            self._download(_FILES if weights else _SMALL_FILES, self.revision)
        return self.folder

    def _is_complete(self, *, weights: bool) -> bool:
        """Whether the files that loading reads are here. Other tools download only those."""
        from huggingface_hub import errors, get_cached_repo_tree

        try:
            tree = get_cached_repo_tree(self.name, revision=self.revision)
        except errors.CachedRepoTreeNotFoundError:
            return False
        listed = [file.path for file in tree if "/" not in file.path]
        needs = [*self.needs] if "tokenizer.json" in listed else [*_SMALL_FILES]
        if weights and "model.safetensors" in listed:
            needs.append("model.safetensors")
        elif weights:
            needs += ["model.safetensors.index.json", _WEIGHTS]
        names = (name for pattern in needs for name in fnmatch.filter(listed, pattern))
        return all((self.folder / name).exists() for name in names)

    def _download(self, files: tuple[str, ...], revision: str | None = None) -> Path:
        from huggingface_hub import errors, snapshot_download

        try:
            return Path(
                snapshot_download(
                    self.name,
                    revision=revision or self.pinned,
                    allow_patterns=list(files),
                    ignore_patterns=["*/*"],
                )
            )
        except Exception as error:  # the hub client lets several libraries' errors through
            if isinstance(error, errors.GatedRepoError):
                raise RunError(
                    f"{self.name} is gated. Accept its terms on huggingface.co and set HF_TOKEN"
                ) from None
            if isinstance(error, errors.RepositoryNotFoundError) and not self.remedy:
                raise self._unknown() from None
            remedy = self.remedy or (
                "Check its name, the network and the free disk space, or give --model a folder"
            )
            if "certificate" in str(error).lower():
                remedy = (
                    "If your company signs the hub's certificate, name its CA bundle in "
                    "SSL_CERT_FILE. Downloads do not read REQUESTS_CA_BUNDLE"
                )
            raise RunError(
                f"could not download the model {self.name}: {first_line(error)}\n{remedy}"
            ) from None

    def _unknown(self) -> RunError:
        return RunError(
            f"unknown model {self.name!r}: it is neither a folder nor a model on the Hugging Face "
            "hub. Check its spelling, set HF_TOKEN if it is private, or add --base-url if it is "
            "a server's model"
        )
