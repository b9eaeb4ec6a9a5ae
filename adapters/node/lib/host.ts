import { Answers } from "./answers";
import { errorOf, resultOf } from "./errors";
import { Feed } from "./feed";
import { Methods } from "./generated";
import type { Effect, Event, Found, HostOptions, Step, SubmitStep, UnsettledAgent, Update } from "./generated";
import { native, toJson } from "./native";

/** Says what has become of an agent. Answer `"unknown"` if you cannot tell. */
export type Probe = (agent: UnsettledAgent) => Found | Promise<Found>;

export interface OpenOptions extends HostOptions {
  /** Gives up the open, such as a standby's wait. The store is then not taken. */
  signal?: AbortSignal;
}

/**
 * An open store. A command's promise resolves only once the command is durable. Commands that are
 * made together share one sync, and none blocks the event loop.
 */
export class Host extends Methods {
  readonly #native = new native.NativeHost();
  readonly #answers = new Answers(this.#native);
  #closed?: Promise<void>;

  private constructor() {
    super();
  }

  /**
   * Opens a store, or creates it. It settles nothing: call {@link Host.relaunch}.
   *
   * @param data A folder, or with `options.store` a PostgreSQL connection string.
   */
  static open(data: string, options: OpenOptions = {}): Promise<Host> {
    return Host.openWith(data, options);
  }

  /** @internal `supervise` is the path of the command, if a supervisor is wanted. */
  static async openWith(data: string, { signal, ...options }: OpenOptions, supervise?: string): Promise<Host> {
    signal?.throwIfAborted();
    const host = new Host();
    const opened = host.#native.open(JSON.stringify({ data, options, supervise }));
    const giveUp = () => void host.close().catch(() => {});
    signal?.addEventListener("abort", giveUp);
    const outcome = await opened;
    signal?.removeEventListener("abort", giveUp);
    if (signal?.aborted) await host.close().catch(() => {});
    signal?.throwIfAborted();
    resultOf(outcome);
    return host;
  }

  /** Calls a method by its name in the protocol. */
  async call(method: string, params: object = {}): Promise<unknown> {
    const json = toJson(params);
    if (!this.#native.trySubmit(method, json)) return this.#afterEarlierCalls(this.#native.call(method, json));
    const { result, error } = await this.#answers.next();
    if (error) throw errorOf(error);
    return result;
  }

  async #afterEarlierCalls<T>(reply: Promise<string>): Promise<T> {
    const outcome = await reply;
    this.#answers.settle();
    return resultOf(outcome);
  }

  /** Settles what the last run left, by what `probe` finds of each agent that is not proven gone. */
  async relaunch(probe: Probe): Promise<void> {
    const { agents } = await this.unsettledAgents();
    const evidence = agents.map(async (it) => ({ session: it.session, agent: it.agent, found: await probe(it) }));
    await this.call("relaunch", { evidence: await Promise.all(evidence) });
  }

  /**
   * Stores the commands among a translator's steps, and then gives the other steps. A refusal is
   * passed over, since the rules know better than the agent, unless the session or agent is unknown.
   */
  async record(steps: Step[]): Promise<Exclude<Step, SubmitStep>[]> {
    const places = resultOf<number[]>(await this.#native.record(toJson(steps)));
    return places.map((place) => steps[place] as Exclude<Step, SubmitStep>);
  }

  /** The sessions that change from now on, by more than a heartbeat, each with its latest view. */
  changes(): Feed<Update> {
    return new Feed(this.#native.changes(), this);
  }

  /** Every session, and from then on each one whose view has changed. */
  watch(): Feed<Update> {
    return new Feed(this.#native.watch(), this);
  }

  /** @internal */
  events(filter: object): Feed<Event> {
    return new Feed(this.#native.events(toJson(filter)), this);
  }

  /** What the host must do: each listing once, beginning with those outstanding. One loop at a time. */
  effects(): Feed<Effect> {
    return new Feed(this.#native.effects(), this);
  }

  /** Finishes the calls so far, ends the feeds, and lets go of the store. */
  close(): Promise<void> {
    return (this.#closed ??= this.#afterEarlierCalls<undefined>(this.#native.close()));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
