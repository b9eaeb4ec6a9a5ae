import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";
import { setImmediate as turnOfTheLoop } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { Host, LastwordError, RefusedError, Translator, identify, probeLocal } from "lastword";
import { folder, places, setting, unlessWindows } from "./support.mjs";

const session = "chat";

async function chat(t, data = folder(), options = {}) {
  const host = await Host.open(data, options);
  t.after(() => host.close());
  await host.openSession({ session });
  return host;
}

const psql = (sql) => execFileSync("psql", ["-XAtc", sql, setting("LASTWORD_TEST_POSTGRES")]);

test("calls take effect in order, share syncs, and may outnumber the writer's queue", async (t) => {
  const host = await chat(t);
  const numbers = [...Array(5000).keys()];
  const views = numbers.map((data) => (void host.annotate({ session, data }), host.view({ session })));
  assert.deepEqual((await Promise.all(views)).map((view) => view.data), numbers);
  assert.ok((await host.metrics()).largest_batch > 2);
});

test("a read and a close come after the commands that went straight to the writer", async (t) => {
  for (const polling of [true, false]) {
    const host = await chat(t, folder(), { polling });
    for (let data = 0; data < 200; data++) {
      void host.annotate({ session, data });
      assert.equal((await host.sessions()).sessions[0].data, data);
    }
    let answered = 0;
    for (let data = 0; data < 100; data++) void host.annotate({ session, data }).then(() => answered++);
    await host.close();
    assert.equal(answered, 100);
  }
});

test("the event loop runs while a commit waits and the queue is full", unlessWindows("needs psql"), async (t) => {
  const [url, options] = places.PostgreSQL();
  const host = await chat(t, url, options);
  const locker = spawn("psql", ["-XAtq", url], { stdio: ["pipe", "pipe", "inherit"] });
  locker.stdin.write(`BEGIN; SELECT 1 FROM lastword.stores WHERE name = '${options.store}' FOR UPDATE;\n`);
  await once(locker.stdout, "data");

  let answered = 0;
  const calls = Array.from({ length: 5000 }, (_, data) => host.annotate({ session, data }).then(() => answered++));
  for (let turns = 0; turns < 1000; turns++) await turnOfTheLoop();
  assert.equal(answered, 0);
  locker.stdin.end();
  await Promise.all(calls);
});

test("a failure is an error with its reason", async (t) => {
  const data = folder();
  const host = await chat(t, data);
  const fails = (call, kind, reason, message) => assert.rejects(call, { name: kind.name, reason, message });
  await fails(host.stop({ session: "caht", by: "person" }), RefusedError, "unknown_session", /open it first/);
  await fails(host.stop({ session, by: "person", trun: "t1" }), LastwordError, "invalid_params", /`trun`/);
  await fails(host.send({ session, send: "m", by: "person", text: "x".repeat(5 << 20) }), RefusedError, "too_large", /shorten/);
  await fails(host.call("subscribe"), LastwordError, "invalid_request", /`changes`/);
  await fails(Host.open(data), LastwordError, "locked", /another lastword host/);
  await fails(Host.open(folder(), { stall: 1 }), LastwordError, "invalid_params", /`stall`/);
  await fails(Host.open("postgres://app:secret@db/books"), LastwordError, "database", /name the store/);
  await host.close();
  await fails(host.view({ session }), LastwordError, "store_closed", /open it again/);
  await fails(host.changes().next(), LastwordError, "store_closed", /open it again/);
});

test("closing finishes the calls before it, and frees the store", async (t) => {
  const data = folder();
  const host = await chat(t, data, { labels: { interrupted: "Stopped" } });
  const calls = [host.send({ session, send: "m1", by: "person" }), host.stop({ session, by: "person" })];
  const [why, view] = [host.explain({ session }), host.view({ session })];
  await host.close();
  assert.deepEqual(await Promise.all(calls), [{ answer: "ok" }, { answer: "recorded" }]);
  assert.equal((await view).label, "Stopped");
  assert.equal((await why).queue.statements[0].rule, "Q3");
  const { entries } = await (await chat(t, data)).history({ session, topics: ["stop"] });
  assert.equal(entries[0].text, "A person pressed Stop.");
});

test("changes come until the host closes", async (t) => {
  const host = await chat(t);
  const seen = [];
  const changes = host.changes();
  void host.annotate({ session, data: { title: "é😀" } });
  for await (const { view } of changes) {
    seen.push(view.data);
    void host.close();
  }
  assert.deepEqual(seen, [{ title: "é😀" }]);
});

