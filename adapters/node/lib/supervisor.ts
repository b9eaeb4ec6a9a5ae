import type { Feed } from "./feed";
import { program } from "./files";
import type { AgentSpec, CarryOnPolicy, Event, RunTaskParams, SessionPage, SessionsParams, TaskResult, Update } from "./generated";
import { Host, type OpenOptions } from "./host";
import { SdkAgent } from "./sdk";
import { type EventOptions, Session, withoutFunctions } from "./session";

/** An agent: a description, or what {@link claudeSdk} gives. */
export type Agent = AgentSpec | SdkAgent;

export type TaskOptions = Omit<RunTaskParams, "session" | "text" | "agent"> & { agent?: Agent };

/** One that is collected would end its agents, so each is kept until it is closed. */
const open = new Set<Supervisor>();

/** Runs agents. It starts, feeds, stops and ends them, and settles what a crash has left. */
export class Supervisor {
  readonly #sdkAgents = new Map<string, SdkAgent>();
  #isServingSdk = false;

  private constructor(
    /** The store, for its history and its other commands. */
    readonly host: Host,
  ) {
    open.add(this);
  }

  /**
   * Opens a store or creates it, settles what the last run left, and carries on with the messages that wait.
   *
   * @param data A folder, or with `options.store` a PostgreSQL connection string.
   */
  static async open(data: string, options: OpenOptions = {}): Promise<Supervisor> {
    return new Supervisor(await Host.openWith(data, withoutFunctions(options), program));
  }

  /**
   * A session, which is created if it is new. Without `agent` it keeps the one that it has. A changed
   * agent takes over from the next turn, and resumes the conversation. `carry_on` says when it goes on by
   * itself after a crash, a failure or a limit.
   */
  async session(name: string, options: { agent?: Agent; carry_on?: CarryOnPolicy } = {}): Promise<Session> {
    await this.#callWithAgent("session", name, options);
    return new Session(this.host, name);
  }

  /**
   * Gives a worker of this name a task, and resolves with its report or the reason why there is none.
   * With the same name and text, as after a crash, it takes up the same task.
   */
  async runTask(name: string, text: string, options: TaskOptions = {}): Promise<TaskResult> {
    return (await this.#callWithAgent("run_task", name, { ...withoutFunctions(options), text })) as TaskResult;
  }

  /** A page of the sessions. */
  sessions(params: SessionsParams = {}): Promise<SessionPage> {
    return this.host.sessions(params);
  }

  /** Every session, and from then on each one whose view has changed. */
  watch(): Feed<Update> {
    return this.host.watch();
  }

  /** Every session's events from now on. Once you have begun to read them, go on or leave the loop. */
  events(options: EventOptions = {}): Feed<Event> {
    return this.host.events(withoutFunctions(options));
  }

  /** Ends every agent, which is nobody's Stop, and lets go of the store. */
  close(): Promise<void> {
    open.delete(this);
    return this.host.close();
  }

  /** Leaves the agents running for the next host, and lets go of the store. It needs `keep_alive_ms`. */
  async detach(): Promise<void> {
    await this.host.call("detach");
    await this.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #callWithAgent<Options extends { agent?: Agent }>(method: string, session: string, options: Options): Promise<unknown> {
    let { agent } = withoutFunctions(options);
    if (agent instanceof SdkAgent) {
      this.#sdkAgents.set(session, agent);
      if (!this.#isServingSdk) void this.#serveSdk();
      agent = agent.spec;
    }
    return this.host.call(method, { ...options, agent, session });
  }

  async #serveSdk(): Promise<void> {
    this.#isServingSdk = true;
    for await (const event of this.host.events({ needs_only: true })) {
      if (event.kind === "client_needed") void this.#sdkAgents.get(event.session)?.runClient(event.socket);
    }
  }
}
