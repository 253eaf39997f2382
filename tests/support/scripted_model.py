"""An OpenAI-compatible server on loopback that plays queued replies and records what it was sent."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Raw:
    """A reply given at the HTTP level."""

    status: int = 200
    body: str = ""
    headers: dict = field(default_factory=dict)


def completion(text, finish_reason="stop"):
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    return Raw(
        body=json.dumps({"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}})
    )


class ScriptedModel:
    """A reply is text, a dict (sent as JSON text), a `Raw`, or a function of the request body giving one."""

    def __init__(self):
        self.replies = []
        self.default = Raw(400, "no reply was scripted")
        self.requests = []
        self.headers = []
        self.paths = []
        self.released = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler_for(self))
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def say(self, *replies):
        self.replies += replies

    def hang(self, _request):
        """A reply that does not come before the test ends."""
        self.released.wait(60)
        return ""

    @property
    def prompts(self):
        return ["\n".join(message["content"] for message in request["messages"]) for request in self.requests]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()


def _handler_for(model):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            model.requests.append(request)
            model.headers.append(self.headers)
            model.paths.append(self.path)
            reply = model.replies.pop(0) if model.replies else model.default
            reply = reply(request) if callable(reply) else reply
            if not isinstance(reply, Raw):
                reply = completion(reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False))
            body = reply.body.encode()
            with suppress(ConnectionError):
                self.send_response(reply.status)
                for name, value in {"Content-Length": len(body), **reply.headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    return Handler
