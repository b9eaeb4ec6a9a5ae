# Generated from the Rust types by `LASTWORD_UPDATE_SCHEMA=1 cargo test`. Do not edit.

from abc import ABC, abstractmethod
from typing import Any, cast

from . import types as t


class Methods(ABC):
    @abstractmethod
    def call(self, method: str, /, **params: Any) -> Any: ...

    def stop(self, session: str, by: t.By, *, turn: str | None = None, caller: str | None = None, all: bool | None = None, background: bool | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """Stops a session's work. It is recorded before the agent hears of it (S1)."""
        return cast(t.Answered, self.call("stop", session=session, by=by, turn=turn, caller=caller, all=all, background=background, at=at, key=key))

    def close_session(self, session: str, *, caller: str | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """A person closes the session: its work is stopped and its agent ended (S7)."""
        return cast(t.Answered, self.call("close", session=session, caller=caller, at=at, key=key))

    def evict(self, session: str, *, caller: str | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """The host ends the session's agent to get its resources back (S7)."""
        return cast(t.Answered, self.call("evict", session=session, caller=caller, at=at, key=key))

    def turn_end(self, session: str, agent: int, turn: str, end: t.End, *, resets_at: int | None = None, detail: str | None = None, last_words: str | None = None, signalled: bool | None = None, transient: bool | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """The agent ended a turn (T1)."""
        return cast(t.Answered, self.call("turn_end", session=session, agent=agent, turn=turn, end=end, resets_at=resets_at, detail=detail, last_words=last_words, signalled=signalled, transient=transient, at=at, key=key))

    def open_session(self, session: str, *, parent: str | None = None, groups: list[str] | None = None, script: bool | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """Creates a session, or opens a closed one again."""
        return cast(t.Answered, self.call("open", session=session, parent=parent, groups=groups, script=script, at=at, key=key))

    def agent_started(self, session: str, agent: int, *, process: Any | None = None, replace: bool | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """A process now serves the session (G5)."""
        return cast(t.Answered, self.call("agent_started", session=session, agent=agent, process=process, replace=replace, at=at, key=key))

    def agent_process(self, session: str, agent: int, process: Any, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """Replaces an agent's `process`, for a host that records an agent before it spawns it."""
        return cast(t.Answered, self.call("agent_process", session=session, agent=agent, process=process, at=at, key=key))

    def start_failed(self, session: str, *, detail: str | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """No agent could be started: the sends listed for delivery are refused (Q6)."""
        return cast(t.Answered, self.call("start_failed", session=session, detail=detail, at=at, key=key))

    def heartbeat(self, session: str, agent: int, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """A sign of life."""
        return cast(t.Answered, self.call("heartbeat", session=session, agent=agent, at=at, key=key))

    def evidence(self, session: str, agent: int, found: t.Found, *, exited_at: int | None = None, detail: str | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """What the host saw of an agent's process, or found by a probe (T3)."""
        return cast(t.Answered, self.call("evidence", session=session, agent=agent, found=found, exited_at=exited_at, detail=detail, at=at, key=key))

    def send(self, session: str, send: str, by: t.By, *, text: str | None = None, data: Any | None = None, queue: bool | None = None, written: bool | None = None, attachments: list[t.Attachment] | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """A message for the agent."""
        return cast(t.Answered, self.call("send", session=session, send=send, by=by, text=text, data=data, queue=queue, written=written, attachments=attachments, at=at, key=key))

    def hand_over(self, session: str, send: str, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """The host is about to write a message to the agent. If this is refused, it must not (Q2)."""
        return cast(t.Answered, self.call("hand_over", session=session, send=send, at=at, key=key))

    def send_answer(self, session: str, agent: int, send: str, answer: t.Receipt, *, detail: str | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """What the agent did with a message."""
        return cast(t.Answered, self.call("send_answer", session=session, agent=agent, send=send, answer=answer, detail=detail, at=at, key=key))

    def withdraw(self, session: str, send: str, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """Takes back a queued or pending message (Q5)."""
        return cast(t.Answered, self.call("withdraw", session=session, send=send, at=at, key=key))

    def turn_start(self, session: str, agent: int, turn: str, *, sends: list[str] | None = None, kind: t.TurnKind | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """The agent began a turn."""
        return cast(t.Answered, self.call("turn_start", session=session, agent=agent, turn=turn, sends=sends, kind=kind, at=at, key=key))

    def stop_answer(self, session: str, agent: int, answer: t.StopReceipt, *, turn: str | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """What the agent said to an interrupt (S6)."""
        return cast(t.Answered, self.call("stop_answer", session=session, agent=agent, answer=answer, turn=turn, at=at, key=key))

    def clear(self, session: str, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """Ends the agent of a session at rest, and is refused if there is work (S7)."""
        return cast(t.Answered, self.call("clear", session=session, at=at, key=key))

    def resume(self, session: str, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """Lifts the holds `stopped`, `failed` and `limit`, so that the queue moves again."""
        return cast(t.Answered, self.call("resume", session=session, at=at, key=key))

    def quit(self, *, session: str | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """The host is about to exit: every live agent is ended, and no stop is recorded (S8)."""
        return cast(t.Answered, self.call("quit", session=session, at=at, key=key))

    def tick(self, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """Acts on the deadlines that have passed."""
        return cast(t.Answered, self.call("tick", at=at, key=key))

    def woke(self, *, session: str | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """The machine slept: every running deadline starts anew (G7)."""
        return cast(t.Answered, self.call("woke", session=session, at=at, key=key))

    def report(self, session: str, state: t.ReportState, text: str, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """A worker tells its orchestrator how its task stands (W1)."""
        return cast(t.Answered, self.call("report", session=session, state=state, text=text, at=at, key=key))

    def wait(self, session: str, wait: str, kind: t.WaitKind, *, until: int | None = None, ends_with_agent: bool | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """The session waits for something, so its rest needs no explanation yet (W6)."""
        return cast(t.Answered, self.call("wait", session=session, wait=wait, kind=kind, until=until, ends_with_agent=ends_with_agent, at=at, key=key))

    def wait_end(self, session: str, wait: str, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """A wait is over. Ending one that is not open does no harm."""
        return cast(t.Answered, self.call("wait_end", session=session, wait=wait, at=at, key=key))

    def pause(self, group: str, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """Holds the queues, wrap-ups and wakes of a group's sessions."""
        return cast(t.Answered, self.call("pause", group=group, at=at, key=key))

    def unpause(self, group: str, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """Ends a group's pause."""
        return cast(t.Answered, self.call("unpause", group=group, at=at, key=key))

    def mark(self, session: str, state: t.Filing, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """Files the session."""
        return cast(t.Answered, self.call("mark", session=session, state=state, at=at, key=key))

    def digest_read(self, session: str, cursor: int, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """An orchestrator has read its digest (W8)."""
        return cast(t.Answered, self.call("digest_read", session=session, cursor=cursor, at=at, key=key))

    def annotate(self, session: str, data: Any, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """Keeps data of the host's with the session, such as a title. lastword never changes it."""
        return cast(t.Answered, self.call("annotate", session=session, data=data, at=at, key=key))

    def forget(self, session: str, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """Drops a closed session for good, once its agent is gone and its workers are forgotten."""
        return cast(t.Answered, self.call("forget", session=session, at=at, key=key))

    def start_task(self, session: str, send: str, by: t.By, *, text: str | None = None, timeout_ms: int | None = None, grace_ms: int | None = None, stall_ms: int | None = None, team: bool | None = None, typed: bool | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """Sends a message, and follows it to an outcome that the view's `task` then shows (K1)."""
        return cast(t.Answered, self.call("start_task", session=session, send=send, by=by, text=text, timeout_ms=timeout_ms, grace_ms=grace_ms, stall_ms=stall_ms, team=team, typed=typed, at=at, key=key))

    def time_out(self, session: str, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """The session's time is up: its background work is ended, and its work stopped (S11)."""
        return cast(t.Answered, self.call("time_out", session=session, at=at, key=key))

    def brief(self, session: str, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """Has the orchestrator sent its digest as a message. It is refused unless `wake` is listed (W11)."""
        return cast(t.Answered, self.call("brief", session=session, at=at, key=key))

    def join_team(self, session: str, team_agent: str, *, max_workers: int | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """Makes a worker a member of its orchestrator's team (W12)."""
        return cast(t.Answered, self.call("join_team", session=session, team_agent=team_agent, max_workers=max_workers, at=at, key=key))

    def configure_agent(self, session: str, protocol: str, program: str, *, folder: str | None = None, description: Any | None = None, restart: bool | None = None, arguments: list[str] | None = None, variables: list[str] | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """Keeps how the session's agent is started. It is refused for another kind of agent than the one that has the session's conversation (Q7)."""
        return cast(t.Answered, self.call("configure_agent", session=session, protocol=protocol, program=program, folder=folder, description=description, restart=restart, arguments=arguments, variables=variables, at=at, key=key))

    def set_conversation(self, session: str, conversation: str, protocol: str, *, folder: str | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """Keeps the id by which a new agent can resume the session's conversation (Q7)."""
        return cast(t.Answered, self.call("set_conversation", session=session, conversation=conversation, protocol=protocol, folder=folder, at=at, key=key))

    def conversation_lost(self, session: str, *, folder: str | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """A new agent could not find the conversation that it was to resume (Q7)."""
        return cast(t.Answered, self.call("conversation_lost", session=session, folder=folder, at=at, key=key))

    def agent_active(self, session: str, agent: int, active: bool, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """The agent says whether it has more to do, and so may open another turn (K2, T11)."""
        return cast(t.Answered, self.call("agent_active", session=session, agent=agent, active=active, at=at, key=key))

    def agent_tools(self, session: str, agent: int, listed: bool, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """Says whether an agent that was given lastword's tools has listed them. If not, that is the reason given when it does not report (W13)."""
        return cast(t.Answered, self.call("agent_tools", session=session, agent=agent, listed=listed, at=at, key=key))

    def ask(self, session: str, agent: int, prompt: str, tool: str, *, input: Any | None = None, warning: str | None = None, questions: list[t.PromptQuestion] | None = None, can_allow_always: bool | None = None, can_change_input: bool | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """The agent waits for a person's permission or answers. This opens a wait (Q8)."""
        return cast(t.Answered, self.call("ask", session=session, agent=agent, prompt=prompt, tool=tool, input=input, warning=warning, questions=questions, can_allow_always=can_allow_always, can_change_input=can_change_input, at=at, key=key))

    def respond(self, session: str, prompt: str, answer: t.PromptAnswer, *, input: Any | None = None, words: list[str] | None = None, choices: list[list[str]] | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """Records a person's answer to an open prompt, and ends its wait (Q8)."""
        return cast(t.Answered, self.call("respond", session=session, prompt=prompt, answer=answer, input=input, words=words, choices=choices, at=at, key=key))

    def carry_on(self, session: str, *, retries: int | None = None, after_limit: bool | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """Says when the session and its workers carry on by themselves. By default they never do (C1)."""
        return cast(t.Answered, self.call("carry_on", session=session, retries=retries, after_limit=after_limit, at=at, key=key))

    def atomic(self, commands: list[t.Command]) -> t.AllAnswered:
        """Stores several commands, all or none."""
        return cast(t.AllAnswered, self.call("atomic", commands=commands))

    def view(self, session: str) -> t.View:
        """A session after every earlier call."""
        return cast(t.View, self.call("view", session=session))

    def sessions(self, *, after: str | None = None, limit: int | None = None) -> t.SessionPage:
        """A page of the sessions."""
        return cast(t.SessionPage, self.call("sessions", after=after, limit=limit))

    def history(self, *, session: str | None = None, topics: list[t.Topic] | None = None, since: int | None = None, until: int | None = None, after: int | None = None, limit: int | None = None) -> t.HistoryPage:
        """A page of what was stored, oldest first."""
        return cast(t.HistoryPage, self.call("history", session=session, topics=topics, since=since, until=until, after=after, limit=limit))

    def turns(self, session: str, *, before: str | None = None, limit: int | None = None) -> t.TurnPage:
        """A page of a session's turns with their messages, oldest first. It begins with the latest."""
        return cast(t.TurnPage, self.call("turns", session=session, before=before, limit=limit))

    def explain(self, session: str, *, turn: str | None = None) -> t.Explanation:
        """Why a turn reads as it does, and why the queue is held."""
        return cast(t.Explanation, self.call("explain", session=session, turn=turn))

    def unsettled_agents(self) -> t.UnsettledAgents:
        """The agents that are not proven gone."""
        return cast(t.UnsettledAgents, self.call("unsettled_agents"))

    def metrics(self) -> t.Metrics:
        """The writer's counters."""
        return cast(t.Metrics, self.call("metrics"))

    def hello(self) -> t.Hello:
        """The release, and its methods."""
        return cast(t.Hello, self.call("hello"))


class AsyncMethods(ABC):
    @abstractmethod
    async def call(self, method: str, /, **params: Any) -> Any: ...

    async def stop(self, session: str, by: t.By, *, turn: str | None = None, caller: str | None = None, all: bool | None = None, background: bool | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """Stops a session's work. It is recorded before the agent hears of it (S1)."""
        return cast(t.Answered, await self.call("stop", session=session, by=by, turn=turn, caller=caller, all=all, background=background, at=at, key=key))

    async def close_session(self, session: str, *, caller: str | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """A person closes the session: its work is stopped and its agent ended (S7)."""
        return cast(t.Answered, await self.call("close", session=session, caller=caller, at=at, key=key))

    async def evict(self, session: str, *, caller: str | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """The host ends the session's agent to get its resources back (S7)."""
        return cast(t.Answered, await self.call("evict", session=session, caller=caller, at=at, key=key))

    async def turn_end(self, session: str, agent: int, turn: str, end: t.End, *, resets_at: int | None = None, detail: str | None = None, last_words: str | None = None, signalled: bool | None = None, transient: bool | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """The agent ended a turn (T1)."""
        return cast(t.Answered, await self.call("turn_end", session=session, agent=agent, turn=turn, end=end, resets_at=resets_at, detail=detail, last_words=last_words, signalled=signalled, transient=transient, at=at, key=key))

    async def open_session(self, session: str, *, parent: str | None = None, groups: list[str] | None = None, script: bool | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """Creates a session, or opens a closed one again."""
        return cast(t.Answered, await self.call("open", session=session, parent=parent, groups=groups, script=script, at=at, key=key))

    async def agent_started(self, session: str, agent: int, *, process: Any | None = None, replace: bool | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """A process now serves the session (G5)."""
        return cast(t.Answered, await self.call("agent_started", session=session, agent=agent, process=process, replace=replace, at=at, key=key))

    async def agent_process(self, session: str, agent: int, process: Any, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """Replaces an agent's `process`, for a host that records an agent before it spawns it."""
        return cast(t.Answered, await self.call("agent_process", session=session, agent=agent, process=process, at=at, key=key))

    async def start_failed(self, session: str, *, detail: str | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """No agent could be started: the sends listed for delivery are refused (Q6)."""
        return cast(t.Answered, await self.call("start_failed", session=session, detail=detail, at=at, key=key))

    async def heartbeat(self, session: str, agent: int, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """A sign of life."""
        return cast(t.Answered, await self.call("heartbeat", session=session, agent=agent, at=at, key=key))

    async def evidence(self, session: str, agent: int, found: t.Found, *, exited_at: int | None = None, detail: str | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """What the host saw of an agent's process, or found by a probe (T3)."""
        return cast(t.Answered, await self.call("evidence", session=session, agent=agent, found=found, exited_at=exited_at, detail=detail, at=at, key=key))

    async def send(self, session: str, send: str, by: t.By, *, text: str | None = None, data: Any | None = None, queue: bool | None = None, written: bool | None = None, attachments: list[t.Attachment] | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """A message for the agent."""
        return cast(t.Answered, await self.call("send", session=session, send=send, by=by, text=text, data=data, queue=queue, written=written, attachments=attachments, at=at, key=key))

    async def hand_over(self, session: str, send: str, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """The host is about to write a message to the agent. If this is refused, it must not (Q2)."""
        return cast(t.Answered, await self.call("hand_over", session=session, send=send, at=at, key=key))

    async def send_answer(self, session: str, agent: int, send: str, answer: t.Receipt, *, detail: str | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """What the agent did with a message."""
        return cast(t.Answered, await self.call("send_answer", session=session, agent=agent, send=send, answer=answer, detail=detail, at=at, key=key))

    async def withdraw(self, session: str, send: str, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """Takes back a queued or pending message (Q5)."""
        return cast(t.Answered, await self.call("withdraw", session=session, send=send, at=at, key=key))

    async def turn_start(self, session: str, agent: int, turn: str, *, sends: list[str] | None = None, kind: t.TurnKind | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """The agent began a turn."""
        return cast(t.Answered, await self.call("turn_start", session=session, agent=agent, turn=turn, sends=sends, kind=kind, at=at, key=key))

    async def stop_answer(self, session: str, agent: int, answer: t.StopReceipt, *, turn: str | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """What the agent said to an interrupt (S6)."""
        return cast(t.Answered, await self.call("stop_answer", session=session, agent=agent, answer=answer, turn=turn, at=at, key=key))

    async def clear(self, session: str, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """Ends the agent of a session at rest, and is refused if there is work (S7)."""
        return cast(t.Answered, await self.call("clear", session=session, at=at, key=key))

    async def resume(self, session: str, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """Lifts the holds `stopped`, `failed` and `limit`, so that the queue moves again."""
        return cast(t.Answered, await self.call("resume", session=session, at=at, key=key))

    async def quit(self, *, session: str | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """The host is about to exit: every live agent is ended, and no stop is recorded (S8)."""
        return cast(t.Answered, await self.call("quit", session=session, at=at, key=key))

    async def tick(self, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """Acts on the deadlines that have passed."""
        return cast(t.Answered, await self.call("tick", at=at, key=key))

    async def woke(self, *, session: str | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """The machine slept: every running deadline starts anew (G7)."""
        return cast(t.Answered, await self.call("woke", session=session, at=at, key=key))

    async def report(self, session: str, state: t.ReportState, text: str, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """A worker tells its orchestrator how its task stands (W1)."""
        return cast(t.Answered, await self.call("report", session=session, state=state, text=text, at=at, key=key))

    async def wait(self, session: str, wait: str, kind: t.WaitKind, *, until: int | None = None, ends_with_agent: bool | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """The session waits for something, so its rest needs no explanation yet (W6)."""
        return cast(t.Answered, await self.call("wait", session=session, wait=wait, kind=kind, until=until, ends_with_agent=ends_with_agent, at=at, key=key))

    async def wait_end(self, session: str, wait: str, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """A wait is over. Ending one that is not open does no harm."""
        return cast(t.Answered, await self.call("wait_end", session=session, wait=wait, at=at, key=key))

    async def pause(self, group: str, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """Holds the queues, wrap-ups and wakes of a group's sessions."""
        return cast(t.Answered, await self.call("pause", group=group, at=at, key=key))

    async def unpause(self, group: str, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """Ends a group's pause."""
        return cast(t.Answered, await self.call("unpause", group=group, at=at, key=key))

    async def mark(self, session: str, state: t.Filing, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """Files the session."""
        return cast(t.Answered, await self.call("mark", session=session, state=state, at=at, key=key))

    async def digest_read(self, session: str, cursor: int, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """An orchestrator has read its digest (W8)."""
        return cast(t.Answered, await self.call("digest_read", session=session, cursor=cursor, at=at, key=key))

    async def annotate(self, session: str, data: Any, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """Keeps data of the host's with the session, such as a title. lastword never changes it."""
        return cast(t.Answered, await self.call("annotate", session=session, data=data, at=at, key=key))

    async def forget(self, session: str, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """Drops a closed session for good, once its agent is gone and its workers are forgotten."""
        return cast(t.Answered, await self.call("forget", session=session, at=at, key=key))

    async def start_task(self, session: str, send: str, by: t.By, *, text: str | None = None, timeout_ms: int | None = None, grace_ms: int | None = None, stall_ms: int | None = None, team: bool | None = None, typed: bool | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """Sends a message, and follows it to an outcome that the view's `task` then shows (K1)."""
        return cast(t.Answered, await self.call("start_task", session=session, send=send, by=by, text=text, timeout_ms=timeout_ms, grace_ms=grace_ms, stall_ms=stall_ms, team=team, typed=typed, at=at, key=key))

    async def time_out(self, session: str, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """The session's time is up: its background work is ended, and its work stopped (S11)."""
        return cast(t.Answered, await self.call("time_out", session=session, at=at, key=key))

    async def brief(self, session: str, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """Has the orchestrator sent its digest as a message. It is refused unless `wake` is listed (W11)."""
        return cast(t.Answered, await self.call("brief", session=session, at=at, key=key))

    async def join_team(self, session: str, team_agent: str, *, max_workers: int | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """Makes a worker a member of its orchestrator's team (W12)."""
        return cast(t.Answered, await self.call("join_team", session=session, team_agent=team_agent, max_workers=max_workers, at=at, key=key))

    async def configure_agent(self, session: str, protocol: str, program: str, *, folder: str | None = None, description: Any | None = None, restart: bool | None = None, arguments: list[str] | None = None, variables: list[str] | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """Keeps how the session's agent is started. It is refused for another kind of agent than the one that has the session's conversation (Q7)."""
        return cast(t.Answered, await self.call("configure_agent", session=session, protocol=protocol, program=program, folder=folder, description=description, restart=restart, arguments=arguments, variables=variables, at=at, key=key))

    async def set_conversation(self, session: str, conversation: str, protocol: str, *, folder: str | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """Keeps the id by which a new agent can resume the session's conversation (Q7)."""
        return cast(t.Answered, await self.call("set_conversation", session=session, conversation=conversation, protocol=protocol, folder=folder, at=at, key=key))

    async def conversation_lost(self, session: str, *, folder: str | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """A new agent could not find the conversation that it was to resume (Q7)."""
        return cast(t.Answered, await self.call("conversation_lost", session=session, folder=folder, at=at, key=key))

    async def agent_active(self, session: str, agent: int, active: bool, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """The agent says whether it has more to do, and so may open another turn (K2, T11)."""
        return cast(t.Answered, await self.call("agent_active", session=session, agent=agent, active=active, at=at, key=key))

    async def agent_tools(self, session: str, agent: int, listed: bool, *, at: int | None = None, key: str | None = None) -> t.Answered:
        """Says whether an agent that was given lastword's tools has listed them. If not, that is the reason given when it does not report (W13)."""
        return cast(t.Answered, await self.call("agent_tools", session=session, agent=agent, listed=listed, at=at, key=key))

    async def ask(self, session: str, agent: int, prompt: str, tool: str, *, input: Any | None = None, warning: str | None = None, questions: list[t.PromptQuestion] | None = None, can_allow_always: bool | None = None, can_change_input: bool | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """The agent waits for a person's permission or answers. This opens a wait (Q8)."""
        return cast(t.Answered, await self.call("ask", session=session, agent=agent, prompt=prompt, tool=tool, input=input, warning=warning, questions=questions, can_allow_always=can_allow_always, can_change_input=can_change_input, at=at, key=key))

    async def respond(self, session: str, prompt: str, answer: t.PromptAnswer, *, input: Any | None = None, words: list[str] | None = None, choices: list[list[str]] | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """Records a person's answer to an open prompt, and ends its wait (Q8)."""
        return cast(t.Answered, await self.call("respond", session=session, prompt=prompt, answer=answer, input=input, words=words, choices=choices, at=at, key=key))

    async def carry_on(self, session: str, *, retries: int | None = None, after_limit: bool | None = None, at: int | None = None, key: str | None = None) -> t.Answered:
        """Says when the session and its workers carry on by themselves. By default they never do (C1)."""
        return cast(t.Answered, await self.call("carry_on", session=session, retries=retries, after_limit=after_limit, at=at, key=key))

    async def atomic(self, commands: list[t.Command]) -> t.AllAnswered:
        """Stores several commands, all or none."""
        return cast(t.AllAnswered, await self.call("atomic", commands=commands))

    async def view(self, session: str) -> t.View:
        """A session after every earlier call."""
        return cast(t.View, await self.call("view", session=session))

    async def sessions(self, *, after: str | None = None, limit: int | None = None) -> t.SessionPage:
        """A page of the sessions."""
        return cast(t.SessionPage, await self.call("sessions", after=after, limit=limit))

    async def history(self, *, session: str | None = None, topics: list[t.Topic] | None = None, since: int | None = None, until: int | None = None, after: int | None = None, limit: int | None = None) -> t.HistoryPage:
        """A page of what was stored, oldest first."""
        return cast(t.HistoryPage, await self.call("history", session=session, topics=topics, since=since, until=until, after=after, limit=limit))

    async def turns(self, session: str, *, before: str | None = None, limit: int | None = None) -> t.TurnPage:
        """A page of a session's turns with their messages, oldest first. It begins with the latest."""
        return cast(t.TurnPage, await self.call("turns", session=session, before=before, limit=limit))

    async def explain(self, session: str, *, turn: str | None = None) -> t.Explanation:
        """Why a turn reads as it does, and why the queue is held."""
        return cast(t.Explanation, await self.call("explain", session=session, turn=turn))

    async def unsettled_agents(self) -> t.UnsettledAgents:
        """The agents that are not proven gone."""
        return cast(t.UnsettledAgents, await self.call("unsettled_agents"))

    async def metrics(self) -> t.Metrics:
        """The writer's counters."""
        return cast(t.Metrics, await self.call("metrics"))

    async def hello(self) -> t.Hello:
        """The release, and its methods."""
        return cast(t.Hello, await self.call("hello"))
