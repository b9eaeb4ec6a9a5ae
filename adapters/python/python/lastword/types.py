# Generated from the Rust types by `LASTWORD_UPDATE_SCHEMA=1 cargo test`. Do not edit.
"""What lastword takes and gives. Each is a plain dict or string."""

from typing import Any, Literal, NotRequired, TypeAlias, TypedDict


class AgentActiveParams(TypedDict):
    """The agent says whether it has more to do, and so may open another turn (K2, T11)."""
    session: "str"
    """The session."""
    agent: "int"
    """The agent that says so."""
    active: "bool"
    """Whether it has."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class AgentConfig(TypedDict):
    """How a session's agent is started."""
    protocol: "str"
    """What the agent speaks, such as `claude`, `codex` or `acp`."""
    program: "str"
    """Its program."""
    arguments: "list[str]"
    """The arguments that the host gives it, apart from those that the protocol needs."""
    folder: "str | None"
    """The folder that it works in."""
    variables: "list[str]"
    """The names of the environment variables that the host sets. Their values are never stored."""
    description: "Any"
    """All that the host needs in order to start it again, without any secret."""


class AgentProcessParams(TypedDict):
    """Replaces an agent's `process`, for a host that records an agent before it spawns it."""
    session: "str"
    """The session."""
    agent: "int"
    """The agent."""
    process: "Any"
    """Identifies the process for later probes."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class AgentSpec(TypedDict):
    """How to start a session's agent. It is stored with the session, without the values of `environment` or of any header, so give keys in those."""
    kind: "AgentKind"
    """What it speaks."""
    program: NotRequired["str | None"]
    """Its program. An ACP agent needs one. By default it is `claude` or `codex`, on the `PATH`."""
    arguments: NotRequired["list[str]"]
    """Arguments for that program, after those that the protocol needs."""
    folder: NotRequired["str | None"]
    """The folder that it works in. By default it is the host's, and for a worker its leader's."""
    environment: NotRequired["dict[str, str]"]
    """Variables that it gets besides the host's own."""
    model: NotRequired["str | None"]
    """The model, by the agent's own name for it."""
    permission_mode: NotRequired["str | None"]
    """Claude Code's permission mode, Codex's approval policy, or an ACP agent's mode."""
    sandbox: NotRequired["str | None"]
    """Codex's sandbox, such as `read-only` or `workspace-write`."""
    mcp_servers: NotRequired["dict[str, McpServer]"]
    """The host's own MCP servers, by name."""
    auth_method: NotRequired["str | None"]
    """The id of the method to log in with, if an ACP agent asks for a login."""
    deny_prompts: NotRequired["bool | None"]
    """Denies each of its prompts, and its workers', at once. By default only a task does so."""
    team: NotRequired["TeamSpec | None"]
    """Makes it a leader, with tools to start and steer workers."""
    sdk: NotRequired["bool"]
    """The host's own client of the Claude Agent SDK starts it. The packages' adapters set this."""


class AgentStartedParams(TypedDict):
    """A process now serves the session (G5)."""
    session: "str"
    """The session."""
    agent: "int"
    """A number above that of every earlier agent."""
    process: NotRequired["Any"]
    """Identifies the process for later probes."""
    replace: NotRequired["bool"]
    """Takes the place of an agent that is not proven gone."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class AgentToolsParams(TypedDict):
    """Says whether an agent that was given lastword's tools has listed them. If not, that is the reason given when it does not report (W13)."""
    session: "str"
    """The session."""
    agent: "int"
    """The agent."""
    listed: "bool"
    """Whether it has."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class AgentView(TypedDict):
    """An agent's process."""
    number: "int"
    """Its number."""
    state: "AgentState"
    """How much is known of it."""
    process: "Any"
    """What the host gave to identify it."""
    detail: "str | None"
    """Why it died (T10)."""


class AllAnswered(TypedDict):
    """The result of several commands that were stored as one."""
    answer: "Answer"
    """Always `ok`."""
    answers: "list[Answer]"
    """One for each command."""


class AnnotateParams(TypedDict):
    """Keeps data of the host's with the session, such as a title. lastword never changes it."""
    session: "str"
    """The session."""
    data: "Any"
    """Replaces what was kept before."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class AnswerParams(TypedDict):
    """AnswerParams"""
    session: "str"
    """The session."""
    prompt: "str"
    """The prompt."""
    response: "PromptResponse"
    """What the person says."""


class Answered(TypedDict):
    """The result of a command."""
    answer: "Answer"
    """How it was taken."""


class AskParams(TypedDict):
    """The agent waits for a person's permission or answers. This opens a wait (Q8)."""
    session: "str"
    """The session."""
    agent: "int"
    """The agent that asks."""
    prompt: "str"
    """An id for the prompt, and for its wait."""
    tool: "str"
    """The tool that the agent wants to use."""
    input: NotRequired["Any"]
    """What it would give the tool."""
    warning: NotRequired["str | None"]
    """What the agent wants the person to know before they answer."""
    questions: NotRequired["list[PromptQuestion]"]
    """None, if the agent only wants permission."""
    can_allow_always: NotRequired["bool"]
    """The agent takes the answer `allow_always`."""
    can_change_input: NotRequired["bool"]
    """The agent takes a changed `input`."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class AtomicParams(TypedDict):
    """AtomicParams"""
    commands: "list[Command]"
    """From 1 to 1,024."""


class Attachment(TypedDict):
    """Something that goes with a message, such as an image."""
    mime_type: "str"
    """What it is, such as `image/png`."""
    data: "str"
    """Its contents, in Base64 unless they are text. The rules never read them."""


class BriefParams(TypedDict):
    """Has the orchestrator sent its digest as a message. It is refused unless `wake` is listed (W11)."""
    session: "str"
    """The orchestrator."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class BriefingView(TypedDict):
    """A digest on its way to an orchestrator's agent."""
    state: "BriefingState"
    """Where it stands."""
    send: "str | None"
    """Its message, once it is sent."""
    cursor: "int | None"
    """The last entry in that message."""


