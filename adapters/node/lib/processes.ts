import type { Found } from "./generated";
import { native } from "./native";

/** A process of this machine. It also holds what tells it from a later one with the same pid. */
export interface LocalProcess {
  pid: number;
}

/** What to store as the `process` of an agent that this host has just spawned. */
export function identify(pid: number): LocalProcess {
  return JSON.parse(native.identify(pid));
}

/**
 * A probe for agents that were stored with {@link identify}. One that still runs is `"orphaned"`.
 * For another machine's agent the answer is `"unknown"`. It signals nothing.
 */
export function probeLocal(agent: { process: unknown }): Found {
  return native.probeLocal(JSON.stringify(agent.process ?? null)) as Found;
}
