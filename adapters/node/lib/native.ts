import { loadNative } from "./files";

/** What the strings hold is JSON. A result is `{"result": …}` or `{"error": …}`. */
export interface NativeHost {
  open(opening: string): Promise<string>;
  call(method: string, params: string): Promise<string>;
  /** With true, its answer will come from `takeAnswers`. With false nothing was done: use `call`. */
  trySubmit(method: string, params: string): boolean;
  /** An array of results, oldest first. */
  takeAnswers(): string | null;
  isWorthPolling(): boolean;
  answerReady(): Promise<unknown>;
  /** The result lists the places of the steps that are not commands. */
  record(steps: string): Promise<string>;
  changes(): NativeStream;
  watch(): NativeStream;
  events(filter: string): NativeStream;
  effects(): NativeStream;
  close(): Promise<string>;
}

export interface NativeStream {
  poll(): string | null;
  ready(): Promise<unknown>;
  close(): void;
}

export interface NativeTranslator {
  call(json: string): string;
  frame(line: string, isFromAgent: boolean): string;
}

interface Native {
  NativeHost: new () => NativeHost;
  NativeTranslator: new () => NativeTranslator;
  NativeReader: new () => { call(json: string): Promise<string> };
  maintain(json: string): Promise<string>;
  identify(pid: number): string;
  probeLocal(process: string): string;
}

export const native = loadNative<Native>();

/** A string that was cut through an emoji has no UTF-8 form, so the half becomes U+FFFD. */
export function toJson(value: object): string {
  const json = JSON.stringify(value);
  // Only such a half is escaped like this, and a replacer is several times slower.
  if (!json.includes("\\ud")) return json;
  return JSON.stringify(value, (_, it) => (typeof it === "string" ? it.toWellFormed() : it));
}