test("effects have one loop at a time, and the next loop gets what is outstanding", async (t) => {
  const host = await chat(t);
  const waiting = host.effects();
  const next = waiting.next();
  await assert.rejects(host.effects().next(), { reason: "busy" });
  await waiting.return();
  assert.equal((await next).done, true);

  const patient = host.effects();
  await assert.rejects(patient.next(AbortSignal.timeout(10)), { name: "AbortError" });
  void host.send({ session, send: "m1", by: "person", text: "Hello\ud83d" });
  assert.equal((await patient.next()).value.kind, "deliver");
  await patient.return();
  for (const round of ["first", "second"]) {
    for await (const effect of host.effects()) {
      assert.deepEqual([effect.kind, effect.text], ["deliver", "Hello\ufffd"], round);
      break;
    }
  }
});

test("a standby takes over, and a replaced host's loop throws", unlessWindows("needs psql"), async (t) => {
  const [url, options] = places.PostgreSQL();
  const first = await chat(t, url, options);
  const standby = Host.open(url, { ...options, standby: true, lease_ms: 1000 });
  await first.close();
  const second = await standby;
  t.after(() => second.close());
  assert.equal((await second.sessions()).sessions[0].session, session);

  const next = second.effects().next();
  psql(`UPDATE lastword.stores SET epoch = epoch + 1, token = 1 WHERE name = '${options.store}'`);
  await assert.rejects(next, { reason: "replaced" });
});

test("a relaunch finds a local agent running, and then gone", async (t) => {
  const host = await chat(t);
  const agent = spawn(process.execPath, ["-e", "setTimeout(() => {}, 60_000)"]);
  await host.agentStarted({ session, agent: 1, process: identify(agent.pid) });
  await host.turnStart({ session, agent: 1, turn: "t1" });
  await host.relaunch(probeLocal);
  assert.equal((await host.view({ session })).agent.state, "orphaned");
  agent.kill();
  await once(agent, "exit");
  await host.relaunch(async (it) => probeLocal(it));
  assert.match((await host.view({ session })).label, /^Failed after/);
});

test("frames that a host feeds in become its books", async (t) => {
  const host = await chat(t);
  await host.agentStarted({ session, agent: 1 });
  const claude = new Translator({ protocol: "claude", session, agent: 1 });
  const recording = readFileSync(new URL("../../cli/tests/cli/stopped.jsonl", import.meta.url), "utf8");
  for (const { dir, frame } of recording.trim().split("\n").map((line) => JSON.parse(line))) {
    if (frame) await host.record(dir === "in" ? claude.overheard(frame) : claude.heard(new TextEncoder().encode(JSON.stringify(frame))));
  }
  await host.evidence({ session, agent: 1, found: "exited" });
  assert.equal((await host.view({ session })).turns[0].by, "person");
  // The agent is gone, so this is refused, and passed over.
  assert.deepEqual(await host.record(claude.heard({ type: "system", subtype: "init" })), []);
  const misnamed = new Translator({ protocol: "claude", session: "caht", agent: 1 });
  await assert.rejects(host.record(misnamed.heard("{}")), { reason: "unknown_session" });
});

test("each protocol has a translator", () => {
  for (const protocol of ["claude", "codex", "acp"]) {
    const [greeting] = new Translator({ protocol, session, agent: 1 }).begin();
    assert.match(greeting.line, /"initialize"/);
  }
  assert.throws(() => new Translator({ protocol: "other", session, agent: 1 }), { reason: "invalid_params" });
});

test("a process ends with a host open, and a worker that ends in the middle of its calls frees the store", async (t) => {
  const data = folder();
  const open = (then) => `require(${JSON.stringify(createRequire(import.meta.url).resolve("lastword"))})
    .Host.open(${JSON.stringify(data)}).then(async (host) => { ${then} })`;
  execFileSync(process.execPath, ["-e", open("await host.openSession({ session: 'chat' })")], { timeout: 60_000 });

  const busy = "host.effects().next(); for (let n = 0; n < 3000; n++) host.openSession({ session: `${n}` });";
  const worker = new Worker(open(`${busy} require("node:worker_threads").parentPort.postMessage(0)`), { eval: true });
  await once(worker, "message");
  assert.equal(await worker.terminate(), 1);
  assert.equal((await (await chat(t, data)).view({ session: "2999" })).session, "2999");
});
