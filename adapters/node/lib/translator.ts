import { resultOf } from "./errors";
import type { Launch, PromptResponse, Step } from "./generated";
import { native, toJson } from "./native";

/**
 * Speaks one agent process's protocol. It does no I/O and decides no outcome: give the steps of
 * each call to `Host.record`, and carry out those that it returns.
 */
export class Translator {
  readonly #native = new native.NativeTranslator();

  constructor(launch: Launch) {
    this.#call("launch", launch);
  }

  /** The arguments that make the agent's program speak this protocol. */
  get arguments(): string[] {
    return this.#call("arguments");
  }

  /** The environment variables that it needs for that. */
  get environment(): Record<string, string> {
    return this.#call("environment");
  }

  /** Whether the agent can take a message now. If not, wait with `handOver` until it can. */
  get takesMessage(): boolean {
    return this.#call("takes_message");
  }

  /** Opens the protocol. Leave it out if an SDK does that. */
  begin(): Step[] {
    return this.#call("begin");
  }

  /** Takes a line of the agent's output, or a message from its SDK. An unknown one is no error. */
  heard(frame: string | object): Step[] {
    return resultOf(this.#native.frame(line(frame), true));
  }

  /**
   * Takes a frame that the host writes by itself. Its messages count as a person's, and its
   * interrupts as a person's Stops. Record the steps before the frame is written.
   */
  overheard(frame: string | object): Step[] {
    return resultOf(this.#native.frame(line(frame), false));
  }

  /** Carries out the effect `deliver`, whose `verbatim` it needs too. Call it only once `handOver` has been taken. */
  deliver(send: string, text: string, verbatim = false): Step[] {
    return this.#call("deliver", { send, text, verbatim });
  }

  /** Carries out the effect `interrupt`. */
  interrupt(turn: string | null): Step[] {
    return this.#call("interrupt", { turn });
  }

  /** Passes on what a person says to a `prompt` step. */
  respond(prompt: string, response: PromptResponse): Step[] {
    return this.#call("respond", { prompt, response });
  }

  /** Ends the agent's background work, and any that starts before {@link allowBackgroundWork}. */
  endBackgroundWork(): Step[] {
    return this.#call("end_background_work");
  }

  allowBackgroundWork(): void {
    this.#call("allow_background_work");
  }

  #call<T>(method: string, params?: object): T {
    return resultOf(this.#native.call(toJson({ method, params })));
  }
}

function line(frame: string | object): string {
  if (frame instanceof Uint8Array) return new TextDecoder().decode(frame);
  return typeof frame === "string" ? frame : JSON.stringify(frame);
}
