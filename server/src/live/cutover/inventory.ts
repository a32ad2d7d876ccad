import { groupBy } from '../../base/collections';
import { type DatabaseObject, describeObject } from '../../postgres/database-object';
import { quoteName, quoteQualified } from '../../postgres/quote';
import { maskSecrets } from '../../postgres/secrets';
import type { LackingObject } from '../../rules/server/cutover/evidence';
import { type InventoryRow, inventorySql } from './inventory-query';
import type { Reading } from './reading';

const wholeKey = ({ whole, schema, name }: InventoryRow): string => JSON.stringify([whole, schema, name]);
const groupKey = (row: InventoryRow): string => `${row.kind} ${wholeKey(row)}`;
const isPart = ({ part, whole }: InventoryRow): boolean => part !== null && whole !== 'function';

/** What the publisher's schema has and the subscriber's lacks. */
export async function findLacking(reading: Reading): Promise<LackingObject[]> {
  const [published = [], subscribed = []] =
    (await reading.both<InventoryRow>('the schema', inventorySql(true), inventorySql(false))) ?? [];
  const available = await reading.query<{ name: string }>(
    reading.subscriber,
    'extensions',
    'SELECT name FROM pg_available_extensions',
  );
  const groups = groupBy(subscribed, groupKey);
  const wholes = new Set(subscribed.map(wholeKey));
  const schemas = reading.subscriber.catalog.schemas;

  return published.flatMap((row): LackingObject[] => {
    const candidates = groups.get(groupKey(row)) ?? [];
    const equals = candidates.filter(
      ({ part, shape, essence }) =>
        (part === row.part && shape === row.shape) || (essence !== null && essence === row.essence),
    );
    if (row.isImplied || equals.some(({ mendSql }) => mendSql === null) || isBesideThePoint(row)) return [];
    const lack = (state: LackingObject['state'], sql?: string | null): LackingObject[] => [
      { object: objectOf(row), label: labelOf(row), state, sql: sql && !showsSecret(sql) ? sql : undefined },
    ];
    if (equals[0]) return lack('unusable', equals[0].mendSql);
    if (candidates.some(({ part }) => part === row.part)) return lack('different');
    if (row.kind === 'extension' && available?.some(({ name }) => name === row.name) === false)
      return lack('unavailable');
    const needsSchema = row.schema !== null && row.schema !== 'public' && !schemas.get(row.schema);
    return lack(
      'absent',
      row.createSql && (needsSchema ? `CREATE SCHEMA IF NOT EXISTS ${quoteName(row.schema)};\n` : '') + row.createSql,
    );
  });

  /** The parts of a missing table or column go without saying. Those of a missing view follow its own step. */
  function isBesideThePoint(row: InventoryRow): boolean {
    if (!isPart(row)) return false;
    if (!wholes.has(wholeKey(row))) return row.whole === 'table' || row.whole === 'type';
    return (
      row.kind.endsWith(' column') && !groups.get(`column ${wholeKey(row)}`)?.some(({ part }) => part === row.part)
    );
  }
}

function showsSecret(sql: string): boolean {
  return maskSecrets(sql) !== sql || /'[^']*(?:bearer |secret|api[_-]?key)/i.test(sql);
}

function objectOf({ whole, schema, name }: InventoryRow): DatabaseObject {
  return whole === 'extension' ? { kind: whole, name } : { kind: whole, schema: schema ?? '', name };
}

function labelOf(row: InventoryRow): string {
  const { kind, part, schema, name } = row;
  if (isPart(row)) return `${kind}${part ? ` ${part}` : ''} of ${quoteQualified(schema ?? undefined, name)}`;
  return describeObject(objectOf(row)) + (part === null ? '' : `(${part})`);
}
