"""Every back end that a user can name, and how one is chosen. To add one, list it here."""

from neithernor.backends.local.saved import Classifier, OnnxModel, SavedModel, SavedSpec, TorchModel
from neithernor.backends.server.chat_server import ChatServer
from neithernor.backends.server.systemone import SystemOne

SERVERS = {kind.api: kind for kind in (ChatServer, SystemOne)}
SAVED_MODELS: tuple[type[SavedModel], ...] = (Classifier, OnnxModel, TorchModel)


def open_backend(spec: SavedSpec) -> SavedModel:
    """Opens the first of `SAVED_MODELS` that suits. Loads no weights."""
    kind = next(kind for kind in SAVED_MODELS if kind.suits(spec))
    return kind(spec)