class CarryOnParams(TypedDict):
    """Says when the session and its workers carry on by themselves. By default they never do (C1)."""
    session: "str"
    """The session."""
    retries: NotRequired["int"]
    """How many times in a row, after a crash, a quit or a passing API failure."""
    after_limit: NotRequired["bool"]
    """Also once a usage limit is over."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class CarryOnPolicy(TypedDict):
    """When a session carries on by itself (C1). By default it never does."""
    retries: NotRequired["int"]
    """How many times in a row it does so after a crash, a quit or a passing API failure."""
    after_limit: NotRequired["bool"]
    """It does so once a usage limit is over."""


class CauseLabel(TypedDict):
    """How the turns that have one cause are drawn."""
    label: "str"
    """`{duration}` stands for how long the turn took."""
    mark: NotRequired["Tone | None"]
    """The mark beside it. Only a red one comes with an error row."""


class ClearParams(TypedDict):
    """Ends the agent of a session at rest, and is refused if there is work (S7)."""
    session: "str"
    """The session."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class CloseParams(TypedDict):
    """A person closes the session: its work is stopped and its agent ended (S7)."""
    session: "str"
    """The session."""
    caller: NotRequired["str | None"]
    """Who asks."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class StopCommand(TypedDict):
    """StopCommand"""
    method: Literal["stop"]
    params: NotRequired["StopParams"]


class CloseCommand(TypedDict):
    """CloseCommand"""
    method: Literal["close"]
    params: NotRequired["CloseParams"]


class EvictCommand(TypedDict):
    """EvictCommand"""
    method: Literal["evict"]
    params: NotRequired["EvictParams"]


class TurnEndCommand(TypedDict):
    """TurnEndCommand"""
    method: Literal["turn_end"]
    params: NotRequired["TurnEndParams"]


class RelaunchCommand(TypedDict):
    """RelaunchCommand"""
    method: Literal["relaunch"]
    params: NotRequired["RelaunchParams"]


class OpenCommand(TypedDict):
    """OpenCommand"""
    method: Literal["open"]
    params: NotRequired["OpenParams"]


class AgentStartedCommand(TypedDict):
    """AgentStartedCommand"""
    method: Literal["agent_started"]
    params: NotRequired["AgentStartedParams"]


class AgentProcessCommand(TypedDict):
    """AgentProcessCommand"""
    method: Literal["agent_process"]
    params: NotRequired["AgentProcessParams"]


class StartFailedCommand(TypedDict):
    """StartFailedCommand"""
    method: Literal["start_failed"]
    params: NotRequired["StartFailedParams"]


class HeartbeatCommand(TypedDict):
    """HeartbeatCommand"""
    method: Literal["heartbeat"]
    params: NotRequired["HeartbeatParams"]


class EvidenceCommand(TypedDict):
    """EvidenceCommand"""
    method: Literal["evidence"]
    params: NotRequired["EvidenceParams"]


class SendCommand(TypedDict):
    """SendCommand"""
    method: Literal["send"]
    params: NotRequired["SendParams"]


class HandOverCommand(TypedDict):
    """HandOverCommand"""
    method: Literal["hand_over"]
    params: NotRequired["HandOverParams"]


class SendAnswerCommand(TypedDict):
    """SendAnswerCommand"""
    method: Literal["send_answer"]
    params: NotRequired["SendAnswerParams"]


class WithdrawCommand(TypedDict):
    """WithdrawCommand"""
    method: Literal["withdraw"]
    params: NotRequired["WithdrawParams"]


class TurnStartCommand(TypedDict):
    """TurnStartCommand"""
    method: Literal["turn_start"]
    params: NotRequired["TurnStartParams"]


class StopAnswerCommand(TypedDict):
    """StopAnswerCommand"""
    method: Literal["stop_answer"]
    params: NotRequired["StopAnswerParams"]


class ClearCommand(TypedDict):
    """ClearCommand"""
    method: Literal["clear"]
    params: NotRequired["ClearParams"]


class ResumeCommand(TypedDict):
    """ResumeCommand"""
    method: Literal["resume"]
    params: NotRequired["ResumeParams"]


class QuitCommand(TypedDict):
    """QuitCommand"""
    method: Literal["quit"]
    params: NotRequired["QuitParams"]


class TickCommand(TypedDict):
    """TickCommand"""
    method: Literal["tick"]
    params: NotRequired["TickParams"]


class WokeCommand(TypedDict):
    """WokeCommand"""
    method: Literal["woke"]
    params: NotRequired["WokeParams"]


class ReportCommand(TypedDict):
    """ReportCommand"""
    method: Literal["report"]
    params: NotRequired["ReportParams"]


class WaitCommand(TypedDict):
    """WaitCommand"""
    method: Literal["wait"]
    params: NotRequired["WaitParams"]


class WaitEndCommand(TypedDict):
    """WaitEndCommand"""
    method: Literal["wait_end"]
    params: NotRequired["WaitEndParams"]


class PauseCommand(TypedDict):
    """PauseCommand"""
    method: Literal["pause"]
    params: NotRequired["PauseParams"]


class UnpauseCommand(TypedDict):
    """UnpauseCommand"""
    method: Literal["unpause"]
    params: NotRequired["UnpauseParams"]


class MarkCommand(TypedDict):
    """MarkCommand"""
    method: Literal["mark"]
    params: NotRequired["MarkParams"]


class DigestReadCommand(TypedDict):
    """DigestReadCommand"""
    method: Literal["digest_read"]
    params: NotRequired["DigestReadParams"]


class AnnotateCommand(TypedDict):
    """AnnotateCommand"""
    method: Literal["annotate"]
    params: NotRequired["AnnotateParams"]


class ForgetCommand(TypedDict):
    """ForgetCommand"""
    method: Literal["forget"]
    params: NotRequired["ForgetParams"]


class StartTaskCommand(TypedDict):
    """StartTaskCommand"""
    method: Literal["start_task"]
    params: NotRequired["StartTaskParams"]


class TimeOutCommand(TypedDict):
    """TimeOutCommand"""
    method: Literal["time_out"]
    params: NotRequired["TimeOutParams"]


class BriefCommand(TypedDict):
    """BriefCommand"""
    method: Literal["brief"]
    params: NotRequired["BriefParams"]


class JoinTeamCommand(TypedDict):
    """JoinTeamCommand"""
    method: Literal["join_team"]
    params: NotRequired["JoinTeamParams"]


class ConfigureAgentCommand(TypedDict):
    """ConfigureAgentCommand"""
    method: Literal["configure_agent"]
    params: NotRequired["ConfigureAgentParams"]


class SetConversationCommand(TypedDict):
    """SetConversationCommand"""
    method: Literal["set_conversation"]
    params: NotRequired["SetConversationParams"]


class ConversationLostCommand(TypedDict):
    """ConversationLostCommand"""
    method: Literal["conversation_lost"]
    params: NotRequired["ConversationLostParams"]


class AgentActiveCommand(TypedDict):
    """AgentActiveCommand"""
    method: Literal["agent_active"]
    params: NotRequired["AgentActiveParams"]


class AgentToolsCommand(TypedDict):
    """AgentToolsCommand"""
    method: Literal["agent_tools"]
    params: NotRequired["AgentToolsParams"]


class AskCommand(TypedDict):
    """AskCommand"""
    method: Literal["ask"]
    params: NotRequired["AskParams"]


class RespondCommand(TypedDict):
    """RespondCommand"""
    method: Literal["respond"]
    params: NotRequired["RespondParams"]


class CarryOnCommand(TypedDict):
    """CarryOnCommand"""
    method: Literal["carry_on"]
    params: NotRequired["CarryOnParams"]


class Compacted(TypedDict):
    """What a compaction did."""
    erased_events: "int"
    """Events of forgotten sessions that it erased, or took the text out of."""
    dropped_segments: "int"
    """Segments of old history that it dropped."""


class ConfigureAgentParams(TypedDict):
    """Keeps how the session's agent is started. It is refused for another kind of agent than the one that has the session's conversation (Q7)."""
    session: "str"
    """The session."""
    protocol: "str"
    """What the agent speaks, such as `claude`, `codex` or `acp`."""
    program: "str"
    """Its program."""
    folder: NotRequired["str | None"]
    """The folder that it works in."""
    description: NotRequired["Any"]
    """All that the host needs in order to start it again, without any secret."""
    restart: NotRequired["bool"]
    """A live agent gets no further message, and is ended once it has no work, so that the next message gets one that is started in the new way."""
    arguments: NotRequired["list[str]"]
    """The arguments that the host gives it."""
    variables: NotRequired["list[str]"]
    """The names of the environment variables that the host sets, without their values."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class Conversation(TypedDict):
    """A conversation that a new agent can resume."""
    id: "str"
    """The agent's own id for it."""
    protocol: "str"
    """The protocol of the agent that has it."""
    folder: "str | None"
    """Where it took place. Some agents find a conversation only from that folder."""


class ConversationLostParams(TypedDict):
    """A new agent could not find the conversation that it was to resume (Q7)."""
    session: "str"
    """The session."""
    folder: NotRequired["str | None"]
    """The folder from which the agent looked for it."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class DetachParams(TypedDict):
    """DetachParams"""


class Diff(TypedDict):
    """A change to one file. It has either `new_text` or `patch`."""
    path: "str"
    """The file."""
    old_text: "str | None"
    """The text that is replaced, which may be only a part of the file."""
    new_text: "str | None"
    """What takes its place."""
    patch: "str | None"
    """The change as a unified diff, from an agent that gives only that."""


class DigestReadParams(TypedDict):
    """An orchestrator has read its digest (W8)."""
    session: "str"
    """The orchestrator."""
    cursor: "int"
    """The last entry that it read."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class DeliverEffect(TypedDict):
    """Start an agent if none is live, call `hand_over`, and only then write the message (Q2)."""
    kind: Literal["deliver"]
    send: "str"
    """The message."""
    text: "str | None"
    """Its text."""
    notice: "Notice | None"
    """Set if the message is a wrap-up."""
    attachments: "list[Attachment]"
    """What goes with the text."""
    verbatim: "bool"
    """A model may have written the text. The agent must take it as mere words, and not as a person's typing, in which it would run commands and read the files that are named."""
    session: "str"
    """The session that it is for."""
    id: "int"
    """The same while this listing lasts, and new when the effect is listed anew."""


class InterruptEffect(TypedDict):
    """Ask the agent to stop, and pass on what it says with `stop_answer` (S5)."""
    kind: Literal["interrupt"]
    agent: "int"
    """The agent."""
    turn: "str | None"
    """The running turn, if one has shown."""
    session: "str"
    """The session that it is for."""
    id: "int"
    """The same while this listing lasts, and new when the effect is listed anew."""


class EndAgentEffect(TypedDict):
    """End the agent's process, then give `evidence`."""
    kind: Literal["end_agent"]
    agent: "int"
    """The agent."""
    session: "str"
    """The session that it is for."""
    id: "int"
    """The same while this listing lasts, and new when the effect is listed anew."""


