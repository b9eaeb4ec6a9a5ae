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
export interface Outcome<T> {
  result: T;
  error?: Failure;
}

/** @internal */
export function errorOf({ code, message, data }: Failure): LastwordError {
  return new (code === REFUSED ? RefusedError : LastwordError)(message, data.reason);
}

/** @internal */
export function resultOf<T>(json: string): T {
  const { result, error }: Outcome<T> = JSON.parse(json);
  if (error) throw errorOf(error);
  return result;
}
