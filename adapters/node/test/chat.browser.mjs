// Uses the example chat in Chromium, and kills its server twice: `node chat.browser.mjs SERVER KIND`.
// The tests with real agents run this, and play the model.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { chromium } from "playwright-core";

const [script, kind] = process.argv.slice(2);
let server;

async function start(port) {
  const env = { ...process.env, CHAT_PORT: port, CHAT_TOKEN: "test-token" };
  server = spawn(process.execPath, [script], { env, stdio: ["ignore", "pipe", "inherit"] });
  return new URL(`${await once(server.stdout, "data")}`);
}

async function crashAndRestart() {
  server.kill("SIGKILL");
  await once(server, "exit");
  await start(address.port);
}

const address = await start(0);
assert.equal((await fetch(new URL("create", address), { method: "POST", body: "{}" })).status, 401);
const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
const page = await browser.newPage();
const press = (name) => page.getByRole("button", { name, exact: true }).click();
const shows = (selector, words) => page.locator(selector, { hasText: words }).first().waitFor();

async function type(text, button) {
  await page.getByLabel("Message").fill(text);
  await press(button);
  // The page's policy forbids the script that `waitForFunction` would run.
  while (await page.getByLabel("Message").inputValue()) await setTimeout(20);
}

async function reload() {
  await page.reload();
  await page.locator("#sessions button").click();
}

await page.goto(address.href);
await press(`New ${kind}`);
await type("Paint the fence.", "Send");
await shows(".prompt", "touch painted");
await reload();
await press("Allow");
await shows(".tool", "(completed)");
await shows(".text", "<b>Painted.</b>");
await shows(".label", "Worked for");
assert.ok(existsSync("painted"));
assert.equal(await page.locator("#turns b").count(), 0);

await type("Paint the gate.", "Send");
await shows(".text", "Stirring");
await type("Paint the door.", "Queue");
await Promise.all([page.waitForResponse("**/stop"), press("Stop")]);
await crashAndRestart();
await reload();
await shows(".label", "Interrupted after");
await shows(".message", "Paint the gate.");
await shows("#queue", "queued: Paint the door.");

await press("Resume");
await shows(".text", "Sanding");
await crashAndRestart();
await shows(".label.red", "Failed after");
await shows("#sessions", "Failed after");

await browser.close();
server.kill("SIGTERM");
await once(server, "exit");
