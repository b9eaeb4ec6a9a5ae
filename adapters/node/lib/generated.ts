// Generated from the Rust types by `LASTWORD_UPDATE_SCHEMA=1 cargo test`. Do not edit.

/** What an agent speaks. */
export type AgentKind = "claude" | "codex" | "acp" | "scripted";

/** How much is known of an agent. */
export type AgentState = "live" | "lost" | "orphaned" | "gone";

/** How a command was taken. */
export type Answer = "ok" | "duplicate" | "queued" | "recorded" | "already" | "idle" | "too_late";

/** Where an orchestrator's briefing stands. */
export type BriefingState = "wanted" | "sent" | "in_turn" | "unheard";

/** Who sent a message or made a stop. */
export type By = "person" | "orchestrator" | "host";

/** Why a turn ended: a stop's reason, or what happened without one. */
export type Cause = "user_stop" | "user_close" | "orchestrator_stop" | "host_stop" | "evict" | "agent" | "crash" | "quit" | "superseded" | "timeout";

/** The agent's own account of a turn's end. */
export type End = "completed" | "max_turns" | "failed" | "usage_limit" | "cancelled" | "no_verdict" | "cut_short";

/** How a session is filed. Only an active worker is asked to wrap up. */
export type Filing = "active" | "parked" | "completed" | "archived";

/** What the host knows of an agent's process. */
export type Found = "exited" | "absent" | "alive" | "orphaned" | "unknown";

/** What keeps a session's queue back. */
export type Hold = "closed" | "stopped" | "paused" | "limit" | "failed" | "asking";

/** What a digest entry tells an orchestrator of its worker. */
export type News = "report" | "failed" | "limited" | "unconfirmed" | "interrupted" | "held" | "idle" | "silent" | "waiting" | "stalled" | "retrying";

/** Which notice a wrap-up carries. */
export type Notice = "silent" | "stopped";

/** What became of a turn. */
export type Outcome = "running" | "completed" | "interrupted" | "failed" | "limited" | "unconfirmed";

/** What a person says to a prompt. */
export type PromptAnswer = "allow" | "deny" | "answers" | "allow_always";

/** An agent's wire protocol. */
export type Protocol = "claude" | "codex" | "acp";

/** Why a command was refused. */
export type Reason = "unknown_session" | "unknown_send" | "unknown_turn" | "unknown_agent" | "stale_agent" | "agent_unsettled" | "no_agent" | "held" | "closed" | "busy" | "too_large" | "invalid" | "unknown_prompt";

/** What an agent did with a message. */
export type Receipt = "accepted" | "joined" | "refused";

/** What a worker says of its task. */
export type ReportState = "progress" | "done" | "blocked" | "question";

/** Where a message stands. */
export type SendState = "queued" | "pending" | "handed_over" | "accepted" | "delivered" | "refused" | "stopped" | "withdrawn" | "in_doubt";

/** What cut a turn short that its session carries on from. */
export type Setback = "crash" | "quit" | "api_failure" | "limit";

/** Why a stop was made. */
export type StopReason = "user_stop" | "user_close" | "orchestrator_stop" | "host_stop" | "evict" | "timeout";

/** What an agent said to an interrupt. */
export type StopReceipt = "taken" | "not_running" | "failed";

/** What became of a task. */
export type TaskOutcome = "completed" | "done" | "blocked" | "question" | "no_report" | "not_run" | "failed" | "limited" | "unconfirmed" | "interrupted" | "timed_out" | "stopped" | "quit" | "cut_short";

/** The mark to draw beside a turn's label. */
export type Tone = "muted" | "red";

/** What sort of tool is used. */
export type ToolKind = "read" | "edit" | "delete" | "move" | "search" | "execute" | "think" | "fetch" | "other";

/** Where a tool call or a step of a plan stands. */
export type ToolStatus = "pending" | "in_progress" | "completed" | "failed";

/** What an event is about. */
export type Topic = "session" | "agent" | "message" | "hold" | "turn" | "stop" | "wait" | "report" | "wrap_up" | "routine" | "task";

/** What a turn is for. */
export type TurnKind = "work" | "compaction";

/** What a session waits for. */
export type WaitKind = "scheduled_wake" | "pr_monitor" | "review_monitor" | "run_monitor" | "merge_when_ready" | "dependency" | "shell" | "subagent" | "workflow" | "question" | "approval";

/** Any command. */
export type Command = StopCommand | CloseCommand | EvictCommand | TurnEndCommand | RelaunchCommand | OpenCommand | AgentStartedCommand | AgentProcessCommand | StartFailedCommand | HeartbeatCommand | EvidenceCommand | SendCommand | HandOverCommand | SendAnswerCommand | WithdrawCommand | TurnStartCommand | StopAnswerCommand | ClearCommand | ResumeCommand | QuitCommand | TickCommand | WokeCommand | ReportCommand | WaitCommand | WaitEndCommand | PauseCommand | UnpauseCommand | MarkCommand | DigestReadCommand | AnnotateCommand | ForgetCommand | StartTaskCommand | TimeOutCommand | BriefCommand | JoinTeamCommand | ConfigureAgentCommand | SetConversationCommand | ConversationLostCommand | AgentActiveCommand | AgentToolsCommand | AskCommand | RespondCommand | CarryOnCommand;

/** One listing of something that the host must do. It stays listed until its result is recorded. */
export type Effect = DeliverEffect | InterruptEffect | EndAgentEffect | ProbeEffect | WakeEffect | EndBackgroundWorkEffect;

/** Why a call failed. */
export type ErrorReason = Reason | "parse_error" | "invalid_request" | "unknown_method" | "invalid_params" | "outcome_unknown" | "poisoned" | "replaced" | "store_closed" | "locked" | "no_store" | "damaged" | "needs_newer" | "database" | "disk_full" | "io";

/** One thing that a session's agent has done. Events are not stored. */
export type Event = TurnStartedEvent | TextEvent | ThoughtEvent | ToolCallEvent | PlanEvent | UsageEvent | NoticeEvent | PromptEvent | PromptWithdrawnEvent | TurnEndedEvent | AgentNeededEvent | FrameEvent | MissedEvent | ClientNeededEvent;

/** What an event says. */
export type Happening = OpenedHappening | ClosedHappening | ForgottenHappening | AgentStartedHappening | AgentLostHappening | AgentGoneHappening | SentHappening | SendEndedHappening | HoldSetHappening | HoldLiftedHappening | TurnStartedHappening | TurnEndedHappening | StoppedHappening | WaitBeganHappening | WaitEndedHappening | AskedHappening | RespondedHappening | NewsHappening | WrapUpIssuedHappening | TaskStartedHappening | TaskEndedHappening | OtherHappening;

/** What a person says to a prompt. */
export type PromptResponse = AllowPromptResponse | AllowAlwaysPromptResponse | DenyPromptResponse | AnswersPromptResponse | ChoicesPromptResponse;

/** One thing for the host to do, or to know. Carry them out in order. */
export type Step = SubmitStep | WriteStep | ReadyStep | ActiveStep | TextStep | PromptStep | PromptWithdrawnStep | ConversationStep | ConversationLostStep | UnusableStep | NoticeStep;

