// Builds the native module and the command into dist/. LASTWORD_PROFILE=dev makes a debug build.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, rmSync } from "node:fs";

const profile = process.env.LASTWORD_PROFILE ?? "release";
const platform = `${process.platform}-${process.arch}`;

const messages = execFileSync(
  "cargo",
  ["build", "-p", "lastword-node", "-p", "lastword-cli", "--profile", profile, "--message-format", "json-render-diagnostics"],
  { encoding: "utf8", maxBuffer: Infinity, stdio: ["ignore", "pipe", "inherit"] },
)
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

mkdirSync("dist", { recursive: true });
const names = { cdylib: `lastword.${platform}.node`, bin: `lastword-${platform}${process.platform === "win32" ? ".exe" : ""}` };
for (const [kind, name] of Object.entries(names)) {
  // Removed first, since writing over a file that is loaded crashes its process.
  rmSync(`dist/${name}`, { force: true });
  copyFileSync(messages.findLast((message) => message.target?.kind.includes(kind)).filenames[0], `dist/${name}`);
}
for (const licence of ["LICENSE-APACHE", "LICENSE-MIT"]) {
  copyFileSync(`../../${licence}`, `dist/${licence}`);
}
