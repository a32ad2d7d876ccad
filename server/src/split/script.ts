import { columnList, displayName, sqlName } from '../catalog/model/catalog';
import { doStatement } from '../changes/plpgsql';
import { tableSql } from '../changes/publication-tables';
import { awaitSlot } from '../changes/waits';
import { quoteLiteral, quoteName } from '../postgres/quote';
import { bucketOf } from './buckets';
import type { Design } from './design';
import { notesOn } from './notes';
import type { OldSubscription } from './route';

/** Statements that run on one node. */
interface ScriptSection {
  readonly node: string;
  /** Lines of a comment. */
  readonly purpose: readonly string[];
  readonly statements: readonly string[];
}

export function writeScript(design: Design): string {
  const stages = design.old ? handOver(design, design.old) : firstCopy(design);
  const blocks = stages.map(({ node, purpose, statements }, at) => {
    const numbered = purpose.map((line, index) => `${index === 0 ? `${at + 1}.` : '  '} ${line}`);
    return [`-- replint-node ${node}`, comment(numbered), ...statements].join('\n');
  });
  return `${[comment(notesOn(design)), ...blocks].join('\n\n')}\n`;
}

function comment(lines: readonly string[]): string {
  return lines.map((line) => `-- ${line}`.trimEnd()).join('\n');
}

function firstCopy(design: Design): ScriptSection[] {
  const { publisher, node, table } = design;
  const isSubscribed = `EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid = ${regclass(design)})`;
  const overlap = `A subscription already receives ${displayName(table)}. Name it with replint split --subscription.`;
  return [
    {
      node,
      purpose: ['Check that there are workers to spare, and that no subscription receives the table yet.'],
      statements: [block(workerCheck(design), stopIf(isSubscribed, overlap))],
    },
    {
      node: publisher.node,
      purpose: ['One publication for each bucket. Every row passes at most one filter.'],
      statements: publications(design, design.actions.join(', ')),
    },
    { node, purpose: ['Each subscription copies its rows, then streams them.'], statements: subscriptions(design, []) },
  ];
}

function handOver(design: Design, old: OldSubscription): ScriptSection[] {
  const { publisher, node, ways } = design;
  const name = quoteName(old.name);
  return [
    {
      node,
      purpose: [`Check that there are workers to spare, and that ${name} has finished copying the table.`],
      statements: [block(workerCheck(design), awaitFirstCopy(design, old))],
    },
    {
      node: publisher.node,
      purpose: ['One publication for each bucket. They publish nothing yet.'],
      statements: publications(design, ''),
    },
    {
      node,
      purpose: ['Create their slots. The subscriber has the rows already, and these must not start yet.'],
      statements: subscriptions(design, ['copy_data = false', 'enabled = false']),
    },
    {
      node: publisher.node,
      purpose: [
        'Hand the table over. Writers wait for this transaction: without the lock, one that is open',
        'across it would lose its change. If the lock times out, roll back and run this step again.',
      ],
      statements: switchOver(design, old),
    },
    {
      node: publisher.node,
      purpose: [
        `Wait until ${name} has applied its whole backlog, up to the hand-over.`,
        'Going on sooner leaves stale rows, with no error. If it is interrupted, run it again.',
      ],
      statements: [awaitSlot(old.slot)],
    },
    {
      node,
      purpose: [
        `Start the new subscriptions, and let ${name} forget the table.`,
        'If it has no table left, drop it: its slot would go on decoding everything.',
      ],
      statements: [
        ...ways.map(({ subscription }) => `ALTER SUBSCRIPTION ${subscription} ENABLE;`),
        `ALTER SUBSCRIPTION ${name} REFRESH PUBLICATION WITH (copy_data = false);`,
      ],
    },
  ];
}

