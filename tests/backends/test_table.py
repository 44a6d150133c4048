"""Which back end, device and precision a model gets."""

import pytest
import torch
from models import CHAT, ENTAILMENT, T5, local_model
from tiny_models import causal

from neithernor import extras
from neithernor.backends import hardware
from neithernor.backends.torch.running import running
from neithernor.errors import RunError


@pytest.mark.parametrize(
    ("name", "settings", "kind"),
    [
        (T5, {"device": "cpu"}, "OnnxModel"),
        (T5, {"device": "cpu", "precision": "float32"}, "TorchModel"),
        (T5, {"device": "cuda"}, "TorchModel"),
        (CHAT, {}, "TorchModel"),
        (ENTAILMENT, {}, "Classifier"),
    ],
)
def test_only_the_converted_model_opens_without_the_extra(name, settings, kind, monkeypatch):
    model = local_model(name, **settings)
    assert type(model).__name__ == kind
    assert model.is_entailment == (name == ENTAILMENT)
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    if kind == "OnnxModel":
        assert local_model(name).identity == model.identity
    else:
        with pytest.raises(RunError, match=r"pip install 'neithernor\[torch\]'"):
            local_model(name, **settings)


@pytest.mark.parametrize("name", [T5, CHAT, ENTAILMENT])
def test_a_gpu_defaults_to_float32_and_has_its_own_key_for_bfloat16(name):
    assert local_model(name, device="cuda").precision == "float32"
    cpu, first, second = (
        local_model(name, device=device, precision="bfloat16").identity
        for device in ("cpu", "cuda", "cuda:1")
    )
    assert cpu[-1] == "bfloat16"
    assert cpu != first == second


def test_a_gpu_that_cannot_compute_gives_way_to_the_cpu(monkeypatch):
    monkeypatch.setattr(hardware, "_may_have_gpu", lambda: True)
    # Like a GPU that has no kernels, this device holds tensors and gives no result.
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("meta"))
    with pytest.warns(UserWarning, match="cannot use the GPU"):
        assert hardware.best_device() == "cpu"


def test_a_failure_on_a_named_gpu_advises_the_cpu():
    def fail(_):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    with pytest.raises(RunError, match="--device cpu"):
        next(running(causal("llama").to("meta"), map(fail, [1])))
