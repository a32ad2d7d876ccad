// From advice to steps and scripts. The webview imports this file, so it must not import Node.
import { psqlScript } from '../changes/psql-script';
import type { Step } from '../changes/step';
import type { Advice, Remedy, RemedyId, ServerState, Tick } from './diagnosis';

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

/** The steps for everything in a tick, each remedy once: those recommended, or else only those named `chosen`. */
export function stepsOfTick({ wal, streams, notices }: Tick, chosen?: RemedyId): Step[] {
  const remedies = remediesIn([...(wal?.advice ?? []), ...streams.flatMap(({ advice }) => advice), ...notices]).filter(
    ({ id, isRecommended }) => (chosen === undefined ? isRecommended : id === chosen),
  );
  return [...new Map(remedies.map((remedy) => [remedyKey(remedy), remedy])).values()].flatMap(({ steps }) => steps);
}

/** A script for psql that first makes sure of each server that the steps touch. */
export function scriptOf(steps: readonly Step[], servers: readonly ServerState[]): string {
  const checks = servers.flatMap(({ check }) => (check && steps.some(({ node }) => node === check.node) ? check : []));
  return psqlScript(steps, checks);
}
