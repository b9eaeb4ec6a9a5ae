// What the `lastword` command makes for the web's tools: the protocol's schema, and the timeline.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import Ajv from "ajv/dist/2020.js";
import { Host, program } from "lastword";
import { folder, setting, unlessWindows } from "./support.mjs";

const lastword = (args, input) =>
  execFileSync(program, args, { input, encoding: "utf8", maxBuffer: Infinity });

test("the schema admits all that the server takes and says, and no mistake", () => {
  const isValid = new Ajv({ strict: false }).compile(JSON.parse(lastword(["schema"])));
  const call = (method, params) => ({ jsonrpc: "2.0", id: 1, method, params });
  const transcripts = setting("LASTWORD_TEST_TRANSCRIPTS");
  const calls = ["subscribe", "subscribe_effects", "hello", "metrics"].map((method) => call(method, {}));
  for (const file of readdirSync(transcripts)) {
    for (const step of JSON.parse(readFileSync(join(transcripts, file))).flatMap((it) => it.steps)) {
      if (step.method) calls.push(call(step.method, step.params));
    }
    calls.push(call("view", { session: "w" }), call("explain", { session: "w" }), call("history", {}));
    calls.push(call("sessions", {}), call("unsettled_agents", {}), [call("atomic", { commands: [{ method: "tick" }] })]);
  }
  const said = lastword(["serve", "--clock=manual", "--data", folder()], calls.map((it) => JSON.stringify(it)).join("\n"));
  for (const message of [...calls, ...said.trim().split("\n").map((line) => JSON.parse(line))]) {
    assert.ok(isValid(message), JSON.stringify(message));
  }
  assert.ok(!isValid(call("stop", { session: "c", by: "nobody" })));
  assert.ok(!isValid(call("stop", { session: "c", by: "person", trun: "t1" })));
  assert.ok(!isValid({ jsonrpc: "2.0", id: 1, result: { answer: "maybe" } }));
});

/** A leader and its workers: one reports, one has to be asked, one is stopped, and one is cut by a crash. */
async function team(data, name) {
  const host = await Host.open(data, { manual_clock: true });
  const at = (seconds) => Date.UTC(2026, 0, 5, 9) + 1000 * seconds;
  const turn = async (session, turn, from, sends = []) => {
    await host.turnStart({ session, agent: 1, turn, sends, at: at(from) });
    return (to, end) => host.turnEnd({ session, agent: 1, turn, end, at: at(to) });
  };
  const [tests, docs, lint, deps] = ["tests", "docs", "lint", name].map((it) => `port/${it}`);
  for (const session of ["port", tests, docs, lint, deps]) {
    await host.openSession({ session, parent: session === "port" ? null : "port", at: at(0) });
    await host.agentStarted({ session, agent: 1, at: at(0) });
  }
  await (await turn("port", "t1", 0))(24, "completed");
  const [testing, writing, linting] = [await turn(tests, "t1", 12), await turn(docs, "t1", 16), await turn(lint, "t1", 20)];
  await turn(deps, "t1", 22);
  await writing(95, "completed");
  const [{ send }] = (await host.view({ session: docs })).effects;
  await host.handOver({ session: docs, send, at: at(96) });
  const wrapping = await turn(docs, "t2", 96, [send]);
  await host.report({ session: docs, state: "blocked", text: `The guide needs ${name}.`, at: at(107) });
  await wrapping(109, "completed");
  await host.report({ session: tests, state: "done", text: "All 212 pass.", at: at(190) });
  await testing(192, "completed");
  await host.stop({ session: lint, by: "person", at: at(240) });
  await linting(241, "cancelled");
  await host.evidence({ session: deps, agent: 1, found: "exited", at: at(305) });
  await (await turn("port", "t2", 306))(348, "completed");
  await host.close();
}

async function timeline(t, name) {
  const data = folder();
  await team(data, name);
  lastword(["timeline", "--data", data, "-o", `${data}.html`]);
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const { chromium } = await import("playwright-core");
  const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
  t.after(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1280, height: 470 }, offline: true });
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(`${data}.html`).href);
  assert.equal(requests.length, 1);
  return page;
}

test("the timeline has a lane for each session, and shows a turn's events on a click", unlessWindows("needs Chromium"), async (t) => {
  const page = await timeline(t, "deps");
  if (process.env.LASTWORD_UPDATE_PICTURE) await page.screenshot({ path: "../../docs/timeline.png" });
  const lanes = await page.locator("section").evaluateAll((all) =>
    all.map((lane) => [...lane.querySelectorAll("h2, a")].map((it) => it.ariaLabel ?? it.textContent).join(", ")),
  );
  assert.deepEqual(lanes, [
    `port, Worked for 24s, Worked for 42s${", News of a worker".repeat(4)}`,
    "port/deps, Failed after 4m 43s, Agent died",
    "port/docs, Worked for 1m 19s, ↻ Worked for 13s, Asked to report, Blocked",
    "port/lint, Interrupted after 3m 41s, Stop",
    "port/tests, Worked for 3m 0s, Done",
  ]);
  const cutOff = await page.locator(".turn").evaluateAll((all) => all.filter((it) => it.scrollWidth > it.clientWidth));
  assert.deepEqual(cutOff, []);

  assert.equal(await page.locator("aside:visible").count(), 0);
  await page.getByText("Interrupted after 3m 41s", { exact: true }).click();
  assert.match(await page.locator("aside:visible").innerText(), /09:04:00.000ZA person pressed Stop/);
  await page.getByRole("link", { name: "Close" }).click();
  assert.equal(await page.locator("aside:visible").count(), 0);
});

test("people's text stays text in the timeline", unlessWindows("needs Chromium"), async (t) => {
  const name = `"'><img src=x onerror=alert(1)></style><script>alert(1)</script>&amp;`;
  const page = await timeline(t, name);
  assert.equal(await page.locator("img, script").count(), 0);
  assert.equal(await page.getByTitle(`port/${name}`, { exact: true }).textContent(), `port/${name}`);
});