class ProbeEffect(TypedDict):
    """Find out what became of the agent, then give `evidence`."""
    kind: Literal["probe"]
    agent: "int"
    """The agent."""
    session: "str"
    """The session that it is for."""
    id: "int"
    """The same while this listing lasts, and new when the effect is listed anew."""


class WakeEffect(TypedDict):
    """Call `brief`. An orchestrator that is no agent reads its digest and calls `digest_read` (W8)."""
    kind: Literal["wake"]
    session: "str"
    """The session that it is for."""
    id: "int"
    """The same while this listing lasts, and new when the effect is listed anew."""


class EndBackgroundWorkEffect(TypedDict):
    """End the agent's background work, and then each of those waits with `wait_end` (S11)."""
    kind: Literal["end_background_work"]
    agent: "int"
    """The agent."""
    session: "str"
    """The session that it is for."""
    id: "int"
    """The same while this listing lasts, and new when the effect is listed anew."""


class EntryView(TypedDict):
    """News of a worker."""
    cursor: "int"
    """What to give to `digest_read` once this is read."""
    worker: "str"
    """The worker."""
    kind: "News"
    """What happened."""
    label: "str"
    """How that reads after the worker's name."""
    state: "ReportState | None"
    """A report's state."""
    text: "str | None"
    """A report's text, or an error's. These are the worker's words, not lastword's."""
    turn: "str | None"
    """The turn that it is about."""
    by: "By | None"
    """Whose stop ended that turn or send."""
    cause: "Cause | None"
    """Why it ended."""
    omitted: "int"
    """How many earlier entries of this sort about this worker a full digest has dropped."""


class TurnStartedEvent(TypedDict):
    """A turn has begun, opened by these messages. With none, the agent opened it itself."""
    kind: Literal["turn_started"]
    sends: "list[str]"
    session: "str"
    """The session."""
    turn: "str | None"
    """The turn that was running."""
    sequence: "int"
    """Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it."""


class TextEvent(TypedDict):
    """The agent said this. Pieces join up without separators."""
    kind: Literal["text"]
    text: "str"
    session: "str"
    """The session."""
    turn: "str | None"
    """The turn that was running."""
    sequence: "int"
    """Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it."""


class ThoughtEvent(TypedDict):
    """The model thought this. Pieces join up without separators."""
    kind: Literal["thought"]
    text: "str"
    session: "str"
    """The session."""
    turn: "str | None"
    """The turn that was running."""
    sequence: "int"
    """Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it."""


class ToolCallEvent(TypedDict):
    """A tool call has begun or changed. It replaces the earlier one with the same id."""
    kind: Literal["tool_call"]
    call: "ToolCall"
    session: "str"
    """The session."""
    turn: "str | None"
    """The turn that was running."""
    sequence: "int"
    """Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it."""


class PlanEvent(TypedDict):
    """The agent's whole plan, as it stands now."""
    kind: Literal["plan"]
    entries: "list[PlanEntry]"
    session: "str"
    """The session."""
    turn: "str | None"
    """The turn that was running."""
    sequence: "int"
    """Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it."""


class UsageEvent(TypedDict):
    """The agent has used its model."""
    kind: Literal["usage"]
    usage: "Usage"
    session: "str"
    """The session."""
    turn: "str | None"
    """The turn that was running."""
    sequence: "int"
    """Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it."""


class NoticeEvent(TypedDict):
    """A retry, a warning, or why an agent died. It ends nothing."""
    kind: Literal["notice"]
    text: "str"
    session: "str"
    """The session."""
    turn: "str | None"
    """The turn that was running."""
    sequence: "int"
    """Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it."""


class PromptEvent(TypedDict):
    """The agent waits for a response."""
    kind: Literal["prompt"]
    prompt: "PromptView"
    session: "str"
    """The session."""
    turn: "str | None"
    """The turn that was running."""
    sequence: "int"
    """Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it."""


class PromptWithdrawnEvent(TypedDict):
    """That prompt needs no response any more: it was answered, or the agent gave it up."""
    kind: Literal["prompt_withdrawn"]
    id: "str"
    session: "str"
    """The session."""
    turn: "str | None"
    """The turn that was running."""
    sequence: "int"
    """Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it."""


class TurnEndedEvent(TypedDict):
    """The turn has its outcome. `answer` is what the agent said after its last tool call."""
    kind: Literal["turn_ended"]
    end: "TurnView"
    answer: "str"
    session: "str"
    """The session."""
    turn: "str | None"
    """The turn that was running."""
    sequence: "int"
    """Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it."""


class AgentNeededEvent(TypedDict):
    """A message waits until the host describes the session's agent."""
    kind: Literal["agent_needed"]
    reason: "str"
    session: "str"
    """The session."""
    turn: "str | None"
    """The turn that was running."""
    sequence: "int"
    """Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it."""


class FrameEvent(TypedDict):
    """A line that the agent wrote, or was given. Only a feed that asks for `frames` gets these."""
    kind: Literal["frame"]
    from_agent: "bool"
    line: "str"
    session: "str"
    """The session."""
    turn: "str | None"
    """The turn that was running."""
    sequence: "int"
    """Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it."""


class MissedEvent(TypedDict):
    """This many events came and went before the feed was first read."""
    kind: Literal["missed"]
    count: "int"
    session: "str"
    """The session."""
    turn: "str | None"
    """The turn that was running."""
    sequence: "int"
    """Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it."""


class ClientNeededEvent(TypedDict):
    """For the packages' adapters: the host's client of the Claude Agent SDK is to be started."""
    kind: Literal["client_needed"]
    socket: "str"
    session: "str"
    """The session."""
    turn: "str | None"
    """The turn that was running."""
    sequence: "int"
    """Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it."""


class EvictParams(TypedDict):
    """The host ends the session's agent to get its resources back (S7)."""
    session: "str"
    """The session."""
    caller: NotRequired["str | None"]
    """Who asks."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class Evidence(TypedDict):
    """What the host saw of an agent's process, or found by a probe (T3)."""
    session: "str"
    """The session."""
    agent: "int"
    """The agent."""
    found: "Found"
    """What the host knows."""
    exited_at: NotRequired["int | None"]
    """When the process exited. An exit before a stop voids that stop's claim (T4)."""
    detail: NotRequired["str | None"]
    """Why it died, such as its exit status and its last error output (T10)."""


class EvidenceParams(TypedDict):
    """What the host saw of an agent's process, or found by a probe (T3)."""
    session: "str"
    """The session."""
    agent: "int"
    """The agent."""
    found: "Found"
    """What the host knows."""
    exited_at: NotRequired["int | None"]
    """When the process exited. An exit before a stop voids that stop's claim (T4)."""
    detail: NotRequired["str | None"]
    """Why it died, such as its exit status and its last error output (T10)."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class ExplainParams(TypedDict):
    """ExplainParams"""
    session: "str"
    """The session."""
    turn: NotRequired["str | None"]
    """The turn, if not the latest."""


class Explanation(TypedDict):
    """Why a turn reads as it does, why it did or did not earn a wrap-up, and why the queue stands still."""
    session: "str"
    """The session."""
    turn: "str | None"
    """The turn that was asked about, or else the latest. None before the first."""
    label: "str | None"
    """How the turn reads."""
    outcome: "Outcome | None"
    """What became of it."""
    by: "By | None"
    """Whose stop decided its end."""
    cause: "Cause | None"
    """Why it ended."""
    end: "Finding"
    """Why it has that outcome."""
    wrap_up: "Finding | None"
    """Why a wrap-up did or did not follow it. None unless it is a worker's turn."""
    carry_on: "Finding | None"
    """Why the session did or did not carry on after it. None unless it failed or met a limit."""
    queue: "Finding | None"
    """What keeps the session's messages back now. None if nothing does."""
    whole_history: "bool"
    """False if some of the session's history has been dropped, so that events may be missing."""


class Failure(TypedDict):
    """Why a call failed."""
    code: "int"
    """JSON-RPC's code: -32000 for a refusal, and -32001 if the store failed."""
    message: "str"
    """The cause and the way out, for people."""
    data: "FailureData"


class FailureData(TypedDict):
    """The cause, for programs."""
    reason: "ErrorReason"


class Finding(TypedDict):
    """The answer to one question."""
    statements: "list[Statement]"
    """The reasons, in reading order."""
    events: "list[HistoryEntry]"
    """The events that they rest on, oldest first."""


class ForgetParams(TypedDict):
    """Drops a closed session for good, once its agent is gone and its workers are forgotten."""
    session: "str"
    """The session."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class HandOverParams(TypedDict):
    """The host is about to write a message to the agent. If this is refused, it must not (Q2)."""
    session: "str"
    """The session."""
    send: "str"
    """The message."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class OpenedHappening(TypedDict):
    """The session was created, or opened again."""
    kind: Literal["opened"]


