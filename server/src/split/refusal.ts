import type { NodeChoice } from './request';

/** Why no script is written. The message is one line for the user. */
export class SplitRefused extends Error {
  constructor(
    reason: string,
    readonly choice: NodeChoice | undefined,
  ) {
    super(reason);
  }
}

export function refuse(reason: string, choice?: NodeChoice): never {
  throw new SplitRefused(reason, choice);
}