/** The agent says whether it has more to do, and so may open another turn (K2, T11). */
export interface AgentActiveParams {
  /** The session. */
  session: string;
  /** The agent that says so. */
  agent: number;
  /** Whether it has. */
  active: boolean;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** How a session's agent is started. */
export interface AgentConfig {
  /** What the agent speaks, such as `claude`, `codex` or `acp`. */
  protocol: string;
  /** Its program. */
  program: string;
  /** The arguments that the host gives it, apart from those that the protocol needs. */
  arguments: string[];
  /** The folder that it works in. */
  folder: string | null;
  /** The names of the environment variables that the host sets. Their values are never stored. */
  variables: string[];
  /** All that the host needs in order to start it again, without any secret. */
  description: unknown;
}

/** Replaces an agent's `process`, for a host that records an agent before it spawns it. */
export interface AgentProcessParams {
  /** The session. */
  session: string;
  /** The agent. */
  agent: number;
  /** Identifies the process for later probes. */
  process: unknown;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** How to start a session's agent. It is stored with the session, without the values of `environment` or of any header, so give keys in those. */
export interface AgentSpec {
  /** What it speaks. */
  kind: AgentKind;
  /** Its program. An ACP agent needs one. By default it is `claude` or `codex`, on the `PATH`. */
  program?: string | null;
  /** Arguments for that program, after those that the protocol needs. */
  arguments?: string[];
  /** The folder that it works in. By default it is the host's, and for a worker its leader's. */
  folder?: string | null;
  /** Variables that it gets besides the host's own. */
  environment?: Record<string, string>;
  /** The model, by the agent's own name for it. */
  model?: string | null;
  /** Claude Code's permission mode, Codex's approval policy, or an ACP agent's mode. */
  permission_mode?: string | null;
  /** Codex's sandbox, such as `read-only` or `workspace-write`. */
  sandbox?: string | null;
  /** The host's own MCP servers, by name. */
  mcp_servers?: Record<string, McpServer>;
  /** The id of the method to log in with, if an ACP agent asks for a login. */
  auth_method?: string | null;
  /** Denies each of its prompts, and its workers', at once. By default only a task does so. */
  deny_prompts?: boolean | null;
  /** Makes it a leader, with tools to start and steer workers. */
  team?: TeamSpec | null;
  /** The host's own client of the Claude Agent SDK starts it. The packages' adapters set this. */
  sdk?: boolean;
}

/** A process now serves the session (G5). */
export interface AgentStartedParams {
  /** The session. */
  session: string;
  /** A number above that of every earlier agent. */
  agent: number;
  /** Identifies the process for later probes. */
  process?: unknown;
  /** Takes the place of an agent that is not proven gone. */
  replace?: boolean;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** Says whether an agent that was given lastword's tools has listed them. If not, that is the reason given when it does not report (W13). */
export interface AgentToolsParams {
  /** The session. */
  session: string;
  /** The agent. */
  agent: number;
  /** Whether it has. */
  listed: boolean;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** An agent's process. */
export interface AgentView {
  /** Its number. */
  number: number;
  /** How much is known of it. */
  state: AgentState;
  /** What the host gave to identify it. */
  process: unknown;
  /** Why it died (T10). */
  detail: string | null;
}

/** The result of several commands that were stored as one. */
export interface AllAnswered {
  /** Always `ok`. */
  answer: Answer;
  /** One for each command. */
  answers: Answer[];
}

/** Keeps data of the host's with the session, such as a title. lastword never changes it. */
export interface AnnotateParams {
  /** The session. */
  session: string;
  /** Replaces what was kept before. */
  data: unknown;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

export interface AnswerParams {
  /** The session. */
  session: string;
  /** The prompt. */
  prompt: string;
  /** What the person says. */
  response: PromptResponse;
}

/** The result of a command. */
export interface Answered {
  /** How it was taken. */
  answer: Answer;
}

/** The agent waits for a person's permission or answers. This opens a wait (Q8). */
export interface AskParams {
  /** The session. */
  session: string;
  /** The agent that asks. */
  agent: number;
  /** An id for the prompt, and for its wait. */
  prompt: string;
  /** The tool that the agent wants to use. */
  tool: string;
  /** What it would give the tool. */
  input?: unknown;
  /** What the agent wants the person to know before they answer. */
  warning?: string | null;
  /** None, if the agent only wants permission. */
  questions?: PromptQuestion[];
  /** The agent takes the answer `allow_always`. */
  can_allow_always?: boolean;
  /** The agent takes a changed `input`. */
  can_change_input?: boolean;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

export interface AtomicParams {
  /** From 1 to 1,024. */
  commands: Command[];
}

/** Something that goes with a message, such as an image. */
export interface Attachment {
  /** What it is, such as `image/png`. */
  mime_type: string;
  /** Its contents, in Base64 unless they are text. The rules never read them. */
  data: string;
}

/** Has the orchestrator sent its digest as a message. It is refused unless `wake` is listed (W11). */
export interface BriefParams {
  /** The orchestrator. */
  session: string;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** A digest on its way to an orchestrator's agent. */
export interface BriefingView {
  /** Where it stands. */
  state: BriefingState;
  /** Its message, once it is sent. */
  send: string | null;
  /** The last entry in that message. */
  cursor: number | null;
}

/** Says when the session and its workers carry on by themselves. By default they never do (C1). */
export interface CarryOnParams {
  /** The session. */
  session: string;
  /** How many times in a row, after a crash, a quit or a passing API failure. */
  retries?: number;
  /** Also once a usage limit is over. */
  after_limit?: boolean;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** When a session carries on by itself (C1). By default it never does. */
export interface CarryOnPolicy {
  /** How many times in a row it does so after a crash, a quit or a passing API failure. */
  retries?: number;
  /** It does so once a usage limit is over. */
  after_limit?: boolean;
}

/** How the turns that have one cause are drawn. */
export interface CauseLabel {
  /** `{duration}` stands for how long the turn took. */
  label: string;
  /** The mark beside it. Only a red one comes with an error row. */
  mark?: Tone | null;
}

/** Ends the agent of a session at rest, and is refused if there is work (S7). */
export interface ClearParams {
  /** The session. */
  session: string;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** A person closes the session: its work is stopped and its agent ended (S7). */
export interface CloseParams {
  /** The session. */
  session: string;
  /** Who asks. */
  caller?: string | null;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

export interface StopCommand {
  method: "stop";
  params?: StopParams;
}

export interface CloseCommand {
  method: "close";
  params?: CloseParams;
}

export interface EvictCommand {
  method: "evict";
  params?: EvictParams;
}

export interface TurnEndCommand {
  method: "turn_end";
  params?: TurnEndParams;
}

export interface RelaunchCommand {
  method: "relaunch";
  params?: RelaunchParams;
}

export interface OpenCommand {
  method: "open";
  params?: OpenParams;
}

export interface AgentStartedCommand {
  method: "agent_started";
  params?: AgentStartedParams;
}

export interface AgentProcessCommand {
  method: "agent_process";
  params?: AgentProcessParams;
}

export interface StartFailedCommand {
  method: "start_failed";
  params?: StartFailedParams;
}

export interface HeartbeatCommand {
  method: "heartbeat";
  params?: HeartbeatParams;
}

export interface EvidenceCommand {
  method: "evidence";
  params?: EvidenceParams;
}

export interface SendCommand {
  method: "send";
  params?: SendParams;
}

export interface HandOverCommand {
  method: "hand_over";
  params?: HandOverParams;
}

export interface SendAnswerCommand {
  method: "send_answer";
  params?: SendAnswerParams;
}

export interface WithdrawCommand {
  method: "withdraw";
  params?: WithdrawParams;
}

export interface TurnStartCommand {
  method: "turn_start";
  params?: TurnStartParams;
}

export interface StopAnswerCommand {
  method: "stop_answer";
  params?: StopAnswerParams;
}

export interface ClearCommand {
  method: "clear";
  params?: ClearParams;
}

export interface ResumeCommand {
  method: "resume";
  params?: ResumeParams;
}

export interface QuitCommand {
  method: "quit";
  params?: QuitParams;
}

export interface TickCommand {
  method: "tick";
  params?: TickParams;
}

export interface WokeCommand {
  method: "woke";
  params?: WokeParams;
}

export interface ReportCommand {
  method: "report";
  params?: ReportParams;
}

export interface WaitCommand {
  method: "wait";
  params?: WaitParams;
}

export interface WaitEndCommand {
  method: "wait_end";
  params?: WaitEndParams;
}

export interface PauseCommand {
  method: "pause";
  params?: PauseParams;
}

export interface UnpauseCommand {
  method: "unpause";
  params?: UnpauseParams;
}

export interface MarkCommand {
  method: "mark";
  params?: MarkParams;
}

export interface DigestReadCommand {
  method: "digest_read";
  params?: DigestReadParams;
}

export interface AnnotateCommand {
  method: "annotate";
  params?: AnnotateParams;
}

export interface ForgetCommand {
  method: "forget";
  params?: ForgetParams;
}

export interface StartTaskCommand {
  method: "start_task";
  params?: StartTaskParams;
}

export interface TimeOutCommand {
  method: "time_out";
  params?: TimeOutParams;
}

export interface BriefCommand {
  method: "brief";
  params?: BriefParams;
}

export interface JoinTeamCommand {
  method: "join_team";
  params?: JoinTeamParams;
}

export interface ConfigureAgentCommand {
  method: "configure_agent";
  params?: ConfigureAgentParams;
}

export interface SetConversationCommand {
  method: "set_conversation";
  params?: SetConversationParams;
}

export interface ConversationLostCommand {
  method: "conversation_lost";
  params?: ConversationLostParams;
}

export interface AgentActiveCommand {
  method: "agent_active";
  params?: AgentActiveParams;
}

export interface AgentToolsCommand {
  method: "agent_tools";
  params?: AgentToolsParams;
}

export interface AskCommand {
  method: "ask";
  params?: AskParams;
}

export interface RespondCommand {
  method: "respond";
  params?: RespondParams;
}

export interface CarryOnCommand {
  method: "carry_on";
  params?: CarryOnParams;
}

/** What a compaction did. */
export interface Compacted {
  /** Events of forgotten sessions that it erased, or took the text out of. */
  erased_events: number;
  /** Segments of old history that it dropped. */
  dropped_segments: number;
}

/** Keeps how the session's agent is started. It is refused for another kind of agent than the one that has the session's conversation (Q7). */
export interface ConfigureAgentParams {
  /** The session. */
  session: string;
  /** What the agent speaks, such as `claude`, `codex` or `acp`. */
  protocol: string;
  /** Its program. */
  program: string;
  /** The folder that it works in. */
  folder?: string | null;
  /** All that the host needs in order to start it again, without any secret. */
  description?: unknown;
  /** A live agent gets no further message, and is ended once it has no work, so that the next message gets one that is started in the new way. */
  restart?: boolean;
  /** The arguments that the host gives it. */
  arguments?: string[];
  /** The names of the environment variables that the host sets, without their values. */
  variables?: string[];
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** A conversation that a new agent can resume. */
export interface Conversation {
  /** The agent's own id for it. */
  id: string;
  /** The protocol of the agent that has it. */
  protocol: string;
  /** Where it took place. Some agents find a conversation only from that folder. */
  folder: string | null;
}

/** A new agent could not find the conversation that it was to resume (Q7). */
export interface ConversationLostParams {
  /** The session. */
  session: string;
  /** The folder from which the agent looked for it. */
  folder?: string | null;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

export type DetachParams = Record<string, never>;

/** A change to one file. It has either `new_text` or `patch`. */
export interface Diff {
  /** The file. */
  path: string;
  /** The text that is replaced, which may be only a part of the file. */
  old_text: string | null;
  /** What takes its place. */
  new_text: string | null;
  /** The change as a unified diff, from an agent that gives only that. */
  patch: string | null;
}

/** An orchestrator has read its digest (W8). */
export interface DigestReadParams {
  /** The orchestrator. */
  session: string;
  /** The last entry that it read. */
  cursor: number;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** Start an agent if none is live, call `hand_over`, and only then write the message (Q2). */
export interface DeliverEffect {
  kind: "deliver";
  /** The message. */
  send: string;
  /** Its text. */
  text: string | null;
  /** Set if the message is a wrap-up. */
  notice: Notice | null;
  /** What goes with the text. */
  attachments: Attachment[];
  /** A model may have written the text. The agent must take it as mere words, and not as a person's typing, in which it would run commands and read the files that are named. */
  verbatim: boolean;
  /** The session that it is for. */
  session: string;
  /** The same while this listing lasts, and new when the effect is listed anew. */
  id: number;
}

/** Ask the agent to stop, and pass on what it says with `stop_answer` (S5). */
export interface InterruptEffect {
  kind: "interrupt";
  /** The agent. */
  agent: number;
  /** The running turn, if one has shown. */
  turn: string | null;
  /** The session that it is for. */
  session: string;
  /** The same while this listing lasts, and new when the effect is listed anew. */
  id: number;
}

/** End the agent's process, then give `evidence`. */
export interface EndAgentEffect {
  kind: "end_agent";
  /** The agent. */
  agent: number;
  /** The session that it is for. */
  session: string;
  /** The same while this listing lasts, and new when the effect is listed anew. */
  id: number;
}

/** Find out what became of the agent, then give `evidence`. */
export interface ProbeEffect {
  kind: "probe";
  /** The agent. */
  agent: number;
  /** The session that it is for. */
  session: string;
  /** The same while this listing lasts, and new when the effect is listed anew. */
  id: number;
}

/** Call `brief`. An orchestrator that is no agent reads its digest and calls `digest_read` (W8). */
export interface WakeEffect {
  kind: "wake";
  /** The session that it is for. */
  session: string;
  /** The same while this listing lasts, and new when the effect is listed anew. */
  id: number;
}

/** End the agent's background work, and then each of those waits with `wait_end` (S11). */
export interface EndBackgroundWorkEffect {
  kind: "end_background_work";
  /** The agent. */
  agent: number;
  /** The session that it is for. */
  session: string;
  /** The same while this listing lasts, and new when the effect is listed anew. */
  id: number;
}

/** News of a worker. */
export interface EntryView {
  /** What to give to `digest_read` once this is read. */
  cursor: number;
  /** The worker. */
  worker: string;
  /** What happened. */
  kind: News;
  /** How that reads after the worker's name. */
  label: string;
  /** A report's state. */
  state: ReportState | null;
  /** A report's text, or an error's. These are the worker's words, not lastword's. */
  text: string | null;
  /** The turn that it is about. */
  turn: string | null;
  /** Whose stop ended that turn or send. */
  by: By | null;
  /** Why it ended. */
  cause: Cause | null;
  /** How many earlier entries of this sort about this worker a full digest has dropped. */
  omitted: number;
}

/** A turn has begun, opened by these messages. With none, the agent opened it itself. */
export interface TurnStartedEvent {
  kind: "turn_started";
  sends: string[];
  /** The session. */
  session: string;
  /** The turn that was running. */
  turn: string | null;
  /** Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it. */
  sequence: number;
}

/** The agent said this. Pieces join up without separators. */
export interface TextEvent {
  kind: "text";
  text: string;
  /** The session. */
  session: string;
  /** The turn that was running. */
  turn: string | null;
  /** Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it. */
  sequence: number;
}

/** The model thought this. Pieces join up without separators. */
export interface ThoughtEvent {
  kind: "thought";
  text: string;
  /** The session. */
  session: string;
  /** The turn that was running. */
  turn: string | null;
  /** Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it. */
  sequence: number;
}

/** A tool call has begun or changed. It replaces the earlier one with the same id. */
export interface ToolCallEvent {
  kind: "tool_call";
  call: ToolCall;
  /** The session. */
  session: string;
  /** The turn that was running. */
  turn: string | null;
  /** Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it. */
  sequence: number;
}

/** The agent's whole plan, as it stands now. */
export interface PlanEvent {
  kind: "plan";
  entries: PlanEntry[];
  /** The session. */
  session: string;
  /** The turn that was running. */
  turn: string | null;
  /** Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it. */
  sequence: number;
}

/** The agent has used its model. */
export interface UsageEvent {
  kind: "usage";
  usage: Usage;
  /** The session. */
  session: string;
  /** The turn that was running. */
  turn: string | null;
  /** Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it. */
  sequence: number;
}

/** A retry, a warning, or why an agent died. It ends nothing. */
export interface NoticeEvent {
  kind: "notice";
  text: string;
  /** The session. */
  session: string;
  /** The turn that was running. */
  turn: string | null;
  /** Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it. */
  sequence: number;
}

/** The agent waits for a response. */
export interface PromptEvent {
  kind: "prompt";
  prompt: PromptView;
  /** The session. */
  session: string;
  /** The turn that was running. */
  turn: string | null;
  /** Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it. */
  sequence: number;
}

/** That prompt needs no response any more: it was answered, or the agent gave it up. */
export interface PromptWithdrawnEvent {
  kind: "prompt_withdrawn";
  id: string;
  /** The session. */
  session: string;
  /** The turn that was running. */
  turn: string | null;
  /** Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it. */
  sequence: number;
}

/** The turn has its outcome. `answer` is what the agent said after its last tool call. */
export interface TurnEndedEvent {
  kind: "turn_ended";
  end: TurnView;
  answer: string;
  /** The session. */
  session: string;
  /** The turn that was running. */
  turn: string | null;
  /** Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it. */
  sequence: number;
}

/** A message waits until the host describes the session's agent. */
export interface AgentNeededEvent {
  kind: "agent_needed";
  reason: string;
  /** The session. */
  session: string;
  /** The turn that was running. */
  turn: string | null;
  /** Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it. */
  sequence: number;
}

/** A line that the agent wrote, or was given. Only a feed that asks for `frames` gets these. */
export interface FrameEvent {
  kind: "frame";
  from_agent: boolean;
  line: string;
  /** The session. */
  session: string;
  /** The turn that was running. */
  turn: string | null;
  /** Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it. */
  sequence: number;
}

/** This many events came and went before the feed was first read. */
export interface MissedEvent {
  kind: "missed";
  count: number;
  /** The session. */
  session: string;
  /** The turn that was running. */
  turn: string | null;
  /** Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it. */
  sequence: number;
}

/** For the packages' adapters: the host's client of the Claude Agent SDK is to be started. */
export interface ClientNeededEvent {
  kind: "client_needed";
  socket: string;
  /** The session. */
  session: string;
  /** The turn that was running. */
  turn: string | null;
  /** Counts the session's events, and never goes back. After a restart it jumps ahead, unless a holder has kept the count. A `frame`, `missed` or `agent_needed` has the number of the event before it. */
  sequence: number;
}

/** The host ends the session's agent to get its resources back (S7). */
export interface EvictParams {
  /** The session. */
  session: string;
  /** Who asks. */
  caller?: string | null;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** What the host saw of an agent's process, or found by a probe (T3). */
export interface Evidence {
  /** The session. */
  session: string;
  /** The agent. */
  agent: number;
  /** What the host knows. */
  found: Found;
  /** When the process exited. An exit before a stop voids that stop's claim (T4). */
  exited_at?: number | null;
  /** Why it died, such as its exit status and its last error output (T10). */
  detail?: string | null;
}

/** What the host saw of an agent's process, or found by a probe (T3). */
export interface EvidenceParams {
  /** The session. */
  session: string;
  /** The agent. */
  agent: number;
  /** What the host knows. */
  found: Found;
  /** When the process exited. An exit before a stop voids that stop's claim (T4). */
  exited_at?: number | null;
  /** Why it died, such as its exit status and its last error output (T10). */
  detail?: string | null;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

export interface ExplainParams {
  /** The session. */
  session: string;
  /** The turn, if not the latest. */
  turn?: string | null;
}

/** Why a turn reads as it does, why it did or did not earn a wrap-up, and why the queue stands still. */
export interface Explanation {
  /** The session. */
  session: string;
  /** The turn that was asked about, or else the latest. Null before the first. */
  turn: string | null;
  /** How the turn reads. */
  label: string | null;
  /** What became of it. */
  outcome: Outcome | null;
  /** Whose stop decided its end. */
  by: By | null;
  /** Why it ended. */
  cause: Cause | null;
  /** Why it has that outcome. */
  end: Finding;
  /** Why a wrap-up did or did not follow it. Null unless it is a worker's turn. */
  wrap_up: Finding | null;
  /** Why the session did or did not carry on after it. Null unless it failed or met a limit. */
  carry_on: Finding | null;
  /** What keeps the session's messages back now. Null if nothing does. */
  queue: Finding | null;
  /** False if some of the session's history has been dropped, so that events may be missing. */
  whole_history: boolean;
}

/** Why a call failed. */
export interface Failure {
  /** JSON-RPC's code: -32000 for a refusal, and -32001 if the store failed. */
  code: number;
  /** The cause and the way out, for people. */
  message: string;
  data: FailureData;
}

/** The cause, for programs. */
export interface FailureData {
  reason: ErrorReason;
}

/** The answer to one question. */
export interface Finding {
  /** The reasons, in reading order. */
  statements: Statement[];
  /** The events that they rest on, oldest first. */
  events: HistoryEntry[];
}

/** Drops a closed session for good, once its agent is gone and its workers are forgotten. */
export interface ForgetParams {
  /** The session. */
  session: string;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** The host is about to write a message to the agent. If this is refused, it must not (Q2). */
export interface HandOverParams {
  /** The session. */
  session: string;
  /** The message. */
  send: string;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** The session was created, or opened again. */
export interface OpenedHappening {
  kind: "opened";
}

/** A person closed it. */
export interface ClosedHappening {
  kind: "closed";
}

/** It was dropped for good. */
export interface ForgottenHappening {
  kind: "forgotten";
}

/** A process began to serve it. */
export interface AgentStartedHappening {
  kind: "agent_started";
  agent: number;
}

/** The host lost contact with its agent. */
export interface AgentLostHappening {
  kind: "agent_lost";
}

/** An agent was proven gone. */
export interface AgentGoneHappening {
  kind: "agent_gone";
  agent: number;
}

/** A message was sent. */
export interface SentHappening {
  kind: "sent";
  send: string;
  by: By;
  queued: boolean;
  text: string | null;
}

/** A message came to its end. */
export interface SendEndedHappening {
  kind: "send_ended";
  send: string;
  state: SendState;
  detail: string | null;
}

/** The queue was held. */
export interface HoldSetHappening {
  kind: "hold_set";
  hold: Hold;
}

/** That hold was lifted. */
export interface HoldLiftedHappening {
  kind: "hold_lifted";
  hold: Hold;
}

/** A turn began. */
export interface TurnStartedHappening {
  kind: "turn_started";
  turn: string;
}

/** A turn got its outcome. One that is unconfirmed can get another. */
export interface TurnEndedHappening {
  kind: "turn_ended";
  turn: string;
  outcome: Outcome;
  by: By | null;
  cause: Cause | null;
  detail: string | null;
  ended_at: number;
}

/** A stop was recorded. */
export interface StoppedHappening {
  kind: "stopped";
  reason: StopReason;
  turn: string | null;
}

/** The session began to wait for something. */
export interface WaitBeganHappening {
  kind: "wait_began";
  wait: string;
  wait_kind: WaitKind;
}

/** That wait was over. */
export interface WaitEndedHappening {
  kind: "wait_ended";
  wait: string;
}

/** The agent asked a person. */
export interface AskedHappening {
  kind: "asked";
  prompt: string;
  tool: string;
}

/** A person answered. */
export interface RespondedHappening {
  kind: "responded";
  prompt: string;
  answer: PromptAnswer;
  words: string[];
}

/** An orchestrator got news of a worker, such as a report. */
export interface NewsHappening {
  kind: "news";
  worker: string;
  news: News;
  state: ReportState | null;
  text: string | null;
}

/** A worker was asked to report. */
export interface WrapUpIssuedHappening {
  kind: "wrap_up_issued";
  send: string;
}

/** A task began. */
export interface TaskStartedHappening {
  kind: "task_started";
  send: string;
}

/** It got its outcome. */
export interface TaskEndedHappening {
  kind: "task_ended";
  outcome: TaskOutcome;
  detail: string | null;
}

/** Bookkeeping. A later release may give some of it a kind of its own. */
export interface OtherHappening {
  kind: "other";
}

/** A sign of life. */
export interface HeartbeatParams {
  /** The session. */
  session: string;
  /** The agent. */
  agent: number;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** What this release is, and what it can do. */
export interface Hello {
  /** Always `lastword`. */
  name: string;
  /** The release. */
  version: string;
  /** Grows when a method's meaning changes. */
  protocol: number;
  /** The newest stored format that it reads. */
  format: number;
  /** Each method, with the names of its parameters. */
  methods: Record<string, string[]>;
}

export type HelloParams = Record<string, never>;

/** One stored event, for people and for programs. */
export interface HistoryEntry {
  /** Its place in the log. The events of one command share it. */
  position: number;
  /** The time of the command that caused it. */
  at: number;
  /** The session whose history it is in, unless it is about the whole store. */
  session: string | null;
  /** What it is about. */
  topic: Topic;
  /** What happened, in a sentence whose wording may change. It quotes the start of long texts. */
  text: string;
  /** What happened, for programs. */
  what: Happening;
  /** What was stored, whole. A kind of event never changes its shape, but kinds are added. */
  event: unknown;
}

/** Events, oldest first. */
export interface HistoryPage {
  /** The events. */
  entries: HistoryEntry[];
  /** What to give as `after` for the next page. Null at the end. */
  next: number | null;
  /** How far the log was read. Give it as `after` later on, to get what has happened since. */
  read_to: number;
  /** The oldest position that is still stored. It is 1 unless history was dropped. */
  kept_from: number;
}

export interface HistoryParams {
  /** Only this session's events. */
  session?: string | null;
  /** Only these. By default, all but `routine`. */
  topics?: Topic[] | null;
  /** Only events at or after this time. */
  since?: number | null;
  /** Only events before this time. */
  until?: number | null;
  /** The `next` or `read_to` of the page before. */
  after?: number | null;
  /** How many: 100 by default, and at most 1,000. */
  limit?: number | null;
}

/** How to open a store. Times are in milliseconds. */
export interface HostOptions {
  /** The store's name, if it is in a PostgreSQL database. */
  store?: string | null;
  /** With true, deadlines fire only on `tick`. */
  manual_clock?: boolean | null;
  /** With false, no thread polls: a busy store answers later, and takes less processor time. */
  polling?: boolean | null;
  /** With true, waits for as long as another host has the store. */
  standby?: boolean | null;
  /** In a database, how long this host may be silent before another takes its store. 8 s. */
  lease_ms?: number | null;
  /** In a database, how long a command waits for a server that is out of reach. 30 s. */
  patience_ms?: number | null;
  /** Drops the oldest history past this size. */
  keep_bytes?: number | null;
  /** Drops history that is older than this. */
  keep_ms?: number | null;
  /** How long claimed work may outlast an interrupt before the agent is ended. 10 s. */
  interrupt_grace_ms?: number | null;
  /** How long an agent may rest before it is ended. 30 min. */
  idle_sweep_ms?: number | null;
  /** How long a wrap-up may take to reach a turn. 2 min. */
  wrap_up_start_ms?: number | null;
  /** How long after its last wait a worker may still open a turn itself. 5 s. */
  after_last_wait_ms?: number | null;
  /** How long a worker waits before its orchestrator is told. 30 min. */
  long_wait_ms?: number | null;
  /** How long a worker's turn may be silent before its orchestrator is told. 30 min. */
  stall_ms?: number | null;
  /** The first pause before a session carries on after a crash, a quit or an API failure. 2 s. */
  retry_pause_ms?: number | null;
  /** The first pause after a usage limit whose reset is not known. 1 min. */
  limit_pause_ms?: number | null;
  /** For a supervisor: how long its agents work on after it has died or detached. */
  keep_alive_ms?: number | null;
  /** For a supervisor: lets `lastword attach`, `send`, `answer` and `stop` reach it. */
  listen?: boolean | null;
  /** The message that tells an agent to carry on. */
  carry_on_notice?: string | null;
  /** The wrap-up for a worker that ended its turn with no report. */
  silent_notice?: string | null;
  /** The wrap-up for a worker that its own orchestrator stopped. */
  stopped_notice?: string | null;
  /** The wording of turns' labels. */
  labels?: TurnLabels | null;
}

/** Makes a worker a member of its orchestrator's team (W12). */
export interface JoinTeamParams {
  /** The worker. */
  session: string;
  /** Which of the team's agents serves it. */
  team_agent: string;
  /** Refuses the command if the team has this many other workers that are not archived. */
  max_workers?: number | null;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** What a translator is told about its process. */
export interface Launch {
  /** What the agent speaks. */
  protocol: Protocol;
  /** The session that the process serves. */
  session: string;
  /** Its number. */
  agent: number;
  /** The absolute path of the folder that it works in. This process's own, if it is left out. */
  folder?: string | null;
  /** What an earlier process gave in a `conversation` step, to resume it. */
  conversation?: string | null;
  /** The id of the method to log in with, if an ACP agent asks for a login. */
  auth_method?: string | null;
}

/** Files the session. */
export interface MarkParams {
  /** The session. */
  session: string;
  /** How it is filed. */
  state: Filing;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** One of the host's MCP servers. Give it either a `program` or a `url`. */
export interface McpServer {
  /** A program that serves on its standard input and output. */
  program?: string | null;
  /** That program's arguments. */
  arguments?: string[];
  /** Variables for that program. Their values are never stored. */
  environment?: Record<string, string>;
  /** Where it serves over HTTP. */
  url?: string | null;
  /** Headers for each request to it. Their values are never stored. */
  headers?: Record<string, string>;
}

/** The writer's counters since the store was opened. A job is a command, a unit or a queued view. */
export interface Metrics {
  /** Jobs that wait for the writer now. At 1,024, submitting blocks. */
  queue_depth: number;
  /** Jobs done. */
  jobs: number;
  /** Batches done. The jobs of a batch share one sync. */
  batches: number;
  /** Jobs in the latest batch. */
  last_batch: number;
  /** Jobs in the largest batch. */
  largest_batch: number;
  /** Microseconds spent making batches durable. */
  sync_micros: number;
  /** That of the latest batch. */
  last_sync_micros: number;
  /** That of the slowest batch. */
  longest_sync_micros: number;
}

export type MetricsParams = Record<string, never>;

/** When a session will carry on by itself. */
export interface NextTryView {
  /** When its agent is told to, if a host is running then. */
  due_at: number;
  /** The turn that was cut short. */
  turn: string;
  /** What cut it short. */
  setback: Setback;
  /** Counts the tries in a row, from 1. Those after a limit are counted apart. */
  number: number;
}

/** Creates a session, or opens a closed one again. */
export interface OpenParams {
  /** The session. */
  session: string;
  /** Makes it a worker of this session, for good. */
  parent?: string | null;
  /** Replaces the groups that it belongs to. */
  groups?: string[] | null;
  /** It stands for a script that directs workers, and will have no agent. */
  script?: boolean;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** A turn with the messages that opened or joined it. */
export interface PastTurn {
  /** The turn. */
  turn: TurnView;
  /** Its messages. Unlike those of a view, they have their text and attachments. */
  messages: SendView[];
}

/** Holds the queues, wrap-ups and wakes of a group's sessions. */
export interface PauseParams {
  /** The group. */
  group: string;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** One step of a plan. */
export interface PlanEntry {
  /** What is to be done. */
  content: string;
  /** Where it stands. */
  status: ToolStatus;
}

/** One of the questions in a prompt. */
export interface PromptQuestion {
  /** The question. */
  text: string;
  /** The answers that the agent suggests. */
  options: string[];
  /** Several of them may be chosen. */
  multiple?: boolean;
}

/** The agent may use the tool, this once. If the prompt allows it, `input` replaces the agent's. */
export interface AllowPromptResponse {
  kind: "allow";
  input?: unknown;
}

/** It may, and need not ask about such a use again. The prompt says whether this is on offer. */
export interface AllowAlwaysPromptResponse {
  kind: "allow_always";
}

/** It may not, for this reason. Its turn goes on. */
export interface DenyPromptResponse {
  kind: "deny";
  reason?: string | null;
}

/** One answer for each question, in order. */
export interface AnswersPromptResponse {
  kind: "answers";
  answers: string[];
}

/** The same, where a question can have several. */
export interface ChoicesPromptResponse {
  kind: "choices";
  choices: string[][];
}

/** An open request for permission, or some open questions. */
export interface PromptView {
  /** Its id, which is also that of its wait. */
  id: string;
  /** The tool that the agent wants to use. */
  tool: string;
  /** What it would give the tool. */
  input: unknown;
  /** Empty if the agent only wants permission. */
  questions: PromptQuestion[];
  /** What the agent wants the person to know before they answer. */
  warning: string | null;
  /** The agent takes the response `allow_always`. */
  can_allow_always: boolean;
  /** The agent takes a changed `input`. */
  can_change_input: boolean;
}

/** Something that an agent asks a person. */
export interface Question {
  /** The question. */
  text: string;
  /** The answers that the agent suggests. */
  options: string[];
}

/** The host is about to exit: every live agent is ended, and no stop is recorded (S8). */
export interface QuitParams {
  /** The host ran only this session and those below it, so the others are left alone. */
  session?: string | null;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** The host has started again, and settles what its last run left (G4). */
export interface RelaunchParams {
  /** What it found. Every other agent that is not gone becomes lost. */
  evidence?: Evidence[];
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** A worker tells its orchestrator how its task stands (W1). */
export interface ReportParams {
  /** The worker. */
  session: string;
  /** How the task stands. */
  state: ReportState;
  /** The worker's words. */
  text: string;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** Records a person's answer to an open prompt, and ends its wait (Q8). */
export interface RespondParams {
  /** The session. */
  session: string;
  /** The prompt. */
  prompt: string;
  /** What the person says. */
  answer: PromptAnswer;
  /** With `allow`, what the tool gets in place of the prompt's own input. */
  input?: unknown;
  /** The reason for a denial, or one answer for each question. */
  words?: string[];
  /** If a question has several answers, each question's as a list. */
  choices?: string[][];
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

export interface ResultParams {
  /** The session. */
  session: string;
  /** The message. */
  send: string;
}

/** Lifts the holds `stopped`, `failed` and `limit`, so that the queue moves again. */
export interface ResumeParams {
  /** The session. */
  session: string;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

export interface RunTaskParams {
  /** The worker's name. */
  session: string;
  /** What it is to do. */
  text: string;
  /** Its agent. Only a task that is taken up again can do without. */
  agent?: AgentSpec | null;
  /** How long it may take before it is stopped and asked how far it got. */
  timeout_ms?: number | null;
  /** How long after that its agent is ended. The default is a minute. */
  grace_ms?: number | null;
  /** How long it may show no progress before it is stopped. */
  stall_ms?: number | null;
  /** A person wrote the text, so a `/command` or an `@file` in it works. */
  typed?: boolean | null;
  /** When it carries on by itself. It waits for that, within its timeout. */
  carry_on?: CarryOnPolicy | null;
}

/** What a salvage saved, and what it could not. */
export interface Salvaged {
  /** Records copied. */
  records: number;
  /** Sessions in the new store. */
  sessions: number;
  /** The position up to which the state is whole, thanks to a snapshot. */
  from_snapshot: number | null;
  /** Where each stretch that could not be read begins, as a file and an offset. */
  losses: string[];
  /** Sessions whose opening was lost. */
  lost_sessions: string[];
}

/** What the agent did with a message. */
export interface SendAnswerParams {
  /** The session. */
  session: string;
  /** The agent that says so. */
  agent: number;
  /** The message. */
  send: string;
  /** What it did. */
  answer: Receipt;
  /** Why it refused. */
  detail?: string | null;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** A message for the agent. */
export interface SendParams {
  /** The session. */
  session: string;
  /** A new id for it. */
  send: string;
  /** Who sends it. */
  by: By;
  /** What `deliver` will carry. */
  text?: string | null;
  /** The host's own data, which the view keeps with the message. No agent gets it. */
  data?: unknown;
  /** Waits until the session is at rest. */
  queue?: boolean;
  /** The agent has it already, so it is never listed for delivery (Q2). */
  written?: boolean;
  /** What goes with the text. */
  attachments?: Attachment[];
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** What became of a message, and of the turn that it reached. */
export interface SendResult {
  /** The message. */
  send: string;
  /** How it ended. */
  state: SendState;
  /** The turn that it opened or joined, if it reached one. */
  turn: string | null;
  /** That turn's outcome, or the one that fits the message's own end. Null if it was withdrawn. */
  outcome: Outcome | null;
  /** How that reads. */
  label: string | null;
  /** Whose stop decided the turn's end. */
  by: By | null;
  /** Why the turn ended. */
  cause: Cause | null;
  /** What went wrong. */
  detail: string | null;
  /** The agent's last words in the turn. They are stored only if it ended with no host, so otherwise only the supervisor that ran the turn has them. */
  answer: string | null;
}

/** A message. */
export interface SendView {
  /** Its id. */
  send: string;
  /** Who sent it. */
  by: By;
  /** Where it stands. */
  state: SendState;
  /** Its text, unless it was delivered. */
  text: string | null;
  /** Set if it is a wrap-up. */
  notice: Notice | null;
  /** Why it was refused, or is in doubt. */
  detail: string | null;
  /** What goes with its text, unless it was delivered. */
  attachments: Attachment[];
  /** The host's own data. */
  data: unknown;
  /** The turn that it opened or joined, for as long as the view has that turn. */
  turn: string | null;
}

/** Sessions, in the order of their ids. */
export interface SessionPage {
  /** The sessions. */
  sessions: Summary[];
  /** What to give as `after` for the next page. Null at the end. */
  next: string | null;
}

export interface SessionParams {
  /** The session. */
  session: string;
  /** Without it, the session keeps the agent that it has. */
  agent?: AgentSpec | null;
  /** When it carries on by itself. Without this, it keeps the policy that it has. */
  carry_on?: CarryOnPolicy | null;
}

export interface SessionsParams {
  /** The `next` of the page before. */
  after?: string | null;
  /** How many: 100 by default, and at most 1,000. */
  limit?: number | null;
}

/** Keeps the id by which a new agent can resume the session's conversation (Q7). */
export interface SetConversationParams {
  /** The session. */
  session: string;
  /** The agent's own id for it. */
  conversation: string;
  /** The protocol of that agent. */
  protocol: string;
  /** Where it takes place. */
  folder?: string | null;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** No agent could be started: the sends listed for delivery are refused (Q6). */
export interface StartFailedParams {
  /** The session. */
  session: string;
  /** What went wrong. */
  detail?: string | null;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** Sends a message, and follows it to an outcome that the view's `task` then shows (K1). */
export interface StartTaskParams {
  /** The session. */
  session: string;
  /** A new id for the message. */
  send: string;
  /** Who sends it. */
  by: By;
  /** What `deliver` will carry. */
  text?: string | null;
  /** How long the task may take before its work is stopped. */
  timeout_ms?: number | null;
  /** How long after the timeout its agents are ended, and how long a lost one is waited for. The default is a minute. */
  grace_ms?: number | null;
  /** How long a turn may show no progress before it is stopped as by the timeout (W9). */
  stall_ms?: number | null;
  /** The task includes the session's workers, and theirs. */
  team?: boolean;
  /** A person wrote the text, although an orchestrator sends it, so it is not `verbatim` (Q2). */
  typed?: boolean;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** One reason. */
export interface Statement {
  /** The rule that applied, such as `T1`. */
  rule: string;
  /** In plain words, which may change. */
  text: string;
}

/** Give this to lastword. */
export interface SubmitStep {
  kind: "submit";
  command: Command;
}

/** Write this line, and a newline, to the agent. */
export interface WriteStep {
  kind: "write";
  line: string;
}

/** The agent has started up. */
export interface ReadyStep {
  kind: "ready";
}

/** Whether the agent has more to do. While it has, another turn may follow the one that ended. */
export interface ActiveStep {
  kind: "active";
  active: boolean;
}

/** The agent said this to the person. Pieces join up without separators. */
export interface TextStep {
  kind: "text";
  text: string;
}

/** The agent waits for permission to use a tool, or for answers to its questions. */
export interface PromptStep {
  kind: "prompt";
  prompt: string;
  tool: string;
  input: unknown;
  questions: Question[];
  warning: string | null;
}

/** The agent no longer wants a response to this prompt. */
export interface PromptWithdrawnStep {
  kind: "prompt_withdrawn";
  prompt: string;
}

/** A later process can resume the conversation by this id. */
export interface ConversationStep {
  kind: "conversation";
  conversation: string;
}

/** The conversation that this process was to resume does not exist. */
export interface ConversationLostStep {
  kind: "conversation_lost";
}

/** The agent will never be ready. This says why, and what a person can do about it. */
export interface UnusableStep {
  kind: "unusable";
  problem: string;
}

/** The agent retries, or warns of something. Show it to the person. It ends nothing. */
export interface NoticeStep {
  kind: "notice";
  text: string;
}

/** What the agent said to an interrupt (S6). */
export interface StopAnswerParams {
  /** The session. */
  session: string;
  /** The agent that says so. */
  agent: number;
  /** What it said. */
  answer: StopReceipt;
  /** The turn that the interrupt named. */
  turn?: string | null;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** Stops a session's work. It is recorded before the agent hears of it (S1). */
export interface StopParams {
  /** The session. */
  session: string;
  /** Who stops it. */
  by: By;
  /** Stops only this turn, and only if it still runs (S3). */
  turn?: string | null;
  /** Who asks. An orchestrator gives its own session's id. */
  caller?: string | null;
  /** Stops every descendant too (S10). */
  all?: boolean;
  /** Ends the background work of each session that it stops, which would put off a wrap-up (S11). */
  background?: boolean;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** A recorded stop. */
export interface StopView {
  /** Counts the session's stops, from 1. */
  number: number;
  /** Why it was made. */
  reason: StopReason;
  /** The turn that was running. */
  turn: string | null;
  /** When it was made. */
  at: number;
  /** Who asked. */
  caller: string | null;
  /** What the agent said to its interrupt. */
  answer: StopReceipt | null;
}

/** What a list shows of a session. The fields are its view's. */
export interface Summary {
  session: string;
  parent: string | null;
  label: string | null;
  working: boolean;
  hold: Hold | null;
  resumable: boolean;
  data: unknown;
  opened_at: number | null;
  active_at: number | null;
  /** That of its latest task. Null if it has had none, or that is still open. */
  task_outcome: TaskOutcome | null;
}

/** What a worker reported on its task. */
export interface TaskReport {
  /** How the task stands. */
  state: ReportState;
  /** The worker's words. */
  text: string;
  /** It came after the timeout, and so does not decide the task's outcome. */
  late: boolean;
}

/** What became of a task. */
export interface TaskResult {
  /** The worker's session. */
  session: string;
  /** How it went. */
  outcome: TaskOutcome;
  /** The report that decided the outcome, or else the worker's latest. */
  report: TaskReport | null;
  /** Why no report decided it. Null if one did. */
  reason: string | null;
  /** How its last turn reads. */
  label: string | null;
  /** The agent's last words. Only the supervisor that ran it has them, unless it ended with no host. */
  answer: string | null;
}

/** A message that is followed to an outcome. */
export interface TaskView {
  /** Its message. */
  send: string;
  /** It includes the session's workers. */
  team: boolean;
  /** What became of it. Null while it is open. */
  outcome: TaskOutcome | null;
  /** The report that decides its outcome, or else the worker's latest. */
  report: TaskReport | null;
  /** What its outcome does not say, such as why its message never reached a turn (K4). */
  detail: string | null;
  /** A person has stopped it, whatever its outcome. */
  stopped: boolean;
  /** Its time has run out, whatever its outcome. */
  timed_out: boolean;
}

/** One of the agents that a leader can choose for a worker. */
export interface TeamAgent {
  /** What the leader calls it. */
  name: string;
  /** How it is started. */
  agent: AgentSpec;
}

/** The workers that a leader may start. */
export interface TeamSpec {
  /** The agents that the leader chooses from. The first is the default. */
  agents: TeamAgent[];
  /** How many workers there may be at once. The default is 8. */
  max_workers?: number | null;
  /** How many levels of workers there may be. With the default of 1, workers start none. */
  max_depth?: number | null;
  /** Each new worker waits until the host has described its agent, as with a folder of its own. */
  placed_by_host?: boolean;
}

/** Acts on the deadlines that have passed. */
export interface TickParams {
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** The session's time is up: its background work is ended, and its work stopped (S11). */
export interface TimeOutParams {
  /** The session. */
  session: string;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** One use of a tool. */
export interface ToolCall {
  /** The agent's own id for it. */
  id: string;
  /** What to call it, such as the tool's name or its command. A model may have written this. */
  title: string;
  /** What sort of tool it is. */
  kind: ToolKind;
  /** Where it stands. */
  status: ToolStatus;
  /** What the tool is given, in the agent's own form. */
  input: unknown;
  /** What the tool gave back, as text. */
  output: string | null;
  /** The changes that it makes to files. */
  diffs: Diff[];
}

/** The agent ended a turn (T1). */
export interface TurnEndParams {
  /** The session. */
  session: string;
  /** The agent that says so. */
  agent: number;
  /** The turn. */
  turn: string;
  /** The agent's own account. */
  end: End;
  /** When a usage limit is over. */
  resets_at?: number | null;
  /** What went wrong. */
  detail?: string | null;
  /** The agent's answer, if no host was there to show it (T12). */
  last_words?: string | null;
  /** The agent said this after the host had signalled it or closed its input (T9). */
  signalled?: boolean;
  /** The failure is one that passes by itself, such as an overloaded API (C2). */
  transient?: boolean;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** A label for each outcome. `{duration}` stands for how long the turn took. */
export interface TurnLabels {
  running?: string | null;
  completed?: string | null;
  /** `Cut short after {duration}` */
  cut_short?: string | null;
  interrupted?: string | null;
  failed?: string | null;
  limited?: string | null;
  unconfirmed?: string | null;
  /** What follows the hours, minutes and seconds of a duration. */
  units?: string[] | null;
  /** How each kind of digest entry reads after its worker's name. */
  news?: Record<string, string> | null;
  /** Other labels for the failed or interrupted turns that have these causes, such as `quit`. */
  by_cause?: Record<string, CauseLabel> | null;
}

/** Some of a session's turns, oldest first. */
export interface TurnPage {
  /** The turns. */
  turns: PastTurn[];
  /** What to give as `before` for the turns before these. Null if there are no more. */
  next: string | null;
}

/** The agent began a turn. */
export interface TurnStartParams {
  /** The session. */
  session: string;
  /** The agent that says so. */
  agent: number;
  /** A new id for the turn. */
  turn: string;
  /** The messages that opened it. None, if the agent opened it itself. */
  sends?: string[];
  /** What it is for. */
  kind?: TurnKind;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** A turn. */
export interface TurnView {
  /** Its id. */
  turn: string;
  /** What it is for. */
  kind: TurnKind;
  /** What became of it. */
  outcome: Outcome;
  /** Whose stop decided its end. */
  by: By | null;
  /** Why it ended. Null while it is running or unconfirmed. */
  cause: Cause | null;
  /** How it reads. */
  label: string;
  /** The mark to draw beside the label. */
  mark: Tone | null;
  /** Whether to draw an error row. */
  error_row: boolean;
  /** What the agent said went wrong or cut it short, or why the agent died. */
  detail: string | null;
  /** A wrap-up opened or joined it. */
  wrap_up: boolean;
  /** When it started. */
  started_at: number;
  /** When it ended. Null while it is running or unconfirmed. */
  ended_at: number | null;
  /** The messages that opened or joined it: the last 32. */
  sends: string[];
}

export interface TurnsParams {
  /** The session. */
  session: string;
  /** The `next` of the page before. */
  before?: string | null;
  /** How many: 100 by default, and at most 1,000. */
  limit?: number | null;
}

/** Ends a group's pause. */
export interface UnpauseParams {
  /** The group. */
  group: string;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** An agent that is not proven gone, as `relaunch` shows it to a probe. */
export interface UnsettledAgent {
  /** Its session. */
  session: string;
  /** Its number. */
  agent: number;
  /** What the host gave to identify it. */
  process: unknown;
}

/** The agents that a relaunch needs evidence about. */
export interface UnsettledAgents {
  /** The agents. */
  agents: UnsettledAgent[];
}

export type UnsettledAgentsParams = Record<string, never>;

/** A session has changed. Its view is null if it was forgotten. */
export interface Update {
  session: string;
  view: View | null;
}

/** What an agent has used. A figure that it does not give is left empty. */
export interface Usage {
  /** Tokens that the model read since the last such count, cached ones included. */
  input_tokens: number | null;
  /** Tokens that it wrote since then. */
  output_tokens: number | null;
  /** How many tokens its context holds now. */
  context_tokens: number | null;
  /** How many it can hold. */
  context_window: number | null;
  /** The agent's own running total, in US dollars. A new process may count from zero. */
  total_cost_usd: number | null;
}

/** What a sound store holds. */
export interface Verified {
  /** Records whose checksums hold and whose events decode. */
  records: number;
  /** Sessions at the end of the log. */
  sessions: number;
  /** Snapshots and events of a newer release, which this one cannot check. */
  skipped: number;
  /** Bytes of an unfinished write at the end of the log. The next open cuts them. */
  torn_bytes: number;
}

/** One session at one moment. Lists are oldest first: all that is open, and a window of the rest. */
export interface View {
  /** The session. */
  session: string;
  /** Its own orchestrator, if it is a worker. */
  parent: string | null;
  /** The groups that it belongs to. */
  groups: string[];
  /** How it was last marked. */
  filing: Filing;
  /** It has work: a turn that is not settled, or an open send. */
  working: boolean;
  /** It has work, a send due, or is waiting (W6). A worker that is not busy has come to rest. */
  busy: boolean;
  /** Its turn has shown no progress for too long (W9). */
  stalled: boolean;
  /** How its latest turn reads (T8). Null before the first. */
  label: string | null;
  /** Its latest turn's answer, if the host had it kept (T12). */
  last_words: string | null;
  /** What keeps its queue back. */
  hold: Hold | null;
  /** When the hold `limit` ends by itself. */
  resets_at: number | null;
  /** Work that nobody stopped was cut short, so a host may offer to carry on (S8). */
  resumable: boolean;
  /** Its latest agent. */
  agent: AgentView | null;
  /** Earlier agents that were replaced, and are not proven gone (G5). */
  replaced: AgentView[];
  /** What the host last gave to `annotate`. */
  data: unknown;
  /** Its turns. */
  turns: TurnView[];
  /** Its messages. */
  sends: SendView[];
  /** Its recorded stops. */
  stops: StopView[];
  /** Its open waits. */
  waits: WaitView[];
  /** What the host must do for it now. */
  effects: Effect[];
  /** What it has not yet read about its workers. */
  digest: EntryView[];
  /** The telling of that digest to its agent, if one is under way (W11). */
  briefing: BriefingView | null;
  /** Its latest task (K1). */
  task: TaskView | null;
  /** What its agent waits to hear from a person (Q8). */
  prompts: PromptView[];
  /** How its agent is started. */
  agent_config: AgentConfig | null;
  /** The conversation that a new agent can resume (Q7). */
  conversation: Conversation | null;
  /** Which of its team's agents serves it, if it is a team's worker (W12). */
  team_agent: string | null;
  /** It stands for a script that directs workers. */
  script: boolean;
  /** When it was created. Version 0.1.0 did not always keep this. */
  opened_at: number | null;
  /** When it was created, or a turn last started or ended. */
  active_at: number | null;
  /** When it carries on by itself, if it has a policy of its own (C1). */
  carry_on: CarryOnPolicy | null;
  /** It is in the pause before it carries on (C3). */
  next_try: NextTryView | null;
}

export interface ViewParams {
  /** The session. */
  session: string;
}

/** A wait is over. Ending one that is not open does no harm. */
export interface WaitEndParams {
  /** The session. */
  session: string;
  /** The wait. */
  wait: string;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** The session waits for something, so its rest needs no explanation yet (W6). */
export interface WaitParams {
  /** The session. */
  session: string;
  /** An id for the wait. An open wait with this id is replaced. */
  wait: string;
  /** What it waits for. */
  kind: WaitKind;
  /** When the wait is expected to be over. */
  until?: number | null;
  /** It lives in the agent's process and ends with it, whatever its kind. */
  ends_with_agent?: boolean;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** An open wait. */
export interface WaitView {
  /** Its id. */
  wait: string;
  /** What is waited for. */
  kind: WaitKind;
  /** When it is expected to be over. */
  until: number | null;
  /** It ends when the agent is gone. */
  ends_with_agent: boolean;
}

export type WatchParams = Record<string, never>;

/** Takes back a queued or pending message (Q5). */
export interface WithdrawParams {
  /** The session. */
  session: string;
  /** The message. */
  send: string;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** The machine slept: every running deadline starts anew (G7). */
export interface WokeParams {
  /** Only this session's, after commands that were dated in the past. */
  session?: string | null;
  /** When it happened, in Unix milliseconds, if not now. */
  at?: number | null;
  /** Makes a retry safe: a repeat gets the first answer. */
  key?: string | null;
}

/** Every method of the protocol. Calls take effect in the order in which they are made. */
export abstract class Methods {
  abstract call(method: string, params?: object): Promise<unknown>;