class ClosedHappening(TypedDict):
    """A person closed it."""
    kind: Literal["closed"]


class ForgottenHappening(TypedDict):
    """It was dropped for good."""
    kind: Literal["forgotten"]


class AgentStartedHappening(TypedDict):
    """A process began to serve it."""
    kind: Literal["agent_started"]
    agent: "int"


class AgentLostHappening(TypedDict):
    """The host lost contact with its agent."""
    kind: Literal["agent_lost"]


class AgentGoneHappening(TypedDict):
    """An agent was proven gone."""
    kind: Literal["agent_gone"]
    agent: "int"


class SentHappening(TypedDict):
    """A message was sent."""
    kind: Literal["sent"]
    send: "str"
    by: "By"
    queued: "bool"
    text: "str | None"


class SendEndedHappening(TypedDict):
    """A message came to its end."""
    kind: Literal["send_ended"]
    send: "str"
    state: "SendState"
    detail: "str | None"


class HoldSetHappening(TypedDict):
    """The queue was held."""
    kind: Literal["hold_set"]
    hold: "Hold"


class HoldLiftedHappening(TypedDict):
    """That hold was lifted."""
    kind: Literal["hold_lifted"]
    hold: "Hold"


class TurnStartedHappening(TypedDict):
    """A turn began."""
    kind: Literal["turn_started"]
    turn: "str"


class TurnEndedHappening(TypedDict):
    """A turn got its outcome. One that is unconfirmed can get another."""
    kind: Literal["turn_ended"]
    turn: "str"
    outcome: "Outcome"
    by: "By | None"
    cause: "Cause | None"
    detail: "str | None"
    ended_at: "int"


class StoppedHappening(TypedDict):
    """A stop was recorded."""
    kind: Literal["stopped"]
    reason: "StopReason"
    turn: "str | None"


class WaitBeganHappening(TypedDict):
    """The session began to wait for something."""
    kind: Literal["wait_began"]
    wait: "str"
    wait_kind: "WaitKind"


class WaitEndedHappening(TypedDict):
    """That wait was over."""
    kind: Literal["wait_ended"]
    wait: "str"


class AskedHappening(TypedDict):
    """The agent asked a person."""
    kind: Literal["asked"]
    prompt: "str"
    tool: "str"


class RespondedHappening(TypedDict):
    """A person answered."""
    kind: Literal["responded"]
    prompt: "str"
    answer: "PromptAnswer"
    words: "list[str]"


class NewsHappening(TypedDict):
    """An orchestrator got news of a worker, such as a report."""
    kind: Literal["news"]
    worker: "str"
    news: "News"
    state: "ReportState | None"
    text: "str | None"


class WrapUpIssuedHappening(TypedDict):
    """A worker was asked to report."""
    kind: Literal["wrap_up_issued"]
    send: "str"


class TaskStartedHappening(TypedDict):
    """A task began."""
    kind: Literal["task_started"]
    send: "str"


class TaskEndedHappening(TypedDict):
    """It got its outcome."""
    kind: Literal["task_ended"]
    outcome: "TaskOutcome"
    detail: "str | None"


class OtherHappening(TypedDict):
    """Bookkeeping. A later release may give some of it a kind of its own."""
    kind: Literal["other"]


class HeartbeatParams(TypedDict):
    """A sign of life."""
    session: "str"
    """The session."""
    agent: "int"
    """The agent."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class Hello(TypedDict):
    """What this release is, and what it can do."""
    name: "str"
    """Always `lastword`."""
    version: "str"
    """The release."""
    protocol: "int"
    """Grows when a method's meaning changes."""
    format: "int"
    """The newest stored format that it reads."""
    methods: "dict[str, list[str]]"
    """Each method, with the names of its parameters."""


class HelloParams(TypedDict):
    """HelloParams"""


class HistoryEntry(TypedDict):
    """One stored event, for people and for programs."""
    position: "int"
    """Its place in the log. The events of one command share it."""
    at: "int"
    """The time of the command that caused it."""
    session: "str | None"
    """The session whose history it is in, unless it is about the whole store."""
    topic: "Topic"
    """What it is about."""
    text: "str"
    """What happened, in a sentence whose wording may change. It quotes the start of long texts."""
    what: "Happening"
    """What happened, for programs."""
    event: "Any"
    """What was stored, whole. A kind of event never changes its shape, but kinds are added."""


class HistoryPage(TypedDict):
    """Events, oldest first."""
    entries: "list[HistoryEntry]"
    """The events."""
    next: "int | None"
    """What to give as `after` for the next page. None at the end."""
    read_to: "int"
    """How far the log was read. Give it as `after` later on, to get what has happened since."""
    kept_from: "int"
    """The oldest position that is still stored. It is 1 unless history was dropped."""


class HistoryParams(TypedDict):
    """HistoryParams"""
    session: NotRequired["str | None"]
    """Only this session's events."""
    topics: NotRequired["list[Topic] | None"]
    """Only these. By default, all but `routine`."""
    since: NotRequired["int | None"]
    """Only events at or after this time."""
    until: NotRequired["int | None"]
    """Only events before this time."""
    after: NotRequired["int | None"]
    """The `next` or `read_to` of the page before."""
    limit: NotRequired["int | None"]
    """How many: 100 by default, and at most 1,000."""


class HostOptions(TypedDict):
    """How to open a store. Times are in milliseconds."""
    store: NotRequired["str | None"]
    """The store's name, if it is in a PostgreSQL database."""
    manual_clock: NotRequired["bool | None"]
    """With true, deadlines fire only on `tick`."""
    polling: NotRequired["bool | None"]
    """With false, no thread polls: a busy store answers later, and takes less processor time."""
    standby: NotRequired["bool | None"]
    """With true, waits for as long as another host has the store."""
    lease_ms: NotRequired["int | None"]
    """In a database, how long this host may be silent before another takes its store. 8 s."""
    patience_ms: NotRequired["int | None"]
    """In a database, how long a command waits for a server that is out of reach. 30 s."""
    keep_bytes: NotRequired["int | None"]
    """Drops the oldest history past this size."""
    keep_ms: NotRequired["int | None"]
    """Drops history that is older than this."""
    interrupt_grace_ms: NotRequired["int | None"]
    """How long claimed work may outlast an interrupt before the agent is ended. 10 s."""
    idle_sweep_ms: NotRequired["int | None"]
    """How long an agent may rest before it is ended. 30 min."""
    wrap_up_start_ms: NotRequired["int | None"]
    """How long a wrap-up may take to reach a turn. 2 min."""
    after_last_wait_ms: NotRequired["int | None"]
    """How long after its last wait a worker may still open a turn itself. 5 s."""
    long_wait_ms: NotRequired["int | None"]
    """How long a worker waits before its orchestrator is told. 30 min."""
    stall_ms: NotRequired["int | None"]
    """How long a worker's turn may be silent before its orchestrator is told. 30 min."""
    retry_pause_ms: NotRequired["int | None"]
    """The first pause before a session carries on after a crash, a quit or an API failure. 2 s."""
    limit_pause_ms: NotRequired["int | None"]
    """The first pause after a usage limit whose reset is not known. 1 min."""
    keep_alive_ms: NotRequired["int | None"]
    """For a supervisor: how long its agents work on after it has died or detached."""
    listen: NotRequired["bool | None"]
    """For a supervisor: lets `lastword attach`, `send`, `answer` and `stop` reach it."""
    carry_on_notice: NotRequired["str | None"]
    """The message that tells an agent to carry on."""
    silent_notice: NotRequired["str | None"]
    """The wrap-up for a worker that ended its turn with no report."""
    stopped_notice: NotRequired["str | None"]
    """The wrap-up for a worker that its own orchestrator stopped."""
    labels: NotRequired["TurnLabels | None"]
    """The wording of turns' labels."""


class JoinTeamParams(TypedDict):
    """Makes a worker a member of its orchestrator's team (W12)."""
    session: "str"
    """The worker."""
    team_agent: "str"
    """Which of the team's agents serves it."""
    max_workers: NotRequired["int | None"]
    """Refuses the command if the team has this many other workers that are not archived."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class Launch(TypedDict):
    """What a translator is told about its process."""
    protocol: "Protocol"
    """What the agent speaks."""
    session: "str"
    """The session that the process serves."""
    agent: "int"
    """Its number."""
    folder: NotRequired["str | None"]
    """The absolute path of the folder that it works in. This process's own, if it is left out."""
    conversation: NotRequired["str | None"]
    """What an earlier process gave in a `conversation` step, to resume it."""
    auth_method: NotRequired["str | None"]
    """The id of the method to log in with, if an ACP agent asks for a login."""


