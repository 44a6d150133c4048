"""A loopback server that speaks the chat and System One APIs, and plays their faults.

    with MockServer() as server:
        server.score = lambda text: 0.9 if "Paris" in text else 0.1
        server.fault = lambda call: failure(500) if "Lyon" in call.text else None
        ChatServer(server.url, server.models[0])

For benchmarks, `python tests/mock_server.py [--port N] [--delay SECONDS]` prints its URL.
"""

import argparse
import contextlib
import json
import math
import socket
import socketserver
import threading
import zlib
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from neithernor.backends.server.base import TRIAL

HANG = "hang"
DROP = "drop"


@dataclass
class Call:
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        """All the prompt text in the request."""
        if "messages" in self.body:
            return self.body["messages"][-1]["content"]
        questions = self.body.get("questions", {}).values()
        return self.body.get("state", "") + "\n".join(q["instructions"] for q in questions)

    @property
    def is_trial(self):
        return not self.body or self.text in (TRIAL.text, TRIAL.text * 2)


@dataclass
class Reply:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def failure(status, message="something broke", headers=None, **details):
    """An error reply. Unless `headers` say otherwise, it asks for a retry after a millisecond."""
    headers = {"retry-after-ms": "1"} if headers is None else headers
    return Reply({"error": {"message": message, **details}}, status, headers)


def completion(top=None, text="A", prompt_tokens=20, **more):
    """A chat reply. `top` pairs tokens with log-probabilities."""
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "logprobs": None}
    if top is not None:
        entries = [{"token": token, "logprob": logprob} for token, logprob in top]
        choice["logprobs"] = {"content": [{"token": text, "top_logprobs": entries}]}
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 1}
    return Reply({"choices": [choice | more], "usage": usage})


def default_score(text):
    """Between 0.02 and 0.98, and the same for the same text."""
    return 0.02 + 0.96 * zlib.crc32(text.encode(errors="replace")) / 2**32


def count_tokens(text):
    return len(text.encode(errors="replace")) // 4 + 8


