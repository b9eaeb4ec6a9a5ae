import { builtin, program } from "./files";
import type { AgentSpec } from "./generated";

const { spawn } = builtin<typeof import("node:child_process")>("node:child_process");

/** The part of the SDK's `Options` that the adapter reads. */
interface SdkOptions {
  cwd?: string;
  resume?: string;
  continue?: boolean;
  permissionPromptToolName?: string;
  spawnClaudeCodeProcess?: unknown;
}

export interface SdkSettings<Client, Message> {
  /** What lastword's own description adds, such as a `team`. */
  agent?: Omit<AgentSpec, "kind" | "program" | "environment" | "folder" | "sdk">;
  /** Gets each of the SDK's messages, with the client that it came from. */
  onMessage?: (message: Message, client: Client) => void;
}

/** Claude Code, as the host's own client of the Claude Agent SDK starts it. */
export class SdkAgent {
  readonly #start: (spawnClaudeCodeProcess: unknown) => Promise<void>;
  readonly #spec: AgentSpec;

  /** @internal */
  constructor(spec: AgentSpec, start: (spawnClaudeCodeProcess: unknown) => Promise<void>) {
    [this.#spec, this.#start] = [spec, start];
  }

  /** @internal */
  get spec(): AgentSpec {
    return this.#spec;
  }

  /** @internal Runs a client for as long as the agent lives that waits on this socket. */
  async runClient(socket: string): Promise<void> {
    let hasSpawned = false;
    const spawnClient = (wanted: { command: string; args: string[]; env: object }) => {
      hasSpawned = true;
      const env = { ...wanted.env, LASTWORD_SDK_SOCKET: socket, LASTWORD_SDK_PROGRAM: wanted.command };
      return spawn(program, wanted.args, { env, stdio: ["pipe", "pipe", "ignore"], windowsHide: true });
    };
    // After the spawn, the agent's own end tells what went wrong.
    await this.#start(spawnClient).catch((error) => {
      const failure = `${JSON.stringify({ failure: String(error) })}\n`;
      if (hasSpawned) return;
      const relay = spawn(program, ["tool-relay", socket], { stdio: ["pipe", "ignore", "ignore"], windowsHide: true });
      relay.on("error", () => {}).stdin.on("error", () => {}).end(failure);
    });
  }
}

/**
 * An agent for {@link Supervisor.session} that keeps your own options for the Claude Agent SDK, with their hooks and
 * tools. The supervisor calls `query` whenever it needs an agent. Send and stop through the session, not the SDK.
 */
export function claudeSdk<Options extends SdkOptions, Client extends AsyncIterable<unknown>>(
  query: (params: { prompt: AsyncIterable<never>; options?: Options }) => Client,
  options: Options,
  { agent, onMessage, ...unknown }: SdkSettings<Client, Client extends AsyncIterable<infer Message> ? Message : never> = {},
): SdkAgent {
  for (const name of ["resume", "continue", "permissionPromptToolName", "spawnClaudeCodeProcess"] as const) {
    if (options[name]) throw new TypeError(`the supervisor takes care of \`${name}\`; leave it out`);
  }
  for (const name of ["folder", "sdk"]) {
    if (agent && name in agent) throw new TypeError(`\`${name}\` follows from the SDK's options; leave it out`);
  }
  for (const name in unknown) throw new TypeError(`\`${name}\` is not a setting; give \`agent\` or \`onMessage\``);

  return new SdkAgent({ ...agent, kind: "claude", folder: options.cwd, sdk: true }, async (spawnClaudeCodeProcess) => {
    // The SDK would close the agent's input at the end of its prompts.
    const prompt = { [Symbol.asyncIterator]: () => ({ next: () => new Promise<IteratorResult<never>>(() => {}) }) };
    const client = query({ prompt, options: { ...options, spawnClaudeCodeProcess } });
    for await (const message of client) {
      // Outside this loop, so that an error of the host's own is not taken for the SDK's.
      if (onMessage) queueMicrotask(() => onMessage(message as never, client));
    }
  });
}