class MarkParams(TypedDict):
    """Files the session."""
    session: "str"
    """The session."""
    state: "Filing"
    """How it is filed."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class McpServer(TypedDict):
    """One of the host's MCP servers. Give it either a `program` or a `url`."""
    program: NotRequired["str | None"]
    """A program that serves on its standard input and output."""
    arguments: NotRequired["list[str]"]
    """That program's arguments."""
    environment: NotRequired["dict[str, str]"]
    """Variables for that program. Their values are never stored."""
    url: NotRequired["str | None"]
    """Where it serves over HTTP."""
    headers: NotRequired["dict[str, str]"]
    """Headers for each request to it. Their values are never stored."""


class Metrics(TypedDict):
    """The writer's counters since the store was opened. A job is a command, a unit or a queued view."""
    queue_depth: "int"
    """Jobs that wait for the writer now. At 1,024, submitting blocks."""
    jobs: "int"
    """Jobs done."""
    batches: "int"
    """Batches done. The jobs of a batch share one sync."""
    last_batch: "int"
    """Jobs in the latest batch."""
    largest_batch: "int"
    """Jobs in the largest batch."""
    sync_micros: "int"
    """Microseconds spent making batches durable."""
    last_sync_micros: "int"
    """That of the latest batch."""
    longest_sync_micros: "int"
    """That of the slowest batch."""


class MetricsParams(TypedDict):
    """MetricsParams"""


class NextTryView(TypedDict):
    """When a session will carry on by itself."""
    due_at: "int"
    """When its agent is told to, if a host is running then."""
    turn: "str"
    """The turn that was cut short."""
    setback: "Setback"
    """What cut it short."""
    number: "int"
    """Counts the tries in a row, from 1. Those after a limit are counted apart."""


class OpenParams(TypedDict):
    """Creates a session, or opens a closed one again."""
    session: "str"
    """The session."""
    parent: NotRequired["str | None"]
    """Makes it a worker of this session, for good."""
    groups: NotRequired["list[str] | None"]
    """Replaces the groups that it belongs to."""
    script: NotRequired["bool"]
    """It stands for a script that directs workers, and will have no agent."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class PastTurn(TypedDict):
    """A turn with the messages that opened or joined it."""
    turn: "TurnView"
    """The turn."""
    messages: "list[SendView]"
    """Its messages. Unlike those of a view, they have their text and attachments."""


class PauseParams(TypedDict):
    """Holds the queues, wrap-ups and wakes of a group's sessions."""
    group: "str"
    """The group."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class PlanEntry(TypedDict):
    """One step of a plan."""
    content: "str"
    """What is to be done."""
    status: "ToolStatus"
    """Where it stands."""


class PromptQuestion(TypedDict):
    """One of the questions in a prompt."""
    text: "str"
    """The question."""
    options: "list[str]"
    """The answers that the agent suggests."""
    multiple: NotRequired["bool"]
    """Several of them may be chosen."""


class AllowPromptResponse(TypedDict):
    """The agent may use the tool, this once. If the prompt allows it, `input` replaces the agent's."""
    kind: Literal["allow"]
    input: NotRequired["Any"]


class AllowAlwaysPromptResponse(TypedDict):
    """It may, and need not ask about such a use again. The prompt says whether this is on offer."""
    kind: Literal["allow_always"]


class DenyPromptResponse(TypedDict):
    """It may not, for this reason. Its turn goes on."""
    kind: Literal["deny"]
    reason: NotRequired["str | None"]


class AnswersPromptResponse(TypedDict):
    """One answer for each question, in order."""
    kind: Literal["answers"]
    answers: "list[str]"


class ChoicesPromptResponse(TypedDict):
    """The same, where a question can have several."""
    kind: Literal["choices"]
    choices: "list[list[str]]"


class PromptView(TypedDict):
    """An open request for permission, or some open questions."""
    id: "str"
    """Its id, which is also that of its wait."""
    tool: "str"
    """The tool that the agent wants to use."""
    input: "Any"
    """What it would give the tool."""
    questions: "list[PromptQuestion]"
    """Empty if the agent only wants permission."""
    warning: "str | None"
    """What the agent wants the person to know before they answer."""
    can_allow_always: "bool"
    """The agent takes the response `allow_always`."""
    can_change_input: "bool"
    """The agent takes a changed `input`."""


class Question(TypedDict):
    """Something that an agent asks a person."""
    text: "str"
    """The question."""
    options: "list[str]"
    """The answers that the agent suggests."""


class QuitParams(TypedDict):
    """The host is about to exit: every live agent is ended, and no stop is recorded (S8)."""
    session: NotRequired["str | None"]
    """The host ran only this session and those below it, so the others are left alone."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class RelaunchParams(TypedDict):
    """The host has started again, and settles what its last run left (G4)."""
    evidence: NotRequired["list[Evidence]"]
    """What it found. Every other agent that is not gone becomes lost."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class ReportParams(TypedDict):
    """A worker tells its orchestrator how its task stands (W1)."""
    session: "str"
    """The worker."""
    state: "ReportState"
    """How the task stands."""
    text: "str"
    """The worker's words."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class RespondParams(TypedDict):
    """Records a person's answer to an open prompt, and ends its wait (Q8)."""
    session: "str"
    """The session."""
    prompt: "str"
    """The prompt."""
    answer: "PromptAnswer"
    """What the person says."""
    input: NotRequired["Any"]
    """With `allow`, what the tool gets in place of the prompt's own input."""
    words: NotRequired["list[str]"]
    """The reason for a denial, or one answer for each question."""
    choices: NotRequired["list[list[str]]"]
    """If a question has several answers, each question's as a list."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class ResultParams(TypedDict):
    """ResultParams"""
    session: "str"
    """The session."""
    send: "str"
    """The message."""


class ResumeParams(TypedDict):
    """Lifts the holds `stopped`, `failed` and `limit`, so that the queue moves again."""
    session: "str"
    """The session."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class RunTaskParams(TypedDict):
    """RunTaskParams"""
    session: "str"
    """The worker's name."""
    text: "str"
    """What it is to do."""
    agent: NotRequired["AgentSpec | None"]
    """Its agent. Only a task that is taken up again can do without."""
    timeout_ms: NotRequired["int | None"]
    """How long it may take before it is stopped and asked how far it got."""
    grace_ms: NotRequired["int | None"]
    """How long after that its agent is ended. The default is a minute."""
    stall_ms: NotRequired["int | None"]
    """How long it may show no progress before it is stopped."""
    typed: NotRequired["bool | None"]
    """A person wrote the text, so a `/command` or an `@file` in it works."""
    carry_on: NotRequired["CarryOnPolicy | None"]
    """When it carries on by itself. It waits for that, within its timeout."""


class Salvaged(TypedDict):
    """What a salvage saved, and what it could not."""
    records: "int"
    """Records copied."""
    sessions: "int"
    """Sessions in the new store."""
    from_snapshot: "int | None"
    """The position up to which the state is whole, thanks to a snapshot."""
    losses: "list[str]"
    """Where each stretch that could not be read begins, as a file and an offset."""
    lost_sessions: "list[str]"
    """Sessions whose opening was lost."""


class SendAnswerParams(TypedDict):
    """What the agent did with a message."""
    session: "str"
    """The session."""
    agent: "int"
    """The agent that says so."""
    send: "str"
    """The message."""
    answer: "Receipt"
    """What it did."""
    detail: NotRequired["str | None"]
    """Why it refused."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class SendParams(TypedDict):
    """A message for the agent."""
    session: "str"
    """The session."""
    send: "str"
    """A new id for it."""
    by: "By"
    """Who sends it."""
    text: NotRequired["str | None"]
    """What `deliver` will carry."""
    data: NotRequired["Any"]
    """The host's own data, which the view keeps with the message. No agent gets it."""
    queue: NotRequired["bool"]
    """Waits until the session is at rest."""
    written: NotRequired["bool"]
    """The agent has it already, so it is never listed for delivery (Q2)."""
    attachments: NotRequired["list[Attachment]"]
    """What goes with the text."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class SendResult(TypedDict):
    """What became of a message, and of the turn that it reached."""
    send: "str"
    """The message."""
    state: "SendState"
    """How it ended."""
    turn: "str | None"
    """The turn that it opened or joined, if it reached one."""
    outcome: "Outcome | None"
    """That turn's outcome, or the one that fits the message's own end. None if it was withdrawn."""
    label: "str | None"
    """How that reads."""
    by: "By | None"
    """Whose stop decided the turn's end."""
    cause: "Cause | None"
    """Why the turn ended."""
    detail: "str | None"
    """What went wrong."""
    answer: "str | None"
    """The agent's last words in the turn. They are stored only if it ended with no host, so otherwise only the supervisor that ran the turn has them."""


