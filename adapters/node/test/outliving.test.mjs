import assert from "node:assert/strict";
import { execFile, spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";
import { promisify } from "node:util";
import { Host, program, Supervisor } from "lastword";
import { folder } from "./support.mjs";

const options = { keep_alive_ms: 60_000 };

for (const [how, leave] of Object.entries({
  "is killed": "process.kill(process.pid, 'SIGKILL')",
  detaches: "await supervisor.detach()",
  "ends without a close": "",
})) {
  test(`a turn outlives a host that ${how}`, { timeout: 60_000 }, async () => {
    const home = folder();
    mkdirSync(home);
    const lastword = JSON.stringify(createRequire(import.meta.url).resolve("lastword"));
    const host = `require(${lastword}).Supervisor.open("state", ${JSON.stringify(options)}).then(async (supervisor) => {
      const chat = await supervisor.session("chat", { agent: { kind: "scripted" } });
      for await (const event of await chat.send("Before.; await go; After.", { id: "m" })) if (event.kind === "text") break;
      ${leave}
    })`;
    spawnSync(process.execPath, ["-e", host], { cwd: home, stdio: "inherit" });

    const supervisor = await Supervisor.open(`${home}/state`, options);
    const [events, chat] = [supervisor.events(), await supervisor.session("chat")];
    assert.equal((await chat.view()).label, "Working");
    writeFileSync(`${home}/go`, "");
    for await (const event of events) if (event.text?.startsWith("After.")) break;
    assert.equal((await chat.result("m")).answer, "Before.\nAfter.");
    await supervisor.close();
  });
}

test("a session carries on as it was set to", { timeout: 60_000 }, async () => {
  const supervisor = await Supervisor.open(folder(), { retry_pause_ms: 1, carry_on_notice: "Again." });
  const chat = await supervisor.session("chat", { agent: { kind: "scripted" }, carry_on: { retries: 1 } });
  const events = chat.events();
  assert.equal((await (await chat.send("overload")).result()).outcome, "failed");
  for await (const event of events) if (event.answer === "Again.") break;
  await supervisor.close();
});

test("what needs agents that are kept alive is refused without them", async () => {
  await assert.rejects(Host.open(folder(), options), /keep_alive_ms/);
  const supervisor = await Supervisor.open(folder());
  await assert.rejects(supervisor.detach(), { reason: "invalid" });
  await supervisor.close();
});

test("the command reaches a supervisor that listens", { timeout: 60_000 }, async () => {
  const data = folder();
  const supervisor = await Supervisor.open(data, { listen: true });
  const events = (await supervisor.session("chat", { agent: { kind: "scripted" } })).events();
  // A descendant of this process would count as one of its agents, so the one in between exits first.
  const send = `child_process.execFileSync(...${JSON.stringify([program, ["send", "chat", "Hello.", "--data", data]])})`;
  const left = `process.stdin.resume().on("end", () => setTimeout(() => ${send}, 500))`;
  const leave = `child_process.spawn(process.execPath, ["-e", ${JSON.stringify(left)}], { detached: true }); process.exit()`;
  await promisify(execFile)(process.execPath, ["-e", leave]);
  for await (const event of events) if (event.answer === "Hello.") break;
  await supervisor.close();
});
