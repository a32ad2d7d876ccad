// The publisher truncates a table together with those that refer to it, but a split table's TRUNCATE is not sent. The
// subscriber would refuse the rest for its foreign key, and the old subscription would stall.
import { listOf } from '../base/wording';
import { sqlName } from '../catalog/model/catalog';
import { leavesOf, lineageOf } from '../catalog/model/membership';
import type { ForeignKey, Table } from '../catalog/model/objects';
import { runStep, type Step } from '../changes/step';
import { quoteLiteral, quoteName } from '../postgres/quote';
import { publishedActions } from '../replication/published';
import type { Design } from './design';
import { LOCK_TIMEOUT } from './sql';

const withFamily = (table: Table): Table[] => [...lineageOf(table), ...leavesOf(table)];

/** The subscriber's foreign keys from the table to others that its old subscription truncates. */
export function keysThatBlockTruncate({ flows, old }: Design): ForeignKey[] {
  const flow = flows.find(({ link }) => link.subscription === old?.subscription);
  if (!flow?.target || flow.link.home !== flow.link.subscriber) return [];
  const truncated = new Set(
    flow.link.flows
      .filter((other) => other !== flow)
      .filter(({ sources }) => sources.some(({ publication }) => publishedActions(publication).includes('truncate')))
      .flatMap(({ target }) => (target ? withFamily(target) : [])),
  );
  return [...new Set([flow.target, ...leavesOf(flow.target)])]
    .flatMap(({ foreignKeys }) => [...foreignKeys])
    .filter(({ references }) => references && truncated.has(references));
}

export function dropForeignKeys(design: Design): Step[] {
  const keys = keysThatBlockTruncate(design);
  if (keys.length === 0) return [];
  const statements = keys.flatMap(({ table, name }) => [
    `SELECT format('ALTER TABLE %s ADD CONSTRAINT %I %s;', conrelid::regclass, conname, pg_get_constraintdef(oid)) AS to_add_it_again
  FROM pg_constraint WHERE conrelid = ${quoteLiteral(sqlName(table))}::regclass AND conname = ${quoteLiteral(name)};`,
    `ALTER TABLE ${sqlName(table)} DROP CONSTRAINT IF EXISTS ${quoteName(name)};`,
  ]);
  const why = `Drop ${listOf(keys.map(({ name }) => quoteName(name)))}. Apply never checks a foreign key, but it would refuse a TRUNCATE of the table that one refers to, and stall. Keep what this prints, to add it again after an undo.`;
  return [runStep(design.node, ['BEGIN;', LOCK_TIMEOUT, ...statements, 'COMMIT;'].join('\n'), why)];
}
