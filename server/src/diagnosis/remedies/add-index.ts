import { doBlock, when } from '../../changes/plpgsql';
import { enableSubscriptions, stopSubscriptions } from '../../changes/remedies/subscriptions';
import { runStep } from '../../changes/step';
import { quoteLiteral, quoteName } from '../../postgres/quote';
import type { Advice, TableName } from '../diagnosis';
import { formatTable } from '../figures-text';
import type { TableActivity } from '../samples';
import { catalogOf, type Reading } from '../verdicts/readings';
import { isSameTable } from '../verdicts/stream';
import { recommend } from './advice';
import { findPublished } from './refill-set';

const MOST_COLUMNS = 3;

/**
 * An index that lets the apply worker find a row, and that no value of the publisher can overflow or violate.
 * The workers stop meanwhile: one may be inside a long transaction, and one of 18 would use a half-built index.
 */
export function indexAdvice(now: Reading, { table: leaf, partitionOf }: TableActivity): Advice {
  const { subscriber, subscription } = now;
  if (!subscriber || !subscription || !catalogOf(now))
    return { text: `Give ${formatTable(leaf)} an index on the columns that identify a row on the publisher.` };
  const root = partitionOf ?? leaf;
  const { key, indexable } = columnsOf(now, root);
  const oids = subscriber.facts.tables?.find((each) => isSameTable(each, root))?.subscriptions ?? [subscription.oid];
  const names = subscriber.subscriptions
    .filter(({ oid, isEnabled }) => isEnabled && oids.includes(oid))
    .map(({ name }) => name);
  const stopped = (sql: string, why: string): ReturnType<typeof stopSubscriptions> => [
    ...stopSubscriptions(names, 'A running transaction would hold up the index. It is applied anew afterwards.'),
    runStep('subscriber', sql, why),
    ...enableSubscriptions(names),
  ];

  const usable = key ?? indexable.slice(0, MOST_COLUMNS);
  const columns = usable.map(quoteName).join(', ');
  if (subscriber.facts.version >= 16 && usable.length > 0) {
    const sql = `CREATE INDEX ON ${formatTable(root)} (${columns});`;
    const text = `Index ${columns} on the subscriber. It is no key, so the publisher keeps REPLICA IDENTITY FULL.`;
    return recommend('add-index', text, stopped(sql, 'Readers are not held up.'));
  }
  // Siblings can overtake each other, and would then collide on a key.
  if (subscriber.facts.version >= 16 || !key || oids.length > 1) {
    return {
      text: `Give ${formatTable(root)} a primary key on both sides. No index is both usable and safe as it is.`,
    };
  }
  const name = formatTable(leaf);
  const hasNoKey = when(
    `EXISTS (SELECT FROM ${name} GROUP BY ${columns} HAVING count(*) > 1 OR NOT (${columns}) IS NOT NULL)`,
    `RAISE '% has rows that the publisher cannot have. replint verify shows them.', ${quoteLiteral(name)};`,
  );
  return recommend('add-index', "Add the publisher's key: before 16 the apply worker uses no other index.", [
    runStep('subscriber', doBlock([hasNoKey]), 'Stops here if the rows do not fit the key.'),
    ...stopped(`ALTER TABLE ${name} ADD PRIMARY KEY (${columns});`, 'Readers wait until it is built.'),
  ]);
}

/** Of the columns that are sent: a key of the publisher's table, and those that are safe to index without one. */
function columnsOf(now: Reading, table: TableName): { key: readonly string[] | undefined; indexable: string[] } {
  const catalog = catalogOf(now);
  const source = catalog && findPublished(catalog, table);
  const sent = source?.publications.find(({ name }) => now.subscription?.publications.includes(name))?.columns;
  const isSent = (column: string): boolean => sent?.includes(column) ?? true;
  const keys = [
    catalog?.fullIdentityTables.find((each) => isSameTable(each, table))?.key ?? undefined,
    ...(source?.keys ?? [])
      .filter((key) => key.namesEveryRow)
      .map(({ terms }) => terms.flatMap(({ column }) => column ?? [])),
  ];
  return { key: keys.find((key) => key?.every(isSent)), indexable: source?.indexable.filter(isSent) ?? [] };
}
