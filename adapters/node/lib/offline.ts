import { resultOf } from "./errors";
import type * as types from "./generated";
import { native, toJson } from "./native";

/** With `store`, the `data` beside it is a PostgreSQL connection string and not a folder. */
export interface InDatabase {
  store?: string;
}

/** A store as it was when this was opened. It takes no lock, so it works beside a live host. */
export class Reader {
  readonly #native = new native.NativeReader();

  private constructor() {}

  static async open(data: string, options: InDatabase = {}): Promise<Reader> {
    const reader = new Reader();
    await reader.#call("open", { ...options, data });
    return reader;
  }

  view(params: types.ViewParams): Promise<types.View> {
    return this.#call("view", params);
  }

  sessions(params: types.SessionsParams = {}): Promise<types.SessionPage> {
    return this.#call("sessions", params);
  }

  turns(params: types.TurnsParams): Promise<types.TurnPage> {
    return this.#call("turns", params);
  }

  /** Unlike the rest, this includes what was stored after the opening. */
  history(params: types.HistoryParams = {}): Promise<types.HistoryPage> {
    return this.#call("history", params);
  }

  explain(params: types.ExplainParams): Promise<types.Explanation> {
    return this.#call("explain", params);
  }

  async #call<T>(method: string, params: object): Promise<T> {
    return resultOf(await this.#native.call(toJson({ method, params })));
  }
}

async function maintain<T>(method: string, params: object): Promise<T> {
  return resultOf(await native.maintain(toJson({ method, params })));
}

/** Looks after a store. Only `verify` and `backup` work beside a live host. */
export const maintenance = {
  /** Checks every record, and compares the snapshots with replay. */
  verify: (data: string, options: InDatabase = {}) => maintain<types.Verified>("verify", { ...options, data }),
  /** Makes a consistent copy in a new folder. */
  backup: (data: string, to: string, options: InDatabase = {}) => maintain<void>("backup", { ...options, data, to }),
  /** Copies a store between folders and databases, and verifies the copy. */
  copy: (data: string, to: string, options: InDatabase & { to_store?: string } = {}) =>
    maintain<types.Verified>("copy", { ...options, data, to }),
  /** Erases forgotten sessions, and drops the history that is past these bounds. */
  compact: (data: string, options: { store?: string; keep_bytes?: number; keep_ms?: number } = {}) =>
    maintain<types.Compacted>("compact", { ...options, data }),
  /** Writes what can be read of a damaged folder to a new one. */
  salvage: (data: string, to: string) => maintain<types.Salvaged>("salvage", { data, to }),
};
