"""Finding a model's files, and downloading them on first use."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from neithernor.errors import RunError

_FILES = ("*.json", "*.jinja", "*.model", "*.txt", "model*.safetensors")


@dataclass(frozen=True)
class Checkpoint:
    name: str
    """A hub name or a folder."""
    pinned: str | None = None
    """The hub commit to use, in place of the one on disk or the newest."""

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
        return Path(known).parent if isinstance(known, str) else self._download(_FILES[:-1])

    @cached_property
    def revision(self) -> str:
        if self.on_hub:
            return self.folder.name
        files = sorted(path for pattern in _FILES for path in self.folder.glob(pattern))
        stamps = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
        return hashlib.sha256(repr((self.folder.resolve(), stamps)).encode()).hexdigest()

    @cached_property
    def config(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / "config.json").read_bytes()))
        except (OSError, ValueError) as error:
            raise RunError(
                f"{self.name} has no readable config.json ({error}). Give --model a hub name or "
                "a folder saved by transformers"
            ) from None

    def fetch(self, *, weights: bool) -> Path:
        """The folder, with whatever an earlier download left out."""
        needed = ["tokenizer*.json", *(["model.safetensors"] if weights else [])]
        if self.on_hub and not all(any(self.folder.glob(pattern)) for pattern in needed):
            self._download(_FILES if weights else _FILES[:-1], self.revision)
        return self.folder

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
        except errors.GatedRepoError:
            raise RunError(
                f"{self.name} is gated. Accept its terms on huggingface.co and set HF_TOKEN"
            ) from None
        except errors.RepositoryNotFoundError:
            raise self._unknown() from None
        except Exception as error:  # the hub client lets several libraries' errors through
            raise RunError(
                f"could not download the model {self.name}: {str(error).strip().splitlines()[0]}\n"
                "Check its name, the network and the free disk space, or give --model a folder"
            ) from None

    def _unknown(self) -> RunError:
        return RunError(
            f"unknown model {self.name!r}: it is neither a folder nor a model on the Hugging Face "
            "hub. Check its spelling, or add --base-url if it is a server's model"
        )
