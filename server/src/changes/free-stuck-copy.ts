import { quoteLiteral } from '../postgres/quote';
import type { Link } from '../replication/topology';
import { awaitCopy } from './remedies/copy-again';
import { emptyTables } from './remedies/empty-tables';
import { lossyStep, type Step } from './step';

/**
 * Empties the table of this SQL name, whose failing copy then tries again by itself. The lock keeps a copy from ending
 * between the check and the TRUNCATE.
 */
export function freeStuckCopy(link: Link, name: string): Step[] {
  const { node } = link.home;
  const sql = emptyTables(
    `DECLARE\n  tables oid[] := ARRAY[${quoteLiteral(name)}::regclass];`,
    `LOCK TABLE ${name};`,
    `IF EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid = ANY (tables) AND srsubstate NOT IN ('i', 'd')) THEN
    RAISE 'A subscription has copied % already, and would not do so again.', tables[1]::regclass;
  END IF;`,
  );
  const why = `empties ${name}, unless its copy is done. Rows that only the subscriber has are gone for good.`;
  const wait = link.subscription.enabled === false ? [] : [awaitCopy(node, [link.subscription.name], false)];
  return [lossyStep('destroys', node, sql, why), ...wait];
}