class MockServer:
    """Change any attribute at any time.

    score(text): the probability of A, yes or True; or a list, with one for each of A, B, C...
        A list of three is also for yes, unknown and no.
    write(call): the text of a reply without log-probabilities; by default A or B, from `score`.
    fault(call): a Reply, HANG or DROP to use instead of the answer, or None. Never sees the trial.
    setup_fault(call): the same for every request, the trial and the list of models included.

    `tls` is an SSLContext, for HTTPS. The server also plays a proxy that passes nothing on: it
    answers for any host itself. With `tls` and `proxy`, it does so inside a CONNECT tunnel.
    """

    def __init__(self, *, port=0, record=True, tls=None, proxy=False, **settings):
        self.models = ["mock"]
        self.key = None
        self.logprobs = True
        self.window = None
        self.delay = 0.0
        self.score = default_score
        self.write = lambda call: "A" if self._shares(call.text)[0] >= 0.5 else "B"
        self.fault = self.setup_fault = lambda call: None
        assert settings.keys() <= vars(self).keys()
        vars(self).update(settings)

        self.requests = []
        self.most_at_once = 0
        self.tunnels = []
        self._record, self._tls, self._proxy = record, tls, proxy
        self._at_once = 0
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._connections = set()
        self._listener = _Listener(("127.0.0.1", port), _Connection)
        self._listener.mock = self
        self.port = self._listener.server_address[1]
        self.url = f"{'https' if tls and not proxy else 'http'}://127.0.0.1:{self.port}/v1"

    @property
    def calls(self):
        """The requests that carried a real prompt."""
        return [call for call in self.requests if not call.is_trial]

    def __enter__(self):
        threading.Thread(target=self._listener.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._closed.set()
        self._listener.shutdown()
        self._listener.server_close()
        for connection in list(self._connections):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def respond(self, call):
        with self._lock:
            if self._record:
                self.requests.append(call)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            if self.delay:
                self._closed.wait(self.delay)
            reply = self.setup_fault(call) or (None if call.is_trial else self.fault(call))
            if reply == HANG:
                self._closed.wait()
            return reply or self.answer(call)
        finally:
            with self._lock:
                self._at_once -= 1

    def answer(self, call):
        path, given = urlsplit(call.path).path, call.headers.get("authorization")
        if self.key and given != f"Bearer {self.key}":
            return failure(401, f"Incorrect API key: {given}")
        if path == "/v1/models":
            return Reply({"data": [{"id": model} for model in self.models]})
        if path not in ("/v1/chat/completions", "/v1/systemone"):
            return Reply({"detail": "Not Found"}, 404)
        if call.body["model"] not in self.models:
            return failure(404, f"The model {call.body['model']} does not exist")
        return self._decide(call) if path == "/v1/systemone" else self._chat(call)

    def _shares(self, text):
        score = self.score(text)
        return list(score) if isinstance(score, list | tuple) else [score, 1 - score]

    def _read(self, text):
        tokens = count_tokens(text)
        return self.window // 2 + 2 if self.window and tokens > self.window else tokens

    def _chat(self, call):
        if not (self.logprobs and call.body.get("logprobs")):
            return completion(None, self.write(call), self._read(call.text))
        shares = [0.9, 0.1] if call.is_trial else self._shares(call.text)
        # Every kind of label is listed, so that the mock need not know how a prompt is worded.
        masses = list(zip("ABCDEFGHIJKLMNOP", shares, strict=False))
        masses += zip(("True", "False"), shares, strict=False)
        words = ("yes", "unknown", "no") if len(shares) == 3 else ("yes", "no")
        masses += zip(words, shares, strict=False)
        top = [(token, math.log(mass / 3) if mass else -9999.0) for token, mass in masses]
        return completion(top, max(top, key=lambda entry: entry[1])[0], self._read(call.text))

    def _decide(self, call):
        state, questions = call.body["state"], call.body["questions"]
        if not 1 <= len(questions) <= 64:
            return Reply({"detail": [{"loc": ["body", "questions"], "msg": "1 to 64"}]}, 422)
        answers = {}
        for name, question in questions.items():
            shares = [0.9, 0.1] if call.is_trial else self._shares(state + question["instructions"])
            if question["type"] == "noul":
                answers[name] = {"type": "noul", "noul": shares[0]}
            else:
                options = question["criteria"]
                shares = (shares + [0.0] * len(options))[: len(options)]
                shares = dict(zip(options, shares, strict=True))
                answers[name] = {"type": "choice", "probabilities": shares}
        usage = {"input_tokens": self._read(call.text), "output_tokens": 0}
        return Reply({"model": call.body["model"], "answers": answers, "usage": usage})


class _Listener(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 256


class _Connection(socketserver.StreamRequestHandler):
    """Just enough HTTP/1.1: http.server would spend longer on headers than the client does."""

    disable_nagle_algorithm = True

    def handle(self):
        mock = self.server.mock
        with contextlib.suppress(OSError):
            if mock._tls:
                self.secure(mock)
            mock._connections.add(self.connection)
            while (call := self.read()) and (reply := mock.respond(call)) not in (HANG, DROP):
                self.write(reply)
        mock._connections.discard(self.connection)

    def secure(self, mock):
        if mock._proxy:
            mock.tunnels.append(self.read())
            self.wfile.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        self.request = mock._tls.wrap_socket(self.connection, server_side=True)
        self.setup()

    def read(self):
        start = self.rfile.readline().split()
        if len(start) != 3 or not start[2].startswith(b"HTTP/"):
            return None
        headers = {}
        while line := self.rfile.readline().strip():
            name, _, value = line.decode().partition(":")
            headers[name.lower()] = value.strip()
        length = int(headers.get("content-length", 0))
        data = self.rfile.read(length)
        if len(data) < length:
            return None
        return Call(start[1].decode(), headers, json.loads(data or b"{}"))

    def write(self, reply):
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(body), **reply.headers}
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self.wfile.write(f"HTTP/1.1 {reply.status} Mock\r\n{head}\r\n".encode() + body)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--delay", type=float, default=0.0, help="seconds for each request")
    with MockServer(record=False, **vars(parser.parse_args())) as server:
        print(server.url, flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            threading.Event().wait()
