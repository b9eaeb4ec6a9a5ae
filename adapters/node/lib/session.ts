import type { Feed } from "./feed";
import type { Answer, Attachment, By, Event, PromptResponse, PromptView, SendResult, TurnPage, TurnsParams, View } from "./generated";
import type { Host } from "./host";

export interface SendOptions {
  /** Waits until the session is at rest. Otherwise an agent that is at work takes it into its turn if it can. */
  queue?: boolean;
  /** Images, in Base64. */
  attachments?: Attachment[];
  /** Your own data, which the view keeps with the message. */
  data?: unknown;
  /** Its id, if not a new one. A message whose id is known is not sent again. */
  id?: string;
  /** Who sends it, if not a person. An orchestrator's words run no `/command` and name no `@file`. */
  by?: By;
}

export interface EventOptions {
  /** Also the lines to and from the agent. */
  frames?: boolean;
}

/** A session whose agent a supervisor runs. Its commands are a person's, and durable when they resolve. */
export class Session {
  readonly #host: Host;

  /** @internal */
  constructor(
    host: Host,
    readonly name: string,
  ) {
    this.#host = host;
  }

  async send(text: string, options: SendOptions = {}): Promise<Sent> {
    const { id = crypto.randomUUID(), ...rest } = withoutFunctions(options);
    if (typeof text !== "string") throw new TypeError("give the message as a string");
    const message = { session: this.name, send: id };
    // First, so that it has the turn's first event.
    const events = this.#host.events(message);
    try {
      await this.#host.send({ by: "person", ...rest, ...message, text });
    } catch (error) {
      await events.return();
      throw error;
    }
    return new Sent(this, id, events);
  }

  /** What became of a message, once that is known. It may have been sent before a restart. */
  result(send: string): Promise<SendResult> {
    return this.#host.call("result", { session: this.name, send }) as Promise<SendResult>;
  }

  /** Takes back a message that the agent does not have yet. */
  async withdraw(send: string): Promise<void> {
    await this.#host.withdraw({ session: this.name, send });
  }

  /** A person's Stop. It also stops the session's workers, and holds its queue. */
  async stop(): Promise<Answer> {
    return (await this.#host.stop({ session: this.name, by: "person", all: true })).answer;
  }

  /** A person closes it: its work is stopped and its agent ended. */
  async close(): Promise<Answer> {
    return (await this.#host.closeSession({ session: this.name })).answer;
  }

  /** Lets it work again after a Stop, a failure, a limit or a close. Its queue then moves on. */
  async resume(): Promise<void> {
    const params = { session: this.name };
    await this.#host.atomic({ commands: [{ method: "open", params }, { method: "resume", params }] });
  }

  /** Answers a prompt. This is refused if the prompt has gone, or if the agent could not take the response. */
  async respond(prompt: string, response: PromptResponse): Promise<void> {
    await this.#host.call("answer", { session: this.name, prompt, response });
  }

  view(): Promise<View> {
    return this.#host.view({ session: this.name });
  }

  /** The prompts that are open. */
  async prompts(): Promise<PromptView[]> {
    return (await this.view()).prompts;
  }

  /** A page of its turns with their messages. It begins with the latest. */
  turns(options: Omit<TurnsParams, "session"> = {}): Promise<TurnPage> {
    return this.#host.turns({ ...withoutFunctions(options), session: this.name });
  }

  /** All of its events from now on. Once you have begun to read them, go on or leave the loop. */
  events(options: EventOptions = {}): Feed<Event> {
    return this.#host.events({ ...withoutFunctions(options), session: this.name });
  }
}

/** A message that is stored. Loop over it for the events of its turn, or only await its result. */
export class Sent implements AsyncIterable<Event> {
  readonly #session: Session;
  readonly #events: Feed<Event>;

  /** @internal */
  constructor(
    session: Session,
    readonly id: string,
    events: Feed<Event>,
  ) {
    [this.#session, this.#events] = [session, events];
  }

  result(): Promise<SendResult> {
    return this.#session.result(this.id);
  }

  [Symbol.asyncIterator](): Feed<Event> {
    return this.#events;
  }
}

/** @internal JSON would drop a function without a word. */
export function withoutFunctions<Options extends object>(options: Options): Options {
  if (typeof options !== "object" || options === null) throw new TypeError("give the options as an object");
  JSON.stringify(options, (name, value) => {
    if (typeof value === "function") throw new TypeError(`\`${name}\` is a function, which no option takes`);
    return typeof value === "string" ? "" : value;
  });
  return options;
}
