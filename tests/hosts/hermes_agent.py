"""Runs in Hermes's own interpreter: its loader, manager and store, wired as its agent wires them.

Each line of input is `[method, arguments]`, and each line of output the result.
"""

import importlib.util
import json
import sys

from agent.memory_manager import MemoryManager
from hermes_cli.config import load_config
from hermes_constants import get_hermes_home
from hermes_state import SessionDB
from plugins.memory import load_memory_provider
from tools.memory_tool import MemoryStore, memory_tool


class Agent:
    def begin(self, session, platform="cli"):
        assert importlib.util.find_spec("vault") is None
        self.session, self.store, self.manager = session, MemoryStore(), MemoryManager()
        self.store.load_from_disk()
        provider = load_memory_provider(load_config()["memory"]["provider"])
        assert provider.is_available()
        self.manager.add_provider(provider)
        self.manager.initialize_all(session_id=session, platform=platform, agent_context="primary")
        return {
            "tools": sorted(self.manager.get_all_tool_names()),
            "system": self.manager.build_system_prompt(),
        }

    def hear(self, text):
        self.manager.on_turn_start(1, text)
        return self.manager.prefetch_all(text)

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


if __name__ == "__main__":
    agent = Agent()
    for line in sys.stdin:
        method, arguments = json.loads(line)
        print(json.dumps(getattr(agent, method)(*arguments)), flush=True)
