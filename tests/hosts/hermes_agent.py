"""Runs in Hermes's own interpreter. Each line of input is `[method, arguments]`, and each of output a result.

`say` runs Hermes's whole agent. The other methods drive its loader, manager and store as the agent does, which
lets a test stop between any two of them.
"""

import contextvars
import importlib.util
import json
import sys


def stay_on_loopback(event, arguments):
    """Hermes looks up catalogues of models by itself, and no setting stops all of that."""
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        raise OSError("the tests are offline")


sys.addaudithook(stay_on_loopback)

from agent.memory_manager import MemoryManager  # noqa: E402
from gateway.session_context import set_session_vars  # noqa: E402
from hermes_cli.config import load_config  # noqa: E402
from hermes_constants import get_hermes_home  # noqa: E402
from hermes_state import SessionDB  # noqa: E402
from plugins.memory import load_memory_provider  # noqa: E402
from tools.memory_tool import MemoryStore, memory_tool  # noqa: E402


class Agent:
    def __init__(self):
        self.whole_agents = {}

    def begin(self, session, origin):
        assert importlib.util.find_spec("vault") is None
        self.session, self.store, self.manager = session, MemoryStore(), MemoryManager()
        self.store.load_from_disk()
        provider = load_memory_provider(load_config()["memory"]["provider"])
        assert provider.is_available()
        self.manager.add_provider(provider)
        self.manager.initialize_all(session_id=session, agent_context="primary", **origin)
        return {
            "tools": sorted(self.manager.get_all_tool_names()),
            "system": self.manager.build_system_prompt(),
        }

    def hear(self, text, sender=None):
        def start_turn():
            if sender:
                set_session_vars(**sender)
            self.manager.on_turn_start(1, text)
            return self.manager.prefetch_all(text)

        return contextvars.copy_context().run(start_turn)

    def store_message(self, text, as_sent):
        database = SessionDB(get_hermes_home() / "state.db")
        database.create_session(self.session, "cli")
        database.append_message(self.session, "user", text, api_content=as_sent)

    def finish(self, text, answer):
        self.manager.sync_all(text, answer, session_id=self.session)
        return self.manager.flush_pending(60)

    def tool(self, name, arguments):
        return json.loads(self.manager.handle_tool_call(name, arguments))

    def write(self, arguments):
        result = memory_tool(store=self.store, **arguments)
        self.manager.notify_memory_tool_write(result, arguments)
        return json.loads(result)["success"]

    def compress(self):
        self.store.load_from_disk()
        self.manager.on_session_switch(self.session, parent_session_id=self.session, reason="compression")

    def end(self):
        self.manager.shutdown_all()

    def notice(self, event):
        from tools.process_registry import format_process_notification

        return format_process_notification(event)

    def as_the_gateway_words_it(self, text, origin, extras):
        """A message after the gateway's own code has put the sender's name and a reply's quotation before it."""
        import asyncio

        from gateway.config import GatewayConfig, Platform
        from gateway.platforms.base import MessageEvent
        from gateway.run import GatewayRunner
        from gateway.session import SessionSource

        source = SessionSource(**origin | {"platform": Platform(origin["platform"])})
        event = MessageEvent(text=text, source=source, **extras)
        runner = GatewayRunner(GatewayConfig())
        return asyncio.run(runner._prepare_inbound_message_text(event=event, source=source, history=[]))

    def after_a_failure(self, error):
        """The next request in each of Hermes's other wire formats, once plugins have had their say."""
        from agent.anthropic_adapter import convert_messages_to_anthropic
        from agent.codex_responses_adapter import _chat_messages_to_responses_input
        from hermes_cli.middleware import apply_llm_request_middleware
        from hermes_cli.plugins import invoke_hook

        result = json.dumps({"output": error, "exit_code": 1})
        call = {"id": "call_1", "type": "function", "function": {"name": "terminal", "arguments": "{}"}}
        messages = [
            {"role": "user", "content": "Go on"},
            {"role": "assistant", "content": "", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "call_1", "content": result},
        ]
        invoke_hook("post_tool_call", session_id=self.session, tool_name="terminal", args={}, result=result)
        requests = [
            {"messages": convert_messages_to_anthropic(messages)[1]},
            {"input": _chat_messages_to_responses_input(messages)},
        ]
        return [apply_llm_request_middleware(one, session_id=self.session).payload for one in requests]

    def say(self, session, text, origin):
        from run_agent import AIAgent

        if session not in self.whole_agents:
            model = load_config()["model"]
            agent = AIAgent(
                model=model["default"],
                provider=model["provider"],
                base_url=model["base_url"],
                api_key=model["api_key"],
                session_id=session,
                session_db=SessionDB(get_hermes_home() / "state.db"),
                enabled_toolsets=["terminal", "memory", "file", "delegation"],
                quiet_mode=True,
                **origin,
            )
            # A tool waits for a cold engine as long as a busy machine needs, where Hermes gives recall 8 s.
            agent._memory_manager.handle_tool_call("memory_search", {"query": "warm up", "tag": "none"})
            self.whole_agents[session] = agent, []
        agent, history = self.whole_agents[session]
        result = agent.run_conversation(text, conversation_history=list(history))
        history[:] = result["messages"]
        agent._memory_manager.flush_pending(60)
        return result["final_response"]

    def leave(self, session):
        agent, history = self.whole_agents.pop(session)
        agent.shutdown_memory_provider(history)


if __name__ == "__main__":
    agent, results, sys.stdout = Agent(), sys.stdout, sys.stderr
    for line in sys.stdin:
        method, arguments = json.loads(line)
        print(json.dumps(getattr(agent, method)(*arguments)), file=results, flush=True)
