import type { Outcome } from "./errors";
import { builtin } from "./files";
import type { NativeHost } from "./native";

// Taken now, so that a test's fake timers do not hold the answers up.
const { setImmediate } = builtin<typeof import("node:timers")>("node:timers");

/** @internal The answers to the commands that went straight to the writer. One wake-up serves a whole batch. */
export class Answers {
  readonly #native: NativeHost;
  readonly #waiting: ((outcome: Outcome<unknown>) => void)[] = [];
  #isWatching = false;

  constructor(native: NativeHost) {
    this.#native = native;
  }

  /** That of the command that was just submitted. */
  next(): Promise<Outcome<unknown>> {
    return new Promise((resolve) => {
      this.#waiting.push(resolve);
      if (!this.#isWatching) this.#watch();
    });
  }

  /** Gives out those that are there. */
  settle(): void {
    const json = this.#native.takeAnswers();
    if (json === null) return;
    const outcomes: Outcome<unknown>[] = JSON.parse(json);
    this.#waiting.splice(0, outcomes.length).forEach((resolve, place) => resolve(outcomes[place]!));
  }

  #watch(): void {
    this.#isWatching = this.#waiting.length > 0;
    if (!this.#isWatching) return;
    if (this.#native.isWorthPolling()) setImmediate(this.#look);
    else void this.#native.answerReady().then(this.#look);
  }

  readonly #look = (): void => {
    this.settle();
    this.#watch();
  };
}