  /** Stops a session's work. It is recorded before the agent hears of it (S1). */
  stop(params: StopParams): Promise<Answered> {
    return this.call("stop", params) as Promise<Answered>;
  }

  /** A person closes the session: its work is stopped and its agent ended (S7). */
  closeSession(params: CloseParams): Promise<Answered> {
    return this.call("close", params) as Promise<Answered>;
  }

  /** The host ends the session's agent to get its resources back (S7). */
  evict(params: EvictParams): Promise<Answered> {
    return this.call("evict", params) as Promise<Answered>;
  }

  /** The agent ended a turn (T1). */
  turnEnd(params: TurnEndParams): Promise<Answered> {
    return this.call("turn_end", params) as Promise<Answered>;
  }

  /** Creates a session, or opens a closed one again. */
  openSession(params: OpenParams): Promise<Answered> {
    return this.call("open", params) as Promise<Answered>;
  }

  /** A process now serves the session (G5). */
  agentStarted(params: AgentStartedParams): Promise<Answered> {
    return this.call("agent_started", params) as Promise<Answered>;
  }

  /** Replaces an agent's `process`, for a host that records an agent before it spawns it. */
  agentProcess(params: AgentProcessParams): Promise<Answered> {
    return this.call("agent_process", params) as Promise<Answered>;
  }

