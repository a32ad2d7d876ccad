/** Why no script is written. The message is one line for the user. */
export class SplitRefused extends Error {}

export function refuse(reason: string): never {
  throw new SplitRefused(reason);
}
