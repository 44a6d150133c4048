"""A model's files as people and other tools leave them."""

import os
import shutil
import ssl
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest
import trustme
from models import T5, local_model
from tiny_models import causal, classifier
from transformers import AutoTokenizer

from neithernor.backends.base import Prompt
from neithernor.backends.checkpoint import Checkpoint
from neithernor.backends.onnx import embedder
from neithernor.backends.torch.in_memory import in_memory
from neithernor.errors import RunError

PROMPT = Prompt("Good.\n", "Is this review positive? Answer yes or no.", ("yes", "no"))


def score(model):
    ((_, judgement),) = model.score([PROMPT])
    return judgement.probabilities[0]


def copy_of_t5(folder, *names):
    source = Checkpoint(T5).fetch(weights=True)
    for name in ("config.json", "model.safetensors", *names):
        shutil.copy(source / name, folder)
    return str(folder)


@pytest.mark.parametrize("family", ["bert", "roberta", "deberta-v2", "bart", "gpt2", "t5"])
def test_a_model_without_its_vocabulary_is_refused(tmp_path, family):
    if family == "t5":
        copy_of_t5(tmp_path)
    else:
        (causal if family == "gpt2" else classifier)(family).save_pretrained(tmp_path)
    with pytest.raises(RunError, match=r"no tokenizer files.*save_pretrained"):
        local_model(str(tmp_path))
    (tmp_path / "tokenizer_config.json").write_text("{}")
    with pytest.raises(RunError, match=r"no vocabulary.*save_pretrained"):
        score(local_model(str(tmp_path)))


def test_an_empty_tokenizer_in_memory_is_refused(tmp_path):
    model = classifier("roberta")
    model.save_pretrained(tmp_path)
    with pytest.raises(RunError, match="no vocabulary"):
        score(in_memory(model, AutoTokenizer.from_pretrained(tmp_path)))


def test_a_sentencepiece_file_serves_as_the_tokenizer(tmp_path):
    folder = copy_of_t5(tmp_path, "spiece.model", "tokenizer_config.json")
    found, wanted = (local_model(name, device="cpu", precision="float32") for name in (folder, T5))
    assert score(found) == pytest.approx(score(wanted), abs=1e-5)


@pytest.fixture
def offline_with(tmp_path, monkeypatch):
    """Leaves the cache that `hf download NAME FILES` does, and then goes offline."""

    def keep(checkpoint, *names):
        source = checkpoint.fetch(weights=True)
        repository = source.parents[1]
        copy = tmp_path / "hub" / repository.name
        shutil.copytree(repository, copy, ignore=shutil.ignore_patterns("blobs", "snapshots"))
        folder = copy / "snapshots" / source.name
        folder.mkdir(parents=True)
        for name in names:
            (folder / name).symlink_to((source / name).resolve())
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(copy.parent))
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        listed = huggingface_hub.get_cached_repo_tree(checkpoint.name, revision=source.name)
        assert len(listed) > len(names)

    return keep


def test_offline_the_embedder_needs_only_the_files_that_its_message_names(
    offline_with, monkeypatch
):
    monkeypatch.delenv("NEITHERNOR_MODELS")
    checkpoint = embedder.Embedder().checkpoint
    offline_with(checkpoint, *checkpoint.remedy.split(embedder.NAME)[1].split("--")[0].split())
    assert embedder.Embedder()(["a text"]).shape == (1, embedder.WIDTH)


def test_offline_a_model_needs_only_the_files_that_it_reads(offline_with):
    wanted = score(local_model(T5, device="cpu", precision="float32"))
    names = "config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"
    offline_with(Checkpoint(T5), *names)
    assert score(local_model(T5, device="cpu", precision="float32")) == pytest.approx(wanted)


def test_offline_a_model_that_lacks_a_needed_file_is_refused(offline_with):
    offline_with(Checkpoint(T5), "config.json", "tokenizer.json", "model.safetensors")
    with pytest.raises(RunError, match="could not download"):
        score(local_model(T5, device="cpu"))


class PrivateRepository(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(401)
        self.send_header("X-Error-Code", "RepoNotFound")
        self.end_headers()


@contextmanager
def company_hub(authority):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with ThreadingHTTPServer(("127.0.0.1", 0), PrivateRepository) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"https://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("trusted_by", "advice"),
    [("REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"), ("SSL_CERT_FILE", "HF_TOKEN")],
)
def test_a_failed_download_names_the_variable_that_helps(tmp_path, trusted_by, advice):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    command = [sys.executable, "-m", "neithernor", "ask", "Which?", "a", "b", "--model", "our/own"]
    env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    with company_hub(authority) as url:
        env |= {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path), "no_proxy": "127.0.0.1"}
        env[trusted_by] = str(tmp_path / "ca.pem")
        done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 2
    assert advice in done.stderr
