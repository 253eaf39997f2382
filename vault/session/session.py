"""`Session`: the one way in for every host, and for an agent that uses the library."""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from vault.entries.entry import Entry
from vault.llm.model import model_for
from vault.recall.inject.blocks import block_of
from vault.recall.inject.wording import forgotten
from vault.session.briefing import View
from vault.session.notices import OFF_THE_RECORD, notices_for
from vault.session.receipts import Delivery
from vault.situation import Situation, ToolRun

if TYPE_CHECKING:
    from vault.core import Vault
    from vault.learn.capture.turns import Turn
    from vault.tools import ToolResult

__all__ = ["Session", "View"]

_Texts = str | Sequence[str]  # several, where the user sent more before the model answered


class Session:
    """One agent's conversation with one user. `Vault.session` makes it.

    What must outlast a step is kept in the vault, so a host may make a new one for each, in any process.
    """

    def __init__(
        self,
        vault: "Vault",
        setting: Situation,
        *,
        names_turns: bool,
        learn: Callable[[], object] | None,
    ) -> None:
        self.situation = setting  # with the latest message, as the gate has left it
        self._vault = vault
        self._setting = setting
        self._names_turns = names_turns
        self._learn = learn
        self._last_answer = ""
        self._is_compacted = False
        # For `notices`
        self._has_just_begun = names_turns
        self._is_unrecorded = False
        self._problems: list[str] = []

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if not error:  # the turns are queued, so Ctrl-C need not wait for a model
            self.close()

    def start(self) -> None:
        """In the background, fetch what other machines know and learn what earlier sessions have left."""
        self._has_just_begun = True
        # Hosts seldom say that a session is over, but the next one's start does.
        if self._vault.learning.note_session_start() or not self._learn:
            self._work_on(starting=True)

    def start_over(self, *, compacted: bool = True) -> None:
        """Note that the model no longer sees what it was given, so that the next `brief` opens again."""
        self._vault.receipts.start_over(self._setting)
        self._is_compacted = compacted

    def brief(
        self,
        message: _Texts = "",
        *,
        attached: _Texts = "",
        before: str | None = None,
        work: Iterable[ToolRun] = (),
        view: View | None = None,
    ) -> str:
        """Text for the model: the opener at first, then what has changed and what bears on this step.

        A step is a `message`, as `hear` takes it, or the tools' `work` since the last one.
        """
        view = view or View()
        if message and not (self._learn or self._setting.person):
            # A first message may well be "where were we?". The other half of the time is left for the index.
            seconds = min(self._vault.settings.cold_start_timeout, view.patience or math.inf)
            self._vault.learner.wait_for_fetch(seconds / 2)
        with self._vault.snapshot():
            if message or attached:
                self._begin_turn()
            now = self._screened(message, attached, before, tuple(work))
            if message or attached:
                self.situation, self._is_unrecorded = now, now.off_the_record
            if now.said and not now.is_subagent:
                self._vault.receipts.release_holds(now.session)
            view = replace(view, is_compacted=view.is_compacted or self._is_compacted)
            self._is_compacted = False
            return self._vault.briefing.text(now, view, self._report)

    def before(self, *, command: str = "", path: str | os.PathLike[str] = "") -> str:
        """What to show the model before it acts; mostly nothing. It asks no model, and never raises.

        For a shell `command`, the user's rules that it would break. Show them in place of running it: the same
        rules let it pass until the user's next message. For a `path`, the notes about that file.
        """
        try:
            now = self._now(self._setting)
            held = self._vault.guards.hold(now, command) if command else ""
            notes = self.brief(work=[ToolRun(read=(os.fspath(path),))]) if path else ""
        except Exception as error:  # noqa: BLE001 - whatever has gone wrong here, the agent must go on
            self._report(f"A tool ran without a look at the rules: {error}")
            return ""
        return "\n".join(filter(None, (held, notes)))

    def hear(self, message: _Texts, *, attached: _Texts = "", before: str | None = None) -> None:
        """Take in the message that a tool call belongs to, where `brief` has not.

        `attached` is what came with it that no person typed, and `before` the assistant's previous reply.
        """
        self.situation = self._screened(message, attached, before, ())

    def call(
        self, name: str, arguments: object, *, ask_user: Callable[[str], bool | None] | None = None
    ) -> "ToolResult":
        """Run one of the `tools` on a model's arguments. What goes wrong is in the result, for the model to read.

        `ask_user` puts a yes-or-no question to the person, and gives `None` if nobody answers.
        """
        from vault import tools

        if self.situation is self._setting:
            self.hear("")
        now = self._now(self.situation)
        model = model_for(self._vault.model, now.route)
        result = tools.call(tools.Caller(self._vault, now, model, ask_user), name, arguments)
        if result.entries:
            self._vault.receipts.record(now, [Delivery(result.block, "tool")])
        if not result.failed and tools.TOOLS[name].effect != "reads":
            self._work_on()  # what it wrote needs cues, and syncing
        return result

    @staticmethod
    def tools() -> list[dict[str, object]]:
        """The name, description and JSON Schema of each tool, to offer a model."""
        from vault import tools

        return tools.definitions()

    def capture(
        self, user: str, assistant: str, *, work: Iterable[ToolRun] = (), interrupted: bool = False
    ) -> None:
        """Keep the turn that has just ended, and learn from it in the background."""
        from vault.learn.capture.turns import Turn

        if not self._setting.turn:
            self._begin_turn()
        now = self._now(self._setting)
        self.keep([Turn.of(now, user=user, assistant=assistant, runs=tuple(work), interrupted=interrupted)])
        self._last_answer = assistant
        if self._names_turns:
            self.situation = self._setting = replace(self._setting, turn="")

    def keep(self, turns: Sequence["Turn"]) -> None:
        """`capture` for turns that a host has read itself. One that is kept already is passed over."""
        if not self._setting.is_subagent and self._vault.learning.keep(turns):
            self._work_on()

    def notices(self) -> list[str]:
        """Lines for the user alone, and never for the model: what is new or wrong. Each is given once."""
        problems, self._problems = self._problems, []
        is_start, self._has_just_begun = self._has_just_begun, False
        is_unrecorded, self._is_unrecorded = self._is_unrecorded, False
        if not self._vault.settings.notices or self._setting.is_subagent:
            return []
        lines = [OFF_THE_RECORD] if is_unrecorded else []
        if self._setting.scheduled or not self._setting.is_owner_alone:
            return lines
        return lines + notices_for(self._vault, self._setting.workspace, problems, is_start=is_start)

    def opener(self) -> str:
        """The opener, for a client that asks for it whether or not it has had it."""
        return self._vault.opening(self._now(self._setting)).text

    def knows(self, written: Iterable[Entry], removed: Iterable[str]) -> str:
        """Note that the model has written or removed these by other means; gives a block to count as seen."""
        wording = self._vault.wording(self.situation)
        block = block_of("tool", [*map(wording.part, written), *map(forgotten, removed)])
        self._vault.receipts.record(self.situation, [Delivery(block, "tool")])
        return block.text

    def withhold(self, texts: Iterable[str]) -> None:
        """Keep entries with these texts, which the host keeps from its model, out of every background call."""
        self._vault.learning.withhold(texts)

    def close(self) -> None:
        """Learn from all that was captured, and send it on, before returning."""
        self._vault.learner.finish()

    def work_until_done(self) -> None:
        """Do the background work in this thread, for a host that has no lasting process."""
        self._vault.learner.work_until_done()

    def _now(self, situation: Situation) -> Situation:
        return replace(situation, time=self._vault.now())

    def _begin_turn(self) -> None:
        if self._names_turns:
            self._setting = replace(self._setting, turn=os.urandom(6).hex())

    def _screened(
        self, message: _Texts, attached: _Texts, before: str | None, work: tuple[ToolRun, ...]
    ) -> Situation:
        """This moment, less what is private. Nothing else in a session sees a message before this has."""
        before = (self._last_answer if message else "") if before is None else before
        raw = replace(
            self._setting, time=self._vault.now(), attached=_joined(attached), before=before, work=work
        )
        *earlier, last = [message] if isinstance(message, str) else message or [""]
        parts = [self._vault.gate.screen(replace(raw, said=text, attached="")) for text in earlier]
        parts.append(self._vault.gate.screen(replace(raw, said=last)))
        return replace(
            parts[-1],
            said=_joined([part.said for part in parts]),
            attached=_joined([part.attached for part in parts]),
            off_the_record=any(part.off_the_record for part in parts),
            confidential=any(part.confidential for part in parts),
        )

    def _work_on(self, *, starting: bool = False) -> None:
        if self._learn:
            self._learn()
        else:
            self._vault.learner.wake(starting=starting)

    def _report(self, problem: str) -> None:
        if problem not in self._problems:
            self._problems.append(problem)
            self._vault.report(problem)


def _joined(texts: _Texts) -> str:
    return texts if isinstance(texts, str) else "\n".join(filter(None, texts))
