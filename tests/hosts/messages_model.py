"""A scripted model on loopback that speaks the Messages format, as DSH and Claude Code do."""

import json
import threading
import uuid
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    """A step in which the model calls a tool."""

    name: str
    arguments: dict


@dataclass
class Sent:
    """One request."""

    headers: dict
    body: dict

    @property
    def session(self):
        return self.headers.get("x-deepseek-harness-session-id")

    @property
    def system(self):
        return _text(self.body.get("system", ""))

    @property
    def is_agents(self):
        return bool(self.body.get("tools"))

    @property
    def blocks(self):
        """The text of each block of each message, in order."""
        contents = (message["content"] for message in self.body["messages"])
        return [
            _text(block) for content in contents for block in ([content] if type(content) is str else content)
        ]

    @property
    def text(self):
        return "\n".join(self.blocks)

    @property
    def tool_result(self):
        contents = (
            message["content"] for message in self.body["messages"] if type(message["content"]) is list
        )
        return _text(
            [block for content in contents for block in content if block["type"] == "tool_result"][-1]
        )


class MessagesModel:
    """The agent's requests, which offer tools, are answered from `steps`; the others by `aside`."""

    def __init__(self):
        self.steps = []
        self.aside = lambda sent: "{}"
        self.agent_requests = []
        self.other_requests = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def respond(self, headers, body):
        """The events that answer one request."""
        return _events(self.answer(Sent(headers, body)), len(json.dumps(body["messages"])) // 4)

    def answer(self, sent):
        if "x-deepseek-harness-compact" in sent.headers:
            return "A summary of the conversation."
        if not sent.is_agents:
            self.other_requests.append(sent)
            return self.aside(sent)
        self.agent_requests.append(sent)
        step = self.steps.pop(0) if self.steps else "Done."
        return step(sent) if callable(step) else step

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        headers = {name.lower(): value for name, value in self.headers.items()}
        events = self.server.model.respond(headers, json.loads(raw))
        stream = "".join(
            f"event: {kind}\ndata: {json.dumps({'type': kind} | data)}\n\n" for kind, data in events
        )
        with suppress(ConnectionError):
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.write(stream.encode())

    def log_message(self, *_):
        pass


def _events(step, tokens):
    """A step that is a tuple makes several calls at once."""
    parts = step if isinstance(step, tuple) else (step,)
    usage = {"input_tokens": tokens, "output_tokens": 0}
    message = {"id": f"msg_{uuid.uuid4().hex}", "role": "assistant", "content": [], "usage": usage}
    yield "message_start", {"message": message}
    for index, part in enumerate(parts):
        if isinstance(part, Call):
            opened = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": part.name, "input": {}}
            filled = {"type": "input_json_delta", "partial_json": json.dumps(part.arguments)}
        else:
            opened = {"type": "text", "text": ""}
            filled = {"type": "text_delta", "text": part if type(part) is str else json.dumps(part)}
        yield "content_block_start", {"index": index, "content_block": opened}
        yield "content_block_delta", {"index": index, "delta": filled}
        yield "content_block_stop", {"index": index}
    reason = "tool_use" if isinstance(parts[-1], Call) else "end_turn"
    yield "message_delta", {"delta": {"stop_reason": reason}, "usage": {"output_tokens": 7}}
    yield "message_stop", {}


def _text(content):
    if isinstance(content, list):
        return "\n".join(map(_text, content))
    if isinstance(content, dict):
        return _text(content.get("text") or content.get("content") or json.dumps(content.get("input", "")))
    return content
