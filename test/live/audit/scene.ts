import { expect } from 'vitest';
import type { Fix } from '../../../server/src/changes/fix';
import type { Targets } from '../../../server/src/live/connection/target';
import type { Finding } from '../../../server/src/review/finding';
import type { Cluster } from '../../support/postgres';
import type { Servers, Stage } from '../../support/stage';

/** A stream of `tables`, which both sides have. */
export function stream(tables: string, { published = 'ALL TABLES', options = '' } = {}): string {
  return `${tables}; CREATE PUBLICATION p FOR ${published};
-- replint-node subscriber
${tables}; CREATE SUBSCRIPTION s CONNECTION 'host=publisher' PUBLICATION p${options && ` WITH (${options})`};`;
}

export async function addMonitors({ publishers, subscribers }: Servers): Promise<void> {
  for (const cluster of [publishers, subscribers]) await cluster.query('CREATE ROLE monitor LOGIN IN ROLE pg_monitor');
}

export function targetsOf({ databases }: Stage, role = 'postgres'): Required<Targets> {
  const target = (node: string) => ({ text: databases[node]!.cluster.url(databases[node]!.database, role) });
  return { publisher: target('publisher'), subscriber: target('subscriber') };
}

/** The fixes of the only finding of this rule. */
export function fixesOf({ findings }: { findings: readonly Finding[] }, rule: string): Fix[] {
  const own = findings.filter((finding) => finding.rule === rule);
  expect(own.map(({ message }) => message)).toHaveLength(1);
  return own[0]!.fixes();
}

export async function restart(cluster: Cluster, settings: Record<string, string | number> = {}): Promise<void> {
  for (const [name, value] of Object.entries(settings)) await cluster.query(`ALTER SYSTEM SET ${name} = '${value}'`);
  await cluster.halt('fast');
  await cluster.boot();
}
