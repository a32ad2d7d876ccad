import { quoteLiteral, quoteName } from '../../postgres/quote';
import type { Difference } from '../../replication/compare/difference';
import type { PhasedSql } from './phases';

/** Changing one of these reaches the publisher, or points at a slot that another database does not have. */
const NOT_RECORDED = ['slot_name', 'two_phase', 'failover'];

export function subscriptionSettingSql({
  actual,
  setting,
  onServer,
}: Difference & { kind: 'subscription-setting' }): PhasedSql[] {
  if (NOT_RECORDED.includes(setting)) return [];
  const actions: Partial<Record<string, string>> = {
    enabled: onServer === 'true' ? 'ENABLE' : 'DISABLE',
    // A refresh would copy on the server too, and cannot run in a transaction.
    publications: `SET PUBLICATION ${actual.publications.map(({ name }) => quoteName(name)).join(', ')} WITH (refresh = false)`,
  };
  const action = actions[setting] ?? `SET (${setting} = ${quoteLiteral(onServer)})`;
  return [{ phase: 'subscription', sql: `ALTER SUBSCRIPTION ${quoteName(actual.name)} ${action};` }];
}