  /** No agent could be started: the sends listed for delivery are refused (Q6). */
  startFailed(params: StartFailedParams): Promise<Answered> {
    return this.call("start_failed", params) as Promise<Answered>;
  }

  /** A sign of life. */
  heartbeat(params: HeartbeatParams): Promise<Answered> {
    return this.call("heartbeat", params) as Promise<Answered>;
  }

  /** What the host saw of an agent's process, or found by a probe (T3). */
  evidence(params: EvidenceParams): Promise<Answered> {
    return this.call("evidence", params) as Promise<Answered>;
  }

  /** A message for the agent. */
  send(params: SendParams): Promise<Answered> {
    return this.call("send", params) as Promise<Answered>;
  }

  /** The host is about to write a message to the agent. If this is refused, it must not (Q2). */
  handOver(params: HandOverParams): Promise<Answered> {
    return this.call("hand_over", params) as Promise<Answered>;
  }

  /** What the agent did with a message. */
  sendAnswer(params: SendAnswerParams): Promise<Answered> {
    return this.call("send_answer", params) as Promise<Answered>;
  }

  /** Takes back a queued or pending message (Q5). */
  withdraw(params: WithdrawParams): Promise<Answered> {
    return this.call("withdraw", params) as Promise<Answered>;
  }

  /** The agent began a turn. */
  turnStart(params: TurnStartParams): Promise<Answered> {
    return this.call("turn_start", params) as Promise<Answered>;
  }

