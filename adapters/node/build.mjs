// Builds the native module into dist/. LASTWORD_PROFILE=dev makes a debug build.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, rmSync } from "node:fs";

const profile = process.env.LASTWORD_PROFILE ?? "release";
const messages = execFileSync(
  "cargo",
  ["build", "-p", "lastword-node", "--profile", profile, "--message-format", "json-render-diagnostics"],
  { encoding: "utf8", maxBuffer: Infinity, stdio: ["ignore", "pipe", "inherit"] },
);
const built = messages
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line))
  .findLast((message) => message.target?.kind.includes("cdylib"));

// Removed first, since writing over a module that is loaded crashes its process.
const module = `dist/lastword.${process.platform}-${process.arch}.node`;
mkdirSync("dist", { recursive: true });
rmSync(module, { force: true });
copyFileSync(built.filenames[0], module);
for (const licence of ["LICENSE-APACHE", "LICENSE-MIT"]) {
  copyFileSync(`../../${licence}`, `dist/${licence}`);
}
