// The cases that every language shares, directly and through the Claude Agent SDK.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { describe, test } from "node:test";
import { query } from "@anthropic-ai/claude-agent-sdk";
import { claudeSdk, LastwordError, program, Supervisor } from "lastword";
import { folder } from "./support.mjs";

const cases = JSON.parse(readFileSync(new URL("../../cli/tests/cli/supervisor/cases.json", import.meta.url)));
// The SDK runs a script with Node.
const scripted = `${folder()}.js`;
const start = `spawnSync(${JSON.stringify(program)}, ["scripted-agent", ...process.argv.slice(2)], { stdio: "inherit" })`;
writeFileSync(scripted, `process.exit(require("node:child_process").${start}.status ?? 1);`);

const agents = {
  directly: (agent) => agent,
  "through the SDK": (agent) =>
    agent?.kind === "scripted" ? claudeSdk(query, { pathToClaudeCodeExecutable: scripted }, { agent }) : agent,
};

/** What `got` has in the places that `expected` names. */
function part(got, expected) {
  if (typeof expected === "string" && expected.endsWith("…")) return `${got}`.slice(0, expected.length - 1) + "…";
  if (typeof expected !== "object" || expected === null || got == null) return got;
  if (Array.isArray(got)) return got.map((item, place) => part(item, expected[place]));
  return Object.fromEntries(Object.keys(expected).map((name) => [name, part(got[name], expected[name])]));
}

async function play(steps, agentFor) {
  const [store, sent] = [folder(), {}];
  let [supervisor, session, prompt] = [await Supervisor.open(store)];
  const moves = {
    session: async ({ name, agent }) => (session = await supervisor.session(name, { agent: agentFor(agent) })),
    send: async ({ id, text, options }) => (sent[id] = await session.send(text, { id, ...options })),
    respond: ({ response }) => session.respond(prompt, response),
    result: ({ id }) => session.result(id),
    withdraw: ({ id }) => session.withdraw(id),
    turns: ({ limit }) => session.turns({ limit }),
    task: ({ name, text, options }) => supervisor.runTask(name, text, { ...options, agent: agentFor(options.agent) }),
    restart: async () => (await supervisor.close(), (supervisor = await Supervisor.open(store))),
    async read({ id, until }) {
      const [events, read] = [sent[id][Symbol.asyncIterator](), []];
      for (let next; (until === undefined || read.at(-1)?.kind !== until) && !(next = await events.next()).done; ) read.push(next.value);
      prompt = read.at(-1)?.prompt?.id ?? prompt;
      const kinds = read.map((event) => event.kind).filter((kind, place, all) => kind !== all[place - 1]);
      return { kinds: kinds.join(" "), text: read.map((event) => (event.kind === "text" ? event.text : "")).join(""), last: read.at(-1) };
    },
  };
  try {
    for (const step of steps) {
      const got = await (moves[step.do]?.(step) ?? session[step.do]()).catch((error) => {
        if (error instanceof LastwordError && step.expect?.error) return { error: error.reason };
        throw error;
      });
      if ("expect" in step) assert.deepEqual(part(got, step.expect), step.expect, JSON.stringify({ step, got }));
    }
  } finally {
    await supervisor.close();
  }
}

for (const [way, agentFor] of Object.entries(agents)) {
  describe(way, { concurrency: 4 }, () => {
    for (const { title, steps } of cases) test(title, { timeout: 60_000 }, () => play(steps, agentFor));
  });
}

test("what the SDK adapter would ignore is refused", () => {
  assert.throws(() => claudeSdk(query, {}, { agent: { folder: "/" } }), /`folder` follows/);
  assert.throws(() => claudeSdk(query, { permissionPromptToolName: "mine" }), /permissionPromptToolName/);
});

test("an SDK client that cannot start refuses the message, with its reason", async () => {
  const supervisor = await Supervisor.open(folder());
  const broken = () => assert.fail("No key.");
  const chat = await supervisor.session("chat", { agent: claudeSdk(broken, {}) });
  const { state, detail } = await (await chat.send("Hello.")).result();
  await supervisor.close();
  assert.equal(state, "refused");
  assert.match(detail, /No key/);
});

test("a wrong argument is an error that names it", async () => {
  const supervisor = await Supervisor.open(folder());
  const chat = await supervisor.session("chat", { agent: { kind: "scripted" } });
  await assert.rejects(Supervisor.open(folder(), { stal_ms: 1 }), /stal_ms/);
  await assert.rejects(supervisor.session("chat", { kind: "claude" }), /kind/);
  await assert.rejects(supervisor.session("chat", { agent: { kind: "claude", cwd: "." } }), /cwd/);
  await assert.rejects(supervisor.runTask("task", "Go.", { timeout: 5 }), /timeout/);
  await assert.rejects(chat.send("Hello.", { queued: true }), /queued/);
  await assert.rejects(chat.send("Hello.", { onEvent() {} }), /onEvent/);
  await assert.rejects(chat.send({ text: "Hello." }), /string/);
  await assert.rejects(chat.events({ raw: true }).next(), /raw/);
  assert.deepEqual((await chat.view()).sends, []);
  await supervisor.close();
});