  /** What the agent said to an interrupt (S6). */
  stopAnswer(params: StopAnswerParams): Promise<Answered> {
    return this.call("stop_answer", params) as Promise<Answered>;
  }

  /** Ends the agent of a session at rest, and is refused if there is work (S7). */
  clear(params: ClearParams): Promise<Answered> {
    return this.call("clear", params) as Promise<Answered>;
  }

  /** Lifts the holds `stopped`, `failed` and `limit`, so that the queue moves again. */
  resume(params: ResumeParams): Promise<Answered> {
    return this.call("resume", params) as Promise<Answered>;
  }

  /** The host is about to exit: every live agent is ended, and no stop is recorded (S8). */
  quit(params: QuitParams = {}): Promise<Answered> {
    return this.call("quit", params) as Promise<Answered>;
  }

  /** Acts on the deadlines that have passed. */
  tick(params: TickParams = {}): Promise<Answered> {
    return this.call("tick", params) as Promise<Answered>;
  }

  /** The machine slept: every running deadline starts anew (G7). */
  woke(params: WokeParams = {}): Promise<Answered> {
    return this.call("woke", params) as Promise<Answered>;
  }

  /** A worker tells its orchestrator how its task stands (W1). */
  report(params: ReportParams): Promise<Answered> {
    return this.call("report", params) as Promise<Answered>;
  }

