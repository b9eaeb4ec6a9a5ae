import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";

const root = mkdtempSync(join(tmpdir(), "lastword-"));
after(() => rmSync(root, { recursive: true, maxRetries: 5 }));

export const folder = () => join(root, randomUUID());

/** Each gives the arguments of `Host.open` for a new store. */
export const places = {
  "a folder": () => [folder(), {}],
  PostgreSQL: () => [setting("LASTWORD_TEST_POSTGRES"), { store: randomUUID() }],
};

export function setting(name) {
  if (!process.env[name]) throw new Error(`${name} is not set; .ci/bindings shows how`);
  return process.env[name];
}

/** The options of a test that Windows cannot run. */
export const unlessWindows = (reason) => ({ skip: process.platform === "win32" && reason });
