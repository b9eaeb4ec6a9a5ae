// A local chat for Claude Code and Codex: `node server.mjs [FOLDER]`, then open the address that it prints.
// The agents work in FOLDER. Kill this at any moment and start it again: every turn still reads as it should.
import { randomBytes, timingSafeEqual } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { homedir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { Supervisor } from "lastword";

const folder = process.argv[2] ?? ".";
const home = join(homedir(), ".lastword-chat");
const token = process.env.CHAT_TOKEN ?? randomBytes(16).toString("hex");
// An agent that inherited it could answer its own prompts.
delete process.env.CHAT_TOKEN;
mkdirSync(home, { recursive: true, mode: 0o700 });

const supervisor = await Supervisor.open(join(home, "state"), {
  labels: { by_cause: { quit: { label: "Closed with the app after {duration}", mark: "muted" } } },
});

// lastword keeps no transcript, so the app keeps the events that it wants to draw again.
const transcript = join(home, "transcript.jsonl");
/** @type {Set<import("node:http").ServerResponse>} */
const windows = new Set();
// A crash may have cut the last line short.
appendFileSync(transcript, existsSync(transcript) ? "\n" : "");

/** @type {Record<string, (request: any) => Promise<unknown>>} */
const actions = {
  async create({ kind }) {
    const asking = kind === "codex" ? { permission_mode: "on-request", sandbox: "read-only" } : { permission_mode: "default" };
    const agent = { kind: kind === "codex" ? /** @type {const} */ ("codex") : /** @type {const} */ ("claude"), folder, ...asking };
    return (await supervisor.session(`${agent.kind}-${randomBytes(3).toString("hex")}`, { agent })).name;
  },
  send: async ({ session, text, queue }) => (await (await supervisor.session(session)).send(text, { queue })).id,
  stop: async ({ session }) => (await supervisor.session(session)).stop(),
  resume: async ({ session }) => (await supervisor.session(session)).resume(),
  withdraw: async ({ session, send }) => (await supervisor.session(session)).withdraw(send),
  respond: async ({ session, prompt, response }) => (await supervisor.session(session)).respond(prompt, response),
  turns: async ({ session, limit }) => (await supervisor.session(session)).turns({ limit }),
};

/** Sends a window all that has happened, and then each change, one JSON line at a time.
 * @param {import("node:http").ServerResponse} window */
async function follow(window) {
  const rows = supervisor.watch();
  window.on("close", () => (windows.delete(window), rows.return()));
  window.write(readFileSync(transcript));
  windows.add(window);
  for await (const { view } of rows) if (view) window.write(`${JSON.stringify({ kind: "view", view })}\n`);
}

/** @type {import("node:http").RequestListener} */
async function serve(request, response) {
  const name = request.url?.slice(1) ?? "";
  const file = { "": ["index.html", "text/html"], "page.mjs": ["page.mjs", "text/javascript"] }[name];
  if (Array.isArray(file)) {
    const policy = "default-src 'self'; style-src 'unsafe-inline'; frame-ancestors 'none'";
    response.writeHead(200, { "content-type": `${file[1]}; charset=utf-8`, "content-security-policy": policy });
    return void response.end(readFileSync(new URL(file[0], import.meta.url)));
  }
  // Any page in the browser can reach this port, and an agent can run commands.
  const [given, expected] = [request.headers.authorization ?? "", token].map((text) => Buffer.from(text));
  if (given.length !== expected.length || !timingSafeEqual(given, expected)) return void response.writeHead(401).end("Wrong token.");
  try {
    if (name === "follow") return await follow(response);
    if (!Object.hasOwn(actions, name)) return void response.writeHead(404).end("No such action.");
    response.end(JSON.stringify((await actions[name](await json(request))) ?? null));
  } catch (error) {
    if (!response.headersSent) response.writeHead(400);
    response.end(String(error));
  }
}

const server = createServer(serve).listen(Number(process.env.CHAT_PORT ?? 0), "127.0.0.1", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  console.log(`http://127.0.0.1:${port}/#${token}`);
});
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => supervisor.close().then(() => process.exit()));

for await (const event of supervisor.events()) {
  const line = `${JSON.stringify(event)}\n`;
  appendFileSync(transcript, line);
  for (const window of windows) window.write(line);
}