  /** The session waits for something, so its rest needs no explanation yet (W6). */
  wait(params: WaitParams): Promise<Answered> {
    return this.call("wait", params) as Promise<Answered>;
  }

  /** A wait is over. Ending one that is not open does no harm. */
  waitEnd(params: WaitEndParams): Promise<Answered> {
    return this.call("wait_end", params) as Promise<Answered>;
  }

  /** Holds the queues, wrap-ups and wakes of a group's sessions. */
  pause(params: PauseParams): Promise<Answered> {
    return this.call("pause", params) as Promise<Answered>;
  }

  /** Ends a group's pause. */
  unpause(params: UnpauseParams): Promise<Answered> {
    return this.call("unpause", params) as Promise<Answered>;
  }

  /** Files the session. */
  mark(params: MarkParams): Promise<Answered> {
    return this.call("mark", params) as Promise<Answered>;
  }

  /** An orchestrator has read its digest (W8). */
  digestRead(params: DigestReadParams): Promise<Answered> {
    return this.call("digest_read", params) as Promise<Answered>;
  }

  /** Keeps data of the host's with the session, such as a title. lastword never changes it. */
  annotate(params: AnnotateParams): Promise<Answered> {
    return this.call("annotate", params) as Promise<Answered>;
  }

  /** Drops a closed session for good, once its agent is gone and its workers are forgotten. */
  forget(params: ForgetParams): Promise<Answered> {
    return this.call("forget", params) as Promise<Answered>;
  }

