"""The small real models that tests download, and a short way to open one."""

from neithernor.backends.local.saved import SavedSpec
from neithernor.backends.table import open_backend

T5 = "google/flan-t5-small"
CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"
ENTAILMENT = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"


def local_model(name, **settings):
    return open_backend(SavedSpec(name, **settings))
