// From advice to steps and scripts. The webview imports this file, so it must not import Node.
import { groupBy } from '../base/collections';
import { psqlScript } from '../changes/psql-script';
import type { Step } from '../changes/step';
import type { Advice, Remedy, ServerState, Tick } from './diagnosis';

/** The steps of the recommended remedies, in order. */
export function stepsOf(advice: readonly Advice[]): Step[] {
  return remediesIn(advice).flatMap(({ steps, isRecommended }) => (isRecommended ? steps : []));
}

export function remediesIn(advice: readonly Advice[]): Remedy[] {
  return advice.flatMap(({ remedy }) => remedy ?? []);
}

/** Equal for remedies that do the same, though several streams carry them. */
export function remedyKey({ steps }: Remedy): string {
  return JSON.stringify(steps.map(({ node, sql }) => [node, sql]));
}

/** Every remedy of a tick, once each, in the order in which to act. */
export function remediesOfTick({ wal, streams, notices }: Pick<Tick, 'wal' | 'streams' | 'notices'>): Remedy[] {
  const remedies = remediesIn([...(wal?.advice ?? []), ...streams.flatMap(({ advice }) => advice), ...notices]);
  const alike = groupBy(remedies, remedyKey);
  return [...alike.values()].map((same) => same.find(({ isRecommended }) => isRecommended) ?? same[0]);
}

/** The steps of all that is recommended in a tick. */
export function stepsOfTick(tick: Pick<Tick, 'wal' | 'streams' | 'notices'>): Step[] {
  return remediesOfTick(tick).flatMap(({ steps, isRecommended }) => (isRecommended ? steps : []));
}

/** A script for psql that first makes sure of each server that the steps touch. */
export function scriptOf(steps: readonly Step[], servers: readonly ServerState[]): string {
  const checks = servers.flatMap(({ check }) => (check && steps.some(({ node }) => node === check.node) ? check : []));
  return psqlScript(steps, checks);
}