class SendView(TypedDict):
    """A message."""
    send: "str"
    """Its id."""
    by: "By"
    """Who sent it."""
    state: "SendState"
    """Where it stands."""
    text: "str | None"
    """Its text, unless it was delivered."""
    notice: "Notice | None"
    """Set if it is a wrap-up."""
    detail: "str | None"
    """Why it was refused, or is in doubt."""
    attachments: "list[Attachment]"
    """What goes with its text, unless it was delivered."""
    data: "Any"
    """The host's own data."""
    turn: "str | None"
    """The turn that it opened or joined, for as long as the view has that turn."""


class SessionPage(TypedDict):
    """Sessions, in the order of their ids."""
    sessions: "list[Summary]"
    """The sessions."""
    next: "str | None"
    """What to give as `after` for the next page. None at the end."""


class SessionParams(TypedDict):
    """SessionParams"""
    session: "str"
    """The session."""
    agent: NotRequired["AgentSpec | None"]
    """Without it, the session keeps the agent that it has."""
    carry_on: NotRequired["CarryOnPolicy | None"]
    """When it carries on by itself. Without this, it keeps the policy that it has."""


class SessionsParams(TypedDict):
    """SessionsParams"""
    after: NotRequired["str | None"]
    """The `next` of the page before."""
    limit: NotRequired["int | None"]
    """How many: 100 by default, and at most 1,000."""


class SetConversationParams(TypedDict):
    """Keeps the id by which a new agent can resume the session's conversation (Q7)."""
    session: "str"
    """The session."""
    conversation: "str"
    """The agent's own id for it."""
    protocol: "str"
    """The protocol of that agent."""
    folder: NotRequired["str | None"]
    """Where it takes place."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class StartFailedParams(TypedDict):
    """No agent could be started: the sends listed for delivery are refused (Q6)."""
    session: "str"
    """The session."""
    detail: NotRequired["str | None"]
    """What went wrong."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class StartTaskParams(TypedDict):
    """Sends a message, and follows it to an outcome that the view's `task` then shows (K1)."""
    session: "str"
    """The session."""
    send: "str"
    """A new id for the message."""
    by: "By"
    """Who sends it."""
    text: NotRequired["str | None"]
    """What `deliver` will carry."""
    timeout_ms: NotRequired["int | None"]
    """How long the task may take before its work is stopped."""
    grace_ms: NotRequired["int | None"]
    """How long after the timeout its agents are ended, and how long a lost one is waited for. The default is a minute."""
    stall_ms: NotRequired["int | None"]
    """How long a turn may show no progress before it is stopped as by the timeout (W9)."""
    team: NotRequired["bool"]
    """The task includes the session's workers, and theirs."""
    typed: NotRequired["bool"]
    """A person wrote the text, although an orchestrator sends it, so it is not `verbatim` (Q2)."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class Statement(TypedDict):
    """One reason."""
    rule: "str"
    """The rule that applied, such as `T1`."""
    text: "str"
    """In plain words, which may change."""


class SubmitStep(TypedDict):
    """Give this to lastword."""
    kind: Literal["submit"]
    command: "Command"


class WriteStep(TypedDict):
    """Write this line, and a newline, to the agent."""
    kind: Literal["write"]
    line: "str"


class ReadyStep(TypedDict):
    """The agent has started up."""
    kind: Literal["ready"]


class ActiveStep(TypedDict):
    """Whether the agent has more to do. While it has, another turn may follow the one that ended."""
    kind: Literal["active"]
    active: "bool"


class TextStep(TypedDict):
    """The agent said this to the person. Pieces join up without separators."""
    kind: Literal["text"]
    text: "str"


class PromptStep(TypedDict):
    """The agent waits for permission to use a tool, or for answers to its questions."""
    kind: Literal["prompt"]
    prompt: "str"
    tool: "str"
    input: "Any"
    questions: "list[Question]"
    warning: "str | None"


class PromptWithdrawnStep(TypedDict):
    """The agent no longer wants a response to this prompt."""
    kind: Literal["prompt_withdrawn"]
    prompt: "str"


class ConversationStep(TypedDict):
    """A later process can resume the conversation by this id."""
    kind: Literal["conversation"]
    conversation: "str"


class ConversationLostStep(TypedDict):
    """The conversation that this process was to resume does not exist."""
    kind: Literal["conversation_lost"]


class UnusableStep(TypedDict):
    """The agent will never be ready. This says why, and what a person can do about it."""
    kind: Literal["unusable"]
    problem: "str"


class NoticeStep(TypedDict):
    """The agent retries, or warns of something. Show it to the person. It ends nothing."""
    kind: Literal["notice"]
    text: "str"


class StopAnswerParams(TypedDict):
    """What the agent said to an interrupt (S6)."""
    session: "str"
    """The session."""
    agent: "int"
    """The agent that says so."""
    answer: "StopReceipt"
    """What it said."""
    turn: NotRequired["str | None"]
    """The turn that the interrupt named."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class StopParams(TypedDict):
    """Stops a session's work. It is recorded before the agent hears of it (S1)."""
    session: "str"
    """The session."""
    by: "By"
    """Who stops it."""
    turn: NotRequired["str | None"]
    """Stops only this turn, and only if it still runs (S3)."""
    caller: NotRequired["str | None"]
    """Who asks. An orchestrator gives its own session's id."""
    all: NotRequired["bool"]
    """Stops every descendant too (S10)."""
    background: NotRequired["bool"]
    """Ends the background work of each session that it stops, which would put off a wrap-up (S11)."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class StopView(TypedDict):
    """A recorded stop."""
    number: "int"
    """Counts the session's stops, from 1."""
    reason: "StopReason"
    """Why it was made."""
    turn: "str | None"
    """The turn that was running."""
    at: "int"
    """When it was made."""
    caller: "str | None"
    """Who asked."""
    answer: "StopReceipt | None"
    """What the agent said to its interrupt."""


class Summary(TypedDict):
    """What a list shows of a session. The fields are its view's."""
    session: "str"
    parent: "str | None"
    label: "str | None"
    working: "bool"
    hold: "Hold | None"
    resumable: "bool"
    data: "Any"
    opened_at: "int | None"
    active_at: "int | None"
    task_outcome: "TaskOutcome | None"
    """That of its latest task. None if it has had none, or that is still open."""


class TaskReport(TypedDict):
    """What a worker reported on its task."""
    state: "ReportState"
    """How the task stands."""
    text: "str"
    """The worker's words."""
    late: "bool"
    """It came after the timeout, and so does not decide the task's outcome."""


class TaskResult(TypedDict):
    """What became of a task."""
    session: "str"
    """The worker's session."""
    outcome: "TaskOutcome"
    """How it went."""
    report: "TaskReport | None"
    """The report that decided the outcome, or else the worker's latest."""
    reason: "str | None"
    """Why no report decided it. None if one did."""
    label: "str | None"
    """How its last turn reads."""
    answer: "str | None"
    """The agent's last words. Only the supervisor that ran it has them, unless it ended with no host."""


class TaskView(TypedDict):
    """A message that is followed to an outcome."""
    send: "str"
    """Its message."""
    team: "bool"
    """It includes the session's workers."""
    outcome: "TaskOutcome | None"
    """What became of it. None while it is open."""
    report: "TaskReport | None"
    """The report that decides its outcome, or else the worker's latest."""
    detail: "str | None"
    """What its outcome does not say, such as why its message never reached a turn (K4)."""
    stopped: "bool"
    """A person has stopped it, whatever its outcome."""
    timed_out: "bool"
    """Its time has run out, whatever its outcome."""


class TeamAgent(TypedDict):
    """One of the agents that a leader can choose for a worker."""
    name: "str"
    """What the leader calls it."""
    agent: "AgentSpec"
    """How it is started."""


class TeamSpec(TypedDict):
    """The workers that a leader may start."""
    agents: "list[TeamAgent]"
    """The agents that the leader chooses from. The first is the default."""
    max_workers: NotRequired["int | None"]
    """How many workers there may be at once. The default is 8."""
    max_depth: NotRequired["int | None"]
    """How many levels of workers there may be. With the default of 1, workers start none."""
    placed_by_host: NotRequired["bool"]
    """Each new worker waits until the host has described its agent, as with a folder of its own."""


