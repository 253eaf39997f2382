"""A scripted model on loopback that speaks the Responses format, as Codex does."""

import json
import uuid
from dataclasses import dataclass

from tests.hosts.messages_model import Call, MessagesModel


@dataclass
class Script:
    """A step in which the model calls tools from JavaScript, as OpenAI's newer models do."""

    source: str


@dataclass
class Sent:
    """One request."""

    headers: dict
    body: dict

    @property
    def text(self):
        """All that the model is given to read."""
        return "\n".join(_strings([self.body.get(key) for key in ("instructions", "tools", "input")]))

    @property
    def is_agents(self):
        """Codex always offers some tools, so it is the shell that tells."""
        return "write_stdin" in json.dumps([self.body.get("tools"), self.body["input"][:1]])

    @property
    def tool_result(self):
        return "\n".join(_strings([item["output"] for item in self.body["input"] if "output" in item][-1]))


class ResponsesModel(MessagesModel):
    """A `Call` of one of our tools is named as in Claude Code: `mcp__memvault__memory_add`."""

    def respond(self, headers, body):
        step, unique = self.answer(Sent(headers, body)), uuid.uuid4().hex
        if isinstance(step, Script):
            item = {"type": "custom_tool_call", "call_id": unique, "name": "exec", "input": step.source}
        elif isinstance(step, Call):
            namespace, _, name = step.name.rpartition("__")
            item = {"type": "function_call", "call_id": unique, "name": name}
            item |= {"arguments": json.dumps(step.arguments)} | (
                {"namespace": namespace} if namespace else {}
            )
        else:
            content = [{"type": "output_text", "text": step if type(step) is str else json.dumps(step)}]
            item = {"type": "message", "role": "assistant", "id": f"msg_{unique}", "content": content}
        usage = {"input_tokens": 100, "output_tokens": 7, "total_tokens": 107}
        yield "response.created", {"response": {"id": unique}}
        yield "response.output_item.done", {"item": item}
        yield "response.completed", {"response": {"id": unique, "usage": usage}}


def _strings(data):
    if isinstance(data, dict | list):
        return [
            text for part in (data.values() if isinstance(data, dict) else data) for text in _strings(part)
        ]
    return [data] if isinstance(data, str) else []
