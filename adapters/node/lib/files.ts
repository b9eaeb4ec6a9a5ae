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

const { existsSync } = builtin<typeof import("node:fs")>("node:fs");
const { createRequire } = builtin<typeof import("node:module")>("node:module");
const { dirname, join, resolve } = builtin<typeof import("node:path")>("node:path");

const platform = `${process.platform}-${process.arch}`;
const moduleName = `lastword.${platform}.node`;

function findFolder(): string {
  if (typeof __dirname === "string" && existsSync(join(__dirname, moduleName))) return __dirname;
  let folder;
  try {
    const bundle = typeof __filename === "string" ? __filename : resolve(process.argv[1]);
    folder = join(dirname(createRequire(bundle).resolve("lastword/package.json")), "dist");
  } catch (cause) {
    throw new Error(`lastword cannot find its native files; ${KEEP_OUT}`, { cause });
  }
  if (!existsSync(join(folder, moduleName))) {
    throw new Error(`this lastword package has no build for ${platform}; run \`npm pack\` on such a machine`);
  }
  return folder;
}

const folder = findFolder();

/** The path of the `lastword` command that this package ships. */
export const program = join(folder, `lastword-${platform}${process.platform === "win32" ? ".exe" : ""}`);

export function loadNative<T>(): T {
  return createRequire(program)(join(folder, moduleName));
}
