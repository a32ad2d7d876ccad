import { doBlock } from '../plpgsql';

/** In the order in which the server takes them: a filter on a root needs its option, and a list excludes a schema. */
const PHASES = ['table', 'identity', 'subscription', 'publication', 'remove', 'options', 'add'] as const;

/** SQL that is right both where the migrations have run and on the server that has drifted from them. */
export interface PhasedSql {
  readonly phase: (typeof PHASES)[number];
  /** Plain statements in the first three phases, PL/pgSQL in the others. */
  readonly sql: string;
}

/** The changes to publications share one block, so that no write falls between a DROP TABLE and its ADD TABLE. */
export function driftScript(parts: readonly PhasedSql[]): string {
  const [tables = [], identities = [], subscriptions = [], ...others] = PHASES.map((phase) => [
    ...new Set(parts.filter((part) => part.phase === phase).map(({ sql }) => sql)),
  ]);
  const body = others.flat();
  return [...tables, ...identities, ...(body.length > 0 ? [doBlock(body)] : []), ...subscriptions].join('\n');
}