class TickParams(TypedDict):
    """Acts on the deadlines that have passed."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class TimeOutParams(TypedDict):
    """The session's time is up: its background work is ended, and its work stopped (S11)."""
    session: "str"
    """The session."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class ToolCall(TypedDict):
    """One use of a tool."""
    id: "str"
    """The agent's own id for it."""
    title: "str"
    """What to call it, such as the tool's name or its command. A model may have written this."""
    kind: "ToolKind"
    """What sort of tool it is."""
    status: "ToolStatus"
    """Where it stands."""
    input: "Any"
    """What the tool is given, in the agent's own form."""
    output: "str | None"
    """What the tool gave back, as text."""
    diffs: "list[Diff]"
    """The changes that it makes to files."""


class TurnEndParams(TypedDict):
    """The agent ended a turn (T1)."""
    session: "str"
    """The session."""
    agent: "int"
    """The agent that says so."""
    turn: "str"
    """The turn."""
    end: "End"
    """The agent's own account."""
    resets_at: NotRequired["int | None"]
    """When a usage limit is over."""
    detail: NotRequired["str | None"]
    """What went wrong."""
    last_words: NotRequired["str | None"]
    """The agent's answer, if no host was there to show it (T12)."""
    signalled: NotRequired["bool"]
    """The agent said this after the host had signalled it or closed its input (T9)."""
    transient: NotRequired["bool"]
    """The failure is one that passes by itself, such as an overloaded API (C2)."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class TurnLabels(TypedDict):
    """A label for each outcome. `{duration}` stands for how long the turn took."""
    running: NotRequired["str | None"]
    completed: NotRequired["str | None"]
    cut_short: NotRequired["str | None"]
    """`Cut short after {duration}`"""
    interrupted: NotRequired["str | None"]
    failed: NotRequired["str | None"]
    limited: NotRequired["str | None"]
    unconfirmed: NotRequired["str | None"]
    units: NotRequired["list[str] | None"]
    """What follows the hours, minutes and seconds of a duration."""
    news: NotRequired["dict[str, str] | None"]
    """How each kind of digest entry reads after its worker's name."""
    by_cause: NotRequired["dict[str, CauseLabel] | None"]
    """Other labels for the failed or interrupted turns that have these causes, such as `quit`."""


class TurnPage(TypedDict):
    """Some of a session's turns, oldest first."""
    turns: "list[PastTurn]"
    """The turns."""
    next: "str | None"
    """What to give as `before` for the turns before these. None if there are no more."""


class TurnStartParams(TypedDict):
    """The agent began a turn."""
    session: "str"
    """The session."""
    agent: "int"
    """The agent that says so."""
    turn: "str"
    """A new id for the turn."""
    sends: NotRequired["list[str]"]
    """The messages that opened it. None, if the agent opened it itself."""
    kind: NotRequired["TurnKind"]
    """What it is for."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class TurnView(TypedDict):
    """A turn."""
    turn: "str"
    """Its id."""
    kind: "TurnKind"
    """What it is for."""
    outcome: "Outcome"
    """What became of it."""
    by: "By | None"
    """Whose stop decided its end."""
    cause: "Cause | None"
    """Why it ended. None while it is running or unconfirmed."""
    label: "str"
    """How it reads."""
    mark: "Tone | None"
    """The mark to draw beside the label."""
    error_row: "bool"
    """Whether to draw an error row."""
    detail: "str | None"
    """What the agent said went wrong or cut it short, or why the agent died."""
    wrap_up: "bool"
    """A wrap-up opened or joined it."""
    started_at: "int"
    """When it started."""
    ended_at: "int | None"
    """When it ended. None while it is running or unconfirmed."""
    sends: "list[str]"
    """The messages that opened or joined it: the last 32."""


class TurnsParams(TypedDict):
    """TurnsParams"""
    session: "str"
    """The session."""
    before: NotRequired["str | None"]
    """The `next` of the page before."""
    limit: NotRequired["int | None"]
    """How many: 100 by default, and at most 1,000."""


class UnpauseParams(TypedDict):
    """Ends a group's pause."""
    group: "str"
    """The group."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class UnsettledAgent(TypedDict):
    """An agent that is not proven gone, as `relaunch` shows it to a probe."""
    session: "str"
    """Its session."""
    agent: "int"
    """Its number."""
    process: "Any"
    """What the host gave to identify it."""


class UnsettledAgents(TypedDict):
    """The agents that a relaunch needs evidence about."""
    agents: "list[UnsettledAgent]"
    """The agents."""


class UnsettledAgentsParams(TypedDict):
    """UnsettledAgentsParams"""


class Update(TypedDict):
    """A session has changed. Its view is null if it was forgotten."""
    session: "str"
    view: "View | None"


class Usage(TypedDict):
    """What an agent has used. A figure that it does not give is left empty."""
    input_tokens: "int | None"
    """Tokens that the model read since the last such count, cached ones included."""
    output_tokens: "int | None"
    """Tokens that it wrote since then."""
    context_tokens: "int | None"
    """How many tokens its context holds now."""
    context_window: "int | None"
    """How many it can hold."""
    total_cost_usd: "float | None"
    """The agent's own running total, in US dollars. A new process may count from zero."""


class Verified(TypedDict):
    """What a sound store holds."""
    records: "int"
    """Records whose checksums hold and whose events decode."""
    sessions: "int"
    """Sessions at the end of the log."""
    skipped: "int"
    """Snapshots and events of a newer release, which this one cannot check."""
    torn_bytes: "int"
    """Bytes of an unfinished write at the end of the log. The next open cuts them."""


class View(TypedDict):
    """One session at one moment. Lists are oldest first: all that is open, and a window of the rest."""
    session: "str"
    """The session."""
    parent: "str | None"
    """Its own orchestrator, if it is a worker."""
    groups: "list[str]"
    """The groups that it belongs to."""
    filing: "Filing"
    """How it was last marked."""
    working: "bool"
    """It has work: a turn that is not settled, or an open send."""
    busy: "bool"
    """It has work, a send due, or is waiting (W6). A worker that is not busy has come to rest."""
    stalled: "bool"
    """Its turn has shown no progress for too long (W9)."""
    label: "str | None"
    """How its latest turn reads (T8). None before the first."""
    last_words: "str | None"
    """Its latest turn's answer, if the host had it kept (T12)."""
    hold: "Hold | None"
    """What keeps its queue back."""
    resets_at: "int | None"
    """When the hold `limit` ends by itself."""
    resumable: "bool"
    """Work that nobody stopped was cut short, so a host may offer to carry on (S8)."""
    agent: "AgentView | None"
    """Its latest agent."""
    replaced: "list[AgentView]"
    """Earlier agents that were replaced, and are not proven gone (G5)."""
    data: "Any"
    """What the host last gave to `annotate`."""
    turns: "list[TurnView]"
    """Its turns."""
    sends: "list[SendView]"
    """Its messages."""
    stops: "list[StopView]"
    """Its recorded stops."""
    waits: "list[WaitView]"
    """Its open waits."""
    effects: "list[Effect]"
    """What the host must do for it now."""
    digest: "list[EntryView]"
    """What it has not yet read about its workers."""
    briefing: "BriefingView | None"
    """The telling of that digest to its agent, if one is under way (W11)."""
    task: "TaskView | None"
    """Its latest task (K1)."""
    prompts: "list[PromptView]"
    """What its agent waits to hear from a person (Q8)."""
    agent_config: "AgentConfig | None"
    """How its agent is started."""
    conversation: "Conversation | None"
    """The conversation that a new agent can resume (Q7)."""
    team_agent: "str | None"
    """Which of its team's agents serves it, if it is a team's worker (W12)."""
    script: "bool"
    """It stands for a script that directs workers."""
    opened_at: "int | None"
    """When it was created. Version 0.1.0 did not always keep this."""
    active_at: "int | None"
    """When it was created, or a turn last started or ended."""
    carry_on: "CarryOnPolicy | None"
    """When it carries on by itself, if it has a policy of its own (C1)."""
    next_try: "NextTryView | None"
    """It is in the pause before it carries on (C3)."""


class ViewParams(TypedDict):
    """ViewParams"""
    session: "str"
    """The session."""


