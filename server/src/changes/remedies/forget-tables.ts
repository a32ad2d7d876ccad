import { listOf } from '../../base/wording';
import { quoteLiteral, quoteName, quoteQualified } from '../../postgres/quote';
import { doBlock } from '../plpgsql';
import { lossyStep, runStep, type Step } from '../step';
import { emptyTables } from './empty-tables';
import { alterSubscriptions, enableSubscriptions, stopSubscriptions } from './subscriptions';

/**
 * Empties a subscriber's tables, and leaves them for the next refresh to copy. A refresh copies only tables that are
 * new to a subscription, which knows them by oid. So an empty table stands in for each during one refresh. No
 * publication changes, so other subscribers and other tables are not disturbed.
 */
export function forgetTables(
  node: string,
  subscriptions: readonly string[],
  tables: readonly { schema: string | undefined; name: string }[],
): Step[] {
  const swaps = tables.map(({ schema, name }, at) => {
    const asideName = `replint_aside_${at + 1}`;
    const [own, aside] = [quoteQualified(schema, name), quoteQualified(schema, asideName)];
    return {
      own,
      out: [`ALTER TABLE ${own} RENAME TO ${asideName};`, ...standIn(own, aside)],
      back: [`DROP TABLE ${own};`, `ALTER TABLE ${aside} RENAME TO ${quoteName(name)};`],
    };
  });
  const own = swaps.map((swap) => swap.own);
  return [
    ...refreshSteps(
      node,
      subscriptions,
      '',
      'Picks up any table that awaits its first copy, which the next refresh would mark as copied.',
    ),
    runStep(
      node,
      doBlock(swaps.flatMap(({ out }) => out)),
      'Puts an empty stand-in in place of each table. Readers see it from now on.',
    ),
    ...refreshSteps(
      node,
      subscriptions,
      ' WITH (copy_data = false)',
      'The subscription takes the stand-in, and forgets the table itself.',
    ),
    ...stopSubscriptions(subscriptions, 'A running worker would still take the table to be copied already.', node),
    runStep(
      node,
      doBlock(swaps.flatMap(({ back }) => back)),
      'Puts each table back, with its grants, views and triggers.',
    ),
    lossyStep(
      'destroys',
      node,
      emptyTables(`DECLARE\n  tables oid[] := ${regclasses(own)};`),
      `empties ${listOf(own)} for the new copy. Rows and values that only the subscriber has are gone for good.`,
    ),
    ...enableSubscriptions(subscriptions, node),
  ];
}

/** No publication takes an unlogged table. The key is the one by which apply finds a row in the table itself. */
function standIn(own: string, aside: string): string[] {
  return [
    `CREATE UNLOGGED TABLE ${own} AS TABLE ${aside} WITH NO DATA;`,
    `EXECUTE coalesce((SELECT ${quoteLiteral(`ALTER TABLE ${own} ADD PRIMARY KEY (`)} || string_agg(quote_ident(attname), ', ') || ')'
  FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey[:indnkeyatts - 1])
  WHERE indrelid = ${quoteLiteral(aside)}::regclass AND (indisreplident OR indisprimary)
  GROUP BY indexrelid, indisreplident ORDER BY indisreplident DESC LIMIT 1), 'SELECT');`,
  ];
}

/** A refresh runs in no transaction, so each has a step of its own. */
export function refreshSteps(node: string, subscriptions: readonly string[], options: string, why: string): Step[] {
  return subscriptions.map((name) => runStep(node, alterSubscriptions([name], `REFRESH PUBLICATION${options}`), why));
}

export function regclasses(tables: readonly string[]): string {
  return `ARRAY[${tables.map(quoteLiteral).join(', ')}]::regclass[]`;
}
