// Finds the package's native files. A bundler moves this code away from them, and in an ES module it
// leaves neither `require` nor `__dirname`.

/** One of Node's own modules, loaded in a way that a bundler leaves alone. */
export function builtin<T>(name: string): T {
  try {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- for Node before 20.16
    return (process.getBuiltinModule?.(name) ?? require(name)) as T;
  } catch (cause) {
    throw new Error(`lastword cannot load ${name} from this bundle; ${KEEP_OUT}`, { cause });
  }
}

const KEEP_OUT =
  'keep it out of the bundle with `external: ["lastword"]` in esbuild or Bun, or `ssr.external` in Vite, and install it beside the bundle';

const { existsSync, readFileSync } = builtin<typeof import("node:fs")>("node:fs");
const { createRequire } = builtin<typeof import("node:module")>("node:module");
const { dirname, join, resolve } = builtin<typeof import("node:path")>("node:path");

const cpu = `${process.platform}-${process.arch}`;
const moduleName = `lastword.${cpu}.node`;

function usesMusl(): boolean {
  return process.platform === "linux" && existsSync("/proc/self/maps") && readFileSync("/proc/self/maps", "latin1").includes("/ld-musl-");
}

/** This package's own `dist`. */
function findOwnFolder(): string {
  const isBeside = (name: string) => typeof __dirname === "string" && existsSync(join(__dirname, name));
  if (isBeside(moduleName) || (isBeside("files.js") && isBeside("generated.js"))) return __dirname;
  try {
    const bundle = typeof __filename === "string" ? __filename : resolve(process.argv[1]);
    return join(dirname(createRequire(bundle).resolve("lastword/package.json")), "dist");
  } catch (cause) {
    throw new Error(`lastword cannot find its native files; ${KEEP_OUT}`, { cause });
  }
}

/** A package that `npm pack` has made holds them itself. A released one has a package for each platform. */
function findFolder(): string {
  const own = findOwnFolder();
  if (existsSync(join(own, moduleName))) return own;
  const name = `lastword-${cpu}${usesMusl() ? "-musl" : ""}`;
  const fromOwn = createRequire(join(own, "files.js"));
  try {
    return dirname(fromOwn.resolve(`${name}/package.json`));
  } catch (cause) {
    const problem = fromOwn("../package.json").optionalDependencies?.[name]
      ? `lastword needs the package ${name}; install again without \`--omit=optional\``
      : `this lastword package has no build for ${name.slice("lastword-".length)}; make one with \`npm pack\` in adapters/node of a clone`;
    throw new Error(problem, { cause });
  }
}

// A program cannot be started from inside Electron's archive, so an app keeps these files beside it.
const found = findFolder();
const unpacked = found.replace(/\.asar(?=[\\/])/, ".asar.unpacked");
const folder = existsSync(join(unpacked, moduleName)) ? unpacked : found;

/** The path of the `lastword` command that this package ships. */
export const program = join(folder, `lastword-${cpu}${process.platform === "win32" ? ".exe" : ""}`);

export function loadNative<T>(): T {
  return createRequire(program)(join(folder, moduleName));
}
