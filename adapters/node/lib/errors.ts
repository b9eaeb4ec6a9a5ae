import type { ErrorReason, Failure } from "./generated";

const REFUSED = -32000;

/** A call failed. Unless the reason is `outcome_unknown`, it changed nothing. */
export class LastwordError extends Error {
  override name = "LastwordError";

  constructor(
    message: string,
    /** The cause, for programs. */
    readonly reason: ErrorReason,
  ) {
    super(message);
  }
}

/** The rules turned a command down. */
export class RefusedError extends LastwordError {
  override name = "RefusedError";
}

/** @internal */
export function resultOf<T>(json: string): T {
  const { result, error }: { result: T; error?: Failure } = JSON.parse(json);
  if (error) {
    throw new (error.code === REFUSED ? RefusedError : LastwordError)(error.message, error.data.reason);
  }
  return result;
}
