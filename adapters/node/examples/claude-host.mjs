// A whole host on the Claude Agent SDK. Ctrl-C is a Stop, and it counts whatever happens next.
//
//   node claude-host.mjs "Count to a thousand."    Press Ctrl-C, or kill -9 it, or both.
//   node claude-host.mjs                           Settles what that run left, and says how it reads.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { PassThrough } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { query } from "@anthropic-ai/claude-agent-sdk";
import { Host, RefusedError, Translator, identify, probeLocal } from "lastword";

const [prompt] = process.argv.slice(2);
const session = "chat";
const host = await Host.open("state");
await host.openSession({ session });
await host.relaunch(probeLocal);

/** @type {Awaited<ReturnType<typeof startAgent>> | undefined} */
let running;

process.on("SIGINT", async () => {
  const { answer } = await host.stop({ session, by: "person" }); // On disk when it resolves.
  console.log(`\nStop: ${answer}`);
});
const effects = (async () => {
  for await (const effect of host.effects()) await carryOut(effect).catch(unlessRefused);
})();
if (prompt) await host.send({ session, send: randomUUID(), by: "person", text: prompt });
await until((view) => !view.working || view.agent?.state === "lost");
await host.quit();
const { label, sends } = await until((view) => !["live", "orphaned"].includes(view.agent?.state ?? ""));
console.log(`${label ?? "No turn yet"} (last message: ${sends.at(-1)?.state ?? "none"})`);
await host.close();
await effects;

/** @param {import("lastword").Effect} effect */
async function carryOut(effect) {
  const [own, { agent: stored, conversation }] = [running, await host.view({ session })];
  if (effect.kind === "deliver") {
    const { translator, take } = (running = own ?? (await startAgent((stored?.number ?? 0) + 1, conversation?.id)));
    await host.handOver({ session, send: effect.send }); // If this is refused, a Stop came in between.
    if (!effect.notice) translator.allowBackgroundWork();
    await take(translator.deliver(effect.send, effect.text ?? "", effect.verbatim));
  } else if (effect.kind === "interrupt") {
    // Not awaited: if the agent ignores it, `end_agent` follows.
    const { agent, turn } = effect;
    const answer = (/** @type {"taken" | "failed"} */ answer) => host.stopAnswer({ session, agent, turn, answer });
    own?.claude.interrupt().then(() => answer("taken"), () => answer("failed")).catch(() => {});
  } else if (effect.kind === "end_background_work") {
    await own?.take(own.translator.endBackgroundWork());
  } else if (effect.kind === "wake") {
    await host.brief({ session }); // If the session has workers, their news then comes as a `deliver`.
  } else if (effect.kind === "end_agent" && stored) {
    if (own) own.ending.signalled = true;
    const { pid } = /** @type {import("lastword").LocalProcess} */ (stored.process);
    for (let tries = 0; probeLocal(stored) === "orphaned"; tries++, await sleep(100)) {
      try {
        process.kill(pid, tries < 20 ? "SIGTERM" : "SIGKILL");
      } catch {
        // It has just exited.
      }
    }
    await (own?.exited ?? host.evidence({ session, agent: effect.agent, found: "absent" }));
  }
}

/**
 * @param {number} agent
 * @param {string | undefined} conversation
 */
async function startAgent(agent, conversation) {
  const translator = new Translator({ protocol: "claude", session, agent, conversation });
  const ending = { signalled: false };
  const input = new PassThrough({ objectMode: true });
  /** @type {import("node:child_process").ChildProcess | undefined} */
  let child;
  const claude = query({
    prompt: input,
    options: {
      resume: conversation,
      includePartialMessages: true,
      // Detached, so that Ctrl-C reaches only this host.
      spawnClaudeCodeProcess: ({ command, args, cwd, env }) =>
        (child = spawn(command, args, { cwd, env, detached: true, stdio: ["pipe", "pipe", "inherit"] })),
    },
  });
  if (!child?.pid) throw new Error("cannot start Claude Code");
  const closed = new Promise((resolve) => child?.once("close", (code, signal) => resolve(signal ?? code)));
  await host.agentStarted({ session, agent, process: identify(child.pid) });

  /** @param {import("lastword").Step[]} steps */
  async function take(steps) {
    for (const step of steps) {
      // A `cancelled` that only answers our signal is no verdict.
      if (step.kind === "submit" && step.command.method === "turn_end") Object.assign(step.command.params ?? {}, ending);
    }
    for (const step of await host.record(steps)) {
      if (step.kind === "text") {
        process.stdout.write(step.text);
      } else if (step.kind === "write") {
        const frame = JSON.parse(step.line);
        if (frame.type === "user") input.write(frame);
        if (frame.request?.subtype === "stop_task") claude.stopTask(frame.request.task_id).catch(console.error);
      } else if (step.kind === "conversation") {
        await host.setConversation({ session, conversation: step.conversation, protocol: "claude" });
      } else if (step.kind === "conversation_lost") {
        await host.conversationLost({ session });
      }
    }
  }

  async function listen() {
    try {
      for await (const message of claude) await take(translator.heard(message));
    } catch (error) {
      if ((await host.view({ session })).working) console.error(String(error));
    }
    const status = await closed;
    running = undefined;
    await host.evidence({ session, agent, found: "exited", detail: ending.signalled ? null : `it exited with ${status}` });
  }
  return { claude, translator, take, ending, exited: listen() };
}

/** @param {(view: import("lastword").View) => boolean} isReached */
async function until(isReached) {
  const changes = host.changes();
  let view;
  while (!isReached((view = await host.view({ session })))) await changes.next();
  await changes.return();
  return view;
}

/** @param {unknown} error */
function unlessRefused(error) {
  if (!(error instanceof RefusedError)) throw error;
}
