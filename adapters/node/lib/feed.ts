import { resultOf } from "./errors";
import type { NativeStream } from "./native";

/**
 * Changes or effects, for `for await`. Each item is made when it is taken, so a slow loop stalls
 * nobody and gets nothing stale. It ends when the host closes, and throws if the store is lost.
 */
export class Feed<T> implements AsyncIterableIterator<T> {
  readonly #stream: NativeStream;

  /** @internal */
  constructor(stream: NativeStream) {
    this.#stream = stream;
  }

  async next(): Promise<IteratorResult<T, undefined>> {
    let json;
    while ((json = this.#stream.poll()) === null) {
      await this.#stream.ready();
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