class WaitEndParams(TypedDict):
    """A wait is over. Ending one that is not open does no harm."""
    session: "str"
    """The session."""
    wait: "str"
    """The wait."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class WaitParams(TypedDict):
    """The session waits for something, so its rest needs no explanation yet (W6)."""
    session: "str"
    """The session."""
    wait: "str"
    """An id for the wait. An open wait with this id is replaced."""
    kind: "WaitKind"
    """What it waits for."""
    until: NotRequired["int | None"]
    """When the wait is expected to be over."""
    ends_with_agent: NotRequired["bool"]
    """It lives in the agent's process and ends with it, whatever its kind."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class WaitView(TypedDict):
    """An open wait."""
    wait: "str"
    """Its id."""
    kind: "WaitKind"
    """What is waited for."""
    until: "int | None"
    """When it is expected to be over."""
    ends_with_agent: "bool"
    """It ends when the agent is gone."""


class WatchParams(TypedDict):
    """WatchParams"""


class WithdrawParams(TypedDict):
    """Takes back a queued or pending message (Q5)."""
    session: "str"
    """The session."""
    send: "str"
    """The message."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


class WokeParams(TypedDict):
    """The machine slept: every running deadline starts anew (G7)."""
    session: NotRequired["str | None"]
    """Only this session's, after commands that were dated in the past."""
    at: NotRequired["int | None"]
    """When it happened, in Unix milliseconds, if not now."""
    key: NotRequired["str | None"]
    """Makes a retry safe: a repeat gets the first answer."""


AgentKind: TypeAlias = Literal["claude", "codex", "acp", "scripted"]
"""What an agent speaks."""

AgentState: TypeAlias = Literal["live", "lost", "orphaned", "gone"]
"""How much is known of an agent."""

Answer: TypeAlias = Literal["ok", "duplicate", "queued", "recorded", "already", "idle", "too_late"]
"""How a command was taken."""

BriefingState: TypeAlias = Literal["wanted", "sent", "in_turn", "unheard"]
"""Where an orchestrator's briefing stands."""

By: TypeAlias = Literal["person", "orchestrator", "host"]
"""Who sent a message or made a stop."""

Cause: TypeAlias = Literal["user_stop", "user_close", "orchestrator_stop", "host_stop", "evict", "agent", "crash", "quit", "superseded", "timeout"]
"""Why a turn ended: a stop's reason, or what happened without one."""

End: TypeAlias = Literal["completed", "max_turns", "failed", "usage_limit", "cancelled", "no_verdict", "cut_short"]
"""The agent's own account of a turn's end."""

Filing: TypeAlias = Literal["active", "parked", "completed", "archived"]
"""How a session is filed. Only an active worker is asked to wrap up."""

Found: TypeAlias = Literal["exited", "absent", "alive", "orphaned", "unknown"]
"""What the host knows of an agent's process."""

Hold: TypeAlias = Literal["closed", "stopped", "paused", "limit", "failed", "asking"]
"""What keeps a session's queue back."""

News: TypeAlias = Literal["report", "failed", "limited", "unconfirmed", "interrupted", "held", "idle", "silent", "waiting", "stalled", "retrying"]
"""What a digest entry tells an orchestrator of its worker."""

Notice: TypeAlias = Literal["silent", "stopped"]
"""Which notice a wrap-up carries."""

Outcome: TypeAlias = Literal["running", "completed", "interrupted", "failed", "limited", "unconfirmed"]
"""What became of a turn."""

PromptAnswer: TypeAlias = Literal["allow", "deny", "answers", "allow_always"]
"""What a person says to a prompt."""

Protocol: TypeAlias = Literal["claude", "codex", "acp"]
"""An agent's wire protocol."""

Reason: TypeAlias = Literal["unknown_session", "unknown_send", "unknown_turn", "unknown_agent", "stale_agent", "agent_unsettled", "no_agent", "held", "closed", "busy", "too_large", "invalid", "unknown_prompt"]
"""Why a command was refused."""

Receipt: TypeAlias = Literal["accepted", "joined", "refused"]
"""What an agent did with a message."""

ReportState: TypeAlias = Literal["progress", "done", "blocked", "question"]
"""What a worker says of its task."""

SendState: TypeAlias = Literal["queued", "pending", "handed_over", "accepted", "delivered", "refused", "stopped", "withdrawn", "in_doubt"]
"""Where a message stands."""

Setback: TypeAlias = Literal["crash", "quit", "api_failure", "limit"]
"""What cut a turn short that its session carries on from."""

StopReason: TypeAlias = Literal["user_stop", "user_close", "orchestrator_stop", "host_stop", "evict", "timeout"]
"""Why a stop was made."""

StopReceipt: TypeAlias = Literal["taken", "not_running", "failed"]
"""What an agent said to an interrupt."""

TaskOutcome: TypeAlias = Literal["completed", "done", "blocked", "question", "no_report", "not_run", "failed", "limited", "unconfirmed", "interrupted", "timed_out", "stopped", "quit", "cut_short"]
"""What became of a task."""

Tone: TypeAlias = Literal["muted", "red"]
"""The mark to draw beside a turn's label."""

ToolKind: TypeAlias = Literal["read", "edit", "delete", "move", "search", "execute", "think", "fetch", "other"]
"""What sort of tool is used."""

ToolStatus: TypeAlias = Literal["pending", "in_progress", "completed", "failed"]
"""Where a tool call or a step of a plan stands."""

Topic: TypeAlias = Literal["session", "agent", "message", "hold", "turn", "stop", "wait", "report", "wrap_up", "routine", "task"]
"""What an event is about."""

TurnKind: TypeAlias = Literal["work", "compaction"]
"""What a turn is for."""

WaitKind: TypeAlias = Literal["scheduled_wake", "pr_monitor", "review_monitor", "run_monitor", "merge_when_ready", "dependency", "shell", "subagent", "workflow", "question", "approval"]
"""What a session waits for."""

Command: TypeAlias = StopCommand | CloseCommand | EvictCommand | TurnEndCommand | RelaunchCommand | OpenCommand | AgentStartedCommand | AgentProcessCommand | StartFailedCommand | HeartbeatCommand | EvidenceCommand | SendCommand | HandOverCommand | SendAnswerCommand | WithdrawCommand | TurnStartCommand | StopAnswerCommand | ClearCommand | ResumeCommand | QuitCommand | TickCommand | WokeCommand | ReportCommand | WaitCommand | WaitEndCommand | PauseCommand | UnpauseCommand | MarkCommand | DigestReadCommand | AnnotateCommand | ForgetCommand | StartTaskCommand | TimeOutCommand | BriefCommand | JoinTeamCommand | ConfigureAgentCommand | SetConversationCommand | ConversationLostCommand | AgentActiveCommand | AgentToolsCommand | AskCommand | RespondCommand | CarryOnCommand
"""Any command."""

Effect: TypeAlias = DeliverEffect | InterruptEffect | EndAgentEffect | ProbeEffect | WakeEffect | EndBackgroundWorkEffect
"""One listing of something that the host must do. It stays listed until its result is recorded."""

ErrorReason: TypeAlias = Reason | Literal["parse_error", "invalid_request", "unknown_method", "invalid_params", "outcome_unknown", "poisoned", "replaced", "store_closed", "locked", "no_store", "damaged", "needs_newer", "database", "disk_full", "io"]
"""Why a call failed."""

Event: TypeAlias = TurnStartedEvent | TextEvent | ThoughtEvent | ToolCallEvent | PlanEvent | UsageEvent | NoticeEvent | PromptEvent | PromptWithdrawnEvent | TurnEndedEvent | AgentNeededEvent | FrameEvent | MissedEvent | ClientNeededEvent
"""One thing that a session's agent has done. Events are not stored."""

Happening: TypeAlias = OpenedHappening | ClosedHappening | ForgottenHappening | AgentStartedHappening | AgentLostHappening | AgentGoneHappening | SentHappening | SendEndedHappening | HoldSetHappening | HoldLiftedHappening | TurnStartedHappening | TurnEndedHappening | StoppedHappening | WaitBeganHappening | WaitEndedHappening | AskedHappening | RespondedHappening | NewsHappening | WrapUpIssuedHappening | TaskStartedHappening | TaskEndedHappening | OtherHappening
"""What an event says."""

PromptResponse: TypeAlias = AllowPromptResponse | AllowAlwaysPromptResponse | DenyPromptResponse | AnswersPromptResponse | ChoicesPromptResponse
"""What a person says to a prompt."""

Step: TypeAlias = SubmitStep | WriteStep | ReadyStep | ActiveStep | TextStep | PromptStep | PromptWithdrawnStep | ConversationStep | ConversationLostStep | UnusableStep | NoticeStep
"""One thing for the host to do, or to know. Carry them out in order."""