  /** Sends a message, and follows it to an outcome that the view's `task` then shows (K1). */
  startTask(params: StartTaskParams): Promise<Answered> {
    return this.call("start_task", params) as Promise<Answered>;
  }

  /** The session's time is up: its background work is ended, and its work stopped (S11). */
  timeOut(params: TimeOutParams): Promise<Answered> {
    return this.call("time_out", params) as Promise<Answered>;
  }

  /** Has the orchestrator sent its digest as a message. It is refused unless `wake` is listed (W11). */
  brief(params: BriefParams): Promise<Answered> {
    return this.call("brief", params) as Promise<Answered>;
  }

  /** Makes a worker a member of its orchestrator's team (W12). */
  joinTeam(params: JoinTeamParams): Promise<Answered> {
    return this.call("join_team", params) as Promise<Answered>;
  }

  /** Keeps how the session's agent is started. It is refused for another kind of agent than the one that has the session's conversation (Q7). */
  configureAgent(params: ConfigureAgentParams): Promise<Answered> {
    return this.call("configure_agent", params) as Promise<Answered>;
  }

  /** Keeps the id by which a new agent can resume the session's conversation (Q7). */
  setConversation(params: SetConversationParams): Promise<Answered> {
    return this.call("set_conversation", params) as Promise<Answered>;
  }

