// A whole host on the Claude Agent SDK. Ctrl-C is a Stop, and it counts whatever happens next.
//
//   node claude-host.mjs "Count to a thousand."    Press Ctrl-C, or kill -9 it, or both.
//   node claude-host.mjs                           Settles what that run left, and says how it reads.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { query } from "@anthropic-ai/claude-agent-sdk";
import { Host, RefusedError, Translator, identify, probeLocal } from "lastword";

const [prompt] = process.argv.slice(2);
const session = "chat";
const host = await Host.open("state");
await host.openSession({ session });
await host.relaunch(probeLocal);

/** @type {{ claude: import("@anthropic-ai/claude-agent-sdk").Query, exited: Promise<void> } | undefined} */
let running;

process.on("SIGINT", async () => {
  const { answer } = await host.stop({ session, by: "person" }); // On disk when it resolves.
  console.log(`\nStop: ${answer}`);
});
const effects = carryOutEffects();
if (prompt) await host.send({ session, send: randomUUID(), by: "person", text: prompt });
await until((view) => !view.working || view.agent?.state === "lost");
await host.quit();
console.log((await until((view) => !["live", "orphaned"].includes(view.agent?.state ?? ""))).label);
await host.close();
await effects;

async function carryOutEffects() {
  for await (const effect of host.effects()) {
    if (effect.kind === "deliver" && !running) {
      const { agent } = await host.view({ session });
      running = startAgent((agent?.number ?? 0) + 1, effect.send, effect.text ?? "");
    } else if (effect.kind === "interrupt") {
      // Not awaited: if the agent ignores it, `end_agent` follows. A refusal means that it has gone.
      const { agent, turn } = effect;
      const answer = (/** @type {"taken" | "failed"} */ answer) => host.stopAnswer({ session, agent, turn, answer });
      running?.claude.interrupt().then(() => answer("taken"), () => answer("failed")).catch(() => {});
    } else if (effect.kind === "end_agent") {
      const [own, { agent }] = [running, await host.view({ session })];
      while (agent && probeLocal(agent) === "orphaned") {
        process.kill(/** @type {import("lastword").LocalProcess} */ (agent.process).pid);
        await sleep(100);
      }
      await (own?.exited ?? host.evidence({ session, agent: effect.agent, found: "absent" }));
    }
  }
}

/** @param {number} agent @param {string} send @param {string} text */
function startAgent(agent, send, text) {
  const translator = new Translator({ protocol: "claude", session, agent });
  const started = host.agentStarted({ session, agent });

  async function* input() {
    await started;
    try {
      await host.handOver({ session, send }); // If this is refused, a Stop came in between.
      for (const step of translator.deliver(send, text)) if (step.kind === "write") yield JSON.parse(step.line);
    } catch (error) {
      if (!(error instanceof RefusedError)) throw error;
    }
    await new Promise(() => {}); // The input stays open for interrupts.
  }
  let exit = Promise.resolve();
  const claude = query({
    prompt: input(),
    options: {
      includePartialMessages: true,
      spawnClaudeCodeProcess({ command, args, cwd, env }) {
        // Detached, so that Ctrl-C reaches only this host.
        const child = spawn(command, args, { cwd, env, detached: true, stdio: ["pipe", "pipe", "inherit"] });
        if (child.pid) void host.agentProcess({ session, agent, process: identify(child.pid) });
        exit = new Promise((resolve) => child.once("close", resolve));
        return child;
      },
    },
  });

  async function listen() {
    try {
      for await (const message of claude) {
        for (const step of await host.record(translator.heard(message))) {
          if (step.kind === "text") process.stdout.write(step.text);
        }
      }
    } catch (error) {
      if ((await host.view({ session })).working) console.error(String(error));
    }
    await exit;
    running = undefined;
    await host.evidence({ session, agent, found: "exited" });
  }
  return { claude, exited: listen() };
}

/** @param {(view: import("lastword").View) => boolean} isReached */
async function until(isReached) {
  const changes = host.changes();
  let view;
  while (!isReached((view = await host.view({ session })))) await changes.next();
  await changes.return();
  return view;
}
