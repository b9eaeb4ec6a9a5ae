import assert from "node:assert/strict";
import { test } from "node:test";
import { Host, maintenance, Reader } from "lastword";
import { folder, places } from "./support.mjs";

test("a reader and a backup work beside a live host, and the rest after it", async () => {
  const [store, copy] = [folder(), folder()];
  const host = await Host.open(store);
  await host.openSession({ session: "chat" });
  await host.annotate({ session: "chat", data: { title: "Paint" } });
  await maintenance.backup(store, copy);
  // On Windows nobody can read who has a lock.
  const message = process.platform === "win32" ? /locked/ : new RegExp(`process ${process.pid}`);
  await assert.rejects(maintenance.compact(store), { reason: "locked", message });

  const reader = await Reader.open(store);
  assert.deepEqual((await reader.sessions()).sessions[0].data, { title: "Paint" });
  assert.deepEqual((await reader.sessions({ after: "chat" })).sessions, []);
  assert.equal((await reader.history()).entries[0].what.kind, "opened");
  await assert.rejects(reader.view({ sesion: "chat" }), /sesion/);
  await host.close();

  assert.equal((await maintenance.verify(copy)).sessions, 1);
  assert.equal((await maintenance.copy(store, folder())).sessions, 1);
  assert.deepEqual((await maintenance.salvage(store, folder())).losses, []);
  assert.equal((await maintenance.compact(store)).erased_events, 0);
});

for (const [place, make] of Object.entries(places)) {
  test(`a standby that is given up takes nothing, in ${place}`, async () => {
    const [data, options] = make();
    const owner = await Host.open(data, options);
    const giveUp = new AbortController();
    const standby = Host.open(data, { ...options, standby: true, signal: giveUp.signal });
    giveUp.abort();
    await assert.rejects(standby, { name: "AbortError" });
    await assert.rejects(Host.open(data, options), { reason: "locked", message: new RegExp(`${process.pid}`) });
    await owner.close();
    await (await Host.open(data, options)).close();
  });
}