  /** A new agent could not find the conversation that it was to resume (Q7). */
  conversationLost(params: ConversationLostParams): Promise<Answered> {
    return this.call("conversation_lost", params) as Promise<Answered>;
  }

  /** The agent says whether it has more to do, and so may open another turn (K2, T11). */
  agentActive(params: AgentActiveParams): Promise<Answered> {
    return this.call("agent_active", params) as Promise<Answered>;
  }

  /** Says whether an agent that was given lastword's tools has listed them. If not, that is the reason given when it does not report (W13). */
  agentTools(params: AgentToolsParams): Promise<Answered> {
    return this.call("agent_tools", params) as Promise<Answered>;
  }

  /** The agent waits for a person's permission or answers. This opens a wait (Q8). */
  ask(params: AskParams): Promise<Answered> {
    return this.call("ask", params) as Promise<Answered>;
  }

  /** Records a person's answer to an open prompt, and ends its wait (Q8). */
  respond(params: RespondParams): Promise<Answered> {
    return this.call("respond", params) as Promise<Answered>;
  }

  /** Says when the session and its workers carry on by themselves. By default they never do (C1). */
  carryOn(params: CarryOnParams): Promise<Answered> {
    return this.call("carry_on", params) as Promise<Answered>;
  }

  /** Stores several commands, all or none. */
  atomic(params: AtomicParams): Promise<AllAnswered> {
    return this.call("atomic", params) as Promise<AllAnswered>;
  }

  /** A session after every earlier call. */
  view(params: ViewParams): Promise<View> {
    return this.call("view", params) as Promise<View>;
  }

  /** A page of the sessions. */
  sessions(params: SessionsParams = {}): Promise<SessionPage> {
    return this.call("sessions", params) as Promise<SessionPage>;
  }

  /** A page of what was stored, oldest first. */
  history(params: HistoryParams = {}): Promise<HistoryPage> {
    return this.call("history", params) as Promise<HistoryPage>;
  }

  /** A page of a session's turns with their messages, oldest first. It begins with the latest. */
  turns(params: TurnsParams): Promise<TurnPage> {
    return this.call("turns", params) as Promise<TurnPage>;
  }

  /** Why a turn reads as it does, and why the queue is held. */
  explain(params: ExplainParams): Promise<Explanation> {
    return this.call("explain", params) as Promise<Explanation>;
  }

  /** The agents that are not proven gone. */
  unsettledAgents(params: UnsettledAgentsParams = {}): Promise<UnsettledAgents> {
    return this.call("unsettled_agents", params) as Promise<UnsettledAgents>;
  }

  /** The writer's counters. */
  metrics(params: MetricsParams = {}): Promise<Metrics> {
    return this.call("metrics", params) as Promise<Metrics>;
  }

  /** The release, and its methods. */
  hello(params: HelloParams = {}): Promise<Hello> {
    return this.call("hello", params) as Promise<Hello>;
  }
}
