// Runs lastword's Node package beside better-sqlite3. docs/performance.md gives the method.
import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { parseArgs } from "node:util";
import Database from "better-sqlite3";
import lastword from "../dist/index.js";

const { values, positionals } = parseArgs({ options: { once: { type: "boolean" } }, allowPositionals: true });
const [workload] = positionals;
const [ROUNDS, ROUND_MS] = values.once ? [1, 10] : [21, 200];
const AT_ONCE = 100;
// Beside the build, since the system's temporary folder is often in memory.
const folder = mkdtempSync(join(dirname(workload), "node-"));
const endings = [];

/** The workload's commands, in lists of this many. The first list opens the chats. */
async function* commands(count) {
  const printer = spawn(workload, values.once ? ["--once"] : [], { stdio: ["ignore", "pipe", "inherit"] });
  endings.push(() => printer.kill());
  let [list, isOpening] = [[], true];
  for await (const line of createInterface({ input: printer.stdout })) {
    if (line) list.push({ line, ...JSON.parse(line) });
    if (isOpening ? !line : list.length === count) {
      yield list;
      [list, isOpening] = [[], false];
    }
  }
}

async function ours(atOnce, polling) {
  // A chat can wait through the other contestants' rounds between its Stop and its turn's end.
  const options = { polling, interrupt_grace_ms: 600_000 };
  const host = await lastword.Host.open(mkdtempSync(join(folder, "store-")), options);
  endings.push(() => host.close());
  const call = ({ method, params }) => host.call(method, params);
  const lists = commands(atOnce);
  const { value: opening } = await lists.next();
  while (opening.length > 0) await Promise.all(opening.splice(0, 1000).map(call));
  return { lists, store: atOnce === 1 ? ([it]) => call(it) : (list) => Promise.all(list.map(call)) };
}

/** A transaction for each list. The rows are ready made, and the table has no index. */
async function sqlite(atOnce) {
  const database = new Database(join(mkdtempSync(join(folder, "sqlite-")), "events.db"));
  endings.push(() => database.close());
  database.exec(`PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
    CREATE TABLE events (session, record)`);
  const statement = database.prepare("INSERT INTO events VALUES (?, ?)");
  const insert = ({ params, line }) => statement.run(params.session, line);
  const lists = commands(atOnce);
  await lists.next();
  return { lists, store: atOnce === 1 ? ([it]) => void insert(it) : database.transaction((list) => list.forEach(insert)) };
}

async function round(contestant) {
  const { lists, store, ready } = contestant;
  while (ready.length < contestant.supply) ready.push((await lists.next()).value);
  await setTimeout(ROUND_MS / 3);
  const [began, processor] = [performance.now(), process.cpuUsage()];
  let done = 0;
  while (done < ready.length && performance.now() - began < ROUND_MS) {
    const stored = store(ready[done++]);
    if (stored) await stored;
  }
  const [took, { user, system }] = [performance.now() - began, process.cpuUsage(processor)];
  const count = ready.splice(0, done).flat().length;
  contestant.supply = Math.max(contestant.supply, (1.5 * done * ROUND_MS) / took);
  return { rate: (1000 * count) / took, cost: (user + system) / count };
}

const entries = {
  "better-sqlite3, a row a transaction": () => sqlite(1),
  "better-sqlite3, 100 rows a transaction": () => sqlite(AT_ONCE),
  "lastword, one call at a time": () => ours(1, true),
  "lastword, the same without polling": () => ours(1, false),
  "lastword, 100 calls at once": () => ours(AT_ONCE, true),
  "lastword, 100 without polling": () => ours(AT_ONCE, false),
};
const field = [];
for (const [name, enter] of Object.entries(entries)) {
  field.push({ name, ...(await enter()), ready: [], supply: 100, rounds: [] });
  await round(field.at(-1));
}
for (let number = 0; number < ROUNDS; number++) {
  for (const contestant of number % 2 ? field : [...field].reverse()) contestant.rounds.push(await round(contestant));
}

const sorted = ({ rounds }, figure) => rounds.map((it) => it[figure]).sort((a, b) => a - b);
const median = (contestant, figure) => sorted(contestant, figure)[ROUNDS >> 1];
const row = (contestant) => ({
  "a second": Math.round(median(contestant, "rate")),
  slowest: Math.round(sorted(contestant, "rate")[0]),
  fastest: Math.round(sorted(contestant, "rate").at(-1)),
  "processor µs": Math.round(median(contestant, "cost")),
  "× the first": Number((median(contestant, "rate") / median(field[0], "rate")).toFixed(2)),
});
console.table(Object.fromEntries(field.map((contestant) => [contestant.name, row(contestant)])));
for (const end of endings) await end();
rmSync(folder, { recursive: true });
