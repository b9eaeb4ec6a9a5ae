#!/usr/bin/env node
// `npx lastword`: runs the command that the package ships.
import { spawn } from "node:child_process";
import { constants } from "node:os";
import { program } from "./files";

const command = spawn(program, process.argv.slice(2), { stdio: "inherit" });
if (process.platform === "win32") {
  // The console tells the command as well, and `kill` would end it at once.
  for (const signal of ["SIGINT", "SIGBREAK", "SIGHUP"] as const) process.on(signal, () => {});
} else {
  // A terminal sends Ctrl-C to the command as well, and a second one would end its agent at once.
  process.on("SIGINT", () => process.stdin.isTTY || command.kill("SIGINT"));
  for (const signal of ["SIGTERM", "SIGHUP"] as const) process.on(signal, () => command.kill(signal));
}
command.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal ?? "SIGKILL"]));
