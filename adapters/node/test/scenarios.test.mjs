// The rule scenarios, through the typed methods: every answer and every view must be the rules' own.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Host, RefusedError } from "lastword";
import { places, setting } from "./support.mjs";

const transcripts = setting("LASTWORD_TEST_TRANSCRIPTS");
const files = readdirSync(transcripts);
assert.notEqual(files.length, 0);
// The package's code is the same for either store, and a database is slow to open that often.
const inPostgres = process.env.LASTWORD_TEST_EVERY_SCENARIO ? files : ["t-evidence.json"];

async function answerOf(host, { method, params }) {
  const name = method.replace(/^(open|close)$/, "$1_session").replace(/_(.)/g, (_, it) => it.toUpperCase());
  try {
    return (await (method === "relaunch" ? host.call(method, params) : host[name](params))).answer;
  } catch (error) {
    assert.ok(error instanceof RefusedError, error);
    return `!${error.reason}`;
  }
}

for (const [where, place] of Object.entries(places)) {
  for (const file of where === "PostgreSQL" ? inPostgres : files) {
    test(`${file} in ${where}`, async () => {
      for (const { title, steps } of JSON.parse(readFileSync(join(transcripts, file)))) {
        const [data, options] = place();
        const open = () => Host.open(data, { ...options, manual_clock: true });
        let host = await open();
        for (const step of steps) {
          if (step === "crash") {
            await host.close();
            host = await open();
            continue;
          }
          assert.equal(await answerOf(host, step), step.answer, title);
          const views = await Promise.all(step.views.map(({ session }) => host.view({ session })));
          assert.deepEqual(views, step.views, title);
        }
        await host.close();
      }
    });
  }
}
