import type { Recording } from '../../server/src/diagnosis/recording';
import { record } from '../../server/src/live/record';
import { type Lab, type Role, ROLES } from './lab';
import { nameOf, type State, STATES } from './states';

export interface Scene {
  states: State[];
  seconds: number;
}

/**
 * States that need no core of their own share a window. Failing workers return every 5 s, so theirs is longer. Those that
 * write a backlog come first, since every walsender that exists by then has to decode it.
 */
export const SCENES: Scene[] = [
  {
    states: ['slot-lost', 'apply-error', 'walsender-error', 'cannot-connect', 'sync-error', 'slot-inactive'],
    seconds: 7,
  },
  { states: ['initial-sync', 'network', 'consumer-slow', 'not-confirming', 'apply-blocked', 'healthy'], seconds: 5 },
  ...(['apply-cpu', 'apply-seq-scan', 'apply-io', 'decode-cpu', 'decode-spill', 'publisher-starved'] as const).map(
    (state) => ({ states: [state], seconds: 4 }),
  ),
];

export type Takes = Record<Role, Recording>;

/** Provokes the states, and records the same seconds as every role. */
export async function play(lab: Lab, { states, seconds }: Scene): Promise<Takes> {
  for (const state of states) await STATES[state](lab, nameOf(state));
  const takes = await Promise.all(ROLES.map(async (role) => [role, await record(lab.targets(role), { seconds })]));
  return Object.fromEntries(takes);
}
