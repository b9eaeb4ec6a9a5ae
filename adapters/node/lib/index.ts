export { LastwordError, RefusedError } from "./errors";
export type { Feed } from "./feed";
export type * from "./generated";
export { Host, type Probe } from "./host";
export { identify, type LocalProcess, probeLocal } from "./processes";
export { Translator } from "./translator";