function publications({ table, ways, key, filter, columns, publicationTables }: Design, publish: string): string[] {
  const item = `${tableSql(table)}${columns ? ` (${columnList(columns)})` : ''}`;
  const bucket = `${filter === undefined ? '' : `(${filter}) AND `}${bucketOf(key.columns, ways.length, filter)}`;
  const options = [`publish = '${publish}'`];
  if (table.isPartitioned) options.push('publish_via_partition_root = true');
  if (publicationTables[0]?.publication.generatedColumns.value) options.push('publish_generated_columns = stored');
  return ways.map(
    ({ publication }, at) =>
      `CREATE PUBLICATION ${publication} FOR TABLE ${item}\n  WHERE (${bucket} = ${at}) WITH (${options.join(', ')});`,
  );
}

function subscriptions({ ways, connection, options }: Design, own: readonly string[]): string[] {
  const all = [...own, ...options];
  const rest = all.length > 0 ? ` WITH (${all.join(', ')})` : '';
  return ways.map(
    ({ publication, subscription }) =>
      `CREATE SUBSCRIPTION ${subscription} CONNECTION ${quoteLiteral(connection.text)}\n  PUBLICATION ${publication}${rest};`,
  );
}

function switchOver({ table, ways, publicationTables, actions }: Design, old: OldSubscription): string[] {
  const slots = [old.slot, ...ways.map(({ subscription }) => subscription)];
  const found =
    "(SELECT count(*) FROM pg_replication_slots WHERE database = current_database() AND wal_status <> 'lost'\n" +
    `      AND slot_name IN (${slots.map(quoteLiteral).join(', ')}))`;
  return [
    'BEGIN;',
    block(
      stopIf(
        `${found} < ${slots.length}`,
        'A replication slot is missing or lost, so the hand-over would lose changes.',
      ),
    ),
    "SET LOCAL lock_timeout = '5s';",
    `LOCK TABLE ${tableSql(table)} IN SHARE MODE;`,
    ...publicationTables.map(
      ({ publication }) => `ALTER PUBLICATION ${quoteName(publication.name)} DROP TABLE ${tableSql(table)};`,
    ),
    ...ways.map(({ publication }) => `ALTER PUBLICATION ${publication} SET (publish = '${actions.join(', ')}');`),
    'COMMIT;',
  ];
}

function awaitFirstCopy(design: Design, { name, slot }: OldSubscription): string {
  const read = design.publicationTables.map(({ publication }) => quoteLiteral(publication.name)).join(', ');
  const problem = `No enabled subscription ${quoteName(name)} receives ${displayName(design.table)} through the slot and publications that this script expects.`;
  return `  LOOP
    CASE (SELECT srsubstate = 'r' FROM pg_subscription JOIN pg_subscription_rel ON srsubid = oid
          WHERE subname = ${quoteLiteral(name)} AND subslotname = ${quoteLiteral(slot)} AND subenabled
            AND subpublications @> ARRAY[${read}] AND srrelid = ${regclass(design)})
      WHEN true THEN EXIT;
      WHEN false THEN PERFORM pg_sleep(0.1);
      ELSE ${raise(problem)}
    END CASE;
  END LOOP;`;
}

/** A subscription that finds no free worker says so only in the log. A first copy needs one besides. */
function workerCheck({ ways, old }: Design): string {
  const needed = ways.length + (old ? 0 : 1);
  return stopIf(
    `current_setting('max_logical_replication_workers')::int\n      < ${needed} + (SELECT count(*) FROM pg_subscription WHERE subenabled)`,
    `max_logical_replication_workers has no room for ${needed} more workers.`,
  );
}

function regclass({ table }: Design): string {
  return `${quoteLiteral(sqlName(table))}::regclass`;
}

function stopIf(condition: string, message: string): string {
  return `  IF ${condition} THEN\n    ${raise(message)}\n  END IF;`;
}

function raise(message: string): string {
  return `RAISE EXCEPTION ${quoteLiteral(message.replaceAll('%', '%%'))};`;
}

function block(...steps: string[]): string {
  return doStatement(`BEGIN\n${steps.join('\n')}\nEND`);
}
