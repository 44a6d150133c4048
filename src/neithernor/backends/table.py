"""Every back end, and how one is chosen. To add one, give it a folder and a row here."""

from collections.abc import Callable
from typing import Any, NamedTuple

from neithernor.backends.base import Backend
from neithernor.backends.onnx.model import OnnxModel, is_convertible
from neithernor.backends.server.base import Server
from neithernor.backends.server.chat_server import ChatServer
from neithernor.backends.server.systemone import SystemOne
from neithernor.backends.spec import MemorySpec, SavedSpec, ServerSpec, Spec
from neithernor.backends.torch.classifier import Classifier, is_classifier
from neithernor.backends.torch.model import TorchModel
from neithernor.extras import Extra, require_extra


class BackendEntry(NamedTuple):
    name: str
    takes: type[Spec]
    suits: Callable[[Any], bool]
    """Whether it is the one for a spec of the type that it `takes`."""
    open: Callable[[Any], Backend]
    """Loads no weights and sends nothing."""
    extra: Extra | None = None


def _server(kind: type[Server]) -> BackendEntry:
    def open_server(spec: ServerSpec) -> Any:
        return kind(spec.base_url, spec.name, spec.concurrency, spec.timeout, spec.api_key_env)

    return BackendEntry(kind.api, ServerSpec, lambda spec: spec.api == kind.api, open_server)


def _open_in_memory(spec: MemorySpec) -> Backend:
    from neithernor.backends.torch.in_memory import in_memory

    return in_memory(spec.model, spec.tokenizer)


def _classifies(spec: SavedSpec) -> bool:
    return is_classifier(spec.checkpoint.config)


# The first that suits is used.
BACKENDS = (
    _server(ChatServer),
    _server(SystemOne),
    BackendEntry("a model in memory", MemorySpec, lambda _: True, _open_in_memory, "torch"),
    BackendEntry("an entailment model", SavedSpec, _classifies, Classifier, "torch"),
    BackendEntry("FLAN-T5 in int8", SavedSpec, is_convertible, OnnxModel),
    BackendEntry(
        "a local model, other than FLAN-T5 in int8 on a CPU,",
        SavedSpec,
        lambda _: True,
        TorchModel,
        "torch",
    ),
)


def open_backend(spec: Spec) -> Backend:
    entry = next(one for one in BACKENDS if isinstance(spec, one.takes) and one.suits(spec))
    if entry.extra:
        require_extra(entry.extra, entry.name)
    return entry.open(spec)
