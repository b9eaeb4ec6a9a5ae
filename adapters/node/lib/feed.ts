import { resultOf } from "./errors";
import { builtin } from "./files";
import type { NativeStream } from "./native";

const { EventEmitter, once } = builtin<typeof import("node:events")>("node:events");

/**
 * Changes, events or effects, for `for await`. It ends when the host closes. A feed of changes or
 * effects throws if the store is lost.
 */
export class Feed<T> implements AsyncIterableIterator<T> {
  readonly #stream: NativeStream;
  readonly #woken = new EventEmitter().setMaxListeners(0);
  #isWaiting = false;

  /** @internal */
  constructor(
    stream: NativeStream,
    /** @internal A host that is collected closes. */
    readonly host: object,
  ) {
    this.#stream = stream;
  }

  /**
   * To give up a wait, abort `signal`. A call that is merely abandoned still takes the next item,
   * and an effect comes only once.
   */
  async next(signal?: AbortSignal): Promise<IteratorResult<T, undefined>> {
    let json;
    while ((json = this.#stream.poll()) === null) {
      if (!this.#isWaiting) {
        this.#isWaiting = true;
        void this.#stream.ready().then(() => {
          this.#isWaiting = false;
          this.#woken.emit("ready");
        });
      }
      await once(this.#woken, "ready", { signal });
    }
    const value = resultOf<T | null>(json);
    return value === null ? this.return() : { done: false, value };
  }

  /** Ends it, as leaving a `for await` loop does. */
  async return(): Promise<IteratorResult<T, undefined>> {
    this.#stream.close();
    return { done: true, value: undefined };
  }

  [Symbol.asyncIterator](): this {
    return this;
  }
}
