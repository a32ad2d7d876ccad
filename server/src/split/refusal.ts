import type { WayOut } from './request';

/** Why no script is written. The message is one line, which ends with what to do and names no flag. */
export class SplitRefused extends Error {
  constructor(
    reason: string,
    readonly wayOut: WayOut,
  ) {
    super(reason);
  }
}

export function refuse(reason: string, wayOut: WayOut = {}): never {
  throw new SplitRefused(reason, wayOut);
}

/** For what the files do not show and a running server would. `remedy` is the other way out, without a full stop. */
export function refuseUnseen(reason: string, remedy: string): never {
  refuse(`${reason} ${remedy}, or plan the split from the live servers.`, { offer: 'servers' });
}
