import json

from mock_server import failure

from neithernor.backends.base import Request
from neithernor.backends.server.chat_server import ChatServer
from neithernor.judges.cache import Cache
from neithernor.judges.cached_model import CachedModel
from neithernor.judges.meter import Meter

SCHEMA = {"type": "object", "properties": {"colour": {"type": "string"}}}
REQUEST = Request("Name a colour.", 20, schema=json.dumps(SCHEMA))


def test_a_schema_is_sent_and_is_part_of_the_cache_key(server):
    model = CachedModel(ChatServer(server.url, None), Cache(None), Meter())
    for request in (REQUEST, Request(REQUEST.text, 20), REQUEST):
        model.generate([request])
    held, free = (call.body for call in server.calls)
    assert held["response_format"]["json_schema"]["schema"] == SCHEMA
    assert "response_format" not in free


def test_a_server_that_refuses_schemas_is_asked_without_one(server):
    server.setup_fault = lambda call: "response_format" in (call.body or {}) and failure(400)
    assert dict(ChatServer(server.url, None).generate([REQUEST]))[0] in ("A", "B")
    (call,) = server.calls
    assert "response_format" not in call.body
    assert "chat_template_kwargs" in call.body
